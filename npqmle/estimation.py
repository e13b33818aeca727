"""One fit for each row of a batch and each family."""

from dataclasses import dataclass

import numpy as np

from npqmle._native import core
from npqmle._types import Bools, Floats, Ints
from npqmle.candidates.base import FitError, SearchedFamily
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.measure import Measures
from npqmle.plan import Slate
from npqmle.reserves import needed
from npqmle.scipy_path import solve_with_scipy

REFUSED = -10  # by a searched family; the other outcomes are the compiled solver's
FAILURES = {
    core.STALLED: "the optimiser did not converge",
    core.NOT_FINITE: "its distance from the data is infinite wherever the search started",
    core.COLLAPSED: "it collapses to a spike on one value, where the likelihood has no maximum",
    core.TOO_FEW: "it has more parameters than there are observations",
    core.UNREPRESENTABLE: "its parameters need more range or precision than floating point has",
    core.UNRESOLVED: "it is narrower than the pilot's nodes can resolve",
}


@dataclass(frozen=True, eq=False)
class Estimates:
    params: Floats  # [family, parameter, row]
    cross_entropy: Floats  # [row, family]; infinite where there is no fit
    status: Ints  # [row, family]; negative where there is no fit, else the bounds reached
    remarks: dict[tuple[int, int], str]  # from searched families: the bound, or why it failed

    def leave_out(self, rows: Bools, column: int) -> None:
        self.params[column, :, rows] = np.nan
        self.cross_entropy[rows, column], self.status[rows, column] = np.inf, core.LEFT_OUT


def estimate(measures: Measures, slate: Slate, optimizer: str) -> tuple[Estimates, Floats]:
    """The fits, and their log-densities as [family, node]."""
    facts, view = measures.facts, measures.view
    rows, columns = len(facts), len(slate.families)
    coordinates = np.zeros((rows, columns, core.MAX_COORDINATES))
    cross_entropy = np.full((rows, columns), np.inf)
    log_f = np.empty((columns, measures.nodes.shape[1]))
    params = np.zeros((*slate.least_params.shape, rows))
    remarks: dict[tuple[int, int], str] = {}

    def optimise(status: Ints) -> Ints:
        if optimizer == "auto" and log_f.size:
            core.solve(slate.models, view, status, coordinates, cross_entropy, log_f)
        found = Estimates(params, cross_entropy, status, remarks)
        for row, column in zip(*np.nonzero(status == core.STALLED), strict=True):
            family, out = slate.families[column], log_f[column, measures.span(row)]
            if isinstance(family, BuiltinFamily):
                at, cross_entropy[row, column], status[row, column] = solve_with_scipy(
                    family, measures, row, out
                )
                coordinates[row, column, : at.size] = at
            elif isinstance(family, SearchedFamily):
                _search(family, measures, int(row), int(column), found, out)
        return status

    status = optimise(core.admit(facts, slate.needs, slate.regular))
    if slate.reserves:
        size = facts[:, core.SIZE, None]
        scores = np.where(status >= 0, size * cross_entropy + slate.n_free, np.inf)
        poor = needed(measures, log_f, scores)
        if poor.any():
            reserves = core.admit(facts, slate.needs, ~slate.regular)
            reserves[~poor] = core.LEFT_OUT
            called = reserves == core.STALLED
            status[called] = optimise(reserves)[called]

    by_family = coordinates.transpose(1, 2, 0)
    for column, family in enumerate(slate.families):
        if isinstance(family, BuiltinFamily):
            params[column, : len(family.parameters)] = family.to_params(by_family[column])
    least, logarithmic = slate.least_params, slate.logarithmic
    core.vet(view, least, logarithmic, coordinates, params, cross_entropy, status)
    return Estimates(params, cross_entropy, status, remarks), log_f


def _search(
    family: SearchedFamily, measures: Measures, row: int, column: int, found: Estimates, out: Floats
) -> None:
    nodes = measures.row(row)
    try:
        params, bound = family.estimate(nodes)
    except FitError as error:
        found.status[row, column], found.remarks[row, column] = REFUSED, str(error)
        return
    out[:] = family.law(params, -np.inf, np.inf).logpdf(nodes.x)
    found.params[column, : params.size, row] = params
    found.cross_entropy[row, column] = -nodes.masses @ out
    found.status[row, column] = bound is not None
    if bound is not None:
        found.remarks[row, column] = bound
