/* The scalar type of this compilation, which LR_SCALAR gives as a linrail_scalar's value. */
#ifndef LR_CPU_TYPED_SCALAR_H
#define LR_CPU_TYPED_SCALAR_H

#include <complex.h>
#include <math.h>
#include <stdbool.h>

#include "vectorized.h"

#if LR_SCALAR == 0
typedef double real;
typedef double scalar;
#define TYPED(name) name##_float64
#define GEMM dgemm_
#define GEMV dgemv_
#define HERK dsyrk_
#define SYRK dsyrk_
#define TRMM dtrmm_
#define TRSM dtrsm_
#elif LR_SCALAR == 1
typedef float real;
typedef float scalar;
#define TYPED(name) name##_float32
#define GEMM sgemm_
#define GEMV sgemv_
#define HERK ssyrk_
#define SYRK ssyrk_
#define TRMM strmm_
#define TRSM strsm_
#elif LR_SCALAR == 2
typedef double real;
typedef double complex scalar;
#define TYPED(name) name##_complex128
#define GEMM zgemm_
#define GEMV zgemv_
#define HERK zherk_
#define SYRK zsyrk_
#define TRMM ztrmm_
#define TRSM ztrsm_
#else
typedef float real;
typedef float complex scalar;
#define TYPED(name) name##_complex64
#define GEMM cgemm_
#define GEMV cgemv_
#define HERK cherk_
#define SYRK csyrk_
#define TRMM ctrmm_
#define TRSM ctrsm_
#endif

#define IS_COMPLEX (LR_SCALAR >= 2)
#define IS_SINGLE (LR_SCALAR % 2 == 1)

enum {
    REALS_PER_SCALAR = IS_COMPLEX ? 2 : 1,
    CACHE_LINE = 64
};

#if IS_COMPLEX
typedef double complex wide; /* the scalar in double precision */

static inline scalar conjugate(scalar value) {
    return ~value;
}

static inline double magnitude(wide value) {
    return cabs(value);
}
#else
typedef double wide;

static inline scalar conjugate(scalar value) {
    return value;
}

static inline double magnitude(wide value) {
    return fabs(value);
}
#endif

static inline scalar conjugate_if(bool conjugates, scalar value) {
    return conjugates ? conjugate(value) : value;
}

/* Within a factor of sqrt(2) of the magnitude, and much cheaper. */
static inline real rough_magnitude(scalar value) {
    return (real)(IS_COMPLEX ? fabs(creal(value)) + fabs(cimag(value)) : fabs(creal(value)));
}

/* Unlike a plain complex division, it squares nothing that could overflow. */
static inline scalar reciprocal_of(scalar value) {
    if (!IS_COMPLEX || cimag(value) == 0)
        return 1 / (real)value;
    real shrink = 1 / rough_magnitude(value);
    scalar near_one = value * shrink;
    return conjugate(near_one) * (shrink / (real)(near_one * conjugate(near_one)));
}

#endif
