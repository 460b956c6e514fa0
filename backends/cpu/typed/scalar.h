/* The scalar type of this compilation, which LR_SCALAR gives as a linrail_scalar's value. */
#ifndef LR_CPU_TYPED_SCALAR_H
#define LR_CPU_TYPED_SCALAR_H

#include <complex.h>
#include <math.h>

#if LR_SCALAR == 0
typedef double real;
typedef double scalar;
#define TYPED(name) name##_float64
#define GEMM dgemm_
#define HERK dsyrk_
#elif LR_SCALAR == 1
typedef float real;
typedef float scalar;
#define TYPED(name) name##_float32
#define GEMM sgemm_
#define HERK ssyrk_
#elif LR_SCALAR == 2
typedef double real;
typedef double complex scalar;
#define TYPED(name) name##_complex128
#define GEMM zgemm_
#define HERK zherk_
#else
typedef float real;
typedef float complex scalar;
#define TYPED(name) name##_complex64
#define GEMM cgemm_
#define HERK cherk_
#endif

#define IS_COMPLEX (LR_SCALAR >= 2)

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

/* Marks a function to be compiled for AVX2 too, with the choice made when the library loads. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("fma", "default")))
#else
#define VECTORIZED
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
