/* An unknown that is its own ready flag: its place holds a reserved NaN until it is written. */
#pragma once

#include "runtime.cuh"

/* The reserved NaNs are those whose top 32 bits are all set, as a memset leaves them. */
template <class T>
__device__ bool is_pending(T value) {
    if constexpr (IS_COMPLEX<T>)
        return is_pending(value.re) || is_pending(value.im); // the parts arrive separately
    else if constexpr (sizeof(T) == sizeof(double))
        return __double2hiint(value) == -1;
    else
        return __float_as_int(value) == -1;
}

template <class T>
__device__ T pending_value() {
    if constexpr (IS_COMPLEX<T>)
        return {pending_value<Real<T>>(), pending_value<Real<T>>()};
    else if constexpr (sizeof(T) == sizeof(double))
        return __longlong_as_double(-1);
    else
        return __int_as_float(-1);
}

/* A result that happens to be a reserved NaN is passed on as another NaN. So is its negative, since
 * the compiler does not keep track of a NaN's sign. */
template <class T>
__device__ T unreserved(T value) {
    constexpr int SIGN = INT32_MIN;
    constexpr int QUIET_NAN = 0x7ff80000; // in either precision
    if constexpr (IS_COMPLEX<T>) {
        return {unreserved(value.re), unreserved(value.im)};
    } else if constexpr (sizeof(T) == sizeof(double)) {
        int top = __double2hiint(value);
        return __hiloint2double((top | SIGN) == -1 ? QUIET_NAN : top, __double2loint(value));
    } else {
        int top = __float_as_int(value);
        return __int_as_float((top | SIGN) == -1 ? QUIET_NAN : top);
    }
}

template <class T>
__device__ T poll(const T *place) {
    if constexpr (IS_COMPLEX<T>)
        return {poll(&place->re), poll(&place->im)};
    else
        return *static_cast<const volatile T *>(place);
}

template <class T>
__device__ void announce(T *place, T value) {
    if constexpr (IS_COMPLEX<T>) {
        announce(&place->re, value.re);
        announce(&place->im, value.im);
    } else {
        *static_cast<volatile T *>(place) = value;
    }
}
