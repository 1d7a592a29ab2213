import errno
import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

from eddycat import EddycatError
from eddycat.catalog.jobs import run_job
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import ATTRIBUTIONS, SEGMENTATIONS
from eddycat.catalog.store import Store, as_arrow
from eddycat.files import creating

RUN = Run("explain", "q", None, {})


def values(count):
    return {"structure_id": np.arange(count), "shap": np.ones(count), "shap_error": None}


def publish(store, snapshots):
    keyed = {s: {"run": RUN.id, "snapshot": s, **rows} for s, rows in snapshots.items()}
    store.publish([ATTRIBUTIONS], RUN.id, {s: [as_arrow(ATTRIBUTIONS, keyed[s])] for s in keyed})


def stored(store, table=ATTRIBUTIONS):
    return pl.read_parquet(store.parts(table, RUN.id))


@pytest.fixture(params=["with hard links", "without"], autouse=True)
def _file_system(request, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    if request.param == "without":
        monkeypatch.setattr(os, "link", refuse)


def test_a_draft_whose_writer_was_killed_while_publishing_is_published_by_the_next(
    tmp_path, monkeypatch
):
    (tmp_path / ".name.claim").mkdir()
    (tmp_path / ".name.claim" / "draft").write_text("first")
    monkeypatch.setattr(os, "link", Mock(side_effect=OSError(errno.ENOTSUP, "")))
    with pytest.raises(FileExistsError), creating(tmp_path / "name") as draft:
        draft.write_text("second")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"name": "first"}


def test_a_file_is_synced_before_it_is_published_and_its_folder_after(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append((tmp_path / "name").exists()))
    with creating(tmp_path / "name") as draft:
        draft.write_text("whole")
    assert seen == [False, True]


def test_a_part_is_never_overwritten(tmp_path):
    store = Store(tmp_path)
    assert store.write(ATTRIBUTIONS, RUN.id, {"snapshot": 0, **values(2)})
    assert not store.write(ATTRIBUTIONS, RUN.id, {"snapshot": 0, **values(5)})
    assert len(stored(store)) == 2
    assert len(list(tmp_path.rglob("*.*"))) == 1


def test_a_snapshot_with_no_rows_counts_as_done(tmp_path):
    publish(Store(tmp_path), {3: values(0), 4: values(2)})
    assert Store(tmp_path).contents(ATTRIBUTIONS, RUN.id).keys() == {3, 4}


def test_racing_writers_store_each_snapshot_once(tmp_path):
    def write(offset):
        store = Store(tmp_path)
        for first in range(offset, 40, 2):
            publish(store, {s: values(1) for s in range(first, first + 3)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, (0, 0, 1, 1)))
    assert sorted(stored(Store(tmp_path))["snapshot"]) == list(range(42))


def test_a_job_publishes_about_sixty_snapshots_a_part(tmp_path):
    store = Store(tmp_path)
    assert run_job(store, RUN, [ATTRIBUTIONS], range(130), lambda _: [values(1)], title="") == 130
    assert len(store.parts(ATTRIBUTIONS, RUN.id)) == 3


def test_a_job_killed_between_two_tables_is_completed_without_doubling(tmp_path):
    store = Store(tmp_path)
    publish(store, {0: values(1)})
    tables, found = [ATTRIBUTIONS, SEGMENTATIONS], {"structures": 1, "volume_plus": 1.0}
    run_job(store, RUN, tables, range(2), lambda _: [values(1), found], title="")
    assert [stored(store, table)["snapshot"].to_list() for table in tables] == [[0, 1], [0, 1]]


def test_a_damaged_part_is_named(tmp_path):
    store = Store(tmp_path)
    publish(store, {0: values(1)})
    store.parts(ATTRIBUTIONS, RUN.id)[0].write_bytes(b"PAR1")
    with pytest.raises(EddycatError, match=r"000001\.parquet is missing or damaged"):
        Store(tmp_path).contents(ATTRIBUTIONS, RUN.id)
