"""A RANS solution with its reference, from a table with a row for each cell."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from eddycat.catalog.closure_schema import PAIRS, SLOPES
from eddycat.closure.reading.text import blocks
from eddycat.closure.stresses.cells import Cells, gradients
from eddycat.flow import tensors
from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError

_SCALARS = ("volume", "wall_distance", "nu", "k", "omega", "nut")
_NEEDED = (*"xyz", *"uvw", "p", *_SCALARS)
# For each array of `Cells` that is not a scalar, its columns in `case_cells`.
_GROUPS = {
    "position": tuple("xyz"),
    "velocity": tuple("uvw"),
    "gradient": SLOPES,
    "k_gradient": tuple(f"dk_d{axis}" for axis in "xyz"),
    "pressure_gradient": tuple(f"dp_d{axis}" for axis in "xyz"),
    "wall_normal": tuple(f"normal_{axis}" for axis in "xyz"),
    "velocity_dns": tuple(f"{component}_dns" for component in "uvw"),
    "gradient_dns": tuple(f"{name}_dns" for name in SLOPES),
    "stress_dns": tuple(f"{PAIRS[i]}_dns" for i in (0, 3, 4, 3, 1, 5, 4, 5, 2)),
}


def read_table(path: Path) -> dict[str, Floats]:
    if path.suffix.lower() == ".parquet":
        table = pq.read_table(path)
        arrays = {name.strip().lower(): table[name].to_numpy() for name in table.column_names}
        return {
            name: array.astype(float) for name, array in arrays.items() if array.dtype.kind in "fiu"
        }
    names, rows = max(blocks(path), key=lambda block: len(block.rows))
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise LayoutError(f"has two columns named `{twice[0]}`. Remove one")
    return dict(zip(names, rows.T, strict=False))


def is_field(columns: Mapping[str, Any]) -> bool:
    return bool(columns.keys() & {"wall_distance", "volume"})


def neighbours(columns: Mapping[str, Floats]) -> NDArray[np.int64]:
    """(pair, 2): the rows that are one step apart in one of the indices i, j and l."""
    _require(columns, ("i", "j"))
    indices = np.array([columns[name] for name in "ijl" if name in columns]).astype(np.int64)
    if np.unique(indices, axis=1).shape != indices.shape:
        raise LayoutError("has cells with the same i and j. In 3-D, name the third index l")
    pairs = []
    for axis, along in enumerate(indices):
        order = np.lexsort([along, *np.delete(indices, axis, 0)])
        steps = np.diff(indices[:, order])
        next_door = (steps[axis] == 1) & (np.abs(steps).sum(axis=0) == 1)
        pairs.append(np.c_[order[:-1], order[1:]][next_door])
    return np.concatenate(pairs)


def to_rows(given: Mapping[str, Floats], pairs: NDArray[np.int64]) -> dict[str, Any]:
    """The columns of `case_cells`. Gradients that are not given are taken over the `pairs`."""
    optional = [_GROUPS[name] for name in ("gradient", "velocity_dns", "stress_dns")]
    _require(given, (*_NEEDED, *(n for group in optional if given.keys() & group for n in group)))
    for name in (*_NEEDED, *(given.keys() & SLOPES)):
        bad = ~np.isfinite(given[name]) | (given[name] < 0) & (name in _SCALARS)
        if name in ("volume", "wall_distance", "nu", "omega"):
            bad |= given[name] == 0
        if bad.any():
            raise LayoutError(
                f"has {given[name][bad][0]} as `{name}` of cell {bad.argmax()}, which cannot be. "
                "Write it again, with cells only and no boundary faces"
            )
    count = len(given["k"])
    rows: dict[str, Any] = {name: np.full(count, np.nan) for g in _GROUPS.values() for name in g}
    rows |= {**given, "cell": np.arange(count), "k": given["k"].clip(1e-30)}

    def slopes(*values: Floats) -> Floats:
        position = _stacked(rows, "position")
        return gradients(position, pairs, np.column_stack(values)).reshape(count, -1).T

    vectors = _GROUPS["k_gradient"] + _GROUPS["pressure_gradient"] + _GROUPS["wall_normal"]
    rows |= dict(zip(vectors, slopes(rows["k"], rows["p"], rows["wall_distance"]), strict=True))
    if SLOPES[0] not in given:
        rows |= dict(zip(SLOPES, slopes(_stacked(rows, "velocity")), strict=True))
    # By way of the difference, so that the two gradients share their discretisation error.
    change = slopes(_stacked(rows, "velocity_dns") - _stacked(rows, "velocity"))
    rows |= {f"{name}_dns": rows[name] + by for name, by in zip(SLOPES, change, strict=True)}

    cells = to_cells(rows)
    usable = cells.usable
    rows["realizable"] = usable if "uu_dns" in given else None
    reference = np.full((count, 3), np.nan)
    reference[usable] = tensors.barycentric(tensors.anisotropy(cells.stress_dns[usable]))
    for ending, weights in (("baseline", tensors.barycentric(cells.baseline)), ("dns", reference)):
        rows |= {f"c{i}_{ending}": column for i, column in enumerate(weights.T, 1)}
    return rows


def to_cells(rows: Mapping[str, Floats]) -> Cells:
    return Cells(**{n: rows[n] for n in _SCALARS}, **{n: _stacked(rows, n) for n in _GROUPS})


def _stacked(rows: Mapping[str, Floats], group: str) -> Floats:
    stacked = np.column_stack([rows[name] for name in _GROUPS[group]])
    return stacked.reshape(-1, 3, 3) if stacked.shape[1] == 9 else stacked


def _require(columns: Mapping[str, Floats], names: tuple[str, ...]) -> None:
    if lacking := [name for name in dict.fromkeys(names) if name not in columns]:
        raise LayoutError(f"has no column {', '.join(lacking)}. See docs/learned-stresses.md")
