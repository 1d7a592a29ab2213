"""`closure bound`: intervals on a channel's velocity that use no data."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.closure import bounds
from eddycat.closure.bounds import State
from eddycat.closure.jobs.cases import Names, training
from eddycat.closure.jobs.profiles import models_named, rows_of, standard, targets
from eddycat.closure.jobs.results import Target, run_of, store
from eddycat.closure.rans.channel import Solution
from eddycat.closure.rans.models import Model, assignments
from eddycat.errors import EddycatError, require_absent, require_choice, require_seed
from eddycat.files import PathLike

_OWN_OPTIONS = {
    "eigenspace": {"strength"},
    "random-matrix": {"dispersion", "samples"},
    "coefficients": {"ranges", "samples"},
}
_USUAL_RANGE = 0.1
_SAMPLES = range(10, 20_001)


def bound(
    catalog: PathLike,
    *,
    model: Names = "sst",
    method: str = "eigenspace",
    case: Names = None,
    re_tau: float | None = None,
    strength: float | None = None,
    dispersion: float | None = None,
    ranges: Mapping[str, tuple[float, float]] | Iterable[str] | str | None = None,
    samples: int | None = None,
    seed: int = 0,
) -> Catalog:
    """Bound the velocity for some cases, or at `re_tau`; by default for every channel case.

    `strength` (0.1) is how far `eigenspace` moves the stresses, and `dispersion` (0.2) how widely
    `random-matrix` scatters them. `ranges`, as `name=low:high`, are for `coefficients`. The last
    two methods draw `samples` (200).
    """
    require_choice("method", method, _OWN_OPTIONS)
    given = {"strength": strength, "dispersion": dispersion, "ranges": ranges, "samples": samples}
    for name in sorted(given.keys() - _OWN_OPTIONS[method]):
        users = " or ".join(each for each, own in _OWN_OPTIONS.items() if name in own)
        require_absent(f"for --method {users}", **{name: given[name]})
    strength = 0.1 if strength is None else strength
    dispersion = 0.2 if dispersion is None else dispersion
    samples = 200 if samples is None else samples
    if not 0 < strength <= 1:
        raise EddycatError(f"--strength must be above 0 and at most 1, not {strength}.")
    if not 0 < dispersion < bounds.MOST_DISPERSION:
        raise EddycatError(f"--dispersion must lie between 0 and 0.707, not {dispersion}.")
    if samples not in _SAMPLES:
        raise EddycatError(f"--samples must be from 10 to {_SAMPLES[-1]:,}, not {samples}.")
    cat, drawn = for_a_job(catalog), {"samples": int(samples), "seed": require_seed(seed)}
    wanted = targets(cat, case, re_tau) or training(cat, "case", None, [])
    for each in models_named(model):
        options: dict[str, Any]
        find: Callable[..., Iterable[State]]
        if method == "coefficients":
            find, options = bounds.coefficient_ranges, {"ranges": _ranges(each, ranges), **drawn}
        elif not each.has_k:
            raise EddycatError(
                f"`{each.name}` has no k, and so no stress tensor to perturb. "
                "Use --method coefficients, or another --model."
            )
        elif method == "eigenspace":
            find, options = bounds.eigenspace, {"strength": float(strength)}
        else:
            find, options = bounds.random_matrix, {"dispersion": float(dispersion), **drawn}
        for target in wanted:
            baseline = standard(cat, each, target)
            run = run_of("bound", each.name, method, target, **options)
            store(cat, run, partial(_rows, run, baseline, target, find(baseline, **options)))
    return open(catalog)


def _ranges(model: Model, given: Any) -> dict[str, list[float]]:
    usual = [1 - _USUAL_RANGE, 1 + _USUAL_RANGE]
    ranges = assignments(given, 2) or {
        name: [model.standard[name] * end for end in usual] for name in model.influential
    }
    model.coefficients(ranges)
    return {name: sorted(ends) for name, ends in ranges.items()}


def _rows(run: Run, baseline: Solution, target: Target, found: Iterable[State]) -> list[Rows]:
    title, states, grid = run.name, list(found), baseline.problem.line
    unknown = np.full(len(grid.y), np.nan)
    u = np.array([unknown if s.shear is None else grid.integral(s.shear) for s in states])
    outcomes = Counter(state.outcome for state in states)
    if outcomes["laminar"]:
        progress.note(f"{title}: turbulence dies out in {outcomes['laminar']} of {len(u)} states.")
    if outcomes["failed"]:
        progress.note(
            f"{title}: {outcomes['failed']} of {len(u)} states have no converged solution, so the "
            "true bound may be wider. They are in `closure_states`."
        )
    if run.settings["method"] == "random-matrix":
        interval = np.quantile(u, [0.025, 0.975], axis=0)
    else:
        solved = [profile for profile in u if np.isfinite(profile).all()] or [unknown]
        interval = np.quantile(solved, [0, 1], axis=0)
    listing = {
        "state": [state.name for state in states],
        "outcome": [state.outcome for state in states],
        "bulk_plus": np.array([grid.bulk(profile) for profile in u]),
        "centre_plus": np.array([grid.at(profile, [grid.re_tau])[0] for profile in u]),
    }
    return [*rows_of(baseline, target, interval=interval, failures=outcomes["failed"]), listing]
