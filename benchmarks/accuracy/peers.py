"""The other libraries, each run as its users run it by default. Each is imported on first use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special, stats
from scores import Estimate


def fit_fitter(x: np.ndarray) -> Estimate:
    """The least squared error against a histogram, over fitter's "common" list.

    That is cauchy, chi2, expon, exponpow, gamma, lognorm, norm, powerlaw, rayleigh and uniform.
    Its default, every distribution in SciPy, is too slow to simulate.
    """
    from fitter import Fitter

    search = Fitter(x, distributions="common", verbose=False)
    search.fit(max_workers=1)
    [(name, params)] = search.get_best().items()
    return getattr(stats, name)(**params)


def fit_distfit(x: np.ndarray) -> Estimate:
    """The least squared error against a histogram, over distfit's default "popular" list.

    That is norm, expon, pareto, dweibull, t, genextreme, gamma, lognorm, beta, uniform and
    loggamma.
    """
    from distfit import distfit

    search = distfit(verbose="silent")
    search.fit_transform(x)
    return search.model["model"]


def fit_openturns(x: np.ndarray) -> Estimate:
    """The best BIC over all of `DistributionFactory.GetContinuousUniVariateFactories()`."""
    import openturns as ot

    ot.Log.Show(ot.Log.NONE)
    ot.TBB.Disable()
    ot.RandomGenerator.SetSeed(0)
    factories = ot.DistributionFactory.GetContinuousUniVariateFactories()
    best, _ = ot.FittingTest.BestModelBIC(ot.Sample(x[:, None]), factories)
    return OpenTurnsEstimate(best)


def fit_kde(x: np.ndarray) -> Estimate:
    """`scipy.stats.gaussian_kde`, with Scott's bandwidth."""
    return KernelEstimate(stats.gaussian_kde(x))


@dataclass(frozen=True)
class OpenTurnsEstimate:
    """An OpenTURNS distribution under SciPy's method names."""

    law: Any

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return np.ravel(self.law.computeLogPDF(x[:, None]))

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return np.ravel(self.law.computeCDF(x[:, None]))

    def sf(self, x: np.ndarray) -> np.ndarray:
        return np.ravel(self.law.computeComplementaryCDF(x[:, None]))

    def ppf(self, q: np.ndarray) -> np.ndarray:
        return np.array([self.law.computeQuantile(level)[0] for level in q])


@dataclass(frozen=True)
class KernelEstimate:
    """A `gaussian_kde` with the distribution functions that it lacks."""

    kde: stats.gaussian_kde

    @property
    def bandwidth(self) -> float:
        return np.sqrt(self.kde.covariance.item())

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return np.log(self.kde.pdf(x))  # Quicker than its logpdf, and equal above the floor.

    def cdf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(x, +1)

    def sf(self, x: np.ndarray) -> np.ndarray:
        return self._tail(x, -1)

    def ppf(self, q: np.ndarray) -> np.ndarray:
        reach = 10 * self.bandwidth
        bracket = self.kde.dataset.min() - reach, self.kde.dataset.max() + reach
        return np.array(
            [optimize.brentq(lambda x, p: self.cdf([x])[0] - p, *bracket, args=p) for p in q]
        )

    def _tail(self, x: np.ndarray, sign: int) -> np.ndarray:
        scale = sign * self.bandwidth
        return np.array([special.ndtr((point - self.kde.dataset) / scale).mean() for point in x])


# Name: (the package whose version keys the cache, the fit).
PEERS = {
    "fitter": ("fitter", fit_fitter),
    "distfit": ("distfit", fit_distfit),
    "openturns": ("openturns", fit_openturns),
    "kde": ("scipy", fit_kde),
}
