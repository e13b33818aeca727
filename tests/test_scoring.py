import numpy as np
import pytest
from scipy import stats

import npqmle

X, NEW = np.random.default_rng(0).gamma(0.7, 2, (2, 400))


@pytest.mark.parametrize("new", [NEW, np.random.default_rng(1).gamma(0.7, 2, 100_000), [1.5]])
def test_the_score_is_the_mean_log_density(new):
    result = npqmle.fit(X, ["gamma", "weibull"])
    gamma, weibull = result["gamma"].params, result["weibull"].params
    f = {
        "gamma": stats.gamma.pdf(new, gamma["shape"], 0, gamma["scale"]),
        "weibull": stats.weibull_min.pdf(new, weibull["shape"], 0, weibull["scale"]),
    }
    f["combined"] = sum(weight * f[name] for name, weight in result.weights.items())
    expected = {name: np.log(density).mean() for name, density in f.items()}
    assert result.log_score(new) == pytest.approx(expected, abs=1e-5)


def test_in_sample_it_is_the_log_likelihood():
    x = np.r_[np.zeros(100), X]
    result = npqmle.fit(x, "gamma")
    assert x.size * result.log_score(x)["gamma"] == pytest.approx(result.best.loglik)
    assert result.log_score([0])["gamma"] == pytest.approx(np.log(0.2))


def test_missing_values_are_left_out_and_impossible_ones_score_minus_infinity():
    result = npqmle.fit(X, ["gamma", "normal"])
    assert result.log_score([1, np.nan]) == result.log_score([1])
    scores = result.log_score([1, -1])
    assert scores["gamma"] == -np.inf < scores["normal"]


def test_on_a_bound_only_a_finite_density_counts():
    result = npqmle.fit(X, ["gamma", "exponential", "normal"])
    scores = result.log_score([0])
    assert scores["gamma"] == -np.inf
    assert scores["exponential"] == pytest.approx(-np.log(result["exponential"].params["scale"]))
    assert scores["normal"] == pytest.approx(result["normal"].logpdf(0))


def test_a_rounded_value_on_a_bound_is_a_half_cell():
    result = npqmle.fit(np.round(np.random.default_rng(0).exponential(3, 5000)), "gamma")
    assert result.log_score([0])["gamma"] == pytest.approx(np.log(result.best.cdf(0.5) / 0.5))


@pytest.mark.parametrize("shape", [0.7, 1.5])
def test_a_value_on_a_threshold_is_scored_by_its_neighbourhood(shape):
    x = stats.dgamma.rvs(shape, size=500, random_state=0)
    result = npqmle.fit(np.r_[0, x], "double_gamma")
    near = result.best.logpdf([-1e-5, 1e-5, -1e-3, 1e-3])
    assert near.min() < result.log_score([0])["combined"] < near.max()
    assert result.best.loglik == pytest.approx(result.best.logpdf(x).sum(), abs=10)


@pytest.mark.parametrize(
    ("new", "message"), [([], "no values"), ([np.nan], "no values"), ([1, np.inf], "infinite")]
)
def test_bad_data_are_refused(new, message):
    with pytest.raises(ValueError, match=message):
        npqmle.fit(X, "gamma").log_score(new)
