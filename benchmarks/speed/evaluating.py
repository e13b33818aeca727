"""The pilot's density, and the methods of a fitted distribution."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from timing import Row, gap, size, timed

import npqmle
from npqmle._types import Floats


def _density_row(n: int) -> Row:
    from KDEpy import FFTKDE
    from statsmodels.nonparametric.kde import KDEUnivariate

    x = np.random.default_rng(n).gamma(9, size=n)
    h = 1.06 * x.std() * n ** (-1 / 4.5)
    grid = np.linspace(x.min() - 3 * h, x.max() + 3 * h, 1024)  # statsmodels' own

    def with_statsmodels() -> Floats:
        return KDEUnivariate(x).fit(bw=h, gridsize=1024, cut=3).density

    ours = timed(lambda: npqmle.kde(x, bandwidth=h).pdf(grid))
    peers = {
        "KDEpy": timed(lambda: FFTKDE(bw=h).fit(x).evaluate(grid)),
        "statsmodels": timed(with_statsmodels),
    }
    peer = min(peers, key=lambda name: peers[name].seconds)
    probes, ordered = slice(8, None, 32), np.sort(x)
    spans = np.searchsorted(ordered, grid[probes, None] + [-9 * h, 9 * h])
    exact = np.array(
        [
            stats.norm.pdf(ordered[a:b], at, h).sum() / n
            for at, (a, b) in zip(grid[probes], spans, strict=True)
        ]
    )
    mine, theirs = (
        np.abs(t.answer[probes] - exact).max() / exact.max() for t in (ours, peers[peer])
    )
    check = f"error {mine:.0e} of the peak; the peer's {theirs:.0e}"
    return Row(f"kde on 1024 points, n = {size(n)}", ours.seconds, peer, peers[peer], 2, check)


def density() -> Iterator[Row]:
    """A Gaussian kernel estimate at one bandwidth, against the exact sum."""
    yield from map(_density_row, (400, 10_000, 1_000_000, 10_000_000))


def methods() -> Iterator[Row]:
    """Each method of each family that SciPy has: the worst family, then the median one."""
    rng = np.random.default_rng(3)
    x = rng.gamma(5, size=500) * rng.lognormal(0, 0.2, 500)
    x /= 1.5 * x.max()
    result = npqmle.fit(x, "all", support=(0, 1))
    pairs = {name: (result[name], result[name].to_scipy()) for name in result}
    pairs = {name: pair for name, pair in pairs.items() if pair[1].dist.name != "npqmle"}
    for n in 1, 1_000_000:
        levels, points = rng.random(n).squeeze()[()], rng.choice(x, n).squeeze()[()]
        for method, at in ("pdf", points), ("cdf", points), ("ppf", levels), ("rvs", n):
            rows = []
            for name, (fit, frozen) in pairs.items():
                # SciPy solves these quantiles one at a time, so it is timed on a part.
                part = (
                    200
                    if method == "ppf" and name in ("ex_gaussian", "skew_normal") and n > 1
                    else None
                )
                seed = {"random_state": rng} if method == "rvs" else {}
                ours = timed(partial(getattr(fit, method), at, *seed.values()), 0.01)
                own = at[:part] if part else at
                theirs = timed(partial(getattr(frozen, method), own, **seed), 0.01)
                check = (
                    "" if seed else gap(ours.answer[:part] if part else ours.answer, theirs.answer)
                )
                theirs = type(theirs)(theirs.seconds * (n / part if part else 1))
                job = f"{method} on {size(n)}, %s family ({name})"
                rows.append(Row(job, ours.seconds, "SciPy", theirs, 1 / 1.1, check))
            rows.sort(key=lambda row: row.ratio)
            for word, row in ("worst", rows[0]), ("median", rows[len(rows) // 2]):
                yield type(row)(**vars(row) | {"job": row.job % word})


def combination() -> Iterator[Row]:
    """Quantiles of a combination."""
    rng = np.random.default_rng(4)
    result = npqmle.fit(rng.gamma(5, size=60), ["gamma", "lognormal", "weibull", "gumbel"])
    parts = []
    for name in result:
        frozen = result[name].to_scipy()
        shapes = dict(zip((frozen.dist.shapes or "").split(), frozen.args, strict=True))
        parts.append(
            stats.make_distribution(frozen.dist)(**shapes) * frozen.kwds["scale"]
            + frozen.kwds["loc"]
        )
    mixture = stats.Mixture(parts, weights=list(result.weights.values()))
    for n in 1, 10_000:
        q = rng.random(n)
        ours, theirs = timed(partial(result.combined.ppf, q)), timed(partial(mixture.icdf, q))
        job, check = f"combined.ppf on {size(n)}", gap(ours.answer, theirs.answer)
        yield Row(job, ours.seconds, "Mixture.icdf", theirs, 10 if n > 1 else None, check)
