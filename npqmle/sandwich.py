"""The covariance A⁻¹BA⁻¹/n of a fit's parameters, which holds whether or not the family is right.

A is the Hessian of the objective that was minimised, and B the covariance of the score over the
sample. At a bound the estimate is not Normal, and the covariance is NaN.
"""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import TypeAlias

import numpy as np

from npqmle._native import core
from npqmle._types import Bools, Floats
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.fits import Fits
from npqmle.measure import Measures

# Along some directions: the parameters' change, A, and each sample's scores.
Derivatives: TypeAlias = tuple[Floats, Floats, list[Floats]]

_CHANGE = 3e-4  # of the log-density, in one difference step
_KINK_STRETCH = 64  # a step that moves a kink must carry it across many nodes
_REFINEMENT = 64
_MAX_RESCALINGS = 120  # by up to 1000 each, which crosses the range of floating point


def covariance_root(fits: Fits, column: int) -> Floats:
    """R, as [parameter, anything], with covariance R Rᵀ: its squares may be out of range."""
    family = fits.plan.slate.families[column]
    unknown = np.where([name in family.fixed for name in family.parameters], 0.0, np.nan)[:, None]
    if fits.estimates.status[0, column] or not family.n_free:
        return unknown
    samples = fits.source.each_measure(smooth=False)
    with np.errstate(all="ignore"):
        jacobian, hessian, scores = _derivatives(fits, column, samples)
        pool, columns = fits.source.pool, []
        for row, score in enumerate(scores):
            masses = samples.masses[samples.span(row)]
            centred = score - (score @ masses)[:, None]
            columns.append(centred * np.sqrt(masses / samples.facts[row, core.SIZE]) / pool)
        units = 1 / np.sqrt(np.abs(np.diag(hessian)))
        scaled, spread = hessian * units * units[:, None], np.hstack(columns) * units[:, None]
        finite = np.isfinite(scaled).all() and np.isfinite(spread).all()
        if not (finite and np.linalg.eigvalsh(scaled).min() > 1e-13):
            return unknown
        return jacobian * units @ np.linalg.solve(scaled, spread)


def _derivatives(fits: Fits, column: int, samples: Measures) -> Derivatives:
    family, params = fits.plan.slate.families[column], fits.params(column, 0)
    bounds, fitted = fits.bounds(0), fits.source.measures(fits.smooth)
    kinked = fits.law(column, 0).kink() is not None
    if isinstance(family, BuiltinFamily) and family.aligned and not kinked:
        return _compiled(family, params, fitted, samples)

    def scores(x: Floats, steps: Floats) -> Floats:
        return _changes(lambda p: family.law(p, *bounds).logpdf(x), params, steps)

    free = np.array([name not in family.fixed for name in family.parameters])
    short = _short_steps(lambda steps: scores(samples.x, steps) ** 2 @ samples.masses, params, free)
    x, masses, stretch = fitted.x, fitted.masses, np.ones((len(short), 1))
    if kinked or not isinstance(family, BuiltinFamily):
        # On the sample itself a kink has no curvature, so it is read from the pilot.
        fine, shares = _refined(fits.source.each_measure(smooth=True))
        jumps = np.array([_jumps(scores(nodes, short)) for nodes in fine]).any(axis=0)
        if jumps.any() or (kinked and fits.smooth):
            x, masses = np.concatenate(fine), np.concatenate(shares) / len(fine)
            stretch[jumps] = _KINK_STRETCH
    hessian = _curvatures(
        lambda p: -masses @ family.law(p, *bounds).logpdf(x), params, short * stretch
    )
    each = [scores(samples.x[samples.span(row)], short) for row in range(len(samples.facts))]
    return short.T, hessian / stretch / stretch.T, each


def _compiled(
    family: BuiltinFamily, params: Floats, fitted: Measures, samples: Measures
) -> Derivatives:
    """Exact, along the solver's free coordinates."""
    definition = family.definition
    at = np.array(definition.to_coordinates(*params))
    roles = [core.LOCATION, definition.scale_role, *(shape.role for shape in definition.shapes)]
    located = np.array(roles) == core.LOCATION
    in_data_units = located & (definition.axis == core.LINEAR)
    sizes = np.where(in_data_units, np.exp(np.roll(at, -1)), 1.0)
    sizes[2:] = np.where(located[2:], sizes[2:], np.clip(np.abs(at[2:]), 1e-2, 1))
    steps = np.diag(sizes)[np.isnan(family.held_coordinates)]

    # A location only adds to a parameter, and a large one would round the differences away.
    origin, small = np.where(in_data_units, 0, at), 1e-4
    to_params = definition.to_params
    jacobian = _changes(lambda c: np.array(to_params(*c)), origin, small * steps).T / small
    jacobian[np.isfinite(family.held_params)] = 0

    def posed(measures: Measures, row: int) -> tuple[core.Objective, Floats, Floats]:
        objective = core.Objective(family.model, measures.view, row, False)
        return objective, objective.to_theta(at), steps / np.where(located, objective.unit, 1)

    objective, theta, directions = posed(fitted, 0)
    hessian = directions @ objective.hessian(theta) @ directions.T
    scores = []
    for row in range(len(samples.facts)):
        objective, theta, directions = posed(samples, row)
        scores.append(directions @ objective.scores(theta))
    return jacobian, hessian, scores


def _changes(function: Callable[[Floats], Floats], at: Floats, steps: Floats) -> Floats:
    """Central differences, as [step, output]; `steps` is [step, input]."""
    return np.array([(function(at + step) - function(at - step)) / 2 for step in steps])


def _curvatures(function: Callable[[Floats], Floats], at: Floats, steps: Floats) -> Floats:
    """Second differences, as [step, step]."""
    found = np.empty((len(steps), len(steps)))
    for (i, a), (j, b) in combinations_with_replacement(enumerate(steps), 2):
        along = function(at + a + b) + function(at - a - b)
        found[i, j] = found[j, i] = (along - function(at + a - b) - function(at - a + b)) / 4
    return found


def _short_steps(mean_square: Callable[[Floats], Floats], params: Floats, free: Bools) -> Floats:
    """For each free parameter, a step that changes the log-density by about `_CHANGE`."""
    values = params[free]

    def exact(sizes: Floats) -> Floats:
        """Steps that rounding does not alter when they are added."""
        sizes = (values + np.maximum(sizes, np.spacing(np.abs(values)))) - values
        return np.eye(free.size)[free] * sizes[:, None]

    sizes = np.where(values == 0, 1e-6, 1e-6 * np.abs(values))
    for _ in range(_MAX_RESCALINGS):
        factors = np.clip(np.nan_to_num(_CHANGE / np.sqrt(mean_square(exact(sizes)))), 1e-3, 1e3)
        sizes = sizes * factors
        if (np.abs(np.log(factors)) < 0.1).all():
            break
    return exact(sizes)


def _refined(pilots: Measures) -> tuple[list[Floats], list[Floats]]:
    """Each pilot's nodes and masses, on a much finer grid."""
    nodes, masses = [], []
    for span in map(pilots.span, range(len(pilots.facts))):
        coarse = np.arange(span.stop - span.start)
        fine = np.arange(0, coarse[-1], 1 / _REFINEMENT)
        nodes.append(np.interp(fine, coarse, pilots.x[span]))
        masses.append(np.interp(fine, coarse, pilots.masses[span]))
    return nodes, [each / each.sum() for each in masses]


def _jumps(scores: Floats) -> Bools:
    """Whether each parameter moves a kink: its score then jumps between two fine nodes."""
    changes, apart = np.abs(np.diff(scores)), _REFINEMENT
    nearby = np.maximum(changes[:, : -2 * apart], changes[:, 2 * apart :])
    jumps = changes[:, apart:-apart] > np.maximum(8 * nearby, _CHANGE / 100)
    return np.asarray(jumps.any(axis=1))
