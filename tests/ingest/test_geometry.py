"""Walls, open edges and masks, and the checks of the mean flow against what was stated."""

import shlex

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from scipy.ndimage import binary_dilation

import eddycat
import planes
from eddycat import EddycatError
from eddycat.cli import app
from flows import SCALES, velocities, write_series
from writers import GRID, dataset

SERIES = np.array(list(velocities(4)))
CHANNEL = dataset(SERIES)
FRAMES = planes.recording(8)
PIV = {"order": "tcyx", "units": "mm,m/s", "hole": 1}


def structures(catalog):
    return catalog.sql("FROM structures ORDER BY snapshot, structure_id")


def piv(folder, frames=FRAMES, y=planes.Y, **options):
    return eddycat.ingest(frames, into=folder, coordinates=[planes.X, y], **PIV | options)


def test_invalid_vectors_take_no_part(tmp_path):
    catalog = piv(tmp_path)
    masked = np.ma.masked_invalid(FRAMES)
    (u, v), rms = (masked - masked.mean(0)).swapaxes(0, 1), masked.std(0)
    statistics = catalog.sql("FROM statistics")
    assert_allclose(statistics["v_rms_plus"], rms[1].filled(np.nan).ravel())
    assert_allclose(statistics["uv_plus"], (u * v).mean(0).filled(np.nan).ravel(), atol=1e-15)
    assert_array_equal(statistics["samples"], u.count(0).ravel())
    assert_array_equal(np.isnan(catalog.fluctuations(2)[:, :, 0]), np.isnan(FRAMES[2]))

    intense = (abs(u * v) > rms[0] * rms[1]).filled(False)
    assert_array_equal([catalog.labels(s)[:, 0] > 0 for s in range(8)], intense)
    areas = catalog.series.grid.cells[:, 0]
    first = structures(catalog).filter(snapshot=0)
    uv = (u * v * areas)[0]
    assert first["uv_fraction"].sum() == pytest.approx(uv[intense[0]].sum() / uv.sum(), rel=1e-4)
    share = catalog.sql("SELECT sum(volume_fraction) FROM class_shares").item()
    large = structures(catalog).filter(~pl.col("small"))["volume_plus"].sum()
    assert share == pytest.approx(large / (areas * ~u.mask).sum())


@pytest.mark.parametrize(("wall_at", "closed"), [(None, False), (0.0007, True), (-0.002, False)])
def test_a_structure_at_an_open_edge_or_a_mask_is_truncated(wall_at, closed, tmp_path):
    catalog = piv(tmp_path, wall_at=wall_at)
    for snapshot, frame in enumerate(FRAMES):
        unknown = np.pad(np.isnan(frame[0]), 1, constant_values=True)
        unknown[0] = not closed
        cut = set(catalog.labels(snapshot)[:, 0][binary_dilation(unknown)[1:-1, 1:-1]]) - {0}
        found = structures(catalog).filter(snapshot=snapshot)
        assert set(found.filter("truncated")["structure_id"]) == cut


def test_a_wall_above_gives_the_mirror_image_of_one_below(tmp_path):
    scales = {"u_tau": 0.05, "nu": 1e-6}
    below = piv(tmp_path / "a", wall_at=0.0, **scales)
    above = piv(tmp_path / "b", FRAMES * [[[1]], [[-1]]], 30 - planes.Y, wall_at=0.03, **scales)
    query = "SELECT * EXCLUDE (structure_id, wall) FROM structures ORDER BY snapshot, energy_plus"
    assert_frame_equal(above.sql(query), below.sql(query))
    assert set(structures(above)["wall"]) == {"upper"}
    assert structures(below)["y_min_plus"].min() == pytest.approx(1e-3 * 0.05 / 1e-6)
    assert structures(below)["attached"].is_null().all()


def test_rows_behind_the_wall_are_left_out(tmp_path):
    catalog = piv(tmp_path / "a", wall_at=0.0018)
    cropped = piv(tmp_path / "b", FRAMES[:, :, 2:], planes.Y[2:], wall_at=0.0018)
    assert_frame_equal(structures(catalog), structures(cropped))


@pytest.mark.parametrize(("side", "rows"), [("lower", slice(7)), ("upper", slice(6, None))])
def test_a_half_channel_has_the_structures_of_that_half(side, rows, tmp_path):
    whole = structures(eddycat.ingest(CHANNEL, into=tmp_path / "whole", **SCALES))
    with pytest.raises(EddycatError, match=f"(?s)no wall at the.*--walls {side}"):
        eddycat.ingest(CHANNEL.isel(y=rows), into=tmp_path / "half", walls="both")
    half = eddycat.ingest(CHANNEL.isel(y=rows), into=tmp_path / "half", walls=side, **SCALES)
    assert half.series.grid.y.length == pytest.approx(100)
    inner = [
        found.filter(pl.col("y_max_plus") < 99, pl.col("y_min_plus") < 99, wall=side)
        .drop("structure_id", "uv_fraction", "uv_point_fraction")
        .sort("snapshot", "energy_plus")
        for found in (structures(half), whole)
    ]
    assert len(inner[0]) > 10
    assert_frame_equal(*inner)
    assert structures(half).filter(pl.col("y_max_plus") > 99)["truncated"].all()


def test_a_grid_with_no_point_on_the_wall_needs_the_walls_positions(tmp_path):
    inner = CHANNEL.isel(y=slice(1, -1))
    for options in ({}, {"walls": "both"}, SCALES):
        with pytest.raises(EddycatError, match="--wall-at"):
            eddycat.ingest(inner, into=tmp_path / "inner", **options)
    found = structures(eddycat.ingest(inner, into=tmp_path / "inner", wall_at=(-1, 1), **SCALES))
    whole = structures(eddycat.ingest(CHANNEL, into=tmp_path / "whole", **SCALES))
    assert_frame_equal(*(f.select("points", "y_min_plus", "truncated") for f in (found, whole)))


def test_a_cutout_is_not_taken_to_wrap(tmp_path):
    cut = CHANNEL.isel(x=slice(9), z=slice(6))
    assert eddycat.ingest(cut, into=tmp_path).series.grid.homogeneous == ()


CONTRADICTIONS = {
    "times the shear": (CHANNEL, {"u_tau": 0.5, "re_tau": 100}),
    "shear that its u_tau implies": (CHANNEL, {"u_tau": 0.025, "nu": 5e-4}),
    "varies along y, and hardly along z": (CHANNEL, {"wall_normal": "z"}),
    "against its streamwise axis": (CHANNEL, {"streamwise": "-x"}),
    "a mean flow along z, and hardly any along x": (CHANNEL, {"variables": "w,v,u"}),
}


@pytest.mark.parametrize("cause", CONTRADICTIONS)
def test_a_mean_flow_that_contradicts_the_options_stops_ingest(cause, tmp_path):
    data, options = CONTRADICTIONS[cause]
    with pytest.raises(EddycatError, match=cause):
        eddycat.ingest(data, into=tmp_path, **options)
    assert len(eddycat.ingest(data, into=tmp_path, unchecked=True, **options).series) == 4


def test_a_boundary_layer_with_its_wall_on_the_wrong_side_is_refused(tmp_path):
    layer = FRAMES + np.array([5 * np.tanh(planes.Y / 3), 0 * planes.Y])[:, :, None]
    with pytest.raises(EddycatError, match="no wall at the upper end"):
        piv(tmp_path, layer, wall_at=0.008)
    assert piv(tmp_path, layer, wall_at=0.0).series.grid.lower_wall == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wall_at": 8}, "from 0.001 to 0.0075 m, far from a wall at 8"),
        ({"wall_at": 0.004}, "could face either way"),
        ({"wall_at": 0.0, "walls": "both"}, "Make them agree"),
        ({"wall_at": 0.0, "re_tau": 100, "u_tau": 1}, "both --u-tau and --nu"),
        ({"periodic": "y"}, "cannot be periodic"),
        ({"periodic": "x"}, "NaN or infinite"),
        ({"invalid": "u > -100"}, "--invalid"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause, tmp_path):
    with pytest.raises(EddycatError, match=cause):
        piv(tmp_path, **options)


def test_another_description_needs_a_rebuild(tmp_path):
    folder = planes.export(tmp_path / "piv", FRAMES)
    catalog = eddycat.ingest(folder, into=tmp_path / "catalog", dt=planes.DT)
    with pytest.raises(EddycatError, match=r"(?s)--wall-at.*--rebuild"):
        eddycat.ingest(folder, into=catalog, wall_at=0.0)
    eddycat.ingest(folder, into=catalog, wall_at=0.0, rebuild=True)
    assert (catalog.series.grid.lower_wall, catalog.series.scales.dt_plus) == (0, planes.DT)
    eddycat.ingest(folder, into=catalog, u_tau=0.05, nu=1e-6, rebuild=True)
    assert catalog.series.scales.dt_plus == pytest.approx(planes.DT * 0.05**2 / 1e-6)


def test_a_base_flow_changes_the_mean_alone(tmp_path):
    profile = np.column_stack([GRID["y"], 3 * GRID["y"]])
    plain, added = (
        eddycat.ingest(CHANNEL, into=tmp_path / str(i), base_flow=flow, unchecked=True)
        for i, flow in enumerate((None, profile))
    )
    assert_frame_equal(structures(added), structures(plain))
    means = [each.sql("FROM statistics")["u_mean_plus"] for each in (added, plain)]
    assert_allclose(means[0] - means[1], profile[:, 1], atol=1e-12)


def test_inspect_tells_what_is_missing_and_its_command_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_series(tmp_path / "my flow", 3)[0].parent
    assert "--box" in eddycat.inspect(folder).problems[0]
    report = eddycat.inspect(folder, wall_at=(-1, 1), **SCALES)
    assert not report.problems
    assert "periodic" in str(report)
    assert not (tmp_path / "run").exists()
    app(shlex.split(report.command)[1:], standalone_mode=False)
    assert len(eddycat.open("run").series) == report.snapshots == 3
