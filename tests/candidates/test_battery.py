"""What every built-in family must do. A new family is tested by being in the catalogue."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from threadpoolctl import threadpool_limits

import npqmle
from npqmle._native import core
from npqmle.candidates.builtin import BuiltinFamily
from npqmle.candidates.catalogue import CATALOGUE

SUPPORTS = {"real": (-np.inf, np.inf), "positive": (0.0, np.inf), "bounded": (0.0, 1.0)}
LEVELS = np.array([1e-4, 0.01, 0.2, 0.45, 0.8, 0.99, 1 - 1e-4])
TAILS = np.array([1e-100, 1e-30, 1e-12, 1e-5, 0.01, 0.3, 0.5, 0.7, 0.99])

pytestmark = pytest.mark.parametrize("name", CATALOGUE)


@pytest.fixture(autouse=True)
def _silence_floating_point(request):
    """Laws leave that to their callers; tests that go through `fit` keep warnings as errors."""
    with np.errstate(**{"all": "ignore"} if "_law" in request.node.originalname else {}):
        yield


def draw_coordinates(name, seed):
    """A regular member of the family: clear of its limits, and with a variance."""
    definition, rng = CATALOGUE[name], np.random.default_rng([seed, *name.encode()])
    coordinates = [rng.uniform(-1, 0), rng.uniform(-1.6, -1.2)]
    for shape in definition.shapes:
        if shape.role == core.LOCATION:
            value = rng.uniform(1, 1.5)
        elif shape.role in (core.LOG_SCALE, core.CORE_SCALE):
            value = rng.uniform(-1.6, -1.2)
        elif shape.lower > 0:
            value = rng.uniform(0.2, 0.35)
        else:
            value = rng.uniform(0.2, 0.35) * (-1) ** seed * (1 if shape.role == core.WARP else 3)
        coordinates.append(value)
    held = npqmle.family(name).held_coordinates
    return np.where(np.isnan(held), coordinates, held)


def law_at(name, coordinates):
    family = npqmle.family(name)
    params = np.array(family.to_params(np.asarray(coordinates)))
    return family.law(params, *SUPPORTS[family.support]), params


def member(name, seed=0):
    return law_at(name, draw_coordinates(name, seed))


@cache
def sample(name, n=300, seed=0):
    with np.errstate(all="ignore"):
        return member(name, seed)[0].rvs(n, np.random.default_rng(seed))


def true_logpdf(name, x):
    with np.errstate(all="ignore"):
        return member(name)[0].logpdf(x)


def fit(name, x=None, unit=1.0, fixed=None, **options):
    x = sample(name) if x is None else x
    candidate = npqmle.family(name, **fixed or {})
    support = (0, unit) if candidate.support == "bounded" else None
    return npqmle.fit(unit * x, candidate, support=support, **options).best


def measures_of(fitted):
    return fitted._fits.source.measures(fitted._fits.smooth)


def distance(fitted):
    """n times the objective, so in units of log-likelihood."""
    return fitted._fits.facts[0, core.SIZE] * fitted._fits.estimates.cross_entropy[0, 0]


def solve(family, measures):
    status, value = np.full((1, 1), core.STALLED), np.full((1, 1), np.inf)
    coordinates, log_f = np.zeros((1, 1, core.MAX_COORDINATES)), np.empty((1, measures.x.size))
    core.solve([family.model], measures.view, status, coordinates, value, log_f)
    return value[0, 0], status[0, 0]


def transformed(base, forward, log_slope):
    """The density and cdf of X, where the rising function `forward` of X follows `base`."""
    return lambda x: base.pdf(forward(x)) * np.exp(log_slope(x)), lambda x: base.cdf(forward(x))


def mixed(weight, one, two):
    return (
        lambda x: weight * one.pdf(x) + (1 - weight) * two.pdf(x),
        lambda x: weight * one.cdf(x) + (1 - weight) * two.cdf(x),
    )


def skew_t(df, skew, loc, scale):
    left, right = stats.t(df, loc, scale / skew), stats.t(df, loc, scale * skew)
    below = 1 / (1 + skew**2)
    return (
        lambda x: 2 * np.where(x < loc, below * left.pdf(x), (1 - below) * right.pdf(x)),
        lambda x: np.where(x < loc, 2 * below * left.cdf(x), 1 - 2 * (1 - below) * right.sf(x)),
    )


def double_gamma(p, k1, s1, k2, s2):
    below, above = stats.gamma(k1, 0, s1), stats.gamma(k2, 0, s2)
    return (
        lambda x: p * below.pdf(-x) + (1 - p) * above.pdf(x),
        lambda x: p * below.sf(-x) + (1 - p) * above.cdf(x),
    )


# The families that SciPy lacks, from their textbook definitions.
COMPOSED = {
    "generalized_logistic": lambda xi, loc, scale: transformed(
        stats.logistic(),
        lambda x: np.log1p(xi * (x - loc) / scale) / xi,
        lambda x: -np.log(scale + xi * (x - loc)),
    ),
    "skew_t": skew_t,
    "double_gamma": double_gamma,
    "normal_mixture": lambda w, m1, s1, m2, s2: mixed(w, stats.norm(m1, s1), stats.norm(m2, s2)),
    "lognormal_mixture": lambda w, m1, s1, m2, s2: mixed(
        w, stats.lognorm(s1, 0, np.exp(m1)), stats.lognorm(s2, 0, np.exp(m2))
    ),
    "log_pearson3": lambda *p: transformed(stats.pearson3(*p), np.log, lambda x: -np.log(x)),
    "kumaraswamy": lambda a, b: transformed(
        stats.beta(1, b), lambda x: x**a, lambda x: np.log(a * x ** (a - 1))
    ),
    "logit_normal": lambda *p: transformed(
        stats.norm(*p), special.logit, lambda x: -np.log(x * (1 - x))
    ),
}


@pytest.mark.parametrize("seed", [0, 1])
def test_law_matches_scipy(name, seed):
    law, params = member(name, seed)
    frozen = law.to_scipy()
    pdf, cdf = COMPOSED[name](*params) if frozen is None else (frozen.pdf, frozen.cdf)
    x = law.ppf(LEVELS)
    assert_allclose(np.exp(law.logpdf(x)), pdf(x), rtol=1e-9)
    assert_allclose(law.cdf(x), cdf(x), rtol=1e-9)
    assert_allclose(law.sf(x), 1 - cdf(x), rtol=1e-9)


def corners(name):
    """Regular members, and those with each shape at each of its bounds."""
    yield from (draw_coordinates(name, seed) for seed in (0, 1))
    held = npqmle.family(name).held_coordinates
    for i, shape in enumerate(CATALOGUE[name].shapes, start=2):
        for bound in filter(np.isfinite, (shape.lower, shape.upper) * int(np.isnan(held[i]))):
            coordinates = draw_coordinates(name, 0)
            coordinates[i] = bound
            yield coordinates


def test_law_inverts_far_into_both_tails(name):
    for coordinates in corners(name):
        law, params = law_at(name, coordinates)
        for quantile, tail, way in (law.ppf, law.cdf, 1), (law.isf, law.sf, -1):
            x = quantile(TAILS)
            # Next to a finite end, or beyond the largest double, no x has that probability.
            scale = np.maximum(np.abs(x), np.abs(params).max() * (CATALOGUE[name].warped or 0))
            rounding = np.nan_to_num(16 * np.spacing(scale)) * way
            outer, inner = tail(x - rounding), tail(np.nan_to_num(x) + rounding)
            assert (outer <= TAILS * (1 + 1e-7)).all(), (params, outer)
            assert ((inner >= TAILS * (1 - 1e-7)) | np.isinf(x)).all(), (params, inner)


def test_law_has_the_density_of_its_cdf_at_the_bounds(name):
    for coordinates in corners(name):
        law, params = law_at(name, coordinates)
        x = law.ppf(np.array([0.05, 0.3, 0.8]))
        step = 1e-4 / np.exp(law.logpdf(x))
        step = np.minimum(step, 1e-4 * np.abs(x))
        slope = (law.cdf(x + step) - law.cdf(x - step)) / (2 * step)
        assert_allclose(slope, np.exp(law.logpdf(x)), rtol=1e-3, err_msg=str(params))


def test_law_is_empty_outside_its_support(name):
    for seed in 0, 1:
        law = member(name, seed)[0]
        outside = law.ppf(np.array([0.0, 1.0])) + np.array([-0.1, 0.1])
        assert_array_equal(law.logpdf(outside), -np.inf)
        assert_array_equal(law.cdf(outside), [0, 1])
        assert_array_equal(law.sf(outside), [1, 0])


@pytest.mark.parametrize("seed", [0, 1])
def test_law_draws_follow_its_cdf(name, seed):
    law = member(name, seed)[0]
    assert stats.ks_1samp(sample(name, 20_000, seed), law.cdf, method="asymp").pvalue > 1e-4


def test_batch_law_equals_scalar_laws(name):
    coordinates = np.array(list(corners(name)))
    batch = law_at(name, coordinates.T)[0]
    laws = [law_at(name, each)[0] for each in coordinates]
    x = np.column_stack([law.ppf(LEVELS) for law in laws])
    p = np.broadcast_to(LEVELS[:, None], x.shape)
    for method, points in ("logpdf", x), ("cdf", x), ("sf", x), ("ppf", p), ("isf", p):
        each = [getattr(law, method)(own) for law, own in zip(laws, points.T, strict=True)]
        assert_allclose(getattr(batch, method)(points).T, each, rtol=1e-8, atol=1e-11)
    assert_allclose(batch.take(np.array([1])).cdf(x[:, 1:2])[:, 0], laws[1].cdf(x[:, 1]))


@pytest.mark.parametrize(("method", "anchored"), list(product(["npqmle", "qmle"], [True, False])))
def test_derivatives_match_finite_differences(name, method, anchored):
    measures = measures_of(fit(name, method=method))
    objective = core.Objective(npqmle.family(name).model, measures.view, 0, anchored)
    theta = min(objective.starts(), key=lambda start: objective(start)[0])
    low, high = objective.bounds
    theta = np.clip(theta + 0.013, low, high)
    free, step = np.flatnonzero(low < high), 1e-6
    moved = [
        [objective(theta + way * step * np.eye(theta.size)[i]) for way in (1, -1)] for i in free
    ]
    gradient = [(up[0] - down[0]) / (2 * step) for up, down in moved]
    hessian = [(up[1] - down[1]) / (2 * step) for up, down in moved]
    assert np.isfinite(gradient).all()
    assert_allclose(objective(theta)[1][free], gradient, rtol=1e-5, atol=1e-7)
    assert_allclose(objective.hessian(theta)[free], hessian, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_recovers_known_parameters(name, method):
    fitted = fit(name, sample(name, 5000), method=method)
    assert fitted.status == "converged"
    for parameter, truth in zip(CATALOGUE[name].parameters, member(name)[1], strict=True):
        assert abs(fitted.params[parameter] - truth) < 4 * fitted.stderr[parameter], parameter


@pytest.mark.parametrize("n", [25, 300])
def test_newton_alone_matches_a_multi_start_search(name, n):
    definition, rng = CATALOGUE[name], np.random.default_rng(0)
    measures = measures_of(fit(name, sample(name, n)))
    thorough = BuiltinFamily(name, {})
    limits = [
        (-1.5, 1.5),
        (-2, 1),
        *((max(s.lower, -1), min(s.upper, 1)) for s in definition.shapes),
    ]
    starts = [(core.MOMENTS, *(rng.uniform(*each) for each in limits)) for _ in range(30)]
    thorough.definition = replace(definition, starts=tuple(starts), slack=np.inf)
    value, status = solve(npqmle.family(name), measures)
    assert status >= 0
    assert n * (value - solve(thorough, measures)[0]) < 0.01


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_scipy_optimizer_agrees(name, method):
    ours, theirs = fit(name, method=method), fit(name, method=method, optimizer="scipy")
    assert distance(theirs) == pytest.approx(distance(ours), abs=1e-3)
    assert_allclose(theirs.cdf(ours.ppf(LEVELS)), LEVELS, atol=1e-3)


def test_qmle_is_as_likely_as_scipys_fit(name):
    x, fitted = sample(name), fit(name, method="qmle")
    law, params = member(name)
    assert fitted.loglik == pytest.approx(fitted.logpdf(x).sum())
    assert fitted.loglik >= true_logpdf(name, x).sum()
    if CATALOGUE[name].scipy is None:
        return
    frozen = law.to_scipy()
    held = {"real": {}, "positive": {"floc": 0}, "bounded": {"floc": 0, "fscale": 1}}
    with np.errstate(all="ignore"):
        found = frozen.dist.fit(x, *frozen.args, **frozen.kwds, **held[CATALOGUE[name].support])
    assert fitted.loglik >= frozen.dist.logpdf(x, *found).sum() - 1e-4, params


def test_mean_and_variance(name):
    fitted = fit(name, sample(name, 5000))
    if min(fitted._law.tail_indices()) <= 2:
        assert not np.isfinite(fitted.var())
        return
    # Of the density, between knots that follow the tails outward.
    tails = 10.0 ** np.arange(-40, -1)
    knots = np.r_[fitted.ppf(np.r_[tails, 0.02:0.99:0.01]), fitted.isf(tails[::-1])]
    points, weights = special.roots_legendre(12)
    half = np.diff(knots)[:, None] / 2
    x = knots[:-1, None] + half * (1 + points)
    masses = fitted.pdf(x) * half * weights
    mean = np.sum(masses * x)
    assert fitted.mean() == pytest.approx(mean, abs=1e-5 * fitted.std())
    assert fitted.var() == pytest.approx(np.sum(masses * (x - mean) ** 2), rel=1e-5)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_units_change_nothing(name, method):
    plain = fit(name, method=method)
    for unit in 1e-12, 1e-3, 1e12:
        scaled = fit(name, unit=unit, method=method)
        assert scaled.status == plain.status
        assert scaled.kl == pytest.approx(plain.kl, rel=1e-6)
        assert_allclose(scaled.cdf(unit * plain.ppf(LEVELS)), LEVELS, rtol=1e-6)


def test_threads_change_nothing(name):
    x, support = sample(name, 5000), SUPPORTS[CATALOGUE[name].support]
    found = []
    for threads in 1, 2:
        with threadpool_limits(threads, "openmp"):
            single = fit(name, x, method="qmle")
            batch = npqmle.fit_many(x[:1200].reshape(12, -1), name, support=support)
            found.append([*single.params.values(), *batch.kl[name]])
    assert measures_of(single).x.size > 2 * 1024  # so the nodes were shared out
    assert_array_equal(*found)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
def test_each_parameter_can_be_held(name, method):
    free = fit(name, method=method)
    at_truth = -300 * measures_of(free).masses @ true_logpdf(name, measures_of(free).x)
    for parameter, value in zip(CATALOGUE[name].parameters, member(name)[1], strict=True):
        if method == "npqmle" and npqmle.family(name, **{parameter: value}).threshold is not None:
            continue  # holding an end of the support changes the pilot, but not the likelihood
        same = fit(name, fixed={parameter: free.params[parameter]}, method=method)
        assert distance(same) == pytest.approx(distance(free), abs=1e-3), parameter
        held = fit(name, fixed={parameter: value}, method=method)
        assert held.params[parameter] == value
        assert distance(free) - 1e-3 <= distance(held) <= at_truth + 0.05, parameter
