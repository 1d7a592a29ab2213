"""Structures defined by SHAP itself: pointwise values, thresholded by the paper's equation 4.

The threshold needs the rms over all explained snapshots, so their fields wait on disk until every
one is known.
"""

import shutil
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.jobs import missing, run_job
from eddycat.catalog.kinds import SEGMENT_TABLES, VALUE_TABLES
from eddycat.catalog.runs import Run, digest
from eddycat.catalog.store import Rows
from eddycat.catalog.workers import each
from eddycat.errors import EddycatError
from eddycat.explain.explainer import Explainer, outcome
from eddycat.explain.game import Game
from eddycat.explain.pointwise import calibrate_pointwise, pointwise
from eddycat.files import replacing
from eddycat.flow.grid import Field, Floats
from eddycat.ingest.families import Classes, Family
from eddycat.ingest.hole import Hole, choose_hole
from eddycat.ingest.overlap import update_overlap
from eddycat.ingest.segment import segment_snapshots


def find_shap_structures(
    explainer: Explainer, snapshots: Sequence[int], *, hole: Hole, keep_fields: bool
) -> tuple[Run, int]:
    """Store the `shap` family and its values. Returns their run, and the snapshots done now."""
    catalog = explainer.catalog
    source = Run("pointwise", "shap", catalog.series_run.id, explainer.settings)
    small_below = catalog.family_run("q").settings["small_below"]
    # The rms is over these very snapshots, so another choice of them makes another run.
    request = {"fields": source.id, "snapshots": list(snapshots), "small_below": small_below}
    request["asked"] = hole
    kept = catalog.fields_folder(source.id)
    scratch = catalog.path / "scratch" / digest([source.id, list(snapshots)])
    files = {s: kept / f"{s}.npz" for s in snapshots}
    files = {s: f if keep_fields or f.exists() else scratch / f.name for s, f in files.items()}

    def finished() -> Run | None:
        """The run that an earlier call, or one beside this one, has made of the same request."""
        for done in catalog.runs.finished("structures"):
            if done.settings.items() >= request.items():
                explained = _explain_run(explainer, done)
                lacking = missing(catalog.store, done, SEGMENT_TABLES, snapshots)
                if lacking or missing(catalog.store, explained, VALUE_TABLES, snapshots):
                    continue
                with catalog.runs.running(done), catalog.runs.running(explained):
                    return explained  # nothing is missing, but they become the current runs again
        return None

    lacks_fields = keep_fields and not all(file.exists() for file in files.values())
    explained, new = None if lacks_fields else finished(), 0
    if explained is None:
        try:
            explained, new = _find(explainer, source, files, request), len(snapshots)
        except FileNotFoundError:  # the same job, run twice at once, has ended and cleared up
            if (explained := finished()) is None:
                raise
    shutil.rmtree(scratch, ignore_errors=True)
    update_overlap(catalog)
    return explained, new


def _find(
    explainer: Explainer, source: Run, files: dict[int, Path], request: dict[str, Any]
) -> Run:
    catalog, snapshots = explainer.catalog, list(files)
    with catalog.runs.running(source):
        _write_fields(explainer, source, files)
    family = _family(catalog, files)
    chosen, store_sweep = choose_hole(
        request["asked"],
        catalog.series,
        family,
        snapshots,
        small_below=request["small_below"],
        sweep=True,
    )
    run = Run("structures", family.name, catalog.series_run.id, request | {"hole": chosen})
    explained = _explain_run(explainer, run)

    def sums(snapshot: int) -> Sequence[Rows]:
        labels = catalog.stretches(snapshot, run).to_array(catalog.series.grid.shape).ravel()
        with np.load(files[snapshot]) as stored:
            values, change = stored["values"].sum(axis=0, dtype=np.float64), stored["change"]
            row = {name: stored[name].item() for name in stored.keys() - {"values", "change"}}
        shap, error = (np.bincount(labels, field.ravel()) for field in (values, change))
        return {"structure_id": np.arange(len(shap)), "shap": shap, "shap_error": abs(error)}, row

    with catalog.runs.running(run), catalog.runs.running(explained):
        store_sweep(catalog, run)
        segment_snapshots(catalog, run, catalog.series, family, snapshots)
        run_job(catalog.store, explained, VALUE_TABLES, snapshots, sums, title="Summing")
    return explained


def _explain_run(explainer: Explainer, structures: Run) -> Run:
    return Run("explain", structures.name, structures.id, explainer.settings)


def _write_fields(explainer: Explainer, run: Run, files: dict[int, Path]) -> None:
    todo = [snapshot for snapshot, file in files.items() if not file.exists()]
    if not todo:
        return
    catalog, series = explainer.catalog, explainer.catalog.series
    needed = 4 * (series.components + 1) * int(np.prod(series.grid.shape)) * len(todo)
    if needed > (free := shutil.disk_usage(catalog.path).free):
        raise EddycatError(
            f"The pointwise fields need {needed / 1e9:,.1f} GB in {catalog.path} while the job "
            f"runs, but its disk has {free / 1e9:,.1f} GB free. Choose fewer --snapshots."
        )
    tolerance = explainer.tolerance
    half = explainer.calibration(
        run, lambda: calibrate_pointwise(explainer.game(todo[0]), tolerance=tolerance)
    ).half_precision

    def write(game: Game) -> None:
        found = pointwise(game, tolerance=tolerance, half=half)
        row = outcome(game, found.relative_error, found.stopped, found.passes)
        with replacing(files[game.snapshot]) as draft, draft.open("wb") as file:
            np.savez(file, values=found.values, change=found.change, **row)

    list(each(write, todo, title="Explaining", load=explainer.game))


def _family(catalog: Catalog, files: dict[int, Path]) -> Family:
    """√Σq² > H √Σq′², with q′ the rms of q over valid vectors, and no split by sign."""
    grid = catalog.series.grid

    def magnitude(snapshot: int) -> Floats:
        with np.load(files[snapshot]) as stored:
            size: Floats = np.linalg.norm(stored["values"].astype(np.float64), axis=0)
        return size

    def criterion(snapshot: int, _rows: slice, _velocity: list[Field]) -> tuple[Field, Classes]:
        field = magnitude(snapshot).astype(np.float32)
        return field, np.ones(field.shape, np.uint8)

    def sums(snapshot: int) -> Floats:
        squares = np.mean(magnitude(snapshot) ** 2, axis=grid.homogeneous, keepdims=True)
        valid = ~np.isnan(catalog.fluctuations(snapshot)[0]) if grid.may_be_masked else 1
        return np.stack(np.broadcast_arrays(squares, valid))

    squares, valid = reduce(np.add, each(sums, list(files), title="Scaling"))
    return Family("shap", criterion, np.sqrt(squares / np.maximum(valid, 1)), grid, margin=None)
