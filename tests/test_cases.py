"""Published values, and inputs that break other tools."""

import multiprocessing
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.random import default_rng as rng
from scipy import stats
from threadpoolctl import threadpool_limits

import npqmle
from npqmle import fit, reference

# Boron toxicity in mg/L for 28 species: Canadian Council of Ministers of the Environment.
# fmt: off
BORON = [
    1, 1.8, 2, 2.1, 2.4, 4, 4.1, 5.2, 6, 10, 10, 12.3, 13.4, 15, 15.6, 18.3, 20, 20, 20.4, 30, 34.2,
    48.6, 50, 50, 60, 70.7, 70.7, 70.7,
]
# fmt: on
SSDTOOLS = {
    "gamma": {"shape": 0.950179, "scale": 25.1268},
    "weibull": {"shape": 0.9661, "scale": 23.514},
    "lognormal": {"mu": 2.56165, "sigma": 1.24154},
    "loglogistic": {"shape": 1 / 0.740426, "scale": np.exp(2.62628)},
    "frechet": {"shape": 1 / 1.23224, "scale": np.exp(1.92263)},
}
methods = pytest.mark.parametrize("method", ["npqmle", "qmle"])


@pytest.mark.parametrize("name", SSDTOOLS)
def test_boron_parameters_are_the_published_ones(name):
    assert fit(BORON, name, method="qmle").best.params == pytest.approx(SSDTOOLS[name], rel=1e-4)


def test_boron_akaike_weights_are_the_published_ones():
    published = {"gamma": 0.595, "lognormal": 0.296, "loglogistic": 0.110}
    result = fit(BORON, list(published), method="qmle", weighting="akaike")
    assert result.weights == pytest.approx(published, abs=6e-4)


@methods
@pytest.mark.parametrize("unit", [1e-12, 1e-5, 3.7, 1e12])
def test_units(unit, method):
    x = rng(0).gamma(3, size=150)
    plain, scaled = fit(x, method=method), fit(unit * x, method=method)
    assert scaled.weights == pytest.approx(plain.weights, abs=1e-5)
    for name in plain:
        assert scaled[name].kl == pytest.approx(plain[name].kl, rel=1e-5)
        assert scaled[name].ppf([0.1, 0.9]) / unit == pytest.approx(
            plain[name].ppf([0.1, 0.9]), 1e-4
        )
    assert scaled["gamma"].params["shape"] == pytest.approx(plain["gamma"].params["shape"])


@methods
def test_tiny_spread(method):
    result = fit(1e9 + rng(0).normal(size=500), ["normal", "gamma", "lognormal"], method=method)
    assert result["normal"].params["sigma"] == pytest.approx(1, abs=0.05)
    for name in "gamma", "lognormal":
        assert result[name].kl == pytest.approx(result["normal"].kl, abs=1e-5)
        assert result[name].std() == pytest.approx(result["normal"].std(), rel=1e-4)


def test_outlier():
    def peak_memory(x):
        tracemalloc.start()
        fit(x)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    clean = rng(0).normal(size=999)
    x = np.r_[clean, 1e12]
    result = fit(x, ["normal", "logistic", "laplace", "gev", "skew_normal", "student_t"])
    assert result.best.name == "student_t"
    assert fit(x).combined.ppf([0.25, 0.75]) == pytest.approx([-0.67, 0.67], abs=0.2)
    assert result.pilot.nodes.size < 2 * npqmle.kde(clean).nodes.size  # the work is per node
    assert peak_memory(x) < 2 * peak_memory(clean)


def test_narrow_bulk():
    x = np.r_[1e9 + rng(0).normal(size=950_000), rng(1).normal(size=50_000)]
    ours, exact = fit(x, "student_t").best, reference.fit(x, "student_t")
    for name, value in exact.params["student_t"].items():
        assert abs(ours.params[name] - value) < 0.05 * ours.stderr[name]
    assert ours.kl == pytest.approx(exact.kl["student_t"], rel=0.02)


@methods
def test_many_decades(method):
    best = fit(rng(0).gamma(0.05, size=400), method=method).best
    assert best.name == "gamma"
    assert 0.6 < best.params["scale"] < 1.3


def test_no_fit_collapses_where_tiny_values_round_together():
    x = rng(2).gamma(0.015, size=100)
    result = fit(x, ["gamma", "student_t", "skew_t"])
    assert result.weights["gamma"] > 0.99
    assert all(result[name].kl > result["gamma"].kl for name in list(result)[1:])


@methods
def test_near_ties(method):
    rest = rng(0).normal(size=40)
    near = fit(np.r_[[0.3] * 30, [0.1 + 0.2] * 30, rest], method=method)
    exact = fit(np.r_[[0.3] * 60, rest], method=method)
    assert near.weights == pytest.approx(exact.weights)
    for name in exact:
        assert near[name].params == pytest.approx(exact[name].params)
        assert near[name].kl > 0


@pytest.mark.parametrize("x", [BORON, 1 + rng(0).random(12), np.abs(rng(1).normal(2, 1, 40))])
def test_impossible_values(x):
    combined = fit(x).combined
    assert (combined.ppf([0, 1e-300, 1e-12, 0.01]) >= 0).all()
    assert combined.rvs(50_000, rng=0).min() >= 0
    assert combined.mean() == pytest.approx(np.mean(x), rel=0.3)


@methods
def test_rounding(method):
    x = np.floor((0.6 + 1.7 * rng(2).weibull(1.25, 2000)) / 0.5) * 0.5 + 0.25
    best = fit(x, "weibull3", method=method).best
    assert 1.25 < best.params["shape"] < 1.42
    assert best.loglik < 0


@methods
def test_zeros(method):
    dry = fit(np.r_[np.zeros(600), rng(0).gamma(0.7, 5, 400)], method=method)
    assert dry.combined.atoms == pytest.approx({0: 0.6})
    assert dry["gamma"].params["shape"] == pytest.approx(0.7, abs=0.06)
    rounded = fit(np.round(rng(0).exponential(3, 5000)), method=method)
    assert not rounded.combined.atoms
    assert rounded["gamma"].params["shape"] == pytest.approx(1, abs=0.04)


@methods
def test_ties(method):
    def nowhere(x, a):
        return np.full_like(x, -np.inf)

    broken = npqmle.custom_family("nowhere", nowhere, {"a": 1.0})
    names = ["normal_mixture", "lognormal_mixture", "gamma"]
    result = fit(np.repeat([3.0, 7, 8, 15], [1, 8, 6, 10]), [broken, *names], method=method)
    collapsed = {"lognormal_mixture"} if method == "qmle" else set()
    assert set(result) == set(names) - collapsed
    assert set(result.failed) == {"nowhere", *collapsed}
    for name in result:
        assert result[name].pdf([3, 7, 8, 15]).max() < 1  # all the mass within one step gives 1


@pytest.mark.parametrize(
    ("x", "cause"), [(np.full(20, 3.0), "no spread"), ([], "too few"), ([1.0], "too few")]
)
def test_no_spread_and_too_few(x, cause):
    with pytest.raises(ValueError, match=cause):
        fit(x)


def test_missing():
    pandas = pytest.importorskip("pandas")
    gaps = [np.nan, None, pandas.NA, np.ma.masked]
    result = fit(BORON + gaps)
    assert result.weights == fit(BORON).weights
    assert "4 missing values were left out" in str(result)


@pytest.mark.parametrize("size", [10, 50_000])
@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_infinite(size, value):
    x = rng(0).random(size)
    x[7] = value
    with pytest.raises(ValueError, match="infinite value at position 7"):
        fit(x)


def test_not_one_sample():
    with pytest.raises(ValueError, match=r"500 × 20 .* fit_many"):
        fit(rng(0).random((500, 20)))
    dates = np.arange("2020-01", "2020-02", dtype="datetime64[D]")
    for data, cause in (["1", "2"], "text"), (dates, "dates"), ([1j, 2, 3], "complex"):
        with pytest.raises(TypeError, match=cause):
            fit(data)
    assert fit(np.c_[BORON]).weights == fit(BORON).weights


def test_nothing_fits():
    x = np.r_[rng(0).normal(0, 1, 300), rng(1).normal(7, 1, 200)]
    unimodal = ["normal", "logistic", "gumbel", "student_t", "gev", "skew_normal"]
    result = fit(x, unimodal)
    assert all(0.1 < result[name].kl < np.inf for name in unimodal)
    assert "No candidate fits" in str(result)
    assert ("No candidate fits" in str(fit(x))) != ("normal_mixture" in fit(x))
    offered = fit(x, [*unimodal, "normal_mixture"])
    assert offered.weights["normal_mixture"] > 0.95
    assert offered.best.params["weight"] == pytest.approx(0.6, abs=0.01)
    assert "No candidate fits" not in str(offered)


def test_averaged_quantiles():
    result = fit(rng(3).lognormal(2, 1.3, 15), ["lognormal", "gamma"], weighting="akaike")
    assert min(result.weights.values()) > 1e-3
    p, combined = np.geomspace(1e-100, 0.5, 60), result.combined
    np.testing.assert_allclose(combined.cdf(combined.ppf(p)), p, rtol=1e-9)
    np.testing.assert_allclose(combined.sf(combined.isf(p)), p, rtol=1e-9)


def _weights_of_a_large_sample():
    return fit(stats.gamma.rvs(3, size=200_000, random_state=0)).weights


def _fit_into(queue):
    queue.put(_weights_of_a_large_sample())


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork():
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    with threadpool_limits(2, "openmp"):
        parent = _weights_of_a_large_sample()
        child = context.Process(target=_fit_into, args=(queue,))
        child.start()
    try:
        assert queue.get(timeout=120) == parent
    finally:
        child.kill()
        child.join()


def test_the_clock():
    idle = _weights_of_a_large_sample()
    with ThreadPoolExecutor(8) as pool:
        loaded = [pool.submit(_weights_of_a_large_sample) for _ in range(8)]
    assert all(future.result() == idle for future in loaded)
