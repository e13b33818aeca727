"""npqmle as a scikit-learn density estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from npqmle._native import core
from npqmle._types import Floats
from npqmle.api import fit
from npqmle.inputs import as_counts
from npqmle.result import Result
from npqmle.scoring import log_scores
from npqmle.settings import Support

try:
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "npqmle.sklearn needs scikit-learn: pip install 'npqmle[sklearn]'"
    ) from error

__all__ = ["NPQMLEDensity"]


class NPQMLEDensity(DensityMixin, BaseEstimator):
    """A density estimator that puts `npqmle.fit`'s combination on each column.

    Several columns are modelled as independent: the joint density is the product of theirs.
    Missing values are left out, in fitting and in scoring.

    Parameters
    ----------
    candidates, support, resolution, method, weighting
        As for `npqmle.fit`, and the same for every column.
    pilot, kernel, bandwidth, bandwidth_exponent, optimizer
        Likewise.

    Attributes
    ----------
    results_ : list of Result
        One for each column.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the columns had names.

    Examples
    --------
    >>> X = np.random.default_rng(0).gamma(3, size=(500, 1))
    >>> model = NPQMLEDensity(["gamma", "normal"]).fit(X)
    >>> model.results_[0].best.name
    'gamma'
    >>> model.sample(3, random_state=0).shape
    (3, 1)
    """

    def __init__(
        self,
        candidates: Any = None,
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
    ) -> None:
        self.candidates = candidates
        self.support = support
        self.resolution = resolution
        self.method = method
        self.weighting = weighting
        self.pilot = pilot
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.bandwidth_exponent = bandwidth_exponent
        self.optimizer = optimizer

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit each column.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array_like of shape (n_samples,), optional
            Frequencies: their sum is the sample size, so do not scale them to 1.

        Returns
        -------
        self
        """
        options = {name: getattr(self, name) for name in NPQMLEDensity._get_param_names()}
        table = self._checked(X, ensure_min_samples=2)
        counts = None if sample_weight is None else as_counts(sample_weight, (len(table),))
        if counts is not None and not counts.any():
            raise ValueError("every sample_weight is zero")
        results: list[Result] = []
        for name, column in zip(self._names(), table.T, strict=True):
            try:
                results.append(fit(column, counts=counts, **options))
            except ValueError as error:
                raise ValueError(f"cannot fit column {name!r}: {error}") from None
        self.results_ = results
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log-density of each row; a value on an atom scores the log of its probability.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        check_is_fitted(self, "results_")
        table = self._checked(X, reset=False)
        total = np.zeros(len(table))
        for result, column in zip(self.results_, table.T, strict=True):
            seen, step = ~np.isnan(column), result._fits.facts[0, core.STEP]
            total[seen] += log_scores(result.combined._law, column[seen], step)
        return total

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The total log-likelihood of the rows, as in scikit-learn's ``KernelDensity``."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Random rows, with each column drawn independently.

        Parameters
        ----------
        n_samples : int
        random_state : int, RandomState or Generator, optional

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        check_is_fitted(self, "results_")
        if not isinstance(random_state, np.random.Generator):
            random_state = np.random.default_rng(
                check_random_state(random_state).randint(2**31 - 1)
            )
        return np.column_stack([r.combined.rvs(n_samples, random_state) for r in self.results_])

    def _checked(self, X: ArrayLike, **demands: Any) -> Floats:
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **demands)

    def _names(self) -> Any:
        return getattr(self, "feature_names_in_", range(self.n_features_in_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
