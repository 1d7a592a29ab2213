import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial

import loky
import numpy as np
import psutil
import pytest
import torch
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.catalog.views import STORED
from eddycat.catalog.workers import each, hired
from flows import SCALES, stretched, velocities, write_datasets

BOOKKEEPING = ("stored_run_log", "stored_software", "stored_calibrations")


@pytest.fixture(scope="module")
def scheduler():
    """`dask scheduler` and two `dask worker` processes, on loopback."""
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [*dask, "scheduler", "--port", "0", *local]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        lines = (re.search(r"Scheduler at:\s+(\S+)", line) for line in first.stderr)
        address = next(filter(None, lines))[1]
        drain = threading.Thread(target=first.stderr.read)
        drain.start()
        command = [*dask, "worker", address, "--nworkers", "2", "--nthreads", "1", *local]
        with psutil.Popen(command, stderr=subprocess.DEVNULL) as second:
            yield address
            for process in (*second.children(recursive=True), second, first):
                process.kill()
        drain.join()


@pytest.fixture(params=["workers", "scheduler"])
def many(request):
    given = 2 if request.param == "workers" else request.getfixturevalue("scheduler")
    return {"workers": None, "scheduler": None, request.param: given}


def every_job(files, catalog, family, **options):
    eddycat.ingest(files, into=catalog, families={"own": family}, hole=1.5, **options)
    eddycat.track(catalog, **options)
    eddycat.explain(catalog, model="persistence", method="pointwise", **options)
    eddycat.explain(catalog, snapshots="20:23", deletion=True, tolerance=0.5, **options)


@pytest.fixture
def _one_thread_each(monkeypatch):
    """torch rounds differently with each number of threads."""
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.usefixtures("_one_thread_each")
def test_the_tables_are_the_same_whoever_works_and_though_a_worker_is_killed(
    many, files, modelled, trained, tmp_path
):
    driver, killed = os.getpid(), tmp_path / "killed"

    def family(flow):
        with (tmp_path / "calls").open("a") as calls:
            calls.write(".")
            if os.getpid() != driver and calls.tell() > 30 and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return np.abs(flow.fluctuations[1])

    alone = shutil.copytree(trained.path, tmp_path / "alone")
    every_job(files, modelled, family, **many)
    assert killed.exists()
    every_job(files, alone, family)
    for name in STORED.keys() - BOOKKEEPING:
        query = f"FROM {name} ORDER BY ALL"
        assert_frame_equal(modelled.sql(query), eddycat.sql(alone, query), check_exact=True)


def test_workers_share_out_the_snapshots_of_one_file(many, tmp_path):
    u, v, w = np.stack(list(velocities(20)), axis=1)
    file = write_datasets(tmp_path / "all.h5", u=u, v=v, w=w, y=stretched(u.shape[1]))
    one, two = (
        eddycat.ingest(file, into=tmp_path / name, order="tyzx", **SCALES, **options)
        for name, options in (("one", {}), ("two", many))
    )
    for query in ("FROM statistics", "FROM structures ORDER BY ALL", "FROM snapshots"):
        assert_frame_equal(one.sql(query), two.sql(query), check_exact=True)


def test_a_workers_error_reaches_the_user_as_it_is(many, files, tmp_path):
    (tmp_path / "flow.2000.h5").write_bytes(b"cut short")
    with pytest.raises(EddycatError, match=r"flow\.2000\.h5 is cut short"):
        eddycat.ingest([*files, tmp_path / "flow.2000.h5"], into=tmp_path / "c", **SCALES, **many)
    assert not (tmp_path / "c").exists()


def test_a_worker_loads_a_job_once(many):
    calls = []

    def count_calls(_):
        calls.append(None)
        return os.getpid(), len(calls)

    with hired(**many):
        counted = list(each(count_calls, range(200), title=""))
    assert len(set(counted)) == 200
    assert not calls


def test_work_that_kills_every_worker_ends_in_an_error():
    with pytest.raises(EddycatError, match="keep dying"), hired(2, None):
        list(each(lambda _: os._exit(1), [0], title=""))


def test_workers_end_with_a_driver_that_is_killed():
    script = """
import os, time
from eddycat.catalog.workers import each, hired
with hired(2, None):
    for pid in each(lambda _: time.sleep(0.05) or os.getpid(), range(10**5), title=""):
        print(pid, flush=True)"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as driver:
        worker = psutil.Process(int(driver.stdout.readline()))
        driver.kill()
        driver.stdout.read()  # it ends when no process is left to write
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE


def test_the_workers_of_a_machine_take_different_gpus(tmp_path):
    script = """
import sys, torch
from eddycat.flow.devices import own_device
torch.cuda.is_available, torch.cuda.device_count = lambda: True, lambda: 2
torch.cuda.set_device = lambda _: None
print(own_device("auto"), flush=True)
sys.stdin.read()"""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    start = partial(subprocess.Popen, [sys.executable, "-c", script], **options)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with start(env=environment) as one, start(env=environment) as two:
        assert {worker.stdout.readline() for worker in (one, two)} == {"cuda:0\n", "cuda:1\n"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "--workers must be above zero"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"scheduler": "nonsense://"}, "No Dask scheduler answers"),
    ],
)
def test_mistaken_options_are_named(options, message, catalog):
    with pytest.raises(EddycatError, match=message):
        eddycat.track(catalog, **options)
