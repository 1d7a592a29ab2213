"""What one snapshot shows of its geometry: where it wraps, and where it is held still."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eddycat.flow.grid import Floats
from eddycat.flow.readers.recording import Recording

# On a periodic axis the step across the seam is like any other. Elsewhere it is many times larger.
_SEAM_MARGIN = 2.0
_STILL = 1e-4


@dataclass(frozen=True)
class Glance:
    profiles: tuple[Floats, Floats, Floats]
    """The mean of u along y, z and x, over the other two axes."""
    spread: Floats
    """For each row of y, the rms of the velocity about that row's mean."""
    steps: Floats
    """For z and x, the squared change in velocity over the first step, the last, and the seam."""

    @classmethod
    def at(cls, recording: Recording, place: int) -> Self:
        ny, nz, nx = recording.shape
        along_y, spread, along_z, along_x = np.zeros(ny), np.zeros(ny), np.zeros(nz), np.zeros(nx)
        steps = np.zeros((2, 3))
        for rows, slab in recording.slabs(place):
            velocity = np.nan_to_num(np.array(slab), copy=False, posinf=0, neginf=0)
            lines = velocity[0].mean(2, np.float64)
            along_y[rows] = lines.mean(1)
            along_z += lines.sum(0) / ny
            along_x += velocity[0].sum((0, 1), np.float64) / (ny * nz)
            spread[rows] = np.sqrt(velocity.var((2, 3), np.float64).sum(0))
            for axis, totals in zip((2, 3), steps, strict=True):
                ends = velocity.take([1, 0, -1, -2], axis, mode="wrap").swapaxes(0, axis)
                totals += np.square(np.diff(ends, axis=0), dtype=np.float64).sum((1, 2, 3))[
                    [0, 2, 1]
                ]
        return cls((along_y, along_z, along_x), spread, steps)

    def wraps(self, axis: int) -> bool:
        """For the array axis of z or x."""
        first, last, seam = self.steps[axis - 1]
        return bool(seam <= _SEAM_MARGIN * max(first, last))

    def repeats(self, axis: int) -> bool:
        """Whether the last point along z or x is the first over again."""
        first, _, seam = self.steps[axis - 1]
        return bool(seam < 1e-8 * first)

    def on_wall(self, y: Floats, end: int) -> bool:
        """Whether the first (0) or last (-1) row moves as one and, unlike a free stream, is
        at rest or sheared."""
        mean = self.profiles[0]
        shear = np.abs(np.diff(mean) / np.diff(y))
        at_rest = abs(mean[end]) <= _STILL * max(np.abs(mean).max(), self.spread.max())
        rigid = self.spread[end] < _STILL * self.spread.max()
        return bool(rigid and (at_rest or shear[end] > 0.2 * shear.max()))
