// What the machine offers: threads and vector instructions.
#pragma once
#ifdef _OPENMP
#include <omp.h>
#endif

namespace npq {

#ifdef _OPENMP
constexpr bool HAS_OPENMP = true;
inline int max_threads() { return omp_get_max_threads(); }
#else
constexpr bool HAS_OPENMP = false;
inline int max_threads() { return 1; }
#endif

// The widest build of the core that this processor runs; meson.build makes the same choice.
inline const char* widest_build() {
#if defined(__x86_64__) && defined(__GNUC__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) return "avx512";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "avx2";
#endif
    return "baseline";
}

}  // namespace npq
