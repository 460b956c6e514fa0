/* The seam's kernels for blocks of vectors. All arrays lie on the device. */
#ifndef LR_BACKEND_VECTOR_KERNELS_H
#define LR_BACKEND_VECTOR_KERNELS_H

#include <math.h>

#include "backend/device.h"
#include "base/integers.h"

/* A reduction splits its rows into this many parts, whose results the host combines in order. */
enum {
    LR_PARTS = 128,
    LR_MAX_SOLVE_WIDTH = 64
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

typedef struct lr_pair {
    double first; /* as a complex number, its real part */
    double second;
} lr_pair;

/* Between a block in double precision and its copy in single, multiplying each column. */
typedef struct lr_conversion {
    int64_t rows;
    int32_t width;
    bool narrows;
    void *wide;
    void *narrow;
    double factors[LR_MAX_SOLVE_WIDTH];
} lr_conversion;

/* The pivots of a factorization, and the scales that their rows and columns had. */
typedef struct lr_pivots {
    int64_t count;
    const double *magnitudes;
    const double *half_turns; /* NULL for Cholesky, whose pivots are the squared magnitudes */
    const int32_t *row_order;
    const int32_t *column_order;
    const double *row_scale;
    const double *column_scale;
} lr_pivots;

/* The vectors with which factors are tried. */
typedef enum lr_probe {
    LR_PROBE_UNIFORM,     /* 1 / n */
    LR_PROBE_UNIT,        /* 1 in one row */
    LR_PROBE_ALTERNATING, /* (-1)^i (1 + i / (n - 1)) */
    LR_PROBE_RANDOM,      /* in [-1, 1), the same each time */
    LR_PROBE_SIGNS        /* x / |x| of the vector's own entries, or 1 */
} lr_probe;

typedef struct lr_vector_kernels {
    void (*move)(lr_device *device, const lr_move *move);
    /* Fills summaries[c * LR_PARTS + part] for a row-major block without gaps. */
    void (*summarize)(lr_device *device, const void *block, int64_t rows, int32_t width,
                      lr_summary *summaries);
    void (*probe)(lr_device *device, void *vector, int64_t rows, lr_probe kind, int64_t unit_row);
    /* Each part's share of log |det A|, and of its argument over pi. */
    void (*sum_pivots)(lr_device *device, const lr_pivots *pivots, lr_pair *parts);
    /* Each part's share of x^H y. */
    void (*dot)(lr_device *device, const void *x, const void *y, int64_t rows, lr_pair *parts);
    /* y = keep y + factor x, where y is not read if `keep` is 0. */
    void (*add_multiple)(lr_device *device, lr_pair factor, const void *x, double keep, void *y,
                         int64_t rows);
    void (*convert)(lr_device *device, const lr_conversion *conversion);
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
    if (kind == LR_PROBE_RANDOM) {
        uint64_t bits = (uint64_t)(row + 1) * 0x9e3779b97f4a7c15U;
        bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
        return (double)(bits >> 11) * 0x1p-52 - 1;
    }
    return (row % 2 ? -1 : 1) * (1 + (double)row / (double)lr_max(1, rows - 1));
}

/* One pivot's terms of `sum_pivots`. The scales are powers of two, and come off exactly. */
LR_INLINE lr_pair lr_pivot_terms(const lr_pivots *pivots, int64_t step) {
    int exponent = 0;
    double fraction = frexp(pivots->magnitudes[step], &exponent);
    int power = pivots->half_turns ? 1 : 2;
    exponent = power * exponent - ilogb(pivots->row_scale[pivots->row_order[step]]) -
               ilogb(pivots->column_scale[pivots->column_order[step]]);
    lr_pair terms = {power * log(2 * fraction) + (exponent - power) * M_LN2,
                     pivots->half_turns ? pivots->half_turns[step] : 0};
    return terms;
}

LR_INLINE lr_pair lr_add_pairs(lr_pair a, lr_pair b) {
    lr_pair sum = {a.first + b.first, a.second + b.second};
    return sum;
}

LR_INLINE lr_pair lr_sum_parts(const lr_pair *parts) {
    lr_pair sum = parts[0];
    for (int part = 1; part < LR_PARTS; part++)
        sum = lr_add_pairs(sum, parts[part]);
    return sum;
}

/* The power of two that brings a magnitude near 1, as far as its own inverse is finite too. */
LR_INLINE double lr_normalizer(double magnitude) {
    int exponent = magnitude > 0 && magnitude < INFINITY ? ilogb(magnitude) : 0;
    return ldexp(1.0, (int)lr_min(1022, -exponent));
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
