"""How often estimate ± 1.96·stderr covers the pseudo-true parameter, on Gamma(9, rate 3) data.

The pseudo-true parameters minimise KI(truth, fit). They are found here with SciPy's densities and
optimiser. A fit that stops at a bound has no standard error, and counts as a miss.
Johnson SU is left out: the closest member is its limit, a three-parameter lognormal.
"""

import argparse
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import optimize, special, stats

import npqmle

TRUTH = stats.gamma(9, scale=1 / 3)
SIZES = (400, 5000)

# For each family, SciPy's law at our parameters, and where the search starts.
FAMILIES: dict[str, tuple[Callable[..., Any], tuple[float, ...]]] = {
    "gamma": (lambda shape, scale: stats.gamma(shape, 0, scale), (8, 0.4)),
    "normal": (stats.norm, (3, 1)),
    "logistic": (stats.logistic, (3, 0.5)),
    "laplace": (stats.laplace, (3, 0.8)),
    "gumbel": (stats.gumbel_r, (2.5, 0.9)),
    "gumbel_min": (stats.gumbel_l, (3.5, 1.2)),
    "student_t": (stats.t, (15, 3, 0.9)),
    "gev": (lambda shape, loc, scale: stats.genextreme(-shape, loc, scale), (-0.05, 2.5, 0.9)),
    "skew_normal": (stats.skewnorm, (2.5, 1.9, 1.5)),
    "generalized_normal": (stats.gennorm, (1.8, 3, 1.3)),
    "lognormal": (lambda mu, sigma: stats.lognorm(sigma, 0, np.exp(mu)), (1, 0.3)),
    "weibull": (lambda shape, scale: stats.weibull_min(shape, 0, scale), (3, 3.3)),
    "loglogistic": (lambda shape, scale: stats.fisk(shape, 0, scale), (5, 2.9)),
    "frechet": (lambda shape, scale: stats.invweibull(shape, 0, scale), (2.7, 2.4)),
    "generalized_gamma": (
        lambda mu, sigma, q: stats.gengamma(q**-2, q / sigma, 0, np.exp(mu) * q ** (2 * sigma / q)),
        (1.1, 0.33, 0.3),
    ),
    "burr12": (lambda c, k, scale: stats.burr12(c, k, 0, scale), (4, 2, 3.6)),
    # The density of log x: the missing 1/x does not move the optimum.
    "log_pearson3": (
        lambda *params: SimpleNamespace(logpdf=lambda x: stats.pearson3.logpdf(np.log(x), *params)),
        (-0.3, 1, 0.3),
    ),
}


def pseudo_true(name: str) -> np.ndarray:
    # The tails are cut and the log-density is floored: a GEV with an upper end is infinitely far
    # from the whole Gamma, and SciPy's Fréchet density underflows.
    x = np.linspace(TRUTH.ppf(1e-9), TRUTH.isf(1e-9), 20_001)
    masses, (law, start) = special.softmax(TRUTH.logpdf(x)), FAMILIES[name]
    found = optimize.minimize(
        lambda params: -masses @ np.maximum(law(*params).logpdf(x), -700),
        start,
        method="Nelder-Mead",
        options={"xatol": 1e-5, "fatol": 1e-11, "maxfev": 3000},
    )
    if not found.success:
        raise RuntimeError(f"{name}: {found.message}")
    return found.x


def coverage(name: str, target: np.ndarray, data: np.ndarray, method: str) -> str:
    # One support for all, as in a fit of the default candidates.
    results = npqmle.fit_many(data, name, method=method, support="positive")
    fits = [result.best for result in results if result is not None]
    estimates = np.array([list(fit.params.values()) for fit in fits])
    errors = np.array([list(fit.stderr.values()) for fit in fits])
    covered = (np.abs(estimates - target) <= 1.96 * errors).sum(axis=0) / len(data)
    without = len(data) - np.isfinite(errors).all(axis=1).sum()
    note = f" ({100 * without / len(data):.1f}% without)" if without else ""
    return " / ".join(f"{100 * share:.1f}" for share in covered) + note


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--method", default="npqmle", choices=["npqmle", "qmle"])
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    data = [TRUTH.rvs((arguments.samples, n), random_state=rng) for n in SIZES]
    print("| family | parameters |", " | ".join(f"n = {n}" for n in SIZES), "|")
    print("|---" * (2 + len(SIZES)) + "|")
    for name in FAMILIES:
        target = pseudo_true(name)
        cells = [coverage(name, target, each, arguments.method) for each in data]
        parameters = " / ".join(npqmle.family(name).parameters)
        print(f"| {name} | {parameters} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
