"""The statistics, one at a time."""

import streamlit as st

from eddycat.app.figures.basis import shap_basis
from eddycat.app.screens.common import chart, require_snapshots, table
from eddycat.app.topics import TOPICS
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import quote

_COMPARISON = "Two explain runs"


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    menu, view = st.columns([1, 5])
    title = menu.radio("Topic", [*TOPICS, _COMPARISON], key="topic", bind="query-params")
    with view:
        if title == _COMPARISON:
            _compare(catalog)
            return
        topic = TOPICS[title]
        if chart(catalog, topic.draw) is not None:
            st.caption(topic.caption)
            if topic.shows_shap:
                st.text(shap_basis(catalog))
            for query in topic.tables:
                table(catalog, query, query.removeprefix("FROM "))


def _compare(catalog: Catalog) -> None:
    runs = catalog.sql(
        """SELECT run, format('{}, {}, {} ({})', model, method, loss, run) FROM explain_runs
           WHERE family = 'q' AND segmentation IN (SELECT run FROM runs WHERE current)
           ORDER BY started"""
    )
    names = dict(runs.rows())
    if len(names) < 2:
        st.info("This needs two runs of `eddycat explain`, such as one with `--model advection`.")
        return
    a, b = (
        column.selectbox(f"Run {letter}", names, i, format_func=names.__getitem__)
        for i, (letter, column) in enumerate(zip("ab", st.columns(2), strict=True))
    )
    table(catalog, f"FROM compare_runs({quote(a)}, {quote(b)})", "compare_runs")
