import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import npqmle


@pytest.fixture(scope="module")
def result():
    return npqmle.fit(rng(0).gamma(3, size=80))


def test_a_normal_median_gets_students_interval():
    x = rng(1).normal(10, 2, 12)
    found = npqmle.fit(x, "normal").quantile_interval(0.5, n_resamples=9999, rng=0)
    exact = stats.t.interval(0.95, 11, x.mean(), stats.sem(x))
    assert_allclose(found, exact, atol=0.1 * stats.sem(x))


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_a_normal_tail_quantile_gets_the_noncentral_t_limits(method):
    x = stats.norm.ppf((np.arange(60) + 0.5) / 60)
    result = npqmle.fit(x, "normal", method=method)
    exact = stats.sem(x) * stats.nct.ppf([0.025, 0.975], 59, stats.norm.ppf(0.9) * np.sqrt(60))
    assert_allclose(result.quantile_interval(0.9, n_resamples=9999, rng=0), exact, atol=0.02)


def test_small_skewed_samples_are_covered():
    truth = stats.gamma(0.8, scale=10).ppf(0.05)
    low, high = np.transpose(
        [
            npqmle.fit(x).quantile_interval(0.05, n_resamples=39, rng=seed)
            for seed, x in enumerate(rng(0).gamma(0.8, 10, (400, 16)))
        ]
    )
    assert np.mean((low <= truth) & (truth <= high)) >= 0.9
    assert low.min() >= 0
    assert np.median(high) < stats.gamma(0.8, scale=10).median()


def test_a_wrong_model_falls_back_on_the_order_statistics():
    x = rng(2).exponential(size=3000)
    result = npqmle.fit(x, "normal")
    low, high = result.quantile_interval(0.99, n_resamples=99, rng=0)
    free = stats.quantile_test(x, p=0.99).confidence_interval()
    assert low < result.combined.ppf(0.99) < free.low
    assert high == pytest.approx(free.high, rel=0.02)


def test_a_tied_maximum_does_not_contradict_a_quantile_beyond_it():
    x = np.sort(rng(0).normal(size=200))
    x[-3:] = x[-2]
    assert npqmle.fit(x, "normal").quantile_interval(1 - 1e-6, rng=0)[0] > x.max() + 1


def test_refits_that_end_short_of_the_quantile_leave_a_finite_limit():
    truth = stats.genextreme(0.2)
    for seed in range(10):
        result = npqmle.fit(truth.rvs(30, random_state=rng(seed)), "gev")
        assert truth.ppf(0.99) < result.return_level(100, n_resamples=199, rng=0).high < 50


def test_a_million_values_get_the_asymptotic_width():
    result = npqmle.fit(rng(3).normal(size=10**6), "normal")
    low, high = result.quantile_interval(0.5, n_resamples=399, rng=0)
    assert high - low == pytest.approx(2 * 1.96e-3, rel=0.3)


def test_arrays_keep_their_shape_and_share_the_resamples(result):
    q = np.array([[0.01, 0.3], [0.5, 0.999]])
    low, high = result.quantile_interval(q, n_resamples=99, rng=4)
    assert ((low < result.combined.ppf(q)) & (result.combined.ppf(q) < high)).all()
    one = result.quantile_interval(0.999, n_resamples=99, rng=rng(4))
    assert all(isinstance(limit, float) for limit in one)
    assert_allclose(one, (low[1, 1], high[1, 1]))
    assert one != result.quantile_interval(0.999, n_resamples=99, rng=5)
    assert result.quantile_interval([])[0].shape == (0,)


def test_one_sided_limits_are_those_of_twice_the_miss(result):
    options = {"n_resamples": 99, "rng": 0}
    low, high = result.quantile_interval(0.95, 0.9, **options)
    less = result.quantile_interval(0.95, alternative="less", **options)
    greater = result.quantile_interval(0.95, alternative="greater", **options)
    assert_allclose([less, greater], [(-np.inf, high), (low, np.inf)])


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_do_not_matter(unit):
    x, q = rng(5).gamma(3, size=40), [0.01, 0.5, 0.99]
    plain, scaled = (
        npqmle.fit(k * x, ["gamma", "lognormal"]).quantile_interval(q, n_resamples=99, rng=0)
        for k in (1, unit)
    )
    assert_allclose(np.divide(scaled, unit), plain, rtol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_quantile_in_an_atom_is_the_bound_until_the_share_is_in_doubt(sign):
    x = sign * np.r_[np.zeros(600), rng(0).gamma(0.7, 5, 400)]
    result = npqmle.fit(x, "gamma", support=sorted([0, sign * np.inf]))
    q = 0.5 + sign * np.array([-0.45, 0, 0.09, 0.4])
    near, far = sign * np.array(result.quantile_interval(q, n_resamples=199, rng=0))[::sign]
    assert_array_equal([near[:3] == 0, far[:3] == 0], [[True] * 3, [True, True, False]])
    assert near[3] < stats.gamma(0.7, scale=5).ppf(0.75) < far[3]


def test_pooled_samples_count_equally():
    samples = [stats.norm.ppf((np.arange(n) + 0.5) / n) for n in (50, 5000)]
    low, high = npqmle.fit_pooled(samples, "normal").quantile_interval(0.5, rng=0)
    assert high - low == pytest.approx(1.96 * np.sqrt(1 / 50 + 1 / 5000), rel=0.1)


def test_return_levels_are_quantiles_of_either_tail(result):
    options = {"n_resamples": 99, "rng": 0}
    upper = result.return_level([10, 100], events_per_year=4, **options)
    assert_allclose(upper.value, result.combined.isf([1 / 40, 1 / 400]))
    assert_allclose(upper[1:], result.quantile_interval([39 / 40, 399 / 400], **options))
    lower = result.return_level(20, tail="lower", **options)
    assert lower.value == pytest.approx(result.combined.ppf(0.05))
    assert_allclose(lower[1:], result.quantile_interval(0.05, **options))
    value, low, high = result.return_level(1e20, **options)
    assert low < value == result.combined.isf(1e-20) < high < np.inf


def test_the_table_has_each_candidates_quantiles(result):
    pytest.importorskip("pandas")
    table = result.quantile_table([0.5, 0.99])
    assert list(table.index) == ["combined", *result]
    assert table.loc["combined", 0.99] == pytest.approx(result.combined.ppf(0.99))
    assert table.loc["normal", 0.5] == pytest.approx(result["normal"].params["mu"])
    assert table["weight"].iloc[1:].to_dict() == result.weights


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda r: r.quantile_interval([0.5, 1]), ValueError, "q must lie strictly between"),
        (lambda r: r.quantile_interval(np.nan), ValueError, "q must lie"),
        (lambda r: r.quantile_interval("0.5"), TypeError, "q must be real"),
        (lambda r: r.quantile_interval(0.5, 95), ValueError, "level"),
        (lambda r: r.quantile_interval(0.5, alternative="upper"), ValueError, "'less'"),
        (lambda r: r.quantile_interval(0.5, n_resamples=38), ValueError, "at least 39"),
        (lambda r: r.quantile_interval(0.5, n_resamples=99.5), TypeError, "whole number"),
        (lambda r: r.return_level(1), ValueError, "period must be finite and above 1,"),
        (lambda r: r.return_level(10, events_per_year=0), ValueError, "events_per_year"),
        (lambda r: r.return_level(10, tail="left"), ValueError, "tail"),
    ],
)
def test_bad_input_is_named(result, call, error, words):
    with pytest.raises(error, match=words):
        call(result)


def test_a_heavy_tail_that_a_small_sample_hides_is_covered():
    truth = stats.johnsonsu(-0.6, 1.1)
    highs = [
        npqmle.fit(x).quantile_interval(0.99, n_resamples=39, rng=seed)[1]
        for seed, x in enumerate(truth.rvs((200, 16), random_state=rng(0)))
    ]
    assert np.mean(truth.ppf(0.99) <= highs) >= 0.9


def test_the_cost_of_a_parameter_does_not_narrow_the_interval():
    """Gumbel data cannot rule out a GEV that is nearly Gumbel, so its doubt must stay."""
    x = stats.gumbel_r.ppf((np.arange(2000) + 0.5) / 2000)
    both, simple, flexible = (
        np.ptp(npqmle.fit(x, names).quantile_interval(0.99, rng=0))
        for names in (["gumbel", "gev"], "gumbel", "gev")
    )
    assert both > (simple + flexible) / 2


def test_a_quantile_inside_a_coarse_cell_is_not_drawn_to_the_recorded_value():
    x = np.floor(stats.expon.ppf((np.arange(5000) + 0.5) / 5000)) + 0.5
    low, high = npqmle.fit(x).quantile_interval(0.05, n_resamples=99, rng=0)
    assert low < stats.expon.ppf(0.05) < high < 0.15


@pytest.mark.parametrize("x", [[1, 2.3], [1, 2.3, 2.4]])
def test_the_median_of_a_tiny_sample_has_finite_limits(x):
    low, high = npqmle.fit(x).quantile_interval([0.001, 0.5], n_resamples=39, rng=0)
    assert 0 <= low[1] < np.median(x) < high[1] < 100
