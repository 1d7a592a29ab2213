"""The study of Cremades et al., from the simulation to the report.

    python benchmarks/reproduce.py FOLDER

FOLDER gets three catalogs, a report on each, and `findings.md`. After an interrupt, the same
command goes on. docs/reproduction.md has the design and our results.
"""

import argparse
import math
import multiprocessing
import os
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import torch
from findings import LAGS, LOSSES, write_findings

import eddycat
from eddycat.flow.series import TEST_SHARE
from harness import machine

RE_TAU = 125


@dataclass(frozen=True)
class Study:
    folder: Path
    grid: tuple[int, int, int] = (64, 65, 48)
    box: tuple[float, float] = (2 * math.pi, math.pi)
    spin_up: float = 10
    architecture: str = "residual"
    minutes: float = 8
    # Class shares stay correlated for some 200 viscous times, so their intervals need a long test
    # block, of which one snapshot in 27 is worth explaining.
    snapshots: int = 3200
    test_share: float = 0.8
    explained: int = 96
    fine_snapshots: int = 1200

    def simulate(self, name, **options):
        flow = {"re_tau": RE_TAU, "grid": self.grid, "box": self.box, "spin_up": self.spin_up}
        return eddycat.simulate(self.folder / name, **flow, **options)

    def sample(self, catalog, count, test_share=TEST_SHARE):
        """Evenly spaced test snapshots, short of the last, which have nothing to predict."""
        test = eddycat.open(catalog).series.split(test_share).test
        return np.unique(np.linspace(test[0], test[-1] - max(LAGS), count).round().astype(int))


def simulate_channel(study):
    files = study.simulate("flow", snapshots=study.snapshots)
    eddycat.ingest(files, into=study.folder / "channel", percolation=True)


def train_channel(study):
    options = {"architecture": study.architecture, "test_share": study.test_share}
    eddycat.train(study.folder / "channel", name="unet", minutes=study.minutes, **options)


def explain_channel(study, loss):
    catalog = study.folder / "channel"
    chosen = study.sample(catalog, study.explained, study.test_share)
    eddycat.explain(catalog, model="advection", loss=loss, snapshots=chosen)
    eddycat.explain(catalog, model="unet", loss=loss, snapshots=chosen)
    eddycat.explain(
        catalog, model="unet", loss=loss, snapshots=chosen[::3], shifted=True, deletion=True
    )


def explain_lags(study):
    """The same snapshots of a second, finely sampled flow, under a network for each lag."""
    files = study.simulate("fine-flow", snapshots=study.fine_snapshots, dt_plus=1, seed=1)
    catalog = eddycat.ingest(files, into=study.folder / "lags")
    chosen = study.sample(catalog, study.explained // 4)
    for lag in LAGS:
        options = {"architecture": study.architecture, "minutes": study.minutes / 3}
        eddycat.train(catalog, name=f"lag{lag}", lag=lag, **options)
        eddycat.explain(catalog, model=f"lag{lag}", loss="points", snapshots=chosen)


def explain_planes(study):
    """What PIV would see: u and v in one x-y plane, whose ends are open."""
    planes = {"u": [], "v": []}
    for path in sorted((study.folder / "flow").glob("channel.*.h5")):
        with h5py.File(path) as file:
            y = file["y"][:]
            for name, frames in planes.items():
                frames.append(file[name][:, 0, :])
    x = np.linspace(0, study.box[0], study.grid[0], endpoint=False)
    catalog = eddycat.ingest(
        {"x": x, "y": y} | {name: np.stack(frames) for name, frames in planes.items()},
        into=study.folder / "planes",
        order="tyx",
        periodic="none",
        walls="both",
        u_tau=1,
        nu=1 / RE_TAU,
        dt_plus=5,
    )
    eddycat.train(catalog, name="unet", minutes=study.minutes / 4, test_share=study.test_share)
    chosen = study.sample(catalog, 4 * study.explained, study.test_share)
    for method in ("fast", "pointwise"):
        eddycat.explain(catalog, method=method, loss="points", snapshots=chosen)


def stage(work, study, *arguments):
    """Two stages at once cannot share a terminal, so each has a log."""
    name = "-".join([work.__name__.replace("_", "-"), *arguments])
    log = study.folder / "logs" / f"{name}.txt"
    print(f"{name}: started, see {log}", flush=True)
    began = time.monotonic()
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
        work(study, *arguments)
    print(f"{name}: done in {(time.monotonic() - began) / 60:.1f} min", flush=True)


def run(study):
    # Two stages on half the cores each get more done than one after the other on all.
    lanes = 1 if torch.cuda.is_available() else 2
    os.environ["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // lanes))
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    with ProcessPoolExecutor(lanes, multiprocessing.get_context("spawn")) as pool:

        def start(work, *arguments):
            return pool.submit(stage, work, study, *arguments)

        simulated, lags = start(simulate_channel), start(explain_lags)
        simulated.result()
        trained, planes = start(train_channel), start(explain_planes)
        trained.result()
        for job in (lags, planes, *[start(explain_channel, loss) for loss in LOSSES]):
            job.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--small", action="store_true", help="the CPU's study, even on a GPU")
    parser.add_argument("--trial", action="store_true", help="try every stage in a minute or two")
    asked = parser.parse_args()
    study = Study(asked.folder.expanduser())
    if asked.trial:
        flow = {"grid": (24, 25, 16), "box": (1.25 * math.pi, 0.6 * math.pi), "spin_up": 2}
        study = replace(study, **flow, minutes=0.05, snapshots=100, explained=4, fine_snapshots=60)
    elif torch.cuda.is_available() and not asked.small:
        study = replace(study, grid=(192, 201, 96), architecture="paper")

    (study.folder / "logs").mkdir(parents=True, exist_ok=True)
    files = study.snapshots + study.fine_snapshots - len(list(study.folder.glob("*flow/*.h5")))
    needed, free = 12 * math.prod(study.grid) * files, shutil.disk_usage(study.folder).free
    if needed > free:
        sys.exit(
            f"error: the snapshots need {needed / 1e9:,.0f} GB, but {study.folder} has "
            f"{free / 1e9:,.0f} GB free. Use a folder on a larger disk."
        )
    began = time.monotonic()
    try:
        run(study)
        write_findings(study.folder)
    except eddycat.EddycatError as error:
        sys.exit(f"error: {error}")
    print(f"{(time.monotonic() - began) / 60:.0f} min on {machine()}")


if __name__ == "__main__":
    main()
