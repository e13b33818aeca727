"""Fit every continuous scipy.stats distribution to a sample of its own.

    python benchmarks/scipy_families.py [name ...]

A fit counts as no worse than the truth if n·KI, on the pilot, is at most 0.01 above that of the
true parameters. Failed fits count against the share.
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


def fit_own_sample(name: str, shapes: tuple[float, ...], seed: int) -> Outcome:
    label = f"{name}({', '.join(f'{shape:.3g}' for shape in shapes)})"
    truth = getattr(stats, name)(*shapes)
    with warnings.catch_warnings(action="ignore"):
        x = truth.rvs(N, random_state=np.random.default_rng(seed))
    family = ScipyFamily(getattr(stats, name), {})
    began = time.perf_counter()
    try:
        with warnings.catch_warnings(action="error"):
            result = npqmle.fit(x, [family])
    except ValueError as error:  # the only candidate failed
        return Outcome(label, time.perf_counter() - began, f"failed: {error}")
    seconds = time.perf_counter() - began
    with warnings.catch_warnings(action="ignore"):
        true_kl = npqmle.kl_divergence(result.pilot, truth)
    excess = N * (result[family.key].kl - true_kl)
    fault = None if excess <= SLACK else f"n·KI is {excess:.2f} above the truth's"
    return Outcome(label, seconds, fault, bool(np.isfinite(true_kl)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="distributions to fit (default: all)")
    names = parser.parse_args().names
    if unknown := set(names) - dict(distcont).keys():
        parser.error(f"not continuous scipy.stats distributions: {', '.join(sorted(unknown))}")
    cases = [(*case, seed) for seed, case in enumerate(distcont) if not names or case[0] in names]
    outcomes = [fit_own_sample(*case) for case in tqdm(cases, disable=None)]

    faults = [outcome for outcome in outcomes if outcome.fault]
    good = len(outcomes) - len(faults)
    print(f"No worse than the truth: {good} of {len(outcomes)} ({good / len(outcomes):.1%})")
    uncovered = sum(not outcome.truth_covers_pilot for outcome in outcomes)
    print(f"In {uncovered} cases the pilot passes the true support, so any finite KI wins.")
    for outcome in faults:
        print(f"  {outcome.label}: {outcome.fault}")
    print(f"Median time {np.median([outcome.seconds for outcome in outcomes]):.2f} s; slowest:")
    for outcome in sorted(outcomes, key=lambda outcome: -outcome.seconds)[:5]:
        print(f"  {outcome.label}: {outcome.seconds:.1f} s")


if __name__ == "__main__":
    main()
