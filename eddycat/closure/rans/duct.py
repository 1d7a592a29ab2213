"""Fully developed flow in a rectangular duct under SST, which has no secondary flow."""

from typing import NamedTuple

import numpy as np

from eddycat.closure.rans.channel import Channel
from eddycat.closure.rans.models import MODELS, Local, Values, omega_near_wall
from eddycat.closure.rans.newton import find_root
from eddycat.closure.rans.section import Section
from eddycat.flow.grid import Floats

_SST = MODELS["sst"]
_STANDARD = _SST.coefficients()
# Friction goes as about this power of the bulk velocity (Blasius).
_FRICTION_POWER = 1.75
_BULK_TOLERANCE = 2e-4


class Baseline(NamedTuple):
    u: Floats
    k: Floats
    omega: Floats
    nut: Floats
    force: float
    """Per unit mass."""


def solve_sst(section: Section, nu: float, bulk: float) -> Baseline:
    """From cold, with the force that gives the `bulk` velocity. The unknowns are logarithms."""
    state, force = _guess(section, nu, bulk)
    beside_wall = np.zeros(state[0].shape, np.bool_)
    beside_wall[-1], beside_wall[:, -1] = True, True
    held = np.log(omega_near_wall(_STANDARD, section.wall_distance, nu))

    def closed(state: Values) -> tuple[Values, Local, Values]:
        u, k, omega = np.moveaxis(np.exp(state), -3, 0)
        (u_y, u_z), (k_y, k_z) = section.slopes(u), section.slopes(k)
        omega_y, omega_z = section.slopes(omega, zero_on_wall=False)
        slopes, shear = k_y * omega_y + k_z * omega_z, np.sqrt(u_y**2 + u_z**2)
        flow = Local((k, omega), slopes, shear, section.wall_distance, nu, force)
        return u, flow, _SST.eddy_viscosity(_STANDARD, flow)

    def residual(state: Values) -> Values:
        u, flow, nut = closed(state)
        balances = [(force, nu + nut), *_SST.balances(_STANDARD, flow, nut, nut * flow.shear**2, 1)]
        of_u, of_k, of_omega = (
            (source + section.divergence(diffusivity, values, nu)) / values
            for (source, diffusivity), values in zip(balances, (u, *flow.fields), strict=True)
        )
        return np.stack(
            [of_u, of_k, np.where(beside_wall, held - state[..., 2, :, :], of_omega)], -3
        )

    while True:
        state = find_root(residual, state)
        u, flow, nut = closed(state)
        ratio = bulk / section.mean(u)
        if abs(ratio - 1) < _BULK_TOLERANCE:
            return Baseline(u, flow.fields[0], flow.fields[1], nut, force)
        force *= ratio**_FRICTION_POWER
        state[0] += np.log(ratio)


def _guess(section: Section, nu: float, bulk: float) -> tuple[Floats, float]:
    """A channel's profiles along the wall distance, with Blasius's friction."""
    width, height = (side.faces[-1] for side in section)
    radius = width * height / (width + height)
    u_tau = bulk * np.sqrt(0.0395 * (4 * radius * bulk / nu) ** -0.25)
    channel = Channel(_SST, min(width, height) * u_tau / nu).solve().profiles
    place = np.log(section.wall_distance * u_tau / nu)
    state = [
        np.interp(place, np.log(channel["y_plus"]), np.log(channel[name] * scale))
        for name, scale in (("u_plus", u_tau), ("k_plus", u_tau**2), ("omega_plus", u_tau**2 / nu))
    ]
    return np.array(state), float(u_tau**2 / radius)
