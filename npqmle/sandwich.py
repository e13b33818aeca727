"""The covariance A⁻¹BA⁻¹/n of a fit's parameters, which holds whether or not the family is right.

A is the Hessian of the objective that was minimised, and B the covariance of the score over the
sample. At a bound the estimate is not Normal, and the covariance is NaN.
"""

from collections.abc import Callable

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.fits import Fits
from npqmle.measure import Measures

_STEP = 1e-4


def covariance_root(fits: Fits, column: int) -> Floats:
    """R, as [parameter, anything], with covariance R Rᵀ: its squares may be out of range."""
    family, params = fits.plan.slate.families[column], fits.params(column, 0)
    if fits.estimates.status[0, column]:
        fixed = [name in family.fixed for name in family.parameters]
        return np.where(fixed, 0.0, np.nan)[:, None]
    samples = fits.source.each_measure(smooth=False)
    with np.errstate(all="ignore"):
        if isinstance(family, BuiltinFamily):
            jacobian, hessian, scores = _compiled(fits, family, column, samples)
        else:
            jacobian, hessian, scores = _numerical(fits, column, samples)
        if not jacobian.size:
            return np.zeros((params.size, 1))
        pool, columns = fits.source.pool, []
        for row, score in enumerate(scores):
            masses = samples.masses[samples.span(row)]
            centred = score - (score @ masses)[:, None]
            columns.append(centred * np.sqrt(masses / samples.facts[row, core.SIZE]) / pool)
        units = 1 / np.sqrt(np.abs(np.diag(hessian)))
        scaled, spread = hessian * units * units[:, None], np.hstack(columns) * units[:, None]
        if not (np.isfinite(scaled).all() and np.linalg.eigvalsh(scaled).min() > 1e-13):
            return np.full((params.size, 1), np.nan)
        return jacobian * units @ np.linalg.solve(scaled, spread)


def _differences(function: Callable[[Floats], Floats], at: Floats, steps: Floats) -> Floats:
    """The change of `function` per step, as [output, step]; `steps` is [step, input]."""
    changes = [(function(at + _STEP * s) - function(at - _STEP * s)) / (2 * _STEP) for s in steps]
    return np.array(changes).reshape(len(steps), np.size(function(at))).T


def _compiled(
    fits: Fits, family: BuiltinFamily, column: int, samples: Measures
) -> tuple[Floats, Floats, list[Floats]]:
    """In the solver's coordinates, on a unit scale."""
    definition, params = family.definition, fits.params(column, 0)
    at = np.array(definition.to_coordinates(*params))
    roles = [core.LOCATION, definition.scale_role, *(shape.role for shape in definition.shapes)]
    located = np.array(roles) == core.LOCATION
    # The step is relative to the coordinate too, or it would vanish beside a large location.
    sizes = np.where(located, np.maximum(np.exp(np.roll(at, -1)), 1e-6 * np.abs(at)), 1.0)
    sizes[2:] = np.where(located[2:], sizes[2:], np.clip(np.abs(at[2:]), 1e-2, 1))
    steps = np.diag(sizes)[np.isnan(family.held_coordinates)]
    jacobian = _differences(lambda c: np.array(definition.to_params(*c)), at, steps)
    if not family.aligned:  # move only along the constraint
        constraints = jacobian[np.isfinite(family.held_params)]
        constraints /= np.linalg.norm(constraints, axis=1, keepdims=True)
        along = np.linalg.svd(constraints)[2][len(constraints) :]
        steps, jacobian = along @ steps, jacobian @ along.T
    jacobian[np.isfinite(family.held_params)] = 0

    def posed(measures: Measures, row: int) -> tuple[core.Objective, Floats, Floats]:
        objective = core.Objective(family.model, measures.view, row, False)
        return objective, objective.to_theta(at), steps / np.where(located, objective.unit, 1)

    # On the sample itself a kink has no curvature, so it is read from the pilot.
    kinked = fits.law(column, 0).kink() is not None
    objective, theta, directions = posed(fits.source.measures(fits.smooth or kinked), 0)
    hessian = directions @ objective.hessian(theta) @ directions.T
    scores = []
    for row in range(fits.source.pool):
        objective, theta, directions = posed(samples, row)
        scores.append(directions @ objective.scores(theta))
    return jacobian, hessian, scores


def _numerical(fits: Fits, column: int, samples: Measures) -> tuple[Floats, Floats, list[Floats]]:
    family, params = fits.plan.slate.families[column], fits.params(column, 0)
    fitted = fits.source.measures(fits.smooth)
    bounds = fits.bounds(0)

    def scores(at: Floats, x: Floats, steps: Floats) -> Floats:
        return _differences(lambda p: family.law(p, *bounds).logpdf(x), at, steps).T

    # Steps are scaled until each changes the log-density by about 1.
    free = np.array([name not in family.fixed for name in family.parameters])
    steps = np.diag(np.where(params == 0, 1e-3, 1e-3 * np.abs(params)))[free]
    for _ in range(3):
        size = np.sqrt(scores(params, fitted.x, steps) ** 2 @ fitted.masses)
        steps /= np.where(np.isfinite(size), np.maximum(size, 1e-3), 1e3)[:, None]
    hessian = -_differences(
        lambda p: scores(p, fitted.x, steps) @ fitted.masses, params, 10 * steps
    )
    each = [scores(params, samples.x[samples.span(row)], steps) for row in range(fits.source.pool)]
    return steps.T, (hessian + hessian.T) / 20, each
