"""The result of fitting one sample."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from npqmle._native import core
from npqmle._types import Floats, Seed
from npqmle.bootstrap import MissingFit, bootstrap
from npqmle.candidates.registry import family
from npqmle.distribution import Distribution
from npqmle.fits import Fits
from npqmle.fitted import Fit
from npqmle.goodness import p_values
from npqmle.inputs import one_or_several
from npqmle.intervals import ReturnLevel, Targets, probabilities, quantile_limits, return_targets
from npqmle.limit_law import LimitLaw, limit_law
from npqmle.pilot import Pilot
from npqmle.reading import read_sample
from npqmle.scoring import log_score
from npqmle.summary import Summary, summarise

if TYPE_CHECKING:
    import pandas
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The fitted candidates, their weights and their combination.

    ``result[name]`` is one candidate's `Fit`, iteration gives the names from the best down, and
    ``print(result)`` shows the ranked table. A result is immutable and can be pickled.
    """

    _fits: Fits  # of one row

    @cached_property
    def _columns(self) -> dict[str, int]:
        """The fitted candidates, best first."""
        keys, scores = self._fits.plan.slate.keys, self._fits.scores[0].tolist()
        ranked = sorted(range(len(keys)), key=scores.__getitem__)
        return {keys[column]: column for column in ranked if scores[column] < np.inf}

    @property
    def weights(self) -> dict[str, float]:
        """Each fitted candidate's weight, from the lowest penalised score up."""
        weights = self._fits.weights[0].tolist()
        return {key: weights[column] for key, column in self._columns.items()}

    @property
    def best(self) -> Fit:
        """The fit with the lowest penalised score, n·KI plus its number of parameters."""
        return self[next(iter(self._columns))]

    @cached_property
    def combined(self) -> Distribution:
        """The weighted combination of the fits."""
        return Distribution(self._fits.combined(0))

    @property
    def failed(self) -> dict[str, str]:
        """The candidates that could not be fitted, each with the reason."""
        fits = self._fits
        # Of the candidates that we chose, one that does not suit the data is no failure.
        passed_over = core.LEFT_OUT if fits.plan.chosen else 0
        return {
            key: fits.status(0, column)
            for column, key in enumerate(fits.plan.slate.keys)
            if 0 > fits.estimates.status[0, column] != passed_over
        }

    @cached_property
    def pilot(self) -> Pilot:
        """The kernel density estimate that the distances are measured from."""
        return Pilot(self._fits.source, self._fits.source.measures())

    @property
    def n(self) -> float:
        """The number of observations, without missing ones."""
        return float(self._fits.source.samples.n.sum())

    @property
    def limit_law(self) -> LimitLaw:
        """The constants of the paper's limit law, and each candidate's statistic."""
        return limit_law(self._fits, self._columns)

    def log_score(self, new_data: ArrayLike) -> dict[str, float]:
        """The mean log-density of other data; higher is better.

        A value on an atom scores the log of that atom's probability.

        Parameters
        ----------
        new_data : array_like
            One sample; missing values are left out.

        Returns
        -------
        dict
            By candidate, and ``"combined"``.
        """
        sample = read_sample(new_data)
        if not sample.values.size:
            raise ValueError("new_data holds no values")
        step = self._fits.facts[0, core.STEP]
        laws = {key: self[key] for key in self} | {"combined": self.combined}
        return {key: log_score(law._law, sample, step) for key, law in laws.items()}

    def quantile_interval(
        self,
        q: ArrayLike,
        level: float = 0.95,
        *,
        alternative: str = "two-sided",
        n_resamples: int = 999,
        rng: Seed = None,
    ) -> tuple[Any, Any]:
        """A confidence interval for ``combined.ppf(q)``, with the choice of model included.

        Samples are drawn from the combination, and each one refits and reweights every candidate.
        Where the data contradict the fitted quantile, the interval widens to the
        distribution-free one.

        Parameters
        ----------
        q : float or array_like
            Probabilities strictly between 0 and 1. They share the resamples, and the level holds
            for each one separately.
        level : float
            The confidence level.
        alternative : {"two-sided", "less", "greater"}
            As in scipy.stats: ``"less"`` gives ``(-inf, high)`` and ``"greater"`` ``(low, inf)``.
        n_resamples : int
        rng : int or numpy.random.Generator, optional
            The seed or generator.

        Returns
        -------
        low, high : float or ndarray
            Shaped like `q`.

        Warns
        -----
        RuntimeWarning
            If more than 5% of the resamples cannot be fitted. Those are left out.
        """
        targets = Targets.of(probabilities(q))
        return quantile_limits(self._fits, targets, level, alternative, n_resamples, rng)[1:]

    def return_level(
        self,
        period: ArrayLike,
        level: float = 0.95,
        *,
        events_per_year: float = 1.0,
        tail: str = "upper",
        alternative: str = "two-sided",
        n_resamples: int = 999,
        rng: Seed = None,
    ) -> ReturnLevel:
        """The value that is passed once in `period` years on average, with its interval.

        Parameters
        ----------
        period : float or array_like
            In years.
        level, alternative, n_resamples, rng
            As for `quantile_interval`.
        events_per_year : float
            How many observations a year gives: 1 for annual maxima, 365.25 for daily values.
        tail : {"upper", "lower"}
            ``"lower"`` is for minima, such as low flows.

        Returns
        -------
        ReturnLevel
            The named tuple ``(value, low, high)``. One observation passes `value` with
            probability ``1 / (period * events_per_year)``.
        """
        targets = return_targets(period, events_per_year, tail)
        return quantile_limits(self._fits, targets, level, alternative, n_resamples, rng)

    def quantile_table(self, q: ArrayLike = (0.01, 0.05, 0.5, 0.95, 0.99)) -> "pandas.DataFrame":
        """Chosen quantiles under each candidate, to show where they disagree. Needs pandas.

        Parameters
        ----------
        q : float or array_like
            Probabilities strictly between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            The rows are ``"combined"`` and the candidates, best first. The columns are
            ``"weight"`` and each probability.
        """
        from npqmle.frames import frame_of_quantiles

        return frame_of_quantiles(self, probabilities(q).ravel())

    def bootstrap(
        self,
        statistic: Callable[["Result"], ArrayLike],
        n_resamples: int = 999,
        *,
        rng: Seed = None,
    ) -> Floats:
        """Any function of a result, on samples drawn from the data with replacement.

        Each resample refits and reweights every candidate. Pooled samples are resampled
        separately. For a quantile, `quantile_interval` covers better than percentiles of these.

        Parameters
        ----------
        statistic : callable
            Takes a `Result` and returns a number, or an array of one shape.
        n_resamples : int
        rng : int or numpy.random.Generator, optional
            The seed or generator.

        Returns
        -------
        ndarray
            The resamples are its first axis. It holds NaN where nothing could be fitted, or where
            `statistic` asked for a candidate that could not be.

        Warns
        -----
        RuntimeWarning
            If that is so for more than 5% of the resamples.
        """
        if not callable(statistic):
            raise TypeError(f"statistic must be a function of a Result, not {statistic!r}")
        return bootstrap(self._fits, lambda fits: statistic(Result(fits)), n_resamples, rng)

    def goodness_of_fit(
        self, n_resamples: int = 999, *, candidates: Any = None, rng: Seed = None
    ) -> dict[str, float]:
        """Test each candidate and the combination; a small p-value rejects it.

        The statistic (Zhang's Z_A, or for several candidates combined Cramér-von Mises') is
        compared with its values on samples that are drawn from the fit, rounded like the data and
        fitted again. So the p-values allow for the fitting.

        Parameters
        ----------
        n_resamples : int
            For each test. No p-value is below ``1 / (n_resamples + 1)``.
        candidates : str or list of str, optional
            Test only these; ``"combined"`` may be one of them.
        rng : int or numpy.random.Generator, optional
            The seed or generator.

        Returns
        -------
        dict
            The p-value of each candidate, best first, and of ``"combined"``.

        Warns
        -----
        RuntimeWarning
            If more than 5% of a test's resamples cannot be fitted. Those are left out, and the
            p-value is NaN if none is left.
        """
        columns: dict[str, int | None] = {**self._columns, "combined": None}
        if candidates is not None:
            names = one_or_several("candidates", candidates)
            keys = [name if name == "combined" else self[name].name for name in names]
            columns = {key: columns[key] for key in keys}
        return p_values(self._fits, columns, n_resamples, rng)

    def plot(self, panels: str | Sequence[str] | None = None, *, ax: Any = None) -> "Figure":
        """Draw the fit against the data. Needs matplotlib.

        Parameters
        ----------
        panels : str or list of str, optional
            Any of ``"density"``, ``"qq"``, ``"tail"`` and ``"weights"``; all four by default.
        ax : matplotlib Axes or a sequence of them, optional
            Your own axes, one for each panel.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from npqmle.plotting import plot

        return plot(self, panels, ax)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each candidate, best first: weight, KI, log-likelihood, status, parameters."""
        from npqmle.frames import frame_of_one

        return frame_of_one(self)

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Write the result as JSON, atomically; `npqmle.load` gives back the same numbers."""
        from npqmle.storage import save

        save(self._fits, path)

    def _repr_html_(self) -> str:
        from npqmle.tables import html_of_one

        return html_of_one(self)

    @cached_property
    def _built(self) -> dict[str, Fit]:
        return {}

    def _key(self, name: Any) -> str:
        if isinstance(name, str) and name in self._fits.plan.slate.keys:
            return name
        try:
            return family(name).key
        except (TypeError, ValueError):
            return str(name)

    def __getitem__(self, name: Any) -> Fit:
        key = self._key(name)
        if key not in self._columns:
            keys = self._fits.plan.slate.keys
            why = f"the fitted ones are {', '.join(self._columns)}"
            if key in keys:
                why = self._fits.status(0, keys.index(key))
            raise MissingFit(f"there is no fit for {key}: {why}")
        if key not in self._built:
            column = self._columns[key]
            self._built[key] = Fit(self._fits.candidate(column, 0), self._fits, column)
        return self._built[key]

    def __contains__(self, name: Any) -> bool:
        return self._key(name) in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._fits,)

    @cached_property
    def _summary(self) -> Summary:
        return summarise(self._fits, [self[key] for key in self], self.combined, self.failed)

    def __repr__(self) -> str:
        return str(self._summary)
