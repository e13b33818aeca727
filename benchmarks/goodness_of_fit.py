"""Size and power of Result.goodness_of_fit, by simulation.

    python benchmarks/goodness_of_fit.py size | combined | power

Size is that of the whole test with 19 resamples, the fewest that can give p = 0.05. For power each
sample gets a single resample, and their statistics together give the critical value: this
"warp-speed" method costs two fits a sample, which makes SciPy's test affordable.
"""

import argparse
from collections.abc import Iterable
from typing import Any

import numpy as np
from accuracy.tables import print_table
from scipy import stats

import npqmle
from npqmle.goodness import statistics

LEVEL = 0.05
TRUE_MODELS = {
    "normal": stats.norm(),
    "gamma": stats.gamma(2),
    "weibull": stats.weibull_min(1.5),
    "gev": stats.genextreme(-0.1),
}
# For each null model: SciPy's family, its known parameters, and truths that it should reject.
NULLS = {
    "normal": (stats.norm, {}, [stats.t(5), stats.logistic(), stats.gamma(8), stats.beta(2, 2)]),
    "gamma": (stats.gamma, {"loc": 0}, [stats.lognorm(1), stats.weibull_min(4), stats.fisk(3)]),
    "weibull": (
        stats.weibull_min,
        {"loc": 0},
        [stats.lognorm(0.7), stats.gamma(6), stats.beta(2, 2)],
    ),
    "gumbel": (stats.gumbel_r, {}, [stats.logistic(), stats.genextreme(-0.2), stats.gamma(1.5)]),
}


def rejection_rate(pairs: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """From (sample's, resample's) statistics: the percentage rejected, and its standard error."""

    def rate(observed: np.ndarray, null: np.ndarray) -> float:
        return 100 * float(np.mean(observed > np.quantile(null, 1 - LEVEL)))

    table, rng = np.array(list(pairs)), np.random.default_rng(0)
    return rate(*table.T), float(
        np.std([rate(*rng.choice(table, len(table)).T) for _ in range(99)])
    )


def our_rate(samples: np.ndarray, name: str, rng: np.random.Generator) -> tuple[float, float]:
    tests = (statistics(npqmle.fit(x, name)._fits, 0, 1, rng) for x in samples)
    return rejection_rate((observed, null[0]) for observed, null in tests)


def scipy_rate(
    samples: np.ndarray, family: Any, known: dict[str, float], rng: np.random.Generator
) -> tuple[float, float]:
    options = {"known_params": known, "statistic": "ad", "n_mc_samples": 1, "random_state": rng}
    tests = (stats.goodness_of_fit(family, x, **options) for x in samples)
    return rejection_rate((test.statistic, test.null_distribution[0]) for test in tests)


def rejects(x: np.ndarray, name: str, rng: np.random.Generator) -> bool:
    result = npqmle.fit(x, None if name == "combined" else name)
    return result.goodness_of_fit(19, candidates=name, rng=rng)[name] <= LEVEL


def size(combined: bool, replicates: int) -> None:
    rng, rows = np.random.default_rng(1), []
    cells = [(n, step) for step in (0, 0.25) for n in (20, 200, 5000)]
    for name, truth in TRUE_MODELS.items():
        rows.append([name])
        for n, step in cells:
            unit = step * truth.std()
            draws = (truth.rvs(n, random_state=rng) for _ in range(replicates))
            samples = (np.round(x / unit) * unit if step else x for x in draws)
            rejected = [rejects(x, "combined" if combined else name, rng) for x in samples]
            rows[-1].append(f"{100 * np.mean(rejected):.1f}")
    error = 100 * np.sqrt(LEVEL * (1 - LEVEL) / replicates)
    header = [f"n = {n}{', rounded' if step else ''}" for n, step in cells]
    print_table(f"Rejections of a true model, % (± {error:.1f})", ["truth", *header], rows)


def power(replicates: int) -> None:
    rng, labels, rates = np.random.default_rng(2), [], []
    sizes = (30, 100)
    for name, (family, known, truths) in NULLS.items():
        for truth in truths:
            labels.append([name, f"{truth.dist.name}({', '.join(map(str, truth.args))})"])
            rates.append([])
            for n in sizes:
                samples = truth.rvs((replicates, n), random_state=rng)
                rates[-1] += our_rate(samples, name, rng), scipy_rate(samples, family, known, rng)
    table = np.array(rates)  # [case, column, (rate, error)]
    mean = np.c_[table[..., 0].mean(axis=0), np.hypot.reduce(table[..., 1]) / len(table)]
    rows = [
        [*label, *(f"{rate:.1f} ± {error:.1f}" for rate, error in row)]
        for label, row in zip([*labels, ["mean", ""]], [*table, mean], strict=True)
    ]
    header = [f"{test}, n = {n}" for n in sizes for test in ("npqmle", "SciPy")]
    print_table("Rejections of a false model, %", ["model", "truth", *header], rows)


if __name__ == "__main__":
    defaults = {"size": 2000, "combined": 2000, "power": 400}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=defaults)
    parser.add_argument("--replicates", type=int)
    arguments = parser.parse_args()
    replicates = arguments.replicates or defaults[arguments.study]
    if arguments.study == "power":
        power(replicates)
    else:
        size(arguments.study == "combined", replicates)
