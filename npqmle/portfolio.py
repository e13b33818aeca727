"""Choosing between a risky and a safe asset, and the risk of a position.

A distribution here is that of the risky asset's excess return r, with gains positive. A share a
of it gives the wealth ``risk_free + a·r``, whose utility is ``-exp(-risk_aversion·wealth)``. Value
at risk and expected shortfall are losses: they are positive when money is lost.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npqmle.combination import Combination
from npqmle.distribution import Distribution
from npqmle.divergence import as_distribution
from npqmle.inputs import as_floats
from npqmle.result import Result
from npqmle.settings import number_between
from npqmle.tilting import Tilting

__all__ = [
    "average_share",
    "certainty_equivalent",
    "expected_shortfall",
    "mgf",
    "optimal_share",
    "value_at_risk",
]

_FAR_TAIL = 1e-30


def mgf(returns: Any, t: ArrayLike) -> Any:
    """The moment generating function, E exp(t·r).

    Parameters
    ----------
    returns : Result, Fit, Distribution or frozen scipy.stats distribution
        A result stands for its combination.
    t : array_like

    Returns
    -------
    float or ndarray
        Infinite where a tail falls no faster than exp(-|t·r|).
    """
    points = as_floats(t, "t")
    if not np.isfinite(points).all():
        raise ValueError(f"t must be finite, not {t!r}")
    with np.errstate(all="ignore"):
        tilting = Tilting(_distribution(returns)._law)
        return np.exp(np.vectorize(tilting.log_mgf, otypes=[float])(points))[()]


def optimal_share(returns: Any, risk_aversion: float) -> float:
    """The share of the risky asset, from 0 to 1, with the highest expected utility.

    Parameters
    ----------
    returns : Result, Fit, Distribution or frozen scipy.stats distribution
        A result stands for its combination.
    risk_aversion : float
        δ > 0, per unit of the returns: 6 for fractions is 0.06 for percentages.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If losses have a tail heavier than exponential, as under Student's t. Every positive
        share then has an expected utility of -∞, however little weight that tail has.

    Examples
    --------
    >>> from scipy import stats
    >>> round(optimal_share(stats.norm(0.06, 0.2), 6), 6)
    0.25
    """
    from scipy.optimize import brentq

    aversion = number_between("risk_aversion", risk_aversion, 0, np.inf)
    distribution = _distribution(returns)
    with np.errstate(all="ignore"):
        tilting = Tilting(distribution._law)
        limit = -tilting.limits[0] / aversion
        if limit == 0:
            raise ValueError(_no_mgf(returns))
        if distribution.mean() <= 0:
            return 0.0

        def gain(share: float) -> float:
            """The slope of the certainty equivalent, which falls as the share grows."""
            return tilting.mean(-aversion * share)

        # Utility falls to -∞ beyond the limit, so that is approached only as far as is needed.
        trials = [1.0] if limit > 2 else np.minimum(limit * (1 - 0.5 ** np.arange(1, 31)), 1)
        for high in np.unique(trials):
            if gain(high) < 0:
                break
        else:
            return float(high)
        for low in high * 0.125 ** np.arange(1, 20):
            if gain(low) > 0:
                return float(brentq(gain, low, high, xtol=1e-11 * low))
            high = low
        return 0.0


def average_share(result: Result, risk_aversion: float) -> float:
    """The paper's share: each candidate's optimal share, averaged with the result's weights.

    This is not the optimum under the combination, which `optimal_share` gives. If the combination
    is cut to the support, so is each candidate.

    Parameters
    ----------
    result : Result
    risk_aversion : float
        As for `optimal_share`.

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If a candidate with any weight has no optimal share.
    """
    if not isinstance(result, Result):
        raise TypeError(f"average_share needs a Result, not {type(result).__name__}")
    shares = [
        weight * optimal_share(fit, risk_aversion) for weight, fit in _components(result).values()
    ]
    return min(sum(shares), 1.0)


def certainty_equivalent(
    returns: Any, risk_aversion: float, share: float = 1.0, *, risk_free: float = 0.0
) -> float:
    """The sure wealth that is as good as a position: ``risk_free - log MGF(-δ·share) / δ``.

    Parameters
    ----------
    returns, risk_aversion
        As for `optimal_share`.
    share : float
        Any number; a negative one is a short position.
    risk_free : float
        The safe asset's return.

    Returns
    -------
    float
        -∞ if the position's losses have too heavy a tail for an expected utility.
    """
    aversion = number_between("risk_aversion", risk_aversion, 0, np.inf)
    share = number_between("share", share, -np.inf, np.inf)
    risk_free = number_between("risk_free", risk_free, -np.inf, np.inf)
    with np.errstate(all="ignore"):
        tilting = Tilting(_distribution(returns)._law)
        return risk_free - tilting.log_mgf(-aversion * share) / aversion


def value_at_risk(returns: Any, level: float = 0.95) -> float:
    """The loss that is exceeded with probability 1 - `level`: minus that quantile of the returns.

    Parameters
    ----------
    returns : Result, Fit, Distribution or frozen scipy.stats distribution
    level : float
        Such as 0.95 or 0.99.

    Returns
    -------
    float
        Positive for a loss, per unit held.
    """
    return -float(_distribution(returns).ppf(1 - number_between("level", level, 0, 1)))


def expected_shortfall(returns: Any, level: float = 0.95) -> float:
    """The mean loss over the worst 1 - `level` of outcomes.

    Parameters
    ----------
    returns, level
        As for `value_at_risk`.

    Returns
    -------
    float
        Positive for a loss, per unit held. Infinite if the losses have no mean.
    """
    whole, quantile = _distribution(returns)._law, -value_at_risk(returns, level)
    # As an excess over the quantile, since an atom there may lie only partly in the tail.
    excess = sum(p * max(quantile - at, 0) for at, p in whole.point_masses().items())
    window = np.array([whole.window[0], quantile])
    with np.errstate(all="ignore"):
        index = float(whole.tail_indices()[0])
        if index <= 1:
            return np.inf
        if index < 2:  # much of the mean may lie beyond any node, where the tail is a pure power
            window[0] = whole.ppf(np.array(_FAR_TAIL))
            excess += _FAR_TAIL * (quantile - window[0]) * index / (index - 1)
        below = float(np.diff(whole.law.cdf(window))[0] * whole.factor)
    if below > 0:
        tail = Distribution(Combination(whole.law, window, np.zeros(2), cut=True))
        excess += below * (quantile - tail.mean())
    return float(excess / (1 - level) - quantile)


def _distribution(returns: Any) -> Distribution:
    return returns.combined if isinstance(returns, Result) else as_distribution(returns)


def _components(result: Result) -> dict[str, tuple[float, Distribution]]:
    cut = result.combined._law.cut
    return {
        name: (weight, replace(result[name], _law=replace(result[name]._law, cut=cut)))
        for name, weight in result.weights.items()
        if weight
    }


def _no_mgf(returns: Any) -> str:
    if isinstance(returns, Result):
        fits = _components(returns).items()
        culprit = " and ".join(name for name, (_, f) in fits if Tilting(f._law).limits[0] == 0)
    else:
        culprit = getattr(getattr(returns, "dist", returns), "name", "the distribution")
    return (
        f"the lower tail of {culprit} is heavier than exponential, so there is no moment "
        "generating function and every positive share has an expected utility of -inf; fit "
        "lighter-tailed candidates, or bound the losses with support=(low, inf)"
    )
