import numpy as np
import pytest
from numpy.random import default_rng as rng
from scipy import stats

import npqmle
from npqmle.goodness import statistics


def test_fitting_does_not_excuse_a_wrong_model():
    x = rng(2).gamma(6, size=100)
    result = npqmle.fit(x, ["normal", "gamma"])
    p = result.goodness_of_fit(rng=0)
    assert list(p) == ["gamma", "normal", "combined"]
    assert p["normal"] < 0.01
    assert min(p["gamma"], p["combined"], stats.kstest(x, result["normal"].cdf).pvalue) > 0.05


def test_the_statistic_is_zhangs_less_a_constant():
    def z_a(cdf):
        i = np.arange(1, 31)
        return -np.sum(np.log(cdf) / (30 - i + 0.5) + np.log1p(-cdf) / (i - 0.5))

    x = np.sort(rng(0).gamma(3, size=30))
    result = npqmle.fit(x, "normal")
    cdf = stats.norm.cdf(x, *result["normal"].params.values())
    observed, _ = statistics(result._fits, 0, 1, rng(0))
    assert observed / 30 == pytest.approx(z_a(cdf) - z_a((np.arange(30) + 0.5) / 30))


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("weibull", lambda g: [g.weibull(1.5, 20)]),
        ("normal", lambda g: [g.normal(size=5000)]),
        ("normal", lambda g: [np.round(g.normal(size=200), 1)]),
        ("gamma", lambda g: [np.round(g.gamma(2, 2, 5000))]),
        ("gamma", lambda g: [g.gamma(0.7, size=100) * (g.random(100) < 0.4)]),
        ("gamma", lambda g: [g.gamma(3, size=n) for n in (15, 60)]),
    ],
    ids=["small", "large", "finely rounded", "coarsely rounded", "atom", "pooled"],
)
def test_p_values_of_a_true_model_are_uniform(name, draw):
    g = rng(1)
    p = [npqmle.fit_pooled(draw(g), name).goodness_of_fit(9, rng=g)[name] for _ in range(100)]
    assert stats.chisquare(np.bincount(np.rint(np.multiply(p, 10)).astype(int))[1:]).pvalue > 0.002
    assert np.mean(p) == pytest.approx(0.55, abs=0.09)


def test_a_million_values_show_a_small_departure():
    options = {"n_resamples": 99, "rng": 0}
    assert (
        npqmle.fit(rng(0).normal(size=10**6), "normal").goodness_of_fit(**options)["normal"] > 0.05
    )
    near = rng(0).standard_t(150, 10**6)
    assert npqmle.fit(near, "normal").goodness_of_fit(**options)["normal"] == 0.01


@pytest.mark.parametrize("zeros", [0, 60])
def test_a_candidate_that_leaves_the_support_is_rejected(zeros):
    x = np.r_[np.zeros(zeros), rng(0).exponential(size=60)]
    assert npqmle.fit(x).goodness_of_fit(99, candidates="normal", rng=0) == {"normal": 0.01}


def test_pooled_samples_of_different_regimes_are_rejected():
    samples = [rng(0).normal(0, 1, 100), rng(1).normal(1, 1, 100)]
    assert npqmle.fit_pooled(samples, "normal").goodness_of_fit(99, rng=0)["normal"] == 0.01


def test_counts_act_as_repeated_rows():
    x = np.round(rng(0).normal(size=300), 1)
    values, counts = np.unique(x, return_counts=True)
    p = npqmle.fit(values, "normal", counts=counts).goodness_of_fit(99, rng=0)
    assert p == npqmle.fit(x, "normal").goodness_of_fit(99, rng=0)


def test_a_p_value_does_not_depend_on_the_other_tests():
    result = npqmle.fit(rng(0).gamma(3, size=50))
    every = result.goodness_of_fit(49, rng=3)
    some = result.goodness_of_fit(49, candidates=["weibull_min", "combined"], rng=3)
    assert some == {key: every[key] for key in ("weibull", "combined")}
    with pytest.raises(KeyError, match="no fit for beta"):
        result.goodness_of_fit(candidates="beta")
    with pytest.raises(ValueError, match="n_resamples must be at least 1"):
        result.goodness_of_fit(0)


def test_a_scipy_family_is_tested_too():
    result = npqmle.fit(rng(0).exponential(size=100), stats.hypsecant)
    assert result.goodness_of_fit(19, rng=0) == {"hypsecant": 0.05, "combined": 0.05}
