"""A catalog's tables and views in an in-memory DuckDB, so that no one waits on a file lock."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from eddycat.catalog.schema import TABLES, Table
from eddycat.errors import EddycatError

_STORED = {f"stored_{table.name}": table for table in TABLES}


@cache
def views() -> dict[str, str]:
    """The text of each view, by name."""
    files = sorted((Path(__file__).parents[1] / "sql").glob("*.sql"))
    return {file.stem: file.read_text("utf-8") for file in files}


def names() -> list[str]:
    """Everything that a query can select from."""
    return [*views(), *_STORED]


def connect(root: Path, query: str = "") -> duckdb.DuckDBPyConnection:
    """A connection with the views that `query` names, or with all of them if it names none.

    Defining a view reads Parquet footers, so a short query should not pay for every one.
    """
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    defined: set[str] = set()

    def define(name: str) -> None:
        if name in defined:
            return
        defined.add(name)
        if name in _STORED:
            body = _scan(root, _STORED[name])
        else:
            body = views()[name]
            for needed in re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", body):
                if needed in known:
                    define(needed)
        connection.execute(f"CREATE VIEW {name} AS {body}")

    known = names()
    words = set(re.findall(r"\w+", query.lower()))
    for name in [name for name in known if name in words] or known:
        define(name)
    return connection


@contextmanager
def run_query(root: Path, query: str, parameters: Any = None) -> Iterator[duckdb.DuckDBPyRelation]:
    """The result of a query. What goes wrong, also while it is fetched, is one clear error."""
    if not query.strip():
        raise EddycatError('The query is empty. Try "FROM class_shares".')
    try:
        with connect(root, query) as connection:
            result = connection.sql(query, params=parameters)
            yield connection.sql("SELECT 'done' AS statement") if result is None else result
    except duckdb.InterruptException as error:
        raise KeyboardInterrupt from error
    except duckdb.CatalogException as error:
        cause = str(error).splitlines()[0]
        raise EddycatError(f"{cause}\nThe views are {', '.join(views())}.") from error
    except duckdb.Error as error:
        raise EddycatError(str(error).strip()) from error


def fetch(root: Path, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    """A small result, as one dictionary a row."""
    with run_query(root, query, parameters) as result:
        return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]


def quote(text: object) -> str:
    """An SQL string literal, for the places where a parameter is not allowed."""
    return "'" + str(text).replace("'", "''") + "'"


def _scan(root: Path, table: Table) -> str:
    if any((root / table.name).glob("*/*.parquet")):
        pattern = f"{glob.escape(str(root / table.name))}/*/*.parquet"
        return f"FROM read_parquet({quote(pattern)}, hive_partitioning = false)"
    columns = ", ".join(f'NULL::{column.type} AS "{column.name}"' for column in table.columns)
    return f"SELECT {columns} LIMIT 0"
