"""The compiled core, as csrc/_core.pyx defines it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npqmle._types import Floats, Ints

ADAPTED: int
PLAIN: int
OFFSET: int
ABOVE: int
BELOW: int
MASS: int
LOG_WIDTH: int
FIELDS: int
MAX_COORDINATES: int
LINEAR: int
LOG: int
RATIO: int
LOGIT: int
TWO_SIDED: int
LOCATION: int
LOG_SCALE: int
CORE_SCALE: int
SHAPE: int
WARP: int
MOMENTS: int
QUARTILES: int
LOWEST: int
HIGHEST: int
BESIDE: int
DENSEST: int
BEST_KINK: int
TWO_PARTS: int
TWO_SIDES: int
CENTRE: int
LOW: int
HIGH: int
SIZE: int
ENTROPY: int
ATOM_LOW: int
ATOM_HIGH: int
STEP: int
BANDWIDTH: int
RELATIVE_BANDWIDTH: int
SPLIT: int
FAULT: int
FACTS: int
NO_FAULT: int
TOO_LITTLE: int
BANDWIDTH_TOO_SMALL: int
TOO_MANY_NODES: int
MAX_NODES: int
TOTAL: int
MISSING: int
SMALLEST: int
LARGEST: int
DISTINCT: int
SUMMARIES: int
STALLED: int
NOT_FINITE: int
COLLAPSED: int
UNREPRESENTABLE: int
UNRESOLVED: int
LEFT_OUT: int
TOO_FEW: int
INFINITE_VALUE: int
UNDER_TWO: int
NO_SPREAD: int
BEYOND_RANGE: int
OUTSIDE_SUPPORT: int

def stay_on_one_thread() -> None: ...
def tidy(
    raw: Floats, raw_counts: Floats | None, raw_offsets: Ints
) -> tuple[Floats, Floats, Ints, Floats]: ...

class Histogram:
    missing: float
    def add(self, x: Floats, counts: Floats | None) -> None: ...
    def refine(self) -> bool: ...
    def collect(self) -> tuple[Floats, Floats]: ...

def rounding_step(values: Floats, counts: Floats, low: float, high: float) -> float: ...
def pilot_density(
    values: Floats,
    counts: Floats,
    low: float,
    high: float,
    resolution: float,
    options: tuple[Any, ...],
    points: Floats,
) -> Floats: ...
def measure(
    values: Floats,
    counts: Floats,
    offsets: Ints,
    bounds: Floats,
    resolution: Floats,
    options: tuple[Any, ...],
    unsmoothed: bool,
) -> tuple[Floats, Ints, Floats, Floats]: ...

class Measures:
    def __init__(
        self, nodes: Floats, offsets: Ints, facts: Floats, ends: Floats, smooth: bool
    ) -> None: ...

class Model:
    def __init__(
        self,
        formula: str,
        constant: float,
        axis: int,
        origin: float,
        roles: Sequence[int],
        lower: Floats,
        upper: Floats,
        starts: Sequence[tuple[float, ...]],
        slack: float,
    ) -> None: ...

def log_density(model: Model, coordinates: Floats, values: Floats) -> Floats: ...
def solve(
    models: list[Model | None],
    measures: Measures,
    status: Ints,
    coordinates: Floats,
    cross_entropy: Floats,
    log_f: Floats,
) -> None: ...

class Objective:
    def __init__(
        self, model: Model, measures: Measures, row: int, may_anchor: bool = True
    ) -> None: ...
    @property
    def bounds(self) -> tuple[Floats, Floats]: ...
    @property
    def unit(self) -> float: ...
    def starts(self) -> list[Floats]: ...
    def __call__(self, theta: Floats) -> tuple[float, Floats]: ...
    def hessian(self, theta: Floats) -> Floats: ...
    def scores(self, theta: Floats) -> Floats: ...
    def is_stationary(self, theta: Floats) -> bool: ...
    def raise_floors(self, theta: Floats) -> bool: ...
    def outcome(self, theta: Floats) -> int: ...
    def log_densities(self, theta: Floats, out: Floats) -> float: ...
    def to_coordinates(self, theta: Floats) -> Floats: ...
    def to_theta(self, coordinates: Floats | Sequence[float]) -> Floats: ...

def flaws(summary: Floats, low: float, high: float) -> list[tuple[int, int]]: ...
def admit(facts: Floats, needs: Floats, wanted: NDArray[np.bool_]) -> Ints: ...
def vet(
    measures: Measures,
    least_params: Floats,
    logarithmic: NDArray[np.bool_],
    coordinates: Floats,
    params: Floats,
    cross_entropy: Floats,
    status: Ints,
) -> None: ...
def misfit(measures: Measures, log_f: Floats, scores: Floats) -> Floats: ...
def stack(
    measures: Measures,
    log_f: Floats,
    eligible: NDArray[np.uint8],
    weights: Floats,
    toll: float,
    emphasis: Floats,
) -> Floats: ...
