"""Training goes by the clock. Tests need one network, however fast the machine is."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from types import SimpleNamespace

import pytest

import eddycat
from eddycat.explain import trainer, training, windows


class InStep(ThreadPoolExecutor):
    def submit(self, *args):
        wait([future := super().submit(*args)])
        return future


def train_repeatably(catalog):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "time", SimpleNamespace(monotonic=count(0, 0.02).__next__))
        patch.setattr(trainer, "has_bfloat16", lambda _: False)
        patch.setattr(training, "_width", lambda *_: 8)
        patch.setattr(windows, "ThreadPoolExecutor", InStep)
        return eddycat.train(catalog, minutes=0.15)
