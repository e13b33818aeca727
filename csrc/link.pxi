# The link u: x on the real line, its log on a half-line, its logit between two bounds.
# Everything is measured from a centre inside the data, so that a tiny spread keeps its digits.

cdef double HUGE = 1e308


cdef struct Link:
    double low
    double high
    double centre


cdef struct Place:
    Pack offset  # x - centre
    Pack above  # log((x - low) / (centre - low)), or 0 without that bound
    Pack below  # log((high - x) / (high - centre)), likewise


cdef inline bint is_bounded(const Link* link) noexcept nogil:
    return isfinite(link.low) or isfinite(link.high)


cdef inline Pack log_ratio(Pack distance, Pack excess, double reference) noexcept nogil:
    """log(distance / reference), where excess = distance - reference is known more finely."""
    cdef Pack d = excess / reference, size = magnitude(d), near = 1.0 + d
    cdef Pack far = if_below(distance, TINY, TINY, distance)
    return vlog(if_below(size, 0.5, near, far)) + if_below(
        size, 0.5, (d - (near - 1.0)) * (1.0 - d), -vlog(splat(reference))
    )


cdef inline Place place_at(const Link* link, Pack x, Pack offset) noexcept nogil:
    cdef Place place
    place.offset = offset
    place.above = place.below = splat(0.0)
    if isfinite(link.low):
        place.above = log_ratio(x - link.low, offset, link.centre - link.low)
    if isfinite(link.high):
        place.below = log_ratio(link.high - x, -offset, link.high - link.centre)
    return place


cdef inline Pack link_value(const Link* link, const Place* place) noexcept nogil:
    return place.above - place.below if is_bounded(link) else place.offset


cdef inline Pack log_stretch(const Link* link, const Place* place) noexcept nogil:
    """log dx/du."""
    cdef double left = link.centre - link.low, right = link.high - link.centre
    if not is_bounded(link):
        return splat(0.0)
    cdef double at_centre = min(left, right) / (1 + min(left, right) / max(left, right))
    return place.above + place.below + vlog(splat(at_centre))


cdef inline Place place_of(const Link* link, Pack u) noexcept nogil:
    """The inverse of link_value."""
    cdef double left = link.centre - link.low, right = link.high - link.centre
    cdef Pack share, rest, shrink
    cdef Place place
    place.offset = u
    place.above = place.below = splat(0.0)
    if isfinite(left) and isfinite(right):
        share = if_below(u, 0.0, left, right) / (left + right)
        rest = if_below(u, 0.0, right, left) / (left + right)
        shrink = log_ratio(rest + share * vexp(-magnitude(u)), share * vexpm1(-magnitude(u)), 1.0)
        place.above = if_below(u, 0.0, u, 0.0) - shrink
        place.below = if_below(u, 0.0, 0.0, -u) - shrink
        place.offset = if_below(u, 0.0, left, -right) * vexpm1(-magnitude(u) - shrink)
    elif isfinite(left):
        place.above = u
        place.offset = left * vexpm1(u)
    elif isfinite(right):
        place.below = -u
        place.offset = -right * vexpm1(-u)
    place.offset = if_below(place.offset, -HUGE, -HUGE, if_below(
        place.offset, HUGE, place.offset, HUGE
    ))
    return place


cdef void link_all(const Link* link, const Sample* sample, vector[double]& u) noexcept nogil:
    cdef Index i = 0
    cdef Place place
    u.assign(sample.size + LANES, link.centre)
    memcpy(u.data(), sample.x, sample.size * sizeof(double))
    while i < sample.size:
        place = place_at(link, load(&u[i]), load(&u[i]) - link.centre)
        store(&u[i], link_value(link, &place))
        i += LANES
