/* How hot loops are compiled. */
#ifndef LR_CPU_VECTORIZED_H
#define LR_CPU_VECTORIZED_H

/* Marks a function to be compiled for AVX2 too, with the choice made when the library loads. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("fma", "default")))
#else
#define VECTORIZED
#endif

/* A helper so marked is compiled for its caller's instructions, and with its constants. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
