"""One snapshot's structures: as surfaces, and as outlines on a slice of the flow."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from eddycat.app import figures
from eddycat.app.figures.style import near_wall
from eddycat.app.screens.common import chart, require_snapshots, table
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import quote
from eddycat.catalog.schema import LABELS
from eddycat.flow.grid import Axis

_COLOURS = {"type": "type", "shap": "SHAP", "shap_per_volume": "SHAP per volume"}


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    runs, grid, asked = catalog.current("structures"), catalog.series.grid, st.query_params
    families = sorted(runs)
    controls, view = st.columns([1, 4])
    with controls:
        start = families.index(asked["family"]) if asked.get("family") in families else 0
        family = st.selectbox("Family", families, start)
        overlay = st.selectbox(
            "Overlay", [f for f in families if f != family], None, placeholder="none"
        )
    stored = [catalog.store.contents(LABELS, runs[f].id).keys() for f in (family, overlay) if f]
    snapshots = sorted(stored[0] & stored[-1])
    if not snapshots:
        view.info("No snapshot has been segmented yet. Reload when the job has got further.")
        return
    explained = catalog.sql(
        "SELECT min(snapshot) FROM explanations WHERE family = ?", [family]
    ).item()
    start, structure = _number("snapshot", explained or 0), _number("structure", 0)
    path = {start: structure} if structure and asked.get("family") == family else {}
    if path and family in catalog.current("tracks") and controls.toggle("Follow its track"):
        path = _track_of(catalog, family, start, structure) or path
        snapshots = [snapshot for snapshot in snapshots if snapshot in path] or snapshots
    with view:
        snapshot = pick("Snapshot", snapshots, start, key="time")
    structure = path.get(snapshot, 0)
    query = f"FROM structures WHERE snapshot = {snapshot} AND family = {quote(family)}"
    picked = catalog.sql(f"{query} AND structure_id = {structure}").to_dicts() if structure else []

    with controls:
        kind = st.segmented_control(
            "View", ["structures", "slice"], default="structures", required=True
        )
        small = st.toggle("Small ones too", any(row["small"] for row in picked))
        options: dict[str, Any] = {
            "snapshot": snapshot,
            "family": family,
            "overlay": overlay,
            "small": small,
        }
        options["highlight"] = structure or None
        if kind == "slice":
            draw: Any = figures.velocity_slice
            options["component"] = pick_component(catalog)
            if not grid.is_plane:
                options |= _plane(catalog, *picked)
        else:
            draw = figures.structures
            options["colour"] = st.radio("Colour", _COLOURS, format_func=_COLOURS.__getitem__)
            if grid.lower_wall is not None and grid.upper_wall is not None and not grid.is_plane:
                wall = st.radio("Wall", ["both", "lower", "upper"], horizontal=True)
                options["wall"] = None if wall == "both" else wall
    with view:
        chart(catalog, partial(draw, **options), key=kind)
    if picked:
        st.subheader(f"Structure {structure}")
        table(catalog, f"{query} AND structure_id = {structure}", "structures")
        if picked[0]["track_id"]:
            track = (
                f"FROM tracks WHERE family = {quote(family)} AND track_id = {picked[0]['track_id']}"
            )
            table(catalog, track, "tracks")


def _track_of(catalog: Catalog, family: str, snapshot: int, structure: int) -> dict[int, int]:
    """What a structure is called in each snapshot of its life."""
    query = """WITH own AS (FROM track_paths WHERE family = $1)
               SELECT snapshot, structure_id FROM own
               WHERE track_id =
                   (SELECT track_id FROM own WHERE (snapshot, structure_id) = ($2, $3))"""
    return dict(catalog.sql(query, [family, snapshot, structure]).rows())


def pick(title: str, values: Sequence[Any], near: float, **options: Any) -> Any:
    """A slider over some numbers, which starts at the one nearest to `near`."""
    if len(values) == 1:
        return values[0]
    return st.select_slider(
        title, values, values[int(np.abs(np.subtract(values, near)).argmin())], **options
    )


def pick_point(title: str, axis: Axis, near: float) -> float:
    return float(pick(title, axis.points.tolist(), near, format_func="{:.5g}".format))


def pick_component(catalog: Catalog) -> str:
    return st.radio("Component", list("uvw"[: catalog.series.components]), horizontal=True)


def _plane(catalog: Catalog, picked: dict[str, Any] | None = None) -> dict[str, float]:
    """Through the picked structure, or else near the lower wall."""
    grid = catalog.series.grid
    if st.radio("Plane", ["x–z", "x–y"], int(picked is not None), horizontal=True) == "x–z":
        return {"y_plus": pick_point("y", grid.y, near_wall(grid))}
    return {"z_plus": pick_point("z", grid.z, picked["z_plus"] if picked else 0)}


def _number(name: str, default: int) -> int:
    text = st.query_params.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else default
