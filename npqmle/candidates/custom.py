"""A candidate made from a user's own log-density."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from npqmle._types import Floats, Ints
from npqmle.candidates.base import Estimate, FitError, Law, Nodes, SearchedFamily
from npqmle.candidates.custom_search import minimise
from npqmle.candidates.integrated import Integral
from npqmle.candidates.searched import Interval, check_fit, cross_entropy, tolerance
from npqmle.search import quietly

NORMALISED_WITHIN = 1e-3


def custom_family(
    name: str,
    logpdf: Callable[..., Any],
    start: Mapping[str, float],
    *,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    support: tuple[float, float] = (-math.inf, math.inf),
) -> SearchedFamily:
    """Make a candidate from your own log-density.

    Its cdf, quantiles and draws come from numerical integration. It is listed as failed if its
    density does not integrate to 1, or if `logpdf` raises an exception.

    Parameters
    ----------
    name : str
        The name under which results list the candidate.
    logpdf : callable
        ``logpdf(x, **params)``: the log of a normalised density, at a 1-d array of points inside
        `support` and scalar parameters. It may return ``-inf`` where the density is zero and NaN
        for invalid parameters. Results can be pickled if this function can.
    start : dict
        Each parameter's starting value, at which the density is positive at all the data.
    bounds : dict, optional
        ``(low, high)`` for the parameters that are limited; either end may be infinite. Starting
        values lie strictly between them.
    support : (float, float), optional
        The interval outside which the density is zero; the real line by default.

    Returns
    -------
    Family
        A candidate for `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> def lindley(x, theta):
    ...     return 2 * np.log(theta) - np.log1p(theta) + np.log1p(x) - theta * x
    >>> custom_family(
    ...     "lindley", lindley, {"theta": 1}, bounds={"theta": (0, np.inf)}, support=(0, np.inf)
    ... )
    <family lindley: theta; positive support>
    """
    if not isinstance(name, str) or not name:
        raise TypeError(f"name must be a non-empty string, not {name!r}")
    if not callable(logpdf):
        raise TypeError(f"logpdf must be a function, not {logpdf!r}")
    bounds = {} if bounds is None else bounds
    for label, given in ("start", start), ("bounds", bounds):
        if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
            raise TypeError(f"{label} must be a dict keyed by parameter name, not {given!r}")
    for key in bounds:
        if key not in start:
            raise ValueError(f"bounds names {key!r}, which is not in start")
    ranges = tuple(
        _interval(bounds.get(key, (-math.inf, math.inf)), f"the bounds of {key}") for key in start
    )
    for (key, value), (low, high) in zip(start.items(), ranges, strict=True):
        if not isinstance(value, Real):
            raise TypeError(f"the start of {key} must be a number, not {value!r}")
        if not low < value < high:
            raise ValueError(
                f"the start of {key} must lie strictly between {low:g} and {high:g}, not at {value}"
            )
    values = tuple(map(float, start.values()))
    return CustomFamily(name, tuple(start), logpdf, values, ranges, _interval(support, "support"))


def _interval(pair: Any, label: str) -> Interval:
    try:
        low, high = map(float, pair)
    except (TypeError, ValueError):
        raise TypeError(f"{label} must be two numbers, (low, high), not {pair!r}") from None
    if not low < high:
        raise ValueError(f"{label} must have low < high, not {pair!r}")
    return Interval(low, high)


@dataclass(repr=False)
class CustomFamily(SearchedFamily):
    """What `custom_family` returns."""

    name: str
    parameters: tuple[str, ...]
    function: Callable[..., Any]
    start: tuple[float, ...]
    ranges: tuple[Interval, ...]
    domain: Interval

    def __post_init__(self) -> None:
        self.fixed = {}
        if math.isfinite(self.domain.low):
            self.support, self.threshold = "positive", self.domain.low
        if math.isfinite(self.domain.high):
            self.ceiling = self.domain.high

    def __hash__(self) -> int:
        return hash((self.name, self.parameters, self.start))

    def logpdf(self, x: Floats, params: Floats | tuple[float, ...]) -> Floats:
        """The user's function at one vector of parameters, and -inf outside the support."""
        inside = (self.domain.low <= x) & (x <= self.domain.high) & np.isfinite(x)
        values, points = np.where(np.isnan(x), np.nan, -np.inf), x[inside]
        if not points.size:
            return values
        named = dict(zip(self.parameters, np.array(params), strict=True))
        try:
            returned = np.asarray(self.function(points, **named), dtype=float)
        except OverflowError:  # what the math module makes of a far-out trial
            returned = np.array(np.nan)
        except Exception as error:
            raise FitError(f"its logpdf raised {type(error).__name__}: {error}") from error
        if returned.shape not in (points.shape, ()):
            raise FitError(f"its logpdf returned shape {returned.shape} for {points.size} points")
        values[inside] = returned
        return values

    def law(self, params: Floats, low: Floats | float, high: Floats | float) -> Law:
        return CustomLaw(self, np.asarray(params, dtype=float))

    def estimate(self, nodes: Nodes) -> Estimate:
        low, high = self.domain
        if nodes.x[0] < low or nodes.x[-1] > high:
            raise FitError(
                f"the data, or their pilot, reach outside its support ({low:g}, {high:g})"
            )
        # The ends are tried too, for densities whose parameters move their support.
        points = np.r_[nodes.x, [end for end in nodes.ends if low < end < high]]

        def objective(params: Floats) -> float:
            values = self.logpdf(points, params)
            if not (values > -np.inf).all():
                return math.inf
            return cross_entropy(nodes, lambda x: self.logpdf(x, params), values[: len(nodes.x)])

        with quietly():
            if not math.isfinite(objective(np.array(self.start))):
                raise FitError("its logpdf is not finite at all the data; try another start")
            self._check_normalised(self.start)
            found, stopped = minimise(objective, self.start, self.ranges, tolerance(nodes))
            self._check_normalised(tuple(found.x))
            if not found.converged:
                raise FitError("the search did not converge")
            check_fit(CustomLaw(self, found.x), nodes)
        bound = ", ".join(f"{self.parameters[i]} = {value:.4g}" for i, value in stopped.items())
        return Estimate(found.x, bound or None)

    def _check_normalised(self, params: tuple[float, ...]) -> None:
        total = _integral(self, params).total
        if not abs(total - 1) < NORMALISED_WITHIN:
            at = ", ".join(f"{k}={v:.4g}" for k, v in zip(self.parameters, params, strict=True))
            raise FitError(f"its density integrates to {total:.4g}, not 1" + (at and f", at {at}"))


@lru_cache(maxsize=128)
def _integral(family: CustomFamily, params: tuple[float, ...]) -> Integral:
    return Integral(lambda x: family.logpdf(x, params), family.domain, landmarks=params)


class CustomLaw(Law):
    """A custom family at ``params[parameter, ...]``, taken one vector of parameters at a time."""

    def __init__(self, family: CustomFamily, params: Floats) -> None:
        self.family, self.params, self.shape = family, params, params.shape[1:]
        self.vectors = [tuple(params[:, *at]) for at in np.ndindex(self.shape)]

    def _each(self, x: Floats, function: Callable[[Floats, tuple[float, ...]], Floats]) -> Floats:
        owners = np.arange(len(self.vectors)).reshape(self.shape)
        x, owners = np.broadcast_arrays(np.asarray(x, dtype=float), owners)
        values = np.full(x.shape, np.nan)
        with quietly():
            for owner, params in enumerate(self.vectors):
                if np.isfinite(params).all():
                    own = (owners == owner) & ~np.isnan(x)
                    values[own] = function(x[own], params)
        return values

    def logpdf(self, x: Floats) -> Floats:
        return self._each(x, self.family.logpdf)

    def cdf(self, x: Floats) -> Floats:
        return self._each(x, lambda x, params: _integral(self.family, params).cdf(x))

    def sf(self, x: Floats) -> Floats:
        return self._each(x, lambda x, params: _integral(self.family, params).sf(x))

    def ppf(self, p: Floats) -> Floats:
        return self._each(p, lambda p, params: _integral(self.family, params).ppf(p))

    def isf(self, p: Floats) -> Floats:
        return self._each(p, lambda p, params: _integral(self.family, params).isf(p))

    def take(self, rows: Ints) -> Law:
        return CustomLaw(self.family, self.params[:, rows])

    def tail_indices(self) -> tuple[Floats | float, Floats | float]:
        def index(side: int) -> Floats:
            return self._each(
                np.zeros(()), lambda _, params: np.array(_integral(self.family, params).tails[side])
            )

        return index(0), index(1)
