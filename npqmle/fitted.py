"""One candidate's fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from npqmle._native import core
from npqmle._types import Floats
from npqmle.candidates.base import Family
from npqmle.distribution import Distribution
from npqmle.fits import Fits
from npqmle.sandwich import covariance_root


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Distribution):
    """A fitted candidate: a `Distribution` that also tells how it was fitted."""

    _fits: Fits
    _column: int

    @property
    def family(self) -> Family:
        """The candidate that was fitted."""
        return self._fits.plan.slate.families[self._column]

    @property
    def name(self) -> str:
        """Its key in the result."""
        return self.family.key

    @property
    def params(self) -> dict[str, float]:
        """The parameters, fixed ones included."""
        named = self.family.named(self._fits.params(self._column, 0), *self._fits.bounds(0))
        return {name: float(value) for name, value in named.items()}

    @property
    def kl(self) -> float:
        """KI(pilot, fit), between the continuous parts."""
        return float(self._fits.kl[0, self._column])

    @cached_property
    def loglik(self) -> float:
        """The log-likelihood of the data: with their atoms, and spread if they are rounded."""
        samples = self._fits.source.each_measure(smooth=False)
        n = self._fits.source.samples.n
        on_bounds = n @ samples.facts[:, [core.ATOM_LOW, core.ATOM_HIGH]]
        counts = samples.masses * samples.facts[samples.rows, core.SIZE]
        return float(
            counts @ self.logpdf(samples.x) + special.xlogy(on_bounds, self._law.atoms).sum()
        )

    @property
    def status(self) -> str:
        """``"converged"``, or the bound where the fit stopped and the family that it tends to."""
        return self._fits.status(0, self._column)

    @cached_property
    def _covariance_root(self) -> Floats:
        root = covariance_root(self._fits, self._column)
        rows = dict(zip(self.family.parameters, root, strict=True))
        return np.array([rows.get(name, np.zeros(root.shape[1])) for name in self.params])

    @property
    def stderr(self) -> dict[str, float]:
        """Sandwich standard errors: 0 for a fixed parameter.

        They are NaN where the estimate is not asymptotically Normal: if the fit stopped at a
        bound, or if the objective is not smooth and convex there.
        """
        errors = np.abs(np.hypot.reduce(self._covariance_root, axis=1))
        return dict(zip(self.params, errors.tolist(), strict=True))

    @property
    def cov(self) -> dict[str, dict[str, float]]:
        """The sandwich covariance, as ``cov[name][name]``; ``pandas.DataFrame`` accepts it."""
        with np.errstate(over="ignore"):
            matrix = (self._covariance_root @ self._covariance_root.T).tolist()
        names = list(self.params)
        return {a: dict(zip(names, row, strict=True)) for a, row in zip(names, matrix, strict=True)}

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value:.6g}" for name, value in self.params.items())
        return f"<Fit {self.name}: {params}; KI {self.kl:.3g}>"
