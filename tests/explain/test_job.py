import shutil

import numpy as np
import psutil
import pytest
import torch
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import eddycat
from eddycat import EddycatError
from eddycat.explain import Game, shapley, structure_values
from flows import contents


def values(catalog):
    return catalog.sql("SELECT snapshot, shap, shap_error FROM structures ORDER BY 1, structure_id")


def test_the_test_snapshots_are_explained_and_their_values_add_up(modelled):
    eddycat.explain(modelled)
    assert values(modelled).drop_nulls()["snapshot"].unique().to_list() == list(range(16, 23))
    assert values(modelled).drop_nulls()["shap_error"].min() > 0
    sums = modelled.sql(
        """SELECT sum(shap) AS total, any_value(loss_all - loss_none) AS change, min(structure_id)
           FROM attributions JOIN explanations USING (snapshot) GROUP BY snapshot"""
    )
    assert_allclose(sums["total"], sums["change"])
    assert set(sums[:, 2]) == {0}


def test_an_interrupted_run_resumes_to_the_same_values(modelled, tmp_path, interrupt):
    clean = eddycat.explain(shutil.copytree(modelled.path, tmp_path / "clean"), snapshots="16:20")
    calls = interrupt(structure_values, "shapley", 3)
    with pytest.raises(KeyboardInterrupt):
        eddycat.explain(modelled, snapshots="16:20")
    assert values(modelled).drop_nulls()["snapshot"].n_unique() == 2
    eddycat.explain(modelled, snapshots="16:20")
    assert len(calls) == 4 + 1
    assert_frame_equal(values(modelled), values(clean))


def test_runs_are_never_mixed(catalog, interrupt):
    first = values(eddycat.explain(catalog, model="persistence", snapshots=slice(0, 6)))
    interrupt(structure_values, "shapley", 2)
    with pytest.raises(KeyboardInterrupt):
        eddycat.explain(catalog, model="advection", snapshots="0:3")
    assert_frame_equal(values(catalog), first)
    eddycat.explain(catalog, model="advection", snapshots="0:3")
    assert values(catalog).drop_nulls()["snapshot"].max() == 2
    assert catalog.sql("FROM attributions")["run"].n_unique() == 2
    assert_frame_equal(values(eddycat.explain(catalog, model="persistence", snapshots=":6")), first)


def test_values_do_not_outlive_their_structures(catalog, files):
    eddycat.explain(catalog, model="persistence")
    eddycat.ingest(files, into=catalog, hole=2.5)
    assert values(catalog)["shap"].is_null().all()


def test_a_job_keeps_to_its_structures_while_another_replaces_them(catalog, files, monkeypatch):
    def disturbed(*args, **options):
        eddycat.ingest(files, into=catalog.path, hole=3)
        return shapley(*args, **options)

    monkeypatch.setattr(structure_values, "shapley", disturbed)
    eddycat.explain(catalog, model="persistence", snapshots=range(4))
    eddycat.ingest(files, into=catalog, hole=1.75)
    stored = values(catalog).filter(snapshot=3)["shap"]
    assert_allclose(stored, shapley(Game(catalog, 3, model="persistence")).values[1:])


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def test_a_model_with_no_finite_gradient_is_sent_to_permutation(catalog):
    model = Function(lambda field: field + (0 * field).sqrt())
    with pytest.raises(EddycatError, match="permutation"):
        eddycat.explain(catalog, model=model, snapshots=[3])
    eddycat.explain(catalog, model=model, snapshots=[3], method="permutation", seed=np.int64(1))
    assert values(catalog).filter(snapshot=3)["shap"].is_finite().all()


class Shift(torch.nn.Module):
    def __init__(self, points):
        super().__init__()
        self.points = points
        self.gain = torch.nn.Parameter(torch.tensor(0.9))

    def forward(self, field):
        return field.mul_(self.gain).roll(self.points, -1)


def test_a_users_module_is_explained_under_its_name_and_left_as_it_was(catalog):
    module = Shift(1)
    eddycat.explain(catalog, model=module, name="mine", snapshots="3:4")
    now, later = 0.9 * catalog.fluctuations(3), np.roll(catalog.fluctuations(4), -1, -1)
    density = (now * (now - 2 * later)).sum(0) * catalog.series.grid.weights / now[0].size
    stored = catalog.sql("FROM attributions WHERE model = 'mine' ORDER BY structure_id")
    assert_allclose(
        stored["shap"], np.bincount(catalog.labels(3).ravel(), density.ravel()), atol=1e-6
    )
    assert module.training
    assert module.gain.requires_grad


def test_a_module_that_predicts_otherwise_makes_a_new_run(catalog):
    for points in (1, 1, 2):
        eddycat.explain(catalog, model=Shift(points), name="mine", snapshots="3:4")
    assert catalog.sql("FROM attributions")["run"].n_unique() == 2


def test_the_shifted_control_scores_the_same_shapes_elsewhere(catalog):
    plain = values(eddycat.explain(catalog, model="advection"))
    eddycat.explain(catalog, model="advection", shifted=True)
    assert_frame_equal(values(catalog), plain)
    assert catalog.sql("FROM shifted_control")["ratio"].min() > 1.5

    game = Game(catalog, 16, model="advection")
    stored = catalog.sql(
        """SELECT shap FROM stored_attributions JOIN runs USING (run)
           WHERE kind = 'shifted' AND snapshot = 16 ORDER BY structure_id"""
    )["shap"]
    shifts = [(z, x) for z in range(1, 10) for x in range(1, 16)]
    moved = (game.relabelled(np.roll(game.labels, shift, (1, 2))) for shift in shifts)
    assert sum(np.allclose(shapley(each).values, stored) for each in moved) == 1


def test_deletion_curves_remove_the_largest_first(catalog):
    eddycat.explain(catalog, model="advection", snapshots="5:6", deletion=True)
    game = Game(catalog, 5, model="advection")
    rows = catalog.sql("FROM structures WHERE snapshot = 5 ORDER BY structure_id")
    curves = dict(
        catalog.sql("SELECT ordering, loss FROM deletion_curves WHERE removed_share = 0.25").rows()
    )
    columns = {"shap": "shap", "uv": "uv_plus", "energy": "energy_plus", "volume": "volume_plus"}
    for ordering, column in columns.items():
        mask = np.ones(game.players)
        mask[
            1 + np.argsort(-abs(rows[column].to_numpy()), kind="stable")[: round(len(rows) / 4)]
        ] = 0
        assert curves[ordering] == pytest.approx(game([mask])[0])
    assert curves["shap"] > curves["random"] > game.ends[1]


def test_a_grid_too_large_for_the_device_is_refused_before_any_work(modelled, monkeypatch):
    scarce = psutil.virtual_memory()._replace(available=2_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: scarce)
    before = contents(modelled.path)
    with pytest.raises(EddycatError, match=r"needs about [\d.]+ GB, but cpu has"):
        eddycat.explain(modelled, device="cpu")
    assert contents(modelled.path) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None}, "no trained model"),
        ({"model": "typo"}, "no trained model named 'typo'"),
        ({"snapshots": "23:"}, "No snapshot in that range"),
        ({"snapshots": "5-7"}, "START:STOP"),
        ({"method": "deep"}, "--method must be one of"),
        ({"tolerance": 0}, "above zero"),
        ({"device": "tpu"}, "no device tpu"),
        ({"hole": 2}, "is for --method pointwise"),
        ({"model": torch.nn.Flatten()}, "the same shape"),
        ({"model": Function(lambda field: field[:1])}, "the same shape"),
        ({"model": abs}, "a name or a torch.nn.Module"),
        ({"model": Shift(1), "name": "../up"}, "cannot name a model"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(options, message, catalog):
    before = contents(catalog.path)
    with pytest.raises(EddycatError, match=message):
        eddycat.explain(catalog, **{"model": "advection"} | options)
    assert contents(catalog.path) == before
