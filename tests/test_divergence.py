import numpy as np
import pytest
from scipy import special, stats

from npqmle import fit, kde, kl_divergence
from npqmle.divergence import as_distribution

X = np.random.default_rng(0).gamma(3, size=80)
N = stats.norm


@pytest.mark.parametrize(
    ("p", "q", "exact"),
    [
        (N(0, 1), N(1, 2), np.log(2) - 1 / 4),
        (N(0, 1e-30), N(1e-30, 2e-30), np.log(2) - 1 / 4),
        (N(1e9), N(1e9 + 1), 0.5),
        (stats.expon(), stats.expon(scale=3), np.log(3) - 2 / 3),
        (stats.uniform(), stats.beta(2, 2), 2 - np.log(6)),
        (stats.laplace(), stats.laplace(1, 2), np.log(2) + (np.exp(-1) - 1) / 2),
        (N(0.7), stats.laplace(), np.log(2) + stats.foldnorm(0.7).mean() - N.entropy()),
        (stats.t(2.2), N(), 5.5 - N.logpdf(0) - stats.t(2.2).entropy()),
        (
            stats.gamma(0.05),
            stats.gamma(0.1),
            special.gammaln(0.1) - special.gammaln(0.05) - 0.05 * special.digamma(0.05),
        ),
        (stats.cauchy(), N(), np.inf),
        (stats.t(2), N(), np.inf),
        (stats.expon(), stats.gumbel_l(), np.inf),
        (N(20), stats.expon(), np.inf),
    ],
)
def test_closed_forms(p, q, exact):
    assert kl_divergence(p, q) == pytest.approx(exact, rel=1e-6)


def test_fits_and_pilots():
    result = fit(X, ["gamma", "normal", "gumbel"])
    for name in result:
        assert kl_divergence(result.pilot, result[name]) == pytest.approx(result[name].kl)
    assert kl_divergence(result.combined, result.combined.to_scipy()) == pytest.approx(0, abs=1e-9)
    assert kl_divergence(result.pilot, kde(X)) == pytest.approx(0, abs=1e-4)
    assert kl_divergence(result["gamma"], result.pilot) == np.inf
    assert kl_divergence(result["gamma"], kde(X, pilot="plain")) < 0.2


def test_atoms():
    half, fifth = (fit(np.r_[X, [0] * zeros], "gamma").best for zeros in (80, 20))
    assert kl_divergence(half, fifth) == pytest.approx(stats.entropy([0.5, 0.5], [0.2, 0.8]))
    assert kl_divergence(half, stats.gamma(3)) == np.inf
    assert kl_divergence(fit(X, "gamma").best, half) == pytest.approx(np.log(2))


def test_refusals():
    with pytest.raises(TypeError, match="frozen continuous"):
        kl_divergence(stats.poisson(2), N())
    with pytest.raises(ValueError, match="one valid value"):
        kl_divergence(N([0, 1]), N())


@pytest.mark.parametrize("row", [3, 5, 7, 9])
def test_sharp_fits_against_a_dense_grid(row):
    truth = stats.gamma(9, scale=1 / 3)
    result = fit(as_distribution(truth).rvs((30, 30), 2)[row], method="qmle")
    grid, step = np.linspace(1e-3, 20, 50_001, retstep=True)
    masses, log_p = step * truth.pdf(grid), truth.logpdf(grid)
    for q in result.combined, result["skew_normal"], result["johnson_su"]:
        assert kl_divergence(truth, q) == pytest.approx(masses @ (log_p - q.logpdf(grid)), rel=1e-4)


def test_a_pole_inside_the_support():
    # For a standard Normal, E log|x| = -(γ + log 2) / 2 and E|x| = √(2/π).
    mean_log_q = (np.euler_gamma + np.log(2)) / 4 - np.sqrt(2 / np.pi) - np.log(2 * np.sqrt(np.pi))
    assert kl_divergence(N(), stats.dgamma(0.5)) == pytest.approx(-N.entropy() - mean_log_q)
