# Where a pilot's nodes lie: evenly in y, and only within reach of a kernel.

# An end node lies this share of a cell inside its end. The trapezoid rule then loses its leading
# error, and integrates log(distance to the end), as where a fitted support stops there.
cdef double END_INSET = 0.15915494309189535
cdef double GRADING = 2, GRADED_NODES = 40


cdef struct Grid:
    double low
    double high
    vector[double] y
    vector[double] width


cdef inline double ramp(double s) noexcept nogil:
    """s where it is large, and exponentially small where it is negative."""
    return max(s, 0.0) + (GRADING * log1p(exp(-fabs(s) / GRADING)) if fabs(s) < 80 else 0)


cdef inline double ramp_slope(double s) noexcept nogil:
    return 1 / (1 + exp(-s / GRADING)) if fabs(s) < 80 else s > 0


cdef void lay_grid(Grid* grid, Kernels* k, double n, bint graded) noexcept nogil:
    """Graded nodes crowd toward the ends, where a cut makes log x singular."""
    cdef double per_bandwidth = 16 if k.power else 4 if n < 5000 else 2
    cdef double cells = max(ceil((grid.high - grid.low) / k.h * per_bandwidth), 16.0)
    cdef double step = (grid.high - grid.low) / cells, beyond = GRADED_NODES if graded else 0
    cdef double s = -beyond, start, stop, y, width
    cdef Index i
    grid.y.reserve(256)
    grid.width.reserve(256)
    for i in range(k.size):
        start = ceil((k.centre[i] - k.reach - grid.low) / step)
        stop = floor((k.centre[i] + k.reach - grid.low) / step)
        if start > beyond:
            s = max(s, start)
        if stop >= cells - beyond:
            stop = cells + beyond
        while s <= stop:
            y, width = s, 1
            if graded:
                y, width = ramp(s) - ramp(s - cells), ramp_slope(s) - ramp_slope(s - cells)
            elif s == 0 or s == cells:
                y, width = s + (END_INSET if s == 0 else -END_INSET), 0.5
            grid.y.push_back(grid.low + y * step)
            grid.width.push_back(width * step)
            s += 1


cdef double end_pad(const Sample* sample, Index end, Index inward, double h) noexcept nogil:
    """One bandwidth, or the distance to the fifth value inward if that is less."""
    cdef Index i = end
    cdef double seen = sample.count[i]
    while seen <= 4 + 1e-9 and 0 <= i + inward < sample.size:
        i += inward
        seen += sample.count[i]
    return min(h, fabs(sample.x[i] - sample.x[end]))
