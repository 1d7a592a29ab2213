"""The data, what has been run, and the headline numbers."""

import streamlit as st

from eddycat.app import figures
from eddycat.app.figures.basis import NotRun, shap_basis
from eddycat.app.screens.common import chart, require_snapshots, table
from eddycat.app.topics import INTERVALS
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.summary import describe

_JOBS = {"model": "train", "explain": "explain", "overlap": "explain --method pointwise"}


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    shares = {row["type"]: row for row in catalog.sql("FROM class_shares").iter_rows(named=True)}
    counts = {
        "Snapshots": catalog.sql("SELECT count(*) FROM snapshots").item(),
        "Q events that are not small": sum(row["structures"] for row in shares.values()),
    }
    cards = iter(st.columns(4))
    for title, count in counts.items():
        next(cards).metric(title, f"{count:,}", border=True)
    for name in ("ejection", "sweep"):
        share, high = (shares.get(name, {}).get(f"shap_share{end}") for end in ("", "_high"))
        text = "–" if share is None else f"{share:.1%}" + (f" ± {high - share:.1%}" if high else "")
        next(cards).metric(f"SHAP in {name}s", text, border=True)
    chart(catalog, figures.class_shares)
    st.text(f"{shap_basis(catalog)} {INTERVALS}".strip())

    data, paper = st.columns(2)
    with data:
        st.subheader("What has been run")
        st.text("\n".join(f"{title}: {text}" for title, text in describe(catalog.path)[1:]))
        if todo := [job for kind, job in _JOBS.items() if not catalog.current(kind)]:
            st.caption("Still to run")
            st.code("\n".join(NotRun("", job).command_for(catalog) for job in todo), "bash")
    with paper:
        st.subheader("Beside the paper")
        table(catalog, "FROM paper_comparison", height="content")
