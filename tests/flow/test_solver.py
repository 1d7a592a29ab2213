import math

import numpy as np
import pytest
import scipy.linalg
import torch
from numpy.polynomial import Chebyshev
from numpy.testing import assert_allclose

from eddycat.flow.channel.solver import Channel
from eddycat.flow.channel.start import starting_state

CPU = torch.device("cpu")


def field(channel, u=0.0, v=0.0, w=0.0):
    shape = (channel.ny, channel.nz, channel.nx)
    return torch.tensor(np.stack([np.broadcast_to(component, shape) for component in (u, v, w)]))


def advance(channel, state, duration, pieces):
    for _ in range(pieces):
        state = channel.advance(state, duration / pieces)
    return state


def test_flow_from_rest_follows_the_laminar_series_solution():
    re_tau, time = 10.0, 2.0
    channel = Channel(re_tau=re_tau, points=(8, 25, 10), box=(3, 2), device=CPU)
    velocity = channel.velocity(advance(channel, channel.from_velocity(field(channel)), time, 4))

    y, k = channel.y, (np.arange(50)[:, None] + 0.5) * np.pi
    transient = 2 * np.sin(k) / k**3 * np.cos(k * y) * np.exp(-(k**2) * time / re_tau)
    assert_allclose(velocity[0, :, 3, 5], re_tau * ((1 - y**2) / 2 - transient.sum(0)), atol=1e-4)
    assert velocity[1:].abs().max() < 1e-6


def orr_sommerfeld_mode(reynolds, size=50):
    """The least stable v(y) at unit wavenumber, by a method that the solver does not use."""
    walls = Chebyshev.fromroots([-1, -1, 1, 1])
    basis = [walls * Chebyshev.basis(n) for n in range(size)]
    y = np.cos(np.pi * (np.arange(size) + 0.5) / size)[:, None]
    v, v2, v4 = (np.hstack([b.deriv(order)(y) for b in basis]) for order in (0, 2, 4))
    operator = (1 - y**2) * (v2 - v) + 2 * v - (v4 - 2 * v2 + v) / (1j * reynolds)
    speeds, modes = scipy.linalg.eig(operator, v2 - v)
    weights = modes[:, np.argmax(np.where(abs(speeds) < 1, speeds.imag, -np.inf))]
    return sum(b * weight for b, weight in zip(basis, weights, strict=True))


def test_a_wave_grows_and_travels_as_orszag_found():
    # Orszag (1971): c = 0.23752649 + 0.00373967i at Re = 10,000, in centreline units.
    re_tau = math.sqrt(2 * 10_000)
    centre_speed, time = re_tau / 2, 0.12
    channel = Channel(re_tau=re_tau, points=(8, 65, 8), box=(2 * np.pi, 1), device=CPU)
    y, wave = channel.y[:, None, None], np.exp(2j * np.pi * np.arange(8) / 8)
    mode = orr_sommerfeld_mode(10_000)
    mode *= 1e-4 * centre_speed / mode(0)
    u = centre_speed * (1 - y**2) + (1j * mode.deriv()(y) * wave).real
    start = channel.from_velocity(field(channel, u, (mode(y) * wave).real))

    end = advance(channel, start, time, 120)
    ratio = complex(end.v[32, 0, 1] / start.v[32, 0, 1])
    assert math.log(abs(ratio)) / (centre_speed * time) == pytest.approx(0.00373967, rel=2e-3)
    assert -np.angle(ratio) / (centre_speed * time) == pytest.approx(0.23752649, rel=1e-4)


@pytest.fixture(scope="module")
def stirred():
    channel = Channel(re_tau=60, points=(16, 41, 12), box=(4, 2), device=CPU)
    return channel, advance(channel, starting_state(channel, 0), 0.1, 4)


def gradients(channel, velocity):
    """[i][j] is ∂u_i/∂x_j, by NumPy's FFT and Chebyshev fits."""

    def periodic(values, axis, length):
        size = values.shape[axis]
        k = 2j * np.pi * np.fft.fftfreq(size, length / size).reshape(-1, *[1] * (2 - axis))
        return np.fft.ifft(k * np.fft.fft(values, axis=axis), axis=axis).real

    def normal(values):
        chebyshev = np.polynomial.chebyshev
        fit = chebyshev.chebfit(channel.y, values.reshape(channel.ny, -1), channel.ny - 1)
        return chebyshev.chebval(channel.y, chebyshev.chebder(fit)).T.reshape(values.shape)

    return np.array([[periodic(c, 2, 4), normal(c), periodic(c, 1, 2)] for c in velocity])


def test_a_stirred_flow_has_no_divergence_and_no_slip(stirred):
    channel, state = stirred
    velocity = channel.velocity(state).numpy()
    assert velocity[1].std() > 0.2
    assert abs(np.trace(gradients(channel, velocity))).max() < 1e-8
    assert abs(velocity[:, [0, -1]]).max() < 1e-9


def test_energy_changes_by_the_work_of_pressure_less_dissipation(stirred):
    channel, state = stirred
    dt = 2e-4

    def mean(values):
        return channel.quadrature.numpy() @ values.mean(axis=(-2, -1))

    before, middle, after = (
        channel.velocity(advance(channel, state, steps * dt, steps)).numpy() for steps in (1, 2, 3)
    )
    change = mean((after**2 - before**2).sum(0) / 2) / (2 * dt)
    dissipation = mean((gradients(channel, middle) ** 2).sum((0, 1))) / channel.re_tau
    assert change == pytest.approx(mean(middle[0]) - dissipation, abs=1e-3 * dissipation)
