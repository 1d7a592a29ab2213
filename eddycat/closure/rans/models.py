"""The equations of three eddy-viscosity models, each written once, at a point.

Every transported field φ obeys Dφ/Dt = source + ∇·(diffusivity ∇φ). The functions also take
complex numbers, which is how they are differentiated, so `least` and `most` stand for min and max.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from eddycat.errors import EddycatError

Values = Any
"""A number or an array, real or complex."""


class Local(NamedTuple):
    """The flow at some points."""

    fields: tuple[Values, ...]
    """ν̃; or k and ω."""
    slopes: Values
    """∇ν̃·∇ν̃; or ∇k·∇ω."""
    shear: Values
    """√(2 S:S), which in parallel flow is also the magnitude of the vorticity."""
    distance: Values
    """From the nearest wall."""
    nu: float
    pressure_gradient: float
    """Its magnitude, over the density."""


class Balance(NamedTuple):
    source: Values
    diffusivity: Values


def least(a: Values, b: Values) -> Values:
    return np.where(a.real < b.real, a, b)


def most(a: Values, b: Values) -> Values:
    return np.where(a.real > b.real, a, b)


# Spalart and Allmaras (1994) without f_t2, and with S̃ kept positive as by Allmaras, Johnson and
# Spalart (2012).


def _sa_viscosity(c: Any, flow: Local) -> Values:
    (nu_tilde,) = flow.fields
    return nu_tilde * _f_v1(c, nu_tilde / flow.nu)


def _f_v1(c: Any, chi: Values) -> Values:
    cube = chi * chi * chi
    return cube / (cube + c.cv1**3)


def _sa(c: Any, flow: Local, _nut: Values, _work: Values, beta: Values) -> list[Balance]:
    (nu_tilde,), s, d = flow.fields, flow.shear, flow.distance
    chi = nu_tilde / flow.nu
    f_v2 = 1 - chi / (1 + chi * _f_v1(c, chi))
    s_bar = nu_tilde * f_v2 / (c.kappa * d) ** 2
    low = least(s_bar, -0.7 * s)
    s_tilde = s + np.where(
        s_bar.real >= -0.7 * s.real, s_bar, s * (0.49 * s + 0.9 * low) / (-0.5 * s - low)
    )
    r = least(nu_tilde / (s_tilde * (c.kappa * d) ** 2), 10.0)
    g = r + c.cw2 * (r**6 - r)
    f_w = g * ((1 + c.cw3**6) / (g**6 + c.cw3**6)) ** (1 / 6)
    c_w1 = c.cb1 / c.kappa**2 + (1 + c.cb2) / c.sigma
    production = c.cb1 * s_tilde * nu_tilde
    destruction = c_w1 * f_w * (nu_tilde / d) ** 2
    source = beta * production - destruction + c.cb2 / c.sigma * flow.slopes
    return [Balance(source, (flow.nu + nu_tilde) / c.sigma)]


# Wilcox (1988).


def _k_omega_viscosity(_c: Any, flow: Local) -> Values:
    k, omega = flow.fields
    return k / omega


def _k_omega(c: Any, flow: Local, nut: Values, work: Values, beta: Values) -> list[Balance]:
    k, omega = flow.fields
    return [
        Balance(beta * work - c.beta_star * k * omega, flow.nu + c.sigma_k * nut),
        Balance(c.alpha * work / nut - c.beta1 * omega**2, flow.nu + c.sigma_omega * nut),
    ]


# Menter, Kuntz and Langtry (2003), with the limited production in both equations, as in OpenFOAM.
# β is on the production of ω. On that of k, it drives the solution into the stress limiter, where
# there are several or none.


def _sst_viscosity(c: Any, flow: Local) -> Values:
    (k, omega), d = flow.fields, flow.distance
    arg2 = most(2 * np.sqrt(k) / (c.beta_star * omega * d), 500 * flow.nu / (d**2 * omega))
    f2 = np.tanh(least(arg2, 10.0) ** 2)
    return c.a1 * k / most(c.a1 * omega, flow.shear * f2)


def _sst(c: Any, flow: Local, nut: Values, work: Values, beta: Values) -> list[Balance]:
    (k, omega), d = flow.fields, flow.distance
    cross = 2 * c.sigma_omega2 * flow.slopes / omega
    arg1 = least(
        most(np.sqrt(k) / (c.beta_star * omega * d), 500 * flow.nu / (d**2 * omega)),
        # The paper's floor of 1e-10 is a rate squared, and too large in wall units at high Re_τ.
        4 * c.sigma_omega2 * k / (most(cross, 1e-20) * d**2),
    )
    f1 = np.tanh(np.square(least(arg1, 10.0) ** 2))

    def blend(inner: Values, outer: Values) -> Values:
        return outer + f1 * (inner - outer)

    dissipation = c.beta_star * k * omega
    production = least(work, 10 * dissipation)
    omega_source = (
        beta * blend(c.gamma1, c.gamma2) * production / nut
        - blend(c.beta1, c.beta2) * omega**2
        + (1 - f1) * cross
    )
    return [
        Balance(production - dissipation, flow.nu + blend(c.sigma_k1, c.sigma_k2) * nut),
        Balance(omega_source, flow.nu + blend(c.sigma_omega1, c.sigma_omega2) * nut),
    ]


@dataclass(frozen=True)
class Model:
    name: str
    eddy_viscosity: Callable[[Any, Local], Values]
    balances: Callable[[Any, Local, Values, Values, Values], list[Balance]]
    """From the coefficients, the flow, ν_t, the work of the stresses on the mean flow, and the
    multiplier β on production."""
    standard: Mapping[str, float]
    influential: tuple[str, ...]
    """The coefficients that are varied unless others are named."""

    @property
    def has_k(self) -> bool:
        return self.name != "sa"

    def coefficients(self, changed: Mapping[str, Values] | None = None) -> SimpleNamespace:
        if unknown := (changed or {}).keys() - self.standard.keys():
            raise EddycatError(
                f"`{self.name}` has no coefficient {min(unknown)!r}. "
                f"It has {', '.join(self.standard)}."
            )
        return SimpleNamespace(**{**self.standard, **(changed or {})})


def assignments(given: Any, count: int) -> dict[str, list[float]]:
    """So many positive numbers for each name: from a mapping, or from `a=1,b=2` or `a=1:2`."""
    if not isinstance(given, Mapping):
        items = ",".join([given] if isinstance(given, str) else given or ()).split(",")
        given = {
            name.strip(): text.split(":")
            for name, _, text in (i.partition("=") for i in items if i)
        }
    found = {}
    for name, values in given.items():
        with suppress(ValueError, TypeError):
            found[name] = list(map(float, np.ravel(values)))
        if len(found.get(name, ())) != count or not all(0 < v < np.inf for v in found[name]):
            form = "VALUE" if count == 1 else "LOW:HIGH"
            raise EddycatError(f"Give `{name}` as {name}={form}, with numbers above zero.")
    return found


def omega_near_wall(c: Any, distance: Values, nu: float) -> Values:
    """What ω tends to, and is held at in the first cell."""
    return 6 * nu / (c.beta1 * distance**2)


MODELS = {
    "sa": Model(
        "sa",
        _sa_viscosity,
        _sa,
        {"cb1": 0.1355, "cb2": 0.622, "sigma": 2 / 3, "kappa": 0.41}
        | {"cv1": 7.1, "cw2": 0.3, "cw3": 2.0},
        ("cb1", "sigma", "kappa", "cv1", "cw2"),
    ),
    "k-omega": Model(
        "k-omega",
        _k_omega_viscosity,
        _k_omega,
        {"alpha": 5 / 9, "beta1": 0.075, "beta_star": 0.09, "sigma_k": 0.5, "sigma_omega": 0.5},
        ("alpha", "beta1", "sigma_k", "sigma_omega"),
    ),
    "sst": Model(
        "sst",
        _sst_viscosity,
        _sst,
        {"gamma1": 5 / 9, "beta1": 0.075, "sigma_k1": 0.85, "sigma_omega1": 0.5}
        | {"gamma2": 0.44, "beta2": 0.0828, "sigma_k2": 1.0, "sigma_omega2": 0.856}
        | {"beta_star": 0.09, "a1": 0.31},
        ("gamma1", "beta1", "sigma_k1", "sigma_omega1"),
    ),
}
