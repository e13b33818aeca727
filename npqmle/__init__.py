"""Put a distribution on data: fit the candidates to a kernel estimate, weight and combine them."""

from importlib import import_module
from types import ModuleType

from npqmle.api import fit, fit_pooled, kde, load
from npqmle.candidates.base import Family
from npqmle.candidates.custom import custom_family
from npqmle.candidates.registry import families, family
from npqmle.distribution import Distribution
from npqmle.divergence import kl_divergence
from npqmle.fitted import Fit
from npqmle.intervals import ReturnLevel
from npqmle.limit_law import LimitLaw
from npqmle.many import Results, fit_many
from npqmle.pilot import Pilot
from npqmle.result import Result

_SUBMODULES = ("montecarlo", "portfolio", "reference", "sklearn")

__all__ = [
    "Distribution",
    "Family",
    "Fit",
    "LimitLaw",
    "Pilot",
    "Result",
    "Results",
    "ReturnLevel",
    "custom_family",
    "families",
    "family",
    "fit",
    "fit_many",
    "fit_pooled",
    "kde",
    "kl_divergence",
    "load",
]


def __getattr__(name: str) -> ModuleType:
    """The submodules load on first use, since they bring in scipy.stats."""
    if name in _SUBMODULES:
        return import_module(f"npqmle.{name}")
    raise AttributeError(f"module 'npqmle' has no attribute {name!r}")
