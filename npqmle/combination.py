"""A continuous law completed for the data's support: cut to it, and with atoms on its bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from npqmle._types import Floats, Ints
from npqmle.candidates.base import Law


@dataclass(frozen=True, eq=False)
class Combination(Law):
    """`bounds` and `atoms` are [side], or [side, row] for a batch. `logpdf` omits the atoms."""

    law: Law
    bounds: Floats
    atoms: Floats
    cut: bool

    @cached_property
    def window(self) -> tuple[Any, Any]:
        """The interval of `law` that is kept."""
        return (self.bounds[0], self.bounds[1]) if self.cut else (-np.inf, np.inf)

    @cached_property
    def _lost(self) -> tuple[Any, Any]:
        """The probability that `law` has below and above the window."""
        low, high = self.window
        below = self.law.cdf(np.asarray(low)) if np.isfinite(low).any() else 0.0
        return below, self.law.sf(np.asarray(high)) if np.isfinite(high).any() else 0.0

    @cached_property
    def factor(self) -> Any:
        """What multiplies the density of `law` inside the window."""
        return (1 - self.atoms.sum(axis=0)) / (1 - self._lost[0] - self._lost[1])

    @cached_property
    def is_plain(self) -> bool:
        """Whether this is just `law`."""
        return not (self.atoms.any() or np.any(self._lost[0]) or np.any(self._lost[1]))

    def logpdf(self, x: Floats) -> Floats:
        density = self.law.logpdf(x)
        if self.is_plain and not self.cut:
            return density
        low, high = self.window
        return np.where((x < low) | (x > high), -np.inf, density + np.log(self.factor))

    def _continuous_tail(self, x: Floats, side: int) -> Floats:
        tail = self.law.sf(x) if side else self.law.cdf(x)
        return np.clip((tail - self._lost[side]) * self.factor, 0, 1 - self.atoms.sum(axis=0))

    def cdf(self, x: Floats) -> Floats:
        if self.is_plain:
            return self.law.cdf(x)
        steps = self.atoms[0] * (x >= self.bounds[0]) + self.atoms[1] * (x >= self.bounds[1])
        return np.where(x >= self.window[1], 1.0, self._continuous_tail(x, 0) + steps)

    def sf(self, x: Floats) -> Floats:
        if self.is_plain:
            return self.law.sf(x)
        steps = self.atoms[0] * (x < self.bounds[0]) + self.atoms[1] * (x < self.bounds[1])
        return np.where(x < self.window[0], 1.0, self._continuous_tail(x, 1) + steps)

    def _quantile(self, p: Floats, side: int) -> Floats:
        inverse = self.law.isf if side else self.law.ppf
        if self.is_plain:
            return np.clip(inverse(p), *self.window) if self.cut else inverse(p)
        rest, passed, landings = p, 0.0, []
        for end in (side, 1 - side) if self.atoms.any() else ():
            start = self._continuous_tail(np.asarray(self.bounds[end]), side) + passed
            rest = rest - np.clip(p - start, 0, self.atoms[end])
            landings.append(((p >= start) & (p <= start + self.atoms[end]), end))
            passed = self.atoms[end]
        level = np.where(p == 1, 1.0, np.minimum(self._lost[side] + rest / self.factor, 1))
        x = np.clip(inverse(np.where(p == 0, 0.0, level)), *self.window)
        for landed, end in landings:
            x = np.where(landed & (self.atoms[end] > 0), self.bounds[end], x)
        return x

    def ppf(self, p: Floats) -> Floats:
        return self._quantile(p, 0)

    def isf(self, p: Floats) -> Floats:
        return self._quantile(p, 1)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        if self._lost[0] + self._lost[1] > 0.5:
            return super().rvs(size, rng)
        x, (low, high) = self.law.rvs(size, rng), self.window
        if self.is_plain:
            return x
        again = np.flatnonzero((x < low) | (x > high))
        while again.size:
            x[again] = self.law.rvs(again.size, rng)
            again = again[(x[again] < low) | (x[again] > high)]
        if self.atoms.any():
            pick = rng.random(size)
            x[pick < self.atoms[0]] = self.bounds[0]
            x[pick >= 1 - self.atoms[1]] = self.bounds[1]
        return x

    def tail_indices(self) -> tuple[Any, Any]:
        lower, upper = self.law.tail_indices()
        low, high = self.window
        return np.where(low > -np.inf, np.inf, lower), np.where(high < np.inf, np.inf, upper)

    def take(self, rows: Ints) -> "Combination":
        return Combination(self.law.take(rows), self.bounds[:, rows], self.atoms[:, rows], self.cut)

    def point_masses(self) -> dict[float, float]:
        return {float(at): float(p) for at, p in zip(self.bounds, self.atoms, strict=True) if p}
