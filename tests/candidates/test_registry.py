"""Naming families, and holding their parameters."""

import pickle

import numpy as np
import pytest
from scipy import stats

import npqmle
from npqmle.candidates.scipy_family import ScipyFamily

X = np.random.default_rng(0).gamma(3, size=200)
ALIASES = {
    "norm": "normal",
    "Gaussian": "normal",
    "GAMMA": "gamma",
    "weibull_min": "weibull",
    "lognorm": "lognormal",
    "fisk": "loglogistic",
    "genextreme": "gev",
    "burr": "dagum",
    "t": "student_t",
}


@pytest.mark.parametrize(("alias", "name"), ALIASES.items())
def test_aliases_give_our_family(alias, name):
    assert npqmle.family(alias) is npqmle.families()[name]
    assert npqmle.family(getattr(stats, alias.lower(), alias)) is npqmle.families()[name]


def test_scipys_genlogistic_is_not_hoskings():
    assert isinstance(npqmle.family("genlogistic"), ScipyFamily)


def test_a_parameter_that_only_scipy_has_gives_scipys_family():
    held = npqmle.family("genextreme", c=-0.1)
    assert isinstance(held, ScipyFamily)
    result = npqmle.fit(X, [held, npqmle.family("gev", shape=0.1)])
    ours, theirs = result["gev(shape=0.1)"].params, result["genextreme(c=-0.1)"].params
    assert theirs["scale"] == pytest.approx(ours["scale"], rel=1e-3)


def test_fixed_parameters_are_in_the_key_and_not_counted():
    held = npqmle.family("student_t", loc=0, df=4)
    assert (held.key, held.n_free) == ("student_t(df=4, loc=0)", 1)
    assert npqmle.fit(X, held)[held.key].params["df"] == 4


@pytest.mark.parametrize("name", npqmle.families())
def test_every_parameter_can_be_held_at_once(name):
    x = X / 20 - 0.1 * (name == "double_gamma")
    free = npqmle.fit(x, name, method="qmle").best
    held = npqmle.fit(x, npqmle.family(name, **free.params), method="qmle").best
    assert held.params == free.params
    assert held.loglik == pytest.approx(free.loglik)


@pytest.mark.parametrize(
    ("name", "origin"), [("gamma", "loc"), ("generalized_pareto", "threshold")]
)
def test_a_half_line_can_start_elsewhere(name, origin):
    moved = npqmle.fit(X - 7, npqmle.family(name, **{origin: -7})).best
    assert moved.params == pytest.approx(npqmle.fit(X, name).best.params | {origin: -7})


def test_duplicates_count_once():
    given = ["gamma", "Gamma", stats.gamma, npqmle.family("gamma", loc=0), "norm", "normal"]
    assert npqmle.fit(X, given).weights == npqmle.fit(X, ["gamma", "normal"]).weights


@pytest.mark.parametrize(
    ("given", "fixed", "error", "message"),
    [
        ("wiebull", {}, ValueError, "did you mean 'weibull'"),
        ("genhyperbolc", {}, ValueError, "did you mean 'genhyperbolic'"),
        ("qqq", {}, ValueError, r"see npqmle.families\(\)"),
        ("poisson", {}, TypeError, "discrete"),
        (stats.binom, {}, TypeError, "discrete"),
        (stats.norm(0, 1), {}, TypeError, "frozen"),
        (3, {}, TypeError, "a family's name"),
        ("gamma", {"rate": 1}, ValueError, "no parameter 'rate': it has shape, scale"),
        ("gamma", {"shape": -1}, ValueError, "gamma's shape"),
        ("gamma", {"shape": np.nan}, ValueError, "gamma's shape"),
        ("gamma", {"shape": "2"}, TypeError, "gamma's shape"),
        ("normal_mixture", {"weight": 1}, ValueError, "weight"),
        ("generalized_pareto", {"loc": 0, "threshold": 0}, ValueError, "the same parameter"),
        (npqmle.family("gamma"), {"shape": 2}, TypeError, "already a candidate"),
    ],
)
def test_refusals_name_the_cause(given, fixed, error, message):
    with pytest.raises(error, match=message):
        npqmle.family(given, **fixed)


def test_families_survive_pickling():
    held = [npqmle.family("gamma", shape=2, loc=-1), npqmle.family("rice", loc=0)]
    for each in *npqmle.families().values(), *held:
        copy = pickle.loads(pickle.dumps(each))
        assert (copy, copy.key, hash(copy)) == (each, each.key, hash(each))
    copies = pickle.loads(pickle.dumps(held))
    assert npqmle.fit(X, copies).weights == npqmle.fit(X, held).weights
