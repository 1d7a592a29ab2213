"""One-point statistics, in a form that can be merged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eddycat.flow.grid import Floats, Grid


@dataclass(frozen=True)
class Statistics:
    """Moments over time and the homogeneous axes, with divisor n.

    Arrays are (component, y, z, x), with one entry along each homogeneous axis; `uv` has no
    component axis. `samples` is one number or, where vectors may be invalid, one for each point.
    A point with none has a mean and variance of zero.
    """

    samples: NDArray[np.int64]
    mean: Floats
    variance: Floats
    uv: Floats
    least: Floats
    greatest: Floats

    def __add__(self, other: Self) -> Self:
        """The statistics of both sets of samples together (Chan, Golub and LeVeque's update)."""
        samples = self.samples + other.samples
        theirs = other.samples / np.maximum(samples, 1)
        ours = 1 - theirs
        shift = other.mean - self.mean
        return type(self)(
            samples,
            self.mean + theirs * shift,
            ours * self.variance + theirs * other.variance + ours * theirs * shift**2,
            ours * self.uv + theirs * other.uv + ours * theirs * shift[0] * shift[1],
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
        )

    def scaled(self, factor: float) -> Self:
        """The statistics of the velocity times a positive factor."""
        return type(self)(
            self.samples,
            self.mean * factor,
            self.variance * factor**2,
            self.uv * factor**2,
            self.least * factor,
            self.greatest * factor,
        )

    @property
    def rms(self) -> Floats:
        return np.sqrt(self.variance)

    @property
    def uv_scale(self) -> Floats:
        """u′v′, the product of the two rms values, which scales the threshold of Q events."""
        scale: Floats = self.rms[0] * self.rms[1]
        return scale

    def extremes(self, mean: Floats) -> tuple[Floats, Floats]:
        """Each component's least and greatest fluctuation about `mean`."""
        return (self.least - mean).min(axis=(1, 2, 3)), (self.greatest - mean).max(axis=(1, 2, 3))

    def volume_rms(self, grid: Grid) -> Floats:
        """Each component's rms over the whole volume."""
        rms: Floats = np.sqrt((self.variance * grid.weights).mean(axis=(1, 2, 3)))
        return rms
