"""The multiplier β(y) on production that makes a model fit a measured profile.

β - 1 is a Gaussian process in the wall distance, written as z, the unit-Gaussian weights of its
modes. Both methods approximate the posterior of z.
"""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eddycat import progress
from eddycat.closure.descent import gauss_newton
from eddycat.closure.kernels import modes
from eddycat.closure.measured import Measured
from eddycat.closure.rans.channel import Channel, Solution
from eddycat.closure.rans.models import Model
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.flow.grid import Floats

# The prior: the standard deviation of β - 1, and its correlation length in ln y⁺ + 2 y/h.
_SPREAD = 1.0
_LENGTH = 0.5
_MEMBERS = 150
_MOST_UPDATES = 60
_MOST_HALVINGS = 5


class Inverted(NamedTuple):
    solution: Solution
    beta_error: Floats
    """Standard deviations, at the solution's points."""
    u_error: Floats
    misfit: float
    """The rms of the misses, each over its noise."""
    failures: int = 0
    """How often a member had no solution, and took a shorter step."""


class Inversion:
    def __init__(self, model: Model, data: Measured, noise: float) -> None:
        self.data, self._sigma = data, noise * data.u_plus
        self.baseline = Channel(model, data.re_tau).solve()
        y = self.baseline.y_plus
        self._modes = _SPREAD * modes((np.log(y) + 2 * y / data.re_tau) / _LENGTH)
        self._sampling = self.baseline.problem.line.sampling(data.y_plus)

    def by_adjoint(self) -> Inverted:
        """The most probable β, with the Gaussian that fits the posterior there."""

        def evaluate(z: Floats, near: Solution) -> tuple[Floats, Solution]:
            solution = self._solve(z, near)
            return self._misfit(solution), solution

        def slopes(solution: Solution) -> Floats:
            return self._by_mode(solution, self.data.y_plus) / self._sigma[:, None]

        start = np.zeros(self._modes.shape[1])
        solution, covariance = gauss_newton(evaluate, slopes, start, self.baseline)
        beta, u = (
            np.sqrt(np.sum(by_mode @ covariance * by_mode, axis=1))
            for by_mode in (self._modes, self._by_mode(solution, solution.y_plus))
        )
        return Inverted(solution, beta, u, self._rms_misfit(solution))

    def by_ensemble(self, seed: int) -> Inverted:
        """Ensemble Kalman inversion, which needs no gradient.

        The data is let in by shares that add up to one, each as large as the misfit allows
        (Iglesias and Yang, 2021), but at least a quarter of all before it.
        """
        rng, count = np.random.default_rng(seed), len(self._sigma)
        wanted = rng.standard_normal((_MEMBERS, self._modes.shape[1]))
        z, wanted = np.zeros_like(wanted), wanted - wanted.mean(axis=0)
        members, used, failures = [self.baseline] * _MEMBERS, 0.0, 0
        with progress.bar("Inverting", _MOST_UPDATES) as update:
            for left in range(_MOST_UPDATES, -1, -1):
                failures += self._move(z, wanted, members)
                if used >= 1:
                    break
                misfits = np.array([self._misfit(member) for member in members])
                squares = np.sum(misfits**2, axis=1)
                share = max(count / squares.mean(), np.sqrt(2 * count) / squares.std())
                share = 1 - used if left == 1 else min(max(share, used / 4), 1 - used)
                spread_z, spread = z - z.mean(axis=0), misfits - misfits.mean(axis=0)
                inflated = spread.T @ spread + (_MEMBERS - 1) / share * np.eye(count)
                perturbed = misfits + rng.standard_normal(misfits.shape) / np.sqrt(share)
                wanted = z - perturbed @ np.linalg.solve(inflated, spread.T @ spread_z)
                used = 1.0 if share == 1 - used else used + share
                update(_MOST_UPDATES - left + 1)
            update(_MOST_UPDATES)
        u_error = np.std([member.u_plus for member in members], axis=0)
        mean = self._solve(z.mean(axis=0), members[0])
        return Inverted(
            mean, (z @ self._modes.T).std(axis=0), u_error, self._rms_misfit(mean), failures
        )

    def _move(self, z: Floats, wanted: Floats, members: list[Solution]) -> int:
        """In place. A member with no solution goes half as far, and so on. Returns how many did."""
        failures = 0
        for i, step in enumerate(wanted - z):
            for halvings in range(_MOST_HALVINGS):
                with suppress(NoSolutionError):
                    members[i] = self._solve(trial := z[i] + step / 2**halvings, members[i])
                    z[i] = trial
                    break
            failures += halvings > 0
        return failures

    def _solve(self, z: Floats, near: Solution) -> Solution:
        return replace(near.problem, beta=1 + self._modes @ z).solve(near.state)

    def _misfit(self, solution: Solution) -> Floats:
        return (self._sampling @ solution.shear - self.data.u_plus) / self._sigma

    def _rms_misfit(self, solution: Solution) -> float:
        return float(np.sqrt(np.mean(self._misfit(solution) ** 2)))

    def _by_mode(self, solution: Solution, y_plus: Floats) -> Floats:
        return solution.gradient(y_plus).by_beta() @ self._modes
