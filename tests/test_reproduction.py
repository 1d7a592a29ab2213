import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import eddycat

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_the_jackknife_of_a_mean_is_students_interval_and_a_drift_gets_none(ingested, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from findings import estimate

    source = "(SELECT i AS snapshot, sin(i * i) AS noise FROM range(64) AS series (i))"
    blocks = np.sin(np.arange(64) ** 2).reshape(8, 8).mean(axis=1)
    margin = stats.t.ppf(0.975, 7) * stats.sem(blocks)
    assert estimate(ingested, "avg(noise)", source, ".4f") == f"{blocks.mean():.4f} ± {margin:.4f}"
    assert estimate(ingested, "avg(snapshot)", source, ".1f") == "31.5"


def test_a_trial_of_the_study_goes_from_the_simulation_to_its_findings(tmp_path):
    subprocess.run([sys.executable, BENCHMARKS / "reproduce.py", tmp_path, "--trial"], check=True)
    assert len(list(tmp_path.glob("*.html"))) == 4
    channel = eddycat.open(tmp_path / "channel")
    assert channel.current("explain")["q"].settings["loss"] == "points"

    rows = channel.sql("FROM q_events WHERE shap IS NOT NULL")
    importance = rows["shap"].abs()
    expected = 100 * importance.filter(rows["type"] == "ejection").sum() / importance.sum()
    lines = (tmp_path / "findings.md").read_text("utf-8").splitlines()
    (line,) = (line for line in lines if line.startswith("| SHAP in ejections"))
    paper, points, energy = (float(cell.strip(" %")) for cell in line.split("|")[2:5])
    assert (paper, points) == (75, pytest.approx(expected, abs=0.05))
    assert 0 < energy < 100
