# Undoing the rounding: each value is spread over its cell.

cdef double SPREAD_POINTS = 16384  # at most so many are shared out by mass, and as many by cell
cdef double ON_BOUND = 0.02  # in its own widths: a cell that ends this near a bound reaches it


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


cdef struct Spacing:  # of the points that a cell is spread over
    const Smoothing* smoothing
    const Link* bounds
    double finest
    double coarsest


cdef inline double stride_at(const Spacing* spacing, double x) noexcept nogil:
    """A quarter of a local bandwidth."""
    cdef double room = min(x - spacing.bounds.low, spacing.bounds.high - x)
    return clip(
        local_bandwidth(spacing.smoothing, x) / 4, min(spacing.finest, room / 8), spacing.coarsest
    )


cdef void spread_cell(
    Values* out, RoundingCell cell, double left, double right, const Spacing* spacing
) noexcept nogil:
    """By the cubic cdf with the given densities at the edges."""
    cdef double width = cell.high - cell.low, count = cell.density * width
    cdef double x = cell.low, following, t, mass, laid = 0
    while x < cell.high:
        following = x + stride_at(spacing, x)
        if following <= x or following > cell.high - 1e-6 * width:
            following = cell.high
        t = (following - cell.low) / width
        mass = count * t * t * (3 - 2 * t) + width * t * (1 - t) * (left * (1 - t) - right * t)
        if mass > laid:
            append(out, x + (following - x) / 2, mass - laid)
        x, laid = following, max(mass, laid)


cdef void spread_from_bound(
    Values* out, const Sample* sample, const RoundingCell* cells, int inward, const Spacing* spacing
) noexcept nogil:
    """By the shape of the cdf near the bound. A cubic there would give every law the same tail."""
    cdef Index i, end = 0 if inward > 0 else sample.size - 1, start = out.x.size()
    cdef double bound = spacing.bounds.low if inward > 0 else spacing.bounds.high
    cdef double width = cells[end].high - bound if inward > 0 else bound - cells[end].low
    cdef double count = sample.count[end], passed = 0, following, share
    cdef double[3] reaches, shares
    cdef int anchors = 0
    for i in range(sample.size - 1):
        passed += sample.count[end + inward * i]
        if anchors < 3 and passed - count >= 0.4001 * anchors * (sample.n - count):
            reaches[anchors] = (
                cells[i].high - bound if inward > 0 else bound - cells[end - i].low
            ) / width
            shares[anchors] = passed / sample.n
            anchors += 1
    cdef Onset onset = onset_through(reaches, shares, anchors, sample.n)
    # No point comes nearer to the bound than the nearest observation is expected to be.
    cdef double nearest = min(max(1e-12, 1e-13 * fabs(bound) / width), 0.5)
    cdef double t = max(onset_quantile(&onset, 1 / (2 * count + 2)), nearest)
    cdef double laid = onset_cdf(&onset, t)
    nearest = max(onset_quantile(&onset, laid / 2), nearest / 2)
    append(out, bound + inward * width * nearest, count * laid)
    while t < 1:
        following = t + stride_at(spacing, bound + inward * width * t) / width
        if following <= t or following > 1 - 1e-6:
            following = 1
        share = onset_cdf(&onset, following)
        if share > laid:
            append(out, bound + inward * width * (t + following) / 2, count * (share - laid))
        t, laid = following, max(share, laid)
    if inward < 0:
        reverse(out.x.data() + start, out.x.data() + out.x.size())
        reverse(out.count.data() + start, out.count.data() + out.count.size())


cdef void spread_cells(
    Values* out, const Sample* sample, RoundingCell* cells, const Smoothing* s, const Link* bounds
) noexcept nogil:
    """Interpolate the empirical cdf through the cell edges."""
    cdef Index i, last = sample.size - 1
    cdef double left, right, width
    cdef RoundingCell* cell
    cdef Spacing spacing = Spacing(s, bounds, 0, 0)
    for i in range(sample.size):
        cell = &cells[i]
        width = cell.high - cell.low
        if not width > 0:  # the step is below the precision of this value
            append(out, sample.x[i], sample.count[i])
            continue
        # A cell with much of the data sets the final bandwidth itself.
        spacing.coarsest = width / (8 * cbrt(sample.n)) if sample.count[i] > sample.n / 4 else width
        spacing.finest = width / (SPREAD_POINTS * (sample.count[i] / sample.n + 1.0 / sample.size))
        if i == 0 and cell.low - bounds.low < ON_BOUND * width:
            spread_from_bound(out, sample, cells, 1, &spacing)
        elif i == last and bounds.high - cell.high < ON_BOUND * width:
            spread_from_bound(out, sample, cells, -1, &spacing)
        else:
            left = edge_density(cell, cell - 1) if i else NAN
            right = edge_density(cell, cell + 1) if i < last else NAN
            if isnan(left):
                left = max(2 * cell.density - right, 0.0)
            if isnan(right):
                right = max(2 * cell.density - left, 0.0)
            spread_cell(out, cell[0], left, right, &spacing)
