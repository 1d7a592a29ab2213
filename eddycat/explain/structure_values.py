"""Shapley values of a family's structures, snapshot by snapshot, into the catalog."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from eddycat import progress
from eddycat.catalog.jobs import missing, run_job
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.explain.calibration import Calibration, calibrate
from eddycat.explain.estimators import shapley
from eddycat.explain.explainer import VALUE_TABLES, Explainer, outcome
from eddycat.explain.game import Game


def store_values(
    explainer: Explainer,
    run: Run,
    snapshots: Sequence[int],
    games: Callable[[int], Game],
    title: str,
) -> int:
    """Estimate the games that `run` lacks, and return how many it lacked."""
    store = explainer.catalog.store
    todo = missing(store, run, VALUE_TABLES, snapshots)

    def measure() -> Calibration:
        with progress.bar("Calibrating", 1) as update:
            # A snapshot with hardly a structure would show no bias, whatever the model.
            game = max(islice(map(games, todo), 3), key=lambda game: game.energies.sum())
            calibration = calibrate(game, tolerance=explainer.tolerance, seed=explainer.seed)
            update(1, "16-bit arithmetic is harmless" if calibration.half_precision else "")
        return calibration

    needed = todo and explainer.method == "fast" and not explainer.model.is_linear
    calibration = explainer.calibration(run, measure) if needed else None

    def work(game: Game) -> Sequence[Rows]:
        estimate = shapley(
            game,
            explainer.method,
            seed=explainer.seed,
            tolerance=explainer.tolerance,
            calibration=calibration,
        )
        values = {
            "structure_id": np.arange(game.players),
            "shap": estimate.values,
            "shap_error": estimate.errors,
        }
        return values, outcome(game, estimate.relative_error, estimate.stopped, estimate.passes)

    return run_job(store, run, VALUE_TABLES, todo, work, title=title, load=games)
