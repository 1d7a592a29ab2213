"""What a file holds, in whatever format: named arrays, read a piece at a time."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.readers.description import Description

Selection = tuple[slice, ...]


class LayoutError(Exception):
    """What is wrong with a file, worded to follow its name: `has no column v. Export it again`."""


@dataclass
class Variable:
    data: Any
    """Has a `shape` and a `dtype`, and can be sliced."""
    dims: tuple[str, ...] | None = None
    unit: str | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    @property
    def is_elsewhere(self) -> bool:
        """Whether it may lie in files that the source's stamp does not cover."""
        return False

    def read(self, selection: Selection = ()) -> NDArray[Any]:
        return np.asarray(self.data[selection])

    def read_into(self, selection: Selection, out: NDArray[Any]) -> None:
        out[...] = self.read(selection)


@dataclass
class Contents:
    format: str
    variables: Mapping[str, Variable]
    """Groups are parted by `/`."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    known: Description = field(default_factory=Description)
    """What the format itself says of their meaning."""
    staggered: bool = False
    """Each component lies on its cell's upper face, and the coordinates are the centres."""
    text: bool = False
    whole: bool = False
    """It cannot be read in part."""
    absent: list[str] = field(default_factory=list)
    """Data files that it refers to, and that are not there."""

    def find(self, name: str) -> list[str]:
        """The variable of that very name, else those named so in any case or group, with or
        without a number: `velocity` finds `Velocity_0001`, and `u` finds `step12/U`."""
        spellings = self._by_key.get(_key(name), [])
        return [name] if name in spellings else [] if _key(name) != name.lower() else spellings

    def get(self, *names: str, beside: str = "") -> Variable | None:
        """What the first of the names finds: in the group of the variable `beside`, if it can."""
        group = beside.rpartition("/")[0]
        for name in names:
            if matches := self.find(name):
                near = [match for match in matches if match.rpartition("/")[0] == group]
                return self.variables[(near or matches)[0]]
        return None

    def listing(self) -> str:
        """The names, for a message."""
        names = [names[0] for names in self._by_key.values()]
        return ", ".join(names[:20]) + ", ..." * (len(names) > 20) or "nothing"

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for name in self.variables:
            by_key[_key(name)].append(name)
        return by_key


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    return re.sub(r"([_.-]\d+|\d{3,})$", "", name.rpartition("/")[2]).lower()
