"""Value at risk from daily returns, checked on later years.

Data: the S&P 500 index, 1999-2018, as shipped with the arch package, which it needs.
"""

import numpy as np
from arch.data import sp500

import npqmle

returns = 100 * np.log(sp500.load()["Adj Close"]).diff().dropna()
past, future = returns[:"2008"], returns["2009":]

result = npqmle.fit(past)
print(result)

print("\n1% quantile of 1999-2008, and how 2009-2018 turned out:")
scores = result.log_score(future)
for name, law in ("normal", result["normal"]), ("combined", result.combined):
    limit = law.ppf(0.01)
    print(
        f"  {name:9} {limit:.2f}%, passed on {(future < limit).mean():.2%} of days; "
        f"mean log-density {scores[name]:.3f}"
    )

# Calm and wild years alternate. One distribution for all days describes the long run, and is no
# forecast for tomorrow.
years = npqmle.fit_many(returns, by=returns.index.year)
yearly = years.to_frame()[["best"]].assign(quantile=years.ppf(0.01).round(2))
print("\nThe 1% quantile of the three wildest and the three calmest years:")
print(yearly.sort_values("quantile").iloc[[0, 1, 2, -3, -2, -1]].rename_axis("year"))
