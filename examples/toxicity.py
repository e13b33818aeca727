"""The concentration of boron that harms 5% of species (HC5), from a sample of only 28.

Data: mg/L, from the Canadian Council of Ministers of the Environment, by way of the R package
ssddata.
"""

import npqmle

# fmt: off
boron = [
    1, 1.8, 2, 2.1, 2.4, 4, 4.1, 5.2, 6, 10, 10, 12.3, 13.4, 15, 15.6, 18.3, 20, 20, 20.4, 30,
    34.2, 48.6, 50, 50, 60, 70.7, 70.7, 70.7,
]
# fmt: on

result = npqmle.fit(boron, ["gamma", "lognormal", "loglogistic", "weibull"])
print(result)

# So few values cannot tell the families apart, yet their lower tails differ.
print("\nHC5 in mg/L:")
for name, weight in result.weights.items():
    print(f"  {name:12} {result[name].ppf(0.05):.2f}  (weight {weight:.2f})")
low, high = result.quantile_interval(0.05, rng=0)
print(f"  {'combination':12} {result.combined.ppf(0.05):.2f}  (95%: {low:.2f} to {high:.2f})")

# The field's usual method is maximum likelihood with Akaike weights.
usual = npqmle.fit(boron, list(result), method="qmle", weighting="akaike")
print(f"  {'by Akaike':12} {usual.combined.ppf(0.05):.2f}")

print(f"\nAt 2 mg/L, {result.combined.cdf(2):.0%} of species are affected.")
