# Starting points: a family declares them relative to statistics of the measure.

cdef void warped_moments(const Problem* p, double tau, double* mean, double* sd) noexcept nogil:
    cdef Axis* axis = p.axis
    cdef double kappa = kappa_of(p, tau)
    cdef vector[double] straight
    cdef Index i = 0
    straight.resize(axis.size + LANES)
    while i < axis.size:
        store(&straight[i], vlog1p(kappa * load(&axis.t[i])) / kappa)
        i += LANES
    moments(straight.data(), axis.mass.data(), axis.size, mean, sd)


cdef void best_kink(Axis* axis, double* theta) noexcept nogil:
    """The asymmetric Laplace likelihood peaks at the node that minimises √left + √right."""
    cdef double left = 0, seen = 0, right, best = INFINITY, floor = 1e-6 * axis.sd
    cdef Index i
    for i in range(axis.size):
        if i:
            left += seen * (axis.t[i] - axis.t[i - 1])
        seen += axis.mass[i]
        right = max(axis.mean - axis.t[i] + left, floor)
        if sqrt(max(left, floor)) + sqrt(right) < best:
            best = sqrt(max(left, floor)) + sqrt(right)
            theta[0], theta[2] = axis.t[i], 0.25 * log(max(left, floor) / right)
            theta[1] = log(best) + 0.25 * log(max(left, floor) * right)


cdef void two_parts(Axis* axis, const Start* start, double* theta) noexcept nogil:
    cdef vector[double] inside, outside
    cdef double seen = 0, share = 0, sd
    cdef Index i
    inside.assign(axis.size + LANES, 0)
    outside.assign(axis.size + LANES, 0)
    for i in range(axis.size):
        if start.basis == TWO_SIDES:
            inside[i] = axis.mass[i] * (axis.side[i] < 0)
        else:
            inside[i] = max(min(seen + axis.mass[i], start.theta[1]) - max(seen, start.theta[0]), 0)
        outside[i] = max(axis.mass[i] - inside[i], 0)
        seen += axis.mass[i]
        share += inside[i]
    moments(axis.t.data(), inside.data(), axis.size, &theta[0], &sd)
    theta[1] = log(max(sd, 1e-3 * min(axis.sd, 1.0)))
    moments(axis.t.data(), outside.data(), axis.size, &theta[2], &sd)
    theta[3] = log(max(sd, 1e-3 * min(axis.sd, 1.0)))
    theta[4] = log(share / (1 - share))


cdef void peak_of(Axis* axis, double* mean, double* sd) noexcept nogil:
    """The Normal that peaks where the measure does, and as high."""
    cdef Index i, peak = 0
    for i in range(axis.size):
        if axis.mass[i] * axis.width[peak] > axis.mass[peak] * axis.width[i]:
            peak = i
    mean[0], sd[0] = axis.t[peak], exp(-LOG_ROOT_2PI) * axis.width[peak] / axis.mass[peak]


cdef void start_at(const Problem* p, const Start* start, Point* at) noexcept nogil:
    cdef double* theta = at.theta
    cdef double mean = p.axis.mean, sd = p.axis.sd, widening = 0.5
    cdef int i
    memcpy(theta, start.theta, sizeof(start.theta))
    if start.basis == BEST_KINK:
        best_kink(p.axis, theta)
    elif start.basis == TWO_PARTS or start.basis == TWO_SIDES:
        two_parts(p.axis, start, theta)
    else:
        if start.basis == QUARTILES:
            mean, sd = 0, 1
        elif start.basis == DENSEST:
            peak_of(p.axis, &mean, &sd)
        elif start.basis != MOMENTS:
            mean = p.axis.nodes[start.basis == HIGHEST]
        if is_warped(p.spec):  # the start gives the share of the way to a bound
            theta[2] = fabs(theta[2]) * (p.upper[2] if theta[2] > 0 else p.lower[2]) if (
                p.anchored
            ) else 0
            if p.anchored and theta[2] != 0:
                warped_moments(p, theta[2], &mean, &sd)
        theta[0] = mean + theta[0] * sd
        theta[1] += log(mean if p.axis.kind == RATIO and mean > 0 else sd)
    for i in range(p.size):
        theta[i] = clip(theta[i], p.lower[i], p.upper[i])
    evaluate(p, at)
    # A wider law has a finite objective sooner or later.
    while at.value == INFINITY and widening < 200:
        if p.lower[1] < p.upper[1]:
            theta[1] = min(theta[1] + widening, p.upper[1])
        elif p.lower[0] < p.upper[0]:
            i = theta[2] < 0 if is_warped(p.spec) else p.spec.constant >= 0
            theta[0] = p.axis.ends[i]
        evaluate(p, at)
        widening *= 2


cdef void start_beside(
    const Problem* p, const Start* start, const Point* best, Point* at
) noexcept nogil:
    cdef Index node = nearest_node(p.axis, best.theta[0]) + <Index>start.theta[0]
    at[0] = best[0]
    at.value = INFINITY
    if 0 <= node < p.axis.size and best.theta[2] > start.theta[2] and p.lower[0] < p.upper[0]:
        at.theta[0] = p.axis.t[node]
        evaluate(p, at)
