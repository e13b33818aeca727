"""Samples of bounded size: sorted distinct values with their counts, in ragged batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npqmle._native import core
from npqmle._types import Floats, Ints

EXACT_SIZE = 16_384  # a larger sample has its neighbours merged
_BLOCK = 1 << 21  # values converted and counted at a time


def offsets_of(lengths: Sequence[int] | Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ragged_index(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The positions of some rows of a ragged array, and their new offsets."""
    lengths = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(lengths)
    return np.arange(taken[-1]) + np.repeat(offsets[rows] - taken[:-1], lengths), taken


@dataclass(frozen=True, eq=False)
class Samples:
    """Row i is ``values[offsets[i]:offsets[i + 1]]``. No later stage sees the raw data."""

    values: Floats
    counts: Floats
    offsets: Ints
    summary: Floats  # [row, core.Summary]

    @classmethod
    def from_ragged(cls, raw: Floats, counts: Floats | None, offsets: Ints) -> "Samples":
        """From rows in any order and with gaps."""
        samples = cls(*core.tidy(raw, counts, offsets)) if raw.size else _empty(offsets.size - 1)
        large = np.flatnonzero(np.diff(samples.offsets) > EXACT_SIZE)
        if not large.size:
            return samples
        rows = [samples.take(np.array([row])) for row in range(len(samples))]
        for row in large:
            rows[row] = merge([rows[row]])
        return concatenate(rows)

    @classmethod
    def from_table(cls, table: NDArray[Any], counts: Floats | None = None) -> "Samples":
        """From equally long rows."""
        rows, size = table.shape
        if size > EXACT_SIZE:
            return concatenate(
                [reduce(table[i], None if counts is None else counts[i]) for i in range(rows)]
            )
        raw = np.array(table, np.float64, order="C")
        if counts is None:
            raw.sort()
        flat_counts = None if counts is None else counts.ravel()
        return cls.from_ragged(raw.ravel(), flat_counts, np.arange(rows + 1, dtype=np.int64) * size)

    def __len__(self) -> int:
        return len(self.summary)

    @property
    def n(self) -> Floats:
        return self.summary[:, core.TOTAL]

    @property
    def missing(self) -> Floats:
        return self.summary[:, core.MISSING]

    @property
    def smallest(self) -> Floats:
        return self.summary[:, core.SMALLEST]

    @property
    def largest(self) -> Floats:
        return self.summary[:, core.LARGEST]

    def row(self, row: int) -> tuple[Floats, Floats]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.values[span], self.counts[span]

    def take(self, rows: Ints) -> "Samples":
        index, offsets = ragged_index(self.offsets, rows)
        return Samples(self.values[index], self.counts[index], offsets, self.summary[rows])

    def together(self) -> tuple[Floats, Floats]:
        """All rows as one ascending distribution, each row counting equally: values, shares."""
        shares = self.counts / np.repeat(self.n * len(self), np.diff(self.offsets))
        order = np.argsort(self.values, kind="stable")
        return self.values[order], shares[order]


def _empty(rows: int) -> Samples:
    summary = np.zeros((rows, core.SUMMARIES))
    summary[:, [core.SMALLEST, core.LARGEST]] = np.nan
    return Samples(np.empty(0), np.empty(0), np.zeros(rows + 1, np.int64), summary)


def concatenate(batches: Sequence[Samples]) -> Samples:
    return Samples(
        np.concatenate([batch.values for batch in batches]),
        np.concatenate([batch.counts for batch in batches]),
        offsets_of(np.concatenate([np.diff(batch.offsets) for batch in batches])),
        np.concatenate([batch.summary for batch in batches]),
    )


def _cell_means(raw: NDArray[Any], counts: Floats | None) -> tuple[Floats, Floats, float]:
    histogram = core.Histogram()
    while True:
        for start in range(0, raw.size, _BLOCK):
            block = slice(start, start + _BLOCK)
            histogram.add(
                np.ascontiguousarray(raw[block], np.float64),
                None if counts is None else counts[block],
            )
        if not histogram.refine():
            return *histogram.collect(), histogram.missing


def reduce(raw: NDArray[Any], counts: Floats | None = None) -> Samples:
    """One sample of any size, as a batch of one."""
    missing = 0.0
    if raw.size > EXACT_SIZE or (counts is not None and counts.sum() > EXACT_SIZE):
        values, counts, missing = _cell_means(raw, counts)
    else:
        values = np.array(raw, np.float64)
        if counts is None:
            values.sort()
    ends = np.array([0, values.size], np.int64)
    sample = Samples(*core.tidy(values, counts, ends)) if values.size else _empty(1)
    if missing:
        sample.missing[0] += missing
    return sample


def merge(parts: Sequence[Samples]) -> Samples:
    """The one sample that all these rows make together."""
    whole = concatenate(parts) if parts else _empty(1)
    sample = reduce(whole.values, whole.counts)
    sample.missing[0] = whole.missing.sum()
    return sample
