"""The most probable unit-Gaussian weights z, given misfits that come out of a solver."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from eddycat.closure.rans.newton import NoSolutionError
from eddycat.flow.grid import Floats

Solved = TypeVar("Solved")

_MOST_STEPS = 100
_ENOUGH = 1e-3


def gauss_newton(
    evaluate: Callable[[Floats, Solved], tuple[Floats, Solved]],
    slopes: Callable[[Solved], Floats],
    z: Floats,
    near: Solved,
) -> tuple[Solved, Floats]:
    """Minimise |misfit|² + |z|², damped as by Levenberg. Returns the solution and z's covariance.

    Each solve starts from the last that was accepted, and one that fails is a step too long.
    """
    misfit, near = evaluate(z, near)
    jacobian, damping, identity = slopes(near), 100.0, np.eye(len(z))
    for _ in range(_MOST_STEPS):
        curvature = jacobian.T @ jacobian + (1 + damping) * identity
        trial = z - np.linalg.solve(curvature, jacobian.T @ misfit + z)
        gain = -np.inf
        with suppress(NoSolutionError):
            its_misfit, solved = evaluate(trial, near)
            gain = misfit @ misfit + z @ z - its_misfit @ its_misfit - trial @ trial
        if gain > 0:
            z, misfit, near, jacobian = trial, its_misfit, solved, slopes(solved)
        if abs(gain) < _ENOUGH:
            break
        damping = damping / 5 if gain > 0 else 5 * damping + 1
    return near, np.linalg.inv(jacobian.T @ jacobian + identity).astype(np.float64)
