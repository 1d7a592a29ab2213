import shutil

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.catalog import database, folder
from flows import SCALES, write_series


@pytest.mark.parametrize("name", database.names())
def test_every_view_answers_alike_before_any_job_has_run(name, trained, tmp_path):
    folder.create(tmp_path)
    empty = eddycat.sql(tmp_path, f"FROM {name}")
    assert empty.is_empty()
    assert empty.schema == trained.table(name).collect().schema


def test_class_shares_agree_with_numpy(catalog):
    eddycat.explain(catalog, model="advection", snapshots="0:10")
    found = catalog.sql("FROM structures").filter(~pl.col("small"))
    shap, volume = abs(found["shap"].fill_null(0).to_numpy()), found["volume_plus"].to_numpy()

    def by_class(values):
        return np.bincount(found["quadrant"], values, 5)[1:]

    expected = {
        "structures": by_class(None),
        "count_share": by_class(None) / len(found),
        "volume_fraction": by_class(volume) / (24 * 400 * 200 * 200),
        "uv_fraction": by_class(found["uv_fraction"]) / 24,
        "shap_share": by_class(shap) / shap.sum(),
        "shap_per_volume_share": by_class(shap / volume) / (shap / volume).sum(),
    }
    shares = catalog.sql("FROM class_shares")
    assert shares.columns == ["type", *expected]
    assert shares["type"].to_list() == ["outward", "ejection", "inward", "sweep"]
    for name, values in expected.items():
        assert_allclose(shares[name], values, err_msg=name)


def test_queries_take_parameters_and_tables_are_lazy(ingested):
    lazy = ingested.table("q_events").filter(pl.col("type") == "sweep").select("snapshot", "points")
    eager = ingested.sql("SELECT snapshot, points FROM q_events WHERE type = ?", ["sweep"])
    assert isinstance(lazy, pl.LazyFrame)
    assert len(eager) > 0
    assert_frame_equal(lazy.collect(), eager, check_row_order=False)


def test_labels_match_the_rows(ingested):
    points = ingested.sql("SELECT points FROM structures WHERE snapshot = 5 ORDER BY structure_id")
    assert_array_equal(np.bincount(ingested.labels(5).ravel())[1:], points["points"])


@pytest.mark.parametrize("name", ["it's here", "a[1]*?", "snapshot=7", "é ü"])
def test_a_catalog_can_move_to_any_folder(name, ingested, tmp_path):
    moved = eddycat.open(shutil.copytree(ingested.path, tmp_path / name))
    assert_frame_equal(
        moved.sql("FROM structures"), ingested.sql("FROM structures"), check_row_order=False
    )
    assert_array_equal(moved.labels(3), ingested.labels(3))


def test_fields_inside_a_catalog_move_with_it(tmp_path):
    folder.create(tmp_path / "a")
    files = write_series(tmp_path / "a" / "flow", 2)
    before = eddycat.ingest(files, into=tmp_path / "a", **SCALES).fluctuations(1)
    assert_array_equal(
        eddycat.open(shutil.move(tmp_path / "a", tmp_path / "b")).fluctuations(1), before
    )


def test_a_newer_format_is_refused(catalog):
    (catalog.path / "eddycat.json").write_text('{"format": 99}')
    with pytest.raises(EddycatError, match="newer eddycat"):
        eddycat.open(catalog.path)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.labels(24), "no snapshot 24"),
        (lambda c: c.fluctuations(-1), "no snapshot -1"),
        (lambda c: c.labels(0, family="shap"), "no family 'shap'"),
        (lambda c: c.table("nothing"), "no table 'nothing'"),
        (lambda c: c.sql("FROM nothing"), "The views are"),
        (lambda c: c.sql("SELECT nothing FROM structures"), "nothing"),
        (lambda c: eddycat.open(c.path / "labels"), "not a catalog"),
    ],
)
def test_asking_for_what_is_not_there_is_a_clear_error(ask, message, ingested):
    with pytest.raises(EddycatError, match=message):
        ask(ingested)
