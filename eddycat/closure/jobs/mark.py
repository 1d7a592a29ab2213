"""`closure mark`: where the RANS model is likely to fail in a held-out case."""

from functools import partial
from typing import Any

import numpy as np

from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.store import Rows
from eddycat.closure.jobs.cases import Case, Names, named, training
from eddycat.closure.jobs.results import run_of, store
from eddycat.closure.stresses import markers
from eddycat.closure.stresses.cells import Cells
from eddycat.errors import require_seed
from eddycat.files import PathLike


def mark(catalog: PathLike, *, test: Names, train: Names = None, seed: int = 0) -> Catalog:
    """Mark the `test` cases, with classifiers trained on `train` or else on all the others."""
    cat = for_a_job(catalog)
    tests = named(cat, "field", test)
    cases = training(cat, "field", train, tests)
    for case in tests:
        run = run_of("markers", "sst", "forest", case, trained_on=cases, seed=require_seed(seed))
        store(cat, run, partial(_rows, cases, case.cells, seed))
    return open(catalog)


def _rows(cases: list[Case], cells: Cells, seed: int) -> list[Rows]:
    votes = markers.classify(Cells.joined([case.cells for case in cases]), cells, seed)
    truth, usable = markers.truth(cells), cells.usable
    rows: dict[str, Any] = {
        "cell": np.arange(len(cells)),
        "nonparallel": markers.nonparallel(cells),
    }
    for name, probability, marked in zip(markers.NAMES, votes.T, truth.T, strict=True):
        rows |= {name: probability, f"{name}_dns": np.where(usable, marked, None)}
    truth, right = truth[usable], ((votes > 0.5) == truth)[usable]
    with np.errstate(invalid="ignore"):  # a case may lack a class, or the reference altogether
        share = truth.sum(axis=0) / len(truth)
        by_class = [(right & among).sum(axis=0) / among.sum(axis=0) for among in (truth, ~truth)]
        scores = {
            "marker": list(markers.NAMES),
            "marked_share": share,
            "accuracy": right.sum(axis=0) / len(truth),
            "accuracy_common": np.maximum(share, 1 - share),
            "balanced_accuracy": np.mean(by_class, axis=0),
        }
    return [rows, scores]
