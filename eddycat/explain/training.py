"""The `train` job: fit a U-net to predict a later snapshot, test it, and store it."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import nn

from eddycat import progress
from eddycat.catalog.catalog import Catalog, open
from eddycat.catalog.damage import for_a_job, set_aside
from eddycat.catalog.database import fetch
from eddycat.catalog.kinds import TEST_TABLES
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import PREDICTION_ERRORS, TRAINING_CURVES
from eddycat.errors import EddycatError, require_choice, require_positive, require_seed
from eddycat.explain.advection import Shift, Trace, advection
from eddycat.explain.memory import pass_bytes
from eddycat.explain.models import load_forecast, require_name
from eddycat.explain.pairs import Pair, PairReader
from eddycat.explain.predictability import require_predictable
from eddycat.explain.predictors import Forecast
from eddycat.explain.scores import score
from eddycat.explain.trainer import Trainer
from eddycat.explain.unet import ARCHITECTURES, Design
from eddycat.files import PathLike, creating
from eddycat.flow.devices import choose_device, explained_out_of_memory, free_memory, require_memory
from eddycat.flow.sampling import sample_of
from eddycat.flow.series import TEST_SHARE, Series, block_shares
from eddycat.flow.tensor_files import load_tensors, save_tensors

# The residual network is the widest that has time to see this many points for each parameter.
_WIDTHS = (32, 16, 8)
_POINTS_PER_PARAMETER = 400
# Testing every pair of a long series would take many times as long as the training.
_TEST_POINTS = 25e6
_TEST_PAIRS = (32, 2_000)


def train(
    catalog: PathLike,
    *,
    name: str | None = None,
    architecture: str = "residual",
    minutes: float = 5.0,
    lag: int = 1,
    test_share: float = TEST_SHARE,
    seed: int = 0,
    device: str = "auto",
) -> Catalog:
    """Train a U-net to predict the snapshot `lag` steps later; see `prediction_errors` after.

    The last `test_share` of the series is kept for testing. The model is stored under `name`, by
    default the architecture's. A call that was interrupted is taken up by the same call.
    """
    cat = for_a_job(catalog)
    require_choice("architecture", architecture, ARCHITECTURES)
    require_positive(minutes=minutes, lag=lag)
    if not 0.01 <= test_share <= 0.99:
        raise EddycatError(f"--test-share must lie between 0.01 and 0.99, not {test_share}.")
    seed, lag = require_seed(seed), int(lag)
    name = require_name(name or architecture)
    where = choose_device(device)
    series = cat.series
    split = series.split(test_share)
    pairs = {block: series.pairs(members, lag) for block, members in split._asdict().items()}
    if empty := [block for block in pairs if not pairs[block]]:
        enough = round((lag + 1) / min(block_shares(test_share)))
        other = ", or use a smaller --lag" * (lag > 1)
        other += ", or another --test-share" * (test_share != TEST_SHARE)
        raise EddycatError(
            f"{cat.path} has {progress.count(len(series), 'snapshot')}, and its {empty[0]} block "
            f"holds no two that are {progress.count(lag, 'step')} apart. Training needs about "
            f"{enough:,} in a row: ingest more{other}."
        )
    carry = advection(series, lag, train=split.train)
    require_predictable(series, carry, pairs["train"])
    narrowest = Design.of(architecture, 32 if architecture == "paper" else _WIDTHS[-1])
    needed = pass_bytes(narrowest, series.grid, gradient=False)
    require_memory(needed, where, f"Testing the {architecture} U-net on this grid")

    settings = {"architecture": architecture, "minutes": float(minutes), "lag": lag, "seed": seed}
    if test_share != TEST_SHARE:  # a model that is stored with none has the default
        settings["test_share"] = float(test_share)
    run = Run("model", name, cat.series_run.id, settings | {"split": split._asdict()})
    weights = cat.weights_path(run)
    checkpoint = cat.path / "scratch" / f"{run.id}.safetensors"
    scored = [part for table in TEST_TABLES for part in cat.store.parts(table, run.id)]
    with cat.runs.running(run), explained_out_of_memory():
        if weights.exists():
            progress.note(f"`{name}` is already trained with these options.")
        else:
            for part in scored:  # they are of weights that have been lost
                set_aside(cat.path, part)
            saved = None
            with suppress(EddycatError):  # none, or a damaged one
                saved = load_tensors(checkpoint, remedy="")
            start = partial(_trainer, series, carry, run, where)
            width = saved[1]["width"] if saved else _width(series, pairs["train"], run, start)
            trainer = start(pairs["train"], width, saved[1]["steps"] if saved else 0)
            if saved:
                trainer.restore(*saved)
            note = {"width": width}
            trainer.fit(pairs["validation"], 60 * minutes, checkpoint, note)
            with suppress(FileExistsError):  # the same job, run twice at once: the first one stands
                trained = trainer.forecast.state_dict()
                save_tensors(weights, trained, note | {"curve": trainer.curve}, publish=creating)
        checkpoint.unlink(missing_ok=True)
        if not all(cat.store.parts(table, run.id) for table in TEST_TABLES):
            forecast, note = load_forecast(cat, run, where)
            cat.store.write(TRAINING_CURVES, run.id, _columns(note["curve"]))
            predictors = {name: forecast, "persistence": nn.Identity(), "advection": forecast.carry}
            tested = sample_of(pairs["test"], series.grid.shape, _TEST_POINTS, _TEST_PAIRS)
            errors = score(predictors, PairReader(series, forecast.carry), tested, where)
            cat.store.write(PREDICTION_ERRORS, run.id, errors)
    if warning := shortfall(cat, run):
        progress.note(warning)
    return open(catalog)


def shortfall(catalog: Catalog, run: Run) -> str | None:
    """What to tell the user if a model does not beat `advection` on its test snapshots."""
    worse = fetch(
        catalog.path,
        f"""SELECT component FROM stored_prediction_errors
            WHERE run = '{run.id}' AND model != 'persistence' GROUP BY component
            HAVING max(relative_l2) FILTER (model != 'advection')
                >= max(relative_l2) FILTER (model = 'advection')
            ORDER BY component""",
    )
    if not worse:
        return None
    return (
        f"`{run.name}` does not beat advection in {', '.join(row['component'] for row in worse)}, "
        "so its SHAP values say little about the flow. Train for more --minutes or on more "
        "snapshots."
    )


def _trainer(
    series: Series,
    carry: Shift | Trace,
    run: Run,
    device: torch.device,
    pairs: list[Pair],
    width: int,
    steps: int = 0,
) -> Trainer:
    """With `steps` already taken, the windows to come are not the first ones over again."""
    seed = run.settings["seed"]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        design = Design.of(run.settings["architecture"], width)
        forecast = Forecast(design, series, carry)
    return Trainer(forecast.to(device), series, pairs, seed + steps)


def _width(series: Series, pairs: list[Pair], run: Run, start: Callable[..., Trainer]) -> int:
    """The width of the first level, from timing a few steps on this machine."""
    if run.settings["architecture"] == "paper":
        return _WIDTHS[0]
    for width in _WIDTHS[:-1]:
        trainer = start(pairs[:1], width)
        device = trainer.forecast.input_scale.device
        batch = trainer.windows.cut([trainer.windows.example(trainer.windows.read(pairs[0]))])
        fastest = math.inf
        for _ in range(3):
            began = time.perf_counter()
            trainer.step(batch, 0.0).item()
            fastest = min(fastest, time.perf_counter() - began)
        points = 60 * run.settings["minutes"] / fastest * trainer.windows.points
        parameters = sum(parameter.numel() for parameter in trainer.forecast.parameters())
        fits = pass_bytes(trainer.forecast.design, series.grid, gradient=True) < free_memory(device)
        if fits and points >= _POINTS_PER_PARAMETER * parameters:
            return width
    return _WIDTHS[-1]


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
    return {name: [row[name] for row in rows] for name in rows[0]}
