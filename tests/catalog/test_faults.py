"""Kills, a full disk, and two jobs at once."""

import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import eddycat
from eddycat.catalog import jobs
from eddycat.ingest import job, scanner
from flows import SCALES, contents

STRUCTURES = "SELECT * EXCLUDE (shap, shap_error, shap_per_volume) FROM q_events ORDER BY ALL"


def test_random_kills_lose_and_double_nothing(tmp_path):
    script = Path(__file__).parents[2] / "benchmarks" / "faults.py"
    command = [sys.executable, script, tmp_path, "--kills", "4", "--snapshots", "130"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "\n0 faults" in result.stdout


@pytest.mark.parametrize("room", [100, 4000, 30_000])
def test_a_full_disk_leaves_whole_snapshots_and_a_rerun_finishes(room, files, catalog, ingested):
    """A limit on the size of files stands in for it: writes fail in the same places."""

    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command = [sys.executable, "-m", "eddycat", "ingest", *files, "--into", catalog, "--hole", "1"]
    result = subprocess.run(command, preexec_fn=fill_up, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"error: {catalog.path}" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list(catalog.path.rglob("*.draft"))
    assert not eddycat.check(catalog).problems
    assert_frame_equal(catalog.sql(STRUCTURES), ingested.sql(STRUCTURES))
    labelled = "SELECT count(*) FROM stored_labels"
    assert catalog.sql(labelled).item() == ingested.sql(labelled).item()

    eddycat.ingest(files, into=catalog, hole=1)
    assert catalog.sql("SELECT count(DISTINCT snapshot) FROM structures").item() == len(files)
    assert catalog.family_run("q").settings["hole"] == 1


def test_the_same_jobs_twice_at_once_both_end_well(files, ingested, tmp_path):
    script = f"""
import sys, eddycat, eddycat.explain.job, eddycat.ingest.job, eddycat.track.job
def together():
    print(flush=True), sys.stdin.readline()
together()
eddycat.ingest(sys.argv[2:], into=sys.argv[1], **{SCALES})
together()
eddycat.track(sys.argv[1])
together()
eddycat.explain(sys.argv[1], model="persistence", method="pointwise")
eddycat.explain(sys.argv[1], model="advection")"""
    command = [sys.executable, "-c", script, tmp_path / "both", *files]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as two:
        for _ in range(3):
            assert all(each.stdout.readline() for each in (one, two))
            for each in (one, two):
                each.stdin.write(b"\n")
    assert one.returncode == two.returncode == 0
    both = eddycat.open(tmp_path / "both")
    found = STRUCTURES.replace("EXCLUDE (", "EXCLUDE (track_id, ")
    assert_frame_equal(both.sql(found), ingested.sql(found))
    assert not both.sql("FROM attributions").is_duplicated().any()
    assert not eddycat.check(both).problems


def test_the_first_pass_is_saved_as_it_goes(files, ingested, tmp_path, monkeypatch):
    """SystemExit leaves it no more chance to save than SIGKILL would."""
    monkeypatch.setattr(jobs.Risk, "is_high", lambda _: True)
    scan, calls = scanner.scan, []

    def killed_at_the_tenth(*arguments):
        calls.append(None)
        return sys.exit() if len(calls) == 10 else scan(*arguments)

    monkeypatch.setattr(scanner, "scan", killed_at_the_tenth)
    with pytest.raises(SystemExit):
        eddycat.ingest(files, into=tmp_path, **SCALES)
    resumed = eddycat.ingest(files, into=tmp_path, **SCALES)
    assert len(calls) == len(files) + 1
    assert_frame_equal(resumed.sql("FROM statistics"), ingested.sql("FROM statistics"))


def test_a_rebuild_does_not_resume_the_first_pass_of_an_addition(
    files, ingested, tmp_path, interrupt
):
    moved = shutil.copytree(files[0].parent, tmp_path / "old")
    catalog = eddycat.ingest([moved / f.name for f in files[:12]], into=tmp_path / "c", **SCALES)
    moved = moved.rename(tmp_path / "new")
    interrupt(scanner, "scan", 6)
    with pytest.raises(KeyboardInterrupt):
        eddycat.ingest(moved, into=catalog)
    eddycat.ingest(moved, into=catalog, rebuild=True)
    assert_frame_equal(catalog.sql("FROM statistics"), ingested.sql("FROM statistics"))


def test_of_two_jobs_that_begin_a_catalog_from_other_files_one_stops(files, tmp_path, monkeypatch):
    save = job.save_series

    def overtaken(*arguments):
        monkeypatch.setattr(job, "save_series", save)
        eddycat.ingest(files[:12], into=tmp_path, **SCALES)
        save(*arguments)

    monkeypatch.setattr(job, "save_series", overtaken)
    with pytest.raises(eddycat.EddycatError, match="Another job"):
        eddycat.ingest(files[12:], into=tmp_path, **SCALES)
    assert len(eddycat.ingest(files[12:], into=tmp_path, keep_statistics=True).series) == 24


def test_reading_writes_nothing_so_a_read_only_catalog_answers(explained):
    before = contents(explained.path), [p.stat().st_mtime_ns for p in explained.path.rglob("*")]
    catalog = eddycat.open(explained.path)
    catalog.sql("FROM class_shares"), catalog.table("q_events").collect(), catalog.labels(3)
    eddycat.info(catalog), eddycat.check(catalog), eddycat.use(catalog)
    assert before == (
        contents(catalog.path),
        [p.stat().st_mtime_ns for p in explained.path.rglob("*")],
    )
