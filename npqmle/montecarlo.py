"""How far fits lie from a known truth: the paper's experiment, for any truth and candidates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from npqmle._types import Floats, Seed
from npqmle.candidates.registry import family
from npqmle.divergence import Divergence, as_distribution
from npqmle.fits import Fits, fit_batch
from npqmle.inputs import one_or_several, whole_number
from npqmle.plan import find_faults, make_plan, make_source
from npqmle.progress import progress
from npqmle.sample import Samples
from npqmle.settings import Settings, check_settings
from npqmle.summary import align

if TYPE_CHECKING:
    import pandas

__all__ = ["Cell", "Study", "simulate"]

# A block of iterations holds at most this many draws, and this many of the truth's nodes.
_BLOCK = 250_000


class Cell(NamedTuple):
    """One entry of a study, at sample size `n`.

    `method` is ``"npqmle"`` or ``"qmle"``, `exponent` is None for the latter, and `candidate` may
    be ``"combined"``.
    """

    n: int
    method: str
    exponent: float | None
    candidate: str


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The outcome of `simulate`; ``print(study)`` shows the table.

    Its dictionaries are keyed by `Cell`, as in ``study.mean[400, "qmle", None, "gamma"]``.

    Attributes
    ----------
    kl : dict
        KI(truth, fit) in each iteration; NaN where there was no fit. Cells with the same n share
        their samples, so differences between them are paired.
    """

    kl: Mapping[Cell, Floats]

    @property
    def mean(self) -> dict[Cell, float]:
        """The mean KI, over the iterations that have a fit."""
        return {cell: _mean_and_stderr(kl)[0] for cell, kl in self.kl.items()}

    @property
    def stderr(self) -> dict[Cell, float]:
        """The Monte Carlo standard error of each mean."""
        return {cell: _mean_and_stderr(kl)[1] for cell, kl in self.kl.items()}

    @property
    def failed(self) -> dict[Cell, int]:
        """The number of iterations without a fit."""
        return {cell: int(np.isnan(kl).sum()) for cell, kl in self.kl.items()}

    def to_frame(self) -> "pandas.DataFrame":
        """One row for each cell, with its mean, stderr and failures. Needs pandas."""
        import pandas

        rows = [(*cell, *_mean_and_stderr(kl), np.isnan(kl).sum()) for cell, kl in self.kl.items()]
        return pandas.DataFrame(rows, columns=[*Cell._fields, "mean", "stderr", "failed"])

    def __repr__(self) -> str:
        sizes = dict.fromkeys(cell.n for cell in self.kl)
        rows = [["", "", *(f"n = {n}" for n in sizes)]]
        for method, exponent, candidate in dict.fromkeys(cell[1:] for cell in self.kl):
            label = "QMLE" if exponent is None else f"NPQMLE, exponent 1/{1 / exponent:.4g}"
            entries = (_entry(self.kl[Cell(n, method, exponent, candidate)]) for n in sizes)
            rows.append(
                ["" if any(label == row[0] for row in rows) else label, candidate, *entries]
            )
        iterations = len(next(iter(self.kl.values())))
        title = f"Mean KI(truth, fit) over {iterations} iterations (Monte Carlo standard error)"
        return f"{title}\n{align(rows, '<' * len(rows[0]))}"


def _mean_and_stderr(kl: Floats) -> tuple[float, float]:
    kl = kl[~np.isnan(kl)]
    if kl.size < 2 or np.isinf(kl).any():
        return float(kl.max()) if kl.size else np.nan, np.nan
    mean = (kl / kl.size).sum()  # a tail that is too light can put KI near overflow
    return float(mean), float(np.hypot.reduce((kl - mean) / np.sqrt(kl.size * (kl.size - 1))))


def _entry(kl: Floats) -> str:
    (mean, stderr), failed = _mean_and_stderr(kl), np.isnan(kl).sum()
    if failed == kl.size:
        return "no fit"
    if mean == np.inf:
        text = f"inf in {np.isinf(kl).sum()}"
    else:
        style = ".5f" if 5e-4 < mean < 100 else ".2e"
        text = f"{mean:{style}} ({stderr:{style}})"
    return f"{text}, {failed} failed" if failed else text


def simulate(
    truth: Any,
    candidates: Any = None,
    sizes: int | Iterable[int] = (400, 800, 1200),
    *,
    exponents: float | Iterable[float] | None = None,
    iterations: int = 1000,
    rng: Seed = None,
    **options: Any,
) -> Study:
    """Draw samples from a truth, fit them by QMLE and by NPQMLE, and measure KI(truth, fit).

    Parameters
    ----------
    truth : Fit, Distribution or frozen scipy.stats distribution
    candidates
        As for `npqmle.fit`.
    sizes : int or iterable of int
        The sample sizes.
    exponents : float or iterable of float, optional
        The bandwidth exponents to run NPQMLE with; by default the pilot's own.
    iterations : int
        The number of samples of each size.
    rng : int or numpy.random.Generator, optional
        A seed gives the same study on any number of threads.
    **options
        As for `npqmle.fit`, without `method` and the bandwidth. The paper's are ``pilot="plain"``
        and ``weighting="paper"``.

    Returns
    -------
    Study

    Examples
    --------
    >>> from scipy import stats
    >>> study = simulate(stats.gamma(9), ["gamma", "normal"], 400, iterations=100, rng=0)
    >>> round(study.mean[400, "qmle", None, "normal"], 2)
    0.04
    """
    estimators = _estimators(exponents, options)
    sizes = list(
        dict.fromkeys(whole_number("a size", n, 2) for n in one_or_several("sizes", sizes))
    )
    iterations = whole_number("iterations", iterations, 1)
    splits = []
    if not (candidates is None or (isinstance(candidates, str) and candidates.lower() == "all")):
        candidates = one_or_several("candidates", candidates)
        splits = [each.split for each in map(family, candidates) if each.split is not None]
    truth = as_distribution(truth)
    from_truth = Divergence(truth, splits)
    generator = np.random.default_rng(rng)
    steps = {n: max(_BLOCK // max(n, from_truth.x.size), 1) for n in sizes}
    blocks = [(n, start) for n in sizes for start in range(0, iterations, steps[n])]
    found: dict[tuple[float | None, str], Floats] = {}
    for n, start in progress(blocks, "simulating"):
        stop = min(start + steps[n], iterations)
        samples = Samples.from_table(truth.rvs((stop - start, n), generator))
        for exponent, settings in estimators.items():
            for name, kl in _distances(from_truth, _fit(samples, candidates, settings)).items():
                if (exponent, name) not in found:
                    found[exponent, name] = np.full((len(sizes), iterations), np.nan)
                found[exponent, name][sizes.index(n), start:stop] = kl
    names = sorted(dict.fromkeys(name for _, name in found), key="combined".__eq__)
    return Study(
        {
            Cell(n, settings.method, exponent, name): found[exponent, name][row]
            for row, n in enumerate(sizes)
            for exponent, settings in estimators.items()
            for name in names
        }
    )


def _estimators(exponents: Any, options: dict[str, Any]) -> dict[float | None, Settings]:
    """By exponent, with None for QMLE."""
    for option in sorted(options.keys() & {"method", "bandwidth", "bandwidth_exponent"}):
        raise TypeError(f"simulate takes no {option}: it runs QMLE, and NPQMLE for each exponent")
    smooth = (
        check_settings(bandwidth_exponent=exponent, **options)
        for exponent in one_or_several("exponents", exponents)
    )
    return {
        None: check_settings(method="qmle", **options),
        **{settings.bandwidth_exponent: settings for settings in smooth},
    }


def _fit(samples: Samples, candidates: Any, settings: Settings) -> Fits:
    plan = make_plan(candidates, settings, samples)
    faults = find_faults(samples, settings)
    return fit_batch(make_source(samples, plan.slate, settings, faults), plan)


def _distances(from_truth: Divergence, fits: Fits) -> dict[str, Floats]:
    """By candidate, and ``"combined"``; NaN in a row without that fit."""
    keys = (*fits.plan.slate.keys, "combined")
    found = np.full((len(keys), len(fits)), np.nan)
    with np.errstate(all="ignore"):
        for column, fitted in enumerate(fits.estimates.status.T >= 0):
            if fitted.any():
                rows = np.flatnonzero(fitted)
                part = fits if fitted.all() else fits.take(rows)
                found[column, rows] = from_truth.to(part.candidate(column))
        for rows, law in fits.combinations(np.flatnonzero(fits.weights.any(axis=1))):
            found[-1, rows] = from_truth.to(law)
    return dict(zip(keys, found, strict=True))
