"""One sample from wherever it lies: in memory, in a stream of chunks, or in a Dask array."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npqmle._types import Floats
from npqmle.inputs import as_column, as_counts, as_numbers, require_one_sample
from npqmle.progress import progress
from npqmle.sample import Samples, merge, reduce

_FAN_IN = 64  # reduced chunks merged at a time


def read_sample(data: Any, counts: Any = None) -> Samples:
    lazy = hasattr(data, "__dask_graph__") and data.__dask_graph__() is not None
    if not lazy and not isinstance(data, Iterator):
        values = as_column(data)
        return _read_array(values, None if counts is None else as_counts(counts, values.shape))
    if counts is not None:
        raise ValueError("counts needs the data as an array in memory, not in chunks")
    return _read_dask(data) if lazy else _read_stream(data)


def _read_array(values: NDArray[Any], counts: Floats | None = None, where: str = "") -> Samples:
    sample = reduce(values, counts)
    if sample.values.size and (sample.values[0] == -np.inf or sample.values[-1] == np.inf):
        position = (np.isinf(values) & (True if counts is None else counts > 0)).argmax()
        raise ValueError(f"data holds an infinite value at position {position}{where}")
    return sample


def _read_chunk(chunk: Any, number: int) -> Samples:
    return _read_array(as_column(chunk, f"chunk {number}"), where=f" of chunk {number}")


def _read_stream(stream: Iterator[Any]) -> Samples:
    head = list(islice(stream, 1))
    chunks: Iterator[Any] = chain(head, stream)
    if (
        head and as_numbers(head[0], "chunk 0").ndim == 0
    ):  # single values, which are gathered into chunks
        values = chunks
        chunks = iter(lambda: list(islice(values, 1 << 20)), [])
    # Merging as a tree rounds each value a few times, however long the stream.
    levels: list[list[Samples]] = [[]]
    for number, chunk in enumerate(progress(chunks, "reading", unit="chunk")):
        levels[0].append(_read_chunk(chunk, number))
        for depth, level in enumerate(levels):
            if len(level) == _FAN_IN:
                if level is levels[-1]:
                    levels.append([])
                levels[depth + 1].append(merge(level))
                level.clear()
    return merge(list(chain.from_iterable(levels)))


def _read_dask(data: Any) -> Samples:
    import dask

    if not hasattr(data, "to_delayed"):  # an xarray wrapper
        data = data.data
    if hasattr(data, "chunks"):
        require_one_sample(data.shape)
    blocks = data.to_delayed()
    blocks = blocks.ravel() if isinstance(blocks, np.ndarray) else blocks
    parts = [dask.delayed(_read_chunk)(block, number) for number, block in enumerate(blocks)]
    while len(parts) > 1:
        parts = [dask.delayed(merge)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts[0].compute()
