import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_array_equal
from scipy import stats

import npqmle


def mu(result):
    return result["normal"].params["mu"]


@pytest.mark.parametrize("n", [50, 200_000])
def test_the_mean_has_its_standard_error(n):
    x = rng(0).normal(size=n)
    means = npqmle.fit(x, "normal").bootstrap(mu, 400, rng=0)
    assert means.std() == pytest.approx(stats.sem(x), rel=0.12)
    assert means.mean() == pytest.approx(x.mean(), abs=0.2 * stats.sem(x))


def test_every_resample_is_reweighted():
    result = npqmle.fit(rng(0).gamma(3, size=40), ["gamma", "lognormal"])
    weights = result.bootstrap(lambda r: [r.weights["gamma"], r.weights["lognormal"]], 50, rng=0)
    assert weights.shape == (50, 2)
    assert weights.sum(axis=1) == pytest.approx(1)
    wins = result.bootstrap(lambda r: r.best.name == "gamma", 50, rng=0)
    assert 0 < wins.mean() < 1
    assert_array_equal(wins, weights[:, 0] > 0.5)


def test_fractional_counts_keep_their_total():
    x = rng(0).normal(size=100)
    result = npqmle.fit(x, "normal", counts=np.full(100, 0.253))
    n, means = result.bootstrap(lambda r: (r.n, mu(r)), 400, rng=0).T
    assert n == pytest.approx(25.3)
    assert means.std() == pytest.approx(x.std() / 5, rel=0.12)


def test_pooled_samples_are_resampled_separately():
    result = npqmle.fit_pooled([rng(0).normal(0, 1, 100), rng(1).normal(6, 1, 100)], "normal")
    assert result.bootstrap(mu, 200, rng=0).std() == pytest.approx(200**-0.5, rel=0.2)


def test_an_atoms_share_is_binomial():
    result = npqmle.fit(np.r_[np.zeros(60), rng(0).gamma(2, size=40)], "gamma")
    shares = result.bootstrap(lambda r: r.combined.atoms[0], 300, rng=0)
    assert shares.std() == pytest.approx(np.sqrt(0.6 * 0.4 / 100), rel=0.15)


def test_resamples_without_a_fit_are_nan_and_reported():
    result = npqmle.fit([1.0, 2.0, 4.0], "normal")
    with pytest.warns(RuntimeWarning, match="of 900 resamples could not be fitted") as caught:
        means = result.bootstrap(mu, 900, rng=0)
    assert np.isnan(means).mean() == pytest.approx(1 / 9, abs=0.03)  # one value, three times
    assert caught[0].filename == __file__


def test_a_faulty_statistic_raises():
    result = npqmle.fit(rng(0).normal(size=20), "normal")
    with pytest.raises(KeyError, match="no fit for gamma"):
        result.bootstrap(lambda r: r["gamma"].kl)
    with pytest.raises(TypeError, match="the statistic must be real numbers"):
        result.bootstrap(lambda r: r.best.name)
    with pytest.raises(TypeError, match=r"give a list of its values$"):
        result.bootstrap(lambda r: r.weights)
    with pytest.raises(TypeError, match="must be a function"):
        result.bootstrap(0.99)
    with pytest.raises(ValueError, match="on a resample"):
        result.bootstrap(lambda r: [0.0] * (1 + (mu(r) == mu(result))), 5, rng=0)
