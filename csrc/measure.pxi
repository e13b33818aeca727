# A pilot, or the sample itself, reduced to the nodes and masses that every candidate shares.

cpdef enum:  # Field
    OFFSET, ABOVE, BELOW, MASS, LOG_WIDTH, FIELDS  # the first three as in Place

# The likelihood has no maximum where a support ends on an observation, so it must end this share
# of the last gap beyond it.
cdef double CLEARANCE = 0.01


cdef struct Nodes:
    vector[double] field[5]


cdef Place reframe(const Link* frame, const Link* link, Place place) noexcept nogil:
    """From a piece's centre to the split, which is the whole measure's centre."""
    cdef Pack offset
    if link.high == frame.centre:
        offset = (link.centre - link.high) * vexp(place.below)
    else:
        offset = (link.centre - link.low) * vexp(place.above)
    cdef Place moved = place_at(frame, frame.centre + offset, offset)
    if isfinite(frame.low) and link.low == frame.low:
        moved.above = place.above + log((link.centre - link.low) / (frame.centre - link.low))
    if isfinite(frame.high) and link.high == frame.high:
        moved.below = place.below + log((link.high - link.centre) / (link.high - frame.centre))
    return moved


cdef inline Place locate(
    const Pilot* pilot, const Piece* piece, bint unsmoothed, Pack y, Pack* log_slope
) noexcept nogil:
    """The place of y, which is u for the sample's own measure, and log dx/dy."""
    cdef const Smoothing* s = &piece.smoothing
    cdef Pack offset, growth
    cdef Place place
    log_slope[0] = splat(0.0) if unsmoothed else log_unsqueeze(s, y)
    if not unsmoothed:
        if not s.squeezed:
            offset = s.link.centre - pilot.frame.centre + s.middle + s.unit * y
            return place_at(&pilot.frame, pilot.frame.centre + offset, offset)
        growth = vexpm1(magnitude(y))
        y = s.middle + if_below(y, 0.0, -0.5, 0.5) * s.unit * (growth + growth / (1.0 + growth))
    place = place_of(&piece.link, y)
    log_slope[0] = log_slope[0] + log_stretch(&piece.link, &place)
    return reframe(&pilot.frame, &piece.link, place) if pilot.n_pieces == 2 else place


cdef void grid_of_sample(Piece* piece) noexcept nogil:
    cdef Grid* grid = &piece.grid
    cdef Index i, last = piece.sample.size - 1
    link_all(&piece.link, &piece.sample, grid.y)
    grid.y.resize(last + 1)
    grid.width.resize(last + 1)
    cdef double* u = grid.y.data()
    # A cell is a quarter of the mean gap over seven values: a narrower density is a spike.
    for i in range(last + 1):
        grid.width[i] = max((u[min(i + 3, last)] - u[max(i - 3, 0)]) / 24, 1e-300)
    grid.low = u[0] - CLEARANCE * (u[1] - u[0])
    grid.high = u[last] + CLEARANCE * (u[last] - u[last - 1])


cdef void add_nodes(
    Nodes* nodes, Pilot* pilot, Piece* piece, bint unsmoothed, bint threaded
) noexcept nogil:
    cdef Grid* grid = &piece.grid
    cdef vector[double] mass
    cdef Index i, size = 0, start = nodes.field[0].size()
    cdef Pack log_slope
    cdef Place place
    if unsmoothed:
        grid_of_sample(piece)
    mass = grid.y
    if not unsmoothed:
        if piece.smoothing.squeezed:
            # The end nodes are inset, but a reflected sum keeps its mass only on the even grid.
            mass[0], mass[mass.size() - 1] = grid.low, grid.high
        kernel_sums(&piece.kernels, mass.data(), mass.size(), threaded)
    for i in range(mass.size()):
        mass[size] = piece.sample.count[i] if unsmoothed else mass[i] * grid.width[i]
        grid.y[size], grid.width[size] = grid.y[i], grid.width[i]
        size += mass[size] > 1e-200
    pad(grid.y, 0)
    pad(grid.width, 1)
    pad(mass, 0)
    for i in range(FIELDS):
        nodes.field[i].resize(start + size + LANES)
    i = 0
    while i < size:
        place = locate(pilot, piece, unsmoothed, load(&grid.y[i]), &log_slope)
        store(&nodes.field[OFFSET][start + i], place.offset)
        store(&nodes.field[ABOVE][start + i], place.above)
        store(&nodes.field[BELOW][start + i], place.below)
        store(&nodes.field[MASS][start + i], load(&mass[i]))
        store(&nodes.field[LOG_WIDTH][start + i], log_slope + vlog(load(&grid.width[i])))
        i += LANES
    for i in range(FIELDS):
        nodes.field[i].resize(start + size)


cdef double normalise(Nodes* nodes) noexcept nogil:
    """Make the masses sum to 1, and return the entropy."""
    cdef vector[double]* mass = &nodes.field[MASS]
    cdef vector[double]* log_width = &nodes.field[LOG_WIDTH]
    cdef Index i = 0, size = pad(mass[0], 0)
    cdef Pack m, running = splat(0.0), entropy = splat(0.0)
    pad(log_width[0], 0)
    while i < size:
        running = running + load(&mass[0][i])
        i += LANES
    cdef double share = 1 / total(running)
    i = 0
    while i < size:
        m = load(&mass[0][i]) * share
        store(&mass[0][i], m)
        entropy = entropy + if_below(0.0, m, m * (load(&log_width[0][i]) - vlog(m)), 0.0)
        i += LANES
    return total(entropy)


cdef void measure_row(
    Nodes* nodes, Sample whole, double low, double high, double resolution,
    const Settings* settings, bint threaded, double* facts, double* ends,
) noexcept nogil:
    cdef Pilot pilot
    cdef Piece* piece
    cdef Place end
    cdef Pack unused
    cdef int i
    facts[FAULT] = build_pilot(&pilot, whole, low, high, resolution, settings, facts)
    if facts[FAULT]:
        return
    for i in range(pilot.n_pieces):
        add_nodes(nodes, &pilot, &pilot.pieces[i], settings.unsmoothed, threaded)
    facts[ENTROPY] = normalise(nodes)
    for i in range(2):
        piece = &pilot.pieces[i * (pilot.n_pieces - 1)]
        end = locate(
            &pilot, piece, settings.unsmoothed, splat(piece.grid.high if i else piece.grid.low),
            &unused,
        )
        ends[3 * i + OFFSET] = first(end.offset)
        ends[3 * i + ABOVE], ends[3 * i + BELOW] = first(end.above), first(end.below)


def measure(
    const double[::1] values, const double[::1] counts, const int64_t[::1] offsets,
    const double[:, ::1] bounds, const double[::1] resolution, tuple options, bint unsmoothed,
):
    """Each row's (nodes[Field, node], offsets, facts[row, Fact], ends[row, side, Field]).

    A row whose bounds are NaN is passed over.
    """
    cdef Settings settings = settings_of(options, unsmoothed)
    cdef Index row, field, rows = offsets.shape[0] - 1
    cdef vector[Nodes] built
    built.resize(rows)
    all_facts, all_ends = np.empty((rows, FACTS)), np.zeros((rows, 2, 3))
    node_offsets = np.zeros(rows + 1, np.int64)
    cdef double[:, ::1] facts = all_facts
    cdef double[:, :, ::1] ends = all_ends
    cdef int64_t[::1] start = node_offsets
    for row in prange(
        rows, nogil=True, num_threads=threads_for(rows > 8), schedule="dynamic", chunksize=4
    ):
        measure_row(
            &built[row],
            sample_of(
                onward(values, offsets[row]), onward(counts, offsets[row]),
                0 if isnan(bounds[row, 0]) else offsets[row + 1] - offsets[row],
            ),
            bounds[row, 0], bounds[row, 1], resolution[row], &settings, rows <= 8,
            &facts[row, 0], &ends[row, 0, 0],
        )
    for row in range(rows):
        start[row + 1] = start[row] + built[row].field[0].size()
    table = np.empty((FIELDS, start[rows]))
    cdef double[:, ::1] nodes = table
    for row in prange(rows, nogil=True, num_threads=threads_for(rows > 64)):
        for field in range(FIELDS if start[row + 1] > start[row] else 0):
            memcpy(
                &nodes[field, start[row]], built[row].field[field].data(),
                (start[row + 1] - start[row]) * sizeof(double),
            )
    return table, node_offsets, all_facts, all_ends


cdef struct Measure:
    const double* field[5]
    const double* facts
    const double* ends
    Index size
    bint smooth


cdef class Measures:
    """A view of the arrays that `measure` returns."""

    cdef const double[:, ::1] nodes
    cdef const int64_t[::1] offsets
    cdef const double[:, ::1] facts
    cdef const double[:, :, ::1] ends
    cdef bint smooth

    def __init__(self, nodes, offsets, facts, ends, smooth):
        self.nodes, self.offsets, self.facts, self.ends = nodes, offsets, facts, ends
        self.smooth = smooth

    cdef Measure row(self, Index row) noexcept nogil:
        cdef Measure measure
        cdef int field
        for field in range(FIELDS):
            measure.field[field] = onward_in(self.nodes, field, self.offsets[row])
        measure.facts, measure.ends = &self.facts[row, 0], &self.ends[row, 0, 0]
        measure.size, measure.smooth = self.offsets[row + 1] - self.offsets[row], self.smooth
        return measure
