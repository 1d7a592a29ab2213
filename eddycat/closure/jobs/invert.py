"""`closure invert`: β(y) for each case, and new cases solved with what is learned from those."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.store import Rows
from eddycat.closure import correction
from eddycat.closure.correction import Correction
from eddycat.closure.inversion import Inversion, Inverted
from eddycat.closure.jobs.cases import Case, Names, training
from eddycat.closure.jobs.profiles import (
    COMPARED_ROWS,
    converging,
    models_named,
    rows_of,
    standard,
    targets,
)
from eddycat.closure.jobs.results import (
    Target,
    latest_model,
    make_latest,
    run_of,
    store,
    weights_of,
)
from eddycat.closure.measured import require_noise
from eddycat.closure.rans.channel import Solution
from eddycat.closure.rans.models import MODELS, Model
from eddycat.errors import EddycatError, require_choice, require_seed
from eddycat.files import PathLike

METHODS = ("adjoint", "ensemble")
_TO_95_PERCENT = 1.96
_MOST_MISFIT = 2.0


def invert(
    catalog: PathLike,
    *,
    model: Names = "sst",
    case: Names = None,
    method: str = "adjoint",
    points: int = COMPARED_ROWS,
    noise: float = 0.001,
    learn: bool = False,
    test: Names = None,
    re_tau: float | None = None,
    seed: int = 0,
) -> Catalog:
    """Find the multiplier on production that fits each case, from up to `points` of its rows.

    With `learn`, β is then learned as a function of the local flow. `test` cases, and a channel at
    `re_tau`, imply that, and are solved with it. `noise` is that of a measured U⁺, relative to it.
    """
    require_choice("method", method, METHODS)
    require_noise(noise)
    if not 1 <= points <= 1000:
        raise EddycatError(f"--points must be from 1 to 1,000, not {points}.")
    cat = for_a_job(catalog)
    options: dict[str, Any] = {"points": int(points), "noise": float(noise)}
    options |= {"seed": require_seed(seed)} if method == "ensemble" else {}
    wanted = targets(cat, test, re_tau)
    cases = training(cat, "case", case, [each for each in wanted if isinstance(each, Case)])

    @cache
    def inverted(name: str, case: Case) -> Inverted:
        inversion = Inversion(MODELS[name], case.measured.thinned(points), noise)
        return inversion.by_adjoint() if method == "adjoint" else inversion.by_ensemble(seed)

    def weights(name: str) -> dict[str, Any]:
        pairs = [(case.measured.thinned(points), inverted(name, case)) for case in cases]
        return correction.learn(pairs)._asdict()

    for each in models_named(model):
        with converging(
            f"`{each.name}` with that β", "Allow more --noise, or try another --model."
        ):
            for target in cases:
                standard(cat, each, target)
                run = run_of("inversion", each.name, method, target, trained_on=[target], **options)
                store(cat, run, partial(_rows, partial(inverted, each.name, target), target, noise))
            if learn or wanted:
                run = run_of(
                    "correction",
                    each.name,
                    "learned",
                    trained_on=cases,
                    inversion=method,
                    **options,
                )
                learned = Correction(**weights_of(cat, run, partial(weights, each.name)))
                store(cat, run, list)
                make_latest(cat, run)
                for new in (*cases, *wanted):
                    its = run_of(
                        "corrected", each.name, "learned", new, trained_on=cases, builds_on=[run]
                    )
                    store(cat, its, partial(_corrected, learned, standard(cat, each, new), new))
    return open(catalog)


def latest_correction(catalog: PathLike, model: Model) -> Correction:
    cat = open(catalog)
    run = latest_model(cat, "correction", f"invert --model {model.name} --learn", model=model.name)
    return Correction(**weights_of(cat, run))


def _rows(invert: Callable[[], Inverted], case: Case, noise: float) -> list[Rows]:
    solution, beta_error, u_error, misfit, failures = invert()
    if misfit > _MOST_MISFIT:
        progress.note(
            f"`{case.name}` is missed by {misfit:.1f} times its noise, so the bands are too "
            "narrow. Give the data's true --noise."
        )
    if failures:
        progress.note(f"{failures} times a member had no solution, and took a shorter step.")
    beta, u = solution.profiles["beta"], solution.u_plus
    beta_error, u_error = _TO_95_PERCENT * beta_error, _TO_95_PERCENT * np.hypot(u_error, noise * u)
    ends = {"beta_low": beta - beta_error, "beta_high": beta + beta_error}
    return rows_of(solution, case, interval=(u - u_error, u + u_error), failures=failures, **ends)


def _corrected(learned: Correction, baseline: Solution, target: Target) -> list[Rows]:
    return rows_of(learned.solve(baseline), target)
