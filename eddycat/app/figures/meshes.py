"""The surfaces of structures, by marching cubes. One that crosses a periodic seam stays whole."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from skimage.measure import marching_cubes

from eddycat.catalog.labels import Labels
from eddycat.flow.grid import Axis, Floats, Grid

# Past this many points in all, large structures are sampled more coarsely.
_FINE_POINTS, _LARGE_POINTS = 60_000, 500


class Mesh(NamedTuple):
    vertices: NDArray[np.float32]
    """(vertex, 3): y, z and x. Across a seam they run on past the end of the box."""
    faces: NDArray[np.int32]
    owners: NDArray[np.int32]
    """The structure_id of each vertex."""


def mesh(labels: Labels, shown: NDArray[np.bool_], grid: Grid) -> Mesh:
    """Of the structures whose ids are true in `shown`."""
    pieces = [(np.empty((0, 3)), np.empty((0, 3), np.int32), np.empty(0, np.int32))]
    coarse = max(1, round(np.sqrt(labels.length[shown[labels.structure_id]].sum() / _FINE_POINTS)))
    first_vertex = 0
    for structure, own in _each(labels, shown):
        inside, corner = _box(own, grid)
        # Smoothing by under half moves the surface within a cell, and loses no thin part.
        solid = 0.55 * inside + 0.45 * uniform_filter(inside, 3)
        step = coarse if own.length.sum() > _LARGE_POINTS * coarse else 1
        if not inside[::step, ::step, ::step].any():
            step = 1
        places, faces, _, _ = marching_cubes(np.pad(solid, [(0, step)] * 3), 0.5, step_size=step)
        axes = zip(grid.axes, (places + corner).T, strict=True)
        vertices = np.column_stack([_position(axis, index) for axis, index in axes])
        pieces.append((vertices, faces + first_vertex, np.full(len(places), structure, np.int32)))
        first_vertex += len(places)
    vertices, faces, owners = map(np.concatenate, zip(*pieces, strict=True))
    return Mesh(vertices.astype(np.float32), faces.astype(np.int32), owners)


def _each(labels: Labels, shown: NDArray[np.bool_]) -> Iterator[tuple[int, Labels]]:
    order = np.argsort(labels.structure_id, kind="stable")
    edges = np.searchsorted(labels.structure_id[order], np.arange(len(shown) + 1))
    for structure in np.flatnonzero(shown):
        own = order[edges[structure] : edges[structure + 1]]
        yield int(structure), Labels._make(column[own] for column in labels)


def _box(own: Labels, grid: Grid) -> tuple[NDArray[np.float32], list[int]]:
    """A structure as ones in a box with an empty margin, and the indices of that box's corner."""
    ends = np.cumsum(own.length)
    points = np.arange(ends[-1]) + np.repeat(own.start - ends + own.length, own.length)
    offsets, corner = [], []
    for axis, index in zip(grid.axes, np.unravel_index(points, grid.shape), strict=True):
        occupied = np.bincount(index, minlength=len(axis)) > 0
        # A connected structure leaves at most one gap, and begins where that ends.
        before = np.roll(occupied, 1) & ((np.arange(len(axis)) > 0) | (axis.period is not None))
        first = int((occupied & ~before).argmax())
        offsets.append((index - first) % len(axis) + 1)
        corner.append(first - 1)
    inside = np.zeros([offset.max() + 2 for offset in offsets], np.float32)
    inside[tuple(offsets)] = 1
    return inside, corner


def _position(axis: Axis, index: Floats) -> Floats:
    if axis.period is None:
        return np.interp(index, np.arange(len(axis)), axis.points)
    return axis.points[0] + index * axis.widths[0]
