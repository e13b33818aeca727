# Sums of kernels at any points. Neighbouring values share one kernel, with their mean and their
# variance added to its own, so that the cost of a point does not grow with the sample.

cdef double GAUSSIAN_REACH = 6  # bandwidths; the mass beyond is 1e-9


cdef struct Kernels:
    int power  # of 1 - v², or 0 for the Gaussian
    double h
    double reach
    Index size
    vector[double] centre
    vector[double] rate
    vector[double] height


cdef void add_kernel(Kernels* k, double centre, double rate, double height) noexcept nogil:
    k.centre.push_back(centre)
    k.rate.push_back(rate)
    k.height.push_back(height)


cdef void unmerge(Values* out, const Sample* sample, double h) noexcept nogil:
    """Spread the cell means of a reduced sample where they lie too far apart to look smooth."""
    cdef Index i, j, parts
    cdef double gap
    for i in range(sample.size):
        gap, parts = 0, 1
        if sample.count[i] >= 8 and 0 < i < sample.size - 1:
            gap = min(sample.x[i] - sample.x[i - 1], sample.x[i + 1] - sample.x[i])
            if h < gap < 32 * h:
                parts = <Index>ceil(gap / h)
        for j in range(parts):
            append(out, sample.x[i] + gap * ((j + 0.5) / parts - 0.5), sample.count[i] / parts)


cdef inline double cell_variance(const Sample* sample, Index i, double h) noexcept nogil:
    """What a well-filled, narrow cell of a reduced sample lost when it became its mean."""
    if not (sample.count[i] >= 8 and 0 < i < sample.size - 1):
        return 0
    cdef double width = (sample.x[i + 1] - sample.x[i - 1]) / 2
    return width * width / 12 if width < h else 0


cdef void lay_kernels(Kernels* k, Sample sample, double h, int power) noexcept nogil:
    cdef Values finer
    cdef bint reduced = sample.size > 1000 and sample.n > 16384
    if reduced:
        unmerge(&finer, &sample, h)
        sample = view(&finer)
    # A kernel with corners is less like its own blur, so it is shared among fewer values.
    cdef double group = h / (32 if power else 8), radius = sqrt(2 * power + 3) if power else 1
    cdef double peak = exp(-LOG_ROOT_2PI) if power == 0 else 0.75 if power == 1 else 0.9375
    cdef double start, count, mean, squares, gap, rate
    cdef Index i = 0
    k.power, k.h, k.reach = power, h, h * (radius if power else GAUSSIAN_REACH)
    k.centre.reserve(256)
    k.rate.reserve(256)
    k.height.reserve(256)
    while i < sample.size:
        start, count, mean, squares = sample.x[i], 0, 0, 0
        while i < sample.size and sample.x[i] - start <= group:
            gap = sample.x[i] - start
            count += sample.count[i]
            mean += sample.count[i] * gap
            squares += sample.count[i] * gap * gap
            if reduced:
                squares += sample.count[i] * cell_variance(&sample, i, h)
            i += 1
        mean /= count
        rate = 1 / (radius * sqrt(h * h + squares / count - mean * mean))
        add_kernel(k, start + mean, rate, count * peak * rate)


cdef void reflect(Kernels* k, double low, double high) noexcept nogil:
    cdef Kernels inner = k[0]
    cdef Index i, size = inner.centre.size()
    k.centre.clear()
    k.rate.clear()
    k.height.clear()
    for i in range(size - 1, -1, -1):
        if inner.centre[i] - low < k.reach:
            add_kernel(k, 2 * low - inner.centre[i], inner.rate[i], inner.height[i])
    for i in range(size):
        add_kernel(k, inner.centre[i], inner.rate[i], inner.height[i])
    for i in range(size - 1, -1, -1):
        if high - inner.centre[i] < k.reach:
            add_kernel(k, 2 * high - inner.centre[i], inner.rate[i], inner.height[i])


cdef void seal(Kernels* k) noexcept nogil:
    k.size = pad(k.centre, k.centre.back())
    pad(k.rate, 0)
    pad(k.height, 0)


cdef inline Index first_from(Kernels* k, double y) noexcept nogil:
    """The first kernel at or above y, by a search that does not branch."""
    cdef Index half, at = 0, size = k.size
    while size > 1:
        half = size // 2
        at += half * (k.centre[at + half - 1] < y)
        size -= half
    return at + (k.centre[at] < y)


cdef inline Pack kernel_shape(const Kernels* k, Pack v) noexcept nogil:
    if k.power == 0:
        return vexp(-0.5 * v * v)
    v = if_below(v * v, 1.0, 1.0 - v * v, 0.0)
    return v * v if k.power == 2 else v


cdef double kernel_sum(Kernels* k, double y) noexcept nogil:
    """At one point anywhere."""
    cdef Index i = first_from(k, y)
    cdef double reach = k.reach, nearest
    cdef Pack running = splat(0.0)
    if k.power == 0:  # reach further in a gap, to keep the relative error small
        nearest = min(fabs(k.centre[i] - y), fabs(k.centre[max(i - 1, 0)] - y))
        if not nearest < 38 * k.h:
            return 0
        reach = sqrt(reach * reach + nearest * nearest)
    i = first_from(k, y - reach)
    while i < k.size and k.centre[i] <= y + reach:
        running = running + load(&k.height[i]) * kernel_shape(
            k, (load(&k.centre[i]) - y) * load(&k.rate[i])
        )
        i += LANES
    return total(running)


cdef void sum_on_grid(Kernels* k, double* y, Index size, double reach) noexcept nogil:
    cdef Index i, at = 0, nearest = first_from(k, y[0] - reach)
    cdef double[8] sums
    cdef double low, high
    cdef Pack points, running
    while at < size:
        points = load_within(y, at, size)
        running = splat(0.0)
        low, high = y[at] - reach, y[min(at + LANES, size) - 1] + reach
        while nearest < k.size and k.centre[nearest] < low:
            nearest += 1
        i = nearest
        while i < k.size and k.centre[i] <= high:
            running = running + k.height[i] * kernel_shape(k, (points - k.centre[i]) * k.rate[i])
            i += 1
        store(sums, running)
        for i in range(min(<Index>LANES, size - at)):
            y[at + i] = sums[i]
        at += LANES


cdef void kernel_sums(
    Kernels* k, double* y, Index size, bint threaded, double further=1
) noexcept nogil:
    """Replace ascending points by the sums of the kernels within reach, or `further` times it."""
    cdef Index block
    if not (threaded and size >= 1024):
        sum_on_grid(k, y, size, further * k.reach)
        return
    for block in prange((size + 63) // 64, num_threads=threads_for(True), schedule="dynamic"):
        sum_on_grid(k, y + 64 * block, min(64, size - 64 * block), further * k.reach)
