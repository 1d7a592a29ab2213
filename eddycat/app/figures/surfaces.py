"""A snapshot's structures in three dimensions."""

from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.meshes import Mesh, mesh
from eddycat.app.figures.painting import Painting
from eddycat.app.figures.slices import structures_in_slice
from eddycat.app.figures.style import finish
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import open
from eddycat.errors import require_choice
from eddycat.files import PathLike


def structures(
    catalog: PathLike,
    snapshot: int,
    *,
    family: str = "q",
    colour: str = "type",
    overlay: str | None = None,
    highlight: int | None = None,
    wall: str | None = None,
    small: bool = False,
) -> go.Figure:
    """The paper's figure 3: structures by `type`, `shap` or `shap_per_volume`.

    `overlay` adds another family in grey, `highlight` fades all but one structure, and `wall` keeps
    those of the `lower` or the `upper` one. It needs no velocity files.
    """
    cat = open(catalog)
    grid = cat.series.grid
    require_choice("wall", wall or "lower", ("lower", "upper"))
    if grid.is_plane:
        options = {"overlay": overlay, "highlight": highlight, "small": small}
        return structures_in_slice(cat, snapshot, family=family, colour=colour, **options)  # type: ignore[arg-type]

    def shown(painting: Painting) -> Any:
        rows = painting.rows.filter(wall=wall) if wall else painting.rows
        return np.isin(np.arange(len(painting.values)), rows["structure_id"])

    painting = Painting.of(cat, snapshot, family, colour, small=small)
    figure, queries = go.Figure(), [painting.query]
    picked = np.arange(len(painting.values)) == highlight
    for which, opacity in ((shown(painting) & ~picked, 0.15 if picked.any() else 1), (picked, 1)):
        surface = mesh(cat.stretches(snapshot, family), which & ~np.isnan(painting.values), grid)
        intensity = painting.values[surface.owners].astype(np.float32)
        _add(figure, surface, intensity=intensity, coloraxis="coloraxis", opacity=opacity)
    if overlay:
        other = Painting.of(cat, snapshot, overlay, "type", small=small)
        surface = mesh(cat.stretches(snapshot, overlay), shown(other), grid)
        _add(figure, surface, color="#777", opacity=0.35, name=escape(overlay), showlegend=True)
        queries.append(other.query)

    label, scene = AxisTitles(cat), {}
    for name, drawn_as, axis in (("x", "x", grid.x), ("z", "y", grid.z), ("y", "z", grid.y)):
        reach = max([axis.faces[-1], *(trace[drawn_as].max() for trace in figure.data)])
        scene[f"{drawn_as}axis"] = {"title": label(f"{name}_plus"), "range": [axis.faces[0], reach]}
    sides = [np.ptp(scene[f"{a}axis"]["range"]) for a in "xyz"]
    ratio = dict(zip("xyz", 2.3 * np.array(sides) / max(sides), strict=True))
    camera = {"eye": {"x": -1.0, "y": -2.1, "z": 1.15}, "center": {"x": -0.12, "z": -0.25}}
    finish(figure, *queries, height=600).update_layout(
        scene=scene | {"aspectmode": "manual", "aspectratio": ratio, "camera": camera},
        coloraxis=painting.colour_axis,
        margin={"l": 0, "r": 0, "t": 20, "b": 0},
        uirevision="camera",
    )
    return figure.update_scenes({f"{a}axis": {"showgrid": True, "nticks": 6} for a in "xyz"})


def _add(figure: go.Figure, surface: Mesh, **style: Any) -> None:
    if len(surface.faces):
        (y, z, x), (i, j, k) = surface.vertices.T, surface.faces.T
        figure.add_mesh3d(
            **{"x": x, "y": z, "z": y, "i": i, "j": j, "k": k},
            customdata=surface.owners,
            hovertemplate="structure %{customdata}<extra></extra>",
            lighting={
                "ambient": 0.55,
                "diffuse": 0.7,
                "specular": 0.15,
                "roughness": 0.6,
                "facenormalsepsilon": 0,
                "vertexnormalsepsilon": 0,
            },
            lightposition={"x": -2000, "y": -3000, "z": 10000},
            **style,
        )
