# Special functions of one variable, with their two derivatives. Use them through `apply`.

# (1 + y) exp(y²/2) Φ(-y) as a polynomial in (y - 5) / (y + 5): a Chebyshev fit, good to 1e-17.
cdef double[24] MILLS = [
    0.46151582985003775, -0.09155228183400893, 0.03103036842596369, 0.010002352385220747,
    -0.02640104296630763, 0.02453696324390185, -0.015170415402525146, 0.006522000665119207,
    -0.0016760723444742157, 7.79161509574746e-06, 0.00018233414474988366, -5.3607652870422455e-05,
    -9.896096712884401e-06, 9.060011716331432e-06, -7.034836922559561e-08, -1.3077682743993444e-06,
    1.2788049453963476e-07, 1.9663442631365685e-07, -2.6287875968785754e-08,
    -3.120147211148555e-08, 3.628068239922474e-09, 4.500725392483699e-09, -2.8233272215198033e-10,
    -3.988633859076362e-10,
]


cdef inline Jet1 softplus(Jet1 z) noexcept nogil:
    """log(1 + exp z)."""
    cdef Pack x = value(z), small = vexp(-magnitude(x)), larger = 1.0 / (1.0 + small)
    return chain(
        z, if_below(x, 0.0, 0.0, x) + vlog1p(small), if_below(x, 0.0, small, 1.0) * larger,
        small * larger * larger,
    )


cdef inline Jet1 log1p_ratio(Jet1 w) noexcept nogil:
    """log(1 + w) / w."""
    cdef Jet1 series = 1.0 + w * (-0.5 + w * (1 / 3.0 + w * (-0.25 + w * (0.2 - w / 6.0))))
    return if_below(magnitude(value(w)), 1e-3, series, vlog1p(w) / w)


cdef inline Jet1 exp_remainder(Jet1 w) noexcept nogil:
    """(exp w - 1 - w) / w²."""
    cdef Jet1 series = 1 / 120.0 + w * (1 / 720.0 + w * (1 / 5040.0 + w / 40320.0))
    series = 0.5 + w * (1 / 6.0 + w * (1 / 24.0 + w * series))
    return if_below(magnitude(value(w)), 0.02, series, (vexpm1(w) - w) / square(w))


cdef inline Jet1 arcsinh(Jet1 z) noexcept nogil:
    cdef Pack x = value(z), hypotenuse = root(1.0 + x * x), slope = 1.0 / hypotenuse
    cdef Pack y = vlog1p(magnitude(x) + x * x / (1.0 + hypotenuse))
    return chain(z, if_below(x, 0.0, -y, y), slope, -x * slope * slope * slope)


cdef Jet1 stirling(Jet1 r) noexcept nogil:
    """log Γ(x) less Stirling's formula at x = 1 / r, for an r that is the same in every lane."""
    cdef Jet1 x, product, r2 = square(r)
    cdef int i
    if not first(value(r)) >= 0.11:
        return r * (1 / 12.0 + r2 * (-1 / 360.0 + r2 * (1 / 1260.0 + r2 * (
            -1 / 1680.0 + r2 * (1 / 1188.0 + r2 * (-691 / 360360.0 + r2 / 156.0))
        ))))
    x = product = 1.0 / r
    for i in range(1, 10):
        product = product * (x + <double>i)
    return (
        stirling(1.0 / (x + 10.0)) + (x + 9.5) * vlog(x + 10.0) - 10.0 - (x - 0.5) * vlog(x)
        - vlog(product)
    )


cdef inline Jet1 log_normal_cdf(Jet1 z) noexcept nogil:
    cdef Pack x = value(z), y = magnitude(x), s = (y - 5.0) / (y + 5.0), s2 = s * s
    cdef Pack tail = splat(0.0), bell = vexp(-0.5 * x * x), cdf, slope, curve
    cdef int i
    for i in range(22, -1, -2):
        tail = tail * s2 + (MILLS[i] + MILLS[i + 1] * s)
    tail = tail / (1.0 + y)
    cdf = if_below(x, 0.0, tail, 1.0 - tail * bell)  # over the bell, on the left
    slope = if_below(x, 0.0, 1.0, bell) * 0.3989422804014327 / cdf
    curve = if_below(x, -1e4, -1.0, -slope * (x + slope))
    return chain(z, vlog(cdf) - if_below(x, 0.0, 0.5 * x * x, 0.0), slope, curve)


cdef inline Jet1 log_hazard(Jet1 v) noexcept nogil:
    """log(-log(1 - exp v)), for v < 0."""
    cdef Jet1 near = vlog(-vlog(-vexpm1(v)))
    return if_below(v, -1.0, v + vlog(apply(log1p_ratio, -vexp(v))), near)


cdef inline Jet1 blunt(Jet1 v) noexcept nogil:
    """|v| averaged over a triangle of half-width 1, which is how a grid sees a kink."""
    cdef Pack x = value(v), near = if_below(magnitude(x), 1.0, 1.0 - magnitude(x), 0.0)
    return chain(
        v, magnitude(x) + near * near * near / 3.0,
        if_below(x, 0.0, -1.0, 1.0) * (1.0 - near * near), 2.0 * near,
    )


cdef inline Jet1 blunt_unbiased(Jet1 v) noexcept nogil:
    """The same, extrapolated from two widths so that it adds nothing to an integral."""
    return (4.0 * blunt(v) - 2.0 * blunt(0.5 * v)) / 3.0
