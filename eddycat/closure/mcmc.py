"""Sampling a posterior with emcee, until the chains have converged."""

from collections.abc import Callable
from typing import NamedTuple

import emcee
import numpy as np
from scipy import stats

from eddycat import progress
from eddycat.closure.posterior import Laplace
from eddycat.flow.grid import Floats

# Chains are converged once they are this many autocorrelation times long, and agree this well.
LEAST_LENGTH = 50
MOST_R_HAT = 1.03
_WALKERS_A_PARAMETER = 4
_STEPS_AT_A_TIME = 100
_MOST_STEPS = 6000


class Chains(NamedTuple):
    samples: Floats
    log_evidence: float
    autocorrelation: float
    """In steps, of the slowest parameter."""
    effective_samples: float
    r_hat: float
    acceptance: float
    converged: bool


def sample(log_density: Callable[[Floats], float], laplace: Laplace, seed: int) -> Chains:
    """The walkers start from the Laplace approximation, and the first sixth of them is dropped."""
    rng, size = np.random.default_rng(seed), len(laplace.mode)
    walkers = _WALKERS_A_PARAMETER * size
    state = emcee.State(
        rng.multivariate_normal(laplace.mode, laplace.covariance / 2, walkers),
        random_state=np.random.RandomState(rng.integers(2**32)).get_state(),
    )
    # Draws from a wide Gaussian cross the bulk at once; differences of walkers follow the tails.
    wide = stats.multivariate_t(laplace.mode, laplace.covariance, df=5)

    def anywhere(now: Floats, random: np.random.RandomState) -> tuple[Floats, Floats]:
        proposed = wide.rvs(len(now), random_state=random)
        return proposed, wide.logpdf(now) - wide.logpdf(proposed)

    moves = [(emcee.moves.MHMove(anywhere), 0.5), (emcee.moves.DEMove(), 0.5)]
    sampler = emcee.EnsembleSampler(walkers, size, log_density, moves=moves)
    with progress.bar("Sampling", 1) as update, np.errstate(invalid="ignore"):
        while True:
            state = sampler.run_mcmc(state, _STEPS_AT_A_TIME)
            dropped = sampler.iteration // 6
            chains = sampler.get_chain(discard=dropped)
            tau = float(emcee.autocorr.integrated_time(chains, tol=0).max())
            r_hat = split_r_hat(chains)
            converged = len(chains) >= LEAST_LENGTH * tau and r_hat <= MOST_R_HAT
            update(min(1, len(chains) / (LEAST_LENGTH * tau)), f"R-hat {r_hat:.3f}")
            if converged or sampler.iteration >= _MOST_STEPS:
                break
    samples = chains.reshape(-1, size)
    evidence = log_evidence(samples, sampler.get_log_prob(discard=dropped, flat=True))
    accepted = float(sampler.acceptance_fraction.mean())
    return Chains(samples, evidence, tau, len(samples) / tau, r_hat, accepted, converged)


def split_r_hat(chains: Floats) -> float:
    """Gelman and Rubin's, over the halves of (step, walker, parameter), for the worst parameter."""
    half = len(chains) // 2
    halves = np.concatenate([chains[:half], chains[-half:]], axis=1)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return float(np.sqrt(((half - 1) / half + between / within).max()))


def log_evidence(samples: Floats, log_densities: Floats) -> float:
    """By Gelfand and Dey (1994), with a Gaussian that is cut off where the samples thin out."""
    mean, covariance, kept = samples.mean(axis=0), np.cov(samples.T), 0.8
    distances = np.sum((samples - mean) @ np.linalg.inv(covariance) * (samples - mean), axis=1)
    inside = distances < stats.chi2.ppf(kept, len(mean))
    ratios = stats.multivariate_normal(mean, covariance).logpdf(samples) - log_densities
    return float(np.log(kept * len(samples)) - np.logaddexp.reduce(ratios[inside]))
