"""Planes through a snapshot: the velocity or the structures, with outlines."""

from dataclasses import dataclass
from html import escape
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from eddycat.app.figures.basis import NotRun
from eddycat.app.figures.painting import Painting
from eddycat.app.figures.style import CLASS_COLOURS, DIVERGING, finish
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import Catalog, open
from eddycat.errors import EddycatError, require_choice
from eddycat.files import PathLike
from eddycat.flow.grid import Axis, Floats, Grid


@dataclass(frozen=True)
class Cut:
    """A plane of the grid, drawn with x across."""

    index: tuple[int | slice, ...]
    across: Axis
    up: Axis
    up_name: str

    @classmethod
    def of(cls, grid: Grid, y_plus: float | None = None, z_plus: float | None = None) -> Self:
        """At the row nearest to `y_plus`, as in `statistics`; else the side view at `z_plus`."""
        if y_plus is not None and not grid.is_plane:
            if not -grid.y.length / 10 < y_plus - grid.y.points[0] < 1.1 * grid.y.length:
                raise EddycatError(f"y_plus = {y_plus:g} lies outside the grid.")
            return cls((int(np.abs(grid.y.points - y_plus).argmin()),), grid.x, grid.z, "z_plus")
        k = int(np.abs(grid.z.points - (z_plus or 0)).argmin())
        return cls((slice(None), k), grid.x, grid.y, "y_plus")

    def image(self, field: NDArray[Any], **style: Any) -> go.Heatmap:
        values = field[self.index].astype(np.float32)
        return go.Heatmap(
            x=self.across.faces, y=self.up.faces, z=values, hoverongaps=False, **style
        )

    def outline(self, labels: NDArray[Any], **style: Any) -> go.Scatter:
        """Along the faces of cells, wherever the label changes."""
        plane = np.pad(labels[self.index], 1)
        x, y = self.across.faces, self.up.faces
        j, i = np.nonzero(plane[1:-1, 1:] != plane[1:-1, :-1])
        m, n = np.nonzero(plane[1:, 1:-1] != plane[:-1, 1:-1])
        xs = _segments(np.r_[x[i], x[n]], np.r_[x[i], x[n + 1]])
        ys = _segments(np.r_[y[j], y[m]], np.r_[y[j + 1], y[m]])
        return go.Scatter(x=xs, y=ys, mode="lines", hoverinfo="skip", **style)

    def frame(self, figure: go.Figure, label: AxisTitles) -> go.Figure:
        """Title the axes, and draw every panel to scale."""
        figure.update_xaxes(
            title=label("x_plus"), range=self.across.faces[[0, -1]], constrain="domain"
        )
        figure.update_yaxes(
            title=label(self.up_name), range=self.up.faces[[0, -1]], constrain="domain"
        )
        return figure.for_each_yaxis(lambda axis: axis.update(scaleanchor=axis.anchor or "x"))


def velocity_slice(
    catalog: PathLike,
    snapshot: int,
    *,
    y_plus: float | None = None,
    z_plus: float | None = None,
    component: str = "u",
    family: str = "q",
    overlay: str | None = None,
    highlight: int | None = None,
    small: bool = False,
) -> go.Figure:
    """A component of the fluctuations in the plane at `y_plus` or at `z_plus`, with outlines."""
    cat = open(catalog)
    require_choice("component", component, tuple("uvw"[: cat.series.components]))
    cut, label = Cut.of(cat.series.grid, y_plus, z_plus), AxisTitles(cat)
    painting = Painting.of(cat, snapshot, family, "type", small=small)
    field = cat.fluctuations(snapshot)["uvw".index(component)]
    figure = go.Figure(cut.image(field, coloraxis="coloraxis", opacity=0.75))
    labels = cat.labels(snapshot, family)
    for quadrant, (name, colour) in enumerate(CLASS_COLOURS.items(), 1):
        own = np.where(painting.values == quadrant, np.arange(len(painting.values)), 0)
        figure.add_trace(cut.outline(own[labels], name=name, line={"color": colour, "width": 2.5}))
    queries = _mark(figure, cut, cat, snapshot, labels == highlight, overlay, small)
    bar = {"title": {"text": label(component), "side": "right"}, "len": 0.7, "thickness": 14}
    figure.update_layout(coloraxis=symmetric(field[cut.index]) | {"colorbar": bar})
    source = (
        f"-- The colours are cat.fluctuations({snapshot}), the outlines cat.labels({snapshot}).\n"
    )
    return finish(cut.frame(figure, label), source + painting.query, *queries, height=520)


def structures_in_slice(
    catalog: PathLike,
    snapshot: int,
    *,
    y_plus: float | None = None,
    z_plus: float | None = None,
    family: str = "q",
    colour: str = "type",
    overlay: str | None = None,
    highlight: int | None = None,
    small: bool = False,
) -> go.Figure:
    """Structures filled by `colour`, in the plane at `y_plus` or at `z_plus`."""
    cat = open(catalog)
    cut = Cut.of(cat.series.grid, y_plus, z_plus)
    painting = Painting.of(cat, snapshot, family, colour, small=small)
    labels = cat.labels(snapshot, family)
    hover = {
        "customdata": labels[cut.index],
        "hovertemplate": "structure %{customdata}<extra></extra>",
    }
    figure = go.Figure(cut.image(painting.values[labels], coloraxis="coloraxis", **hover))
    queries = _mark(figure, cut, cat, snapshot, labels == highlight, overlay, small)
    figure.update_layout(coloraxis=painting.colour_axis)
    return finish(cut.frame(figure, AxisTitles(cat)), painting.query, *queries, height=520)


def overlap_slice(
    catalog: PathLike, snapshot: int, *, y_plus: float | None = None, z_plus: float | None = None
) -> go.Figure:
    """The paper's figure 8: SHAP structures in green, and the outlines of Q events in black."""
    cat = open(catalog)
    if "shap" not in cat.current("structures"):
        raise NotRun("SHAP structures", "explain --method pointwise")
    cut = Cut.of(cat.series.grid, y_plus, z_plus)
    # A green of its own, paler than that of inward interactions.
    green = {"colorscale": ["#B5DFA8"] * 2, "showscale": False, "hoverinfo": "skip"}
    inside = np.where(cat.labels(snapshot, "shap"), 1, np.nan)
    figure = go.Figure(cut.image(inside, name="shap", showlegend=True, **green))
    queries = _mark(figure, cut, cat, snapshot, np.zeros(0, bool), "q", True)
    return finish(cut.frame(figure, AxisTitles(cat)), *queries, "FROM overlap", height=520)


def symmetric(values: NDArray[Any], quantile: float = 0.995) -> dict[str, Any]:
    """A colour axis about zero, which a few outliers do not set."""
    sizes = np.abs(values[np.isfinite(values)])
    limit = float(np.quantile(sizes, quantile)) if sizes.any() else 1.0
    return {"colorscale": DIVERGING, "cmin": -limit, "cmax": limit}


def _mark(
    figure: go.Figure,
    cut: Cut,
    cat: Catalog,
    snapshot: int,
    picked: NDArray[np.bool_],
    overlay: str | None,
    small: bool,
) -> list[str]:
    """Outline the picked structure and another family, and return any query for that."""
    if picked.any():
        figure.add_trace(cut.outline(picked, name="picked", line={"color": "#D55E00", "width": 4}))
    if not overlay:
        return []
    other, labels = (
        Painting.of(cat, snapshot, overlay, "type", small=small),
        cat.labels(snapshot, overlay),
    )
    shown = np.where(np.isnan(other.values[labels]), 0, labels)
    figure.add_trace(
        cut.outline(shown, name=escape(overlay), line={"color": "black", "width": 1.2})
    )
    return [other.query]


def _segments(starts: Floats, ends: Floats) -> NDArray[np.float32]:
    return np.column_stack([starts, ends, np.full_like(starts, np.nan)]).ravel().astype(np.float32)
