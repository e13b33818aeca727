"""Expectations as integrals over probability, which no scale or tail can hide from the nodes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.candidates.base import Law
from npqmle.combination import Combination

# The trapezoid rule in the Normal score of the probability, from 5e-198 to 1 - 1e-17.
_STEP = 0.25
_SCORES = np.arange(-30, 8.5 + _STEP, _STEP)


@dataclass(frozen=True)
class Stretch:
    """The part of one tail of a law that lies between two probabilities."""

    law: Law
    upper: bool
    outer: float
    inner: float
    weight: float

    def at(self, score: Floats) -> tuple[Floats, Floats]:
        """x at some scores, and the probability per unit of score there."""
        span = self.inner - self.outer
        p = self.outer + span * special.ndtr(score)
        x = self.law.isf(p) if self.upper else self.law.ppf(p)
        return x, self.weight * span * np.exp(-score * score / 2) / np.sqrt(2 * np.pi)

    def nodes(self) -> tuple[Floats, Floats]:
        """Outermost first."""
        x, density = self.at(_SCORES)
        kept = np.isfinite(x) & (density > 0)
        return x[kept], density[kept] * _STEP


def stretches(whole: Combination, low: float = -np.inf, high: float = np.inf) -> Iterator[Stretch]:
    """The continuous part between two points."""
    ends = np.array([max(low, whole.window[0]), min(high, whole.window[1])])
    for share, law in whole.law.parts() if ends[0] < ends[1] else ():
        kink = law.kink()
        middle = np.clip(law.ppf(np.array(0.5)) if kink is None else kink, *ends)
        for upper, tail in enumerate((law.cdf, law.sf)):
            outer, inner = tail(np.array([ends[upper], middle]))
            if inner > outer:
                yield Stretch(law, bool(upper), outer, inner, share * float(whole.factor))


def continuous_nodes(whole: Combination, kinks: Iterable[float] = ()) -> tuple[Floats, Floats]:
    """Nodes and probabilities of the continuous part, for an integrand with these kinks."""
    spans = pairwise([-np.inf, *sorted(kinks), np.inf])
    nodes = [stretch.nodes() for span in spans for stretch in stretches(whole, *span)]
    x, masses = zip(*nodes, strict=True)
    return np.concatenate(x), np.concatenate(masses)


def mean_and_sd(whole: Combination) -> tuple[float, float]:
    """Infinite where a tail makes them so; the mean is NaN if both tails do."""
    lower, upper = whole.tail_indices()
    if min(lower, upper) <= 1:
        return (np.nan if max(lower, upper) <= 1 else np.inf if upper <= 1 else -np.inf), np.inf
    known = whole.law.moments() if whole.is_plain else None
    if known is not None:
        return known[0], float(np.sqrt(known[1]))
    pieces = [(stretch, *stretch.nodes()) for stretch in stretches(whole)]
    atoms = whole.point_masses()
    centre = float(pieces[0][1][-1])
    typical = [*atoms, *(x[-min(35, x.size)] for _, x, _ in pieces if x.size)]
    unit = max(abs(each - centre) for each in typical) or 1.0

    def moment(order: int, about: float) -> float:
        total = sum(p * np.power((at - about) / unit, order) for at, p in atoms.items())
        for stretch, x, masses in pieces:
            terms = (masses ** (1 / order) * (x - about) / unit) ** order
            total += terms.sum()
            index = stretch.law.tail_indices()[stretch.upper]
            if stretch.outer == 0 and order < index < 2 * order and x.size == _SCORES.size:
                # Past the last node a power tail still holds a share of the moment.
                total += terms[0] * (1 / (-_SCORES[0] * _STEP * (1 - order / index)) - 0.5)
        return float(total)

    mean = centre + unit * moment(1, centre)
    has_variance = min(lower, upper) > 2 and np.isfinite(mean)
    return mean, float(unit * np.sqrt(moment(2, mean))) if has_variance else np.inf


def expectation(
    whole: Combination, func: Callable[[float], float], low: float, high: float
) -> float:
    """The integral of `func` over [low, high]; adaptive, since `func` may jump."""
    from scipy.integrate import cubature

    total = sum(p * func(at) for at, p in whole.point_masses().items() if low <= at <= high)
    ends = np.array([max(low, whole.window[0]), min(high, whole.window[1])])
    inside = np.where(np.isfinite(ends), np.nextafter(ends, ends[::-1]), ends)
    for stretch in stretches(whole, low, high):

        def integrand(scores: Floats, stretch: Stretch = stretch) -> Floats:
            x, density = stretch.at(scores.ravel())
            x = np.clip(x, *inside)  # a quantile at a cut can round past it
            return density * [func(at) if np.isfinite(at) else 0.0 for at in x.tolist()]

        outermost, inner = integrand(np.array([-20.0, -19.0]))
        if stretch.outer == 0 and abs(outermost) > abs(inner) > 0:
            total += np.copysign(np.inf, outermost)
            continue
        points = [[-9.0], [-4.0], [0.0], [3.0]]
        options = {"rtol": 1e-9, "max_subdivisions": 200, "points": points}
        total += cubature(integrand, [-20.0], [_SCORES[-1]], **options).estimate
    return float(total)
