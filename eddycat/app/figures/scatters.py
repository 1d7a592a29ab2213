"""Importance against what else is known of each structure. A large scatter is drawn as counts."""

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.basis import NotRun
from eddycat.app.figures.style import CLASS_COLOURS, finish, panels
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import Catalog, open
from eddycat.errors import require_choice
from eddycat.files import PathLike

MOST_POINTS = 5000
# What each axis of a scatter can show, as an expression on `structures`.
EXPRESSIONS = {
    "volume_plus": "volume_plus",
    "importance": "abs(shap)",
    "importance_per_volume": "abs(shap_per_volume)",
    "uv": "abs(uv_plus)",
    "uv_per_volume": "abs(uv_plus) / volume_plus",
    "energy_plus": "energy_plus",
    "energy_per_volume": "energy_plus / volume_plus",
    **{name: name for name in ("dx_plus", "dy_plus", "dz_plus", "y_min_plus", "y_max_plus")},
}


def shap_against_volume(catalog: PathLike) -> go.Figure:
    """The paper's figure 4, or in a plane its figure 6."""
    return _pair(open(catalog), "volume_plus", "volume_plus")


def shap_against_energy(catalog: PathLike) -> go.Figure:
    """What a perfect predictor's SHAP values would be proportional to."""
    return _pair(open(catalog), "energy_plus", "energy_per_volume")


def shap_against_uv(catalog: PathLike) -> go.Figure:
    """The paper's figure 5, or in a plane its figure 7, with the regions of `region_limits`."""
    cat, query = open(catalog), "FROM region_limits"
    figure = _pair(cat, "uv", "uv_per_volume", query)
    importance, uv = cat.sql(query).row(0)
    right = [trace for trace in figure.data if trace.xaxis == "x2"]
    (x0, x1), (y0, y1) = (
        (values.min() / 1.2, values.max() * 1.2)
        for values in (np.concatenate([trace[axis] for trace in right]) for axis in "xy")
    )
    line = {"type": "line", "line": {"color": "#444", "dash": "dash", "width": 1}, "opacity": 1}
    figure.add_shape(line, x0=x0, x1=x1, y0=importance, y1=importance, row=1, col=2)
    figure.add_shape(line, x0=uv, x1=uv, y0=y0, y1=importance, row=1, col=2)
    for name, place in {"A": (x0, importance), "B": (x1, importance), "C": (x0, y1)}.items():
        x, y = np.log10(place)
        anchors = {"xanchor": "right" if name == "B" else "left", "yanchor": "top"}
        figure.add_annotation(
            anchors, text=f"<b>{name}</b>", x=x, y=y, showarrow=False, row=1, col=2
        )
    return figure


def scatter(
    catalog: PathLike, x: str, y: str, source: str = "q_events", *, family: str = "q"
) -> go.Figure:
    """Any two of `EXPRESSIONS`, for the structures in `source`, which may end in a WHERE clause."""
    require_choice("x", x, EXPRESSIONS)
    require_choice("y", y, EXPRESSIONS)
    cat, figure = open(catalog), panels([""])
    axes = {"x": x, "y": y}
    query = _draw(figure, 1, cat, source, axes, EXPRESSIONS, _is_large(cat, source), family)
    return finish(figure, query, height=480)


def _pair(cat: Catalog, x: str, x_per_volume: str, *queries: str) -> go.Figure:
    figure, binned = panels(["", ""], horizontal_spacing=0.1), _is_large(cat, "importance")
    axes = {"x": x, "y": "importance"}, {"x": x_per_volume, "y": "importance_per_volume"}
    drawn = [_draw(figure, i, cat, "importance", a, {}, binned) for i, a in enumerate(axes, 1)]
    if not figure.data:
        raise NotRun("SHAP values", "explain")
    return finish(figure, *drawn, *queries)


def _is_large(cat: Catalog, source: str) -> bool:
    query = f"SELECT count(*) FROM (FROM {source} LIMIT {MOST_POINTS + 1})"
    return bool(cat.sql(query).item() > MOST_POINTS)


def _draw(
    figure: go.Figure,
    column: int,
    cat: Catalog,
    source: str,
    axes: dict[str, str],
    expressions: dict[str, str],
    binned: bool,
    family: str = "q",
) -> str:
    """Draw one panel, and return its query."""
    selected = ", ".join(f"{expressions.get(name, name)} AS {axis}" for axis, name in axes.items())
    if binned:
        query = (
            f"WITH points AS (SELECT quadrant, {selected} FROM {source})\nFROM log_bins('points')"
        )
    else:
        query = f"SELECT type, snapshot, structure_id, {selected}\nFROM {source}"
    rows = cat.sql(query).drop_nulls()
    # The largest class goes first, so that it hides no other.
    for (name,), own in sorted(rows.group_by("type"), key=lambda group: -len(group[1])):
        if binned:
            counts = own["structures"].to_numpy()
            size = 2 + 6 * np.log(counts) / np.log(1 + rows["structures"].to_numpy().max())
            details = {"customdata": counts, "hovertemplate": "%{customdata:,} structures"}
        else:
            size = 6
            which = own.select("snapshot", "structure_id").rows()
            text = "snapshot %{customdata[0]}, structure %{customdata[1]}"
            details = {"customdata": which, "hovertemplate": text}
        marker = {"color": CLASS_COLOURS[name], "size": size, "opacity": 0.65, "line_width": 0}
        points = {axis: own[axis].to_numpy() for axis in axes}
        figure.add_trace(
            go.Scatter(**points, **details, name=name, mode="markers", marker=marker), 1, column
        )
    label = AxisTitles(cat, family)
    figure.update_xaxes(type="log", title=label(axes["x"]), col=column)
    figure.update_yaxes(type="log", title=label(axes["y"]), col=column)
    return query
