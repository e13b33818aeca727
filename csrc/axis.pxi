# A measure's nodes on one family's axis, standardised. Families on the same axis share it.

cdef struct Axis:
    AxisKind kind
    double origin
    Index size
    vector[double] t
    vector[double] mass
    vector[double] width
    vector[double] side
    vector[double] log_slope  # log |dt/dx|
    double mean_log_slope
    double centre  # the axis value is centre + unit * t
    double unit
    double mean  # these, and all below, are in t
    double sd
    double nodes[2]  # the lowest and the highest
    double ends[2]
    double narrowest


cdef struct Reading:
    Pack value  # on the axis, less its value at the measure's centre
    Pack log_slope


cdef inline double distance_at_centre(const Axis* axis, const double* facts) noexcept nogil:
    """Signed: negative where the only bound is an upper one."""
    cdef double bound = facts[LOW] if isfinite(facts[LOW]) else facts[HIGH]
    return facts[CENTRE] - (bound if isnan(axis.origin) else axis.origin)


cdef inline Reading read_axis(const Axis* axis, const double* facts, Place place) noexcept nogil:
    cdef Link link = Link(facts[LOW], facts[HIGH], facts[CENTRE])
    cdef double distance = distance_at_centre(axis, facts)
    cdef Reading reading
    reading.value = place.offset
    reading.log_slope = splat(0.0)
    if axis.kind == LOGIT:
        reading.value = place.above - place.below
        reading.log_slope = -log_stretch(&link, &place)
    elif axis.kind == TWO_SIDED:
        reading.value = vlog(magnitude(place.offset) + TINY)
        reading.log_slope = -reading.value
    elif axis.kind != LINEAR:
        if isnan(axis.origin) or axis.origin == link.low:
            reading.value = place.above if distance > 0 else place.below
        else:
            reading.value = log_ratio(distance + place.offset, place.offset, distance)
        if axis.kind == RATIO:
            reading.value = fabs(distance) * vexp(reading.value)
        else:
            reading.log_slope = -reading.value - vlog(splat(fabs(distance)))
    return reading


cdef double value_at_centre(const Axis* axis, const double* facts) noexcept nogil:
    cdef double centre = facts[CENTRE]
    if axis.kind == LOG:
        return log(fabs(distance_at_centre(axis, facts)))
    if axis.kind == LOGIT:
        return log(centre - facts[LOW]) - log(facts[HIGH] - centre)
    return centre if axis.kind == LINEAR else 0


cdef double mass_quantile(Axis* axis, double p) noexcept nogil:
    cdef double seen = 0
    cdef Index i
    for i in range(axis.size - 1):
        seen += axis.mass[i]
        if seen > p - 1e-12:
            return axis.t[i] if seen > p + 1e-12 else (axis.t[i] + axis.t[i + 1]) / 2
    return axis.t[axis.size - 1]


cdef void standardise(Axis* axis, const Measure* measure) noexcept nogil:
    cdef double middle = mass_quantile(axis, 0.5), low = axis.t[0], high = axis.t[0], unit = 0
    cdef Pack log_slope, mean_log_slope = splat(0.0), narrowest = splat(INFINITY), width
    cdef double[8] lanes
    cdef Index i
    for i in range(axis.size):
        low, high = min(low, axis.t[i]), max(high, axis.t[i])
    if axis.kind == RATIO:
        middle, unit = 0, middle
    elif axis.kind != TWO_SIDED:
        unit = fabs(mass_quantile(axis, 0.75) - mass_quantile(axis, 0.25)) / 1.349
    if not unit > 1e-100 * (high - low):
        unit = high - low
    axis.centre, axis.unit = value_at_centre(axis, measure.facts) + middle, unit
    axis.nodes[0], axis.nodes[1] = (low - middle) / unit, (high - middle) / unit
    low, high = min(axis.ends[0], axis.ends[1]), max(axis.ends[0], axis.ends[1])
    axis.ends[0], axis.ends[1] = (low - middle) / unit, (high - middle) / unit
    cdef double log_unit = log(unit)
    i = 0
    while i < axis.size:
        log_slope = load(&axis.log_slope[i]) - log_unit
        width = vexp(log_slope + load_within(measure.field[LOG_WIDTH], i, axis.size))
        # Nodes near a bound can round to one offset from the centre, and would pass for a spike.
        width = width + 1e-13 * magnitude(load(&axis.t[i])) / unit + 1e-100
        store(&axis.t[i], (load(&axis.t[i]) - middle) / unit)
        store(&axis.log_slope[i], log_slope)
        store(&axis.width[i], width)
        mean_log_slope = mean_log_slope + log_slope * load(&axis.mass[i])
        narrowest = if_below(width, narrowest, width, narrowest)
        i += LANES
    store(lanes, narrowest)
    axis.mean_log_slope, axis.narrowest = total(mean_log_slope), INFINITY
    for i in range(LANES):
        axis.narrowest = min(axis.narrowest, lanes[i])
    moments(axis.t.data(), axis.mass.data(), axis.size, &axis.mean, &axis.sd)


cdef void lay_axis(Axis* axis, const Spec* spec, const Measure* measure) noexcept nogil:
    cdef Index i = 0, size = measure.size
    cdef Place place
    cdef Reading reading
    axis.kind, axis.origin, axis.size = spec.axis, spec.origin, size
    axis.t.resize(size + LANES)
    axis.log_slope.resize(size + LANES)
    axis.width.resize(size + LANES)
    axis.mass.assign(size + LANES, 0)
    memcpy(axis.mass.data(), measure.field[MASS], size * sizeof(double))
    if spec.axis == TWO_SIDED:
        axis.side.resize(size + LANES)
    while i < size:
        place.offset = load_within(measure.field[OFFSET], i, size)
        place.above = load_within(measure.field[ABOVE], i, size)
        place.below = load_within(measure.field[BELOW], i, size)
        reading = read_axis(axis, measure.facts, place)
        store(&axis.t[i], reading.value)
        store(&axis.log_slope[i], reading.log_slope)
        if spec.axis == TWO_SIDED:
            store(&axis.side[i], if_below(place.offset, 0.0, -1.0, 1.0))
        i += LANES
    for i in range(2):
        place.offset = splat(measure.ends[3 * i + OFFSET])
        place.above = splat(measure.ends[3 * i + ABOVE])
        place.below = splat(measure.ends[3 * i + BELOW])
        axis.ends[i] = first(read_axis(axis, measure.facts, place).value)
    standardise(axis, measure)
