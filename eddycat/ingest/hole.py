"""Choosing the threshold H: as given, or where percolation finds the most structures."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import PERCOLATION
from eddycat.catalog.workers import each
from eddycat.errors import EddycatError, require_positive, require_room
from eddycat.flow.grid import Floats
from eddycat.flow.sampling import sample_of
from eddycat.flow.series import Series
from eddycat.ingest.families import Family
from eddycat.ingest.percolation import BYTES_A_POINT, percolate

Hole = float | Literal["auto"]

_SWEEP = np.geomspace(0.1, 4, 20)
# The same spacing, for ten more values on either side: 0.014 to 28.
_WIDE_SWEEP = 0.1 * 40 ** (np.arange(-10, 30) / 19)
# The sample: as many snapshots as hold this many points, within these bounds.
_SAMPLE_POINTS = 50e6
_SAMPLE_SNAPSHOTS = (8, 200)


class Threshold(NamedTuple):
    hole: float
    store_sweep: Callable[[Catalog, Run], None]
    """Stores the sweep beside a family's run, if one was made."""


def parse_hole(hole: float | str | None) -> Hole | None:
    """A number above zero, `auto`, or None for the default."""
    if hole is None:
        return None
    if str(hole).lower() == "auto":
        return "auto"
    try:
        number = float(hole)
    except ValueError:
        raise EddycatError(f"--hole must be a number or `auto`, not {hole!r}.") from None
    require_positive(hole=number)
    return number


def parse_holes(given: Any, families: Collection[str]) -> dict[str, Hole | None]:
    """From a mapping or `vortex=0.02,streak=auto`. A bare value is for the only family among
    `families`, or else for Q events."""
    if not isinstance(given, Mapping):
        bare = next(iter(families)) if len(families) == 1 else "q"
        pieces = [given] if "=" not in str(given) else given.split(",")
        given = dict(p.split("=", 1) if "=" in str(p) else (bare, p) for p in pieces)
    return {name.strip(): parse_hole(hole) for name, hole in given.items()}


def choose_hole(
    hole: Hole,
    series: Series,
    family: Family,
    snapshots: Sequence[int],
    *,
    small_below: float | None,
    sweep: bool,
) -> Threshold:
    """A sweep is made for `auto`, or if `sweep` asks for one."""
    if hole != "auto" and not sweep:
        return Threshold(hole, lambda _catalog, _run: None)
    sample = sample_of(snapshots, series.grid.shape, _SAMPLE_POINTS, _SAMPLE_SNAPSHOTS)
    # In a plane, four sign classes may never join up, however low H is. The intense points do.
    for swept, steps in ((family, _SWEEP), (family, _WIDE_SWEEP), (family.unsigned(), _WIDE_SWEEP)):
        holes = family.usual_hole * steps
        structures, largest_share = _mean_sweep(series, swept, sample, holes, small_below)
        has_peak = structures.max() > max(structures[0], structures[-1])
        if has_peak or hole != "auto":
            break
    else:
        raise EddycatError(
            f"The number of `{family.name}` structures has no peak between H = {holes[0]:.2g} and "
            f"{holes[-1]:.2g}, so `auto` cannot choose. Give a number as --hole."
        )

    if swept is not family:
        progress.note(
            "Split by sign, the count has no peak, so H is where it peaks without the split."
        )

    def store(catalog: Catalog, parent: Run) -> None:
        run = Run("percolation", family.name, parent.id, {"sample": sample, "holes": len(holes)})
        with catalog.runs.running(run):
            rows = {"hole": holes, "structures": structures, "largest_share": largest_share}
            catalog.store.write(PERCOLATION, run.id, rows)

    return Threshold(float(holes[structures.argmax()]) if hole == "auto" else hole, store)


def _mean_sweep(
    series: Series, family: Family, sample: list[int], holes: Floats, small_below: float | None
) -> tuple[Floats, Floats]:
    def sweep(snapshot: int) -> Floats:
        require_room(BYTES_A_POINT * math.prod(series.grid.shape), "A sweep of --hole")
        slabs = series.slabs(snapshot)
        return percolate(slabs, family, holes, small_below=small_below, snapshot=snapshot)

    structures, largest, intense = np.sum(list(each(sweep, sample, title="Percolation")), axis=0)
    return structures / len(sample), largest / np.where(intense > 0, intense, np.nan)
