"""Bounds on the channel's velocity that use no data: from stresses, or from coefficients."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.stats import qmc

from eddycat.closure.kernels import modes
from eddycat.closure.rans.channel import Channel, Solution
from eddycat.closure.rans.models import Local, Values
from eddycat.closure.rans.newton import NoSolutionError
from eddycat.flow import tensors
from eddycat.flow.grid import Floats

MOST_DISPERSION = np.sqrt(0.5)
"""Past √((d + 1) / (d + 5)), the inverse of a random matrix has no mean square."""

_CORRELATION_LENGTH = 0.5
# Below this share of ω, the shear no longer tells the stresses which way to lie.
_WEAK_SHEAR = 0.003
_LAMINAR_K_PLUS = 1e-6


class State(NamedTuple):
    name: str
    outcome: str
    """`converged`, `laminar` if the turbulence died out, or `failed`."""
    shear: Floats | None


def eigenspace(baseline: Solution, strength: float) -> Iterator[State]:
    """The stresses, moved by `strength` toward each limit of the barycentric triangle.

    The limit's axes lie with those of the strain for the most production, and across them for the
    least (Iaccarino, Mishra and Ghili, 2017). The stress is the weighted mean of the model's and
    the limit's, and so realizable. k is the model's own, and feels the new production.
    """

    def path(spread: float, share: float) -> Channel:
        return replace(baseline.problem, stress=partial(_toward, spread, share * strength))

    for limit, eigenvalues in tensors.LIMITS.items():
        spread = eigenvalues[0] - eigenvalues[2]
        senses = {", most production": 1, ", least production": -1}
        for ending, sense in (senses if spread else {"": 1}).items():  # isotropy has no axes
            yield _state(limit + ending, baseline, partial(path, sense * spread))


def _toward(spread: float, strength: float, flow: Local, modelled: Values) -> Values:
    """With its axes at 45° to the flow, a stress has -uv = k (λ₁ - λ₃)."""
    k, omega = flow.fields
    along = flow.shear / np.sqrt(flow.shear**2 + (_WEAK_SHEAR * omega) ** 2) if spread > 0 else 1
    return (1 - strength) * modelled + strength * spread * k * along


def coefficient_ranges(
    baseline: Solution, ranges: Mapping[str, tuple[float, float]], samples: int, seed: int
) -> Iterator[State]:
    """At every corner of the box, and within it, since the extremes need not lie at corners."""
    low, high = np.transpose(list(ranges.values()))
    inside = qmc.Halton(len(ranges), seed=seed).random(samples)
    standard = np.array([baseline.problem.model.standard[name] for name in ranges])

    def path(values: Floats, share: float) -> Channel:
        between = (1 - share) * standard + share * values
        return replace(baseline.problem, coefficients=dict(zip(ranges, between, strict=True)))

    for place in (*product((0, 1), repeat=len(ranges)), *inside):
        values = low + (high - low) * place
        title = ", ".join(f"{name} {value:.4g}" for name, value in zip(ranges, values, strict=True))
        yield _state(title, baseline, partial(path, values), stages=2)


def _state(name: str, baseline: Solution, path: Callable[[float], Channel], **how: int) -> State:
    try:
        return State(name, "converged", baseline.following(path, **how).shear)
    except NoSolutionError as error:
        if np.exp(error.state[1].max()) < _LAMINAR_K_PLUS:
            return State(name, "laminar", 1 - baseline.y_plus / baseline.problem.re_tau)
        return State(name, "failed", None)


def random_stresses(
    mean: Floats, place: Floats, dispersion: float, samples: int, rng: np.random.Generator
) -> Floats:
    """(sample, point, 3, 3), of maximum entropy about a realizable `mean` (Xiao, Wang and Ghanem,
    2017). They are correlated over a unit of `place`.

    R = (L F)ᵀ (L F), where FᵀF is the mean and L is upper triangular, with Gaussian entries above a
    diagonal of roots of gamma variables, so that LᵀL is the identity on average.
    """
    basis = modes(place)
    gaussian = rng.standard_normal((samples, 3, 3, basis.shape[1])) @ basis.T
    factors = np.triu(np.moveaxis(gaussian, -1, 1))
    for i in range(3):
        shape = 2 / dispersion**2 - i / 2
        factors[..., i, i] = np.sqrt(
            2 * special.gammaincinv(shape, special.ndtr(factors[..., i, i]))
        )
    values, axes = np.linalg.eigh(mean)
    roots = dispersion / 2 * factors @ (axes * np.sqrt(values.clip(0))[:, None]).mT
    return roots.mT @ roots


def random_matrix(
    baseline: Solution, dispersion: float, samples: int, seed: int
) -> Iterator[State]:
    """The mean flow under each random stress.

    Only its departure from the model's is a force; the eddy viscosity stays implicit. Were the
    whole stress given, an error in it would reach the velocity magnified by Re_τ.
    """
    profiles, zero = baseline.profiles, np.zeros_like(baseline.y_plus)
    normal = 2 / 3 * profiles["k_plus"]
    mean = tensors.symmetric(normal, normal, normal, profiles["uv_plus"], zero, zero)
    place = np.log(baseline.y_plus) / _CORRELATION_LENGTH
    stresses = random_stresses(mean, place, dispersion, samples, np.random.default_rng(seed))
    for sample, uv in enumerate(stresses[..., 0, 1]):
        change = (uv - profiles["uv_plus"]) / (1 + profiles["nut_plus"])
        yield State(f"sample {sample}", "converged", baseline.shear + change)
