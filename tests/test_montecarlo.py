import numpy as np
import pytest
from scipy import integrate, stats
from threadpoolctl import threadpool_limits

import npqmle
from npqmle import montecarlo
from npqmle.divergence import as_distribution
from npqmle.montecarlo import simulate

TRUTH = stats.gamma(9, scale=1 / 3)
NAMES = ["gamma", "normal", "weibull"]

# From an independent NumPy implementation, also of 1000 iterations, to four decimals.
EXPECTED = {
    ("qmle", None): [(0.0025, 0.0409, 0.0391), (0.0013, 0.0396, 0.0376), (0.0008, 0.039, 0.0369)],
    ("npqmle", 1 / 4.5): [
        (0.005, 0.042, 0.0396), (0.0027, 0.0402, 0.0379), (0.0019, 0.0395, 0.0372),
    ],
    ("npqmle", 1 / 4): [
        (0.0036, 0.0414, 0.0393), (0.0019, 0.0398, 0.0377), (0.0014, 0.0394, 0.0372),
    ],
}  # fmt: skip


@pytest.fixture(scope="module")
def paper():
    return simulate(
        TRUTH, NAMES, exponents=[1 / 4.5, 1 / 4], rng=0, pilot="plain", weighting="paper"
    )


def test_the_papers_study(paper):
    mean, stderr = paper.mean, paper.stderr
    for estimator, table in EXPECTED.items():
        for n, row in zip((400, 800, 1200), table, strict=True):
            for name, expected in zip(NAMES, row, strict=True):
                cell = (n, *estimator, name)
                assert abs(mean[cell] - expected) < 3 * np.sqrt(2) * stderr[cell] + 5e-5


def test_no_fit_beats_the_closest_member_of_its_family(paper):
    floors = {"normal": np.log(2 * np.pi * np.e) / 2 - TRUTH.entropy(), "weibull": 0.035805}
    for cell, kl in paper.kl.items():
        assert kl.min() >= floors.get(cell.candidate, 0)


def test_a_right_family_by_maximum_likelihood_loses_k_over_2n():
    study, cell = simulate(stats.norm(5, 1e-6), "normal", 500, rng=1), (500, "qmle", None, "normal")
    assert study.mean[cell] == pytest.approx(1 / 500, abs=3 * study.stderr[cell])
    assert study.stderr[cell] == pytest.approx(stats.sem(study.kl[cell]))


# The shared nodes cannot follow a kink, or the edge of a support, that moves from fit to fit.
SMOOTH, KINKED = 1e-6, 1e-3


@pytest.mark.parametrize(
    ("truth", "candidates", "tolerance"),
    [
        (TRUTH, NAMES, SMOOTH),
        (stats.t(1.5), ["normal", "student_t", "laplace"], KINKED),
        (stats.t(2.2), "normal", SMOOTH),
        (stats.dgamma(0.6), "double_gamma", SMOOTH),
        (stats.beta(0.7, 2), ["beta", "normal"], SMOOTH),
        (stats.logistic(), [stats.hypsecant, npqmle.family("student_t", df=5)], SMOOTH),
        (npqmle.fit(np.r_[np.zeros(5), np.geomspace(1, 9, 90)], "gamma").best, NAMES, SMOOTH),
    ],
)
def test_each_iteration_is_a_fit_and_its_divergence(truth, candidates, tolerance):
    study = simulate(truth, candidates, 30, iterations=6, rng=2)
    for row, x in enumerate(as_distribution(truth).rvs((6, 30), 2)):
        results = {name: npqmle.fit(x, candidates, method=name) for name in ("qmle", "npqmle")}
        for (_, method, _, name), kl in study.kl.items():
            result = results[method]
            laws = {key: result[key] for key in result} | {"combined": result.combined}
            expected = npqmle.kl_divergence(truth, laws[name]) if name in laws else np.nan
            assert kl[row] == pytest.approx(expected, rel=tolerance, nan_ok=True)


def test_threads_and_blocks_change_nothing(monkeypatch):
    def run(threads):
        with threadpool_limits(threads):
            return np.array([*simulate(TRUTH, iter(NAMES), 200, iterations=60, rng=3).kl.values()])

    alone = run(1)
    np.testing.assert_array_equal(run(3), alone)
    monkeypatch.setattr(montecarlo, "_BLOCK", 5000)
    np.testing.assert_allclose(run(1), alone, rtol=1e-9)


def test_the_table_shows_means_failures_and_infinite_distances(paper):
    cell = (800, "npqmle", 1 / 4, "weibull")
    assert f"{paper.mean[cell]:.5f} ({paper.stderr[cell]:.5f})" in str(paper)
    study = simulate(stats.norm(2), ["gamma", "beta"], 30, iterations=20, rng=0)
    failed = study.failed[30, "qmle", None, "gamma"]
    assert 0 < failed < 20
    assert f"inf in {20 - failed}, {failed} failed" in str(study)
    assert "no fit" in str(study)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"truth": stats.poisson(3)}, TypeError, "continuous"),
        ({"sizes": []}, ValueError, "sizes is empty"),
        ({"sizes": 1}, ValueError, "at least 2"),
        ({"sizes": [40.5]}, TypeError, "whole number"),
        ({"iterations": 0}, ValueError, "iterations"),
        ({"exponents": [4.5]}, ValueError, "between 0 and 1"),
        ({"method": "qmle"}, TypeError, "takes no method"),
        ({"candidates": "gama"}, ValueError, "gamma"),
    ],
)
def test_bad_input_is_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        simulate(**{"truth": TRUTH, "candidates": NAMES} | arguments)


def test_sharp_fits_of_small_samples_against_a_dense_grid():
    study = simulate(TRUTH, None, 30, iterations=6, rng=2)
    grid, step = np.linspace(1e-3, 20, 20_001, retstep=True)
    masses, log_g = step * TRUTH.pdf(grid), TRUTH.logpdf(grid)
    for row, x in enumerate(as_distribution(TRUTH).rvs((6, 30), 2)):
        result = npqmle.fit(x, method="qmle")
        for name in "skew_normal", "johnson_su", "laplace", "combined":
            law = result.combined if name == "combined" else result[name]
            expected = masses @ (log_g - law.logpdf(grid))
            assert study.kl[30, "qmle", None, name][row] == pytest.approx(expected, rel=KINKED)


def test_a_component_that_ends_inside_the_truth_or_has_no_fit():
    truth, names = stats.norm(2), ["gamma", "normal", "gumbel"]
    study = simulate(truth, names, 30, iterations=6, rng=2)
    for row, x in enumerate(as_distribution(truth).rvs((6, 30), 2)):
        law = npqmle.fit(x, names, method="qmle").combined
        cross_entropy = integrate.quad(
            lambda v, law=law: -truth.pdf(v) * law.logpdf(v), -8, 12, points=[0, 0.1, 1, 2]
        )[0]
        found = study.kl[30, "qmle", None, "combined"][row]
        assert found == pytest.approx(cross_entropy - truth.entropy(), rel=KINKED)
        gamma = study.kl[30, "qmle", None, "gamma"][row]
        np.testing.assert_equal(gamma, np.nan if x.min() < 0 else np.inf)


def test_the_table_as_a_frame(paper):
    pytest.importorskip("pandas")
    assert list(paper.to_frame()["mean"]) == list(paper.mean.values())
