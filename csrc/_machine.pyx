"""What the machine offers. It has no vector code, so it loads on any processor."""

cdef extern from "platform.hpp" namespace "npq":
    const bint HAS_OPENMP
    const char* widest_build()

OPENMP = HAS_OPENMP
WIDEST_BUILD = widest_build().decode()
