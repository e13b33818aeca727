"""Many samples, huge samples, and starting up."""

import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits
from timing import Row, Timed, gap, timed

import npqmle
from npqmle._types import Floats


def many() -> Iterator[Row]:
    """Gamma and GEV on series of 40, with the 99% quantile. SciPy is timed on 100 of them."""
    table = np.random.default_rng(5).gamma(4, size=(1_000_000, 40))

    def with_npqmle(rows: int) -> Floats:
        return npqmle.fit_many(table[:rows], ["gamma", "gev"]).ppf(0.99)

    def with_scipy() -> list[tuple[float, float]]:
        return [
            (
                stats.gamma.ppf(0.99, *stats.gamma.fit(x, floc=0)),
                stats.genextreme.ppf(0.99, *stats.genextreme.fit(x)),
            )
            for x in table[:100]
        ]

    loop, ours = timed(with_scipy), timed(partial(with_npqmle, 100_000), 2)
    ratio = np.median(ours.answer[:100] / np.mean(loop.answer, axis=1))
    check = f"median quantile {ratio:.2f} of SciPy's"
    yield Row("fit_many, 1e5 series", ours.seconds, "SciPy", Timed(1000 * loop.seconds), 500, check)
    tenfold = timed(partial(with_npqmle, 1_000_000)).seconds
    yield Row("fit_many, 1e6 series", tenfold, "SciPy", Timed(10_000 * loop.seconds))

    part = npqmle.fit_many(table[:20_000], ["gamma", "gev"])._fits

    def compiled_stages() -> Floats:
        return npqmle.estimation.estimate(part.source.measures(), part.plan.slate, "auto")[1]

    with np.errstate(all="ignore"):
        two = timed(compiled_stages, 1)
        with threadpool_limits(1):
            one = timed(compiled_stages, 1)
    check = "identical" if np.array_equal(one.answer, two.answer) else "DIFFERENT"
    yield Row("its pilots and fits, 2e4 series", two.seconds, "one thread", one, 1.7, check)


def huge() -> Iterator[Row]:
    """The default candidates on 1e8 values."""
    import dask.array

    x = np.random.default_rng(6).standard_gamma(4, 100_000_000)
    tenth, whole = timed(partial(npqmle.fit, x[:10_000_000])), timed(partial(npqmle.fit, x), 1)
    tracemalloc.start()
    npqmle.fit(x)
    check = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB of arrays"
    tracemalloc.stop()
    yield Row(
        "fit, n = 1e8", whole.seconds, "10 × (n = 1e7)", Timed(10 * tenth.seconds), 1 / 1.5, check
    )
    lazy = dask.array.from_array(x, 5_000_000, name=False)
    sources = {
        "100 chunks": lambda: iter(np.split(x, 100)),
        "Dask": lambda: lazy,
    }
    for label, source in sources.items():
        chunked = timed(lambda source=source: npqmle.fit(source()))
        check = gap(*(t.answer["gamma"].params["shape"] for t in (chunked, whole)))
        yield Row(
            f"fit, n = 1e8, {label}", chunked.seconds, "in memory", whole, None, f"shape {check}"
        )


def startup() -> Iterator[Row]:
    """A new interpreter."""

    def run(code: str) -> Timed:
        return timed(partial(subprocess.run, [sys.executable, "-P", "-c", code], check=True), 2)

    ours = run("import npqmle; npqmle.fit([1.2, 3.4, 2.2, 5.1, 0.7, 2.9, 4.4, 1.8])")
    peer = run("import scipy.optimize")
    yield Row("import and a first fit", ours.seconds, "import scipy.optimize", peer, 1 / 1.2)
