"""What all figures share: colours, layout, and the query that each is drawn from."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from eddycat.flow.grid import Grid

if TYPE_CHECKING:
    import polars as pl

# Okabe and Ito's palette, which stays distinct under the usual kinds of colour blindness.
CLASS_COLOURS = {
    "outward": "#CC79A7",
    "ejection": "#0072B2",
    "inward": "#009E73",
    "sweep": "#E69F00",
}
OTHER_COLOURS = ("#000000", "#D55E00", "#56B4E9", "#888888", "#882255", "#999933")
SEQUENTIAL, DIVERGING = "Viridis", "RdBu_r"


def near_wall(grid: Grid) -> float:
    """The height of the paper's slices, or with no wall units an eighth of the way up."""
    return 12.0 if grid.wall_units else float(grid.y.points[len(grid.y) // 8])


def gridded(rows: "pl.DataFrame", x: str, y: str, value: str) -> tuple[Any, Any, Any]:
    """Rows for some square bins as an image: the middles along x and y, and NaN where none is."""
    middles = rows.select(x, y).to_numpy()
    steps = np.concatenate([np.diff(np.unique(column)) for column in middles.T])
    width = steps.min() if len(steps) else 1.0
    i, j = np.round((middles - middles.min(0)) / width).astype(int).T
    image = np.full((j.max() + 1, i.max() + 1), np.nan)
    image[j, i] = rows[value]
    xs, ys = (
        least + width * np.arange(n) for least, n in zip(middles.min(0), image.T.shape, strict=True)
    )
    return xs, ys, image


def panels(titles: Sequence[str], *, columns: int | None = None, **options: Any) -> go.Figure:
    columns = columns or len(titles)
    shown = list(map(escape, titles)) if any(titles) else None
    return make_subplots(-(-len(titles) // columns), columns, subplot_titles=shown, **options)


def finish(figure: go.Figure, *queries: str, height: int = 420) -> go.Figure:
    """Give it the common look, and what it is drawn from as `layout.meta`."""
    seen = set()
    for trace in figure.data:
        if trace.name and trace.showlegend is not False:
            trace.update(legendgroup=trace.name, showlegend=trace.name not in seen)
            seen.add(trace.name)
    figure.update_layout(
        template="simple_white",
        height=height,
        margin={"l": 70, "r": 20, "t": 60, "b": 50},
        font={"size": 13},
        legend={
            "orientation": "h",
            "yref": "container",
            "y": 1,
            "yanchor": "top",
            "itemsizing": "constant",
        },
        meta=";\n\n".join(queries),
    )
    for letter, axes in (("x", figure.select_xaxes()), ("y", figure.select_yaxes())):
        for axis in (axis for axis in axes if axis.type == "log"):
            name = axis.plotly_name.replace("axis", "")
            drawn = [t[letter] for t in figure.data if (t[f"{letter}axis"] or letter) == name]
            axis.update(_log_ticks(np.concatenate([[], *drawn])))
    look = {"exponentformat": "power", "automargin": True}
    return figure.update_xaxes(look).update_yaxes(look).update_annotations(font_size=13)


def band(x: Any, low: Any, high: Any, colour: str, **options: Any) -> go.Scatter:
    edge = {"x": [*x, *x[::-1]], "y": [*low, *high[::-1]]}
    look = {"fillcolor": colour, "opacity": 0.2, "showlegend": False, "hoverinfo": "skip"}
    return go.Scatter(**edge, **look, **options, mode="none", fill="toself")


def colour_of(name: str, others: Sequence[str]) -> str:
    return CLASS_COLOURS.get(name) or OTHER_COLOURS[others.index(name) % len(OTHER_COLOURS)]


def _log_ticks(values: Any) -> dict[str, Any]:
    """At each decade, and over a short range at 2 and 5 too."""
    powers = np.log10(values[values > 0])
    if len(powers) == 0 or np.ptp(powers) > 1.8:
        return {"dtick": 1}
    decades = range(int(powers.min()) - 1, int(powers.max()) + 2)
    ticks = {
        m * 10.0**n: f"{m * 10.0**n:g}" if abs(n) < 3 else f"{m}×10<sup>{n}</sup>"
        for n in decades
        for m in (1, 2, 5)
    }
    return {"tickvals": list(ticks), "ticktext": list(ticks.values())}
