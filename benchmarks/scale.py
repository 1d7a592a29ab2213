"""Long series, several workers, and snapshots far larger than the memory that they are given.

    python benchmarks/scale.py CATALOG FOLDER [--only series|workers|large]

The catalog is of a channel from `eddycat simulate`. Long series repeat its snapshots by hard links.
A large snapshot is one of them, interpolated to the spacing of the paper's grid and tiled.
"""

import argparse
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from ingest import FEW, NX, NY, NZ, refine

import eddycat
from harness import command, machine, show, timed

LARGE = (257, 512, 1024)


def linked(files, folder, count):
    folder.mkdir()
    for i in range(count):
        (folder / f"flow.{i}.h5").hardlink_to(files[i % len(files)])
    return folder


def ingest(source, into, *options):
    shutil.rmtree(into, ignore_errors=True)
    return command("ingest", source, "--into", into, *options)


def megabytes(catalog, table="*"):
    return sum(file.stat().st_size for file in catalog.glob(f"{table}/*/*.parquet")) / 1e6


def untimed(catalog, folder):
    """Copies with no time in them, so that they can be repeated."""
    copies = [shutil.copy(record.path, folder) for record in catalog.series.snapshots[:100]]
    for copy in copies:
        with h5py.File(copy, "r+") as file:
            del file.attrs["time_plus"]
    return copies


def series(catalog, folder):
    files, rows = untimed(catalog, folder), []
    for count in (600, 6000):
        source, into = linked(files, folder / f"series-{count}", count), folder / "catalog"
        first, again = ingest(source, into), command("ingest", source, "--into", into)
        rows.append(
            {
                "snapshots": count,
                "s": f"{first.seconds:.1f}",
                "MB of memory": f"{first.megabytes:.0f}",
                "s for a rerun": f"{again.seconds:.2f}",
                "s for check": f"{command('check', into).seconds:.1f}",
                "MB stored": f"{megabytes(into):.0f}",
            }
        )
    show("A long series of 64 x 65 x 48 points", rows)
    two_workers(source, folder, "6,000 snapshots of 64 x 65 x 48 points")


def workers(catalog, folder):
    source = linked(refine(catalog, folder)[:FEW], folder / "fine", 2400)
    two_workers(source, folder, "2,400 snapshots on the paper's grid")
    print(f"{megabytes(folder / 'catalog') / 2.4:.0f} kB stored a snapshot")


def two_workers(source, folder, title):
    """Two separate jobs, each on half of the files, show the most that the machine allows."""
    one, two = (ingest(source, folder / "catalog", "--workers", n).seconds for n in (1, 2))
    halves = [(source / f"*[{digits}].h5", folder / digits) for digits in ("02468", "13579")]
    with ThreadPoolExecutor(2) as pool:
        apart, _ = timed(lambda: list(pool.map(lambda half: ingest(*half), halves)))
    times = {"one worker": one, "two": two, "two separate jobs": apart}
    show(title, [{name: f"{s:.1f} s, {one / s:.2f} times" for name, s in times.items()}])


def large(catalog, folder):
    """Some rows are repeated, to fill the larger number."""
    fine, (ny, nz, nx), rows = refine(catalog, folder)[0], LARGE, []
    picks = np.linspace(0, NY - 1, ny).round().astype(int)
    for order in ("yzx", "zyx", "xyz"):
        path = folder / "large.h5"
        with h5py.File(fine) as source, h5py.File(path, "w") as file:
            box = source.attrs["box"] * [nx / NX, nz / NZ]
            file.attrs.update({**source.attrs, "box": box})
            file["y"] = -np.cos(np.linspace(0, np.pi, ny))
            for name in "uvw":
                field = source[name][()][picks]
                tiled = field[:, np.arange(nz) % NZ][:, :, np.arange(nx) % NX]
                file[name] = tiled.transpose(["yzx".index(axis) for axis in order])
        for families in ("q", "q,streak,vortex")[: 1 + (order == "yzx")]:
            holes = "q=1.75" if families == "q" else "streak=3,vortex=0.02"
            options = "--order", order, "--families", families, "--hole", holes
            cost = ingest(path, into := folder / "catalog", *options)
            rows.append(
                {
                    "stored as": order,
                    "families": families,
                    "s": f"{cost.seconds:.1f}",
                    "MB of memory": f"{cost.megabytes:.0f}",
                    "structures": eddycat.sql(into, "SELECT count(*) FROM structures").item(),
                    "MB stored": f"{megabytes(into):.1f}",
                }
            )
    show(f"One snapshot of {nx} x {ny} x {nz} points", rows)


def main():
    parts = {"series": series, "workers": workers, "large": large}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=eddycat.open)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        (folder := options.folder / name).mkdir(parents=True)
        parts[name](options.catalog, folder)
        shutil.rmtree(folder)
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
