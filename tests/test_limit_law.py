import numpy as np
import pytest
from scipy import stats

import npqmle

X = np.random.default_rng(0).gamma(9, 1 / 3, 400)
NAMES = ["gamma", "normal", "weibull"]


def test_the_papers_formulas():
    result = npqmle.fit(X, NAMES, pilot="plain", weighting="paper")
    law, h = result.limit_law, 1.06 * 400 ** (-1 / 4.5)
    kl = np.array([result[name].kl for name in NAMES])
    expected = 0.28209, 0.16525, h, 0.28209 / (400 * h), kl.mean() / 0.28209
    assert (law.C, law.sigma2, law.h, law.c_n, law.alpha) == pytest.approx(expected, rel=1e-4)
    statistic = 400 * np.sqrt(h) * (kl - kl.mean()) / np.sqrt(0.16525)
    np.testing.assert_allclose([law.statistic[name] for name in NAMES], statistic, rtol=1e-4)
    p = stats.norm.sf(statistic)
    np.testing.assert_allclose([result.weights[name] for name in NAMES], p / p.sum(), atol=1e-4)


def test_the_plausible_candidates_are_those_with_weight():
    result = npqmle.fit(X, weighting="plausible")
    assert result.limit_law.plausible == {name: w > 0 for name, w in result.weights.items()}
    assert set(result.limit_law.plausible.values()) == {True, False}


@pytest.mark.parametrize("options", [{}, {"pilot": "plain"}, {"method": "qmle"}])
def test_units_do_not_matter(options):
    first, second = (npqmle.fit(unit * X, NAMES, **options).limit_law for unit in (1, 1e-9))
    assert second.h == pytest.approx(first.h)
    assert second.statistic == pytest.approx(first.statistic, rel=1e-4)


def test_a_given_bandwidth_is_measured_in_sds():
    assert npqmle.fit(X, NAMES, bandwidth=0.2).limit_law.h == pytest.approx(0.2 / X.std(), rel=2e-3)


def test_a_failed_candidate_counts_in_no_mean():
    result = npqmle.fit(X - 3, ["gamma", "normal"])
    law = result.limit_law
    assert law.statistic == {"normal": 0}
    assert law.alpha == pytest.approx(result["normal"].kl / law.C)


def test_pooled_samples_have_the_harmonic_size():
    law = npqmle.fit_pooled([X[:100], X[100:]], NAMES).limit_law
    assert law.C / (law.c_n * law.h) == pytest.approx(4 / (1 / 100 + 1 / 300))
