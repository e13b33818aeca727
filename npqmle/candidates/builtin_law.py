"""A built-in family at given parameters: its standard law, moved onto the data's scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from npqmle._native import core
from npqmle._types import Floats, Ints
from npqmle.candidates.base import Law
from npqmle.candidates.inversion import one_score, quantiles
from npqmle.candidates.standard import Standard

if TYPE_CHECKING:
    from npqmle.candidates.builtin import BuiltinFamily


@dataclass(frozen=True, eq=False)
class BuiltinLaw(Law):
    """`params` is [parameter] or [parameter, row]; a half-line starts at `low`."""

    family: "BuiltinFamily"
    params: Floats
    low: Any
    high: Any

    @cached_property
    def _coordinates(self) -> Floats:
        return np.array(np.broadcast_arrays(*self.family.definition.to_coordinates(*self.params)))

    @cached_property
    def _standard(self) -> Standard:
        assert self.family.definition.standard is not None
        return self.family.definition.standard(*self.params)

    def _on_axis(self, x: Floats) -> Floats:
        axis = self.family.definition.axis
        if axis == core.LINEAR:
            return x
        above = np.maximum(x - self.low, 0)
        if axis == core.RATIO:
            return above
        return np.log(above if axis == core.LOG else above / np.maximum(self.high - x, 0))

    def _standardise(self, x: Floats) -> Floats:
        loc, log_scale, *shapes = self._coordinates
        z = (self._on_axis(x) - loc) * np.exp(-log_scale)
        if not self.family.definition.warped:
            return z
        xi = _nonzero(shapes[0])
        return np.log1p(np.maximum(xi * z, -1)) / xi

    def _restore(self, w: Floats) -> Floats:
        loc, log_scale, *shapes = self._coordinates
        definition = self.family.definition
        if definition.warped:
            xi = _nonzero(shapes[0])
            w = np.expm1(xi * w) * (1 / xi)
        value = w * np.exp(log_scale)
        value += loc
        if definition.axis == core.LINEAR:
            return value
        if definition.axis == core.LOGIT:
            odds = np.exp(np.minimum(value, 700))
            return np.minimum(self.low + (self.high - self.low) * (odds / (1 + odds)), self.high)
        value = np.exp(value) if definition.axis == core.LOG else value
        value += self.low
        return value

    def logpdf(self, x: Floats) -> Floats:
        axis, coordinates = self.family.definition.axis, self._coordinates
        value, log_slope = x, None
        if axis != core.LINEAR:
            # On a bound the density is its limit from inside.
            near = np.exp(np.clip(coordinates[0] - 600, -744, 0)) if axis == core.LOG else 1e-300
            above = np.where(x == self.low, near, x - self.low)
            value = above if axis == core.RATIO else np.log(above)
            log_slope = np.where(above < 0, np.nan, 0) if axis == core.RATIO else -value
        if axis == core.LOGIT:
            below = np.log(np.where(x == self.high, near, self.high - x))
            value, log_slope = value - below, np.log(self.high - self.low) - value - below
        rows = coordinates[0].size
        if coordinates.ndim > 1:
            value = np.broadcast_to(value, np.broadcast_shapes(np.shape(value), rows))
        table = np.ascontiguousarray(np.reshape(value, (-1, rows)).T)
        by_row = np.ascontiguousarray(coordinates.T).reshape(rows, -1)
        density = core.log_density(self.family.model, by_row, table).T.reshape(np.shape(value))
        if log_slope is None:
            return density
        density += log_slope
        return np.where(np.isnan(density) & ~np.isnan(x), -np.inf, density)

    def cdf(self, x: Floats) -> Floats:
        return self._standard.cdf(self._standardise(x))

    def sf(self, x: Floats) -> Floats:
        return self._standard.sf(self._standardise(x))

    def _rough_quantile(self, p: Floats, upper: bool) -> Floats:
        return self._restore(self._standard.isf(p) if upper else self._standard.ppf(p))

    def _quantile(self, p: Floats, upper: bool) -> Floats:
        if self._standard.exact:
            return self._rough_quantile(p, upper)
        if self.params.ndim == 1 and np.ndim(p) == 0:
            far = bool(p > 0.5)
            tail, sign = (self._standard.sf, -1) if upper != far else (self._standard.cdf, 1)
            w = one_score(tail, 1 - float(p) if far else float(p), sign)
            if w is not None:
                return self._restore(np.asarray(w))
        rows = self.params.shape[1] if self.params.ndim > 1 else None
        return quantiles(self, p, upper, self._rough_quantile, rows)

    def ppf(self, p: Floats) -> Floats:
        return self._quantile(p, False)

    def isf(self, p: Floats) -> Floats:
        return self._quantile(p, True)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return self._restore(self._standard.rvs(size, rng))

    def tail_indices(self) -> tuple[Any, Any]:
        tails = self.family.definition.tails
        return tails(*self.params) if tails else (np.inf, np.inf)

    def take(self, rows: Ints) -> Law:
        low, high = (end[rows] if np.ndim(end) else end for end in (self.low, self.high))
        return BuiltinLaw(self.family, self.params[:, rows], low, high)

    def kink(self) -> float | None:
        return float(self._coordinates[0]) if self._standard.kinked else None

    def to_scipy(self) -> Any:
        from scipy import stats

        definition = self.family.definition
        if definition.scipy is None:
            return None
        name, arguments = definition.scipy
        *shapes, loc, scale = arguments(*self.params)
        if not (np.isfinite([*shapes, scale]).all() and scale > 1e-300):
            return None  # SciPy's parameters overflow near a limiting family
        if definition.axis == core.LOGIT:
            scale = self.high - self.low
        if definition.axis != core.LINEAR:
            loc = self.low
        return getattr(stats, name)(*map(float, shapes), loc=float(loc), scale=float(scale))


def _nonzero(xi: Any) -> Any:
    return np.where(xi == 0, 1e-100, xi)
