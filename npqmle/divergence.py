"""The Kullback-Leibler distance between any two distributions that npqmle knows."""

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


def quadrature(p: Distribution | Pilot) -> tuple[Floats, Floats, float]:
    """The continuous part's nodes and masses, and the integral of p log p over it."""
    if isinstance(p, Pilot):
        share = 1 - sum(p.atoms.values())
        return p.nodes, share * p.masses, share * (np.log(share) - p.entropy)
    with np.errstate(all="ignore"):
        x, masses = continuous_nodes(p._law)
    low, high = p.support()
    x = np.clip(x, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    log_p = p.logpdf(x)
    kept = np.isfinite(log_p) & (masses > _NEGLIGIBLE)
    return x[kept], masses[kept], float(masses[kept] @ log_p[kept])


def kl_divergence(p: Any, q: Any) -> float:
    """KI(p, q) = ∫ p log(p / q).

    Parameters
    ----------
    p, q : Fit, Distribution, Pilot or frozen scipy.stats distribution

    Returns
    -------
    float
        Infinite if `q` rules out values that `p` can take, or if its tail is so much lighter
        that the integral diverges.
    """
    p, q = (each if isinstance(each, Pilot) else as_distribution(each) for each in (p, q))
    if p is q:
        return 0.0
    x, masses, own = quadrature(p)
    endless = isinstance(q, Pilot) and q._source.settings.pilot == "plain"
    if not (endless or isinstance(p, Pilot)):
        (low, high), (q_low, q_high) = p.support(), q.support()
        slack = 1e-9 * (p.ppf(0.75) - p.ppf(0.25))
        if q_low > low + slack or q_high < high - slack:
            return np.inf
    with np.errstate(all="ignore"):
        terms = masses * q.logpdf(x)
    # A convergent integral has nothing left at its outermost nodes.
    outermost = np.abs(terms[masses < 1e5 * _NEGLIGIBLE]).sum()
    if not isinstance(p, Pilot) and outermost > 1e-3 * np.abs(terms).sum():
        return np.inf
    on_atoms = sum(special.rel_entr(share, q.atoms.get(at, 0.0)) for at, share in p.atoms.items())
    return max(float(own - terms.sum() + on_atoms), 0.0)
