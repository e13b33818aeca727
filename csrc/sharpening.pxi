# Smoothing flattens peaks and widens tails, and a fit inherits that. Moving the kernels against it
# beforehand takes out the leading term of the bias.

cdef void move_uphill(Kernels* k, Kernels* around) noexcept nogil:
    """Half way to the local mean, which is h² f'/2f to first order. The order is kept."""
    cdef double radius = sqrt(5) * k.h  # of an Epanechnikov window with the kernels' variance
    cdef Index i, at = 0, nearest = 0, size = pad(k.centre, k.centre.back())
    cdef Pack centres, gap, share, weight, pull
    while at < size:
        centres, weight, pull = load(&k.centre[at]), splat(0.0), splat(0.0)
        while around.centre[nearest] < k.centre[at] - radius:
            nearest += 1
        i = nearest
        while i < around.size and around.centre[i] <= k.centre[at + LANES - 1] + radius:
            gap = (around.centre[i] - centres) * (1 / radius)
            share = if_below(gap * gap, 1.0, around.height[i] * (1.0 - gap * gap), 0.0)
            weight = weight + share
            pull = pull + share * gap
            i += 1
        store(&k.centre[at], centres + 0.5 * radius * pull / weight)
        at += LANES
    k.centre.resize(size)


cdef void moments_of_centres(Kernels* k, double* mean, double* sd) noexcept nogil:
    cdef vector[double] centres = k.centre, counts = k.height
    cdef Index i, size = pad(centres, 0)
    for i in range(size):
        counts[i] /= k.rate[i]
    pad(counts, 0)
    moments(centres.data(), counts.data(), size, mean, sd)


cdef void sharpen(Kernels* k, double low, double high) noexcept nogil:
    """Move the kernels uphill, then toward their mean until their sum has the sample's variance."""
    cdef Kernels around = k[0]
    cdef double mean, sample_spread, spread, factor
    cdef Index i
    moments_of_centres(k, &mean, &sample_spread)
    reflect(&around, low, high)  # or a sharp edge would look like a slope
    seal(&around)
    move_uphill(k, &around)
    moments_of_centres(k, &mean, &spread)
    factor = sqrt(clip((sample_spread * sample_spread - k.h * k.h) / (spread * spread), 0.25, 1))
    for i in range(<Index>k.centre.size()):
        k.centre[i] = mean + factor * (k.centre[i] - mean)
