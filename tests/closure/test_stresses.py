import re
from dataclasses import replace

import numpy as np
import pytest
import shap
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.ensemble import RandomForestRegressor

from closure_cases import cells_of, duct_table, planted, section
from eddycat.closure.rans.channel import Channel
from eddycat.closure.rans.duct import solve_sst
from eddycat.closure.rans.models import MODELS
from eddycat.closure.rans.secondary import solve_with
from eddycat.closure.rans.section import Section, Side
from eddycat.closure.stresses import forest, markers, symbolic
from eddycat.closure.stresses.cells import Cells, gradients
from eddycat.closure.stresses.features import DEFINITIONS, inputs_of
from eddycat.closure.stresses.learner import METHODS, Learner
from eddycat.closure.stresses.method import Stress
from eddycat.flow import tensors

VECTORS = ("position", "velocity", "k_gradient", "pressure_gradient", "wall_normal")


def duct(reynolds):
    return cells_of(duct_table(reynolds).to_dict())


def general(count, seed=0):
    """Cells of a flow with no symmetry."""
    rng = np.random.default_rng(seed)
    some = duct(2500)[rng.integers(300, size=count)]
    gradient = rng.standard_normal((count, 3, 3)) * np.abs(some.gradient).max((1, 2), keepdims=True)
    gradient -= np.trace(gradient, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
    return replace(some, gradient=gradient, pressure_gradient=rng.standard_normal((count, 3)))


def turned(cells, q):
    vectors = {name: getattr(cells, name) @ q.T for name in VECTORS}
    return replace(cells, **vectors, gradient=q @ cells.gradient @ q.T)


@pytest.fixture(scope="module", params=METHODS)
def learner(request):
    return Learner.fit(request.param, Cells.joined([duct(2500), duct(5000)]))


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([1, -1]))
def test_turning_or_mirroring_the_inputs_does_so_to_the_prediction(learner, seed, hand):
    q = hand * Rotation.random(random_state=seed).as_matrix()
    cells = Cells.joined([general(60, seed), duct(3500)[::5]])
    before, after = learner.predict(cells), learner.predict(turned(cells, q))
    assert after.anisotropy == pytest.approx(q @ before.anisotropy @ q.T, abs=1e-6)
    assert after.k == pytest.approx(before.k, rel=1e-6)


def test_features_depend_on_no_unit_and_no_frame_velocity():
    cells, (length, time) = general(50), (1e-3, 7.0)
    powers = {
        "wall_distance": (1, 0),
        "nu": (2, -1),
        "nut": (2, -1),
        "k": (2, -2),
        "omega": (0, -1),
    }
    powers |= {"gradient": (0, -1), "k_gradient": (1, -2), "pressure_gradient": (1, -2)}
    scaled = {name: getattr(cells, name) * length**a * time**b for name, (a, b) in powers.items()}
    other = replace(cells, **scaled, velocity=cells.velocity + 5)
    assert inputs_of(other).features == pytest.approx(inputs_of(cells).features, abs=1e-9)


def test_every_method_beats_the_baseline_on_a_held_out_case_and_is_realizable(learner):
    cells = duct(3500)
    found, truth = learner.predict(cells), tensors.anisotropy(cells.stress_dns)
    assert np.linalg.norm(found.anisotropy - truth) < np.linalg.norm(cells.baseline - truth) / 5
    strange = learner.predict(general(200))
    assert tensors.barycentric(strange.anisotropy).min() > -1e-12
    assert found.outside.mean() < 0.1 < 0.8 < strange.outside.mean()


def test_the_gaussian_process_is_less_sure_away_from_its_data():
    learned = Learner.fit("gp", duct(2500))
    near, far = (np.median(learned.predict(cells).map_error) for cells in (duct(2500), general(99)))
    assert far > 5 * near


def test_symbolic_regression_recovers_a_planted_formula():
    inputs = inputs_of(general(2000))
    model = symbolic.fit(inputs, Stress(planted(inputs), 0.5 * inputs.features[:, 2]), None)
    assert symbolic.formula(model).splitlines()[:4] == [
        "b = (-0.6 * strain) * s",
        "  + (0.25) * (s w - w s)",
        "  + (0.2 * wall_omega) * dev(s s)",
        "k_new = k_scale * exp(0.5 * viscosity)",
    ]


def test_the_printed_definitions_are_the_features():
    cells = general(20)
    inputs, norm = inputs_of(cells), lambda a: np.linalg.norm(a, axis=(1, 2))
    rate = np.hypot(norm(cells.strain), norm(cells.rotation))[:, None, None]
    names = vars(cells) | {"d": cells.wall_distance, "sqrt": np.sqrt, "log10": np.log10}
    names |= {"S": norm(cells.strain), "W": norm(cells.rotation)}
    names |= {"s": cells.strain / rate, "w": cells.rotation / rate}
    names["tr"] = lambda a: np.trace(a, axis1=1, axis2=2)
    for text, feature in zip(DEFINITIONS.values(), inputs.features.T, strict=False):
        code = text.replace("|", "").replace("^", "**")
        code = re.sub(r"(?<=[\w)]) (?=[\w(])", "@" if "tr(" in text else "*", code)
        assert eval(code, names) == pytest.approx(feature, abs=1e-9)


def test_the_stored_trees_predict_as_scikit_learn_does(monkeypatch):
    fitted, fit = [], RandomForestRegressor.fit
    monkeypatch.setattr(RandomForestRegressor, "fit", lambda *a: fitted.append(a[0]) or fit(*a))
    rng = np.random.default_rng(0)
    x, new = rng.random((2, 300, 5)).round(4)
    trees = forest.grow(x, np.sin(5 * x[:, :2]), rng)
    assert forest.consult(trees, new) == pytest.approx(fitted[0].predict(new), abs=1e-6)


def test_the_shapley_values_of_features_are_those_of_shap():
    cells = general(500)
    stress = planted(inputs_of(cells)) / 10 + np.eye(3) / 3
    learned = Learner.fit("symbolic", replace(cells, stress_dns=stress))
    one, other = inputs_of(cells[:1]), inputs_of(cells[1:2]).features

    def b12(features):
        many = one.take(np.zeros(len(features), int))._replace(features=features)
        return symbolic.predict(learned.model, many).anisotropy[:, 0, 1]

    theirs = shap.KernelExplainer(b12, other).shap_values(
        one.features[0], l1_reg=False, silent=True
    )
    ours = learned.shap(one, other, np.random.default_rng(0))[0, :, 0, 1]
    assert abs(ours).max() > 1e-4
    assert ours == pytest.approx(theirs, abs=1e-7)


def test_gradients_are_exact_for_a_linear_field_on_flat_skewed_cells():
    i, j = np.indices((6, 5)).reshape(2, -1)
    position = np.c_[i + 0.3 * j, 1e-2 * j**2 + 0.1 * i, 0 * i]
    pairs = np.argwhere(np.triu(abs(i - i[:, None]) + abs(j - j[:, None]) == 1))
    found = gradients(position, pairs, position @ [[2], [-3], [7]])
    assert found[:, 0] == pytest.approx(np.tile([2, -3, 0], (30, 1)), abs=1e-8)


def test_markers_are_zero_in_parallel_shear_and_find_stress_that_runs_against_the_strain():
    cells = duct(2500)
    assert not markers.nonparallel(cells).any()
    stretched = replace(cells, gradient=0 * cells.gradient + np.diag([1, -1, 0]))
    assert markers.nonparallel(stretched) == pytest.approx(cells.k / cells.velocity[:, 0] ** 2)
    for sign in (1, -1):
        stress = np.eye(3) / 3 + sign * 1e-3 * cells.strain
        assert (markers.truth(replace(cells, stress_dns=stress)) == [sign > 0, False]).all()


def test_the_middle_of_a_wide_duct_is_a_channel():
    wide = Section(
        Side(np.r_[0, 100, 200, 290, 298, 300 - 0.4 ** np.arange(10), 300]), section(60).y
    )
    found = solve_sst(wide, 1 / 3000, 1.0)
    u_tau = np.sqrt(found.force)
    channel = Channel(MODELS["sst"], 3000 * u_tau).solve()
    assert found.u[0, 0] / u_tau == pytest.approx(channel.centre_plus, rel=0.02)


def test_with_no_turbulence_a_square_duct_has_the_laminar_peak():
    mesh = Section(*[Side(np.linspace(0, 1, 61))] * 2)
    zero = np.zeros((*mesh.areas.shape, 3, 3))
    u, v, _ = solve_with(mesh, 1.0, 1.0, zero[..., 0, 0], zero)
    assert (u.max(), abs(v).max()) == pytest.approx((2.0962, 0), abs=0.005)


def test_the_stress_that_cancels_a_given_vortex_drives_it():
    """With ψ = y z (1 - y²)² (1 - z²)², R = 2 ν S - u u leaves no force but the pressure's."""
    mesh, nu = Section(*[Side(np.linspace(0, 1, 41))] * 2), 0.01
    shape = np.polynomial.Polynomial([0, 1, 0, -2, 0, 1])
    f, g = (
        [shape.deriv(n)(side.centres)[place] for n in range(3)]
        for side, place in ((mesh.y, np.s_[None]), (mesh.z, np.s_[:, None]))
    )
    v, w, zero = f[0] * g[1], -f[1] * g[0], 0 * mesh.areas
    stretch, shear = 2 * nu * f[1] * g[1], nu * (f[0] * g[2] - f[2] * g[0])
    stress = tensors.symmetric(zero, stretch - v * v, -stretch - w * w, zero, zero, shear - v * w)
    # The solver takes the stress on a wall as zero, which this one is not.
    found = solve_with(mesh, nu, 1.0, zero, stress)
    assert np.corrcoef(found.v.ravel(), v.ravel())[0, 1] > 0.999
    assert np.linalg.norm(found.w) == pytest.approx(np.linalg.norm(w), rel=0.06)
