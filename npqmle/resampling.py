"""New samples like a fitted one, drawn from its data or from a law, and fitted in batches."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
from scipy import special

from npqmle._native import core
from npqmle._types import Floats, Ints
from npqmle.combination import Combination
from npqmle.fits import Fits, fit_batch
from npqmle.measure import Source
from npqmle.plan import Plan
from npqmle.progress import progress
from npqmle.sample import Samples

_CELLS = 1024  # a larger sample is simulated as the counts of this many cells
_BLOCK_VALUES = 1 << 18  # drawn at a time, so that memory does not grow with the resamples
_NOTABLE_FAILURES = 0.05


@dataclass(frozen=True, eq=False)
class Recording:
    """How one sample was recorded. A simulated one must be recorded likewise."""

    values: Floats
    counts: Floats
    bounds: Floats
    atoms: Floats  # [side]: the share of the counts
    undone: float  # the rounding step that the fit undid, or 0
    detects: bool  # whether the rounding was left to be detected

    @cached_property
    def step(self) -> float:
        """The rounding step, even if it was too fine to need undoing; 0 for exact values."""
        detects = self.detects and not self.undone
        return core.rounding_step(self.values, self.counts) if detects else self.undone

    @cached_property
    def _anchor(self) -> float:
        return float(self.values[np.argmax(self.counts * ~np.isin(self.values, self.bounds))])

    def rounded(self, x: Floats, shift: float = 0.0) -> Floats:
        """To the lattice, or to one that lies `shift` steps above it."""
        steps = np.rint((x - self._anchor) / self.step - shift) + shift
        x = self._anchor + self.step * steps
        for bound in self.bounds:  # arithmetic noise must not move a value off its bound
            x[np.abs(x - bound) < 0.02 * self.step] = bound
        return x


def recordings_of(fits: Fits) -> list[Recording]:
    """One for each sample of a fit of one row."""
    source = fits.source
    facts = fits.facts if source.pool == 1 else source.each_measure(fits.smooth).facts
    return [
        Recording(
            *source.samples.row(member),
            source.bounds[member],
            own[[core.ATOM_LOW, core.ATOM_HIGH]],
            own[core.STEP],
            bool(np.isnan(source.resolution[member])),
        )
        for member, own in enumerate(facts)
    ]


# Given a number of resamples, their values and counts as [resample, value].
Draw = Callable[[int], tuple[Floats, Floats]]


def _whole(n: float) -> tuple[int, float]:
    """How many draws stand for a total that may be fractional, and what each one counts."""
    draws = int(np.clip(np.rint(n), 2, 2**53))
    return draws, n / draws


def _from_cells(values: Floats, shares: Floats, n: float, rng: np.random.Generator) -> Draw:
    draws, worth = _whole(n)

    def draw(rows: int) -> tuple[Floats, Floats]:
        counts = worth * rng.multinomial(draws, shares / shares.sum(), rows)
        return np.broadcast_to(values, counts.shape), counts

    return draw


def _from_law(law: Combination, like: Recording, n: float, rng: np.random.Generator) -> Draw:
    draws, worth = _whole(n)
    if draws > _CELLS:
        return _from_cells(*_cells(law, like, n), n, rng)

    def draw(rows: int) -> tuple[Floats, Floats]:
        x = np.sort(_recorded(law.rvs(rows * draws, rng), law, like).reshape(rows, draws))
        return x, np.full(x.shape, worth)

    return draw


def _recorded(x: Floats, law: Combination, like: Recording) -> Floats:
    """Draws as they would be written down; none that is possible leaves the support."""
    x = np.clip(x, -1e300, 1e300)
    if not like.step:
        return x
    low, high = like.bounds
    on_atom = np.isin(x, like.bounds[law.atoms > 0])
    rounded = np.where((x >= low) & (x <= high), like.rounded(x).clip(low, high), like.rounded(x))
    return np.where(on_atom, x, rounded)


def _cells(law: Combination, like: Recording, n: float) -> tuple[Floats, Floats]:
    """Values and their probabilities. Even in normal scores, the cells resolve the extremes."""
    smooth = replace(law, atoms=np.zeros(2))
    reach = -special.ndtri(max(1e-4 / n, 1e-15))
    levels = special.ndtr(np.linspace(-reach, reach, _CELLS + 1))
    if like.step:
        edges = like.rounded(np.clip(smooth.ppf(levels), -1e300, 1e300), shift=0.5)
        edges = np.unique(np.r_[edges[0] - like.step, edges, edges[-1] + like.step])
        values, levels = (edges[:-1] + edges[1:]) / 2, smooth.cdf(edges)
        values = np.where(np.diff(edges) < 1.5 * like.step, like.rounded(values), values)
        values = values.clip(*law.window)
    else:
        values = np.clip(smooth.ppf((levels[:-1] + levels[1:]) / 2), -1e300, 1e300)
    shares = np.maximum(np.diff(levels), 0) * (1 - law.atoms.sum())
    return np.r_[law.bounds[0], values, law.bounds[1]], np.r_[law.atoms[0], shares, law.atoms[1]]


def _sources(
    fits: Fits, recordings: Sequence[Recording], draws: Sequence[Draw], width: int, total: int
) -> Iterator[Source]:
    """Blocks of resamples, each with its original's bounds and rounding decision."""
    block, pool = max(_BLOCK_VALUES // width, 1), len(recordings)
    for start in progress(range(0, total, block), "resampling"):
        rows = min(block, total - start)
        values, counts = zip(*(draw(rows) for draw in draws), strict=True)
        lengths = np.tile([table.shape[1] for table in values], rows)
        samples = Samples.from_ragged(
            np.hstack(values).ravel(), np.hstack(counts).ravel(), np.r_[0, np.cumsum(lengths)]
        )
        bounds = np.tile(fits.source.bounds, (rows, 1))
        # Rounding onto a bound, however fine, makes a half-cell and not an atom.
        touches = np.column_stack([samples.smallest, samples.largest]) == bounds
        undone, step, atoms = (
            np.array([getattr(each, name) for each in recordings] * rows)
            for name in ("undone", "step", "atoms")
        )
        resolution = np.where((touches & (atoms == 0)).any(axis=1), step, undone)
        # A law that is not cut to the support can leave it; then the bound goes, as in `fit`.
        bounds[(samples.smallest < bounds[:, 0]).reshape(-1, pool).any(1).repeat(pool), 0] = -np.inf
        bounds[(samples.largest > bounds[:, 1]).reshape(-1, pool).any(1).repeat(pool), 1] = np.inf
        yield replace(fits.source, samples=samples, bounds=bounds, resolution=resolution)


def resampled(fits: Fits, n_resamples: int, rng: np.random.Generator) -> Iterator[Fits]:
    """Blocks of fits to samples drawn with replacement from each of the original ones."""
    recordings = recordings_of(fits)
    draws = [_from_cells(each.values, each.counts, each.counts.sum(), rng) for each in recordings]
    width = fits.source.samples.values.size
    for source in _sources(fits, recordings, draws, width, n_resamples):
        yield fit_batch(source, fits.plan)


def simulated(
    fits: Fits, law: Combination, plan: Plan, n_resamples: int, rng: np.random.Generator
) -> Iterator[Fits]:
    """Blocks of fits to samples of a law, as large as the original ones and rounded alike."""
    recordings, sizes = recordings_of(fits), fits.source.samples.n
    draws = [_from_law(law, each, n, rng) for each, n in zip(recordings, sizes, strict=True)]
    width = int(np.minimum(sizes, _CELLS).sum())
    for source in _sources(fits, recordings, draws, width, n_resamples):
        yield fit_batch(source, plan)


def fitted_rows(fits: Fits) -> Ints:
    return np.flatnonzero(fits.weights.any(axis=1))


def check_resamples(n_resamples: int) -> int:
    if not isinstance(n_resamples, Integral) or isinstance(n_resamples, bool):
        raise TypeError(f"n_resamples must be a whole number, not {n_resamples!r}")
    if n_resamples < 1:
        raise ValueError(f"n_resamples must be at least 1, not {n_resamples}")
    return int(n_resamples)


def report_failures(fitted: int, n_resamples: int, consequence: str) -> None:
    if fitted < (1 - _NOTABLE_FAILURES) * n_resamples:
        message = f"{n_resamples - fitted} of {n_resamples} resamples could not be fitted"
        warnings.warn(f"{message}: {consequence}", RuntimeWarning, stacklevel=4)
