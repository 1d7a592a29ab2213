from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import eddycat
from eddycat.flow.grid import Axis
from eddycat.ingest.families import q_events
from eddycat.ingest.hole import choose_hole
from eddycat.ingest.percolation import percolate
from flows import SCALES, channel, find, in_slabs, noise, unit_family

HOLES = np.geomspace(0.02, 4, 12)


@given(
    st.tuples(st.integers(3, 10), st.integers(1, 9), st.integers(2, 20)),
    st.integers(0, 2**32 - 1),
    st.sampled_from([0.0, 0.7, 1.5]),
    st.booleans(),
    st.booleans(),
)
def test_a_sweep_agrees_with_segmenting_at_each_threshold(shape, seed, smoothing, wrap, wall_units):
    grid = replace(channel(shape), wall_units=wall_units)
    if not wrap:
        grid = replace(grid, x=Axis(np.arange(shape[2]) ** 1.5 * 9), z=Axis(grid.z.points))
    velocity = noise(shape, seed, smoothing)
    found = [find(velocity, grid, hole)[1] for hole in HOLES]
    expected = [
        ((~c["small"]).sum(), c["volume_plus"].max(initial=0), c["volume_plus"].sum())
        for c in found
    ]
    assert_allclose(percolate(in_slabs(velocity), unit_family(grid), HOLES).T, expected)


def test_auto_takes_the_threshold_with_the_most_structures(catalog, files):
    eddycat.ingest(files, into=catalog, hole="auto")
    sweep = catalog.sql("FROM percolation")
    assert sweep.columns == ["family", "hole", "structures", "largest_share"]
    assert_allclose(sweep["hole"], np.geomspace(0.1, 4, 20))
    peak = sweep.filter(pl.col("structures") == pl.col("structures").max()).row(0, named=True)
    assert catalog.family_run("q").settings["hole"] == peak["hole"]
    assert len(catalog.sql("FROM q_events")) == round(peak["structures"] * len(files))


def test_a_sweep_can_be_stored_beside_a_given_threshold(catalog, files):
    eddycat.ingest(files, into=catalog, percolation=True)
    assert len(catalog.sql("FROM percolation")) == 20
    assert catalog.family_run("q").settings["hole"] == 1.75


def test_auto_widens_the_sweep_when_the_peak_lies_at_an_end(ingested):
    series = ingested.series
    # A smaller scale moves every count up the sweep, here by twelve of its values.
    factor = 40 ** (12 / 19)
    faint = q_events(series.statistics.scaled(factor**-0.5), series.grid)
    usual, widened = (
        choose_hole("auto", series, family, range(24), small_below=None, sweep=True)[0]
        for family in (q_events(series.statistics, series.grid), faint)
    )
    assert 4 < widened == pytest.approx(factor * usual)


def test_auto_with_no_peak_asks_for_a_threshold(files, tmp_path):
    with pytest.raises(eddycat.EddycatError, match="Give a number as --hole"):
        eddycat.ingest(files, into=tmp_path / "new", hole="auto", small_below=1e12, **SCALES)
    assert not (tmp_path / "new").exists()
