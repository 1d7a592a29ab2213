"""A predictor ready to be explained: a baseline, a stored U-net, or a user's own module."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import xxhash
from torch import nn

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.runs import Run
from eddycat.errors import EddycatError, require_positive
from eddycat.explain.advection import Shift, Trace, advection, from_cells
from eddycat.explain.memory import batch_size, pass_bytes
from eddycat.explain.pairs import PairReader
from eddycat.explain.predictors import BASELINES, Forecast
from eddycat.explain.unet import Design
from eddycat.flow.devices import choose_device, require_memory
from eddycat.flow.series import TEST_SHARE, Series
from eddycat.flow.tensor_files import load_tensors


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    predictor: nn.Module
    device: torch.device
    lag: int
    test: list[int]
    """The snapshots that it has not been trained or validated on."""
    digest: str
    """Differs whenever the predictions may."""
    batch: int
    """How many fields to send through it at once."""
    read: PairReader
    run: Run | None = None

    @property
    def is_linear(self) -> bool:
        return self.name in BASELINES

    @property
    def dtype(self) -> torch.dtype:
        """What the predictor computes in."""
        return torch.float64 if self.is_linear else _precision_of(self.predictor)


def load_model(
    catalog: Catalog,
    model: str | nn.Module | None,
    *,
    name: str | None = None,
    lag: int | None = None,
    device: str | torch.device = "auto",
    gradient: bool = True,
    idle: bool = False,
) -> Model:
    """A baseline or stored model by its name (None for the one trained last), or a module.

    One that is to stay `idle` needs no memory for its passes.
    """
    require_positive(lag=lag)
    where, series = choose_device(device), catalog.series
    trained = catalog.finished("model").values()
    last = catalog.runs.latest(trained).settings if trained else {}
    split = series.split(last.get("test_share", TEST_SHARE))  # for a model with none of its own
    test, design, run = split.test, None, None
    if isinstance(model, nn.Module):
        name = require_name(name or type(model).__name__)
        if name in catalog.current("model"):
            raise EddycatError(f"A trained model is named {name!r}. Give yours another `name`.")
        predictor = _frozen_copy(model).to(where)
        digest = _digest_module(predictor, catalog, where)
    elif not isinstance(model, str | None):
        raise EddycatError(f"A model is a name or a torch.nn.Module, not a {type(model).__name__}.")
    elif model in BASELINES:
        name = model
        predictor = nn.Identity()
        if model == "advection":
            predictor = advection(series, lag or 1, train=split.train).to(where)
        digest = _digest(predictor.buffers())
    else:
        run = _stored(catalog, model)
        if lag not in (None, run.settings["lag"]):
            raise EddycatError(
                f"`{run.name}` was trained for --lag {run.settings['lag']}, not {lag}."
            )
        predictor, _ = load_forecast(catalog, run, where)
        name, lag, test = run.name, run.settings["lag"], run.settings["split"]["test"]
        digest, design = (
            xxhash.xxh3_64_hexdigest(catalog.weights_path(run).read_bytes()),
            predictor.design,
        )

    grid = series.grid
    if not idle:
        needed = pass_bytes(design, grid, gradient=gradient)
        require_memory(needed, where, f"Explaining `{name}` on this grid")
    batch = batch_size(design, grid, where, gradient=gradient)
    read = PairReader(series, _carry(predictor, series, lag or 1, split.train))
    return Model(name, predictor, where, int(lag or 1), test, digest, batch, read, run)


def _carry(
    predictor: nn.Module, series: Series, lag: int, train: list[int]
) -> Shift | Trace | None:
    """What tells the inflow strip, which is left out of every model's loss."""
    if isinstance(predictor, Forecast):
        return predictor.carry
    if series.grid.x.period is not None:
        return None
    return advection(series, lag, fitted=None if series.scales.dt_plus else True, train=train)


def load_forecast(catalog: Catalog, run: Run, device: torch.device) -> tuple[Forecast, Any]:
    """A stored U-net, for inference only, and the note that was stored with it."""
    remedy = "Run `eddycat check` on the catalog, and then train it again."
    tensors, note = load_tensors(catalog.weights_path(run), remedy=remedy)
    design = Design.of(run.settings["architecture"], note["width"])
    with torch.random.fork_rng(devices=[]):
        forecast = Forecast(design, catalog.series, from_cells(catalog.series, np.zeros(())))
    forecast.load_state_dict(tensors)
    forecast.unet = forecast.unet.folded()
    return forecast.to(device).eval(), note


def require_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name) or name in BASELINES:
        raise EddycatError(
            f"{name!r} cannot name a model. Use up to 64 letters, digits, `_`, `.` and `-`, "
            f"beginning with a letter or digit, and not {' or '.join(BASELINES)}."
        )
    return name


def _stored(catalog: Catalog, name: str | None) -> Run:
    runs, trained = catalog.current("model"), catalog.finished("model")
    if name is None and trained:
        return catalog.runs.latest(trained.values())
    if name in trained:
        return trained[name]
    lacks = "no trained model" if name is None else f"no trained model named {name!r}"
    raise EddycatError(
        f"{catalog.path} has {lacks}. Run `eddycat train`"
        f"{' again to finish it' if runs.keys() - trained.keys() else ''}, "
        f"or give --model as one of {', '.join([*trained, *BASELINES])}."
    )


def _precision_of(module: nn.Module) -> torch.dtype:
    double = any(parameter.dtype == torch.float64 for parameter in module.parameters())
    return torch.float64 if double else torch.float32


def _frozen_copy(module: nn.Module) -> nn.Module:
    try:
        frozen = copy.deepcopy(module).eval().requires_grad_(False)
    except (RuntimeError, TypeError) as error:
        raise EddycatError(
            f"eddycat works on a copy of the model, and it has none: {error}"
        ) from error
    # Weights in 16 bits would round small structures away.
    return frozen if _precision_of(frozen) == torch.float64 else frozen.float()


@torch.no_grad()
def _digest_module(module: nn.Module, catalog: Catalog, device: torch.device) -> str:
    """Of its weights and of one prediction, since its code may change while its weights do not."""
    field = torch.from_numpy(np.nan_to_num(catalog.fluctuations(0)))
    field = field[None].to(device, _precision_of(module))
    field = torch.cat([field, -field])  # two, to see that it takes a batch
    predicted = module(field.clone())
    if not isinstance(predicted, torch.Tensor) or predicted.shape != field.shape:
        gave = tuple(predicted.shape) if isinstance(predicted, torch.Tensor) else type(predicted)
        raise EddycatError(
            f"The model must map (batch, component, y, z, x) to the same shape, "
            f"but for {tuple(field.shape)} it gave {gave}."
        )
    return _digest([*module.parameters(), *module.buffers(), predicted])


def _digest(tensors: Iterable[torch.Tensor]) -> str:
    digest = xxhash.xxh3_64()
    for tensor in tensors:
        digest.update(tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
