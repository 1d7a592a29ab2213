import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.catalog import folder
from eddycat.catalog.views import STORED, views
from flows import SCALES, write_series


@pytest.mark.parametrize(
    "name", [*STORED, *(n for n, v in views().items() if v.call and n != "classes")]
)
def test_every_view_answers_alike_before_any_job_has_run(name, trained, tmp_path):
    folder.create(tmp_path)
    empty = eddycat.sql(tmp_path, f"FROM {name if name in STORED else views()[name].call}")
    assert empty.is_empty()
    assert empty.schema == trained.table(name).collect().schema


def test_what_a_query_sets_or_creates_ends_with_it(ingested):
    question = "SELECT current_setting('memory_limit'), count(*) FROM structures"
    before = ingested.sql(question).row(0)
    changed = ingested.sql(f"SET memory_limit = '3GB'; DELETE FROM runs; {question}").row(0)
    assert changed[0] != before[0]
    assert changed[1] == 0 < before[1]
    assert ingested.sql(question).row(0) == before


def test_a_query_sees_what_a_job_has_stored_since_the_last(catalog):
    question = "SELECT count(DISTINCT snapshot) FROM structures WHERE shap IS NOT NULL"
    for count in range(3):
        assert catalog.sql(question).item() == count
        eddycat.explain(catalog, model="persistence", snapshots=count)


def test_an_open_catalog_follows_its_folder(files, tmp_path):
    cat, other = (
        eddycat.ingest(files[:3], into=tmp_path / str(hole), hole=hole, **SCALES) for hole in (1, 2)
    )
    before, expected = cat.labels(0), other.labels(0)
    shutil.rmtree(cat.path)
    for read in (cat.sql, cat.table):
        with pytest.raises(EddycatError, match="is not a catalog"):
            read("structures")
    other.path.rename(cat.path)
    assert_array_equal(cat.labels(0), expected)
    assert (before != expected).any()


def test_threads_and_forked_processes_can_query_at_once(catalog):
    names = ["q_events", "class_shares", "structures", "snapshots"] * 4
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda name: len(catalog.sql(f"FROM {name}")), names))
    assert counts == [len(catalog.table(name).collect()) for name in names[:4]] * 4
    script = """if True:
        import multiprocessing, pathlib, sys
        from eddycat.catalog.database import fetch
        def count(name):
            return len(fetch(pathlib.Path(sys.argv[1]), f"FROM {name}"))
        count("structures")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.map(count, ["structures"]))"""
    printed = subprocess.check_output([sys.executable, "-c", script, catalog.path], timeout=60)
    assert int(printed) == counts[2]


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
