"""Structures defined by SHAP itself: pointwise values, thresholded by the paper's equation 4.

The threshold needs the rms over all explained snapshots, so their fields wait on disk until every
one is known.
"""

import shutil
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.jobs import read_ahead, run_job
from eddycat.catalog.runs import Run, digest
from eddycat.catalog.store import Rows
from eddycat.errors import EddycatError
from eddycat.explain.explainer import VALUE_TABLES, Explainer, outcome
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

    all_kept = all(file.exists() for file in files.values())
    for done in catalog.runs.finished("structures"):
        if done.settings.items() >= request.items() and (all_kept or not keep_fields):
            explained = _explain_run(explainer, done)
            with catalog.runs.running(done), catalog.runs.running(explained):
                pass  # nothing is missing, but they become the current runs again
            update_overlap(catalog)
            return explained, 0

    with catalog.runs.running(source):
        _write_fields(explainer, source, files)
    family = _family(catalog, files)
    chosen, store_sweep = choose_hole(
        hole, catalog.series, family, snapshots, small_below=small_below, sweep=True
    )
    run = Run("structures", family.name, catalog.series_run.id, request | {"hole": chosen})
    explained = _explain_run(explainer, run)

    def sums(snapshot: int) -> Sequence[Rows]:
        labels = catalog.stretches(snapshot, run).to_array(family.grid.shape).ravel()
        with np.load(files[snapshot]) as stored:
            values, change = stored["values"].sum(axis=0, dtype=np.float64), stored["change"]
            row = {name: stored[name].item() for name in stored.keys() - {"values", "change"}}
        shap, error = (np.bincount(labels, field.ravel()) for field in (values, change))
        return {"structure_id": np.arange(len(shap)), "shap": shap, "shap_error": abs(error)}, row

    with catalog.runs.running(run), catalog.runs.running(explained):
        store_sweep(catalog, run)
        segment_snapshots(catalog, run, catalog.series, family, snapshots)
        run_job(catalog.store, explained, VALUE_TABLES, snapshots, sums, title="Summing")
    if scratch.exists():
        shutil.rmtree(scratch)
    update_overlap(catalog)
    return explained, len(snapshots)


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
    with progress.bar("Explaining", len(todo)) as update:
        for done, game in enumerate(read_ahead(explainer.game, todo), 1):
            found = pointwise(game, tolerance=tolerance, half=half)
            row = outcome(game, found.relative_error, found.stopped, found.passes)
            with replacing(files[game.snapshot]) as draft, draft.open("wb") as file:
                np.savez(file, values=found.values, change=found.change, **row)
            update(done, f"{done} of {len(todo)}")


def _family(catalog: Catalog, files: dict[int, Path]) -> Family:
    """√Σq² > H √Σq′², with q′ the rms of q over valid vectors, and no split by sign."""
    grid = catalog.series.grid

    @lru_cache(maxsize=1)
    def magnitude(snapshot: int) -> Floats:
        with np.load(files[snapshot]) as stored:
            size: Floats = np.linalg.norm(stored["values"].astype(np.float64), axis=0)
        return size

    def criterion(snapshot: int, rows: slice, _velocity: list[Field]) -> tuple[Field, Classes]:
        field = magnitude(snapshot)[rows].astype(np.float32)
        return field, np.ones(field.shape, np.uint8)

    squares = (np.mean(magnitude(s) ** 2, axis=grid.homogeneous, keepdims=True) for s in files)
    valid = (~np.isnan(catalog.fluctuations(s)[0]) if grid.may_be_masked else 1 for s in files)
    return Family("shap", criterion, np.sqrt(sum(squares) / np.maximum(sum(valid), 1)), grid)
