"""Data as users hold it, turned into arrays of numbers or refused with the cause."""

import datetime
import numbers
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npqmle._types import Floats

_NOT_NUMBERS = {
    "U": "text",
    "S": "text",
    "T": "text",
    "M": "dates",
    "m": "time spans (divide them by a unit of time)",
    "c": "complex numbers",
    "b": "true/false values",
    "V": "records",
}
_MOST_COUNTS = 1e15  # beyond this, a sum no longer notices one more observation
_SEVERAL = "use fit_many to fit each one, or fit_pooled for samples of one regime"


def _number(item: Any, what: str) -> float:
    if isinstance(item, numbers.Real | Decimal) and not isinstance(item, bool | np.timedelta64):
        try:
            return float(item)
        except OverflowError:
            return -np.inf if item < 0 else np.inf
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return np.nan
    if np.ndim(item):
        raise ValueError(f"{what} holds several samples of different lengths: {_SEVERAL}")
    if type(item).__name__ == "CensoredData":
        raise TypeError("censored data are not supported: npqmle needs exact observations")
    if isinstance(item, Mapping):
        counted = ", or its keys with counts=" if what == "data" else ""
        raise TypeError(f"{what} is a mapping: give a list of its values{counted}")
    if isinstance(item, datetime.date | datetime.time):
        kind = "dates"
    elif isinstance(item, datetime.timedelta):
        kind = _NOT_NUMBERS["m"]
    else:
        kind = _NOT_NUMBERS.get(np.asarray(item).dtype.kind, f"a {type(item).__name__}")
    raise TypeError(f"{what} must be real numbers, not {kind}: found {item!r:.60}")


def as_numbers(data: Any, what: str = "data") -> NDArray[Any]:
    """A real array of any shape with NaN for gaps; no copy where the data already is one."""
    if isinstance(data, np.ma.MaskedArray):
        plain = np.where(data.mask, np.nan, data.data) if data.dtype == object else data.data
        return np.where(data.mask, np.float64(np.nan), as_numbers(plain, what))
    if isinstance(data, Set | ValuesView | Iterator):
        data = list(data)
    if isinstance(data, list | tuple) and any(
        issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, data))
    ):
        data = [as_numbers(item, what) for item in data]  # NumPy would drop the masks
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(
            f"{what} holds several samples of different lengths: {_SEVERAL}"
        ) from error
    if array.dtype.kind in _NOT_NUMBERS:
        raise TypeError(f"{what} must be real numbers, not {_NOT_NUMBERS[array.dtype.kind]}")
    if array.dtype == object:
        return np.array([_number(item, what) for item in array.flat]).reshape(array.shape)
    if array.dtype.itemsize > 8:
        with np.errstate(over="ignore"):
            return array.astype(np.float64)
    return array


def as_floats(data: Any, what: str = "data") -> Floats:
    return as_numbers(data, what).astype(np.float64, copy=False)


def require_one_sample(shape: tuple[int, ...], what: str = "data") -> None:
    if sum(length != 1 for length in shape) > 1:
        size = " × ".join(map(str, shape))
        raise ValueError(f"{what} is a {size} table, not one sample: {_SEVERAL}")


def as_column(data: Any, what: str = "data") -> NDArray[Any]:
    array = as_numbers(data, what)
    if array.ndim == 1:
        return array
    require_one_sample(array.shape, what)
    return array.reshape(-1)


def as_counts(counts: Any, shape: tuple[int, ...]) -> Floats:
    """Frequencies for data of the given shape."""
    array = as_floats(counts, "counts")
    if array.shape != shape and not (len(shape) == 1 and array.squeeze().shape == shape):
        raise ValueError(f"counts has shape {array.shape}, but the data has shape {shape}")
    bad = np.flatnonzero(~((array >= 0) & (array < np.inf)))
    if bad.size:
        raise ValueError(
            f"counts must be finite and not negative: position {bad[0]} holds {array.flat[bad[0]]}"
        )
    if array.size and not array.max() <= _MOST_COUNTS >= array.sum():
        raise ValueError(f"counts must not add up to more than {_MOST_COUNTS:g}: scale them down")
    return np.ascontiguousarray(array).reshape(shape)


def one_or_several(option: str, values: Any) -> tuple[Any, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    listed = tuple(values) if several else (values,)
    if not listed:
        raise ValueError(f"{option} is empty")
    return listed


def whole_number(option: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool):
        raise TypeError(f"{option} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{option} must be at least {least}, not {value}")
    return int(value)
