import numpy as np
import pytest
import shap
import torch
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal

import eddycat
from eddycat.explain import Game, shap_family
from eddycat.explain.pointwise import pointwise
from flows import SCALES, contents, velocities, write


class Loss(torch.nn.Module):
    def __init__(self, game):
        super().__init__()
        self.game, self.predictor = game, game.model.predictor

    def forward(self, fields):
        squares = (self.predictor(fields) - self.game.target) ** 2 * self.game.weights
        return squares.sum(1).mean((1, 2, 3))[:, None]


class Squash(torch.nn.Module):
    def forward(self, field):
        return torch.tanh(field.roll(1, -1))


@pytest.mark.parametrize("model", ["residual", Squash()])
def test_values_agree_with_shaps_gradient_explainer_and_are_complete(model, trained):
    game = Game(trained, 18, model=model, device="cpu")
    ours = pointwise(game, tolerance=0.002).values
    field = game.field[None]
    explainer = shap.GradientExplainer(Loss(game), torch.zeros_like(field), batch_size=100)
    theirs = explainer.shap_values(field, nsamples=4000, rseed=0)[0, ..., 0]
    assert np.linalg.norm(ours - theirs) < 0.03 * np.linalg.norm(theirs)
    assert ours.sum(dtype=np.float64) == pytest.approx(np.diff(game.ends)[0], rel=1e-4)


@pytest.fixture(params=["volume", "plane"])
def explained(request, catalog, tmp_path):
    if request.param == "plane":
        for i, field in enumerate(velocities(24, (21, 1, 48))):
            write(tmp_path / "plane" / f"{i}.h5", field[:2])
        catalog = eddycat.ingest(tmp_path / "plane", into=tmp_path / "flat", hole=0.5, **SCALES)
    return eddycat.explain(catalog, model="advection", method="pointwise", keep_fields=True)


def test_shap_structures_are_where_equation_4_holds(explained):
    q = np.array([explained.pointwise(s) for s in range(16, 23)], np.float64)
    rms = np.sqrt((q**2).mean((0, 3, 4), keepdims=True).sum(1))
    sweep = explained.sql("FROM percolation WHERE family = 'shap' ORDER BY structures DESC, hole")
    intense = np.linalg.norm(q, axis=1) > sweep["hole"][0] * rms
    intense[:, [0, -1]] = False
    assert_array_equal([explained.labels(s, family="shap") > 0 for s in range(16, 23)], intense)

    rows = explained.sql(
        "FROM structures WHERE family = 'shap' AND snapshot = 16 ORDER BY structure_id"
    )
    sums = np.bincount(explained.labels(16, "shap").ravel(), q[0].sum(0).ravel())
    assert_allclose(rows["shap"], sums[1:])
    assert rows["energy_plus"].min() > 0


def test_overlap_views_match_a_direct_count(explained):
    a, b = (np.array([explained.labels(s, f) > 0 for s in range(16, 23)]) for f in ("q", "shap"))
    dy = explained.series.grid.y.widths
    in_a, in_b, both, either = (m.mean((0, 2, 3)) for m in (a, b, a & b, a | b))
    views = explained.sql("FROM overlap")
    assert views.columns == ["family_a", "family_b", "a_in_b", "b_in_a", "jaccard", "chance"]
    assert views.select("family_a", "family_b").rows() == [("q", "shap"), ("shap", "q")]
    shared = dy @ both
    expected = [shared / (dy @ in_a), shared / (dy @ in_b), shared / (dy @ either)]
    assert_allclose(views.row(0)[2:], [*expected, dy @ (in_a * in_b) / (dy @ in_a)])

    by_height = explained.sql("FROM overlap_by_height WHERE family_a = 'q'")
    assert len(by_height) == (len(dy) + 1) // 2
    assert by_height["a_in_b"][3] == pytest.approx(both[[3, -4]].sum() / in_a[[3, -4]].sum())


def test_fields_are_dropped_unless_kept_and_a_rerun_does_nothing(modelled):
    eddycat.explain(modelled, method="pointwise", snapshots="16:19", hole=1.5)
    assert not list(modelled.path.glob("[fs][ic]*/*/*.npz"))
    with pytest.raises(eddycat.EddycatError, match="--keep-fields"):
        modelled.pointwise(16)
    before = contents(modelled.path)
    eddycat.explain(modelled, method="pointwise", snapshots="16:19", hole=1.5)
    assert contents(modelled.path) == before


def test_going_back_to_an_earlier_threshold_computes_nothing(catalog, monkeypatch):
    options = {"model": "advection", "method": "pointwise"}
    first = eddycat.explain(catalog, **options).sql("FROM overlap")
    assert not eddycat.explain(catalog, hole=3, **options).sql("FROM overlap").equals(first)
    monkeypatch.delattr(shap_family, "pointwise")
    assert_frame_equal(eddycat.explain(catalog, **options).sql("FROM overlap"), first)


def test_fields_done_before_ctrl_c_are_not_done_again(catalog, interrupt):
    calls = interrupt(shap_family, "pointwise", 4)
    with pytest.raises(KeyboardInterrupt):
        eddycat.explain(catalog, model="advection", method="pointwise")
    eddycat.explain(catalog, model="advection", method="pointwise")
    assert len(calls) == 7 + 1


def test_shap_structures_can_be_the_players(explained):
    eddycat.explain(explained, model="persistence", family="shap")
    current = explained.sql("SELECT DISTINCT family, model, method FROM attributions WHERE current")
    assert current.rows() == [("shap", "persistence", "fast")]
