"""A catalog from outside eddycat, and through the box that may only read."""

import shutil

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.catalog import sandbox
from eddycat.catalog.views import views
from flows import contents


@pytest.mark.parametrize("name", ["plain", "it's [1]*?"])
def test_duckdb_opens_a_moved_catalog_from_any_folder(name, trained, tmp_path, monkeypatch):
    shutil.copytree(trained.path, tmp_path / name)
    ways = {tmp_path: f"{name}/", tmp_path / name: "", tmp_path.parent: f"{tmp_path / name}/"}
    for folder, prefix in ways.items():
        monkeypatch.chdir(folder)
        with duckdb.connect(f"{prefix}catalog.duckdb", read_only=True) as shell:
            for view in views().values() if not prefix else [views()["class_shares"]]:
                if view.call:
                    found, ours = (
                        shell.sql(f"FROM {view.call}").pl(),
                        trained.sql(f"FROM {view.call}"),
                    )
                    assert_frame_equal(found, ours, check_row_order=False)
            comment = (
                "SELECT comment FROM duckdb_columns() WHERE table_name = ? AND column_name = ?"
            )
            assert "[ν/u_τ]" in shell.execute(comment, ["q_events", "dx_plus"]).fetchone()[0]


def test_polars_reads_tables_that_no_job_has_filled_yet(ingested):
    assert pl.scan_parquet(ingested.path / "attributions/*/*.parquet").collect().is_empty()
    part = next((ingested.path / "structures").glob("*/*.parquet"))
    assert pq.read_schema(part).field("dx_plus").metadata[b"unit"].decode() == "ν/u_τ"


def test_a_notebook_shows_a_name_with_markup_as_text(ingested, tmp_path):
    shown = eddycat.open(shutil.copytree(ingested.path, tmp_path / "<b>"))._repr_html_()
    assert "&lt;b&gt;" in shown
    assert "16 x 13 x 10 points" in shown


def test_the_box_answers_as_sql_does_and_cuts_long_results(ingested):
    answer = sandbox.ask(ingested.path, "-- a comment\nFROM class_shares;")
    assert_frame_equal(pl.DataFrame(answer.rows), ingested.sql("FROM class_shares"))
    long = sandbox.ask(ingested.path, "FROM range(1e12::BIGINT)")
    assert (answer.cut, long.cut, len(long.rows)) == (False, True, sandbox.MOST_ROWS)


FORBIDDEN = (
    "COPY (SELECT 1) TO '{folder}/new.csv'",
    "WITH x AS (COPY (SELECT 1) TO '{part}' (FORMAT parquet)) SELECT 1",
    "SELECT 1; COPY (SELECT 1) TO '{part}'",
    "FROM read_text('{folder}/private.txt')",
    "FROM '{part}'",
    "FROM glob('{folder}/*')",
    "ATTACH '{folder}/new.duckdb'",
    "LOAD json",
    "SET enable_external_access = true",
    "SELECT repeat('x', 1e6::INT) FROM range(100)",
)


@pytest.mark.parametrize("query", FORBIDDEN)
def test_the_box_cannot_write_or_read_other_files(query, catalog, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    before, part = contents(tmp_path), next((catalog.path / "structures").glob("*/*1.parquet"))
    with pytest.raises(
        EddycatError, match=r"only read|disabled by configuration|over 50 MB|Parser"
    ):
        sandbox.ask(catalog.path, query.format(folder=tmp_path, part=part))
    assert contents(tmp_path) == before


def test_the_box_stops_a_query_at_its_limits(ingested, monkeypatch):
    endless = "SELECT sum(hash(range)) FROM range(1e15::BIGINT)"
    with pytest.raises(EddycatError, match="stopped at 1 s"):
        sandbox.ask(ingested.path, endless, seconds=1)
    monkeypatch.setattr(sandbox, "_MOST_MEMORY", 2e7)
    with pytest.raises(EddycatError, match=r"stopped at 0\.02 GB"):
        sandbox.ask(ingested.path, endless)
