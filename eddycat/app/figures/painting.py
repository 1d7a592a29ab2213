"""One snapshot's structures, and the colour that each is given."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eddycat.app.figures.basis import NotRun
from eddycat.app.figures.style import CLASS_COLOURS, SEQUENTIAL
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import quote
from eddycat.errors import EddycatError, require_choice
from eddycat.flow.grid import Floats

if TYPE_CHECKING:
    import polars as pl

COLOURINGS = {"type": "", "shap": "importance", "shap_per_volume": "importance_per_volume"}


@dataclass(frozen=True)
class Painting:
    query: str
    rows: "pl.DataFrame"
    values: Floats
    """For each structure_id, its place on the `colour_axis`; NaN for those that are not shown."""
    colour_axis: dict[str, Any]

    @classmethod
    def of(cls, cat: Catalog, snapshot: int, family: str, colour: str, *, small: bool) -> Self:
        require_choice("colour", colour, COLOURINGS)
        found = int(cat.stretches(snapshot, family).structure_id.max(initial=0))
        query = (
            f"FROM structures\nWHERE snapshot = {int(snapshot)} AND family = {quote(family)}"
            f"{'' if small else ' AND NOT small'}\nORDER BY structure_id"
        )
        rows, values = cat.sql(query), np.full(found + 1, np.nan)
        if colour == "type":
            values[rows["structure_id"]] = rows["quadrant"]
            steps = [
                (end / 4, c) for i, c in enumerate(CLASS_COLOURS.values()) for end in (i, i + 1)
            ]
            bar = {"tickvals": [1, 2, 3, 4], "ticktext": list(CLASS_COLOURS)}
            axis = {"colorscale": steps, "cmin": 0.5, "cmax": 4.5}
        else:
            if len(rows) and rows[colour].is_null().all():
                if family not in cat.current("explain"):
                    raise NotRun("SHAP values", f"explain --family {shlex.quote(family)}")
                raise EddycatError(
                    f"Snapshot {snapshot} has no SHAP values. As a rule only test snapshots are "
                    "explained, which come last; the view `explanations` lists them."
                )
            values[rows["structure_id"]] = np.log10(
                np.maximum(np.abs(rows[colour].to_numpy()), 1e-300)
            )
            # A few values near zero would otherwise take up most of the scale.
            low, high = np.nanquantile(values, [0.05, 1]) if len(rows) else (0, 1)
            bar = {
                "title": {
                    "text": f"log₁₀ {AxisTitles(cat, family)(COLOURINGS[colour])}",
                    "side": "right",
                }
            }
            axis = {"colorscale": SEQUENTIAL, "cmin": low, "cmax": high}
        return cls(query, rows, values, axis | {"colorbar": bar | {"len": 0.7, "thickness": 14}})
