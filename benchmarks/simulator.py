"""The simulator's statistics beside those of an independent code.

    python benchmarks/simulator.py FOLDER PROFILES.csv

The CSV has y from -1 to 1, u_mean_plus, u_rms_plus, v_rms_plus, w_rms_plus and uv_plus, for
Re_τ = 125 in a box of 2π x 2 x π. A simulation in FOLDER is continued, not repeated.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import eddycat
from harness import show


def figures(y, mean, rms, uv):
    def peak(profile):
        return ((profile + profile[::-1]) / 2).max()

    return {
        "bulk U⁺": np.trapezoid(mean, y) / 2,
        "centre U⁺": peak(mean),
        **{f"peak {name}′": peak(profile) for name, profile in zip("uvw", rms, strict=True)},
        "peak −uv": peak(np.sign(y) * uv),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("profiles", type=Path)
    parser.add_argument("--snapshots", type=int, default=1200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    files = eddycat.simulate(arguments.folder, snapshots=arguments.snapshots, seed=arguments.seed)
    with TemporaryDirectory() as scratch:
        series = eddycat.ingest(files, into=scratch).series
    y, statistics = series.grid.y.points / 125 - 1, series.statistics
    mean, uv = statistics.mean[0].ravel(), statistics.uv.ravel()
    ours = figures(y, mean, statistics.rms.squeeze(), uv)

    table = np.genfromtxt(arguments.profiles, delimiter=",", names=True)
    rms = [table[f"{name}_rms_plus"] for name in "uvw"]
    theirs = figures(table["y"], table["u_mean_plus"], rms, table["uv_plus"])
    rows = [
        {
            "": name,
            "eddycat": f"{ours[name]:.3f}",
            "reference": f"{theirs[name]:.3f}",
            "difference": f"{ours[name] / theirs[name] - 1:+.1%}",
        }
        for name in ours
    ]
    show(f"{len(files)} snapshots", rows)
    stress = np.polynomial.Chebyshev.fit(y, mean, len(y) - 1).deriv()(y) / 125 - uv
    print(f"\nThe total shear stress is linear to {abs(stress + y).max():.3f}.")


if __name__ == "__main__":
    main()
