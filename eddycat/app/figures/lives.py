"""Tracks, pairs and conditional averages."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.basis import require_rows, same_explain
from eddycat.app.figures.slices import symmetric
from eddycat.app.figures.style import CLASS_COLOURS, SEQUENTIAL, finish, gridded, panels
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import open
from eddycat.files import PathLike

if TYPE_CHECKING:
    import xarray as xr


def lifetimes(catalog: PathLike) -> go.Figure:
    """For each family and class, the tracks that last at least so long. None is cut short."""
    cat, query = open(catalog), "FROM lifetimes WHERE NOT cut_short"
    rows = require_rows(cat, query, "whole tracks", "track")
    timed = rows["lifetime_plus"].is_not_null().all()
    families = rows["family"].unique(maintain_order=True).to_list()
    figure = panels(families, shared_yaxes=True, horizontal_spacing=0.04)
    for (family, name), own in rows.group_by("family", "type", maintain_order=True):
        line = go.Scatter(
            x=(own["lifetime_plus"] if timed else own["snapshots"] - 1).to_numpy(),
            y=own["tracks"].cum_sum(reverse=True).to_numpy(),
            name=name,
            mode="lines",
            line={"color": CLASS_COLOURS[name], "shape": "vh"},
        )
        figure.add_trace(line, 1, families.index(family) + 1)
    figure.update_xaxes(title=AxisTitles(cat)("lifetime") if timed else "lifetime [time steps]")
    figure.update_yaxes(type="log").update_yaxes(title="tracks that last as long", col=1)
    return finish(figure, query)


def importance_by_age(catalog: PathLike) -> go.Figure:
    """The mean importance and size of Q events, over each fifth of their lives."""
    cat, query = open(catalog), "FROM importance_by_age"
    command = same_explain(cat) if "q" in cat.current("tracks") else "track"
    rows, label = require_rows(cat, query, "explained whole tracks", command), AxisTitles(cat)
    figure = panels([""] * 3, horizontal_spacing=0.1)
    for column, name in enumerate(("importance", "importance_per_volume", "mean_volume_plus"), 1):
        for kind, colour in CLASS_COLOURS.items():
            own = rows.filter(type=kind)
            points = {"x": own["life"].to_numpy(), "y": own[name].to_numpy()}
            figure.add_trace(go.Scatter(**points, name=kind, line_color=colour), 1, column)
        figure.update_yaxes(type="log", title=label(name.removeprefix("mean_")), col=column)
    return finish(figure.update_xaxes(title="age over lifetime", range=[0, 1]), query)


def pairs(catalog: PathLike) -> go.Figure:
    """Where an attached ejection's nearest sweep lies."""
    cat, query = open(catalog), "FROM pair_offsets"
    rows, label = require_rows(cat, query, "pairs", "ingest SOURCE --into"), AxisTitles(cat)
    x, y, counts = gridded(rows, "along_plus", "across_plus", "pairs")
    figure = go.Figure(
        go.Heatmap(x=x, y=y, z=counts, colorscale=SEQUENTIAL, colorbar_title="pairs")
    )
    cross = {
        "symbol": "x",
        "size": 12,
        "color": CLASS_COLOURS["ejection"],
        "line": {"width": 1, "color": "white"},
    }
    figure.add_scatter(x=[0], y=[0], mode="markers", marker=cross, name="the ejection")
    figure.update_xaxes(title=label("dx_plus"), constrain="domain")
    figure.update_yaxes(
        title=label("dy_plus" if label.is_plane else "dz_plus"), scaleanchor="x", constrain="domain"
    )
    return finish(figure.update_layout(showlegend=True), query, height=480)


def conditional_average(
    catalog: PathLike, average: "xr.Dataset", *, component: str = "u", query: str = ""
) -> go.Figure:
    """The planes through the middle of what `eddycat.conditional_average` returned."""
    label = AxisTitles(open(catalog))
    cuts = [("x", "y")] if label.is_plane else [("x", "y"), ("z", "y"), ("x", "z")]
    figure = panels([""] * len(cuts), horizontal_spacing=0.09)
    field = average[component]
    strongest = abs(field).sel(x=0, z=0, method="nearest").fillna(0).idxmax("y")
    middle = {"x": 0, "z": 0, "y": float(strongest) if average.attrs["from_wall"] else 0}
    scale = escape(average.attrs["scale_by"])
    for column, (across, up) in enumerate(cuts, 1):
        (normal,) = set("xyz") - {across, up}
        plane = average.sel({normal: middle[normal]}, method="nearest").transpose(up, across)
        image = {"x": plane[across].values, "y": plane[up].values, "z": plane[component].values}
        figure.add_trace(go.Heatmap(**image, coloraxis="coloraxis"), 1, column)
        figure.add_trace(_arrows(plane, across, up), 1, column)
        for update, axis in ((figure.update_xaxes, across), (figure.update_yaxes, up)):
            update(title=f"{axis} / {scale}" if scale else label(f"{axis}_plus"), col=column)
    bar = {"title": {"text": label(component), "side": "right"}, "thickness": 14}
    figure.update_layout(coloraxis=symmetric(field.values, 1) | {"colorbar": bar})
    return finish(figure, query, height=400)


def _arrows(plane: "xr.Dataset", across: str, up: str) -> go.Scatter:
    """The mean velocity in the plane, at every third point."""
    few = plane.thin(3).fillna(0)
    starts = np.meshgrid(few[across], few[up])
    speeds = [few["uvw"["xyz".index(axis)]].values for axis in (across, up)]
    steps = [3 * float(plane[axis][1] - plane[axis][0]) for axis in (across, up)]
    time = 1.3 / (
        max(abs(speed).max() / step for speed, step in zip(speeds, steps, strict=True)) or 1
    )
    x, y = (
        np.stack([start, start + time * speed, np.full(start.shape, np.nan)], -1).ravel()
        for start, speed in zip(starts, speeds, strict=True)
    )
    long = np.hypot(*(time * speed / step for speed, step in zip(speeds, steps, strict=True))) > 0.2
    heads = {"symbol": "arrow", "angleref": "previous", "size": np.outer(long, [0, 6, 0]).ravel()}
    line = {"color": "#222", "width": 1}
    return go.Scatter(
        x=x, y=y, mode="lines+markers", marker=heads, line=line, hoverinfo="skip", showlegend=False
    )
