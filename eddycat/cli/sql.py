import shutil
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from eddycat.cli.options import CatalogPath
from eddycat.errors import EddycatError, require_choice

_COPY_OPTIONS = {
    "csv": "FORMAT csv",
    "json": "FORMAT json, ARRAY true",
    "parquet": "FORMAT parquet",
}
_MOST_ROWS_SHOWN = 200


def sql(
    catalog: CatalogPath,
    query: Annotated[
        str, Argument(metavar="QUERY", help='DuckDB SQL, such as "FROM class_shares".')
    ],
    format: Annotated[str, Option(metavar="F", help="table, csv, json or parquet.")] = "table",
) -> None:
    """Query a catalog. The result goes to standard output."""
    from eddycat.catalog import database, folder

    # A query has nothing to save, and DuckDB can be slow to let Python see a signal.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    require_choice("format", format, ["table", *_COPY_OPTIONS])
    if format == "parquet" and sys.stdout.isatty():
        raise EddycatError("Parquet is not text. Send it to a file: add `> result.parquet`.")
    with database.run_query(folder.locate(catalog), query) as result:
        if format == "table":
            width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
            result.show(max_rows=_MOST_ROWS_SHOWN, max_width=width)
            return
        with TemporaryDirectory() as scratch:
            file = Path(scratch, "result")
            result.query(
                "result", f"COPY result TO {database.quote(file)} ({_COPY_OPTIONS[format]})"
            )
            with file.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
