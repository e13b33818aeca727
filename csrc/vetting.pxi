# The last checks on a batch of fits, whichever optimiser made them.

def vet(
    Measures measures, const double[:, ::1] least_params, const unsigned char[::1] logarithmic,
    const double[:, :, ::1] coordinates, double[:, :, ::1] params, double[:, ::1] cross_entropy,
    int64_t[:, ::1] status,
):
    """Fail the fits that cannot be trusted, and blank out all that have failed."""
    cdef Index row, j, i
    for row in range(status.shape[0]):
        for j in range(status.shape[1]):
            if status[row, j] >= 0:
                for i in range(params.shape[1]):
                    if not least_params[j, i] < params[j, i, row] < INFINITY:
                        status[row, j] = UNREPRESENTABLE
                # A location in log x is rounded when it becomes a parameter; that must not show.
                if logarithmic[j] and not (
                    exp(coordinates[row, j, 1]) > 2e-13 * (fabs(coordinates[row, j, 0]) + 1)
                ):
                    status[row, j] = UNREPRESENTABLE
            # KI is never negative, unless the quadrature is fooled.
            if status[row, j] >= 0 and measures.smooth and (
                cross_entropy[row, j] < measures.facts[row, ENTROPY] - 0.01
            ):
                status[row, j] = UNRESOLVED
            if status[row, j] < 0:
                cross_entropy[row, j] = INFINITY
                for i in range(params.shape[1]):
                    params[j, i, row] = NAN
