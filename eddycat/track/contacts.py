"""The volume that each structure, once carried on, shares with each of the next snapshot."""

from typing import Any, NamedTuple

import numba
import numpy as np
import xxhash
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.flow.carrying import Carrying
from eddycat.flow.grid import Floats, Grid

Indices = NDArray[np.int64]


class Contacts(NamedTuple):
    """Each pair of one class that shares some volume, in order of the earlier structure's id."""

    earlier: Indices
    later: Indices
    volume: Floats


class Carrier:
    """Labels move by whole cells."""

    def __init__(self, carrying: Carrying, grid: Grid) -> None:
        self.grid = grid
        ny, nz, _ = grid.shape
        cells = np.zeros((ny, nz, 1)) + (0 if carrying.cells is None else carrying.cells)
        self.travel: Floats = cells.mean((1, 2)) * grid.x.widths[0]
        """For each row, how far along a periodic x it goes."""
        self._shifts = cells.round().astype(np.int64).ravel() % len(grid.x)
        self._sources = None
        if carrying.origins is not None:
            origins = carrying.origins.round().astype(np.int64)
            inside = ((origins >= 0) & (origins < np.reshape(grid.shape, (3, 1, 1, 1)))).all(axis=0)
            self._sources = np.where(inside, np.ravel_multi_index(origins, grid.shape, "clip"), -1)

    @property
    def digest(self) -> str:
        """Differs whenever the contacts may."""
        moves = self._shifts if self._sources is None else self._sources
        return xxhash.xxh3_64_hexdigest(moves.tobytes())

    def contacts(self, now: Labels, later: Labels) -> Contacts:
        grid = self.grid
        if self._sources is not None:
            now = self._traced(now, self._sources)
        sections = np.outer(grid.y.widths, grid.z.widths).ravel()
        keys, volumes = _meetings(now, later, self._shifts, sections, grid.x.faces)
        pairs, which = np.unique(keys, return_inverse=True)
        shared = np.bincount(which, volumes, len(pairs)).astype(np.float64)
        return Contacts(pairs >> 32, pairs & 0xFFFFFFFF, shared)

    def _traced(self, labels: Labels, sources: Indices) -> Labels:
        """Each point takes the label of the one that its fluid came from."""
        ids = np.append(labels.to_array(self.grid.shape), np.int32(0))[sources]
        starts = np.flatnonzero(np.diff(ids, prepend=-1))
        lengths, owners = np.diff(starts, append=ids.size).astype(np.int32), ids.ravel()[starts]
        classes = np.zeros(labels.structure_id.max(initial=0) + 1, np.uint8)
        classes[labels.structure_id] = labels.sign_class
        kept = owners > 0
        return Labels(starts[kept], lengths[kept], owners[kept], classes[owners[kept]])


@numba.njit(cache=True, nogil=True)
def _meetings(
    now: Any, later: Any, shifts: Indices, sections: Floats, faces: Floats
) -> tuple[Indices, Floats]:
    """For pieces of stretches that lie on each other: both ids in one number, and the volume.

    A line of `now` is compared twice, shifted and shifted less a period, for what crosses the seam.
    """
    nx = len(faces) - 1
    room = 2 * (len(now.start) + len(later.start))
    keys, volumes, found = np.empty(room, np.int64), np.empty(room), 0
    a_end = b_end = 0
    for line in range(len(shifts)):
        a_first, b_first, origin = a_end, b_end, line * nx
        while a_end < len(now.start) and now.start[a_end] < origin + nx:
            a_end += 1
        while b_end < len(later.start) and later.start[b_end] < origin + nx:
            b_end += 1
        for shift in (shifts[line], shifts[line] - nx):
            a, b = a_first, b_first
            while a < a_end and b < b_end:
                a_stop, b_stop = (
                    now.start[a] + now.length[a] + shift,
                    later.start[b] + later.length[b],
                )
                start, stop = max(now.start[a] + shift, later.start[b]), min(a_stop, b_stop)
                if start < stop and now.sign_class[a] == later.sign_class[b]:
                    key = (np.int64(now.structure_id[a]) << 32) | later.structure_id[b]
                    volume = sections[line] * (faces[stop - origin] - faces[start - origin])
                    # Neighbouring lines mostly hold the same few pairs, which saves sorting them.
                    for recent in range(found - 1, max(found - 9, -1), -1):
                        if keys[recent] == key:
                            volumes[recent] += volume
                            break
                    else:
                        keys[found], volumes[found] = key, volume
                        found += 1
                if a_stop < b_stop:
                    a += 1
                else:
                    b += 1
    return keys[:found], volumes[:found]
