"""The Navier-Stokes equations between two walls, driven by a constant pressure gradient.

Lengths are in half-heights and velocities in u_τ, so ν = 1/Re_τ and -∂p/∂x = 1. Following Kim,
Moin and Moser (1987), pressure is eliminated by advancing the wall-normal velocity v and
vorticity η of each Fourier mode. With H = u × ω,

    ∂∇²v/∂t = -k² H_y - ∂(∂H_x/∂x + ∂H_z/∂z)/∂y + ν ∇⁴v,     v = ∂v/∂y = 0 on the walls,
    ∂η/∂t   = ∂H_x/∂z - ∂H_z/∂x + ν ∇²η,                     η = 0 on the walls,

and continuity gives u and w. The mean flow U, W has its own momentum equations. Time stepping is
the third-order Runge-Kutta and Crank-Nicolson scheme of Spalart, Moser and Rogers (1991).
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eddycat.flow.channel import chebyshev

# For each stage: the weights of this and the last nonlinear term, and of each viscous half.
_STAGES = ((8 / 15, 0.0, 4 / 15), (5 / 12, -17 / 60, 1 / 15), (3 / 4, -5 / 12, 1 / 6))
# The scheme is stable for advection up to √3. The margin is for change between two checks.
_COURANT = 0.85 * math.sqrt(3)
# Stable or not, longer steps than this, in viscous times, blur the wall cycle.
_LONGEST_STEP_PLUS = 0.3


class State(NamedTuple):
    """Fourier coefficients, (y, kz, kx). At k = 0, `eta` holds the mean flow as U + iW.

    U and W obey the same linear operator and wall conditions as η, so they ride along with it.
    """

    v: Tensor
    eta: Tensor


class _Implicit(NamedTuple):
    """What one stage needs to solve (1 - c∇²) f = r, in the eigenvectors of ∂²/∂y²."""

    helmholtz: Tensor
    wall_modes: Tensor
    wall_slopes: Tensor


class Channel:
    """A Fourier-Chebyshev solver on `points` = (nx, ny, nz) in a `box` = (Lx, Lz).

    The state is kept in float64. The nonlinear term, which is most of the cost, is taken in
    float32 on a grid 3/2 as fine in x and z, which removes aliasing.
    """

    def __init__(
        self,
        *,
        re_tau: float,
        points: tuple[int, int, int],
        box: tuple[float, float],
        device: torch.device,
    ) -> None:
        self.re_tau, self.device = re_tau, device
        self.nx, self.ny, self.nz = points
        self.y = chebyshev.points(self.ny)

        # The Nyquist modes have no derivative, and are left out.
        self._last_z, self._modes_x = (self.nz - 1) // 2, (self.nx + 1) // 2
        modes_z = np.r_[0 : self._last_z + 1, -self._last_z : 0]
        self.kx = self._tensor(np.arange(self._modes_x) * (2 * np.pi / box[0]))
        self.kz = self._tensor(modes_z[:, None] * (2 * np.pi / box[1]))
        self._k2 = self.kx**2 + self.kz**2
        inverse_k2 = torch.where(self._k2 > 0, 1 / self._k2, 0)
        self._ikx, self._ikz = 1j * self.kx, 1j * self.kz
        self._ikx_k2, self._ikz_k2 = self._ikx * inverse_k2, self._ikz * inverse_k2

        d1 = chebyshev.derivative(self.ny)
        d2 = d1 @ d1
        eigenvalues, vectors = (part.real for part in np.linalg.eig(d2[1:-1, 1:-1]))
        to_modes = np.pad(np.linalg.inv(vectors), ((0, 0), (1, 1)))
        to_points = np.pad(vectors, ((1, 1), (0, 0)))
        self._d1, self._d2 = self._tensor(d1), self._tensor(d2)
        self._to_modes, self._to_points = self._tensor(to_modes), self._tensor(to_points)
        self._laplacian = self._tensor(eigenvalues)[:, None, None] - self._k2
        # A value on the upper wall with its even or odd image on the lower, and the like slopes.
        parity = np.array([[1.0, 1.0], [-1.0, 1.0]])
        self._wall_sources = self._tensor(parity @ (to_modes @ d2[:, [0, -1]]).T)
        self._slopes = self._tensor(parity[::-1] @ d1[[0, -1]] @ to_points)

        self.quadrature = self._tensor(chebyshev.quadrature(self.ny))
        self._ky = self._tensor(np.pi / np.gradient(self.y))[:, None, None].float()
        self._implicit = lru_cache(maxsize=2 * len(_STAGES))(self._prepare_implicit)

    def from_velocity(self, velocity: Tensor) -> State:
        """The state of a (component, y, z, x) field; only its v, η and mean flow matter."""
        u, v, w = self._to_spectral(velocity.to(self.device, torch.float64))
        eta = self._ikz * u - self._ikx * w
        eta[:, 0, 0] = u[:, 0, 0] + 1j * w[:, 0, 0]
        v[:, 0, 0] = 0
        return State(v, eta)

    def velocity(self, state: State) -> Tensor:
        """The (component, y, z, x) velocity on the grid."""
        return self._to_physical(torch.stack(self._velocity_modes(state)), self.nz, self.nx)

    def advance(self, state: State, duration: float) -> State:
        """The state `duration` later, in equal steps that are stable for the flow as it is now.

        The steps are taken in a frame that moves at the middle of the range of u, where they can
        be longer. The shift back is exact.
        """
        u, v, w = self.velocity(state).float()
        frame_speed = float(u.max() + u.min()) / 2
        rate = (
            (u - frame_speed).abs() * self.kx.max() + v.abs() * self._ky + w.abs() * self.kz.max()
        )
        per_time = max(float(rate.max()) / _COURANT, self.re_tau / _LONGEST_STEP_PLUS)
        steps = math.ceil(duration * per_time)
        for _ in range(steps):
            state = self._step(state, duration / steps, frame_speed)
        shift = torch.exp(-self._ikx * (frame_speed * duration))
        return State(state.v * shift, state.eta * shift)

    def _step(self, state: State, dt: float, frame_speed: float) -> State:
        before = None
        for now_weight, before_weight, viscous_weight in _STAGES:
            c = viscous_weight * dt / self.re_tau
            now = self._nonlinear(state, frame_speed)
            fields = torch.stack([self._apply_laplacian(state.v), state.eta])
            # Crank-Nicolson, (1 - c∇²) f' = (1 + c∇²) f + N, is (1 - c∇²)(f' + f) = 2f + N.
            sources = torch.add(2 * fields, now, alpha=dt * now_weight)
            if before is not None:
                sources.add_(before, alpha=dt * before_weight)
            v, eta = self._solve(sources, c)
            state, before = State(v - state.v, eta - state.eta), now
        return state

    def _solve(self, sources: Tensor, c: float) -> Tensor:
        """v and η from (1 - c∇²)∇²v and (1 - c∇²)η, with no slip on the walls."""
        implicit = self._implicit(c)
        modes = torch.view_as_real(_along_y(self._to_modes, sources)) * implicit.helmholtz
        # ∇²v is free on the walls: add the even and odd solutions that cancel ∂v/∂y there.
        slopes = torch.tensordot(self._slopes, modes[0], 1) / implicit.wall_slopes
        for solution, slope in zip(implicit.wall_modes, slopes, strict=True):
            modes[0].addcmul_(solution, slope, value=-1)
        return _along_y(self._to_points, torch.view_as_complex(modes))

    def _prepare_implicit(self, c: float) -> _Implicit:
        of_eta = 1 / (1 - c * self._laplacian)
        of_v = of_eta / self._laplacian
        wall_modes = self._wall_sources[:, :, None, None] * of_v
        wall_slopes = torch.einsum("pm,pmzx->pzx", self._slopes, wall_modes)
        parts = torch.stack([of_v, of_eta]), wall_modes, wall_slopes
        return _Implicit(*(torch.stack([part, part], dim=-1) for part in parts))

    def _nonlinear(self, state: State, frame_speed: float) -> Tensor:
        """The explicit terms of the equations for ∇²v and η."""
        u, v, w = self._velocity_modes(state)
        u[:, 0, 0] -= frame_speed
        modes = v.new_empty((6, *v.shape), dtype=torch.complex64)
        modes[0], modes[1], modes[2] = u, v, w
        modes[3] = torch.addcmul(_along_y(self._d1, w), self._ikz, v, value=-1)
        modes[4] = state.eta
        modes[4, :, 0, 0] = 0
        modes[5] = torch.addcmul(-_along_y(self._d1, u), self._ikx, v)

        # On a CPU, a few planes at a time stay in the cache from one transform to the next.
        planes = max(1, 40_000 // (self.nx * self.nz)) if self.device.type == "cpu" else self.ny
        products = [self._cross_product(piece) for piece in modes.split(planes, dim=1)]
        hx, hy, hz = torch.cat(products, dim=1).to(torch.complex128)

        terms = v.new_empty((2, *v.shape))
        horizontal = _along_y(self._d1, torch.addcmul(-self._ikx * hx, self._ikz, hz, value=-1))
        torch.addcmul(horizontal, self._k2, hy, value=-1, out=terms[0])
        torch.addcmul(self._ikz * hx, self._ikx, hz, value=-1, out=terms[1])
        terms[0, :, 0, 0] = 0
        terms[1, :, 0, 0] = 1 + hx[:, 0, 0].real + 1j * hz[:, 0, 0].real
        return terms

    def _cross_product(self, modes: Tensor) -> Tensor:
        """The modes of u × ω from those of u and ω."""
        fields = self._to_physical(modes, 3 * self.nz // 2, 3 * self.nx // 2)
        product = torch.empty_like(fields[:3])
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            torch.mul(fields[j], fields[3 + k], out=product[i])
            product[i].addcmul_(fields[k], fields[3 + j], value=-1)
        return self._to_spectral(product)

    def _velocity_modes(self, state: State) -> tuple[Tensor, Tensor, Tensor]:
        slope = _along_y(self._d1, state.v)
        u = torch.addcmul(self._ikx_k2 * slope, self._ikz_k2, state.eta, value=-1)
        w = torch.addcmul(self._ikz_k2 * slope, self._ikx_k2, state.eta)
        u[:, 0, 0], w[:, 0, 0] = state.eta[:, 0, 0].real, state.eta[:, 0, 0].imag
        return u, state.v, w

    def _apply_laplacian(self, field: Tensor) -> Tensor:
        return torch.addcmul(_along_y(self._d2, field), self._k2, field, value=-1)

    def _to_physical(self, modes: Tensor, nz: int, nx: int) -> Tensor:
        last = self._last_z
        padded = modes.new_zeros((*modes.shape[:-2], nz, self._modes_x))
        padded[..., : last + 1, :] = modes[..., : last + 1, :]
        padded[..., nz - last :, :] = modes[..., last + 1 :, :]
        along_z = torch.fft.ifft(padded, dim=-2, norm="forward")
        field: Tensor = torch.fft.irfft(along_z, n=nx, norm="forward")
        return field

    def _to_spectral(self, field: Tensor) -> Tensor:
        along_x = torch.fft.rfft(field, norm="forward")[..., : self._modes_x]
        modes = torch.fft.fft(along_x, dim=-2, norm="forward")
        last, nz = self._last_z, field.shape[-2]
        return torch.cat([modes[..., : last + 1, :], modes[..., nz - last :, :]], dim=-2)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), device=self.device)


def _along_y(matrix: Tensor, field: Tensor) -> Tensor:
    """A real matrix applied along the y axis of a complex (..., y, kz, kx) field."""
    pairs = torch.view_as_real(field.contiguous())
    product = matrix @ pairs.flatten(-3)
    return torch.view_as_complex(product.unflatten(-1, pairs.shape[-3:]))
