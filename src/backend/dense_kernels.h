/* The seam's kernels for dense matrices. All arrays lie on the device, and none is empty. */
#ifndef LR_BACKEND_DENSE_KERNELS_H
#define LR_BACKEND_DENSE_KERNELS_H

#include <math.h>

#include "backend/device.h"
#include "base/integers.h"

/* Lines are columns, or rows if it is row-major. */
typedef struct lr_dense {
    void *values;
    int64_t rows;
    int64_t columns;
    int64_t pitch; /* values from one line to the next; below 2^31 wherever the BLAS needs that */
    bool is_row_major;
} lr_dense;

LR_INLINE int64_t lr_line_length(const lr_dense *block) {
    return block->is_row_major ? block->columns : block->rows;
}

LR_INLINE int64_t lr_lines(const lr_dense *block) {
    return block->is_row_major ? block->rows : block->columns;
}

LR_INLINE int64_t lr_offset_of(const lr_dense *block, int64_t row, int64_t column) {
    return block->is_row_major ? row * block->pitch + column : column * block->pitch + row;
}

/* The exponent by which a column with this largest part is scaled: none, unless its squares might
 * leave the range of single precision. */
LR_INLINE int lr_column_exponent(double largest) {
    bool is_extreme = largest > 0x1p20 || largest < 0x1p-20;
    return is_extreme && largest > 0 && largest < INFINITY ? -ilogb(largest) : 0;
}

/* `to` has from's columns, and at least its rows, which may be none; the others become zero. They
 * may be the same. */
typedef struct lr_dense_copy {
    lr_dense to;
    lr_dense from;
    bool conjugates;
    bool is_upper;         /* what lies below the diagonal becomes zero, and is not read */
    const double *largest; /* optional: each column is scaled by its lr_column_exponent */
    bool unscales;         /* by the opposite exponent instead */
} lr_dense_copy;

/* A NaN or infinity at (row, column) raises `*fault` to `mark - (column * mark_pitch + row)`. */
typedef struct lr_dense_survey {
    lr_dense block;
    double *largest; /* optional: raised to each column's largest finite real or imaginary part */
    int64_t *fault;
    int64_t mark;
    int64_t mark_pitch;
} lr_dense_survey;

/* c = a b. To conjugate, `a` must be row-major and `c` column-major. */
typedef struct lr_dense_product {
    lr_dense c;
    lr_dense a;
    lr_dense b;
    bool conjugates_a;
    int64_t *fault; /* optional: raised if c has a NaN or infinity */
} lr_dense_product;

/* Householder QR of a column-major `a` whose columns are scaled, which is overwritten. `r` is
 * column-major, with min(rows, columns) rows. All of it is written, and its diagonal is real and
 * not negative. */
typedef struct lr_triangularization {
    lr_dense a;
    lr_dense r;
    bool wants_q; /* in a's first columns */
    void *work;
} lr_triangularization;

/* With B = a, or a r^-1 by substitution, adds B^H B to the upper triangle of `gram`. With `r`, the
 * diagonal is summed with care. All but `a` are column-major. */
typedef struct lr_gram_job {
    lr_dense a;
    lr_dense r;    /* optional */
    lr_dense gram; /* optional */
    lr_dense kept; /* optional, with `r`: gets B, and may be `a` */
    void *work;
} lr_gram_job;

/* What a Cholesky step raises its fault to. */
enum {
    LR_LOST_PIVOT = 1,
    LR_FAR_FROM_IDENTITY = 2, /* by over 1/2 in the Frobenius norm, or NaN */
    LR_GRAM_OUT_OF_RANGE = 3  /* a diagonal entry; see lr_is_gram_in_range */
};

/* Whether the squares that matter in a column of this squared norm are normal numbers. */
LR_INLINE bool lr_is_gram_in_range(double square, bool is_single) {
    double bound = is_single ? 0x1p64 : 0x1p800;
    return square < bound && square > 1 / bound;
}

/* Replaces the column-major `gram`, of which the upper triangle is read, by R with zeros below it,
 * where R^H R = gram. After a fault it may hold anything. */
typedef struct lr_cholesky_job {
    lr_dense gram;
    bool expects_identity;
    int64_t *fault;
    void *work;
} lr_cholesky_job;

/* The QR of `count` unscaled matrices. Each block is the first of its kind, and the next follows
 * its last line. `r` has min(rows, columns) rows or more, and may be `a`. Signs and zeros are as
 * for lr_triangularization. */
typedef struct lr_batch_job {
    int64_t count;
    lr_dense a;
    lr_dense r;     /* without values, only the fault is wanted */
    lr_dense q;     /* optional */
    int64_t *fault; /* raised to 1 if an R has a NaN or infinity, as it has if its A does */
    void *work;
} lr_batch_job;

/* Each `work` has the room that the function before it asks for. That depends on the job's sizes,
 * layouts and flags, and on which optional blocks have rows, but on no pointer. */
typedef struct lr_dense_kernels {
    /* Optional: loads the vendor's libraries, once, before any kernel but `copy`, `survey` and the
     * batch's. Returns NULL, or why it cannot. */
    const char *(*prepare)(lr_device *device);
    void (*copy)(lr_device *device, const lr_dense_copy *job);
    void (*survey)(lr_device *device, const lr_dense_survey *job);
    void (*multiply)(lr_device *device, const lr_dense_product *job);
    /* b = r^-1 b, or r^-T b without conjugation, for upper triangular r; both column-major. */
    void (*substitute)(lr_device *device, const lr_dense *r, bool transposes, const lr_dense *b);
    int64_t (*triangularization_bytes)(lr_device *device, const lr_triangularization *job);
    void (*triangularize)(lr_device *device, const lr_triangularization *job);
    int64_t (*gram_bytes)(lr_device *device, const lr_gram_job *job);
    void (*add_gram)(lr_device *device, const lr_gram_job *job);
    int64_t (*cholesky_bytes)(lr_device *device, const lr_cholesky_job *job);
    void (*cholesky)(lr_device *device, const lr_cholesky_job *job);
    /* -1 if such matrices are better factored one by one. */
    int64_t (*batch_bytes)(lr_device *device, const lr_batch_job *job);
    void (*factor_batch)(lr_device *device, const lr_batch_job *job);
} lr_dense_kernels;

#endif
