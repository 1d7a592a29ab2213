"""A duct's flow under given Reynolds stresses, with its corner vortices.

The stress is -2 ν_t S + (given - baseline's): the eddy viscosity stays implicit, and only what was
learned beyond it is a force. The secondary flow is a stream function ψ on the cells' corners, in
the weak form of the momentum equation, from which the pressure drops out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from eddycat.closure.rans.newton import NoSolutionError
from eddycat.closure.rans.section import Section, Side
from eddycat.flow.grid import Floats

_MOST_ITERATIONS = 100
_TOLERANCE = 1e-5


class Velocity(NamedTuple):
    u: Floats
    v: Floats
    w: Floats


class _Operators(NamedTuple):
    """Along one side, between its cells and its faces, the first and the last of which are ends."""

    difference: Any
    """Faces to cells."""
    middle: Any
    gradient: Any
    """Cells to faces, for what is even at the first and zero at the last."""
    between: Any
    """Cells to faces, with zero at both ends."""
    spans: Floats

    @classmethod
    def of(cls, side: Side) -> "_Operators":
        cells = len(side.widths)
        inner, outer = (sparse.eye_array(cells, cells + 1, k=k, format="csr") for k in (0, 1))
        spans = np.append(side.centres[0], side.gaps)
        gradient = _diagonal(np.append(0, 1 / side.gaps)) @ (inner - outer).T
        share = np.pad((side.widths / 2 / side.gaps)[:-1], 1)
        between = _diagonal(share) @ inner.T + _diagonal((1 - share) * (share > 0)) @ outer.T
        difference = _diagonal(1 / side.widths) @ (outer - inner)
        return cls(difference, (inner + outer) / 2, gradient, between, spans)


def solve_with(section: Section, nu: float, bulk: float, nut: Floats, extra: Floats) -> Velocity:
    """`extra` is the (z, y, 3, 3) stress beyond the eddy viscosity's."""
    z, y = map(_Operators.of, section)
    nz, ny = nut.shape
    on, eye = sparse.kron, sparse.eye_array
    inside = on(eye(nz + 1, nz - 1, k=-1), eye(ny + 1, ny - 1, k=-1))
    v_of, w_of = on(z.difference, eye(ny + 1)) @ inside, -on(eye(nz + 1), y.difference) @ inside
    stretching = on(eye(nz), y.difference) @ v_of
    v_z, w_y = on(z.gradient, eye(ny + 1)) @ v_of, on(eye(nz + 1), y.gradient) @ w_of
    v_cells, w_cells = on(eye(nz), y.middle) @ v_of, on(z.middle, eye(ny)) @ w_of
    v_corners, w_corners = on(z.between, eye(ny + 1)) @ v_of, on(eye(nz + 1), y.between) @ w_of
    to_corners = on(z.between, y.between)
    # The work of a test flow against a stress: vv - ww in the cells, and vw on the corners.
    normal = stretching.T @ _diagonal(section.areas)
    shear = (v_z + w_y).T @ _diagonal(np.outer(z.spans, y.spans))
    viscous = normal @ _diagonal(4 * (nu + nut)) @ stretching
    viscous += shear @ _diagonal(nu + to_corners @ nut.ravel()) @ (v_z + w_y)
    driving = normal @ (extra[..., 1, 1] - extra[..., 2, 2]).ravel()
    driving += shear @ to_corners @ extra[..., 1, 2].ravel()

    psi = np.zeros(inside.shape[1])
    for _ in range(_MOST_ITERATIONS):
        v, w = v_cells @ psi, w_cells @ psi
        # Newton's method, for the momentum that the secondary flow itself carries.
        carried = 2 * normal @ (_diagonal(v) @ v_cells - _diagonal(w) @ w_cells)
        carried += shear @ _diagonal(v_corners @ psi) @ w_corners
        carried += shear @ _diagonal(w_corners @ psi) @ v_corners
        step = spsolve((viscous - carried).tocsc(), driving - carried @ psi / 2) - psi
        psi += step
        if np.abs(step).max() <= _TOLERANCE * np.abs(psi).max():
            break
    else:
        raise NoSolutionError(psi)

    transport, pushed = sparse.csr_array((nz * ny, nz * ny)), np.zeros(nz * ny)
    for across, speed, stress in (
        ([on(eye(nz), each) for each in y[:4]], v_of @ psi, extra[..., 0, 1]),
        ([on(each, eye(ny)) for each in z[:4]], w_of @ psi, extra[..., 0, 2]),
    ):
        difference, _, gradient, between = across
        diffusion = _diagonal(nu + between @ nut.ravel()) @ gradient
        transport += difference @ (_diagonal(speed) @ between - diffusion)
        pushed -= difference @ between @ stress.ravel()
    by_stress, by_force = spsolve(transport.tocsc(), np.c_[pushed, np.ones(nz * ny)]).T.reshape(
        2, nz, ny
    )
    u = by_stress + by_force * (bulk - section.mean(by_stress)) / section.mean(by_force)
    return Velocity(u, (v_cells @ psi).reshape(nz, ny), (w_cells @ psi).reshape(nz, ny))


def _diagonal(values: Floats) -> Any:
    return sparse.diags_array(np.ravel(values))
