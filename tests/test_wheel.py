"""eddycat as users have it: a wheel, installed in a new venv and run outside the checkout."""

import ast
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import eddycat
from browsing import CHROMIUM, browser_page, serving, settle

ROOT = Path(__file__).parents[1]


def run(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, **options)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The venv's `bin`. It borrows this one's libraries, which are several GB."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    pip = sys.executable, "-m", "pip", "--python", python
    run(*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    (libraries,) = folder.glob("venv/lib/*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import eddycat; print(eddycat)", cwd=folder).count(str(libraries))
    return python.parent


@pytest.fixture(scope="module")
def demo(installed, tmp_path_factory):
    """What it printed, and its catalog."""
    folder = tmp_path_factory.mktemp("elsewhere")
    printed = run(installed / "eddycat", "demo", "--snapshots", 16, "--minutes", 0.02, cwd=folder)
    return printed, folder / "eddycat-demo"


def test_the_demo_prints_shares_beside_the_papers(demo):
    printed, catalog = demo
    share = eddycat.sql(catalog, "FROM class_shares WHERE type = 'ejection'")["shap_share"][0]
    (line,) = (line.split() for line in printed.splitlines() if "ejections" in line)
    assert line[2:4] == [f"{share:.0%}", "75%"]
    assert share > 0.4


def test_the_report_has_its_figures(installed, demo, tmp_path):
    run(installed / "eddycat", "report", demo[1], "--out", "report.html", cwd=tmp_path)
    assert (tmp_path / "report.html").read_text("utf-8").count('class="plotly-graph-div"') >= 15


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_the_app_draws_its_first_page(installed, demo, tmp_path):
    python = installed / "python"
    with serving(demo[1], python=python, cwd=tmp_path) as (address, _), browser_page() as page:
        page.goto(address)
        settle(page, ".main-svg")
        assert page.get_by_text("SHAP in ejections").count() == 1


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = project["dependencies"] + project["optional-dependencies"]["openfoam"]
    declared = {re.match(r"[\w-]+", line)[0] for line in listed}
    imported = set()
    for file in ROOT.glob("eddycat/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else node.names
                imported |= {getattr(name, "name", name).partition(".")[0] for name in names}
    owners = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"eddycat"}:
        assert declared & {owner.lower().replace("_", "-") for owner in owners[module]}, module
