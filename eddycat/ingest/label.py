"""Joining stretches into face-connected structures. Periodic axes wrap; walls do not."""

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.flow.grid import Grid
from eddycat.ingest.families import Classes
from eddycat.ingest.threshold import Stretches

Indices = NDArray[np.int64]


def label(stretches: Stretches, grid: Grid) -> Labels:
    """Number the structures from 1, in the (y, z, x) order of their first points."""
    ids = _structure_ids(
        stretches.start,
        stretches.start + stretches.length,
        stretches.sign_class,
        grid.shape,
        grid.z.period is not None,
        grid.x.period is not None,
    )
    return Labels(stretches.start, stretches.length, ids, stretches.sign_class)


@numba.njit(cache=True, nogil=True, inline="always")
def find_root(parent: NDArray[np.int32], node: int) -> int:
    """The representative of a node's set in a union-find forest, halving the path on the way."""
    at = np.uint32(node)
    while parent[at] != at:
        parent[at] = parent[np.uint32(parent[at])]
        at = np.uint32(parent[at])
    return int(at)


@numba.njit(cache=True, nogil=True, inline="always")
def _join(parent: NDArray[np.int32], a: int, b: int) -> None:
    """The earlier root stays, so each structure's root is its first stretch."""
    a, b = find_root(parent, a), find_root(parent, b)
    parent[max(a, b)] = min(a, b)


@numba.njit(cache=True, nogil=True)
def _structure_ids(
    start: Indices,
    stop: Indices,
    sign_class: Classes,
    shape: tuple[int, int, int],
    wrap_z: bool,
    wrap_x: bool,
) -> NDArray[np.int32]:
    ny, nz, nx = shape
    parent = np.empty(len(start), np.int32)
    first = np.zeros(ny * nz + 1, np.int64)  # the first stretch of each line of x
    stretch = 0
    for line in range(ny * nz):
        while stretch < len(start) and start[stretch] < (line + 1) * nx:
            parent[stretch] = stretch
            stretch += 1
        first[line + 1] = stretch

    for line in range(ny * nz):
        begin, end = first[line], first[line + 1]
        if begin == end:
            continue
        spans_seam = wrap_x and stop[end - 1] - start[begin] == nx
        if spans_seam and sign_class[begin] == sign_class[end - 1]:
            _join(parent, begin, end - 1)
        beside = line - 1 if line % nz else (line + nz - 1 if wrap_z else -1)
        for other in (beside, line - nz):
            if other < 0:
                continue
            shift = (line - other) * nx
            a, b = begin, first[other]
            while a < end and b < first[other + 1]:
                touch = start[a] < stop[b] + shift and start[b] + shift < stop[a]
                if touch and sign_class[a] == sign_class[b]:
                    _join(parent, a, b)
                if stop[a] < stop[b] + shift:
                    a += 1
                else:
                    b += 1

    ids = np.empty(len(start), np.int32)
    found = 0
    for stretch in range(len(start)):
        if parent[stretch] == stretch:
            found += 1
            ids[stretch] = found
        else:
            ids[stretch] = ids[parent[stretch]]
    return ids
