"""A built-in family as a candidate: its definition, with some parameters held."""

from collections.abc import Mapping
from functools import cached_property, reduce
from operator import truediv
from types import MappingProxyType
from typing import Any

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.base import AT_THE_DATA, Family, Law
from npqmle.candidates.builtin_law import BuiltinLaw
from npqmle.candidates.catalogue import CATALOGUE
from npqmle.candidates.mixture import Mirrored, Mixture
from npqmle.settings import number_between


class BuiltinFamily(Family):
    """A compiled family.

    A family on a half-line starts at the data's bound, unless `loc` (or its `threshold`) is
    fixed, or `origin` is given. Its params are the definition's, without that point.
    """

    def __init__(self, name: str, fixed: Mapping[str, float], origin: float | None = None) -> None:
        self.name, self.definition = name, CATALOGUE[name]
        definition = self.definition
        self.parameters, self.support, self._given_origin = (
            definition.parameters,
            definition.support,
            origin,
        )
        ranges = definition.ranges | dict.fromkeys(origin_names(name), (-np.inf, np.inf))
        for parameter in fixed:
            if parameter not in ranges:
                raise ValueError(
                    f"{name} has no parameter {parameter!r}: it has {', '.join(ranges)}"
                )
        if "loc" in fixed and "threshold" in fixed:
            raise ValueError(f"{name}: loc and threshold are the same parameter")
        held = {
            p: number_between(f"{name}'s {p}", fixed[p], *ranges[p]) for p in ranges if p in fixed
        }
        self.fixed = MappingProxyType(held)
        self.origin = next((held[p] for p in origin_names(name) if p in held), origin)
        self.split = None
        if definition.axis == core.TWO_SIDED:
            self.split, self.origin = self.origin or 0.0, None
        self.threshold = self.origin
        if name in ("weibull3", "lognormal3") and "loc" in held:
            self.threshold, self.support = held["loc"], "positive"
        self._hold_coordinates()

    def _hold_coordinates(self) -> None:
        """A coordinate is held if the fixed parameters alone determine it."""
        self.held_params = np.array([self.fixed.get(p, np.nan) for p in self.parameters])
        with np.errstate(all="ignore"):
            always = np.array(self.definition.to_coordinates(*self.held_params * np.nan), float)
            held = np.array(self.definition.to_coordinates(*self.held_params), float)
        newly = np.isfinite(held).sum() - np.isfinite(always).sum()
        # Otherwise the constraint is curved in the coordinates, and SciPy has to search along it.
        self.aligned = bool(newly == np.isfinite(self.held_params).sum())
        self.held_coordinates = held if self.aligned else always

    def _model(self, held: Floats) -> core.Model:
        definition = self.definition
        shapes = definition.shapes
        lower = [-np.inf, definition.least_log_scale, *(shape.lower for shape in shapes)]
        upper = [np.inf, np.inf, *(shape.upper for shape in shapes)]
        return core.Model(
            definition.formula,
            definition.constant,
            definition.axis,
            np.nan if self.origin is None else self.origin,
            [core.LOCATION, definition.scale_role, *(shape.role for shape in shapes)],
            np.where(np.isnan(held), lower, held),
            np.where(np.isnan(held), upper, held),
            definition.starts,
            definition.slack,
        )

    @cached_property
    def model(self) -> core.Model:
        return self._model(self.held_coordinates)

    def to_params(self, coordinates: Floats) -> tuple[Any, ...]:
        """From [coordinate, ...]."""
        coordinates = coordinates[: len(self.held_coordinates)]
        if self.definition.formula == "normal_mixture" and self.n_free == len(coordinates):
            swapped = coordinates[[2, 3, 0, 1, 4]]
            swapped[4] *= -1
            coordinates = np.where(coordinates[0] > coordinates[2], swapped, coordinates)
        params = self.definition.to_params(*coordinates)
        if not self.fixed:
            return params
        return tuple(
            np.full_like(value, self.fixed[name]) if name in self.fixed else value
            for name, value in zip(self.parameters, params, strict=True)
        )

    def named(self, params: Floats, low: Any, high: Any) -> dict[str, Any]:
        named = super().named(params, low, high)
        if self.split is not None:
            return {"threshold": self.split + 0 * params[0], **named}
        if self.definition.has_threshold or "loc" in self.fixed.keys() - named.keys():
            origin = np.where(np.isfinite(low), low, high) if self.origin is None else self.origin
            named["threshold" if self.definition.has_threshold else "loc"] = origin + 0 * params[0]
        return named

    def law(self, params: Floats, low: Any, high: Any) -> Law:
        if self.origin is not None:
            low = self.origin
        elif self.definition.support == "positive" and np.all(np.isinf(low) & np.isfinite(high)):
            return Mirrored(self.law(params, -high, np.inf))
        component = self.definition.component
        if component is None:
            return BuiltinLaw(self, params, low, high)
        part, weights = BuiltinFamily(component.name, {}), np.array([params[0], 1 - params[0]])
        if self.split is None:
            return Mixture([part.law(params[i : i + 2], low, high) for i in (1, 3)], weights)
        below = Mirrored(part.law(params[1:3], -self.split, np.inf))
        return Mixture([below, part.law(params[3:5], self.split, np.inf)], weights)

    def tail_indices(self, params: Floats) -> tuple[Any, Any] | None:
        return self.definition.tails(*params) if self.definition.tails else None

    def describe_bounds(self, bits: int, params: Floats) -> str:
        """In words, the bounds that a status from the solver names."""
        named, phrases = dict(zip(self.parameters, params, strict=True)), []
        for i, shape in enumerate((None, None, *self.definition.shapes)):
            side = bits >> 2 * i & 3
            if not side:
                continue
            if shape is None or shape.role == core.CORE_SCALE:
                phrases.append("on the scale, which cannot be any narrower for these data")
                continue
            limit = shape.at_lower if side == 1 else shape.at_upper
            if shape.role == core.WARP and not limit:
                phrases.append(AT_THE_DATA)
            else:
                value = reduce(truediv, (named[name] for name in shape.parameter.split("/")))
                phrase = f"{shape.parameter} = {value:.5g}"
                phrases.append(f"{phrase}: tends to {limit}" if limit else phrase)
        return "; ".join(dict.fromkeys(phrases))

    def starting_at(self, origin: float) -> "BuiltinFamily":
        return BuiltinFamily(self.name, self.fixed, origin)

    @cached_property
    def _identity(self) -> tuple[Any, ...]:
        held = tuple(item for item in self.fixed.items() if item[0] in self.parameters)
        return self.name, held, self.origin, self.split

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BuiltinFamily) and (self.key, self._identity) == (
            other.key,
            other._identity,
        )

    def __hash__(self) -> int:
        return hash(self.name)

    def same_as(self, other: Family) -> bool:
        return isinstance(other, BuiltinFamily) and self._identity == other._identity

    def __reduce__(self) -> tuple[Any, ...]:
        return BuiltinFamily, (self.name, dict(self.fixed), self._given_origin)


def origin_names(name: str) -> tuple[str, ...]:
    """The names under which the start of a family's half-line can be fixed."""
    definition = CATALOGUE[name]
    if definition.has_threshold:
        return "threshold", "loc"
    return ("loc",) if definition.support == "positive" and "loc" not in definition.ranges else ()
