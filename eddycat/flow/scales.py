"""The physical scales of a channel. They come from the file or the user, and are never guessed."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eddycat.errors import EddycatError, flag, require_positive
from eddycat.flow.grid import Axis, Floats, Grid


@dataclass(frozen=True)
class Scales:
    """What is known of a channel's scales; the rest is None.

    `u_tau`, `nu` and `dt` are in the data's units, and `box` is (Lx, Lz) in half-heights.
    """

    re_tau: float | None = None
    u_tau: float | None = None
    nu: float | None = None
    box: tuple[float, float] | None = None
    dt_plus: float | None = None
    dt: float | None = None

    def __post_init__(self) -> None:
        for name in self.known().keys() - {"box"}:
            object.__setattr__(self, name, float(getattr(self, name)))
            require_positive(**{name: getattr(self, name)})
        if self.box is not None:
            if len(self.box) != 2:
                raise EddycatError(f"--box takes two lengths, LX and LZ, not {len(self.box)}.")
            object.__setattr__(self, "box", tuple(map(float, self.box)))
            for side in self.box:
                require_positive(box=side)

    def known(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def difference(self, other: Self) -> str | None:
        """The first scale that both know and disagree on, as `--re-tau 180, not 125`."""
        theirs = other.known()
        for name, value in self.known().items():
            if name in theirs and not np.allclose(value, theirs[name], rtol=1e-4, atol=0):
                return f"{flag(name)} {_spell(value)}, not {_spell(theirs[name])}"
        return None

    def over(self, other: Self) -> Self:
        """These scales, with `other` filling in what they leave open."""
        inherited = other.known()
        if self.dt is not None:
            inherited.pop("dt_plus", None)
        wall_scales = {"re_tau", "u_tau", "nu"}
        given = wall_scales & self.known().keys()
        # Any two of the three fix the third, so only as many are inherited as are lacking.
        spare = [name for name in ("u_tau", "re_tau", "nu") if name not in given]
        spare = [name for name in spare if name in inherited]
        for name in spare[max(0, 2 - len(given)) :]:
            del inherited[name]
        return replace(self, **inherited | self.known())

    def completed(self, half_height: float, path: Path) -> Self:
        """Every scale that follows from the known ones, by Re_τ = u_τ h / ν and Δt⁺ = Δt u_τ² / ν.

        With no wall scale at all the data keeps its own units. Part of one is an error.
        """
        re_tau, u_tau, nu, dt_plus = self.re_tau, self.u_tau, self.nu, self.dt_plus
        wall_scales = sum(scale is not None for scale in (re_tau, u_tau, nu))
        missing = [] if self.box else ["--box LX LZ (in half-heights)"]
        if wall_scales == 1 or (wall_scales == 0 and (missing or dt_plus)):
            missing.append("two of --re-tau, --u-tau and --nu (for wall units)")
        if missing:
            raise EddycatError(
                f"{path} does not hold its scales, and they are never guessed. "
                f"Give {', and '.join(missing)}."
            )
        if self.dt and dt_plus:
            raise EddycatError("Give the time between snapshots as --dt-plus or --dt, not both.")
        if (
            re_tau
            and u_tau
            and nu
            and not math.isclose(re_tau, u_tau * half_height / nu, rel_tol=0.01)
        ):
            raise EddycatError(
                f"--u-tau and --nu give Re_tau = {u_tau * half_height / nu:.4g} for the "
                f"half-height of {path}, not {re_tau:g}. Give only two of the three."
            )
        if re_tau and nu and not u_tau:
            u_tau = re_tau * nu / half_height
        if u_tau and nu and not re_tau:
            re_tau = u_tau * half_height / nu
        if re_tau and u_tau:
            nu = u_tau * half_height / re_tau
        if self.dt:
            dt_plus = self.dt * u_tau**2 / nu if u_tau and nu else self.dt
        return type(self)(re_tau, u_tau, nu, self.box, dt_plus)

    def channel_grid(self, y: Floats, shape: tuple[int, int, int]) -> Grid:
        """The grid of a channel with walls at both ends of `y`, from completed scales."""
        assert self.box is not None
        half_height = (y[-1] - y[0]) / 2
        height = self.re_tau or half_height
        distance = (y - y[0]) * (height / half_height)
        _, nz, nx = shape
        return Grid(
            y=Axis(distance),
            z=Axis.periodic(nz, self.box[1] * height) if nz > 1 else Axis.flat(),
            x=Axis.periodic(nx, self.box[0] * height),
            lower_wall=0.0,
            upper_wall=float(distance[-1]),
            wall_units=self.re_tau is not None,
        )


def _spell(value: float | tuple[float, ...]) -> str:
    return " ".join(f"{number:g}" for number in np.atleast_1d(value))
