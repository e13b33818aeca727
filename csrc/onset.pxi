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


cdef Onset onset_through(const double* t, const double* shares, int points) noexcept nogil:
    """Through up to three ascending points, the first at t = 1; fewer give a Weibull."""
    cdef double low = -2, high = 5, power = 1
    for _ in range(40 if points == 3 else 0):
        power = exp((low + high) / 2)
        if slope_between(t + 1, shares + 1, power) > slope_between(t, shares, power):
            high = log(power)
        else:
            low = log(power)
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
