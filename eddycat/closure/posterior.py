"""The posterior of a model's coefficients, given one measured profile.

    measured U⁺ = model's U⁺ + (δ + ε) × measured U⁺

ε is independent noise. δ is a Gaussian process in ln y⁺ (Kennedy and O'Hagan, 2001), which is
integrated out; its amplitude and length are inferred with the coefficients. Each parameter has a
log-normal prior, and is handled as z, its logarithm in standard deviations from the median.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from eddycat.closure.kernels import correlation
from eddycat.closure.measured import Measured
from eddycat.closure.rans.channel import Channel, Solution
from eddycat.closure.rans.models import Model
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.flow.grid import Floats

DISCREPANCY = {"discrepancy_amplitude": (0.02, 0.8), "discrepancy_length": (1.0, 0.5)}
"""The median of each prior, and the standard deviation of its logarithm."""
DATA_POINTS = 30

_COEFFICIENT_SPREAD = 0.15
# Least squares has no prior, so it is kept within this factor of the standard coefficients.
_LEAST_SQUARES_REACH = 2.0


class Laplace(NamedTuple):
    """A Gaussian about the most probable z."""

    mode: Floats
    covariance: Floats
    log_evidence: float


class Posterior:
    def __init__(self, model: Model, data: Measured, names: tuple[str, ...], noise: float) -> None:
        self.model, self.names, self.noise = model, names, noise
        self.data = data.thinned(DATA_POINTS)
        priors = [(model.standard[name], _COEFFICIENT_SPREAD) for name in names]
        self._medians, self._spreads = np.transpose([*priors, *DISCREPANCY.values()])
        self.solves = self.failures = 0
        self._anchor(Channel(model, data.re_tau).solve(), np.zeros(len(self._medians)))
        self._sampling = self._near.problem.line.sampling(self.data.y_plus)

    def values(self, z: Floats) -> Floats:
        """The coefficients, and then the discrepancy's amplitude and length."""
        return self._medians * np.exp(self._spreads * z)

    def __call__(self, z: Floats) -> float:
        """ln (likelihood × prior). Coefficients with no solution have no probability."""
        try:
            return self._log_density(z, self._misfit(self._solve(z)))
        except NoSolutionError:
            return -np.inf

    def least_squares(self) -> Floats:
        """The z with the least squared relative error, with no prior and no discrepancy."""

        def padded(own: Floats) -> Floats:
            return np.append(own, np.zeros(len(DISCREPANCY)))

        def misfit(own: Floats) -> Floats:
            try:
                return self._misfit(self._solve(padded(own), anchor=True)) / self.noise
            except NoSolutionError:
                return np.full(len(self.data.y_plus), np.inf)

        def slopes(own: Floats) -> Floats:
            return self._slopes(self._solve(padded(own))) / self.noise

        reach = np.log(_LEAST_SQUARES_REACH) / _COEFFICIENT_SPREAD
        start = np.zeros(len(self.names))
        return padded(optimize.least_squares(misfit, start, slopes, bounds=(-reach, reach)).x)

    def laplace(self) -> Laplace:
        """The mode, with the curvature that Fisher's information gives."""

        def cost(z: Floats) -> tuple[float, Floats]:
            try:
                solution = self._solve(z, anchor=True)
            except NoSolutionError:
                return 1e10, z
            misfit, precision = self._misfit(solution), np.linalg.inv(self._covariance(z))
            pull = precision @ misfit
            by_noise = np.sum(
                self._covariance_slopes(z) * (precision - np.outer(pull, pull)), (1, 2)
            )
            slopes = np.append(pull @ self._slopes(solution), by_noise / 2)
            return -self._log_density(z, misfit), slopes + z

        start, box = np.zeros(len(self._medians)), [(-6, 6)] * len(self._medians)
        found = optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=box)
        slopes = self._slopes(self._solve(found.x, anchor=True))
        precision = np.linalg.inv(self._covariance(found.x))
        turned = precision @ self._covariance_slopes(found.x)
        information = linalg.block_diag(
            slopes.T @ precision @ slopes, np.einsum("aij,bji->ab", turned, turned) / 2
        )
        covariance = np.linalg.inv(information + np.eye(len(start)))
        volume = np.linalg.slogdet(2 * np.pi * covariance)[1] / 2
        return Laplace(found.x, covariance, float(volume - found.fun))

    def _solve(self, z: Floats, *, anchor: bool = False) -> Solution:
        """From where the last anchor's tangents lead, which saves a step or two."""
        coefficients = dict(zip(self.names, self.values(z), strict=False))
        move = (self._spreads * (z - self._near_z))[: len(self.names)]
        start = self._near.state + np.tensordot(move, self._tangents, 1).clip(-3, 3)
        self.solves += 1
        try:
            solution = replace(self._near.problem, coefficients=coefficients).solve(start)
        except NoSolutionError:
            self.failures += 1
            raise
        if anchor:
            self._anchor(solution, z)
        return solution

    def _anchor(self, solution: Solution, z: Floats) -> None:
        self._near, self._near_z = solution, z.copy()
        self._tangents = solution.tangents(self.names)

    def _misfit(self, solution: Solution) -> Floats:
        return self._sampling @ solution.shear / self.data.u_plus - 1

    def _slopes(self, solution: Solution) -> Floats:
        by_logarithm = solution.gradient(self.data.y_plus).by_coefficients(self.names)
        return by_logarithm * _COEFFICIENT_SPREAD / self.data.u_plus[:, None]

    def _covariance(self, z: Floats) -> Floats:
        amplitude, length = self.values(z)[-2:]
        place = np.log(self.data.y_plus) / length
        return amplitude**2 * correlation(place, place) + self.noise**2 * np.eye(len(place))

    def _covariance_slopes(self, z: Floats) -> Floats:
        """With respect to the z of the amplitude, and of the length."""
        place = np.log(self.data.y_plus) / self.values(z)[-1]
        smooth = self._covariance(z) - self.noise**2 * np.eye(len(place))
        slopes = np.array([2 * smooth, np.subtract.outer(place, place) ** 2 * smooth])
        return slopes * self._spreads[-2:, None, None]

    def _log_density(self, z: Floats, misfit: Floats) -> float:
        factor = np.linalg.cholesky(self._covariance(z))
        white = linalg.solve_triangular(factor, misfit, lower=True, check_finite=False)
        constant = (len(z) + len(misfit)) * np.log(2 * np.pi)
        return float(-(white @ white + z @ z + constant) / 2 - np.log(np.diag(factor)).sum())
