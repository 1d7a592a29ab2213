"""What a calibrated model says of a channel: draws of its velocity, and mixtures of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eddycat.closure.kernels import correlation
from eddycat.closure.measured import Measured
from eddycat.closure.rans.channel import Solution
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.flow.grid import Floats

_DRAWS_A_SOLVE = 10


class Draws(NamedTuple):
    u_plus: Floats
    """(draw, point). Only each point's own distribution is right, not that of two together."""
    failures: int


def predict(
    baseline: Solution,
    names: Sequence[str],
    samples: Floats,
    noise: float,
    fitted_to: Measured | None,
    rng: np.random.Generator,
) -> Draws:
    """What a measurement would give: the model, its discrepancy and the noise.

    A sample holds the coefficients, and then the discrepancy's amplitude and length. It is known
    only in the flow that was `fitted_to`; in any other, just its size is.
    """
    draws, place = [], np.log(baseline.y_plus)
    for *coefficients, amplitude, length in samples:
        changed = dict(zip(names, coefficients, strict=True))
        try:
            solution = replace(baseline.problem, coefficients=changed).solve(baseline.state)
        except NoSolutionError:
            continue
        mean, variance = np.zeros(len(place)), amplitude**2
        if fitted_to is not None:
            known = np.log(fitted_to.y_plus) / length
            across = amplitude**2 * correlation(place / length, known)
            among = amplitude**2 * correlation(known, known) + noise**2 * np.eye(len(known))
            gain = np.linalg.solve(among, across.T).T
            mean = gain @ (1 - solution.at(fitted_to.y_plus) / fitted_to.u_plus)
            variance -= np.sum(gain * across, axis=1)
        scatter = np.sqrt(variance + noise**2) * rng.standard_normal((_DRAWS_A_SOLVE, 1))
        draws.append(solution.u_plus / (1 - mean - scatter))
    if not draws:
        raise NoSolutionError(baseline.state)
    return Draws(np.concatenate(draws), len(samples) - len(draws))


def summary(members: Sequence[Draws], weights: Sequence[float]) -> Floats:
    """The median and the ends of the 95% interval of a mixture, as (3, point)."""
    each = [
        np.full(len(m.u_plus), w / len(m.u_plus)) for m, w in zip(members, weights, strict=True)
    ]
    pooled = np.concatenate([member.u_plus for member in members])
    return np.quantile(
        pooled, [0.5, 0.025, 0.975], axis=0, method="inverted_cdf", weights=np.concatenate(each)
    )
