"""Two controls on an explain run: the same shapes put elsewhere, and deletion curves."""

from collections.abc import Sequence

import numpy as np

from eddycat.catalog.jobs import run_job
from eddycat.catalog.runs import Run
from eddycat.catalog.schema import ATTRIBUTIONS, DELETIONS, STRUCTURES
from eddycat.catalog.store import Rows
from eddycat.explain.explainer import Explainer
from eddycat.explain.game import Game
from eddycat.explain.structure_values import store_values

# A few large structures hold most of the importance, so the first steps are the finest.
_REMOVED_SHARES = np.array([0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1])


def shifted_control(explainer: Explainer, explained: Run, snapshots: Sequence[int]) -> None:
    """Values for each snapshot's labels moved as one along the periodic axes, over the same flow.

    Moving them together keeps every shape, height and spacing, and lets none overlap.
    """

    def shifted_game(snapshot: int) -> Game:
        game = explainer.game(snapshot)
        rng = np.random.default_rng([explainer.seed, snapshot, 2])
        axes = game.grid.homogeneous
        # At least a quarter of the box away, so that long structures do not land on themselves.
        shifts = [round(rng.uniform(0.25, 0.75) * game.grid.shape[axis]) for axis in axes]
        return game.relabelled(np.roll(game.labels, shifts, axes))

    run = Run("shifted", explained.name, explained.id, {})
    with explainer.catalog.runs.running(run):
        store_values(explainer, run, snapshots, shifted_game, "Shifting")


def deletion_curves(explainer: Explainer, explained: Run, snapshots: Sequence[int]) -> None:
    """The loss as structures are removed, the largest first by each of five measures."""
    store = explainer.catalog.store
    assert explained.parent is not None
    segmented = explained.parent

    def work(game: Game) -> list[Rows]:
        structures = store.read(STRUCTURES, segmented, game.snapshot)
        measures = {
            "shap": store.read(ATTRIBUTIONS, explained.id, game.snapshot)["shap"][1:],
            "uv": structures["uv_plus"],
            "energy": structures["energy_plus"],
            "volume": structures["volume_plus"],
            "random": np.random.default_rng([explainer.seed, game.snapshot, 3]).random(
                game.players - 1
            ),
        }
        removed = np.round(_REMOVED_SHARES * (game.players - 1))
        ranks = np.array(
            [np.argsort(np.argsort(-np.abs(m), kind="stable")) for m in measures.values()]
        )
        kept = np.ones((len(measures), len(removed), game.players), np.bool_)
        kept[..., 1:] = ranks[:, None] >= removed[:, None]
        masks = kept.reshape(-1, game.players)
        distinct, which = np.unique(masks, axis=0, return_inverse=True)
        return [
            {
                "ordering": [name for name in measures for _ in removed],
                "removed_share": np.tile(_REMOVED_SHARES, len(measures)),
                "removed_volume_fraction": ~masks @ game.volumes / game.grid.volume,
                "loss": game(distinct)[which],
            }
        ]

    run = Run("deletion", explained.name, explained.id, {})
    with explainer.catalog.runs.running(run):
        run_job(store, run, [DELETIONS], snapshots, work, title="Deleting", load=explainer.game)
