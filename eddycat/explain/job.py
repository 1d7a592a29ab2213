"""The `explain` job: give every structure its Shapley value for a model's prediction."""

from torch import nn

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job
from eddycat.catalog.database import fetch
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import SEGMENTATIONS
from eddycat.catalog.workers import hired
from eddycat.errors import (
    EddycatError,
    require_absent,
    require_choice,
    require_positive,
    require_seed,
)
from eddycat.explain.controls import deletion_curves, shifted_control
from eddycat.explain.estimators import ESTIMATORS
from eddycat.explain.explainer import Explainer
from eddycat.explain.game import LOSSES
from eddycat.explain.models import Model, load_model
from eddycat.explain.sampling import TOLERANCE
from eddycat.explain.shap_family import find_shap_structures
from eddycat.explain.structure_values import store_values
from eddycat.explain.training import shortfall
from eddycat.explain.travelling import load_for_workers
from eddycat.files import PathLike
from eddycat.flow.devices import explained_out_of_memory
from eddycat.flow.series import Snapshots
from eddycat.ingest.hole import Hole, parse_hole


def explain(
    catalog: PathLike,
    *,
    model: str | nn.Module | None = None,
    name: str | None = None,
    method: str = "fast",
    loss: str = "energy",
    snapshots: Snapshots | None = None,
    family: str = "q",
    tolerance: float = TOLERANCE,
    seed: int = 0,
    lag: int | None = None,
    shifted: bool = False,
    deletion: bool = False,
    hole: Hole | None = None,
    keep_fields: bool = False,
    device: str = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Catalog:
    """Explain a model's predictions, by default the last trained one's on its test snapshots.

    `model` is a stored model's name, `persistence`, `advection`, or any module that maps
    (batch, component, y, z, x) fluctuations in wall units to those `lag` steps later; its values
    are stored under `name`. `snapshots` is a slice, "START:STOP", or some numbers.
    `shifted` and `deletion` add the two controls. The method `pointwise` makes the `shap` family
    instead, at the threshold `hole`. Snapshots that are already explained are not done again.
    `workers` or a Dask `scheduler` share out the snapshots, and each worker takes its own GPU.
    """
    cat = for_a_job(catalog)
    require_choice("method", method, (*ESTIMATORS, "pointwise"))
    require_choice("loss", loss, LOSSES)
    require_positive(tolerance=tolerance)
    seed = require_seed(seed)
    hole = parse_hole(hole)
    if method == "pointwise":
        controls = {"shifted": shifted, "deletion": deletion}
        require_absent("for the methods other than pointwise", **controls, family=family != "q")
    else:
        require_absent("for --method pointwise", hole=hole, keep_fields=keep_fields)
    if name is not None and not isinstance(model, nn.Module):
        raise EddycatError("`name` is for a module of your own. Choose a stored one with `model`.")
    players = cat.family_run(family)
    if shifted and not cat.series.grid.homogeneous:
        raise EddycatError("--shifted moves structures along a periodic axis, and there is none.")
    gradient = method in ("fast", "pointwise")
    load = load_for_workers if scheduler or (workers or 1) > 1 else load_model
    loaded = load(cat, model, name=name, lag=lag, device=device, gradient=gradient)
    chosen = _choose(cat, loaded, players, snapshots)
    if loaded.run and (warning := shortfall(cat, loaded.run)):
        progress.note(warning)

    explainer = Explainer(cat, loaded, method, loss, family, float(tolerance), seed)
    with hired(workers, scheduler), explained_out_of_memory():
        if method == "pointwise":
            run, new = find_shap_structures(
                explainer, chosen, hole=hole or "auto", keep_fields=keep_fields
            )
        else:
            run = Run("explain", family, players.id, explainer.settings)
            with cat.runs.running(run):
                new = store_values(explainer, run, chosen, explainer.game, "Explaining")
        if shifted:
            shifted_control(explainer, run, chosen)
        if deletion:
            deletion_curves(explainer, run, chosen)
    _report(explainer, run, new)
    return open(catalog)


def _choose(catalog: Catalog, model: Model, players: Run, snapshots: Snapshots | None) -> list[int]:
    """Those of the snapshots asked for that have structures and a later snapshot to predict."""
    series = catalog.series
    asked = model.test if snapshots is None else series.choose(snapshots)
    segmented = catalog.store.contents(SEGMENTATIONS, players.id)
    chosen = sorted(
        s for s in asked if s in segmented and series.successor(s, model.lag) is not None
    )
    if not chosen:
        which = "test snapshot" if snapshots is None else "snapshot in that range"
        raise EddycatError(
            f"No {which} has both `{players.name}` structures and a later snapshot to predict. "
            f"{catalog.path} has snapshots 0:{len(series)}; choose others with --snapshots."
        )
    if model.run and (seen := len(set(chosen) - set(model.test))):
        progress.note(
            f"{progress.count(seen, 'snapshot')} of these lie outside the test block of "
            f"`{model.name}`. The views pool them with the test snapshots of the same run."
        )
    return chosen


def _report(explainer: Explainer, run: Run, new: int) -> None:
    (summary,) = fetch(
        explainer.catalog.path,
        f"""SELECT count(*) AS snapshots, median(relative_error) AS error,
                   count(*) FILTER (stopped = 'budget') AS short
            FROM stored_explanations WHERE run = '{run.id}'""",
    )
    work = f"{new:,} now" if new else "nothing was missing"
    progress.note(
        f"{explainer.catalog.path}: `{run.name}` structures explained under "
        f"`{explainer.model.name}` in {progress.count(summary['snapshots'], 'snapshot')} ({work}), "
        f"with a median relative error of {summary['error']:.2%}."
    )
    if summary["short"] and explainer.method != "kernel":
        remedy = " --method permutation has no bias." if explainer.method == "fast" else ""
        progress.note(
            f"In {progress.count(summary['short'], 'snapshot')} the budget ran out before the "
            f"tolerance of {explainer.tolerance:g} was met: mind `shap_error`.{remedy}"
        )
