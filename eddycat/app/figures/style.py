"""What all figures share: colours, labels with units, and the query that each is drawn from."""

import shlex
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from eddycat import progress
from eddycat.catalog.catalog import Catalog
from eddycat.errors import EddycatError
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

# For each column: its symbol, and the powers of length and of velocity in its unit, in a volume.
# A length of "V" is a volume, or in a plane an area.
_QUANTITIES: dict[str, tuple[str, int | str, int]] = {
    **{f"{axis}_plus": (axis, 1, 0) for axis in "xyz"},
    **{f"d{axis}_plus": (f"Δ{axis}", 1, 0) for axis in "xyz"},
    "y_min_plus": ("y<sub>min</sub>", 1, 0),
    "y_max_plus": ("y<sub>max</sub>", 1, 0),
    "volume_plus": ("V", "V", 0),
    "uv": ("|∫uv dV|", "V", 2),
    "energy_plus": ("∫½|u|² dV", "V", 2),
    "uv_per_volume": ("|∫uv dV| / V", 0, 2),
    "energy_per_volume": ("∫½|u|² dV / V", 0, 2),
    **{component: (component, 0, 1) for component in "uvw"},
    "lifetime": ("lifetime", 1, -1),
    "mean": ("mean U", 0, 1),
    "rms": ("rms", 0, 1),
    "stress": ("uv", 0, 2),
    "importance": ("|SHAP|", 0, 2),
    "importance_per_volume": ("|SHAP| / V", "-V", 2),
}
_UNITS = {"wall units": ("ν/u<sub>τ</sub>", "u<sub>τ</sub>"), "SI units": ("m", "m/s")}


class NotRun(EddycatError):
    """There is nothing to show until a job has run."""

    def __init__(self, what: str, command: str) -> None:
        super().__init__(f"There are no {what} yet. Run `eddycat {command} CAT`.")
        self.what, self._command = what, command

    def command_for(self, catalog: Catalog) -> str:
        return f"eddycat {self._command} {shlex.quote(str(catalog.path))}"


class Labels:
    """Axis titles, in a catalog's units."""

    def __init__(self, catalog: Catalog, family: str = "q") -> None:
        settings = catalog.series_run.settings
        self.is_plane = len(settings["grid"]["z"]["points"]) == 1
        self._units = _UNITS.get(settings["units"])
        explained = catalog.current("explain").get(family)
        self._scaled_loss = explained is not None and explained.settings["loss"] == "points"

    def __call__(self, column: str) -> str:
        symbol, length, velocity = _QUANTITIES[column]
        if self.is_plane:
            symbol = symbol.replace("V", "S")
        if isinstance(length, str):
            length = int(length.replace("V", "2" if self.is_plane else "3"))
        if self._units is None:
            return f"{symbol} [data units]"
        if self._scaled_loss and column.startswith("importance"):
            velocity = 0
        if column == "lifetime":
            return f"{symbol} [{'s' if self._units[0] == 'm' else 'ν/u<sub>τ</sub><sup>2</sup>'}]"
        powers = zip(self._units[::-1], (velocity, length), strict=True)
        return f"{symbol} [{' '.join(_power(unit, n) for unit, n in powers if n) or '–'}]"


def shap_basis(catalog: Catalog) -> str:
    """What the SHAP values of Q events rest on, as a sentence; or nothing."""
    if (run := catalog.current("explain").get("q")) is None:
        return ""
    explained = catalog.sql("SELECT count(*) FROM explanations WHERE family = 'q'").item()
    return "SHAP is of the model {model} under the loss {loss}, in {}.".format(
        progress.count(explained, "snapshot"), **run.settings
    )


def same_explain(catalog: Catalog) -> str:
    """The command of the current explain run. With other options it would take that run's place."""
    settings = getattr(catalog.current("explain").get("q"), "settings", {})
    names = [
        name for name in ("model", "method", "loss", "tolerance", "seed", "lag") if name in settings
    ]
    return shlex.join(["explain", *(f"--{name}={settings[name]}" for name in names)])


def near_wall(grid: Grid) -> float:
    """The height of the paper's slices, or with no wall units an eighth of the way up."""
    return 12.0 if grid.wall_units else float(grid.y.points[len(grid.y) // 8])


def rows_of(catalog: Catalog, query: str, what: str, command: str) -> "pl.DataFrame":
    rows = catalog.sql(query)
    if rows.is_empty():
        raise NotRun(what, command)
    return rows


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


def _power(unit: str, n: int) -> str:
    return (
        unit
        if n == 1
        else f"{f'({unit})' if unit.startswith(('ν/', 'm/')) else unit}<sup>{n}</sup>"
    )
