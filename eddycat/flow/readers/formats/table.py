"""Text with a row for each vector, as PIV programs export it. Rows go where x and y put them."""

import codecs
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.flags import parse_rule
from eddycat.flow.readers.formats.table_header import Header, Start, find_start, read_header

# Older programs write 9.99e9 for a vector that they did not find.
_NO_VECTOR = 9e9
_BLOCK_BYTES = 1 << 16


@contextmanager
def contents(path: Path, coordinates: Mapping[str, Any] | None = None) -> Iterator[Contents]:
    """`coordinates` names the columns for any of x, y and z that are called otherwise."""
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    start = find_start(data)
    columns = _parse(data, start)
    filled = max(at for at, column in enumerate(columns) if column.null_count < len(column)) + 1
    header = read_header(data[: start.offset], start.separator, range(filled, len(columns) + 1))
    named = {a: n for a, n in (coordinates or {}).items() if a != "t" and isinstance(n, str)}
    header = header.renamed(named)
    values = {name: _to_numpy(columns[at]) for name, (at, _) in header.columns.items()}
    rules = [
        rule
        for rule in header.dialect.invalid
        if all(
            test.name in values and test.suits(values[test.name]) for test in parse_rule(rule)[0]
        )
    ]
    variables = _on_grid(values, header)
    variables |= {name: variables[axis] for axis, name in named.items() if axis in variables}
    known = Description(
        order="zyx" if "z" in variables else "yx", invalid=" or ".join(rules) or None
    )
    yield Contents(f"{header.dialect.name} table", variables, known=known, text=True)


def _parse(data: bytes, start: Start) -> list[pa.ChunkedArray]:
    def bad_row(row: Any) -> str:
        if row.text.strip(" \t;,\x1a")[:1] in ("", "#", "%"):
            return "skip"
        uneven.append(row)
        return "error"

    uneven: list[Any] = []
    types = {f"f{i}": pa.float64() if n else pa.string() for i, n in enumerate(start.numeric)}
    commas = start.decimal_comma or (start.separator != "," and data.find(b",", start.offset) >= 0)
    body = memoryview(data)[start.offset :]
    text = pa.py_buffer(_single_blanks(bytes(body)) if start.separator == " " else body)
    convert = csv.ConvertOptions(column_types=types, decimal_point="," if commas else ".")
    in_parallel = csv.ReadOptions(block_size=_BLOCK_BYTES, column_names=list(types))
    with suppress(pa.ArrowInvalid):
        return csv.read_csv(
            text, in_parallel, csv.ParseOptions(delimiter=start.separator), convert
        ).columns
    try:  # again, row by row, to pass over comments and to name what is wrong
        in_order = csv.ReadOptions(use_threads=False, column_names=list(types))
        careful = csv.ParseOptions(delimiter=start.separator, invalid_row_handler=bad_row)
        table = csv.read_csv(text, in_order, careful, convert)
    except pa.ArrowInvalid as error:
        if uneven:
            raise LayoutError(
                f"is uneven: the row `{uneven[0].text[:80].strip()}` has "
                f"{uneven[0].actual_columns} fields, and the first has {len(types)}. "
                "Export it again, with one frame in a file"
            ) from error
        value = str(error).rpartition("invalid value")[2].strip()
        mark = "comma" if commas else "point"
        raise LayoutError(f"has {value}, which is no number with a decimal {mark}") from error
    return table.columns


def _single_blanks(body: bytes) -> bytes:
    """With one space between fields, and none at either end of a line."""
    codes = np.frombuffer(b"\n" + body.replace(b"\t", b" ") + b"\n", np.uint8)
    codes = codes[:-1][(codes[:-1] != 32) | (codes[1:] > 32)]
    return codes[1:][(codes[1:] != 32) | (codes[:-1] > 32)].tobytes()


def _to_numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    values = column.to_numpy()
    return values if values.dtype.kind == "f" else np.char.lower(np.char.strip(values.astype(str)))


def _on_grid(columns: dict[str, NDArray[Any]], header: Header) -> dict[str, Variable]:
    if lacking := [axis for axis in "xy" if axis not in columns]:
        raise LayoutError(
            f"has no column `{lacking[0]}`; it has {', '.join(columns)}. Name them as --coordinates"
        )
    if any(columns[axis].dtype.kind != "f" for axis in "xyz" if axis in columns):
        raise LayoutError("has positions that are not numbers")
    if (empty := np.isnan(columns["x"]) & np.isnan(columns["y"])).any():
        columns = {name: values[~empty] for name, values in columns.items()}
    rows = len(columns["x"])
    positions = tuple((axis, columns.pop(axis).tobytes()) for axis in "zyx" if axis in columns)
    lines, order = _grid_of(positions)
    if header.rows not in (None, rows):
        raise LayoutError(f"announces {header.rows:,} rows, but has {rows:,}. Export it again")

    units = {name: unit for name, (_, unit) in header.columns.items()}
    variables = {axis: Variable(points, unit=units[axis]) for axis, points in lines.items()}
    for name, values in columns.items():
        if values.dtype.kind == "f":
            values = np.where(np.abs(values) < _NO_VECTOR, values, np.nan).astype(np.float32)
            if name == "w" and order.ndim == 2 and _is_filler(values, columns.get("u", values)):
                continue  # programs write a w of zeros for a plane with two components
        variables[name] = Variable(values.take(order), unit=units[name])
    return variables


@lru_cache(maxsize=1)
def _grid_of(
    positions: tuple[tuple[str, bytes], ...],
) -> tuple[dict[str, Floats], NDArray[np.intp]]:
    """The points of each axis, and the row of each grid point. Frames mostly have the same."""
    lines = {axis: _lines(np.frombuffer(column)) for axis, column in positions}
    lines = {axis: line for axis, line in lines.items() if axis != "z" or len(line[0]) > 1}
    shape = tuple(len(points) for points, _ in lines.values())
    places = np.ravel_multi_index([index for _, index in lines.values()], shape)
    filled, order = np.unique(places, return_index=True)
    if not len(filled) == len(places) == math.prod(shape):
        raise LayoutError(
            f"is uneven: its {len(places):,} rows do not fill a grid of "
            f"{' x '.join(map(str, shape[::-1]))} points, and "
            f"{'some positions come twice' if len(filled) < len(places) else 'some are missing'}. "
            "Export one whole frame to a file, with its invalid vectors"
        )
    return {axis: points for axis, (points, _) in lines.items()}, order.reshape(shape)


def _is_filler(w: NDArray[Any], u: NDArray[Any]) -> bool:
    return not (np.abs(w) > 0).any() and bool(np.isfinite(u).any() or (w == 0).any())


def _lines(positions: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """The grid lines along one axis, and the one that each row lies on.

    Positions that differ only in their last printed digit are one line.
    """
    points, counts = np.unique(positions, return_counts=True)
    if not np.isfinite(points).all():
        raise LayoutError("has a row with no position. Export it again")
    gaps = np.diff(points)
    if np.ptp(counts):  # on a true grid, every line has as many rows
        points = points[np.concatenate([[True], gaps > 0.02 * gaps.max()])]
    return points, np.searchsorted(points, positions, "right") - 1
