"""The `eddycat` command. Each module is a thin shell that imports its job only when it runs."""

import os
import signal
import sys
from typing import Annotated

import typer

from eddycat._version import __version__
from eddycat.cli import (
    check,
    closure,
    demo,
    explain,
    export,
    info,
    ingest,
    inspect,
    prune,
    report,
    serve,
    simulate,
    sql,
    track,
    train,
    use,
)
from eddycat.errors import EddycatError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    simulate.simulate,
    inspect.inspect,
    ingest.ingest,
    train.train,
    explain.explain,
    track.track,
    sql.sql,
    info.info,
    serve.app,
    report.report,
    export.export,
    check.check,
    use.use,
    prune.prune,
):
    app.command()(command)
app.add_typer(closure.app, name="closure")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"eddycat {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the coherent structures in turbulent flow, and which of them matter."""


def main() -> None:
    stops: list[int] = []

    def stop(number: int, _frame: object) -> None:
        stops.append(number)
        raise KeyboardInterrupt

    # A scheduler's SIGTERM, like Ctrl-C, lets a job publish what it has finished.
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    # With huge pages for its tensors, torch spends a fifth less time on a CPU.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    try:
        app(prog_name="eddycat")
    except EddycatError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        sys.exit(f"error: {where}{error.strerror or error}. Put that right and run this again.")
    except BaseException as error:
        # DuckDB and numba turn an interrupt into errors of their own.
        if not stops or (isinstance(error, SystemExit) and not error.code):
            raise
        print("Stopped. What was finished is kept: run it again to go on.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
