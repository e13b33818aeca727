"""The unbinned method in plain NumPy and SciPy: the tests' oracle and the benchmarks' baseline.

It shares no code with the compiled path, and knows nothing of atoms, lattices or ties.
One result is not to be trusted: the Fréchet on a plain pilot that is cut at 0, whose integral
converges slowly, and for a shape of 1 or more not at all.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from npqmle._types import Bools, Floats

__all__ = ["fit", "kde", "weights"]

Interval = tuple[float, float]

# Each kernel has unit sd, and comes with the distance beyond which it is negligible.
_KERNELS: dict[str, tuple[Callable[[Floats], Floats], float]] = {
    "gaussian": (lambda z: np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi), 8.0),
    "epanechnikov": (lambda z: 3 / 4 / np.sqrt(5) * (1 - z * z / 5).clip(0), np.sqrt(5)),
    "biweight": (lambda z: 15 / 16 / np.sqrt(7) * (1 - z * z / 7).clip(0) ** 2, np.sqrt(7)),
}
_EXPONENTS = {"adapted": 1 / 3, "plain": 1 / 4.5}
_SUPPORTS = {"real": (-np.inf, np.inf), "positive": (0.0, np.inf)}
_RESERVES = {"normal_mixture": False, "lognormal_mixture": True}  # whether each is in log x
_PANELS_PER_REACH = 8
_GAUSS_NODES, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(4)
_LIMIT_SD = np.sqrt(1 / np.sqrt(np.pi) - 1 / np.sqrt(2 * np.pi))


def _link(low: float, high: float) -> tuple[Callable, Callable, Callable]:
    """The rising map u(x) of an interval onto the line, its inverse x(u), and dx/du at u."""
    if np.isfinite(low) and np.isfinite(high):
        return (
            lambda x: np.log((x - low) / (high - x)),
            lambda u: low + (high - low) * special.expit(u),
            lambda u: (high - low) * special.expit(u) * special.expit(-u),
        )
    if np.isfinite(low):
        return lambda x: np.log(x - low), lambda u: low + np.exp(u), np.exp
    if np.isfinite(high):
        return lambda x: -np.log(high - x), lambda u: high - np.exp(-u), lambda u: np.exp(-u)
    return np.positive, np.positive, np.ones_like


def _spread(values: Floats) -> float:
    sd, iqr = values.std(ddof=1), stats.iqr(values)
    return min(sd, iqr / 1.349) if iqr > 0 else sd


class _Piece:
    """A kernel sum over the sorted values `y`, kept between two ends; x is y unless overridden."""

    def __init__(self, y: Floats, h: float, kernel: str, ends: Interval) -> None:
        self.y, self.h, self.ends = y, h, ends
        self.kernel, reach = _KERNELS[kernel]
        self.reach = reach * h
        self.to_x: Callable = np.positive
        self.to_y: Callable = np.positive
        self.slope: Callable = np.ones_like

    def density(self, points: Floats) -> Floats:
        """The density in y, not yet renormalised."""
        starts, stops = np.searchsorted(self.y, [points - self.reach, points + self.reach])
        sums = np.zeros(len(points))
        for i in np.flatnonzero(stops > starts):
            sums[i] = self.kernel((self.y[starts[i] : stops[i]] - points[i]) / self.h).sum()
        return sums / (len(self.y) * self.h)

    def panels(self, split: float | None) -> Floats:
        """Edges that are even near the data, and graded where a log-density can be singular."""
        width, low = self.reach / _PANELS_PER_REACH, self.ends[0]
        occupied = np.unique((self.y - low) // width)
        even = low + width * (occupied[:, None] + np.r_[-_PANELS_PER_REACH : _PANELS_PER_REACH + 2])
        singular = np.array(self.ends if split is None else (*self.ends, split))
        graded = singular[:, None] + width * np.outer([-1, 0, 1], 0.25 ** np.arange(12)).ravel()
        return np.unique(np.append(even, graded).clip(*self.ends))

    def quadrature(self, edges: Floats) -> tuple[Floats, Floats, Floats]:
        """Gauss-Legendre nodes, their masses and the density there, one row a panel."""
        half = np.diff(edges)[:, None] / 2
        nodes = edges[:-1, None] + half * (1 + _GAUSS_NODES)
        density = self.density(nodes.ravel()).reshape(nodes.shape)
        return nodes, half * _GAUSS_WEIGHTS * density, density

    def quantile(self, edges: Floats, masses: Floats, p: float) -> float:
        """The y with a share p of the mass below it."""
        excess = np.r_[0, masses.sum(axis=1).cumsum()]
        excess -= p * excess[-1]
        i = np.searchsorted(excess[1:], 0)
        root = optimize.minimize_scalar(
            lambda step: (excess[i] + self.quadrature(edges[i] + np.r_[0, step])[1].sum()) ** 2,
            bounds=(0, edges[i + 1] - edges[i]),
            options={"xatol": 1e-7 * self.h},
        )
        return edges[i] + root.x


def _sharpened(y: Floats, h: float, ends: Interval) -> Floats:
    """Sorted values moved half way to their local means, then in to a variance of h² less."""
    around, radius = np.r_[2 * ends[0] - y[::-1], y, 2 * ends[1] - y[::-1]], np.sqrt(5) * h
    # The move is smooth, so where values crowd it is interpolated.
    knots = np.union1d(y[np.unique(y // (h / 32), return_index=True)[1]], y[-1])
    moves = []
    for knot in knots:
        gaps = around[slice(*np.searchsorted(around, [knot - radius, knot + radius]))] - knot
        moves.append(np.average(gaps, weights=radius**2 - gaps**2) / 2)
    moved = y + np.interp(y, knots, moves)
    factor = np.sqrt(np.clip((y.var() - h * h) / moved.var(), 0.25, 1))
    return moved.mean() + factor * (moved - moved.mean())


class _AdaptedPiece(_Piece):
    """A sharpened kernel sum in linked and squeezed units, reflected once."""

    def __init__(self, x: Floats, support: Interval, kernel: str, exponent: float) -> None:
        link, unlink, link_slope = _link(*support)
        n, u = len(x), link(x)
        centre, unit = np.median(u), 3 * _spread(u)
        y = np.arcsinh((u - centre) / unit)
        held = max(9, -(-n // 4))
        shortest = np.min(y[held - 1 :] - y[: n - held + 1]) if n >= held else 0
        h = 1.06 * min(_spread(y), 2 * shortest / 0.637 or np.inf) * n**-exponent
        if np.isfinite(support).any():
            h /= max(1, unit / 3)
        fifth = min(4, n - 1)
        ends = y[0] - min(h, y[fifth] - y[0]), y[-1] + min(h, y[-1] - y[-1 - fifth])
        super().__init__(_sharpened(y, h, ends), h, kernel, ends)
        self.to_y = lambda x: np.arcsinh((link(x) - centre) / unit)
        self.to_x = lambda y: unlink(centre + unit * np.sinh(y))
        self.slope = lambda y: link_slope(centre + unit * np.sinh(y)) * unit * np.cosh(y)

    def density(self, points: Floats) -> Floats:
        direct, (low, high) = super().density, self.ends
        return direct(points) + direct(2 * low - points) + direct(2 * high - points)


class Pilot:
    """A kernel density estimate and its quadrature, as `kde` returns it.

    Attributes
    ----------
    nodes, masses : ndarray
        ``masses @ f(nodes)`` integrates f against the pilot.
    widths : ndarray
        ``widths @ f(nodes)`` integrates f itself, wherever the pilot has mass.
    entropy, median : float
        Those of the pilot.
    bandwidth : float
        In the data's units, at the median (if split, that of the fuller side).
    ends : tuple of float
        The interval outside which the pilot is zero.
    """

    def __init__(self, pieces: Sequence[_Piece], split: float | None) -> None:
        n, below = sum(len(piece.y) for piece in pieces), 0
        self._pieces, columns = [], []
        for piece in pieces:
            edges = piece.panels(split)
            if below < n / 2 <= below + len(piece.y):
                # An edge at the median makes the rule exact across Laplace's kink.
                share = (n / 2 - below) / len(piece.y)
                middle = piece.quantile(edges, piece.quadrature(edges)[1], share)
                edges, self.median = np.union1d(edges, middle), float(piece.to_x(middle))
                self.bandwidth = float(piece.h * piece.slope(0.0))  # the squeeze centres y
            below += len(piece.y)
            y, masses, density = piece.quadrature(edges)
            factor = len(piece.y) / n / masses.sum()
            self._pieces.append((piece, factor))
            table = np.array([piece.to_x(y), factor * masses, factor * density / piece.slope(y)])
            columns.append(table[:, masses > 0])
        self.nodes, self.masses, heights = np.hstack(columns)
        self.widths = self.masses / heights
        self.entropy = float(-self.masses @ np.log(heights))
        self.ends = pieces[0].to_x(pieces[0].ends[0]), pieces[-1].to_x(pieces[-1].ends[1])

    def pdf(self, points: ArrayLike) -> Floats:
        """The density at any points."""
        x = np.asarray(points, dtype=float)
        heights = np.zeros(x.shape)
        for piece, factor in self._pieces:
            inside = (piece.to_x(piece.ends[0]) <= x) & (x <= piece.to_x(piece.ends[1]))
            y = piece.to_y(x[inside])
            heights[inside] = factor * piece.density(y) / piece.slope(y)
        return heights


def _sample(data: ArrayLike, support: str | Interval | None) -> tuple[Floats, Interval]:
    """The sorted values and the interval that they lie in."""
    x = np.asarray(data, dtype=float)
    if x.ndim != 1 or not np.isfinite(x).all() or x.size == 0 or np.ptp(x) == 0:
        raise ValueError("the data must be one sample of finite values that are not all equal")
    if support is None:
        support = "real" if x.min() < 0 else "positive"
    low, high = _choose(_SUPPORTS, support, "support") if isinstance(support, str) else support
    if x.min() <= low or x.max() >= high:
        raise ValueError(f"every value must lie strictly inside the support ({low}, {high})")
    return np.sort(x), (low, high)


def _choose(table: dict[str, Any], name: str, what: str) -> Any:
    if name not in table:
        raise ValueError(f"unknown {what} {name!r}: choose from {', '.join(table)}")
    return table[name]


def kde(
    data: ArrayLike,
    *,
    support: str | Interval | None = None,
    pilot: str = "adapted",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    bandwidth_exponent: float | None = None,
    split: float | None = None,
) -> Pilot:
    """The pilot, summed over every value.

    Parameters
    ----------
    data, support, pilot, kernel, bandwidth, bandwidth_exponent
        As in `npqmle.kde`. A `bandwidth` implies the plain pilot.
    split : float, optional
        A threshold: the adapted pilot is one pilot a side, the plain one grades its nodes there.
    """
    x, (low, high) = _sample(data, support)
    reach = 6 if kernel == "gaussian" else _choose(_KERNELS, kernel, "kernel")[1]
    exponent = _choose(_EXPONENTS, pilot, "pilot")
    exponent = exponent if bandwidth_exponent is None else bandwidth_exponent
    if pilot == "plain" or bandwidth is not None:
        h = 1.06 * x.std(ddof=1) * len(x) ** -exponent if bandwidth is None else bandwidth
        if not 0 < h < np.inf:
            raise ValueError("the bandwidth must be positive and finite")
        ends = max(low, x[0] - reach * h), min(high, x[-1] + reach * h)
        return Pilot([_Piece(x, h, kernel, ends)], split)
    if split is None:
        return Pilot([_AdaptedPiece(x, (low, high), kernel, exponent)], None)
    if not x[1] < split < x[-2]:
        raise ValueError(f"a pilot split at {split} needs two values on each side")
    sides = _sample(x[x < split], (low, split)), _sample(x[x >= split], (split, high))
    return Pilot([_AdaptedPiece(*side, kernel, exponent) for side in sides], None)


def _log_gamma_logpdf(z: Floats, q: float) -> Floats:
    """Prentice's standardised log-gamma density, with series where it nears the Normal."""
    if abs(q) > 0.05:
        return stats.loggamma.logpdf(q * z + np.log(q**-2), q**-2) + np.log(abs(q))
    stirling = q**2 / 12 - q**6 / 360
    return (
        -z * z / 2 * special.hyp1f1(1, 3, (q * z).clip(max=700)) - stirling + stats.norm.logpdf(0)
    )


def _pearson3_logpdf(z: Floats, _: float, skew: float) -> Floats:
    """Through the log of the Gamma variable, whose density is safe near the Normal."""
    q = skew / 2 or 1e-300
    log = np.log1p(q * z)
    return np.where(q * z > -1, _log_gamma_logpdf(log / q, q) - log, -np.inf)


class _Family(NamedTuple):
    """A standard density of (u - m)/s, where u is x or log x, with shapes a."""

    logpdf: Callable[..., Floats]
    params: Callable[..., dict[str, float]]
    positive: bool = False
    heaviness: Callable[..., float] = lambda *_: 0.0  # 1 / tail index, where that is positive
    starts: tuple[Any, ...] = ()
    bounds: tuple[Any, Any] = (-np.inf, np.inf)
    warp: float = 0.0  # the support ends where 1 + warp·a·z = 0


def _location_scale(law: Any) -> _Family:
    return _Family(lambda z, s: law.logpdf(z), lambda m, s: {"loc": m, "scale": s})


def _shape_scale(law: Any, heaviness: Callable[..., float]) -> _Family:
    return _Family(
        lambda z, s: law.logpdf(z),
        lambda m, s: {"shape": 1 / s, "scale": np.exp(m)},
        positive=True,
        heaviness=heaviness,
    )


_NORMAL = _Family(lambda z, s: stats.norm.logpdf(z), lambda m, s: {"mu": m, "sigma": s})
_FAMILIES = {
    "normal": _NORMAL,
    "logistic": _location_scale(stats.logistic),
    "laplace": _Family(lambda z, s: -np.abs(z) - np.log(2), lambda m, s: {"loc": m, "scale": s}),
    "gumbel": _location_scale(stats.gumbel_r),
    "gumbel_min": _location_scale(stats.gumbel_l),
    "student_t": _Family(
        lambda z, s, a: stats.t.logpdf(z, np.exp(a)),
        lambda m, s, a: {"df": np.exp(a), "loc": m, "scale": s},
        heaviness=lambda s, a: np.exp(-a),
        starts=(0.0, 3.0),
        bounds=(np.log(0.2), np.log(1e4)),
    ),
    "gev": _Family(
        lambda z, s, a: stats.genextreme.logpdf(z, -a),
        lambda m, s, a: {"shape": a, "loc": m, "scale": s},
        heaviness=lambda s, a: a,
        starts=(-0.3, 0.3),
        bounds=(-1.0, 10.0),  # Below -1 the likelihood has no maximum.
        warp=1.0,
    ),
    "skew_normal": _Family(
        lambda z, s, a: stats.skewnorm.logpdf(z, np.sinh(a)),
        lambda m, s, a: {"shape": np.sinh(a), "loc": m, "scale": s},
        starts=(-1.5, 1.5),
        bounds=(-np.arcsinh(200), np.arcsinh(200)),
    ),
    "generalized_normal": _Family(
        lambda z, s, a: stats.gennorm.logpdf(z, np.exp(a)),
        lambda m, s, a: {"shape": np.exp(a), "loc": m, "scale": s},
        starts=(0.0, 1.5),
        bounds=(np.log(0.2), np.log(50)),
    ),
    "johnson_su": _Family(  # m and s are the median and the slope there, which outlast the limits
        lambda z, s, a, b: stats.johnsonsu.logpdf(
            z, -b / a, 1 / a, -np.tanh(b) / a, 1 / (a * np.cosh(b))
        ),
        lambda m, s, a, b: {
            "gamma": -b / a,
            "delta": 1 / a,
            "loc": m - s * np.tanh(b) / a,
            "scale": s / (a * np.cosh(b)),
        },
        starts=((0.8, 0.0), (0.3, 1.5), (0.3, -1.5)),
        bounds=((0.01, -6.0), (4.0, 6.0)),
    ),
    "lognormal": _NORMAL._replace(positive=True),
    "gamma": _Family(
        _log_gamma_logpdf, lambda m, s: {"shape": s**-2, "scale": np.exp(m) * s**2}, positive=True
    ),
    "weibull": _shape_scale(stats.gumbel_l, lambda s: 0.0),
    "loglogistic": _shape_scale(stats.logistic, lambda s: s),
    "frechet": _shape_scale(stats.gumbel_r, lambda s: s),
    "burr12": _Family(
        lambda z, s, a: stats.genlogistic.logpdf(np.log1p(np.exp(a)) - z, np.exp(a)),
        lambda m, s, a: {"c": 1 / s, "k": np.exp(a), "scale": np.exp(m) * (1 + np.exp(a)) ** s},
        positive=True,
        heaviness=lambda s, a: s / np.exp(a),
        starts=(-1.0, 2.0),
        bounds=(np.log(0.01), np.log(1e4)),
    ),
    "generalized_gamma": _Family(
        lambda z, s, a: _log_gamma_logpdf(z, a),
        lambda m, s, a: {"mu": m, "sigma": s, "q": a},
        positive=True,
        heaviness=lambda s, a: -s * a,
        starts=(-1.0, 1.0),
        bounds=(-10.0, 10.0),
    ),
    "log_pearson3": _Family(
        _pearson3_logpdf,
        lambda m, s, a: {"skew": a, "loc": m, "scale": s},
        positive=True,
        heaviness=lambda s, a: s * a / 2,
        starts=(-1.0, 1.0),
        bounds=(-2.0, 2.0),  # Beyond them the likelihood has no maximum.
        warp=0.5,
    ),
}


@dataclass(frozen=True)
class Distribution:
    """One fitted candidate, with SciPy's `logpdf` and `pdf`."""

    params: dict[str, float]
    heaviness: float
    _logpdf: Callable[[Floats], Floats]

    def logpdf(self, points: ArrayLike) -> Floats:
        """The log-density at any points."""
        with np.errstate(all="ignore"):
            return self._logpdf(np.asarray(points, dtype=float))

    def pdf(self, points: ArrayLike) -> Floats:
        """The density at any points."""
        return np.exp(self.logpdf(points))


class _Measure(NamedTuple):
    """What a fit is taken against: a pilot's quadrature, or the sample."""

    nodes: Floats
    masses: Floats
    ends: Interval
    median: float


def _search(family: _Family, u: Floats, masses: Floats, ends: Floats) -> Floats:
    """The (m, s, a) of least cross-entropy whose support covers the ends."""

    def covering(m: float, s: float, a: Any) -> Floats:
        # Widening a law, rather than refusing it, lets the search slide along the constraint.
        if family.warp:
            s = max(s, (1 + 1e-12) * family.warp * np.max(a * (m - ends)))
        return np.r_[m, s, a]

    def loss(theta: Floats) -> float:
        m, s, *a = theta
        return np.nan_to_num(np.log(s) - masses @ family.logpdf((u - m) / s, s, *a), nan=np.inf)

    def descend(theta: Floats, size: float, tolerance: float) -> Floats:
        # Steps are in units of the current scale, and a sine folds the shape into its bounds.
        def moved(step: Floats) -> Floats:
            a = middle + half * np.sin(angle + step[2:] / half)
            return covering(theta[0] + theta[1] * step[0], theta[1] * np.exp(step[1]), a)

        angle = np.arcsin(np.clip((theta[2:] - middle) / half, -1, 1))
        simplex = size * np.eye(len(theta) + 1, len(theta), -1)
        options = {"initial_simplex": simplex, "xatol": tolerance, "fatol": np.inf}
        found = optimize.minimize(
            lambda step: loss(moved(step)), simplex[0], method="Nelder-Mead", options=options
        )
        return moved(found.x)

    middle, half = np.mean(family.bounds, axis=0), np.ptp(family.bounds, axis=0) / 2
    lower, centre, upper = np.interp([0.25, 0.5, 0.75], masses.cumsum(), u)
    scales = np.geomspace((upper - lower) / 2 or np.ptp(u) / 100, np.ptp(u), 5)
    shapes = family.starts or [()]
    starts = [min((covering(centre, s, a) for s in scales), key=loss) for a in shapes]
    theta = min((descend(start, 0.5, 1e-2) for start in starts), key=loss)
    for _ in range(20):  # A simplex can collapse early, so restart until nothing is gained.
        before, theta = loss(theta), descend(theta, 0.02, 1e-6)
        if before - loss(theta) < 1e-11:
            break
    return theta


def _estimate(name: str, measure: _Measure, low: float) -> Distribution:
    """Fit one family; a positive one starts at `low`."""
    if name == "double_gamma":
        return _estimate_double_gamma(measure)
    if name in _RESERVES:
        return _estimate_mixture(measure, low if _RESERVES[name] else None)
    family, masses = _FAMILIES[name], measure.masses
    u, ends = measure.nodes, np.array(measure.ends)
    if family.positive:
        u, ends = np.log(u - low), np.log(ends - low)
    if name in ("normal", "lognormal"):
        theta = np.r_[masses @ u, np.sqrt(masses @ (u - masses @ u) ** 2)]
    elif name == "laplace":
        theta = np.r_[measure.median, masses @ np.abs(u - measure.median)]
    else:
        theta = _search(family, u, masses, ends)
    m, s, *a = theta

    def logpdf(x: Floats) -> Floats:
        if not family.positive:
            return family.logpdf((x - m) / s, s, *a) - np.log(s)
        u = np.log(x - low)
        return np.where(x <= low, -np.inf, family.logpdf((u - m) / s, s, *a) - np.log(s) - u)

    params = {key: float(value) for key, value in family.params(m, s, *a).items()}
    return Distribution(params, max(family.heaviness(s, *a), 0), logpdf)


def _estimate_mixture(measure: _Measure, low: float | None) -> Distribution:
    """Two Normals, in log(x - low) if that is given: EM from many divisions of the mass."""
    u, masses = measure.nodes if low is None else np.log(measure.nodes - low), measure.masses

    def terms(u: Floats, weight: Floats, mu: Floats, sigma: Floats) -> Floats:
        return np.log(weight / sigma) - 0.5 * (((u - mu) / sigma) ** 2 + np.log(2 * np.pi))

    ranks, cuts = masses.cumsum() - masses / 2, (0, 0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
    first = np.array([(a <= ranks) & (ranks < b) for a in cuts for b in cuts if a < b])
    shares = 0.01 + 0.98 * np.stack([first, ~first], axis=1)  # [start, component, node]
    for step in range(5000):
        owned = shares * masses
        weight = owned.sum(axis=-1, keepdims=True)
        mu = owned @ u[:, None] / weight
        sigma = np.sqrt((owned * (u - mu) ** 2).sum(axis=-1, keepdims=True) / weight)
        each = terms(u, weight, mu, sigma)
        both = np.logaddexp(each[:, :1], each[:, 1:])
        shares = np.exp(each - both)
        if step == 200:
            shares = shares[[np.nanargmax(both @ masses)]]
    weight, mu, sigma = (part[0, np.argsort(mu.ravel()), 0] for part in (weight, mu, sigma))

    def logpdf(x: Floats) -> Floats:
        u = x if low is None else np.log(x - low)
        density = np.logaddexp.reduce(terms(u[..., None], weight, mu, sigma), axis=-1)
        return density if low is None else np.where(x <= low, -np.inf, density - u)

    values = map(float, (weight[0], mu[0], sigma[0], mu[1], sigma[1]))
    names = "weight", "mu1", "sigma1", "mu2", "sigma2"
    return Distribution(dict(zip(names, values, strict=True)), 0.0, logpdf)


def _estimate_double_gamma(measure: _Measure) -> Distribution:
    x, masses = measure.nodes, measure.masses
    if not x[0] < 0 < x[-1] or (x == 0).any():
        raise ValueError("double_gamma needs values on both sides of 0, and none at 0")
    p = float(masses[x < 0].sum())
    left = measure._replace(nodes=-x[x < 0][::-1], masses=masses[x < 0][::-1] / p)
    right = measure._replace(nodes=x[x > 0], masses=masses[x > 0] / (1 - p))
    below, above = _estimate("gamma", left, 0), _estimate("gamma", right, 0)
    params = {"threshold": 0.0, "p_below": p}
    params |= {f"{key}_below": value for key, value in below.params.items()}
    params |= {f"{key}_above": value for key, value in above.params.items()}
    return Distribution(
        params,
        0.0,
        lambda x: np.maximum(np.log(p) + below.logpdf(-x), np.log1p(-p) + above.logpdf(x)),
    )


def _stack(densities: Floats, masses: Floats) -> Floats:
    """The best mixture, by Newton steps on a log barrier, which never zeroes a needed weight."""
    w = np.full(len(densities), 1 / len(densities))
    for barrier in np.logspace(-2, -13, 12):
        for _ in range(50):
            shares = w[:, None] * densities / (w @ densities)
            gradient = shares @ masses + barrier - w
            step = np.linalg.solve(
                (shares * masses) @ shares.T + barrier * np.eye(len(w)), gradient
            )
            w = w * (1 + step / max(1, -step.min() / 0.9))
            if gradient @ step < 1e-3 * barrier:
                break
    return w / w.sum()


def weights(
    log_densities: ArrayLike,
    masses: Floats,
    n_free: ArrayLike,
    n: float,
    relative_bandwidth: float,
    weighting: str = "auto",
    heaviness: ArrayLike = 0.0,
    widths: Floats | None = None,
) -> Floats:
    """The candidates' weights, which sum to 1.

    Parameters
    ----------
    log_densities : array_like
        One row a candidate, one column a node.
    masses : ndarray
        The nodes' masses.
    n_free : array_like
        Each candidate's number of fitted parameters.
    n, relative_bandwidth : float
        The sample size, and the bandwidth in units of the data's spread.
    weighting : {"auto", "paper", "plausible", "akaike", "stacking"}
        The rule.
    heaviness : array_like
        One over each candidate's tail index, or 0 without a power tail; only "auto" asks.
    widths : ndarray, optional
        The widths of a pilot's ascending nodes. With them, "auto" emphasises the tails.
    """
    logs = np.asarray(log_densities, dtype=float)
    losses = -n * ((logs - logs.max(axis=0)) @ masses)
    scores, usable = losses + np.asarray(n_free), np.isfinite(losses)

    def limit_law(values: Floats, kept: Bools) -> Floats:
        z = np.sqrt(relative_bandwidth) * (values - values[kept].mean()) / _LIMIT_SD
        p = np.where(kept, stats.norm.sf(z), 0)
        return p / p.sum()

    def stacking() -> Floats:
        w = np.zeros(len(logs))
        w[usable] = _stack(special.softmax(logs[usable], axis=0), masses)
        return w

    def auto() -> Floats:
        heavy = np.broadcast_to(np.asarray(heaviness, dtype=float), usable.shape)
        finite = heavy < 1 / 1.05
        kept = usable & finite if finite[np.where(usable, scores, np.inf).argmin()] else usable
        costs = max(1, np.log(np.log(n))) * np.asarray(n_free) + 2 * heavy.clip(max=1)
        strict = 0.8 * (losses + costs)[kept]
        odds = (np.exp(strict.min() - strict) - np.exp(-6)).clip(0)
        start = odds / odds.sum()
        densities, shares = special.softmax(logs[kept], axis=0), masses
        if widths is not None:
            tail = min(200 / n, 0.05)
            body = np.diff(np.r_[0, masses.cumsum()].clip(tail, 1 - tail))
            inside = np.exp(logs[kept] + np.log(widths)) @ (body / masses)
            closest = n * np.min((np.log(masses / widths) - logs[usable]) @ masses)
            stake = closest / (closest + 30)
            shares = np.r_[masses - stake * body, stake * (1 - 2 * tail)]
            densities = np.c_[densities, inside]
        best = _stack(densities, shares)
        gain = n * shares @ np.log(best @ densities / (start @ densities + 1e-100))
        w = np.zeros(len(logs))
        w[kept] = best + (start - best) * 2 / max(gain, 2)
        return w

    rules = {
        "auto": auto,
        "paper": lambda: limit_law(losses, usable),
        "plausible": lambda: limit_law(scores, scores <= scores[usable].min() + 4),
        "akaike": lambda: special.softmax(np.where(usable, -scores, -np.inf)),
        "stacking": stacking,
    }
    return _choose(rules, weighting, "weighting")()


def _is_poor(laws: Iterable[Distribution], measure: _Measure, n: int, pilot: Pilot | None) -> bool:
    """Whether the best fit gives ten cells of the measure far from their own shares."""
    x, masses = measure.nodes, measure.masses
    best = min(laws, key=lambda law: len(law.params) - n * masses @ law.logpdf(x))
    edges = np.array([0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])
    given = best.pdf(x) * (np.gradient(x) if pilot is None else pilot.widths)
    cells = np.diff(np.interp(edges, np.r_[0, masses.cumsum()], np.r_[0, given.cumsum()]))
    return n * stats.entropy(np.diff(edges), cells) > (7 if pilot is None else 4.5)


@dataclass(frozen=True)
class Result:
    """What `fit` found: dictionaries keyed by family in the candidates' order, and the pilot."""

    params: dict[str, dict[str, float]]
    kl: dict[str, float]
    weights: dict[str, float]
    distributions: dict[str, Distribution]
    pilot: Pilot


def fit(
    data: ArrayLike,
    candidates: str | Sequence[str] | None = None,
    *,
    support: str | Interval | None = None,
    method: str = "npqmle",
    weighting: str = "auto",
    pilot: str = "adapted",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    bandwidth_exponent: float | None = None,
) -> Result:
    """Fit and weight the candidates.

    Parameters
    ----------
    data, candidates, support, method, weighting, pilot, kernel, bandwidth, bandwidth_exponent
        As in `npqmle.fit`, with candidates by name only. One that cannot be fitted is an error.
    """
    needs_bound = {name: family.positive for name, family in _FAMILIES.items()}
    needs_bound |= {"double_gamma": False, **_RESERVES}
    reserves = []
    names = [candidates] if isinstance(candidates, str) else candidates
    positive = names is None or sum(_choose(needs_bound, name, "family") for name in names) > 0
    x, (low, high) = _sample(data, "real" if support is None and not positive else support)
    if names is None:
        allowed = {True} if support == "positive" else {False, np.isfinite(low)}
        names = [name for name in _FAMILIES if needs_bound[name] in allowed]
        reserves = [name for name in _RESERVES if needs_bound[name] in allowed]
    elif positive and np.isinf(low):
        raise ValueError("a positive family needs a support with a lower bound")

    n, split = len(x), 0.0 if "double_gamma" in names else None
    options: dict[str, Any] = {"bandwidth": bandwidth, "bandwidth_exponent": bandwidth_exponent}
    smooth = kde(x, support=(low, high), pilot=pilot, kernel=kernel, split=split, **options)
    measures = {
        "npqmle": _Measure(smooth.nodes, smooth.masses, smooth.ends, smooth.median),
        "qmle": _Measure(x, np.full(n, 1 / n), (x[0], x[-1]), float(np.median(x))),
    }
    measure = _choose(measures, method, "method")
    with np.errstate(all="ignore"):
        fits = {name: _estimate(name, measure, low) for name in names}
        if reserves and _is_poor(fits.values(), measure, n, smooth if method == "npqmle" else None):
            for name in reserves:
                law = _estimate(name, measure, low)
                if 8 <= n * law.params["weight"] <= n - 8:
                    fits[name] = law
    exponent = _EXPONENTS[pilot] if bandwidth_exponent is None else bandwidth_exponent
    shares = weights(
        [law.logpdf(measure.nodes) for law in fits.values()],
        measure.masses,
        [len(law.params.keys() - {"threshold"}) for law in fits.values()],
        n,
        1.06 * n**-exponent if bandwidth is None else bandwidth / x.std(ddof=1),
        weighting,
        [law.heaviness for law in fits.values()],
        smooth.widths if method == "npqmle" else None,
    )
    cross_entropy = {name: -smooth.masses @ law.logpdf(smooth.nodes) for name, law in fits.items()}
    return Result(
        params={name: law.params for name, law in fits.items()},
        kl={name: float(value - smooth.entropy) for name, value in cross_entropy.items()},
        weights=dict(zip(fits, shares.tolist(), strict=True)),
        distributions=fits,
        pilot=smooth,
    )
