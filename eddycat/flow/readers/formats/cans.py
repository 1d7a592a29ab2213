"""CaNS and CaLES: raw fields on a staggered grid, which the files beside them describe."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.formats.namelist import beside, read_namelist, real
from eddycat.flow.readers.formats.raw import RawArray, RawVariable

# With a file for each variable, the one for u stands for all three.
_SIBLINGS = {"vex_": ("vey_", "vez_"), "fld_u": ("fld_v", "fld_w")}
_NOT_U = re.compile(r"grid.*|(?!vex)\w{3}_(fld|slice).*|vex_slice.*|fld_(?!u)[a-z].*")


def is_companion(path: Path) -> bool:
    return bool(_NOT_U.fullmatch(path.stem))


def data_files(path: Path) -> list[Path]:
    return [file for file in _component_files(path)[1:] if file.exists()]


def _component_files(path: Path) -> list[Path]:
    """Those of u, v and w, or `path` alone if it has all three."""
    for first, others in _SIBLINGS.items():
        if path.name.startswith(first):
            return [path.with_name(path.name.replace(first, n, 1)) for n in (first, *others)]
    return [path]


@contextmanager
def contents(path: Path) -> Iterator[Contents]:
    (nx, ny, nz), lengths, conditions = _parameters(path)
    grid = beside(path, "grid.bin")
    if grid is None or grid.stat().st_size not in (16 * nz, 32 * nz):
        raise LayoutError(f"needs the grid.bin of its run, for {nz} cells in z, in its folder")
    dtype = np.dtype(f"<f{grid.stat().st_size // (4 * nz)}")
    _, _, centres, faces = np.fromfile(grid, dtype).reshape(4, nz)
    shape, block = (nz, ny, nx), nx * ny * nz * dtype.itemsize

    files = _component_files(path)
    places = [(file, 0) for file in files] if files[1:] else [(path, i * block) for i in range(3)]
    fields, spare = divmod(path.stat().st_size, block)
    if spare not in (0, 2 * dtype.itemsize) or (fields < 4 if places[1][1] else fields != 1):
        raise LayoutError(
            f"has {path.stat().st_size:,} bytes, which are not whole fields of {nx} x {ny} x {nz} "
            "cells. Name a restart file or a vex_fld file, written on the full grid"
        )
    variables: dict[str, Variable] = {
        name: RawVariable(RawArray(file, shape, dtype, offset))
        for name, (file, offset) in zip("uvw", places, strict=True)
    }
    if spare:
        variables["time"] = Variable(RawArray(path, (1,), dtype, fields * block))
    for axis, cells, length in zip("xy", (nx, ny), lengths, strict=False):
        variables[axis] = Variable((np.arange(cells) + 0.5) * length / cells)
    variables["z"] = Variable(centres)

    # Those of the streamwise velocity, at either end of x, y and z: periodic, Dirichlet or Neumann.
    periodic = "".join(axis for i, axis in enumerate("xy") if conditions[2 * i] == "p")
    ends = (0.0, float(faces[-1]) if math.isfinite(faces[-1]) else lengths[2])
    walls = [z for z, condition in zip(ends, conditions[4:], strict=True) if condition == "d"]
    absent = [file.name for file, _ in places if not file.exists()]
    known = Description(
        order="zyx",
        wall_normal="z",
        periodic=periodic,
        wall_at=walls or None,
        walls=None if walls else "none",
    )
    yield Contents("CaNS", variables, known=known, staggered=True, absent=absent)


def _parameters(path: Path) -> tuple[list[int], list[float], list[str]]:
    """Cells and lengths along x, y and z, and the boundary conditions: by default, a channel's."""
    channel = list("ppppdd")
    if namelist := beside(path, "input.nml"):
        values = read_namelist(namelist)
        cells, lengths, conditions = values["ng"], values["l"], values.get("cbcvel", channel)
    elif geometry := beside(path, "geometry.out"):
        cells, lengths = (line.split() for line in geometry.read_text().lower().splitlines()[:2])
        conditions = channel
    else:
        raise LayoutError(
            "is a raw file that nothing describes. Name its XDMF file or, for CaNS, put the "
            "run's grid.bin and its input.nml or geometry.out in the same folder"
        )
    return list(map(int, cells)), list(map(real, lengths)), conditions[:6]
