"""Each job as a command and as a function, for `interfaces.py`.

A floor is either other code that does the least that the job must, or the part of the job's own
time that is spent inside the library calls which it cannot do without.
"""

import sys
import time
import zlib
from collections import deque
from contextlib import ExitStack
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import h5py
import numpy as np
import polars as pl

import eddycat
from eddycat.errors import flag
from harness import command, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from closure_cases import duct_table, write_profile

NEWTON = "Newton's method", "eddycat.closure.rans.channel.find_root"
NETWORK = "the U-net's passes", "eddycat.explain.unet.UNet.forward", "torch.autograd.grad"
QUERIES = "its queries", "eddycat.catalog.catalog.Catalog.sql"


class Bench:
    """Commands and functions each have a catalog, so that neither finds its work done."""

    def __init__(self, folder):
        self.folder, self.rows = folder, []

    def time(self, job, floor, *arguments, title="", **options):
        """CAT stands for the catalog. `floor` is a title, then a function or names to time."""
        words = [*job.split(), *arguments]
        for name, value in options.items():
            words += [flag(name), *([] if value is True else np.ravel(value))]
        by_command = command(*(self._placed(word, "command") for word in words)).seconds

        function = reduce(getattr, job.split(), eddycat)
        arguments = [self._placed(word, "python") for word in arguments]
        options = {name: self._placed(value, "python") for name, value in options.items()}
        what, *parts = floor
        inside = []
        with ExitStack() as patches:
            for name in (part for part in parts if isinstance(part, str)):
                patches.enter_context(_clocked(name, inside))
            in_python, _ = timed(partial(function, *arguments, **options))
        least = sum(inside) + sum(timed(part)[0] for part in parts if callable(part))
        seconds = {"command": by_command, "Python": in_python, "floor": least}
        self.rows.append({"": f"`{job}`{title}", **seconds, "the floor is": what})

    def _placed(self, word, side):
        is_path = isinstance(word, str) and word.startswith("CAT")
        return word.replace("CAT", str(self.folder / side)) if is_path else word


def _clocked(name, seconds):
    original = resolve_name(name)

    def clocked(*arguments, **options):
        began = time.perf_counter()
        result = original(*arguments, **options)
        seconds.append(time.perf_counter() - began)
        return result

    return patch(name, clocked)


def read(files):
    for path in files:
        with h5py.File(path) as file:
            velocity = np.array([file[name][()] for name in "uvw"])
        yield velocity


def over(files, work=len):
    return lambda: deque(map(work, read(files)), maxlen=0)


def structures(flow, folder, is_large):
    for module in ("ingest.job", "explain.job", "track.job", "app.report", "app.paraview"):
        import_module(f"eddycat.{module}")
    files, bench = sorted(flow.glob("*.h5")), Bench(folder)
    shape = next(read(files)).shape[1:]
    last = f"{len(files) - 5}:{len(files) - 1}"

    ffts = [f"torch.fft.{name}" for name in ("fft", "ifft", "rfft", "irfft")]
    grid = (96, 97, 72) if is_large else (36, 37, 28)
    bench.time("simulate", ("its FFTs", *ffts), "CAT-flow", grid=grid, snapshots=2, spin_up=0.08)
    sampled = files[: int(min(200, 20e6 / np.prod(shape)))]
    bench.time("inspect", ("reading its sample", over(sampled)), flow)
    bench.time("ingest", ("reading twice", over(files + files)), flow, into="CAT")
    slopes = "NumPy's gradient, once", over(files, partial(np.gradient, axis=(1, 2, 3)))
    families = {"families": "streak,vortex", "hole": "streak=3,vortex=0.02"}
    bench.time("ingest", slopes, flow, into="CAT", title=", streaks and vortices", **families)
    bench.time("track", ("reading labels", "eddycat.catalog.catalog.Catalog.stretches"), "CAT")
    minutes = 0.3 if is_large else 0.1
    bench.time(
        "train", ("its --minutes", "eddycat.explain.trainer.Trainer.fit"), "CAT", minutes=minutes
    )
    bench.time("explain", NETWORK, "CAT", snapshots=last)
    bench.time("explain", NETWORK, "CAT", snapshots=last, method="pointwise", title=", pointwise")
    bench.time("check", ("reading once", over(files)), "CAT")
    packing = "zlib on the velocity", over(files[:4], partial(zlib.compress, level=1))
    bench.time("export", packing, "CAT", out="CAT-paraview", snapshots=last)
    bench.time("report", QUERIES, "CAT", out="CAT.html")
    for job in ("info", "use", "prune"):
        bench.time(job, ("one query", partial(eddycat.sql, folder / "python", "FROM runs")), "CAT")
    return bench.rows


def closures(folder, is_large):
    """On profiles and ducts that SST makes with a planted error."""
    (cases := folder / "cases").mkdir()
    for re_tau in np.geomspace(230, 4100, 9 if is_large else 3).round().astype(int):
        write_profile(cases / f"channel-{re_tau}.csv", int(re_tau))
    for reynolds in (2700, 3900, 5600):
        table = duct_table(reynolds, cells=60 if is_large else 16)
        table.write_parquet(cases / f"duct-{reynolds}.parquet")

    def read_cases():
        return [getattr(pl, f"read_{path.suffix[1:]}")(path) for path in cases.iterdir()]

    bench, learner = Bench(folder), "eddycat.closure.stresses.learner.Learner"
    bench.time("closure add", ("reading, in Polars", read_cases), cases, into="CAT")
    bench.time("closure solve", NEWTON, re_tau=730, points=5000 if is_large else 200)
    bench.time("closure bound", NEWTON, "CAT")
    bench.time("closure calibrate", NEWTON, "CAT", method="map", test="channel-230")
    bench.time("closure invert", NEWTON, "CAT", test="channel-230")
    trees = "growing trees", "eddycat.closure.stresses.forest.fit"
    bench.time("closure learn", trees, "CAT", test="duct-3900")
    bench.time("closure apply", ("predicting", f"{learner}.predict"), "CAT", case="duct-2700")
    voting = "its forest", "eddycat.closure.stresses.markers.classify"
    bench.time("closure mark", voting, "CAT", test="duct-3900")
    solving = (
        "fitting and solving",
        "eddycat.closure.stresses.gp.fit",
        "eddycat.closure.jobs.duct.solve_with",
    )
    bench.time("closure duct", solving, "CAT", test="duct-3900")
    return bench.rows
