# One sample's pilot: atoms and rounding first, then one smoothed piece, or two about a split.

cpdef enum:  # Fact
    CENTRE, LOW, HIGH, SIZE, ENTROPY, ATOM_LOW, ATOM_HIGH, STEP, BANDWIDTH, RELATIVE_BANDWIDTH
    SPLIT, FAULT, FACTS

ctypedef int Fault
cpdef enum:
    NO_FAULT, TOO_LITTLE, BANDWIDTH_TOO_SMALL, TOO_MANY_NODES

cpdef enum:
    MAX_NODES = 400000  # isolated values need 25 each, which the largest sample just stays under


cdef struct Piece:
    Link link  # the piece's own bounds
    Sample sample
    Smoothing smoothing
    Kernels kernels
    Grid grid


cdef struct Pilot:
    Link frame
    Sample sample  # the continuous part
    Values nudged
    Values spread
    Piece pieces[2]
    int n_pieces


cdef void copy_values(Values* out, const Sample* sample) noexcept nogil:
    cdef Index i
    for i in range(sample.size):
        append(out, sample.x[i], sample.count[i])


cdef void undo_rounding(
    Pilot* pilot, const Settings* settings, double step, bint stated, double* facts
) noexcept nogil:
    cdef Sample* sample = &pilot.sample
    cdef Index last = sample.size - 1
    cdef Values inside
    cdef Smoothing smoothing
    cdef vector[RoundingCell] cells
    copy_values(&inside, sample)
    cdef bint on_low = sample.x[0] == pilot.frame.low, on_high = sample.x[last] == pilot.frame.high
    if on_low:
        inside.x[0] += min(step, sample.x[1] - sample.x[0]) / 4
    if on_high:
        inside.x[last] -= min(step, sample.x[last] - sample.x[last - 1]) / 4
    cdef Sample provisional = view(&inside)
    choose_smoothing(&smoothing, &provisional, pilot.frame.low, pilot.frame.high, settings)
    lay_cells(cells, sample, &pilot.frame, step, stated, facts[ATOM_LOW] > 0, facts[ATOM_HIGH] > 0)
    if stated or on_low or on_high or is_coarse(&provisional, cells.data(), &smoothing):
        spread_cells(&pilot.spread, sample, cells.data(), &smoothing, &pilot.frame)
        pilot.sample = view(&pilot.spread)
        facts[STEP] = step


cdef bint take_continuous_part(
    Pilot* pilot, Sample whole, const Settings* settings, double resolution, double* facts
) noexcept nogil:
    """Set atoms aside and undo rounding; False if too little is left. NaN detects the step."""
    if whole.size < 2:
        return False
    cdef Index start = 0, stop = whole.size
    cdef double step = find_step(&whole, &pilot.frame) if isnan(resolution) else resolution
    if whole.x[0] == pilot.frame.low and is_atom(&whole, 0, 1, step):
        facts[ATOM_LOW], start = whole.count[0] / whole.n, 1
    if whole.x[stop - 1] == pilot.frame.high and is_atom(&whole, stop - 1, -1, step):
        stop -= 1
        facts[ATOM_HIGH] = whole.count[stop] / whole.n
    pilot.sample = sample_of(whole.x + start, whole.count + start, stop - start)
    if pilot.sample.size < 2 or pilot.sample.n < 2 - 1e-9:
        return False
    facts[SIZE] = pilot.sample.n
    if step > 0:
        undo_rounding(pilot, settings, step, not isnan(resolution), facts)
    return True


cdef void divide_at(Pilot* pilot, double split, bint nudge) noexcept nogil:
    """Make two pieces, if each side has a spread of its own."""
    cdef Sample whole = pilot.sample
    cdef Index i, below = lower_bound(whole.x, whole.x + whole.size, split) - whole.x
    cdef Index above = below + (below < whole.size and whole.x[below] == split)
    if below < 2 or whole.size - above < 2:
        return
    if nudge and above > below:  # log 0 has no place: share such values between the sides
        for i in range(whole.size):
            if i == below:
                append(&pilot.nudged, (split + whole.x[i - 1]) / 2, whole.count[i] / 2)
                append(&pilot.nudged, (split + whole.x[i + 1]) / 2, whole.count[i] / 2)
            else:
                append(&pilot.nudged, whole.x[i], whole.count[i])
        whole, below = view(&pilot.nudged), above
    pilot.n_pieces, pilot.frame.centre = 2, split
    pilot.pieces[1].link = pilot.pieces[0].link
    pilot.pieces[0].link.high = pilot.pieces[1].link.low = split
    pilot.pieces[0].sample = sample_of(whole.x, whole.count, below)
    pilot.pieces[1].sample = sample_of(whole.x + above, whole.count + above, whole.size - above)


cdef bint smooth_piece(Piece* piece, const Sample* whole, const Settings* settings) noexcept nogil:
    cdef Smoothing* s = &piece.smoothing
    cdef Kernels* k = &piece.kernels
    cdef Grid* grid = &piece.grid
    cdef bint plain = settings.style == PLAIN, cut = False
    cdef Sample sample = whole[0] if plain else piece.sample
    cdef Index last = sample.size - 1
    cdef double low, high
    choose_smoothing(s, &sample, piece.link.low, piece.link.high, settings)
    sample.x = s.y.data()
    if not sample.x[last] - sample.x[0] < 2e11 * s.h:
        return False
    lay_kernels(k, sample, s.h, settings.kernel_power)
    if plain:
        low = first(squeeze(s, splat(piece.link.low - s.link.centre)))
        high = first(squeeze(s, splat(piece.link.high - s.link.centre)))
        grid.low, grid.high = max(low, sample.x[0] - k.reach), min(high, sample.x[last] + k.reach)
        cut = grid.low == low or grid.high == high
    else:
        grid.low = sample.x[0] - end_pad(&sample, 0, 1, s.h)
        grid.high = sample.x[last] + end_pad(&sample, last, -1, s.h)
        sharpen(k, grid.low, grid.high)
        reflect(k, grid.low, grid.high)
    seal(k)
    lay_grid(grid, k, sample.n, cut)
    return True


cdef Fault build_pilot(
    Pilot* pilot, Sample whole, double low, double high, double resolution,
    const Settings* settings, double* facts,
) noexcept nogil:
    cdef int i
    cdef Smoothing* s
    memset(facts, 0, FACTS * sizeof(double))
    facts[LOW], facts[HIGH], facts[SPLIT] = low, high, NAN
    pilot.frame, pilot.n_pieces = Link(low, high, 0), 1
    if not take_continuous_part(pilot, whole, settings, resolution, facts):
        return TOO_LITTLE
    pilot.pieces[0].link, pilot.pieces[0].sample = pilot.frame, pilot.sample
    if low < settings.split < high:
        divide_at(pilot, settings.split, settings.unsmoothed or settings.style == ADAPTED)
    facts[RELATIVE_BANDWIDTH] = 1.06 * pow(pilot.sample.n, -settings.exponent)
    if settings.bandwidth:
        facts[RELATIVE_BANDWIDTH] = settings.bandwidth / sample_sd(&pilot.sample)
    for i in range(pilot.n_pieces):
        pilot.pieces[i].link.centre = quantile(&pilot.pieces[i].sample, 0.5)
        if settings.unsmoothed:
            continue
        if not smooth_piece(&pilot.pieces[i], &pilot.sample, settings):
            return BANDWIDTH_TOO_SMALL
        if pilot.pieces[i].grid.y.size() > MAX_NODES:
            return TOO_MANY_NODES
        s = &pilot.pieces[i].smoothing
        if i == 0 or pilot.pieces[1].sample.n > pilot.pieces[0].sample.n:
            facts[BANDWIDTH] = local_bandwidth(s, s.link.centre)
    if pilot.n_pieces == 1:
        pilot.frame.centre = pilot.pieces[0].link.centre
    else:
        facts[SPLIT] = settings.split
    facts[CENTRE] = pilot.frame.centre
    return NO_FAULT


cdef Settings settings_of(tuple options, bint unsmoothed):
    style, kernel_power, exponent, bandwidth, split = options
    return Settings(style, unsmoothed, kernel_power, exponent, bandwidth, split)
