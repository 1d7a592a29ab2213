"""A query from someone who may only read: it runs in a process of its own, within limits.

Checking that a statement is a SELECT is not enough, since one can hide a COPY. The tables are
handed over as Arrow datasets, so that DuckDB needs no access to files at all, and is given none.
"""

import io
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import psutil
import pyarrow as pa
from pyarrow import dataset

from eddycat.catalog.database import clear_errors, define, no_rows
from eddycat.catalog.declaring import Table
from eddycat.errors import EddycatError

MOST_ROWS = 100_000
MOST_SECONDS = 20.0
_MOST_RESULT_BYTES = 50e6
_MOST_MEMORY = 2e9


class Answer(NamedTuple):
    rows: pa.Table
    cut: bool
    """Whether there were more than `MOST_ROWS`."""


def ask(root: Path, query: str, *, seconds: float = MOST_SECONDS) -> Answer:
    """DuckDB's own limits do not cover every function, so the process is watched from outside."""
    command = [sys.executable, "-P", "-m", __name__, str(root)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with psutil.Popen(command, **pipes) as child, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(child.communicate, query.encode(errors="replace"))
        deadline, excess = time.monotonic() + seconds, None
        while not excess and not wait([reply], 0.02).done:
            with suppress(psutil.NoSuchProcess):
                if time.monotonic() > deadline:
                    excess = f"{seconds:g} s"
                elif child.memory_info().rss > _MOST_MEMORY:
                    excess = f"{_MOST_MEMORY / 1e9:g} GB"
                if excess:
                    child.kill()
        output, complaint = reply.result()
    if excess:
        raise EddycatError(f"The query was stopped at {excess}. `eddycat sql` has no such limit.")
    if not output:
        raise EddycatError(complaint.decode(errors="replace").strip() or "The query failed.")
    rows = pa.ipc.open_stream(output).read_all()
    return Answer(rows.slice(0, MOST_ROWS), len(rows) > MOST_ROWS)


def _answer(root: Path, query: str) -> bytes:
    config = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": "",
        "memory_limit": f"{0.75 * _MOST_MEMORY:.0f}B",
    }
    connection = duckdb.connect(config=config)  # type: ignore[arg-type]

    def scan(table: Table) -> str:
        parts = sorted(map(str, (root / table.name).glob("*/*.parquet")))
        if not parts:
            return no_rows(table)
        connection.register(f"parts_of_{table.name}", dataset.dataset(parts, format="parquet"))
        return f"FROM parts_of_{table.name}"

    statements = connection.extract_statements(query)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise EddycatError("Give one SELECT, which can only read. A PIVOT needs its IN list here.")
    connection.execute("SET enable_progress_bar = false; SET enable_external_access = false")
    define(connection, scan, query)
    connection.execute("SET lock_configuration = true")
    result = connection.sql(query)
    # These types have no place in CSV or Parquet, so they become text.
    casts = (
        "::VARCHAR" * (kind.id in ("interval", "blob", "bit", "union")) for kind in result.types
    )
    selected = ", ".join(f"#{i}{cast}" for i, cast in enumerate(casts, 1))
    rows = pa.table(result.project(selected).limit(MOST_ROWS + 1))
    rows = rows.rename_columns(
        [n if result.columns.count(n) == 1 else f"{n}_{i}" for i, n in enumerate(result.columns)]
    )
    if rows.nbytes > _MOST_RESULT_BYTES:
        raise EddycatError(f"The result is over {_MOST_RESULT_BYTES / 1e6:g} MB. Select less.")
    stream = io.BytesIO()
    with pa.ipc.new_stream(stream, rows.schema) as writer:
        writer.write(rows)
    return stream.getvalue()


if __name__ == "__main__":
    try:
        with clear_errors():
            sys.stdout.buffer.write(_answer(Path(sys.argv[1]), sys.stdin.buffer.read().decode()))
    except (EddycatError, OSError, pa.ArrowException) as error:
        sys.exit(str(error))
