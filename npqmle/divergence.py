"""The Kullback-Leibler distance between any two distributions that npqmle knows."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import special

from npqmle._types import Floats
from npqmle.combination import Combination
from npqmle.distribution import Distribution
from npqmle.integration import continuous_nodes
from npqmle.pilot import Pilot

_NEGLIGIBLE = 1e-30  # a density that underflows where p has less mass than this is ignored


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


def quadrature(
    p: Distribution | Pilot, kinks: Iterable[float] = (), least_mass: float = _NEGLIGIBLE
) -> tuple[Floats, Floats, float]:
    """The continuous part's nodes and masses, and the integral of p log p over it."""
    if isinstance(p, Pilot):
        share = 1 - sum(p.atoms.values())
        return p.nodes, share * p.masses, share * (np.log(share) - p.entropy)
    with np.errstate(all="ignore"):
        x, masses = continuous_nodes(p._law, kinks)
    low, high = p.support()
    x = np.clip(x, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    log_p = p.logpdf(x)
    kept = np.isfinite(log_p) & (masses > least_mass)
    return x[kept], masses[kept], float(masses[kept] @ log_p[kept])


def _kinks(q: Distribution | Pilot) -> set[float]:
    """Where a density may have a corner; that of a law from SciPy is taken to be its median."""
    if isinstance(q, Pilot):
        return set()
    kinks = {law.kink() for _, law in q._law.law.parts()}
    return {kink for kink in kinks if kink is not None} | {q.median()}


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
    x, masses, own = quadrature(p, _kinks(q), least_mass=0)
    if not ((isinstance(q, Pilot) and q._endless) or isinstance(p, Pilot)):
        (low, high), (q_low, q_high) = p.support(), q.support()
        slack = 1e-9 * (p.ppf(0.75) - p.ppf(0.25))
        if q_low > low + slack or q_high < high - slack:
            return np.inf
    with np.errstate(all="ignore"):
        terms = masses * q.logpdf(x)
    terms[~np.isfinite(terms) & (masses < _NEGLIGIBLE)] = 0
    # A convergent integral has nothing left at its outermost nodes.
    outermost = np.abs(terms[masses < 1e-120]).sum()
    if not isinstance(p, Pilot) and outermost > 1e-3 * np.abs(terms).sum():
        return np.inf
    on_atoms = sum(special.rel_entr(share, q.atoms.get(at, 0.0)) for at, share in p.atoms.items())
    return max(float(own - terms.sum() + on_atoms), 0.0)
