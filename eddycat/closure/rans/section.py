"""A quarter of a duct's cross-section, in finite volumes.

Arrays are (..., z, y). Each axis runs from a plane of symmetry at 0 to a wall.
"""

from typing import NamedTuple

import numpy as np

from eddycat.closure.rans.models import Values
from eddycat.flow.grid import Floats


class Side(NamedTuple):
    faces: Floats

    @property
    def centres(self) -> Floats:
        return (self.faces[1:] + self.faces[:-1]) / 2

    @property
    def widths(self) -> Floats:
        return np.diff(self.faces)

    @property
    def gaps(self) -> Floats:
        """From each centre to the next, or to the wall."""
        return np.diff(self.centres, append=self.faces[-1])

    def on_faces(self, values: Values, wall: Values) -> Values:
        """Along the last axis, on each cell's outer face."""
        share = self.widths / 2 / self.gaps
        return values + share * np.diff(values, append=np.broadcast_to(wall, values[..., :1].shape))

    def slope(self, values: Values, wall: Values) -> Values:
        return np.diff(self.on_faces(values, wall), prepend=values[..., :1]) / self.widths

    def divergence(self, diffusivity: Values, values: Values, nu: float) -> Values:
        """Of the diffusive flux of what is zero on the wall."""
        flux = self.on_faces(diffusivity, nu) * np.diff(values, append=0) / self.gaps
        return np.diff(flux, prepend=0) / self.widths


class Section(NamedTuple):
    z: Side
    y: Side

    @property
    def areas(self) -> Floats:
        return np.outer(self.z.widths, self.y.widths)

    @property
    def wall_distance(self) -> Floats:
        return np.minimum.outer(*(side.faces[-1] - side.centres for side in self))

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.areas))

    def slopes(self, values: Values, *, zero_on_wall: bool = True) -> tuple[Values, Values]:
        """Along y and z."""
        along_y, along_z = (
            side.slope(turned, 0.0 if zero_on_wall else turned[..., -1:])
            for side, turned in ((self.y, values), (self.z, values.mT))
        )
        return along_y, along_z.mT

    def divergence(self, diffusivity: Values, values: Values, nu: float) -> Values:
        along_z = self.z.divergence(diffusivity.mT, values.mT, nu)
        return self.y.divergence(diffusivity, values, nu) + along_z.mT
