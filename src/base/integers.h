/* Integer helpers, for C and for CUDA kernels alike. */
#ifndef LR_BASE_INTEGERS_H
#define LR_BASE_INTEGERS_H

#include <stdint.h>

#ifndef LR_INLINE
#define LR_INLINE static inline /* a back end may add its own qualifiers */
#endif

#define LR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

LR_INLINE int64_t lr_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

LR_INLINE int64_t lr_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

LR_INLINE int64_t lr_divide_up(int64_t count, int64_t divisor) {
    return (count + divisor - 1) / divisor;
}

LR_INLINE int64_t lr_round_up(int64_t count, int64_t multiple) {
    return lr_divide_up(count, multiple) * multiple;
}

/* The first position in the ascending sorted[begin, end) that holds at least `value`, or `end`. */
LR_INLINE int64_t lr_lower_bound(const int32_t *sorted, int64_t begin, int64_t end, int32_t value) {
    while (begin < end) {
        int64_t middle = begin + (end - begin) / 2;
        if (sorted[middle] < value)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

#endif
