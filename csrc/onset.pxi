# How a cdf leaves a bound, as an exponentiated Weibull: F(t) = (1 - exp(-hazard · t^slope))^power.
# That has the power law of a Gamma or a Weibull, and comes close to the lognormal's slow start.

cdef struct Onset:
    double hazard
    double slope
    double power


cdef inline double log_complement(double log_p) noexcept nogil:
    return log1p(-exp(log_p)) if log_p < -0.7 else log(-expm1(log_p))


cdef inline double straightened(double share, double power) noexcept nogil:
    """The function of F that is linear in log t."""
    return log(-log_complement(log(share) / power))


cdef inline double slope_between(
    const double* t, const double* shares, double power
) noexcept nogil:
    return (straightened(shares[1], power) - straightened(shares[0], power)) / log(t[1] / t[0])


cdef inline double bend(const double* t, const double* shares, double power) noexcept nogil:
    return slope_between(t + 1, shares + 1, power) - slope_between(t, shares, power)


cdef double bend_variance(const double* t, const double* shares) noexcept nogil:
    """Of a Weibull's bend, times n: the rises of the cumulative hazard are independent."""
    cdef double lower = 1 / log(t[1] / t[0]), upper = 1 / log(t[2] / t[1])
    cdef double[3] coefficient = [lower, -lower - upper, upper]
    cdef double effect = 0, variance = 0
    cdef int i
    for i in range(2, -1, -1):
        effect += coefficient[i] / -log1p(-shares[i])
        variance += effect * effect * (1 / (1 - shares[i]) - (1 / (1 - shares[i - 1]) if i else 1))
    return variance


cdef double power_through(const double* t, const double* shares, double n) noexcept nogil:
    """Shrunk toward 1 as far as chance explains it, since its cell may hold most of the data."""
    cdef double low = -2, high = 5, middle = 0, excess = bend(t, shares, 1)
    for _ in range(40):
        middle = (low + high) / 2
        if bend(t, shares, exp(middle)) > 0:
            high = middle
        else:
            low = middle
    return exp(middle * max(1 - 3 * bend_variance(t, shares) / (n * excess * excess), 0.0))


cdef Onset onset_through(
    const double* t, const double* shares, int points, double n
) noexcept nogil:
    """Through up to three ascending points, the first at t = 1; fewer give a Weibull."""
    cdef double power = power_through(t, shares, n) if points == 3 else 1
    return Onset(
        exp(straightened(shares[0], power)),
        slope_between(t, shares, power) if points > 1 else 1,
        power,
    )


cdef double onset_cdf(const Onset* onset, double t) noexcept nogil:
    """Given that t is below 1, as in the quantile."""
    return pow(expm1(-onset.hazard * pow(t, onset.slope)) / expm1(-onset.hazard), onset.power)


cdef double onset_quantile(const Onset* onset, double p) noexcept nogil:
    cdef double hazard = -log1p(pow(p, 1 / onset.power) * expm1(-onset.hazard))
    return pow(hazard / onset.hazard, 1 / onset.slope)
