"""`closure learn`: Reynolds stresses from a RANS solution, tested on whole cases held out."""

from functools import partial
from typing import Any

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.closure_schema import PAIRS, SCORES
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.closure.jobs.cases import Case, Names, listed, named, training
from eddycat.closure.jobs.results import latest_model, make_latest, run_of, store, weights_of
from eddycat.closure.stresses import symbolic
from eddycat.closure.stresses.cells import Cells
from eddycat.closure.stresses.features import NAMES, inputs_of
from eddycat.closure.stresses.learner import METHODS, Learner, Predicted
from eddycat.closure.stresses.method import some
from eddycat.errors import require_choice, require_seed
from eddycat.files import PathLike
from eddycat.flow import tensors

_EXPLAINED_CELLS = 150
_MUCH_OUTSIDE = 0.25


def learn(
    catalog: PathLike,
    *,
    method: Names = "forest",
    test: Names = None,
    train: Names = None,
    seed: int = 0,
) -> Catalog:
    """Train on the cases `train`, or else on all but the `test` cases, and score on those.

    The model is stored, for `apply`. A model that is stored already is not trained again.
    """
    for name in listed(method) or [""]:
        require_choice("method", name, METHODS)
    cat = for_a_job(catalog)
    tests = named(cat, "field", test)
    cases = training(cat, "field", train, tests)
    cells = Cells.joined([case.cells for case in cases])
    for name in listed(method):
        run = run_of("learner", "sst", name, trained_on=cases, seed=require_seed(seed))
        fit = partial(Learner.fit, name, cells, seed)
        learner = Learner(name, weights_of(cat, run, lambda fit=fit: fit().arrays))  # type: ignore[misc]
        store(cat, run, partial(_importance, learner, cells, seed))
        make_latest(cat, run)
        for case in tests:
            store_stresses(cat, run, case)
    return open(catalog)


def formula(catalog: PathLike) -> str:
    """The latest model that `symbolic` learned, as text."""
    cat = open(catalog)
    return symbolic.formula(Learner("symbolic", weights_of(cat, latest(cat, "symbolic"))).model)


def latest(catalog: Catalog, method: str) -> Run:
    """The model of a method that was learned, or chosen by `use`, last."""
    require_choice("method", method, METHODS)
    return latest_model(catalog, "learner", f"learn --method {method}", method=method)


def store_stresses(catalog: Catalog, model: Run, case: Case) -> Run:
    method, trained_on = model.settings["method"], model.settings["trained_on"]
    run = run_of("stresses", "sst", method, case, trained_on=trained_on, builds_on=[model])

    def rows() -> list[Rows]:
        found = Learner(method, weights_of(catalog, model)).predict(case.cells)
        if (outside := found.outside.mean()) > _MUCH_OUTSIDE:
            progress.note(f"{outside:.0%} of `{case.name}` lies outside the training data.")
        tensor = found.stress
        stress = {p: tensor[:, "uvw".index(p[0]), "uvw".index(p[1])] for p in PAIRS}
        corners = {f"c{i}": c for i, c in enumerate(tensors.barycentric(found.anisotropy).T, 1)}
        flags = {"cell": np.arange(len(found.k)), "map_error": found.map_error}
        return [stress | corners | flags | {"outside": found.outside}, _scores(found, case.cells)]

    store(catalog, run, rows)
    return run


def _scores(found: Predicted, cells: Cells) -> Rows:
    scores: dict[str, Any] = dict.fromkeys(column.name for column in SCORES.columns[1:])
    scores["outside_share"] = found.outside.mean()
    if not (usable := cells.usable).any():
        return scores
    known = cells[usable]
    b, k = tensors.anisotropy(known.stress_dns), np.trace(known.stress_dns, axis1=1, axis2=2) / 2
    learned = found.anisotropy[usable], found.k[usable]
    for ending, (its_b, its_k) in {"_baseline": (known.baseline, known.k), "": learned}.items():
        squares = np.mean((its_b - b) ** 2, axis=(1, 2))
        scores[f"rmse{ending}"] = np.sqrt(squares.mean())
        scores[f"volume_rmse{ending}"] = np.sqrt(np.average(squares, weights=known.volume))
        scores[f"k_error{ending}"] = np.sqrt(
            known.volume @ (its_k - k) ** 2 / (known.volume @ k**2)
        )
    if found.map_error is not None:
        shift = (tensors.barycentric(learned[0]) - tensors.barycentric(b)) @ tensors.CORNERS
        scores["coverage"] = np.mean(np.linalg.norm(shift, axis=1) <= 2 * found.map_error[usable])
    return scores


def _importance(learner: Learner, cells: Cells, seed: int) -> list[Rows]:
    rng = np.random.default_rng(seed)
    sample = inputs_of(cells[some(len(cells), _EXPLAINED_CELLS, rng)])
    values = learner.shap(sample, learner.arrays["landmarks"], rng)
    return [{"feature": list(NAMES), "shap": np.linalg.norm(values, axis=(2, 3)).mean(axis=0)}]
