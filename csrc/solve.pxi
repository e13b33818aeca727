# Every family on every row of a batch, and one such problem opened up for SciPy.

cpdef enum:  # a status that is not negative holds the bits of bounds_reached
    STALLED = -1
    NOT_FINITE = -2
    LEFT_OUT = -3
    COLLAPSED = -4
    UNREPRESENTABLE = -5
    UNRESOLVED = -6
    TOO_FEW = -7

# A start that is further than this many log-likelihood units from the best optimum is not tried.
cdef double RIVAL = 6
cdef int MAX_HOPS = 12
# A KI above this suggests several modes, and a family may do better to describe only one.
cdef double POOR_FIT = 0.2
# Above this one, a start's own value says little about where it leads.
cdef double HOPELESS_FIT = 1


cdef int outcome_at(const Problem* p, const double* theta) noexcept nogil:
    """The bounds reached. On the sample itself, a scale at its floor is a spike on a value."""
    cdef int i, bits = bounds_reached(p, theta)
    for i in range(p.size):
        if not p.smooth and p.spec.role[i] == CORE_SCALE and bits >> 2 * i & 1:
            return COLLAPSED
    return bits


cdef int settle(Problem* p, Point* at) noexcept nogil:
    cdef bint converged = descend(p, at)
    for _ in range(4):
        if not raise_floors(p, at.theta):
            break
        evaluate(p, at)
        converged = at.value < INFINITY and descend(p, at)
    return outcome_at(p, at.theta) if converged else STALLED


cdef bint is_usable(const Problem* p, const Start* start) noexcept nogil:
    """On the sample itself a support that ends at the data is a pole to avoid, not an optimum."""
    if start.basis == BESIDE or p.smooth:
        return start.basis != BESIDE
    return start.basis != DENSEST and (not is_warped(p.spec) or fabs(start.theta[2]) < 1)


cdef inline bint is_poor(const Problem* p, const Point* best, double kl) noexcept nogil:
    return p.smooth and best.value > p.entropy + kl


cdef bint is_rival(const Problem* p, const Point* at, const Point* best, int status) noexcept nogil:
    cdef double slack = p.spec.slack + RIVAL / p.n
    if is_poor(p, best, HOPELESS_FIT):
        slack += best.value - p.entropy
    return at.value < (best.value + slack if status >= 0 else INFINITY)


cdef void try_start(const Problem* p, Point at, Point* best, int* status) noexcept nogil:
    """Descend from a start, and keep the end if it is the best so far."""
    cdef Problem own = p[0]
    cdef int outcome = settle(&own, &at)
    if outcome == COLLAPSED:  # however likely, it displaces nothing
        if status[0] == NOT_FINITE:
            status[0] = COLLAPSED
        return
    # A stalled descent only displaces a converged one if it is clearly lower.
    if at.value + 1e-3 / p.n * (outcome < 0) < best.value + 1e-3 / p.n * (status[0] < 0) - 1e-12:
        best[0], status[0] = at, outcome


cdef int minimise(const Problem* p, Point* best) noexcept nogil:
    cdef Spec* spec = <Spec*>p.spec
    cdef vector[Point] starts
    cdef Index i, lowest
    cdef Point at
    cdef double before
    cdef int status = NOT_FINITE
    starts.reserve(spec.starts.size())
    for i in range(spec.starts.size()):
        if is_usable(p, &spec.starts[i]) and spec.starts[i].basis != DENSEST:
            start_at(p, &spec.starts[i], &at)
            starts.push_back(at)
    best.value = INFINITY
    for _ in range(starts.size()):
        lowest = 0
        for i in range(starts.size()):
            if starts[i].value < starts[lowest].value:
                lowest = i
        if not is_rival(p, &starts[lowest], best, status):
            break
        try_start(p, starts[lowest], best, &status)
        starts[lowest].value = INFINITY
    for i in range(spec.starts.size()):
        if spec.starts[i].basis == DENSEST and is_poor(p, best, POOR_FIT):
            start_at(p, &spec.starts[i], &at)
            if at.value < INFINITY:
                try_start(p, at, best, &status)
    # A cusp makes a minimum of every node, so the search walks from one to the next.
    for _ in range(MAX_HOPS if status >= 0 else 0):
        before = best.value
        for i in range(spec.starts.size()):
            if spec.starts[i].basis == BESIDE:
                start_beside(p, &spec.starts[i], best, &at)
                if is_rival(p, &at, best, status):
                    try_start(p, at, best, &status)
        if best.value > before - 1e-3 / p.n:
            break
    return status


cdef Axis* axis_for(vector[Axis]& axes, const Spec* spec, const Measure* measure) noexcept nogil:
    cdef Index i
    for i in range(axes.size()):
        if axes[i].kind == spec.axis and (
            axes[i].origin == spec.origin or (isnan(axes[i].origin) and isnan(spec.origin))
        ):
            return &axes[i]
    axes.resize(axes.size() + 1)
    lay_axis(&axes.back(), spec, measure)
    return &axes.back()


cdef void solve_row(
    vector[size_t]& specs, Measure measure, bint threaded, int64_t* status, double* coordinates,
    double* cross_entropy, double* log_f, Index stride,
) noexcept nogil:
    cdef vector[Axis] axes
    cdef const Spec* spec
    cdef Problem problem
    cdef Point best
    cdef Index j
    for j in range(specs.size()):
        spec = <const Spec*>specs[j]
        if not spec or status[j] != STALLED:
            continue
        problem = pose(spec, axis_for(axes, spec, &measure), &measure, threaded, True)
        status[j] = minimise(&problem, &best)
        if best.value < INFINITY:
            cross_entropy[j] = log_densities(&problem, &best, log_f + j * stride)
            to_coordinates(&problem, best.theta, coordinates + j * MAX_COORDINATES)
            if cross_entropy[j] == INFINITY:
                status[j] = STALLED


def solve(
    list models, Measures measures, int64_t[:, ::1] status, double[:, :, ::1] coordinates,
    double[:, ::1] cross_entropy, double[:, ::1] log_f,
):
    """Fit each model that is not None to each row where it is STALLED.

    The outputs are indexed [row, model], but log_f [model, node].
    """
    cdef vector[size_t] specs
    cdef Index row, rows = status.shape[0]
    cdef Model model
    for model in models:
        specs.push_back(0 if model is None else <size_t>&model.spec)
    if rows == 1:  # the threads go to the nodes
        with nogil:
            solve_row(
                specs, measures.row(0), True, &status[0, 0], &coordinates[0, 0, 0],
                &cross_entropy[0, 0], &log_f[0, 0], log_f.shape[1],
            )
        return
    for row in prange(rows, nogil=True, num_threads=threads_for(True), schedule="dynamic"):
        solve_row(
            specs, measures.row(row), False, &status[row, 0], &coordinates[row, 0, 0],
            &cross_entropy[row, 0], onward_in(log_f, 0, measures.offsets[row]), log_f.shape[1],
        )


cdef class Objective:
    """The cross-entropy of one model on one row, as a function of the standardised theta."""

    cdef Model model
    cdef Axis axis
    cdef Problem problem

    def __init__(self, Model model, Measures measures, Index row, bint may_anchor=True):
        cdef Measure measure = measures.row(row)
        self.model = model
        lay_axis(&self.axis, &model.spec, &measure)
        self.problem = pose(&model.spec, &self.axis, &measure, True, may_anchor)

    cdef Point point(self, theta):
        cdef Point at
        for i in range(self.problem.size):
            at.theta[i] = theta[i]
        return at

    cdef vector_of(self, const double* x):
        return np.array([x[i] for i in range(self.problem.size)])

    @property
    def bounds(self):
        return self.vector_of(self.problem.lower), self.vector_of(self.problem.upper)

    @property
    def unit(self):
        """What a location in theta is measured in."""
        return self.axis.unit

    def starts(self):
        cdef Point at
        found = []
        for i in range(self.model.spec.starts.size()):
            if is_usable(&self.problem, &self.model.spec.starts[i]):
                start_at(&self.problem, &self.model.spec.starts[i], &at)
                if at.value < INFINITY:
                    found.append(self.vector_of(at.theta))
        return found

    def __call__(self, theta):
        """The value and the gradient."""
        cdef Point at = self.point(theta)
        evaluate(&self.problem, &at)
        return at.value, self.vector_of(at.gradient)

    def hessian(self, theta):
        cdef Point at = self.point(theta)
        evaluate(&self.problem, &at)
        return np.array([self.vector_of(at.hessian[i]) for i in range(self.problem.size)])

    def scores(self, theta):
        """The gradient of log f at each node, as [coordinate, node]."""
        cdef Point at = self.point(theta)
        table = np.empty((1 + self.problem.size, self.axis.size + LANES))
        cdef double[:, ::1] out = table
        evaluate(&self.problem, &at, &out[0, 0], self.problem.size)
        return table[1:, :self.axis.size]

    def is_stationary(self, theta):
        cdef Point at = self.point(theta)
        cdef double[5] step
        evaluate(&self.problem, &at)
        return at.value < INFINITY and (
            newton_step(&self.problem, &at, step) < 10 * tolerance_of(&self.problem)
        )

    def raise_floors(self, double[::1] theta):
        return raise_floors(&self.problem, &theta[0])

    def outcome(self, theta):
        return outcome_at(&self.problem, self.point(theta).theta)

    def log_densities(self, theta, double[::1] out):
        cdef Point at = self.point(theta)
        return log_densities(&self.problem, &at, &out[0])

    def to_coordinates(self, theta):
        cdef double[5] out
        to_coordinates(&self.problem, self.point(theta).theta, out)
        return self.vector_of(out)

    def to_theta(self, coordinates):
        """For an objective that is not anchored."""
        return np.array([to_theta(&self.problem, i, c) for i, c in enumerate(coordinates)])
