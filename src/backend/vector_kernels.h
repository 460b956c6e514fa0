/* The seam's kernels for blocks of vectors. All arrays lie on the device. */
#ifndef LR_BACKEND_VECTOR_KERNELS_H
#define LR_BACKEND_VECTOR_KERNELS_H

#include <math.h>

#include "backend/device.h"
#include "base/integers.h"

/* A reduction splits its rows into this many parts, whose results the host combines in order. */
enum {
    LR_PARTS = 128
};

/* Entry (i, c) is values[(rows ? rows[i] : i) * row_stride + c * column_stride]. */
typedef struct lr_strided {
    void *values;
    int64_t row_stride;
    int64_t column_stride;
    const int32_t *rows;
} lr_strided;

/* to = scale * from + addend, where `scale` and `addend` are optional. */
typedef struct lr_move {
    int64_t rows;
    int32_t columns;
    bool conjugate; /* of `from` */
    lr_strided to;
    lr_strided from;
    const double *scale; /* indexed by the row of whichever side has `rows` */
    const void *addend;  /* laid out like `to` */
} lr_move;

/* Of the magnitudes in one part of one column. A NaN counts as infinite. */
typedef struct lr_summary {
    double sum;
    double largest;
    int64_t largest_row; /* the first */
} lr_summary;

/* The vectors that the condition estimator tries. */
typedef enum lr_probe {
    LR_PROBE_UNIFORM,     /* 1 / n */
    LR_PROBE_UNIT,        /* 1 in one row */
    LR_PROBE_ALTERNATING, /* (-1)^i (1 + i / (n - 1)) */
    LR_PROBE_SIGNS        /* x / |x| of the vector's own entries, or 1 */
} lr_probe;

typedef struct lr_vector_kernels {
    void (*move)(lr_device *device, const lr_move *move);
    /* Fills summaries[c * LR_PARTS + part] for a row-major block without gaps. */
    void (*summarize)(lr_device *device, const void *block, int64_t rows, int32_t width,
                      lr_summary *summaries);
    void (*probe)(lr_device *device, void *vector, int64_t rows, lr_probe kind, int64_t unit_row);
    /* Sets each part's `sum` to its share of the sum of log(numerators[i] / divisors[order[i]]). */
    void (*sum_logs)(lr_device *device, const double *numerators, const double *divisors,
                     const int32_t *order, int64_t rows, lr_summary *summaries);
} lr_vector_kernels;

LR_INLINE int64_t lr_part_start(int64_t rows, int64_t part) {
    return rows * part / LR_PARTS;
}

/* The real probes' entries. */
LR_INLINE double lr_probe_entry(lr_probe kind, int64_t row, int64_t rows, int64_t unit_row) {
    if (kind == LR_PROBE_UNIFORM)
        return 1 / (double)rows;
    if (kind == LR_PROBE_UNIT)
        return row == unit_row;
    return (row % 2 ? -1 : 1) * (1 + (double)row / (double)lr_max(1, rows - 1));
}

LR_INLINE lr_summary lr_summary_of(double magnitude, int64_t row) {
    double size = magnitude < INFINITY ? magnitude : INFINITY;
    lr_summary summary = {size, size, row};
    return summary;
}

LR_INLINE lr_summary lr_combine_summaries(lr_summary a, lr_summary b) {
    bool a_wins =
        a.largest > b.largest || (a.largest == b.largest && a.largest_row < b.largest_row);
    lr_summary both = a_wins ? a : b;
    both.sum = a.sum + b.sum;
    return both;
}

#endif
