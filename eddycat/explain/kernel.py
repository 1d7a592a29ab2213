"""The paper's estimator: kernel SHAP, through the shap package, with standard errors added."""

import numpy as np
import shap

from eddycat.errors import EddycatError
from eddycat.explain.game import Game
from eddycat.explain.sampling import Estimate
from eddycat.flow.grid import Floats

# The regression holds several (2 players + 2048) × players matrices, and costs players³.
_MOST_PLAYERS = 10_000


def kernel_shap(game: Game, rng: np.random.Generator, coalitions: int | None = None) -> Estimate:
    """With shap's default of 2 × players + 2048 coalitions, unless another number is given."""
    players = game.players
    if players > _MOST_PLAYERS:
        raise EddycatError(
            f"Snapshot {game.snapshot} has {players - 1:,} structures, and kernel SHAP takes at "
            f"most {_MOST_PLAYERS:,}. Use --method fast."
        )
    # shap draws from NumPy's global generator, which is the caller's and is put back.
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(rng.integers(2**32))  # noqa: NPY002
    try:
        explainer = shap.KernelExplainer(game, np.zeros((1, players)))
        # Left at its default, l1_reg keeps ten players and gives zero to the rest.
        values = explainer.shap_values(
            np.ones(players), nsamples=coalitions or "auto", l1_reg=False, silent=True
        )
    finally:
        np.random.set_state(state)  # noqa: NPY002
    used = explainer.nsamplesAdded if players > 1 else 0
    if used >= 2**players - 2:
        return Estimate(values, np.zeros(players), "exact", used + 2)
    masks, weights = explainer.maskMatrix[:used], explainer.kernelWeights[:used]
    residuals = np.asarray(explainer.ey)[:used, 0] - explainer.expected_value - masks @ values
    return Estimate(values, _jackknife(masks, weights, residuals), "budget", used + 2)


def _jackknife(masks: Floats, weights: Floats, residuals: Floats) -> Floats:
    """Standard errors of the regression, from leaving out one coalition and its complement.

    shap samples the two together, and what is even between them cancels. The values have a fixed
    sum, so only the part of a mask that is orthogonal to all-ones counts.
    """
    side = 1 - 2 * masks[:, 0]
    first_absent, pair = np.unique(np.abs(masks - masks[:, :1]), axis=0, return_inverse=True)
    design = first_absent - first_absent.mean(axis=1, keepdims=True)
    weight = np.bincount(pair, weights)
    pull = np.bincount(pair, side * weights * residuals)
    influence = design @ np.linalg.pinv((design.T * weight) @ design, hermitian=True)
    leverage = weight * (influence * design).sum(axis=1)
    shifts = influence * (pull / np.maximum(1 - leverage, 1e-6))[:, None]
    errors: Floats = np.linalg.norm(shifts, axis=0)
    return errors
