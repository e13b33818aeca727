"""The real panel: cross-validated scores, and the far tails against the data's own."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import numpy as np
from datasets import DATA_SETS, RAIN, DataSet
from methods import DEFAULT, Fitter, Trial, evaluate
from scipy.stats import gmean
from scores import against_data, order_statistic_interval
from tables import print_table
from tqdm import tqdm

FOLDS = 5
LARGE = 2000
FAR_TAILS = np.array([0.99, 0.999])
DAYS_IN_A_CENTURY = 36_525


def folds(data: DataSet) -> Iterator[Trial]:
    """The same shuffled folds for every method."""
    x, width = data.continuous, data.cell_width
    fold_of = np.random.default_rng(0).permutation(x.size) % FOLDS
    for fold in range(FOLDS):
        held_out = fold_of == fold
        score = partial(against_data, x[held_out], width)
        yield f"{data.name}|{width:.6g}|{fold}", x[~held_out], score


def run(method: str | Fitter) -> np.ndarray:
    """Mean held-out scores, indexed [data set, score]; NaN where a fold failed."""
    progress = tqdm(DATA_SETS, desc=str(method), leave=False, disable=None)
    return np.array([evaluate(method, folds(data)).mean(axis=0) for data in progress])


def report(runs: Mapping[str, np.ndarray]) -> None:
    """Print each method against the default, or against the first if that was not run."""
    base = DEFAULT if DEFAULT in runs else next(iter(runs))
    others = {name: scores for name, scores in runs.items() if name != base}
    print_table(
        f"Cross-validated scores of {base} against each method, over the sets that both fitted",
        [
            *("", "sets", "log score won", "log score lost", "mean gain", "median gain"),
            *("1% pinball ratio", "99% pinball ratio"),
        ],
        ([name, *_compare(runs[base], scores)] for name, scores in others.items()),
    )
    print_table(
        f"Log score gained by {base} over each method, in nats an observation",
        ["data", "n", *others, "credit"],
        (
            [
                data.name,
                data.values.size,
                *(f"{runs[base][row, 0] - scores[row, 0]:+.4f}" for scores in others.values()),
                data.credit,
            ]
            for row, data in enumerate(DATA_SETS)
        ),
    )


def report_tails(name: str, fit: Fitter, sets: Iterable[DataSet]) -> None:
    """Print the far quantiles of fits to the whole of each large set, zeros included."""
    rows, inside = [], []
    for data in sets:
        if data.values.size < LARGE:
            continue
        for q, fitted in zip(FAR_TAILS, fit(data.values).ppf(FAR_TAILS), strict=True):
            low, high = order_statistic_interval(data.values, q)
            inside.append(low <= fitted <= high)
            rows.append([data.name, f"{q:.1%}", fitted, low, high, "yes" if inside[-1] else "no"])
    print_table(
        f"Quantiles of {name} against the sample's 99% order-statistic interval",
        ["data", "level", "fitted", "low", "high", "inside"],
        rows,
    )
    hits = np.reshape(inside, (-1, FAR_TAILS.size))
    by_level = ", ".join(
        f"{share:.0%} at the {q:.1%} quantile"
        for q, share in zip(FAR_TAILS, hits.mean(axis=0), strict=True)
    )
    print(
        f"\nInside: {hits.mean():.0%} of the quantiles ({by_level});"
        f" both in {hits.all(axis=1).mean():.0%} of {len(hits)} sets."
    )


def report_rain(fit: Fitter) -> None:
    """Print a level far beyond the 48 years of data."""
    [level] = fit(RAIN.values).ppf(np.array([1 - 1 / DAYS_IN_A_CENTURY]))
    print(f"\n100-year level of the daily rain: {level:.0f} mm (record {RAIN.values.max():.0f}).")


def _compare(ours: np.ndarray, theirs: np.ndarray) -> list[float]:
    both = ~np.isnan(ours + theirs).any(axis=1)
    gain = (ours - theirs)[both, 0]
    counts = [gain.size, np.sum(gain > 0), np.sum(gain < 0)]
    return [*counts, gain.mean(), np.median(gain), *gmean(ours[both, 1:] / theirs[both, 1:])]
