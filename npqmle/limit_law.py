"""The limit law of the minimised distance, from which the paper's weights come."""

from dataclasses import dataclass

import numpy as np

from npqmle._native import core
from npqmle.fits import Fits
from npqmle.kernels import KERNELS
from npqmle.weights import plausible, standardise


@dataclass(frozen=True)
class LimitLaw:
    """n√h (KI + c_n/2) → Normal(αC, σ²), with h in units of the data's spread.

    This is the paper's law. In simulations KI varies more than it says, above all for a wrong
    family, so `statistic` ranks the candidates but gives no p-value.

    Attributes
    ----------
    C : float
        ∫K², for the kernel scaled to unit variance.
    sigma2 : float
        2(∫K² - ∫(K∗K)²).
    c_n : float
        C / (n h).
    alpha : float
        The candidates' mean KI, over C.
    h : float
        The bandwidth, in units of the data's spread.
    statistic : dict
        Each candidate's n√h (KI - mean KI) / σ. The paper's weight is 1 - Φ of it.
    plausible : dict
        Whether each candidate's penalised score is within 4 of the best.
    """

    C: float
    sigma2: float
    c_n: float
    alpha: float
    h: float
    statistic: dict[str, float]
    plausible: dict[str, bool]


def limit_law(fits: Fits, columns: dict[str, int]) -> LimitLaw:
    name = fits.plan.settings.kernel
    kernel, finite = KERNELS[name], np.isfinite(fits.kl)
    n, h = fits.facts[0, [core.SIZE, core.RELATIVE_BANDWIDTH]].tolist()
    with np.errstate(all="ignore"):
        statistic = standardise(n * fits.kl, finite, fits.facts, name)[0]
        mean = float(fits.kl[finite].sum() / finite.sum())
    kept = plausible(fits.scores)[0]
    return LimitLaw(
        kernel.roughness,
        kernel.limit_variance,
        kernel.roughness / (n * h),
        mean / kernel.roughness,
        h,
        {key: float(statistic[column]) for key, column in columns.items()},
        {key: bool(kept[column]) for key, column in columns.items()},
    )
