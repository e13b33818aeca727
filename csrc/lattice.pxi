# Rounded data: finding the step, telling an atom from a half-cell, and undoing the rounding.

cdef enum:
    WINDOW = 32  # neighbours on each side of the commonest value that must show the lattice
    FEW_GAPS = 8  # likewise, where they must show it without a hole

cdef double SPREAD_POINTS = 16384  # at most so many are shared out by mass, and as many by cell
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


cdef struct RoundingCell:
    double low
    double high
    double density


cdef bint is_coarser_here(const Sample* sample, Index i) noexcept nogil:
    """Whether the gap above value i is one of two alike, with ties throughout.

    So it is where values have so many significant digits, and the step grows with them.
    """
    cdef const double* x = sample.x
    cdef const double* count = sample.count
    cdef Index j
    for j in range(max(i - 1, 0), min(i + 1, sample.size - 2)):
        if min(count[j], count[j + 1], count[j + 2]) >= 3 and alike(
            x[j + 1] - x[j], x[j + 2] - x[j + 1], 1.3
        ):
            return True
    return False


cdef void lay_cells(
    vector[RoundingCell]& cells, const Sample* sample, const Link* bounds, double step,
    bint stated, bint atom_below, bint atom_above,
) noexcept nogil:
    """A cell is one step wide, but meets its neighbour where no lattice point lies between."""
    cdef Index i, last = sample.size - 1
    cdef double x, low, high = NAN, gap
    cdef bint meets = False
    for i in range(sample.size):
        x = sample.x[i]
        gap = sample.x[i + 1] - x if i < last else INFINITY
        low = high if meets else max(x - step / 2, bounds.low)
        meets = gap < ADJACENT * step or (not stated and is_coarser_here(sample, i))
        high = x + gap / 2 if meets else min(x + step / 2, bounds.high)
        # An atom has taken the half-cell next to it, which would be left as a hole.
        if i == 0 and atom_below and x - bounds.low < ADJACENT * step:
            low = bounds.low
        if i == last and atom_above and bounds.high - x < ADJACENT * step:
            high = bounds.high
        cells.push_back(RoundingCell(low, high, sample.count[i] / (high - low)))


cdef bint is_coarse(
    const Sample* sample, const RoundingCell* cells, const Smoothing* s
) noexcept nogil:
    """Whether the lattice would show in the pilot as a comb."""
    cdef Index i
    for i in range(sample.size):
        if sample.count[i] >= 2 and (
            cells[i].high - cells[i].low > 2 * local_bandwidth(s, sample.x[i])
            or sample.count[i] > 0.5 * sample.n
        ):
            return True
    return False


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
    Values* out, const Sample* sample, RoundingCell* cells, const Smoothing* s, const Link* bounds
) noexcept nogil:
    """Interpolate the empirical cdf through the cell edges by a monotone cubic."""
    cdef Index i, last = sample.size - 1
    cdef double left, right, width, finest, coarsest
    cdef RoundingCell* cell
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
        width = cell.high - cell.low
        coarsest = width / (8 * cbrt(sample.n)) if sample.count[i] > sample.n / 4 else width
        finest = width / (SPREAD_POINTS * (sample.count[i] / sample.n + 1.0 / sample.size))
        spread_cell(out, cell[0], left, right, s, bounds, finest, coarsest)
