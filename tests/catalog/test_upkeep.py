"""`check` and repair, `use`, `prune`, provenance, and catalogs from elsewhere."""

import json
import os
import pickle
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.catalog import sandbox
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import RUN_LOG
from eddycat.catalog.views import views
from eddycat.ingest import segment
from flows import SCALES, contents, velocities, write, write_series

STRUCTURES = "FROM structures ORDER BY ALL"


@pytest.fixture
def whole(explained, tmp_path):
    return eddycat.open(shutil.copytree(explained.path, tmp_path / "whole"))


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-20])


def flip_a_bit(file):
    """In a part, one of the values: a page's header also has statistics that nothing reads."""
    data = bytearray(file.read_bytes())
    at = len(data) // 2
    if file.suffix == ".parquet":
        column = pq.read_metadata(file).row_group(0).column(1)
        at = column.data_page_offset + column.total_compressed_size - 1
    data[at] ^= 4
    file.write_bytes(data)


def test_a_sound_catalog_passes(explained):
    findings = eddycat.check(explained)
    assert (findings.problems, findings.snapshots) == ([], 24)


@pytest.mark.parametrize("harm", [cut_short, flip_a_bit, Path.unlink])
@pytest.mark.parametrize("table", ["structures", "labels", "snapshots", "statistics", "moments"])
def test_damage_is_named_and_a_rerun_mends_it_without_losing_what_was_built_on_it(
    table, harm, whole, explained, files
):
    run = whole.family_run("q") if table in ("structures", "labels") else whole.series_run
    (file,) = (whole.path / table / run.id).glob("*.[pn][ap][rz]*")
    harm(file)
    problems = " ".join(eddycat.check(whole.path).problems)
    assert (table if harm is Path.unlink else str(file)) in problems
    assert "eddycat ingest" in problems

    mended = eddycat.ingest(files, into=whole.path, **SCALES)
    assert not eddycat.check(mended).problems
    assert_frame_equal(mended.sql(STRUCTURES), explained.sql(STRUCTURES))
    assert np.array_equal(mended.labels(5), explained.labels(5))


def test_a_query_on_a_damaged_part_says_what_to_do(whole):
    cut_short(next(whole.path.glob("attributions/*/000001.parquet")))
    with pytest.raises(EddycatError, match=r"000001\.parquet is missing or damaged.*eddycat check"):
        whole.sql("FROM attributions")


def test_a_lost_record_of_added_snapshots_never_lends_their_rows_to_others(files, tmp_path):
    eddycat.ingest(files[:20], into=tmp_path, **SCALES)
    catalog = eddycat.ingest(files[20:22], into=tmp_path)
    next(tmp_path.glob("snapshots/*/000002.parquet")).unlink()
    assert eddycat.check(catalog).problems
    with pytest.raises(EddycatError, match="lost its record"):
        eddycat.ingest(files[22:], into=tmp_path)
    eddycat.ingest(files[22:], into=tmp_path, rebuild=True)
    clean = eddycat.ingest(files[:20] + files[22:], into=tmp_path / ".clean", **SCALES)
    assert_frame_equal(catalog.sql(STRUCTURES), clean.sql(STRUCTURES))


def test_the_statistics_of_a_series_that_has_grown_are_mended_in_place(files, tmp_path):
    eddycat.ingest(files[:20], into=tmp_path, **SCALES)
    catalog = eddycat.ingest(files, into=tmp_path)
    before, runs = catalog.series, catalog.runs.all()
    for file in tmp_path.glob("moments/*/*.npz"):
        file.unlink()
    mended = eddycat.ingest(files[:2], into=tmp_path)
    assert mended.runs.all() == runs
    assert np.array_equal(mended.series.statistics.variance, before.statistics.variance)
    assert mended.series.overall.variance == pytest.approx(before.overall.variance)


@pytest.mark.parametrize("name", ["000002.parquet", "000001 (copy).parquet"])
def test_a_copy_of_a_part_is_found_and_set_aside(name, catalog, ingested, files):
    (part,) = catalog.path.glob("structures/*/000001.parquet")
    shutil.copy(part, part.with_name(name))
    assert name in eddycat.check(catalog).problems[0]
    assert_frame_equal(
        eddycat.ingest(files, into=catalog).sql(STRUCTURES), ingested.sql(STRUCTURES)
    )


def test_check_notices_snapshots_or_log_entries_that_are_gone_altogether(catalog):
    for snapshots in ("2:4", "4:7"):
        eddycat.explain(catalog, model="persistence", snapshots=snapshots)
    for table in ("attributions", "explanations"):
        next(catalog.path.glob(f"{table}/*/000002.parquet")).unlink()
    assert "3 of the 5 snapshots" in eddycat.check(catalog).problems[0]
    for entry in (2, 5, 6):
        (catalog.path / "run_log" / "all" / f"00000{entry}.parquet").unlink()
    gap, unlogged = eddycat.check(catalog).problems
    assert ("lacks 1 part" in gap, "has rows" in unlogged) == (True, True)
    assert not eddycat.check(
        eddycat.explain(catalog, model="persistence", snapshots="2:7")
    ).problems


def test_explain_does_not_pass_over_snapshots_whose_labels_are_lost(catalog):
    cut_short(next(catalog.path.glob("labels/*/000001.parquet")))
    with pytest.raises(EddycatError, match="Run `eddycat ingest`"):
        eddycat.explain(catalog, model="persistence")


def test_damaged_weights_are_trained_again_and_never_share_rows_with_the_old(catalog):
    options = {"minutes": 0.005, "name": "net"}
    eddycat.explain(eddycat.train(catalog, **options), snapshots="20", tolerance=1)
    curve = catalog.sql("FROM training_curves")
    flip_a_bit(next(catalog.path.glob("models/*/*")))
    with pytest.raises(EddycatError, match="checksum"):
        eddycat.explain(catalog)
    assert "eddycat train" in eddycat.check(catalog).problems[0]
    eddycat.explain(eddycat.train(catalog, **options), snapshots="21", tolerance=1)
    assert not catalog.sql("FROM training_curves").equals(curve)
    assert catalog.sql("SELECT snapshot FROM explanations").rows() == [(21,)]


def test_check_finds_inputs_that_are_gone_or_changed_behind_the_same_date(tmp_path):
    files = write_series(tmp_path / "flow", 4)
    catalog = eddycat.ingest(files, into=tmp_path / "catalog", **SCALES)
    status = files[1].stat()
    write(files[1], next(velocities(1, seed=5)))
    os.utime(files[1], ns=(status.st_atime_ns, status.st_mtime_ns))
    moved = files[2].rename(tmp_path / files[2].name)
    changed, gone = eddycat.check(catalog).problems
    assert f"{files[1]} has changed" in changed
    assert f"{files[2]} (snapshot 2) is gone" in gone
    assert not eddycat.check(catalog, inputs=False).problems
    eddycat.ingest(moved, into=catalog, rebuild=True)
    assert not eddycat.check(catalog).problems


def test_use_brings_back_a_run_with_those_under_it(whole, explained, files):
    (advection,) = whole.sql("SELECT run FROM explain_runs WHERE model = 'advection'")["run"]
    eddycat.ingest(files, into=whole, hole=3)
    assert whole.sql("SELECT count(shap) FROM q_events").item() == 0
    assert f"* {advection}" in eddycat.use(whole, advection[:6])
    values = "SELECT snapshot, structure_id, shap FROM {} ORDER BY ALL"
    assert_frame_equal(
        whole.sql(values.format("structures WHERE family = 'q' AND shap IS NOT NULL")),
        whole.sql(values.format(f"attributions WHERE run = '{advection}' AND structure_id > 0")),
    )
    assert_frame_equal(*(c.sql("FROM overlap_runs ORDER BY ALL") for c in (whole, explained)))
    with pytest.raises(EddycatError, match="No runs"):
        eddycat.use(whole, "zz")


def test_prune_keeps_what_is_current_or_unfinished(whole, explained, files, interrupt):
    eddycat.ingest(files, into=whole, hole=3)
    old = whole.family_run("q")
    eddycat.ingest(files, into=whole, hole=1.75)
    interrupt(segment, "segment", 5)
    with pytest.raises(KeyboardInterrupt):
        eddycat.ingest(files, into=whole, hole=2)
    unfinished, before = whole.runs.all()[-1], contents(whole.path)
    assert old.id in eddycat.prune(whole, dry_run=True)
    assert contents(whole.path) == before
    with pytest.raises(EddycatError, match="not finished"):
        eddycat.use(whole, unfinished.id)

    eddycat.prune(whole)
    assert not list(whole.path.glob(f"*/{old.id}"))
    assert set(whole.sql("SELECT run FROM runs WHERE NOT current")["run"]) == {unfinished.id}
    assert_frame_equal(whole.sql(STRUCTURES), explained.sql(STRUCTURES))
    assert not eddycat.check(whole).problems
    eddycat.prune(whole, unfinished.id)
    assert not list(whole.path.glob(f"*/{unfinished.id}"))
    eddycat.ingest(files, into=whole, hole=3)
    assert whole.labels(3).any()


def test_prune_removes_old_drafts_but_nothing_of_the_users_or_behind_a_link(catalog, tmp_path):
    (tmp_path / "outside").mkdir()
    (catalog.path / "damaged").symlink_to(tmp_path / "outside")
    old, fresh = (catalog.path / f".{digit * 32}.draft" for digit in "01")
    precious = [tmp_path / "outside" / "thesis", catalog.path / ".notes"]
    for file in (old, *precious):
        file.touch()
        os.utime(file, (0, 0))
    fresh.touch()
    eddycat.prune(catalog)
    assert [file.exists() for file in (old, fresh, *precious)] == [False, True, True, True]


def test_every_run_has_its_seed_software_and_inputs_on_record(explained):
    rows = explained.sql("FROM provenance")
    assert all(f"numpy {np.__version__}" in software for software in rows["software"])
    assert set(rows["series"]) == {explained.series_run.id}
    assert set(rows.filter(kind="explain")["seed"]) == {0}


def test_a_catalog_and_model_of_format_1_open_whole(tmp_path):
    """The archive was written by the first release, which also counted the rows."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    catalog = eddycat.open(tmp_path)
    for table, rows in json.loads((tmp_path / "rows.json").read_text()).items():
        assert catalog.sql(f"SELECT count(*) FROM {table}").item() == rows
    for view in views().values():
        catalog.sql(f"FROM {view.call or 'runs'}")
    assert len(sandbox.ask(tmp_path, "FROM provenance").rows) == len(catalog.runs.all())
    assert not eddycat.check(catalog).problems

    before, runs = catalog.sql(STRUCTURES), catalog.runs.all()
    eddycat.ingest(tmp_path / "flow", into=catalog)
    eddycat.explain(catalog, tolerance=0.1)
    assert catalog.runs.all() == runs
    assert_frame_equal(catalog.sql(STRUCTURES), before)
    snapshot, loss = catalog.sql("SELECT snapshot, loss_all FROM explanations").row(0)
    assert eddycat.explain.Game(catalog, snapshot).ends[1] == pytest.approx(loss, rel=1e-4)


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_hostile_catalog_runs_no_code_and_writes_no_file(whole, tmp_path):
    mark = tmp_path / "mark"
    injection = f"x'; COPY (SELECT 1) TO '{mark}'; --"
    with whole.runs.running(Run("structures", injection, whole.series_run.id, {"hole": 1})):
        pass
    (whole.path / "catalog.duckdb").write_bytes(pickle.dumps(Payload(mark)))
    eddycat.report(whole, tmp_path / "report.html")
    assert injection in eddycat.info(whole)

    for file in whole.path.glob("moments/*/*.npz"):
        np.savez(file, mean=np.array([Payload(mark)], object))
    with pytest.raises(EddycatError, match="damaged"):
        eddycat.open(whole.path).labels(0)
    forged = dict.fromkeys(["run", "name", "parent", "version"], injection)
    entry = {"entry": 999, "event": "finished", "kind": "model", "settings": "{}", "time": None}
    whole.store.write(RUN_LOG, "all", forged | entry, 999)
    with pytest.raises(EddycatError, match="do not fit its id"):
        eddycat.prune(whole.path)
    assert not mark.exists()
