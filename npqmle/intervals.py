"""Confidence intervals for the combination's quantiles."""

from dataclasses import replace

import numpy as np

from npqmle._types import Floats
from npqmle.fits import Fits
from npqmle.resampling import fitted_rows, simulated


def quantile_limits(
    fits: Fits,
    q: Floats,
    level: float,
    alternative: str,
    n_resamples: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    law = fits.combined(0)
    truth = replace(law, cut=True)
    with np.errstate(all="ignore"):
        x = truth.ppf(q.ravel())[:, None]
        pivots = np.hstack(
            [
                each.cdf(x)
                for batch in simulated(fits, truth, fits.plan, n_resamples, rng)
                for _, each in batch.combinations(fitted_rows(batch), x.size)
            ]
        )
        miss = 1 - level
        levels = {"two-sided": (miss / 2, 1 - miss / 2), "less": (0, level), "greater": (miss, 1)}
        low, high = law.ppf(np.quantile(pivots, levels[alternative], axis=1, method="weibull"))
    return low.reshape(q.shape)[()], high.reshape(q.shape)[()]
