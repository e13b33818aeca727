# Each family's log-density in t, the standardised value on the family's axis (x, log x, ...).
#
# theta is a location, a log scale, then shapes. Shapes are chosen so that a limiting family lies
# at a finite theta; npqmle/candidates/catalogue.py turns them into the textbook parameters.

cdef struct Job:
    Sum sum
    Pack t  # the current nodes
    Pack width  # of their cells, as far as a kink may be blunted over them
    Pack side  # -1 below a split, +1 above
    const double* theta
    double centre  # the axis value is centre + unit * t
    double unit
    double constant  # picks a member of a formula that serves several families
    bint anchored  # see Warp
    double below  # distance from t = 0 down to the lowest node
    double above
    const double* points
    const double* masses
    const double* widths
    const double* sides
    Index at
    Index stop
    double* out  # receives the log-densities and, `stride` apart, `n_scores` derivatives
    Index stride
    int n_scores


ctypedef void (*Formula)(Job*) noexcept nogil
ctypedef Jet1 (*Standard)(Jet1) noexcept nogil


cdef inline bint advance(Job* q) noexcept nogil:
    """Move on to the next pack of nodes."""
    cdef int i
    if q.out and q.at >= 0:
        for i in range(1 + q.n_scores):
            store(q.out + i * q.stride + q.at, q.sum.latest[i])
    q.at += LANES
    if q.at >= q.stop:
        return False
    q.t, q.sum.weight = load(q.points + q.at), load(q.masses + q.at)
    q.width = load(q.widths + q.at) if q.widths else splat(1e-9)
    if q.sides:
        q.side = load(q.sides + q.at)
    return True


cdef inline Jet1 standard_normal(Jet1 z) noexcept nogil:
    return -0.5 * square(z) - LOG_ROOT_2PI


cdef inline Jet1 standard_logistic(Jet1 z) noexcept nogil:
    return z - 2.0 * softplus(z)


cdef inline Jet1 standard_gumbel(Jet1 z) noexcept nogil:
    return -z - vexp(-z)


cdef inline Jet1 standard_gumbel_min(Jet1 z) noexcept nogil:
    return z - vexp(z)


cdef inline Jet1 standard_exponential(Jet1 z) noexcept nogil:
    return -z


cdef inline void location_scale(Job* q, Standard standard) noexcept nogil:
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), rate = vexp(-log_scale)
    while advance(q):
        q.sum.add(apply(standard, (q.t - loc) * rate) - log_scale)


cdef void normal(Job* q) noexcept nogil:
    location_scale(q, standard_normal)


cdef void logistic(Job* q) noexcept nogil:
    location_scale(q, standard_logistic)


cdef void gumbel(Job* q) noexcept nogil:
    location_scale(q, standard_gumbel)


cdef void gumbel_min(Job* q) noexcept nogil:
    location_scale(q, standard_gumbel_min)


cdef void exponential(Job* q) noexcept nogil:
    location_scale(q, standard_exponential)


cdef inline Jet1 standard_half_normal(Jet1 z) noexcept nogil:
    return standard_normal(z) + LOG_2


cdef void half_normal(Job* q) noexcept nogil:
    location_scale(q, standard_half_normal)


cdef void laplace(Job* q) noexcept nogil:
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), rate = vexp(-log_scale)
    while advance(q):
        q.sum.add(
            -LOG_2 - log_scale - apply(blunt_unbiased, (q.t - loc) / q.width) * q.width * rate
        )


cdef void asymmetric_laplace(Job* q) noexcept nogil:
    """Shape: log κ."""
    cdef Jet3 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1)
    cdef Jet3 log_kappa = variable(q.theta, 2)
    cdef Jet3 right = vexp(log_kappa - log_scale), left = vexp(-log_kappa - log_scale)
    cdef Jet3 peak = -2.0 * log_scale - vlog(left + right), gap, bend, size
    while advance(q):
        gap = (q.t - loc) / q.width
        bend = (right + left) * q.width
        size = apply(blunt, gap)
        # The unbiased form dips below |gap|, which a side steeper than the grid would exploit.
        size = size + (apply(blunt_unbiased, gap) - size) / (1.0 + square(bend))
        q.sum.add(peak - 0.5 * (size * bend + gap * q.width * (right - left)))


cdef void generalized_normal(Job* q) noexcept nogil:
    """exp(-r |z|^(1/r)). Shape: r, the reciprocal of the power."""
    cdef Jet3 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1)
    cdef Jet3 r = variable(q.theta, 2), power = 1.0 / r, log_gap
    cdef Jet3 peak = r - 0.5 * vlog(r) - apply(stirling, power) - LOG_ROOT_2PI - LOG_2 - log_scale
    while advance(q):
        log_gap = vlog(apply(blunt_unbiased, (q.t - loc) / q.width) * q.width)
        q.sum.add(peak - r * vexp(power * (log_gap - log_scale)))


cdef inline Jet1 student_peak(Jet1 r) noexcept nogil:
    return 0.5 * log1p_ratio(r) - 0.5 + stirling(2.0 * r / (1.0 + r)) - stirling(2.0 * r) - (
        LOG_ROOT_2PI
    )


cdef void student_t(Job* q) noexcept nogil:
    """Shape: 1 / df."""
    cdef Jet3 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1)
    cdef Jet3 r = variable(q.theta, 2), peak = apply(student_peak, r) - log_scale
    cdef Jet3 rate = r * vexp(-2.0 * log_scale), power = 0.5 + 0.5 / r
    while advance(q):
        q.sum.add(peak - power * vlog1p(square(q.t - loc) * rate))


cdef void skew_t(Job* q) noexcept nogil:
    """Student's t, γ² times wider on the right, by its mean width. Shapes: 1 / df, log γ."""
    cdef Jet4 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1)
    cdef Jet4 r = variable(q.theta, 2), skew = variable(q.theta, 3), power = 0.5 + 0.5 / r, gap
    cdef Jet4 peak = apply(student_peak, r) - log_scale
    cdef Jet4 left = r * vexp(2.0 * (apply(softplus, 2.0 * skew) - LOG_2 - log_scale))
    cdef Jet4 right = left * vexp(-4.0 * skew)
    while advance(q):
        gap = q.t - loc
        q.sum.add(peak - power * vlog1p(square(gap) * if_below(gap, 0.0, left, right)))


cdef void skew_normal(Job* q) noexcept nogil:
    """By mean and sd, which stay apart from the shape near 0. Shape: asinh α."""
    cdef Jet3 mean = variable(q.theta, 0), log_sd = variable(q.theta, 1)
    cdef Jet3 shape = variable(q.theta, 2), grown = vexp(shape), z
    cdef Jet3 alpha = 0.5 * (grown - 1.0 / grown)
    cdef Jet3 shift = 0.7978845608028654 * alpha / (grown - alpha)
    cdef Jet3 log_rate = 0.5 * vlog1p(-square(shift)) - log_sd, rate = vexp(log_rate)
    while advance(q):
        z = (q.t - mean) * rate + shift
        q.sum.add(LOG_2 + log_rate + apply(standard_normal, z) + apply(log_normal_cdf, alpha * z))


cdef void ex_gaussian(Job* q) noexcept nogil:
    """By mean and sd. Shape: log(τ / σ)."""
    cdef Jet3 mean = variable(q.theta, 0), log_sd = variable(q.theta, 1)
    cdef Jet3 log_k = variable(q.theta, 2), k = vexp(log_k), decay = vexp(-log_k), z
    cdef Jet3 log_rate = 0.5 * vlog1p(square(k)) - log_sd, rate = vexp(log_rate)
    cdef Jet3 level = log_rate - log_k + 0.5 * square(decay)
    while advance(q):
        z = (q.t - mean) * rate + k
        q.sum.add(level - z * decay + apply(log_normal_cdf, z - decay))


cdef void johnson_su(Job* q) noexcept nogil:
    """z = (sinh(a w + b) - sinh b) / (a cosh b) for a Normal w. Shapes: a, b."""
    cdef Jet4 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1)
    cdef Jet4 a = variable(q.theta, 2), b = variable(q.theta, 3), per_a = 1.0 / a, y
    cdef Jet4 cosh_b = 0.5 * (vexp(b) + vexp(-b)), sinh_b = vexp(b) - cosh_b
    cdef Jet4 rate = a * cosh_b * vexp(-log_scale), level = vlog(cosh_b) - log_scale
    while advance(q):
        y = sinh_b + (q.t - loc) * rate
        q.sum.add(
            level + apply(standard_normal, (apply(arcsinh, y) - b) * per_a)
            - 0.5 * vlog1p(square(y))
        )


# Prentice's log-gamma law, -z² exp_remainder(Q z) + log_gamma_peak(Q), is Normal at Q = 0.
cdef inline Jet1 log_gamma_peak(Jet1 shape) noexcept nogil:
    return -stirling(square(shape)) - LOG_ROOT_2PI


cdef void gamma(Job* q) noexcept nogil:
    """Q is `constant` times the scale: 1 for the Gamma, -1 for its inverse, 2 for Nakagami's."""
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), gap
    cdef double tie = q.constant * q.unit
    cdef Jet2 peak = apply(log_gamma_peak, tie * vexp(log_scale)) - log_scale
    cdef Jet2 precision = vexp(-2.0 * log_scale)
    while advance(q):
        gap = q.t - loc
        q.sum.add(peak - square(gap) * apply(exp_remainder, tie * gap) * precision)


cdef void generalized_gamma(Job* q) noexcept nogil:
    """Shape: Q."""
    cdef Jet3 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), z
    cdef Jet3 shape = variable(q.theta, 2), rate = vexp(-log_scale)
    cdef Jet3 peak = apply(log_gamma_peak, shape) - log_scale
    while advance(q):
        z = (q.t - loc) * rate
        q.sum.add(peak - square(z) * apply(exp_remainder, shape * z))


cdef void sinh_normal(Job* q) noexcept nogil:
    """2 sinh(v / 2) is Normal: Birnbaum-Saunders, or tilted, the inverse Gaussian (constant 0)."""
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), v, level
    cdef Jet2 precision = vexp(-2.0 * log_scale) * (0.5 / (q.unit * q.unit))
    while advance(q):
        v = (q.t - loc) * q.unit
        level = -0.5 * v - log_scale - LOG_ROOT_2PI
        if q.constant:
            level = level + apply(softplus, v) - LOG_2
        q.sum.add(level + vexpm1(v) * vexpm1(-v) * precision)


cdef void burr(Job* q) noexcept nogil:
    """Survival (1 + ρ exp z)^(-1/ρ), mirrored for Dagum's by constant -1. Shape: log(1 + ρ)."""
    cdef Jet3 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), z
    cdef Jet3 shape = variable(q.theta, 2), rho = vexpm1(shape), log_rho = vlog(rho)
    cdef Jet3 rate = q.constant * vexp(-log_scale), power = 1.0 + 1.0 / rho
    while advance(q):
        z = (q.t - loc) * rate
        q.sum.add(z - log_scale - power * apply(softplus, z + log_rho))


cdef void gompertz(Job* q) noexcept nogil:
    """Cumulative hazard expm1(β z) / expm1(β). Shape: log(1 + β)."""
    cdef Jet3 log_scale = variable(q.theta, 1), shape = variable(q.theta, 2), growth
    cdef Jet3 beta = vexpm1(shape), rate = beta * vexp(-log_scale), share = -1.0 / vexpm1(-beta)
    cdef Jet3 level = vlog(beta * share) - log_scale
    while advance(q):
        growth = q.t * rate
        q.sum.add(level + growth - beta + vexp(growth - beta) * vexpm1(-growth) * share)


cdef void beta(Job* q) noexcept nogil:
    """In logits, with a = (1 + exp m) / σ² and b = (1 + exp -m) / σ²."""
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), u
    cdef Jet2 m = q.centre + q.unit * loc, precision = vexp(-2.0 * log_scale) / (q.unit * q.unit)
    cdef Jet2 a = (1.0 + vexp(m)) * precision, b = (1.0 + vexp(-m)) * precision
    cdef Jet2 up = apply(softplus, m), down = apply(softplus, -m)
    cdef Jet2 peak = (
        apply(stirling, 1.0 / (a + b)) - apply(stirling, 1.0 / a) - apply(stirling, 1.0 / b)
        - log_scale - LOG_ROOT_2PI
    )
    while advance(q):
        u = q.centre + q.unit * q.t
        q.sum.add(peak + a * (down - apply(softplus, -u)) + b * (up - apply(softplus, u)))


cdef void kumaraswamy(Job* q) noexcept nogil:
    """In logits, with a = 1 / σ and survival 1/e at the location."""
    cdef Jet2 loc = variable(q.theta, 0), log_scale = variable(q.theta, 1), u, log_power, hazard
    cdef Jet2 a = vexp(-log_scale) / q.unit
    cdef Jet2 log_b = -apply(log_hazard, -a * apply(softplus, -q.centre - q.unit * loc))
    while advance(q):
        u = q.centre + q.unit * q.t
        log_power = -a * apply(softplus, -u)
        hazard = apply(log_hazard, log_power)
        q.sum.add(
            log_b - log_scale + log_power - apply(softplus, u) - vexp(hazard + log_b) + vexp(hazard)
        )


cdef struct Warp:
    # A standard law in w = (log1p(κ (t - origin)) / κ - loc) / scale, whose support ends where the
    # logarithm does; ξ = κ scale. Plainly, theta is (origin, log scale, ξ) and loc is 0. Anchored,
    # it is (loc, log scale, τ) with origin 0: the support ends on the lowest node as τ → ∞ and on
    # the highest as τ → -∞, so covering the data is a bound on τ alone.
    Jet3 origin
    Jet3 loc
    Jet3 log_scale
    Jet3 rate
    Jet3 kappa


cdef inline Warp warp_of(Job* q) noexcept nogil:
    cdef Warp warp
    cdef Jet3 position = variable(q.theta, 0), shape = variable(q.theta, 2)
    warp.log_scale = variable(q.theta, 1)
    warp.rate = vexp(-warp.log_scale)
    if q.anchored:
        warp.origin = 0.0
        warp.loc = position
        warp.kappa = vexpm1(shape) / (q.above + q.below * vexp(shape))
    else:
        warp.origin = position
        warp.loc = 0.0
        warp.kappa = shape * warp.rate
    return warp


cdef inline Jet3 unwarp(Job* q, Warp* warp, Jet3* log_slope) noexcept nogil:
    """w at the current nodes, and log dw/dt."""
    cdef Jet3 gap = q.t - warp.origin, straight = gap * apply(log1p_ratio, warp.kappa * gap)
    log_slope[0] = -warp.log_scale - warp.kappa * straight
    return (straight - warp.loc) * warp.rate


cdef inline void warped(Job* q, Standard standard) noexcept nogil:
    cdef Warp warp = warp_of(q)
    cdef Jet3 w, log_slope
    while advance(q):
        w = unwarp(q, &warp, &log_slope)
        q.sum.add(apply(standard, w) + log_slope)


cdef void gev(Job* q) noexcept nogil:
    warped(q, standard_gumbel)


cdef void weibull3(Job* q) noexcept nogil:
    warped(q, standard_gumbel_min)


cdef void lognormal3(Job* q) noexcept nogil:
    warped(q, standard_normal)


cdef void generalized_logistic(Job* q) noexcept nogil:
    warped(q, standard_logistic)


cdef void generalized_pareto(Job* q) noexcept nogil:
    warped(q, standard_exponential)


cdef void pearson3(Job* q) noexcept nogil:
    """The warped log-gamma law with Q = ξ."""
    cdef Warp warp = warp_of(q)
    cdef Jet3 shape = warp.kappa / warp.rate, peak = apply(log_gamma_peak, shape), w, log_slope
    while advance(q):
        w = unwarp(q, &warp, &log_slope)
        q.sum.add(peak + log_slope - square(w) * apply(exp_remainder, shape * w))


cdef struct Component:
    Jet5 loc
    Jet5 log_scale
    Jet5 rate
    Jet5 level  # log(weight / scale)


cdef inline Component component_of(Job* q, int which) noexcept nogil:
    """theta is two locations and log scales, then the logit of the first weight."""
    cdef Component part
    cdef Jet5 odds = variable(q.theta, 4)
    part.loc = variable(q.theta, 2 * which)
    part.log_scale = variable(q.theta, 2 * which + 1)
    part.rate = vexp(-part.log_scale)
    part.level = -apply(softplus, odds if which else -odds) - part.log_scale
    return part


cdef void normal_mixture(Job* q) noexcept nogil:
    cdef Component one = component_of(q, 0), two = component_of(q, 1)
    cdef Jet5 a, b
    while advance(q):
        a = one.level + apply(standard_normal, (q.t - one.loc) * one.rate)
        b = two.level + apply(standard_normal, (q.t - two.loc) * two.rate)
        q.sum.add(if_below(a - b, 0.0, b, a) + apply(softplus, -magnitude(a - b)))


cdef void double_gamma(Job* q) noexcept nogil:
    """One Gamma a side, in the log of the distance from the split."""
    cdef Component one = component_of(q, 0), two = component_of(q, 1)
    cdef Jet5 left = one.level + apply(log_gamma_peak, q.unit / one.rate), gap
    cdef Jet5 right = two.level + apply(log_gamma_peak, q.unit / two.rate)
    while advance(q):
        gap = q.t - if_below(q.side, 0.0, one.loc, two.loc)
        q.sum.add(
            if_below(q.side, 0.0, left, right) - apply(exp_remainder, q.unit * gap)
            * square(gap * if_below(q.side, 0.0, one.rate, two.rate))
        )


cdef dict FORMULAS = {
    "asymmetric_laplace": <size_t>&asymmetric_laplace,
    "beta": <size_t>&beta,
    "burr": <size_t>&burr,
    "double_gamma": <size_t>&double_gamma,
    "ex_gaussian": <size_t>&ex_gaussian,
    "exponential": <size_t>&exponential,
    "gamma": <size_t>&gamma,
    "generalized_gamma": <size_t>&generalized_gamma,
    "generalized_logistic": <size_t>&generalized_logistic,
    "generalized_normal": <size_t>&generalized_normal,
    "generalized_pareto": <size_t>&generalized_pareto,
    "gev": <size_t>&gev,
    "gompertz": <size_t>&gompertz,
    "gumbel": <size_t>&gumbel,
    "gumbel_min": <size_t>&gumbel_min,
    "half_normal": <size_t>&half_normal,
    "johnson_su": <size_t>&johnson_su,
    "kumaraswamy": <size_t>&kumaraswamy,
    "laplace": <size_t>&laplace,
    "logistic": <size_t>&logistic,
    "lognormal3": <size_t>&lognormal3,
    "normal": <size_t>&normal,
    "normal_mixture": <size_t>&normal_mixture,
    "pearson3": <size_t>&pearson3,
    "sinh_normal": <size_t>&sinh_normal,
    "skew_normal": <size_t>&skew_normal,
    "skew_t": <size_t>&skew_t,
    "student_t": <size_t>&student_t,
    "weibull3": <size_t>&weibull3,
}
