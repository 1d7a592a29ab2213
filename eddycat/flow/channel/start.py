"""A starting field that turns turbulent within a few eddy turnovers."""

import numpy as np
import torch

from eddycat.flow.channel.solver import Channel, State
from eddycat.flow.law_of_the_wall import reichardt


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
    mean = reichardt(channel.re_tau * (1 - np.abs(y)))
    velocity[0] += torch.tensor(mean)[:, None, None].to(velocity)
    return channel.from_velocity(velocity)
