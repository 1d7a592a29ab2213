"""The sizes, shapes and heights of Q events."""

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.basis import require_rows
from eddycat.app.figures.style import CLASS_COLOURS, SEQUENTIAL, finish, gridded, panels
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import open
from eddycat.files import PathLike

_NONE = "Q events that are not small", "ingest SOURCE --hole LOWER --into"


def size_distribution(catalog: PathLike) -> go.Figure:
    """Dotted lines are for truncated structures, whose true size is larger."""
    cat, query = open(catalog), "FROM size_distribution"
    rows, label = require_rows(cat, query, *_NONE), AxisTitles(cat)
    measures = ["volume_plus", "dx_plus", "dy_plus", *["dz_plus"] * (not label.is_plane)]
    figure = panels([""] * len(measures), shared_yaxes=True, horizontal_spacing=0.03)
    for (measure, name, cut), own in rows.group_by(
        "measure", "type", "truncated", maintain_order=True
    ):
        line = go.Scatter(
            x=(own["bin_low"] * own["bin_high"]).sqrt().to_numpy(),
            y=own["per_decade"].to_numpy(),
            name=name,
            showlegend=not cut,
            mode="lines+markers",
            marker_size=3,
            line={"color": CLASS_COLOURS[name], "dash": "dot" if cut else "solid"},
        )
        figure.add_trace(line, 1, measures.index(measure) + 1)
    for column, measure in enumerate(measures, 1):
        figure.update_xaxes(type="log", title=label(measure), col=column)
    figure.update_yaxes(type="log").update_yaxes(title="share of the class per decade", col=1)
    return finish(figure, query, height=380)


def aspect_ratios(catalog: PathLike) -> go.Figure:
    """Boxes hold half of a class, and whiskers 90%. A black bar holds half of its top tenth."""
    query = "FROM aspect_ratios WHERE NOT truncated"
    rows = require_rows(open(catalog), query, "whole Q events", _NONE[1])
    ratios = rows["ratio"].unique(maintain_order=True).to_list()
    figure = panels([""] * len(ratios), horizontal_spacing=0.1)
    ends = {"lowerfence": "p05", "q1": "p25", "median": "median", "q3": "p75", "upperfence": "p95"}
    for row in rows.iter_rows(named=True):
        name, column = row["type"], ratios.index(row["ratio"]) + 1
        quantiles = {end: [row[quantile]] for end, quantile in ends.items()}
        figure.add_trace(
            go.Box(x=[name], name=name, marker_color=CLASS_COLOURS[name], **quantiles), 1, column
        )
        if row["important_p25"] is not None:
            span = [row["important_p25"], row["important_p75"]]
            bar = go.Scatter(
                x=[name] * 2, y=span, name="most important tenth", mode="lines+markers"
            )
            figure.add_trace(bar.update(line={"color": "black", "width": 4}), 1, column)
        figure.update_yaxes(title=row["ratio"].replace("d", "Δ"), rangemode="tozero", col=column)
    return finish(figure, query, height=380)


def height_distribution(catalog: PathLike) -> go.Figure:
    """The joint distribution of the nearest and the farthest wall distance, for each class."""
    cat, query = open(catalog), "FROM height_distribution"
    rows, label = require_rows(cat, query, *_NONE), AxisTitles(cat)
    figure = panels(
        list(CLASS_COLOURS), shared_xaxes="all", shared_yaxes=True, horizontal_spacing=0.03
    )
    for (name,), own in rows.group_by("type"):
        x, y, counts = gridded(own, "y_min_plus", "y_max_plus", "structures")
        image = go.Heatmap(x=x, y=y, z=np.log10(counts), coloraxis="coloraxis")
        figure.add_trace(image, 1, list(CLASS_COLOURS).index(name) + 1)
    figure.update_xaxes(title=label("y_min_plus")).update_yaxes(title=label("y_max_plus"), col=1)
    figure.update_coloraxes(colorscale=SEQUENTIAL, colorbar_title="log₁₀ count")
    return finish(figure, query, height=380)
