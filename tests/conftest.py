import os
import shutil

import pytest
from hypothesis import settings

import eddycat
from closure_cases import run_every_job, write_cases
from flows import SCALES, write_series
from repeatable import train_repeatably

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """Test processes that each start a thread for every core slow each other many times over."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return write_series(tmp_path_factory.mktemp("flow"), 24, first=990)


@pytest.fixture(scope="session")
def ingested(files, tmp_path_factory):
    """Shared between tests: use `catalog` to write."""
    return eddycat.ingest(files, into=tmp_path_factory.mktemp("ingested"), **SCALES)


@pytest.fixture(scope="session")
def trained(ingested, tmp_path_factory):
    """Shared between tests: use `modelled` to write."""
    copy = shutil.copytree(ingested.path, tmp_path_factory.mktemp("trained") / "catalog")
    return train_repeatably(copy)


@pytest.fixture(scope="session")
def explained(files, trained, tmp_path_factory):
    """With every job run on it. Shared between tests."""
    copy = shutil.copytree(trained.path, tmp_path_factory.mktemp("explained") / "catalog")
    eddycat.ingest(files, into=copy, families="streak", hole=1.5)
    eddycat.track(copy)
    eddycat.explain(copy, model="persistence", method="pointwise")
    eddycat.explain(copy, model="advection")
    return eddycat.explain(copy, deletion=True, tolerance=0.1)


@pytest.fixture(scope="session")
def closures(tmp_path_factory):
    """With every closure job run on it. Shared between tests."""
    folder = tmp_path_factory.mktemp("closures")
    return run_every_job(eddycat.closure.add(write_cases(folder / "cases"), folder / "catalog"))


@pytest.fixture
def catalog(ingested, tmp_path):
    return eddycat.open(shutil.copytree(ingested.path, tmp_path / "catalog"))


@pytest.fixture
def modelled(trained, tmp_path):
    return eddycat.open(shutil.copytree(trained.path, tmp_path / "catalog"))


@pytest.fixture
def interrupt(monkeypatch):
    """Make a function raise KeyboardInterrupt once, at its n-th call. Returns its calls."""

    def install(owner, name, at_call):
        original, calls = getattr(owner, name), []

        def interrupted(*args, **options):
            calls.append(args)
            if len(calls) == at_call:
                raise KeyboardInterrupt
            return original(*args, **options)

        monkeypatch.setattr(owner, name, interrupted)
        return calls

    return install
