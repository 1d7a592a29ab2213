"""RANS models against data: their uncertainty, their calibration, and learned corrections."""

from typing import TYPE_CHECKING

from eddycat._lazy import publish

if TYPE_CHECKING:
    from eddycat.closure.jobs.add import add
    from eddycat.closure.jobs.apply import apply
    from eddycat.closure.jobs.bound import bound
    from eddycat.closure.jobs.calibrate import calibrate
    from eddycat.closure.jobs.duct import duct
    from eddycat.closure.jobs.invert import invert
    from eddycat.closure.jobs.learn import formula, learn
    from eddycat.closure.jobs.mark import mark
    from eddycat.closure.jobs.solve import solve

__all__ = [
    "add",
    "apply",
    "bound",
    "calibrate",
    "duct",
    "formula",
    "invert",
    "learn",
    "mark",
    "solve",
]

publish(__name__, {name: f".jobs.{name}" for name in __all__} | {"formula": ".jobs.learn"})
