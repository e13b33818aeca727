import pickle

import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose
from scipy import special, stats

from npqmle.candidates.base import FitError, Nodes
from npqmle.candidates.custom import custom_family

POSITIVE = (0, np.inf)


def normal(x, mu, sigma):
    return -(((x - mu) / sigma) ** 2) / 2 - np.log(sigma * np.sqrt(2 * np.pi))


def gamma(x, shape, scale):
    return special.xlogy(shape - 1, x / scale) - x / scale - special.gammaln(shape) - np.log(scale)


def student(x, df):
    return stats.t.logpdf(x, df)


def uniform(x, low, high):
    return np.where((low <= x) & (x <= high), -np.log(high - low), -np.inf)


def mixture(x, far):
    return np.logaddexp(normal(x, 0, 1), normal(x, far, 1)) - np.log(2)


NORMAL = custom_family("normal", normal, {"mu": 0, "sigma": 1}, bounds={"sigma": POSITIVE})
GAMMA = custom_family(
    "gamma",
    gamma,
    {"shape": 1, "scale": 1},
    bounds={"shape": POSITIVE, "scale": POSITIVE},
    support=POSITIVE,
)
STUDENT = custom_family("student", student, {"df": 1}, bounds={"df": POSITIVE})
UNIFORM = custom_family("uniform", uniform, {"low": -5, "high": 5})


def nodes(x):
    x = np.sort(x)
    return Nodes(x, np.full(len(x), 1 / len(x)), np.gradient(x), (x[0], x[-1]), len(x), False)


def law(family, *params):
    return family.law(np.array(params), -np.inf, np.inf)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_fits_in_any_units_from_one_start(unit):
    x = unit * rng(0).gamma(3, size=150)
    for family, expected in (NORMAL, stats.norm.fit(x)), (GAMMA, stats.gamma.fit(x, floc=0)[::2]):
        found = family.estimate(nodes(x))
        assert_allclose(found.params, expected, rtol=1e-4)
        assert found.bound is None


def test_narrow_data_far_from_the_start():
    x = 1e9 + rng(0).normal(size=100)
    assert_allclose(NORMAL.estimate(nodes(x)).params, stats.norm.fit(x), rtol=0, atol=1e-3)


def test_parameters_that_move_the_support():
    x = rng(0).uniform(1, 2, 100)
    assert_allclose(UNIFORM.estimate(nodes(x)).params, [x.min(), x.max()], rtol=1e-4)


def test_bounds_are_stated():
    x = rng(0).uniform(-1, 1, 100)
    assert STUDENT.estimate(nodes(x)).bound == "df = 1e+04"
    capped = custom_family("capped", normal, {"mu": 2, "sigma": 1}, bounds={"mu": (1, 3)})
    found = capped.estimate(nodes(x))
    assert found.bound == "mu = 1"
    assert_allclose(found.params, [1, np.sqrt(np.mean((x - 1) ** 2))], rtol=1e-3)


def test_no_parameters():
    family = custom_family("standard", stats.norm.logpdf, {})
    assert family.estimate(nodes(rng(0).normal(size=20))).params.size == 0
    assert law(family).cdf(np.array(1.0)) == pytest.approx(stats.norm.cdf(1))


@pytest.mark.parametrize(
    ("fitted", "truth"),
    [
        (law(NORMAL, 3e-12, 1e-12), stats.norm(3e-12, 1e-12)),
        (law(NORMAL, 1e3, 1), stats.norm(1e3, 1)),
        (law(GAMMA, 0.3, 1e12), stats.gamma(0.3, scale=1e12)),
        (law(GAMMA, 1e4, 7), stats.gamma(1e4, scale=7)),
        (law(STUDENT, 1), stats.cauchy()),
    ],
)
def test_integration_is_accurate_far_into_the_tails(fitted, truth):
    p = np.array([1e-50, 1e-12, 1e-3, 0.3, 0.5, 0.9])
    assert_allclose(fitted.cdf(truth.ppf(p)), p, rtol=1e-7)
    assert_allclose(fitted.sf(truth.isf(p)), p, rtol=1e-7)
    assert_allclose(truth.cdf(fitted.ppf(p)), p, rtol=1e-7)
    assert_allclose(truth.sf(fitted.isf(p)), p, rtol=1e-7)


def test_jumps_and_distant_modes():
    assert_allclose(
        law(UNIFORM, 1e3, 1e3 + 1).cdf(1e3 + np.array([-1, 0.25, 2])), [0, 0.25, 1], 1e-9
    )
    two = law(custom_family("two", mixture, {"far": 1}), 1e6)
    assert_allclose(two.ppf(np.array([0.25, 0.75])), [0, 1e6], atol=1e-6, rtol=0)


def test_edge_values():
    fitted = law(GAMMA, 2, 1)
    assert_allclose(fitted.cdf(np.array([-np.inf, 0, np.inf, np.nan])), [0, 0, 1, np.nan])
    assert_allclose(fitted.ppf(np.array([0, 1, -1, 2, np.nan])), [0, np.inf, *[np.nan] * 3])
    assert fitted.logpdf(np.array(-1.0)) == -np.inf


def test_broadcasting_tails_and_draws():
    df, x = np.array([[1.0], [4.0]]), np.array([-1, 0.5, 3])
    assert_allclose(law(STUDENT, df).cdf(x), stats.t.cdf(x, df))
    assert_allclose(law(STUDENT, df).tail_indices(), [df, df])
    assert law(GAMMA, 2, 1).tail_indices() == (np.inf, np.inf)
    assert stats.kstest(law(GAMMA, 2, 1).rvs(2000, rng(0)), stats.gamma(2).cdf).pvalue > 0.01


def test_integrals_are_cached():
    calls = []
    family = custom_family("counted", lambda x, mu: calls.append(1) or normal(x, mu, 1), {"mu": 0})
    law(family, 0.5).cdf(np.zeros(3))
    calls.clear()
    law(family, 0.5).cdf(np.zeros(3))
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("logpdf", "message"),
    [
        (lambda x, s: -((x / s) ** 2) / 2, "integrates to 2.507, not 1"),
        (lambda x, s: normal(x / s, 0, 1), "not 1"),  # normalised at the start only
        (lambda x, s: {}["oops"], "KeyError: 'oops'"),
        (lambda x, s: x[:2], "shape"),
        (lambda x, s: np.log(x) - s, "start"),
    ],
)
def test_faulty_densities_fail(logpdf, message):
    with pytest.raises(FitError, match=message):
        custom_family("faulty", logpdf, {"s": 1}).estimate(nodes(rng(0).normal(size=30)))


def test_support_and_pickling():
    assert (GAMMA.support, GAMMA.threshold) == ("positive", 0)
    assert (NORMAL.support, NORMAL.threshold) == ("real", None)
    assert len({GAMMA, pickle.loads(pickle.dumps(GAMMA)), NORMAL}) == 2
    with pytest.raises(FitError, match="outside its support"):
        GAMMA.estimate(nodes(rng(0).normal(size=30)))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"name": 3}, TypeError, "name"),
        ({"logpdf": None}, TypeError, "logpdf"),
        ({"start": [1]}, TypeError, "start"),
        ({"start": {"df": "1"}}, TypeError, "number"),
        ({"start": {"df": np.nan}}, ValueError, "strictly between"),
        ({"bounds": {"df": (2, 3)}}, ValueError, "strictly between"),
        ({"bounds": {"nu": POSITIVE}}, ValueError, "'nu'"),
        ({"bounds": {"df": 0}}, TypeError, "two numbers"),
        ({"support": (1, 0)}, ValueError, "low < high"),
    ],
)
def test_bad_input(change, error, message):
    with pytest.raises(error, match=message):
        custom_family(**{"name": "t", "logpdf": student, "start": {"df": 1}, **change})
