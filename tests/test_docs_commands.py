"""The commands in the docs. Each page's are run in order, on small data and with less training."""

import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import planes
from closure_cases import duct_table, write_profile
from eddycat.cli import app

ROOT = Path(__file__).parents[1]
# These wait for a person, a cluster, OpenFOAM or long chains, or name a run of another catalog.
ONLY_PARSED = re.compile(r"eddycat (app|demo|closure calibrate)|--scheduler|\bstep\b|989344")
CHEAPER = {
    "train": "--minutes 0.02",
    "simulate": "--grid 24 25 16 --box 3.93 1.88 --spin-up 1 --snapshots 24",
}


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    lines = (line.removeprefix("exec ") for block in blocks for line in block.splitlines())
    return [re.sub(r" > \S+$", "", line) for line in lines if line.startswith("eddycat ")]


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if commands(page)]


def lay_out(folder, lines, request):
    """What a page's commands take for granted."""
    text = "\n".join(lines)
    if "snapshots/" in text:
        (folder / "snapshots").symlink_to(request.getfixturevalue("files")[0].parent)
    if " run" in text and not re.search(r"ingest (flow|jet|snapshots/ .*--re-tau)", text):
        shutil.copytree(request.getfixturevalue("explained").path, folder / "run")
    for name in re.findall(r"\b(jet|profiles|hills|ducts)\b", text):
        (folder / name).mkdir(exist_ok=True)
    if "jet" in text:
        for i, frame in enumerate(planes.recording(40, invalid_share=0)):
            (folder / "jet" / f"Res{i:05}.dat").write_text(planes.plain(frame))
    for re_tau in set(re.findall(r"lee-moser-(\d+)", text)):
        write_profile(folder / "profiles" / f"lee-moser-{re_tau}.csv", int(re_tau))
    if "hills/" in text:
        cases = "hills/hill_alpha_1p00", "ducts/duct_ar1_retau360", "ducts/another"
        for name, reynolds in zip(cases, (2500, 3500, 5000), strict=True):
            duct_table(reynolds).write_parquet(folder / f"{name}.parquet")


def parse(words):
    command = get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command.make_context("eddycat", words).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_commands_run(page, tmp_path, monkeypatch, request):
    lines = commands(page)
    lay_out(tmp_path, lines, request)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for line in lines:
        words = shlex.split(line, comments=True)[1:]
        assert parse(words)
        if not ONLY_PARSED.search(line):
            words += CHEAPER.get(words[0], "").split()
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, line
