"""Any statistic of a fit, on samples drawn from its data with replacement."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from npqmle._types import Floats, Seed
from npqmle.fits import Fits
from npqmle.inputs import as_floats
from npqmle.resampling import check_resamples, fitted_rows, report_failures, resampled


class MissingFit(KeyError):
    """A result has no fit under this name. A resample may lack one that the data have."""


def bootstrap(
    fits: Fits, statistic: Callable[[Fits], ArrayLike], n_resamples: int, rng: Seed
) -> Floats:
    """[resample, ...]; NaN where the statistic has no fit to work on."""

    def evaluate(row: Fits) -> Floats:
        value = np.asarray(statistic(row))
        return as_floats(value * 1 if value.dtype == bool else value, "the statistic")

    # On the data first, so that a faulty statistic raises and is not taken for failed resamples.
    shape = evaluate(fits).shape
    found = np.full((check_resamples(n_resamples), *shape), np.nan)
    start = fitted = 0
    for batch in resampled(fits, n_resamples, np.random.default_rng(rng)):
        for row in fitted_rows(batch):
            with suppress(MissingFit):
                value = evaluate(batch.take(np.array([row])))
                if value.shape != shape:
                    raise ValueError(
                        f"the statistic has shape {shape} on the data, "
                        f"but {value.shape} on a resample"
                    )
                found[start + row], fitted = value, fitted + 1
        start += len(batch)
    report_failures(fitted, n_resamples, needed=0)
    return found
