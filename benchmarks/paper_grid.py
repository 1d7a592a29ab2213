"""The paper's U-net on the paper's grid, from simulation to SHAP values. It needs a GPU.

python benchmarks/paper_grid.py FOLDER
"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch

import eddycat
from eddycat.catalog.database import fetch
from eddycat.explain import Game
from eddycat.explain.memory import pass_bytes
from harness import machine, show, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--grid", type=int, nargs=3, default=(192, 201, 96))
    parser.add_argument("--snapshots", type=int, default=40)
    parser.add_argument("--spin-up", type=float, default=3.0)
    parser.add_argument("--minutes", type=float, default=1.0)
    options = parser.parse_args()

    fields = options.folder / "fields"
    flow = {"grid": tuple(options.grid), "snapshots": options.snapshots, "spin_up": options.spin_up}
    simulating, _ = timed(lambda: eddycat.simulate(fields, **flow))
    catalog = eddycat.ingest(fields, into=options.folder / "catalog")
    eddycat.train(catalog, architecture="paper", minutes=options.minutes)
    show("Test errors", fetch(catalog.path, "FROM prediction_errors"))

    # The first snapshot pays for the calibration, which the rest of the run reuses.
    first, *rest = catalog.series.split().test[:-1]
    timed(lambda: eddycat.explain(catalog, snapshots=f"{first}:{first + 1}"))
    explaining, _ = timed(lambda: eddycat.explain(catalog))
    show("Snapshots", fetch(catalog.path, "FROM explanations"))
    show("Calibration", fetch(catalog.path, "FROM stored_calibrations"))

    game = Game(catalog, first)
    forward, _ = timed(lambda: game(np.ones((10, game.players))))
    passes = 2 * game.players + 2048
    intervals = options.snapshots - 1 + math.ceil(25 * options.spin_up)
    print(f"\n{machine()}, {options.grid} points")
    print(f"simulate: {simulating / intervals:.2f} s for 5 viscous times")
    print(f"explain: {explaining / len(rest):.2f} s a snapshot, reading and writing included")
    print(f"kernel SHAP's {passes} forward passes would take {passes * forward / 10:.0f} s")
    if game.model.device.type == "cuda":
        estimate = pass_bytes(game.model.predictor.design, game.grid, gradient=True)
        peak = torch.cuda.max_memory_allocated()
        print(f"memory: {peak / 1e9:.1f} GB at the peak, {estimate / 1e9:.1f} GB estimated")


if __name__ == "__main__":
    main()
