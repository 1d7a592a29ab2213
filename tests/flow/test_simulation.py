import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import eddycat
from eddycat import EddycatError
from eddycat.flow.channel import solver

TINY = {"grid": (12, 17, 10), "box": (3.0, 1.5), "spin_up": 0.1, "device": "cpu"}


def velocity(path):
    with h5py.File(path) as file:
        return np.stack([file[name] for name in "uvw"])


def test_simulated_files_are_ingested_with_no_options(tmp_path):
    eddycat.simulate(tmp_path / "flow", snapshots=3, re_tau=110, dt_plus=2.5, **TINY)
    catalog = eddycat.ingest(tmp_path / "flow", into=tmp_path / "catalog")
    assert catalog.sql("FROM snapshots")["time_plus"].to_list() == [0, 2.5, 5]
    assert catalog.series.grid.x.period == pytest.approx(330)


def test_every_other_file_doubles_the_time_step(tmp_path):
    files = eddycat.simulate(tmp_path / "flow", snapshots=5, dt_plus=2.5, **TINY)
    series = eddycat.ingest(files[::2], into=tmp_path / "catalog").series
    assert (series.scales.dt_plus, series.pairs(range(3))) == (5, [(0, 1), (1, 2)])


def test_a_restart_continues_the_same_flow(tmp_path, interrupt):
    whole = eddycat.simulate(tmp_path / "whole", snapshots=4, **TINY)
    interrupt(solver.Channel, "advance", 4)
    with pytest.raises(KeyboardInterrupt):
        eddycat.simulate(tmp_path / "parts", snapshots=2, **TINY)
    eddycat.simulate(tmp_path / "parts", snapshots=2, **TINY)
    parts = eddycat.simulate(tmp_path / "parts", snapshots=4, **TINY)
    assert_array_equal(velocity(parts[-1]), velocity(whole[-1]))


def test_a_restart_with_other_settings_is_refused(tmp_path):
    eddycat.simulate(tmp_path, snapshots=1, **TINY)
    with pytest.raises(EddycatError, match=r"--re-tau 125\.0, not 180"):
        eddycat.simulate(tmp_path, snapshots=2, re_tau=180, **TINY)


def test_a_flow_that_goes_laminar_is_reported(tmp_path):
    with pytest.raises(EddycatError, match="went laminar"):
        eddycat.simulate(tmp_path, re_tau=20, **TINY | {"spin_up": 20})
    assert not list(tmp_path.glob("*.h5"))


def test_a_flow_that_blows_up_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(solver, "_COURANT", 50)
    monkeypatch.setattr(solver, "_LONGEST_STEP_PLUS", 50)
    with pytest.raises(EddycatError, match="blew up"):
        eddycat.simulate(tmp_path, re_tau=40, **TINY | {"spin_up": 20, "grid": (48, 17, 48)})
    assert not list(tmp_path.glob("*.h5"))


def test_a_grid_too_large_for_memory_is_refused_with_the_estimate(tmp_path):
    with pytest.raises(EddycatError, match=r"needs about [\d,.]+ GB"):
        eddycat.simulate(tmp_path / "flow", grid=(20_000, 2_001, 20_000))
    assert not (tmp_path / "flow").exists()
