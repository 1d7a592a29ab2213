"""What the jobs of one `explain` call share: a model, a loss, and a way to set up each game."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import fetch
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import CALIBRATIONS
from eddycat.catalog.store import Rows
from eddycat.catalog.workers import each
from eddycat.explain.calibration import Calibration
from eddycat.explain.game import Game
from eddycat.explain.models import Model


@dataclass(frozen=True)
class Explainer:
    catalog: Catalog
    model: Model
    method: str
    loss: str
    family: str
    tolerance: float
    seed: int

    def game(self, snapshot: int) -> Game:
        return Game(self.catalog, snapshot, model=self.model, loss=self.loss, family=self.family)

    @property
    def settings(self) -> dict[str, Any]:
        """Everything that the values depend on, besides the structures."""
        return {
            "model": self.model.name,
            "model_digest": self.model.digest,
            "lag": self.model.lag,
            "method": self.method,
            "loss": self.loss,
            "tolerance": self.tolerance,
            "seed": self.seed,
        }

    def calibration(self, run: Run, measure: Callable[[], Calibration]) -> Calibration:
        """The run's calibration: measured once, and the same when the run is resumed."""
        store = self.catalog.store
        if not store.parts(CALIBRATIONS, run.id):
            (measured,) = each(lambda _: measure(), [None], title="Calibrating")
            store.write(CALIBRATIONS, run.id, vars(measured))
        query = f"SELECT * EXCLUDE (run) FROM stored_calibrations WHERE run = '{run.id}'"
        return Calibration(**fetch(self.catalog.path, query)[0])


def outcome(game: Game, relative_error: float, stopped: str, passes: int) -> Rows:
    """A row of the `explanations` table."""
    none, everyone = game.ends
    losses = {"loss_all": everyone, "loss_none": none}
    return {**losses, "relative_error": relative_error, "stopped": stopped, "passes": passes}
