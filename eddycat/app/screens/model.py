"""A model's prediction, beside the truth and the baselines."""

from functools import partial

import streamlit as st

from eddycat.app import figures
from eddycat.app.figures.style import near_wall
from eddycat.app.screens.common import chart, require_snapshots, table
from eddycat.app.screens.snapshot import pick, pick_component, pick_point
from eddycat.catalog.catalog import Catalog


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    runs = catalog.finished("model")
    if not runs:
        chart(catalog, figures.training_curves)
        return
    series, controls = catalog.series, st.columns([1, 2, 2, 1], gap="large")
    name = controls[0].selectbox("Model", runs)
    settings = runs[name].settings
    with controls[1]:
        pairs = series.pairs(settings["split"]["test"], settings["lag"])
        options = {"snapshot": pick("Test snapshot", sorted(now for now, _ in pairs), 0)}
    with controls[2]:
        if not series.grid.is_plane:
            near = near_wall(series.grid)
            options["y_plus"] = pick_point("y, from the lower wall", series.grid.y, near)
    with controls[3]:
        options["component"] = pick_component(catalog)
    slices = st.container()
    errors, curves = st.columns([2, 3])
    with errors:
        table(catalog, "FROM prediction_errors", "prediction_errors", height="content")
    with curves:
        chart(catalog, figures.training_curves)
    with slices:  # the slowest part is drawn last
        chart(catalog, partial(figures.prediction, model=name, **options))
