"""What a catalog holds, in a few lines."""

import json
import os
from collections.abc import Iterator
from html import escape
from pathlib import Path

from eddycat.catalog import folder
from eddycat.catalog.database import fetch
from eddycat.catalog.views import views


def info(catalog: str | os.PathLike[str]) -> str:
    """Describe a catalog: its flow, structures, models and explanations."""
    calls = ", ".join(view.call for view in views().values() if view.call)
    lines = [*describe(folder.locate(catalog)), ("views", calls)]
    return "\n".join(f"{title:<12}{text}" for title, text in lines)


def describe(root: Path) -> list[tuple[str, str]]:
    return [("catalog", str(root)), *_flow(root), *_results(root), *_closures(root)]


def as_html(root: Path) -> str:
    cell = 'style="text-align: left; padding: 2px 12px 2px 0"'
    rows = (
        f"<tr><th {cell}>{t}</th><td {cell}>{escape(text)}</td></tr>" for t, text in describe(root)
    )
    return f"<table>{''.join(rows)}</table>"


def _flow(root: Path) -> Iterator[tuple[str, str]]:
    found = fetch(
        root,
        """SELECT settings, (SELECT count(*) FROM snapshots) AS snapshots
           FROM runs WHERE current AND kind = 'series'""",
    )
    if not found:
        yield "snapshots", "none yet: run `eddycat ingest`"
        return
    settings = json.loads(found[0]["settings"])
    grid, scales = settings["grid"], settings["scales"]
    unit = {"wall units": "viscous times", "SI units": "s"}.get(settings["units"], "time units")
    apart = f"{scales['dt_plus']:g} {unit} apart" if scales["dt_plus"] else "time step unknown"
    yield "snapshots", f"{found[0]['snapshots']:,}, {apart}"
    sizes = [len(grid[axis]["points"]) for axis in "xyz"]
    points = " x ".join(str(size) for size in sizes if size > 1)
    periodic = " and ".join(axis for axis in "xz" if grid[axis]["period"])
    walls = [side for side in ("lower", "upper") if grid[f"{side}_wall"] is not None]
    walled = "two walls" if len(walls) == 2 else f"one wall ({walls[0]})" if walls else "no wall"
    box = (
        ", in a box of {:.4g} by {:.4g} half-heights".format(*scales["box"])
        if scales["box"]
        else ""
    )
    yield "grid", f"{points} points, {walled}" + f", periodic in {periodic}" * bool(periodic) + box
    known = [
        f"{name} {scales[name.lower()]:g}"
        for name in ("Re_tau", "u_tau", "nu")
        if scales[name.lower()]
    ]
    yield "scales", ", ".join(known) or settings["units"]


def _closures(root: Path) -> Iterator[tuple[str, str]]:
    query = "SELECT name FROM runs WHERE current AND kind IN ('case', 'field') ORDER BY name"
    if cases := fetch(root, query):
        yield "cases", ", ".join(row["name"] for row in cases)


def _results(root: Path) -> Iterator[tuple[str, str]]:
    runs = fetch(
        root,
        """SELECT kind, name, settings, finished, found.*, scored.*, explained.*
           FROM runs
           LEFT JOIN (SELECT run, count(*) AS segmented, sum(structures) AS structures
                      FROM stored_segmentations GROUP BY run) AS found USING (run)
           LEFT JOIN (SELECT run, list(error ORDER BY component) AS errors
                      FROM stored_prediction_errors
                      WHERE model NOT IN ('persistence', 'advection')
                      GROUP BY run) AS scored USING (run)
           LEFT JOIN (SELECT run, count(*) AS explained, median(relative_error) AS error
                      FROM stored_explanations GROUP BY run) AS explained USING (run)
           WHERE current AND kind IN ('structures', 'model', 'explain')
           ORDER BY kind DESC, name""",
    )
    for run in runs:
        settings = json.loads(run["settings"])
        if run["kind"] == "structures":
            title = "structures"
            text = f"{run['structures'] or 0:,} in {run['segmented'] or 0:,} snapshots"
            text += f" at H = {settings['hole']:.3g}"
        elif run["kind"] == "model":
            title = "model"
            text = "{architecture} U-net, {minutes:g} min, lag {lag}".format(**settings)
            if run["errors"]:
                text += ", test errors " + ", ".join(f"{e or 0:.2%}" for e in run["errors"])
        else:
            title = "explained"
            text = f"{run['explained'] or 0:,} snapshots, "
            text += "model {model}, method {method}, loss {loss}".format(**settings)
            text += f", median relative error {run['error'] or 0:.2%}"
        yield title, f"{run['name']}: {text}{'' if run['finished'] else ' (unfinished)'}"
