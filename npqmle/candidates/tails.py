"""The tail index of a density known only by its values."""

from collections.abc import Callable

import numpy as np

from npqmle._types import Floats

DISTANCES = 10.0 ** np.array([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64])


def tail_index(logpdf: Callable[[Floats], Floats]) -> float:
    """The index α if the density falls as distance^-(α + 1), and infinity if it falls faster.

    ``logpdf`` takes distances into the tail, in units of the distribution's scale.
    """
    values = logpdf(DISTANCES)
    usable = np.logical_and.accumulate(np.isfinite(values))
    indices = -np.diff(values[usable]) / np.diff(np.log(DISTANCES[usable])) - 1
    change = np.abs(np.diff(indices) / indices[1:])
    steady = np.flatnonzero((change < 2e-3) & (indices[1:] > 0))
    # A power law may end in rounding noise, but one that ends in a plunge was only a shoulder.
    if not steady.size or indices[-1] > 2 * indices[steady[-1] + 1] + 2:
        return np.inf
    # Rounded, so that Cauchy's index is 1 and not a hair above.
    return float(f"{indices[steady[change[steady].argmin()] + 1]:.6g}")
