"""Shapley values of a family's structures, snapshot by snapshot, into the catalog."""

from collections.abc import Callable, Sequence

import numpy as np

from eddycat.catalog.jobs import missing, run_job
from eddycat.catalog.kinds import VALUE_TABLES
from eddycat.catalog.runs import Run
from eddycat.catalog.store import Rows
from eddycat.explain.calibration import Calibration, calibrate
from eddycat.explain.estimators import shapley
from eddycat.explain.explainer import Explainer, outcome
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
        # A snapshot with hardly a structure would show no bias, whatever the model.
        game = max(map(games, snapshots[:3]), key=lambda game: game.energies.sum())
        return calibrate(game, tolerance=explainer.tolerance, seed=explainer.seed)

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
