"""VTK's legacy format, for a rectilinear grid or structured points, as text or binary."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.readers.contents import Contents, LayoutError
from eddycat.flow.readers.formats.vtk_xml import grid_contents
from eddycat.flow.readers.limits import even_points

_TYPES = {"float": "f4", "double": "f8", "int": "i4", "short": "i2", "char": "i1", "long": "i8"}


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    with path.open("rb") as file:
        if not file.readline().startswith(b"# vtk"):
            raise ValueError("it does not begin with `# vtk`")
        file.readline()
        text = file.readline().strip().upper() == b"ASCII"
        stated: dict[str, list[float]] = {"ORIGIN": [0, 0, 0], "SPACING": [1, 1, 1]}
        nodes, arrays, tuples = {}, {}, 0
        while line := file.readline():
            match line.decode("latin-1").split():
                case ["DATASET", kind] if kind not in ("RECTILINEAR_GRID", "STRUCTURED_POINTS"):
                    raise LayoutError(f"holds a {kind}. Only rectilinear grids are read")
                case ["DIMENSIONS" | "ORIGIN" | "SPACING" as key, *values]:
                    stated[key] = list(map(float, values))
                case [key, count, kind] if key.endswith("_COORDINATES"):
                    nodes[key[0]] = _read(file, (int(count),), kind, text=text)
                case ["POINT_DATA" | "CELL_DATA", count]:
                    tuples = int(count)
                case ["VECTORS" | "NORMALS" | "TENSORS" as key, name, kind]:
                    width = 9 if key == "TENSORS" else 3
                    arrays[name] = _read(file, (tuples, width), kind, text=text)
                case ["SCALARS", name, kind, *widths]:
                    file.readline()  # names a colour table
                    arrays[name] = _read(file, (tuples, int([*widths, "1"][0])), kind, text=text)
                case [name, columns, rows, kind] if columns.isdigit() and rows.isdigit():
                    arrays[name] = _read(file, (int(rows), int(columns)), kind, text=text)
    even = zip("XYZ", stated["ORIGIN"], stated["SPACING"], stated["DIMENSIONS"], strict=True)
    points = [nodes.get(axis, even_points(start, step, int(n))) for axis, start, step, n in even]
    yield grid_contents(points, arrays, text=text)


def _read(file: BinaryIO, shape: tuple[int, ...], kind: str, *, text: bool) -> NDArray[Any]:
    dtype = np.dtype(">" + _TYPES[kind.lower().removeprefix("unsigned_")])
    if text:
        return np.fromfile(file, np.float64, math.prod(shape), sep=" ").reshape(shape)
    return np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
