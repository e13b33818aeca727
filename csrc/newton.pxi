# Damped Newton steps inside a box.

cdef enum:
    MAX_TRIALS = 3000  # a curved valley can take hundreds of steps, still cheaper than SciPy


cdef bint solve_positive(double* a, double* x, int size) noexcept nogil:
    """Overwrite x by the solution of a x = x, by Cholesky; False unless a is positive definite."""
    cdef int i, j, k
    cdef double rest
    for i in range(size):
        for j in range(i + 1):
            rest = a[i * size + j]
            for k in range(j):
                rest -= a[i * size + k] * a[j * size + k]
            if i > j:
                a[i * size + j] = rest * a[j * size + j]
            elif rest > 1e-14 * a[i * size + i] and rest > 0:
                a[i * size + i] = 1 / sqrt(rest)
            else:
                return False
    for i in range(size):
        for k in range(i):
            x[i] -= a[i * size + k] * x[k]
        x[i] *= a[i * size + i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            x[i] -= a[k * size + i] * x[k]
        x[i] *= a[i * size + i]
    return True


cdef inline double stride_of(const Problem* p, const Point* at, int i) noexcept nogil:
    """How far coordinate i may go in one step."""
    return 2 * (1 + exp(at.theta[i + 1])) if p.spec.role[i] == LOCATION else 2


cdef void damped_step(
    const Problem* p, const Point* at, const bint* free, double* step
) noexcept nogil:
    cdef int[5] index
    cdef double[25] a
    cdef double[5] x
    cdef double damping = 0, stride
    cdef int i, j, size = 0
    cdef bint solved = False
    for i in range(p.size):
        step[i], index[size] = 0, i
        size += free[i]
    while damping < 1e30:
        for i in range(size):
            stride = stride_of(p, at, index[i])
            # Rounding noise must not move a point along a flat, as between two medians.
            x[i] = -at.gradient[index[i]] * (fabs(at.gradient[index[i]]) * stride > 1e-13)
            for j in range(i + 1):
                a[i * size + j] = at.hessian[index[i]][index[j]]
            if damping:
                a[i * size + i] += damping * (fabs(a[i * size + i]) + 1e-6 / (stride * stride))
        if solve_positive(a, x, size):
            # The least damping that works leaves a nearly singular matrix: take one more.
            if damping == 0 or solved:
                break
            solved = True
        damping = damping * (2 if solved else 4) if damping else 1e-5
    for i in range(size):
        step[index[i]] = x[i]


cdef double newton_step(const Problem* p, const Point* at, double* step) noexcept nogil:
    """The step among the coordinates that no bound holds back; returns twice its expected gain."""
    cdef bint[5] free = [0, 0, 0, 0, 0]
    cdef double gain = 0
    cdef int i, blocked = 0
    for i in range(p.size):
        free[i] = p.lower[i] < p.upper[i] and not leaves_box(p, at, i, -at.gradient[i])
    while blocked >= 0:
        damped_step(p, at, free, step)
        blocked = -1
        for i in range(p.size):
            if leaves_box(p, at, i, step[i]):
                blocked = i
        if blocked >= 0:
            free[blocked] = False
    for i in range(p.size):
        gain -= at.gradient[i] * step[i]
    return gain


cdef inline bint leaves_box(const Problem* p, const Point* at, int i, double step) noexcept nogil:
    return (step < 0 and at.theta[i] <= p.lower[i]) or (step > 0 and at.theta[i] >= p.upper[i])


cdef void move(
    const Problem* p, const Point* at, const double* step, double length, Point* to
) noexcept nogil:
    cdef int i
    for i in range(p.size):
        to.theta[i] = clip(at.theta[i] + length * step[i], p.lower[i], p.upper[i])


cdef bint line_search(
    const Problem* p, Point* at, const double* step, double gain, int* trials
) noexcept nogil:
    cdef double length = 1, to_bound = INFINITY, room
    cdef Point trial, further
    cdef int i, attempt
    for i in range(p.size):
        if step[i]:
            room = (p.upper[i] if step[i] > 0 else p.lower[i]) - at.theta[i]
            to_bound = min(to_bound, room / step[i] * (1 + 1e-9))
            length = min(length, stride_of(p, at, i) / fabs(step[i]))
    length = min(length, to_bound)
    for attempt in range(24):
        move(p, at, step, length, &trial)
        evaluate(p, &trial)
        trials[0] += 1
        if trial.value < at.value - 1e-4 * length * gain or (
            length == to_bound and length * gain < 1e-12 and trial.value < at.value + 1e-12
        ):
            break
        length /= 3
    else:
        return False
    # Where the objective falls like an exponential, Newton's step is far too short.
    if attempt == 0 and at.value - trial.value > 0.6 * length * gain:
        for attempt in range(10):
            if length >= to_bound:
                break
            length = min(2 * length, to_bound)
            move(p, at, step, length, &further)
            evaluate(p, &further)
            if not further.value < trial.value:
                break
            trial = further
    at[0] = trial
    return True


cdef inline double tolerance_of(const Problem* p) noexcept nogil:
    return clip(1e-4 / p.n, 1e-13, 1e-9)


cdef bint descend(const Problem* p, Point* at) noexcept nogil:
    """Move a point with a finite value to a minimum; False if the steps ran out or stalled."""
    cdef double[5] step
    cdef double gain, largest
    cdef int i, trials = 0
    while trials < MAX_TRIALS:
        gain = newton_step(p, at, step)
        if gain < tolerance_of(p):
            largest = 0
            for i in range(p.size):
                largest = max(largest, fabs(step[i]) / stride_of(p, at, i))
            if largest < 1e-4 and p.anchored == is_warped(p.spec):  # safe without a look
                move(p, at, step, 1, at)
            return True
        if not line_search(p, at, step, gain, &trials):
            return gain < 1e3 * tolerance_of(p)  # rounding noise
    return False
