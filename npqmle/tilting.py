"""Moment generating functions: the tails decide whether one exists, and only then is it summed."""

from functools import cached_property

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.candidates.base import Law
from npqmle.candidates.integrated import Integral
from npqmle.combination import Combination

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_TAIL_LADDER = 2.0 ** np.arange(200)  # distances, in interquartile ranges
_PEAK_LADDER = 2.0 ** np.arange(-40, 60)
_UNDERFLOW = -700  # from here down, a log-density may be the logarithm of a density that underflows
_AT_RATE = 1e-12  # a rate is known to rounding, so a t this close counts as on it


def decay_rate(log_f: Floats, distances: Floats) -> float:
    """λ if a tail falls as exp(-λ·distance); 0 if it falls more slowly, and infinity if faster.

    Each distance is twice the last.
    """
    log_f = log_f - log_f[0]
    usable = int(np.logical_and.accumulate(np.isfinite(log_f)).sum())
    if usable < 5:
        return np.inf
    if usable < log_f.size and log_f[usable] == -np.inf:
        if log_f[usable - 1] > _UNDERFLOW / 3:  # an exponential needs longer to underflow
            return np.inf
        usable -= int(log_f[usable - 1] < _UNDERFLOW)
    first, second, last = (-np.diff(log_f[:usable]) / np.diff(distances[:usable]))[-3:]
    if abs(last - second) <= 1e-9 * last:
        return float(last)
    # The slopes of a stretched exponential, or of a power times an exponential, are geometric.
    ratio = (last - second) / (second - first)
    if not ratio < 1:
        return np.inf if last > second else 0.0
    limit = last + (last - second) * ratio / (1 - ratio)
    return float(limit) if limit > last / 2 else 0.0


class Part:
    """One smooth component of a combination, inside the combination's window."""

    def __init__(self, law: Law, weight: float, window: tuple[float, float]) -> None:
        self.law, self.weight = law, weight
        low, lower, self.median, upper, high = law.ppf(np.linspace(0, 1, 5)).tolist()
        self.ends, self.unit = (max(low, window[0]), min(high, window[1])), upper - lower

    def _logpdf(self, x: Floats) -> Floats:
        values = self.law.logpdf(x)
        return np.where(values < np.inf, values, -np.inf)  # a pole is a single point

    def rate(self, side: int) -> float:
        """The decay rate of the lower (0) or the upper (1) tail."""
        if np.isfinite(self.ends[side]):
            return np.inf
        if self.law.tail_indices()[side] < np.inf:
            return 0.0
        distances = self.unit * _TAIL_LADDER
        return decay_rate(self.law.logpdf(self.median + (2 * side - 1) * distances), distances)

    @cached_property
    def _inner(self) -> Floats:
        """The ends, less a sliver in which floating point could not resolve a pole."""
        ends = np.array(self.ends)
        slivers = np.maximum(1e-14 * self.unit, 1e-12 * np.abs(ends))
        return np.where(np.isfinite(ends), ends + slivers * [1, -1], ends)

    @cached_property
    def _slivers(self) -> tuple[Floats, Floats]:
        """Their places and log-probabilities."""
        x, masses = [], []
        for end, inner, tail in zip(
            self.ends, self._inner, (self.law.cdf, self.law.sf), strict=True
        ):
            if np.isfinite(end):
                x.append(end)
                masses.append(np.ptp(tail(np.array([end, inner]))))
        return np.array(x), np.log(masses)

    @cached_property
    def _edges(self) -> Floats:
        """Panels that resolve the density itself, with its kinks and peaks."""
        low, high = self._inner
        return Integral(self._logpdf, (low, high), [self.median]).edges

    def _tilted_edges(self, t: float) -> Floats:
        """Those, and panels around the peak of exp(tx)·f(x), which may lie very far out."""
        reach = abs(np.clip(self.median, *self._inner) - self.median) + self.unit * _PEAK_LADDER[-1]
        edges = x = self._edges[np.sign(t) * (self._edges - self.median) <= reach]
        for _ in range(10):
            peak = int(np.nanargmax(t * (x - self.median) + self._logpdf(x)))
            x = np.linspace(x[max(peak - 1, 0)], x[min(peak + 1, x.size - 1)], 33)
        around = x[16] + self.unit * np.r_[-_PEAK_LADDER, _PEAK_LADDER]
        return np.union1d(edges, np.clip(around, edges[0], edges[-1]))

    def nodes(self, t: float) -> tuple[Floats, Floats]:
        """Nodes and log-probabilities that integrate exp(tx)."""
        edges = self._tilted_edges(t)
        half = np.diff(edges)[:, None] / 2
        x = (edges[:-1, None] + half * (1 + _POINTS)).ravel()
        log_f = self._logpdf(x)
        log_masses = log_f + np.log(half * _WEIGHTS).ravel()
        kept = log_masses > -np.inf
        x, log_f, log_masses = x[kept], log_f[kept], log_masses[kept]
        tilted, outermost = log_masses + t * (x - self.median), -1 if t > 0 else 0
        underflows = x.size and log_f[outermost] + np.log(self.unit) < _UNDERFLOW + 100
        if underflows and np.isinf(self.ends[outermost]) and tilted[outermost] > tilted.max() - 25:
            raise ValueError(
                f"the moment generating function at {t:g} exists, but depends on a part of the "
                "tail where this distribution's log-density cannot be computed"
            )
        at, log_slivers = self._slivers
        return np.r_[x, at], np.r_[log_masses, log_slivers] + np.log(self.weight)


class Tilting:
    """A distribution under the weight exp(tx). Callers silence floating-point warnings."""

    def __init__(self, whole: Combination) -> None:
        factor = float(whole.factor)
        parts = (Part(law, share * factor, whole.window) for share, law in whole.law.parts())
        self.parts = [part for part in parts if part.ends[0] < part.ends[1]]
        self.atoms = whole.point_masses()

    @cached_property
    def limits(self) -> tuple[float, float]:
        """The moment generating function is finite strictly between these, and at 0."""
        lower, upper = (min(part.rate(side) for part in self.parts) for side in (0, 1))
        return -lower * (1 - _AT_RATE), upper * (1 - _AT_RATE)

    def _terms(self, t: float) -> tuple[Floats, Floats]:
        pieces = [part.nodes(t) for part in self.parts]
        pieces.append((np.array(list(self.atoms)), np.log(list(self.atoms.values()))))
        x, log_masses = map(np.concatenate, zip(*pieces, strict=True))
        return x, log_masses + t * x

    def log_mgf(self, t: float) -> float:
        """log E exp(tX)."""
        if t == 0:
            return 0.0
        if not self.limits[0] < t < self.limits[1]:
            return np.inf
        return float(special.logsumexp(self._terms(t)[1]))

    def mean(self, t: float) -> float:
        """The derivative of `log_mgf`, at a t strictly between the limits."""
        x, terms = self._terms(t)
        return float(special.softmax(terms) @ x)
