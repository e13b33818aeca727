"""How a sample was written down. A simulated one must be written down in the same way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from npqmle._native import core
from npqmle._types import Floats
from npqmle.fits import Fits

_NOISE = 0.02  # in steps: a lattice point this near a bound is on it


@dataclass(frozen=True, eq=False)
class Recording:
    """One sample with its support, its atoms and its lattice."""

    values: Floats
    counts: Floats
    bounds: Floats  # [side]
    atoms: Floats  # [side]
    undone: float  # the rounding step that the fit undid, or 0
    detects: bool  # whether rounding was left to be detected

    @cached_property
    def step(self) -> float:
        """The rounding step, even if it was too fine to need undoing; 0 for exact values."""
        if self.undone or not self.detects:
            return self.undone
        return core.rounding_step(self.values, self.counts, *self.bounds)

    @cached_property
    def _anchor(self) -> float:
        return float(self.values[np.argmax(self.counts * ~np.isin(self.values, self.bounds))])

    def on_lattice(self, x: Floats, shift: float = 0.0) -> Floats:
        """The nearest points of the lattice, once that is moved up by `shift` steps."""
        return self._anchor + self.step * (np.rint((x - self._anchor) / self.step - shift) + shift)

    @cached_property
    def _outermost(self) -> Floats:
        """The first and last lattice points that the continuous part can be recorded as."""
        inward, nearest = self.step * np.array([1, -1]), self.on_lattice(self.bounds)
        depth = (nearest - self.bounds) / inward
        taken = np.where(self.atoms > 0, depth < _NOISE, depth < -_NOISE)
        return np.where(taken, nearest + inward, np.where(depth < _NOISE, self.bounds, nearest))

    def recorded(self, x: Floats) -> Floats:
        """Draws as they would be written down. Rounding takes none out of the support."""
        if not self.step:
            return x
        rounded, (low, high), (first, last) = self.on_lattice(x), self.bounds, self._outermost
        rounded[(x >= low) & (rounded < first + _NOISE * self.step)] = first
        rounded[(x <= high) & (rounded > last - _NOISE * self.step)] = last
        return np.where(np.isin(x, self.bounds[self.atoms > 0]), x, rounded)

    def cell_edges(self, x: Floats) -> Floats:
        """[side, ...]: the interval that each rounded value stands for."""
        edges = np.array([x - self.step / 2, x + self.step / 2])
        for side, (point, bound) in enumerate(zip(self._outermost, self.bounds, strict=True)):
            if point != bound:
                edges[side][np.abs(x - point) < _NOISE * self.step] = bound
        return edges


def recordings_of(fits: Fits) -> list[Recording]:
    """One for each sample of a fit of one row. Pooled samples share their atoms."""
    source = fits.source
    facts = fits.facts if source.pool == 1 else source.each_measure(fits.smooth).facts
    return [
        Recording(
            *source.samples.row(member),
            source.bounds[member],
            fits.facts[0, [core.ATOM_LOW, core.ATOM_HIGH]],
            step,
            bool(np.isnan(source.resolution[member])),
        )
        for member, step in enumerate(facts[:, core.STEP])
    ]
