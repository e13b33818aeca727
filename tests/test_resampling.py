import numpy as np
import pytest
from numpy.random import default_rng as rng
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import npqmle
from npqmle._native import core
from npqmle.resampling import report_failures, resampled, simulated


def simulate(result, n_resamples):
    fits = result._fits
    with np.errstate(all="ignore"):
        return list(simulated(fits, fits.combined(0), fits.plan, n_resamples, rng(0)))


@pytest.mark.parametrize("n", [300, 30_000])
@pytest.mark.parametrize("step", [0.02, 0.5])
def test_simulated_samples_lie_on_the_datas_lattice(n, step):
    x = step * (np.floor(rng(0).normal(size=n) / step) + 0.5)
    result = npqmle.fit(x, "normal")
    batch = simulate(result, 50)[0]
    values, shares = batch.source.samples.together()
    assert_allclose((values / step) % 1, 0.5, atol=1e-6)
    assert_array_equal(batch.facts[:, core.STEP], result._fits.facts[0, core.STEP])
    assert shares[values < 1].sum() == pytest.approx(result.combined.cdf(1), abs=0.2 / np.sqrt(n))


@pytest.mark.parametrize("n", [300, 30_000])
def test_rounding_neither_makes_nor_feeds_an_atom(n):
    x = rng(0).exponential(3, n)
    rounded = simulate(npqmle.fit(np.round(x), "gamma"), 50)[0]
    assert (rounded.source.samples.smallest == 0).all()
    assert not rounded.facts[:, core.ATOM_LOW].any()
    dry = simulate(npqmle.fit(np.r_[np.zeros(3 * n), np.ceil(x)], "gamma"), 50)[0]
    assert dry.facts[:, core.ATOM_LOW].mean() == pytest.approx(0.75, abs=0.1 / np.sqrt(n))


def test_cell_counts_stand_for_points_in_bounded_blocks():
    n = 10**9
    values = stats.norm.ppf((np.arange(4000) + 0.5) / 4000)
    result = npqmle.fit(values, "normal", counts=np.full(4000, n / 4000), resolution=None)
    batches = simulate(result, 300)
    assert max(batch.source.samples.values.size for batch in batches) < 300_000
    mu = np.concatenate([batch.params(0)[0] for batch in batches])
    assert mu.size == 300
    assert mu.std() == pytest.approx(n**-0.5, rel=0.15)


def test_resamples_keep_the_support_and_take_their_ties_for_no_rounding():
    fits = npqmle.fit([-0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9])._fits
    batch = next(resampled(fits, 100, rng(0)))
    assert (batch.source.samples.smallest > 0).any()
    assert (batch.bounds()[0] == -np.inf).all()
    assert not batch.facts[:, core.STEP].any()


def test_too_many_failures_are_an_error():
    with pytest.raises(ValueError, match="69 of 99 resamples could not be fitted"):
        report_failures(30, 99, needed=39)


def test_an_interval_says_when_many_resamples_fail():
    result = npqmle.fit([0] * 20 + [1.37, 2.1, 5.93], "gamma")
    with pytest.warns(RuntimeWarning, match="the answer rests on the others"):
        low, high = result.quantile_interval(0.95, rng=0)
    assert low <= result.combined.ppf(0.95) < high < np.inf
