"""The reduction of a large sample."""

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from npqmle.sample import EXACT_SIZE, reduce

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "many decades": lambda rng, n: rng.gamma(0.02, size=n),
    "tiny spread": lambda rng, n: 1e9 + rng.normal(size=n),
    "half zeros": lambda rng, n: rng.exponential(size=n) * rng.integers(0, 2, n),
    "every binade": lambda rng, n: rng.choice([-1, 1], n) * 10 ** rng.uniform(-299, 299, n),
    # The extreme shares a cell with a bulk that must be split again.
    "far extreme": lambda rng, n: np.r_[1.0, 1 + 1e-5 + 1e-11 * rng.normal(size=n - 2), 1.9],
}


@pytest.fixture(params=SHAPES)
def x(request):
    return SHAPES[request.param](np.random.default_rng(0), 120_000)


def test_neither_order_nor_threads_change_a_bit(x):
    with threadpool_limits(1, "openmp"):
        first = reduce(x)
    with threadpool_limits(2, "openmp"):
        others = [reduce(x), reduce(np.sort(x)), reduce(x[::-1])]
    for other in others:
        np.testing.assert_array_equal(other.values, first.values)
        np.testing.assert_array_equal(other.counts, first.counts)


def test_it_is_bounded_and_keeps_the_extremes_and_the_ranks(x):
    sample, x = reduce(x), np.sort(x)
    assert sample.values.size <= EXACT_SIZE
    assert (np.diff(sample.values) > 0).all()
    assert (sample.n[0], sample.smallest[0], sample.largest[0]) == (x.size, x[0], x[-1])
    stops = sample.counts.cumsum().astype(int)
    lowest, highest = x[stops - sample.counts.astype(int)], x[stops - 1]
    assert ((lowest <= sample.values) & (sample.values <= highest)).all()
    assert sample.counts[lowest < highest].max() < 0.003 * x.size


def test_a_few_thousand_distinct_values_are_all_kept():
    x = np.random.default_rng(0).lognormal(5, 0.7, 200_000).round()
    values, counts = np.unique(x, return_counts=True)
    np.testing.assert_array_equal(reduce(x).values, values)
    np.testing.assert_array_equal(reduce(x).counts, counts)


def test_counts_of_any_size():
    rng = np.random.default_rng(0)
    x, counts = rng.normal(size=20_000), rng.choice([1e-200, 1, 1e10], 20_000)
    sample = reduce(x, counts)
    assert sample.values.size <= EXACT_SIZE
    assert sample.counts @ sample.values / sample.n[0] == pytest.approx(np.average(x, 0, counts))
