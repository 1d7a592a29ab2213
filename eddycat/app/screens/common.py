"""What the pages share. Text from a catalog or a user is never read as Markdown or HTML."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import Timer
from typing import Any

import plotly.graph_objects as go
import polars as pl
import streamlit as st

from eddycat.app.figures.basis import NotRun
from eddycat.catalog import reference
from eddycat.catalog.catalog import Catalog
from eddycat.errors import EddycatError


class _RememberingCatalog(Catalog):
    """It answers a query from memory until a job publishes something."""

    def sql(self, query: str, parameters: Any = None) -> pl.DataFrame:
        changes = [(str(run), run.stat().st_mtime_ns) for run in self.path.glob("[a-z]*/*/")]
        return _answer(str(self.path), query, parameters, sorted(changes))


@st.cache_data(max_entries=200, show_spinner=False)
def _answer(root: str, query: str, parameters: Any, changes: object) -> pl.DataFrame:
    return Catalog(root).sql(query, parameters)


@st.cache_resource(show_spinner=False)
def open_catalog(path: str) -> Catalog:
    # Some pages need numba or torch, which can load while the first page is being read.
    slow = ("xarray", "eddycat.ingest.averages", "eddycat.explain.models")
    loader = Timer(2, lambda: list(map(import_module, slow)))
    loader.daemon = True
    loader.start()
    return _RememberingCatalog(path)


def plainly(text: str) -> str:
    """Markdown that shows `text` as it is: a code span, inside which nothing has a meaning."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


@contextmanager
def problems_shown(catalog: Catalog | None = None) -> Iterator[None]:
    """Say which command is missing, or what went wrong, and go on with the page."""
    try:
        yield
    except EddycatError as error:
        if isinstance(error, NotRun) and catalog:
            st.info(f"There are no {error.what} yet. This command fills the page:")
            st.code(error.command_for(catalog), "bash")
        else:
            st.warning("This cannot be shown.")
            st.code(str(error), None, wrap_lines=True)


def chart(catalog: Catalog, draw: Callable[[Catalog], go.Figure], **options: Any) -> Any:
    """A figure with its query. Returns what is selected in it, if that was asked for."""
    with problems_shown(catalog):
        figure = draw(catalog)
        event = st.plotly_chart(figure, theme=None, config={"displaylogo": False}, **options)
        show_query(figure.layout.meta)
        return event
    return None


def table(catalog: Catalog, query: str, described_by: str = "", **options: Any) -> pl.DataFrame:
    """A result with its query. `described_by` is the view that its columns' help comes from."""
    rows = catalog.sql(query)
    known = {c.name: c for c in reference.columns()[described_by]} if described_by else {}
    columns = {}
    for name, kind in rows.schema.items():
        help = f"{known[name].meaning} {known[name].unit}" if name in known else None
        number = st.column_config.NumberColumn(help=help, format="%.4g")
        columns[name] = number if kind.is_float() else st.column_config.Column(help=help)
    st.dataframe(rows, hide_index=True, column_config=columns, placeholder="", **options)
    show_query(query)
    return rows


def show_query(query: str) -> None:
    st.expander("Query", type="compact").code(query, "sql", wrap_lines=True)


def require_snapshots(catalog: Catalog) -> bool:
    """Whether there is anything to show. If not, the page says how to begin."""
    with problems_shown(catalog):
        if "q" not in catalog.current("structures"):
            raise NotRun("snapshots", "ingest SOURCE --into")
        return True
    return False
