"""The standard laws that the built-in families shift, scale and transform, from scipy.special."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.candidates.base import Reflection


def _uniform(size: int, rng: np.random.Generator) -> Floats:
    """Strictly between 0 and 1."""
    u = rng.random(size)
    return np.maximum(u, 2.0**-54, out=u)


class Standard:
    """A symmetric law needs only `cdf` and `ppf`. Without `exact`, quantiles are only a start."""

    exact = True
    kinked = False

    def cdf(self, w: Floats) -> Floats:
        raise NotImplementedError

    def sf(self, w: Floats) -> Floats:
        return self.cdf(-w)

    def ppf(self, p: Floats) -> Floats:
        raise NotImplementedError

    def isf(self, p: Floats) -> Floats:
        return -self.ppf(p)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self.isf(_uniform(size, rng))

    def magnitudes(self, size: int, rng: np.random.Generator) -> Floats:
        """Draws without their signs."""
        return np.abs(self.rvs(size, rng))


class Normal(Standard):
    def cdf(self, w: Floats) -> Floats:
        return special.ndtr(w)

    def ppf(self, p: Floats) -> Floats:
        return special.ndtri(p)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return rng.standard_normal(size)


class HalfNormal(Standard):
    def cdf(self, w: Floats) -> Floats:
        return special.erf(w * 0.5**0.5)

    def sf(self, w: Floats) -> Floats:
        return special.erfc(w * 0.5**0.5)

    def ppf(self, p: Floats) -> Floats:
        return special.erfinv(p) * 2**0.5

    def isf(self, p: Floats) -> Floats:
        return np.abs(special.ndtri(p / 2))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return np.abs(rng.standard_normal(size))


class Logistic(Standard):
    def cdf(self, w: Floats) -> Floats:
        return special.expit(w)

    def ppf(self, p: Floats) -> Floats:
        return np.log(p / (1 - p))


class ByHazard(Standard):
    """A law given by its cumulative hazard and that function's inverse."""

    def hazard(self, w: Floats) -> Floats:
        raise NotImplementedError

    def at_hazard(self, hazard: Floats) -> Floats:
        raise NotImplementedError

    def cdf(self, w: Floats) -> Floats:
        return -np.expm1(-self.hazard(w))

    def sf(self, w: Floats) -> Floats:
        return np.exp(-self.hazard(w))

    def ppf(self, p: Floats) -> Floats:
        return self.at_hazard(-np.log1p(-p))

    def isf(self, p: Floats) -> Floats:
        return self.at_hazard(0.0 - np.log(p))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self.at_hazard(rng.standard_exponential(size))


class Exponential(ByHazard):
    def hazard(self, w: Floats) -> Floats:
        return np.maximum(w, 0)

    def at_hazard(self, hazard: Floats) -> Floats:
        return hazard


class GumbelMin(ByHazard):
    def hazard(self, w: Floats) -> Floats:
        return np.exp(w)

    def at_hazard(self, hazard: Floats) -> Floats:
        return np.log(hazard)


@dataclass
class Burr(ByHazard):
    k: Any

    def hazard(self, w: Floats) -> Floats:
        v = w - np.log(self.k)
        return self.k * (np.maximum(v, 0) + np.log1p(np.exp(-np.abs(v))))

    def at_hazard(self, hazard: Floats) -> Floats:
        return hazard / self.k + np.log(-self.k * np.expm1(-hazard / self.k))


@dataclass
class Gompertz(ByHazard):
    beta: Any

    def hazard(self, w: Floats) -> Floats:
        growth = self.beta * np.maximum(w, 0)
        return np.exp(growth - self.beta) * np.expm1(-growth) / np.expm1(-self.beta)

    def at_hazard(self, hazard: Floats) -> Floats:
        return np.log1p(hazard * np.expm1(self.beta)) / self.beta


@dataclass
class Flipped(Reflection, Standard):
    """The law of -w."""

    law: Standard


class Laplace(Standard):
    kinked = True

    def cdf(self, w: Floats) -> Floats:
        tail = np.exp(-np.abs(w)) / 2
        return np.where(w < 0, tail, 1 - tail)

    def ppf(self, p: Floats) -> Floats:
        return np.copysign(np.log(2 * np.minimum(p, 1 - p)), p - 0.5)

    def magnitudes(self, size: int, rng: np.random.Generator) -> Floats:
        return rng.standard_exponential(size)


@dataclass
class Student(Standard):
    df: Any

    def cdf(self, w: Floats) -> Floats:
        return special.stdtr(self.df, w)

    def ppf(self, p: Floats) -> Floats:
        # Far out, where stdtrit is unreliable, the tail is a pure power.
        tail, df = np.minimum(p, 1 - p), self.df
        far = np.sqrt(df) * np.exp(-(np.log(tail * df) + special.betaln(df / 2, 0.5)) / df)
        return np.where(far > 1e9, np.copysign(far, p - 0.5), special.stdtrit(df, p))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return rng.standard_t(self.df, size)


class Cauchy(Standard):
    def cdf(self, w: Floats) -> Floats:
        return np.arctan2(1, -w) / np.pi

    def ppf(self, p: Floats) -> Floats:
        return np.copysign(1 / np.tan(np.pi * np.minimum(p, 1 - p)), p - 0.5)


@dataclass
class TwoPiece(Standard):
    """A symmetric law times `scale`, `stretch` times as wide on the right and as narrow left."""

    law: Standard
    stretch: Any
    scale: Any = 1.0
    kinked = True

    def cdf(self, w: Floats) -> Floats:
        left = 1 / (1 + self.stretch**2)
        tail = 2 * self.law.cdf(np.where(w < 0, w * self.stretch, -w / self.stretch) / self.scale)
        return np.where(w < 0, left * tail, 1 - (1 - left) * tail)

    def sf(self, w: Floats) -> Floats:
        return TwoPiece(self.law, 1 / self.stretch, self.scale).cdf(-w)

    def ppf(self, p: Floats) -> Floats:
        left = 1 / (1 + self.stretch**2)
        w = self.law.ppf(np.where(p < left, p / left, (1 - p) / (1 - left)) / 2)
        return self.scale * np.where(p < left, w / self.stretch, -w * self.stretch)

    def isf(self, p: Floats) -> Floats:
        return -TwoPiece(self.law, 1 / self.stretch, self.scale).ppf(p)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        right = rng.random(size) > 1 / (1 + self.stretch**2)
        sides = self.scale * np.array([-1 / self.stretch, self.stretch])
        return self.law.magnitudes(size, rng) * sides.take(right.view(np.uint8))


@dataclass
class Power(Standard):
    """Density proportional to exp(-r |w|^(1/r))."""

    r: Any
    kinked = True

    def cdf(self, w: Floats) -> Floats:
        tail = special.gammaincc(self.r, self.r * np.abs(w) ** (1 / self.r)) / 2
        return np.where(w < 0, tail, 1 - tail)

    def ppf(self, p: Floats) -> Floats:
        size = (special.gammainccinv(self.r, 2 * np.minimum(p, 1 - p)) / self.r) ** self.r
        return np.copysign(size, p - 0.5)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return (rng.standard_gamma(1 + self.r, size) / self.r) ** self.r * rng.uniform(-1, 1, size)


@dataclass
class Johnson(Standard):
    """(sinh(a z + b) - sinh b) / (a cosh b) for a Normal z."""

    a: Any
    b: Any

    def _score(self, w: Floats) -> Floats:
        return (np.arcsinh(np.sinh(self.b) + w * (self.a * np.cosh(self.b))) - self.b) / self.a

    def _at_score(self, z: Floats) -> Floats:
        return (np.sinh(self.a * z + self.b) - np.sinh(self.b)) / (self.a * np.cosh(self.b))

    def cdf(self, w: Floats) -> Floats:
        return special.ndtr(self._score(w))

    def sf(self, w: Floats) -> Floats:
        return special.ndtr(-self._score(w))

    def ppf(self, p: Floats) -> Floats:
        return self._at_score(special.ndtri(p))

    def isf(self, p: Floats) -> Floats:
        return self._at_score(-special.ndtri(p))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self._at_score(rng.standard_normal(size))


@dataclass
class SinhNormal(Standard):
    """Birnbaum-Saunders in log x."""

    sigma: Any

    def cdf(self, w: Floats) -> Floats:
        return special.ndtr(2 / self.sigma * np.sinh(self.sigma / 2 * w))

    def _from_normal(self, z: Floats) -> Floats:
        return 2 / self.sigma * np.arcsinh(self.sigma / 2 * z)

    def ppf(self, p: Floats) -> Floats:
        return self._from_normal(special.ndtri(p))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self._from_normal(rng.standard_normal(size))


@dataclass
class InverseGaussian(SinhNormal):
    """In log x, where it is Birnbaum-Saunders with a correction."""

    exact = False

    def _excess(self, w: Floats) -> Floats:
        half, scale = self.sigma / 2 * w, np.sqrt(2) / self.sigma
        return np.exp(-((scale * np.sinh(half)) ** 2)) * special.erfcx(scale * np.cosh(half)) / 2

    def cdf(self, w: Floats) -> Floats:
        return super().cdf(w) + self._excess(w)

    def sf(self, w: Floats) -> Floats:
        return np.maximum(super().cdf(-w) - self._excess(w), 0)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        w = np.abs(super().rvs(size, rng))
        return np.where(rng.random(size) < special.expit(self.sigma * w), -w, w)


@dataclass
class SkewNormal(Normal):
    """With mean 0 and sd 1."""

    alpha: Any
    exact = False

    @cached_property
    def shift(self) -> Any:
        return np.sqrt(2 / np.pi) * self.alpha / np.hypot(1, self.alpha)

    def cdf(self, w: Floats) -> Floats:
        return _skew_cdf(w * (1 - self.shift**2) ** 0.5 + self.shift, self.alpha)

    def sf(self, w: Floats) -> Floats:
        return _skew_cdf(-w * (1 - self.shift**2) ** 0.5 - self.shift, -self.alpha)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        folded, plain = np.abs(rng.standard_normal(size)), rng.standard_normal(size)
        z = (self.alpha * folded + plain) / np.hypot(1, self.alpha)
        return (z - self.shift) / np.sqrt(1 - self.shift**2)


def _skew_cdf(z: Floats, alpha: Any) -> Floats:
    p = special.ndtr(z) - 2 * special.owens_t(z, alpha)
    short = (z < 0) & (alpha * z < -3)  # the difference above has cancelled
    if np.count_nonzero(short):
        p, (z, alpha) = np.array(p), np.broadcast_arrays(z, alpha)
        p[short] = _short_tail(z[short, None], alpha[short, None])
    return np.minimum(p, 1)


@cache
def _laguerre_rule() -> tuple[Floats, Floats]:
    return np.polynomial.laguerre.laggauss(24)


def _short_tail(z: Floats, alpha: Floats) -> Floats:
    """The integral of exp(-z²(1 + t²)/2) / (π(1 + t²)) from α up, by Gauss-Laguerre."""
    nodes, weights = _laguerre_rule()
    t2 = alpha**2 + 2 * nodes / z**2
    return (
        (np.exp(-(z**2) * (1 + alpha**2) / 2) / (z**2 * np.sqrt(t2) * (1 + t2))) @ weights / np.pi
    )


@dataclass
class ExGaussian(Normal):
    """A Normal plus k times an exponential, with mean 0 and sd 1."""

    k: Any
    exact = False

    def _terms(self, w: Floats) -> tuple[Floats, Floats]:
        z = w * np.hypot(1, self.k) + self.k
        delayed = np.exp(0.5 / self.k**2 - z / self.k + special.log_ndtr(z - 1 / self.k))
        return z, np.where(z < -40, 0, delayed)

    def cdf(self, w: Floats) -> Floats:
        z, delayed = self._terms(w)
        return np.maximum(special.ndtr(z) - delayed, 0)

    def sf(self, w: Floats) -> Floats:
        z, delayed = self._terms(w)
        return special.ndtr(-z) + delayed

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        z = rng.standard_normal(size) + self.k * (rng.standard_exponential(size) - 1)
        return z / np.hypot(1, self.k)


@dataclass
class InLogits(Standard):
    """A law of p on (0, 1), with w = (logit p - loc) / scale."""

    a: Any
    b: Any
    loc: Any
    scale: Any

    def _logit(self, w: Floats) -> Floats:
        return self.loc + self.scale * w

    def _standard(self, logit: Floats) -> Floats:
        return (logit - self.loc) / self.scale


class Beta(InLogits):
    def cdf(self, w: Floats) -> Floats:
        return special.betainc(self.a, self.b, special.expit(self._logit(w)))

    def sf(self, w: Floats) -> Floats:
        logit = self._logit(w)
        above = special.betainc(self.b, self.a, special.expit(-logit))
        # Near 0, 1 - p has lost p's digits.
        return (
            np.where(logit < -8, self._sf_near_zero(logit), above) if np.any(logit < -8) else above
        )

    def _sf_near_zero(self, logit: Floats) -> Floats:
        return special.betaincc(self.a, self.b, special.expit(logit))

    def ppf(self, p: Floats) -> Floats:
        return self._standard(special.logit(special.betaincinv(self.a, self.b, p)))

    def isf(self, p: Floats) -> Floats:
        return self._standard(special.logit(special.betainccinv(self.a, self.b, p)))

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        p = rng.beta(self.a, self.b, size)
        return self._standard(np.log(p / (1 - p)))


def _log1mexp(v: Floats) -> Floats:
    return np.where(v < -1, np.log1p(-np.exp(v)), np.log(-np.expm1(v)))


class Kumaraswamy(InLogits, ByHazard):
    def hazard(self, w: Floats) -> Floats:
        return -self.b * _log1mexp(self.a * special.log_expit(self._logit(w)))

    def at_hazard(self, hazard: Floats) -> Floats:
        log_p = _log1mexp(-hazard / self.b) / self.a
        return self._standard(log_p - _log1mexp(log_p))
