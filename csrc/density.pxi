# A pilot's density at any points.

cdef struct Table:  # the log of a Gaussian kernel sum, evenly spaced in y
    double start
    double rate
    Index size
    vector[double] logs


cdef void tabulate(Table* table, Piece* piece, Index points) noexcept nogil:
    """Only where there are enough points to repay it."""
    cdef Kernels* k = &piece.kernels
    cdef double step = k.h / 8, size = (piece.grid.high - piece.grid.low) / step + 5
    cdef Index i
    table.start, table.rate = piece.grid.low - 2 * step, 1 / step
    table.size = <Index>size if k.power == 0 and size < points else 0
    table.logs.resize(table.size + LANES)
    if not table.size:
        return
    for i in range(table.size):
        table.logs[i] = table.start + i * step
    kernel_sums(k, table.logs.data(), table.size, True, 1.4)
    for i in range((table.size + LANES - 1) // LANES):
        store(&table.logs[i * LANES], vlog(load(&table.logs[i * LANES])))


cdef inline double look_up(Table* table, double y) noexcept nogil:
    """By the cubic through four entries; NaN where that is not sure to be accurate."""
    cdef double place = (y - table.start) * table.rate
    if not 1 <= place < table.size - 2:
        return NAN
    cdef const double* f = &table.logs[<Index>place - 1]
    cdef double t = place - <Index>place, second = f[2] - 2 * f[1] + f[0]
    cdef double third = f[3] - 3 * (f[2] - f[1]) - f[0]
    if not (fabs(third) < 0.003 and second < 0.01):  # not so in a gap between kernels
        return NAN
    return f[1] + t * (f[2] - f[1] + (t - 1) * (0.5 * second + (t + 1) * third * (1 / 6.0)))


cdef void add_density(
    Piece* piece, Table* table, const double* x, double* out, Index size
) noexcept nogil:
    """Add a piece's kernel sum, per unit of x, at up to 64 points."""
    cdef double[64] y, slope, found
    cdef Pack log_slope
    cdef Index i, pack, packs = (size + LANES - 1) // LANES
    for pack in range(packs):
        i = pack * LANES
        store(y + i, smoothing_value(&piece.smoothing, load_within(x, i, size), &log_slope))
        store(slope + i, vexp(-log_slope))
    for i in range(packs * LANES):
        found[i] = look_up(table, y[i])
    for pack in range(packs):
        store(found + pack * LANES, vexp(load(found + pack * LANES)))
    # The plain pilot's tails are endless; only its quadrature stops.
    cdef bint endless = not piece.smoothing.squeezed
    for i in range(size):
        if isnan(x[i]):
            out[i] = NAN
        elif piece.link.low <= x[i] <= piece.link.high and (
            endless or piece.grid.low - 1e-13 <= y[i] <= piece.grid.high + 1e-13
        ):
            out[i] += (kernel_sum(&piece.kernels, y[i]) if isnan(found[i]) else found[i]) * slope[i]


cdef double piece_mass(Piece* piece, const Sample* whole) noexcept nogil:
    if not is_bounded(&piece.link) and not piece.smoothing.squeezed:
        return whole.n
    cdef vector[double] sums = piece.grid.y
    cdef double mass = 0
    cdef Index i
    kernel_sums(&piece.kernels, sums.data(), sums.size(), True)
    for i in range(sums.size()):
        mass += piece.grid.width[i] * sums[i]
    return mass


def pilot_density(
    const double[::1] values, const double[::1] counts, double low, double high,
    double resolution, tuple options, const double[::1] points,
):
    """The density of one sample's continuous part."""
    cdef Settings settings = settings_of(options, False)
    cdef Pilot pilot
    cdef Table table
    cdef double[FACTS] facts
    cdef Sample whole = sample_of(&values[0], &counts[0], values.shape[0])
    cdef Index i, block, size = points.shape[0]
    cdef double mass = 0
    density = np.zeros(size)
    cdef double[::1] out = density
    if build_pilot(&pilot, whole, low, high, resolution, &settings, facts) != NO_FAULT:
        raise ValueError("this sample has no pilot")
    for i in range(pilot.n_pieces):
        mass += piece_mass(&pilot.pieces[i], &pilot.sample)
        tabulate(&table, &pilot.pieces[i], size)
        for block in prange(
            (size + 63) // 64, nogil=True, schedule="static", chunksize=1,
            num_threads=threads_for(size >= (10000 if table.size else 1000)),
        ):
            add_density(
                &pilot.pieces[i], &table, &points[64 * block], &out[64 * block],
                min(64, size - 64 * block),
            )
    density /= mass
    return density
