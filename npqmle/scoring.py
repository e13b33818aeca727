"""How well a fitted law predicts a sample."""

import numpy as np

from npqmle._types import Floats
from npqmle.combination import Combination
from npqmle.sample import Samples

_CELL = 1e-3  # of the interquartile range: the width of an unrounded value on a threshold


def log_score(law: Combination, sample: Samples, step: float) -> float:
    return float(sample.counts @ log_scores(law, sample.values, step) / sample.n[0])


def log_scores(law: Combination, x: Floats, step: float) -> Floats:
    """The log-densities, with no value scored by a pole; `step` is the data's rounding."""
    with np.errstate(all="ignore"):
        scores = np.array(law.logpdf(x))
        ends = [part.ppf(np.array([0.0, 1.0])) for _, part in law.law.parts()]
        for threshold in np.intersect1d(ends, x):
            width = step or _CELL * np.ptp(law.law.ppf(np.array([0.25, 0.75])))
            cell = threshold + np.array([-width, width]) / 2
            scores[x == threshold] = np.log(np.ptp(law.cdf(cell)) / width)
        for side, bound in enumerate(law.bounds):
            if bound in x:
                scores[x == bound] = _on_bound(law, side, step)
    return scores


def _on_bound(law: Combination, side: int, step: float) -> float:
    """An atom's probability, a rounded value's half-cell, or else the density's finite limit."""
    bound = law.bounds[side]
    if law.atoms[side]:
        return float(np.log(law.atoms[side]))
    tail, quantile, inward = ((law.cdf, law.ppf, 1), (law.sf, law.isf, -1))[side]
    if step:
        return float(np.log(np.ptp(tail(bound + np.array([0, inward * step / 2]))) / (step / 2)))
    on_bound = float(law.logpdf(np.array(bound)))
    if tail(np.array(bound)) > 0:  # the law goes on beyond it
        return on_bound
    inside = quantile(np.array(1e-9))
    return on_bound if inside != bound and abs(law.logpdf(inside) - on_bound) < 1e-3 else -np.inf
