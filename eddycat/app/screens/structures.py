"""Filters, a scatter plot and a table. Picking a structure opens it."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from eddycat.app import figures
from eddycat.app.figures.scatters import EXPRESSIONS
from eddycat.app.screens.common import chart, require_snapshots, table
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import quote
from eddycat.catalog.schema import CLASSES

_MOST_ROWS = 200
_SHOWN = (
    "snapshot, structure_id, type, attached, truncated, volume_plus, dx_plus, dy_plus, dz_plus,\n"
    "       y_min_plus, uv_plus, energy_plus, shap, shap_error, shap_per_volume, track_id"
)
_CONDITIONS = {
    "attached": "attached",
    "detached": "NOT attached",
    "not truncated": "NOT truncated",
    "explained": "shap IS NOT NULL",
}


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    controls, plot = st.columns([1, 3])
    with controls:
        family = st.selectbox("Family", sorted(catalog.current("structures")))
        source = filtered(catalog, family, CLASSES)
        explained = family in catalog.current("explain")
        names = [name for name in EXPRESSIONS if explained or not name.startswith("importance")]
        x, y = (
            st.selectbox(title, names, i) for i, title in enumerate(("Across", "Up, and rank by"))
        )
    with plot:
        draw = partial(figures.scatter, x=x, y=y, source=source, family=family)
        event = chart(catalog, draw, on_select="rerun", selection_mode="points", key="scatter")
    for point in event.selection.points if event else []:
        if isinstance(which := point.get("customdata"), list):
            _open(family, *which)

    st.caption(
        f"The first {_MOST_ROWS}. To open one, tick its row, or click it above if not binned."
    )
    query = f"SELECT {_SHOWN}\nFROM {source}\nORDER BY {EXPRESSIONS[y]} DESC\nLIMIT {_MOST_ROWS}"
    rows = table(catalog, query, on_select="rerun", selection_mode="single-row", key="rows")
    for row in st.session_state["rows"].selection.rows:
        _open(family, *rows.select("snapshot", "structure_id").row(row))


def filtered(catalog: Catalog, family: str, default: Sequence[str]) -> str:
    """Controls that choose structures. Returns what follows FROM."""
    classes = st.pills("Classes", CLASSES, selection_mode="multi", wrap=True, default=default)
    conditions = [
        _CONDITIONS[name]
        for name in st.pills("Only", _CONDITIONS, selection_mode="multi", wrap=True)
    ]
    if len(classes) < len(CLASSES):
        conditions.append(f"type IN ({', '.join(map(quote, classes or ['']))})")
    last = catalog.sql("SELECT max(snapshot) FROM snapshots").item()
    if last and (span := st.slider("Snapshots", 0, last, (0, last))) != (0, last):
        conditions.append("snapshot BETWEEN {} AND {}".format(*span))
    with_small = st.toggle("Small ones too")
    source = "q_events" if family == "q" and not with_small else "structures"
    if source == "structures":
        conditions = [f"family = {quote(family)}", *["NOT small"] * (not with_small), *conditions]
    return source + f" WHERE {' AND '.join(conditions)}" * bool(conditions)


def _open(family: str, snapshot: int, structure: int) -> None:
    place = {"family": family, "snapshot": str(snapshot), "structure": str(structure)}
    st.switch_page(st.session_state["pages"]["Snapshot"], query_params=place)
