# A family as the solver sees it. Its coordinates are theta in the axis's own units.

cpdef enum:
    MAX_COORDINATES = 5

ctypedef int AxisKind
cpdef enum:
    LINEAR  # x
    LOG  # log of the distance from the bound
    RATIO  # that distance itself
    LOGIT  # between both bounds
    TWO_SIDED  # log of the distance from a split

ctypedef int Role
cpdef enum:
    LOCATION
    LOG_SCALE
    CORE_SCALE  # a log scale that could collapse on a node, so stays above the node spacing
    SHAPE
    WARP  # ξ

ctypedef int Basis
cpdef enum:  # what a starting point's location and log scale are measured from
    MOMENTS
    QUARTILES
    LOWEST  # the lowest node, and the sd
    HIGHEST
    BESIDE  # the best optimum, moved by so many nodes, if its first shape is above the start's
    DENSEST  # the pilot's peak and its width; only tried where the best optimum is a poor fit
    BEST_KINK  # the asymmetric Laplace optimum over the nodes
    TWO_PARTS  # a mixture: the mass between two quantiles, against the rest
    TWO_SIDES


cdef struct Start:
    Basis basis
    double theta[5]


cdef struct Spec:
    Formula formula
    double constant
    AxisKind axis
    double origin  # the family's own threshold, or NaN for the data's bound
    int size
    Role role[5]
    double lower[5]  # equal bounds hold a coordinate
    double upper[5]
    double slack  # further starts are tried if their objective is within this of the best optimum
    vector[Start] starts


cdef class Model:
    cdef Spec spec

    def __init__(self, formula, constant, axis, origin, roles, lower, upper, starts, slack):
        cdef Spec* spec = &self.spec
        cdef Start start
        spec.formula = <Formula><size_t>FORMULAS[formula]
        spec.constant, spec.axis, spec.origin, spec.slack = constant, axis, origin, slack
        spec.size = len(roles)
        for i, role in enumerate(roles):
            spec.role[i], spec.lower[i], spec.upper[i] = role, lower[i], upper[i]
        for basis, *theta in starts:
            start.basis = basis
            start.theta = theta + [0] * (MAX_COORDINATES - len(theta))
            spec.starts.push_back(start)


cdef inline bint is_scale(Role role) noexcept nogil:
    return role == LOG_SCALE or role == CORE_SCALE


cdef inline bint is_warped(const Spec* spec) noexcept nogil:
    return spec.size > 2 and spec.role[2] == WARP


cdef void density_block(
    const Spec* spec, const double* coordinates, const double* values, double* out, Index size
) noexcept nogil:
    """The log-density per unit of the axis, at up to 256 of its values."""
    cdef double[256] t, found
    cdef double[5] theta
    cdef Job job
    cdef Index i
    memset(&job, 0, sizeof(job))
    memcpy(theta, coordinates, spec.size * sizeof(double))
    job.centre, job.unit, job.constant = theta[0], exp(theta[1]), spec.constant
    theta[0] = theta[1] = 0
    for i in range((size + LANES - 1) // LANES * LANES):
        t[i] = (values[min(i, size - 1)] - job.centre) / job.unit
    job.theta, job.points, job.masses, job.out = theta, t, t, found
    job.at, job.stop = -LANES, size
    spec.formula(&job)
    for i in range(size):
        out[i] = found[i] - coordinates[1] if found[i] < INFINITY or isnan(t[i]) else -INFINITY


def log_density(Model model, const double[:, ::1] coordinates, const double[:, ::1] values):
    """The log-density of each row of coordinates at that row of axis values."""
    cdef Index task, row, start, size = values.shape[1], blocks = (size + 255) // 256
    cdef Index tasks = values.shape[0] * blocks
    density = np.empty((values.shape[0], size))
    cdef double[:, ::1] out = density
    for task in prange(tasks, nogil=True, num_threads=threads_for(tasks > 32)):
        row, start = task // blocks, task % blocks * 256
        density_block(
            &model.spec, &coordinates[row, 0], &values[row, start], &out[row, start],
            min(256, size - start),
        )
    return density
