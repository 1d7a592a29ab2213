"""Fitting a forecast for a set time, in a way that can be stopped and taken up again."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from eddycat import progress
from eddycat.catalog.jobs import read_ahead
from eddycat.errors import EddycatError
from eddycat.explain.muon import Muon
from eddycat.explain.predictors import Forecast
from eddycat.explain.windows import Pair, Windows
from eddycat.flow.devices import has_bfloat16
from eddycat.flow.series import Series, spread
from eddycat.flow.tensor_files import save_tensors

_WARM_UP = 0.03
_VALIDATIONS = 20
_VALIDATION_PAIRS = 16
_LONGEST_UNSAVED_SECONDS = 300.0


class Trainer:
    """The loss is the mean square error, relative in each component to that of the untrained
    forecast. It is a volume mean, or for the paper's network a mean over grid points."""

    def __init__(
        self, forecast: Forecast, series: Series, pairs: Sequence[Pair], seed: int
    ) -> None:
        self.forecast = forecast
        self.windows = Windows(series, forecast, pairs, seed)
        self.steps, self.seconds = 0, 0.0
        self.curve: list[dict[str, float]] = []
        self._best: dict[str, Tensor] = {}
        device, paper = forecast.input_scale.device, forecast.design.paper
        # bfloat16 has the range of float32, so its gradients need no scaling.
        self._autocast = torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))

        wanted = (self.windows.example(series.pair(pair))[1] for pair in spread(pairs, 8))
        by_height = torch.stack([each.square().mean((2, 3), True) for each in wanted]).mean(0)
        volumes = torch.tensor(1.0 if paper else series.grid.weights).to(by_height)
        untrained = (by_height * volumes).mean((1, 2, 3), keepdim=True)
        self._weights = torch.where(untrained > 0, volumes / untrained, 0)
        if not paper:
            forecast.output_scale.copy_(by_height.sqrt())
        self._optimizers = _optimizers(forecast)
        self._peak_rates = [optimizer.param_groups[0]["lr"] for optimizer in self._optimizers]

    def step(self, batch: Tensor, rate: float) -> Tensor:
        """One update, at a share `rate` of the peak learning rate. Returns the loss."""
        window, wanted = batch
        with self._autocast:
            error = self.forecast.correction(window) - wanted
        z, x = self.windows.margins
        core = error[..., z : error.shape[3] - z, x : error.shape[4] - x]
        loss = (core.square() * self._weights).mean()
        self.forecast.zero_grad()
        loss.backward()
        for optimizer, peak in zip(self._optimizers, self._peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * peak
            optimizer.step()
        return loss.detach()

    def fit(
        self,
        series: Series,
        validation: Sequence[Pair],
        seconds: float,
        checkpoint: Path,
        note: Any,
    ) -> None:
        """Train until `seconds` have been spent in all, and end with the best validated weights."""
        began = time.monotonic() - self.seconds
        interval = min(seconds / _VALIDATIONS, _LONGEST_UNSAVED_SECONDS)
        due, remark = self.seconds + interval, ""
        total, count = torch.zeros((), device=self._weights.device), 0
        try:
            with progress.bar("Training", seconds, done=self.seconds) as update:
                for batch in self.windows:
                    done = self.seconds / seconds
                    total += self.step(batch, max(0, min(0.01 + done / _WARM_UP, 1 - done)))
                    self.steps, count = self.steps + 1, count + 1
                    self.seconds = time.monotonic() - began
                    if self.seconds >= min(due, seconds):
                        self._validate(series, validation, float(total) / count)
                        self.save(checkpoint, note)
                        if self.seconds >= seconds:
                            break
                        # However large the grid, validation takes at most a tenth of the time.
                        spent = time.monotonic() - began - self.seconds
                        due = self.seconds + max(interval, 10 * spent)
                        total, count = total.zero_(), 0
                        remark = f"validation loss {self.curve[-1]['validation_loss']:.4f}"
                    update(self.seconds, remark)
                update(seconds, f"{self.steps:,} steps, best validation loss {self._least():.4f}")
        except KeyboardInterrupt:
            self.save(checkpoint, note)
            raise
        if not self._best:
            checkpoint.unlink()
            raise EddycatError("Training diverged: the loss is not finite. Try another --seed.")
        self.forecast.load_state_dict(self._best)

    def save(self, checkpoint: Path, note: Any) -> None:
        tensors = {f"now/{name}": value for name, value in self.forecast.state_dict().items()}
        tensors |= {f"best/{name}": value for name, value in self._best.items()}
        for i, optimizer in enumerate(self._optimizers):
            for parameter, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{i}/{parameter}/{name}": value for name, value in state.items()}
        so_far = {"steps": self.steps, "seconds": self.seconds, "curve": self.curve}
        save_tensors(checkpoint, tensors, note | so_far)

    def restore(self, tensors: dict[str, Tensor], note: Any) -> None:
        def under(prefix: object) -> dict[str, Tensor]:
            start = f"{prefix}/"
            return {k.removeprefix(start): v for k, v in tensors.items() if k.startswith(start)}

        self.forecast.load_state_dict(under("now"))
        self._best = under("best")
        for i, optimizer in enumerate(self._optimizers):
            parameters = {int(name.partition("/")[0]) for name in under(i)}
            state = {parameter: under(f"{i}/{parameter}") for parameter in parameters}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
        self.steps, self.seconds, self.curve = note["steps"], note["seconds"], note["curve"]

    @torch.no_grad()
    def _validate(self, series: Series, pairs: Sequence[Pair], train_loss: float) -> None:
        self.forecast.eval()
        losses = []
        for fields in read_ahead(series.pair, spread(pairs, _VALIDATION_PAIRS)):
            now, later = (torch.from_numpy(f).to(self._weights.device) for f in fields)
            with self._autocast:
                error = self.forecast(now[None]) - later
            losses.append(float((error.square() * self._weights).mean()))
        self.forecast.train()
        loss = sum(losses) / len(losses)
        if loss < self._least():
            self._best = {name: value.clone() for name, value in self.forecast.state_dict().items()}
        point = {"step": self.steps, "seconds": self.seconds, "train_loss": train_loss}
        self.curve.append(point | {"validation_loss": loss})

    def _least(self) -> float:
        return min([math.inf, *(point["validation_loss"] for point in self.curve)])


def _optimizers(forecast: Forecast) -> list[torch.optim.Optimizer]:
    if forecast.design.paper:
        return [
            torch.optim.RMSprop(forecast.parameters(), lr=3e-4, alpha=0.9, momentum=0.9, eps=1e-7)
        ]
    inner = forecast.unet.inner_weights()
    rest = [p for p in forecast.parameters() if not any(p is kernel for kernel in inner)]
    return [Muon(inner, lr=0.02), torch.optim.AdamW(rest, lr=3e-3, betas=(0.9, 0.99))]
