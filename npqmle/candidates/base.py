"""What every candidate family provides, whether compiled, from SciPy or a user's own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from npqmle._types import Floats, Ints

Domain: TypeAlias = Literal["real", "positive", "bounded"]
AT_THE_DATA = "on the support, which cannot end any closer to the data"  # a bound, in words


class FitError(Exception):
    """A candidate cannot be fitted to this sample; the message says why."""


class Law(ABC):
    """A family at one set of parameters, or at one for each index of the points' last axis.

    Callers silence NumPy's floating-point warnings.
    """

    @abstractmethod
    def logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def sf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def ppf(self, p: Floats) -> Floats: ...

    @abstractmethod
    def isf(self, p: Floats) -> Floats: ...

    @abstractmethod
    def tail_indices(self) -> tuple[Floats | float, Floats | float]:
        """For the lower and the upper tail, the order from which moments are infinite."""

    @abstractmethod
    def take(self, rows: Ints) -> "Law":
        """The law at some of its parameter sets."""

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        """Draws at scalar parameters."""
        return self.ppf(rng.uniform(np.finfo(float).tiny, 1, size))

    def moments(self) -> tuple[float, float] | None:
        """The mean and variance, where that beats integrating the quantile function."""
        return None

    def parts(self) -> list[tuple[float, "Law"]]:
        """Weighted laws with smooth quantile functions that add up to this one."""
        return [(1.0, self)]

    def kink(self) -> float | None:
        """The point where the density is not smooth, if there is one."""
        return None

    def to_scipy(self) -> Any:
        """SciPy's own frozen distribution, or None where SciPy has no such family."""
        return None


class Reflection:
    """The tails, quantiles and draws of -X, from those of `law`."""

    law: Any

    def cdf(self, x: Floats) -> Floats:
        return self.law.sf(-x)

    def sf(self, x: Floats) -> Floats:
        return self.law.cdf(-x)

    def ppf(self, p: Floats) -> Floats:
        return -self.law.isf(p)

    def isf(self, p: Floats) -> Floats:
        return -self.law.ppf(p)

    def rvs(self, size: int, rng: np.random.Generator) -> Floats:
        return -self.law.rvs(size, rng)


@dataclass(frozen=True)
class Nodes:
    """One sample's measure: a fit minimises ``-masses @ logpdf(x)``.

    Attributes
    ----------
    x, masses
        Ascending nodes, and positive masses that sum to 1.
    widths
        The width of each node's cell.
    ends
        The interval, a little wider than the nodes, that a fitted support must cover.
    n
        The sample size.
    smooth
        True for a pilot, false for the sample itself.
    """

    x: Floats
    masses: Floats
    widths: Floats
    ends: tuple[float, float]
    n: float
    smooth: bool


class Estimate(NamedTuple):
    """A fit's parameters, fixed ones included, and the bound that it stopped at, if any."""

    params: Floats
    bound: str | None = None


class Family(ABC):
    """A candidate: a parametric family, perhaps with some parameters held fixed.

    Attributes
    ----------
    name : str
        The plain name.
    parameters : tuple of str
        Every parameter's name, in order.
    fixed : mapping
        The parameters that are held, with their values.
    support : {"real", "positive", "bounded"}
        What the family needs of the data: nothing, one bound, or two.
    threshold : float or None
        The lower bound, where the family itself fixes one.
    ceiling : float or None
        The upper bound, likewise.
    split : float or None
        Where a family of two sides needs the pilot divided.
    """

    name: str
    parameters: tuple[str, ...]
    fixed: Mapping[str, float]
    support: Domain = "real"
    threshold: float | None = None
    ceiling: float | None = None
    split: float | None = None

    @property
    def key(self) -> str:
        """The name under which results list this candidate."""
        held = ", ".join(f"{name}={value:.15g}" for name, value in self.fixed.items())
        return f"{self.name}({held})" if held else self.name

    @property
    def n_free(self) -> int:
        """The number of fitted parameters."""
        return sum(name not in self.fixed for name in self.parameters)

    @abstractmethod
    def law(self, params: Floats, low: Floats | float, high: Floats | float) -> Law:
        """The law at ``params[parameter, ...]``, for data that lie between two bounds."""

    def named(self, params: Floats, low: Any, high: Any) -> dict[str, Any]:
        """The parameters as users see them."""
        return dict(zip(self.parameters, params, strict=True))

    def tail_indices(self, params: Floats) -> tuple[Any, Any] | None:
        """As the law's, or None where every member has all its moments."""
        return self.law(params, -np.inf, np.inf).tail_indices()

    def same_as(self, other: "Family") -> bool:
        """Whether the two are one candidate, perhaps under different keys."""
        return self == other

    def __repr__(self) -> str:
        return f"<family {self.key}: {', '.join(self.parameters)}; {self.support} support>"


class SearchedFamily(Family):
    """A family without a compiled formula, fitted one sample at a time by scipy.optimize."""

    @abstractmethod
    def estimate(self, nodes: Nodes) -> Estimate:
        """A converged fit whose cdf and ppf are usable; raises FitError otherwise."""
