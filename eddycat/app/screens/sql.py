"""A box for queries that can only read, with examples and the schema."""

import io

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import streamlit as st
from pyarrow import parquet

from eddycat.app.screens.common import problems_shown
from eddycat.catalog import sandbox
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.views import STORED, views

EXAMPLES = {
    "Each class's share of importance": (
        "SELECT type, structures, shap_share, shap_share_low, shap_share_high\nFROM class_shares"
    ),
    "The ten most important structures": "FROM top_structures(10)",
    "Importance against height": (
        "SELECT type, round(y_plus, -1) AS height, avg(abs(shap_per_volume)) AS importance\n"
        "FROM q_events\nGROUP BY ALL\nORDER BY ALL"
    ),
    "What importance follows": "FROM shap_correlations",
    "Snapshots and their files": "FROM snapshots",
}


def show(catalog: Catalog) -> None:
    box, schema = st.columns([3, 2], gap="large")
    with box:
        example = st.selectbox("Example", EXAMPLES)
        with st.form("query", border=False):
            query = st.text_area("Query", EXAMPLES[example], height=150)
            asked = st.form_submit_button("Run", type="primary")
        st.caption(
            f"Read-only, for at most {sandbox.MOST_SECONDS:g} s and {sandbox.MOST_ROWS:,} rows."
        )
    with schema:
        name = st.selectbox("Schema", [*views(), *STORED], list(views()).index("q_events"))
        st.caption((STORED.get(name) or views()[name]).meaning)
        st.dataframe(catalog.columns(name), hide_index=True, height=260)
    with problems_shown():
        if asked:
            st.session_state.pop("answer", None)
            st.session_state["answer"] = sandbox.ask(catalog.path, query)
    if answer := st.session_state.get("answer"):
        rows = answer.rows
        st.caption(f"{'The first ' * answer.cut}{len(rows):,} rows")
        st.dataframe(rows, hide_index=True)
        with st.container(horizontal=True):
            st.download_button("CSV", lambda: as_csv(rows), "result.csv", on_click="ignore")
            st.download_button(
                "Parquet", lambda: as_parquet(rows), "result.parquet", on_click="ignore"
            )


def as_csv(rows: pa.Table) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    frame = pl.DataFrame(rows)
    frame = frame.with_columns(
        pl.Series(name, list(map(str, frame[name].to_list())))
        for name in cs.expand_selector(frame, cs.nested())
    )
    frame = frame.with_columns(
        (cs.string() | cs.categorical() | cs.enum())
        .cast(pl.String)
        .str.replace(r"^([=+\-@\t\r])", "'$1")
    )
    return frame.rename(lambda name: "'" * name.startswith(tuple("=+-@")) + name).write_csv()


def as_parquet(rows: pa.Table) -> bytes:
    parquet.write_table(rows, file := io.BytesIO())
    return file.getvalue()
