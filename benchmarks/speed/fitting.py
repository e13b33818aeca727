"""`fit` against SciPy, OpenTURNS, fitter, distfit and the reference."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from timing import Row, Timed, gap, size, timed, timed_within

import npqmle
from npqmle._types import Floats

# fmt: off
TEN = {
    "normal": "norm", "gamma": "gamma", "weibull": "weibull_min", "lognormal": "lognorm",
    "logistic": "logistic", "gumbel": "gumbel_r", "student_t": "t", "gev": "genextreme",
    "loglogistic": "fisk", "skew_normal": "skewnorm",
}
OPENTURNS = {
    "normal": "Normal", "logistic": "Logistic", "laplace": "Laplace", "gumbel": "Gumbel",
    "student_t": "Student", "gev": "GeneralizedExtremeValue", "weibull": "WeibullMin",
    "frechet": "Frechet", "gamma": "Gamma", "lognormal": "LogNormal", "exponential": "Exponential",
    "rayleigh": "Rayleigh", "inverse_gaussian": "InverseNormal", "burr12": "Burr", "beta": "Beta",
    "generalized_pareto": "GeneralizedPareto", "weibull3": "WeibullMin", "lognormal3": "LogNormal",
}
# Those that SciPy fits by a formula or a root; it runs a general optimiser for the others.
DIRECT = {
    "normal", "logistic", "laplace", "gumbel", "gumbel_min", "lognormal", "gamma", "exponential",
    "rayleigh", "half_normal", "inverse_gaussian", "lognormal3", "beta",
}
# fmt: on
SIZES = 400, 10_000, 1_000_000
LEVELS = np.array([0.1, 0.5, 0.9])


def scipy_fit(name: str, source: Any, x: Floats) -> tuple[float, ...]:
    """SciPy's maximum likelihood on the same free parameters."""
    held = {"real": {}, "positive": {"floc": 0}, "bounded": {"floc": 0, "fscale": 1}}
    return source.fit(x, **held[npqmle.family(name).support])


def scipy_ten(x: Floats) -> dict[str, tuple[float, ...]]:
    return {name: scipy_fit(name, getattr(stats, theirs), x) for name, theirs in TEN.items()}


def headline() -> Iterator[Row]:
    """Ten families in one call, on Gamma(9) data."""
    names = list(TEN)
    for n, target in zip(SIZES, (180, 600, 5000), strict=True):
        x = np.random.default_rng(n).gamma(9, size=n)
        ours, theirs = timed(partial(npqmle.fit, x, names)), timed(partial(scipy_ten, x), 0.5)
        frozen = {name: getattr(stats, TEN[name])(*theirs.answer[name]) for name in TEN}
        check = gap(ours.answer["gamma"].ppf(LEVELS), frozen["gamma"].ppf(LEVELS))
        job = f"ten families, n = {size(n)}"
        yield Row(job, ours.seconds, "SciPy", theirs, target, f"gamma's quantiles {check}")

        reference = timed(partial(npqmle.reference.fit, x, names))
        check = gap([ours.answer[name].kl for name in TEN], [reference.answer.kl[k] for k in TEN])
        yield Row(job, ours.seconds, "reference", reference, 30, f"KI {check}")

        qmle = timed(partial(npqmle.fit, x, names, method="qmle"))
        loss = max(frozen[k].logpdf(x).sum() - qmle.answer[k].logpdf(x).sum() for k in TEN)
        check = f"log-likelihoods at most {max(loss, 0):.0e} lower"
        yield Row(f"{job}, QMLE", qmle.seconds, "SciPy", theirs, 50, check)


def shapes() -> Iterator[Row]:
    """The same ten on other shapes of data, and the default candidates against other choosers."""
    from distfit import distfit
    from fitter import Fitter

    rng = np.random.default_rng(1)
    samples = {
        "heavy tail": lambda n: rng.pareto(1.5, n),
        "bimodal": lambda n: rng.lognormal(2 * rng.integers(2, size=n), 0.3),
        "rounded": lambda n: np.ceil(rng.weibull(1.4, n) * 8),
    }
    for shape, draw in samples.items():
        for n in 50, 10_000:
            x = draw(n)
            ours, theirs = timed(partial(npqmle.fit, x, list(TEN))), timed(partial(scipy_ten, x))
            yield Row(f"ten families, {shape}, n = {size(n)}", ours.seconds, "SciPy", theirs)

    def with_fitter(x: Floats) -> None:
        Fitter(x, distributions=list(TEN.values())).fit(n_jobs=1)

    def with_distfit(x: Floats) -> None:
        distfit(distr=list(TEN.values()), verbose="silent").fit_transform(x)

    logging.disable()
    for n in 400, 10_000:
        x = rng.gamma(4, size=n)
        ours = timed(partial(npqmle.fit, x, list(TEN))).seconds
        for peer, call in ("fitter", with_fitter), ("distfit", with_distfit):
            yield Row(f"ten families, n = {size(n)}", ours, peer, timed(partial(call, x)))
    for n in 400, 1_000_000:
        x = rng.gamma(4, size=n)
        for label, names in ("default candidates", None), ("all candidates", "all"):
            yield Row(f"{label}, n = {size(n)}", timed(partial(npqmle.fit, x, names)).seconds)


def _openturns(name: str, sample: Any) -> Floats:
    import openturns as ot

    law = getattr(ot, f"{OPENTURNS[name]}Factory")().build(sample)
    return np.array([law.computeScalarQuantile(level) for level in LEVELS])


def _family_row(name: str, truth: Any, n: int) -> Row:
    import openturns as ot

    x = truth.rvs(n, rng=n)
    ours = timed(partial(npqmle.fit, x, name), 0.05)
    source, job = truth.to_scipy().dist, f"{name}, n = {size(n)}"
    if source.name == "npqmle":
        return Row(job, ours.seconds)
    peers = {"SciPy": timed_within(partial(scipy_fit, name, source, x), 1.0)}
    check = ""
    if peers["SciPy"] and peers["SciPy"].finished:
        theirs = source(*peers["SciPy"].answer).ppf(LEVELS)
        apart = np.abs(ours.answer.best.ppf(LEVELS) - theirs).max() / (theirs[2] - theirs[0])
        check = f"quantiles within {apart:.0e} of their range"
    if name in DIRECT and peers["SciPy"]:
        allowed = peers["SciPy"].seconds + (6e-3 if n > 10_000 else 0.15e-3)
        target = None if n == 10_000 else peers["SciPy"].seconds / allowed
        return Row(job, ours.seconds, "SciPy", peers["SciPy"], target, check)
    if name in OPENTURNS:
        peers["OpenTURNS"] = timed_within(partial(_openturns, name, ot.Sample(x[:, None])), 1.0)
    finished: dict[str, Timed] = {peer: time for peer, time in peers.items() if time}
    peer = min(finished, key=lambda peer: finished[peer].seconds)
    return Row(job, ours.seconds, peer, finished[peer], 2, check)


def families() -> Iterator[Row]:
    """Each family alone on its own data. A peer is stopped after a second."""
    rng = np.random.default_rng(2)
    seeds = {"real": rng.gamma(5, size=500) * rng.lognormal(0, 0.2, 500) - 4}
    seeds |= {"positive": seeds["real"] + 4, "bounded": rng.beta(2, 5, 500)}
    searched: dict[int, list[Row]] = {n: [] for n in SIZES}
    for name, family in npqmle.families().items():
        seed = (
            rng.pareto(5, 500) if name in ("lomax", "generalized_pareto") else seeds[family.support]
        )
        truth = npqmle.fit(seed, name).best
        for n in SIZES:
            row = _family_row(name, truth, n)
            if row.target == 2:
                searched[n].append(row)
            yield row
    for n, rows in searched.items():
        middle = sorted(rows, key=lambda row: row.ratio)[len(rows) // 2]
        job = f"median of {len(rows)} searched families, n = {size(n)}"
        yield Row(job, middle.ours, middle.peer, middle.theirs, 30)
