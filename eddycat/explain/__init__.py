"""Predicting the next snapshot, and sharing the loss among structures. Call it to run `explain`."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish

if TYPE_CHECKING:
    from eddycat.explain.calibration import Calibration, calibrate
    from eddycat.explain.estimators import shapley
    from eddycat.explain.game import Game
    from eddycat.explain.job import explain
    from eddycat.explain.sampling import Estimate
    from eddycat.explain.training import train

__all__ = ["Calibration", "Estimate", "Game", "calibrate", "explain", "shapley", "train"]

publish(
    __name__,
    {
        "Calibration": ".calibration",
        "Estimate": ".sampling",
        "Game": ".game",
        "calibrate": ".calibration",
        "explain": ".job",
        "shapley": ".estimators",
        "train": ".training",
    },
)
