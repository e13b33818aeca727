"""The search for a scipy.stats distribution's parameters, in standardised units."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from npqmle._types import Floats
from npqmle.candidates.base import Estimate, FitError, Nodes
from npqmle.candidates.scipy_shapes import Shapes
from npqmle.candidates.searched import RUNAWAY, Interval, coarsen, cross_entropy, tolerance
from npqmle.search import ROUGH, ROUNDS, Found, search

STARTS = 4
FAR_EDGE = 5.0  # interquartile ranges beyond the data
LARGEST_WHOLE = 128  # densities with a whole-number shape cost up to its square
# These densities take a quadrature or a long sum at every point, so they get a smaller budget.
COSTLY = frozenset({"ksone", "kstwo", "levy_stable", "studentized_range"})
# These densities sum ever longer series as a shape grows, so it stops at EARLY_STOP.
SLOWING_SHAPES = {"ncf": ("nc",), "nct": ("nc",), "gausshyper": ("a", "b", "c", "z")}
EARLY_STOP = 100.0


class ScipySearch:
    """One fit. Parameters are vectors of the shapes, loc and scale, in standardised units."""

    def __init__(self, shapes: Shapes, fixed: Mapping[str, float], nodes: Nodes) -> None:
        self.shapes, self.fixed, self.original = shapes, fixed, nodes
        quartiles = np.interp([0.25, 0.5, 0.75], nodes.masses.cumsum() - nodes.masses / 2, nodes.x)
        self.centre = fixed.get("loc", quartiles[1])
        self.spread = quartiles[2] - quartiles[0] or nodes.ends[1] - nodes.ends[0]
        self.quartiles = (quartiles - self.centre) / self.spread
        low, high = (np.array(nodes.ends) - self.centre) / self.spread
        x = (nodes.x - self.centre) / self.spread
        self.nodes = replace(nodes, x=x, widths=nodes.widths / self.spread, ends=(low, high))
        self.held_scale = fixed["scale"] / self.spread if "scale" in fixed else None
        self.costly = shapes.distribution.name in COSTLY
        self.coarse = coarsen(self.nodes, 10 if self.costly else 24)
        # Narrow data far from a held loc need large shapes in earnest.
        self.runaway = 10 ** np.clip(np.ceil(np.log10(100 * self.quartiles[1] ** 2)), 4, 8)

    def run(self) -> Estimate:
        found = self._best_whole() if self.shapes.whole else self._explore(self.shapes.trials)
        if not math.isfinite(found.value):
            raise FitError("no parameters were found at which it covers the data")
        if self.costly:
            found = self._refine(found.x, self.coarse, rounds=2)
        else:
            found = self._follow_runaways(self._refine(found.x, self.nodes, ROUNDS))
        if not found.converged:
            raise FitError("the search did not converge")
        params = self._in_data_units(found.x)
        return Estimate(params, self._bound(found.x))

    def objective(self, params: Floats, nodes: Nodes, edges: tuple[float, float]) -> float:
        shapes, (loc, scale) = params[:-2], params[-2:]
        low, high = ends = (np.array(nodes.ends) - loc) / scale
        if not (0 < scale < np.inf and edges[0] <= low and high <= edges[1]):
            return math.inf

        def logpdf(x: Floats) -> Floats:
            return self.shapes.logpdf((x - loc) / scale, shapes) - math.log(scale)

        # SciPy's support can be wider than the density's (pearson3), so the ends are tried too.
        unbounded = np.array(nodes.ends)[np.isinf(edges) & np.isfinite(ends)]
        values = logpdf(np.concatenate([nodes.x, unbounded]))
        if not (values > -np.inf).all():
            return math.inf
        return cross_entropy(nodes, logpdf, values[: len(nodes.x)])

    def _explore(self, trials: Floats) -> Found:
        """The best of short searches from the most promising shapes."""
        if self.costly:
            trials = trials[:: max(1, len(trials) // 9)]
        # Shapes that truncate the support must sometimes be extreme before it covers the data.
        for stretch in 1, 3, 20:
            starts = [self._start(self._stretched(shapes, stretch)) for shapes in trials]
            starts.sort(key=lambda start: start.value)
            if math.isfinite(starts[0].value):
                break
        chosen = starts[: 1 if self.costly else STARTS]
        ends = [self._refine(start.x, self.coarse, rounds=0) for start in chosen]
        if not self.costly:  # the coarse measure can favour a fit that the full one does not
            ends = [self._scored(end.x, self.nodes) for end in (*ends, chosen[0])]
        return min(ends, key=lambda end: end.value)

    def _stretched(self, shapes: Floats, factor: float) -> Floats:
        shapes = shapes.copy()
        for i in self.shapes.free:
            interval = self.shapes.ranges[i]
            t = factor * interval.coordinate(shapes[i])
            shapes[i] = interval.value(np.clip(t, *self.limits(i)))
        return shapes

    def _best_whole(self) -> Found:
        """Explore at powers of two of the whole-number shape, then close in on the best."""

        @cache
        def at(whole: int) -> Found:
            trials = self.shapes.trials.copy()
            trials[:, self.shapes.whole] = whole
            return self._explore(np.unique(trials, axis=0))

        best = min((2**k for k in range(LARGEST_WHOLE.bit_length())), key=lambda n: at(n).value)
        step = best // 2
        while step:
            near = (best, best - step, min(best + step, LARGEST_WHOLE))
            best, step = min((n for n in near if n > 0), key=lambda n: at(n).value), step // 2
        return at(best)

    def _scored(self, params: Floats, nodes: Nodes) -> Found:
        value = self.objective(params, nodes, self.shapes.edges(params[:-2]))
        return Found(params, value if math.isfinite(value) else math.inf, False)

    def _start(self, shapes: Floats) -> Found:
        starts = [self._scored(np.r_[shapes, place], self.coarse) for place in self._places(shapes)]
        return min(starts, key=lambda start: start.value)

    def _places(self, shapes: Floats) -> Iterator[tuple[float, float]]:
        """Values of loc and scale that lay these shapes over the data."""
        lower, median, upper = self.shapes.quartiles(shapes)
        low, high = self.shapes.edges(shapes)
        x, masses = self.nodes.x, self.nodes.masses
        mean = masses @ x
        sd = np.sqrt(masses @ (x - mean) ** 2)
        first, last = self.nodes.ends + np.array([-0.02, 0.02])
        for centre, width in (self.quartiles[1], 1.0), (mean, 1.35 * sd), (mean, np.ptp(x)):
            scale = self.held_scale or width / (upper - lower)
            if "loc" not in self.fixed:
                scale = self.held_scale or max(scale, 1.001 * (last - first) / (high - low))
                loc = np.clip(centre - scale * median, last - scale * high, first - scale * low)
                yield loc, scale
            else:
                yield 0.0, scale
                if not self.held_scale:
                    yield 0.0, abs(centre / median)
        if "loc" in self.fixed and not self.held_scale:
            for end, edge in zip(self.nodes.ends, (low, high), strict=True):
                yield from ((0.0, factor * np.divide(end, edge)) for factor in (0.98, 1.02))

    def _refine(self, params: Floats, nodes: Nodes, rounds: int, pin: int | None = None) -> Found:
        chart = _Chart(self, params, [i for i in self.shapes.free if i != pin])

        def objective(t: Floats) -> float:
            params, edges = chart.params(t)
            return self.objective(params, nodes, edges)

        rough = self.costly or not rounds
        found = search(
            objective,
            [chart.origin],
            chart.bounds,
            tolerance=ROUGH if rough else tolerance(nodes),
            rounds=rounds,
        )
        return found._replace(x=chart.params(found.x)[0])

    def limits(self, shape: int) -> tuple[float, float]:
        interval = self.shapes.ranges[shape]
        bounded = math.isfinite(interval.low) and math.isfinite(interval.high)
        slows = self.shapes.names[shape] in SLOWING_SHAPES.get(self.shapes.distribution.name, ())
        reach = interval.reach(EARLY_STOP if slows else RUNAWAY if bounded else self.runaway)
        return -reach, reach

    def _follow_runaways(self, found: Found) -> Found:
        """Try each far-out shape at its bound, since a search stalls on the flat way there."""
        for i in self.shapes.free:
            interval = self.shapes.ranges[i]
            t = interval.coordinate(found.x[i])
            if abs(t) < interval.reach(50) or (found.converged and self._is_at_limit(found.x, i)):
                continue
            moved = found.x.copy()
            moved[i] = interval.value(self.limits(i)[int(t > 0)])
            starts = self._scored(moved, self.coarse), self._start(moved[:-2])
            start = min(starts, key=lambda start: start.value)
            pinned = self._refine(start.x, self.nodes, ROUNDS // 2, pin=i)
            if pinned.converged and pinned.value <= found.value + tolerance(self.nodes):
                found = pinned
        return found

    def _is_at_limit(self, params: Floats, i: int) -> bool:
        if i in self.shapes.whole:
            return params[i] == LARGEST_WHOLE
        return abs(self.shapes.ranges[i].coordinate(params[i])) > self.limits(i)[1] - 1e-3

    def _bound(self, params: Floats) -> str | None:
        stopped = [
            f"{self.shapes.names[i]} = {params[i]:.{5 if abs(params[i]) < 2 else 3}g}"
            for i in sorted(self.shapes.free + self.shapes.whole)
            if self._is_at_limit(params, i)
        ]
        return ", ".join(stopped) or None

    def _in_data_units(self, params: Floats) -> Floats:
        loc = self.fixed.get("loc", self.centre + self.spread * params[-2])
        scale = self.fixed.get("scale", self.spread * params[-1])
        return np.r_[params[:-2], loc, scale]

    def margin(self, loc: float) -> float:
        """The room that keeps the ends covered after rounding, back in the data's units."""
        largest = max(abs(self.centre) / self.spread, abs(loc), *np.abs(self.nodes.ends))
        return 16 * float(np.spacing(largest))


class _Chart:
    """Coordinates around one point, in which the support cannot cut into the data.

    Where the support ends, the gap between that edge and the data takes the place of loc or
    scale. The gap is sinh² of its coordinate: touching the data is then a smooth minimum. Once
    the edge has receded, loc and scale nearly cancel, and the median and the interquartile range
    take their places. Where loc or scale is held, a shape that is itself an edge yields its place.
    """

    def __init__(self, fit: ScipySearch, params: Floats, free: list[int]) -> None:
        self.moves_loc, self.moves_scale = "loc" not in fit.fixed, "scale" not in fit.fixed
        count = self.moves_loc + self.moves_scale
        self.cuts = {
            side: i for side, i in enumerate(fit.shapes.edge_shapes) if count < 2 and i in free
        }
        free = [i for i in free if i not in self.cuts.values()]
        self.fit, self.start, self.free = fit, params, free
        self.ranges: list[Interval] = [fit.shapes.ranges[i] for i in free]
        loc, scale = params[-2:]
        edges = np.array(fit.shapes.edges(params[:-2]))
        gaps = np.array([-1, 1]) * (loc + scale * edges - fit.nodes.ends)
        # An edge that some shapes remove (the GEV's) anchors the chart only while it is near.
        anchors = (fit.shapes.always_bounded | (gaps < 1)) & (self.moves_loc | (edges != 0))
        if not self.moves_loc:
            anchors &= gaps < np.abs(fit.nodes.ends) / 2
        anchors[list(self.cuts)] = False
        receded = anchors.any() and gaps.min() > FAR_EDGE
        self.by_quartiles = receded and count == 2 and fit.shapes.has_own_ppf
        if self.by_quartiles:
            lower, median, upper = fit.shapes.quartiles(params[:-2])
            loc, scale, anchors[:] = loc + scale * median, scale * (upper - lower), False
        self.sides = [int(side) for side in np.argsort(gaps) if anchors[side]][:count]
        self.margin = fit.margin(loc)

        # Exactly zero is a stationary point of sinh², from which no gradient leads away.
        origin = [r.coordinate(params[i]) for i, r in zip(free, self.ranges, strict=True)]
        origin += [
            np.arcsinh(np.sqrt(max(gaps[side] - self.margin, 1e-14)))
            for side in (*self.cuts, *self.sides)
        ]
        if self.moves_loc and not self.sides:
            origin.append(np.arcsinh(loc))
        if self.moves_scale and len(self.sides) < count:
            origin.append(np.log(scale))
        self.origin = np.array(origin)
        self.bounds = [fit.limits(i) for i in free]
        self.bounds += [(-np.inf, np.inf)] * (len(origin) - len(free))

    def params(self, t: Floats) -> tuple[Floats, tuple[float, float]]:
        """The parameters at ``t``, and the support of their standard form."""
        params = self.start.copy()
        params[self.free] = [r.value(point) for r, point in zip(self.ranges, t, strict=False)]
        edges = self.fit.shapes.edges(params[:-2])
        loc, scale = params[-2:]
        cuts, rest = np.split(t[len(self.free) :], [len(self.cuts)])
        anchors = [
            (edges[side], self._edge(side, point))
            for side, point in zip(self.sides, rest, strict=False)
        ]
        if len(anchors) == 2:
            scale = np.divide(anchors[1][1] - anchors[0][1], anchors[1][0] - anchors[0][0])
        elif anchors and not self.moves_loc:
            scale = np.divide(anchors[0][1], anchors[0][0])
        elif self.moves_scale:
            scale = np.exp(rest[-1])
        if self.moves_loc:
            loc = anchors[0][1] - scale * anchors[0][0] if anchors else np.sinh(rest[0])
        if self.by_quartiles:
            lower, median, upper = self.fit.shapes.quartiles(params[:-2])
            scale /= upper - lower
            loc -= scale * median
        params[-2:] = loc, scale
        for (side, i), point in zip(self.cuts.items(), cuts, strict=True):
            params[i] = (self._edge(side, point) - loc) / scale
        return params, self.fit.shapes.edges(params[:-2]) if self.cuts else edges

    def _edge(self, side: int, t: float) -> float:
        return self.fit.nodes.ends[side] + (2 * side - 1) * (self.margin + np.sinh(t) ** 2)
