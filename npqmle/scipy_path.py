"""A built-in family fitted by scipy.optimize, on the compiled quadrature."""

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.measure import Measures
from npqmle.search import search

_LOCATIONS = ("loc", "mu", "mu1", "mu2")


def solve_with_scipy(
    family: BuiltinFamily, measures: Measures, row: int, log_f: Floats
) -> tuple[Floats, float, int]:
    """The coordinates, the cross-entropy and a status as the compiled solver's; fills `log_f`."""
    objective = core.Objective(family.model, measures.view, row, family.aligned)
    if family.aligned:
        theta, converged = _over_coordinates(objective)
    else:
        theta, converged = _over_params(objective, family, measures, row)
    if theta is None:
        return np.empty(0), np.inf, core.NOT_FINITE
    status = objective.outcome(theta) if converged else core.STALLED
    return objective.to_coordinates(theta), objective.log_densities(theta, log_f), status


def _over_coordinates(objective: core.Objective) -> tuple[Floats | None, bool]:
    starts = objective.starts()
    if not starts:
        return None, False
    theta = min((_descend(objective, start) for start in starts), key=lambda x: objective(x)[0])
    for _ in range(4):
        if not objective.raise_floors(theta) and objective.is_stationary(theta):
            return theta, True
        theta = _descend(objective, theta)
    # A kink or a wall: a search without derivatives decides.
    units, low, high = _frame(objective, theta)
    free = low < high

    def at(step: Floats) -> Floats:
        moved = theta.copy()
        moved[free] += step * units[free]
        return np.clip(moved, *objective.bounds)

    limits = list(zip(low[free], high[free], strict=True))
    found = search(lambda step: objective(at(step))[0], [np.zeros(free.sum())], limits)
    return at(found.x), found.converged


def _frame(objective: core.Objective, theta: Floats) -> tuple[Floats, Floats, Floats]:
    """Units in which the objective bends about equally each way, and the bounds in them."""
    curvature = np.abs(np.diag(objective.hessian(theta)))
    curvature[1:] = np.maximum(curvature[1:], 1e-2)
    curvature[0] = np.clip(curvature[0], *np.exp(-2 * theta[1]) * np.array([1e-2, 1e4]))
    units = 1 / np.sqrt(np.nan_to_num(curvature, nan=1.0))
    low, high = objective.bounds
    return units, (low - theta) / units, (high - theta) / units


def _descend(objective: core.Objective, theta: Floats) -> Floats:
    from scipy.optimize import minimize

    start = objective(theta)[0]
    units, low, high = _frame(objective, theta)
    if not (start < np.inf and (low < high).any()):
        return theta

    def scaled(step: Floats) -> tuple[float, Floats]:
        value, gradient = objective(theta + step * units)
        # The line search interpolates, so a forbidden point must look like a hill.
        return (value, gradient * units) if value < np.inf else (start + abs(start) + 1, step)

    found = minimize(
        scaled,
        np.zeros(theta.size),
        jac=True,
        method="L-BFGS-B",
        bounds=list(zip(low, high, strict=True)),
        options={"ftol": 1e-15, "gtol": 1e-9, "maxiter": 300},
    )
    # A step to a bound must land on it exactly, which scaling back would spoil.
    moved = np.select([found.x <= low, found.x >= high], objective.bounds, theta + found.x * units)
    return moved if objective(moved)[0] <= start else theta


def _over_params(
    objective: core.Objective, family: BuiltinFamily, measures: Measures, row: int
) -> tuple[Floats | None, bool]:
    """Search over the free textbook parameters, where the fixed ones hold no coordinate."""
    definition, free = family.definition, np.isnan(family.held_params)
    loose = core.Objective(family.model, measures.view, row)
    guesses = [loose.to_coordinates(_descend(loose, start)) for start in loose.starts()]
    if not guesses:
        return None, False
    bases = [np.array(definition.to_params(*guess)) for guess in guesses]
    low, high = np.array(list(definition.ranges.values())).T
    spread = np.exp(guesses[0][1])
    units = np.array([spread if name in _LOCATIONS else 1 for name in definition.parameters])
    origin = bases[0] * (units != 1)

    def to_theta(x: Floats) -> Floats:
        z = np.zeros(free.size)
        z[free] = x
        params = np.where(low == 0, np.exp(z) / (1 + np.exp(z) / high), origin + z * units)
        coordinates = definition.to_coordinates(*np.where(free, params, family.held_params))
        return objective.to_theta(coordinates)

    def value(x: Floats) -> float:
        theta, (lower, upper) = to_theta(x), objective.bounds
        inside = ((theta >= lower - 1e-9) & (theta <= upper + 1e-9)).all()
        return objective(theta)[0] if inside else np.inf

    centres = [
        np.where(low == 0, np.log(base / (1 - base / high)), (base - origin) / units)[free]
        for base in [*bases, np.where(low == 0, np.minimum(1, high / 2), origin)]
    ]
    # The free fit may be far off once a parameter is replaced, so each one is also tried afar.
    jumps = [sign * 2.0**power for power in range(-1, 8) for sign in (-1, 1)]
    trials = centres + [c + jump * way for c in centres for way in np.eye(c.size) for jump in jumps]
    found = search(value, sorted(trials, key=value)[:3])
    return (to_theta(found.x) if found.value < np.inf else None), found.converged
