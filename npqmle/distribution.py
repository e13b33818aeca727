"""A fitted law as users see it: the methods of a frozen scipy.stats distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npqmle._types import Floats, Seed
from npqmle.combination import Combination
from npqmle.inputs import as_floats
from npqmle.integration import expectation, mean_and_sd

_BLOCK = 1 << 15  # points taken at a time, so that the steps between them stay in the cache


def at_points(method: Callable[[Floats], Floats], x: ArrayLike) -> Any:
    """Apply a law's method. The last axis of a table is a batch's rows, so it is never divided."""
    points = as_floats(x, "x")
    with np.errstate(all="ignore"):
        if points.size <= _BLOCK:
            return np.asarray(method(points))[()]
        found, step = np.empty(points.shape), max(_BLOCK // points[0].size, 1)
        for start in range(0, len(points), step):
            found[start : start + step] = method(points[start : start + step])
    return found


def at_probabilities(method: Callable[[Floats], Floats], q: ArrayLike) -> Any:
    p = as_floats(q, "q")
    if p.size and not (p.min() >= 0 and p.max() <= 1):
        p = np.where((p >= 0) & (p <= 1), p, np.nan)
    return at_points(method, p)


def _log_tail(tail: Floats, rest: Floats) -> Floats:
    return np.where(tail < 0.5, np.log(tail), np.log1p(-rest))


@dataclass(frozen=True, eq=False, repr=False)
class Distribution:
    """A fitted distribution. Its methods broadcast, and a probability outside [0, 1] gives NaN.

    Where the data have an atom on a bound, `pdf` and `logpdf` are the continuous part; all the
    other methods include the atom.
    """

    _law: Combination

    @property
    def atoms(self) -> dict[float, float]:
        """The probability of each bound that holds an atom."""
        return self._law.point_masses()

    def logpdf(self, x: ArrayLike) -> Any:
        """The logarithm of the density."""
        return at_points(self._law.logpdf, x)

    def pdf(self, x: ArrayLike) -> Any:
        """The density."""
        return at_points(lambda x: np.exp(self._law.logpdf(x)), x)

    def cdf(self, x: ArrayLike) -> Any:
        """P(X ≤ x)."""
        return at_points(self._law.cdf, x)

    def sf(self, x: ArrayLike) -> Any:
        """P(X > x), accurate far into the upper tail."""
        return at_points(self._law.sf, x)

    def logcdf(self, x: ArrayLike) -> Any:
        """The logarithm of `cdf`."""
        return at_points(lambda x: _log_tail(self._law.cdf(x), self._law.sf(x)), x)

    def logsf(self, x: ArrayLike) -> Any:
        """The logarithm of `sf`."""
        return at_points(lambda x: _log_tail(self._law.sf(x), self._law.cdf(x)), x)

    def ppf(self, q: ArrayLike) -> Any:
        """The quantile function, the inverse of `cdf`."""
        return at_probabilities(self._law.ppf, q)

    def isf(self, q: ArrayLike) -> Any:
        """The value that is exceeded with probability `q`."""
        return at_probabilities(self._law.isf, q)

    def rvs(self, size: int | tuple[int, ...] | None = None, rng: Seed = None) -> Any:
        """Random draws.

        Parameters
        ----------
        size : int or tuple of int, optional
            The shape of the output; one number by default.
        rng : int or numpy.random.Generator, optional
            The seed or generator.
        """
        draws, generator = np.empty(() if size is None else size), np.random.default_rng(rng)
        flat = draws.reshape(-1)
        with np.errstate(all="ignore"):
            for start in range(0, flat.size, _BLOCK):
                block = flat[start : start + _BLOCK]
                block[:] = self._law.rvs(block.size, generator)
        return draws[()]

    @cached_property
    def _mean_and_sd(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            return mean_and_sd(self._law)

    def mean(self) -> float:
        """The mean: infinite if one tail is too heavy for it, and NaN if both are."""
        return self._mean_and_sd[0]

    def std(self) -> float:
        """The standard deviation, which may be infinite."""
        return self._mean_and_sd[1]

    def var(self) -> float:
        """The variance, which may be infinite."""
        return self.std() * self.std()

    def median(self) -> float:
        """The median."""
        return float(self.ppf(0.5))

    def interval(self, confidence: ArrayLike) -> tuple[Any, Any]:
        """The central interval that holds this share of the probability."""
        share = as_floats(confidence, "confidence")
        if ((share < 0) | (share > 1)).any():
            raise ValueError(f"confidence must lie between 0 and 1, not {share}")
        return self.ppf((1 - share) / 2), self.isf((1 - share) / 2)

    def support(self) -> tuple[float, float]:
        """The smallest and the largest possible value."""
        ends = [*self.ppf([0, 1]).tolist(), *self.atoms]
        return min(ends), max(ends)

    def expect(
        self,
        func: Callable[[float], float] | None = None,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
    ) -> float:
        """The expectation of a function.

        Parameters
        ----------
        func : callable, optional
            Takes one number; the identity by default.
        lb, ub : float, optional
            Count only the values from `lb` to `ub`.
        conditional : bool
            Divide by the probability of that range.

        Returns
        -------
        float
            Infinite where the integral diverges in a tail, and NaN if both tails pull apart.
        """
        low, high = -np.inf if lb is None else lb, np.inf if ub is None else ub
        with np.errstate(all="ignore"):
            lower, upper = self._law.tail_indices()
            ends = [
                end for end, index in ((low, lower), (high, upper)) if np.isinf(end) and index <= 1
            ]
            if func is None and (ends or (lb is None and ub is None)):
                return float(sum(ends)) if ends else self.mean()
            total = expectation(self._law, func or float, low, high)
            if not conditional:
                return total
            return float(np.divide(total, expectation(self._law, lambda _: 1.0, low, high)))

    def to_scipy(self) -> Any:
        """The same distribution as a frozen scipy.stats one.

        Returns
        -------
        frozen scipy.stats distribution
            SciPy's own family where it has one, and otherwise an ``rv_continuous`` adapter.
        """
        from npqmle.scipy_adapter import Adapter

        with np.errstate(all="ignore"):
            own = self._law.law.to_scipy() if self._law.is_plain else None
        low, high = self.support()
        # SciPy takes the cdf for 0 at its lower end, so an atom there must lie inside.
        low = np.nextafter(low, -np.inf) if low in self.atoms else low
        return own or Adapter(Distribution(self._law), a=low, b=high, name="npqmle")()

    def __repr__(self) -> str:
        return f"<Distribution: mean {self.mean():.6g}, sd {self.std():.6g}>"
