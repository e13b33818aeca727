# What the other files use of C and C++.

cimport cython
from cython.parallel cimport prange
from libc.math cimport (
    INFINITY, NAN, cbrt, ceil, exp, expm1, fabs, floor, isfinite, isnan,
    log, log1p, pow, rint, sinh, sqrt,
)
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy, memmove, memset
from libcpp.algorithm cimport is_sorted, lower_bound, reverse, sort
from libcpp.pair cimport pair

import numpy as np

ctypedef Py_ssize_t Index

cdef extern from "<vector>" namespace "std" nogil:
    # Declared here because libcpp's methods may raise, which needs the GIL.
    cdef cppclass vector[T]:
        T& operator[](Index)
        T* data()
        T& back()
        Index size()
        void clear()
        void resize(Index)
        void resize(Index, T)
        void reserve(Index)
        void assign(Index, T)
        void push_back(T)

cdef extern from "platform.hpp" namespace "npq" nogil:
    int max_threads()

cdef extern from "jet.hpp" namespace "npq" nogil:
    # Cython takes these types for doubles and copies their arithmetic as it is written; C++
    # overloading does the rest. So declare each such variable, assign one at a time, and write
    # literals as floats.
    ctypedef double Pack
    ctypedef double Jet1 "npq::Jet<1>"
    ctypedef double Jet2 "npq::Jet<2>"
    ctypedef double Jet3 "npq::Jet<3>"
    ctypedef double Jet4 "npq::Jet<4>"
    ctypedef double Jet5 "npq::Jet<5>"
    const int LANES

    Pack splat(double)
    Pack load(const double*)
    void store(double*, Pack)
    double first(Pack)
    double total(Pack)
    Pack root(Pack)
    double if_below(double, double, double, double)
    double magnitude(double)
    double vexp "npq::exp"(double)
    double vexpm1 "npq::expm1"(double)
    double vlog "npq::log"(double)
    double vlog1p "npq::log1p"(double)

    double variable(const double*, int)
    Pack value(double)
    double square(double)
    double chain(double, Pack, Pack, Pack)
    double apply(Jet1 (*)(Jet1) noexcept nogil, double)

    cdef cppclass Sum:
        Pack weight
        Pack part[21]
        Pack latest[6]
        void add(double)

cdef extern from *:
    """
    #define NPQ_LOG_ROOT_2PI 0.9189385332046728
    #define NPQ_LOG_2 0.6931471805599453
    """
    const double LOG_ROOT_2PI "NPQ_LOG_ROOT_2PI"
    const double LOG_2 "NPQ_LOG_2"

cdef bint threads_allowed = True


def stay_on_one_thread():
    """For a forked child, where libgomp would wait for threads that no longer exist."""
    global threads_allowed
    threads_allowed = False


cdef int threads_for(bint large) noexcept nogil:
    return max_threads() if large and threads_allowed else 1


cdef inline double clip(double x, double low, double high) noexcept nogil:
    return min(max(x, low), high)


cdef const double* data_of(const double[::1] x) noexcept:
    if x is None:
        return NULL
    return &x[0]


cdef Index pad(vector[double]& x, double filler) noexcept nogil:
    """Lengthen x so that a whole Pack can be loaded at any element; return its former size."""
    cdef Index size = x.size()
    x.resize(size + LANES, filler)
    return size


cdef inline Pack load_or(const double* x, Index start, Index size, double filler) noexcept nogil:
    """A Pack from an array without padding; lanes past its end hold the filler."""
    cdef double[8] last
    cdef int i
    if start + LANES <= size:
        return load(x + start)
    for i in range(LANES):
        last[i] = x[start + i] if start + i < size else filler
    return load(last)


cdef inline Pack load_or_zero(const double* x, Index start, Index size) noexcept nogil:
    return load_or(x, start, size, 0)


cdef inline Pack load_within(const double* x, Index start, Index size) noexcept nogil:
    return load_or(x, start, size, x[size - 1])


# An empty row of a ragged batch may start just past the end, which is a place but not an index.
@cython.boundscheck(False)
cdef inline double* onward(const double[::1] x, Index start) noexcept nogil:
    return <double*>&x[0] + start


@cython.boundscheck(False)
cdef inline double* onward_in(const double[:, ::1] table, Index row, Index start) noexcept nogil:
    return <double*>&table[row, 0] + start


cdef void moments(
    const double* t, const double* mass, Index size, double* mean, double* sd
) noexcept nogil:
    """Of padded arrays."""
    cdef Pack weight = splat(0.0), first_sum = splat(0.0), second_sum = splat(0.0), gap
    cdef Index i = 0
    while i < size:
        weight = weight + load(mass + i)
        first_sum = first_sum + load(mass + i) * load(t + i)
        i += LANES
    mean[0], i = total(first_sum) / total(weight), 0
    while i < size:
        gap = load(t + i) - mean[0]
        second_sum = second_sum + load(mass + i) * gap * gap
        i += LANES
    sd[0] = sqrt(total(second_sum) / total(weight))
