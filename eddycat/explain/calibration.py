"""Checks on `fast`, made once for a model: is 16-bit arithmetic harmless, and what is the bias?"""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eddycat.errors import EddycatError
from eddycat.explain.fast import STEPS, round_trip, stage_of
from eddycat.explain.game import Game
from eddycat.explain.sampling import TOLERANCE, arrival_times, bias_unit, misfit
from eddycat.explain.walks import can_halve, start_walk
from eddycat.flow.grid import Floats

# Rounding may use up this share of the tolerance. It is then counted in the bias.
HARMLESS_SHARE = 0.25
_PROBED_PLAYERS = 14
_MOST_STEPS = 16
# A speck's true marginal is lost in the network's own rounding, and would pass for bias.
_LEAST_ENERGY_SHARE = 1e-3


@dataclass(frozen=True)
class Calibration:
    bias: float
    """The rms bias, in units of how much a structure's samples differ from order to order."""
    half_precision: bool
    seconds: float = 0.0
    steps: int = STEPS
    """The fixed times at which a walk stops."""


def calibrate(game: Game, *, tolerance: float = TOLERANCE, seed: int = 0) -> Calibration:
    """Compare `fast` with true permutations: the same orders of arrival, one player at a time.

    No number of samples removes the bias, so where that alone is over the tolerance, the steps are
    made shorter.
    """
    began = time.perf_counter()
    times = arrival_times(np.random.default_rng([seed, game.snapshot, 1]), game.players)

    def walked(steps: int, *, half: bool) -> Floats:
        walk = start_walk(game, half=half)
        walk.jump(game.masked(np.zeros((1, game.players))))
        return np.concatenate([round_trip(walk, order[None], steps) for order in times])

    samples, half = walked(STEPS, half=False), False
    if can_halve(game):
        with suppress(EddycatError):  # an overflow in 16 bits is harm enough
            rounded = walked(STEPS, half=True)
            harm = misfit((rounded - samples).mean(axis=0), samples.mean(axis=0), game)
            if harm <= HARMLESS_SHARE * tolerance:
                samples, half = rounded, True

    steps = STEPS
    while True:
        bias = _bias(game, times, samples, steps)
        alone = misfit(bias * bias_unit(samples, game), samples.mean(axis=0), game)
        if alone <= tolerance or steps >= _MOST_STEPS:
            return Calibration(bias, half, time.perf_counter() - began, steps)
        steps *= 2
        samples = walked(steps, half=half)


def _bias(game: Game, times: Floats, samples: Floats, steps: int) -> float:
    energies = game.energies
    candidates = np.sum(energies > _LEAST_ENERGY_SHARE * energies.max())
    # Ranks 1, 2, 3, 4, 6, 9 and so on: the few large structures weigh most in every result.
    ranks = np.unique(np.geomspace(1, max(candidates, 1), _PROBED_PLAYERS).round().astype(int))
    units = bias_unit(samples, game)
    misses = [
        (samples[:, i].mean() - np.mean([_true_marginal(game, t, i, steps) for t in times]))
        / units[i]
        for i in np.argsort(-energies)[ranks[:candidates] - 1]
    ]
    return float(np.sqrt(np.mean(np.square(misses)))) if misses else 0.0


def _true_marginal(game: Game, times: Floats, player: int, steps: int) -> float:
    """What a player adds in this order and its reverse, each also with its own step reversed."""
    stage = stage_of(times, steps)
    in_step = stage == stage[player]
    others: list[NDArray[np.bool_]] = [
        outside | (in_step & inside)
        for outside in (stage < stage[player], stage > stage[player])
        for inside in (times < times[player], times > times[player])
    ]
    joined = np.array(others) | (np.arange(game.players) == player)
    return float(np.mean(game(joined) - game(others)))
