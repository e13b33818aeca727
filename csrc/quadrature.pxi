# One family on one measure: the cross-entropy -Σ m log f, with its exact derivatives.

cdef enum:
    BLOCK = 1024  # nodes summed at a time, so that the number of threads changes nothing


cdef struct Point:
    double theta[5]
    double value
    double gradient[5]
    double hessian[5][5]


cdef struct Problem:
    const Spec* spec
    Axis* axis
    int size
    double n
    double entropy  # in t, so that a value less this is KI
    bint smooth
    bint threaded
    bint anchored  # see Warp in formulas.pxi
    double below
    double above
    double lower[5]
    double upper[5]


cdef inline double to_theta(const Problem* p, int i, double coordinate) noexcept nogil:
    if p.spec.role[i] == LOCATION:
        return (coordinate - p.axis.centre) / p.axis.unit
    return coordinate - log(p.axis.unit) if is_scale(p.spec.role[i]) else coordinate


cdef inline double kappa_of(const Problem* p, double tau) noexcept nogil:
    return expm1(tau) / (p.above + p.below * exp(tau))


cdef inline double tau_of(const Problem* p, double kappa) noexcept nogil:
    return log1p(kappa * p.above) - log1p(-kappa * p.below)


cdef void to_coordinates(const Problem* p, const double* theta, double* out) noexcept nogil:
    cdef double kappa
    cdef int i
    memcpy(out, theta, p.size * sizeof(double))
    if p.anchored:
        kappa = kappa_of(p, theta[2])
        out[0] = expm1(kappa * theta[0]) / kappa if kappa else theta[0]
        out[1], out[2] = theta[1] + kappa * theta[0], kappa * exp(theta[1])
    for i in range(p.size):
        if p.spec.lower[i] == p.spec.upper[i]:
            out[i] = p.spec.lower[i]
        elif p.spec.role[i] == LOCATION:
            out[i] = p.axis.centre + p.axis.unit * out[i]
        elif is_scale(p.spec.role[i]):
            out[i] += log(p.axis.unit)


cdef double least_tau(const Problem* p, double scale) noexcept nogil:
    return tau_of(p, min(p.spec.lower[2] / scale, kappa_of(p, p.upper[2]) / 2))


cdef void anchor(Problem* p) noexcept nogil:
    """Bound τ so that the support covers the measure's ends, and ξ keeps its declared sign."""
    cdef Axis* axis = p.axis
    # The median may be the extreme itself, where most values are tied.
    p.above = max(axis.nodes[1], 1e-3 * (axis.ends[1] - axis.nodes[1]) + 1e-12)
    p.below = max(-axis.nodes[0], 1e-3 * (axis.nodes[0] - axis.ends[0]) + 1e-12)
    p.lower[2] = tau_of(p, -1 / (max(axis.ends[1], p.above) * (1 + 1e-9)))
    p.upper[2] = tau_of(p, 1 / (max(-axis.ends[0], p.below) * (1 + 1e-9)))
    if axis.kind == RATIO:
        p.below, p.upper[2] = 0, 200
    if isfinite(p.spec.lower[2]):
        p.lower[2] = least_tau(p, axis.sd)


cdef Problem pose(
    const Spec* spec, Axis* axis, const Measure* measure, bint threaded, bint may_anchor
) noexcept nogil:
    cdef Problem p
    cdef int i
    p.spec, p.axis, p.size, p.threaded = spec, axis, spec.size, threaded
    p.n, p.smooth, p.below, p.above = measure.facts[SIZE], measure.smooth, 0, 0
    p.entropy = measure.facts[ENTROPY] + axis.mean_log_slope
    for i in range(spec.size):
        p.lower[i], p.upper[i] = to_theta(&p, i, spec.lower[i]), to_theta(&p, i, spec.upper[i])
        if spec.role[i] == CORE_SCALE and p.lower[i] < p.upper[i]:
            p.lower[i] = log(axis.narrowest)
    p.anchored = may_anchor and is_warped(spec) and (
        (p.lower[0] < p.upper[0] or axis.kind == RATIO)
        and p.lower[1] < p.upper[1] and p.lower[2] < p.upper[2]
    )
    if p.anchored:
        anchor(&p)
    return p


cdef void sum_block(
    const Problem* p, const double* theta, Index start, double* sums, double* out, int n_scores
) noexcept nogil:
    cdef Axis* axis = p.axis
    cdef int i, parts = (p.size + 1) * (p.size + 2) // 2
    cdef Job job
    for i in range(parts):
        job.sum.part[i] = splat(0.0)
    job.theta, job.centre, job.unit, job.constant = theta, axis.centre, axis.unit, p.spec.constant
    job.anchored, job.below, job.above = p.anchored, p.below, p.above
    job.points, job.masses = &axis.t[start], &axis.mass[start]
    job.widths = job.sides = NULL
    if p.smooth:
        job.widths = &axis.width[start]
    if axis.kind == TWO_SIDED:
        job.sides = &axis.side[start]
    job.at, job.stop = -LANES, min(<Index>BLOCK, axis.size - start)
    job.out, job.stride, job.n_scores = out + start if out else out, axis.size + LANES, n_scores
    p.spec.formula(&job)
    for i in range(parts):
        sums[i] = total(job.sum.part[i])


cdef double clearance(const Problem* p, const double* theta) noexcept nogil:
    """Positive if the support covers the measure's ends, and 0 if it ends on one."""
    if p.anchored or not is_warped(p.spec):
        return 1
    return 1 + theta[2] * (p.axis.ends[theta[2] < 0] - theta[0]) / exp(theta[1])


cdef void evaluate(const Problem* p, Point* at, double* out=NULL, int n_scores=0) noexcept nogil:
    """Fill in a point from its theta. Where anything is not finite, its value is infinite."""
    cdef Index block, blocks = (p.axis.size + BLOCK - 1) // BLOCK
    cdef int i, j, part = 1 + p.size, parts = (p.size + 1) * (p.size + 2) // 2
    cdef double[21] sums
    cdef vector[double] partial
    cdef double check = 0
    if blocks == 1:
        sum_block(p, at.theta, 0, sums, out, n_scores)
    else:
        partial.resize(blocks * parts)
        for block in prange(blocks, num_threads=threads_for(p.threaded and blocks > 2)):
            sum_block(p, at.theta, block * BLOCK, &partial[block * parts], out, n_scores)
        memset(sums, 0, sizeof(sums))
        for block in range(blocks):
            for i in range(parts):
                sums[i] += partial[block * parts + i]
    for i in range(parts):
        check += sums[i]
    at.value = -sums[0] if isfinite(check) and clearance(p, at.theta) >= -1e-12 else INFINITY
    for i in range(p.size):
        at.gradient[i] = -sums[1 + i]
        for j in range(i + 1):
            at.hessian[i][j] = at.hessian[j][i] = -sums[part]
            part += 1


cdef double log_densities(const Problem* p, Point* at, double* out) noexcept nogil:
    """Write log f per unit of x at each node, and return the cross-entropy in x."""
    cdef vector[double] padded
    cdef Index i
    padded.resize(p.axis.size + LANES)
    evaluate(p, at, padded.data())
    for i in range(p.axis.size):
        out[i] = padded[i] + p.axis.log_slope[i]
    return at.value - p.axis.mean_log_slope


cdef Index nearest_node(Axis* axis, double t) noexcept nogil:
    cdef Index node, nearest = 0
    for node in range(axis.size):
        if fabs(axis.t[node] - t) < fabs(axis.t[nearest] - t):
            nearest = node
    return nearest


cdef bint raise_floors(Problem* p, double* theta) noexcept nogil:
    """Set the lower bounds that depend on theta; True if that moved it.

    A core scale stays above the node spacing at its location, and an anchored ξ at its own bound.
    """
    cdef bint moved = False
    cdef double least
    cdef int i
    for i in range(1, p.size):
        if p.spec.role[i] == CORE_SCALE and p.lower[i] < p.upper[i]:
            least = log(p.axis.width[nearest_node(p.axis, theta[i - 1])])
            if theta[i] < least - 1e-9:
                theta[i] = p.lower[i] = least
                moved = True
    if p.anchored and isfinite(p.spec.lower[2]):
        least = least_tau(p, exp(theta[1] + kappa_of(p, theta[2]) * theta[0]))
        if theta[2] <= max(p.lower[2], least) and fabs(theta[2] / least - 1) > 1e-6:
            theta[2] = p.lower[2] = least
            moved = True
    return moved


cdef int bounds_reached(const Problem* p, const double* theta) noexcept nogil:
    """Bit 2i is set where coordinate i is at its lower bound, and bit 2i + 1 at its upper."""
    cdef int i, bits = 0
    for i in range(p.size):
        if p.lower[i] < p.upper[i]:
            bits |= (theta[i] <= p.lower[i] + 1e-9) << 2 * i
            bits |= (theta[i] >= p.upper[i] - 1e-9) << 2 * i + 1
    if clearance(p, theta) < 1e-7:  # reported as the bound on τ that it would be if anchored
        bits |= 1 << 4 + (theta[2] > 0)
    return bits
