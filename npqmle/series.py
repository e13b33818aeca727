"""Many samples as users hold them, read into one batch with their shape and labels."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from npqmle._types import Ints
from npqmle.inputs import as_column, as_counts, as_numbers
from npqmle.sample import EXACT_SIZE, Samples, concatenate, offsets_of, reduce

_BLOCK = 1 << 21  # values sorted at a time, so that Ctrl-C is heard


@dataclass(frozen=True, eq=False)
class Series:
    samples: Samples
    shape: tuple[int, ...]
    labels: Sequence[Hashable] | None  # a pandas Index where the input had one
    faults: dict[int, str]  # rows that could not be read


def read_series(data: Any, axis: int, by: Any, counts: Any) -> Series:
    if by is not None:
        return _by_group(data, by, counts)
    if is_grouped(data):
        data = dict(iter(data))
    if hasattr(data, "columns"):
        if axis not in (-1, 0):
            raise ValueError("a DataFrame is fitted by column: transpose it to fit its rows")
        own = None if counts is None else list(as_numbers(counts, "counts").T)
        return _from_list(columns_of(data), own, data.columns)
    if isinstance(data, Mapping):
        own = [counts[key] for key in data] if isinstance(counts, Mapping) else counts
        return _from_list(list(data.values()), own, tuple(data))
    if not hasattr(data, "__array__") or (np.ndim(data) == 1 and data.dtype == object):
        data = list(data)
        if any(np.ndim(each) == 1 for each in data[:1]) and axis in (-1, 1):
            return _from_list(data, counts, None)
    array = as_numbers(data)
    if array.ndim < 2:
        raise ValueError("data is one sample: use fit, or give its group labels as by=")
    moved = np.moveaxis(array, axis, -1)
    shape, size = moved.shape[:-1], moved.shape[-1]
    table = moved.reshape(math.prod(shape), size)
    if counts is not None:
        counts = np.moveaxis(as_counts(counts, array.shape), axis, -1).reshape(table.shape).copy()
    step = max(_BLOCK // max(size, 1), 1)
    parts = [
        Samples.from_table(table[i : i + step], None if counts is None else counts[i : i + step])
        for i in range(0, len(table), step)
    ]
    return _series(parts, shape, None, {})


def is_grouped(data: Any) -> bool:
    """Whether it comes from pandas' groupby, and so yields pairs of a label and a sample."""
    return hasattr(data, "ngroups")


def columns_of(frame: Any) -> list[Any]:
    """A pandas or polars table's columns; pandas' names may repeat."""
    return [column for _, column in frame.items()] if hasattr(frame, "items") else list(frame)


def _series(
    parts: list[Samples], shape: tuple[int, ...], labels: Any, faults: dict[int, str]
) -> Series:
    if not math.prod(shape):
        raise ValueError("data holds no samples")
    return Series(parts[0] if len(parts) == 1 else concatenate(parts), shape, labels, faults)


def _from_list(listed: list[Any], counts: Any, labels: Any) -> Series:
    if counts is not None and len(counts) != len(listed):
        raise ValueError(f"counts has {len(counts)} entries for {len(listed)} samples")
    columns, faults = [], {}
    for row, each in enumerate(listed):
        try:
            columns.append(as_column(each))
        except (TypeError, ValueError) as error:
            columns.append(np.empty(0))
            faults[row] = str(error)
    if counts is not None:
        counts = np.concatenate(
            [
                np.empty(0) if row in faults else as_counts(own, column.shape)
                for row, (own, column) in enumerate(zip(counts, columns, strict=True))
            ]
        )
    values = np.concatenate([np.empty(0), *columns], dtype=np.float64)
    parts = _ragged(values, counts, offsets_of([column.size for column in columns]))
    return _series(parts, (len(listed),), labels, faults)


def _by_group(data: Any, by: Any, counts: Any) -> Series:
    if isinstance(by, str):
        raise TypeError(f"by takes the labels, not a name: fit_many(column, by=table[{by!r}])")
    values, keys = as_column(data), np.asarray(by)
    if keys.shape != values.shape:
        raise ValueError(
            f"by needs one label for each of the {values.size} values, not {keys.shape}"
        )
    if hasattr(by, "factorize"):  # pandas: by hashing, and with its own kinds of label
        codes, labels = by.factorize(sort=True)
        labels = labels.rename(getattr(by, "name", None)) if hasattr(labels, "rename") else labels
    else:
        codes, labels = _factorize(keys)
    if (codes < 0).any():
        raise ValueError(f"by has no label at position {(codes < 0).argmax()}")
    order = np.argsort(codes, kind="stable")
    counts = None if counts is None else as_counts(counts, values.shape)[order]
    offsets = offsets_of(np.bincount(codes))
    parts = _ragged(values[order].astype(np.float64, copy=False), counts, offsets)
    return _series(parts, (len(labels),), labels, {})


def _factorize(keys: Any) -> tuple[Ints, tuple[Hashable, ...]]:
    """Each label's rank among the distinct ones, or -1 where it is missing."""
    missing = (keys != keys) | (np.equal(keys, None) if keys.dtype == object else False)  # type: ignore[call-overload]
    if missing.any():
        return -missing.astype(np.int64), ()
    try:
        distinct, codes = np.unique(keys, return_inverse=True)
    except TypeError:
        raise TypeError("by mixes kinds of label that cannot be sorted together") from None
    return codes, tuple(distinct if keys.dtype.kind in "Mm" else distinct.tolist())


def _ragged(values: Any, counts: Any, offsets: Ints) -> list[Samples]:
    """Short rows a block at a time; a long one is reduced on its own, as `fit` would."""
    long = np.diff(offsets) > EXACT_SIZE
    breaks = np.flatnonzero((np.diff(offsets[:-1] // _BLOCK) > 0) | long[1:] | long[:-1]) + 1
    parts = []
    for start, stop in zip([0, *breaks], [*breaks, long.size], strict=True) if long.size else ():
        span = slice(offsets[start], offsets[stop])
        own = None if counts is None else counts[span]
        if long[start]:
            parts.append(reduce(values[span], own))
        else:
            edges = offsets[start : stop + 1] - offsets[start]
            parts.append(Samples.from_ragged(values[span], own, edges))
    return parts
