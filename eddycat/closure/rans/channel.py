"""Fully developed channel flow in wall units, from the wall to the centre.

The total stress is known, dU/dy - uv = 1 - y/h, so the unknowns are the logarithms of the shear
dU/dy and of the model's fields, at the centres of finite volumes. U is the shear's integral.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eddycat.closure.rans.line import Line, line
from eddycat.closure.rans.models import Local, Model, Values, omega_near_wall
from eddycat.closure.rans.newton import TINY_STEP, Jacobian, find_root
from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats

POINTS = 200
LEAST_RE_TAU = 30
_STAGES = 8


Multiplier = Callable[[Local, Values], Values]
"""β from the flow and its eddy viscosity."""
Stress = Callable[[Local, Values], Values]
"""-uv from the flow and what the eddy viscosity makes it."""


def require_re_tau(re_tau: float) -> float:
    if not LEAST_RE_TAU <= re_tau <= 1e7:
        raise EddycatError(f"Re_tau must be from {LEAST_RE_TAU} to 10 million, not {re_tau:g}.")
    return float(re_tau)


@dataclass(frozen=True, eq=False)
class Channel:
    """The problem. `beta` multiplies production: an array over `line.y`, or a function."""

    model: Model
    re_tau: float
    coefficients: Mapping[str, Values] = field(default_factory=dict)
    beta: Values | Multiplier = 1.0
    stress: Stress | None = None
    points: int = POINTS

    @property
    def line(self) -> Line:
        return line(self.re_tau, self.points)

    def solve(self, start: Floats | None = None) -> "Solution":
        """From the `state` of a solution that is near, or from cold. May raise NoSolutionError."""
        return Solution(self, find_root(self.residual, self._guess() if start is None else start))

    def residual(self, state: Values) -> Values:
        flow, nut, stress, beta = self.closed(state)
        grid, c = self.line, self._constants
        balances = self.model.balances(c, flow, nut, stress * flow.shear, beta)
        equations = [1 - grid.y / self.re_tau - stress - flow.shear] + [
            (source + grid.divergence(diffusivity, values)) / values
            for (source, diffusivity), values in zip(balances, flow.fields, strict=True)
        ]
        residuals = np.stack(np.broadcast_arrays(*equations), axis=-2)
        if self.model.has_k:
            residuals[..., 2, :1] = np.log(omega_near_wall(c, grid.y[0], 1)) - state[..., 2, :1]
        return residuals

    def closed(self, state: Values) -> tuple[Local, Values, Values, Values]:
        """The flow, ν_t, -uv and β."""
        grid = self.line
        shear, *fields = np.moveaxis(np.exp(state), -2, 0)
        slopes = [grid.slope(values) for values in fields]
        flow = Local(tuple(fields), slopes[0] * slopes[-1], shear, grid.y, 1.0, 1 / self.re_tau)
        nut = self.model.eddy_viscosity(self._constants, flow)
        stress = self.stress(flow, nut * shear) if self.stress else nut * shear
        return flow, nut, stress, self.beta(flow, nut) if callable(self.beta) else self.beta

    @cached_property
    def _constants(self) -> Any:
        return self.model.coefficients(self.coefficients)

    def _guess(self) -> Floats:
        """From Cess's eddy viscosity, and the limits of ω at the wall and in the log layer."""
        y, outer = self.line.y, 1 - self.line.y / self.re_tau
        mixing = 0.41 * self.re_tau / 6 * (1 - outer**2) * (1 + 2 * outer**2)
        nut = np.sqrt(0.25 + (mixing * -np.expm1(-y / 26)) ** 2) - 0.5 + 1e-6 * y**4 / (1 + y**4)
        if not self.model.has_k:
            return np.log([outer / (1 + nut), mixing])
        omega = np.hypot(omega_near_wall(self._constants, y, 1), (0.8 + 2.5 * outer) / mixing)
        k = nut * omega / (1 + (4 / y) ** 1.23)  # it falls as y^3.23 toward the wall
        return np.log([outer / (1 + nut), k, omega])


@dataclass(frozen=True, eq=False)
class Solution:
    """Profiles in wall units, over `y_plus`."""

    problem: Channel
    state: Floats = field(repr=False)

    @property
    def y_plus(self) -> Floats:
        return self.problem.line.y

    @property
    def shear(self) -> Floats:
        return np.exp(self.state[0])

    @property
    def u_plus(self) -> Floats:
        return self.problem.line.integral(self.shear)

    @property
    def centre_plus(self) -> float:
        return float(self.at(self.problem.re_tau)[0])

    @property
    def bulk_plus(self) -> float:
        return self.problem.line.bulk(self.u_plus)

    @property
    def profiles(self) -> dict[str, Any]:
        flow, nut, stress, beta = self.problem.closed(self.state)
        k, omega = flow.fields if self.problem.model.has_k else (None, None)
        found = {"y_plus": self.y_plus, "u_plus": self.u_plus, "uv_plus": -stress}
        return found | {"k_plus": k, "omega_plus": omega, "nut_plus": nut, "beta": beta + 0 * nut}

    @property
    def coefficients(self) -> dict[str, float]:
        return vars(self.problem.model.coefficients(self.problem.coefficients))

    def at(self, y_plus: ArrayLike) -> Floats:
        """U⁺ at any heights."""
        return self.problem.line.sampling(y_plus) @ self.shear

    def following(self, path: Callable[[float], Channel], stages: int = _STAGES) -> "Solution":
        """The solution of `path(1)`, by stages from this one, which is that of `path(0)`."""
        solution = self
        for stage in range(1, stages + 1):
            solution = path(stage / stages).solve(solution.state)
        return solution

    def moved_to(self, coefficients: Mapping[str, float], beta: Values = 1.0) -> "Solution":
        """With other coefficients and β."""
        now = self.coefficients

        def path(share: float) -> Channel:
            between = {n: value**share * now[n] ** (1 - share) for n, value in coefficients.items()}
            return replace(self.problem, coefficients=between, beta=1 + share * (beta - 1))

        return self.following(path)

    def gradient(self, y_plus: ArrayLike) -> "Gradient":
        """The derivatives of U⁺ at some heights, from one adjoint solve for each."""
        forcing = np.zeros((np.size(y_plus), *self.state.shape))
        forcing[:, 0] = self.problem.line.sampling(y_plus) * self.shear
        return Gradient(self, -self._jacobian.solve(forcing, transposed=True))

    def tangents(self, names: tuple[str, ...]) -> Floats:
        """(coefficient, field, point): how the state moves with the coefficients' logarithms."""
        return -self._jacobian.solve(self.pulls(names))

    def pulls(self, names: tuple[str, ...]) -> Floats:
        """The same for the residual."""
        now = self.coefficients
        self.problem.model.coefficients(dict.fromkeys(names))
        steps = 1 + TINY_STEP * np.eye(len(names))[:, :, None]
        return self.pull(coefficients=now | {n: now[n] * steps[i] for i, n in enumerate(names)})

    def pull(self, **stepped: Any) -> Floats:
        """The residual's derivative along a `TINY_STEP` in some parts of the problem."""
        residual = replace(self.problem, **stepped).residual(self.state.astype(complex))
        return residual.imag / TINY_STEP.imag

    @cached_property
    def _jacobian(self) -> Jacobian:
        return Jacobian(self.problem.residual, self.state, exact=True)


class Gradient(NamedTuple):
    solution: Solution
    adjoint: Floats
    """(height, field, point)"""

    def by_coefficients(self, names: tuple[str, ...]) -> Floats:
        """(height, coefficient), with respect to their logarithms."""
        return np.einsum("hfp,cfp->hc", self.adjoint, self.solution.pulls(names))

    def by_beta(self) -> Floats:
        """(height, point), with respect to β at each point."""
        beta = self.solution.profiles["beta"]
        return (self.adjoint * self.solution.pull(beta=beta + TINY_STEP)).sum(axis=1)
