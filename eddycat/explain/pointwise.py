"""Gradient SHAP for every point and component, with zero fluctuations as the reference.

With one reference, gradient SHAP's expectation is the integral along the straight line from it:
q = x ∫ ∂loss/∂x (αx) dα. The integral is taken in equal steps, not sampled.
"""

import time
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eddycat.explain.calibration import HARMLESS_SHARE, Calibration
from eddycat.explain.game import Game
from eddycat.explain.sampling import TOLERANCE
from eddycat.explain.walks import Walk, can_halve, require_finite, start_walk
from eddycat.flow.grid import Field

_FIRST_STEPS = 4
_MOST_STEPS = 32


class PointValues(NamedTuple):
    values: Field
    """(component, y, z, x). They add up to the change in the loss from no fluctuations to all."""
    change: Field
    """(y, z, x): how their sum over components moved when the steps were last halved."""
    relative_error: float
    stopped: str
    passes: int


def pointwise(game: Game, *, tolerance: float = TOLERANCE, half: bool = False) -> PointValues:
    """Halve the steps until that changes the values by less than `tolerance`, in relative L2."""
    walk = start_walk(game, half=half)
    steps = 1 if game.model.is_linear else _FIRST_STEPS
    values = coarser = _integrate(walk, steps)
    error, stopped = 0.0, "exact"
    while not game.model.is_linear:
        steps *= 2
        coarser, values = values, _integrate(walk, steps)
        error = _distance(coarser, values)
        stopped = "tolerance" if error <= tolerance else "budget"
        if error <= tolerance or steps >= _MOST_STEPS:
            break
    require_finite(game, error)
    arrays = (field.float().cpu().numpy() for field in (values, (values - coarser).sum(0)))
    return PointValues(next(arrays), next(arrays), error, stopped, walk.passes)


def calibrate_pointwise(game: Game, *, tolerance: float) -> Calibration:
    """Whether 16-bit arithmetic is harmless for single points, which average less of it away."""
    began = time.perf_counter()
    harm = np.inf
    if can_halve(game):
        rounded, full = (_integrate(start_walk(game, half=h), _FIRST_STEPS) for h in (True, False))
        harm = _distance(rounded, full)
    half = harm <= HARMLESS_SHARE * tolerance
    return Calibration(harm if half else 0.0, half, time.perf_counter() - began)


def _integrate(walk: Walk, steps: int) -> Tensor:
    field = walk.game.field[None]
    walk.jump(torch.zeros_like(field))
    slopes = torch.zeros_like(field)
    for step in range(1, steps + 1):
        slopes += walk.step(field * (step / steps))
    return (slopes * field / steps)[0]


def _distance(other: Tensor, values: Tensor) -> float:
    difference = float((other - values).double().norm())
    return difference and difference / float(values.double().norm())
