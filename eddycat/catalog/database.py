"""A catalog's tables and views in an in-memory DuckDB, so that no one waits on a file lock."""

import atexit
import glob
import os
import re
import uuid
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import duckdb

from eddycat.catalog.declaring import Table
from eddycat.catalog.schema import RUN_LOG
from eddycat.catalog.views import STORED, in_order, views
from eddycat.errors import DamagedError, EddycatError

# Past this, joins and sorts go on in temporary files. A query may begin with its own SET.
_MEMORY = "1.4GB"


def names() -> list[str]:
    """Everything that a query can select from."""
    return [*views(), *STORED]


def define(
    connection: duckdb.DuckDBPyConnection,
    scan: Callable[[Table], str],
    query: str = "",
    defined: Container[str] = (),
) -> list[str]:
    """Create the views that `query` names, or all if it names none, over each table's `scan`.

    Defining a view reads Parquet footers, so a short query should not pay for every one.
    """
    words = set(re.findall(r"\w+", query.lower()))
    needed = in_order([name for name in names() if name in words] or names())
    for name in (name for name in needed if name not in defined):
        if name in STORED:
            connection.execute(f"CREATE VIEW {name} AS {scan(STORED[name])}")
        elif name == "runs" and query:
            # Every view asks which runs are current, and within a query all get one answer.
            connection.execute(f"CREATE TABLE runs AS {views()[name].text}")
        else:
            connection.execute(views()[name].statement)
    return needed


class Database:
    """Views are added as queries ask for them. They see new parts, but not new runs."""

    def __init__(self, root: Path) -> None:
        spill = Path(_private_folder().name, uuid.uuid4().hex)
        limits = {"memory_limit": _MEMORY, "temp_directory": str(spill)}
        self._connection = duckdb.connect(config={"autoinstall_known_extensions": False, **limits})
        self._connection.execute(
            "SET enable_progress_bar = false; SET enable_external_file_cache = false;"
            "SET GLOBAL parquet_metadata_cache = true"
        )
        self._scan, self._lock = partial(_scan, root), Lock()
        self._defined: set[str] = set()

    def only_reads(self, query: str) -> bool:
        with self._lock:
            statements = self._connection.extract_statements(query)
        return all(statement.type == duckdb.StatementType.SELECT for statement in statements)

    def cursor(self, query: str) -> duckdb.DuckDBPyConnection:
        with self._lock:
            self._defined.update(define(self._connection, self._scan, query, self._defined))
            return self._connection.cursor().execute("SET enable_progress_bar = false")


@lru_cache(maxsize=1)
def _shared(root: Path, _state: tuple[int, ...]) -> Database:
    """Opening one takes longer than most queries, so it is kept until the run log changes."""
    return Database(root)


if hasattr(os, "register_at_fork"):  # DuckDB's threads do not survive a fork
    os.register_at_fork(before=_shared.cache_clear)


@contextmanager
def run_query(root: Path, query: str, parameters: Any = None) -> Iterator[duckdb.DuckDBPyRelation]:
    """The result of a query. What goes wrong, also while it is fetched, is one clear error."""
    if not query.strip():
        raise EddycatError('The query is empty. Try "FROM class_shares".')
    log = sorted((root / RUN_LOG.name).glob("*/*.parquet"))
    state = tuple(path.stat().st_ctime_ns for path in (root, *log))
    try:
        with clear_errors():
            database = _shared(root, state)
            if not database.only_reads(query):  # what it sets or creates must end with it
                database = Database(root)
            with database.cursor(query) as cursor:
                result = cursor.sql(query, params=parameters)
                yield cursor.sql("SELECT 'done' AS statement") if result is None else result
    except BaseException:  # it may have been left half defined, or unusable
        _shared.cache_clear()
        raise


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.CatalogException as error:
        cause = str(error).splitlines()[0]
        calls = ", ".join(view.call for view in views().values() if view.call)
        raise EddycatError(f"{cause}\nThe views are {calls}.") from error
    except duckdb.Error as error:
        if part := re.search(r"""['"]([^'"]+/\d{6}\.parquet)['"]""", str(error)):
            raise DamagedError(part[1], str(error).replace(part[0], "it")) from error
        raise EddycatError(str(error).strip()) from error


def fetch(root: Path, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    """A small result, as one dictionary a row."""
    with run_query(root, query, parameters) as result:
        return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def quote(text: object) -> str:
    """An SQL string literal, for the places where a parameter is not allowed."""
    return "'" + str(text).replace("'", "''") + "'"


def no_rows(table: Table) -> str:
    columns = ", ".join(f'NULL::{column.type} AS "{column.name}"' for column in table.columns)
    return f"SELECT {columns} LIMIT 0"


@cache
def _private_folder() -> TemporaryDirectory[str]:
    """It lasts as long as the process, since a lazy frame may be collected at any time."""
    folder = TemporaryDirectory(prefix="eddycat-")
    atexit.register(folder.cleanup)
    return folder


def _scan(root: Path, table: Table) -> str:
    # The catalog is only now being made, or is older than the table.
    if not any((root / table.name).glob("*/*.parquet")):
        return no_rows(table)
    pattern = f"{glob.escape(str(root / table.name))}/*/*.parquet"
    return f"FROM read_parquet({quote(pattern)}, hive_partitioning = false)"
