"""From contacts to links.

A structure's heir is the later one with which it shares the most, and its parent the earlier one.
Two that are each other's `continue`. Otherwise, one `merge`s into its heir or `split`s from its
parent.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddycat.catalog.labels import Labels
from eddycat.flow.grid import Floats, Grid
from eddycat.track.contacts import Carrier, Contacts, Indices

# Two structures that share less than this of the smaller one have only brushed.
LEAST_OVERLAP = 0.2
_KINDS = np.array([None, "split", "merge", "continue"], object)


def volumes_of(labels: Labels, grid: Grid) -> Floats:
    """By structure_id."""
    return np.bincount(labels.structure_id, labels.volumes(grid), 1).astype(np.float64)


def link(contacts: Contacts, before: Floats, after: Floats) -> dict[str, Any]:
    """Rows of the `links` table, from the volumes of the structures `before` and `after`."""
    smaller = np.minimum(before[contacts.earlier], after[contacts.later])
    overlap = np.minimum(contacts.volume / smaller, 1)
    kept = overlap >= LEAST_OVERLAP
    earlier, later, volume = contacts.earlier[kept], contacts.later[kept], contacts.volume[kept]
    kind = 2 * _is_largest(earlier, volume) + _is_largest(later, volume)
    columns = {"structure_id": earlier, "next_structure_id": later, "overlap": overlap[kept]}
    return {name: column[kind > 0] for name, column in (columns | {"kind": _KINDS[kind]}).items()}


def persistence(carrier: Carrier, pairs: list[tuple[Labels, Labels]]) -> float:
    """The share of the structures' volume that is found again: 0 by chance alone, and 1 for all."""
    grid = carrier.grid
    rows = np.repeat(grid.y.widths * grid.z.length * grid.x.length, 256)
    total = shared = chance = 0.0
    for pair in pairs:
        now, later = (
            np.bincount(
                256 * each.indices(grid.shape)[0] + each.sign_class,
                each.volumes(grid),
                len(rows),
            )
            for each in pair
        )
        total, chance = total + now.sum(), chance + (now * later / rows).sum()
        shared += carrier.contacts(*pair).volume.sum()
    return (shared - chance) / (total - chance) if total > chance else 1.0


def _is_largest(owners: Indices, volume: Floats) -> NDArray[np.bool_]:
    """Whether each is the largest of its owner's; of equal ones, the first."""
    order = np.lexsort((-volume, owners))
    largest = np.zeros(len(owners), np.bool_)
    largest[order] = np.diff(owners[order], prepend=-1) != 0
    return largest
