import subprocess
import sys
from pathlib import Path

import pytest

import eddycat

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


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
