"""Fit every continuous scipy.stats distribution to a sample of its own.

    python benchmarks/scipy_families.py [name ...] [--method qmle]

A fit counts as no worse than the truth if n·KI, on the pilot, is at most 0.01 above that of the
true parameters; under qmle, if its log-likelihood is at most 0.01 below theirs. Failed fits count
against the share.
"""

import argparse
import time
import warnings
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.stats._distr_params import distcont
from tqdm import tqdm

import npqmle
from npqmle.candidates.scipy_family import ScipyFamily

N = 500
SLACK = 0.01


class Outcome(NamedTuple):
    label: str
    seconds: float
    fault: str | None
    truth_covers_pilot: bool = True


def fit_own_sample(name: str, shapes: tuple[float, ...], seed: int, method: str) -> Outcome:
    label = f"{name}({', '.join(f'{shape:.3g}' for shape in shapes)})"
    truth = getattr(stats, name)(*shapes)
    with warnings.catch_warnings(action="ignore"):
        x = truth.rvs(N, random_state=np.random.default_rng(seed))
    family = ScipyFamily(getattr(stats, name), {})
    began = time.process_time()
    try:
        with warnings.catch_warnings(action="error"):
            result = npqmle.fit(x, [family], method=method)
    except ValueError as error:  # the only candidate failed
        return Outcome(label, time.process_time() - began, f"failed: {error}")
    seconds = time.process_time() - began
    measures = result._fits.source.measures(method == "npqmle")
    (low, high), (first, last) = truth.support(), measures.extent(0)
    if measures.smooth and (first < low or high < last):
        return Outcome(label, seconds, None, truth_covers_pilot=False)
    with warnings.catch_warnings(action="ignore"):
        excess = N * measures.masses @ (truth.logpdf(measures.x) - result.best.logpdf(measures.x))
    return Outcome(label, seconds, None if excess <= SLACK else f"{excess:.2f} worse")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="distributions to fit (default: all)")
    parser.add_argument("--method", choices=["npqmle", "qmle"], default="npqmle")
    options = parser.parse_args()
    names = options.names
    if unknown := set(names) - dict(distcont).keys():
        parser.error(f"not continuous scipy.stats distributions: {', '.join(sorted(unknown))}")
    cases = [(*case, seed) for seed, case in enumerate(distcont) if not names or case[0] in names]
    outcomes = [fit_own_sample(*case, options.method) for case in tqdm(cases, disable=None)]

    faults = [outcome for outcome in outcomes if outcome.fault]
    good = len(outcomes) - len(faults)
    print(f"No worse than the truth: {good} of {len(outcomes)} ({good / len(outcomes):.1%})")
    uncovered = sum(not outcome.truth_covers_pilot for outcome in outcomes)
    print(f"In {uncovered} cases the pilot passes the true support, so any finite KI wins.")
    for outcome in faults:
        print(f"  {outcome.label}: {outcome.fault}")
    print(f"Median CPU time {np.median([outcome.seconds for outcome in outcomes]):.2f} s; slowest:")
    for outcome in sorted(outcomes, key=lambda outcome: -outcome.seconds)[:5]:
        print(f"  {outcome.label}: {outcome.seconds:.1f} s")


if __name__ == "__main__":
    main()
