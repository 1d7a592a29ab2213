"""A mean velocity profile of a channel, as the data that a model is set against."""

from typing import NamedTuple, Self

import numpy as np

from eddycat.errors import EddycatError
from eddycat.flow.grid import Floats


def require_noise(noise: float) -> None:
    if not 1e-5 <= noise <= 0.2:
        raise EddycatError(f"--noise is relative to U+, from 0.00001 to 0.2, and not {noise}.")


class Measured(NamedTuple):
    re_tau: float
    y_plus: Floats
    u_plus: Floats

    def thinned(self, most: int) -> Self:
        """The rows nearest to heights that are evenly spaced in ln y⁺, from y⁺ = 1 up.

        Below that every model has U⁺ = y⁺. No value is interpolated.
        """
        rows = np.flatnonzero(self.y_plus >= 1)
        if len(rows) > most:
            logs = np.log(self.y_plus[rows])
            wanted = np.linspace(logs[0], logs[-1], most + 1)[1:]
            rows = rows[np.unique(np.abs(logs - wanted[:, None]).argmin(axis=1))]
        return self._replace(y_plus=self.y_plus[rows], u_plus=self.u_plus[rows])
