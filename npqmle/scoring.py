"""How well a fitted law predicts a sample."""

import numpy as np

from npqmle.combination import Combination
from npqmle.sample import Samples


def log_score(law: Combination, sample: Samples, step: float) -> float:
    """The mean log-density, where a value on a bound is an atom or, if rounded, a half-cell."""
    x = sample.values
    with np.errstate(all="ignore"):
        scores = np.array(law.logpdf(x))
        for side, (tail, inward) in enumerate(((law.cdf, 1), (law.sf, -1))):
            bound = law.bounds[side]
            if law.atoms[side]:
                scores[x == bound] = np.log(law.atoms[side])
            elif step:
                inner, outer = tail(np.array([bound + inward * step / 2, bound]))
                scores[x == bound] = np.log((inner - outer) / (step / 2))
            elif np.isfinite(bound):  # a pole there must not pass for a perfect forecast
                near = tail(np.array([bound]))[0] == 0
                scores[(x == bound) & near] = -np.inf
    return float(sample.counts @ scores / sample.n[0])
