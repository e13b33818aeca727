// A Pack holds as many doubles as one vector register of the target; one under MSVC.
#pragma once
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __GNUC__
#define NPQ_INLINE inline __attribute__((always_inline))
#else
#define NPQ_INLINE __forceinline
#endif

namespace npq {

#if !defined(__GNUC__) && !defined(NPQ_SCALAR)
#define NPQ_SCALAR  // also set by hand, to test this path with another compiler
#endif

#if defined(NPQ_SCALAR)
constexpr int LANES = 1;
#elif defined(__AVX512F__)
constexpr int LANES = 8;
#elif defined(__AVX2__)
constexpr int LANES = 4;
#else
constexpr int LANES = 2;
#endif

#ifndef NPQ_SCALAR
typedef double Pack __attribute__((vector_size(8 * LANES)));
typedef std::uint64_t Bits __attribute__((vector_size(8 * LANES)));
NPQ_INLINE Pack splat(double x) { return x - Pack{}; }
#else
typedef double Pack;
typedef std::uint64_t Bits;
#endif
NPQ_INLINE Pack splat(Pack x) { return x; }

template <class To, class From> NPQ_INLINE To recast(From x) {
    To y;
    std::memcpy(&y, &x, sizeof y);
    return y;
}
NPQ_INLINE Pack load(const double* from) {
    Pack x;
    std::memcpy(&x, from, sizeof x);
    return x;
}
NPQ_INLINE void store(double* to, Pack x) { std::memcpy(to, &x, sizeof x); }
NPQ_INLINE double first(Pack x) { return recast<double>(x); }
NPQ_INLINE double total(Pack x) {
    double lane[LANES];
    store(lane, x);
    for (int half = LANES / 2; half; half /= 2)
        for (int i = 0; i < half; ++i) lane[i] += lane[i + half];
    return lane[0];
}

// Lane by lane: `yes` where x < limit, `no` elsewhere and where x is NaN.
template <class X, class L, class A, class B>
NPQ_INLINE auto if_below(X x, L limit, A yes, B no)
    -> decltype(splat(x) + splat(yes) + splat(no)) {
    return splat(x) < splat(limit) ? splat(yes) : splat(no);
}
NPQ_INLINE Pack magnitude(Pack x) { return recast<Pack>(recast<Bits>(x) << 1 >> 1); }
NPQ_INLINE Pack root(Pack x) {
    double lane[LANES];
    store(lane, x);
    for (double& value : lane) value = std::sqrt(value);
    return load(lane);
}

constexpr double LN2_HIGH = 0.6931471803691238, LN2_LOW = 1.9082149292705877e-10;
constexpr double TWO_52 = 4503599627370496.0;  // adding it rounds into the low bits

// exp(x) = power * (1 + rest), with power a power of two.
NPQ_INLINE void split_exp(Pack x, Pack& power, Pack& rest) {
    Pack inside = if_below(x, -708.0, -708.0, if_below(709.0, x, 709.0, x));
    Pack rounded = inside * 1.4426950408889634 + 1.5 * TWO_52, k = rounded - 1.5 * TWO_52;
    Pack r = inside - k * LN2_HIGH - k * LN2_LOW, r2 = r * r, r4 = r2 * r2;
    Pack low = 1 / 2. + r * (1 / 6.) + r2 * (1 / 24. + r * (1 / 120.));
    Pack middle = 1 / 720. + r * (1 / 5040.) + r2 * (1 / 40320. + r * (1 / 362880.));
    Pack high = 1 / 3628800. + r * (1 / 39916800.) + r2 * (1 / 479001600. + r * (1 / 6227020800.));
    rest = r + r2 * (low + r4 * (middle + r4 * high));
    power = if_below(x, -708.0, 0.0, recast<Pack>((recast<Bits>(rounded) + 1023) << 52));
}
NPQ_INLINE Pack exp(Pack x) {
    Pack power, rest;
    split_exp(x, power, rest);
    return if_below(709.0, x, HUGE_VAL, power + power * rest);
}
NPQ_INLINE Pack expm1(Pack x) {
    Pack power, rest;
    split_exp(x, power, rest);
    return if_below(709.0, x, HUGE_VAL, (power - 1.0) + power * rest);
}

// x = 2^k m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
NPQ_INLINE Pack log(Pack x) {
    constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    Bits bits = recast<Bits>(if_below(x, 1e-300, x * TWO_52, x)) + (one - root_half);
    Pack k = recast<Pack>(bits >> 52 | 0x4330000000000000) - TWO_52;
    k -= if_below(x, 1e-300, 1075.0, 1023.0);
    Pack m = recast<Pack>((bits << 12 >> 12) + root_half);
    Pack s = (m - 1.0) / (m + 1.0), s2 = s * s, s4 = s2 * s2, s8 = s4 * s4;
    Pack low = 2 / 3. + s2 * (2 / 5.) + s4 * (2 / 7. + s2 * (2 / 9.));
    Pack high = 2 / 11. + s2 * (2 / 13.) + s4 * (2 / 15. + s2 * (2 / 17.)) + s8 * (2 / 19.);
    Pack y = k * LN2_HIGH + (2.0 * s + (s * s2 * (low + s8 * high) + k * LN2_LOW));
    return if_below(x, HUGE_VAL, if_below(0.0, x, y, if_below(x, 0.0, (double)NAN, -HUGE_VAL)), x);
}
NPQ_INLINE Pack log1p(Pack x) {
    Pack sum = 1.0 + x;
    return log(sum) + if_below(magnitude(x), 0.5, (x - (sum - 1.0)) * (1.0 - x), 0.0);
}

}  // namespace npq
