"""Learned stresses on a mesh: maps of anisotropy and markers, a duct's vortices, and scores."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from scipy.spatial import KDTree

from eddycat.app.figures.basis import require_rows
from eddycat.app.figures.channel_closures import COLOURS
from eddycat.app.figures.style import SEQUENTIAL, finish, panels
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.database import quote
from eddycat.files import PathLike

if TYPE_CHECKING:
    import polars as pl

_PIXELS = 45_000
_ARROWS = 500
_PLACE = "x, y, z, wall_distance, normal_x, normal_y, normal_z"


class _Raster:
    """The pixels of a mesh's widest plane, each with its nearest cell."""

    def __init__(self, cells: "pl.DataFrame", pixels: int = _PIXELS) -> None:
        position = cells.select("x", "y", "z").to_numpy()
        thinnest = int(np.ptp(position, axis=0).argmin())
        plane = [[2, 1], [0, 2], [0, 1]][thinnest]
        self.names = ["xyz"[axis] for axis in plane]
        low, sides = position.min(axis=0)[plane], np.ptp(position, axis=0)[plane]
        step = np.sqrt(sides.prod() / pixels)
        self.x, self.y = (a + np.arange(step / 2, n, step) for a, n in zip(low, sides, strict=True))
        points = np.full((len(self.y), len(self.x), 3), np.median(position[:, thinnest]))
        points[..., plane] = np.stack(np.meshgrid(self.x, self.y), axis=-1)
        self.cell = KDTree(position).query(points)[1]
        normal = cells.select("normal_x", "normal_y", "normal_z").to_numpy()[self.cell]
        rise = np.sum((points - position[self.cell]) * normal, axis=-1)
        self.in_fluid = cells["wall_distance"].to_numpy()[self.cell] + rise > 0

    def __call__(self, values: Any) -> Any:
        picked = np.asarray(values, float)[self.cell]
        picked[~self.in_fluid] = np.nan
        return picked

    def frame(self, titles: list[str], *queries: str) -> go.Figure:
        """Panels side by side or, for a wide flow, in two columns."""
        shape = len(self.y) / len(self.x)
        columns = len(titles) if shape > 0.6 and len(titles) < 5 else 3 if shape > 0.6 else 2
        rows = -(-len(titles) // columns)
        figure = panels(
            titles, columns=columns, horizontal_spacing=0.06, vertical_spacing=0.3 / rows
        )
        for i in range(1, len(titles) + 1):
            suffix = str(i) * (i > 1)
            figure.layout[f"xaxis{suffix}"].update(title=self.names[0], constrain="domain")
            figure.layout[f"yaxis{suffix}"].update(scaleanchor=f"x{suffix}", constrain="domain")
        figure.update_yaxes(title=self.names[1], col=1)
        self.places = [[1 + n for n in divmod(i, columns)] for i in range(len(titles))]
        return finish(
            figure, *queries, height=int(70 + rows * (105 + min(950 / columns * shape, 330)))
        )


def anisotropy_maps(
    catalog: PathLike, case: str | None = None, method: str | None = None
) -> go.Figure:
    """Red is one-component turbulence, green two and blue three. White is unknown, or solid."""
    cat = open(catalog)
    query = f"""SELECT {_PLACE}, COLUMNS('^c[123]'), outside, method
FROM learned_stresses JOIN case_cells USING (case_name, cell)
WHERE run = {_latest(cat, "stresses", "closure learn --test CASE", case, method)} ORDER BY cell"""
    rows = cat.sql(query)
    raster = _Raster(rows)
    figure = raster.frame(["RANS", rows["method"][0], "DNS", "outside the training data"], query)
    steps = {
        "x0": raster.x[0],
        "dx": np.ptp(raster.x[:2]),
        "y0": raster.y[0],
        "dy": np.ptp(raster.y[:2]),
    }
    shades = np.where(rows["outside"].to_numpy()[:, None], [0.84, 0.37, 0], 0.9)
    for ending, place in zip(("_baseline", "", "_dns", None), raster.places, strict=True):
        if ending is None:
            colours = shades
        else:
            weights = rows.select(f"c{i}{ending}" for i in "123").to_numpy().clip(0)
            colours = weights / weights.max(axis=1, keepdims=True)
        image = (255 * np.nan_to_num(raster(colours), nan=1)).astype(np.uint8)
        figure.add_trace(go.Image(z=image, **steps, hoverinfo="x+y"), *place)
    return figure.update_yaxes(autorange=True)


def markers(catalog: PathLike, case: str | None = None) -> go.Figure:
    """The classifiers' probabilities beside the reference, and the analytic marker."""
    cat = open(catalog)
    shown = {
        "negative_viscosity": "negative eddy viscosity: classifier",
        "negative_viscosity_dns": "negative eddy viscosity: DNS",
        "strong_anisotropy": "strong anisotropy: classifier",
        "strong_anisotropy_dns": "strong anisotropy: DNS",
        "nonparallel / (nonparallel + 0.01)": "departure m from parallel shear: m / (m + 0.01)",
    }
    query = f"""SELECT {_PLACE}, {", ".join(shown)}
FROM closure_markers JOIN case_cells USING (case_name, cell)
WHERE run = {_latest(cat, "markers", "closure mark --test CASE", case)} ORDER BY cell"""
    rows = cat.sql(query)
    raster = _Raster(rows)
    figure = raster.frame(list(shown.values()), query)
    for values, place in zip(rows.get_columns()[-len(shown) :], raster.places, strict=True):
        image = raster(values.cast(float)).astype(np.float32)
        figure.add_trace(go.Heatmap(x=raster.x, y=raster.y, z=image, coloraxis="coloraxis"), *place)
    scale = {"colorscale": SEQUENTIAL, "cmin": 0, "cmax": 1}
    return figure.update_layout(coloraxis=scale | {"colorbar": {"thickness": 14, "len": 0.5}})


def secondary_flow(
    catalog: PathLike, case: str | None = None, method: str | None = None
) -> go.Figure:
    """The streamwise velocity in colour, with arrows of the secondary flow, all to one scale."""
    cat = open(catalog)
    query = f"""SELECT {_PLACE}, method, cells.u, cells.v, cells.w,
       flow.u AS u_new, flow.v AS v_new, flow.w AS w_new, u_dns, v_dns, w_dns
FROM duct_flows AS flow JOIN case_cells AS cells USING (case_name, cell)
WHERE run = {_latest(cat, "duct", "closure duct --test CASE", case, method)} ORDER BY cell"""
    rows = cat.sql(query)
    raster, coarse = _Raster(rows), _Raster(rows, _ARROWS)
    figure = raster.frame(["RANS, as stored", rows["method"][0], "DNS"], query)
    fastest = np.nanmax(np.abs(rows.select("v_new", "w_new", "v_dns", "w_dns").to_numpy()))
    scale = 1.8 * np.ptp(coarse.x[:2]) / (fastest or 1)
    tails = np.stack(np.meshgrid(coarse.x, coarse.y)).reshape(2, -1)
    for ending, place in zip(("", "_new", "_dns"), raster.places, strict=True):
        u = raster(rows[f"u{ending}"]).astype(np.float32)
        figure.add_trace(go.Heatmap(x=raster.x, y=raster.y, z=u, coloraxis="coloraxis"), *place)
        steps = scale * np.reshape([coarse(rows[f"{c}{ending}"]) for c in "wv"], (2, -1))
        x, y = np.stack([tails, tails + steps, tails * np.nan], axis=-1).reshape(2, -1)
        seen = np.hypot(*steps) > 0.15 * scale * fastest
        heads = {
            "symbol": "arrow",
            "angleref": "previous",
            "size": np.outer(seen, [0, 6, 0]).ravel(),
        }
        look = {"line": {"color": "#111", "width": 1}, "showlegend": False, "hoverinfo": "skip"}
        arrows = go.Scatter(
            x=x, y=y, mode="lines+markers", marker=heads | {"line_width": 0}, **look
        )
        figure.add_trace(arrows, *place)
    bar = {"title": {"text": "u", "side": "right"}, "thickness": 14, "len": 0.7}
    return figure.update_layout(
        coloraxis={"colorscale": ["#FFFFFF", "#FDE8C4", "#E69F00"], "colorbar": bar}
    )


def closure_scores(catalog: PathLike) -> go.Figure:
    """The anisotropy's error on each held-out case, for each method's latest training."""
    query = """SELECT DISTINCT ON (test_case, method) test_case, method, rmse_baseline, rmse
FROM closure_scores JOIN runs USING (run) WHERE rmse >= 0
ORDER BY test_case, method, finished DESC"""
    rows = require_rows(open(catalog), query, "scores", "closure learn --test CASE")
    baseline = rows.unique("test_case", maintain_order=True)
    figure = go.Figure(_bars(baseline, "test_case", "rmse_baseline", "RANS", "#888888"))
    for own, colour in zip(rows.sort("method").partition_by("method"), COLOURS, strict=False):
        figure.add_trace(_bars(own, "test_case", "rmse", own["method"][0], colour))
    return finish(figure.update_yaxes(title="RMSE of the anisotropy"), query)


def feature_importance(catalog: PathLike) -> go.Figure:
    """What each method's latest model relies on."""
    query = """SELECT method, feature, shap FROM closure_importance JOIN runs USING (run)
QUALIFY finished = max(finished) OVER (PARTITION BY method) ORDER BY method, shap DESC"""
    rows, figure = (
        require_rows(open(catalog), query, "learned models", "closure learn"),
        go.Figure(),
    )
    for own, colour in zip(rows.partition_by("method"), COLOURS, strict=False):
        figure.add_trace(_bars(own, "feature", "shap", own["method"][0], colour))
    figure.update_xaxes(categoryorder="total descending").update_yaxes(title="mean |SHAP|")
    return finish(figure, query)


def _bars(rows: "pl.DataFrame", x: str, y: str, name: str, colour: str) -> go.Bar:
    return go.Bar(x=list(map(escape, rows[x])), y=rows[y], name=escape(name), marker_color=colour)


def _latest(
    catalog: Catalog, kind: str, command: str, case: str | None, method: str | None = None
) -> str:
    """The id of the run that finished last, as a literal."""
    given = {"closure_runs.kind": kind, "case_name": case, "method": method}
    wanted = " AND ".join(f"{name} = {quote(value)}" for name, value in given.items() if value)
    query = (
        f"SELECT run FROM closure_runs JOIN runs USING (run) WHERE {wanted} ORDER BY finished DESC"
    )
    return quote(require_rows(catalog, query, "such results", command)["run"][0])
