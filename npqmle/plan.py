"""What to fit: the candidates, the support of each sample, and which candidates suit it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from npqmle._native import core
from npqmle._types import Bools, Floats
from npqmle.candidates.base import Family
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.candidates.registry import families, family
from npqmle.inputs import one_or_several
from npqmle.measure import Source
from npqmle.sample import Samples
from npqmle.settings import Settings

# fmt: off
DEFAULTS = {
    "real": (
        "normal", "logistic", "laplace", "gumbel", "gumbel_min", "student_t", "gev", "skew_normal",
        "generalized_normal", "johnson_su",
    ),
    "positive": (
        "lognormal", "gamma", "weibull", "loglogistic", "frechet", "generalized_gamma", "burr12",
        "log_pearson3",
    ),
    "bounded": ("beta", "kumaraswamy", "logit_normal"),
}
# fmt: on
# Each takes as long as all the defaults together, and on data that those fit it only adds noise.
RESERVES = {"real": ("normal_mixture",), "positive": ("lognormal_mixture",), "bounded": ()}
_FLAWS = {
    core.INFINITE_VALUE: "data holds an infinite value",
    core.UNDER_TWO: "too few values: at least 2 are needed, but data has {n:g}{gaps}",
    core.NO_SPREAD: "data has no spread: every value is {smallest:g}",
    core.BEYOND_RANGE: "data is beyond floating-point range (1e-300 to 1e300): change its units",
    core.OUTSIDE_SUPPORT: "data holds {outside:.15g}, which is outside the support "
    "({low:g}, {high:g})",
}


@dataclass(frozen=True)
class Slate:
    """The candidates of a fit, with what the stages need of them as arrays over the family axis.

    The last `reserves` families are fitted only to samples that the others describe poorly.
    """

    families: tuple[Family, ...]
    reserves: int = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Slate, (self.families, self.reserves)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(each.key for each in self.families)

    @cached_property
    def n_free(self) -> Floats:
        return np.array([each.n_free for each in self.families], float)

    @cached_property
    def regular(self) -> Bools:
        return np.arange(len(self.families)) < len(self.families) - self.reserves

    @cached_property
    def models(self) -> list[core.Model | None]:
        """For the families that the compiled solver can fit."""
        return [
            each.model if isinstance(each, BuiltinFamily) and each.aligned else None
            for each in self.families
        ]

    @cached_property
    def least_params(self) -> Floats:
        """What each [family, parameter] must exceed."""
        least = np.full((len(self.keys), max(len(f.parameters) for f in self.families)), -np.inf)
        for j, each in enumerate(self.families):
            if isinstance(each, BuiltinFamily):
                ranges = each.definition.ranges.values()
                least[j, : len(ranges)] = [low for low, _ in ranges]
        return least

    @cached_property
    def logarithmic(self) -> Bools:
        """Whether each is a built-in family in log x or logit x."""
        axes = [f.definition.axis if isinstance(f, BuiltinFamily) else None for f in self.families]
        return np.array([axis in (core.LOG, core.LOGIT) for axis in axes])

    @cached_property
    def split(self) -> float:
        return next((each.split for each in self.families if each.split is not None), np.nan)

    @cached_property
    def thresholds(self) -> list[float]:
        """The lower bounds that candidates need, ascending."""
        needy = [each for each in self.families if each.support == "positive"]
        return sorted({each.threshold or 0.0 for each in needy})

    @cached_property
    def needs_two_bounds(self) -> bool:
        return any(each.support == "bounded" for each in self.families)

    @cached_property
    def needs(self) -> Floats:
        """What each family needs of a measure, as `core.admit` reads it."""
        return np.array(
            [
                (
                    ("real", "positive", "bounded").index(each.support),
                    -np.inf if each.threshold is None else each.threshold,
                    np.nan if each.split is None else each.split,
                    each.n_free,
                )
                for each in self.families
            ]
        )

    def why_unsuited(self, column: int) -> str:
        each = self.families[column]
        if not self.regular[column]:
            return "it is held in reserve, for two groups of values that no other candidate fits"
        if each.split is not None and each.split != self.split:
            return "the pilot is already split at another candidate's threshold"
        if each.split is not None:
            return f"it needs at least two different values on each side of {each.split:g}"
        if each.support == "bounded":
            return "it needs two bounds: data in [0, 1], or support=(low, high)"
        return f"it cannot give values below {each.threshold or 0:g}, which the support includes"


@dataclass(frozen=True)
class Plan:
    slate: Slate
    settings: Settings
    chosen: bool  # by us, from the support, and not by the user
    frugal: bool = True  # whether "auto" weights charge for parameters and heavy tails

    @property
    def cuts(self) -> bool:
        """Whether the combination is cut to the support."""
        return self.chosen or self.settings.support is not None


def make_plan(candidates: Any, settings: Settings, samples: Samples, pool: int = 1) -> Plan:
    if candidates is None or (isinstance(candidates, str) and candidates.lower() == "all"):
        smallest = samples.smallest.reshape(-1, pool).min(axis=1)
        slate = _choose(candidates is not None, settings.support, bool((smallest >= 0).any()))
        return Plan(slate, settings, True)
    listed = one_or_several("candidates", candidates)
    by_name = all(isinstance(each, str) for each in listed)
    slate = (_slate_of_names if by_name else _slate_of)(listed, settings.support is None)
    return Plan(slate, settings, False)


@lru_cache
def _choose(every: bool, support: tuple[float, float] | None, positive: bool) -> Slate:
    if support is None:
        kinds = ["real", "positive"] if positive else ["real"]
    else:
        kinds = [["real"], ["positive"], ["real", "positive", "bounded"]][
            np.isfinite(support).sum()
        ]
    if every:
        return Slate(
            tuple(f for f in families().values() if f.support in kinds and f.split is None)
        )
    names, reserves = ([n for kind in kinds for n in table[kind]] for table in (DEFAULTS, RESERVES))
    return Slate(tuple(map(family, names + reserves)), len(reserves))


def _slate_of(candidates: tuple[Any, ...], support_unstated: bool) -> Slate:
    distinct: list[Family] = []
    for each in map(family, candidates):
        if any(each.same_as(other) for other in distinct):
            continue
        if each.key in ("combined", *(other.key for other in distinct)):
            raise ValueError(f"the name {each.key!r} is already taken in this fit")
        distinct.append(each)
    if support_unstated and any((f.threshold, f.ceiling) != (None, None) for f in distinct):
        # One candidate's own bound moves the pilot's bound, but not the other candidates.
        pinned = [
            each.starting_at(0.0)
            if isinstance(each, BuiltinFamily)
            and each.support == "positive"
            and each.threshold is None
            else each
            for each in distinct
        ]
        distinct = [f for i, f in enumerate(pinned) if not any(map(f.same_as, pinned[:i]))]
    return Slate(tuple(distinct))


_slate_of_names = lru_cache(_slate_of)


def find_faults(samples: Samples, settings: Settings) -> dict[int, str]:
    """The samples that nothing can be fitted to, each with the reason."""
    low, high = settings.support or (-np.inf, np.inf)
    found = core.flaws(samples.summary, low, high)
    return {row: _in_words(flaw, samples.summary[row], low, high) for row, flaw in found}


def _in_words(flaw: int, summary: Floats, low: float, high: float) -> str:
    n, missing, smallest, largest = summary[[core.TOTAL, core.MISSING, core.SMALLEST, core.LARGEST]]
    gaps = f", after leaving out {missing:g} missing" if missing else ""
    outside = smallest if smallest < low else largest
    return _FLAWS[flaw].format(
        n=n, gaps=gaps, smallest=smallest, outside=outside, low=low, high=high
    )


def make_source(
    samples: Samples, slate: Slate, settings: Settings, faulty: Iterable[int] = (), pool: int = 1
) -> Source:
    """Give each sample its support: the stated one, or the narrowest that a candidate needs."""
    bounds = np.empty((len(samples), 2))
    bounds[:] = settings.support or (-np.inf, np.inf)
    if settings.support is None:
        smallest, largest = samples.smallest, samples.largest
        if pool > 1:
            smallest = smallest.reshape(-1, pool).min(axis=1).repeat(pool)
            largest = largest.reshape(-1, pool).max(axis=1).repeat(pool)
        if slate.needs_two_bounds:
            bounds[(smallest >= 0) & (largest <= 1)] = 0, 1
        for threshold in slate.thresholds:
            bounds[(smallest >= threshold) & (bounds[:, 1] == np.inf), 0] = threshold
        for ceiling in (f.ceiling for f in slate.families if f.ceiling is not None):
            bounds[(largest <= ceiling) & (ceiling < bounds[:, 1]), 1] = ceiling
    for row in faulty:
        bounds[row] = np.nan
    step = np.nan if settings.resolution == "auto" else settings.resolution
    return Source(samples, bounds, np.full(len(samples), step), settings, slate.split, pool)
