"""RANS models in the channel: profiles with their bands, the triangle, posteriors and β."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.basis import require_rows
from eddycat.app.figures.style import CLASS_COLOURS, OTHER_COLOURS, SEQUENTIAL, band, finish, panels
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.database import quote
from eddycat.files import PathLike
from eddycat.flow import tensors

if TYPE_CHECKING:
    import polars as pl

COLOURS = (*list(CLASS_COLOURS.values())[1:], CLASS_COLOURS["outward"], *OTHER_COLOURS[1:])
FLOW = "coalesce(case_name, format('Re_tau {:g}', re_tau))"
_LABEL = """model || ' ' || method ||
       CASE WHEN trained_on NOT LIKE '%,%' THEN ' from ' || trained_on ELSE '' END"""
_Y = "y [ν/u<sub>τ</sub>]"


def closure_profiles(catalog: PathLike, case: str | None = None) -> go.Figure:
    """Each model's velocity and its band beside a case's, and the same less the case's.

    By default for the case with the most results.
    """
    cat = open(catalog)
    case = case or _fullest(cat)
    query = f"SELECT {_LABEL} AS label, *\nFROM closure_profiles"
    query += f"\nWHERE {FLOW} = {quote(case)} AND y_plus > 0.5 ORDER BY label, run, y_plus"
    rows = require_rows(cat, query, "profiles for that case", "closure bound")
    own = f"FROM case_profiles WHERE case_name = {quote(case)} AND y_plus > 0.5"
    data = cat.sql(own)
    figure = panels([""] * (1 + (len(data) > 0)), horizontal_spacing=0.08)
    for i, result in enumerate(rows.partition_by("run")):
        _curve(figure, 1, result, "u_plus", COLOURS[i % len(COLOURS)])
        if len(data):
            inside = result.filter(result["y_plus"].is_between(*data["y_plus"][[0, -1]]))
            measured = _interpolated(data, inside["y_plus"].to_numpy())
            less = inside.with_columns(inside[c] - measured for c in ("u_plus", "u_low", "u_high"))
            _curve(figure, 2, less, "u_plus", COLOURS[i % len(COLOURS)])
    if len(data):
        shown = data.gather_every(max(1, len(data) // 80))
        dots = {"mode": "markers", "marker": {"color": "black", "size": 4}, "name": escape(case)}
        figure.add_trace(go.Scatter(x=shown["y_plus"], y=shown["u_plus"], **dots), 1, 1)
        figure.add_hline(0, line={"width": 1, "color": "black"}, opacity=1, col=2)
        figure.update_yaxes(title="U less the case's [u<sub>τ</sub>]", col=2)
    figure.update_yaxes(title="U [u<sub>τ</sub>]", col=1).update_xaxes(type="log", title=_Y)
    return finish(figure, query, own, height=520).update_layout(margin_t=90)


def beta(catalog: PathLike, model: str | None = None) -> go.Figure:
    """The inverted multiplier of each case with its 95% band, and dashed, the learned one."""
    cat = open(catalog)
    query = f"SELECT {FLOW} AS flow, *\nFROM closure_profiles\nWHERE y_plus > 0.5"
    query += " AND method IN ('adjoint', 'ensemble', 'learned')"
    query += f" AND model = {quote(model)}" if model else ""
    rows = require_rows(cat, query, "inversions", "closure invert")
    models, flows = (rows[name].unique(maintain_order=True).to_list() for name in ("model", "flow"))
    figure = panels(models, horizontal_spacing=0.06)
    for result in rows.partition_by("run"):
        name, flow, method = result.select("model", "flow", "method").row(0)
        colour = COLOURS[flows.index(flow) % len(COLOURS)]
        dash = {"adjoint": "solid", "ensemble": "dot", "learned": "dash"}[method]
        _curve(
            figure, 1 + models.index(name), result.with_columns(label="flow"), "beta", colour, dash
        )
    figure.add_hline(1, line={"width": 1, "color": "black"}, opacity=1)
    figure.update_yaxes(title="β", col=1).update_xaxes(type="log", title=_Y)
    return finish(figure, query, height=480).update_layout(margin_t=80)


def posterior(catalog: PathLike, model: str | None = None) -> go.Figure:
    """Each coefficient's posterior from each case, with its published value dashed."""
    cat = open(catalog)
    query = "SELECT trained_on || ', ' || method AS label, *\nFROM closure_samples\nWHERE model = "
    query += quote(model) if model else "(SELECT max(model) FROM closure_fits)"
    rows = require_rows(cat, query, "calibrations", "closure calibrate")
    names = rows["coefficient"].unique(maintain_order=True).to_list()
    labels = rows["label"].unique().sort().to_list()
    columns = -(-len(names) // 2)
    figure = panels(names, columns=columns, vertical_spacing=0.16, horizontal_spacing=0.04)
    for (label, name), own in rows.group_by("label", "coefficient", maintain_order=True):
        place = [1 + n for n in divmod(names.index(name), columns)]
        values, colour = own["value"].to_numpy(), COLOURS[labels.index(label) % len(COLOURS)]
        x, y = values.repeat(2), np.array([0.0, 1.0])
        if len(values) > 1:
            counts, edges = np.histogram(values, 30, tuple(np.quantile(values, [0.002, 0.998])))
            x, y = edges.repeat(2), np.pad(counts.repeat(2) / counts.max(), 1)
        line = go.Scatter(x=x, y=y, mode="lines", name=escape(str(label)), line_color=colour)
        figure.add_trace(line, *place)
        dashed = {"dash": "dash", "width": 1, "color": "black"}
        figure.add_vline(own["standard"][0], *place, line=dashed, opacity=1)
    figure.update_yaxes(visible=False)
    return finish(figure, query, height=520).update_layout(margin_t=80)


def barycentric_map(catalog: PathLike, case: str | None = None) -> go.Figure:
    """A case's anisotropy from wall to centre, and the line that an eddy viscosity keeps to."""
    cat = open(catalog)
    which = quote(case) if case else "(SELECT max(case_name) FROM case_profiles WHERE c1 >= 0)"
    query = f"FROM case_profiles WHERE c1 >= 0 AND case_name = {which}"
    rows = require_rows(cat, query, "normal stresses for that case", "closure add FILES --into")
    x, y = (rows.select("c1", "c2", "c3").to_numpy() @ tensors.CORNERS).T
    decades = {"tickvals": [0, 1, 2, 3], "ticktext": ["1", "10", "100", "1000"], "thickness": 14}
    marker = {"color": rows["y_plus"].log10().clip(-0.5), "colorscale": SEQUENTIAL, "size": 7}
    marker["colorbar"] = {"title": {"text": _Y, "side": "right"}, "len": 0.8, **decades}
    outline, strain = tensors.CORNERS[[0, 1, 2, 0]], np.array([[0, 0, 1], [1 / 3, 2 / 3, 0]])
    figure = go.Figure()
    figure.add_scatter(x=outline[:, 0], y=outline[:, 1], mode="lines", line_color="#444")
    figure.update_traces(showlegend=False)
    plane = dict(zip("xy", (strain @ tensors.CORNERS).T, strict=True))
    dashed = {"dash": "dash", "color": COLOURS[0]}
    figure.add_scatter(**plane, mode="lines", line=dashed, name="any linear eddy viscosity")
    figure.add_scatter(x=x, y=y, mode="markers", marker=marker, name=escape(rows["case_name"][0]))
    for (across, up), name in zip(tensors.CORNERS, tensors.LIMITS, strict=True):
        figure.add_annotation(x=across, y=up, text=name, showarrow=False, yshift=14 if up else -14)
    figure.update_xaxes(visible=False).update_yaxes(visible=False, scaleanchor="x")
    return finish(figure, query, height=520)


def _fullest(catalog: Catalog) -> str:
    query = f"SELECT {FLOW} FROM closure_errors GROUP BY ALL ORDER BY count(*) DESC, 1 LIMIT 1"
    return str(require_rows(catalog, query, "profiles of models", "closure bound").item())


def _interpolated(data: "pl.DataFrame", y: np.ndarray) -> np.ndarray:
    from scipy.interpolate import PchipInterpolator

    return PchipInterpolator(data["y_plus"].log(), data["u_plus"])(np.log(y))


def _curve(
    figure: go.Figure,
    column: int,
    rows: "pl.DataFrame",
    value: str,
    colour: str,
    dash: str = "solid",
) -> None:
    name, y, stem = escape(rows["label"][0]), rows["y_plus"], value.removesuffix("_plus")
    if rows[f"{stem}_low"].null_count() == 0:
        ends = rows[f"{stem}_low"], rows[f"{stem}_high"]
        figure.add_trace(band(y, *ends, colour, legendgroup=name), 1, column)
    line = {"color": colour, "dash": dash}
    figure.add_trace(go.Scatter(x=y, y=rows[value], mode="lines", name=name, line=line), 1, column)
