"""Choosing a few snapshots to stand for many."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most so many of the items, evenly spaced from the first to the last."""
    picks = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(pick)] for pick in picks]


def sample_of(
    items: Sequence[Item], shape: tuple[int, ...], points: float, bounds: tuple[int, int]
) -> list[Item]:
    """As many evenly spaced fields of `shape` as hold so many `points`, within `bounds`."""
    return spread(items, int(np.clip(points // np.prod(shape), *bounds)))
