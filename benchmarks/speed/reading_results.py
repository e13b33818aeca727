"""What users do with a result: resampling, tests, summaries, files and pictures."""

import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from fitting import scipy_fit
from scipy import stats
from timing import Row, Timed, size, timed

import npqmle


def resampling() -> Iterator[Row]:
    """999 resamples at n = 100. SciPy is timed on 10 and 99 of them."""
    rng = np.random.default_rng(7)
    x = 5 * rng.weibull(1.7, 100)
    result = npqmle.fit(x)
    sources = {name: result[name].to_scipy().dist for name in result}

    def with_scipy() -> None:
        for resample in rng.choice(x, (10, x.size)):
            for name, source in sources.items():
                source.ppf(0.99, *scipy_fit(name, source, resample))

    ours = timed(partial(result.quantile_interval, 0.99, n_resamples=999, rng=0))
    yield Row(
        "quantile_interval", ours.seconds, "SciPy", Timed(99.9 * timed(with_scipy).seconds), 300
    )
    for name, known in ("weibull", {"loc": 0}), ("gev", {}):
        ours = timed(partial(npqmle.fit(x, name).goodness_of_fit, 999, rng=0))
        theirs = timed(
            partial(stats.goodness_of_fit, sources[name], x, known_params=known, n_mc_samples=99)
        )
        check = f"p = {ours.answer[name]:.2f} and {theirs.answer.pvalue:.2f}"
        scaled = Timed(10 * theirs.seconds)
        yield Row(f"goodness_of_fit, {name}", ours.seconds, "SciPy", scaled, 100, check)


def others() -> Iterator[Row]:
    """Calls without a peer, each with the default fit that it needs."""
    import matplotlib.pyplot as plt

    def draw(result: npqmle.Result) -> None:
        result.plot().savefig(io.BytesIO(), format="png")
        plt.close()

    def save_and_load(result: npqmle.Result) -> npqmle.Result:
        with tempfile.TemporaryDirectory() as folder:
            result.save(Path(folder, "fit.json"))
            return npqmle.load(Path(folder, "fit.json"))

    calls: dict[str, Callable[[npqmle.Result], Any]] = {
        "print": str,
        "to_frame": lambda result: result.to_frame(),
        "stderr and limit_law": lambda result: (result.best.stderr, result.limit_law),
        "combined.mean": lambda result: result.combined.mean(),
        "combined.expect": lambda result: result.combined.expect(np.sqrt),
        "kl_divergence": lambda result: npqmle.kl_divergence(result.best, result.combined),
        "log_score": lambda result: result.log_score(x),
        "return_level": lambda result: result.return_level(100, rng=0),
        "bootstrap": lambda result: result.bootstrap(lambda r: r.weights["gamma"], rng=0),
        "goodness_of_fit": lambda result: result.goodness_of_fit(rng=0),
        "expected_shortfall": lambda result: npqmle.portfolio.expected_shortfall(result.combined),
        "save and load": save_and_load,
        "plot": draw,
    }
    for n in 400, 1_000_000:
        x = np.random.default_rng(n).gamma(4, size=n)
        for label, call in calls.items():
            yield Row(
                f"{label}, n = {size(n)}", timed(lambda c=call, x=x: c(npqmle.fit(x))).seconds
            )
        pooled = timed(partial(npqmle.fit_pooled, np.split(x, 4)))
        yield Row(f"fit_pooled of four, n = {size(n)}", pooled.seconds)
