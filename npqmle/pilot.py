"""The pilot as users see it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from npqmle._native import core
from npqmle._types import Floats
from npqmle.inputs import as_floats
from npqmle.measure import Measures, Source


@dataclass(frozen=True, eq=False, repr=False)
class Pilot:
    """A kernel density estimate, with the nodes and masses that the candidates are fitted to.

    Made by `npqmle.kde`, and found as `Result.pilot`. For pooled samples it is the average of
    their pilots.
    """

    _source: Source
    _measures: Measures = field(compare=False)

    @property
    def nodes(self) -> Floats:
        """The quadrature nodes, ascending."""
        return self._measures.x.copy()

    @property
    def masses(self) -> Floats:
        """The nodes' shares of the continuous part; they sum to 1."""
        return self._measures.masses.copy()

    @property
    def entropy(self) -> float:
        """The differential entropy of the continuous part."""
        return self._fact(core.ENTROPY)

    @property
    def bandwidth(self) -> float:
        """The kernel's sd in the data's units; for the adapted pilot, at the median."""
        return self._fact(core.BANDWIDTH)

    @property
    def atoms(self) -> dict[float, float]:
        """The probability of each bound that holds an atom."""
        pairs = (core.LOW, core.ATOM_LOW), (core.HIGH, core.ATOM_HIGH)
        return {self._fact(at): self._fact(share) for at, share in pairs if self._fact(share)}

    def support(self) -> tuple[float, float]:
        """Where the continuous part's quadrature starts and ends."""
        return self._measures.extent(0)

    def pdf(self, points: ArrayLike) -> Any:
        """The density of the continuous part, which integrates to 1 less the atoms.

        Parameters
        ----------
        points : array_like

        Returns
        -------
        float or ndarray
            Shaped like `points`.
        """
        x = as_floats(points, "points")
        flat, pool = np.ascontiguousarray(x).ravel(), self._source.pool
        density = self._source.density(0, flat)
        for sample in range(1, pool):
            density += self._source.density(sample, flat)
        density *= (1 - self._fact(core.ATOM_LOW) - self._fact(core.ATOM_HIGH)) / pool
        return density.reshape(x.shape)[()]

    def logpdf(self, points: ArrayLike) -> Any:
        """The logarithm of `pdf`."""
        x = as_floats(points, "points")
        with np.errstate(all="ignore"):
            log_density = np.array(np.log(self.pdf(x)))
            far = np.isneginf(log_density) & (x >= self._fact(core.LOW))
            far &= x <= self._fact(core.HIGH)
            if self._endless and far.any():
                log_density[far] = self._log_nearest_kernel(x[far])
        return log_density[()]

    @property
    def _endless(self) -> bool:
        """Whether the density is positive throughout the data's support."""
        settings = self._source.settings
        return settings.pilot == "plain" and settings.kernel == "gaussian"

    def _log_nearest_kernel(self, x: Floats) -> Floats:
        """Where the sum of the kernels underflows, the nearest one is nearly all of it."""
        values, shares = self._source.samples.together()
        nearest = np.searchsorted(values[:-1] / 2 + values[1:] / 2, x)
        z = (x - values[nearest]) / self.bandwidth
        return np.log(shares[nearest] / (self.bandwidth * np.sqrt(2 * np.pi))) - z * z / 2

    def _fact(self, fact: int) -> float:
        return float(self._measures.facts[0, fact])

    def __repr__(self) -> str:
        settings = self._source.settings
        return (
            f"<Pilot: {settings.pilot}, {settings.kernel} kernel, bandwidth {self.bandwidth:.4g}, "
            f"{self._measures.masses.size} nodes>"
        )
