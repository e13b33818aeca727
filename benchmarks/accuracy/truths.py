"""The known distributions of the simulation, and the seeded samples drawn from them."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import optimize, special, stats

SIZES = (30, 200, 2000, 20_000)
CANDIDATE = "candidate"

# Midpoint rule in t, with probability expit(sinh t): fine enough at the centre for a Laplace's
# kink at n = 20,000, yet it reaches tail probabilities below 1e-7.
_T = np.arange(-499.5, 500) * 0.007
LEVELS = special.expit(np.sinh(_T))
MASSES = LEVELS * (1 - LEVELS) * np.cosh(_T)
MASSES /= MASSES.sum()


@dataclass(frozen=True)
class Mixture:
    """Two frozen scipy.stats distributions; `share` is the probability of the first."""

    share: float
    first: Any
    second: Any

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return np.log(self.share * self.first.pdf(x) + (1 - self.share) * self.second.pdf(x))

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return self.share * self.first.cdf(x) + (1 - self.share) * self.second.cdf(x)

    def ppf(self, q: np.ndarray) -> np.ndarray:
        def solve(level: float) -> float:
            bracket = self.first.ppf(level), self.second.ppf(level)
            return optimize.brentq(lambda x: self.cdf(x) - level, *bracket)

        return np.vectorize(solve)(q)

    def rvs(self, size: int, random_state: np.random.Generator) -> np.ndarray:
        draws = [part.rvs(size, random_state=random_state) for part in (self.first, self.second)]
        return np.where(random_state.random(size) < self.share, *draws)


@dataclass(frozen=True)
class Truth:
    """A distribution to recover. `group` is CANDIDATE, or how it departs from the candidates."""

    name: str
    group: str
    law: Any

    def sample(self, n: int, replicate: int) -> np.ndarray:
        """Draw the same sample for every method; the name is in the seed, so no two share one."""
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), n, replicate])
        return self.law.rvs(size=n, random_state=rng)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The quantiles at LEVELS: with MASSES, a quadrature rule for this truth."""
        return self.law.ppf(LEVELS)

    @cached_property
    def log_density(self) -> np.ndarray:
        return self.law.logpdf(self.nodes)

    def quantile(self, q: np.ndarray | float) -> np.ndarray:
        """Interpolate between the nodes, which spares the mixtures a root search per sample."""
        return np.interp(np.arcsinh(special.logit(q)), _T, self.nodes)


# Scales are near 1, so that the floor on the log-density means the same for every truth.
TUNING = (
    Truth("normal", CANDIDATE, stats.norm()),
    Truth("laplace", CANDIDATE, stats.laplace()),
    Truth("student_t(4)", CANDIDATE, stats.t(4)),
    Truth("johnson_su(-0.6, 1.1)", CANDIDATE, stats.johnsonsu(-0.6, 1.1)),
    Truth("gev(0.15)", CANDIDATE, stats.genextreme(-0.15, loc=4)),
    Truth("gamma(2)", CANDIDATE, stats.gamma(2)),
    Truth("weibull(3)", CANDIDATE, stats.weibull_min(3, scale=3)),
    Truth("lognormal(0.8)", CANDIDATE, stats.lognorm(0.8)),
    Truth("loglogistic(4)", CANDIDATE, stats.fisk(4, scale=2)),
    Truth("two_normals(3.5)", CANDIDATE, Mixture(0.6, stats.norm(), stats.norm(3.5, 0.8))),
    Truth(
        "two_lognormals",
        CANDIDATE,
        Mixture(0.35, stats.lognorm(0.35), stats.lognorm(0.25, scale=3)),
    ),
    Truth("exp_normal(3)", "skewed", stats.exponnorm(3, scale=0.5)),
    Truth("inverse_gaussian(1)", "skewed", stats.invgauss(1)),
    Truth("rice(1.5)", "skewed", stats.rice(1.5)),
    Truth("jones_faddy_t(4, 2)", "heavy-tailed", stats.jf_skew_t(4, 2)),
    Truth("log_laplace(4)", "heavy-tailed", stats.loglaplace(4)),
    Truth("beta_prime(2, 3)", "heavy-tailed", stats.betaprime(2, 3)),
    Truth("lomax(4)", "heavy-tailed", stats.lomax(4, scale=3)),
    Truth("beta(2, 5)", "bounded", stats.beta(2, 5, scale=6)),
    Truth("triangular(0.7)", "bounded", stats.triang(0.7, loc=-2, scale=5)),
    Truth("gumbel_and_t", "bimodal", Mixture(0.3, stats.gumbel_r(0, 0.6), stats.t(8, 4, 0.9))),
    Truth(
        "two_weibulls", "bimodal", Mixture(0.6, stats.weibull_min(2), stats.weibull_min(6, 0, 3.3))
    ),
)

# For confirming a gain, never for finding one.
HOLDOUT = (
    Truth("logistic", CANDIDATE, stats.logistic()),
    Truth("gumbel", CANDIDATE, stats.gumbel_r()),
    Truth("gumbel_min", CANDIDATE, stats.gumbel_l()),
    Truth("skew_normal(4)", CANDIDATE, stats.skewnorm(4, scale=2)),
    Truth("gev(-0.2)", CANDIDATE, stats.genextreme(0.2)),
    Truth("gamma(0.7)", CANDIDATE, stats.gamma(0.7)),
    Truth("weibull(1.3)", CANDIDATE, stats.weibull_min(1.3)),
    Truth("frechet(4)", CANDIDATE, stats.invweibull(4, scale=2)),
    Truth("gompertz(0.3)", "skewed", stats.gompertz(0.3)),
    Truth("moyal", "skewed", stats.moyal()),
    Truth("noncentral_t(3.5, -1)", "heavy-tailed", stats.nct(3.5, -1)),
    Truth("contaminated_normal", "heavy-tailed", Mixture(0.9, stats.norm(), stats.norm(0.5, 4))),
    Truth("beta(4, 1.5)", "bounded", stats.beta(4, 1.5, scale=5)),
    Truth("truncated_normal", "bounded", stats.truncnorm(-1.5, 2.5)),
    Truth(
        "two_gammas", "bimodal", Mixture(0.7, stats.gamma(4, scale=0.5), stats.gamma(40, 0, 0.15))
    ),
    Truth(
        "two_logistics", "bimodal", Mixture(0.5, stats.logistic(-2, 0.6), stats.logistic(1.5, 0.4))
    ),
)
