"""Newton's method for equations on a grid of points, each of which sees only its neighbours.

The state is (field, *grid). A residual also takes a batch of states, (..., field, *grid), so one
call yields the whole banded Jacobian: points that are far enough apart are perturbed together.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgbtrf, dgbtrs

from eddycat.flow.grid import Floats

Residual = Callable[[Any], Any]

TINY_STEP = 1e-30j
"""f(x + ih) has the imaginary part h f′(x), with no difference taken: it is exact to rounding."""

_REACH = 2
_FINITE_STEP = 1e-7
# Convergence is quadratic, so the error after such a step is about its square.
_LAST_STEP = 1e-5
_MOST_ITERATIONS = 200
# The unknowns are logarithms, so nothing changes by more than this power of e at once.
_LONGEST_STEP = 1.0


class NoSolutionError(Exception):
    """Newton's method did not converge."""

    def __init__(self, state: Floats) -> None:
        super().__init__()
        self.state = state


class Jacobian:
    """Factorised. `exact` costs three times as much as finite differences, which Newton can use."""

    def __init__(
        self, residual: Residual, state: Floats, *, exact: bool = False, damping: float = 0.0
    ) -> None:
        seeds, take, place, self._width = _pattern(*state.shape)
        if exact:
            values = residual(state + TINY_STEP * seeds)
            slopes = values[1:].imag / TINY_STEP.imag
        else:
            values = residual(state + _FINITE_STEP * seeds)
            slopes = (values[1:] - values[0]) / _FINITE_STEP
        self.residual: Floats = values[0].real
        bands = np.zeros((3 * self._width + 1, state.size), order="F")
        bands[place] = slopes.ravel()[take]
        bands[2 * self._width] -= damping * np.abs(bands[2 * self._width])
        self._factors, self._pivots, _ = dgbtrf(bands, self._width, self._width, overwrite_ab=True)

    def solve(self, right: Floats, *, transposed: bool = False) -> Floats:
        """For one right-hand side shaped like the state, or a batch."""
        fields = len(self.residual)
        by_point = right.reshape(-1, fields, self.residual.size // fields).swapaxes(1, 2)
        columns = by_point.reshape(-1, self.residual.size).T
        width = self._width
        solved, _ = dgbtrs(self._factors, width, width, columns, self._pivots, trans=transposed)
        return solved.T.reshape(by_point.shape).swapaxes(1, 2).reshape(right.shape)


def find_root(residual: Residual, state: Floats) -> Floats:
    """The root, from a `state` that need not be near it.

    While steps are long the diagonal is strengthened, which is to march in a pseudo-time. While
    they go back and forth, as they do across the kink of a limiter, only part of each is taken.
    """
    damping, share, last = 0.0, 1.0, np.zeros_like(state)
    with np.errstate(all="ignore"):
        for iteration in range(1, _MOST_ITERATIONS + 1):
            jacobian = Jacobian(residual, state, damping=damping)
            step = -jacobian.solve(jacobian.residual)
            size = np.abs(step).max()
            if not np.isfinite(size):
                break
            if damping == 0 and size < _LAST_STEP:
                return state + step
            turns_back = np.vdot(step, last) < -0.5 * np.vdot(last, last)
            share = max(share / 2, 0.05) if turns_back else min(1.5 * share, 1)
            if size > 3 * _LONGEST_STEP and iteration > 3:
                damping = max(3 * damping, 1e-3)
            else:
                damping = damping / 2 if damping > 1e-5 else 0.0
            last = share * np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
            state = state + last
    raise NoSolutionError(state)


@lru_cache(maxsize=4)
def _pattern(fields: int, *grid: int) -> tuple[Floats, NDArray[Any], tuple[Any, Any], int]:
    """The perturbations, after one of zeros; which of their results go where in LAPACK's bands,
    with the unknowns ordered by point; and the bands on either side of the diagonal."""
    points = math.prod(grid)
    cube = np.indices([2 * _REACH + 1] * len(grid)).reshape(len(grid), -1) - _REACH
    offsets = cube[:, np.abs(cube).sum(axis=0) <= _REACH]
    colours = offsets.shape[1]
    field, point, equation, offset = np.indices((fields, points, fields, colours)).reshape(4, -1)
    index = np.array(np.unravel_index(point, grid))
    # Diamonds tile the plane, so no two points within one have the same i + 5j modulo 13.
    colour = field * colours + (2 * _REACH + 1) ** np.arange(len(grid)) @ index % colours
    seeds = np.zeros((1 + fields * colours, fields, points))
    seeds[1 + colour, field, point] = 1
    reached = index + offsets[:, offset]
    inside = ((reached >= 0) & (grid > reached.T).T).all(axis=0)
    at = np.ravel_multi_index(tuple(reached), grid, mode="clip")
    take = ((colour * fields + equation) * points + at)[inside]
    row, column = (at * fields + equation)[inside], (point * fields + field)[inside]
    width = int(np.abs(row - column).max())
    return seeds.reshape(-1, fields, *grid), take, (2 * width + row - column, column), width
