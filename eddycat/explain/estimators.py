"""One way in to the three estimators of a game's Shapley values."""

import numpy as np

from eddycat.errors import require_choice, require_positive, require_seed
from eddycat.explain.calibration import Calibration, calibrate
from eddycat.explain.fast import closed_form, fast_samples
from eddycat.explain.game import Game
from eddycat.explain.permutation import permutation_samples
from eddycat.explain.sampling import TOLERANCE, Estimate, average
from eddycat.explain.walks import start_walk

ESTIMATORS = ("fast", "permutation", "kernel")
_BUDGET = 32


def shapley(
    game: Game,
    method: str = "fast",
    *,
    seed: int = 0,
    tolerance: float = TOLERANCE,
    budget: int | None = None,
    calibration: Calibration | None = None,
) -> Estimate:
    """Each player's Shapley value, with its standard error.

    `fast` and `permutation` sample until the relative error is within `tolerance`, or `budget`
    orders of arrival (by default 32) are spent. For `kernel`, `budget` counts coalitions.
    `fast` first measures its own bias, unless it is given a `calibration` of the same model.
    """
    require_choice("method", method, ESTIMATORS)
    require_positive(tolerance=tolerance, budget=budget)
    require_seed(seed)
    rng = np.random.default_rng([seed, game.snapshot])
    if method == "kernel":
        from eddycat.explain.kernel import kernel_shap  # shap takes a second to import

        return kernel_shap(game, rng, budget)
    if method == "permutation":
        samples, bias = permutation_samples(game, rng), 0.0
    elif game.model.is_linear:
        return closed_form(game)
    else:
        calibration = calibration or calibrate(game, tolerance=tolerance, seed=seed)
        walk = start_walk(game, half=calibration.half_precision)
        samples = fast_samples(walk, rng, calibration.steps)
        bias = calibration.bias
    return average(game, samples, tolerance=tolerance, budget=budget or _BUDGET, bias=bias)
