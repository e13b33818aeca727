import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose
from scipy import stats

from npqmle.candidates.base import FitError, Nodes
from npqmle.candidates.scipy_family import ScipyFamily


def sample_nodes(x):
    values, counts = np.unique(x, return_counts=True)
    pad = 1e-9 * np.ptp(values)
    ends = values[0] - pad, values[-1] + pad
    return Nodes(values, counts / len(x), np.gradient(values), ends, len(x), smooth=False)


def smooth_nodes(truth, low, high):
    x, step = np.linspace(low, high, 161, retstep=True)
    widths = np.r_[step / 2, np.full(159, step), step / 2]
    masses = truth.pdf(x) * widths
    ends = low - 1e-9 * step, high + 1e-9 * step
    return Nodes(x, masses / masses.sum(), widths, ends, 500, smooth=True)


def estimate(distribution, nodes, **fixed):
    return ScipyFamily(distribution, fixed).estimate(nodes)


def law(distribution, *params):
    return ScipyFamily(distribution, {}).law(np.array(params), -np.inf, np.inf)


class Sloped(stats.rv_continuous):
    def _pdf(self, x, slope):
        return 0.5 * (1 + slope * x)

    def _argcheck(self, slope):
        return abs(slope) <= 1


@pytest.mark.parametrize(
    ("distribution", "params"),
    [
        (stats.t, (6, 3, 2)),
        (stats.johnsonsu, (1, 2, -5, 0.1)),
        (stats.gamma, (5, 10, 2)),
        (stats.beta, (4, 6, -1, 3)),
        (stats.genextreme, (0.2, 900, 300)),
        (stats.erlang, (6, 0, 1)),
    ],
)
def test_recovers_the_law_behind_a_smooth_measure(distribution, params):
    truth = distribution(*params)
    found = estimate(distribution, smooth_nodes(truth, *truth.ppf([1e-8, 1 - 1e-8])))
    assert found.bound is None
    assert_allclose(found.params, params, rtol=5e-3, atol=5e-3)


def test_optimum_that_scipy_misses():
    x = stats.genextreme.rvs(-0.2, 900, 300, size=40, random_state=rng(3))
    assert_allclose(
        estimate(stats.genextreme, sample_nodes(x)).params, [-0.0742, 891.5, 291.55], 1e-3
    )


@pytest.mark.parametrize("fixed", [{}, {"loc": 0}])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_do_not_matter(unit, fixed):
    x = rng(0).gamma(3, size=150)
    scaled = estimate(stats.gamma, sample_nodes(unit * x), **fixed).params
    assert_allclose(
        scaled / [1, unit, unit], estimate(stats.gamma, sample_nodes(x), **fixed).params, 1e-5
    )


@pytest.mark.parametrize("shape", [0.05, 3, 400])
def test_held_loc_gives_the_textbook_gamma_fit(shape):
    x = rng(0).gamma(shape, size=400)
    found = estimate(stats.gamma, replace(sample_nodes(x), ends=(x.min(), x.max())), loc=0)
    assert_allclose(found.params, stats.gamma.fit(x, floc=0), rtol=1e-3)


def test_held_parameters_come_back_exactly():
    x = rng(0).normal(0.3, 0.7, 100)
    assert_allclose(estimate(stats.norm, sample_nodes(x), scale=0.7).params, [x.mean(), 0.7], 1e-5)
    assert list(estimate(stats.t, sample_nodes(x), df=4, loc=0.1, scale=0.3).params) == [
        4,
        0.1,
        0.3,
    ]


@pytest.mark.parametrize(
    "distribution", [stats.uniform, stats.expon, stats.genpareto, stats.triang]
)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_support_covers_the_ends(distribution, offset):
    nodes = sample_nodes(offset + rng(1).uniform(size=60))
    low, high = distribution.support(*estimate(distribution, nodes).params)
    assert low <= nodes.ends[0]
    assert high >= nodes.ends[1]


def test_truncation_reaches_data_of_a_wide_range():
    x = stats.truncpareto.rvs(0.2, 3000, scale=7, size=300, random_state=rng(0))
    _, c, _, scale = estimate(stats.truncpareto, sample_nodes(x), loc=0).params
    assert_allclose([scale, c * scale], [x.min(), x.max()], rtol=1e-4)


@pytest.mark.parametrize("distribution", [stats.weibull_min, stats.dgamma])
def test_no_gain_from_a_pole_on_a_node(distribution):
    nodes = smooth_nodes(stats.lomax(2), 0, 8)  # steep, but resolved by its nodes
    fitted = distribution(*estimate(distribution, nodes).params)
    density = fitted.pdf(nodes.x)
    cells = np.diff(fitted.cdf(nodes.x[0] + np.r_[0, nodes.widths.cumsum()]))
    assert nodes.masses @ np.log(density * nodes.widths / cells) < 0.02
    assert nodes.widths @ density < 1.001
    assert nodes.masses @ np.log(nodes.masses / nodes.widths / density) > -1e-3


def test_collapse_on_ties_fails():
    with pytest.raises(FitError, match="spike"):
        estimate(stats.t, sample_nodes(np.r_[np.zeros(70), rng(0).normal(size=30)]))


def test_runaways_stop_at_a_stated_bound():
    assert estimate(stats.t, sample_nodes(rng(0).uniform(size=200))).bound == "df = 1e+04"
    x = 0.7 - 0.1 * rng(0).gamma(2, size=200)
    assert estimate(stats.weibull_min, sample_nodes(x)).bound == "c = 1e+04"


def test_genhyperbolic_on_laplace_data_is_usable():
    x = rng(0).laplace(0, 0.01, 300)
    fitted = law(stats.genhyperbolic, *estimate(stats.genhyperbolic, sample_nodes(x)).params)
    levels = np.array([0.05, 0.5, 0.95])
    assert_allclose(fitted.ppf(levels), np.quantile(x, levels), atol=0.004)
    assert_allclose(fitted.cdf(fitted.ppf(levels)), levels, rtol=1e-6)


def test_subclass_with_only_a_density():
    sloped = Sloped(a=-1, b=1)
    found = estimate(sloped, smooth_nodes(sloped(-0.6), -0.99999, 0.99999), loc=0, scale=1)
    assert found.params[0] == pytest.approx(-0.6, abs=1e-3)
    assert ScipyFamily(sloped, {}).name == "Sloped"


def test_broken_distributions_fail():
    class WrongCdf(stats.rv_continuous):
        def _pdf(self, x):
            return stats.norm.pdf(x)

        def _cdf(self, x):
            return stats.logistic.cdf(x)

    class Raising(stats.rv_continuous):
        def _pdf(self, x):
            raise KeyError("oops")

    nodes = sample_nodes(rng(0).normal(size=30))
    for broken, reason in (WrongCdf(), "cdf"), (Raising(), "oops"), (stats.vonmises, "periodic"):
        with pytest.raises(FitError, match=reason):
            estimate(broken, nodes)
    with pytest.raises(FitError, match="covers"):
        estimate(stats.gamma, nodes, loc=0)


@pytest.mark.parametrize(
    ("distribution", "fixed", "threshold"),
    [
        (stats.burr12, {"loc": 0}, 0),
        (stats.genpareto, {"loc": 5}, 5),
        (stats.pareto, {"loc": 1, "scale": 2}, 3),
        (stats.truncnorm, {"a": 20, "loc": 1, "scale": 2}, 41),
        (stats.pareto, {"loc": 0}, None),
        (stats.genextreme, {"loc": 0, "scale": 1}, None),
        (stats.gamma, {"scale": 1}, None),
        (stats.norm, {"loc": 0}, None),
    ],
)
def test_threshold(distribution, fixed, threshold):
    family = ScipyFamily(distribution, fixed)
    assert family.threshold == threshold
    assert family.support == ("real" if threshold is None else "positive")


@pytest.mark.parametrize(
    ("distribution", "fixed", "error", "message"),
    [
        (stats.gamma, {"shape": 1}, ValueError, "a, loc, scale"),
        (stats.gamma, {"loc": np.nan}, ValueError, "finite"),
        (stats.gamma, {"a": -1}, ValueError, "not valid"),
        (stats.gamma, {"a": 0}, ValueError, "no valid"),
        (stats.gamma, {"scale": 0}, ValueError, "positive"),
        (stats.gamma, {"a": "2"}, TypeError, "number"),
        (stats.truncnorm, {"a": 2, "b": 1}, ValueError, "no valid"),
        (stats.poisson, {}, TypeError, "discrete"),
        (stats.norm(), {}, TypeError, "frozen"),
        (Sloped, {}, TypeError, "instance"),
    ],
)
def test_bad_input(distribution, fixed, error, message):
    with pytest.raises(error, match=message):
        ScipyFamily(distribution, fixed)


def test_equality_survives_pickling():
    family = ScipyFamily(stats.burr12, {"loc": 0, "c": 2})
    assert len({family, pickle.loads(pickle.dumps(family))}) == 1
    assert family == ScipyFamily(stats.burr12, {"c": 2.0, "loc": 0.0})
    assert family != ScipyFamily(stats.burr12, {"loc": 0})
    assert family != ScipyFamily(stats.burr, {"loc": 0, "c": 2})
    first, second = (ScipyFamily(stats.rv_histogram(([1, k], [0, 1, 2])), {}) for k in (1, 2))
    assert first != second


def test_law_broadcasts():
    many = law(stats.t, [[1], [5]], [[0], [2]], [[1], [3]])
    frozen, points = stats.t([[1], [5]], [[0], [2]], [[1], [3]]), np.array([0.1, 0.5, 0.8])
    for method in "logpdf", "cdf", "sf", "ppf", "isf":
        assert_allclose(getattr(many, method)(points), getattr(frozen, method)(points))
    assert_allclose(many.tail_indices(), [[[1], [5]]] * 2)


@pytest.mark.parametrize(
    ("distribution", "shapes", "indices"),
    [
        (stats.invweibull, [1.5], (np.inf, 1.5)),  # SciPy gives it a finite variance
        (stats.burr12, [2, 0.4], (np.inf, 0.8)),
        (stats.jf_skew_t, [0.7, 3], (1.4, 6)),
        (stats.levy_l, [], (0.5, np.inf)),
        (stats.levy_stable, [1.5, 1], (np.inf, 1.5)),
        (stats.lognorm, [4], (np.inf, np.inf)),
        (stats.geninvgauss, [-1, 1e-4], (np.inf, np.inf)),
    ],
)
def test_tail_indices(distribution, shapes, indices):
    assert law(distribution, *shapes, 3, 1e-9).tail_indices() == indices


def test_moments_and_draws():
    gamma = law(stats.gamma, 4, 1, 2)
    assert gamma.moments() == (9, 16)
    assert law(stats.invweibull, 1.5, 0, 1).moments() is None
    assert stats.kstest(gamma.rvs(2000, rng(0)), gamma.to_scipy().cdf).pvalue > 0.01
