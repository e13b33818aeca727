"""The paper's application: S&P 500 returns in expansions and contractions, and what share to hold.

Data: the daily S&P 500 index from 1999 to 2018 in the `arch` package (pip install arch), and the
NBER's business cycle dates. The safe return is taken as 0, so returns are excess returns.
"""

import numpy as np
import pandas as pd
from arch.data import sp500

import npqmle
from npqmle import portfolio

CANDIDATES = ["normal", "gumbel", "double_gamma"]
EPISODES = {
    "expansion": [("1999-01", "2001-02"), ("2001-12", "2007-11"), ("2009-07", "2018-12")],
    "contraction": [("2001-03", "2001-11"), ("2007-12", "2009-06")],
}
SETTINGS = {"the paper's settings": {"pilot": "plain", "weighting": "paper"}, "the defaults": {}}


def compare(episodes: list[pd.Series], options: dict[str, str]) -> pd.DataFrame:
    """Fit all the episodes, and forecast the last one from those before it."""
    result = npqmle.fit_pooled(episodes, CANDIDATES, **options)
    earlier = npqmle.fit_pooled(episodes[:-1], CANDIDATES, **options)
    models = {name: result[name] for name in CANDIDATES} | {"combined": result.combined}
    table = pd.DataFrame(index=list(models))
    table["weight"] = result.weights
    table["KI"] = {name: result[name].kl for name in CANDIDATES}
    table["score in"] = pd.DataFrame(map(result.log_score, episodes)).mean()
    table["score out"] = earlier.log_score(episodes[-1])
    table["VaR 99%"] = [portfolio.value_at_risk(model, 0.99) for model in models.values()]
    table["ES 99%"] = [portfolio.expected_shortfall(model, 0.99) for model in models.values()]
    for aversion in (6, 10):
        shares = [portfolio.optimal_share(model, aversion) for model in models.values()]
        table[f"share δ={aversion}"] = pd.Series(shares, list(models))
        table.loc["average", f"share δ={aversion}"] = portfolio.average_share(result, aversion)
    return table


returns = np.log(sp500.load()["Adj Close"]).diff().dropna()
for regime, spans in EPISODES.items():
    episodes = [returns[start:end] for start, end in spans]
    for label, options in SETTINGS.items():
        print(f"{regime}s of {', '.join(str(len(each)) for each in episodes)} days, with {label}")
        print(compare(episodes, options).to_string(float_format="{:.3f}".format, na_rep=""), "\n")
