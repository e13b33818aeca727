"""How often the summary warns: on right candidates (false alarms) and on wrong ones (power).

Run as ``python benchmarks/diagnostics.py [samples per cell]``.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from accuracy.tables import print_table
from scipy import stats
from tqdm import tqdm

import npqmle
from npqmle._types import Floats

Draw = Callable[[np.random.Generator, int], Floats]

SIZES = 30, 300, 3000, 30_000
# Each truth comes with the candidates that it is given; None stands for the default ones.
RIGHT: dict[str, tuple[Draw, str | None]] = {
    "normal": (lambda rng, n: rng.normal(size=n), None),
    "Student t(3)": (lambda rng, n: rng.standard_t(3, n), None),
    "Gamma(0.3)": (lambda rng, n: rng.gamma(0.3, size=n), None),
    "lognormal(1.5), lognormal alone": (lambda rng, n: rng.lognormal(0, 1.5, n), "lognormal"),
    "normal, rounded to 1 sd": (lambda rng, n: rng.normal(size=n).round(), None),
    "Gamma(0.6, scale 5), rounded to 0.1": (lambda rng, n: rng.gamma(0.6, 5, n).round(1), None),
    "Gamma(0.7), half zeros": (lambda rng, n: rng.gamma(0.7, size=n) * rng.integers(0, 2, n), None),
    "the same, rounded to 0.05": (
        lambda rng, n: (20 * rng.gamma(0.7, size=n)).round() / 20 * rng.integers(0, 2, n),
        None,
    ),
}
WRONG: dict[str, tuple[Draw, str | None]] = {
    "three normals 4 sd apart": (lambda rng, n: rng.normal(4 * rng.integers(3, size=n)), None),
    "exponential, normal alone": (lambda rng, n: rng.exponential(size=n), "normal"),
    "Gamma(6), normal alone": (lambda rng, n: rng.gamma(6, size=n), "normal"),
    "Student t(3), normal alone": (lambda rng, n: rng.standard_t(3, n), "normal"),
    "lognormal(1), gamma alone": (lambda rng, n: rng.lognormal(size=n), "gamma"),
    "Gamma(2), lognormal alone": (lambda rng, n: rng.gamma(2, size=n), "lognormal"),
}
WET = {
    "Gamma(0.7)": stats.gamma(0.7),
    "Gamma(2)": stats.gamma(2),
    "Weibull(0.8)": stats.weibull_min(0.8),
    "lognormal(1)": stats.lognorm(1),
    "Lomax(5)": stats.lomax(5),
}


def warning_rates(draw: Draw, candidates: str | None, n: int, samples: int) -> Floats:
    """The share of summaries with the "no candidate fits" warning, and with a tail warning."""
    rng = np.random.default_rng(n)
    texts = [str(npqmle.fit(draw(rng, n), candidates)) for _ in range(samples)]
    return np.mean([("No candidate fits" in text, "tail is too" in text) for text in texts], axis=0)


def rounded_tail_error(truth: Any, step: float, n: int, samples: int) -> float:
    """With half zeros and a step in means: the error of the level that 10 values exceed."""
    rng, unit = np.random.default_rng(n), step * truth.mean()
    exact = truth.rvs((samples, n), random_state=rng) * rng.integers(0, 2, (samples, n))
    fitted = npqmle.fit_many((exact / unit).round() * unit).isf(10 / n)
    return float(fitted.mean() / truth.isf(20 / n) - 1)


def main(samples: int) -> None:
    for title, truths in ("right candidates", RIGHT), ("wrong candidates", WRONG):
        rows = []
        for name, truth in tqdm(truths.items(), title, leave=False, disable=None):
            rates = (100 * warning_rates(*truth, n, samples) for n in SIZES)
            rows.append([name, *(f"{a:.0f} / {b:.0f}" for a, b in rates)])
        print_table(
            f"Per cent of {samples} samples with each warning: no candidate fits / tail",
            [title, *(f"n = {n:,}" for n in SIZES)],
            rows,
        )
    rows = []
    for step in 0.05, 0.3:
        errors = (rounded_tail_error(truth, step, SIZES[-1], samples) for truth in WET.values())
        rows.append([f"{step} of the mean", *(f"{error:+.0%}" for error in errors)])
    print_table(
        f"Half zeros, rounded, n = {SIZES[-1]:,}: the error of the level that 10 values exceed",
        ["step", *WET],
        rows,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
