"""How far an estimate is from a known truth, and how well it predicts held-out data."""

from typing import Protocol

import numpy as np
from scipy import stats
from truths import MASSES, Truth

VERSION = 1  # Part of the cache key: raise it whenever a score's definition changes.
FLOOR = -50.0  # On log-densities, so that a missed tail costs much, but not infinitely much.
TAILS = np.array([0.01, 0.99])


class Estimate(Protocol):
    """What the scores need of a fitted distribution."""

    def logpdf(self, x: np.ndarray) -> np.ndarray: ...
    def cdf(self, x: np.ndarray) -> np.ndarray: ...
    def sf(self, x: np.ndarray) -> np.ndarray: ...
    def ppf(self, q: np.ndarray) -> np.ndarray: ...


def kl(truth: Truth, estimate: Estimate) -> float:
    """KL(truth, estimate), by quadrature over the truth's quantiles."""
    return float(MASSES @ (truth.log_density - np.fmax(estimate.logpdf(truth.nodes), FLOOR)))


def quantile_errors(truth: Truth, estimate: Estimate) -> np.ndarray:
    """Signed errors at TAILS, over the true quantile's distance from the true median."""
    exact = truth.quantile(TAILS)
    return (estimate.ppf(TAILS) - exact) / np.abs(exact - truth.quantile(0.5))


def against_truth(truth: Truth, estimate: Estimate) -> list[float]:
    """KL, then the errors of the 1% and 99% quantiles."""
    return [kl(truth, estimate), *quantile_errors(truth, estimate)]


def cell_log_score(estimate: Estimate, x: np.ndarray, width: float) -> float:
    """Mean log-probability of a cell centred on each value.

    Unlike a density, a probability is bounded: a spike on a tie gains nothing by being narrow.
    """
    low, high = x - width / 2, x + width / 2
    below = estimate.cdf(low)
    # In the upper tail a difference of CDFs cancels to zero.
    mass = np.where(below < 0.5, estimate.cdf(high) - below, estimate.sf(low) - estimate.sf(high))
    return float(np.log(np.fmax(mass, np.exp(FLOOR))).mean())


def pinball_losses(estimate: Estimate, x: np.ndarray) -> np.ndarray:
    """Mean quantile loss at TAILS, in the data's units."""
    excess = x[:, None] - estimate.ppf(TAILS)
    return (excess * (TAILS - (excess < 0))).mean(axis=0)


def against_data(x: np.ndarray, width: float, estimate: Estimate) -> list[float]:
    """The log score, then the pinball losses of the 1% and 99% quantiles."""
    return [cell_log_score(estimate, x, width), *pinball_losses(estimate, x)]


def order_statistic_interval(x: np.ndarray, q: float, level: float = 0.99) -> tuple[float, float]:
    """A distribution-free interval for a quantile; an end is infinite where x is too short."""
    low, high = stats.binom.interval(level, x.size, q)
    ordered = np.r_[-np.inf, np.sort(x), np.inf]
    return ordered[int(low)], ordered[int(high) + 1]
