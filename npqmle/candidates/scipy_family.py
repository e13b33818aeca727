"""Any continuous scipy.stats distribution as a candidate."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from npqmle._types import Floats
from npqmle.candidates.base import AT_THE_DATA, Estimate, FitError, Law, Nodes, SearchedFamily
from npqmle.candidates.scipy_law import ScipyLaw
from npqmle.candidates.scipy_search import ScipySearch
from npqmle.candidates.scipy_shapes import Shapes
from npqmle.candidates.searched import check_fit
from npqmle.search import quietly

TOUCHING = 1e-5  # interquartile ranges between the end of a support and that of the data


class ScipyFamily(SearchedFamily):
    """A continuous scipy.stats distribution, with SciPy's shapes, ``loc`` and ``scale``.

    Parameters
    ----------
    distribution : scipy.stats.rv_continuous
        One of SciPy's distributions, or an instance of your own subclass; not a frozen one.
    fixed : mapping
        The parameters to hold, with their values.
    """

    def __init__(self, distribution: Any, fixed: Mapping[str, float]) -> None:
        _check_distribution(distribution)
        self.distribution = distribution
        unnamed = distribution.name in (None, "Distribution")
        self.name = type(distribution).__name__ if unnamed else distribution.name
        shapes = (distribution.shapes or "").replace(",", " ").split()
        self.parameters = (*shapes, "loc", "scale")
        self.fixed = self._checked(fixed)
        with quietly():
            self._shapes = Shapes(distribution, shapes, self.fixed)
        if not len(self._shapes.trials):
            raise ValueError(f"{self.key}: no valid values of the parameters were found")
        self.threshold, self.ceiling = map(self._held_end, self._shapes.steady_edges)
        if self.threshold is not None:
            self.support = "positive"

    def _held_end(self, edge: float | None) -> float | None:
        """An end of the support in the data's units, if the fixed parameters determine it."""
        if edge is None or "loc" not in self.fixed or (edge and "scale" not in self.fixed):
            return None
        return self.fixed["loc"] + edge * self.fixed.get("scale", 0.0)

    def _checked(self, fixed: Mapping[str, float]) -> dict[str, float]:
        for name, value in fixed.items():
            if name not in self.parameters:
                known = ", ".join(self.parameters)
                raise ValueError(f"{self.name} has no parameter {name!r}; it has {known}")
            if not isinstance(value, Real):
                raise TypeError(f"{self.name}: {name} must be a number, not {value!r}")
            if not math.isfinite(value):
                raise ValueError(f"{self.name}: {name} must be finite, not {value}")
            if name == "scale" and value <= 0:
                raise ValueError(f"{self.name}: scale must be positive, not {value}")
        return {name: float(fixed[name]) for name in self.parameters if name in fixed}

    def law(self, params: Floats, low: Floats | float, high: Floats | float) -> Law:
        return ScipyLaw(self.distribution, params)

    def estimate(self, nodes: Nodes) -> Estimate:
        if self.name == "vonmises":
            raise FitError("it is periodic, not a density on the line; use vonmises_line")
        try:
            with quietly():
                search = ScipySearch(self._shapes, self.fixed, nodes)
                params, bound = search.run()
                check_fit(ScipyLaw(self.distribution, params), nodes)
                gaps = np.abs(np.subtract(self.distribution.support(*params), nodes.ends))
        except FitError:
            raise
        except Exception as error:  # SciPy's numerics, or a user's subclass, can raise anything
            raise FitError(f"it raised {type(error).__name__}: {error}") from error
        moving = [self.threshold is None, self.ceiling is None]
        if (gaps[moving] < TOUCHING * search.spread).any():
            bound = f"{bound}; {AT_THE_DATA}" if bound else AT_THE_DATA
        return Estimate(params, bound)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ScipyFamily) or self._identity() != other._identity():
            return False
        mine, theirs = _own_state(self.distribution), _own_state(other.distribution)
        return mine.keys() == theirs.keys() and all(
            mine[name] is theirs[name] or np.array_equal(mine[name], theirs[name]) for name in mine
        )

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        # Not the instance itself, which unpickling copies.
        source = self.distribution
        return type(source), self.name, source.a, source.b, *self.fixed.items()


def _own_state(distribution: Any) -> dict[str, Any]:
    """What a subclass keeps on its instances, such as the bins of a histogram."""
    from scipy import stats

    common = vars(stats.norm)
    return {name: value for name, value in vars(distribution).items() if name not in common}


def _check_distribution(distribution: Any) -> None:
    from scipy.stats import rv_continuous, rv_discrete

    source = getattr(distribution, "dist", distribution)
    if isinstance(source, rv_discrete):
        raise TypeError(f"{source.name} is discrete; only continuous families can be fitted")
    if not isinstance(source, rv_continuous):
        raise TypeError(
            f"expected a family's name or an rv_continuous instance, not {distribution!r}"
        )
    if source is not distribution:
        raise TypeError(
            f"{source.name} is frozen; pass the distribution itself and the parameters to hold"
        )
