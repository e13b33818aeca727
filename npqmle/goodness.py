"""Tests of fit by parametric bootstrap, which stay valid although the parameters were fitted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from npqmle._types import Floats, Ints, Seed
from npqmle.combination import Combination
from npqmle.fits import Fits
from npqmle.plan import Slate
from npqmle.recording import Recording, recordings_of
from npqmle.resampling import check_resamples, fitted_rows, report_failures, simulated
from npqmle.sample import Samples

_TINY = np.finfo(float).eps  # a cdf resolves no smaller upper tail


def p_values(
    fits: Fits, columns: Mapping[str, int | None], n_resamples: int, rng: Seed
) -> dict[str, float]:
    """For some candidates, and for the combination where the column is None."""
    check_resamples(n_resamples)
    entropy = np.random.default_rng(rng).integers(2**63, size=2).tolist()
    if len(fits.plan.slate.keys) == 1 and not fits.plan.cuts:
        columns = dict.fromkeys(columns, 0)  # the combination is that one candidate
    found: dict[int | None, float] = {}
    for key, column in columns.items():
        if column in found:
            continue
        # A stream for each test, so that its p-value does not depend on which others are run.
        stream = np.random.default_rng([*entropy, 0 if column is None else column + 1])
        observed, null = statistics(fits, column, n_resamples, stream)
        report_failures(null.size, n_resamples, 0, f" of {key}")
        # Rounded samples can tie with the data, and a tie is no evidence against the fit.
        as_bad = int((null >= observed * (1 - 1e-9)).sum())
        found[column] = (1 + as_bad) / (1 + null.size) if null.size else np.nan
    return {key: found[column] for key, column in columns.items()}


def statistics(
    fits: Fits, column: int | None, n_resamples: int, rng: np.random.Generator
) -> tuple[float, Floats]:
    """The data's statistic, and those of the simulated samples that could be fitted."""
    if column is None:
        fitted, plan = fits.combined(0), fits.plan
        # Only a cut law leaves every candidate able to refit.
        truth = replace(fits.impartial().combined(0), cut=True)
    else:
        fitted = truth = fits.candidate(column, 0)
        plan = replace(fits.plan, slate=Slate((fits.plan.slate.families[column],)))
    recordings = recordings_of(fits)
    # Several candidates bend their tails to the data, by more for some truths than for others. A
    # statistic that dwells there would have no one distribution to compare with.
    gap = _zhang if len(plan.slate.keys) == 1 else _cramer_von_mises
    discrepancy = partial(_discrepancy, recordings=recordings, gap=gap)
    null = [np.empty(0)]
    with np.errstate(all="ignore"):
        observed = discrepancy(fits.source.samples, np.zeros(1, np.int64), fitted)
        for batch in simulated(fits, truth, plan, n_resamples, rng):
            samples = batch.source.samples
            for rows, law in batch.combinations(fitted_rows(batch), np.diff(samples.offsets).max()):
                null.append(discrepancy(samples, rows, replace(law, cut=fitted.cut)))
    joined = np.concatenate(null)
    return float(observed[0]), joined[~np.isnan(joined)]


def _zhang(seen: Floats, expected: Floats) -> Floats:
    """The terms of Z_A less a constant: a binomial likelihood ratio, weighted toward the tails."""
    return np.log(seen / expected) / (1 - seen) + np.log((1 - seen) / (1 - expected)) / seen


def _cramer_von_mises(seen: Floats, expected: Floats) -> Floats:
    return (seen - expected) ** 2


def _discrepancy(
    samples: Samples,
    rows: Ints,
    law: Combination,
    recordings: Sequence[Recording],
    gap: Callable[[Floats, Floats], Floats],
) -> Floats:
    """The gap between the empirical and the fitted cdf, summed over each row's values.

    Atoms are left out: their shares are fitted exactly.
    """
    smooth, total = replace(law, atoms=np.zeros_like(law.atoms)), np.zeros(rows.size)
    for member, like in enumerate(recordings):
        x, counts = _padded(samples, rows * len(recordings) + member)
        for bound, atom in zip(law.bounds, law.atoms, strict=True):
            counts[(x == bound) & (atom > 0)] = 0
        fitted = smooth.cdf(like.cell_edges(x)).mean(axis=0) if like.step else smooth.cdf(x)
        empirical = (np.cumsum(counts, axis=0) - counts / 2) / counts.sum(axis=0)
        seen, expected = (np.clip(p, _TINY, 1 - _TINY) for p in (empirical, fitted))
        total += (counts * gap(seen, expected)).sum(axis=0)
    return total


def _padded(samples: Samples, rows: Ints) -> tuple[Floats, Floats]:
    """Values and counts as [value, row]; a short row repeats its last value with no count."""
    start, stop = samples.offsets[rows], samples.offsets[rows + 1]
    index = start + np.arange((stop - start).max())[:, None]
    held = np.minimum(index, stop - 1)
    return samples.values[held], samples.counts[held] * (index < stop)
