"""Kill ingest, train and explain with SIGKILL at random moments, while a reader queries.

    python benchmarks/faults.py FOLDER --kills 100

Each round builds a catalog from nothing, and runs each job again until it ends by itself. The jobs
are forked with their libraries loaded, so that the kills fall on work and not on imports. It exits
with an error if a query failed, a row was lost or doubled, or the result is not the clean run's.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path

import h5py

import eddycat
from harness import timed

SIMULATED = 20
COUNTS = "SELECT snapshot, count(*), count(DISTINCT structure_id) FROM structures GROUP BY ALL"
OTHER_QUERIES = ("FROM class_shares", "FROM prediction_errors", "FROM uv_by_class", "FROM runs")
STRUCTURES = "SELECT * EXCLUDE (shap, shap_error, shap_per_volume) FROM structures ORDER BY ALL"
VALUES = """SELECT model, snapshot, structure_id, CASE WHEN model = 'advection' THEN shap END
            FROM attributions ORDER BY ALL"""


def work(job, folder, catalog):
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    if job == "ingest":
        eddycat.ingest(folder / "series", into=catalog, dt_plus=5)
    elif job == "train":
        eddycat.train(catalog, minutes=0.03)
    else:
        eddycat.explain(catalog, model="advection")
        eddycat.explain(catalog, snapshots="-5:", tolerance=0.5)


def read(catalog, expected, stop, reports):
    """Every snapshot that a query shows must be whole."""
    queries, faults = 0, []
    while not stop.wait(0.02):
        if (catalog / "eddycat.json").exists():
            try:
                opened = eddycat.open(catalog)
                if partial := set(opened.sql(COUNTS).rows()) - expected:
                    faults.append(f"a snapshot is not whole: {min(partial)}")
                opened.sql(OTHER_QUERIES[queries // 2 % len(OTHER_QUERIES)])
            except Exception as error:
                faults.append(f"a query failed: {error}")
            queries += 2
    reports.put((queries, faults))


def attempt(context, job, folder, catalog, seconds):
    """Whether the job had to be killed."""
    process = context.Process(target=work, args=(job, folder, catalog))
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    if process.exitcode > 0:
        sys.exit(f"{job} failed by itself:\n{(folder / 'log').read_text()[-2000:]}")
    return process.exitcode < 0


def differences(catalog, clean):
    for query in (STRUCTURES, VALUES, "SELECT * EXCLUDE (run) FROM stored_uv_rows ORDER BY ALL"):
        if not eddycat.sql(catalog, query).equals(eddycat.sql(clean, query)):
            yield f"not as in the clean run: {query}"
    yield from eddycat.check(catalog, inputs=False).problems


def write_series(folder, count):
    eddycat.simulate(folder / "flow", grid=(16, 17, 12), snapshots=SIMULATED, spin_up=0.5)
    simulated = sorted((folder / "flow").glob("*.h5*"))
    (folder / "series").mkdir()
    for i in range(count):
        copy = shutil.copy(simulated[i % SIMULATED], folder / "series" / f"flow.{i}.h5")
        with h5py.File(copy, "r+") as file:
            file.attrs["time_plus"] = 5.0 * i


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--snapshots", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folder, rng = options.folder, random.Random(options.seed)
    write_series(folder, options.snapshots)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["eddycat.ingest.job", "eddycat.explain.job", "torch._dynamo"])
    attempt(context, "ingest", folder, folder / "warm-up", None)  # numba may have to compile

    clean = folder / "clean"
    seconds = {
        job: timed(lambda: attempt(context, job, folder, clean, None))[0]  # noqa: B023
        for job in ("ingest", "train", "explain")
    }
    expected = set(eddycat.sql(clean, COUNTS).rows())
    kills, queries, faults, rounds = Counter(), 0, [], 0
    while kills.total() < options.kills:
        catalog, stop, reports = folder / f"round-{rounds}", context.Event(), context.Queue()
        context.Process(target=read, args=(catalog, expected, stop, reports), daemon=True).start()
        for job, whole in seconds.items():
            for _ in range(min(4, -(-options.kills // len(seconds)))):
                if not attempt(context, job, folder, catalog, rng.uniform(0, whole)):
                    break
                kills[job] += 1
            attempt(context, job, folder, catalog, None)
        stop.set()
        asked, failed = reports.get()
        queries, rounds = queries + asked, rounds + 1
        faults += [*failed, *differences(catalog, clean)]
    print(f"{kills.total()} kills {dict(kills)} in {rounds} rounds, {queries} queries")
    print(f"{len(faults)} faults", *faults[:20], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
