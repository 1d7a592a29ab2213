import numpy as np
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose
from safetensors.torch import load_file

import eddycat
from eddycat import EddycatError
from eddycat.explain import training, windows
from eddycat.explain.advection import advection
from eddycat.explain.models import load_model
from eddycat.explain.trainer import Trainer
from eddycat.explain.unet import Design, UNet
from flows import SCALES, contents, write_series


def test_the_papers_unet_has_the_papers_size():
    net = UNet(Design.of("paper"), 3, 3, rows=201, plane=False)
    assert sum(p.numel() for p in net.parameters()) == pytest.approx(2.16e6, rel=0.005)


@pytest.mark.parametrize("architecture", ["paper", "residual"])
@pytest.mark.parametrize("shape", [(3, 2, 5), (11, 7, 20), (10, 1, 13)])
def test_folding_batch_norm_changes_nothing_on_any_grid(architecture, shape):
    torch.manual_seed(0)
    net = UNet(Design.of(architecture, 4), 3, 3, rows=shape[0], plane=shape[1] == 1)
    torch.nn.init.normal_(net.last.weight)
    field = torch.randn(2, 3, *shape)
    net(field)  # moves the running statistics away from 0 and 1
    folded = net.folded()
    assert not any(isinstance(layer, torch.nn.BatchNorm3d) for layer in folded.modules())
    assert folded(field).shape == field.shape
    torch.testing.assert_close(folded(field[:1]), net.eval()(field)[:1], atol=1e-3, rtol=1e-3)


def test_advection_carries_a_wave_at_the_mean_speed_but_no_slower_than_nine(ingested):
    series = ingested.series
    k, x = 2 * np.pi * 3 / 400, series.grid.x.points
    wave = torch.tensor(np.sin(k * x)).repeat(1, 3, *series.grid.shape[:2], 1)
    speed = np.maximum(series.statistics.mean[0], 9)
    assert speed.min() == 9 < speed.max()
    assert_allclose(
        advection(series, 2)(wave)[0, 1, :, :1], np.sin(k * (x - speed * 4)), atol=1e-12
    )


def test_blocks_are_consecutive_and_no_pair_straddles_two(ingested):
    split = ingested.series.split()
    assert split == (list(range(13)), [13, 14, 15], list(range(16, 24)))
    assert ingested.series.pairs(split.validation) == [(13, 14), (14, 15)]


def test_a_longer_test_block_is_the_one_that_is_explained(catalog):
    eddycat.train(catalog, minutes=0.005, test_share=0.5)
    split = catalog.current("model")["residual"].settings["split"]
    assert [len(split[block]) for block in ("train", "validation", "test")] == [10, 2, 12]
    eddycat.explain(catalog, method="pointwise", hole=1, tolerance=0.5)
    assert sorted(catalog.sql("FROM explanations")["snapshot"]) == list(range(12, 23))
    assert load_model(catalog, "advection").test == split["test"]
    assert "test_share 0.5" in eddycat.use(catalog)
    eddycat.train(catalog, minutes=0.005, name="usual")
    errors = catalog.sql("FROM prediction_errors").filter(component="u")
    errors = dict(errors.select("model", "error").iter_rows())
    assert errors["advection"] != errors["advection (test share 0.5)"]


@pytest.mark.parametrize(
    ("share", "cause"),
    [(1, "between 0.01 and 0.99"), (0.9, "about 103 in a row.*another --test-share")],
)
def test_a_test_share_must_leave_something_to_train_on(share, cause, catalog):
    with pytest.raises(eddycat.EddycatError, match=cause):
        eddycat.train(catalog, test_share=share)


def test_the_residual_net_learns_what_advection_misses(trained):
    errors = trained.sql("FROM prediction_errors WHERE component = 'w'")
    l2 = dict(errors.select("model", "relative_l2").iter_rows())
    assert l2["residual"] < 0.5 * l2["advection"]


def test_stored_errors_follow_their_definition(trained):
    fields = np.array([trained.fluctuations(s) for s in range(24)], np.float64)
    weights = trained.series.grid.y.widths[:, None, None] / (200 * 10 * 16)
    predictor = load_model(trained, "residual", device="cpu").predictor
    now, later = fields[16:23], fields[17:]
    for name, predicted in {
        "persistence": now,
        "residual": predictor(torch.tensor(now).float()).numpy(),
    }.items():
        miss = predicted - later
        error = (abs(miss) * weights).sum((2, 3, 4)).mean(0) / abs(fields).max((0, 2, 3, 4))
        l2 = np.sqrt((miss**2 * weights).sum((0, 2, 3, 4)) / (later**2 * weights).sum((0, 2, 3, 4)))
        stored = trained.sql("FROM prediction_errors").filter(pl.col("model") == name)
        assert stored.columns == ["model", "component", "error", "relative_l2"]
        assert_allclose(stored.select("error", "relative_l2").to_numpy().T, [error, l2], rtol=1e-3)


def test_a_long_test_block_is_sampled_from_end_to_end(catalog, monkeypatch):
    monkeypatch.setattr(training, "_TEST_PAIRS", (1, 3))
    eddycat.train(catalog, minutes=0.005)
    now, later = (
        np.array([catalog.fluctuations(s + lag)[0] for s in (16, 19, 22)]) for lag in (0, 1)
    )
    weights = catalog.series.grid.weights
    l2 = np.sqrt(((now - later) ** 2 * weights).sum() / (later**2 * weights).sum())
    stored = catalog.sql("FROM prediction_errors").filter(model="persistence", component="u")
    assert stored["relative_l2"].item() == pytest.approx(l2, rel=1e-5)


def test_the_best_validated_weights_are_kept(catalog, monkeypatch):
    original, states = Trainer._validate, []

    def spoil_after_the_first(self, *args):
        if states:
            torch.nn.init.constant_(self.forecast.unet.last.bias, 1e4)
        original(self, *args)
        states.append(self.forecast.unet.last.weight.detach().clone())

    monkeypatch.setattr(Trainer, "_validate", spoil_after_the_first)
    eddycat.train(catalog, minutes=0.04)
    (weights,) = catalog.path.glob("models/*/weights.safetensors")
    assert len(states) > 1
    assert torch.equal(load_file(weights)["unet.last.weight"], states[0])


def test_training_resumes_after_ctrl_c(catalog, interrupt):
    calls = interrupt(Trainer, "step", 12)
    with pytest.raises(KeyboardInterrupt):
        eddycat.train(catalog, minutes=0.08)
    with pytest.raises(EddycatError, match="again to finish it"):
        eddycat.explain(catalog)
    taken = calls[-1][0].steps
    eddycat.train(catalog, minutes=0.08)
    assert taken > 0
    assert catalog.sql("FROM training_curves")["step"].max() == taken + len(calls) - 12
    assert not list(catalog.path.glob("scratch/*"))


def test_training_again_with_the_same_options_does_nothing(modelled):
    before = contents(modelled.path)
    eddycat.train(modelled, minutes=0.15)
    assert contents(modelled.path) == before


def test_a_model_that_does_not_beat_advection_is_reported(modelled, capsys):
    eddycat.train(modelled, architecture="paper", minutes=0.001, lag=2)
    assert "`paper` does not beat advection" in capsys.readouterr().err
    assert set(modelled.sql("FROM prediction_errors")["model"]) == {
        *("paper", "residual", "advection", "persistence"),
        *("advection (lag 2)", "persistence (lag 2)"),
    }


def test_the_pool_keeps_its_size_while_every_pair_passes_through(trained, monkeypatch):
    monkeypatch.setitem(windows._POOL_BYTES, "cpu", 3 * 4 * 3 * 13 * 10 * 16)
    forecast = load_model(trained, "residual", device="cpu").predictor
    stream = windows.Windows(trained.series, forecast, trained.series.pairs(range(13)), 0)
    monkeypatch.setattr(stream, "example", lambda fields: fields.now)
    monkeypatch.setattr(stream, "cut", list)
    seen = set()
    for pool in stream:
        assert len(pool) <= 3
        seen.update(example.tobytes() for example in pool)
        if len(seen) == 12:
            break


def test_too_few_snapshots_are_refused(tmp_path):
    catalog = eddycat.ingest(
        write_series(tmp_path / "flow", 6), into=tmp_path / "catalog", **SCALES
    )
    with pytest.raises(EddycatError, match="6 snapshots, and its validation block"):
        eddycat.train(catalog)


def test_a_missing_time_step_is_asked_for(files, tmp_path):
    catalog = eddycat.ingest(files, into=tmp_path, **SCALES | {"dt_plus": None})
    with pytest.raises(EddycatError, match="--dt-plus"):
        eddycat.train(catalog)
    assert eddycat.ingest(files, into=catalog, dt_plus=2, rebuild=True).series.scales.dt_plus == 2
