import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import settings

import eddycat
from eddycat.explain import trainer, training, windows
from flows import SCALES, write_series

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


class InStep(ThreadPoolExecutor):
    def submit(self, *args):
        wait([future := super().submit(*args)])
        return future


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
    with pytest.MonkeyPatch.context() as patch:
        # Training goes by the clock. Tests need one network, however fast the machine is.
        patch.setattr(trainer, "time", SimpleNamespace(monotonic=count(0, 0.02).__next__))
        patch.setattr(trainer, "has_bfloat16", lambda _: False)
        patch.setattr(training, "_width", lambda *_: 8)
        patch.setattr(windows, "ThreadPoolExecutor", InStep)
        return eddycat.train(copy, minutes=0.15)


@pytest.fixture(scope="session")
def explained(files, trained, tmp_path_factory):
    """With every job run on it. Shared between tests."""
    copy = shutil.copytree(trained.path, tmp_path_factory.mktemp("explained") / "catalog")
    eddycat.ingest(files, into=copy, families="streak", hole=1.5)
    eddycat.track(copy)
    eddycat.explain(copy, model="persistence", method="pointwise")
    eddycat.explain(copy, model="advection")
    return eddycat.explain(copy, deletion=True, tolerance=0.1)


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
