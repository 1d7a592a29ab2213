"""Fitting a forecast for a set time, in a way that can be stopped and taken up again."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from eddycat import progress
from eddycat.catalog.workers import read_ahead
from eddycat.errors import EddycatError
from eddycat.explain.muon import Muon
from eddycat.explain.pairs import Pair
from eddycat.explain.predictors import Forecast
from eddycat.explain.windows import Windows
from eddycat.flow.devices import has_bfloat16
from eddycat.flow.sampling import spread
from eddycat.flow.series import Series
from eddycat.flow.tensor_files import save_tensors

_WARM_UP = 0.03
_VALIDATIONS = 20
_VALIDATION_PAIRS = 16
# A short series is learnt by heart within seconds, so the first validations come close together.
_FIRST_VALIDATION_SECONDS = 0.5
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

        squares = []
        for pair in spread(pairs, 8):
            example = self.windows.example(self.windows.read(pair))
            wanted, _, weights = self.windows.parts(example[None])
            squares.append(torch.cat([wanted.square() * weights, weights], 1).mean((3, 4), True))
        by_height, volumes = torch.cat(squares).mean(0).split(series.components)
        untrained = by_height.mean((1, 2, 3), keepdim=True)
        self._weights = torch.where(untrained > 0, 1 / untrained, 0)
        if not paper:
            forecast.output_scale.copy_((by_height / volumes).nan_to_num().sqrt())
        self._optimizers = _optimizers(forecast)
        self._peak_rates = [optimizer.param_groups[0]["lr"] for optimizer in self._optimizers]

    def step(self, batch: Tensor, rate: float) -> Tensor:
        """One update, at a share `rate` of the peak learning rate. Returns the loss."""
        wanted, window, weights = self.windows.parts(batch)
        with self._autocast:
            error = self.forecast.correction(window) - wanted
        squares = error.square() * weights
        z, x = self.windows.margins
        core = squares[..., z : error.shape[3] - z, x : error.shape[4] - x]
        loss = (core * self._weights).mean()
        self.forecast.zero_grad()
        loss.backward()
        for optimizer, peak in zip(self._optimizers, self._peak_rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * peak
            optimizer.step()
        return loss.detach()

    def fit(
        self,
        validation: Sequence[Pair],
        seconds: float,
        checkpoint: Path,
        note: Any,
    ) -> None:
        """Train until `seconds` are spent in all, or it overfits. Keeps the best weights."""
        began = time.monotonic() - self.seconds
        interval = min(seconds / _VALIDATIONS, _LONGEST_UNSAVED_SECONDS)
        due, remark = self.seconds + min(interval, _FIRST_VALIDATION_SECONDS), ""
        total, count = torch.zeros((), device=self._weights.device), 0
        try:
            with progress.bar("Training", seconds, done=self.seconds) as update:
                for batch in self.windows:
                    done = self.seconds / seconds
                    total += self.step(batch, max(0, min(0.01 + done / _WARM_UP, 1 - done)))
                    self.steps, count = self.steps + 1, count + 1
                    self.seconds = time.monotonic() - began
                    if self.seconds >= min(due, seconds):
                        self._validate(validation, float(total) / count)
                        self.save(checkpoint, note)
                        if self.seconds >= seconds or self.is_overfitted:
                            break
                        # However large the grid, validation takes at most a tenth of the time.
                        spent = time.monotonic() - began - self.seconds
                        due = self.seconds + max(min(interval, self.seconds / 3), 10 * spent)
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
        if self.seconds < seconds:
            progress.note(
                f"Stopped after {self.seconds:.0f} s: the network had begun to learn its snapshots "
                "by heart. More snapshots would help, and more time would not."
            )
        self.forecast.load_state_dict(self._best)

    @property
    def is_overfitted(self) -> bool:
        """Whether it does ever better on the pairs that it sees, and clearly worse on others."""
        best, last = min(self.curve, key=lambda point: point["validation_loss"]), self.curve[-1]
        return (
            last["step"] > 4 * best["step"]
            and last["validation_loss"] > max(1.1 * best["validation_loss"], 3 * last["train_loss"])
            and last["train_loss"] < best["train_loss"] / 2
        )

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
    def _validate(self, pairs: Sequence[Pair], train_loss: float) -> None:
        self.forecast.eval()
        losses, weights = [], self._weights * self.windows.volumes
        for fields in read_ahead(self.windows.read, spread(pairs, _VALIDATION_PAIRS)):
            now, later, counted = fields.on(self._weights.device)
            with self._autocast:
                error = self.forecast(now[None]) - later
            losses.append(float((error.square() * counted * weights).mean()))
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
