"""What can be learnt about a scipy.stats distribution's shapes before any data are seen."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from npqmle._types import Floats
from npqmle.candidates.searched import Interval

NUMERICAL_ERRORS = ArithmeticError, RuntimeError, ValueError
MAX_TRIALS = 64
# Trial coordinates, the likeliest first: families with many shapes use only the first few.
LADDER = (0.4, -0.7, 1.5, 2.7, -0.1, -2.0, 4.0, 0.9, 0.1, -1.3, -3.2, 5.5)


class Shapes:
    """The shapes' ranges, and a spread of valid trial values with the held ones in place.

    Attributes
    ----------
    trials
        Valid shapes, indexed [trial, shape].
    free, whole
        The positions of the free real shapes, and of the free whole-number ones.
    always_bounded
        For the lower and the upper side, whether the support ends there at every trial.
    steady_edges
        Each end of the standard form, if it is finite and no free shape moves it.
    edge_shapes
        For each side, the position of the free shape that is itself the end there, or None.
    """

    def __init__(self, distribution: Any, names: Sequence[str], fixed: Mapping[str, float]) -> None:
        from scipy.stats import rv_continuous

        self.distribution, self.names = distribution, names
        self.has_own_ppf = type(distribution)._ppf is not rv_continuous._ppf
        self.ranges, integral = self._declared() or self._probed()
        for name, interval, whole in zip(names, self.ranges, integral, strict=True):
            value = fixed.get(name)
            if value is not None and (
                not interval.low <= value <= interval.high or (whole and value % 1)
            ):
                raise ValueError(f"{name} = {value:g} is not valid for {distribution.name}")
        self.free = [i for i, name in enumerate(names) if name not in fixed and not integral[i]]
        self.whole = [i for i, name in enumerate(names) if name not in fixed and integral[i]]

        trials = np.array(list(self._combinations(fixed)), dtype=float)
        edges = np.array([self.edges(shapes) for shapes in trials])
        valid = edges[:, 0] < edges[:, 1]
        self.trials, edges = trials[valid], edges[valid]
        self.always_bounded = np.isfinite(edges).all(axis=0)
        self.steady_edges = [
            float(side[0]) if side.size == 1 and np.isfinite(side[0]) else None
            for side in map(np.unique, edges.T)
        ]
        self.edge_shapes = [
            next((i for i in self.free if np.array_equal(self.trials[:, i], side)), None)
            for side in edges.T
        ]

    def _declared(self) -> tuple[list[Interval], list[bool]] | None:
        """SciPy's own record of the ranges, which is private and which subclasses lack."""
        try:
            info = self.distribution._shape_info()
            ranges = [Interval(*np.round(np.array(shape.domain, float), 12)) for shape in info]
            integral = [bool(shape.integrality) for shape in info]
        except (AttributeError, NotImplementedError):
            return None
        return (ranges, integral) if len(info) == len(self.names) else None

    def _probed(self) -> tuple[list[Interval], list[bool]]:
        """Each shape is taken as positive unless the distribution accepts a negative value."""
        count = len(self.names)
        probes = itertools.islice(itertools.product((0.5, -0.5, 3.0, -3.0), repeat=count), 4096)
        valid = [shapes for shapes in probes if not np.isnan(self.edges(np.array(shapes))[0])]
        signed = [not valid or any(shapes[i] < 0 for shapes in valid) for i in range(count)]
        return [Interval(-np.inf if sign else 0.0, np.inf) for sign in signed], [False] * count

    def _combinations(self, fixed: Mapping[str, float]) -> Iterator[tuple[float, ...]]:
        depth = max(2, round(MAX_TRIALS ** (1 / max(1, len(self.free)))))
        choices: list[Sequence[float]] = []
        for i, (name, interval) in enumerate(zip(self.names, self.ranges, strict=True)):
            if i in self.free:
                # Values beyond the held ones satisfy constraints such as a < b.
                values = [interval.value(t) for t in LADDER[:depth]]
                beyond = [2 * held for held in fixed.values() if abs(held) > max(values)]
                choices.append(values + (beyond if len(self.free) < len(self.names) else []))
            else:
                choices.append([fixed[name]] if name in fixed else [2.0, 8.0])
        return itertools.islice(itertools.product(*choices), 4 * MAX_TRIALS)

    def edges(self, shapes: Floats) -> tuple[float, float]:
        """The standard form's support; NaN for invalid shapes."""
        low, high = self.distribution.support(*shapes)
        return float(low), float(high)

    def logpdf(self, x: Floats, shapes: Floats) -> Floats:
        """The standard form's log-density; NaN where SciPy's numerics give up."""
        try:
            return self.distribution.logpdf(x, *shapes)
        except NUMERICAL_ERRORS:
            return np.full(len(x), np.nan)

    def quartiles(self, shapes: Floats) -> Floats:
        """The standard form's; rough ones where SciPy's generic ppf would take seconds."""
        if self.has_own_ppf:
            with suppress(*NUMERICAL_ERRORS):
                return self.distribution.ppf([0.25, 0.5, 0.75], *shapes)
        low, high = self.edges(shapes)
        # Far-off ends, as near a GEV's zero shape, would put the grid in the wrong place.
        support = Interval(low if low > -30 else -np.inf, high if high < 30 else np.inf)
        span = np.array([-14.0, 14.0])
        for _ in range(3):
            t = np.linspace(span[0], span[1], 29)
            x = np.array([support.value(point) for point in t])
            middles = np.array([support.value(point) for point in (t[1:] + t[:-1]) / 2])
            logs = np.nan_to_num(self.logpdf(middles, shapes), nan=-np.inf, neginf=-np.inf)
            cdf = np.r_[0, np.cumsum(np.exp(logs - logs.max()) * np.abs(np.diff(x)))]
            cdf /= cdf[-1]
            span = np.interp([0.005, 0.995], cdf, t) + (t[1] - t[0]) * np.array([-1, 1])
            if not span[1] - span[0] < (t[-1] - t[0]) / 2:
                break
        return np.sort([support.value(point) for point in np.interp([0.25, 0.5, 0.75], cdf, t)])
