"""Samples reduced to the nodes and masses on which every candidate is fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npqmle._native import core
from npqmle._types import Floats, Ints
from npqmle.candidates.base import Nodes
from npqmle.kernels import KERNELS
from npqmle.sample import Samples
from npqmle.settings import Settings

FAULTS = {
    core.TOO_LITTLE: "too few values are left inside the support, once those on its bounds are "
    "set aside: at least two different ones are needed (support='real' sets none aside)",
    core.BANDWIDTH_TOO_SMALL: "the bandwidth is too small for the data's range",
    core.TOO_MANY_NODES: f"the pilot would need over {core.MAX_NODES:,} nodes, as its bandwidth is "
    "far below the gaps between values: leave bandwidth, kernel and resolution at their defaults, "
    "and give data that span many decades support='positive'",
}


@dataclass(frozen=True, eq=False)
class Source:
    """Everything that determines a batch of pilots. A row is `pool` consecutive samples."""

    samples: Samples
    bounds: Floats  # [sample, (low, high)]; NaN for a sample that cannot be fitted
    resolution: Floats  # [sample]: a step, 0 for none, or NaN to detect one
    settings: Settings
    split: float = np.nan
    pool: int = 1

    def __len__(self) -> int:
        return len(self.samples) // self.pool

    def take(self, rows: Ints) -> "Source":
        members = (rows[:, None] * self.pool + np.arange(self.pool)).ravel()
        return Source(
            self.samples.take(members),
            self.bounds[members],
            self.resolution[members],
            self.settings,
            self.split,
            self.pool,
        )

    @property
    def _options(self) -> tuple[int, int, float, float, float]:
        settings = self.settings
        return (
            core.PLAIN if settings.pilot == "plain" else core.ADAPTED,
            KERNELS[settings.kernel].power,
            settings.bandwidth_exponent,
            settings.bandwidth or 0.0,
            self.split,
        )

    def each_measure(self, smooth: bool) -> "Measures":
        """One measure a sample: its pilot, or if not `smooth` the sample itself."""
        samples = self.samples
        arrays = core.measure(
            samples.values,
            samples.counts,
            samples.offsets,
            self.bounds,
            self.resolution,
            self._options,
            not smooth,
        )
        return Measures(*arrays, smooth)

    def measures(self, smooth: bool = True) -> "Measures":
        """One measure a row."""
        each = self.each_measure(smooth)
        return each if self.pool == 1 else each.pooled(self.pool)

    def density(self, sample: int, points: Floats) -> Floats:
        """The pilot density of one sample's continuous part."""
        low, high = self.bounds[sample]
        values, counts = self.samples.row(sample)
        return core.pilot_density(
            values, counts, low, high, self.resolution[sample], self._options, points
        )


@dataclass(frozen=True, eq=False)
class Measures:
    """A ragged batch of measures, each on the continuous part of its data."""

    nodes: Floats  # [core.Field, node]
    offsets: Ints
    facts: Floats  # [row, core.Fact]
    ends: Floats  # [row, side, core.Field]
    smooth: bool

    @property
    def view(self) -> core.Measures:
        return core.Measures(self.nodes, self.offsets, self.facts, self.ends, self.smooth)

    @cached_property
    def rows(self) -> Ints:
        """The row of each node."""
        return np.repeat(np.arange(len(self.facts)), np.diff(self.offsets))

    @property
    def masses(self) -> Floats:
        return self.nodes[core.MASS]

    @cached_property
    def x(self) -> Floats:
        """The nodes in the data's units, strictly inside the support."""
        low, high = self.facts[self.rows, core.LOW], self.facts[self.rows, core.HIGH]
        x = _in_data_units(self.nodes, self.facts[self.rows, core.CENTRE], low, high)
        return np.clip(x, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))

    def span(self, row: int) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def extent(self, row: int) -> tuple[float, float]:
        """Where a row's measure starts and ends."""
        low, high = _in_data_units(
            self.ends[row].T, *self.facts[row, [core.CENTRE, core.LOW, core.HIGH]]
        )
        return float(low), float(high)

    def row(self, row: int) -> Nodes:
        span = self.span(row)
        widths = np.exp(self.nodes[core.LOG_WIDTH, span])
        n = self.facts[row, core.SIZE]
        return Nodes(self.x[span], self.masses[span], widths, self.extent(row), n, self.smooth)

    def pooled(self, pool: int) -> "Measures":
        """The average of each `pool` consecutive rows, measured from the first one's centre."""
        each = self.facts.reshape(-1, pool, core.FACTS)
        facts = each.mean(axis=1)
        shared = [core.CENTRE, core.LOW, core.HIGH]
        facts[:, shared] = each[:, 0, shared]
        facts[:, [core.STEP, core.FAULT]] = each[:, :, [core.STEP, core.FAULT]].max(axis=1)
        facts[:, core.SPLIT] = each[:, :, core.SPLIT].max(axis=1)
        centre = np.repeat(facts[:, core.CENTRE], pool)
        own, low, high = self.facts[:, shared].T
        with np.errstate(all="ignore"):
            facts[:, core.SIZE] = pool**2 / (1 / each[:, :, core.SIZE]).sum(axis=1)
            shifts = np.array(
                [own - centre, _log_ratio(own, centre, low), _log_ratio(own, centre, high)]
            )
        nodes = self.nodes.copy()
        nodes[: len(shifts)] += shifts[:, self.rows]
        nodes[core.MASS] /= pool
        order = np.lexsort((nodes[core.ABOVE], nodes[core.OFFSET], self.rows // pool))
        ends = (self.ends + shifts.T[:, None]).reshape(-1, pool, 2, len(shifts))
        rising = np.array([[-1, -1, 1], [1, 1, -1]])  # outward, for each side and field
        outermost = (ends * rising).max(axis=1) * rising
        offsets = self.offsets[::pool].copy()
        return Measures(nodes.take(order, axis=1), offsets, facts, outermost, self.smooth)


def _log_ratio(own: Floats, centre: Floats, bound: Floats) -> Floats:
    excess = (own - centre) / (centre - bound)
    return np.where(excess < -0.5, np.log((own - bound) / (centre - bound)), np.log1p(excess))


def _in_data_units(fields: Floats, centre: Floats, low: Floats, high: Floats) -> Floats:
    """Near a bound, the distance to it keeps digits that the offset from the centre has lost."""
    offset, above, below = fields[core.OFFSET], fields[core.ABOVE], fields[core.BELOW]
    with np.errstate(all="ignore"):
        x = np.where(above < -1, low + (centre - low) * np.exp(above), centre + offset)
        return np.where(below < -1, high - (high - centre) * np.exp(below), x)
