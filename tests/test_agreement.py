"""The compiled path against the unbinned reference."""

import numpy as np
import pytest

import npqmle
from npqmle import reference

REAL = ["normal", "logistic", "laplace", "gumbel", "gumbel_min", "student_t", "gev", "skew_normal"]
POSITIVE = ["lognormal", "gamma", "weibull", "loglogistic", "generalized_gamma", "burr12"]
TRUTHS = {
    "gamma": lambda rng, n: rng.gamma(3, 2, n),
    "student": lambda rng, n: rng.standard_t(5, n),
    "lognormal": lambda rng, n: rng.lognormal(0, 1, n),
    "bimodal": lambda rng, n: rng.normal(size=n) + 3 * (rng.random(n) < 0.3),
}


def draw(truth, n):
    return TRUTHS[truth](np.random.default_rng(n), n)


def assert_agreement(x, names=None, **options):
    if names is None:
        # On a plain pilot that is cut at 0, the Fréchet's integral diverges.
        cut = options.get("pilot") == "plain" or "bandwidth" in options
        names = REAL if x.min() < 0 else REAL + POSITIVE + ["frechet"] * (not cut)
    ours, exact = npqmle.fit(x, names, **options), reference.fit(x, names, **options)
    assert ours.weights == pytest.approx(exact.weights, abs=0.02)
    for name in names:
        fit = ours[name]
        assert fit.kl == pytest.approx(exact.kl[name], rel=0.02, abs=1e-4), name
        if fit.status == "converged":  # at a bound there is no standard error
            for parameter, value in exact.params[name].items():
                assert abs(fit.params[parameter] - value) <= 0.05 * fit.stderr[parameter], name


@pytest.mark.parametrize("options", [{}, {"pilot": "plain"}, {"method": "qmle"}], ids=str)
@pytest.mark.parametrize(
    ("truth", "n"),
    [("gamma", 10), ("student", 10), ("lognormal", 100), ("student", 400), ("gamma", 3000)],
)
def test_small_samples(truth, n, options):
    assert_agreement(draw(truth, n), **options)


@pytest.mark.parametrize(
    ("truth", "n", "pilot"),
    [
        ("gamma", 20_000, "adapted"),
        ("gamma", 100_000, "plain"),
        ("lognormal", 10**6, "adapted"),
        ("student", 10**6, "adapted"),
    ],
)
def test_reduced_samples(truth, n, pilot):
    assert_agreement(draw(truth, n), pilot=pilot)


def test_likelihood_of_a_reduced_sample():
    assert_agreement(draw("gamma", 50_000), ["normal", "gamma", "gumbel", "laplace"], method="qmle")
    assert_agreement(draw("lognormal", 10**6), ["normal", "lognormal"], method="qmle")


def test_the_likelihoods_median_is_within_a_cell_of_a_reduced_sample():
    """The one estimate here that can miss the tolerance: a kink sees the single values."""
    x = draw("lognormal", 10**6)
    loc = npqmle.fit(x, "laplace", method="qmle").best.params["loc"]
    assert np.mean(x < loc) == pytest.approx(0.5, abs=1 / 4096)


@pytest.mark.parametrize("pilot", ["adapted", "plain"])
@pytest.mark.parametrize("kernel", ["epanechnikov", "biweight"])
def test_kernels(kernel, pilot):
    assert_agreement(draw("gamma", 200), kernel=kernel, pilot=pilot)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
@pytest.mark.parametrize("weighting", ["auto", "plausible", "paper", "akaike", "stacking"])
@pytest.mark.parametrize(("truth", "n"), [("gamma", 60), ("bimodal", 2000)])
def test_weightings(truth, n, weighting, method):
    names = ["normal", "logistic", "gumbel", "gumbel_min", "laplace"]
    assert_agreement(draw(truth, n), names, weighting=weighting, method=method)


@pytest.mark.parametrize(
    "options", [{"bandwidth": 0.4}, {"bandwidth_exponent": 0.2}, {"support": (-1, 60)}], ids=str
)
def test_options(options):
    assert_agreement(draw("gamma", 150), ["normal", "gumbel", "gamma", "weibull"], **options)


@pytest.mark.parametrize("pilot", ["adapted", "plain"])
def test_a_split_pilot(pilot):
    x, names = draw("student", 300), ["normal", "double_gamma"]
    assert_agreement(x, names, pilot=pilot)


@pytest.mark.parametrize("pilot", ["adapted", "plain"])
@pytest.mark.parametrize("n", [11, 1000, 100_000])
def test_pilot(n, pilot):
    x = draw("gamma", n)
    options = {"pilot": pilot, "support": "positive"}
    ours, exact = npqmle.kde(x, **options), reference.kde(x, **options)
    points = np.quantile(x, np.linspace(0, 1, 41))
    np.testing.assert_allclose(ours.pdf(points), exact.pdf(points), rtol=0.01)
    assert ours.bandwidth == pytest.approx(exact.bandwidth, rel=2e-3)
    assert ours.entropy == pytest.approx(exact.entropy, abs=1e-3)
