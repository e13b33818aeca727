import numpy as np
import pytest

import npqmle
from npqmle.kernels import KERNELS

# On [-1, 1]: the kernel, its variance, ∫K² and ∫(K∗K)².
COMPACT = {
    "epanechnikov": (lambda v: 3 / 4 * (1 - v**2), 1 / 5, 3 / 5, 167 / 385),
    "biweight": (lambda v: 15 / 16 * (1 - v**2) ** 2, 1 / 7, 5 / 7, 1168780 / 2263261),
}
X = np.random.default_rng(0).normal(size=300)


def test_gaussian_constants():
    kernel = KERNELS["gaussian"]
    assert kernel.roughness == pytest.approx((4 * np.pi) ** -0.5, rel=1e-10)
    expected = 2 * ((4 * np.pi) ** -0.5 - (8 * np.pi) ** -0.5)
    assert kernel.limit_variance == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", COMPACT)
def test_compact_constants(name):
    _, variance, square, convolved = COMPACT[name]
    law = npqmle.fit(X, "normal", kernel=name).limit_law
    expected = np.sqrt(variance) * np.array([square, 2 * (square - convolved)])
    np.testing.assert_allclose([law.C, law.sigma2], expected, rtol=1e-10)


@pytest.mark.parametrize("name", COMPACT)
def test_the_pilot_is_the_kernel_sum(name):
    kernel, variance, *_ = COMPACT[name]
    points, radius = np.linspace(-3, 3, 41), 0.3 / np.sqrt(variance)
    expected = kernel(np.clip((points[:, None] - X) / radius, -1, 1)).mean(axis=1) / radius
    pilot = npqmle.kde(X, kernel=name, bandwidth=0.3)
    np.testing.assert_allclose(pilot.pdf(points), expected, atol=1e-3)


@pytest.mark.parametrize("name", KERNELS)
def test_the_bandwidth_is_the_kernels_sd(name):
    params = npqmle.fit(X, "normal", kernel=name, bandwidth=0.5).best.params
    assert params == pytest.approx({"mu": X.mean(), "sigma": np.hypot(X.std(), 0.5)}, abs=1e-3)


def test_an_unknown_kernel_is_refused():
    with pytest.raises(ValueError, match="kernel must be one of 'gaussian'"):
        npqmle.fit(X, kernel="box")
