"""Against an independent simulation and segmentation, where that data is at hand."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment

import eddycat
from flows import SHARED

pytestmark = pytest.mark.skipif(not SHARED.exists(), reason="the reference channel is absent")

PERIODS = {"x": 250 * np.pi, "z": 125 * np.pi}


def distance(name, ours, theirs):
    apart = abs(ours - theirs)
    period = PERIODS.get(name[0]) if name.endswith("_plus") else None
    return np.minimum(apart, abs(period - apart)) if period else apart


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    """Our rows and the expected ones, paired by snapshot, points and nearest centroid."""
    scales = {"re_tau": 125, "u_tau": 0.060523258443963, "box": (2 * np.pi, np.pi), "dt_plus": 5}
    catalog = eddycat.ingest(SHARED, into=tmp_path_factory.mktemp("reference"), **scales)
    eddycat.explain(catalog, model="persistence", snapshots="0:23")
    found = catalog.sql("FROM structures").partition_by("snapshot", as_dict=True)
    expected = pl.read_parquet(SHARED / "expected_structures.parquet")
    pairs = []
    for snapshot, theirs in expected.group_by("snapshot"):
        ours = found[snapshot]
        cost = 1e3 * (ours["wall"].to_numpy()[:, None] != theirs["wall"].to_numpy())
        for name in ("x_plus", "y_plus", "z_plus", "points"):
            cost += distance(name, ours[name].to_numpy()[:, None], theirs[name].to_numpy())
        rows, their_rows = linear_sum_assignment(cost)
        pairs.append((ours[rows], theirs[their_rows]))
    return [pl.concat(side) for side in zip(*pairs, strict=True)]


def test_structures_match_in_every_column(paired):
    ours, theirs = paired
    same = np.ones(len(theirs), bool)
    for name in set(theirs.columns) - {"shap_persistence"}:
        a, b = ours[name].to_numpy(), theirs[name].to_numpy()
        floor = 1e-6 if name[0] in "xz" else 1e-15
        same &= distance(name, a, b) <= 1e-3 * abs(b) + floor if b.dtype == float else a == b
    print(f"{same.sum()} of 8538 rows match")
    assert same.sum() >= 0.998 * 8538


def test_persistence_matches_the_exact_values(paired):
    ours, theirs = paired
    worst = (ours["shap"] - theirs["shap_persistence"]).abs().max()
    worst /= theirs["shap_persistence"].abs().max()
    print(f"largest difference: {worst:.1e} of the largest value")
    assert (ours["shap"].is_null() == theirs["shap_persistence"].is_null()).all()
    assert worst < 1e-4
