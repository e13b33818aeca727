"""Prentice's log-gamma law, which serves the Gamma, its relatives and Pearson's type III."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.candidates.standard import Standard

_NEAR_NORMAL = 3e-3  # below this |Q| an expansion beats the incomplete gamma function
_UNDERFLOW = -200  # below this log, the incomplete gamma function is its first term


@dataclass
class LogGamma(Standard):
    """w = log(G / k) / Q, where G is Gamma with shape k = 1 / Q²; Normal at Q = 0."""

    q: Any

    def cdf(self, w: Floats) -> Floats:
        return _by_regime(self.q, w, _TAILS)

    def sf(self, w: Floats) -> Floats:
        return _by_regime(-self.q, -w, _TAILS)

    def ppf(self, p: Floats) -> Floats:
        return _by_regime(self.q, p, _QUANTILES)

    def isf(self, p: Floats) -> Floats:
        return -_by_regime(-self.q, p, _QUANTILES)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        if abs(self.q) < _NEAR_NORMAL:
            return _at_score(self.q, rng.standard_normal(size))
        k = self.q**-2
        if k >= 1:
            return np.log(rng.standard_gamma(k, size) / k) / self.q
        boosted = np.log(rng.standard_gamma(k + 1, size) / k)  # G itself could underflow
        return (boosted - rng.standard_exponential(size) / k) / self.q


def _by_regime(q: Any, x: Floats, functions: tuple[Any, Any, Any]) -> Floats:
    """Apply the function for Q below, near or above zero."""
    if np.ndim(q) == 0:
        return functions[int(q > -_NEAR_NORMAL) + int(q >= _NEAR_NORMAL)](q, x)
    q, x = np.broadcast_arrays(q, x)
    regime, out = (q > -_NEAR_NORMAL).astype(int) + (q >= _NEAR_NORMAL), np.empty(x.shape)
    for number, function in enumerate(functions):
        chosen = regime == number
        if chosen.any():
            out[chosen] = function(q[chosen], x[chosen])
    return out


def _score(q: Any, w: Floats) -> Floats:
    """The Normal score of w, with an error of the order of Q³."""
    w = np.clip(w, -60, 60)
    y = q * w
    return w * (1 + y * (1 / 6 + y * (1 / 36 + y / 270))) + q / 3 - q * y / 36


def _at_score(q: Any, z: Floats) -> Floats:
    w = z
    for _ in range(6):
        w = w - (_score(q, w) - z) / (1 + q * w / 3)
    return np.where(np.isinf(z), z, w)


def _gamma_tail(q: Any, w: Floats, upper: bool) -> Floats:
    k = 1 / (q * q)
    log_g = q * w + np.log(k)
    tail = (special.gammaincc if upper else special.gammainc)(k, k * np.exp(q * w))
    if not np.any(log_g < _UNDERFLOW):
        return tail
    first_term = k * log_g - special.gammaln(k + 1)
    return np.where(
        log_g < _UNDERFLOW, -np.expm1(first_term) if upper else np.exp(first_term), tail
    )


def _gamma_quantile(q: Any, p: Floats, upper: bool) -> Floats:
    k = 1 / (q * q)
    log_g = np.log((special.gammainccinv if upper else special.gammaincinv)(k, p))
    if np.any(log_g < _UNDERFLOW):
        first_term = ((np.log1p(-p) if upper else np.log(p)) + special.gammaln(k + 1)) / k
        log_g = np.where(log_g < _UNDERFLOW, first_term, log_g)
    return (log_g - np.log(k)) / q


_TAILS = (
    lambda q, w: _gamma_tail(q, w, upper=True),
    lambda q, w: special.ndtr(_score(q, w)),
    lambda q, w: _gamma_tail(q, w, upper=False),
)
_QUANTILES = (
    lambda q, p: _gamma_quantile(q, p, upper=True),
    lambda q, p: _at_score(q, special.ndtri(p)),
    lambda q, p: _gamma_quantile(q, p, upper=False),
)
