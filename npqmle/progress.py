"""Progress bars: only for work that takes over a second, and only where someone is watching."""

import warnings
from collections.abc import Iterable, Sized
from typing import TypeVar

T = TypeVar("T")


def progress(steps: Iterable[T], description: str, unit: str = "block") -> Iterable[T]:
    if isinstance(steps, Sized) and len(steps) < 2:
        return steps
    with warnings.catch_warnings(action="ignore"):  # a notebook without widgets is no fault
        from tqdm.auto import tqdm

    return tqdm(steps, description, unit=unit, delay=1, disable=None, leave=False)
