// A Jet carries a value with its first and second derivatives in N variables, so that a formula
// written once also yields its gradient and Hessian.
#pragma once
#include "pack.hpp"

#if defined(__GNUC__)
#define NPQ_UNROLL _Pragma("GCC unroll 21")
#else
#define NPQ_UNROLL
#endif
#define NPQ_EACH(i, count) NPQ_UNROLL for (int i = 0; i < (count); ++i)

namespace npq {

struct Variable {
    double value;
    int index;
};
NPQ_INLINE Variable variable(const double* theta, int index) { return {theta[index], index}; }

// part = value, gradient, then the Hessian's lower triangle by rows.
template <int N> struct Jet {
    static constexpr int SIZE = (N + 1) * (N + 2) / 2;
    static constexpr int pair(int i, int j) { return 1 + N + i * (i + 1) / 2 + j; }
    Pack part[SIZE];

    Jet() = default;
    template <class T, class = decltype(splat(T{}))> NPQ_INLINE Jet(T constant) {
        NPQ_EACH(i, SIZE) part[i] = i ? splat(0.0) : splat(constant);
    }
    NPQ_INLINE Jet(Variable x) {
        NPQ_EACH(i, SIZE) part[i] = splat(i ? double(i == x.index + 1) : x.value);
    }
};

#define NPQ_JET template <int N> NPQ_INLINE Jet<N>
#define NPQ_MIXED template <int N, class T, class = decltype(splat(T{}))> NPQ_INLINE Jet<N>
#define NPQ_PARTS(expression) { Jet<N> y; NPQ_EACH(i, y.SIZE) y.part[i] = expression; return y; }

template <int N> NPQ_INLINE Pack value(const Jet<N>& x) { return x.part[0]; }
NPQ_INLINE Pack value(Pack x) { return x; }

// f(x), given f and its two derivatives at x's value.
NPQ_JET chain(const Jet<N>& x, Pack f, Pack slope, Pack curve) {
    Jet<N> y;
    NPQ_EACH(i, y.SIZE) y.part[i] = i ? slope * x.part[i] : f;
    NPQ_EACH(i, N) NPQ_EACH(j, i + 1) y.part[y.pair(i, j)] += curve * x.part[1 + i] * x.part[1 + j];
    return y;
}
// f(x) for a formula of one variable: cheaper than running it on all N.
template <int N, class F> NPQ_INLINE Jet<N> apply(F f, const Jet<N>& x) {
    Jet<1> inner(Variable{0.0, 0});
    inner.part[0] = value(x);
    inner = f(inner);
    return chain(x, inner.part[0], inner.part[1], inner.part[2]);
}

NPQ_JET operator-(const Jet<N>& a) NPQ_PARTS(-a.part[i])
NPQ_JET operator+(const Jet<N>& a, const Jet<N>& b) NPQ_PARTS(a.part[i] + b.part[i])
NPQ_JET operator-(const Jet<N>& a, const Jet<N>& b) NPQ_PARTS(a.part[i] - b.part[i])
NPQ_JET operator*(const Jet<N>& a, const Jet<N>& b) {
    Jet<N> y;
    NPQ_EACH(i, y.SIZE) y.part[i] = i ? a.part[0] * b.part[i] + a.part[i] * b.part[0]
                                      : a.part[0] * b.part[0];
    NPQ_EACH(i, N) NPQ_EACH(j, i + 1)
        y.part[y.pair(i, j)] += a.part[1 + i] * b.part[1 + j] + a.part[1 + j] * b.part[1 + i];
    return y;
}
NPQ_JET reciprocal(const Jet<N>& x) {
    Pack r = 1.0 / value(x);
    return chain(x, r, -r * r, 2.0 * r * r * r);
}
NPQ_JET operator/(const Jet<N>& a, const Jet<N>& b) { return a * reciprocal(b); }

NPQ_MIXED operator+(const Jet<N>& a, T b) NPQ_PARTS(i ? a.part[i] : a.part[0] + b)
NPQ_MIXED operator*(const Jet<N>& a, T b) NPQ_PARTS(a.part[i] * b)
NPQ_MIXED operator-(const Jet<N>& a, T b) { return a + -b; }
NPQ_MIXED operator/(const Jet<N>& a, T b) { return a * (1.0 / b); }
NPQ_MIXED operator+(T a, const Jet<N>& b) { return b + a; }
NPQ_MIXED operator-(T a, const Jet<N>& b) { return -b + a; }
NPQ_MIXED operator*(T a, const Jet<N>& b) { return b * a; }
NPQ_MIXED operator/(T a, const Jet<N>& b) { return reciprocal(b) * a; }

template <int N, class X, class L>
NPQ_INLINE Jet<N> if_below(const X& x, L limit, const Jet<N>& yes, const Jet<N>& no)
    NPQ_PARTS(if_below(value(x), limit, yes.part[i], no.part[i]))
NPQ_JET magnitude(const Jet<N>& x) { return if_below(x, 0.0, -x, x); }
NPQ_JET square(const Jet<N>& x) {
    return chain(x, value(x) * value(x), 2.0 * value(x), splat(2.0));
}
NPQ_JET exp(const Jet<N>& x) {
    Pack y = exp(value(x));
    return chain(x, y, y, y);
}
NPQ_JET expm1(const Jet<N>& x) {
    Pack y = expm1(value(x));
    return chain(x, y, y + 1.0, y + 1.0);
}
NPQ_JET log(const Jet<N>& x) {
    Pack r = 1.0 / value(x);
    return chain(x, log(value(x)), r, -r * r);
}
NPQ_JET log1p(const Jet<N>& x) {
    Pack r = 1.0 / (1.0 + value(x));
    return chain(x, log1p(value(x)), r, -r * r);
}

// A running weighted sum of jets, which also keeps the latest value and gradient.
struct Sum {
    Pack weight, part[Jet<5>::SIZE], latest[6];
    template <int N> NPQ_INLINE void add(const Jet<N>& x) {
        NPQ_EACH(i, x.SIZE) part[i] += weight * x.part[i];
        NPQ_EACH(i, N + 1) latest[i] = x.part[i];
    }
};

}  // namespace npq
