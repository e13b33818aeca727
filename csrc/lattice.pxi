# Rounded data: finding the step, telling an atom from a half-cell, and undoing the rounding.

cdef enum:
    WINDOW = 32  # neighbours on each side of the commonest value that must show the lattice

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
    for i in range(sample.size):
        if sample.count[i] > sample.count[best]:
            best = i
    return best


cdef double smallest_gap(const Sample* sample, double least_count) noexcept nogil:
    cdef double gap = INFINITY, previous = -INFINITY
    cdef Index i
    for i in range(sample.size):
        if sample.count[i] >= least_count:
            gap, previous = min(gap, sample.x[i] - previous), sample.x[i]
    return gap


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


cdef double lattice_step(const Sample* sample) noexcept nogil:
    """The width of a rounding cell, or 0 where the values lie on no lattice."""
    cdef Index peak = commonest(sample), start = max(peak - WINDOW, 0)
    if sample.count[peak] < 2:
        return 0
    cdef Sample near = sample_of(
        sample.x + start, sample.count + start, min(peak + WINDOW + 1, sample.size) - start
    )
    # Only the commoner values are trusted at first, so that a few strays hide no lattice.
    cdef double common = smallest_gap(&near, max(2.0, 0.02 * near.n / near.size))
    cdef double gap = smallest_gap(&near, 0)
    cdef int parts
    if isfinite(common) and common > 4.5 * gap and lies_on(&near, peak - start, common):
        return common
    # Converted units that were rounded again (0.3, 0.5, 0.8, 1.0) lie on a finer lattice.
    for parts in range(1, 5 if near.size >= 12 else 2):
        if lies_on(&near, peak - start, gap / parts):
            return gap
    return common if isfinite(common) and lies_on(&near, peak - start, common) else 0


def rounding_step(const double[::1] values, const double[::1] counts):
    """The step of one sample's lattice, even if it is too fine to show in the pilot; else 0."""
    cdef Sample sample = sample_of(&values[0], &counts[0], values.shape[0])
    return lattice_step(&sample)


cdef bint is_atom(const Sample* sample, Index end, Index inward, double step) noexcept nogil:
    """Whether a value on a bound far outnumbers what the cells next to it lead one to expect."""
    cdef Index i = end
    cdef double seen = 0
    if step == 0:
        return True
    while seen < 5 and 0 <= i + inward < sample.size:
        i += inward
        seen += sample.count[i]
    return sample.count[end] * fabs(sample.x[i] - sample.x[end]) > 3 * seen * step


cdef bint is_coarse(const Sample* sample, const Smoothing* s, double step) noexcept nogil:
    """Whether the lattice would show in the pilot as a comb."""
    cdef Index i
    for i in range(sample.size):
        if sample.count[i] >= 2 and (
            step > 2 * local_bandwidth(s, sample.x[i]) or sample.count[i] > 0.5 * sample.n
        ):
            return True
    return False


cdef struct RoundingCell:
    double low
    double high
    double density


cdef double edge_density(RoundingCell* cell, RoundingCell* other) noexcept nogil:
    """The slope of the cdf between two cells, limited so that its cubic stays monotone."""
    cdef double width = cell.high - cell.low, other_width = other.high - other.low
    if cell.high != other.low and cell.low != other.high:
        return 0
    return min(
        (cell.density * other_width + other.density * width) / (width + other_width),
        3 * min(cell.density, other.density),
    )


cdef void spread_cell(
    Values* out, RoundingCell cell, double left, double right,
    const Smoothing* s, const Link* bounds, double finest, double coarsest,
) noexcept nogil:
    """Lay the cubic's mass on points a quarter of a local bandwidth apart."""
    cdef double width = cell.high - cell.low, count = cell.density * width
    # No point comes nearer to a bound than the nearest observation is expected to be.
    cdef double sliver = width / (2 * count + 2)
    cdef double x = cell.low, following, room, t, mass, laid = 0
    while x < cell.high:
        room = min(x - bounds.low, bounds.high - x)
        if x - bounds.low < 0.5 * sliver:
            following = x + sliver
        else:
            following = x + clip(local_bandwidth(s, x) / 4, min(finest, room / 8), coarsest)
        if following <= x or following > cell.high - 1e-6 * width or (
            following > bounds.high - 0.5 * sliver
        ):
            following = cell.high
        t = (following - cell.low) / width
        mass = count * t * t * (3 - 2 * t) + width * t * (1 - t) * (left * (1 - t) - right * t)
        if mass > laid:
            append(out, x + (following - x) / 2, mass - laid)
        x, laid = following, max(mass, laid)


cdef void spread_cells(
    Values* out, const Sample* sample, const Smoothing* s, const Link* bounds, double step
) noexcept nogil:
    """Interpolate the empirical cdf through the cell edges by a monotone cubic."""
    cdef vector[RoundingCell] cells
    cdef Index i, last = sample.size - 1
    cdef double x, low, high = NAN, left, right, coarsest
    cdef RoundingCell* cell
    for i in range(sample.size):
        x = sample.x[i]
        low = high if i and x - sample.x[i - 1] < 1.6 * step else max(x - step / 2, bounds.low)
        high = min(x + step / 2, bounds.high)
        if i < last and sample.x[i + 1] - x < 1.6 * step:
            high = x + (sample.x[i + 1] - x) / 2
        cells.push_back(RoundingCell(low, high, sample.count[i] / (high - low)))
    for i in range(sample.size):
        cell = &cells[i]
        if not cell.high > cell.low:  # the step is below the precision of this value
            append(out, sample.x[i], sample.count[i])
            continue
        left = edge_density(cell, cell - 1) if i else NAN
        right = edge_density(cell, cell + 1) if i < last else NAN
        if isnan(left):
            left = max(2 * cell.density - right, 0.0)
        if isnan(right):
            right = max(2 * cell.density - left, 0.0)
        # A cell with much of the data sets the final bandwidth itself.
        coarsest = step / (8 * cbrt(sample.n)) if sample.count[i] > sample.n / 4 else step
        spread_cell(out, cell[0], left, right, s, bounds, step * sample.size / 262144, coarsest)
