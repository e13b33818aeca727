"""How a built-in family is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from npqmle._native import core
from npqmle.candidates.base import Domain
from npqmle.candidates.standard import Standard

Start = tuple[float, ...]  # a core.Basis, then offsets for the location and log scale, then shapes


class Shape(NamedTuple):
    """A shape coordinate's bounds, and the family that it tends to at each."""

    parameter: str  # or the ratio of two, as "tau/sigma": what a status reports at a bound
    lower: float
    upper: float
    at_lower: str = ""
    at_upper: str = ""
    role: int = core.SHAPE


@dataclass(frozen=True, eq=False)
class Definition:
    """A formula of csrc/formulas.pxi on an axis, with its textbook parameters.

    Attributes
    ----------
    signature
        The parameters' names; "+" marks a positive one and "%" a probability.
    to_coordinates, to_params
        Between the parameters and the formula's location, log scale and shapes. A coordinate
        that is a constant is held.
    standard
        From the parameters, the law of the standardised and unwarped axis value. A family
        without one has two components, each of the family named in `component`.
    scipy
        SciPy's name for the family, and from the parameters its shapes, loc and scale.
    tails
        From the parameters, the lower and upper tail index, where either can be finite.
    slack
        How much worse than the best optimum a further start may be and still be tried.
    """

    name: str
    signature: str
    formula: str
    axis: int
    to_coordinates: Callable[..., tuple[Any, ...]]
    to_params: Callable[..., tuple[Any, ...]]
    standard: Callable[..., Standard] | None
    scipy: tuple[str, Callable[..., tuple[Any, ...]]] | None = None
    shapes: tuple[Shape, ...] = ()
    starts: tuple[Start, ...] = ((core.MOMENTS, 0, 0),)
    tails: Callable[..., tuple[Any, Any]] | None = None
    scale_role: int = core.LOG_SCALE
    least_log_scale: float = -float("inf")
    constant: float = 0.0
    slack: float = 0.0
    component: "Definition | None" = None
    aliases: tuple[str, ...] = ()
    has_threshold: bool = False

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(name.rstrip("+%") for name in self.signature.split())

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each parameter's open interval."""
        inf = float("inf")
        marks = {"+": (0.0, inf), "%": (0.0, 1.0)}
        return {
            name.rstrip("+%"): marks.get(name[-1], (-inf, inf)) for name in self.signature.split()
        }

    @cached_property
    def warped(self) -> bool:
        return bool(self.shapes) and self.shapes[0].role == core.WARP

    @property
    def support(self) -> Domain:
        if self.axis == core.LOGIT:
            return "bounded"
        return "positive" if self.axis in (core.LOG, core.RATIO) else "real"
