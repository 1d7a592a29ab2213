"""What a file's arrays mean, where the file itself does not say."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from eddycat.errors import EddycatError, flag, require_choice
from eddycat.flow.readers.flags import parse_rule
from eddycat.flow.readers.units import require_units

WALLS = ("both", "lower", "upper", "none")
BASE_FLOWS = ("couette", "poiseuille")


@dataclass(frozen=True)
class Description:
    """None is what has not been said. x, y and z are the file's own axes.

    Lists may be given as text with commas, as on the command line.
    """

    variables: list[str] | None = None
    """The velocity along x, y and z, or the one array that holds them all."""
    coordinates: dict[str, str | list[float]] | None = None
    """For x, y, z or t: a variable's name, or the values themselves."""
    order: str | None = None
    """The axes of a stored array, slowest first, with `t` for time and `c` for the component."""
    units: list[str] | None = None
    """Of length and of velocity."""
    invalid: str | None = None
    """The rule by which a vector is invalid, such as `flag != 0 or snr < 1.2`."""
    streamwise: str | None = None
    """`-x` if the flow runs toward smaller x."""
    wall_normal: str | None = None
    periodic: str | None = None
    walls: str | None = None
    wall_at: list[float] | None = None
    base_flow: str | list[list[float]] | None = None
    """To add to the streamwise velocity: one of `BASE_FLOWS`, or rows of position and speed."""
    advection: str | None = None
    """`mean`, or `fitted` where the mean of the files is not what carries their eddies."""
    unchecked: bool | None = None
    """Go on although the mean flow contradicts all this."""

    @classmethod
    def of(cls, **options: Any) -> Self:
        """From options as a user gives them, checked and in one spelling."""
        said = {name: value for name, value in options.items() if value is not None}
        for name, value in said.items():
            try:
                said[name] = _PARSERS[name](value)
            except (TypeError, ValueError) as error:
                raise EddycatError(f"{flag(name)} cannot be {value!r}: {error}.") from error
        for name, choices in _CHOICES.items():
            if name in said:
                require_choice(name, said[name], choices)
        return cls(**said)

    def known(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def over(self, other: Self) -> Self:
        """This, with `other` filling in what it leaves open."""
        if self.walls or self.wall_at:
            other = replace(other, walls=None, wall_at=None)
        if self.base_flow:  # with it, the mean is whole
            other = replace(other, advection=None, unchecked=None)
        coordinates = {**(other.coordinates or {}), **(self.coordinates or {})} or None
        return replace(replace(other, **self.known()), coordinates=coordinates)

    @property
    def roles(self) -> str:
        """The file's names for the streamwise, wall-normal and spanwise axes."""
        along = (self.streamwise or "").removeprefix("-")
        normal = self.wall_normal or ("x" if along == "y" else "y")
        along = along or ("y" if normal == "x" else "x")
        if along == normal:
            raise EddycatError(f"{along} cannot be both --streamwise and --wall-normal.")
        return along + normal + "xyz".replace(along, "").replace(normal, "")


OPTIONS = tuple(each.name for each in fields(Description))


def listed(value: Any) -> list[Any]:
    """`"a, b"` is two things, and `1.5` is one."""
    if isinstance(value, str):
        return [piece.strip() for piece in value.split(",")]
    return list(value) if np.iterable(value) else [value]


def _sized(value: Any, sizes: Collection[int], wanted: str) -> list[Any]:
    if len(items := listed(value)) not in sizes:
        raise ValueError(f"give {wanted}")
    return items


def _letters(value: Any, allowed: str) -> str:
    letters = re.sub(r"[\s,]", "", "".join(value).lower())
    if not set(letters) <= set(allowed) or len(set(letters)) < len(letters):
        raise ValueError(f"use each of the letters {', '.join(allowed)} at most once")
    return letters


def _numbers(value: Any) -> list[Any]:
    numbers = np.asarray(value, np.float64)
    if not np.isfinite(numbers).all():
        raise ValueError("it is not finite")
    return numbers.tolist()


def _coordinates(value: dict[str, Any]) -> dict[str, str | list[float]]:
    _letters(value, "xyzt")
    return {
        axis.lower(): given if isinstance(given, str) else _numbers(np.ravel(given))
        for axis, given in value.items()
    }


def _base_flow(value: Any) -> str | list[list[float]]:
    if isinstance(value, str):
        return value.lower()
    if np.ndim(value) != 2 or np.shape(value)[1] != 2:
        raise ValueError("give rows of two numbers, a wall-normal position and a speed")
    return sorted(_numbers(value))


def _invalid(rule: str) -> str:
    parse_rule(rule)
    return rule


_PARSERS: dict[str, Any] = {
    "variables": lambda value: list(map(str, _sized(value, (1, 2, 3), "one to three names"))),
    "coordinates": _coordinates,
    "order": lambda value: _letters(value, "xyztc"),
    "units": lambda value: require_units(*_sized(value, [2], "two units, such as mm,m/s")),
    "invalid": _invalid,
    "streamwise": str.lower,
    "wall_normal": str.lower,
    "periodic": lambda value: "" if value == "none" else "".join(sorted(_letters(value, "xyz"))),
    "walls": str.lower,
    "wall_at": lambda value: sorted(_numbers(_sized(value, (1, 2), "one position or two"))),
    "base_flow": _base_flow,
    "advection": str.lower,
    "unchecked": lambda value: bool(value) or None,
}
_CHOICES = {
    "streamwise": (*"xyz", "-x", "-y", "-z"),
    "wall_normal": tuple("xyz"),
    "walls": WALLS,
    "advection": ("mean", "fitted"),
}
