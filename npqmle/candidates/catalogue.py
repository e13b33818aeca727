"""The built-in families. docs/families.md gives their densities."""

from typing import Any

import numpy as np
from numpy import exp, expm1, inf, log, log1p, sqrt
from scipy import special

from npqmle._native import core
from npqmle.candidates import standard as std
from npqmle.candidates.definition import Definition, Shape
from npqmle.candidates.log_gamma import LogGamma

LINEAR, LOG, RATIO, LOGIT = core.LINEAR, core.LOG, core.RATIO, core.LOGIT
MOMENTS, QUARTILES, LOWEST, HIGHEST = core.MOMENTS, core.QUARTILES, core.LOWEST, core.HIGHEST
_GUMBEL = std.Flipped(std.GumbelMin())


def _location_scale(
    name: str, law: std.Standard, scipy: str, signature: str = "loc scale+", **rest: Any
) -> Definition:
    return Definition(
        name, signature, name, LINEAR,
        lambda loc, scale: (loc, log(scale)),
        lambda m, s: (m, exp(s)),
        lambda *_: law,
        (scipy, lambda loc, scale: (loc, scale)),
        **rest,
    )  # fmt: skip


def _log_location_scale(
    name: str, formula: str, law: std.Standard, scipy: str, **rest: Any
) -> Definition:
    return Definition(
        name, "shape+ scale+", formula, LOG,
        lambda shape, scale: (log(scale), -log(shape)),
        lambda m, s: (exp(-s), exp(m)),
        lambda *_: law,
        (scipy, lambda shape, scale: (shape, 0, scale)),
        **rest,
    )  # fmt: skip


def _scaled(name: str, law: std.Standard, scipy: str) -> Definition:
    return Definition(
        name, "scale+", name, RATIO,
        lambda scale: (0.0, log(scale)),
        lambda m, s: (exp(s),),
        lambda *_: law,
        (scipy, lambda scale: (0, scale)),
    )  # fmt: skip


def _scale_only(
    name: str, formula: str, law: std.Standard, scipy: str, sigma: float, ratio: float, **rest: Any
) -> Definition:
    """A log-location-scale family with its σ held, and its location `ratio` times the scale."""
    return Definition(
        name, "scale+", formula, LOG,
        lambda scale: (log(ratio * scale), log(sigma)),
        lambda m, s: (exp(m) / ratio,),
        lambda *_: law,
        (scipy, lambda scale: (0, scale)),
        **rest,
    )  # fmt: skip


def _warp(parameter: str, limit: str = "") -> dict[str, Any]:
    """A shape ξ that moves an end of the support; with a `limit` at ξ = 0 it stays positive."""
    shape = Shape(parameter, 1e-4 if limit else -inf, inf, limit, role=core.WARP)
    shares = (0, 0.5, 1) if limit else (0, -1, 1)
    return {"shapes": (shape,), "starts": tuple((MOMENTS, 0, 0, share) for share in shares)}


def _index(shape: Any) -> Any:
    """The tail index of a power tail with this ξ."""
    return 1 / np.maximum(shape, 1e-300)


def _skew_shift(alpha: Any) -> tuple[Any, Any]:
    """The standard skew Normal's mean and sd."""
    mean = std.SkewNormal(alpha).shift
    return mean, sqrt(1 - mean**2)


def _skew_normal_coordinates(shape: Any, loc: Any, scale: Any) -> tuple[Any, ...]:
    mean, sd = _skew_shift(shape)
    return loc + scale * mean, log(scale * sd), np.arcsinh(shape)


def _skew_normal_params(m: Any, s: Any, c: Any) -> tuple[Any, ...]:
    mean, sd = _skew_shift(np.sinh(c))
    return np.sinh(c), m - exp(s) / sd * mean, exp(s) / sd


def _johnson_coordinates(gamma: Any, delta: Any, loc: Any, scale: Any) -> tuple[Any, ...]:
    b = -gamma / delta
    return loc + scale * np.sinh(b), log(scale * np.cosh(b) / delta), 1 / delta, b


def _ex_gaussian_params(m: Any, s: Any, log_k: Any) -> tuple[Any, ...]:
    sigma = exp(s) / np.hypot(1, exp(log_k))
    return m - sigma * exp(log_k), sigma, sigma * exp(log_k)


def _pearson3(name: str, axis: int, **rest: Any) -> Definition:
    return Definition(
        name, "skew loc scale+", "pearson3", axis,
        lambda skew, loc, scale: (loc, log(scale), skew / 2),
        lambda m, s, xi: (2 * xi, m, exp(s)),
        lambda skew, *_: LogGamma(skew / 2),
        **_warp("skew"), **rest,
    )  # fmt: skip


def _burr(name: str, sign: int, limits: tuple[str, str], scipy: str, **rest: Any) -> Definition:
    return Definition(
        name, "c+ k+ scale+", "burr", LOG,
        lambda c, k, scale: (log(scale) - sign * log(k) / c, -log(c), log1p(1 / k)),
        lambda m, s, r: (exp(-s), 1 / expm1(r), exp(m - sign * exp(s) * log(expm1(r)))),
        lambda c, k, scale: std.Burr(k) if sign > 0 else std.Flipped(std.Burr(k)),
        (scipy, lambda c, k, scale: (c, k, 0, scale)),
        (Shape("k", log1p(1e-4), log1p(100), *limits),),
        (
            (MOMENTS, 0, -0.6, log(2)), (MOMENTS, 0.45 * sign, -0.25, 0.01),
            (MOMENTS, -0.85 * sign, -3, log(21)),
        ),
        constant=sign, **rest,
    )  # fmt: skip


def _standard_beta(a: Any, b: Any) -> std.Beta:
    """SciPy's betainc fails beyond 1e154, long after the standardised law has stopped changing."""
    a, b = np.minimum(a, 1e100), np.minimum(b, 1e100)
    return std.Beta(a, b, log(a / b), sqrt(1 / a + 1 / b))


def _beta_coordinates(a: Any, b: Any) -> tuple[Any, ...]:
    return log(a / b), log(1 / a + 1 / b) / 2


def _kumaraswamy_coordinates(a: Any, b: Any) -> tuple[Any, ...]:
    return std.Kumaraswamy(a, b, 0, 1).at_hazard(np.ones(())), -log(a)


def _mixture(name: str, component: Definition) -> Definition:
    splits = [(0, q) for q in (0.002, 0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97, 0.998)]
    bumps = [(0.1, 0.9), (0.25, 0.75), (0.1, 0.5), (0.5, 0.9)]
    bumps += [(q, q + 0.15) for q in (0.05, 0.2, 0.35, 0.5, 0.65, 0.8)]
    return Definition(
        name, "weight% mu1 sigma1+ mu2 sigma2+", "normal_mixture", component.axis,
        lambda w, mu1, s1, mu2, s2: (mu1, log(s1), mu2, log(s2), special.logit(w)),
        lambda m1, s1, m2, s2, odds: (special.expit(odds), m1, exp(s1), m2, exp(s2)),
        None,
        shapes=(
            Shape("mu2", -inf, inf, role=core.LOCATION),
            Shape("sigma2", -inf, inf, role=core.CORE_SCALE),
            Shape("weight", -25, 25, component.name, component.name),
        ),
        starts=tuple((core.TWO_PARTS, *part) for part in splits + bumps),
        scale_role=core.CORE_SCALE, slack=0.1, component=component,
    )  # fmt: skip


# fmt: off
_NORMAL = _location_scale("normal", std.Normal(), "norm", "mu sigma+", aliases=("gaussian",))
_LOGNORMAL = Definition(
    "lognormal", "mu sigma+", "normal", LOG, _NORMAL.to_coordinates, _NORMAL.to_params,
    _NORMAL.standard, ("lognorm", lambda mu, sigma: (sigma, 0, exp(mu))),
)
_GAMMA = Definition(
    "gamma", "shape+ scale+", "gamma", LOG,
    lambda shape, scale: (log(shape * scale), -log(shape) / 2),
    lambda m, s: (exp(-2 * s), exp(m + 2 * s)),
    lambda shape, scale: LogGamma(1 / sqrt(shape)),
    ("gamma", lambda shape, scale: (shape, 0, scale)),
    constant=1,
)
_DF = Shape("df", 1e-4, 5, "normal", "")

_DEFINITIONS = (
    # On the real line
    _NORMAL,
    _location_scale("logistic", std.Logistic(), "logistic", starts=((MOMENTS, 0, -0.6),)),
    _location_scale("laplace", std.Laplace(), "laplace", starts=((QUARTILES, 0, 0),)),
    _location_scale("gumbel", _GUMBEL, "gumbel_r", starts=((MOMENTS, -0.45, -0.15),)),
    _location_scale("gumbel_min", std.GumbelMin(), "gumbel_l", starts=((MOMENTS, 0.45, -0.15),)),
    Definition(
        "student_t", "df+ loc scale+", "student_t", LINEAR,
        lambda df, loc, scale: (loc, log(scale), 1 / df),
        lambda m, s, r: (1 / r, m, exp(s)),
        lambda df, *_: std.Student(df),
        ("t", lambda df, loc, scale: (df, loc, scale)),
        (_DF,), ((MOMENTS, 0, -0.05, 0.05), (QUARTILES, 0, -0.3, 0.6), (core.DENSEST, 0, 0, 1.5)),
        lambda df, *_: (df, df), core.CORE_SCALE,
    ),
    Definition(
        "gev", "shape loc scale+", "gev", LINEAR,
        lambda shape, loc, scale: (loc, log(scale), shape),
        lambda m, s, xi: (xi, m, exp(s)),
        lambda *_: _GUMBEL,
        ("genextreme", lambda shape, loc, scale: (-shape, loc, scale)),
        _warp("shape")["shapes"], tuple((MOMENTS, -0.45, -0.15, share) for share in (0, -1, 1)),
        lambda shape, *_: (inf, _index(shape)),
    ),
    Definition(
        "skew_normal", "shape loc scale+", "skew_normal", LINEAR,
        _skew_normal_coordinates, _skew_normal_params,
        lambda shape, *_: std.SkewNormal(shape),
        ("skewnorm", lambda shape, loc, scale: (shape, loc, scale)),
        (Shape("shape", -np.arcsinh(200), np.arcsinh(200), "half_normal", "half_normal"),),
        tuple((MOMENTS, 0, 0, c) for c in (1.2, -1.2)),
    ),
    Definition(
        "cauchy", "loc scale+", "student_t", LINEAR,
        lambda loc, scale: (loc, log(scale), 1.0),
        lambda m, s, r: (m, exp(s)),
        lambda *_: std.Cauchy(),
        ("cauchy", lambda loc, scale: (loc, scale)),
        (_DF,), ((QUARTILES, 0, -0.4, 1),), lambda *_: (1.0, 1.0), core.CORE_SCALE,
    ),
    _pearson3("pearson3", LINEAR, scipy=("pearson3", lambda *params: params)),
    Definition(
        "weibull3", "shape+ loc scale+", "weibull3", LINEAR,
        lambda shape, loc, scale: (loc + scale, log(scale / shape), 1 / shape),
        lambda m, s, xi: (1 / xi, m - exp(s) / xi, exp(s) / xi),
        lambda *_: std.GumbelMin(),
        ("weibull_min", lambda *params: params),
        **_warp("shape", "gumbel_min"),
    ),
    Definition(
        "lognormal3", "mu sigma+ loc", "lognormal3", LINEAR,
        lambda mu, sigma, loc: (loc + exp(mu), mu + log(sigma), sigma),
        lambda m, s, xi: (s - log(xi), xi, m - exp(s) / xi),
        lambda *_: std.Normal(),
        ("lognorm", lambda mu, sigma, loc: (sigma, loc, exp(mu))),
        **_warp("sigma", "normal"),
    ),
    Definition(
        "generalized_logistic", "shape loc scale+", "generalized_logistic", LINEAR,
        lambda shape, loc, scale: (loc, log(scale), shape),
        lambda m, s, xi: (xi, m, exp(s)),
        lambda *_: std.Logistic(),
        tails=lambda shape, *_: (_index(-shape), _index(shape)), **_warp("shape"),
    ),
    Definition(
        "generalized_normal", "shape+ loc scale+", "generalized_normal", LINEAR,
        lambda shape, loc, scale: (loc, log(scale) - log(shape) / shape, 1 / shape),
        lambda m, s, r: (1 / r, m, exp(s - r * log(r))),
        lambda shape, *_: std.Power(1 / shape),
        ("gennorm", lambda *params: params),
        (Shape("shape", 0.02, 5, "uniform", ""),),
        (
            (MOMENTS, 0, 0, 0.5), (QUARTILES, 0, 0, 1.2), (MOMENTS, 0, 0.5, 0.1),
            *((core.BESIDE, way * nodes, 0, 1) for nodes in (1, 2, 3, 6, 15) for way in (-1, 1)),
        ),
        scale_role=core.CORE_SCALE,
    ),
    Definition(
        "johnson_su", "gamma delta+ loc scale+", "johnson_su", LINEAR,
        _johnson_coordinates,
        lambda m, s, a, b: (-b / a, 1 / a, m - exp(s) * np.tanh(b) / a, exp(s) / (a * np.cosh(b))),
        lambda gamma, delta, *_: std.Johnson(1 / delta, -gamma / delta),
        ("johnsonsu", lambda *params: params),
        (
            Shape("delta", 0.01, 4, "normal", ""),
            Shape("gamma/delta", -6, 6, "lognormal3", "lognormal3"),
        ),
        (
            (QUARTILES, 0, -0.1, 0.8, 0), (MOMENTS, -0.1, -0.1, 0.25, 1.5),
            (MOMENTS, 0.1, -0.1, 0.25, -1.5),
        ),
        scale_role=core.CORE_SCALE,
    ),
    Definition(
        "ex_gaussian", "mu sigma+ tau+", "ex_gaussian", LINEAR,
        lambda mu, sigma, tau: (mu + tau, log(np.hypot(sigma, tau)), log(tau / sigma)),
        _ex_gaussian_params,
        lambda mu, sigma, tau: std.ExGaussian(tau / sigma),
        ("exponnorm", lambda mu, sigma, tau: (tau / sigma, mu, sigma)),
        (Shape("tau/sigma", log(0.01), log(200), "normal", "exponential"),),
        ((MOMENTS, 0, 0, -0.7), (MOMENTS, 0, 0, 0.8), (LOWEST, 1, 0, 4)),
    ),
    Definition(
        "skew_t", "df+ skew+ loc scale+", "skew_t", LINEAR,
        lambda df, skew, loc, scale: (loc, log(scale * np.cosh(log(skew))), 1 / df, log(skew)),
        lambda m, s, r, g: (1 / r, exp(g), m, exp(s) / np.cosh(g)),
        lambda df, skew, *_: std.TwoPiece(std.Student(df), skew, 2 / (skew + 1 / skew)),
        None,
        (
            _DF._replace(at_lower="a two-piece normal"),
            Shape("skew", -log(20), log(20), "a half t", "a half t"),
        ),
        (
            (MOMENTS, 0, -0.05, 0.05, 0), (QUARTILES, 0, -0.3, 0.6, 0),
            (QUARTILES, -0.9, -0.25, 0.2, 0.9), (QUARTILES, 0.9, -0.25, 0.2, -0.9),
            (LOWEST, 0, -0.8, 0.4, 3), (HIGHEST, 0, -0.8, 0.4, -3),
        ),
        lambda df, *_: (df, df), core.CORE_SCALE, slack=0.5,
    ),
    Definition(
        "asymmetric_laplace", "kappa+ loc scale+", "asymmetric_laplace", LINEAR,
        lambda kappa, loc, scale: (loc, log(scale), log(kappa)),
        lambda m, s, k: (exp(k), m, exp(s)),
        lambda kappa, *_: std.TwoPiece(std.Laplace(), 1 / kappa),
        ("laplace_asymmetric", lambda *params: params),
        (Shape("kappa", -log(30), log(30), "exponential", "exponential"),),
        ((core.BEST_KINK,), (QUARTILES, 0, 0, 0)),
    ),
    _mixture("normal_mixture", _NORMAL),
    Definition(
        "double_gamma", "p_below% shape_below+ scale_below+ shape_above+ scale_above+",
        "double_gamma", core.TWO_SIDED,
        lambda p, k1, s1, k2, s2: (
            *_GAMMA.to_coordinates(k1, s1), *_GAMMA.to_coordinates(k2, s2), special.logit(p)
        ),
        lambda m1, s1, m2, s2, odds: (
            special.expit(odds), *_GAMMA.to_params(m1, s1), *_GAMMA.to_params(m2, s2)
        ),
        None,
        shapes=(
            Shape("scale_above", -inf, inf, role=core.LOCATION),
            Shape("shape_above", -inf, inf, role=core.LOG_SCALE),
            Shape("p_below", -25, 25, "gamma", "gamma"),
        ),
        starts=((core.TWO_SIDES,),), component=_GAMMA, has_threshold=True,
    ),
    # On a half-line
    _LOGNORMAL,
    _GAMMA,
    _log_location_scale(
        "weibull", "gumbel_min", std.GumbelMin(), "weibull_min", starts=((MOMENTS, 0.45, -0.2),)
    ),
    _log_location_scale(
        "loglogistic", "logistic", std.Logistic(), "fisk",
        starts=((MOMENTS, 0, -0.6),), tails=lambda shape, scale: (inf, shape),
    ),
    _log_location_scale(
        "frechet", "gumbel", _GUMBEL, "invweibull",
        starts=((MOMENTS, -0.45, -0.1),), tails=lambda shape, scale: (inf, shape),
    ),
    _scaled("exponential", std.Exponential(), "expon"),
    _scale_only("rayleigh", "gumbel_min", std.GumbelMin(), "rayleigh", 0.5, sqrt(2)),
    _scaled("half_normal", std.HalfNormal(), "halfnorm"),
    _scale_only(
        "maxwell", "gamma", LogGamma(sqrt(2 / 3)), "maxwell", sqrt(1 / 6), sqrt(3), constant=2
    ),
    Definition(
        "nakagami", "shape+ scale+", "gamma", LOG,
        lambda shape, scale: (log(scale), -log(4 * shape) / 2),
        lambda m, s: (exp(-2 * s) / 4, exp(m)),
        _GAMMA.standard, ("nakagami", lambda shape, scale: (shape, 0, scale)), constant=2,
    ),
    Definition(
        "inverse_gamma", "shape+ scale+", "gamma", LOG,
        lambda shape, scale: (log(scale / shape), -log(shape) / 2),
        lambda m, s: (exp(-2 * s), exp(m - 2 * s)),
        lambda shape, scale: LogGamma(-1 / sqrt(shape)),
        ("invgamma", lambda shape, scale: (shape, 0, scale)),
        tails=lambda shape, scale: (inf, shape), constant=-1,
    ),
    Definition(
        "inverse_gaussian", "mean+ shape+", "sinh_normal", LOG,
        lambda mean, shape: (log(mean), log(mean / shape) / 2),
        lambda m, s: (exp(m), exp(m - 2 * s)),
        lambda mean, shape: std.InverseGaussian(sqrt(mean / shape)),
        ("invgauss", lambda mean, shape: (mean / shape, 0, shape)),
    ),
    Definition(
        "birnbaum_saunders", "shape+ scale+", "sinh_normal", LOG,
        lambda shape, scale: (log(scale), log(shape)),
        lambda m, s: (exp(s), exp(m)),
        lambda shape, scale: std.SinhNormal(shape),
        ("fatiguelife", lambda shape, scale: (shape, 0, scale)), constant=1,
    ),
    Definition(
        "gompertz", "shape+ scale+", "gompertz", RATIO,
        lambda shape, scale: (0.0, log(scale * log1p(1 / shape)), log1p(log1p(1 / shape))),
        lambda m, s, b: (1 / expm1(expm1(b)), exp(s) / expm1(b)),
        lambda shape, scale: std.Gompertz(log1p(1 / shape)),
        ("gompertz", lambda shape, scale: (shape, 0, scale)),
        (Shape("shape", log1p(log1p(1e-4)), log1p(600), "exponential", "gumbel_min"),),
        ((MOMENTS, 0, 0, 0.01), (MOMENTS, 0, 0.1, 1.2)),
    ),
    Definition(
        "lomax", "shape+ scale+", "generalized_pareto", RATIO,
        lambda shape, scale: (0.0, log(scale / shape), 1 / shape),
        lambda m, s, xi: (1 / xi, exp(s) / xi),
        lambda *_: std.Exponential(),
        ("lomax", lambda shape, scale: (shape, 0, scale)),
        (Shape("shape", 1e-4, inf, "exponential", "", core.WARP),),
        ((MOMENTS, 0, 0, 0), (MOMENTS, 0, 0, 0.02)),
        lambda shape, scale: (inf, shape),
    ),
    Definition(
        "generalized_pareto", "shape scale+", "generalized_pareto", RATIO,
        lambda shape, scale: (0.0, log(scale), shape),
        lambda m, s, xi: (xi, exp(s)),
        lambda *_: std.Exponential(),
        ("genpareto", lambda shape, scale: (shape, 0, scale)),
        _warp("shape")["shapes"], tuple((MOMENTS, 0, 0, share) for share in (0, -1, 0.02)),
        lambda shape, scale: (inf, _index(shape)), has_threshold=True,
    ),
    _burr("burr12", 1, ("weibull", "pareto"), "burr12", tails=lambda c, k, _: (inf, c * k)),
    _burr("dagum", -1, ("frechet", "a power law"), "burr", tails=lambda c, *_: (inf, c)),
    Definition(
        "generalized_gamma", "mu sigma+ q", "generalized_gamma", LOG,
        lambda mu, sigma, q: (mu, log(sigma), q),
        lambda m, s, q: (m, exp(s), q),
        lambda mu, sigma, q: LogGamma(q),
        (
            "gengamma",
            lambda mu, sigma, q: (q**-2.0, q / sigma, 0, exp(mu + sigma / q * log(q * q))),
        ),
        (Shape("q", -10, 10, "pareto", "a power law"),),
        ((MOMENTS, 0, 0, 0), (MOMENTS, 0.9, -1.1, 3), (MOMENTS, -0.9, -1.1, -3)),
        lambda mu, sigma, q: (inf, _index(-sigma * q)),
    ),
    _pearson3("log_pearson3", LOG, tails=lambda skew, loc, scale: (inf, _index(skew * scale / 2))),
    _mixture("lognormal_mixture", _LOGNORMAL),
    # Between two bounds
    Definition(
        "beta", "a+ b+", "beta", LOGIT, _beta_coordinates,
        lambda m, s: ((1 + exp(m)) * exp(-2 * s), (1 + exp(-m)) * exp(-2 * s)),
        _standard_beta,
        ("beta", lambda a, b: (a, b, 0, 1)), least_log_scale=log(1e-4),
    ),
    Definition(
        "kumaraswamy", "a+ b+", "kumaraswamy", LOGIT, _kumaraswamy_coordinates,
        lambda m, s: (exp(-s), 1 / std.Kumaraswamy(exp(-s), 1, 0, 1).hazard(m)),
        lambda a, b: std.Kumaraswamy(a, b, _kumaraswamy_coordinates(a, b)[0], 1 / a),
        starts=((MOMENTS, 0.3, -0.7), (MOMENTS, 0.3, -3)),
    ),
    Definition(
        "logit_normal", "mu sigma+", "normal", LOGIT, _NORMAL.to_coordinates, _NORMAL.to_params,
        _NORMAL.standard,
    ),
)
# fmt: on

CATALOGUE = {definition.name: definition for definition in _DEFINITIONS}
