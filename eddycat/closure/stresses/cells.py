"""A RANS solution on any mesh, cell by cell, with the reference statistics where there are any."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from eddycat.flow import tensors
from eddycat.flow.grid import Floats


@dataclass(frozen=True)
class Cells:
    """Vectors are (cell, 3) and tensors (cell, 3, 3), in any one system of units."""

    position: Floats
    volume: Floats
    wall_distance: Floats
    nu: Floats
    velocity: Floats
    k: Floats
    omega: Floats
    nut: Floats
    gradient: Floats
    """∂uᵢ/∂xⱼ"""
    k_gradient: Floats
    pressure_gradient: Floats
    wall_normal: Floats
    """The gradient of the wall distance."""
    velocity_dns: Floats
    """This and the next two are NaN where there is none."""
    stress_dns: Floats
    gradient_dns: Floats

    def __len__(self) -> int:
        return len(self.k)

    def __getitem__(self, which: Any) -> Self:
        return replace(self, **{name: values[which] for name, values in vars(self).items()})

    @classmethod
    def joined(cls, several: list[Self]) -> Self:
        return cls(*(np.concatenate([vars(one)[f.name] for one in several]) for f in fields(cls)))

    @property
    def strain(self) -> Floats:
        return (self.gradient + self.gradient.mT) / 2

    @property
    def rotation(self) -> Floats:
        return (self.gradient - self.gradient.mT) / 2

    @property
    def baseline(self) -> Floats:
        """The model's own anisotropy, -(ν_t / k) S."""
        return -(self.nut / self.k)[:, None, None] * self.strain

    @property
    def usable(self) -> NDArray[np.bool_]:
        """Where there is a reference stress, and it is realizable."""
        return tensors.is_realizable(self.stress_dns)


def gradients(position: Floats, pairs: NDArray[np.integer[Any]], values: Floats) -> Floats:
    """(cell, column, 3), by least squares over each cell's neighbours, given as (pair, 2).

    Each neighbour counts by its direction alone, which suits the flat cells at a wall. Along an
    axis with no neighbours the gradient is zero.
    """
    a, b = pairs.T
    step = position[b] - position[a]
    weighted = step / np.sum(step**2, axis=1, keepdims=True)
    spread, rise = np.zeros((len(position), 3, 3)), np.zeros((*values.shape, 3))
    for cell in (a, b):
        np.add.at(spread, cell, weighted[:, :, None] * step[:, None])
        np.add.at(rise, cell, (values[b] - values[a])[:, :, None] * weighted[:, None])
    return rise @ np.linalg.pinv(spread, 1e-6, hermitian=True)
