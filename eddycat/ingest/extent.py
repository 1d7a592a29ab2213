"""Where structures lie along one axis, periodic or bounded."""

from collections.abc import Callable
from typing import NamedTuple

import numba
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


class Pieces(NamedTuple):
    """Each covers the points `start:stop` of an axis with a cross-`section`, and belongs to the
    structure `owner`, counted from 0."""

    owner: Indices
    start: Indices
    stop: Indices
    section: Floats


def running_moment(axis: Axis) -> Floats:
    """Up to each face, the integral of the distance from the axis's first point."""
    return _running(axis, axis.points - axis.points[0])


def extent(
    axis: Axis,
    bounds: Indices,
    moment: Floats,
    volume: Floats,
    pieces_of: Callable[[NDArray[np.bool_]], Pieces],
) -> Extent:
    """From each structure's first point and end, its first `moment` and its `volume`.

    Those do not tell where a structure lies that touches both ends of a periodic axis, so the
    pieces of such structures are asked for.
    """
    size, structures = len(axis), len(volume)
    first, end = bounds.T.copy()
    centroid = moment / volume
    fills = np.zeros(structures, np.bool_)
    period = axis.period or 0.0
    if period and (at_seam := (first == 0) & (end == size)).any():
        owner, start, stop, section = pieces_of(at_seam)

        def mean(values: Floats, among: NDArray[np.bool_]) -> Floats:
            chosen = owner[among], start[among], stop[among], section[among]
            return _integrals(_running(axis, values), *chosen, structures) / volume

        rank = (np.cumsum(at_seam) - 1)[owner]
        first[at_seam], end[at_seam] = _occupied_arcs(rank, start, stop, size)
        fills = end - first == size
        centroid += period * mean(np.ones(size), start < first[owner])
        if fills.any():
            angles = 2 * np.pi * (axis.points - axis.points[0]) / period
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
    cells = (owner.max() + 1) * (size + 1)
    opened, closed = (np.bincount(owner * (size + 1) + at, minlength=cells) for at in (start, stop))
    empty = np.cumsum((opened - closed).reshape(-1, size + 1)[:, :-1], axis=1) == 0
    gap_start, gap_length = empty.argmax(axis=1), empty.sum(axis=1)
    return gap_start + gap_length, np.where(gap_length > 0, gap_start, size)


def _running(axis: Axis, values: Floats) -> Floats:
    return np.concatenate([[0], np.cumsum(values * axis.widths)])


@numba.njit(cache=True, nogil=True)
def _integrals(
    running: Floats, owner: Indices, start: Indices, stop: Indices, section: Floats, count: int
) -> Floats:
    """Over each structure, of a function of the axis whose `running` integral is given."""
    totals = np.zeros(count)
    for piece, structure in enumerate(owner):
        totals[structure] += (running[stop[piece]] - running[start[piece]]) * section[piece]
    return totals
