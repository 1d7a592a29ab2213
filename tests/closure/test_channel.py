from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from closure_cases import bump
from eddycat import EddycatError, closure
from eddycat.closure import bounds
from eddycat.closure.correction import Correction
from eddycat.closure.rans.channel import Channel
from eddycat.closure.rans.models import MODELS
from eddycat.flow import tensors

each_model = pytest.mark.parametrize("model", MODELS)


@pytest.mark.parametrize(("model", "bulk", "centre"), [("sa", 18.42, 20.73), ("sst", 18.08, 20.19)])
def test_the_velocities_are_those_of_a_public_solver(model, bulk, centre):
    solution = closure.solve(model=model, re_tau=550, points=1600)
    assert (solution.bulk_plus, solution.centre_plus) == pytest.approx((bulk, centre), rel=0.003)


@each_model
def test_the_error_falls_with_the_square_of_the_spacing(model):
    a, b, c = (closure.solve(model=model, re_tau=550, points=n).bulk_plus for n in (100, 200, 400))
    assert (a - b) / (b - c) == pytest.approx(4, rel=0.2)


@each_model
@pytest.mark.parametrize("re_tau", [110, 180, 395, 1000, 2000, 5200])
def test_a_cold_start_converges_to_a_balance_of_momentum(model, re_tau):
    found = closure.solve(model=model, re_tau=re_tau).profiles
    total = np.gradient(found["u_plus"], found["y_plus"]) - found["uv_plus"]
    assert total == pytest.approx(1 - found["y_plus"] / re_tau, abs=0.01)


@pytest.mark.parametrize(
    ("model", "kappa"),
    [("sa", 0.41), ("k-omega", np.sqrt((0.075 / 0.09 - 5 / 9) * 0.3 / 0.5))],
)
def test_the_log_layer_has_the_slope_that_the_coefficients_imply(model, kappa):
    low, high = closure.solve(model=model, re_tau=1e7, points=800).at([1e4, 2e4])
    assert np.log(2) / (high - low) == pytest.approx(kappa, rel=0.01)


@each_model
@pytest.mark.parametrize("learned", [False, True])
def test_gradients_match_finite_differences(model, learned):
    problem, heights = Channel(MODELS[model], 800.0), [5, 40, 800]
    beta = Correction(0.2 * np.sin(np.arange(24))) if learned else bump(problem.line.y)
    solution = replace(problem, beta=beta).solve()
    gradient, names = solution.gradient(heights), tuple(solution.coefficients)

    def difference(changed, step=1e-6):
        """Each end is solved twice, since a difference magnifies what one solve leaves."""
        ends = (replace(solution.problem, **changed(h)) for h in (step, -step))
        up, down = (end.solve(end.solve(solution.state).state).at(heights) for end in ends)
        return (up - down) / (2 * step)

    for name, slopes in zip(names, gradient.by_coefficients(names).T, strict=True):
        value = solution.coefficients[name]
        found = difference(lambda h: {"coefficients": {name: value * np.exp(h)}})  # noqa: B023
        assert slopes == pytest.approx(found, rel=1e-5, abs=1e-6)
    if not learned:
        way = np.cos(np.log(solution.y_plus))
        found = difference(lambda h: {"beta": beta + h * way})
        assert gradient.by_beta() @ way == pytest.approx(found, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "k-epsilon"}, "must be one of sa"),
        ({"re_tau": 5}, "Re_tau must be from"),
        ({"re_tau": np.nan}, "Re_tau must be from"),
        ({"coefficients": "cb1=0.1"}, "`sst` has no coefficient 'cb1'"),
        ({"coefficients": "a1=big"}, "a1=VALUE"),
        ({"model": "k-omega", "beta": lambda y: 0 * y}, "no turbulent solution"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(EddycatError, match=message):
        closure.solve(**{"re_tau": 550} | options)


@given(arrays(float, (5, 3, 3), elements=st.floats(-1, 1)))
def test_any_anisotropy_is_brought_into_the_triangle_and_one_inside_is_left(values):
    b = values + values.mT - 2 * np.trace(values, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
    eigenvalues, axes = tensors.eigen(b)
    assert tensors.compose(eigenvalues, axes) == pytest.approx(b, abs=1e-12)
    assert np.linalg.det(axes) == pytest.approx(1)
    assert tensors.eigenvalues(tensors.barycentric(b)) == pytest.approx(eigenvalues, abs=1e-12)
    inside = tensors.realizable(b)
    assert tensors.barycentric(inside).min() > -1e-12
    assert np.trace(inside, axis1=1, axis2=2) == pytest.approx(0, abs=1e-12)
    was = tensors.is_realizable(b + np.eye(3) / 3)
    assert inside[was] == pytest.approx(b[was], abs=1e-12)


@pytest.mark.parametrize("model", ["k-omega", "sst"])
def test_perturbed_states_balance_momentum_with_the_whole_perturbed_tensor(model):
    baseline = closure.solve(model=model, re_tau=550)
    spread = np.subtract(*np.array(tensors.LIMITS["two-component"])[[0, 2]])
    stress = lambda flow, modelled: bounds._toward(spread, 0.1, flow, modelled)  # noqa: E731
    found = replace(baseline.problem, stress=stress).solve(baseline.state)
    k, nut, zero = found.profiles["k_plus"], found.profiles["nut_plus"], 0 * found.shear
    b = tensors.symmetric(zero, zero, zero, -nut * found.shear / (2 * k), zero, zero)
    limit = tensors.compose(np.array(tensors.LIMITS["two-component"]), tensors.eigen(b)[1])
    uv, inner = 2 * k * (0.9 * b + 0.1 * limit)[:, 0, 1], (found.y_plus > 10) & (found.y_plus < 300)
    assert (found.shear - uv)[inner] == pytest.approx(1 - found.y_plus[inner] / 550, rel=1e-3)

    centres = [
        baseline.problem.line.integral(s.shear)[-1] for s in bounds.eigenspace(baseline, 0.1)
    ]
    most_1, least_1, most_2, least_2, isotropic = centres
    assert most_1 < most_2 < isotropic < least_2 < least_1


def test_random_stresses_are_realizable_with_the_right_mean_scatter_and_correlation():
    turn = Rotation.from_rotvec([0.3, -0.5, 0.9]).as_matrix()
    mean = np.array([np.eye(3), turn @ np.diag([3, 1, 0.01]) @ turn.T, np.eye(3), np.eye(3)])
    place, rng = np.array([0, 0.3, 1, 6]), np.random.default_rng(0)
    stresses = bounds.random_stresses(mean, place, 0.5, 20_000, rng)
    assert tensors.is_realizable(stresses).all()
    assert stresses.mean(axis=0) == pytest.approx(mean, abs=0.02)
    scatter = np.sqrt(np.mean((stresses[:, 0] - np.eye(3)) ** 2) * 3)
    assert scatter == pytest.approx(0.5, rel=0.02)
    _, _, near, far = np.corrcoef(stresses[:, :, 0, 1].T)[0]
    assert (near, far) == pytest.approx((np.exp(-0.5), 0), abs=0.03)
