"""How well n√h (KI + c_n/2) follows Normal(αC, σ²), on Gamma(9, rate 3) data.

Z is that statistic over σ. If the law holds, Z has sd 1 and no skew, and 95% of it lies within
1.96 of its mean. The gap is `LimitLaw.statistic` of the Normal against the Weibull, two wrong
families that are about equally far from the truth: it is what the paper's weights are made from.
"""

import argparse

import numpy as np
from scipy import stats

import npqmle

SIZES = (400, 5000, 100_000, 1_000_000)
PILOTS = {
    "plain, 1/4.5": {"pilot": "plain", "bandwidth_exponent": 1 / 4.5},
    "plain, 1/4": {"pilot": "plain", "bandwidth_exponent": 1 / 4},
    "adapted, 1/3": {"pilot": "adapted", "bandwidth_exponent": 1 / 3},
}


def statistics(x: np.ndarray, options: dict) -> list[float]:
    """Z of the Gamma and of the Normal, and the gap."""
    result = npqmle.fit(x, ["gamma", "normal", "weibull"], **options)
    law = result.limit_law
    factor = x.size * np.sqrt(law.h / law.sigma2)
    z = [factor * (result[name].kl + law.c_n / 2) for name in ("gamma", "normal")]
    return [*z, (law.statistic["normal"] - law.statistic["weibull"]) / 2]


def describe(z: np.ndarray) -> str:
    within = np.mean(np.abs(z - z.mean()) <= 1.96)
    return f"{z.mean():.1f} | {z.std(ddof=1):.1f} | {stats.skew(z):.1f} | {within:.0%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400)
    samples, rng = parser.parse_args().samples, np.random.default_rng(0)
    found = {}
    for n in SIZES:
        draws = (rng.gamma(9, 1 / 3, n) for _ in range(samples))
        found[n] = np.array([[statistics(x, each) for each in PILOTS.values()] for x in draws])
    columns = "mean Z | sd | skew | within"
    print(f"| pilot, β | n | Gamma: {columns} | Normal: {columns} | gap: sd |")
    print("|---" * 11 + "|")
    for number, pilot in enumerate(PILOTS):
        for n in SIZES:
            right, wrong, gap = found[n][:, number].T
            print(f"| {pilot} | {n:,} | {describe(right)} | {describe(wrong)} | {gap.std():.1f} |")


if __name__ == "__main__":
    main()
