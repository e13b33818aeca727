import numpy as np
import pytest

import npqmle


@pytest.mark.parametrize("name", ["skew_normal", "inverse_gaussian", "ex_gaussian"])
@pytest.mark.parametrize("shape", [0.3, 2, 50])
def test_one_quantile_is_the_same_as_in_an_array(name, shape):
    fit = npqmle.fit(np.random.default_rng(0).gamma(shape, size=200), name).best
    levels = [0, 1e-100, 1e-9, 0.01, 0.5, 0.9, 1 - 1e-9, 1, np.nan]
    for method in fit.ppf, fit.isf:
        expected = pytest.approx(method(levels), rel=1e-8, abs=0, nan_ok=True)
        assert [method(level) for level in levels] == expected
