"""The distribution of a density known only by its values, by adaptive quadrature."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from npqmle._types import Floats
from npqmle.candidates.tails import tail_index

ACCURACY = 1e-11  # of each panel, relative to the nearer tail's probability
MAX_SPLITS = 60
MAX_PANELS = 50_000
MAX_STEPS = 100
# Panels start at every order of magnitude, so that no unit of measurement is special.
LADDER = 2.0 ** np.arange(-1020, 1000, 3)

# Lobatto's rule looks at a panel's ends, so a jump cannot hide between an end and the next node.
_LEGENDRE = legendre.Legendre.basis(9)
_POINTS = np.r_[-1, _LEGENDRE.deriv().roots().real, 1]
_WEIGHTS = 1 / (90 * _LEGENDRE(_POINTS) ** 2)


class Integral:
    """Panels over the support, with the probability below and above each edge.

    ``landmarks`` are points near which mass may lie. ``total`` is the density's integral, by which
    all probabilities are divided.
    """

    def __init__(
        self,
        logpdf: Callable[[Floats], Floats],
        support: tuple[float, float],
        landmarks: Sequence[float],
    ) -> None:
        self.logpdf, self.support = logpdf, support
        edges = self._around([0.0, *support, *landmarks])
        self.edges, masses = self._refined(np.union1d(edges, self._around([self._mode(edges)])))
        self.total = float(masses.sum())
        self.below = np.r_[0, masses.cumsum()]
        self.above = np.r_[masses[::-1].cumsum()[::-1], 0]

    def _around(self, centres: Sequence[float]) -> Floats:
        points = []
        for centre in filter(np.isfinite, centres):
            # Far from a centre, the ladder around zero serves.
            steps = LADDER[8 * abs(centre) > LADDER] if centre else LADDER
            points.append(centre + np.r_[-steps, 0, steps])
        return np.unique(np.clip(np.concatenate(points), *self.support))

    def _mode(self, x: Floats) -> float:
        """Zoom in on the peak, which the log-density points to even where the density is zero."""
        for _ in range(16):
            peak = int(np.nan_to_num(self.logpdf(x), nan=-np.inf, posinf=-np.inf).argmax())
            x = np.linspace(x[max(peak - 1, 0)], x[min(peak + 1, len(x) - 1)], 33)
        return float(x[16])

    def _pdf(self, x: Floats) -> Floats:
        # A pole is a single point, and formulas overflow only where there is no mass.
        return np.nan_to_num(np.exp(self.logpdf(x)), posinf=0.0)

    def _mass(self, left: Floats, right: Floats) -> Floats:
        x = left[..., None] + (right - left)[..., None] * (1 + _POINTS) / 2
        x[..., -1] = right
        return self._pdf(x) @ _WEIGHTS * (right - left)

    def _refined(self, edges: Floats) -> tuple[Floats, Floats]:
        """Halve panels until halving changes nothing."""
        masses = self._mass(edges[:-1], edges[1:])
        unsure = np.arange(len(masses))
        for _ in range(MAX_SPLITS):
            left, right = edges[unsure], edges[unsure + 1]
            middle = left + (right - left) / 2
            first, second = self._mass(left, middle), self._mass(middle, right)
            tail = np.minimum(masses.cumsum(), masses[::-1].cumsum()[::-1])[unsure]
            rounding = np.spacing(np.abs(middle)) * np.abs(self._pdf(right) - self._pdf(left))
            split = np.abs(first + second - masses[unsure]) > ACCURACY * tail + rounding + 1e-300
            split &= (left < middle) & (middle < right)
            if not split.any() or len(edges) > MAX_PANELS:
                break
            at = unsure[split]
            masses[at] = first[split]
            masses = np.insert(masses, at + 1, second[split])
            edges = np.insert(edges, at + 1, middle[split])
            unsure = ((at + np.arange(len(at)))[:, None] + [0, 1]).ravel()
        return edges, masses

    def _panel(self, x: Floats) -> tuple[Floats, np.ndarray]:
        x = np.clip(x, self.edges[0], self.edges[-1])
        return x, np.clip(np.searchsorted(self.edges, x, "right") - 1, 0, len(self.edges) - 2)

    def cdf(self, x: Floats) -> Floats:
        x, i = self._panel(x)
        mass = np.minimum(self.below[i] + self._mass(self.edges[i], x), self.below[i + 1])
        return mass / self.below[-1]

    def sf(self, x: Floats) -> Floats:
        x, i = self._panel(x)
        mass = np.minimum(self.above[i + 1] + self._mass(x, self.edges[i + 1]), self.above[i])
        return mass / self.above[0]

    def ppf(self, p: Floats) -> Floats:
        return self._quantile(p, 1 - p)

    def isf(self, p: Floats) -> Floats:
        return self._quantile(1 - p, p)

    def _quantile(self, below: Floats, above: Floats) -> Floats:
        x = np.select([below == 0, above == 0], self.support, np.nan)
        lower, upper = (below > 0) & (below <= above), (above > 0) & (above < below)
        x[lower] = self._invert(self.cdf, below[lower], self.below / self.below[-1])
        x[upper] = self._invert(lambda x: -self.sf(x), -above[upper], -self.above / self.above[0])
        return x

    def _invert(self, rising: Callable[[Floats], Floats], goal: Floats, table: Floats) -> Floats:
        """Newton's steps inside the panel that holds each goal, bisecting when one leaves it."""
        i = np.searchsorted(table, goal) - 1
        low, high = self.edges[i], self.edges[i + 1]
        x = low + (high - low) * ((goal - table[i]) / (table[i + 1] - table[i]))
        moving = np.arange(len(x))
        for _ in range(MAX_STEPS):
            if not moving.size:
                break
            at = x[moving]
            miss = rising(at) - goal[moving]
            low, high = np.where(miss < 0, at, low), np.where(miss < 0, high, at)
            step = at - miss / self._pdf(at)
            step = np.where((low <= step) & (step <= high), step, low + (high - low) / 2)
            far = (np.abs(miss) > 1e-13 * np.abs(goal[moving])) & (step != at)
            moving, low, high = moving[far], low[far], high[far]
            x[moving] = step[far]
        return x

    @cached_property
    def tails(self) -> tuple[float, float]:
        """The lower and the upper tail index."""
        lower, median, upper = self.ppf(np.array([0.25, 0.5, 0.75]))
        return (
            tail_index(lambda distance: self.logpdf(median - distance * (upper - lower))),
            tail_index(lambda distance: self.logpdf(median + distance * (upper - lower))),
        )
