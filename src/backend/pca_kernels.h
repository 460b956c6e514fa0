/* The seam's kernels for PCA and its eigenvectors, in float64. All arrays lie on the device. */
#ifndef LR_BACKEND_PCA_KERNELS_H
#define LR_BACKEND_PCA_KERNELS_H

#include "backend/slab_kernels.h"

/* A row-major matrix that is not empty. It starts on 16 bytes and has an even pitch, so a part of
 * one starts at an even column. What lies between its rows may be read, but matters not. */
typedef struct lr_panel {
    double *values;
    int64_t rows;
    int64_t columns;
    int64_t pitch;
} lr_panel;

/* weight * panel. With a weight of zero the panel is not read. */
typedef struct lr_term {
    double weight;
    lr_panel panel;
} lr_term;

/* c = weight op(a) b + terms[0] + terms[1]. Either term's panel may be `c`; `a` and `b` may not. A
 * symmetric `a` is best given as transposed. */
typedef struct lr_panel_product {
    lr_panel c;
    double weight;
    lr_panel a;
    bool transposes_a;
    bool is_upper; /* only c's upper triangle is wanted; the rest may become any finite values */
    lr_panel b;
    lr_term terms[2];
    void *work;
} lr_panel_product;

/* c = weight diag(row_scales) a + terms[0] + terms[1]. Any of the panels may be `c`. */
typedef struct lr_combination {
    lr_panel c;
    double weight;
    const double *row_scales; /* optional */
    lr_panel a;
    lr_term terms[2];
} lr_combination;

/* squares_j = |images_j - values_j vectors_j|^2, for each column j. */
typedef struct lr_residuals_job {
    lr_panel vectors;
    lr_panel images;
    const double *values;
    double *squares;
} lr_residuals_job;

/* Adds Y^T Y, for a sparse slab Y, to the upper triangle of `sums`. That starts as zeros and is in
 * the back end's own form until it is finished. A column times its unit, a power of two, has a norm
 * of at most 2^31 over all slabs, so a back end may sum in 64-bit fixed point. */
typedef struct lr_sparse_gram_job {
    lr_slab slab;
    const double *units;
    lr_panel sums;
} lr_sparse_gram_job;

/* From the upper triangle s, writes all of g_jk = factors_j factors_k (s_jk - rows means_j means_k)
 * in its place. Without `units` s is plain numbers, and with them the sums of lr_sparse_gram_job.
 */
typedef struct lr_gram_finish {
    lr_panel gram;
    const double *units; /* optional */
    const double *means; /* optional */
    const double *factors;
    double rows;
} lr_gram_finish;

/* With T = Y x - 1 shifts^T for a slab Y: `project` writes out = T, where equal rows get equal
 * bits, and `add_square` adds Y^T T to `out`. The second takes only sparse slabs. */
typedef struct lr_slab_product {
    lr_slab slab;
    lr_panel x;
    const double *shifts; /* optional: one for each column of x */
    lr_panel out;
    void *work;
} lr_slab_product;

/* Each `work` has the room that the function before it asks for. That depends on no pointer. */
typedef struct lr_pca_kernels {
    int64_t (*multiply_bytes)(lr_device *device, const lr_panel_product *job);
    void (*multiply)(lr_device *device, const lr_panel_product *job);
    void (*combine)(lr_device *device, const lr_combination *job);
    void (*measure_residuals)(lr_device *device, const lr_residuals_job *job);
    void (*add_sparse_gram)(lr_device *device, const lr_sparse_gram_job *job);
    void (*finish_gram)(lr_device *device, const lr_gram_finish *job);
    void (*project)(lr_device *device, const lr_slab_product *job); /* needs no work */
    int64_t (*square_bytes)(lr_device *device, const lr_slab_product *job);
    void (*add_square)(lr_device *device, const lr_slab_product *job);
} lr_pca_kernels;

#endif
