"""What the searched families share: the objective, the coordinates and the final checks."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from npqmle._types import Floats
from npqmle.candidates.base import FitError, Law, Nodes

RUNAWAY = 1e4
QUADRATURE_ERROR = 1e-3
SPIKE = 0.5  # how far a node's log-density may stand above that around it


class Interval(NamedTuple):
    """A parameter's range, mapped to the real line so that steps are relative."""

    low: float
    high: float

    def value(self, t: float) -> float:
        if math.isfinite(self.low) and math.isfinite(self.high):
            return self.low + (self.high - self.low) / (1 + np.exp(-t))
        if math.isfinite(self.low):
            return self.low + np.exp(t)
        return self.high - np.exp(t) if math.isfinite(self.high) else np.sinh(t)

    def coordinate(self, value: float) -> float:
        if math.isfinite(self.low) and math.isfinite(self.high):
            return np.log(np.divide(value - self.low, self.high - value))
        if math.isfinite(self.low):
            return np.log(value - self.low)
        return np.log(self.high - value) if math.isfinite(self.high) else np.arcsinh(value)

    def reach(self, factor: float) -> float:
        """The coordinate at which the parameter has grown or shrunk by this factor."""
        bounded = math.isfinite(self.low) or math.isfinite(self.high)
        return math.log(factor) if bounded else math.asinh(factor)


def tolerance(nodes: Nodes) -> float:
    """A gain in the objective that is far below anything the sample can tell."""
    return min(1e-6, 1e-3 / nodes.n)


def cross_entropy(nodes: Nodes, logpdf: Callable[[Floats], Floats], values: Floats) -> float:
    """``-masses @ values``, less any gain that the density owes to where the nodes lie.

    ``values`` is ``logpdf(nodes.x)``. A spike on a node, and on a pilot any mass that the
    quadrature counts beyond 1, cost more than they gain.
    """
    total = -float(nodes.masses @ values)
    if not math.isfinite(total):
        return math.inf
    peak, height = _spike(nodes, logpdf, values)
    total += nodes.masses[peak] * _penalty(height - SPIKE, SPIKE / 5)
    if nodes.smooth:
        total += _penalty(float(np.log(nodes.widths @ np.exp(values))), QUADRATURE_ERROR)
    return total


def _penalty(excess: float, onset: float) -> float:
    """Twice the excess, with a smooth onset that spares the search a kink."""
    return 2 * excess * (excess / (excess + onset)) if excess > 0 else 0.0


def _spike(nodes: Nodes, logpdf: Callable[[Floats], Floats], values: Floats) -> tuple[int, float]:
    """The densest node, and how far its log-density stands above that around it."""
    peak, size = int(values.argmax()), len(values)
    sides = [side for side in (-1, 1) if 0 <= peak + 2 * side < size]
    if not sides or values[peak] - max(values[peak + side] for side in sides) < SPIKE:
        return peak, 0.0
    if nodes.smooth:  # its nodes are regular, so the neighbours' trend says what to expect
        trend = max(2 * values[peak + side] - values[peak + 2 * side] for side in sides)
        return peak, float(values[peak] - trend)
    gap = np.diff(nodes.x[max(peak - 1, 0) : peak + 2]).min()
    beside = logpdf(nodes.x[peak] + gap * np.array([-0.1, 0.1]))
    if peak in (0, size - 1) and not np.isfinite(beside).all():
        return peak, 0.0  # the edge of the support, which the nodes' ends keep at a distance
    return peak, float(values[peak] - beside.max())


def coarsen(nodes: Nodes, groups: int) -> Nodes:
    """Two nodes for each group of neighbours, which keep its mass and first three moments."""
    size = len(nodes.x)
    if size <= 3 * groups:
        return nodes
    # Groups shrink toward the ends, where log-densities bend most.
    cuts = np.unique(np.round(size * np.sin(np.linspace(0, np.pi / 2, groups + 1)) ** 2))
    first, counts = cuts[:-1].astype(int), np.diff(cuts).astype(int)
    mass = np.add.reduceat(nodes.masses, first)

    def average(values: Floats) -> Floats:
        return np.add.reduceat(nodes.masses * values, first) / mass

    mean = average(nodes.x)
    offset = nodes.x - np.repeat(mean, counts)
    sd = np.sqrt(average(offset**2))
    half_skew = np.nan_to_num(average(offset**3) / sd**3 / 2, posinf=0, neginf=0)
    ratio = np.exp(np.arcsinh(half_skew))
    x = np.clip(np.c_[mean - sd / ratio, mean + sd * ratio].ravel(), nodes.x[0], nodes.x[-1])
    masses = np.c_[mass / (1 + ratio**-2), mass / (1 + ratio**2)].ravel()
    x, index = np.unique(x, return_inverse=True)
    masses = np.bincount(index, masses).astype(float)
    return Nodes(x, masses, np.gradient(x), nodes.ends, nodes.n, smooth=False)


def check_fit(law: Law, nodes: Nodes) -> None:
    """Raise FitError unless the fitted law is a distribution that users can work with."""
    values = law.logpdf(nodes.x)
    if not np.isfinite(values).all():
        raise FitError("its density cannot be computed at the fitted parameters")
    if nodes.smooth:
        collapsed = float(nodes.widths @ np.exp(values)) > 1 + 10 * QUADRATURE_ERROR
    else:
        peak, height = _spike(nodes, law.logpdf, values)
        collapsed = height > SPIKE and nodes.masses[peak] > 1.5 * nodes.masses.min()
    if collapsed:
        raise FitError("its density collapses to a spike")

    levels = np.array([0.001, 0.1, 0.3, 0.7, 0.9, 0.999])
    q = np.r_[law.ppf(levels[:-1]), law.isf(1 - levels[-1:])]
    if not (np.isfinite(q).all() and (np.diff(q) >= 0).all() and q[2] < q[3]):
        raise FitError("its ppf is unusable at the fitted parameters")
    rounding = 8 * np.spacing(np.abs(q))
    slack = 0.01 * np.minimum(levels, 1 - levels)
    inverts = (law.cdf(q - rounding) <= levels + slack) & (
        law.sf(q + rounding) <= 1 - levels + slack
    )
    # At a pole or a kink a difference quotient is off, so the middle of four ratios decides.
    step = np.maximum(1e-3 * np.minimum(np.diff(q)[:-1], np.diff(q)[1:]), rounding[1:-1])
    left, right = q[1:-1] - step, q[1:-1] + step
    slope = (law.cdf(right) - law.cdf(left)) / (right - left)
    ratio = np.median(slope / np.exp(law.logpdf(q[1:-1])))
    cdf = law.cdf(nodes.x[np.linspace(0, len(nodes.x) - 1, 12).astype(int)])
    rises = (np.diff(np.r_[0, cdf, 1]) > -1e-6).all()
    if not (inverts.all() and rises and abs(ratio - 1) < 0.01):
        raise FitError("its cdf is unusable at the fitted parameters")
