"""Tracking: its agreement with a finer time step, and its speed beside ingest and tobac.

python benchmarks/tracking.py FOLDER

FOLDER holds the files of `eddycat simulate FOLDER --dt-plus 1 --snapshots 301`.
"""

import argparse
import logging
import tempfile
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import tobac
import xarray as xr
from scipy.sparse import coo_array

import eddycat
from eddycat.flow.readers.description import Description
from eddycat.flow.readers.sources import find_files
from eddycat.ingest import plan
from eddycat.ingest.survey import survey
from harness import machine, show, timed

STRIDE = 5
ROUNDS = 3


def agreement(fine, coarse):
    """A coarse link agrees if a path of fine links leads from its one end to its other."""
    found = coarse.sql("SELECT snapshot, structure_id, small, points FROM structures ORDER BY ALL")
    size = fine.sql("SELECT max(structure_id) + 1 FROM structures").item()
    steps, links = (
        each.sql("FROM links").partition_by("snapshot", as_dict=True) for each in (fine, coarse)
    )
    agreed = made = continued = kept = 0
    for snapshot in range(len(coarse.series) - 1):
        large = np.zeros((2, size), bool)
        for side in (0, 1):
            large[side, found.filter(snapshot=snapshot + side, small=False)["structure_id"]] = True
        paths = [steps[(STRIDE * snapshot + step,)] for step in range(STRIDE)]
        any_way, as_itself = (
            reach(paths, size, only) & np.outer(*large) for only in (None, "continue")
        )
        linked = reach([links[(snapshot,)]], size) & np.outer(*large)
        agreed, made = agreed + (linked & any_way).sum(), made + linked.sum()
        kept, continued = kept + (linked & as_itself).sum(), continued + as_itself.sum()
    return {
        "links": made,
        "that agree": f"{agreed / made:.1%}",
        "fine tracks that they follow": f"{kept / continued:.1%}",
    }


def reach(steps, size, kind=None):
    product = None
    for links in steps:
        links = links.filter(kind=kind) if kind else links
        ends = links["structure_id"].to_numpy(), links["next_structure_id"].to_numpy()
        step = coo_array((np.ones(len(links)), ends), (size, size)).tocsr()
        product = step if product is None else product @ step
    return product.toarray() > 0


def with_tobac(catalog):
    """It is handed |uv| / u′v′ in memory, and treats the stretched y as evenly spaced."""
    series = catalog.series
    scale = np.where(series.grid.on_wall[:, None, None], np.inf, series.statistics.uv_scale)
    fields = [abs(np.prod(catalog.fluctuations(s)[:2], 0)) / scale for s in range(len(series))]
    times = pd.date_range("2000", periods=len(series), freq="s")
    axes = {
        name: np.arange(size, dtype=float)
        for name, size in zip(("altitude", "y", "x"), series.grid.shape, strict=True)
    }
    data = xr.DataArray(np.array(fields, np.float32), {"time": times, **axes}, name="intensity")
    wraps = {"PBC_flag": "both", "vertical_coord": "altitude"}
    _, nz, nx = series.grid.shape

    def detect():
        return tobac.feature_detection_multithreshold(
            data, 1, [1.75], sigma_threshold=0, position_threshold="center", **wraps
        )

    detecting, features = timed(detect)
    segmenting, _ = timed(
        lambda: tobac.segmentation.segmentation(features, data, 1, threshold=1.75, **wraps)
    )
    box = {"min_h1": 0, "max_h1": nz, "min_h2": 0, "max_h2": nx}
    linking, _ = timed(
        lambda: tobac.linking_trackpy(
            features, None, 1, 1, v_max=7, adaptive_stop=0.5, adaptive_step=0.9, **wraps, **box
        )
    )
    return {
        "tobac: detection": detecting,
        "tobac: segmentation": segmenting,
        "tobac: linking": linking,
    }


def with_statistics(statistics, *arguments):
    return survey(*arguments)[0], statistics


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = find_files(parser.parse_args().folder, Description())
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        coarse = eddycat.ingest(files[::STRIDE], into=scratch / "coarse")
        # With the same statistics, both series have the same structures where their times meet.
        with mock.patch.object(plan, "survey", partial(with_statistics, coarse.series.statistics)):
            fine = eddycat.track(eddycat.ingest(files, into=scratch / "fine"))
        assert (fine.labels(STRIDE) == coarse.labels(1)).all()
        rows = [
            {"carried": carry, **agreement(fine, eddycat.track(coarse, carry=carry))}
            for carry in (True, False)
        ]
        show(f"Links between structures that are not small, {STRIDE} times as far apart", rows)

        rounds = []
        for i in range(ROUNDS):
            ingesting, catalog = timed(partial(eddycat.ingest, files[::STRIDE], scratch / str(i)))
            rounds.append((ingesting, timed(partial(eddycat.track, catalog))[0]))
        ours = dict(zip(("eddycat ingest", "eddycat track"), np.min(rounds, 0), strict=True))
        theirs = with_tobac(coarse)
        rows = [
            {"": name, "ms a snapshot": f"{1e3 * seconds / len(coarse.series):.1f}"}
            for name, seconds in (ours | theirs).items()
        ]
        show(f"{len(coarse.series)} snapshots, on {machine()}", rows)
        print(f"\ntobac takes {sum(theirs.values()) / sum(ours.values()):.0f} times as long.")


if __name__ == "__main__":
    main()
