"""Daily rainfall, where most days are dry: the zeros become an atom.

Data: Seattle, 2012-2015, in mm, from NOAA (public domain) by way of vega_datasets, which it needs.
"""

from vega_datasets import local_data

import npqmle

weather = local_data.seattle_weather()
rain = weather["precipitation"]

result = npqmle.fit(rain)  # there is no need to remove the zeros
print(result)

# The cdf, the quantiles and the mean all count the dry days.
daily = result.combined
print(f"\nDry days: {daily.atoms[0]:.1%}, so the median is {daily.median():g} mm.")
print(f"Days over 25 mm: {daily.sf(25):.2%} fitted, {(rain > 25).mean():.2%} observed.")
print(f"Mean of a wet day: {daily.mean() / daily.sf(0):.1f} mm.")

# Rain has seasons, so fit each month on its own. Wet days also come in runs, which makes
# intervals too narrow: they assume independent observations.
months = npqmle.fit_many(rain, "gamma", by=weather["date"].dt.month)
table = months.to_frame()[["n", "gamma.shape", "gamma.scale"]].rename_axis("month")
print(f"\n{table.assign(dry=months.cdf(0), wettest_in_100=months.ppf(0.99)).round(2)}")
