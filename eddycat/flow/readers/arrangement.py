"""Which of a file's arrays are velocity and coordinates, and which of their axes is which."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np

from eddycat.flow.grid import Floats
from eddycat.flow.readers.contents import Contents, LayoutError, Variable
from eddycat.flow.readers.description import Description

VELOCITY_NAMES = (
    ("u", "v", "w"),
    ("ux", "uy", "uz"),
    ("vx", "vy", "vz"),
    ("u_x", "u_y", "u_z"),
    ("velocity_x", "velocity_y", "velocity_z"),
    ("uxm", "uym", "uzm"),
)
_PACKED_NAMES = ("velocity", "vel", "u")
_COORDINATE_NAMES = {
    **{a: (a, f"{a}coor", f"{a}c", f"{a}o", f"{a}p") for a in "xyz"},
    "t": ("t", "time", "times"),
}
_MOST_COORDINATES = 10_000_000


class Coordinate(NamedTuple):
    values: Floats
    """In the order in which they are stored."""
    unit: str | None = None
    dim: str | None = None
    mesh: tuple[tuple[int, ...], int] | None = None
    """If it is stored for every point: that array's shape, and the axis along which it varies."""


def find_velocity(contents: Contents, names: list[str] | None) -> list[dict[float | None, str]]:
    """For each component, or for all in one: the variable of each numbered snapshot, or of None."""
    names = names or _usual_velocity(contents)
    if lacking := [name for name in names if not contents.find(name)]:
        raise LayoutError(
            f"has no `{lacking[0]}`; it holds {contents.listing()}. Check --variables"
        )
    found = [by_number(contents, name) for name in names]
    if any(each.keys() != found[0].keys() for each in found):
        raise LayoutError(f"does not have all of {', '.join(names)} for every snapshot")
    return found


def by_number(contents: Contents, name: str) -> dict[float | None, str]:
    """The variables that a name finds, by the last number in their full names.

    A number in the group of a lone variable, as in `run7/u`, is only part of its name.
    """
    matches = contents.find(name)
    if len(matches) == 1 and matches[0].lower().endswith(name.lower()):
        return {None: matches[0]}
    digits = [re.findall(r"\d+(?:\.\d+)?", match.removesuffix(name)) for match in matches]
    numbered = {float(d[-1]) if d else None: m for d, m in zip(digits, matches, strict=True)}
    if len(matches) > 1 and (None in numbered or len(numbered) < len(matches)):
        raise both(matches)
    return dict(sorted(numbered.items()))


def both(names: list[str]) -> LayoutError:
    return LayoutError(f"has both `{names[0]}` and `{names[1]}`. Give full names as --variables")


def find_coordinates(
    contents: Contents, description: Description, velocity: str
) -> dict[str, Coordinate]:
    """Those of x, y, z and t that the file or the description gives."""
    found = {}
    taken = [n.lower() for n in (description.coordinates or {}).values() if isinstance(n, str)]
    for axis, usual in _COORDINATE_NAMES.items():
        given = (description.coordinates or {}).get(axis)
        if isinstance(given, list):
            found[axis] = Coordinate(np.array(given))
        elif given == "none" or (not given and axis in taken):
            continue
        elif variable := contents.get(*[given] if given else usual, beside=velocity):
            lone_capital = contents.find("t") == ["T"] and np.prod(variable.shape) == 1
            is_temperature = axis == "t" and (lone_capital or not _is_line(variable))
            if given or not is_temperature:
                found[axis] = read_coordinate(variable, axis)
        elif given:
            raise LayoutError(
                f"has no `{given}`; it holds {contents.listing()}. Check --coordinates"
            )
    return found


def read_coordinate(variable: Variable, axis: str) -> Coordinate:
    """From a line of values, or from an array with a value for every point of a mesh."""
    shape = variable.shape
    if variable.data.dtype.kind not in "fiu" or not 0 < max(shape, default=1) < _MOST_COORDINATES:
        raise LayoutError(f"has {axis} coordinates that are not a list of numbers")
    if _is_line(variable):
        dim = variable.dims[0] if variable.dims and len(shape) == 1 else None
        return Coordinate(variable.read().astype(np.float64).ravel(), variable.unit, dim)
    # A mesh as large as the field is judged by its edges.
    edges = [
        variable.read(tuple(slice(None) if j == i else slice(1) for j in range(len(shape))))
        for i in range(len(shape))
    ]
    spans = [np.ptp(edge.astype(np.float64)) for edge in edges]
    along = int(np.argmax(spans))
    values = edges[along].astype(np.float64).ravel()
    if not spans[along]:
        return Coordinate(values[:1], variable.unit)
    if not sum(spans) - spans[along] < 0.05 * spans[along] / len(values):
        raise LayoutError(
            f"has {axis} coordinates that vary along more than one axis. Only rectilinear grids "
            "are read: interpolate the field onto one"
        )
    return Coordinate(values, variable.unit, mesh=(shape, along))


def axis_order(
    contents: Contents,
    velocity: list[Variable],
    coordinates: dict[str, Coordinate],
    said: str | None,
) -> str:
    """A letter for each axis of the stored velocity: as `said`, else the one order that fits."""
    shape, dims = velocity[0].shape, velocity[0].dims
    packed = "c" * (len(velocity) == 1)
    sizes = {axis: len(coordinate.values) for axis, coordinate in coordinates.items()}
    counts = {axis: count for axis in "xyz" if (count := contents.get(f"m{axis}"))}
    counts = {axis: count for axis, count in counts.items() if np.prod(count.shape) == 1}
    sizes |= {axis: int(count.read().item()) for axis, count in counts.items()}

    def fits(order: str) -> bool:
        lengths = dict(zip(order, shape, strict=True))
        spatial = (lengths.get(axis, 1) == sizes[axis] for axis in "xyz" if axis in sizes)
        timed = "t" not in lengths or sizes.get("t", 1) in (1, lengths["t"])
        # Two components belong to a plane, unless the file has a z.
        flat = lengths.get("z", 1) == 1 or "z" in sizes
        return all(spatial) and timed and lengths.get("c", len(velocity)) in (3, 2 if flat else 3)

    known = ", ".join(f"{size} points in {axis}" for axis, size in sizes.items()) or "no grid"
    if said is not None:
        said += packed * ("c" not in said)
        if len(said) != len(shape) or ("c" in said) != bool(packed) or not fits(said):
            raise LayoutError(
                f"has velocity of shape {shape} and {known}, which the order {said} does not "
                "fit. Check --order"
            )
        return said

    planes = ("xy", "xz", "yz") if "z" in sizes else ("xy",)
    sets = [space + time + packed for time in ("", "t") for space in (*planes, "xyz")]
    orders = [
        "".join(o) for letters in sets if len(letters) == len(shape) for o in permutations(letters)
    ]
    fitting = [
        order for order in orders if fits(order) and _agrees(order, shape, dims, coordinates)
    ]
    # The layout of the paper's authors, and a packed one, stand unless the sizes rule them out.
    usual = "zyxc" if packed else "yzx"
    is_theirs = contents.format == "HDF5" and (counts or "x" not in coordinates)
    if usual in fitting and is_theirs:
        return usual
    # Where an axis has one point, it does not matter what it is called.
    if len({tuple(a for a, n in zip(o, shape, strict=True) if n > 1) for o in fitting}) == 1:
        return fitting[0]
    if not fitting:
        raise LayoutError(f"has velocity of shape {shape}, which does not fit its {known}")
    raise LayoutError(
        f"has velocity of shape {shape}, and does not tell which axis is which. Give --order, "
        f"such as {' or '.join(fitting[:4])}"
    )


def _agrees(
    order: str,
    shape: tuple[int, ...],
    dims: tuple[str, ...] | None,
    coordinates: dict[str, Coordinate],
) -> bool:
    """Whether an order is the one that named dimensions and meshes of coordinates have."""
    for at, dim in enumerate(dims or ()):
        named = [axis for axis, each in coordinates.items() if dim and each.dim == dim]
        named += [axis for axis, names in _COORDINATE_NAMES.items() if dim.lower() in names]
        if named and order[at] != named[0]:
            return False
    for axis, (_, _, _, mesh) in coordinates.items():
        if mesh is not None:
            spanned = order if mesh[0] == shape else re.sub("[tc]", "", order)
            if spanned[mesh[1] : mesh[1] + 1] != axis:
                return False
    return True


def _is_line(variable: Variable) -> bool:
    return sum(size > 1 for size in variable.shape) <= 1


def _usual_velocity(contents: Contents) -> list[str]:
    for names in VELOCITY_NAMES:
        if contents.find(names[0]) and contents.find(names[1]):
            return [name for name in names if contents.find(name)]
    if contents.text and contents.format.endswith("table"):
        lacking = "v" if contents.get(*(names[0] for names in VELOCITY_NAMES)) else "u"
        raise LayoutError(
            f"has no column `{lacking}`; it has {contents.listing()}. Export it with that "
            "column, or name the two as --variables"
        )
    vectors = [name for name in _PACKED_NAMES if _is_vector(contents.get(name))]
    vectors = vectors[:1] or [name for name, v in contents.variables.items() if _is_vector(v)]
    if len(vectors) != 1:
        raise LayoutError(
            f"has no velocity in a layout that is known; it holds {contents.listing()}. "
            "Name the components as --variables"
        )
    return vectors


def _is_vector(variable: Variable | None) -> bool:
    return variable is not None and len(variable.shape) > 2 and bool({2, 3} & set(variable.shape))
