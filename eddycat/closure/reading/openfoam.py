"""An OpenFOAM case, read by foamlib; and a field of stresses, written for one."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from eddycat.errors import EddycatError
from eddycat.files import creating
from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import LayoutError

_SYMMETRIC = ("uu", "uv", "uw", "vv", "vw", "ww")
_REFERENCE_VELOCITY = ("U_DNS", "UDNS", "U_LES")
_REFERENCE_STRESS = ("R_DNS", "TauDNS", "tauij_LES")
_NEAREST_FACES = 12


class _Faces(NamedTuple):
    centre: Floats
    area: Floats
    """A vector, which points out of the face's owner."""


def is_case(path: Path) -> bool:
    return (path / "constant" / "polyMesh").is_dir()


def read_case(case: Path) -> tuple[dict[str, Floats], NDArray[np.int64]]:
    """The columns of a table for its latest time, and the pairs of cells that share a face."""
    mesh = case / "constant" / "polyMesh"
    owner, neighbour = _sides(mesh)
    faces = _faces(np.asarray(_file(mesh / "points")[None]), _file(mesh / "faces")[None])
    centre, volume = _cells(faces, owner, neighbour)
    walls = [
        np.arange(patch["nFaces"]) + patch["startFace"]
        for _, patch in _file(mesh / "boundary")[None]
        if patch["type"] == "wall"
    ]
    if not walls:
        raise LayoutError("has no patch of the type `wall`, and the features need a wall distance")
    times = [
        t for t in case.iterdir() if t.is_dir() and re.fullmatch(r"[\d.]+(e[+-]?\d+)?", t.name)
    ]
    times.sort(key=lambda time: -float(time.name))
    if not times or (float(times[0].name) == 0 and np.ndim(_field(times, "U")) < 2):
        raise LayoutError("has no solution. Run it or, if it ran in parallel, run reconstructPar")

    def columns(names: Any, values: Any) -> dict[str, Floats]:
        if np.ndim(values) > (len(names) > 1) and len(values) != len(volume):
            raise LayoutError(f"has {len(values):,} values of {names[0]} for {len(volume):,} cells")
        full = np.broadcast_to(np.reshape(values, (-1, len(names))), (len(volume), len(names)))
        return dict(zip(names, full.T.astype(float), strict=True))

    found = columns("xyz", centre) | {"volume": volume} | columns(["nu"], _viscosity(case))
    found["wall_distance"] = _distance(centre, _Faces(*(f[np.concatenate(walls)] for f in faces)))
    for name in ("U", "p", "k", "omega", "nut"):
        if (values := _field(times[:1], name)) is None:
            raise LayoutError(f"has no {name} in {times[0].name}/. A k-omega solution is needed")
        found |= columns("uvw" if name == "U" else [name], values)
    if (values := _field(times[:1], "grad(U)", "gradU")) is not None:
        found |= columns([f"d{c}_d{axis}" for axis in "xyz" for c in "uvw"], values)  # transposed
    for names, options in (("uvw", _REFERENCE_VELOCITY), (_SYMMETRIC, _REFERENCE_STRESS)):
        if (values := _field(times, *options)) is not None:
            found |= columns([f"{name}_dns" for name in names], values)
    return found, np.c_[owner[: len(neighbour)], neighbour]


def write_stresses(path: Path, stresses: dict[str, Floats]) -> None:
    """As a volSymmTensorField, whose patches need no names."""
    if not re.fullmatch(r"[A-Za-z]\w*", path.name, re.ASCII):
        raise EddycatError(f"{path.name!r} cannot name an OpenFOAM field. Give a path such as 0/R.")
    values = np.column_stack([stresses[name] for name in _SYMMETRIC])
    if is_case(case := path.absolute().parent.parent):
        owner, neighbour = _sides(case / "constant" / "polyMesh")
        if (cells := 1 + max(owner.max(), neighbour.max(initial=0))) != len(values):
            raise EddycatError(f"{case} has {cells:,} cells, not {len(values):,}. Check --case.")
    header = (
        f"FoamFile {{ version 2.0; format ascii; class volSymmTensorField; object {path.name}; }}\n"
        "dimensions [0 2 -2 0 0 0 0];\n"
        f"internalField nonuniform List<symmTensor> {len(values)}\n("
    )
    footer = (
        ');\nboundaryField\n{\n    #includeEtc "caseDicts/setConstraintTypes"\n'
        "    wall { type fixedValue; value uniform (0 0 0 0 0 0); }\n"
        '    ".*" { type zeroGradient; }\n}'
    )
    try:
        with creating(path) as draft:
            row = f"({' '.join(['%.9g'] * 6)})"
            np.savetxt(draft, values, row, header=header, footer=footer, comments="")
    except FileExistsError:
        raise EddycatError(f"{path} exists already. Remove it, or give another name.") from None


def _file(path: Path, *, field: bool = False) -> Any:
    try:
        import foamlib
    except ImportError:
        raise EddycatError(
            "OpenFOAM cases need foamlib, eddycat's extra `openfoam`. Run: pip install foamlib"
        ) from None
    return (foamlib.FoamFieldFile if field else foamlib.FoamFile)(_plain_or_packed(path))


def _sides(mesh: Path) -> Iterator[NDArray[np.int64]]:
    """The cell on either side of each face."""
    return (np.asarray(_file(mesh / name)[None], np.int64) for name in ("owner", "neighbour"))


def _plain_or_packed(path: Path) -> Path:
    return path if path.exists() else path.with_name(f"{path.name}.gz")


def _field(times: list[Path], *names: str) -> Any:
    paths = (time / name for time in times for name in names)
    path = next((path for path in paths if _plain_or_packed(path).exists()), None)
    return path and _file(path, field=True).internal_field


def _viscosity(case: Path) -> float:
    for name in ("transportProperties", "physicalProperties"):
        if (path := case / "constant" / name).exists() and "nu" in (properties := _file(path)):
            return float(getattr(properties["nu"], "value", properties["nu"]))
    raise LayoutError("states no `nu` in constant/transportProperties or physicalProperties")


def _faces(points: Floats, listed: Any) -> _Faces:
    """From the triangles between each edge and the mean of the face's corners."""
    if isinstance(listed, tuple):  # the compact form of binary files: where each begins, and all
        starts, corners = np.asarray(listed[0][:-1]), np.asarray(listed[1])
    else:
        starts, corners = np.cumsum([0, *map(len, listed)])[:-1], np.concatenate(listed)
    sizes = np.diff(starts, append=len(corners))
    following = np.arange(1, len(corners) + 1)
    following[starts + sizes - 1] = starts
    a, b = points[corners], points[corners[following]]
    middle = (np.add.reduceat(a, starts) / sizes[:, None]).repeat(sizes, axis=0)
    areas = np.cross(a - middle, b - middle) / 2
    weights = np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300
    moments, totals = (
        np.add.reduceat(each * weights, starts) for each in ((a + b + middle) / 3, 1)
    )
    return _Faces(moments / totals, np.add.reduceat(areas, starts))


def _cells(faces: _Faces, owner: NDArray[Any], neighbour: NDArray[Any]) -> tuple[Floats, Floats]:
    """Centres and volumes, from the pyramids between each face and the mean of the cell's."""
    cell, inner = np.r_[owner, neighbour], slice(len(neighbour))
    centre, area = np.r_[faces.centre, faces.centre[inner]], np.r_[faces.area, -faces.area[inner]]

    def mean(values: Floats, weights: Floats) -> Floats:
        sums = [np.bincount(cell, column * weights) for column in values.T]
        return np.column_stack(sums) / np.bincount(cell, weights)[:, None]

    apex = mean(centre, np.ones(len(cell)))[cell]
    pyramids = np.sum(area * (centre - apex), axis=1) / 3
    return mean(0.75 * centre + 0.25 * apex, pyramids), np.bincount(cell, pyramids).astype(float)


def _distance(points: Floats, walls: _Faces) -> Floats:
    """To the nearest wall face, each taken as a disc that covers it."""
    _, near = KDTree(walls.centre).query(points, range(1, min(_NEAREST_FACES, len(walls.area)) + 1))
    sizes = np.linalg.norm(walls.area, axis=1)
    offsets = points[:, None] - walls.centre[near]
    height = np.sum(offsets * (walls.area / sizes[:, None])[near], axis=2)
    aside = np.sqrt((np.sum(offsets**2, axis=2) - height**2).clip(0))
    # A face of a plane mesh is as deep as its author liked, so its reach goes by its neighbours.
    apart = KDTree(walls.centre).query(walls.centre, [2])[0][:, 0]
    return np.hypot(height, (aside - 0.75 * apart[near]).clip(0)).min(axis=1)
