"""The Kullback-Leibler distance between any two distributions that npqmle knows."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.combination import Combination
from npqmle.distribution import Distribution
from npqmle.integration import continuous_nodes
from npqmle.pilot import Pilot

_NEGLIGIBLE = 1e-30  # a density that underflows where p has less mass than this is ignored
_OUTERMOST = 1e-120  # a convergent integral has nothing left at nodes with less mass than this
_ACCURACY = 1e-4  # relative; a distance that may be worse is taken again on finer nodes
_REFINEMENTS = (33, 129)  # cuts that it adds in turn, evenly spaced in the Normal score
_BLOCK = 250_000  # log-densities held at a time, on the finer nodes


def as_distribution(given: Any) -> Distribution:
    """One of ours as it is, or a frozen continuous scipy.stats distribution as one of ours."""
    if isinstance(given, Distribution):
        return given
    from scipy.stats import rv_continuous

    from npqmle.candidates.scipy_law import ScipyLaw
    from npqmle.scipy_adapter import Adapter

    source = getattr(given, "dist", None)
    if isinstance(source, Adapter):
        return source.distribution
    if source is None or not isinstance(source, rv_continuous):
        raise TypeError(
            "expected a fit, a combination or a frozen continuous scipy.stats distribution, "
            f"not {type(given).__name__}"
        )
    names = [*(source.shapes or "").replace(",", " ").split(), "loc", "scale"]
    params = {"loc": 0, "scale": 1} | dict(zip(names, given.args, strict=False)) | given.kwds
    if any(np.ndim(value) for value in params.values()) or np.isnan(given.support()).any():
        raise ValueError(f"{source.name} needs one valid value for each parameter")
    law = ScipyLaw(source, np.array([params[name] for name in names], float))
    return Distribution(Combination(law, np.array([-np.inf, np.inf]), np.zeros(2), cut=False))


class Divergence:
    """KI from one distribution to others, on nodes that they share.

    The nodes crowd toward each of `cuts`, so the others may be rough there.
    """

    def __init__(self, p: Distribution | Pilot, cuts: Iterable[float] = (), depth: int = 0) -> None:
        self.p, self.cuts, self.depth = p, set(cuts), depth
        if isinstance(p, Pilot):
            share = 1 - sum(p.atoms.values())
            self.x, self.masses = p.nodes, share * p.masses
            self.log_p = np.full(self.x.size, np.log(share) - p.entropy)  # only its mean counts
            return
        with np.errstate(all="ignore"):
            x, masses = continuous_nodes(p._law, self.cuts)
        low, high = p.support()
        x = np.clip(x, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
        log_p = p.logpdf(x)
        kept = np.isfinite(log_p)
        self.x, self.masses, self.log_p = x[kept], masses[kept], log_p[kept]

    def to(self, q: Combination | Pilot) -> Floats:
        """One distance for each row of a batch of laws; anything else is a batch of one."""
        with np.errstate(all="ignore"):
            kl = self._continuous(q)
            for at, share in self.p.atoms.items():
                kl += special.rel_entr(share, _atom(q, at))
        return np.maximum(kl, 0)

    def _continuous(self, q: Combination | Pilot) -> Floats:
        terms = self._terms(q)
        if isinstance(self.p, Pilot):  # its nodes define it
            return np.asarray(terms.sum(axis=0))
        sizes = np.abs(terms)
        converged = sizes[self.masses < _OUTERMOST].sum(axis=0) <= 1e-3 * sizes.sum(axis=0)
        even, odd = terms[::2].sum(axis=0), terms[1::2].sum(axis=0)
        low, high = _ends(q)
        covered = (low <= self._to_cover[0]) & (high >= self._to_cover[1])
        kl = np.where(converged & covered, even + odd, np.inf)
        # A kink or a cliff between the nodes shows when every other node is left out.
        rough = np.flatnonzero(np.abs(even - odd) > _ACCURACY * np.abs(kl))
        if rough.size and self.depth < len(_REFINEMENTS):
            blocks = min(rough.size * self._finer.x.size // _BLOCK + 1, rough.size)
            for rows in np.array_split(rough, blocks):
                some = q if isinstance(q, Pilot) or kl.size == 1 else q.take(rows)
                kl[rows] = self._finer._continuous(some)
        return kl

    def _terms(self, q: Combination | Pilot) -> Floats:
        """As [node, row]."""
        masses = self.masses[:, None]
        terms = masses * (self.log_p[:, None] - q.logpdf(self.x[:, None]))
        on_pole = terms == -np.inf  # a node that has rounded onto it
        terms[on_pole | (~np.isfinite(terms) & (masses < _NEGLIGIBLE))] = 0
        return np.asarray(terms)

    @cached_property
    def _to_cover(self) -> Floats:
        """The support, less what rounding may add to it."""
        assert isinstance(self.p, Distribution)
        slack = 1e-9 * np.ptp(self.p.ppf([0.25, 0.75]))
        return np.add(self.p.support(), [slack, -slack])

    @cached_property
    def _finer(self) -> "Divergence":
        assert isinstance(self.p, Distribution)
        cuts = self.p.ppf(special.ndtr(np.linspace(-4, 4, _REFINEMENTS[self.depth])))
        return Divergence(self.p, [*self.cuts, *cuts], self.depth + 1)


def _ends(q: Combination | Pilot) -> Floats:
    """Of the support, as [side, row]."""
    if isinstance(q, Pilot):
        return np.array((-np.inf, np.inf) if q._endless else q.support())[:, None]
    return q.ppf(np.array([[0.0], [1.0]]))


def _atom(q: Combination | Pilot, at: float) -> Any:
    if isinstance(q, Pilot):
        return q.atoms.get(at, 0.0)
    return (q.atoms * (q.bounds == at)).sum(axis=0)


def _landmarks(q: Combination) -> list[float]:
    """Where a component ends, or has a corner or a narrow peak."""
    found: list[float] = []
    with np.errstate(all="ignore"):
        for _, law in q.law.parts():
            low, median, high = law.ppf(np.array([0, 0.5, 1]))
            kink = law.kink()
            found += [low, median if kink is None else kink, high]
    return [point for point in found if np.isfinite(point)]


def kl_divergence(p: Any, q: Any) -> float:
    """KI(p, q) = ∫ p log(p / q).

    Parameters
    ----------
    p, q : Fit, Distribution, Pilot or frozen scipy.stats distribution

    Returns
    -------
    float
        Infinite if `q` rules out values that `p` can take, or if its tail is so much lighter
        that the integral diverges. An atom is compared with the atom of `q` at the same place.
    """
    p, q = (each if isinstance(each, Pilot) else as_distribution(each) for each in (p, q))
    if p is q:
        return 0.0
    if isinstance(q, Pilot):
        return float(Divergence(p).to(q)[0])
    return float(Divergence(p, _landmarks(q._law)).to(q._law)[0])
