"""The `fast` estimator: random orders of arrival, walked a group of structures at a time.

Every player draws an arrival time between 0 and 1, which makes a true random order. The walk does
not stop at each arrival, but only at a few fixed times and at the background's, and one backward
pass splits each step's change in the loss among the structures that arrived during it. The cost
therefore does not depend on their number. They then leave in the same order, which is the reverse
permutation and brings the walk back to its start.

Structures that share a step are treated as fading in together. That is exact for pairwise
interactions, and is the only source of bias.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from eddycat.explain.game import Game
from eddycat.explain.sampling import LEAST_SAMPLES, Estimate, arrival_times
from eddycat.explain.walks import Walk, require_finite, start_walk
from eddycat.flow.grid import Floats

STEPS = 4


def closed_form(game: Game) -> Estimate:
    """For a linear predictor A the game is quadratic, and φᵢ = ⟨A xᵢ, A x - 2 target⟩: the split
    of a single step from no players to all."""
    walk = start_walk(game)
    walk.jump(game.masked(np.zeros((1, game.players))))
    slopes = walk.step(game.field[None])
    values = _with_background(game, game.by_structure((slopes * game.field).sum(1)))[0]
    return Estimate(values, np.zeros(game.players), "exact", walk.passes)


def fast_samples(
    walk: Walk, rng: np.random.Generator, steps: int = STEPS
) -> Iterator[tuple[Floats, int]]:
    game = walk.game
    side_by_side = next(n for n in (LEAST_SAMPLES, 2, 1) if n <= game.model.batch)
    walk.jump(game.masked(np.zeros((side_by_side, game.players))))
    while True:
        for times in arrival_times(rng, game.players).reshape(-1, side_by_side, game.players):
            yield round_trip(walk, times, steps), walk.passes


def stage_of(times: Floats, steps: int) -> np.ndarray:
    """The step in which each player arrives. The background's is its own, and cuts one in two."""
    stage = np.floor(times * steps) + 2 * (times > times[..., :1])
    stage[..., 0] += 1
    return stage.astype(np.int64)


def round_trip(walk: Walk, times: Floats, steps: int) -> Floats:
    """A sample of all values for each row of arrival `times`. The walk must stand at no players."""
    game = walk.game
    stage = stage_of(times, steps)
    arrived = [stage < step for step in range(steps + 3)]
    coalitions = [*arrived, *(~mask for mask in arrived[1:])]
    sample = np.zeros(times.shape)
    for before, after in pairwise(coalitions):
        moved = before != after
        if moved[:, 1:].any():
            slopes = walk.step(game.masked(after))
            sample += np.where(moved, game.by_structure((slopes * game.field).sum(1)) / 2, 0)
        elif moved.any():
            walk.jump(game.masked(after))
    require_finite(game, sample.sum())
    return _with_background(game, sample)


def _with_background(game: Game, values: Floats) -> Floats:
    """All values add up to the change from no players to all, which fixes the background's."""
    none, everyone = game.ends
    values[:, 0] = everyone - none - values[:, 1:].sum(axis=1)
    return values
