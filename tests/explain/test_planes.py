"""Prediction and attribution with open edges and invalid vectors."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import eddycat
import planes
from eddycat import EddycatError
from eddycat.explain import Game, shapley
from eddycat.explain.advection import advection
from flows import SCALES, noise
from repeatable import train_repeatably
from writers import GRID


def piv(folder, frames, **options):
    described = {"order": "tcyx", "units": "mm,m/s", "coordinates": [planes.X, planes.Y]}
    return eddycat.ingest(frames, into=folder, **described | {"hole": 1, "dt": planes.DT} | options)


@pytest.fixture(scope="module")
def masked(tmp_path_factory):
    return piv(tmp_path_factory.mktemp("piv"), planes.recording(120), advection="fitted")


@pytest.mark.parametrize("options", [{}, {"advection": "fitted", "dt": None}])
def test_advection_carries_frozen_eddies_and_knows_the_inflow_strip(options, tmp_path):
    series = piv(tmp_path, planes.recording(400, invalid_share=0), **options).series
    carry = advection(series, lag=2)
    now, later = series.pair((10, 12))
    assert not carry.inside[..., :3].any()
    assert carry.inside[..., 5:].all()
    miss = (carry(torch.from_numpy(now)[None])[0].numpy() - later)[..., 5:]
    assert miss.std() < 0.15 * later.std()


def test_advection_follows_a_mean_flow_that_turns(tmp_path):
    """A quarter turn of a rigid rotation."""
    line = np.arange(-10.0, 11)
    x, y = np.meshgrid(line, line)
    eddies = noise((21, 1, 21), 0)[:2, :, 0]
    frames = np.array([-y, x]) + np.array([eddies, -eddies])
    options = {"order": "tcyx", "coordinates": [line, line], "dt": np.pi / 2, "hole": 1}
    series = eddycat.ingest(frames, into=tmp_path, **options).series
    carried = advection(series, 1)(torch.from_numpy(series.fluctuations(0))[None])[0, :, :, 0]
    inner = np.hypot(x, y) < 9
    assert_allclose(carried[:, inner], np.rot90(eddies, -1, (1, 2))[:, inner], atol=0.05)


def test_a_channel_with_no_mean_is_carried_at_a_fitted_speed(tmp_path):
    eddies = noise((13, 10, 16), 0)
    series = np.array([np.roll(eddies, -3 * i, -1) for i in range(12)])
    described = {"order": "tcyzx", "coordinates": GRID}
    catalog = eddycat.ingest(series, into=tmp_path, **described, **SCALES)
    none, everyone = Game(catalog, 9, model="advection").ends
    assert everyone < 1e-6 * none


@pytest.mark.parametrize("loss", ["energy", "points"])
def test_the_loss_leaves_out_invalid_vectors_and_the_inflow_strip(loss, masked):
    game = Game(masked, 100, model="persistence", loss=loss)
    now, later = np.nan_to_num(masked.fluctuations(100)), masked.fluctuations(101)
    counted = ~np.isnan(later[0]) & advection(masked.series, 1).inside.numpy()
    assert 0.7 < counted.mean() < 0.9
    squares = (now - later)[:, counted] ** 2
    if loss == "energy":
        expected = np.average(squares.sum(0), weights=game.grid.cells[counted])
    else:
        fields = np.array([masked.fluctuations(s) for s in range(120)])
        ranges = np.nanmax(fields, (0, 2, 3, 4)) - np.nanmin(fields, (0, 2, 3, 4))
        expected = np.mean(squares.T / ranges**2)
    assert game.ends[1] == pytest.approx(expected, rel=1e-5)


def test_the_closed_form_holds_with_open_edges(masked):
    game = Game(masked, 100, model="advection")
    assert_allclose(shapley(game).values, shapley(game, "permutation").values, atol=1e-12)


def test_the_whole_job_runs_on_a_masked_plane(masked):
    train_repeatably(masked)
    errors = masked.sql("SELECT model, avg(relative_l2) FROM prediction_errors GROUP BY ALL")
    errors = dict(errors.rows())
    assert errors["residual"] < errors["advection"] < errors["persistence"]
    eddycat.explain(masked, snapshots="100:104")
    eddycat.explain(masked, snapshots="100:104", method="pointwise", hole=1)
    sums = masked.sql(
        "SELECT sum(shap) FROM attributions GROUP BY family, snapshot ORDER BY snapshot"
    )
    assert_allclose(*sums.to_numpy().reshape(4, 2).T, rtol=1e-2)
    q, shap = (np.array([masked.labels(s, f) > 0 for s in range(100, 104)]) for f in ("q", "shap"))
    assert_array_equal(shap[1] & np.isnan(masked.fluctuations(101)[0]), False)
    cells = masked.series.grid.cells
    a_in_b = masked.sql("SELECT a_in_b FROM overlap WHERE family_a = 'q'").item()
    assert a_in_b == pytest.approx((cells * (q & shap)).sum() / (cells * q).sum())
    with pytest.raises(EddycatError, match="periodic axis"):
        eddycat.explain(masked, shifted=True)


@pytest.mark.parametrize(
    ("cells", "dt", "cause"),
    [
        (40, 20 * planes.DT, "too far apart in time.*% of the fluid in view is new"),
        (40, planes.DT, "too far apart in time.*correlate by only"),
        (8, 100 * planes.DT, "move about [78][.0-9]* cells.*Check --dt"),
    ],
)
def test_frames_that_cannot_be_predicted_are_catalogued_and_train_says_why(
    cells, dt, cause, tmp_path
):
    catalog = piv(tmp_path, planes.recording(80, cells=cells), dt=dt)
    assert len(catalog.sql("FROM q_events")) > 20
    with pytest.raises(EddycatError, match=cause):
        eddycat.train(catalog)
