"""A starting field that turns turbulent within a few eddy turnovers."""

import numpy as np
import torch

from eddycat.flow.channel.solver import Channel, State


def starting_state(channel: Channel, seed: int) -> State:
    """Reichardt's mean profile, with random large eddies about as strong as turbulence."""
    rng = np.random.default_rng(seed)
    y = channel.y
    k = torch.sqrt(channel.kx**2 + channel.kz**2).cpu().numpy()
    # Most energy at a wavelength of 150 wall units, or of the half-height if that is longer.
    peak = 2 * np.pi * min(1.0, channel.re_tau / 150)
    spectrum = k * np.exp(-((k / peak) ** 2) - (2 * channel.kx.cpu().numpy() / peak) ** 2)
    shapes = np.polynomial.chebyshev.chebvander(y, 5)

    def noise(envelope: np.ndarray) -> torch.Tensor:
        real, imaginary = rng.standard_normal((2, shapes.shape[1], *k.shape)) * spectrum
        modes = np.tensordot(shapes * envelope[:, None], real + 1j * imaginary, 1)
        return torch.tensor(modes, device=channel.device)

    eddies = State(noise((1 - y**2) ** 2), peak * noise(1 - y**2))
    # A round trip through the grid makes the modes those of a real field.
    velocity = channel.velocity(eddies)
    velocity *= 1.2 / velocity.square().mean().sqrt()
    velocity[0] += torch.tensor(_reichardt(channel.re_tau * (1 - np.abs(y))))[:, None, None].to(
        velocity
    )
    return channel.from_velocity(velocity)


def _reichardt(y_plus: np.ndarray) -> np.ndarray:
    wake = 1 - np.exp(-y_plus / 11) - y_plus / 11 * np.exp(-y_plus / 3)
    profile: np.ndarray = np.log1p(0.41 * y_plus) / 0.41 + 7.8 * wake
    return profile
