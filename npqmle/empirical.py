"""A sample as plots show it: a histogram, plotting positions and the scale that suits it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.fits import Fits

_POINTS = 150  # kept evenly in probability, and as many again toward the ends
_LONG_TAIL = 30  # in medians, or in interquartile ranges, beyond which an axis is not linear


@dataclass(frozen=True, eq=False)
class Empirical:
    """The continuous part: ascending values, with their shares of the whole sample."""

    values: Floats
    shares: Floats
    atoms: Floats  # [side]
    bounds: Floats
    n: float
    step: float  # that the values are rounded to, or 0

    @classmethod
    def of(cls, fits: Fits) -> "Empirical":
        samples, facts, bounds = fits.source.samples, fits.facts[0], fits.bounds(0)
        pooled, shares = samples.together()
        values, index = np.unique(pooled, return_inverse=True)
        on_atom = (
            values == np.where(facts[[core.ATOM_LOW, core.ATOM_HIGH]], bounds, np.nan)[:, None]
        )
        shares, kept = np.bincount(index, shares).astype(float), ~on_atom.any(axis=0)
        n, step = float(samples.n.sum()), facts[core.STEP]
        if not step and n > 2 * values.size:  # a lattice too fine for the fit still shows in bins
            step = np.quantile(np.diff(values[kept]), 0.25, method="lower")
        return cls(values[kept], shares[kept], on_atom @ shares, bounds, n, float(step))

    def quantile(self, p: list[float]) -> Floats:
        reached = np.cumsum(self.shares) / self.shares.sum()
        return self.values[np.minimum(np.searchsorted(reached, p), self.values.size - 1)]

    @cached_property
    def spread(self) -> float:
        """The interquartile range, or where ties make that 0 the smallest gap."""
        return float(np.ptp(self.quantile([0.25, 0.75])) or np.diff(self.values).min())

    def is_logarithmic(self, reach: float) -> bool:
        """Whether the values are positive and, up to this quantile, span decades."""
        median, far = self.quantile([0.5, reach])
        return bool(self.bounds[0] >= 0 and self.values[0] > 0 and far > _LONG_TAIL * median)

    @property
    def has_outliers(self) -> bool:
        return bool(np.ptp(self.values) > 2 * _LONG_TAIL * self.spread)

    def positions(self) -> tuple[Floats, Floats, Floats]:
        """At most some hundreds of the values, with the probability below and above each."""
        below = self.atoms[0] + np.cumsum(self.shares) - self.shares / 2
        above = self.atoms[1] + np.cumsum(self.shares[::-1])[::-1] - self.shares / 2
        kept = np.unique(
            [
                np.searchsorted(scale, np.linspace(scale[0], scale[-1], _POINTS))
                for scale in (below, np.log(below / above))
            ]
        ).clip(max=below.size - 1)
        return self.values[kept], below[kept], above[kept]

    def histogram(self, logarithmic: bool) -> tuple[Floats, Floats]:
        """The bins' edges, which leave out far outliers, and the share of the sample in each."""
        bins = int(np.clip(2 * np.cbrt(self.n * self.shares.sum()) + 1, 5, 80))
        halves = np.minimum(np.diff(self.values), self.step) / 2
        starts = np.maximum(self.values - np.r_[self.step / 2, halves], self.bounds[0])
        stops = np.minimum(self.values + np.r_[halves, self.step / 2], self.bounds[1])
        if logarithmic:
            low = max(starts[0], self.quantile([0.002])[0] / 2)
            edges = np.geomspace(low, stops[-1], bins + 1)
        else:
            edges = self._even_edges(bins)
        if not self.step:
            return edges, np.histogram(self.values, edges, weights=self.shares)[0]
        reached = np.cumsum(self.shares)
        knots, heights = np.c_[starts, stops].ravel(), np.c_[reached - self.shares, reached].ravel()
        return edges, np.diff(np.interp(edges, knots, heights))

    def _even_edges(self, bins: int) -> Floats:
        far_low, lower, upper, far_high = self.quantile([5e-4, 0.25, 0.75, 1 - 5e-4])
        reach = 6 * self.spread
        low, high = self.values[
            [
                np.searchsorted(self.values, max(far_low, lower - reach)),
                np.searchsorted(self.values, min(far_high, upper + reach), "right") - 1,
            ]
        ]
        high = max(high, low + self.spread)
        if not self.step:
            return np.linspace(low, high, bins + 1)
        # Whole rounding cells, or some bins would hold more possible values than others.
        width = self.step * np.ceil((high - low) / bins / self.step)
        edges = low - self.step / 2 + width * np.arange((high - low + self.step / 2) // width + 2)
        return np.unique(np.clip(edges, *self.bounds))
