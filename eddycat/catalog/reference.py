"""The columns of every view and table, for the docs, the app and `catalog.duckdb`."""

from functools import cache

import duckdb

from eddycat.catalog.database import define, no_rows
from eddycat.catalog.declaring import Column
from eddycat.catalog.views import STORED, describe, views


@cache
def columns() -> dict[str, tuple[Column, ...]]:
    """A macro that must be given a table has only the columns that its comment describes."""
    found = {}
    with duckdb.connect() as connection:
        define(connection, no_rows)
        for name, view in views().items():
            typed = dict.fromkeys(view.own_columns, "")
            if view.call:
                rows = connection.sql(f"FROM {view.call}")
                typed = dict(zip(rows.columns, map(str, rows.types), strict=True))
            found[name] = tuple(Column(c, kind, *describe(name, c)) for c, kind in typed.items())
    return found | {name: table.columns for name, table in STORED.items()}
