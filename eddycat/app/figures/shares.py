"""Bar charts of each class's shares."""

import plotly.graph_objects as go

from eddycat.app.figures.basis import NotRun, require_rows
from eddycat.app.figures.style import CLASS_COLOURS, finish, panels
from eddycat.catalog.catalog import open
from eddycat.files import PathLike

_MEASURES = {
    "count_share": "count",
    "volume_fraction": "of the domain",
    "uv_fraction": "of uv",
    "shap_share": "SHAP",
    "shap_per_volume_share": "SHAP per volume",
}


def class_shares(catalog: PathLike, *, by_attachment: bool = False) -> go.Figure:
    """The paper's figure 1, with the shares by count, volume and uv, and 95% intervals."""
    query = "FROM class_shares" + "_by_attachment" * by_attachment
    cat = open(catalog)
    if by_attachment and not cat.series_run.settings["grid"]["wall_units"]:
        raise NotRun("attached structures", "ingest SOURCE --rebuild --u-tau U --nu NU --into")
    rows = require_rows(cat, query, "such structures", "ingest SOURCE --into")
    measures = [name for name in _MEASURES if rows[name].is_not_null().any()]
    figure = panels([_MEASURES[name] for name in measures], horizontal_spacing=0.05)
    parts = {"attached": "", "detached": "/"} if by_attachment else {"": ""}
    for column, measure in enumerate(measures, 1):
        for part, pattern in parts.items():
            own = rows.filter(attached=part == "attached") if part else rows
            bars = go.Bar(
                x=own["type"].to_list(),
                y=own[measure].to_numpy(),
                offsetgroup=part,
                name=part,
                showlegend=False,
                marker={
                    "color": [CLASS_COLOURS[name] for name in own["type"]],
                    "pattern": {"shape": pattern, "fillmode": "overlay", "fgcolor": "white"},
                },
                hovertemplate="%{x}: %{y:.2%}<extra></extra>",
            )
            known = own.drop_nulls(f"{measure}_high")
            margins = (known[f"{measure}_high"] - known[measure]).to_numpy()
            whiskers = go.Scatter(
                x=known["type"].to_list(),
                y=known[measure].to_numpy(),
                offsetgroup=part,
                mode="none",
                showlegend=False,
                hoverinfo="skip",
                error_y={"array": margins, "color": "#222", "thickness": 1.2},
            )
            figure.add_traces([bars, whiskers], 1, column)
    figure.update_layout(scattermode="group").update_xaxes(tickangle=-45)
    figure.update_yaxes(tickformat="~%").update_yaxes(title="share", col=1)
    return finish(figure, query, height=380)
