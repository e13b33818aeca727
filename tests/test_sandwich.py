import numpy as np
import pytest
from scipy import stats

import npqmle
from npqmle import family

X = np.random.default_rng(0).gamma(5, size=1000)


def errors(fit):
    return np.array(list(fit.stderr.values()))


def normal_covariance(x):
    """The mean's and the sd's, by the delta method."""
    d = x - x.mean()
    return np.cov([d, d**2 / (2 * x.std())], ddof=0) / x.size


def by_differences(logpdf, params):
    """The sandwich's standard errors from a log-density of the parameters."""
    steps = np.diag(1e-4 * np.abs(params))

    def scores(at):
        return np.array([logpdf(*(at + s)) - logpdf(*(at - s)) for s in steps]) / 2

    hessian = np.array([(scores(params + s) - scores(params - s)).mean(axis=1) for s in steps]) / 2
    influence = np.linalg.solve(hessian, scores(params))
    return influence.std(axis=1) * np.diag(steps) / np.sqrt(influence.shape[1])


def custom(logpdf, loc, scale):
    start = {"loc": loc, "scale": scale}
    return npqmle.custom_family("own", logpdf, start, bounds={"scale": (0, np.inf)})


def test_a_wrong_normal_has_the_delta_method_covariance():
    fit = npqmle.fit(X, "normal", method="qmle").best
    assert list(fit.cov) == list(fit.stderr) == list(fit.params)
    table = [list(row.values()) for row in fit.cov.values()]
    np.testing.assert_allclose(table, normal_covariance(X), rtol=1e-5)
    np.testing.assert_allclose(errors(fit) ** 2, np.diag(table))


@pytest.mark.parametrize(
    ("candidate", "logpdf"),
    [
        ("gamma", lambda k, s: stats.gamma.logpdf(X, k, 0, s)),
        ("weibull", lambda k, s: stats.weibull_min.logpdf(X, k, 0, s)),
        ("gev", lambda xi, m, s: stats.genextreme.logpdf(X, -xi, m, s)),
        ("student_t", lambda *p: stats.t.logpdf(X, *p)),
        ("skew_normal", lambda *p: stats.skewnorm.logpdf(X, *p)),
        (family("student_t", df=4), lambda *p: stats.t.logpdf(X, 4, *p)),
        (family("gamma", shape=4), lambda s: stats.gamma.logpdf(X, 4, 0, s)),
        (family("gamma", scale=1), lambda k: stats.gamma.logpdf(X, k)),
        (family("gamma", loc=-1), lambda k, s: stats.gamma.logpdf(X, k, -1, s)),
        (family("skew_normal", loc=2), lambda a, s: stats.skewnorm.logpdf(X, a, 2, s)),
        (family("weibull3", loc=0), lambda k, s: stats.weibull_min.logpdf(X, k, 0, s)),
        (family(stats.hypsecant), lambda *p: stats.hypsecant.logpdf(X, *p)),
        (family(stats.chi, loc=0), lambda df, s: stats.chi.logpdf(X, df, 0, s)),
    ],
    ids=lambda value: getattr(value, "key", None),
)
def test_against_differences_of_scipy_densities(candidate, logpdf):
    fit = npqmle.fit(X, candidate, method="qmle").best
    free = [name for name in fit.params if name not in fit.family.fixed]
    expected = by_differences(logpdf, np.array([fit.params[name] for name in free]))
    np.testing.assert_allclose([fit.stderr[name] for name in free], expected, rtol=1e-3)
    assert all(fit.stderr[name] == 0 for name in fit.family.fixed)
    np.testing.assert_allclose(errors(npqmle.fit(X, candidate).best), errors(fit), rtol=0.15)


def test_nothing_free_has_no_error():
    assert npqmle.fit(X, family("normal", mu=5, sigma=2)).best.stderr == {"mu": 0, "sigma": 0}


def test_a_fit_at_a_bound_has_no_error_but_for_what_is_fixed():
    fit = npqmle.fit(np.linspace(-1, 1, 200), family("student_t", loc=0)).best
    assert fit.status.startswith("stopped")
    np.testing.assert_array_equal(errors(fit), [np.nan, 0, np.nan])


@pytest.mark.parametrize("name", ["gev", "skew_normal", "laplace", "student_t", "hypsecant"])
@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-200), (0, 1e200), (1e11, 1)])
def test_other_units_and_a_tiny_spread(name, shift, unit):
    fit = npqmle.fit(X, name).best
    units = [unit if parameter in ("loc", "scale") else 1 for parameter in fit.params]
    moved = npqmle.fit(shift + unit * X, name, resolution=None).best
    np.testing.assert_allclose(errors(moved) / units, errors(fit), rtol=5e-3)


def test_a_gamma_of_tiny_spread_is_a_normal():
    fit = npqmle.fit(1e9 + X, "gamma", method="qmle").best
    expected = 2 * np.sqrt(normal_covariance(X)[1, 1]) / X.std()
    assert fit.stderr["shape"] / fit.params["shape"] == pytest.approx(expected, rel=1e-3)


def test_counts_are_repeated_rows():
    counts = np.random.default_rng(1).integers(1, 4, X.size)
    counted, repeated = npqmle.fit(X, "gamma", counts=counts), npqmle.fit(X.repeat(counts), "gamma")
    np.testing.assert_allclose(errors(counted.best), errors(repeated.best), rtol=1e-9)


def test_an_atom_adds_no_information():
    with_zeros = npqmle.fit(np.r_[np.zeros(600), X], "gamma").best
    np.testing.assert_allclose(errors(with_zeros), errors(npqmle.fit(X, "gamma").best), rtol=1e-6)


@pytest.mark.parametrize("candidate", ["normal", custom(stats.norm.logpdf, 5, 3)])
def test_pooled_samples_vary_about_their_own_means(candidate):
    samples = [X[:100], 3 + 2 * X[100:]]
    fit = npqmle.fit_pooled(samples, candidate, method="qmle").best
    mu, sigma = fit.params.values()
    variances = [[x.var() / x.size, ((x - mu) ** 2 / (2 * sigma)).var() / x.size] for x in samples]
    np.testing.assert_allclose(errors(fit), np.sqrt(np.sum(variances, axis=0)) / 2, rtol=1e-3)


@pytest.mark.parametrize("method", ["npqmle", "qmle"])
@pytest.mark.parametrize("candidate", ["laplace", custom(stats.laplace.logpdf, 4, 2)])
def test_a_kink_takes_its_curvature_from_the_pilot(candidate, method):
    result = npqmle.fit(X, candidate, method=method)
    median = result.best.params["loc"]
    expected = np.array([0.5 / result.pilot.pdf(median), np.abs(X - median).std()])
    np.testing.assert_allclose(errors(result.best), expected / np.sqrt(X.size), rtol=0.02)


@pytest.mark.parametrize("name", ["asymmetric_laplace", "generalized_normal"])
def test_kinked_errors_match_the_spread_of_the_estimates(name):
    results = npqmle.fit_many(np.random.default_rng(2).laplace(size=(200, 5000)), name)
    spread = [values.std() for values in results.params[name].values()]
    typical = np.median([errors(results[row].best) for row in range(30)], axis=0)
    np.testing.assert_allclose(typical, spread, rtol=0.2)


@pytest.mark.parametrize(("name", "target"), [("gamma", [9, 1 / 3]), ("normal", [3, 1])])
def test_coverage_of_the_pseudo_true_parameters(name, target):
    data = np.random.default_rng(3).gamma(9, 1 / 3, (1000, 400))
    fits = [result.best for result in npqmle.fit_many(data, name, support="positive")]
    misses = [np.abs(np.subtract([*fit.params.values()], target)) / errors(fit) for fit in fits]
    covered = (np.array(misses) <= 1.96).mean(axis=0)
    assert ((covered >= 0.91) & (covered <= 0.97)).all()
