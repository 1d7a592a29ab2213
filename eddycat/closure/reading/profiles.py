"""Channel statistics, brought to one convention."""

import re
from typing import Any

import numpy as np

from eddycat.closure.rans.channel import LEAST_RE_TAU
from eddycat.flow import tensors
from eddycat.flow.grid import Floats
from eddycat.flow.law_of_the_wall import reichardt
from eddycat.flow.readers.contents import LayoutError

Columns = dict[str, Floats]

# Names are compared without their marks of wall units, and without blanks and underscores.
_SPELLINGS = {
    "eta": r"y/(h|delta|δ)|eta|yoverh",
    "y": r"y",
    "u": r"u|umean|meanu",
    **{f"{c}_rms": rf"{c}rms|{c}'" for c in "uvw"},
    **{a + b: rf"-?<?r?{a}'?{b}'?>?" for a, b in ("uu", "vv", "ww", "uv")},
    "k": r"k|tke",
    "dissipation": r"diss(ip(ation)?)?|eps(ilon)?",
}
_IN_WALL_UNITS = re.compile(r"\^?\+|plus")
_MOST_OFF_THE_LAW = 1.5


def normalised(given: Columns, re_tau: float | None) -> tuple[float, dict[str, Any]]:
    """Re_τ, and the columns of `case_profiles`."""
    if "u" not in given or not given.keys() & {"y", "eta"}:
        raise LayoutError(
            "has no mean velocity against the wall distance. Head the columns y+ and U+ or, for "
            "a published case, give its file of means too"
        )
    re_tau = _re_tau(given, re_tau)
    y = given["y"] if "y" in given else given["eta"] * re_tau
    rows = np.flatnonzero(np.isfinite(y) & np.isfinite(given["u"]) & (y <= re_tau * (1 + 1e-4)))
    rows = rows[np.argsort(y[rows])]
    given, y = {name: values[rows] for name, values in given.items()}, y[rows]
    _require_a_half_channel(y, given["u"])

    nothing = np.full(len(y), np.nan)
    uu, vv, ww = (given.get(c + c, given.get(f"{c}_rms", nothing) ** 2).clip(0) for c in "uvw")
    # Some sources store -uv. Its true sign is that of the mean shear's opposite.
    uv = given.get("uv", nothing) * -np.sign(np.nansum(given.get("uv", 0)))
    stress = tensors.symmetric(uu, vv, ww, uv, 0 * y, 0 * y)
    known = tensors.is_realizable(stress) & (y > 1e-9)  # a wall's row holds only round-off
    corners = np.full((len(y), 3), np.nan)
    corners[known] = tensors.barycentric(tensors.anisotropy(stress[known]))
    columns = {"y": y, "u": given["u"], "uu": uu, "vv": vv, "ww": ww, "uv": uv}
    columns["k"] = np.where(np.isnan(uu + vv + ww), given.get("k", nothing), (uu + vv + ww) / 2)
    columns["dissipation"] = np.abs(given.get("dissipation", nothing))
    named = {f"{name}_plus": values for name, values in columns.items()}
    return re_tau, named | dict(zip(("c1", "c2", "c3"), corners.T, strict=True))


def by_name(columns: Columns) -> Columns:
    """Those that are known, under the names used here. One marked as in wall units comes first."""
    found: dict[str, tuple[bool, Floats]] = {}
    for name, column in columns.items():
        bare = re.sub(r"\[.*\]|\(.*\)$|[\s_{}]", "", _IN_WALL_UNITS.sub("", name))
        marked = bool(_IN_WALL_UNITS.search(name))
        for meaning, spelling in _SPELLINGS.items():
            if re.fullmatch(spelling, bare) and (marked or meaning != "y"):
                if meaning in found and found[meaning][0] == marked:
                    raise LayoutError(f"has two columns that may be `{name}`. Remove one")
                if marked or meaning not in found:
                    found[meaning] = marked, column
    return {meaning: column for meaning, (_, column) in found.items()}


def _re_tau(given: Columns, stated: float | None) -> float:
    """The one in a file's name is only a label."""
    if not given.keys() >= {"y", "eta"}:
        if stated is None:
            raise LayoutError(
                "does not have both y+ and y/h, so Re_tau is unknown. Give --re-tau or, for a "
                "published case, its file of means too"
            )
        return stated
    y, eta = np.array([given["y"], given["eta"]])[:, np.isfinite(given["y"] + given["eta"])]
    found = float(y @ eta / (eta @ eta)) if eta.any() else 0.0
    if not (found > 0 and np.abs(y - found * eta).max() <= 0.01 * y.max()):
        raise LayoutError(
            "has a y/h that is not in proportion to y+. Measure both from the wall, with enough "
            "digits; or leave y/h out, and give --re-tau"
        )
    if stated and not np.isclose(found, stated, rtol=0.01):
        raise LayoutError(f"has Re_tau {found:.5g}, by y+ over y/h. Leave --re-tau out")
    if found < LEAST_RE_TAU:
        raise LayoutError(f"has Re_tau {found:.3g}, which is too low for turbulence. Check y/h")
    return found


def _require_a_half_channel(y: Floats, u: Floats) -> None:
    if len(y) and (y[0] < -1e-6 or (np.diff(y) <= 0).any()):
        raise LayoutError("has heights that are negative or come twice. Measure y from one wall")
    y, u = y[y >= 1], u[y >= 1]
    if len(y) < 2:
        raise LayoutError("has fewer than two rows between y+ = 1 and the centre. Check Re_tau")
    ratios = u / reichardt(y)
    if not 1 / _MOST_OFF_THE_LAW < (usual := np.median(ratios)) < _MOST_OFF_THE_LAW:
        raise LayoutError(
            f"has a velocity {usual:.2g} times the law of the wall's. Give it in wall units"
        )
    if np.median(u[-3:]) < 0.85 * np.quantile(u, 0.9) and len(u) > 3:
        raise LayoutError(
            "has a velocity that falls again before its centre. The h of y/h must be half the gap"
        )
    if (wild := np.abs(ratios - 1.25) > 0.75).any():
        raise LayoutError(f"has U+ = {u[wild][0]:g} at y+ = {y[wild][0]:g}. Leave that row out")
