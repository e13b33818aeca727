"""How often Result.quantile_interval covers the true quantile, by simulation.

python benchmarks/coverage.py among | outside | percentile
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from accuracy.tables import print_table
from scipy import stats

import npqmle
from npqmle.resampling import resampled

Q = np.array([0.05, 0.5, 0.99])
AMONG = {
    "normal": stats.norm(),
    "student_t(5)": stats.t(5),
    "johnson_su(-0.6, 1.1)": stats.johnsonsu(-0.6, 1.1),
    "gev(0.1)": stats.genextreme(-0.1),
    "gamma(0.8)": stats.gamma(0.8),
    "weibull(2)": stats.weibull_min(2),
    "lognormal(0.5)": stats.lognorm(0.5),
}
OUTSIDE = {
    "exp_normal(3)": stats.exponnorm(3),
    "noncentral_t(3.5, -1)": stats.nct(3.5, -1),
    "triangular(0.7)": stats.triang(0.7, loc=-2, scale=5),
    "double_weibull(2)": stats.dweibull(2),
}


def ours(result: npqmle.Result, n_resamples: int, rng: np.random.Generator) -> Any:
    return result.quantile_interval(Q, n_resamples=n_resamples, rng=rng)


def percentile(result: npqmle.Result, n_resamples: int, rng: np.random.Generator) -> Any:
    """The percentile interval of Result.bootstrap's resamples, evaluated in batches."""
    with np.errstate(all="ignore"):
        batches = resampled(result._fits, n_resamples, rng)
        quantiles = np.hstack([batch.combined().ppf(Q[:, None]) for batch in batches])
    return np.quantile(quantiles, [0.025, 0.975], axis=1, method="weibull")


# The interval, the truths, and the number of samples of each size.
STUDIES = {
    "among": (ours, AMONG, {16: 800, 50: 1000, 500: 800}),
    "outside": (ours, OUTSIDE, {50: 200, 500: 200, 5000: 100}),
    "percentile": (percentile, AMONG, {16: 50, 50: 50}),
}


def misses(interval: Callable, truth: Any, n: int, samples: int, n_resamples: int) -> np.ndarray:
    """[side, quantile]: the percentage of intervals with the truth below, and above, them."""
    rng = np.random.default_rng([1, n, *truth.dist.name.encode()])
    results = (npqmle.fit(truth.rvs(n, random_state=rng)) for _ in range(samples))
    low, high = np.stack([interval(result, n_resamples, rng) for result in results], axis=1)
    return 100 * np.mean([~(low <= truth.ppf(Q)), ~(truth.ppf(Q) <= high)], axis=1)


def by_quantile(percentages: np.ndarray) -> str:
    return " / ".join(f"{value:.1f}" for value in percentages)


def main(study: str, n_resamples: int, scale: float) -> None:
    interval, truths, sizes = STUDIES[study]
    counts = {n: round(scale * samples) for n, samples in sizes.items()}
    missed = np.array(
        [
            [misses(interval, truth, n, samples, n_resamples) for n, samples in counts.items()]
            for truth in truths.values()
        ]
    )
    covered = 100 - missed.sum(axis=2)
    rows = dict(zip(truths, covered, strict=True)) | {"mean": covered.mean(axis=0)}
    rows |= {"truth below, mean": missed[:, :, 0].mean(0), "above": missed[:, :, 1].mean(0)}
    errors = [f"{100 * np.sqrt(0.95 * 0.05 / samples):.1f}" for samples in counts.values()]
    print_table(
        "Coverage of 95% intervals for the 5% / 50% / 99% quantiles, %",
        ["truth", *(f"n = {n}" for n in counts)],
        [
            *([name, *map(by_quantile, row)] for name, row in rows.items()),
            ["samples of each truth", *counts.values()],
            ["standard error at 95%", *errors],
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--n-resamples", type=int, default=119)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of samples")
    main(**vars(parser.parse_args()))
