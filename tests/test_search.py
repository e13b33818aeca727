import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import rosen

from npqmle.search import search


@pytest.mark.parametrize("size", [2, 4])
def test_smooth_minimum_is_precise_and_repeatable(size):
    found = search(rosen, [np.full(size, -0.5)])
    assert found.converged
    assert_allclose(found.x, 1, atol=1e-6)
    assert_array_equal(search(rosen, [np.full(size, -0.5)]).x, found.x)


@pytest.mark.parametrize("forbidden", [np.inf, np.nan, -np.inf])
def test_forbidden_regions_and_starts_are_avoided(forbidden):
    def objective(x):
        return 100 * x[0] - np.log(x[0]) + (x[1] - 2) ** 2 if x[0] > 0 else forbidden

    found = search(objective, [np.array([-1.0, 0]), np.array([3.0, 0])])
    assert found.converged
    assert_allclose(found.x, [0.01, 2], atol=1e-6)


def test_minimum_on_a_kink():
    found = search(lambda x: abs(x[0] - x[1]) + (x[0] + x[1] - 2) ** 2, [np.array([3.0, -2])])
    assert found.converged
    assert_allclose(found.x, 1, atol=1e-4)


def test_best_start_wins():
    found = search(lambda x: (x[0] ** 2 - 1) ** 2 + 0.1 * x[0], [np.ones(1), -np.ones(1)])
    assert found.x[0] == pytest.approx(np.roots([4, 0, -4, 0.1]).min(), abs=1e-6)


def test_bounds_are_never_left():
    seen = []

    def objective(x):
        seen.append(x[0])
        return (x[0] - 5) ** 2 + (x[1] - x[0]) ** 2

    found = search(objective, [np.array([-9.0, 0])], [(0, 1), (-np.inf, np.inf)])
    assert found.converged
    assert_allclose(found.x, 1, atol=1e-6)
    assert (min(seen), max(seen)) == (0, 1)


def test_nowhere_finite_is_not_converged():
    found = search(lambda x: np.log(-1 - x @ x), [np.zeros(2)])
    assert (found.value, found.converged) == (np.inf, False)


def test_endless_descent_stops_unconverged():
    calls = iter(range(100_000))
    assert not search(lambda x: x @ x - next(calls), [np.ones(2)]).converged


def test_no_coordinates():
    assert search(lambda x: 3.0, [np.empty(0)])[1:] == (3.0, True)
