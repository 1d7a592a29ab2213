import numpy as np
import pytest
from scipy import stats

from closure_cases import bump
from eddycat import closure
from eddycat.closure import correction, mcmc, predictive
from eddycat.closure.inversion import Inversion
from eddycat.closure.measured import Measured
from eddycat.closure.posterior import Laplace, Posterior
from eddycat.closure.rans.models import MODELS

PLANTED = {
    "sa": {"kappa": 0.38, "cv1": 8.0},
    "k-omega": {"alpha": 0.5, "beta1": 0.07},
    "sst": {"gamma1": 0.52, "beta1": 0.08},
}


def measured(model, re_tau=550, rows=60, noise=0.0, **planted):
    solution = closure.solve(model=model, re_tau=re_tau, **planted)
    scatter = noise * np.random.default_rng(1).standard_normal(len(solution.y_plus))
    return Measured(re_tau, solution.y_plus, solution.u_plus * (1 + scatter)).thinned(rows)


@pytest.mark.parametrize("model", MODELS)
def test_least_squares_and_the_mode_recover_planted_coefficients(model):
    planted = PLANTED[model]
    posterior = Posterior(MODELS[model], measured(model, coefficients=planted), (*planted,), 1e-4)
    expected = list(planted.values())
    assert posterior.values(posterior.least_squares())[:2] == pytest.approx(expected, rel=1e-4)
    assert posterior.values(posterior.laplace().mode)[:2] == pytest.approx(expected, rel=0.01)


def test_chains_converge_on_planted_coefficients_and_agree_with_laplace_on_the_evidence():
    planted = PLANTED["sa"]
    data = measured("sa", noise=0.002, coefficients=planted)
    posterior = Posterior(MODELS["sa"], data, (*planted,), 0.002)
    laplace = posterior.laplace()
    chains = mcmc.sample(posterior, laplace, seed=0)
    low, high = np.quantile(posterior.values(chains.samples)[:, :2], [0.025, 0.975], axis=0)
    assert chains.converged
    assert all(low < list(planted.values()))
    assert all(high > list(planted.values()))
    assert all(high / low < 1.25)  # the prior's is 1.8
    assert chains.log_evidence == pytest.approx(laplace.log_evidence, abs=1.5)


def test_the_sampler_finds_the_moments_and_the_evidence_of_a_skewed_density():
    density = stats.skewnorm(4)

    def log_density(z):
        return 3 + stats.norm._logpdf(z).sum() + np.log(2) + stats.norm._logcdf(4 * z[0])

    chains = mcmc.sample(log_density, Laplace(np.array([0.4, 0]), np.eye(2) / 2, 0), seed=0)
    assert chains.samples.mean(axis=0) == pytest.approx([density.mean(), 0], abs=0.12)
    assert chains.samples.std(axis=0) == pytest.approx([density.std(), 1], rel=0.1)
    assert chains.log_evidence == pytest.approx(3, abs=0.15)
    apart = np.random.default_rng(0).standard_normal((200, 4, 1)) + np.arange(4)[:, None]
    assert mcmc.split_r_hat(apart) > 1.3


def test_a_mixture_has_the_quantiles_of_its_weights():
    members = [
        predictive.Draws(np.linspace(a, a + 1, n)[:, None], 0) for a, n in ((0, 900), (5, 300))
    ]
    found = predictive.summary(members, [0.75, 0.25]).ravel()
    assert found == pytest.approx([2 / 3, 1 / 30, 5.9], abs=0.01)


@pytest.mark.parametrize(
    ("model", "method"), [*((m, "adjoint") for m in MODELS), ("sa", "ensemble")]
)
def test_inversion_recovers_a_planted_beta_within_its_stated_error(model, method):
    inversion = Inversion(MODELS[model], measured(model, beta=bump), 1e-4)
    found = inversion.by_adjoint() if method == "adjoint" else inversion.by_ensemble(0)
    y = found.solution.y_plus
    miss, known = abs(found.solution.profiles["beta"] - bump(y)), (y > 15) & (y < 300)
    assert miss[known].max() < 0.05  # the bump is 0.3 high
    assert (miss < 2.5 * found.beta_error).all()


def test_sparse_data_is_fitted_with_a_wider_band():
    dense, sparse = (
        Inversion(MODELS["sst"], measured("sst", rows=rows, beta=bump), 1e-3).by_adjoint()
        for rows in (60, 4)
    )
    data = measured("sst", rows=4, beta=bump)
    assert sparse.solution.at(data.y_plus) == pytest.approx(data.u_plus, rel=1e-3)
    assert (sparse.beta_error >= 0.98 * dense.beta_error).all()
    assert sparse.u_error.max() > 5 * dense.u_error.max()


@pytest.mark.parametrize("model", MODELS)
def test_a_learned_beta_carries_over_to_a_higher_reynolds_number(model):
    cases = [measured(model, re_tau, beta=bump) for re_tau in (200, 600, 1500)]
    learned = correction.learn([(d, Inversion(MODELS[model], d, 1e-3).by_adjoint()) for d in cases])
    truth, baseline = measured(model, 4000, beta=bump), closure.solve(model=model, re_tau=4000)
    before, after = (
        np.linalg.norm(each.at(truth.y_plus) - truth.u_plus)
        for each in (baseline, learned.solve(baseline))
    )
    assert after < before / 3
