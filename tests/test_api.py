import pickle
import weakref

import numpy as np
import pytest

from npqmle import fit

X = np.r_[np.zeros(20), np.random.default_rng(0).gamma(2, size=80)]


def test_a_result_is_independent_of_the_callers_arrays():
    x, counts = X[::-1].copy(), np.ones(X.size)
    result, held = fit(x, counts=counts), [weakref.ref(x), weakref.ref(counts)]
    np.testing.assert_array_equal(x, X[::-1])
    x[:] = counts[:] = 7
    del x, counts
    assert [each() for each in held] == [None, None]
    assert str(result) == str(fit(X))


def test_a_result_cannot_be_changed():
    result = fit(X)
    for each, name in (result, "weights"), (result.best, "kl"), (result.pilot, "nodes"):
        with pytest.raises(AttributeError):
            setattr(each, name, 0)
    for table in result.weights, result.best.params, result.combined.atoms:
        table.clear()
    result.pilot.masses[:] = result.pilot.nodes[:] = 0
    assert str(result) == str(fit(X))
    assert result.pilot.masses @ result.pilot.nodes > 0


@pytest.mark.parametrize("used", [False, True])
def test_everything_can_be_pickled(used):
    result = fit(X)
    text = str(result if used else fit(X))
    assert str(pickle.loads(pickle.dumps(result))) == text
    for each in result.best, result.combined, result.pilot, result.combined.to_scipy():
        assert pickle.loads(pickle.dumps(each)).pdf(1.5) == each.pdf(1.5)
