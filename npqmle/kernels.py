"""The smoothing kernels, scaled to unit variance so that a bandwidth is the kernel's sd."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npqmle._types import Floats


@dataclass(frozen=True)
class Kernel:
    """Proportional to (1 - v²)^power on a bounded interval, or Gaussian for power 0."""

    power: int

    @property
    def radius(self) -> float:
        return (2 * self.power + 3) ** 0.5 if self.power else 9.0

    def _rule(self, low: Floats | float, high: Floats | float) -> tuple[Floats, Floats]:
        nodes, weights = np.polynomial.legendre.leggauss(64)
        half = np.asarray(high - low)[..., None] / 2
        return np.asarray(low)[..., None] + half * (nodes + 1), half * weights

    def _overlap(self, shift: Floats) -> Floats:
        """The kernel's convolution with itself."""

        def shape(v: Floats) -> Floats:
            return (1 - (v / self.radius) ** 2) ** self.power if self.power else np.exp(-v * v / 2)

        v, weights = self._rule(-self.radius, self.radius)
        area = weights @ shape(v)
        v, weights = self._rule(shift - self.radius, self.radius)
        return (weights * shape(v) * shape(v - shift[:, None])).sum(axis=1) / area**2

    @cached_property
    def roughness(self) -> float:
        """C = ∫K²."""
        return float(self._overlap(np.zeros(1))[0])

    @cached_property
    def limit_variance(self) -> float:
        """σ² = 2(∫K² - ∫(K∗K)²)."""
        shifts, weights = self._rule(0.0, 2 * self.radius)
        return float(2 * (self.roughness - 2 * weights @ self._overlap(shifts) ** 2))


KERNELS = {"gaussian": Kernel(0), "epanechnikov": Kernel(1), "biweight": Kernel(2)}
