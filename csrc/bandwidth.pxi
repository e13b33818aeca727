# The coordinate y in which the kernels are laid, and their width h there.

ctypedef int Style
cpdef enum:
    ADAPTED, PLAIN


cdef struct Settings:
    Style style
    bint unsmoothed  # give the sample's own measure; the style then only judges a lattice
    int kernel_power  # of 1 - v², or 0 for the Gaussian
    double exponent
    double bandwidth  # or 0 for the rule of thumb
    double split  # or NaN


cdef struct Smoothing:
    Link link
    double middle  # y = asinh((u - middle) / unit) ...
    double unit
    bint squeezed  # ... or just the ratio
    double h
    vector[double] y  # of each value


cdef inline Pack squeeze(const Smoothing* s, Pack u) noexcept nogil:
    cdef Pack v = (u - s.middle) / s.unit, size = magnitude(v), y
    if not s.squeezed:
        return v
    y = vlog1p(size + if_below(size, 1e100, v * v / (1.0 + root(1.0 + v * v)), size))
    return if_below(v, 0.0, -y, y)


cdef inline Pack log_unsqueeze(const Smoothing* s, Pack y) noexcept nogil:
    """log du/dy."""
    if not s.squeezed:
        return vlog(splat(s.unit))
    return magnitude(y) + vlog(0.5 * s.unit * (1.0 + vexp(-2.0 * magnitude(y))))


cdef inline Pack smoothing_value(const Smoothing* s, Pack x, Pack* log_slope) noexcept nogil:
    """y at x, and log dx/dy."""
    cdef Place place = place_at(&s.link, x, x - s.link.centre)
    cdef Pack y = squeeze(s, link_value(&s.link, &place))
    log_slope[0] = log_stretch(&s.link, &place) + log_unsqueeze(s, y)
    return y


cdef double local_bandwidth(const Smoothing* s, double x) noexcept nogil:
    cdef Pack log_slope
    smoothing_value(s, splat(x), &log_slope)
    return s.h * exp(first(log_slope))


cdef double spread_of(const Sample* sample) noexcept nogil:
    cdef double sd = sample_sd(sample), iqr = quantile(sample, 0.75) - quantile(sample, 0.25)
    return min(sd, iqr / 1.349) if iqr > 0 else sd


cdef double shortest_quarter(const Sample* sample) noexcept nogil:
    """The shortest interval that holds a quarter of the data, and at least nine points."""
    cdef double wanted = max(9.0, ceil(sample.n / 4 - 1e-9)) - 1e-9
    cdef double held = 0, shortest = INFINITY
    cdef Index right, left = 0
    for right in range(sample.size):
        held += sample.count[right]
        while held >= wanted and left <= right:
            shortest = min(shortest, sample.x[right] - sample.x[left])
            held -= sample.count[left]
            left += 1
    return shortest


cdef void choose_smoothing(
    Smoothing* s, const Sample* sample, double low, double high, const Settings* settings
) noexcept nogil:
    cdef Sample linked = sample[0]
    cdef double rule = 1.06 * pow(sample.n, -settings.exponent), spread, quarter
    cdef Index i = 0
    s.squeezed = settings.style == ADAPTED
    s.link = Link(low, high, 0) if s.squeezed else Link(-INFINITY, INFINITY, 0)
    s.link.centre = quantile(sample, 0.5)
    link_all(&s.link, sample, s.y)
    linked.x = s.y.data()
    spread = spread_of(&linked) if s.squeezed else sample_sd(&linked)
    s.middle = quantile(&linked, 0.5)
    s.unit = 3 * spread if s.squeezed else spread
    while i < sample.size:
        store(&s.y[i], squeeze(s, load(&s.y[i])))
        i += LANES
    if not s.squeezed:
        s.h = settings.bandwidth / spread if settings.bandwidth else rule
        return
    quarter = shortest_quarter(&linked)
    s.h = rule * min(spread_of(&linked), 2 * quarter / 0.637 if quarter > 0 else INFINITY)
    if is_bounded(&s.link):
        s.h /= max(spread, 1.0)
    s.h = max(s.h, 1e-11 * (s.y[sample.size - 1] - s.y[0]))  # nodes must stay distinct
