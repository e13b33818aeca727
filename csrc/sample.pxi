# Samples as sorted distinct values with counts, and their statistics.

cdef double NEAR_TIE = 1e-15  # relative gap that is only arithmetic noise: 0.1 + 0.2 against 0.3


cdef struct Sample:
    const double* x
    const double* count
    Index size
    double n


cdef inline double sum_of(const double* x, Index size) noexcept nogil:
    cdef Pack running = splat(0.0)
    cdef Index i = 0
    while i < size:
        running = running + load_or_zero(x, i, size)
        i += LANES
    return total(running)


cdef Sample sample_of(const double* x, const double* count, Index size) noexcept nogil:
    return Sample(x, count, size, sum_of(count, size))


cdef double quantile(const Sample* sample, double p) noexcept nogil:
    """NumPy's default quantile, with counts as repeated rows."""
    cdef double position = p * (sample.n - 1), rank = floor(position), seen = sample.count[0]
    cdef double stride
    cdef Index i = 0
    while i + 64 < sample.size:  # long strides first
        stride = sum_of(sample.count + i + 1, 64)
        if seen + stride > rank:
            break
        seen += stride
        i += 64
    while seen <= rank + 1e-9 and i < sample.size - 1:
        i += 1
        seen += sample.count[i]
    cdef double below = sample.x[i]
    while seen <= rank + 1 + 1e-9 and i < sample.size - 1:
        i += 1
        seen += sample.count[i]
    return below + (position - rank) * (sample.x[i] - below)


cdef double sample_mean(const Sample* sample) noexcept nogil:
    cdef Pack running = splat(0.0), share
    cdef Index i = 0
    while i < sample.size:
        share = load_or_zero(sample.count, i, sample.size) * (1 / sample.n)
        running = running + share * load_within(sample.x, i, sample.size)
        i += LANES
    return total(running)


cdef double sample_sd(const Sample* sample) noexcept nogil:
    # In units of the range, so that no square overflows.
    cdef double span = sample.x[sample.size - 1] - sample.x[0], mean = sample_mean(sample)
    cdef Pack squares = splat(0.0), gap
    cdef Index i = 0
    while i < sample.size:
        gap = (load_within(sample.x, i, sample.size) - mean) * (1 / span)
        squares = squares + load_or_zero(sample.count, i, sample.size) * gap * gap
        i += LANES
    return span * sqrt(total(squares) / max(sample.n - 1, sample.n / 2))


cdef void sort_with_counts(double* x, double* count, Index size) noexcept nogil:
    cdef vector[pair[double, double]] rows
    cdef Index i
    rows.resize(size)
    for i in range(size):
        rows[i].first, rows[i].second = x[i], count[i]
    sort(rows.data(), rows.data() + size)
    for i in range(size):
        x[i], count[i] = rows[i].first, rows[i].second


cdef Index merge_ties(double* x, double* count, Index size) noexcept nogil:
    cdef double span = x[size - 1] - x[0], noise = NEAR_TIE * max(-x[0], x[size - 1])
    # Where the whole spread is a few thousand roundings, neighbours are data, not noise.
    cdef double tolerance = 0 if noise < span < 1e6 * noise else NEAR_TIE
    cdef double heaviest = count[0], start = x[0]
    cdef Index i, last = 0
    for i in range(1, size):
        if x[i] - start <= tolerance * min(fabs(start), fabs(x[i])):
            count[last] += count[i]
            if count[i] > heaviest:
                x[last], heaviest = x[i], count[i]
        else:
            last += 1
            start, heaviest = x[i], count[i]
            x[last], count[last] = start, heaviest
    return last + 1


cpdef enum:  # Summary
    TOTAL, MISSING, SMALLEST, LARGEST, DISTINCT, SUMMARIES


cdef bint is_tidy(const double* x, Index size) noexcept nogil:
    """Ascending, with no gaps and nothing near a tie: the usual case, once NumPy has sorted."""
    cdef Pack left, right, faults = splat(0.0)
    cdef Index i = 0
    if size < 2:
        return False
    while i < size - 1:
        left = load_or(x, i, size - 1, 0)
        right = load_or(x + 1, i, size - 1, 1)
        faults = faults + if_below(NEAR_TIE * magnitude(left), right - left, 0.0, 1.0)
        i += LANES
    return total(faults) == 0


cdef void tidy_row(
    const double* raw, const double* raw_count, Index raw_size,
    double* x, double* count, double* summary,
) noexcept nogil:
    cdef Index i, size = 0
    cdef double weight, n = 0, missing = 0
    if not raw_count and is_tidy(raw, raw_size):
        n = size = raw_size
        for i in range(size):
            x[i], count[i] = raw[i] + 0.0, 1
    else:
        for i in range(raw_size):
            weight = raw_count[i] if raw_count else 1.0
            if isnan(raw[i]):
                missing += weight
            elif weight > 0:
                x[size], count[size] = raw[i] + 0.0, weight
                n += weight
                size += 1
        if raw_count and not is_sorted(x, x + size):
            sort_with_counts(x, count, size)
        elif not is_sorted(x, x + size):
            sort(x, x + size)
        if size:
            size = merge_ties(x, count, size)
    summary[TOTAL], summary[MISSING], summary[DISTINCT] = n, missing, size
    summary[SMALLEST] = x[0] if size else NAN
    summary[LARGEST] = x[size - 1] if size else NAN


def tidy(const double[::1] raw, const double[::1] raw_counts, const int64_t[::1] raw_offsets):
    """Ragged rows as (distinct sorted values, counts, offsets, summary[row, Summary])."""
    cdef Index row, start, size, rows = raw_offsets.shape[0] - 1
    cdef const double* weights = data_of(raw_counts)
    table, summaries = np.empty((2, raw.shape[0])), np.empty((rows, SUMMARIES))
    offsets = np.zeros(rows + 1, np.int64)
    cdef double[:, ::1] out = table, summary = summaries
    cdef int64_t[::1] kept = offsets
    for row in prange(rows, nogil=True, num_threads=threads_for(rows > 64)):
        start = raw_offsets[row]
        tidy_row(
            onward(raw, start), weights + start if weights else weights,
            raw_offsets[row + 1] - start,
            onward_in(out, 0, start), onward_in(out, 1, start), &summary[row, 0],
        )
    for row in range(rows):
        size = <Index>summary[row, DISTINCT]
        if size and kept[row] != raw_offsets[row]:
            memmove(&out[0, kept[row]], &out[0, raw_offsets[row]], size * sizeof(double))
            memmove(&out[1, kept[row]], &out[1, raw_offsets[row]], size * sizeof(double))
        kept[row + 1] = kept[row] + size
    return table[0, :kept[rows]], table[1, :kept[rows]], offsets, summaries
