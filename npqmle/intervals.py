"""Confidence intervals for the combination's quantiles, calibrated on samples drawn from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from npqmle._native import core
from npqmle._types import Bools, Floats, Ints, Seed
from npqmle.combination import Combination
from npqmle.fits import Fits
from npqmle.inputs import as_floats
from npqmle.measure import Source
from npqmle.resampling import check_resamples, fitted_rows, report_failures, simulated
from npqmle.settings import number_between, one_of

# These were set by simulated coverage: see docs/uncertainty.md.
_LONGEST_ARM = 1.5  # of the pivot's interval, in lengths of the percentile interval
_EXTRAPOLATION = 0.6  # lengthens one family's outer arm for a quantile beyond all the data
_HIDDEN_TAIL = 5.6  # the least outer arm there among several, in inner arms of the percentiles
_INNER_DOUBT = 0.6  # how far their inner limit moves toward that of the order statistics
_SMALL_SAMPLE = 50  # past this size that doubt fades
_DOUBT = (0.05, 0.3)  # the p-values between which the order statistics take over


class ReturnLevel(NamedTuple):
    """A return level's `value` and its limits `low` and `high`, each shaped like the period."""

    value: Any
    low: Any
    high: Any


@dataclass(frozen=True)
class Targets:
    """Quantiles, each given by the probability of its nearer tail, which keeps all its digits."""

    tail: Floats
    upper: Bools
    shape: tuple[int, ...]

    @classmethod
    def of(cls, p: Floats, exceeded: bool = False) -> "Targets":
        flat = p.ravel()
        return cls(np.minimum(flat, 1 - flat), (flat > 0.5) != exceeded, p.shape)

    @property
    def q(self) -> Floats:
        return np.where(self.upper, 1 - self.tail, self.tail)

    @property
    def outlying(self) -> Floats:
        """From 0 at the median to 1 far in either tail."""
        return 1 - 2 * self.tail

    def quantiles(self, law: Combination, tails: Floats) -> Floats:
        return self._in_own_tail(law.ppf, law.isf, tails)

    def tails(self, law: Combination, x: Floats) -> Floats:
        return self._in_own_tail(law.cdf, law.sf, x)

    def _in_own_tail(self, lower: Callable, upper: Callable, at: Floats) -> Floats:
        found = np.empty(at.shape)
        for method, rows in (lower, ~self.upper), (upper, self.upper):
            if rows.any():
                found[rows] = method(at[rows])
        return found

    def shaped(self, values: Floats) -> Any:
        return values.reshape(self.shape)[()]


class Replicates(NamedTuple):
    """What the resamples say about each target, as [target, resample]."""

    pivots: Floats  # the tail probability that the refit gives to the true quantile
    quantiles: Floats  # the refit's own quantile
    shares: Floats  # the share of the resample below that


def probabilities(q: ArrayLike) -> Floats:
    p = as_floats(q, "q")
    if not ((p > 0) & (p < 1)).all():
        raise ValueError(f"q must lie strictly between 0 and 1, not {q!r}")
    return p


def return_targets(period: ArrayLike, events_per_year: float, tail: str) -> Targets:
    rate = number_between("events_per_year", events_per_year, 0, np.inf)
    events = as_floats(period, "period") * rate
    if not ((events > 1) & (events < np.inf)).all():
        raise ValueError(
            f"period must be finite and above {1 / rate:g}, the years from one event to the next, "
            f"not {period!r}"
        )
    return Targets.of(1 / events, exceeded=one_of("tail", tail, ("upper", "lower")) == "upper")


def quantile_limits(
    fits: Fits, targets: Targets, level: float, alternative: str, n_resamples: int, rng: Seed
) -> ReturnLevel:
    """The combination's quantiles with their confidence limits."""
    one_of("alternative", alternative, ("two-sided", "less", "greater"))
    miss = (1 - number_between("level", level, 0, 1)) / (2 if alternative == "two-sided" else 1)
    needed = int(np.ceil(1 / miss - 1 - 1e-6))
    if check_resamples(n_resamples) < needed:
        raise ValueError(f"level={level} needs n_resamples of at least {needed}, not {n_resamples}")
    if not targets.tail.size:
        return ReturnLevel(*np.empty((3, *targets.shape)))
    with np.errstate(all="ignore"):
        value = targets.quantiles(fits.combined(0), targets.tail)
        fits = fits.impartial()
        found = replicate(fits, targets, n_resamples, np.random.default_rng(rng))
        report_failures(found.pivots.shape[1], n_resamples, needed)
        estimate = targets.quantiles(fits.combined(0), targets.tail)
        limits = _model_limits(fits, targets, estimate, found, miss)
        limits = _guarded(fits, targets, estimate, found, miss, limits)
    low, high = np.minimum(limits[0], value), np.maximum(limits[1], value)
    if alternative == "less":
        low = np.full_like(low, -np.inf)
    if alternative == "greater":
        high = np.full_like(high, np.inf)
    return ReturnLevel(*map(targets.shaped, (value, low, high)))


def replicate(
    fits: Fits, targets: Targets, n_resamples: int, rng: np.random.Generator
) -> Replicates:
    """Take the combination for the truth, cut to the support so that every candidate can refit."""
    truth = replace(fits.combined(0), cut=True)
    x = targets.quantiles(truth, targets.tail)
    # A quantile inside an atom keeps its depth there, and moves as the atom's share does.
    on_atom = np.isin(x, truth.bounds[truth.atoms > 0])
    x = np.where(on_atom, np.clip(x, *np.nextafter(truth.bounds, truth.bounds[::-1])), x)
    depth = np.where(on_atom, targets.tail - targets.tails(truth, x), 0)
    parts = [np.empty((3, x.size, 0))]
    for batch in simulated(fits, truth, fits.plan, n_resamples, rng):
        for rows, law in batch.combinations(fitted_rows(batch), x.size):
            across = np.ones(rows.size)
            pivots = np.clip(targets.tails(law, np.outer(x, across)) + depth[:, None], 0, 1)
            quantiles = targets.quantiles(law, np.outer(targets.tail, across))
            parts.append(np.array([pivots, quantiles, _shares(batch.source, rows, quantiles)]))
    table = np.concatenate(parts, axis=2)
    return Replicates(*table[..., ~np.isnan(table).any(axis=(0, 1))])


def _extremes(replicates: Floats, miss: float) -> Floats:
    """The order statistics that a further replicate falls below, and above, with chance `miss`."""
    ranked = np.sort(replicates)
    rank = max(int(miss * (ranked.shape[1] + 1) + 1e-6), 1)
    return ranked[:, [rank - 1, -rank]]


def _model_limits(
    fits: Fits, targets: Targets, estimate: Floats, found: Replicates, miss: float
) -> Floats:
    """[side, target]. The pivot is exact for one location-scale family.

    Where the tail's shape is uncertain too, it falls short on the side away from the median.
    """
    outward, bound = np.where(targets.upper, 1, -1), fits.bounds(0)[targets.upper.astype(int)]
    pivots, percentiles = _extremes(found.pivots, miss), _extremes(found.quantiles, miss).T
    outer, inner = targets.quantiles(fits.combined(0), pivots).T
    longest = _LONGEST_ARM * np.ptp(percentiles, axis=0)
    inner = np.clip(inner, estimate - longest, estimate + longest)
    # Toward a bound that the fits respect, lengths are taken in the log of the distance to it.
    room = outward * (bound - estimate)
    bounded = np.isfinite(bound) & (outward * (bound - [outer, *percentiles]) >= 0).all(axis=0)

    def reach(x: Floats) -> Floats:
        return np.where(bounded, np.log(room / np.abs(bound - x)), outward * (x - estimate))

    near, far = np.sort(reach(percentiles), axis=0)
    # Refits whose support ends short of the truth give a pivot of 0, which sets no limit at all.
    arm = np.where(pivots[:, 0] > 0, reach(outer), np.inf)
    arm = np.fmin(arm, _LONGEST_ARM * (far - near))
    arm = _toward(arm, np.maximum(arm, far), targets.outlying).clip(min=0)
    unseen = _unseen(fits, targets)
    if len(fits.plan.slate.keys) > 1:  # heavy tails often give a small sample that looks light
        arm = np.maximum(arm, -near * _HIDDEN_TAIL * unseen)
    else:
        arm *= 1 + _EXTRAPOLATION * unseen
    outer = np.where(bounded, bound - outward * room * np.exp(-arm), estimate + outward * arm)
    return np.sort([inner, estimate, np.where(room == 0, estimate, outer)], axis=0)[[0, -1]]


def _guarded(
    fits: Fits, targets: Targets, estimate: Floats, found: Replicates, miss: float, limits: Floats
) -> Floats:
    """Widen to the distribution-free interval where the data contradict the fitted quantile."""
    observed = _shares(fits.source, np.zeros(1, np.int64), estimate[:, None])
    rarer = np.minimum(
        (found.shares >= observed - 1e-12).mean(axis=1),
        (found.shares <= observed + 1e-12).mean(axis=1),
    )
    free = _order_limits(fits, targets.q, miss)
    widest = np.array([np.minimum(limits[0], free[0]), np.maximum(limits[1], free[1])])
    # A few far values draw a flexible fit's whole tail out. Coarse cells cannot tell how far.
    if len(fits.plan.slate.keys) > 1 and not fits.facts[0, core.STEP]:
        doubt = _INNER_DOUBT * targets.outlying * (1 - _unseen(fits, targets))
        doubt *= np.cbrt(min(1, _SMALL_SAMPLE / _size(fits)))
        limits = _toward(limits, widest, doubt * [targets.upper, ~targets.upper])
    return _toward(limits, widest, np.interp(2 * rarer, _DOUBT, (1, 0)))


def _unseen(fits: Fits, targets: Targets) -> Floats:
    """The chance that no observation lies as far out as each target."""
    return np.exp(_size(fits) * np.log1p(-targets.tail))


def _toward(start: Floats, end: Floats, share: Floats) -> Floats:
    return np.where(np.isfinite(start) & (share > 0), start + share * (end - start), start)


def _size(fits: Fits) -> float:
    """The number of equally weighted observations that the samples are worth."""
    return float(fits.source.pool**2 / (1 / fits.source.samples.n).sum())


def _order_limits(fits: Fits, q: Floats, miss: float) -> Floats:
    """Fractional order statistics: the rank of a quantile has a Beta law, whatever the truth."""
    n, (values, shares) = _size(fits), fits.source.samples.together()
    levels = special.betaincinv((n + 1) * q, (n + 1) * (1 - q), [[miss], [1 - miss]])
    levels = ((n + 1) * levels - 0.5) / n
    limits = np.interp(levels, np.cumsum(shares) - shares / 2, values)
    low, high, on_low, on_high = fits.facts[0, [core.LOW, core.HIGH, core.ATOM_LOW, core.ATOM_HIGH]]
    limits[(on_low > 0) & (levels < on_low)] = low
    limits[(on_high > 0) & (levels > 1 - on_high)] = high
    return limits


def _shares(source: Source, rows: Ints, x: Floats) -> Floats:
    """The empirical cdf at x[point, row]; interpolated, so that ties and cells leave no steps."""
    samples, shares = source.samples, np.zeros(x.shape)
    offsets, n = samples.offsets.tolist(), samples.n * source.pool
    passed = np.r_[0, np.cumsum(samples.counts)]
    middles = passed[1:] - samples.counts / 2
    for column, row in enumerate(rows.tolist()):
        for sample in range(row * source.pool, (row + 1) * source.pool):
            start, stop = offsets[sample], offsets[sample + 1]
            knots = samples.values[start:stop], middles[start:stop]
            reached = np.interp(x[:, column], *knots, passed[start], passed[stop])
            shares[:, column] += (reached - passed[start]) / n[sample]
    return shares
