"""The paper's full Monte Carlo, timed against the same loop over `npqmle.reference`.

The study has 3 sizes, 3 families, QMLE and NPQMLE at 2 exponents, and 1000 iterations. npqmle runs
all of it. The reference runs the first few iterations at every size, and its time is scaled up.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from scipy import stats

from npqmle import montecarlo, reference

TRUTH = stats.gamma(9, scale=1 / 3)
FAMILIES = ["gamma", "normal", "weibull"]
SIZES, EXPONENTS, ITERATIONS = (400, 800, 1200), (1 / 4.5, 1 / 4), 1000
PAPER = {"pilot": "plain", "weighting": "paper"}


def with_npqmle(iterations: int) -> dict:
    return montecarlo.simulate(
        TRUTH, FAMILIES, SIZES, exponents=EXPONENTS, iterations=iterations, rng=0, **PAPER
    ).mean


def with_reference(iterations: int) -> dict:
    nodes, weights = np.polynomial.legendre.leggauss(160)
    x = 7.5 * (nodes + 1)
    masses, log_g = 7.5 * weights * TRUTH.pdf(x), TRUTH.logpdf(x)
    estimators = [("qmle", None), *(("npqmle", exponent) for exponent in EXPONENTS)]
    rng, means = np.random.default_rng(0), {}
    for n in SIZES:
        for data in TRUTH.rvs((iterations, n), random_state=rng):
            for method, exponent in estimators:
                result = reference.fit(
                    data, FAMILIES, method=method, bandwidth_exponent=exponent, **PAPER
                )
                f = {name: result.distributions[name].pdf(x) for name in FAMILIES}
                f["combined"] = sum(result.weights[name] * f[name] for name in FAMILIES)
                for name, density in f.items():
                    cell, kl = (n, method, exponent, name), masses @ (log_g - np.log(density))
                    means[cell] = means.get(cell, 0) + kl / iterations
    return means


def timed(study: Callable[[int], dict], iterations: int) -> tuple[np.ndarray, dict]:
    """Wall and CPU seconds for the full study, after a warm-up, and the mean KI."""
    study(1)
    start = np.array([time.perf_counter(), time.process_time()])
    means = study(iterations)
    return ([time.perf_counter(), time.process_time()] - start) * ITERATIONS / iterations, means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", type=int, default=10, help="the reference's iterations")
    part = parser.parse_args().part
    (ours, our_means), (theirs, their_means) = (
        timed(with_npqmle, ITERATIONS),
        timed(with_reference, part),
    )
    for clock, own, other in zip(("wall", "CPU"), ours, theirs, strict=True):
        print(f"{clock}: npqmle {own:.2f} s, reference {other:.0f} s, ratio {other / own:.0f}")
    print(f"The reference was timed on {part} of the {ITERATIONS} iterations at every size.")
    for label, means in ("npqmle", our_means), ("reference", their_means):
        print(f"Mean KI over all cells, {label}: {np.mean(list(means.values())):.4f}")


if __name__ == "__main__":
    main()
