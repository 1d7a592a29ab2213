"""Line charts: profiles, percolation, overlap, training and deletion."""

from html import escape
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from eddycat.app.figures.basis import require_rows, same_explain
from eddycat.app.figures.style import CLASS_COLOURS, band, colour_of, finish, panels
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import open
from eddycat.files import PathLike

if TYPE_CHECKING:
    import polars as pl

_INGEST = "ingest SOURCE --into"


def profiles(catalog: PathLike) -> go.Figure:
    """The mean, the rms values and the Reynolds shear stress, against the wall distance."""
    cat, query = open(catalog), "FROM profiles"
    rows, label = require_rows(cat, query, "statistics", _INGEST), AxisTitles(cat)
    figure = panels([""] * 3, horizontal_spacing=0.09)
    _lines(figure, 1, rows, "y_plus", {"u_mean_plus": "u"})
    _lines(figure, 2, rows, "y_plus", {f"{c}_rms_plus": c for c in "uvw"})
    _lines(figure, 3, rows, "y_plus", {"uv_plus": ""})
    for column, name in enumerate(("mean", "rms", "stress"), 1):
        figure.update_yaxes(title=label(name), col=column)
    return finish(figure.update_xaxes(title=label("y_plus")), query, height=360)


def uv_by_class(catalog: PathLike) -> go.Figure:
    """Each class's part of the uv profile, and its share with a 95% band."""
    cat, query = open(catalog), "FROM uv_by_class"
    rows, label = require_rows(cat, query, "structures", _INGEST), AxisTitles(cat)
    figure = panels([""] * 2, horizontal_spacing=0.1)
    for name, colour in (CLASS_COLOURS | {"small": "#888888", "background": "#000000"}).items():
        own = rows.filter(type=name)
        y = own["y_plus"].to_numpy()
        for column, value in enumerate(("uv_plus", "share"), 1):
            line = go.Scatter(
                x=y, y=own[value].to_numpy(), name=name, mode="lines", line_color=colour
            )
            figure.add_trace(line, 1, column)
        # Each stretch of heights that have an interval is a band of its own.
        stretches = own.with_columns(stretch=own["low"].is_null().cum_sum()).drop_nulls()
        for known in stretches.partition_by("stretch"):
            figure.add_trace(band(known["y_plus"], known["low"], known["high"], colour), 1, 2)
    figure.update_yaxes(title=label("stress"), col=1)
    # Where the profile passes through zero, shares of it have no bound.
    figure.update_yaxes(title="share of uv", tickformat=".0%", range=[-0.5, 1.1], col=2)
    return finish(figure.update_xaxes(title=label("y_plus")), query)


def percolation(catalog: PathLike) -> go.Figure:
    """How each family breaks up as its threshold rises. Dashed lines mark the H in use."""
    cat, query = open(catalog), "FROM percolation"
    rows = require_rows(cat, query, "sweeps of H", "ingest SOURCE --percolation --into")
    figure = panels([""] * 2, horizontal_spacing=0.1)
    families = _groups(figure, rows, "family", "hole", ["structures", "largest_share"])
    for name, run in cat.current("structures").items():
        if name in families:
            line = {"dash": "dash", "width": 1, "color": colour_of(name, families)}
            figure.add_vline(run.settings["hole"], line=line, opacity=1)
    figure.update_yaxes(title="structures a snapshot", col=1)
    figure.update_yaxes(title="largest one's share of the volume", col=2)
    return finish(figure.update_xaxes(type="log", title="threshold H"), query, height=360)


def overlap_by_height(catalog: PathLike) -> go.Figure:
    """The share of each family that lies in the other, beside chance."""
    cat = open(catalog)
    query = "SELECT family_a || ' in ' || family_b AS pair, * FROM overlap_by_height"
    query += "\nWHERE family_a = 'q' OR family_b = 'q'"
    rows = require_rows(cat, query, "SHAP structures", "explain --method pointwise")
    pairs = rows["pair"].unique(maintain_order=True).to_list()
    figure = panels(pairs, shared_yaxes=True, horizontal_spacing=0.04)
    for column, pair in enumerate(pairs, 1):
        _lines(
            figure,
            column,
            rows.filter(pair=pair),
            "y_plus",
            {"a_in_b": "measured", "chance": "by chance"},
        )
    figure.update_yaxes(tickformat=".0%", range=[0, 1]).update_yaxes(title="share", col=1)
    return finish(figure.update_xaxes(title=AxisTitles(cat)("y_plus")), query, height=360)


def coincidence(catalog: PathLike) -> go.Figure:
    """How many times more than by chance each pair of families coincides, against the height."""
    cat = open(catalog)
    query = "SELECT family_a || ' and ' || family_b AS pair, * FROM coincidence"
    rows = require_rows(
        cat, query, "other families", "ingest SOURCE --families streak,vortex --into"
    )
    figure = panels([""])
    _groups(figure, rows, "pair", "y_plus", ["over_chance"])
    figure.add_hline(1, line={"dash": "dash", "width": 1, "color": "#444"}, opacity=1)
    figure.update_yaxes(title="shared volume over chance", rangemode="tozero")
    return finish(figure.update_xaxes(title=AxisTitles(cat)("y_plus")), query)


def training_curves(catalog: PathLike) -> go.Figure:
    """The loss is 1 for the prediction that the network starts from."""
    query = "FROM training_curves"
    rows = require_rows(open(catalog), query, "trained models", "train")
    figure = panels(["training", "validation"], shared_yaxes=True, horizontal_spacing=0.04)
    _groups(figure, rows, "model", "seconds", ["train_loss", "validation_loss"])
    figure.update_yaxes(type="log").update_yaxes(title="relative loss", col=1)
    return finish(figure.update_xaxes(title="training time [s]"), query, height=360)


def deletion_curves(catalog: PathLike) -> go.Figure:
    """The loss as Q events are removed in each order. The steeper, the better the ranking."""
    query = "FROM deletion_curves WHERE family = 'q'"
    rows = require_rows(
        open(catalog), query, "deletion curves", f"{same_explain(open(catalog))} --deletion"
    )
    figure = panels([""])
    _groups(figure, rows, "ordering", "removed_share", ["loss"])
    figure.update_xaxes(title="share of the structures removed", tickformat=".0%")
    return finish(figure.update_yaxes(title="loss"), query, height=360)


def _lines(
    figure: go.Figure, column: int, rows: "pl.DataFrame", x: str, names: dict[str, str]
) -> None:
    """A line for each of some columns."""
    for y, name in names.items():
        if rows[y].is_not_null().any():
            colour = colour_of(name, list(names.values()))
            line = go.Scatter(
                x=rows[x].to_numpy(), y=rows[y].to_numpy(), name=name, line_color=colour
            )
            figure.add_trace(line.update(mode="lines", showlegend=bool(name)), 1, column)


def _groups(figure: go.Figure, rows: "pl.DataFrame", by: str, x: str, ys: list[str]) -> list[str]:
    """A line for each group of rows, in a panel for each of `ys`. Returns the groups."""
    groups: list[str] = rows[by].unique(maintain_order=True).to_list()
    for name in groups:
        own = rows.filter(**{by: name})
        style = {"name": escape(name), "line_color": colour_of(name, groups), "marker_size": 4}
        for column, y in enumerate(ys, 1):
            line = go.Scatter(
                x=own[x].to_numpy(), y=own[y].to_numpy(), mode="lines+markers", **style
            )
            figure.add_trace(line, 1, column)
    return groups
