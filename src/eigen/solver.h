/* What the eigensolver's parts share: one call's memory, and its operations on panels. */
#ifndef LR_EIGEN_SOLVER_H
#define LR_EIGEN_SOLVER_H

#include "backend/store.h"
#include "eigen/leading.h"

/* An operation that returns no status leaves its failure to the next fetch. */
typedef struct lr_eigensolver {
    const lr_symmetric *a;
    lr_eigenpairs *pairs;
    linrail_context *context;
    lr_device *device;
    lr_store store;
    lr_pool pool;
    void *work; /* of products */
    int64_t work_bytes;
    double progress;
    uint64_t seed;
    double *draws; /* on the host and on the device, for random panels */
    double *placed_draws;
    int64_t draw_capacity;
} lr_eigensolver;

static inline double *lr_panel_row(lr_panel panel, int64_t row) {
    return panel.values + row * panel.pitch;
}

/* `first` is even. */
static inline lr_panel lr_panel_columns(lr_panel panel, int64_t first, int64_t count) {
    return (lr_panel){panel.values + first, panel.rows, count, panel.pitch};
}

/* With the least pitch. */
static inline lr_panel lr_panel_over(double *values, int64_t rows, int64_t columns) {
    return (lr_panel){values, rows, columns, lr_round_up(columns, 2)};
}

static inline int64_t lr_panel_bytes(lr_panel panel) {
    return panel.rows * panel.pitch * (int64_t)sizeof(double);
}

lr_eigensolver lr_eigensolver_for(const lr_symmetric *a, lr_eigenpairs *pairs);

/* Releases all memory, and leaves the solver ready for use. */
void lr_eigensolver_release(lr_eigensolver *solver);

/* Tells the caller of progress, which never goes back, so a fraction of 0 only polls. */
linrail_status lr_eigensolver_progress(lr_eigensolver *solver, double fraction);

/* Zeros, on the device and on the host. Take several, and then check once. */
lr_panel lr_new_panel(lr_eigensolver *solver, int64_t rows, int64_t columns);
lr_panel lr_new_host_panel(lr_eigensolver *solver, int64_t rows, int64_t columns);

/* Copies a host panel to `memory` on the device, and returns the copy. */
lr_panel lr_send_panel(lr_eigensolver *solver, lr_panel panel, double *memory);

/* Supplies the job's work space. */
void lr_multiply_panels(lr_eigensolver *solver, lr_panel_product job);

/* out = weight A x + terms[0] + terms[1]. No term's panel may be `out`. */
linrail_status lr_apply_with_terms(lr_eigensolver *solver, lr_panel out, double weight, lr_panel x,
                                   const lr_term terms[2]);
linrail_status lr_apply_matrix(lr_eigensolver *solver, lr_panel out, lr_panel x);

/* x = keep x + new random columns, each with a norm of about `norm`. */
void lr_add_random_columns(lr_eigensolver *solver, lr_panel x, double keep, double norm);

/* The residual that rounding alone may leave, given the largest eigenvalue. */
double lr_rounding_residual(const lr_symmetric *a, double largest);

/* The most that a pair's residual may be. */
double lr_residual_bound(const lr_eigensolver *solver, double largest, double value);

#endif
