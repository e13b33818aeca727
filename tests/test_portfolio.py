from itertools import pairwise

import numpy as np
import pytest
from scipy import integrate, special, stats

import npqmle
from npqmle import portfolio

RETURNS = 0.0008 + 0.01 * np.random.default_rng(0).standard_t(8, 1500)
RAIN = np.r_[np.zeros(30), np.random.default_rng(0).gamma(0.6, 2, 70)]


def member(name, data=RETURNS, **params):
    return npqmle.fit(data, npqmle.family(name, **params)).best


def by_quad(function, edges):
    pieces = pairwise(edges)
    return sum(integrate.quad(function, *ends, epsabs=0, epsrel=1e-11)[0] for ends in pieces)


@pytest.mark.parametrize(
    ("mu", "sigma", "aversion"),
    [
        (0.06, 0.2, 6), (3e-4, 0.01, 10), (-0.01, 0.1, 6), (0, 1, 6), (0.5, 0.1, 6),
        (6e10, 2e11, 6e-12), (6e-14, 2e-13, 6e12), (1e-5, 1, 1), (1000, 1, 4000),
    ],
)  # fmt: skip
def test_the_normal_share(mu, sigma, aversion):
    expected = np.clip(mu / (aversion * sigma**2), 0, 1)
    ours = member("normal", mu + sigma * RETURNS, mu=mu, sigma=sigma)
    for law in ours, stats.norm(mu, sigma):
        assert portfolio.optimal_share(law, aversion) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("aversion", [0.01, 6, 500, 1e6])
def test_a_normal_is_tilted_however_far(aversion):
    found = portfolio.certainty_equivalent(stats.norm(0.05, 0.2), aversion, -0.5, risk_free=0.01)
    assert found == pytest.approx(0.01 - 0.025 - aversion * 0.1**2 / 2, rel=1e-9)


@pytest.mark.parametrize(("threshold", "shape"), [(0, 1.3), (0, 0.2), (0.004, 0.4)])
def test_the_double_gamma_mgf(threshold, shape):
    fit = member(
        "double_gamma", threshold=threshold, p_below=0.45, shape_below=shape, scale_below=0.01,
        shape_above=1.1, scale_above=0.008,
    )  # fmt: skip
    t = np.array([-99.99, -60, -6, 0, 10, 124])
    expected = 0.45 * (1 + 0.01 * t) ** -shape + 0.55 * (1 - 0.008 * t) ** -1.1
    np.testing.assert_allclose(portfolio.mgf(fit, t), np.exp(t * threshold) * expected, rtol=1e-8)
    np.testing.assert_array_equal(portfolio.mgf(fit, [-101, -100, 125, 126]), np.inf)


def test_a_fitted_double_gamma_mgf_matches_quadrature():
    fit = npqmle.fit(RETURNS, "double_gamma").best
    expected = by_quad(lambda x: np.exp(-10 * x) * fit.pdf(x), [-1, -0.05, 0, 0.05, 1])
    assert portfolio.mgf(fit, -10) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("law", "t", "expected"),
    [
        (stats.gumbel_r(), -40, special.gamma(41)),
        (stats.gumbel_l(), -0.999, special.gamma(0.001)),
        (stats.logistic(), 0.9, special.beta(0.1, 1.9)),
        (stats.laplace_asymmetric(2), -0.3, 1 / (1.15 * 0.4)),
        (stats.gamma(0.1), -1e6, (1 + 1e6) ** -0.1),
        (stats.uniform(), -1e4, 1e-4),
        (stats.levy(), -2, np.exp(-2)),
        (stats.norminvgauss(2, 1), -2, np.exp(0)),
    ],
)
def test_closed_forms(law, t, expected):
    assert portfolio.mgf(law, t) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "law",
    [
        stats.t(1000), stats.lognorm(0.01), stats.johnsonsu(0, 3), stats.weibull_min(0.999),
        stats.gennorm(0.99), member("student_t", df=5000), member("gev", shape=0.001),
        member("lognormal", 1 + RETURNS), member("weibull", RAIN, shape=0.9999),
    ],
)  # fmt: skip
def test_a_tail_barely_heavier_than_exponential_has_no_mgf(law):
    assert portfolio.mgf(law, 1e-6) == np.inf
    assert portfolio.certainty_equivalent(law, 1e-6, -1) == -np.inf


def test_a_tail_that_cannot_be_computed_is_refused():
    def rounded(x):
        return np.log(np.exp(-np.abs(x)) / 2)

    fit = npqmle.fit(RETURNS, npqmle.custom_family("own", rounded, {})).best
    assert portfolio.mgf(fit, 0.5) == pytest.approx(4 / 3)
    with pytest.raises(ValueError, match="cannot be computed"):
        portfolio.mgf(fit, 0.999)


@pytest.mark.parametrize("aversion", [10, 400])
@pytest.mark.parametrize(
    ("candidates", "support"),
    [(["laplace", "normal", "double_gamma"], None), (["student_t", "logistic"], (-0.3, np.inf))],
)
def test_the_combinations_share_matches_brute_force(candidates, support, aversion):
    result = npqmle.fit(RETURNS, candidates, support=support, weighting="paper")
    assert sorted(result.weights.values())[-2] > 0.01
    edges = np.linspace(-0.3, 0.3, 12_001)
    x, masses = (edges[1:] + edges[:-1]) / 2, np.diff(result.combined.cdf(edges))
    shares = np.linspace(0, 10 / aversion, 501)
    best = shares[np.argmin([masses @ np.exp(-aversion * share * x) for share in shares])]
    assert 0 < best < shares[-1]
    assert portfolio.optimal_share(result, aversion) == pytest.approx(best, abs=shares[1])


def test_the_share_stays_short_of_where_utility_is_infinite():
    # For Laplace(μ, 1), t = δ·share solves μ = 2t / (1 - t²).
    assert portfolio.optimal_share(stats.laplace(3), 10) == pytest.approx((10**0.5 - 1) / 30)


def test_gains_without_a_mean():
    # For Lévy's law, log MGF(-t) = -loc·t - sqrt(2t).
    assert portfolio.optimal_share(stats.levy(-1), 2) == pytest.approx(0.25)


def test_the_papers_average_is_not_the_optimum():
    candidates = [npqmle.family("normal", mu=0.001, sigma=s) for s in (0.009, 0.02)]
    result = npqmle.fit(RETURNS, candidates, weighting="stacking")
    expected = sum(w * 0.001 / (20 * result[key].var()) for key, w in result.weights.items())
    average, best = portfolio.average_share(result, 20), portfolio.optimal_share(result, 20)
    assert average == pytest.approx(expected)
    gains = [portfolio.certainty_equivalent(result, 20, share) for share in (average, best)]
    assert gains[0] < gains[1]


@pytest.mark.parametrize("share", [portfolio.optimal_share, portfolio.average_share])
def test_a_heavy_tailed_component_is_named(share):
    with pytest.raises(ValueError, match="lower tail of student_t is heavier"):
        share(npqmle.fit(RETURNS, ["logistic", "student_t"], weighting="akaike"), 6)
    assert 0 < share(npqmle.fit(RETURNS, "student_t", support=(-1, np.inf)), 10) < 1


def test_atoms():
    fit = npqmle.fit(RAIN, "gamma").best
    shape, scale = fit.params.values()
    assert portfolio.mgf(fit, -2) == pytest.approx(0.3 + 0.7 * (1 + 2 * scale) ** -shape)
    assert portfolio.value_at_risk(fit, 0.9) == portfolio.expected_shortfall(fit, 0.9) == 0
    expected = -by_quad(fit.ppf, [0.3, 0.5]) / 0.5
    assert portfolio.expected_shortfall(fit, 0.5) == pytest.approx(expected)


def test_shortfall_with_an_atom_of_total_loss():
    result = npqmle.fit(np.r_[-1, -1, 20 * RETURNS[:198]], "logistic", support=(-1, np.inf))
    expected = -by_quad(result.combined.ppf, [0, 0.01, 0.05]) / 0.05
    assert portfolio.expected_shortfall(result) == pytest.approx(expected)


def test_a_loss_is_positive():
    law, z = stats.norm(0.01, 0.2), stats.norm.ppf(0.99)
    assert portfolio.value_at_risk(law, 0.99) == pytest.approx(0.2 * z - 0.01)
    assert portfolio.expected_shortfall(law, 0.99) == pytest.approx(20 * stats.norm.pdf(z) - 0.01)


@pytest.mark.parametrize("df", [1.001, 1.05, 1.5, 4])
def test_students_shortfall(df):
    q = stats.t.isf(0.05, df)
    expected = (df + q**2) / (df - 1) * stats.t.pdf(q, df) / 0.05
    for law in stats.t(df), member("student_t", df=df, loc=0, scale=1):
        assert portfolio.expected_shortfall(law) == pytest.approx(expected, rel=1e-4)


def test_only_losses_without_a_mean_make_shortfall_infinite():
    assert portfolio.expected_shortfall(stats.cauchy()) == np.inf
    expected = -by_quad(stats.levy.ppf, [0, 0.05]) / 0.05
    assert portfolio.expected_shortfall(stats.levy()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (portfolio.optimal_share, (stats.norm(), 0), ValueError, "risk_aversion"),
        (portfolio.optimal_share, (RETURNS, 6), TypeError, "expected a fit"),
        (portfolio.average_share, (stats.norm(), 6), TypeError, "needs a Result"),
        (portfolio.certainty_equivalent, (stats.norm(), 6, np.nan), ValueError, "share"),
        (portfolio.expected_shortfall, (stats.norm(), 95), ValueError, "level"),
        (portfolio.mgf, (stats.norm(), np.nan), ValueError, "finite"),
    ],
)
def test_bad_input_is_refused(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)
