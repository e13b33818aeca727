"""When the mixtures that are held in reserve take part."""

import numpy as np

from npqmle._native import core
from npqmle._types import Bools, Floats
from npqmle.measure import Measures, Source

# The misfit that calls them in. A pilot has smoothed some of the sample's noise away.
_POOR_ON_PILOT, _POOR_ON_SAMPLE = 4.5, 7.0
_LEAST_COMPONENT = 8  # observations


def needed(measures: Measures, log_f: Floats, scores: Floats) -> Bools:
    """For each row, whether the fit with the lowest score is poor."""
    limit = _POOR_ON_PILOT if measures.smooth else _POOR_ON_SAMPLE
    return core.misfit(measures.view, log_f, scores) > limit


def spurious(first_weight: Floats, source: Source, facts: Floats) -> Bools:
    """For each row, whether a component may be only a few outliers, or a heap on one value.

    Its width would then be the pilot's own, and it would hide the flaw from every check.
    """
    smaller = np.minimum(first_weight, 1 - first_weight)  # NaN where there is no fit
    heaps = np.zeros(len(smaller))
    for row in np.flatnonzero(smaller >= 0).tolist():
        members = range(row * source.pool, (row + 1) * source.pool)
        heaps[row] = np.mean([_largest_heap(source, member) for member in members])
    return smaller < _LEAST_COMPONENT / facts[:, core.SIZE] + 2 * heaps


def _largest_heap(source: Source, sample: int) -> float:
    """The largest share by which one value outnumbers both its neighbours."""
    values, counts = source.samples.row(sample)
    low, high = source.bounds[sample]
    inside = np.r_[0, counts[(low < values) & (values < high)], 0]
    excess = inside[1:-1] - np.maximum(inside[:-2], inside[2:])
    return float(excess.max(initial=0) / (inside.sum() or 1))
