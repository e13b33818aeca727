"""A minimiser for objectives that may be kinked, flat or undefined in places."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from npqmle._types import Floats

ROUNDS = 6
ROUGH = 1e-5  # from this tolerance up, descents save evaluations instead of reaching full precision
GRADIENT_STEPS = 120
SIMPLEX_STEPS = 100  # per coordinate


class Found(NamedTuple):
    """The lowest point seen, and whether the search had stopped making progress there."""

    x: Floats
    value: float
    converged: bool


@contextmanager
def quietly() -> Iterator[None]:
    """Silence Python's and NumPy's warnings, which trial parameters are bound to provoke."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield


def search(
    objective: Callable[[Floats], float],
    starts: Sequence[Floats],
    bounds: Sequence[tuple[float, float]] | None = None,
    *,
    tolerance: float = 1e-10,
    rounds: int = ROUNDS,
) -> Found:
    """Minimise ``objective``, whose coordinates and values are in units of about 1.

    Each start descends by quasi-Newton steps. Unless the best is then a smooth minimum, simplex
    and quasi-Newton searches alternate until a round gains less than ``tolerance``, at most
    ``rounds`` times. A value that is not finite marks a forbidden point; if every start is one,
    the value found is infinite.
    """
    with quietly():
        walks = [_Walk(objective, start, bounds) for start in starts]
        for walk in walks:
            walk.descend(tolerance)
        walk = min(walks, key=lambda walk: walk.value)
        converged = math.isfinite(walk.value) and walk.settle(tolerance, rounds)
    return Found(walk.x, walk.value, converged)


class _Walk:
    """The lowest point met from one start; SciPy's own answer can be worse after a failed step."""

    def __init__(
        self,
        objective: Callable[[Floats], float],
        start: Floats,
        bounds: Sequence[tuple[float, float]] | None,
    ) -> None:
        self.objective = objective
        self.bounds = [(-np.inf, np.inf)] * len(start) if bounds is None else list(bounds)
        self.low, self.high = np.array(self.bounds, dtype=float).reshape(-1, 2).T
        self.x, self.value = np.clip(start, self.low, self.high), math.inf
        self.visit(self.x)

    def visit(self, x: Floats) -> float:
        x = np.clip(x, self.low, self.high)
        value = float(self.objective(x)) if np.isfinite(x).all() else math.inf
        if not math.isfinite(value):
            return math.inf
        if value < self.value:
            self.x, self.value = x, value
        return value

    def descend(self, tolerance: float) -> None:
        from scipy.optimize import minimize

        if not (self.x.size and math.isfinite(self.value)):
            return
        # Line searches interpolate, so cliffs are levelled; and the first step is the gradient
        # itself, so a steep start is flattened.
        ceiling = self.value + 1 + abs(self.value)
        unit = max(1.0, abs(self.value))
        rough = tolerance >= ROUGH
        minimize(
            lambda x: min(self.visit(x), ceiling) / unit,
            self.x,
            method="SLSQP",
            jac="2-point" if rough else "3-point",
            bounds=self.bounds,
            options={"maxiter": GRADIENT_STEPS, "ftol": tolerance / 1000 if rough else 1e-15},
        )

    def crawl(self, size: float, tolerance: float) -> None:
        from scipy.optimize import minimize

        inward = np.where(self.high - self.x >= self.x - self.low, size, -size)
        minimize(
            self.visit,
            self.x,
            method="Nelder-Mead",
            options={
                "initial_simplex": np.vstack([self.x, self.x + np.diag(inward)]),
                "maxfev": SIMPLEX_STEPS * self.x.size,
                "xatol": tolerance**0.5 / 10,
                "fatol": tolerance / 10,
                "adaptive": self.x.size > 2,
            },
        )

    def is_stationary(self, tolerance: float) -> bool:
        """Whether every slope vanishes, with no lower point a short step away."""
        x, value = self.x, self.value
        for step in 1e-4 * np.eye(x.size):
            slope = (self.visit(x + step) - self.visit(x - step)) / 2e-4
            if not abs(slope) < tolerance**0.5 / 100:
                return False
        return value - self.value < tolerance / 100

    def settle(self, tolerance: float, rounds: int) -> bool:
        for turn in range(rounds):
            before = self.value
            if self.is_stationary(tolerance):
                return True
            self.crawl(0.02 if turn % 2 else 0.2, tolerance)
            self.descend(tolerance)
            if before - self.value < tolerance * max(1.0, abs(before)):
                return True
        return self.x.size == 0
