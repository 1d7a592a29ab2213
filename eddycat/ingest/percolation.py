"""A family's structures at many thresholds, for little more than the price of one.

A point's level is the number of thresholds that it exceeds. Each line of x is cut into hills, over
which the level rises and then falls, so that what is left of a hill at any threshold is connected.
Two hills are joined up to the highest level at which they touch. Going down through the levels,
hills then only grow and merge, which one union-find follows (as in Newman and Ziff, 2001).
"""

import numba
import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Field, Floats
from eddycat.ingest.families import Classes, Family, Slabs
from eddycat.ingest.label import find_root
from eddycat.ingest.measure import smallness

Levels = NDArray[np.uint8]
Ids = NDArray[np.int32]

BYTES_A_POINT = 16
"""What a sweep takes at its peak: unlike one threshold, it holds the whole snapshot."""


def percolate(
    slabs: Slabs,
    family: Family,
    holes: Floats,
    *,
    small_below: float | None = None,
    snapshot: int = 0,
) -> Floats:
    """For each of the ascending `holes`: how many structures are not small, the volume of the
    largest, and the volume of all. The result is (3, hole)."""
    grid = family.grid
    ny, nz, nx = grid.shape
    in_fours = np.pad(holes.astype(np.float32), (0, -len(holes) % 4), constant_values=np.inf)
    levels, classes = np.empty((2, ny * nz, nx), np.uint8)
    for rows, _, intensity, signs in family.intensities(snapshot, slabs):
        lines = slice(rows.start * nz, rows.stop * nz)
        classes[lines] = signs.reshape(-1, nx)
        _count_exceeded(intensity.reshape(-1, nx), in_fours, levels[lines])

    # NumPy asks for huge pages and numba does not, so the large arrays are made here.
    hills = np.empty(levels.shape, np.int32)
    peaks = _hills(levels, classes, hills)
    line = np.arange(ny * nz).reshape(ny, nz)
    neighbours = [(line[1:], line[:-1]), (line[:, 1:], line[:, :-1])]
    if grid.z.period:
        neighbours.append((line[:, 0], line[:, -1]))
    a, b = (np.concatenate([pair[side].ravel() for pair in neighbours]) for side in (0, 1))
    # Two lines have no more contacts than hills, and a line has four neighbours and itself.
    room = np.empty((5 * len(peaks) + 1, 3), np.int32)
    contacts = _contacts(hills, levels, classes, a, b, grid.x.period is not None, room)
    basins, contacts = _basins(contacts, peaks)
    contacts = contacts[np.argsort(contacts[:, 2].astype(np.uint8), kind="stable")[::-1]]

    def growth(sections: Floats, widths: Floats) -> Floats:
        return _growth(hills, basins, levels, len(holes), sections, widths)

    volumes = growth(np.outer(grid.y.widths, grid.z.widths).ravel(), grid.x.widths)
    by, limit = smallness(grid, small_below)
    sizes = growth(np.ones(ny * nz), np.ones(nx)) if by == "points" else volumes
    return _descend(contacts, volumes, sizes, float(limit))


@numba.njit(cache=True, nogil=True)
def _count_exceeded(intensity: Field, holes: Field, levels: Levels) -> None:
    counts = np.empty(intensity.shape[1], np.int32)
    for line in range(len(intensity)):
        values = intensity[line]
        counts[:] = 0
        for first in range(0, len(holes), 4):
            a, b, c, d = holes[first], holes[first + 1], holes[first + 2], holes[first + 3]
            for i in range(len(counts)):
                counts[i] += (values[i] > a) + (values[i] > b) + (values[i] > c) + (values[i] > d)
        for i in range(len(counts)):
            levels[line, i] = counts[i]


# The loops over points below have no branches that depend on the data, since turbulence would
# defeat the processor's guesses, and use unsigned indices, which numba need not wrap around.


@numba.njit(cache=True, nogil=True)
def _hills(levels: Levels, classes: Classes, hills: Ids) -> Levels:
    """Fill in the hill that each point belongs to, and return the highest level of each."""
    nx = levels.shape[1]
    peaks = np.empty(levels.size + 2, np.uint8)
    alike, rises, falls = np.zeros(nx, np.uint8), np.zeros(nx, np.uint8), np.zeros(nx, np.uint8)
    hill = -1
    for line in range(len(levels)):
        level, sign, owner = levels[line], classes[line], hills[line]
        for i in range(nx - 1):
            alike[i + 1] = (level[i + 1] == 0) | ((sign[i + 1] == sign[i]) & (level[i] > 0))
            rises[i + 1], falls[i + 1] = level[i + 1] > level[i], level[i + 1] < level[i]
        past_peak = 0
        for i in range(nx):
            goes_on = alike[i] & ~(rises[i] & past_peak)
            hill += 1 - goes_on
            past_peak = goes_on & (past_peak | falls[i])
            owner[i] = hill
            # Past the peak, levels land in the next hill's place, which it then overwrites.
            peaks[np.uint64(hill + past_peak)] = level[i]
    return peaks[: hill + 1]


@numba.njit(cache=True, nogil=True)
def _contacts(
    hills: Ids,
    levels: Levels,
    classes: Classes,
    lines_a: NDArray[np.int64],
    lines_b: NDArray[np.int64],
    wrap_x: bool,
    contacts: Ids,
) -> Ids:
    """Rows of two hills and the highest level at which they touch."""
    nx, found = hills.shape[1], 0
    touch, ends = np.zeros(nx + -nx % 8, np.uint8), np.ones(nx, np.uint8)
    eights = touch.view(np.uint64)
    marks = np.empty(nx + 1, np.int64)
    for pair in range(len(lines_a)):
        a, b = lines_a[pair], lines_b[pair]
        hills_a, hills_b = hills[a], hills[b]
        levels_a, levels_b, classes_a, classes_b = levels[a], levels[b], classes[a], classes[b]
        for i in range(nx):
            touch[i] = min(levels_a[i], levels_b[i]) * (classes_a[i] == classes_b[i])
        for i in range(nx - 1):
            ends[i] = (hills_a[i] != hills_a[i + 1]) | (hills_b[i] != hills_b[i + 1])
        # Tagged with the number of its segment, a plain running maximum starts afresh in each.
        segment = highest = 0
        for i in range(nx):
            highest = max(highest, (segment << 8) | touch[i])
            marks[np.uint64(segment)] = (i << 8) | (highest & 255)
            segment += ends[i]
        for mark in marks[:segment]:
            row, at = np.uint64(found), np.uint64(mark >> 8)
            contacts[row, 0], contacts[row, 1] = hills_a[at], hills_b[at]
            contacts[row, 2] = mark & 255
            found += mark & 255 > 0
    for line in range(len(hills)):
        hill, level, sign = hills[line], levels[line], classes[line]
        for i in range(nx - 1):
            valley = (hill[i] != hill[i + 1]) & (sign[i] == sign[i + 1])
            touch[i] = min(level[i], level[i + 1]) * valley
        touch[nx - 1] = min(level[-1], level[0]) * (wrap_x and sign[-1] == sign[0])
        for word, any_valley in enumerate(eights):
            for i in range(8 * word, min(8 * word + 8, nx) if any_valley else 0):
                if touch[i]:
                    contacts[found, 0], contacts[found, 1] = hill[i], hill[(i + 1) % nx]
                    contacts[found, 2] = touch[i]
                    found += 1
    return contacts[:found]


@numba.njit(cache=True, nogil=True)
def _basins(contacts: Ids, peaks: Levels) -> tuple[Ids, Ids]:
    """Each hill's basin, from 1, and the contacts between basins. Basin 0 is never intense.

    A hill that touches another with its very peak is never a structure of its own, so it can be
    merged once for all levels. That leaves few enough to keep a table of.
    """
    parent = np.arange(len(peaks), dtype=np.int32)
    kept = 0
    for row in range(len(contacts)):
        a, b = find_root(parent, contacts[row, 0]), find_root(parent, contacts[row, 1])
        lower, higher = (a, b) if peaks[a] <= peaks[b] else (b, a)
        level = contacts[row, 2]
        if level >= peaks[lower]:
            parent[lower] = higher
        elif a != b:
            contacts[kept, 0], contacts[kept, 1], contacts[kept, 2] = a, b, level
            kept += 1
    basins, found = np.zeros(len(peaks), np.int32), 0
    for hill in range(len(peaks)):
        if parent[hill] == hill and peaks[hill] > 0:
            found += 1
            basins[hill] = found
    for hill in range(len(peaks)):
        basins[hill] = basins[find_root(parent, hill)]
    for row in range(kept):
        contacts[row, 0], contacts[row, 1] = basins[contacts[row, 0]], basins[contacts[row, 1]]
    return basins, contacts[:kept]


@numba.njit(cache=True, nogil=True)
def _growth(
    hills: Ids, basins: Ids, levels: Levels, top: int, sections: Floats, widths: Floats
) -> Floats:
    """(basin, level): the volume that each basin gains on the way down to each level."""
    gained = np.zeros((basins.max() + 1, top + 1))
    for line in range(len(hills)):
        hill, level, section = hills[line], levels[line], sections[line]
        for i in range(len(widths)):
            gained[np.uint32(basins[np.uint32(hill[i])]), level[i]] += section * widths[i]
    return gained


@numba.njit(cache=True, nogil=True)
def _descend(contacts: Ids, volumes: Floats, sizes: Floats, small_below: float) -> Floats:
    """Follow the basins from the top level down, through `contacts` in descending order."""
    count, top = volumes.shape[0], volumes.shape[1] - 1
    parent = np.arange(count, dtype=np.int32)
    volume, size = np.zeros(count), np.zeros(count)
    result = np.zeros((3, top))
    row = 0
    for level in range(top, 0, -1):
        while row < len(contacts) and contacts[row, 2] == level:
            a, b = find_root(parent, contacts[row, 0]), find_root(parent, contacts[row, 1])
            if a != b:
                a, b = (a, b) if size[a] >= size[b] else (b, a)
                parent[b] = a
                volume[a], volume[b] = volume[a] + volume[b], 0
                size[a], size[b] = size[a] + size[b], 0
            row += 1
        for basin in range(count):
            root = find_root(parent, basin)
            volume[root] += volumes[basin, level]
            size[root] += sizes[basin, level]
        for basin in range(count):
            result[0, level - 1] += size[basin] >= small_below and size[basin] > 0
            result[1, level - 1] = max(result[1, level - 1], volume[basin])
            result[2, level - 1] += volume[basin]
    return result
