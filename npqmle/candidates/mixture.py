"""Laws made of other laws."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from npqmle._types import Floats, Ints
from npqmle.candidates.base import Law, Reflection
from npqmle.candidates.inversion import quantiles


@dataclass(frozen=True, eq=False)
class Mirrored(Reflection, Law):
    """The law of -X."""

    law: Law

    def logpdf(self, x: Floats) -> Floats:
        return self.law.logpdf(-x)

    def tail_indices(self) -> tuple[Any, Any]:
        return self.law.tail_indices()[::-1]

    def take(self, rows: Ints) -> Law:
        return Mirrored(self.law.take(rows))

    def parts(self) -> list[tuple[float, Law]]:
        return [(weight, Mirrored(part)) for weight, part in self.law.parts()]


class Mixture(Law):
    """Weights are [law], or [law, row] for a batch; a law is never evaluated where it has none."""

    def __init__(self, laws: list[Law], weights: Floats) -> None:
        self.laws, self.weights = laws, weights
        self.rows = weights.shape[1] if weights.ndim > 1 else None
        self._active: list[tuple[Any, Any, Law]] = []
        for law, weight in zip(laws, weights, strict=True):
            rows = np.flatnonzero(weight > 0)
            if rows.size == weight.size:
                self._active.append((..., weight, law))
            elif rows.size:
                self._active.append(((..., rows), weight[rows], law.take(rows)))

    def _broadcast(self, x: Floats) -> Floats:
        if self.rows is None:
            return np.asarray(x)
        return np.broadcast_to(x, np.broadcast_shapes(np.shape(x), self.rows))

    def _sum(self, method: str, x: Floats) -> Floats:
        x = self._broadcast(x)
        total = np.zeros(x.shape)
        for rows, weight, law in self._active:
            total[rows] += weight * getattr(law, method)(x[rows])
        return np.minimum(total, 1, out=total)

    def logpdf(self, x: Floats) -> Floats:
        x = self._broadcast(x)
        terms = [(rows, np.log(weight) + law.logpdf(x[rows])) for rows, weight, law in self._active]
        top, total = np.full(x.shape, -1e308), np.zeros(x.shape)
        for rows, term in terms:
            top[rows] = np.maximum(top[rows], np.minimum(term, 1e308))
        for rows, term in terms:
            total[rows] += np.exp(term - top[rows])
        return top + np.log(total)

    def cdf(self, x: Floats) -> Floats:
        return self._sum("cdf", x)

    def sf(self, x: Floats) -> Floats:
        return self._sum("sf", x)

    def ppf(self, p: Floats) -> Floats:
        return quantiles(self, p, False, self._guess, self.rows)

    def isf(self, p: Floats) -> Floats:
        return quantiles(self, p, True, self._guess, self.rows)

    def _guess(self, p: Floats, upper: bool) -> Floats:
        """The heaviest law's quantile, and at 0 and 1 the end of the widest."""
        method, p = "isf" if upper else "ppf", self._broadcast(p)
        x, heaviest = np.full(p.shape, np.nan), self.weights.argmax(axis=0)
        for number in np.unique(heaviest):
            rows = np.flatnonzero(heaviest == number)
            if self.rows is None:
                x[...] = getattr(self.laws[number], method)(p)
            else:
                x[..., rows] = getattr(self.laws[number].take(rows), method)(p[..., rows])
        for end, outward in ((0.0, not upper), (1.0, upper)):
            if (p == end).any():
                edges = self._each(lambda law, end=end: getattr(law, method)(np.float64(end)))
                x = np.where(p == end, reduce(np.fmin if outward else np.fmax, edges), x)
        return x

    def _each(self, read: Any) -> Iterator[Floats]:
        """A number from each law, for each row; NaN where the law has no weight."""
        for rows, _, law in self._active:
            found = np.full(self.weights.shape[1:], np.nan)
            found[rows] = read(law)
            yield found

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        sizes = rng.multinomial(size, self.weights / self.weights.sum())
        draws = [law.rvs(n, rng) for law, n in zip(self.laws, sizes, strict=True) if n]
        x = np.concatenate([np.empty(0), *draws])
        rng.shuffle(x)
        return x

    def tail_indices(self) -> tuple[Floats, Floats]:
        return (
            reduce(np.fmin, self._each(lambda law: law.tail_indices()[0])),
            reduce(np.fmin, self._each(lambda law: law.tail_indices()[1])),
        )

    def take(self, rows: Ints) -> Law:
        return Mixture([law.take(rows) for law in self.laws], self.weights[:, rows])

    def parts(self) -> list[tuple[float, Law]]:
        return [
            (float(weight) * share, part)
            for _, weight, law in self._active
            for share, part in law.parts()
        ]
