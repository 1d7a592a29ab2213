"""The game whose players are a snapshot's structures, and whose value is a prediction's loss."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from eddycat.catalog.catalog import open
from eddycat.errors import EddycatError, require_choice
from eddycat.explain.models import Model, load_model
from eddycat.files import PathLike
from eddycat.flow.grid import Field, Floats
from eddycat.flow.series import Series
from eddycat.ingest.measure import smallness

LOSSES = ("energy", "points")


class Game:
    """Player 0 is the background and player i is structure i. An absent player's fluctuations
    are zero, and a coalition's value is the loss of the prediction made from it.

    >>> game = Game(cat, 12, model="persistence")  # doctest: +SKIP
    >>> game(np.ones((1, game.players)))  # the loss with everything present  # doctest: +SKIP
    """

    def __init__(
        self,
        catalog: PathLike,
        snapshot: int,
        *,
        model: str | nn.Module | Model | None = None,
        loss: str = "energy",
        family: str = "q",
        lag: int | None = None,
        device: str = "auto",
    ) -> None:
        require_choice("loss", loss, LOSSES)
        cat = open(catalog).pinned()
        self.model = (
            model if isinstance(model, Model) else load_model(cat, model, lag=lag, device=device)
        )
        series = cat.series
        later = series.require_successor(snapshot, self.model.lag)
        self.snapshot, self.grid = snapshot, series.grid
        now, target, counted = self.model.read((snapshot, later))
        self.field, self.target = self._tensor(now), self._tensor(target)
        self.weights = self._tensor(_loss_weights(series, loss, counted))
        """The loss is the mean over points of Σ weights × (predicted - target)²."""
        self._small_below = cat.family_run(family).settings["small_below"]
        self._set_labels(cat.labels(snapshot, family))

    def __call__(self, masks: ArrayLike) -> Floats:
        """The value of each row of a (coalitions, players) array of 0 and 1."""
        rows = np.atleast_2d(np.asarray(masks))
        if rows.ndim != 2 or rows.shape[1] != self.players:
            raise EddycatError(f"Masks must be (coalitions, {self.players}), not {rows.shape}.")
        values = torch.empty(len(rows), dtype=torch.float64, device=self.model.device)
        with torch.no_grad():
            for start in range(0, len(rows), self.model.batch):
                batch = slice(start, start + self.model.batch)
                values[batch] = self.loss(self.model.predictor(self.masked(rows[batch])))
        if not values.isfinite().all():
            raise EddycatError(
                f"`{self.model.name}` predicts NaN or infinity for snapshot {self.snapshot} with "
                "some structures absent. A model must take any field, one of zeros too."
            )
        return values.cpu().numpy()

    def masked(self, masks: ArrayLike) -> Tensor:
        """The (coalition, component, y, z, x) fields in which each player is scaled by its mask."""
        return self.field * self._tensor(masks)[:, None, self._labels]

    def loss(self, predicted: Tensor) -> Tensor:
        """In float64: a small structure's value is a tiny difference between large sums."""
        weighted = (predicted - self.target).square_().mul_(self.weights)
        return weighted.sum((1, 2, 3, 4), dtype=torch.float64) / self._labels.numel()

    def by_structure(self, values: Tensor) -> Floats:
        """Sums of (batch, y, z, x) values over each player, in float64; 0 for the background."""
        inside = values.flatten(1)[:, self._intense].double().cpu().numpy()
        return np.stack([np.bincount(self._owners, row, self.players) for row in inside])

    def relabelled(self, labels: NDArray[np.integer[Any]]) -> Self:
        """The same fields and model with other players: a (y, z, x) array, 0 for the background."""
        game = copy.copy(self)
        vars(game).pop("energies", None)
        game._set_labels(labels)
        return game

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The value with no player, and with all."""
        none, everyone = self(np.arange(2)[:, None].repeat(self.players, axis=1))
        return float(none), float(everyone)

    @cached_property
    def energies(self) -> Floats:
        """Each structure's own square in the measure of the loss: what a perfect model owes it."""
        density = (self.field.square() * self.weights).sum(0)
        return self.by_structure(density[None])[0] / self._labels.numel()

    def _set_labels(self, labels: NDArray[np.integer[Any]]) -> None:
        self.labels = labels
        self.players = int(labels.max()) + 1
        intense = np.flatnonzero(labels)
        self._owners = labels.ravel()[intense]
        self._labels = self._tensor(labels, torch.int32)
        self._intense = self._tensor(intense, torch.int64)
        j, k, i = np.unravel_index(intense, labels.shape)
        cells = self.grid.y.widths[j] * self.grid.z.widths[k] * self.grid.x.widths[i]
        self.volumes = np.bincount(self._owners, cells, self.players)
        by, limit = smallness(self.grid, self._small_below)
        sizes = (
            np.bincount(self._owners, minlength=self.players) if by == "points" else self.volumes
        )
        self.large = (sizes >= limit) & (sizes > 0)
        """The structures that are not small."""

    def _tensor(self, array: ArrayLike, dtype: torch.dtype | None = None) -> Tensor:
        """Converted by NumPy, since games are set up in a thread beside torch's own workers."""
        like = torch.empty(0, dtype=dtype or self.model.dtype).numpy()
        return torch.from_numpy(np.array(array, like.dtype, order="C")).to(self.model.device)


def _loss_weights(series: Series, loss: str, counted: Field) -> Floats:
    if loss == "energy":
        return (series.grid.weights * counted)[None]
    least, greatest = series.statistics.extremes(series.statistics.mean)
    ranges = np.where(greatest > least, greatest - least, np.inf)
    per_point = counted / (counted.mean() or 1)
    weights: Floats = per_point / (series.components * ranges.reshape(-1, 1, 1, 1) ** 2)
    return weights
