# Rounded data: finding the step, and telling an atom from a half-cell.

cdef enum:
    WINDOW = 32  # neighbours on each side of the commonest value that must show the lattice
    FEW_GAPS = 8  # likewise, where they must show it without a hole

cdef double ADJACENT = 1.6  # in steps; converted units give gaps of 0.2 and 0.3 in turn


cdef struct Values:
    vector[double] x
    vector[double] count


cdef inline void append(Values* values, double x, double count) noexcept nogil:
    values.x.push_back(x)
    values.count.push_back(count)


cdef inline Sample view(Values* values) noexcept nogil:
    return sample_of(values.x.data(), values.count.data(), values.x.size())


cdef Index commonest(const Sample* sample) noexcept nogil:
    cdef Index i, best = 0
    cdef double most = sample.count[0]
    for i in range(sample.size):
        if sample.count[i] > most:
            best, most = i, sample.count[i]
    return best


cdef double smallest_gap(const Sample* sample, double least_count) noexcept nogil:
    cdef double gap = INFINITY, previous = -INFINITY
    cdef Index i
    for i in range(sample.size):
        if sample.count[i] >= least_count:
            gap, previous = min(gap, sample.x[i] - previous), sample.x[i]
    return gap


cdef Sample around(const Sample* sample, Index middle, Index reach) noexcept nogil:
    cdef Index start = max(middle - reach, 0), stop = min(middle + reach + 1, sample.size)
    return sample_of(sample.x + start, sample.count + start, stop - start)


cdef inline bint alike(double gap, double other, double factor) noexcept nogil:
    return gap < factor * other and other < factor * gap


cdef double even_gap(const Sample* sample, Index middle, double factor) noexcept nogil:
    """The mean gap, if the values here are tied and four in five gaps are alike; otherwise 0."""
    cdef Sample near = around(sample, middle, FEW_GAPS)
    cdef double[2 * FEW_GAPS] gaps
    cdef double length = 0
    cdef Index i, even = 0, size = near.size - 1
    if size < FEW_GAPS or near.n - sample.count[middle] < 2 * size:
        return 0
    for i in range(size):
        gaps[i] = near.x[i + 1] - near.x[i]
    sort(&gaps[0], &gaps[0] + size)
    for i in range(size):
        if alike(gaps[i], gaps[size // 2], factor):
            length += gaps[i]
            even += 1
    return length / even if 5 * even >= 4 * size else 0


cdef bint lies_on(const Sample* sample, Index anchor, double step) noexcept nogil:
    """Whether nine tenths of the other values are whole steps from the anchor."""
    cdef double steps, on = 0, off = 0
    cdef Index i, seen = 0
    for i in range(sample.size):
        steps = fabs(sample.x[i] - sample.x[anchor]) / step
        if i == anchor or steps > 1000:
            continue
        if fabs(steps - rint(steps)) < 0.02 and steps > 0.5:
            on += sample.count[i]
            seen += 1
        else:
            off += sample.count[i]
    return seen >= 2 and on >= 9 * off


cdef double sparse_step(const Sample* sample, Index peak) noexcept nogil:
    """The step of a lattice that may have holes, or 0."""
    cdef Sample near = around(sample, peak, WINDOW)
    cdef Index anchor = min(peak, <Index>WINDOW)
    # Only the commoner values are trusted at first, so that a few strays hide no lattice.
    cdef double common = smallest_gap(&near, max(2.0, 0.02 * near.n / near.size))
    cdef double gap = smallest_gap(&near, 0)
    cdef int parts
    if isfinite(common) and common > 4.5 * gap and lies_on(&near, anchor, common):
        return common
    # Converted units that were rounded again (0.3, 0.5, 0.8, 1.0) lie on a finer lattice.
    for parts in range(1, 5 if near.size >= 12 else 2):
        if lies_on(&near, anchor, gap / parts):
            return gap
    return common if isfinite(common) and lies_on(&near, anchor, common) else 0


cdef double lattice_step(const Sample* sample) noexcept nogil:
    """The width of a rounding cell, or 0 where the values lie on no lattice."""
    cdef Index peak = commonest(sample)
    if sample.count[peak] < 2:
        return 0
    if sample.size <= FEW_VALUES:
        return even_gap(sample, peak, ADJACENT) or sparse_step(sample, peak)
    # These may be the means of merged cells, which are nearly even too, and finest at the ends.
    return (
        even_gap(sample, 0, 1.0001) or even_gap(sample, sample.size - 1, 1.0001)
        or even_gap(sample, peak, 1.0001)
    )


cdef double find_step(const Sample* sample, const Link* bounds) noexcept nogil:
    """An atom need not lie on the lattice of the other values."""
    cdef double step = lattice_step(sample)
    cdef Index start = sample.x[0] == bounds.low
    cdef Index size = sample.size - start - (sample.x[sample.size - 1] == bounds.high)
    if step or size == sample.size or size < 3:
        return step
    cdef Sample inside = sample_of(sample.x + start, sample.count + start, size)
    return lattice_step(&inside)


def rounding_step(const double[::1] values, const double[::1] counts, double low, double high):
    """The step of one sample's lattice, even if it is too fine to show in the pilot; else 0."""
    cdef Sample sample = sample_of(&values[0], &counts[0], values.shape[0])
    cdef Link bounds = Link(low, high, 0)
    return find_step(&sample, &bounds)


cdef bint is_atom(const Sample* sample, Index end, Index inward, double step) noexcept nogil:
    """Whether a value on a bound far outnumbers what the cells next to it lead one to expect."""
    cdef Index i = end
    cdef double seen = 0
    if step == 0:
        return True
    while seen < 5 and 0 <= i + inward < sample.size:
        i += inward
        seen += sample.count[i]
    # Not a whole number, which whole counts would meet exactly and the units then decide.
    return sample.count[end] * (fabs(sample.x[i] - sample.x[end]) / step) > 3.0001 * seen
