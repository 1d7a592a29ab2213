"""The mean flow around a class of structures."""

from typing import TYPE_CHECKING, Any

import streamlit as st

from eddycat.app import figures
from eddycat.app.screens.common import chart, problems_shown, require_snapshots
from eddycat.app.screens.snapshot import pick_component
from eddycat.app.screens.structures import filtered
from eddycat.catalog.catalog import Catalog

if TYPE_CHECKING:
    import xarray as xr


def show(catalog: Catalog) -> None:
    if not require_snapshots(catalog):
        return
    controls, view = st.columns([1, 4])
    with controls:
        family = st.selectbox("Family", sorted(catalog.current("structures")))
        query = (
            f"SELECT family, snapshot, structure_id\nFROM {filtered(catalog, family, ['ejection'])}"
        )
        options = {
            "scale_by": "dy_plus" if st.toggle("Scale by height") else None,
            "from_wall": catalog.series.grid.has_wall and st.toggle("Align at the wall"),
            "most_snapshots": st.select_slider(
                "At most so many snapshots", [10, 30, 100, 300, 1000], 30
            ),
        }
        component = pick_component(catalog)
    with view, problems_shown(catalog):
        with st.container():  # so that its spinner does not move the chart
            average = _average(
                catalog, catalog.family_run(family).id, len(catalog.series), query, options
            )
        chart(
            catalog,
            lambda c: figures.conditional_average(c, average, component=component, query=query),
        )
        st.caption(
            f"The mean of {average.attrs['structures']:,} structures about their centroids, those "
            "of an upper wall mirrored. Arrows show the mean fluctuation in each plane."
        )


@st.cache_data(max_entries=20, show_spinner="Averaging")
def _average(
    _catalog: Catalog, run: str, snapshots: int, query: str, options: dict[str, Any]
) -> "xr.Dataset":
    """`run` and `snapshots` tell when the answer is out of date."""
    from eddycat.ingest.averages import conditional_average  # numba is slow to load

    return conditional_average(_catalog, query, **options)
