"""Each weighting against its formula, its optimality condition and the reference."""

import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import npqmle
from npqmle import reference

GAMMA = rng(0).gamma(3, size=150)
SKEWED_PEAK = np.r_[rng(1).laplace(size=900), 1 + rng(2).gumbel(0, 2, 600)]
OUTLIER = np.r_[rng(0).normal(size=999), 1e4]
POSITIVE = ["gamma", "weibull", "lognormal", "loglogistic", "gev", "normal"]
REAL = ["normal", "logistic", "laplace", "gumbel", "gumbel_min", "student_t"]
WEIGHTINGS = ["auto", "paper", "plausible", "akaike", "stacking"]


def weights_of(result, names):
    return np.array([result.weights[name] for name in names])


def distances_and_sizes(result, names, n):
    return np.array([[n * result[name].kl, len(result[name].params)] for name in names]).T


def limit_law(scores, n):
    h = 1.06 * n ** (-1 / 3)
    p = stats.norm.sf(np.sqrt(h) * (scores - scores.mean()) / np.sqrt(0.16525))
    return p / p.sum()


def test_paper_weights_count_every_candidate_without_a_penalty():
    result = npqmle.fit(GAMMA, POSITIVE, weighting="paper")
    distances, _ = distances_and_sizes(result, POSITIVE, 150)
    assert_allclose(weights_of(result, POSITIVE), limit_law(distances, 150), atol=1e-5)


def test_plausible_weights_screen_at_four():
    result = npqmle.fit(GAMMA, POSITIVE, weighting="plausible")
    scores = distances_and_sizes(result, POSITIVE, 150).sum(axis=0)
    kept, weights = scores <= scores.min() + 4, weights_of(result, POSITIVE)
    assert 1 < kept.sum() < len(kept)
    assert_allclose(weights[kept], limit_law(scores[kept], 150), atol=1e-5)
    assert not weights[~kept].any()


def test_akaike_weights_of_maximum_likelihood_are_those_of_aic():
    result = npqmle.fit(GAMMA, POSITIVE, method="qmle", weighting="akaike")
    fits = [result[name] for name in POSITIVE]
    aic = np.array([2 * len(fit.params) - 2 * fit.logpdf(GAMMA).sum() for fit in fits])
    assert_allclose(weights_of(result, POSITIVE), special.softmax(-aic / 2), rtol=1e-6)


@pytest.mark.parametrize(("n", "penalty"), [(12, 1), (150, np.log(np.log(150)))])
def test_auto_weights_by_penalised_score_where_a_candidate_is_close(n, penalty):
    result = npqmle.fit(GAMMA[:n], POSITIVE)
    distances, sizes = distances_and_sizes(result, POSITIVE, n)
    heaviness = {
        "loglogistic": 1 / result["loglogistic"].params["shape"],
        "gev": max(result["gev"].params["shape"], 0),
    }
    scores = distances + penalty * sizes + [2 * heaviness.get(name, 0) for name in POSITIVE]
    odds = (np.exp(0.8 * (scores.min() - scores)) - np.exp(-6)).clip(0)
    assert_allclose(weights_of(result, POSITIVE), odds / odds.sum(), atol=1e-9)


def weight_after_toll(loss):
    """The first of two fits' weight, where the penalised scores give all to one of them."""
    assert abs(loss(0) - loss(1)) > 7.5
    start = float(loss(1) < loss(0))
    best = optimize.minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-9})
    return best.x + (start - best.x) * 2 / (loss(start) - best.fun)


def test_auto_pays_a_toll_on_the_way_to_stacking():
    names = ["logistic", "gumbel"]
    result = npqmle.fit(SKEWED_PEAK, names, method="qmle")
    densities = np.array([result[name].pdf(SKEWED_PEAK) for name in names])
    expected = weight_after_toll(lambda w: -np.log([w, 1 - w] @ densities).sum())
    assert_allclose(result.weights["logistic"], expected, atol=1e-5)


def test_auto_stacks_on_a_score_that_emphasises_the_tails():
    x, names = rng(3).standard_t(4, 16_000), ["normal", "laplace"]
    result = npqmle.fit(x, names)
    low, high = np.sort(x)[[200, -201]]
    in_tails = (x < low) | (x > high)
    densities = np.array([result[name].pdf(x) for name in names])
    emphasis = x.size * min(result[name].kl for name in names) / 30
    between = np.array([result[name].cdf(high) - result[name].cdf(low) for name in names])

    def loss(w):
        logs = np.log([w, 1 - w] @ densities)
        censored = logs[in_tails].sum() + (~in_tails).sum() * np.log([w, 1 - w] @ between)
        return -(logs.sum() + emphasis * censored) / (1 + emphasis)

    expected = weight_after_toll(loss)
    assert_allclose(result.weights["normal"], expected, atol=0.005)
    assert abs(npqmle.fit(x, names, weighting="stacking").weights["normal"] - expected) > 0.01


def test_auto_leaves_out_an_infinite_mean_unless_the_best_fit_has_one():
    x, names = rng(0).lognormal(2, 1.5, 15), ["lognormal", "frechet"]
    assert npqmle.fit(x, names)["frechet"].params["shape"] < 1
    assert npqmle.fit(x, names, weighting="akaike").weights["frechet"] > 0.01
    assert npqmle.fit(x, names).weights == {"lognormal": 1, "frechet": 0}
    wild = stats.invweibull.rvs(0.5, size=300, random_state=rng(0))
    assert npqmle.fit(wild, names).weights["frechet"] > 0.99


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
@pytest.mark.parametrize(
    ("x", "names"),
    [
        (GAMMA, POSITIVE),
        # Not Laplace, whose kink the quadrature corrects for, so that the sum below is not its own.
        (SKEWED_PEAK, [name for name in REAL if name != "laplace"]),
        (OUTLIER, ["normal", "logistic", "gumbel"]),
        (1e6 + rng(0).normal(size=64), ["normal", "gamma", "lognormal"]),  # all but identical
    ],
)
def test_no_weights_gain_on_stacking(x, names, method):
    result = npqmle.fit(x, names, method=method, weighting="stacking")
    nodes, masses = result.pilot.nodes, result.pilot.masses
    if method == "qmle":
        nodes, masses = x, np.full(x.size, 1 / x.size)
    densities = special.softmax([result[name].logpdf(nodes) for name in names], axis=0)
    ratios = densities / (weights_of(result, names) @ densities) @ masses
    assert x.size * np.log(ratios.max()) < 0.01  # a bound on the gain in n·KI


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(("x", "names"), [(GAMMA, POSITIVE), (SKEWED_PEAK, REAL)])
def test_weights_match_the_reference(x, names, weighting):
    expected = reference.fit(x, names, weighting=weighting).weights
    assert npqmle.fit(x, names, weighting=weighting).weights == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_a_batch_weighs_each_sample_as_if_alone(weighting):
    samples = [SKEWED_PEAK[::step] for step in (1, 2, 3, 5, 7, 50)]
    batch = npqmle.fit_many(samples, REAL, weighting=weighting)
    for result, x in zip(batch, samples, strict=True):
        assert result.weights == pytest.approx(npqmle.fit(x, REAL, weighting=weighting).weights)
        assert sum(result.weights.values()) == pytest.approx(1)


def test_the_reference_has_the_same_default_candidates():
    x = GAMMA[:20]
    assert npqmle.fit(x).weights == pytest.approx(reference.fit(x).weights, abs=0.02)


def test_smoothing_leaves_the_spread_of_small_samples():
    x = rng(4).normal(size=(200, 30))
    sigma = npqmle.fit_many(x, "normal").params["normal"]["sigma"]
    assert np.mean(sigma / x.std(axis=1)) == pytest.approx(1, abs=0.02)  # plain smoothing adds 5%


def test_a_barely_finite_mean_cannot_carry_the_combination_off():
    # Fréchet's shape on these data is just above 1, and stacking wants it for the outliers.
    x = np.r_[np.random.default_rng(1).lognormal(size=20_000), 3e4, 5e4]
    result = npqmle.fit(x, ["lognormal", npqmle.family("frechet", shape=1.0001)])
    assert result.weights["frechet(shape=1.0001)"] == 0
    assert result.combined.mean() == pytest.approx(np.exp(0.5), rel=0.03)


def test_heaps_in_the_body_do_not_buy_a_heavy_tail():
    """A spike is cheapest to describe with a narrow, heavy-tailed fit."""
    truth, draws = stats.gamma(0.7, scale=5), rng(0)
    for _ in range(8):
        x = truth.rvs(12_000, random_state=draws)
        x = np.where((draws.random(x.size) < 0.3) & (x > 2.5), 5 * np.round(x / 5), x)
        assert npqmle.fit(x).combined.isf(1e-4) == pytest.approx(truth.isf(1e-4), rel=0.15)
