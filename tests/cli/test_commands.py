import inspect
import io
import json
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import eddycat
from eddycat.cli import app
from eddycat.flow.readers.options import Options

COMMAND = [sys.executable, "-m", "eddycat"]


def run(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, check=False, **options
    )


def test_from_files_to_shares_on_the_command_line(files, tmp_path):
    scales = ["--re-tau", 100, "--u-tau", 0.05, "--box", 4, 2, "--dt-plus", 2]
    assert run("ingest", *files, "--into", tmp_path, *scales).returncode == 0
    assert b"advection" in run("train", tmp_path, "--minutes", 0.01, "--name", "quick").stdout
    assert run("explain", tmp_path, "--snapshots", "20:22").returncode == 0
    shares = json.loads(run("sql", tmp_path, "FROM class_shares", "--format", "json").stdout)
    assert sum(row["shap_share"] for row in shares) == pytest.approx(1)
    assert b"2 snapshots, model quick" in run("info", tmp_path).stdout


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_every_format_holds_the_whole_result(format, ingested):
    query = "SELECT snapshot, type, volume_plus FROM structures ORDER BY ALL;"
    output = run("sql", ingested.path, query, "--format", format).stdout
    read = getattr(pl, f"read_{format}")
    assert_frame_equal(read(io.BytesIO(output)), ingested.sql(query), check_dtypes=False)


@pytest.mark.parametrize(
    "arguments",
    [
        ["info", "missing"],
        ["sql", "CAT", "SELEC 1"],
        ["sql", "CAT", "FROM structures", "--format", "xml"],
        ["ingest", "missing*.h5", "--into", "new"],
        ["simulate", "CAT/eddycat.json/flow", "--grid", 8, 8, 8],
    ],
)
def test_a_mistake_gets_one_error_and_no_traceback(arguments, ingested, tmp_path):
    result = run(*(str(a).replace("CAT", str(ingested.path)) for a in arguments), cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith(b"error: ")
    assert b"Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_job_cleanly(stop, tmp_path):
    arguments = ["simulate", tmp_path, "--grid", "12", "17", "10", "--snapshots", "100000"]
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE) as job:
        while job.poll() is None and not (tmp_path / ".restart.safetensors").exists():
            time.sleep(0.02)
        job.send_signal(stop)
        _, errors = job.communicate()
    assert job.returncode == 130
    assert b"What was finished is kept" in errors
    assert b"Traceback" not in errors


def test_ctrl_c_stops_a_long_query_cleanly(ingested, tmp_path):
    begun = tmp_path / "begun.csv"
    query = f"COPY (SELECT 1) TO '{begun}'; SELECT sum(sin(range)) FROM range(1_000_000_000_000)"
    with subprocess.Popen([*COMMAND, "sql", ingested.path, query], stderr=subprocess.PIPE) as job:
        while job.poll() is None and not begun.exists():
            time.sleep(0.02)
        time.sleep(0.2)
        job.send_signal(signal.SIGINT)
        _, errors = job.communicate()
    assert (job.returncode, errors) == (-signal.SIGINT, b"")


def test_help_and_queries_load_no_heavy_library(ingested):
    script = f"""
import sys, eddycat, eddycat.cli
eddycat.open({str(ingested.path)!r}).sql("FROM class_shares")
eddycat.ingest, eddycat.explain, eddycat.info({str(ingested.path)!r})
sys.exit(" ".join({{"torch", "numba", "shap"}} & sys.modules.keys()) or 0)"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("command", app.registered_commands, ids=lambda c: c.callback.__name__)
def test_every_command_is_a_function_with_the_same_options_and_defaults(command):
    name = command.callback.__name__
    function = getattr(eddycat, name)
    parameters = inspect.signature(getattr(function, name, function)).parameters
    for option in inspect.signature(command.callback).parameters.values():
        if option.name in Options.__annotations__ and "options" in parameters:
            assert option.default is None
        elif option.name != "format":
            assert str(parameters[option.name].default) == str(option.default)
