"""The oracle against closed forms, SciPy, published values and optimality conditions."""

import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

from npqmle import reference

BORON = [1, 1.8, 2, 2.1, 2.4, 4, 4.1, 5.2, 6, 10, 10, 12.3, 13.4, 15, 15.6, 18.3, 20, 20, 20.4, 30]
BORON += [34.2, 48.6, 50, 50, 60, 70.7, 70.7, 70.7]
GAMMA = rng(0).gamma(3, size=150)
BIMODAL = np.r_[rng(0).normal(0, 1, 300), rng(1).normal(7, 1, 200)]
KERNELS = ["gaussian", "epanechnikov", "biweight"]
SCIPY = {
    "normal": lambda mu, sigma: stats.norm(mu, sigma),
    "logistic": stats.logistic,
    "laplace": stats.laplace,
    "gumbel": stats.gumbel_r,
    "gumbel_min": stats.gumbel_l,
    "student_t": stats.t,
    "gev": lambda shape, loc, scale: stats.genextreme(-shape, loc, scale),
    "skew_normal": lambda shape, loc, scale: stats.skewnorm(shape, loc, scale),
    "generalized_normal": lambda shape, loc, scale: stats.gennorm(shape, loc, scale),
    "johnson_su": lambda gamma, delta, loc, scale: stats.johnsonsu(gamma, delta, loc, scale),
    "lognormal": lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
    "gamma": lambda shape, scale: stats.gamma(shape, scale=scale),
    "weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "loglogistic": lambda shape, scale: stats.fisk(shape, scale=scale),
    "frechet": lambda shape, scale: stats.invweibull(shape, scale=scale),
    "burr12": lambda c, k, scale: stats.burr12(c, k, scale=scale),
    "generalized_gamma": lambda mu, sigma, q: stats.gengamma(
        q**-2, q / sigma, scale=np.exp(mu) * (q * q) ** (sigma / q)
    ),
}


def integral(function, low, high):
    return integrate.quad(function, low, high, limit=200, epsabs=1e-9)[0]


def test_plain_pilot_is_scipys_kde():
    expected = stats.gaussian_kde(BIMODAL, 1.06 * 500 ** (-1 / 4.5))
    points = np.linspace(-4, 11, 50)
    pilot = reference.kde(BIMODAL, pilot="plain")
    assert_allclose(pilot.pdf(points), expected(points), rtol=1e-8)
    assert_allclose(pilot.entropy, integral(lambda x: special.entr(expected(x)[0]), -12, 20), 1e-7)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("n", [10, 10_000])
def test_plain_normal_fit_adds_the_kernels_variance(kernel, n):
    x = rng(1).normal(size=n)
    params = reference.fit(x, "normal", kernel=kernel, bandwidth=0.4).params["normal"]
    assert_allclose([params["mu"], params["sigma"] ** 2], [x.mean(), x.var() + 0.16], atol=1e-4)


@pytest.mark.parametrize("support", ["real", "positive", (-np.inf, 1), (0, 1)])
def test_adapted_quadrature_integrates_the_density(support):
    pilot = reference.kde(rng(2).beta(2, 3, 30), support=support)
    assert_allclose(integral(pilot.pdf, *pilot.ends), 1, rtol=1e-7)
    assert_allclose(integral(pilot.pdf, pilot.ends[0], pilot.median), 0.5, rtol=1e-6)
    assert_allclose(integral(lambda x: x * pilot.pdf(x), *pilot.ends), pilot.masses @ pilot.nodes)
    entropy = integral(lambda x: special.entr(pilot.pdf(x)), *pilot.ends)
    assert_allclose(pilot.entropy, entropy, atol=1e-6)


def test_adapted_pilot_of_three_values_by_hand():
    unit = 3 / 1.349
    extreme = np.arcsinh(1 / unit)
    h = 1.06 * extreme / 1.349 * 3 ** (-1 / 3)
    pilot = reference.kde([-1, 0, 1])
    assert_allclose(pilot.bandwidth, h * unit)
    assert_allclose(pilot.ends, unit * np.sinh(extreme + h) * np.array([-1, 1]))


def test_far_clusters_keep_their_width():
    cluster = rng(0).normal(size=200)
    pilot = reference.kde(np.r_[cluster, rng(1).normal(1000, size=200)])
    near = pilot.nodes < 500
    width = np.sqrt(np.average(pilot.nodes[near] ** 2, weights=pilot.masses[near]))
    assert width == pytest.approx(np.sqrt(np.mean(cluster**2)), rel=0.05)


def test_nodes_resolve_the_logarithm_at_a_cut():
    pilot = reference.kde(rng(3).exponential(size=40), pilot="plain")
    expected = integral(lambda x: np.log(x) * pilot.pdf(x), *pilot.ends)
    assert_allclose(pilot.masses @ np.log(pilot.nodes), expected, atol=2e-5)


@pytest.mark.parametrize("name", SCIPY)
def test_fit_is_a_minimum_under_scipys_density(name):
    x = rng(4).standard_t(4, 200) if name == "johnson_su" else rng(4).f(8, 12, 200)
    result = reference.fit(x, name)
    params, pilot = result.params[name], result.pilot

    def kl(values):
        law = SCIPY[name](**dict(zip(params, values, strict=True)))
        return -pilot.masses @ law.logpdf(pilot.nodes) - pilot.entropy

    best = np.array(list(params.values()))
    assert_allclose(result.kl[name], kl(best), atol=1e-10)
    steps = 1e-4 * np.r_[np.eye(len(best)), -np.eye(len(best))]
    assert min(kl(best * (1 + step)) for step in steps) > kl(best) - 1e-12


def test_gamma_of_large_shape_solves_its_likelihood_equation():
    x = rng(5).gamma(2000, size=100)
    result = reference.fit(x, "gamma", method="qmle")
    gap = np.log(x.mean()) - np.log(x).mean()
    shape = optimize.brentq(lambda a: np.log(a) - special.digamma(a) - gap, 1, 1e5)
    assert_allclose(result.params["gamma"]["shape"], shape, rtol=1e-5)
    expected = SCIPY["gamma"](**result.params["gamma"]).logpdf(x)
    assert_allclose(result.distributions["gamma"].logpdf(x), expected, rtol=1e-10)


def test_boron_matches_ssdtools():
    published = {
        "gamma": [0.950179, 25.1268],
        "weibull": [0.9661, 23.514],
        "lognormal": [2.56165, 1.24154],
        "loglogistic": [1 / 0.740426, np.exp(2.62628)],
        "frechet": [1 / 1.23224, np.exp(1.92263)],
    }
    params = reference.fit(BORON, list(published), method="qmle").params
    for name, values in published.items():
        assert_allclose(list(params[name].values()), values, rtol=1e-4)
    three = ["gamma", "lognormal", "loglogistic"]
    weights = reference.fit(BORON, three, method="qmle", weighting="akaike").weights
    assert_allclose(list(weights.values()), [0.595, 0.296, 0.110], atol=1e-3)


def test_gev_finds_the_optimum_and_covers_the_pilot():
    x = stats.genextreme.rvs(-0.2, 900, 300, size=40, random_state=rng(3))
    params = reference.fit(x, "gev", method="qmle").params["gev"]
    assert_allclose(list(params.values()), [0.0742, 891.5, 291.55], rtol=1e-3)
    result = reference.fit(-rng(0).exponential(size=100), "gev")
    assert SCIPY["gev"](**result.params["gev"]).support()[1] >= result.pilot.ends[1]


def test_double_gamma_is_one_gamma_a_side():
    below, above = rng(6).gamma(0.5, size=120), rng(7).gamma(2, size=80)
    result = reference.fit(np.r_[-below, above], "double_gamma")
    left, right = reference.fit(below, "gamma"), reference.fit(above, "gamma")
    expected = [0, 0.6, *left.params["gamma"].values(), *right.params["gamma"].values()]
    assert_allclose(list(result.params["double_gamma"].values()), expected, rtol=1e-5)
    kl = 0.6 * left.kl["gamma"] + 0.4 * right.kl["gamma"]
    assert_allclose(result.kl["double_gamma"], kl, rtol=1e-5)


def test_units_change_nothing():
    small, large = reference.fit(1e-12 * GAMMA), reference.fit(1e12 * GAMMA)
    assert len(small.kl) == 18
    assert small.kl == pytest.approx(large.kl, abs=1e-9)
    assert small.weights == pytest.approx(large.weights, abs=1e-6)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_stacking_meets_its_optimality_condition(method):
    result = reference.fit(BIMODAL, method=method, weighting="stacking")
    pilot = result.pilot
    x, masses = (
        (BIMODAL, np.full(500, 1 / 500)) if method == "qmle" else (pilot.nodes, pilot.masses)
    )
    densities = np.array([law.pdf(x) for law in result.distributions.values()])
    mixture = np.array(list(result.weights.values())) @ densities
    assert_allclose((densities / mixture @ masses).max(), 1, atol=1e-8)


def test_weights_follow_their_formulas():
    logs = -np.array([[0.01], [0.02], [0.2], [np.inf]])

    def weights(rule, **options):
        return reference.weights(logs, np.ones(1), [2, 3, 2, 2], 100, 0.04, rule, **options)

    def limit_law(scores):
        p = stats.norm.sf(0.2 * (scores - np.mean(scores)) / np.sqrt(0.16525))
        return np.pad(p / p.sum(), (0, 4 - len(p)))

    assert_allclose(weights("paper"), limit_law([1, 2, 20]), atol=1e-5)
    assert_allclose(weights("plausible"), limit_law([3, 5]), atol=1e-5)
    assert_allclose(weights("akaike"), special.softmax([-3, -5, -22, -np.inf]))
    odds = np.array([1, np.exp(-1 - np.log(np.log(100)))]) ** 0.8 - np.exp(-6)
    assert_allclose(weights("auto"), [*odds / odds.sum(), 0, 0])
    assert_allclose(weights("auto", heaviness=[0, 0.96, 0, 0]), [1, 0, 0, 0])
    assert_allclose(weights("auto", heaviness=[1, 3, 0, 0]), weights("auto"))
    odds = np.array([1, np.exp(-1.5 - np.log(np.log(100)))]) ** 0.8 - np.exp(-6)
    assert_allclose(weights("auto", heaviness=[0, 0.25, 0, 0]), [*odds / odds.sum(), 0, 0])


def test_auto_stacks_when_no_single_candidate_is_close():
    logs = np.log([[0.9, 0.1], [0.1, 0.9]])
    gain = 100 * (0.7 * np.log(0.7 / 0.9) + 0.3 * np.log(0.3 / 0.1))  # of weights (0.75, 0.25)
    second = 0.25 * (1 - 2 / gain)
    weights = reference.weights(logs, np.array([0.7, 0.3]), 2, 100, 0.2)
    assert_allclose(weights, [1 - second, second])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([3.0, 3.0], {}, "not all equal"),
        ([1.0, np.nan], {}, "finite"),
        ([0.0, 1.0], {}, "strictly inside"),
        ([-1.0, 1.0], {"candidates": "gamma"}, "lower bound"),
        (GAMMA, {"candidates": "gama"}, "unknown family"),
        (GAMMA, {"candidates": "double_gamma"}, "each side"),
        (GAMMA, {"bandwidth": 0}, "bandwidth"),
    ],
)
def test_bad_input_names_its_cause(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        reference.fit(data, **options)


def test_gev_finds_an_optimum_that_lies_on_its_constraint():
    result = reference.fit(rng(3).standard_t(3, 100_000), "gev")
    pilot, params = result.pilot, result.params["gev"]

    def kl_on_constraint(theta):
        shape, loc = theta
        scale = np.max(shape * (loc - np.array(pilot.ends)))
        return -pilot.masses @ SCIPY["gev"](shape, loc, scale).logpdf(pilot.nodes) - pilot.entropy

    start = [params["shape"], params["loc"]]
    options = {"xatol": 1e-8, "fatol": 1e-12}
    best = optimize.minimize(kl_on_constraint, start, method="Nelder-Mead", options=options)
    assert result.kl["gev"] < best.fun + 1e-9
