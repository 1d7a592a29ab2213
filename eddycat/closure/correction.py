"""β as a function of the local flow, so that it carries over to other Reynolds numbers.

β - 1 is a sum of Gaussian bumps along each of two features. Both are dimensionless, lie between 0
and 1, and do not change when the frame turns or moves.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from eddycat.closure.descent import gauss_newton
from eddycat.closure.inversion import Inverted
from eddycat.closure.measured import Measured
from eddycat.closure.rans.channel import Channel, Solution
from eddycat.closure.rans.models import Local, Values
from eddycat.flow.grid import Floats

_BUMPS = 12
_SPREAD = 0.25
# What a function of two features leaves unexplained: of β, and of U⁺ relative to itself.
_BETA_SCATTER = 0.5
_VELOCITY_SCATTER = 0.002


def features(flow: Local, nut: Values) -> tuple[Values, Values]:
    """How far out of the viscous layer a point is, and the pressure gradient's share of its stress.

    Both are made from the total stress, which the momentum balance fixes whatever β is: in a
    channel they come to 1 - exp(-y⁺/30) and y/h. Features made from ν_t or the shear alone feed β
    back on itself, and the solver then finds other solutions or none.
    """
    pressure = flow.distance * flow.pressure_gradient
    stress = (flow.nu + nut) * flow.shear + pressure
    return 1 - np.exp(-flow.distance * np.sqrt(stress) / (30 * flow.nu)), pressure / stress


class Correction(NamedTuple):
    weights: Floats

    def __call__(self, flow: Local, nut: Values) -> Values:
        return 1 + _terms(flow, nut) @ self.weights

    def solve(self, baseline: Solution) -> Solution:
        """It is let in by stages, so that each solve starts near its answer."""
        return baseline.following(
            lambda share: replace(baseline.problem, beta=Correction(share * self.weights))
        )


def learn(cases: Sequence[tuple[Measured, Inverted]]) -> Correction:
    """Fit the inverted β, each point by how well it is known; then refine that through the solver,
    since small errors in β add up to large ones in U."""
    basis = np.concatenate([_basis(each.solution) for _, each in cases])
    target = np.concatenate([each.solution.profiles["beta"] - 1 for _, each in cases])
    errors = np.hypot(np.concatenate([each.beta_error for _, each in cases]), _BETA_SCATTER)
    weighted = basis.T / errors**2
    fitted = Correction(np.linalg.solve(weighted @ basis + np.eye(2 * _BUMPS), weighted @ target))
    measured = [data for data, _ in cases]

    def evaluate(weights: Floats, near: list[Solution]) -> tuple[Floats, list[Solution]]:
        solved = [replace(s.problem, beta=Correction(weights)).solve(s.state) for s in near]
        pairs = zip(solved, measured, strict=True)
        misfits = [solution.at(data.y_plus) / data.u_plus - 1 for solution, data in pairs]
        return np.concatenate(misfits) / _VELOCITY_SCATTER, solved

    def slopes(solved: list[Solution]) -> Floats:
        rows = [
            solution.gradient(data.y_plus).by_beta() @ _basis(solution) / data.u_plus[:, None]
            for solution, data in zip(solved, measured, strict=True)
        ]
        return np.concatenate(rows) / _VELOCITY_SCATTER

    model = cases[0][1].solution.problem.model
    near = [fitted.solve(Channel(model, data.re_tau).solve()) for data in measured]
    solved, _ = gauss_newton(evaluate, slopes, fitted.weights, near)
    return cast("Correction", solved[0].problem.beta)


def _basis(solution: Solution) -> Floats:
    flow, nut, *_ = solution.problem.closed(solution.state)
    return _terms(flow, nut)


def _terms(flow: Local, nut: Values) -> Values:
    """(..., point, weight)"""
    places = [(_BUMPS - 1) * each[..., None] - np.arange(_BUMPS) for each in features(flow, nut)]
    return _SPREAD * np.exp(-0.5 * np.concatenate(places, axis=-1) ** 2)
