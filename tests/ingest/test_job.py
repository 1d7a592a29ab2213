import os
import shutil

import h5py
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.ingest import scanner, segment
from flows import (
    SCALES,
    SHAPE,
    contents,
    stretched,
    velocities,
    write,
    write_datasets,
    write_series,
)


def structures(catalog):
    return catalog.sql("FROM structures ORDER BY snapshot, structure_id")


def test_statistics_fluctuations_and_threshold_follow_their_definitions(ingested):
    velocity = np.array(list(velocities(24)), np.float64) / SCALES["u_tau"]
    fluctuations = velocity - velocity.mean((0, 3, 4), keepdims=True)
    rms = velocity.std((0, 3, 4))
    assert_allclose(ingested.sql("SELECT COLUMNS('rms') FROM statistics").to_numpy().T, rms)
    assert_allclose(ingested.fluctuations(7), fluctuations[7], atol=3e-6)
    intense = abs(fluctuations[7, 0] * fluctuations[7, 1]) > 1.75 * (rms[0] * rms[1])[:, None, None]
    assert_array_equal(ingested.labels(7) > 0, intense)


def test_files_are_taken_in_natural_order_from_a_folder_or_a_glob(files, ingested, tmp_path):
    for name, source in {"folder": files[0].parent, "glob": files[0].parent / "flow.*"}.items():
        catalog = eddycat.ingest(source, into=tmp_path / name, **SCALES)
        assert catalog.sql("FROM snapshots")["file"].to_list() == list(map(str, files))


def test_a_rerun_reads_and_writes_nothing(catalog, files, monkeypatch):
    before = contents(catalog.path)
    monkeypatch.delattr(h5py, "File")
    eddycat.ingest(files, into=catalog, **SCALES)
    assert contents(catalog.path) == before


def test_inputs_are_left_untouched(tmp_path):
    files = write_series(tmp_path / "flow", 2)
    before = contents(tmp_path / "flow")
    eddycat.ingest(files, into=tmp_path / "catalog", **SCALES)
    assert contents(tmp_path / "flow") == before


@pytest.mark.parametrize(("module", "function"), [(scanner, "scan"), (segment, "segment")])
def test_after_ctrl_c_only_the_rest_is_done(module, function, files, ingested, tmp_path, interrupt):
    calls = interrupt(module, function, 10)
    with pytest.raises(KeyboardInterrupt):
        eddycat.ingest(files, into=tmp_path, **SCALES)
    assert structures(eddycat.open(tmp_path))["snapshot"].n_unique() == 9 * (module is segment)
    assert_frame_equal(
        structures(eddycat.ingest(files, into=tmp_path, **SCALES)), structures(ingested)
    )
    assert len(calls) == len(files) + 1


def test_added_snapshots_take_new_numbers_and_keep_the_threshold(files, tmp_path):
    catalog = eddycat.ingest(files[2:], into=tmp_path, **SCALES)
    before, statistics = structures(catalog), catalog.sql("FROM statistics")
    eddycat.ingest(files, into=catalog)
    assert_frame_equal(structures(catalog).filter(pl.col("snapshot") < 22), before)
    assert_frame_equal(catalog.sql("FROM statistics"), statistics)
    assert [catalog.series.successor(s) for s in (21, 22, 23)] == [None, 23, 0]
    assert catalog.series.split().train[:3] == [22, 23, 0]


def test_snapshots_that_move_the_statistics_need_a_decision(catalog, tmp_path):
    louder = [write(tmp_path / f"loud{i}.h5", 2 * field) for i, field in enumerate(velocities(3))]
    before, statistics = contents(catalog.path), catalog.sql("FROM statistics")
    with pytest.raises(EddycatError, match=r"(?s)--keep-statistics.*--rebuild"):
        eddycat.ingest(louder, into=catalog)
    assert contents(catalog.path) == before

    eddycat.ingest(louder, into=catalog, keep_statistics=True)
    assert_frame_equal(catalog.sql("FROM statistics"), statistics)
    series = catalog.series
    assert series.overall.extremes(series.statistics.mean)[1][0] == pytest.approx(
        max(catalog.fluctuations(s)[0].max() for s in range(27)), rel=1e-5
    )
    eddycat.ingest(louder, into=catalog, rebuild=True)
    assert catalog.sql("FROM statistics")["v_rms_plus"][6] > 1.05 * statistics["v_rms_plus"][6]
    assert structures(catalog)["snapshot"].max() == 26


def test_another_threshold_replaces_the_rows_only_when_it_is_done(catalog, files, interrupt):
    before = structures(catalog)
    calls = interrupt(segment, "segment", 5)
    with pytest.raises(KeyboardInterrupt):
        eddycat.ingest(files, into=catalog, hole=3)
    assert_frame_equal(structures(catalog), before)
    eddycat.ingest(files, into=catalog, hole=3)
    assert structures(catalog)["points"].sum() < before["points"].sum() / 2
    eddycat.ingest(files, into=catalog, hole=1.75)
    assert_frame_equal(structures(catalog), before)
    assert len(calls) == len(files) + 1


def test_a_gap_in_the_numbering_splits_the_series(tmp_path, capsys):
    for number, field in zip((100, 110, 120, 140, 150), velocities(5), strict=True):
        write(tmp_path / "flow" / f"run.{number}.h5.uvw", field)
    catalog = eddycat.ingest(tmp_path / "flow", into=tmp_path / "catalog", **SCALES)
    assert catalog.series.pairs(range(5)) == [(0, 1), (1, 2), (3, 4)]
    assert catalog.series.pairs(range(5), lag=2) == [(0, 2)]
    assert catalog.sql("FROM snapshots")["time_plus"].to_list() == [0, 2, 4, 8, 10]
    assert "1 gap" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "pairs"),
    [
        (["t0.25", "t0.5", "t0.75", "t1.0"], {(0, 1), (1, 2), (2, 3)}),
        (["s_8_Re125", "s_9_Re125", "s_10_Re125", "s_12_Re125"], {(0, 1), (1, 2)}),
        (["PIV.1.9", "PIV.1.10", "PIV.2.9", "PIV.2.10"], {(0, 1), (2, 3)}),
        (["t0.50", "t0.75", "t1.00", "t1.25"], {(0, 1), (1, 2), (2, 3)}),
        (["i1_i2", "i2_i3", "i3_i4", "i5_i6"], {(0, 1), (1, 2)}),
        (["a", "b", "c"], {(0, 1), (1, 2)}),
    ],
)
def test_names_give_the_order_in_time(names, pairs, tmp_path):
    files = [write(tmp_path / f"{n}.h5", f) for n, f in zip(names, velocities(4), strict=False)]
    series = eddycat.ingest(files, into=tmp_path / "catalog", **SCALES).series
    place = [files.index(record.path) for record in series.snapshots]
    assert {(place[a], place[b]) for a, b in series.pairs(range(len(names)))} == pairs


def test_stated_times_may_jitter_but_not_contradict_the_option(tmp_path):
    files = write_series(tmp_path / "flow", 6)
    for file, time in zip(files, (0, 2.01, 4.03, 6.02, 8.04, 12.05), strict=True):
        with h5py.File(file, "r+") as opened:
            opened.attrs["time_plus"] = time
    with pytest.raises(EddycatError, match=r"state times 2\.02 apart, not 1"):
        eddycat.ingest(files, into=tmp_path / "catalog", **SCALES | {"dt_plus": 1})
    for _ in range(2):
        series = eddycat.ingest(files, into=tmp_path / "catalog", **SCALES).series
        assert series.pairs(range(6)) == [(0, 1), (1, 2), (2, 3), (3, 4)]


def test_filling_in_between_time_steps_needs_a_rebuild_and_a_new_step(files, tmp_path):
    catalog = eddycat.ingest(files[::4], into=tmp_path, **SCALES | {"dt_plus": 8})
    with pytest.raises(EddycatError, match="between two of the catalog's time steps"):
        eddycat.ingest(files, into=catalog, keep_statistics=True)
    with pytest.raises(EddycatError, match="--dt-plus"):
        eddycat.ingest(files, into=catalog, rebuild=True)
    eddycat.ingest(files, into=catalog, rebuild=True, dt_plus=2)
    assert catalog.sql("FROM snapshots ORDER BY time_plus")["file"].to_list() == list(
        map(str, files)
    )


def test_a_copy_of_a_folder_is_not_ingested_twice(files, ingested, tmp_path):
    copy = shutil.copytree(files[0].parent, tmp_path / "copy")
    catalog = eddycat.ingest([files[0].parent, copy], into=tmp_path / "catalog", **SCALES)
    assert_frame_equal(structures(catalog), structures(ingested))


def test_numpy_numbers_name_the_same_run(catalog, files):
    before = contents(catalog.path)
    scales = SCALES | {"re_tau": np.int64(100), "dt_plus": np.float32(2), "box": np.array([4, 2])}
    eddycat.ingest(files, into=catalog, rebuild=True, **scales)
    assert contents(catalog.path) == before


def test_no_pair_joins_two_runs(tmp_path):
    files = write_series(tmp_path / "a", 2) + write_series(tmp_path / "b", 2, first=2, seed=1)
    series = eddycat.ingest(files, into=tmp_path / "catalog", **SCALES).series
    assert series.pairs(range(4)) == [(0, 1), (2, 3)]


def test_moved_files_are_found_again_and_not_doubled(tmp_path):
    catalog = eddycat.ingest(write_series(tmp_path / "old", 3), into=tmp_path / "catalog", **SCALES)
    before = catalog.fluctuations(1)
    shutil.move(tmp_path / "old", tmp_path / "new")
    with pytest.raises(EddycatError, match="is gone"):
        catalog.fluctuations(1)
    eddycat.ingest(tmp_path / "new", into=catalog)
    assert len(catalog.sql("FROM snapshots")) == 3
    assert_array_equal(catalog.fluctuations(1), before)


def test_a_changed_file_is_noticed_but_a_touched_one_is_fine(tmp_path):
    files = write_series(tmp_path / "flow", 3)
    catalog = eddycat.ingest(files, into=tmp_path / "catalog", **SCALES)
    before = catalog.fluctuations(0)
    with h5py.File(files[1], "r+") as file:
        file["w"][5, 5, 5] += 0.01
    for file in files:
        os.utime(file, (0, 0))
    assert_array_equal(catalog.fluctuations(0), before)
    with pytest.raises(EddycatError, match=r"flow\.1\.h5 has changed"):
        catalog.fluctuations(1)
    with pytest.raises(EddycatError, match=r"flow\.1\.h5 has changed"):
        eddycat.ingest(files, into=catalog)
    assert eddycat.ingest(files, into=catalog, rebuild=True).fluctuations(1).shape == before.shape


def test_a_rebuild_drops_files_that_are_gone(tmp_path):
    files = write_series(tmp_path / "flow", 4)
    catalog = eddycat.ingest(files[:3], into=tmp_path / "catalog", **SCALES)
    eddycat.ingest(files, into=catalog, keep_statistics=True)
    files[3].unlink()
    for _ in range(2):
        eddycat.ingest(files[:3], into=catalog, rebuild=True)
        assert len(catalog.series) == structures(catalog)["snapshot"].n_unique() == 3


def truncated(path, field):
    os.truncate(write(path, field), 5000)


def with_nan(path, field):
    field[2, 4, 4, 4] = np.nan
    write(path, field)


BAD_FILES = {
    "cut short": truncated,
    "not the kind of file": lambda path, f: path.write_text("u v w"),
    "NaN or infinite values in w": with_nan,
    "16 x 13 x 8 points, but the catalog's grid has 16 x 13 x 10": lambda path, f: write(
        path, f[:, :, :8]
    ),
    "other y coordinates": lambda path, f: write(path, f, y=np.linspace(-1, 1, 13)),
    "holds pressure": lambda path, f: write_datasets(path, pressure=f[0]),
    "no `y` coordinates": lambda path, f: write_datasets(path, u=f[0], v=f[1], w=f[2]),
    "which axis is which": lambda path, f: write_datasets(
        path, **dict(zip("uvw", f.swapaxes(1, 2), strict=True)), y=stretched(SHAPE[0])
    ),
    "a period of 8 half-heights": lambda path, f: write(path, f, x=np.arange(16) / 2),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_and_nothing_is_written(cause, catalog, files, tmp_path):
    good, bad = write_series(tmp_path / "more", 2)
    BAD_FILES[cause](bad, next(velocities(1)))
    before = contents(catalog.path)
    for into in (catalog.path, tmp_path / "new"):
        with pytest.raises(EddycatError, match=cause) as error:
            eddycat.ingest([good, bad], into=into, **SCALES)
        assert str(bad) in str(error.value)
    assert contents(catalog.path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("scale", "remedy"), [("re_tau", "--re-tau"), ("u_tau", "--u-tau"), ("box", "--box")]
)
def test_a_missing_scale_is_asked_for(scale, remedy, files, tmp_path):
    with pytest.raises(EddycatError, match=rf"flow\.990\.h5.*{remedy}"):
        eddycat.ingest(files, into=tmp_path / "new", **SCALES | {scale: None})
    assert not (tmp_path / "new").exists()


def test_other_scales_need_a_rebuild(catalog, files):
    with pytest.raises(EddycatError, match=r"(?s)--re-tau 100, not 200.*--rebuild"):
        eddycat.ingest(files, into=catalog, re_tau=200)
    eddycat.ingest(files, into=catalog, re_tau=120, rebuild=True)
    assert catalog.sql("FROM statistics")["y_plus"].max() == pytest.approx(240)


def test_a_folder_in_use_does_not_become_a_catalog(files):
    with pytest.raises(EddycatError, match="in use"):
        eddycat.ingest(files, into=files[0].parent, **SCALES)
