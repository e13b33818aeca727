"""The search for parameters whose meaning and units are unknown."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from npqmle._types import Floats
from npqmle.candidates.searched import RUNAWAY, Interval
from npqmle.search import Found, search

PASSES = 12
MATERIAL = 1e-2  # a gain in the objective that no mere approach to a limiting family gives

Objective = Callable[[Floats], float]


def minimise(
    objective: Objective, start: Sequence[float], ranges: Sequence[Interval], tolerance: float
) -> tuple[Found, dict[int, float]]:
    """The best parameters, and the bounds that any of them stopped at, by position.

    Each pass takes its units from the objective around the last one's result. A parameter may
    grow or shrink by RUNAWAY, and further for as long as that gains materially: its start may
    just have been in other units.
    """
    found = Found(np.array(start), objective(np.array(start)), False)
    limits = np.array([_limits(*pair) for pair in zip(ranges, start, strict=True)]).reshape(-1, 2)
    for _ in range(PASSES):
        before, found = found, _search_around(objective, found, ranges, limits, tolerance)
        settled = before.value - found.value < tolerance
        for i, interval in enumerate(ranges):
            side = _side_reached(interval, found.x[i], limits[i])
            if side is None:
                continue
            inward = found.x.copy()
            inward[i] = interval.value(interval.coordinate(found.x[i]) + 2 - 4 * side)
            if objective(inward) > found.value + MATERIAL:
                limits[i, side], settled = _limits(interval, found.x[i])[side], False
        if settled:
            break
    else:
        found = found._replace(converged=False)

    stopped = {}
    for i, interval in enumerate(ranges):
        # A search stalls on the flat way to a bound, so the nearer one is tried outright.
        side = int(interval.coordinate(found.x[i]) > limits[i].mean())
        moved = found.x.copy()
        moved[i] = interval.value(limits[i, side])
        if np.isfinite(limits[i, side]) and (value := objective(moved)) <= found.value + tolerance:
            found, stopped[i] = found._replace(x=moved, value=value), moved[i]
    return found, stopped


def _limits(interval: Interval, value: float) -> tuple[float, float]:
    if math.isinf(interval.low) and math.isinf(interval.high):
        return -math.inf, math.inf
    centre, reach = interval.coordinate(value), interval.reach(RUNAWAY)
    return centre - reach, centre + reach


def _side_reached(interval: Interval, value: float, limits: Floats) -> int | None:
    reached = np.flatnonzero(np.abs(interval.coordinate(value) - limits) < 1e-3)
    return int(reached[0]) if reached.size else None


def _search_around(
    objective: Objective, here: Found, ranges: Sequence[Interval], limits: Floats, tolerance: float
) -> Found:
    limited = np.isfinite(limits[:, 0])
    origin = np.array([r.coordinate(value) for r, value in zip(ranges, here.x, strict=True)])

    def params(steps: Floats) -> Floats:
        mapped = [r.value(t) for r, t in zip(ranges, origin + steps, strict=True)]
        return np.where(limited, mapped, here.x + steps)

    def unit(axis: Floats, largest: float) -> float:
        """The step along an axis that changes the objective by about 1, found by bisection."""
        low, high = -300.0, math.log10(largest)
        for _ in range(11):
            middle = (low + high) / 2
            change = [objective(params(s * 10**middle * axis)) - here.value for s in (-1, 1)]
            # A forbidden point on one side, as at the edge of a support, says nothing of units.
            finite = [abs(value) for value in change if math.isfinite(value)]
            small = finite and max(finite) < max(1.0, abs(here.value) / 100)
            low, high = (middle, high) if small else (low, middle)
        return 10**low

    largest = np.where(limited, 1.0, 1e100)
    units = np.array([unit(*pair) for pair in zip(np.eye(len(ranges)), largest, strict=True)])
    bounds = np.arcsinh((limits - origin[:, None]) / units[:, None])
    found = search(
        lambda t: objective(params(units * np.sinh(t))),
        [np.zeros(len(ranges))],
        [(low, high) for low, high in bounds],
        tolerance=tolerance / 100,
    )
    return Found(params(units * np.sinh(found.x)), found.value, found.converged)
