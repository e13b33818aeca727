"""The mixtures that join the default candidates when none of the others fits."""

import pickle

import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose
from scipy import stats

import npqmle
from npqmle import reference

RESERVES = {"normal_mixture", "lognormal_mixture"}
TWO_MODES = np.r_[rng(0).normal(0, 1, 300), rng(1).normal(7, 1, 200)]
TWO_POSITIVE_MODES = np.exp(TWO_MODES / 4)
ONE_MODE = rng(0).gamma(3, size=500)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_two_modes_get_a_mixture(method):
    result = npqmle.fit(TWO_MODES, method=method)
    assert result.best.name == "normal_mixture"
    assert result.best.params["weight"] == pytest.approx(0.6, abs=0.01)
    exact = stats.norm(7).isf(0.01 / 0.4)
    assert result.combined.ppf(0.99) == pytest.approx(exact, abs=0.3)
    assert "No candidate fits" not in str(result)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_a_reserve_that_is_not_needed_is_neither_a_fit_nor_a_failure(method):
    result = npqmle.fit(ONE_MODE, method=method)
    assert not RESERVES & {*result, *result.failed}
    assert "mixture" not in str(result)


@pytest.mark.parametrize("candidates", ["all", ["gamma", *RESERVES]])
def test_a_mixture_that_was_asked_for_is_always_fitted(candidates):
    assert set(npqmle.fit(ONE_MODE, candidates)) >= RESERVES


def test_the_reserves_suit_the_support():
    assert RESERVES & set(npqmle.fit(TWO_MODES)) == {"normal_mixture"}
    assert RESERVES & set(npqmle.fit(TWO_POSITIVE_MODES)) == RESERVES
    stated = npqmle.fit(TWO_POSITIVE_MODES, support="positive")
    assert RESERVES & set(stated) == {"lognormal_mixture"}


def test_named_candidates_get_no_reserves():
    assert list(npqmle.fit(TWO_MODES, "normal")) == ["normal"]


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_small_samples_of_a_candidate_seldom_call_them(method):
    results = npqmle.fit_many(rng(1).gamma(3, size=(300, 100)), method=method)
    assert np.isfinite(results.params["normal_mixture"]["weight"]).mean() < 0.08


def test_each_sample_of_a_batch_decides_for_itself():
    samples = [ONE_MODE, TWO_POSITIVE_MODES, TWO_MODES, np.ones(5)]
    results = npqmle.fit_many(samples)
    for row in range(3):
        assert results[row].weights == pytest.approx(npqmle.fit(samples[row]).weights)
    assert list(results.failed) == [3]


def test_pooled_samples_call_them_only_if_they_need_them():
    assert not RESERVES & set(npqmle.fit_pooled(np.split(ONE_MODE, 4)))
    assert npqmle.fit_pooled([TWO_MODES[::2], TWO_MODES[1::2]]).best.name == "normal_mixture"


def test_they_agree_with_the_reference():
    ours, exact = npqmle.fit(TWO_POSITIVE_MODES), reference.fit(TWO_POSITIVE_MODES)
    assert ours.weights == pytest.approx(exact.weights, abs=0.02)
    for name in RESERVES:
        assert ours[name].params == pytest.approx(exact.params[name], abs=2e-3)


@pytest.mark.parametrize("x", [ONE_MODE, TWO_MODES])
def test_a_bootstrap_keeps_the_candidates_of_the_data(x):
    result = npqmle.fit(x)
    assert result.bootstrap(lambda r: set(r) == set(result), 30, rng=0).all()


def test_a_copy_holds_the_same_families_in_reserve(tmp_path):
    result, options = npqmle.fit(ONE_MODE), {"n_resamples": 39, "rng": 0}
    result.save(tmp_path / "result.json")
    expected = result.quantile_interval(0.99, **options)
    for copy in npqmle.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result)):
        assert_allclose(copy.quantile_interval(0.99, **options), expected)


@pytest.mark.parametrize(("n", "fills"), [(100, 1), (300, 2), (1000, 6), (1000, 30)])
def test_a_fill_value_gets_no_component_and_is_still_warned_of(n, fills):
    result = npqmle.fit(np.r_[rng(0).normal(100, 15, n), [9999] * fills])
    assert not RESERVES & {*result, *result.failed}
    assert "No candidate fits" in str(result)


def test_a_heap_gets_no_component_but_coarsely_rounded_modes_do():
    assert not RESERVES & set(npqmle.fit(np.r_[ONE_MODE[:150], [2.5] * 50]))
    assert npqmle.fit(TWO_MODES.round()).best.name == "normal_mixture"


def test_asking_for_an_idle_reserve_says_why_it_has_no_fit():
    with pytest.raises(KeyError, match="held in reserve"):
        npqmle.fit(ONE_MODE)["normal_mixture"]
