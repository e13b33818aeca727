"""A fitted batch. One sample, many, a Monte Carlo and a bootstrap all pass through here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from npqmle._native import core
from npqmle._types import Bools, Floats, Ints
from npqmle.candidates.base import Law
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.candidates.mixture import Mixture
from npqmle.combination import Combination
from npqmle.estimation import FAILURES, Estimates, estimate
from npqmle.measure import FAULTS, Measures, Source
from npqmle.plan import Plan
from npqmle.progress import progress
from npqmle.reserves import spurious
from npqmle.weights import distances, weigh

# Rows are fitted in blocks of about this many nodes times families: a fraction of a second, so
# that memory stays small and Ctrl-C is heard.
_BLOCK_WORK = 1_000_000
_BLOCK_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class Fits:
    """Arrays are [row, family] unless marked. Laws are for one row, or for all if it is None."""

    source: Source
    plan: Plan
    facts: Floats  # [row, core.Fact] of the measures that were fitted
    estimates: Estimates
    weights: Floats
    stacked: Bools  # [row]

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def smooth(self) -> bool:
        return self.plan.settings.method == "npqmle"

    @cached_property
    def scores(self) -> Floats:
        """The penalised scores; lower is better."""
        return distances(self.estimates.cross_entropy, self.facts) + self.plan.slate.n_free

    @cached_property
    def kl(self) -> Floats:
        """KI(pilot, fit); NaN where there is no fit."""
        if self.smooth:
            kl = self.estimates.cross_entropy - self.facts[:, core.ENTROPY, None]
        else:
            kl = np.concatenate(
                [self.take(rows)._kl_on_pilots() for rows in _blocks(self.source, self.plan)]
            )
        return np.where(self.estimates.status >= 0, np.maximum(kl, 0), np.nan)

    def _kl_on_pilots(self) -> Floats:
        pilots = self.source.measures()
        entropy = np.where(pilots.facts[:, core.FAULT], np.nan, pilots.facts[:, core.ENTROPY])
        columns = range(len(self.plan.slate.keys))
        return np.column_stack([self.cross_entropy_on(pilots, j) - entropy for j in columns])

    def cross_entropy_on(self, measures: Measures, column: int) -> Floats:
        """-Σ m log f of one family's fits, on other measures of the same rows."""
        total = np.full(len(self), np.nan)
        fitted = self.estimates.status[:, column] >= 0
        with np.errstate(all="ignore"):
            if len(self) == 1 and fitted[0]:
                return np.array([-measures.masses @ self.law(column, 0).logpdf(measures.x)])
            nodes = np.flatnonzero(fitted[measures.rows])
            if nodes.size:
                rows = measures.rows[nodes]
                terms = measures.masses[nodes] * self.law(column).take(rows).logpdf(
                    measures.x[nodes]
                )
                total[fitted] = -np.bincount(rows, terms, len(self))[fitted]
        return total

    def params(self, column: int, row: int | None = None) -> Floats:
        """[parameter], or [parameter, row]."""
        params = self.estimates.params[column, : len(self.plan.slate.families[column].parameters)]
        return params if row is None else params[:, row]

    def _facts(self, first: int, second: int, row: int | None) -> Floats:
        return self.facts[:, [first, second]].T if row is None else self.facts[row, [first, second]]

    def bounds(self, row: int | None = None) -> Floats:
        return self._facts(core.LOW, core.HIGH, row)

    def law(self, column: int, row: int | None = None) -> Law:
        """One family's continuous law."""
        return self.plan.slate.families[column].law(self.params(column, row), *self.bounds(row))

    def _completed(self, law: Law, row: int | None, cut: bool) -> Combination:
        atoms = self._facts(core.ATOM_LOW, core.ATOM_HIGH, row)
        return Combination(law, self.bounds(row), atoms, cut)

    def candidate(self, column: int, row: int | None = None) -> Combination:
        """One family's law with the atoms."""
        return self._completed(self.law(column, row), row, cut=False)

    def combined(self, row: int | None = None) -> Combination:
        """The weighted combination. Every row concerned must have a fit."""
        weights = self.weights.T if row is None else self.weights[row]
        used = np.flatnonzero(weights.reshape(len(weights), -1).any(axis=1))
        laws = [self.law(column, row) for column in used.tolist()]
        law = laws[0] if len(laws) == 1 else Mixture(laws, weights[used])
        return self._completed(law, row, self.plan.cuts)

    def impartial(self) -> "Fits":
        """The same fits with weights that do not favour the simple ones, to simulate from.

        Favouring them gives a better estimate, but a bias that no sample of it reveals.
        """
        if len(self.plan.slate.keys) == 1 or self.plan.settings.weighting != "auto":
            return self
        return fit_batch(self.source, replace(self.plan, frugal=False))

    def combinations(self, rows: Ints, points: int = 1) -> Iterator[tuple[Ints, Combination]]:
        """The combinations of rows that have a fit, in blocks small enough for so many points."""
        step = max(_BLOCK_POINTS // max(points, 1), 1)
        for start in progress(range(0, rows.size, step), "evaluating"):
            block = rows[start : start + step]
            found = replace(self.estimates, params=self.estimates.params[..., block])
            # Only what a law reads is taken; copying the samples would cost more than the rest.
            part = replace(
                self, facts=self.facts[block], estimates=found, weights=self.weights[block]
            )
            yield block, part.combined()

    def status(self, row: int, column: int) -> str:
        """In words: converged, stopped at which bound, or why there is no fit."""
        status, family = int(self.estimates.status[row, column]), self.plan.slate.families[column]
        remark = self.estimates.remarks.get((row, column), "")
        if status == core.LEFT_OUT:
            return remark or self.plan.slate.why_unsuited(column)
        if status < 0:
            return remark or FAILURES[status]
        if status and isinstance(family, BuiltinFamily):
            remark = remark or family.describe_bounds(status, self.params(column, row))
        return f"stopped at bound {remark}" if status else "converged"

    def fault(self, row: int) -> str:
        """Why a row has no fit at all."""
        if self.facts[row, core.FAULT]:
            return FAULTS[int(self.facts[row, core.FAULT])]
        reasons = (f"{key}: {self.status(row, j)}" for j, key in enumerate(self.plan.slate.keys))
        return f"no candidate could be fitted ({'; '.join(reasons)})"

    def take(self, rows: Ints) -> "Fits":
        found = self.estimates
        remarks = {
            (new, column): found.remarks[old, column]
            for new, old in enumerate(rows.tolist() if found.remarks else ())
            for column in range(len(self.plan.slate.keys))
            if (old, column) in found.remarks
        }
        taken = Estimates(
            found.params[..., rows], found.cross_entropy[rows], found.status[rows], remarks
        )
        source = self.source.take(rows)
        return Fits(
            source, self.plan, self.facts[rows], taken, self.weights[rows], self.stacked[rows]
        )


def fit_batch(source: Source, plan: Plan) -> Fits:
    if len(source) == 1:
        return _fit_block(source, plan)
    blocks = progress(_blocks(source, plan), "fitting")
    return _join(source, [_fit_block(source.take(rows), plan) for rows in blocks])


def _fit_block(source: Source, plan: Plan) -> Fits:
    measures = source.measures(smooth=plan.settings.method == "npqmle")
    with np.errstate(all="ignore"):
        estimates, log_f = estimate(measures, plan.slate, plan.settings.optimizer)
        for column in range(-plan.slate.reserves, 0):
            if estimates.status[:, column].max(initial=-1) >= 0:
                dismissed = spurious(estimates.params[column, 0], source, measures.facts)
                estimates.leave_out(dismissed, column)
        weights, stacked = weigh(estimates, log_f, measures, plan, source.pool)
    return Fits(source, plan, measures.facts, estimates, weights, stacked)


def _blocks(source: Source, plan: Plan) -> list[Ints]:
    sizes = np.diff(source.samples.offsets[:: source.pool]) + 100 * source.pool
    work = np.cumsum(sizes * sum(plan.slate.n_free**2 / 4 + 1)) // _BLOCK_WORK
    edges = [0, *(np.flatnonzero(np.diff(work)) + 1), len(source)]
    return [np.arange(start, stop) for start, stop in pairwise(edges)]


def _join(source: Source, blocks: Sequence[Fits]) -> Fits:
    parts = [block.estimates for block in blocks]
    starts = np.cumsum([0, *map(len, blocks)]).tolist()
    estimates = Estimates(
        np.concatenate([part.params for part in parts], axis=-1),
        np.concatenate([part.cross_entropy for part in parts]),
        np.concatenate([part.status for part in parts]),
        {
            (start + row, column): remark
            for start, part in zip(starts, parts, strict=False)
            for (row, column), remark in part.remarks.items()
        },
    )
    facts, weights, stacked = (
        np.concatenate([getattr(block, name) for block in blocks])
        for name in ("facts", "weights", "stacked")
    )
    return Fits(source, blocks[0].plan, facts, estimates, weights, stacked)
