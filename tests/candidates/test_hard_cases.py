"""Samples on which other tools return a wrong optimum, run away or raise."""

import numpy as np
import pytest
from numpy.random import default_rng as rng
from scipy import stats

import npqmle
from npqmle import estimation

METHODS = ["npqmle", "qmle"]


def test_gev_avoids_scipys_wrong_optimum():
    x = stats.genextreme.rvs(-0.2, 900, 300, size=40, random_state=rng(3))
    likeliest = npqmle.fit(x, "gev", method="qmle").best
    assert likeliest.params["shape"] == pytest.approx(0.0742, abs=5e-5)
    assert likeliest.params["loc"] == pytest.approx(891.5, abs=0.05)
    assert likeliest.params["scale"] == pytest.approx(291.55, abs=0.005)
    assert likeliest.ppf(0.99) == pytest.approx(2490, abs=0.5)
    assert npqmle.fit(x, "gev").best.ppf(0.99) == pytest.approx(2490, rel=0.1)


@pytest.mark.parametrize("optimizer", ["auto", "scipy"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("name", "x", "bound", "limit"),
    [
        ("weibull3", 0.7 - 0.1 * rng(0).gamma(2, size=200), "shape = 10000", "gumbel_min"),
        ("weibull3", -1e6 * rng(1).gamma(1.5, size=900), "shape = 10000", "gumbel_min"),
        ("student_t", rng(0).normal(size=200), "df = 10000", "normal"),
        ("lognormal3", -rng(0).gamma(9, size=200), "sigma = 0.0001", "normal"),
        ("lomax", rng(0).gamma(3, size=200), "shape = 10000", "exponential"),
        ("gompertz", rng(0).gamma(0.6, size=200), "shape = 10000", "exponential"),
        ("burr12", rng(0).beta(3, 2, size=200), "k = 10000", "weibull"),
        ("ex_gaussian", -rng(0).gamma(9, size=200), "tau/sigma = 0.01", "normal"),
    ],
)
def test_without_a_finite_optimum_a_fit_names_its_bound_and_limit(
    name, x, bound, limit, method, optimizer
):
    result = npqmle.fit(x, [name, limit], method=method, optimizer=optimizer)
    assert result[name].status == f"stopped at bound {bound}: tends to {limit}"
    assert result[limit].status == "converged"
    np.testing.assert_allclose(result[name].cdf(x), result[limit].cdf(x), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "fixed"), [("weibull3", {}), ("weibull3", {"shape": 0.6}), ("weibull_min", {"c": 0.6})]
)
@pytest.mark.parametrize("method", METHODS)
def test_a_pole_at_the_edge_stops_at_the_data(method, name, fixed):
    x = 5 + rng(0).weibull(0.6, 200)
    fitted = npqmle.fit(x, npqmle.family(name, **fixed), method=method).best
    assert fitted.status == (
        "stopped at bound on the support, which cannot end any closer to the data"
    )
    assert 4.99 < fitted.params["loc"] < x.min()
    assert np.isfinite(fitted.loglik)


@pytest.mark.parametrize("optimizer", ["auto", "scipy"])
@pytest.mark.parametrize("name", ["student_t", "normal_mixture"])
def test_a_likelihood_that_collapses_on_a_tie_fails(name, optimizer):
    x = np.r_[np.full(60, 2.0), rng(0).gamma(3, size=30)]
    result = npqmle.fit(x, [name, "normal"], method="qmle", optimizer=optimizer)
    assert "spike" in result.failed[name]
    assert result.weights == {"normal": 1}


def test_a_proper_optimum_is_preferred_to_a_spike():
    fitted = npqmle.fit([1, 1, 2, 3, 3], "johnson_su", method="qmle", pilot="plain").best
    assert fitted.pdf([1, 2, 3]).max() < 1


def test_student_t_finds_the_narrow_one_of_two_modes():
    x = np.r_[rng(0).normal(-4.3, 2.1, 11_200), rng(1).normal(12, 10.8, 8800)]
    result = npqmle.fit(x, "student_t")
    narrow = npqmle.fit(x, npqmle.family("student_t", df=0.8))
    assert result.best.kl <= narrow.best.kl


def test_burr12_finds_its_pareto_end_on_two_modes():
    x = np.exp(np.r_[rng(0).normal(-2.79, 0.33, 590), rng(1).normal(0.84, 0.097, 560)])
    near_pareto = npqmle.fit(x, npqmle.family("burr12", k=0.05))
    assert npqmle.fit(x, "burr12").best.kl <= near_pareto.best.kl


def test_genhyperbolic_is_usable_or_failed():
    x, p = rng(0).laplace(0, 0.01, 300), np.array([0.001, 0.1, 0.5, 0.9, 0.999])
    result = npqmle.fit(x, [stats.genhyperbolic, "normal"])
    if "genhyperbolic" not in result.failed:
        fitted = result["genhyperbolic"]
        np.testing.assert_allclose(fitted.cdf(fitted.ppf(p)), p, rtol=1e-4)
        assert stats.ks_1samp(x, fitted.cdf).pvalue > 0.1
    np.testing.assert_allclose(result.combined.cdf(result.combined.ppf(p)), p, rtol=1e-4)


def test_beta_on_ten_values():
    x = rng(155).beta(1, 2, 10)
    likeliest, smoothed = (npqmle.fit(x, "beta", method=m).best for m in ("qmle", "npqmle"))
    assert likeliest.params == pytest.approx({"a": 0.9125, "b": 1.8522}, abs=5e-5)
    assert smoothed.params == pytest.approx(likeliest.params, rel=0.25)
    assert likeliest.support() == smoothed.support() == (0, 1)


def test_asymmetric_laplace_contains_laplace():
    """Their kinks must be integrated alike, or n·KI would differ by whole units."""
    x = rng(0).laplace(size=100_000)
    result = npqmle.fit(x, ["laplace", npqmle.family("asymmetric_laplace", kappa=1)])
    assert x.size * np.ptp([result[name].kl for name in result.weights]) < 0.05


@pytest.mark.parametrize("method", METHODS)
def test_resamples_never_need_the_slow_optimiser(method, monkeypatch):
    monkeypatch.setattr(estimation, "solve_with_scipy", lambda each, *_: pytest.fail(each.key))
    resamples = rng(0).choice(rng(1).lognormal(0, 1, 30), (100, 30))
    results = npqmle.fit_many(resamples, "all", method=method)
    for row in results:
        assert all(np.isfinite(list(row[name].params.values())).all() for name in row)
        assert all(method == "qmle" and "spike" in why for why in row.failed.values())


@pytest.mark.parametrize("fixed", [{"scale": 1}, {"scale": 2}, {"loc": 0}])
def test_shapes_that_truncate_the_support_follow_the_data(fixed):
    truth = stats.loguniform(0.01, 1.25)
    x = truth.rvs(500, random_state=rng(0))
    fitted = npqmle.fit(x, npqmle.family("loguniform", **fixed), method="qmle").best
    assert fitted.loglik > truth.logpdf(x).sum()


@pytest.mark.parametrize("method", METHODS)
def test_a_family_brings_its_own_upper_bound(method):
    def power(x, a):
        return np.log(a / 10) + (a - 1) * np.log(x / 10)

    x = 10 * rng(0).beta(2, 1, 300)
    own = npqmle.custom_family("power", power, {"a": 1}, bounds={"a": (0, np.inf)}, support=(0, 10))
    for candidate in own, npqmle.family("powerlaw", loc=0, scale=10):
        result = npqmle.fit(x, [candidate, "gamma"], method=method)
        assert result.best.name == candidate.key
        assert result.best.params["a"] == pytest.approx(-1 / np.log(x / 10).mean(), rel=0.02)
        assert result.best.support() == (0, 10)
    assert "outside its support" in npqmle.fit(2 * x, [own, "gamma"]).failed["power"]
