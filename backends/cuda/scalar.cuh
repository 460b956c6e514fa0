/* One set of operations for real and complex scalars. `T()` is zero. */
#pragma once

#include <type_traits>

template <class R>
struct alignas(2 * sizeof(R)) Complex {
    R re;
    R im;
};

template <class T>
struct ScalarTraits {
    using Real = T;
    using Wide = double;
};

template <class R>
struct ScalarTraits<Complex<R>> {
    using Real = R;
    using Wide = Complex<double>;
};

template <class T>
using Real = typename ScalarTraits<T>::Real;
template <class T>
using Wide = typename ScalarTraits<T>::Wide; // the same kind, in double precision
template <class T>
constexpr bool IS_COMPLEX = !std::is_same_v<T, Real<T>>;

template <class R>
__device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class R>
__device__ Complex<R> operator-(Complex<R> a, Complex<R> b) {
    return {a.re - b.re, a.im - b.im};
}

template <class R>
__device__ Complex<R> operator-(Complex<R> a) {
    return {-a.re, -a.im};
}

template <class R>
__device__ Complex<R> operator*(Complex<R> a, R factor) {
    return {a.re * factor, a.im * factor};
}

template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class T>
__device__ Real<T> real_part(T value) {
    if constexpr (IS_COMPLEX<T>)
        return value.re;
    else
        return value;
}

template <class T>
__device__ T conjugate(T value) {
    if constexpr (IS_COMPLEX<T>)
        value.im = -value.im;
    return value;
}

template <class T>
__device__ double magnitude(T value) {
    if constexpr (IS_COMPLEX<T>)
        return hypot(static_cast<double>(value.re), static_cast<double>(value.im));
    else
        return fabs(static_cast<double>(value));
}

template <class T>
__device__ bool is_zero(T value) {
    if constexpr (IS_COMPLEX<T>)
        return value.re == 0 && value.im == 0;
    else
        return value == 0;
}

/* For values of moderate size. */
template <class T>
__device__ Real<T> squared_magnitude(T value) {
    if constexpr (IS_COMPLEX<T>)
        return value.re * value.re + value.im * value.im;
    else
        return value * value;
}

template <class T>
__device__ T reciprocal(T value) {
    if constexpr (IS_COMPLEX<T>)
        return conjugate(value) * (1 / squared_magnitude(value));
    else
        return 1 / value;
}

/* The argument over pi, which is exact on the real axis. */
template <class T>
__device__ double half_turns(T value) {
    if constexpr (IS_COMPLEX<T>)
        return value.im == 0 ? half_turns(value.re)
                             : atan2(double{value.im}, double{value.re}) / M_PI;
    else
        return value < 0;
}

/* Changes the precision, or makes a real value complex. */
template <class To, class From>
__device__ To convert(From value) {
    if constexpr (IS_COMPLEX<From>)
        return {static_cast<Real<To>>(value.re), static_cast<Real<To>>(value.im)};
    else if constexpr (IS_COMPLEX<To>)
        return {static_cast<Real<To>>(value), 0};
    else
        return static_cast<To>(value);
}

/* sum + a b */
template <class T>
__device__ T multiply_add(T a, T b, T sum) {
    if constexpr (IS_COMPLEX<T>)
        return {fma(-a.im, b.im, fma(a.re, b.re, sum.re)),
                fma(a.im, b.re, fma(a.re, b.im, sum.im))};
    else
        return fma(a, b, sum);
}

template <class T>
__device__ T shuffle(T value, int lane) {
    if constexpr (IS_COMPLEX<T>)
        return {shuffle(value.re, lane), shuffle(value.im, lane)};
    else
        return __shfl_sync(0xffffffffU, value, lane);
}

/* The sum over each aligned group of LANES lanes, with the same bits in all of them. */
template <int LANES, class T>
__device__ T group_sum(T value) {
    if constexpr (IS_COMPLEX<T>) {
        return {group_sum<LANES>(value.re), group_sum<LANES>(value.im)};
    } else {
#pragma unroll
        for (int distance = LANES / 2; distance > 0; distance /= 2)
            value += __shfl_xor_sync(0xffffffffU, value, distance);
        return value;
    }
}

/* Reads past the multiprocessor's own cache, for what another block of this launch wrote. */
template <class T>
__device__ T load_fresh(const T *address) {
    if constexpr (IS_COMPLEX<T>) {
        using Pair = std::conditional_t<sizeof(T) == sizeof(double2), double2, float2>;
        Pair pair = __ldcg(reinterpret_cast<const Pair *>(address));
        return {pair.x, pair.y};
    } else {
        return __ldcg(address);
    }
}
