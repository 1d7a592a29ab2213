"""Averaging samples of the Shapley values until they are good enough."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from eddycat.explain.game import Game
from eddycat.flow.grid import Floats

TOLERANCE = 0.02
# Fewer samples than this say too little about their own spread.
LEAST_SAMPLES = 4
_SLIVER = 0.001


@dataclass(frozen=True)
class Estimate:
    """Each player's Shapley value and standard error; entry 0 is the background's."""

    values: Floats
    errors: Floats
    stopped: str
    """`exact`, or what ended the sampling: `tolerance` or `budget`."""
    passes: int
    """How many fields went through the model."""

    @property
    def relative_error(self) -> float:
        """The L2 norm of the structures' errors over that of their values."""
        return relative_norm(self.errors[1:], self.values[1:])


def arrival_times(rng: np.random.Generator, players: int) -> Floats:
    """(order, player) times between 0 and 1, for `LEAST_SAMPLES` orders of arrival.

    Each order alone is uniformly random. Together they are a Latin hypercube in a player's distance
    from the nearer end, the thing that reversing an order does not even out.
    """
    strata = rng.permuted(np.arange(LEAST_SAMPLES)[:, None].repeat(players, axis=1), axis=0)
    from_end = (strata + rng.random(strata.shape)) / (2 * LEAST_SAMPLES)
    return np.where(rng.random(strata.shape) < 0.5, from_end, 1 - from_end)


def relative_norm(errors: Floats, values: Floats) -> float:
    """‖errors‖ / ‖values‖, and 0 where there is no error at all."""
    with np.errstate(divide="ignore"):
        return float(np.linalg.norm(errors) / np.linalg.norm(values)) if errors.any() else 0.0


def misfit(errors: Floats, values: Floats, game: Game) -> float:
    """What the tolerance bounds: the relative error, or half of that per volume if it is more."""
    volumes = game.volumes[game.large]
    per_volume = relative_norm(errors[game.large] / volumes, values[game.large] / volumes)
    return max(relative_norm(errors[1:], values[1:]), per_volume / 2)


def bias_unit(samples: Floats, game: Game) -> Floats:
    """What each player's bias is measured in: how much its samples differ from order to order,
    since both come from the model's nonlinearity.

    A large structure averages its spread away but not its bias, so the spread that is typical for
    its size is added. So is a sliver, for the model whose gradients mislead and yet agree.
    """
    spread = samples.std(axis=0, ddof=1)
    size = np.maximum(np.abs(samples.mean(axis=0)), game.energies)
    sized = game.large & (size > 0)
    typical = np.median(spread[sized] / size[sized]) if sized.any() else 0.0
    return spread + (typical + _SLIVER) * size


def average(
    game: Game,
    samples: Iterator[tuple[Floats, int]],
    *,
    tolerance: float,
    budget: int,
    bias: float = 0.0,
) -> Estimate:
    """The mean of samples, which come in batches with the passes spent so far.

    Sampling stops once the `misfit` is within `tolerance`, or after `budget` samples.
    """
    drawn = np.empty((0, game.players))
    while True:
        batch, passes = next(samples)
        drawn = np.concatenate([drawn, batch])
        if len(drawn) % LEAST_SAMPLES:
            continue
        values = drawn.mean(axis=0)
        # Widened by Student's t, so that a 90% interval holds however few the samples.
        widening = stdtrit(len(drawn) - 1, 0.95) / ndtri(0.95)
        spread = widening * drawn.std(axis=0, ddof=1) / np.sqrt(len(drawn))
        offsets = bias * bias_unit(drawn, game)
        offsets[0] = offsets[1:].sum()  # the background gets what the structures leave
        errors = np.hypot(spread, offsets)
        worst = misfit(errors, values, game)
        if worst <= tolerance or len(drawn) >= budget:
            return Estimate(values, errors, "tolerance" if worst <= tolerance else "budget", passes)
