"""Any of our distributions as a scipy.stats one."""

from typing import Any

import numpy as np
from scipy import stats

from npqmle._types import Floats


class Adapter(stats.rv_continuous):
    def __init__(self, distribution: Any, **options: Any) -> None:
        self.distribution = distribution
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        """Freezing builds a new instance from these."""
        return super()._updated_ctor_param() | {"distribution": self.distribution}

    def _pdf(self, x: Floats) -> Floats:
        return self.distribution.pdf(x)

    def _logpdf(self, x: Floats) -> Floats:
        return self.distribution.logpdf(x)

    def _cdf(self, x: Floats) -> Floats:
        return self.distribution.cdf(x)

    def _sf(self, x: Floats) -> Floats:
        return self.distribution.sf(x)

    def _ppf(self, q: Floats) -> Floats:
        return self.distribution.ppf(q)

    def _isf(self, q: Floats) -> Floats:
        return self.distribution.isf(q)

    def _rvs(self, size: Any = None, random_state: Any = None) -> Floats:
        seed = np.frombuffer(random_state.bytes(16), np.uint32)
        return self.distribution.rvs(size, np.random.default_rng(seed))

    def _stats(self) -> tuple[float, float, None, None]:
        return self.distribution.mean(), self.distribution.var(), None, None

    def _munp(self, n: int) -> float:
        if n >= min(self.distribution._law.tail_indices()):
            return np.nan if n % 2 else np.inf
        return self.distribution.expect(lambda x: x**n)
