"""`closure calibrate`: coefficients from data, predictions from those, and their average."""

import time
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.closure_schema import FITS, SAMPLES
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.closure import mcmc, predictive
from eddycat.closure.jobs.cases import Case, Names, listed, training
from eddycat.closure.jobs.profiles import converging, models_named, rows_of, standard, targets
from eddycat.closure.jobs.results import run_of, store
from eddycat.closure.measured import require_noise
from eddycat.closure.posterior import DATA_POINTS, DISCREPANCY, Posterior
from eddycat.closure.rans.channel import Solution
from eddycat.closure.rans.models import Model
from eddycat.errors import require_choice, require_seed
from eddycat.files import PathLike
from eddycat.flow.grid import Floats

METHODS = ("least-squares", "map", "mcmc")
_STORED_SAMPLES = 2000
_PROPAGATED_SAMPLES = 200
_ONLY_VELOCITY = dict.fromkeys(["uv_plus", "k_plus", "omega_plus", "nut_plus", "beta"])


class _Fitted(NamedTuple):
    model: Model
    case: Case
    run: Run


def calibrate(
    catalog: PathLike,
    *,
    model: Names = "sst",
    case: Names = None,
    method: str = "mcmc",
    coefficients: Names = None,
    noise: float = 0.005,
    test: Names = None,
    re_tau: float | None = None,
    seed: int = 0,
) -> Catalog:
    """Calibrate each model on each case, and predict the `test` cases and a channel at `re_tau`.

    With several models or cases, their predictions are also averaged. `noise` is that of a
    measured U⁺, relative to it. Calibrations that are stored are not done again.
    """
    require_choice("method", method, METHODS)
    require_noise(noise)
    cat, models = for_a_job(catalog), models_named(model)
    wanted = targets(cat, test, re_tau)
    cases = training(cat, "case", case, [each for each in wanted if isinstance(each, Case)])
    for each in models:
        each.coefficients(dict.fromkeys(listed(coefficients)))
    fits = []
    for each, scenario in product(models, cases):
        names = tuple(listed(coefficients)) or each.influential
        options: dict[str, Any] = {
            "names": names,
            "noise": float(noise),
            "seed": require_seed(seed),
        }
        run = run_of("calibration", each.name, method, trained_on=[scenario], **options)
        with converging(run.name, "Calibrate fewer --coefficients, or allow more --noise."):
            store(cat, run, partial(_fit, each, scenario, run))
            fits.append(_Fitted(each, scenario, run))
            _predict(cat, fits[-1:], scenario)
    for target in wanted:
        with converging("A calibrated model", "Predict at a Re_tau nearer to its case's."):
            _predict(cat, fits, target)
    return open(catalog)


def _fit(model: Model, case: Case, run: Run) -> list[Rows]:
    began, method, options = time.perf_counter(), run.settings["method"], run.settings["options"]
    posterior = Posterior(model, case.measured, options["names"], options["noise"])
    fit: dict[str, Any] = dict.fromkeys(column.name for column in FITS.columns[1:])
    rng, names = np.random.default_rng(options["seed"]), [*options["names"], *DISCREPANCY]
    if method == "least-squares":
        z, names = posterior.least_squares()[None], names[: -len(DISCREPANCY)]
    elif method == "map":
        mode, covariance, fit["log_evidence"] = posterior.laplace()
        steps = rng.multivariate_normal(0 * mode, covariance, _STORED_SAMPLES // 2)
        z = mode + np.concatenate([steps, -steps])  # in pairs, so that the median is the mode
    else:
        progress.note(f"{run.name}:")
        chains = mcmc.sample(posterior, posterior.laplace(), options["seed"])
        z = rng.permutation(chains.samples)[:_STORED_SAMPLES]
        fit |= {name: value for name, value in chains._asdict().items() if name in fit}
        if not chains.converged:
            progress.note("The chains did not converge: see `closure_fits`, and doubt the result.")
    samples = {
        "sample": np.arange(len(z)).repeat(len(names)),
        "coefficient": names * len(z),
        "value": posterior.values(z)[:, : len(names)].ravel(),
        "standard": np.tile(posterior.values(0 * z[0])[: len(names)], len(z)),
    }
    work = {"solves": posterior.solves, "failures": posterior.failures}
    return [samples, fit | work | {"seconds": time.perf_counter() - began}]


def _predict(catalog: Catalog, fits: Sequence[_Fitted], target: Case | float) -> None:
    """By each calibration and, if there are several that have posteriors, by all together."""
    method = fits[0].run.settings["method"]
    baselines = {fit.model.name: standard(catalog, fit.model, target) for fit in fits}

    @cache
    def draws(i: int) -> predictive.Draws:
        model, case, run = fits[i]
        options, own = run.settings["options"], case is target
        return predictive.predict(
            baselines[model.name],
            options["names"],
            _samples(catalog, run)[:_PROPAGATED_SAMPLES],
            options["noise"],
            case.measured.thinned(DATA_POINTS) if own else None,
            np.random.default_rng(options["seed"]),
        )

    def rows(weights: dict[int, float]) -> list[Rows]:
        model, _, run = fits[min(weights)]
        if method == "least-squares":
            return rows_of(_best(catalog, run, baselines[model.name]), target)
        members = list(map(draws, weights))
        median, low, high = predictive.summary(members, list(weights.values()))
        failures = sum(member.failures for member in members)
        found = {"interval": (low, high), "failures": failures, "u_plus": median, **_ONLY_VELOCITY}
        return rows_of(baselines[model.name], target, **found)

    for i, (model, case, fitted) in enumerate(fits):
        run = run_of(
            "prediction", model.name, method, target, trained_on=[case], builds_on=[fitted]
        )
        store(catalog, run, partial(rows, {i: 1.0}))
    if len(fits) > 1 and method != "least-squares":
        weights, cases = _weights(catalog, fits), list(dict.fromkeys(fit.case for fit in fits))
        listing = {
            "member": [fit.model.name for fit in fits],
            "scenario": [fit.case.name for fit in fits],
            "weight": weights,
        }
        sources: dict[str, Any] = {"trained_on": cases, "builds_on": [fit.run for fit in fits]}
        run = run_of("average", ",".join(baselines), f"{method} average", target, **sources)
        store(catalog, run, lambda: [*rows(dict(enumerate(weights))), listing])


def _samples(catalog: Catalog, run: Run) -> Floats:
    rows = catalog.store.read_whole(SAMPLES, run.id)
    return rows["value"].reshape(rows["sample"][-1] + 1, -1)


def _best(catalog: Catalog, run: Run, baseline: Solution) -> Solution:
    changed = dict(zip(run.settings["options"]["names"], _samples(catalog, run)[0], strict=True))
    return baseline.moved_to(changed)


def _weights(catalog: Catalog, fits: Sequence[_Fitted]) -> Floats:
    """Within a scenario each model counts by its evidence, and all scenarios count alike."""
    evidence = [catalog.store.read_whole(FITS, fit.run.id)["log_evidence"][0] for fit in fits]
    by_scenario = np.reshape(evidence, (-1, len({fit.case.name for fit in fits})))
    return softmax(by_scenario, axis=0).ravel() / by_scenario.shape[1]
