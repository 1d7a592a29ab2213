"""Finite volumes from a wall to the centre of a channel, in wall units."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import wrightomega

from eddycat.closure.rans.models import Values
from eddycat.flow.grid import Floats

# Points are evenly spaced in ln y + _EVENNESS y/h, from this y⁺ on.
_FIRST_Y_PLUS = 0.02
_EVENNESS = 4.0


class Line(NamedTuple):
    y: Floats
    gaps: Floats
    """From the point before, or the wall."""
    widths: Floats
    re_tau: float

    def divergence(self, diffusivity: Values, values: Values) -> Values:
        """d/dy (diffusivity d/dy) of what is zero on the wall and even about the centre."""
        batch = np.broadcast_shapes(values.shape, diffusivity.shape)[:-1]
        flux = np.zeros((*batch, len(self.y) + 1), values.dtype)
        flux[..., 0] = diffusivity[..., 0] * values[..., 0]
        flux[..., 1:-1] = (diffusivity[..., 1:] + diffusivity[..., :-1]) / 2 * np.diff(values)
        flux[..., :-1] /= self.gaps
        return np.diff(flux) / self.widths

    def slope(self, values: Values) -> Values:
        rise = np.concatenate([values[..., :1], values, values[..., -1:]], axis=-1)
        return (rise[..., 2:] - rise[..., :-2]) / (2 * self.widths)

    def integral(self, shear: Values) -> Values:
        """From the wall, where the shear is that of the first point."""
        before = np.concatenate([shear[..., :1], shear[..., :-1]], axis=-1)
        return np.cumsum((before + shear) / 2 * self.gaps, axis=-1)

    def at(self, u: Floats, y: ArrayLike) -> Floats:
        """A velocity profile at any heights."""
        from scipy.interpolate import CubicSpline  # a plain solve should not wait for it

        known = np.concatenate([[0], self.y, 2 * self.re_tau - self.y[:-3:-1]])
        values = np.concatenate([[0], u, u[:-3:-1]])
        return (
            CubicSpline(known, values)(y) if np.isfinite(u).all() else np.full(np.shape(y), np.nan)
        )

    def bulk(self, u: Floats) -> float:
        return float(u @ self.widths / self.re_tau)

    def sampling(self, y: ArrayLike) -> Floats:
        """The (height, point) matrix that gives U at some heights from the shear."""
        edges = np.concatenate([[0], self.y, [self.re_tau]])
        covered = np.clip(np.reshape(y, (-1, 1)), edges[:-1], edges[1:]) - edges[:-1]
        from_above = covered**2 / (2 * np.diff(edges))
        weights = (covered - from_above)[:, 1:] + from_above[:, :-1]
        weights[:, 0] += (covered - from_above)[:, 0]
        return weights


@lru_cache(maxsize=32)
def line(re_tau: float, points: int) -> Line:
    first = np.log(_FIRST_Y_PLUS) + _EVENNESS * _FIRST_Y_PLUS / re_tau
    evenly = np.linspace(first, np.log(re_tau) + _EVENNESS, 2 * points)[::2]
    y = re_tau / _EVENNESS * wrightomega(evenly + np.log(_EVENNESS / re_tau))
    faces = np.concatenate([[y[0] / 2], (y[1:] + y[:-1]) / 2, [re_tau]])
    return Line(y, np.diff(y, prepend=0), np.diff(faces), re_tau)
