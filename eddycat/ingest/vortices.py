"""Criteria for a vortex, from the velocity gradient A. Each is positive inside one."""

import math

import numba
import numpy as np

from eddycat.flow.grid import Field

# Below this share of |A|², a value is rounding. In pure shear that is all there would be.
_ROUNDING = 1e-6
_DISCRIMINANT, _Q, _LAMBDA2 = range(3)


def discriminant(gradient: Field) -> Field:
    """Q³ + 27 R² / 4, which is positive where A has complex eigenvalues (Chong et al., 1990)."""
    return _criterion(gradient, _DISCRIMINANT)


def q_criterion(gradient: Field) -> Field:
    """Q = (|Ω|² - |S|²) / 2 (Hunt et al., 1988)."""
    return _criterion(gradient, _Q)


def lambda2(gradient: Field) -> Field:
    """Minus the middle eigenvalue of S² + Ω² (Jeong and Hussain, 1995)."""
    return _criterion(gradient, _LAMBDA2)


def swirling_strength(gradient: Field) -> Field:
    """The imaginary part of the eigenvalues of a plane's 2 × 2 gradient (Zhou et al., 1999)."""
    (a, b), (c, d) = gradient
    square = -((a - d) ** 2) / 4 - b * c
    return np.sqrt(square * (square > _ROUNDING * np.square(gradient).sum((0, 1))))


def _criterion(gradient: Field, which: int) -> Field:
    return _pointwise(gradient.reshape(9, -1), which).reshape(gradient.shape[2:])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _pointwise(gradient: Field, which: int) -> Field:
    values = np.empty(gradient.shape[1], np.float32)
    # A loop for each, since only a loop with no choice in it vectorises.
    if which == _DISCRIMINANT:
        for n in range(len(values)):
            values[n] = _at(gradient, n, _DISCRIMINANT)
    elif which == _Q:
        for n in range(len(values)):
            values[n] = _at(gradient, n, _Q)
    else:
        for n in range(len(values)):
            values[n] = _at(gradient, n, _LAMBDA2)
    return values


@numba.njit(cache=True, nogil=True, inline="always")
def _at(gradient: Field, n: int, which: int) -> float:
    # Finite differences leave some divergence, which is taken out.
    third = (np.float64(gradient[0, n]) + gradient[4, n] + gradient[8, n]) / 3
    a, e, i = gradient[0, n] - third, gradient[4, n] - third, gradient[8, n] - third
    b, c, d = np.float64(gradient[1, n]), np.float64(gradient[2, n]), np.float64(gradient[3, n])
    f, g, h = np.float64(gradient[5, n]), np.float64(gradient[6, n]), np.float64(gradient[7, n])
    floor = _ROUNDING * (a * a + b * b + c * c + d * d + e * e + f * f + g * g + h * h + i * i)
    q = -(a * a + e * e + i * i) / 2 - b * d - c * g - f * h
    if which == _DISCRIMINANT:
        r = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
        value, floor = q**3 + 6.75 * r * r, floor**3
    elif which == _Q:
        value = q
    else:  # S² + Ω² is the symmetric part of A²
        value = -_middle_eigenvalue(
            a * a + b * d + c * g,
            d * b + e * e + f * h,
            g * c + h * f + i * i,
            ((a + e) * (b + d) + c * h + f * g) / 2,
            ((a + i) * (c + g) + b * f + h * d) / 2,
            ((e + i) * (f + h) + d * c + g * b) / 2,
        )
    return 0.0 if abs(value) <= floor else value


@numba.njit(cache=True, nogil=True, inline="always")
def _middle_eigenvalue(xx: float, yy: float, zz: float, xy: float, xz: float, yz: float) -> float:
    """Of a symmetric matrix, by the trigonometric solution of the cubic."""
    mean = (xx + yy + zz) / 3
    xx, yy, zz = xx - mean, yy - mean, zz - mean
    size = math.sqrt((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    if not size > 0:
        return mean
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    return mean - 2 * size * math.sin(math.asin(min(1, max(-1, determinant / (2 * size**3)))) / 3)
