import numpy as np
import pytest
from scipy import special, stats

from npqmle import fit, kde

X = np.random.default_rng(0).gamma(2, size=200)


def test_the_plain_pilot_is_scipys():
    pilot, points = kde(X, bandwidth=0.3), np.linspace(-1, X.max() + 1, 50)
    scipys = stats.gaussian_kde(X, 0.3 / X.std(ddof=1))
    np.testing.assert_allclose(pilot.pdf(points), scipys(points), rtol=2e-3)
    assert pilot.masses @ pilot.nodes == pytest.approx(X.mean())


def test_its_log_density_does_not_underflow():
    far = np.array([-100.0, 300.0])
    exact = special.logsumexp(stats.norm.logpdf(far[:, None], X, 0.3), axis=1, b=1 / X.size)
    np.testing.assert_allclose(kde(X, bandwidth=0.3).logpdf(far), exact, rtol=1e-5)
    assert kde(X, bandwidth=0.3, support="positive").logpdf(-100) == -np.inf


@pytest.mark.parametrize("pilot", ["adapted", "plain"])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "biweight"])
@pytest.mark.parametrize("zeros", [0, 50])
def test_the_density_and_the_atoms_add_up_to_one(pilot, kernel, zeros):
    estimate = kde(np.r_[X, np.zeros(zeros)], support=(0, 20), pilot=pilot, kernel=kernel)
    edges = np.linspace(0, 20, 20_001)
    area = estimate.pdf(edges[1:] - 0.0005).sum() * 0.001
    assert area + sum(estimate.atoms.values()) == pytest.approx(1, abs=1e-3)
    assert estimate.masses.sum() == pytest.approx(1)
    assert (np.diff(estimate.nodes) >= 0).all()


def test_points_of_any_shape():
    pilot = kde(X)
    np.testing.assert_array_equal(pilot.pdf([-1, np.inf, -np.inf, np.nan]), [0, 0, 0, np.nan])
    assert pilot.pdf(np.ones((2, 0, 3))).shape == (2, 0, 3)
    assert pilot.pdf(np.ones((2, 3)).T)[2, 1] == pilot.pdf(1) == np.exp(pilot.logpdf(1))


def test_it_is_the_pilot_of_a_fit():
    np.testing.assert_array_equal(kde(X).masses, fit(X).pilot.masses)


def test_a_cluster_at_the_end_keeps_its_mass():
    rng = np.random.default_rng(0)
    pilot = kde(np.r_[rng.normal(size=9000), 1e9 + rng.normal(size=1000)])
    assert pilot.masses[pilot.nodes > 1e6].sum() == pytest.approx(0.1, rel=1e-5)


def test_smoothing_does_not_flatten_peaks():
    """An unsharpened kernel of this width would lose 1 - 1/√(1 + h²/σ²) of each peak."""
    scores = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    pilot = kde(np.r_[scores - 3, scores + 3])
    assert 1 - 1 / np.hypot(1, pilot.bandwidth) > 0.07
    assert pilot.pdf(3) == pytest.approx(stats.norm.pdf(0) / 2, rel=0.025)
