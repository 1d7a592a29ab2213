"""Where structures lie along one axis, periodic or bounded."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Axis, Floats

Indices = NDArray[np.int64]


class Extent(NamedTuple):
    """For each structure. On a periodic axis `last` comes before `first` across the seam."""

    first: Indices
    last: Indices
    size: Floats
    centroid: Floats
    fills: NDArray[np.bool_]
    """Whether it rings a periodic axis, and so has no beginning."""


def extent(
    axis: Axis, owner: Indices, start: Indices, stop: Indices, section: Floats, volume: Floats
) -> Extent:
    """Structures of the given `volume`, from their pieces.

    Each piece covers the points `start:stop` of the axis with a cross-`section`, and belongs to
    the structure `owner`, counted from 0.
    """
    size, structures = len(axis), len(volume)
    first, end = np.full(structures, size), np.zeros(structures, np.int64)
    np.minimum.at(first, owner, start)
    np.maximum.at(end, owner, stop)
    offsets = axis.points - axis.points[0]

    def mean(values: Floats, among: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        running = np.concatenate([[0], np.cumsum(values * axis.widths)])
        integrals = (running[stop[among]] - running[start[among]]) * section[among]
        return np.bincount(owner[among], integrals, structures) / volume

    centroid = mean(offsets)
    fills = np.zeros(structures, np.bool_)
    period = axis.period or 0.0
    if period and (at_seam := (first == 0) & (end == size)).any():
        pieces = at_seam[owner]
        rank = (np.cumsum(at_seam) - 1)[owner[pieces]]
        first[at_seam], end[at_seam] = _occupied_arcs(rank, start[pieces], stop[pieces], size)
        fills = end - first == size
        centroid += period * mean(np.ones(size), start < first[owner])
        if fills.any():
            angles = 2 * np.pi * offsets / period
            rings = fills[owner]
            turn = np.arctan2(mean(np.sin(angles), rings), mean(np.cos(angles), rings))
            centroid[fills] = turn[fills] * period / (2 * np.pi)
        # Rounding must not carry a centroid on the seam to the far end of the box.
        centroid = np.maximum((centroid + 1e-12 * period) % period - 1e-12 * period, 0)
    length = axis.faces[end] - axis.faces[first] + period * (end <= first)
    return Extent(first, end - 1, length, axis.points[0] + centroid, fills)


def _occupied_arcs(
    owner: Indices, start: Indices, stop: Indices, size: int
) -> tuple[Indices, Indices]:
    """Where the arc of each structure that touches both ends of a periodic axis begins and ends.

    A connected structure leaves at most one gap, so the arc starts where the gap ends.
    """
    change = np.zeros((owner.max() + 1, size + 1), np.int64)
    np.add.at(change, (owner, start), 1)
    np.add.at(change, (owner, stop), -1)
    empty = np.cumsum(change[:, :-1], axis=1) == 0
    gap_start, gap_length = empty.argmax(axis=1), empty.sum(axis=1)
    return gap_start + gap_length, np.where(gap_length > 0, gap_start, size)
