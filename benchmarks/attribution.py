"""`fast` beside kernel SHAP (shap and Captum), with a long run of permutations as truth.

    python benchmarks/attribution.py CATALOG --model NAME --snapshots 90 100 --plot errors.png

Every Q event is a player, and every estimator gets the same `Game`.
"""

import argparse
import dataclasses
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
import shap
import torch
from captum.attr import KernelShap

import eddycat
from eddycat.explain import Game, calibrate, shapley
from eddycat.explain.fast import fast_samples
from eddycat.explain.permutation import permutation_samples
from eddycat.explain.sampling import relative_norm
from eddycat.explain.walks import start_walk
from harness import machine, show, timed


def with_shap(game, coalitions):
    explainer = shap.KernelExplainer(game, np.zeros((1, game.players)))
    ones = np.ones(game.players)
    return explainer.shap_values(ones, nsamples=coalitions, l1_reg=False, silent=True)


def with_captum(game, coalitions):
    explainer = KernelShap(lambda masks: torch.tensor(game(masks.numpy())))
    ones = torch.ones(1, game.players)
    with warnings.catch_warnings(action="ignore"):
        return explainer.attribute(ones, n_samples=coalitions, perturbations_per_eval=32)[0].numpy()


def errors(values, truth, game):
    """Relative L2 error in φ over all structures, and in φ/V⁺ over those that are not small."""
    miss, large, volumes = values - truth, game.large, game.volumes[game.large]
    per_volume = relative_norm(miss[large] / volumes, truth[large] / volumes)
    return relative_norm(miss[1:], truth[1:]), per_volume


def running_means(samples, counts):
    """The seconds spent and the mean so far, each time that one of `counts` samples is reached."""
    drawn, seconds = [], 0.0
    while len(drawn) < max(counts):
        spent, (batch, _) = timed(lambda: next(samples))
        seconds += spent
        drawn.extend(batch)
        if len(drawn) in counts:
            yield seconds, np.mean(drawn, axis=0)


def long_run(catalog, game, orders):
    """Samples from true permutations. They take longest, so they are kept for another time."""
    path = catalog.path / "scratch" / f"truth-{game.model.digest}-{game.snapshot}.npy"
    path.parent.mkdir(exist_ok=True)
    samples = np.load(path) if path.exists() else np.empty((0, game.players))
    more = permutation_samples(game, np.random.default_rng([game.snapshot, 98, len(samples)]))
    while len(samples) < orders:
        samples = np.concatenate([samples, next(more)[0]])
        np.save(path, samples)
    return samples[:orders]


def compare(game, calibration, samples, shares):
    """The curve of each estimator as (seconds, errors), and how `fast`'s stated errors fare."""
    rng = np.random.default_rng([game.snapshot, 99])
    truth = samples.mean(axis=0)
    truth_error = samples.std(axis=0, ddof=1) / np.sqrt(len(samples))

    default = 2 * game.players + 2048
    budgets = [max(round(share * default), 2 * game.players + 20) for share in shares] + [default]
    walk = start_walk(game, half=calibration.half_precision)
    runs = {
        "fast": list(running_means(fast_samples(walk, rng, calibration.steps), (1, 2, 4, 8, 16))),
        "permutation": list(running_means(permutation_samples(game, rng), (1, 2))),
        "shap": [timed(partial(with_shap, game, budget)) for budget in budgets],
        "Captum": [timed(partial(with_captum, game, budget)) for budget in budgets],
    }
    curves = {name: [(s, *errors(v, truth, game)) for s, v in run] for name, run in runs.items()}

    full = dataclasses.replace(calibration, half_precision=False)
    seconds, estimate = timed(lambda: shapley(game, calibration=calibration))
    full_seconds, in_full = timed(lambda: shapley(game, calibration=full))
    results = {
        "`fast`": (seconds, *errors(estimate.values, truth, game)),
        "`fast` in float32": (full_seconds, *errors(in_full.values, truth, game)),
        "`shap.KernelExplainer`": curves["shap"][-1],
        "Captum's `KernelShap`": curves["Captum"][-1],
        "one order and its reverse": curves["permutation"][0],
        "(the truth's own error)": (np.nan, *errors(truth + truth_error, truth, game)),
    }
    return curves, results, np.stack([abs(estimate.values - truth), estimate.errors, game.large])


def with_players(game, players):
    """The largest Q events and, where they are too few, blocks of the background beside them."""
    numbers = np.argsort(np.argsort(-game.volumes)) + 1
    labels = np.where((game.labels > 0) & (numbers[game.labels] < players), numbers[game.labels], 0)
    j, k, i = np.indices(labels.shape) // 2
    blocks = np.ravel_multi_index((j, k, i), labels.shape)
    free = np.random.default_rng(0).permutation(np.unique(blocks[labels == 0]))
    added = np.zeros(labels.size, np.int64)
    added[free[: players - 1 - labels.max()]] = np.arange(labels.max() + 1, players)
    return game.relabelled(np.where(labels > 0, labels, added[blocks]))


def plot(curves, title, path):
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for column, (axis, name) in enumerate(zip(axes, ("φ", "φ/V⁺, not small"), strict=True), 1):
        for estimator, points in curves.items():
            axis.loglog(points[:, 0], 100 * points[:, column], "o-", label=estimator)
        axis.axhline(2 * column, color="grey", linestyle=":")
        axis.set(xlabel="seconds a snapshot", title=name)
    axes[0].set(ylabel="relative L2 error (%)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=eddycat.open)
    parser.add_argument("--model", required=True)
    parser.add_argument("--snapshots", type=int, nargs="+", required=True)
    parser.add_argument("--orders", type=int, default=40, help="of the truth, each also reversed")
    parser.add_argument(
        "--shares", type=float, nargs="*", default=[0.25, 0.5], help="of the peers' default budget"
    )
    parser.add_argument("--plot")
    options = parser.parse_args()
    np.random.seed(0)  # noqa: NPY002 - shap draws from this generator
    torch.manual_seed(0)

    games = [Game(options.catalog, snapshot, model=options.model) for snapshot in options.snapshots]
    # As in a run: calibrated once, and on another snapshot than most of those it is used for.
    calibration = calibrate(Game(options.catalog, games[0].model.test[0], model=options.model))
    curves, results, misses = defaultdict(list), defaultdict(list), []
    for game in games:
        samples = long_run(options.catalog, game, options.orders)
        *found, missed = compare(game, calibration, samples, options.shares)
        for collected, new in zip((curves, results), found, strict=True):
            for name, value in new.items():
                collected[name].append(value)
        misses.append(missed)

    ours = np.mean(results["`fast`"], axis=0)[0]
    rows = [
        {
            "": name,
            "seconds": f"{np.mean(runs, axis=0)[0]:.3g}",
            "over `fast`": f"{np.mean(runs, axis=0)[0] / ours:.1f}",
            "worst error in φ": f"{np.max(runs, axis=0)[1]:.2%}",
            "in φ/V⁺": f"{np.max(runs, axis=0)[2]:.2%}",
        }
        for name, runs in results.items()
    ]
    players = ", ".join(str(game.players) for game in games)
    show(f"`{options.model}` on {games[0].grid.shape} points, {players} players; {machine()}", rows)
    print(f"\n{calibration}")
    miss, stated, large = np.hstack(misses)
    for name, among in {"All players": slice(None), "Not small": large > 0}.items():
        print(
            f"{name}: {np.mean(miss[among] <= 2 * stated[among]):.1%} within two stated errors; the"
            f" median stated error is {np.median(stated[among]) / np.median(miss[among]):.2f} times"
            " the median true one."
        )
    for count in (100, 500, 2000):
        crowd = with_players(games[0], count)
        seconds, estimate = timed(partial(shapley, crowd, calibration=calibration))
        print(f"{count} players: {seconds:.3g} s, {estimate.passes} passes ({estimate.stopped}).")
    mean_curves = {name: np.mean(runs, axis=0) for name, runs in curves.items()}
    for name, points in mean_curves.items():
        print(f"{name}: " + "; ".join(f"{s:.3g} s {a:.2%} {b:.2%}" for s, a, b in points))
    if options.plot:
        plot(mean_curves, f"The {options.model} U-net on {machine()}", options.plot)


if __name__ == "__main__":
    main()
