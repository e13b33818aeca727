"""The simulation panel: each method's risk on every cell (a truth and a sample size)."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np
from methods import BASELINE, DEFAULT, Fitter, evaluate
from scipy.stats import gmean
from scores import against_truth
from tables import print_table
from tqdm import tqdm
from truths import CANDIDATE, Truth

Cell = tuple[Truth, int]
Run = dict[Cell, np.ndarray]  # One method's scores, indexed [replicate, score].
Risk = Callable[[np.ndarray], float]
ByCell = dict[Cell, float]

MEAN_KL = "KL risk"
RISKS: dict[str, Risk] = {
    MEAN_KL: lambda scores: scores[:, 0].mean(),
    # A few missed tails can make up most of a mean; the median shows the typical sample.
    "Median KL": lambda scores: np.median(scores[:, 0]),
    "Mean absolute error of the 1% quantile": lambda scores: np.abs(scores[:, 1]).mean(),
    "Mean absolute error of the 99% quantile": lambda scores: np.abs(scores[:, 2]).mean(),
}


def run(method: str | Fitter, truths: Iterable[Truth], replicates: Mapping[int, int]) -> Run:
    """Score a method's name, or any function of a sample, on `replicates[n]` samples of size n."""
    cells = [(truth, n) for truth in truths for n, count in replicates.items() if count]
    results = {}
    for truth, n in tqdm(cells, desc=str(method), leave=False, disable=None):
        score = partial(against_truth, truth)
        trials = (
            (f"{truth.name}|{n}|{index}", truth.sample(n, index), score)
            for index in range(replicates[n])
        )
        results[truth, n] = evaluate(method, trials)
    return results


def ratios(ours: Run, theirs: Run, risk: Risk = RISKS[MEAN_KL]) -> ByCell:
    """Our risk over theirs in each cell, on the samples that both were given and both fitted."""
    result = {}
    for cell in filter(theirs.__contains__, ours):
        count = min(len(ours[cell]), len(theirs[cell]))
        first, second = ours[cell][:count], theirs[cell][:count]
        both = _fitted(first) & _fitted(second)
        result[cell] = risk(first[both]) / risk(second[both])
    return result


def print_summary(title: str, rows: Mapping[str, ByCell]) -> None:
    """Print geometric means over the cells: all of them, by n, and by group of truths."""
    if not rows:
        return
    columns: dict[str, set[Cell]] = {}
    cells = sorted((cell for row in rows.values() for cell in row), key=lambda cell: cell[1])
    for column_of in (
        lambda truth, n: "all",
        lambda truth, n: f"n = {n}",
        lambda truth, n: CANDIDATE if truth.group == CANDIDATE else "not a candidate",
        lambda truth, n: truth.group,
    ):
        for cell in cells:
            columns.setdefault(column_of(*cell), set()).add(cell)

    def mean(row: ByCell, among: set[Cell]) -> float | str:
        values = [value for cell, value in row.items() if cell in among]
        return gmean(values) if values else ""

    body = ([name, *(mean(row, among) for among in columns.values())] for name, row in rows.items())
    print_table(title, ["", *columns], body)


def print_cells(title: str, values: ByCell) -> None:
    """Print one value for each cell, and name the largest."""
    truths, sizes = (dict.fromkeys(axis) for axis in zip(*values, strict=True))
    body = ([truth.name, truth.group, *(values[truth, n] for n in sizes)] for truth in truths)
    print_table(title, ["truth", "group", *(f"n = {n}" for n in sizes)], body)
    truth, n = max(values, key=values.__getitem__)
    print(f"\nWorst cell: {truth.name} at n = {n}, {values[truth, n]:.3g}.")


def report(runs: Mapping[str, Run]) -> None:
    """Print every table that the methods which were run allow."""
    print_table(
        "Samples",
        ["", "replicates by n", "failed"],
        (
            [
                name,
                ", ".join(dict.fromkeys(f"{n}: {len(cell)}" for (_, n), cell in cells.items())),
                sum(np.count_nonzero(~_fitted(cell)) for cell in cells.values()),
            ]
            for name, cells in runs.items()
        ),
    )
    for title, risk in RISKS.items():
        print_summary(
            f"{title}, each method on all its samples",
            {
                name: {cell: risk(scores[_fitted(scores)]) for cell, scores in cells.items()}
                for name, cells in runs.items()
            },
        )
        if DEFAULT in runs:
            print_summary(
                f"{title}: the default's over each method's, on the same samples",
                {name: ratios(runs[DEFAULT], runs[name], risk) for name in runs if name != DEFAULT},
            )
    if BASELINE in runs:
        print_summary(
            f"{MEAN_KL}: each method's over Akaike averaging's, on the same samples",
            {name: ratios(runs[name], runs[BASELINE]) for name in runs if name != BASELINE},
        )
        if DEFAULT in runs:
            for title, risk in RISKS.items():
                print_cells(
                    f"{title} by cell: the default's over Akaike averaging's",
                    ratios(runs[DEFAULT], runs[BASELINE], risk),
                )


def _fitted(scores: np.ndarray) -> np.ndarray:
    return ~np.isnan(scores).any(axis=1)
