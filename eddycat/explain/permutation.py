"""Shapley values by their definition: what each player adds as all arrive in a random order."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from eddycat.explain.game import Game
from eddycat.explain.sampling import arrival_times
from eddycat.flow.grid import Floats

# Masks are made this many at a time, since all of one order's take players² bytes.
_COALITIONS_AT_ONCE = 1024


def permutation_samples(game: Game, rng: np.random.Generator) -> Iterator[tuple[Floats, int]]:
    """Unbiased samples, each the mean of an order and its reverse: exact for a quadratic game."""
    none, everyone = game.ends
    orders = (times for _ in count() for times in arrival_times(rng, game.players))
    for drawn, times in enumerate(orders, 1):
        arrival = np.argsort(np.argsort(times))
        sample = np.zeros(game.players)
        for place in (arrival, game.players - 1 - arrival):
            sizes = np.arange(1, game.players)[:, None]
            chunks = np.split(sizes, range(_COALITIONS_AT_ONCE, len(sizes), _COALITIONS_AT_ONCE))
            values = np.concatenate(
                [[none], *(game(place < chunk) for chunk in chunks), [everyone]]
            )
            sample += np.diff(values)[place] / 2
        yield sample[None], 2 + drawn * 2 * (game.players - 1)
