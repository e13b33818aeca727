"""A scipy.stats distribution at given parameters."""

from typing import Any

import numpy as np

from npqmle._types import Floats, Ints
from npqmle.candidates.base import Law
from npqmle.candidates.tails import tail_index
from npqmle.search import quietly


class ScipyLaw(Law):
    """``distribution`` at ``params[parameter, ...]``: its shapes, then loc and scale."""

    def __init__(self, distribution: Any, params: Floats) -> None:
        self.distribution = distribution
        self.params = np.asarray(params, dtype=float)

    def _call(self, method: str, *points: Floats, **options: Any) -> Floats:
        with quietly():
            values = getattr(self.distribution, method)(*points, *self.params, **options)
        return np.asarray(values, dtype=float)

    def logpdf(self, x: Floats) -> Floats:
        return self._call("logpdf", x)

    def cdf(self, x: Floats) -> Floats:
        return self._call("cdf", x)

    def sf(self, x: Floats) -> Floats:
        return self._call("sf", x)

    def ppf(self, p: Floats) -> Floats:
        return self._call("ppf", p)

    def isf(self, p: Floats) -> Floats:
        return self._call("isf", p)

    def take(self, rows: Ints) -> Law:
        return ScipyLaw(self.distribution, self.params[:, rows])

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self._call("rvs", size=size, random_state=rng)

    def tail_indices(self) -> tuple[Floats | float, Floats | float]:
        # The density decides: SciPy's moments can be finite where the true ones are not
        # (invweibull, burr12), and do not say which tail is at fault.
        shapes = self.params[:-2]
        indices = np.empty((2, *shapes.shape[1:]))
        with quietly():
            for at in np.ndindex(shapes.shape[1:]):
                indices[:, *at] = [self._tail_index(shapes[:, *at], side) for side in (0, 1)]
        return indices[0], indices[1]

    def _tail_index(self, shapes: Floats, side: int) -> float:
        if not np.isinf(self.distribution.support(*shapes)[side]):
            return np.inf
        if self.distribution.name == "levy_stable":  # its density is noise far from the centre
            alpha, beta = shapes
            return np.inf if alpha == 2 or beta == 1 - 2 * side else alpha

        def logpdf(distance: float) -> float:
            try:
                return self.distribution.logpdf((2 * side - 1) * distance, *shapes)
            except (ArithmeticError, ValueError):
                return np.nan

        return tail_index(np.vectorize(logpdf, otypes=[float]))

    def moments(self) -> tuple[float, float] | None:
        from scipy.stats import rv_continuous

        kind = type(self.distribution)
        closed_form = kind._stats is not rv_continuous._stats or (
            kind._munp is not rv_continuous._munp
        )
        if not closed_form or min(map(float, self.tail_indices())) <= 2:
            return None
        mean, variance = self._call("stats", moments="mv")
        return (
            (float(mean), float(variance)) if np.isfinite(mean) and 0 < variance < np.inf else None
        )

    def to_scipy(self) -> Any:
        *shapes, loc, scale = self.params
        return self.distribution(*shapes, loc=loc, scale=scale)
