"""Fit a species sensitivity distribution, and read the concentration that protects 95% of species.

Data: the toxicity of boron to 28 species in mg/L, from the Canadian Council of Ministers of the
Environment, as published in the R package ssddata.
"""

import npqmle

# fmt: off
boron = [
    1, 1.8, 2, 2.1, 2.4, 4, 4.1, 5.2, 6, 10, 10, 12.3, 13.4, 15, 15.6, 18.3, 20, 20, 20.4, 30,
    34.2, 48.6, 50, 50, 60, 70.7, 70.7, 70.7,
]
# fmt: on

result = npqmle.fit(boron)
print(result)
low, high = result.quantile_interval(0.05, rng=0)
print(f"\n5% quantile: {result.combined.ppf(0.05):.2f} mg/L (95% interval {low:.2f} to {high:.2f})")
