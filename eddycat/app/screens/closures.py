"""RANS models against data, a topic at a time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import plotly.graph_objects as go
import streamlit as st

from eddycat.app import figures
from eddycat.app.figures.channel_closures import FLOW
from eddycat.app.screens.common import chart, table
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import quote


class _Topic(NamedTuple):
    draw: Callable[..., go.Figure]
    choices: str = ""
    """A query whose columns are the figure's options, and whose rows are what they may be."""
    view: str = ""


def _of(kind: str) -> str:
    return f"""SELECT case_name AS "case", method FROM closure_runs
               WHERE kind = '{kind}' ORDER BY ALL"""


TOPICS = {
    "Profiles": _Topic(
        figures.closure_profiles,
        f'SELECT {FLOW} AS "case" FROM closure_errors GROUP BY ALL ORDER BY count(*) DESC, 1',
        "closure_errors",
    ),
    "Triangle": _Topic(
        figures.barycentric_map,
        'SELECT DISTINCT case_name AS "case" FROM case_profiles WHERE c1 >= 0 ORDER BY ALL',
    ),
    "Posteriors": _Topic(figures.posterior, "SELECT model FROM closure_fits", "closure_fits"),
    "Multiplier": _Topic(
        figures.beta, "SELECT model FROM closure_runs WHERE kind = 'inversion' ORDER BY ALL"
    ),
    "Anisotropy": _Topic(figures.anisotropy_maps, _of("stresses")),
    "Markers": _Topic(figures.markers, f'SELECT "case" FROM ({_of("markers")})', "marker_scores"),
    "Duct": _Topic(figures.secondary_flow, _of("duct"), "duct_scores"),
    "Scores": _Topic(figures.closure_scores, view="closure_scores"),
    "Features": _Topic(figures.feature_importance),
}


def show(catalog: Catalog) -> None:
    menu, view = st.columns([1, 6])
    topic = TOPICS[menu.radio("Topic", list(TOPICS), key="closure", bind="query-params")]
    options: dict[str, str] = {}
    if topic.choices and len(rows := catalog.sql(topic.choices)):
        for name in rows.columns:
            values = rows[name].unique(maintain_order=True)
            options[name] = menu.selectbox(name.capitalize(), values)
            rows = rows.filter(rows[name] == options[name])
    with view:
        if chart(catalog, partial(topic.draw, **options)) is not None:
            st.caption((topic.draw.__doc__ or "").splitlines()[0])
            if topic.view:
                only = (
                    f" WHERE {FLOW} = {quote(options['case'])}"
                    if topic.view == "closure_errors"
                    else ""
                )
                table(catalog, f"SELECT * EXCLUDE (run) FROM {topic.view}{only}", topic.view)
