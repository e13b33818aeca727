"""Fitting many samples at once, and their results as arrays."""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from npqmle._types import Floats, Ints
from npqmle.distribution import at_points, at_probabilities
from npqmle.fits import Fits, fit_batch
from npqmle.inputs import as_floats
from npqmle.plan import find_faults, make_plan, make_source
from npqmle.result import Result
from npqmle.series import read_series
from npqmle.settings import check_settings

if TYPE_CHECKING:
    import pandas


def fit_many(
    data: Any,
    candidates: Any = None,
    *,
    axis: int = -1,
    by: ArrayLike | None = None,
    counts: Any = None,
    **options: Any,
) -> "Results":
    """Fit each of many samples, as `fit` would, on all threads.

    A sample that cannot be fitted is listed in `Results.failed` and stops nothing.

    Parameters
    ----------
    data : array_like, list or dict of samples, DataFrame, or grouped pandas column
        An array holds its samples along `axis`, and a DataFrame in its columns. Each may have gaps.
    candidates, **options
        As for `fit`. Default candidates are chosen for each sample.
    axis : int
        The axis of an array along which a sample lies.
    by : array_like, optional
        A group label for each value, if `data` is one column. Groups are sorted by label.
    counts : optional
        Frequencies, laid out as `data` is.

    Returns
    -------
    Results
    """
    settings = check_settings(**options)
    series = read_series(data, axis, by, counts)
    faults = find_faults(series.samples, settings) | series.faults
    plan = make_plan(candidates, settings, series.samples)
    fits = fit_batch(make_source(series.samples, plan.slate, settings, faults), plan)
    return Results(fits, series.shape, series.labels, faults)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The results of `fit_many`. Arrays have `shape`, and hold NaN where there is no fit.

    ``results[i]`` is one sample's `Result`, at the same position as in the arrays. `at` takes a
    label, and so does ``results[label]`` unless the label is a whole number.

    Attributes
    ----------
    shape : tuple of int
        The data's shape without the sample axis.
    labels : sequence or None
        The groups, columns or keys that the samples came from.
    """

    _fits: Fits
    shape: tuple[int, ...]
    labels: Sequence[Hashable] | None
    _faults: dict[int, str]

    @cached_property
    def _fitted(self) -> Ints:
        return np.flatnonzero(self._fits.weights.any(axis=1))

    def _by_family(self, table: Floats) -> dict[str, Floats]:
        return dict(
            zip(self._fits.plan.slate.keys, table.T.copy().reshape(-1, *self.shape), strict=True)
        )

    @property
    def n(self) -> Floats:
        """The number of observations in each sample."""
        return self._fits.source.samples.n.reshape(self.shape).copy()

    @property
    def params(self) -> dict[str, dict[str, Floats]]:
        """``params[family][name]``."""
        fits = self._fits
        with np.errstate(invalid="ignore"):
            return {
                family.key: {
                    name: values.reshape(self.shape).copy()
                    for name, values in family.named(fits.params(column), *fits.bounds()).items()
                }
                for column, family in enumerate(fits.plan.slate.families)
            }

    @property
    def kl(self) -> dict[str, Floats]:
        """KI(pilot, fit), by family."""
        with np.errstate(invalid="ignore"):
            return self._by_family(self._fits.kl)

    @property
    def weights(self) -> dict[str, Floats]:
        """The weights, by family; 0 for a candidate that failed on a sample that did not."""
        weights = self._fits.weights
        return self._by_family(np.where(weights.any(axis=1, keepdims=True), weights, np.nan))

    @property
    def best(self) -> NDArray[np.str_]:
        """The name of each sample's best candidate, or ``""``."""
        with np.errstate(invalid="ignore"):
            scores = self._fits.scores
        columns = np.where(self._fits.weights.any(axis=1), scores.argmin(axis=1), -1)
        return np.array([*self._fits.plan.slate.keys, ""])[columns].reshape(self.shape)

    @property
    def failed(self) -> dict[Hashable, str]:
        """The samples without any fit, by label or else by index, each with the reason."""
        rows = np.flatnonzero(~self._fits.weights.any(axis=1)).tolist()
        return {self._name(row): self._fault(row) for row in rows}

    def _name(self, row: int) -> Hashable:
        if self.labels is not None:
            return self.labels[row]
        return row if len(self.shape) == 1 else tuple(map(int, np.unravel_index(row, self.shape)))

    def _fault(self, row: int) -> str:
        return self._faults.get(row) or self._fits.fault(row)

    def _each(self, at: Callable[..., Any], method: str, points: ArrayLike, paired: bool) -> Floats:
        x = as_floats(points, "points")
        if paired:
            shape, table = self.shape, np.broadcast_to(x, self.shape).reshape(1, -1)
        else:
            shape = (*self.shape, *x.shape)
            table = np.broadcast_to(x.reshape(-1, 1), (x.size, len(self._fits)))
        found = np.full(table.shape[::-1], np.nan)
        for rows, law in self._fits.combinations(self._fitted, len(table)):
            found[rows] = at(getattr(law, method), table[:, rows]).T
        return found.reshape(shape)

    def ppf(self, q: ArrayLike, *, paired: bool = False) -> Floats:
        """Quantiles of each sample's combination.

        Parameters
        ----------
        q : array_like
        paired : bool
            Take one `q` for each sample, instead of all of `q` for every sample.

        Returns
        -------
        ndarray
            Of shape ``shape + q.shape``, or `shape` if paired.
        """
        return self._each(at_probabilities, "ppf", q, paired)

    def isf(self, q: ArrayLike, *, paired: bool = False) -> Floats:
        """The values exceeded with probability `q`, laid out as by `ppf`."""
        return self._each(at_probabilities, "isf", q, paired)

    def cdf(self, x: ArrayLike, *, paired: bool = False) -> Floats:
        """P(X ≤ x) under each sample's combination, laid out as by `ppf`."""
        return self._each(at_points, "cdf", x, paired)

    def sf(self, x: ArrayLike, *, paired: bool = False) -> Floats:
        """P(X > x), laid out as by `ppf`."""
        return self._each(at_points, "sf", x, paired)

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each sample, under its label: n, the best fit, weights, KI and parameters."""
        from npqmle.frames import frame_of_many

        return frame_of_many(self)

    @cached_property
    def _rows_by_label(self) -> dict[Hashable, int]:
        """Of labels that repeat, the first."""
        labels = () if self.labels is None else self.labels
        return {label: row for row, label in reversed(list(enumerate(labels)))}

    def at(self, label: Hashable) -> Result:
        """One sample's result by its label, which may be a number such as a year."""
        if label not in self._rows_by_label:
            raise KeyError(f"{label!r} is not a sample's label")
        return self._result(self._rows_by_label[label])

    def __getitem__(self, key: Any) -> Result:
        position = key if isinstance(key, tuple) else (key,)
        if not all(hasattr(part, "__index__") for part in position):
            return self.at(key)
        if len(position) != len(self.shape) or not all(
            -size <= operator.index(i) < size for i, size in zip(position, self.shape, strict=True)
        ):
            raise IndexError(f"{key} is not a position in shape {self.shape}; at() takes a label")
        return self._result(int(np.ravel_multi_index(position, self.shape, mode="wrap")))

    def _result(self, row: int) -> Result:
        if not self._fits.weights[row].any():
            raise ValueError(f"sample {self._name(row)!r} has no fit: {self._fault(row)}")
        return Result(self._fits.take(np.array([row])))

    def __len__(self) -> int:
        return len(self._fits)

    def __iter__(self) -> Iterator[Result | None]:
        """Each sample's result in turn, or None where it has no fit."""
        for row, weights in enumerate(self._fits.weights):
            yield Result(self._fits.take(np.array([row]))) if weights.any() else None

    def __repr__(self) -> str:
        from npqmle.tables import text_of_many

        return text_of_many(self)

    def _repr_html_(self) -> str:
        from npqmle.tables import html_of_many

        return html_of_many(self)
