"""Every view on a large catalog, made by repeating the rows of a small explained one.

python benchmarks/views.py CATALOG OUT [--snapshots 6000] [--structures 2000000]
"""

import argparse
import multiprocessing
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

import eddycat
from eddycat.catalog import schema
from eddycat.catalog.store import as_arrow
from eddycat.catalog.stored_series import save_series
from eddycat.catalog.views import views
from harness import machine, show, timed

PART = 60
BY_SNAPSHOT = [table for table in schema.TABLES if "snapshot" in [c.name for c in table.columns]]


def enlarge(source, out, snapshots, structures, *, none_small):
    """Each new snapshot repeats an explained one, with its sizes and values jittered."""
    small = eddycat.open(source)
    models = small.sql("SELECT DISTINCT snapshot FROM explanations WHERE family = 'q' ORDER BY 1")
    models = models["snapshot"].to_list()
    large = eddycat.open(shutil.copytree(source, out))
    series, rng = small.series, np.random.default_rng(0)
    last = series.snapshots[-1]
    added = range(len(series), snapshots)
    records = [
        replace(series.snapshots[models[s % len(models)]], frame=last.frame + s) for s in added
    ]
    save_series(
        large.store, small.series_run, replace(series, snapshots=[*series.snapshots, *records])
    )
    found = small.sql("SELECT count(*) FROM structures WHERE family = 'q'").item()
    q_runs = set(small.sql("FROM runs WHERE name = 'q'")["run"])
    for table in BY_SNAPSHOT:
        runs = [folder.name for folder in (small.path / table.name).iterdir()]
        for run in runs if table is not schema.SNAPSHOTS else []:
            if run not in q_runs or not small.store.contents(table, run).keys() >= set(models):
                continue
            rows = {model: small.store.read(table, run, model) for model in models}
            if none_small and table is schema.STRUCTURES:
                rows = {s: each | {"small": each["small"] & False} for s, each in rows.items()}
            # No view reads labels, so a very long series does without most of them.
            for start in added[: 6000 if table is schema.LABELS else None : PART]:
                part = {
                    s: rows[models[s % len(models)]]
                    for s in range(start, min(start + PART, snapshots))
                }
                if table in (schema.STRUCTURES, schema.ATTRIBUTIONS, schema.TRACK_STEPS):
                    count = -(-(structures - found) // len(added))
                    part = {s: resized(each, count, rng) for s, each in part.items()}
                if table in (schema.TRACK_STEPS, schema.TRACKS):
                    laps = {s: 10**9 * (1 + s // len(models)) for s in part}
                    part = {s: r | {"track_id": r["track_id"] + laps[s]} for s, r in part.items()}
                keyed = {s: {**each, "run": run, "snapshot": s} for s, each in part.items()}
                large.store.publish(
                    [table], run, {s: [as_arrow(table, r)] for s, r in keyed.items()}
                )


def resized(rows, count, rng):
    first = rows["structure_id"][0]
    picks = np.concatenate(
        [
            np.zeros(1 - first, int),
            1 - first + np.arange(count) % (len(rows["snapshot"]) - 1 + first),
        ]
    )
    jitter = rng.lognormal(0, 0.05, len(picks))
    rows = {
        name: v[picks] * jitter if v.dtype.kind == "f" else v[picks] for name, v in rows.items()
    }
    return rows | {"structure_id": first + np.arange(len(picks))}


def measure(path, query):
    """The median of three, in a process of its own."""
    catalog = eddycat.open(path)
    seconds = np.median([timed(lambda: catalog.sql(query))[0] for _ in range(3)])
    return seconds, int(
        re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    ) / 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--snapshots", type=int, default=6000)
    parser.add_argument("--structures", type=int, default=2_000_000)
    parser.add_argument("--none-small", action="store_true", help="the worst case")
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    if not options.out.exists():
        enlarge(
            options.catalog,
            options.out,
            options.snapshots,
            options.structures,
            none_small=options.none_small,
        )
    # These have a row for each structure, so they are asked for an aggregate.
    long = ("attributions", "importance", "q_events", "structure_regions", "structures")
    long += ("q_values", "links", "tracks", "track_paths")
    rows = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, view in views().items():
            if view.call and name in (options.only or views()):
                select = "SELECT max(COLUMNS('shap|importance|type|region|track_id|kind')) " * (
                    name in long
                )
                seconds, peak = pool.apply(measure, (options.out, f"{select}FROM {view.call}"))
                rows.append({"view": name, "seconds": f"{seconds:.2f}", "MB": f"{peak:.0f}"})
    counts = "SELECT count(*), count(*) FILTER (NOT small) FROM structures WHERE family = 'q'"
    title = "{:,} Q events, of which {:,} are not small".format(
        *eddycat.sql(options.out, counts).row(0)
    )
    show(f"{title}; {machine()}", rows)


if __name__ == "__main__":
    main()
