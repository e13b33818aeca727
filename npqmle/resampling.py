"""New samples like a fitted one, drawn from its data or from a law, and fitted in batches."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import TypeAlias

import numpy as np
from scipy import special

from npqmle._types import Floats, Ints
from npqmle.combination import Combination
from npqmle.fits import Fits, fit_batch
from npqmle.inputs import whole_number
from npqmle.measure import Source
from npqmle.plan import Plan, Slate
from npqmle.progress import progress
from npqmle.recording import Recording, recordings_of
from npqmle.sample import Samples, offsets_of

_CELLS = 1024  # a larger sample is simulated as the counts of this many cells
_BLOCK_VALUES = 1 << 18  # drawn at a time, so that memory does not grow with the resamples
_LARGEST = 1e300
_NOTABLE_FAILURES = 0.05

# From a number of resamples to their values and counts, each [resample, value].
Draw: TypeAlias = Callable[[int], tuple[Floats, Floats]]


def resampled(fits: Fits, n_resamples: int, rng: np.random.Generator) -> Iterator[Fits]:
    """Blocks of fits to samples drawn with replacement, each from its own original."""
    recordings = recordings_of(fits)
    draws = [_from_cells(each.values, each.counts, each.counts.sum(), rng) for each in recordings]
    # Drawing with replacement doubles the noise that calls the reserves, so the data decide.
    slate = fits.plan.slate
    taking_part = compress(slate.families, slate.regular | (fits.estimates.status[0] >= 0))
    plan = replace(fits.plan, slate=Slate(tuple(taking_part)))
    for rows in _block_sizes(n_resamples, fits.source.samples.values.size):
        yield fit_batch(_source(fits, recordings, draws, rows), plan)


def simulated(
    fits: Fits, law: Combination, plan: Plan, n_resamples: int, rng: np.random.Generator
) -> Iterator[Fits]:
    """Blocks of fits to samples of a law, as large as the original ones and rounded alike."""
    recordings, sizes = recordings_of(fits), fits.source.samples.n
    draws = [_from_law(law, each, n, rng) for each, n in zip(recordings, sizes, strict=True)]
    for rows in _block_sizes(n_resamples, int(np.minimum(sizes, _CELLS).sum())):
        yield fit_batch(_source(fits, recordings, draws, rows), plan)


def fitted_rows(fits: Fits) -> Ints:
    return np.flatnonzero(fits.weights.any(axis=1))


def check_resamples(n_resamples: int) -> int:
    return whole_number("n_resamples", n_resamples, 1)


def report_failures(fitted: int, n_resamples: int, needed: int = 1, of: str = "") -> None:
    """The data could be fitted, so the resamples that could be too are their right comparison."""
    message = f"{n_resamples - fitted} of {n_resamples} resamples{of} could not be fitted"
    if fitted < needed:
        raise ValueError(f"{message}, and at least {needed} must be: raise n_resamples")
    if fitted < (1 - _NOTABLE_FAILURES) * n_resamples:
        warnings.warn(f"{message}; the answer rests on the others", RuntimeWarning, stacklevel=4)


def _block_sizes(total: int, width: int) -> Iterator[int]:
    block = max(_BLOCK_VALUES // width, 1)
    return (min(block, total - start) for start in progress(range(0, total, block), "resampling"))


def _whole(n: float) -> tuple[int, float]:
    """How many draws stand for a total that may be fractional, and what each one counts."""
    draws = int(np.clip(np.rint(n), 2, 2**53))
    return draws, n / draws


def _from_cells(values: Floats, shares: Floats, n: float, rng: np.random.Generator) -> Draw:
    draws, worth = _whole(n)

    def draw(rows: int) -> tuple[Floats, Floats]:
        counts: Floats = worth * rng.multinomial(draws, shares / shares.sum(), rows).astype(float)
        return np.broadcast_to(values, counts.shape), counts

    return draw


def _from_law(law: Combination, like: Recording, n: float, rng: np.random.Generator) -> Draw:
    draws, worth = _whole(n)
    if draws > _CELLS:
        return _from_cells(*_cells(law, like, n), n, rng)

    def draw(rows: int) -> tuple[Floats, Floats]:
        x = like.recorded(np.clip(law.rvs(rows * draws, rng), -_LARGEST, _LARGEST))
        return np.sort(x.reshape(rows, draws)), np.full((rows, draws), worth)

    return draw


def _cells(law: Combination, like: Recording, n: float) -> tuple[Floats, Floats]:
    """Values and their probabilities. Even in normal scores, the cells resolve the extremes."""
    smooth = replace(law, atoms=np.zeros(2))
    reach = -special.ndtri(np.maximum(1e-4 / n, 1e-15))
    levels = special.ndtr(np.linspace(-reach, reach, _CELLS + 1))

    def quantiles(p: Floats) -> Floats:
        return np.clip(smooth.ppf(p), -_LARGEST, _LARGEST)

    if like.step:  # a cell is then a whole number of rounding cells
        edges = like.on_lattice(quantiles(levels), shift=0.5)
        edges = np.unique(np.r_[edges[0] - like.step, edges, edges[-1] + like.step])
        levels = smooth.cdf(edges)
    values = quantiles((levels[:-1] + levels[1:]) / 2)
    if like.step:
        values = np.where(np.diff(edges) < 1.5 * like.step, like.recorded(values), values)
    shares = np.maximum(np.diff(levels), 0) * (1 - law.atoms.sum())
    return np.r_[law.bounds[0], values, law.bounds[1]], np.r_[law.atoms[0], shares, law.atoms[1]]


def _source(
    fits: Fits, recordings: Sequence[Recording], draws: Sequence[Draw], rows: int
) -> Source:
    """A block of resamples, each with its original's bounds and rounding decision."""
    tables = [draw(rows) for draw in draws]
    values, counts = map(np.hstack, zip(*tables, strict=True))
    (low, high), atoms, pool = recordings[0].bounds, recordings[0].atoms, len(recordings)
    # A law that is not cut can leave the support. Then the bound goes, and any atom with it.
    left = np.array([(out & (counts > 0)).any(axis=1) for out in (values < low, values > high)]).T
    for side in np.flatnonzero(atoms):
        counts[left[:, [side]] & (values == (low, high)[side])] = 0
    bounds = np.where(left, (-np.inf, np.inf), (low, high)).repeat(pool, axis=0)
    offsets = offsets_of([table.shape[1] for table, _ in tables] * rows)
    samples = Samples.from_ragged(values.ravel(), counts.ravel(), offsets)
    # Rounding onto a bound, however fine, makes a half-cell and not an atom.
    touches = (np.column_stack([samples.smallest, samples.largest]) == bounds) & (atoms == 0)
    step = np.array([each.step for each in recordings] * rows)
    undone = np.array([each.undone for each in recordings] * rows)
    resolution = np.where(touches.any(axis=1), step, undone)
    return replace(fits.source, samples=samples, bounds=bounds, resolution=resolution)
