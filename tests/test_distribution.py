import numpy as np
import pytest
from numpy.random import default_rng as rng
from scipy import integrate, stats

from npqmle import fit

X = rng(0).gamma(2, size=40)
SCORES = np.r_[[0] * 10, [10] * 5, 10 * rng(0).beta(2, 2, 35)]
LAWS = {
    "one family": lambda: fit(X, "gamma").best,
    "mixture": lambda: fit(X, ["gamma", "weibull", "gumbel"], weighting="akaike").combined,
    "cut": lambda: fit(X, ["normal", "logistic"], support="positive", weighting="paper").combined,
    "atom": lambda: fit(np.r_[X, [0] * 10], ["gamma", "weibull"]).combined,
    "atom inside": lambda: fit(np.r_[X, [0] * 10], ["normal", "gamma"])["normal"],
    "two atoms": lambda: fit(SCORES, ["normal", "beta"], support=(0, 10)).combined,
    "upper bound": lambda: fit(-np.r_[X, 0], ["gamma", "weibull"], support=(-np.inf, 0)).combined,
}


@pytest.fixture(params=LAWS, scope="module")
def law(request):
    return LAWS[request.param]()


def integral(law, func, high=np.inf):
    """By SciPy's quadrature of the density."""
    low, end = law.support()
    edges = np.clip([low, 0, end], low, min(end, high))
    parts = (integrate.quad(lambda x: func(x) * law.pdf(x), *edges[i : i + 2])[0] for i in (0, 1))
    return sum(parts) + sum(p * func(at) for at, p in law.atoms.items() if at <= high)


def test_the_cdf_is_the_integral_of_the_density(law):
    assert integral(law, lambda _: 1) == pytest.approx(1)
    for x in law.ppf([0.3, 0.6, 0.85]):
        assert law.cdf(x) == pytest.approx(integral(law, lambda _: 1, x))
        assert law.cdf(x) + law.sf(x) == pytest.approx(1)
        assert np.exp([law.logcdf(x), law.logsf(x)]) == pytest.approx([law.cdf(x), law.sf(x)])


def test_quantiles_invert_the_cdf(law):
    p = np.r_[1e-6, np.linspace(0.001, 0.999, 500)]
    x = law.ppf(p)
    jump = np.array([law.atoms.get(each, 0) for each in x])
    assert ((law.cdf(x) - jump <= p * (1 + 1e-8)) & (p * (1 - 1e-8) <= law.cdf(x))).all()
    np.testing.assert_allclose(law.isf(1 - p), x, rtol=1e-7, atol=1e-9)


def test_edges(law):
    assert tuple(law.ppf([0, 1])) == tuple(law.isf([1, 0])) == law.support() == law.interval(1)
    assert np.isnan([law.ppf([-0.1, 1.1, np.nan]), law.isf([-0.1, 1.1, np.nan])]).all()
    ends = [-np.inf, np.inf, np.nan]
    np.testing.assert_allclose(law.cdf(ends), [0, 1, np.nan])
    np.testing.assert_allclose(law.sf(ends), [1, 0, np.nan])
    np.testing.assert_array_equal(law.pdf(ends), [0, 0, np.nan])
    with pytest.raises(ValueError, match="confidence"):
        law.interval(95)


@pytest.mark.parametrize("method", ["pdf", "logpdf", "cdf", "sf", "logcdf", "ppf", "isf"])
def test_broadcasting(law, method):
    call, table = getattr(law, method), np.linspace(0.1, 0.9, 6).reshape(2, 3).T
    assert isinstance(call(0.5), float)
    assert call([]).shape == (0,)
    np.testing.assert_allclose(call(table), [[call(each) for each in row] for row in table])


def test_moments_and_expectations(law):
    mean = integral(law, lambda x: x)
    assert law.mean() == law.expect() == pytest.approx(mean)
    assert law.var() == pytest.approx(integral(law, lambda x: (x - mean) ** 2))
    assert law.expect(np.cos) == pytest.approx(integral(law, np.cos), abs=1e-7)
    level = law.ppf(0.6)
    below = integral(law, lambda x: x, level)
    assert law.expect(ub=level, conditional=True) == pytest.approx(below / law.cdf(level))


def test_draws(law):
    draws = law.rvs((100, 200), rng=1)
    np.testing.assert_array_equal(draws, law.rvs((100, 200), rng=rng(1)))
    for x in law.ppf([0.05, 0.3, 0.6, 0.95]):
        assert np.mean(draws <= x) == pytest.approx(law.cdf(x), abs=0.012)
    for at, share in law.atoms.items():
        assert np.mean(draws == at) == pytest.approx(share, abs=0.012)
    assert isinstance(law.rvs(), float)
    assert law.rvs(0).shape == (0,)


def test_to_scipy(law):
    frozen, q = law.to_scipy(), np.array([0.01, 0.3, 0.6, 0.99])
    x = law.ppf(q)
    assert isinstance(frozen.dist, stats.rv_continuous)
    for method, at in ("ppf", q), ("isf", q), ("cdf", x), ("sf", x), ("pdf", x[1:3]):
        np.testing.assert_allclose(getattr(frozen, method)(at), getattr(law, method)(at))
    assert frozen.stats() == pytest.approx((law.mean(), law.var()))
    assert frozen.rvs(3, random_state=0).shape == (3,)


def test_closed_forms():
    cut = fit(X, "normal", support=(0, 9))
    mu, sigma = cut.best.params.values()
    exact = stats.truncnorm(-mu / sigma, (9 - mu) / sigma, mu, sigma)
    assert (cut.combined.mean(), cut.combined.var()) == pytest.approx(exact.stats())
    gamma = fit(X, "gamma").best
    shape, scale = gamma.params.values()
    assert gamma.to_scipy().dist.name == "gamma"
    assert gamma.expect(lambda x: np.exp(0.2 * x)) == pytest.approx((1 - 0.2 * scale) ** -shape)
    assert gamma.logsf(1e-9) == pytest.approx(-gamma.cdf(1e-9), abs=0)


@pytest.mark.parametrize("df", [0.7, 1.5, 2.3, 5])
def test_heavy_tails(df):
    law = fit(rng(0).standard_t(df, 5000), "student_t").best
    mean, variance = law.to_scipy().stats()
    assert law.mean() == pytest.approx(mean if df > 1 else np.nan, nan_ok=True)
    assert law.var() == pytest.approx(variance if df > 2 else np.inf, rel=1e-4)
    assert law.expect(np.square) == pytest.approx(variance + mean**2 if df > 2 else np.inf, 1e-4)


def test_expect_stays_inside_a_cut_support():
    combined = fit(np.random.default_rng(400).gamma(4, size=400)).combined
    draws = combined.rvs(200_000, rng=0)
    assert combined.expect(np.sqrt) == pytest.approx(np.sqrt(draws).mean(), rel=3e-3)
    assert combined.expect(np.log) == pytest.approx(np.log(draws).mean(), rel=5e-3)
