"""The paper's Monte Carlo: how far fits to Gamma(shape 9, rate 3) samples lie from the truth."""

from scipy import stats

from npqmle import montecarlo

truth = stats.gamma(9, scale=1 / 3)
candidates, sizes = ["gamma", "normal", "weibull"], [400, 800, 1200]

print("The paper's pilot and weights")
print(
    montecarlo.simulate(
        truth,
        candidates,
        sizes,
        exponents=[1 / 4.5, 1 / 4],
        rng=0,
        pilot="plain",
        weighting="paper",
    )
)
print("\nThe default pilot and weights, on the same samples")
print(montecarlo.simulate(truth, candidates, sizes, rng=0))
