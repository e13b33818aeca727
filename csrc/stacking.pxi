# The weights that bring a mixture of the fits closest to the measure.
#
# With r_j = f_j / f_w and d_j = Σ m r_j, no weights gain more than log max d_j over w. Each step
# solves the quadratic model under w >= 0 and goes most of the way, so that no component that a
# tail needs is ever zeroed.

cdef double TAIL_VALUES = 200, LARGEST_TAIL = 0.05  # on each side: a number, and a share


cdef struct Stack:
    Index size
    int count
    vector[double] f  # [component, node], over each node's largest
    vector[double] mass
    vector[double] ratio  # r √m, like f
    vector[double] root_mass
    vector[double] d


cdef inline double dot(const double* a, const double* b, Index size) noexcept nogil:
    cdef Pack running = splat(0.0)
    cdef Index i = 0
    while i < size:
        running = running + load(a + i) * load(b + i)
        i += LANES
    return total(running)


cdef double mix(Stack* s, const double* w) noexcept nogil:
    """Σ m log f_w; also refreshes the ratios and d."""
    cdef Pack mixed, share, running = splat(0.0)
    cdef Index i = 0
    cdef int j
    while i < s.size:
        mixed = splat(1e-100)
        for j in range(s.count):
            mixed = mixed + w[j] * load(&s.f[j * s.size + i])
        running = running + load(&s.mass[i]) * vlog(mixed)
        share = load(&s.root_mass[i]) / mixed
        for j in range(s.count):
            store(&s.ratio[j * s.size + i], load(&s.f[j * s.size + i]) * share)
        i += LANES
    for j in range(s.count):
        s.d[j] = dot(&s.ratio[j * s.size], s.root_mass.data(), s.size)
    return total(running)


cdef double most_to_gain(Stack* s) noexcept nogil:
    cdef double largest = 0
    cdef int j
    for j in range(s.count):
        largest = max(largest, s.d[j])
    return log(largest)


cdef void nonnegative_minimum(const double* a, const double* b, double* v, int size) noexcept nogil:
    """Minimise v a v / 2 - b v over v >= 0 by active sets, from a feasible v."""
    cdef vector[double] factor, x
    cdef vector[int] free
    cdef double length, slope, steepest
    cdef int i, j, count, pivot = -1
    factor.resize(size * size)
    x.resize(size)
    free.resize(size)
    for _ in range(4 * size):
        count = 0
        for i in range(size):
            if v[i] > 0 or i == pivot:
                free[count] = i
                count += 1
        for i in range(count):
            x[i] = b[free[i]]
            for j in range(i + 1):
                factor[i * count + j] = a[free[i] * size + free[j]]
        if not solve_positive(factor.data(), x.data(), count):
            return
        length, pivot = 1, -1
        for i in range(count):
            if x[i] < 0 and v[free[i]] <= length * (v[free[i]] - x[i]):
                length, pivot = v[free[i]] / (v[free[i]] - x[i]), free[i]
        for i in range(count):
            v[free[i]] = max(v[free[i]] + length * (x[i] - v[free[i]]), 0)
        if pivot >= 0:
            v[pivot], pivot = 0, -1
            continue
        steepest = 1e-12
        for i in range(size):
            slope = b[i]
            for j in range(size):
                slope -= a[i * size + j] * v[j]
            if v[i] == 0 and slope > steepest:
                steepest, pivot = slope, i
        if pivot < 0:
            return


cdef double improve(Stack* s, double* w, double n, double needed) noexcept nogil:
    """Move w to the optimum and return Σ m log f_w, or stop once `needed` is out of reach."""
    cdef vector[double] a, b, v, trial
    cdef int i, j, size = s.count
    cdef double length, reached, current, scale
    a.resize(size * size)
    b.resize(size)
    v.assign(size, 0)
    trial.resize(size)
    for j in range(size):
        w[j] = 0.9 * w[j] + 0.1 / size
    current = mix(s, w)
    for _ in range(200):
        if current + most_to_gain(s) < needed:
            return current
        if most_to_gain(s) < clip(1e-5 / n, 1e-11, 1e-8):
            break
        for i in range(size):
            for j in range(i + 1):
                a[i * size + j] = a[j * size + i] = dot(
                    &s.ratio[i * s.size], &s.ratio[j * s.size], s.size
                )
            # Fits can be all but identical; a small ridge about w keeps the model solvable.
            b[i] = 2 * s.d[i] - 1 + 1e-10 * a[i * size + i] * w[i]
            a[i * size + i] = a[i * size + i] * (1 + 1e-10) + 1e-200
        nonnegative_minimum(a.data(), b.data(), v.data(), size)
        length, reached = 0.95, -INFINITY
        while reached < current - 1e-14 and length > 1e-6:
            scale = 0
            for j in range(size):
                trial[j] = w[j] + length * (v[j] - w[j])
                scale += trial[j]
            for j in range(size):
                trial[j] /= scale
            reached = mix(s, trial.data())
            length /= 3
        if reached < current - 1e-14:
            break
        memcpy(w, trial.data(), size * sizeof(double))
        current = reached
    for j in range(size):
        if v[j] == 0 and n * w[j] < 1e-2 and w[j] < 1e-4:
            w[j] = 0
    return current


cdef void emphasise_tails(
    Stack* s, Index size, double* cell, double tail, double emphasis
) noexcept nogil:
    """Add to the log score `emphasis` times that of the data censored between the tails.

    All that is censored acts as one more node, the last, where a fit has its probability between
    the tails. The sum is still a proper score. `cell` turns f into each node's probability.
    """
    cdef double below = 0, body, mass
    cdef Index i, last = s.size - 1
    cdef int j
    for i in range(size):
        mass = s.mass[i]
        body = max(min(below + mass, 1 - tail) - max(below, tail), 0.0)
        below += mass
        cell[i] = cell[i] * min(body / mass, 1.0) if body > 0 else 0
        s.mass[i] = mass - body * emphasis / (1 + emphasis)
    for i in range(size, s.size):
        cell[i] = 0
    s.mass[last] = (1 - 2 * tail) * emphasis / (1 + emphasis)
    for j in range(s.count):
        s.f[j * s.size + last] = min(dot(&s.f[j * s.size], cell, s.size), 1.0)


cdef void load_stack(
    Stack* s, const Measure* measure, const double* log_f, Index stride, const int* chosen,
    double emphasis,
) noexcept nogil:
    cdef vector[double] cell
    cdef Index i = 0
    cdef int j
    cdef Pack top, own
    cdef double tail
    s.size = (measure.size // LANES + 1) * LANES  # with room for one more node
    s.f.resize(s.count * s.size)
    s.ratio.resize(s.count * s.size)
    s.d.resize(s.count)
    s.mass.assign(s.size, 0)
    s.root_mass.resize(s.size)
    cell.resize(s.size)
    memcpy(s.mass.data(), measure.field[MASS], measure.size * sizeof(double))
    while i < measure.size:
        top = splat(-HUGE)
        for j in range(s.count):
            own = load_within(log_f + chosen[j] * stride, i, measure.size)
            top = if_below(top, own, own, top)
            store(&s.f[j * s.size + i], own)
        for j in range(s.count):
            store(&s.f[j * s.size + i], vexp(load(&s.f[j * s.size + i]) - top))
        top = top + load_within(measure.field[LOG_WIDTH], i, measure.size)
        store(&cell[i], vexp(if_below(top, 0.0, top, 0.0)))
        i += LANES
    if emphasis:
        tail = min(TAIL_VALUES / measure.facts[SIZE], LARGEST_TAIL)
        emphasise_tails(s, measure.size, cell.data(), tail, emphasis)
    for i in range(s.size // LANES):
        store(&s.root_mass[i * LANES], root(load(&s.mass[i * LANES])))


cdef double stack_row(
    Measure measure, const double* log_f, Index stride, const unsigned char* eligible,
    double* weights, int families, double toll, double emphasis,
) noexcept nogil:
    cdef Stack s
    cdef vector[int] chosen
    cdef vector[double] w
    cdef int j
    cdef double n = measure.facts[SIZE], start, gain, share, scale = 0
    for j in range(families):
        if eligible[j]:
            chosen.push_back(j)
            w.push_back(weights[j])
    s.count = chosen.size()
    if s.count < 2:
        return 0
    load_stack(&s, &measure, log_f, stride, chosen.data(), emphasis)
    start = mix(&s, w.data())
    if n * most_to_gain(&s) <= toll:
        return 0
    gain = n * (improve(&s, w.data(), n, start + toll / n) - start)
    if not gain > toll:
        return 0
    share = 1 - toll / gain
    for j in range(s.count):
        scale += w[j]
    for j in range(s.count):
        weights[chosen[j]] = (1 - share) * weights[chosen[j]] + share * w[j] / scale
    return share


def stack(
    Measures measures, const double[:, ::1] log_f, const unsigned char[:, ::1] eligible,
    double[:, ::1] weights, double toll, const double[::1] emphasis,
):
    """Move each row's weights toward the stacking weights, and return the share of the way.

    That is 1 - toll / gain, or 0, where the gain is n times the rise in the mean score.
    """
    cdef Index row, rows = weights.shape[0]
    all_shares = np.empty(rows)
    cdef double[::1] shares = all_shares
    for row in prange(rows, nogil=True, num_threads=threads_for(rows > 4), schedule="dynamic"):
        shares[row] = stack_row(
            measures.row(row), onward_in(log_f, 0, measures.offsets[row]), log_f.shape[1],
            &eligible[row, 0], &weights[row, 0], weights.shape[1], toll, emphasis[row],
        )
    return all_shares
