"""The options of a fit, checked once."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

from npqmle.kernels import KERNELS

Support: TypeAlias = str | tuple[float, float] | None

_SUPPORTS = {"real": (-math.inf, math.inf), "positive": (0.0, math.inf)}
_EXPONENTS = {"adapted": 1 / 3, "plain": 1 / 4.5}
WEIGHTINGS = ("auto", "plausible", "paper", "akaike", "stacking")


def one_of(option: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def number_between(option: str, value: Any, low: float, high: float) -> float:
    """A real number strictly between two limits."""
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{option} must be a number, not {value!r}")
    if not low < float(value) < high:
        raise ValueError(f"{option} must lie strictly between {low:g} and {high:g}, not {value}")
    return float(value)


def _bounds(support: Any) -> tuple[float, float]:
    if isinstance(support, str):
        return _SUPPORTS[one_of("support", support, _SUPPORTS)]
    try:
        low, high = map(float, support)
    except (TypeError, ValueError):
        raise ValueError(
            f"support must be 'real', 'positive' or two numbers (low, high), not {support!r}"
        ) from None
    if not low < high:
        raise ValueError(f"support needs low < high, not {support!r}")
    return low, high


@dataclass(frozen=True)
class Settings:
    """`npqmle.fit`'s options. A resolution of "auto" is detected, and one of 0 is ignored."""

    support: tuple[float, float] | None
    resolution: float | str
    method: str
    weighting: str
    pilot: str
    kernel: str
    bandwidth: float | None
    bandwidth_exponent: float
    optimizer: str

    @property
    def has_default_pilot(self) -> bool:
        chosen = self.pilot, self.kernel, self.bandwidth_exponent, self.resolution or "auto"
        return chosen == ("adapted", "gaussian", _EXPONENTS["adapted"], "auto")


def check_settings(
    *,
    support: Support = None,
    resolution: float | str | None = "auto",
    method: str = "npqmle",
    weighting: str = "auto",
    pilot: str = "adapted",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    bandwidth_exponent: float | None = None,
    optimizer: str = "auto",
    **unknown: Any,
) -> Settings:
    if unknown:
        raise TypeError(f"unknown option {next(iter(unknown))!r}: the options are those of fit")
    one_of("pilot", pilot, _EXPONENTS)
    if bandwidth is not None:
        if bandwidth_exponent is not None:
            raise ValueError("give bandwidth or bandwidth_exponent, not both")
        pilot, bandwidth = "plain", number_between("bandwidth", bandwidth, 0, math.inf)
    if isinstance(resolution, str):
        one_of("resolution, unless it is a number or None,", resolution, ("auto",))
    elif resolution is None or (isinstance(resolution, Real) and resolution == 0):
        resolution = 0.0
    else:
        resolution = number_between("resolution", resolution, 0, math.inf)
    return Settings(
        None if support is None else _bounds(support),
        resolution,
        one_of("method", method, ("npqmle", "qmle")),
        one_of("weighting", weighting, WEIGHTINGS),
        pilot,
        one_of("kernel", kernel, KERNELS),
        bandwidth,
        _EXPONENTS[pilot]
        if bandwidth_exponent is None
        else number_between("bandwidth_exponent", bandwidth_exponent, 0, 1),
        one_of("optimizer", optimizer, ("auto", "scipy")),
    )
