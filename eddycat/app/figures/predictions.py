"""What a model predicts, beside the truth and the baselines."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from eddycat.app.figures.basis import NotRun
from eddycat.app.figures.slices import Cut, symmetric
from eddycat.app.figures.style import finish, near_wall, panels
from eddycat.app.figures.titles import AxisTitles
from eddycat.catalog.catalog import Catalog, open
from eddycat.errors import require_choice
from eddycat.files import PathLike
from eddycat.flow.grid import Field


def prediction(
    catalog: PathLike,
    snapshot: int,
    *,
    model: str | None = None,
    y_plus: float | None = None,
    component: str = "u",
) -> go.Figure:
    """The paper's figure 2: the truth, and each prediction of it from `snapshot` with its error.

    `y_plus` is from the lower wall, and 12 by default. Points that no loss counts have no error.
    """
    cat = open(catalog)
    require_choice("component", component, tuple("uvw"[: cat.series.components]))
    grid, trained = cat.series.grid, cat.finished("model")
    if not trained:
        raise NotRun("trained models", "train")
    model = model or cat.runs.latest(trained.values()).name
    require_choice("model", model, trained)
    truth, counted, predicted = _predict(cat.path, model, trained[model].id, int(snapshot))
    cut, label, which = (
        Cut.of(grid, near_wall(grid) if y_plus is None else y_plus),
        AxisTitles(cat),
        "uvw".index(component),
    )

    titles = ["truth", *predicted, "", *(f"{name} − truth" for name in predicted)]
    figure = panels(titles, columns=4, horizontal_spacing=0.02, vertical_spacing=0.12)
    figure.add_trace(cut.image(truth[which], coloraxis="coloraxis"), 1, 1)
    for column, field in enumerate(predicted.values(), 2):
        error = np.where(counted, field[which] - truth[which], np.nan)
        for row, image in enumerate((field[which], error), 1):
            figure.add_trace(cut.image(image, coloraxis="coloraxis"), row, column)
    bar = {"title": {"text": label(component), "side": "right"}, "len": 0.8, "thickness": 14}
    figure.update_layout(coloraxis=symmetric(truth[which][cut.index]) | {"colorbar": bar})
    cut.frame(figure, label)
    for row, column in np.ndindex(2, 4):
        hidden = {"title": None, "showticklabels": False}
        figure.update_yaxes(hidden if column > row else {}, row=row + 1, col=column + 1)
        figure.update_xaxes(hidden if column and not row else {}, row=row + 1, col=column + 1)
    source = f"-- Predicted from cat.fluctuations({snapshot}). The errors on all test pairs:\n"
    return finish(figure, source + "FROM prediction_errors", height=520)


@lru_cache(maxsize=1)
def _predict(
    root: Path, name: str, _run: str, snapshot: int
) -> tuple[Field, Field, dict[str, Field]]:
    """Kept, so that another height or component needs no pass through the network."""
    import torch

    from eddycat.explain.models import load_model
    from eddycat.explain.predictors import Forecast

    cat = Catalog(root).pinned()
    model = load_model(cat, name, gradient=False)
    later = cat.series.require_successor(snapshot, model.lag)
    assert isinstance(model.predictor, Forecast)
    fields = model.read((snapshot, later))
    now = fields.on(model.device)[0][None]
    with torch.no_grad():
        made = {
            name: model.predictor(now),
            "advection": model.predictor.carry(now),
            "persistence": now,
        }
    truth = cat.fluctuations(later)
    return truth, fields.counted, {name: field[0].cpu().numpy() for name, field in made.items()}
