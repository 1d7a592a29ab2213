import math

import numpy as np
import pytest
import shap
import torch
from numpy.testing import assert_allclose, assert_array_equal

from eddycat import EddycatError
from eddycat.explain import Calibration, Game, calibrate, shapley
from eddycat.explain.advection import advection
from eddycat.explain.predictors import Forecast
from eddycat.explain.sampling import relative_norm
from eddycat.explain.unet import Design
from eddycat.explain.walks import SecantWalk

UNCHECKED = Calibration(bias=0.0, half_precision=False)


def ten_players(game):
    """The nine largest structures; the rest join the background."""
    numbers = np.zeros(game.players, int)
    numbers[np.argsort(-game.volumes)[:9]] = np.arange(1, 10)
    return game.relabelled(numbers[game.labels])


def enumerated(game):
    """Shapley's formula, over every coalition."""
    n = game.players
    coalitions = np.arange(2**n)
    masks = coalitions[:, None] >> np.arange(n) & 1
    values = game(masks)
    weights = np.array([1 / (n * math.comb(n - 1, min(size, n - 1))) for size in masks.sum(1)])
    return np.array([weights @ (values[coalitions | 1 << i] - values) for i in range(n)])


class Smooth(torch.nn.Module):
    """Nonlinear, and so far-reaching that every three structures interact."""

    def forward(self, field):
        reach = field.cumsum(-1).cumsum(-2).cumsum(-3) / 40
        return field.roll(1, -1) + torch.tanh(reach)


class Stepped(torch.nn.Module):
    """Its gradient is zero wherever it has one, and says nothing of its values."""

    def forward(self, field):
        return field.roll(1, -1).round()


@pytest.fixture(scope="module")
def small_game(trained):
    game = ten_players(Game(trained, 18))
    return game, enumerated(game)


@pytest.mark.parametrize("loss", ["energy", "points"])
def test_a_coalitions_value_is_the_loss_of_its_prediction(loss, ingested):
    game = Game(ingested, 3, model="persistence", loss=loss)
    mask = np.arange(game.players) % 2
    miss = ingested.fluctuations(3) * mask[ingested.labels(3)] - ingested.fluctuations(4)
    if loss == "energy":
        expected = np.average((miss**2).sum(0).mean((1, 2)), weights=game.grid.y.widths)
    else:
        ranges = np.ptp([ingested.fluctuations(s) for s in range(24)], axis=(0, 2, 3, 4))
        expected = np.mean((miss.T / ranges) ** 2)
    assert game([mask]) == pytest.approx([expected], rel=1e-5)


def test_persistence_has_the_closed_form(ingested):
    now, later = (ingested.fluctuations(s).astype(np.float64) for s in (3, 4))
    density = (now * (now - 2 * later)).sum(0) * ingested.series.grid.weights / now[0].size
    estimate = shapley(Game(ingested, 3, model="persistence"))
    assert_allclose(estimate.values, np.bincount(ingested.labels(3).ravel(), density.ravel()))
    assert (estimate.stopped, estimate.errors.any()) == ("exact", False)


@pytest.mark.parametrize("model", ["persistence", "advection"])
@pytest.mark.parametrize("method", ["permutation", "kernel"])
def test_estimators_agree_with_the_closed_form(method, model, ingested):
    game = Game(ingested, 3, model=model)
    assert game.players > 12
    assert_allclose(shapley(game, method).values, shapley(game).values, atol=1e-9)


def test_the_closed_form_agrees_with_enumeration(ingested):
    game = ten_players(Game(ingested, 3, model="advection", loss="points"))
    assert_allclose(shapley(game).values, enumerated(game), rtol=1e-8)


@pytest.mark.parametrize("method", ["fast", "permutation", "kernel"])
def test_estimators_agree_with_enumeration_on_a_network(method, small_game):
    game, exact = small_game
    estimate = shapley(game, method, tolerance=0.005, budget=None if method == "kernel" else 200)
    assert relative_norm(estimate.values[1:] - exact[1:], exact[1:]) < 0.01
    assert (abs(estimate.values - exact) <= 4 * estimate.errors + 1e-6).all()
    assert estimate.values.sum() == pytest.approx(game.ends[1] - game.ends[0], rel=1e-5)


@pytest.mark.parametrize(("method", "budget"), [("fast", 4), ("permutation", 4), ("kernel", 200)])
def test_stated_errors_cover_the_truth_and_are_not_inflated(method, budget, ingested):
    game = ten_players(Game(ingested, 18, model=Smooth()))
    exact, calibration = enumerated(game), calibrate(game)
    runs = [
        shapley(game, method, seed=s, budget=budget, calibration=calibration) for s in range(30)
    ]
    misses = np.array([abs(run.values - exact) for run in runs])
    errors = np.array([run.errors for run in runs])
    assert np.mean(misses <= 2 * errors) >= 0.88
    assert np.median(errors) < 3 * np.sqrt(np.median(np.mean(misses**2, axis=0)))


def test_a_model_with_misleading_gradients_gets_no_confident_values(ingested):
    game = ten_players(Game(ingested, 18, model=Stepped()))
    exact, estimate = enumerated(game), shapley(game, budget=4)
    assert not estimate.values[1:].any()
    assert estimate.stopped == "budget"
    assert (abs(estimate.values - exact) <= 2 * estimate.errors).mean() >= 0.9


def test_fast_costs_no_more_passes_for_more_players(small_game):
    game, _ = small_game
    crowd = game.relabelled(np.arange(game.labels.size).reshape(game.labels.shape))
    few, many = (shapley(g, budget=4, calibration=UNCHECKED).passes for g in (game, crowd))
    assert crowd.players > 2000
    assert many <= 1.3 * few < 100


def test_sampling_records_why_it_stopped(small_game):
    game, _ = small_game
    loose, tight = (
        shapley(game, tolerance=t, budget=8, calibration=UNCHECKED) for t in (0.5, 1e-9)
    )
    assert (loose.stopped, tight.stopped) == ("tolerance", "budget")
    assert loose.passes < tight.passes


@pytest.mark.parametrize("architecture", ["paper", "residual"])
def test_secant_slopes_add_up_to_the_change_in_the_loss(architecture, ingested):
    torch.manual_seed(0)
    forecast = Forecast(Design.of(architecture, 4), ingested.series, advection(ingested.series, 1))
    torch.nn.init.normal_(forecast.unet.last.weight, std=0.2)
    forecast.unet = forecast.unet.folded()
    game = Game(ingested, 3, model=forecast.double(), device="cpu")
    masks = np.random.default_rng(0).integers(2, size=(3, 2, game.players))
    walk = SecantWalk(game, forecast, torch.float64)
    walk.jump(game.masked(masks[0]))
    for before, after in (masks[:2], masks[1:]):
        slopes = walk.step(game.masked(after))
        split = (slopes * (game.masked(after) - game.masked(before))).sum((1, 2, 3, 4))
        assert_allclose(split, game(after) - game(before), rtol=1e-9)


def test_steps_get_shorter_where_the_bias_would_use_up_the_tolerance(small_game):
    game, _ = small_game
    loose, tight = (calibrate(game, tolerance=t) for t in (0.5, 1e-4))
    assert (loose.steps, tight.steps) == (4, 16)
    runs = [shapley(game, tolerance=1e-9, budget=64, calibration=c) for c in (loose, tight)]
    assert runs[1].relative_error < runs[0].relative_error


def test_half_precision_is_refused_when_it_would_use_up_the_tolerance(small_game):
    assert not calibrate(small_game[0], tolerance=1e-6).half_precision


@pytest.mark.parametrize("method", ["fast", "permutation", "kernel"])
def test_the_seed_decides_the_result(method, trained):
    game = Game(trained, 18)
    options = {"budget": 100 if method == "kernel" else 4, "calibration": UNCHECKED}
    first, again, other = (shapley(game, method, seed=seed, **options).values for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize("method", ["fast", "permutation", "kernel"])
def test_with_no_structures_the_background_gets_everything(method, small_game):
    game = small_game[0].relabelled(np.zeros_like(small_game[0].labels))
    assert_allclose(shapley(game, method).values, np.diff(game.ends), rtol=1e-6)


def test_shaps_kernel_explainer_takes_a_game_as_it_is(small_game):
    game, exact = small_game
    explainer = shap.KernelExplainer(game, np.zeros((1, game.players)))
    values = explainer.shap_values(np.ones(game.players), l1_reg=False, silent=True)
    assert_allclose(values, exact, atol=1e-6)


def test_masks_of_the_wrong_size_are_refused(small_game):
    with pytest.raises(EddycatError, match=r"\(coalitions, 10\)"):
        small_game[0](np.ones((1, 11)))
