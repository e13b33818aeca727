# The first checks on a batch: which samples can be fitted at all, and by which families.

cpdef enum:  # Flaw
    SOUND, INFINITE_VALUE, UNDER_TWO, NO_SPREAD, BEYOND_RANGE, OUTSIDE_SUPPORT


cdef int flaw_of(const double* summary, double low, double high) noexcept nogil:
    cdef double smallest = summary[<int>SMALLEST], largest = summary[<int>LARGEST]
    if smallest == -INFINITY or largest == INFINITY:
        return INFINITE_VALUE
    if not summary[<int>TOTAL] > 2 - 1e-9:
        return UNDER_TWO
    if smallest == largest:
        return NO_SPREAD
    if not (-1e300 <= smallest and smallest + 1e-300 < largest <= 1e300):
        return BEYOND_RANGE
    return OUTSIDE_SUPPORT if smallest < low or largest > high else SOUND


def flaws(const double[:, ::1] summary, double low, double high):
    """The rows that nothing can be fitted to, as (row, Flaw)."""
    cdef Index row
    cdef int flaw
    cdef list found = []
    for row in range(summary.shape[0]):
        flaw = flaw_of(&summary[row, 0], low, high)
        if flaw != SOUND:
            found.append((row, flaw))
    return found


def admit(const double[:, ::1] facts, const double[:, ::1] needs, const unsigned char[::1] wanted):
    """The status [row, family] before any fit: STALLED where one is to be tried.

    A family needs (a number of finite bounds, a least lower one, a split or NaN, a sample size).
    """
    cdef Index row, j
    cdef int bounds
    table = np.empty((facts.shape[0], needs.shape[0]), np.int64)
    cdef int64_t[:, ::1] status = table
    for row in range(facts.shape[0]):
        bounds = (1 if isfinite(facts[row, LOW]) else 0) + (1 if isfinite(facts[row, HIGH]) else 0)
        for j in range(needs.shape[0]):
            status[row, j] = LEFT_OUT
            if wanted[j] and facts[row, FAULT] == NO_FAULT and (
                bounds >= needs[j, 0] and facts[row, LOW] >= needs[j, 1]
                and (isnan(needs[j, 2]) or facts[row, SPLIT] == needs[j, 2])
            ):
                status[row, j] = STALLED if facts[row, SIZE] >= needs[j, 3] else TOO_FEW
    return table
