# A quick test of one fit a row, from its log-densities at the nodes.

cdef enum:
    MISFIT_CELLS = 10

cdef double[10] CELL_TOPS = [0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1]


cdef double misfit_of(Measure measure, const double* log_f) noexcept nogil:
    cdef double[10] expected
    cdef double[8] probability
    cdef double below = 0, mass, left, part, whole = 0, share, distance = 0
    cdef Index i
    cdef int cell = 0
    memset(expected, 0, sizeof(expected))
    for i in range(measure.size):
        if i % LANES == 0:
            store(probability, vexp(
                load_within(log_f, i, measure.size)
                + load_within(measure.field[LOG_WIDTH], i, measure.size)
            ))
        mass, left = measure.field[MASS][i], 1
        while cell < MISFIT_CELLS - 1 and below + left * mass > CELL_TOPS[cell]:
            part = (CELL_TOPS[cell] - below) / mass  # a node on an edge is divided
            expected[cell] += part * probability[i % LANES]
            below, left, cell = CELL_TOPS[cell], left - part, cell + 1
        expected[cell] += left * probability[i % LANES]
        below += left * mass
        whole += probability[i % LANES]
    for cell in range(MISFIT_CELLS):
        share = CELL_TOPS[cell] - (CELL_TOPS[cell - 1] if cell else 0)
        distance += share * log(share * whole / expected[cell])
    return measure.facts[SIZE] * distance if distance < INFINITY else INFINITY


def misfit(Measures measures, const double[:, ::1] log_f, const double[:, ::1] scores):
    """For each row, n·KI between the measure and its best-scoring fit over ten cells.

    Unlike KI itself, that has much the same floor at every n and bandwidth: half a chi-square.
    """
    cdef Index row, j, best, rows = scores.shape[0]
    all_misfits = np.full(rows, np.inf)
    cdef double[::1] misfits = all_misfits
    for row in prange(rows, nogil=True, num_threads=threads_for(rows > 64)):
        best = 0
        for j in range(scores.shape[1]):
            if scores[row, j] < scores[row, best]:
                best = j
        if scores[row, best] < INFINITY:
            misfits[row] = misfit_of(
                measures.row(row), onward_in(log_f, best, measures.offsets[row])
            )
    return all_misfits
