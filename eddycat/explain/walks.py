"""Walking from field to field, and splitting each step's change in the loss among the points."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from eddycat.errors import EddycatError
from eddycat.explain.game import Game
from eddycat.explain.predictors import Forecast
from eddycat.explain.secant import secant_forecast
from eddycat.flow.devices import half_precision

# Keeps gradients within float16's range. For the paper's network, 1/128 to 2 were equally accurate,
# and 32 overflowed.
_GRADIENT_SCALE = 0.125
_GAUSS_POINTS = 4


class Walk(ABC):
    """Fields are (batch, component, y, z, x): several walks go side by side."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.passes = 0

    @abstractmethod
    def jump(self, fields: Tensor) -> None:
        """Go to `fields`, and split nothing."""

    @abstractmethod
    def step(self, fields: Tensor) -> Tensor:
        """Go to `fields`. Returns slopes s such that Σ s × Δfield is the change in the loss."""

    def _pull_back(self, predicted: Tensor, fields: Tensor, twice_error: Tensor) -> Tensor:
        if not predicted.requires_grad:
            raise EddycatError(
                f"`{self.game.model.name}` passes no gradient back to its input. "
                "Use the method `permutation`, which needs none."
            )
        seed = twice_error.mul_(self.game.weights * _GRADIENT_SCALE)
        (slopes,) = torch.autograd.grad(predicted, fields, seed)
        return slopes / (_GRADIENT_SCALE * self.game.labels.size)


class SecantWalk(Walk):
    """For eddycat's own networks: one pass a step, and the parts add up exactly."""

    def __init__(self, game: Game, forecast: Forecast, dtype: torch.dtype) -> None:
        super().__init__(game)
        self._forecast = secant_forecast(forecast, dtype)

    @torch.no_grad()
    def jump(self, fields: Tensor) -> None:
        self.passes += len(fields)
        self._error = self._forecast(fields) - self.game.target

    @torch.enable_grad()
    def step(self, fields: Tensor) -> Tensor:
        self.passes += len(fields)
        fields = fields.detach().requires_grad_()
        predicted = self._forecast(fields)
        before, self._error = self._error, predicted.detach() - self.game.target
        # a² - b² = (a + b)(a - b)
        return self._pull_back(predicted, fields, before + self._error)


class QuadratureWalk(Walk):
    """For any differentiable model: the gradient, averaged over Gauss points along the step.

    A linear model's loss is quadratic, and then the one point in the middle is exact.
    """

    def jump(self, fields: Tensor) -> None:
        self._fields = fields

    @torch.enable_grad()
    def step(self, fields: Tensor) -> Tensor:
        model = self.game.model
        nodes, weights = np.polynomial.legendre.leggauss(1 if model.is_linear else _GAUSS_POINTS)
        slopes = torch.zeros_like(fields)
        for node, weight in zip(nodes, weights, strict=True):
            between = torch.lerp(self._fields, fields, float(node + 1) / 2).requires_grad_()
            predicted = model.predictor(between.clone())  # a module may work in place
            twice_error = 2 * (predicted.detach() - self.game.target)
            slopes.add_(self._pull_back(predicted, between, twice_error), alpha=float(weight) / 2)
            self.passes += len(fields)
        self._fields = fields
        return slopes


def require_finite(game: Game, result: float) -> None:
    if not np.isfinite(result):
        raise EddycatError(
            f"`{game.model.name}` has no finite gradient at snapshot {game.snapshot} with some "
            "structures absent. Use the method `permutation`, which needs none."
        )


def can_halve(game: Game) -> bool:
    """Whether `start_walk` has a 16-bit path for this model on its device."""
    own = isinstance(game.model.predictor, Forecast)
    return own and half_precision(game.model.device) is not None


def start_walk(game: Game, *, half: bool = False) -> Walk:
    model = game.model
    if isinstance(model.predictor, Forecast):
        dtype = half_precision(model.device) if half else None
        return SecantWalk(game, model.predictor, dtype or model.dtype)
    return QuadratureWalk(game)
