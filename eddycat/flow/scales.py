"""The physical scales of a flow. They come from the file or the user, and are never guessed."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from eddycat.errors import EddycatError, flag, require_positive


@dataclass(frozen=True)
class Scales:
    """What is known of a flow's scales; the rest is None.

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
        return {name: value for name, value in vars(self).items() if value is not None}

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
        if self.dt or self.dt_plus:
            inherited |= {"dt": None, "dt_plus": None}
        wall_scales = {"re_tau", "u_tau", "nu"}
        given = wall_scales & self.known().keys()
        # Any two of the three fix the third, so only as many are inherited as are lacking.
        spare = [name for name in ("u_tau", "re_tau", "nu") if name not in given]
        spare = [name for name in spare if name in inherited]
        for name in spare[max(0, 2 - len(given)) :]:
            del inherited[name]
        return replace(self, **inherited | self.known())

    def completed(self, half_height: float | None, path: Path, *, lacks_box: bool = False) -> Self:
        """Every scale that follows from the known ones, by Re_τ = u_τ h / ν and Δt⁺ = Δt u_τ² / ν.

        With no wall scale at all the data keeps its own units. Part of one is an error.
        """
        re_tau, u_tau, nu, dt_plus = self.re_tau, self.u_tau, self.nu, self.dt_plus
        wall_scales = sum(scale is not None for scale in (re_tau, u_tau, nu))
        missing = ["--box LX LZ (in half-heights)"] if lacks_box else []
        if half_height is None and (wall_scales or dt_plus) and not (u_tau and nu):
            missing.append("both --u-tau and --nu (with no half-height, --re-tau fixes neither)")
        elif wall_scales == 1 or (wall_scales == 0 and (missing or dt_plus)):
            missing.append("two of --re-tau, --u-tau and --nu (for wall units)")
        if missing:
            raise EddycatError(
                f"{path} does not hold its scales, and they are never guessed. "
                f"Give {', and '.join(missing)}."
            )
        if self.dt and dt_plus:
            raise EddycatError("Give the time between snapshots as --dt-plus or --dt, not both.")
        if half_height and wall_scales:
            u_tau = u_tau or re_tau * nu / half_height  # type: ignore[operator]
            implied = u_tau * half_height / nu if nu else re_tau
            assert implied is not None
            if re_tau and not math.isclose(re_tau, implied, rel_tol=0.01):
                raise EddycatError(
                    f"--u-tau and --nu give Re_tau = {implied:.4g} for the "
                    f"half-height of {path}, not {re_tau:g}. Give only two of the three."
                )
            re_tau = re_tau or implied
            nu = u_tau * half_height / re_tau
        known = type(self)(re_tau, u_tau, nu, self.box)
        return replace(known, dt_plus=self.dt * known.per_time if self.dt else dt_plus)

    @property
    def per_length(self) -> float:
        """From the data's units to the catalog's, once the scales are completed."""
        return self.u_tau / self.nu if self.u_tau and self.nu else 1.0

    @property
    def per_time(self) -> float:
        return self.per_length * (self.u_tau or 1.0)


def _spell(value: float | tuple[float, ...]) -> str:
    return " ".join(f"{number:g}" for number in np.atleast_1d(value))
