"""Ingest on the paper's grid, beside plain scripts; and a percolation sweep beside one threshold.

    python benchmarks/ingest.py CATALOG

The catalog's first 24 snapshots are interpolated to 192 x 201 x 96 points and written as
uncompressed float32. Everything then runs on one core, with the files in the page cache.
"""

import argparse
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import cc3d
import h5py
import numpy as np
from scipy.interpolate import BarycentricInterpolator
from scipy.signal import resample
from skimage.measure import label, regionprops_table

import eddycat
from eddycat.flow.channel import chebyshev
from eddycat.flow.channel.snapshot_file import write_snapshot
from eddycat.ingest.families import q_events
from eddycat.ingest.percolation import percolate
from eddycat.ingest.segment import segment
from harness import command, machine, show, timed

NY, NZ, NX = 201, 96, 192
FEW, MANY = 24, 96
ROUNDS = 3
U_TAU = 0.06


def refine(catalog, folder):
    """`MANY` files on the paper's grid; past the 24th they are links to earlier ones."""
    series, y = catalog.series, chebyshev.points(NY)
    coarse_y = series.grid.y.points / series.scales.re_tau - 1
    along_y = BarycentricInterpolator(coarse_y, np.eye(len(coarse_y)))(y).astype(np.float32)
    files = [folder / f"fine.{i}.h5" for i in range(MANY)]
    for i, file in enumerate(files):
        if i >= FEW:
            file.hardlink_to(files[i % FEW])
            continue
        velocity = catalog.fluctuations(i) + series.statistics.mean.astype(np.float32)
        velocity = resample(resample(velocity, NZ, axis=2), NX, axis=3)
        velocity = (along_y @ velocity.reshape(3, -1, NZ * NX)).reshape(3, NY, NZ, NX)
        scales = {"re_tau": series.scales.re_tau, "u_tau": U_TAU, "box": series.scales.box}
        write_snapshot(file, U_TAU * velocity, y, **scales)
    return files


def read(file, names="uvw"):
    with h5py.File(file) as opened:
        return [opened[name][()] for name in names]


def plain_script(files, label_and_measure):
    """Statistics, labels and a few measures. It joins no seams and stores nothing."""
    sums = np.zeros((2, 3, NY))
    for file in files:
        for i, component in enumerate(read(file)):
            planes = component.reshape(NY, -1)
            sums[:, i] += planes.mean(axis=1), np.einsum("ij,ij->i", planes, planes) / (NZ * NX)
    mean, square = (sums / len(files)).astype(np.float32)[..., None, None]
    rms = np.sqrt(abs(square - mean**2))
    heights = np.gradient(chebyshev.points(NY))
    for file in files:
        u, v = read(file, "uv")
        u -= mean[0]
        v -= mean[1]
        uv = u * v
        intense = abs(uv) > 1.75 * rms[0] * rms[1]
        classes = intense * (1 + (u > 0).view(np.uint8) + 2 * (v > 0).view(np.uint8))
        labels = label_and_measure(classes)
        points = np.flatnonzero(intense)
        owners, cells = labels.ravel()[points], heights[points // (NZ * NX)]
        np.bincount(owners, cells), np.bincount(owners, cells * uv.ravel()[points])


def with_cc3d(classes):
    labels = cc3d.connected_components(classes, connectivity=6)
    cc3d.statistics(labels)
    return labels


def with_scikit_image(classes):
    labels = label(classes, connectivity=1)
    regionprops_table(labels, properties=("area", "bbox", "centroid"))
    return labels


def per_added_snapshot(contestants, files):
    """Seconds, from the best of a few interleaved rounds on few files and on many."""
    times = {name: ([], []) for name in contestants}
    for _ in range(ROUNDS):
        for name, work in contestants.items():
            for runs, count in zip(times[name], (FEW, MANY), strict=True):
                runs.append(timed(lambda: work(files[:count]))[0])  # noqa: B023
    return {name: (min(many) - min(few)) / (MANY - FEW) for name, (few, many) in times.items()}


def sweep_and_single(series):
    family, holes = q_events(series.statistics, series.grid), np.geomspace(0.1, 4, 20)
    jobs = (
        lambda slabs: percolate(slabs, family, holes),
        lambda slabs: segment(slabs, family, hole=1.75),
    )
    return [
        np.median([timed(lambda: job(series.slabs(s)))[0] for s in range(FEW)])  # noqa: B023
        for job in jobs
    ]


def peak_megabytes(files, into):
    return command("ingest", *files, "--into", into).megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=eddycat.open)
    catalog = parser.parse_args().catalog
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = refine(catalog, folder)
        os.sync()
        os.sched_setaffinity(0, {0})

        def ingest(files):
            shutil.rmtree(folder / "catalog", ignore_errors=True)
            eddycat.ingest(files, into=folder / "catalog")

        seconds = per_added_snapshot(
            {
                "eddycat ingest": ingest,
                "NumPy and connected-components-3d": lambda f: plain_script(f, with_cc3d),
                "NumPy and scikit-image": lambda f: plain_script(f, with_scikit_image),
                "reading once": lambda f: [len(read(file)) for file in f],
            },
            files,
        )
        ours = seconds["eddycat ingest"]
        rows = [
            {"": name, "ms per added snapshot": f"{1e3 * s:.1f}", "over eddycat": f"{s / ours:.2f}"}
            for name, s in seconds.items()
        ]
        show(f"Ingest on {machine()}", rows)
        sweep, single = sweep_and_single(eddycat.open(folder / "catalog").series)
        print(f"\nA sweep of 20 thresholds takes {1e3 * sweep:.1f} ms, one segmentation", end=" ")
        print(f"{1e3 * single:.1f} ms: a ratio of {sweep / single:.1f}.")
        for count in (FEW, MANY):
            peak = peak_megabytes(files[:count], folder / f"memory{count}")
            print(f"Peak memory for {count} snapshots: {peak:.0f} MB.")


if __name__ == "__main__":
    main()
