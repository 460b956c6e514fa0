/* The built-in preconditioners. Each is set up on the device that runs it. */
#ifndef LR_PRECOND_PRECONDITIONER_H
#define LR_PRECOND_PRECONDITIONER_H

#include "sparse/builder.h"
#include <linrail/krylov.h>

/* What the latest values are like. A row counts from zero, and is -1 if there is none such. */
typedef struct lr_traits {
    bool is_hermitian;
    bool is_like_diffusion;
    bool has_even_diagonal;
    int64_t zero_row;        /* the first whose diagonal entry is zero or missing */
    int64_t nonpositive_row; /* the first where it is not positive */
} lr_traits;

/* The matrix to precondition. It outlives the preconditioner. */
typedef struct lr_system {
    lr_builder *builder;
    const linrail_krylov_options *options;
    lr_layout layout;
    lr_traits traits;
    int32_t index_base;
    const void *null_space; /* row-major, on the device */
    int32_t null_vectors;
} lr_system;

/* The work of a piece of an iteration, from which its time is predicted. */
typedef struct lr_effort {
    double flops;
    double bytes;
    double kernels;
    double hops; /* from one row to another that waits for it */
} lr_effort;

static inline void lr_add_effort(lr_effort *sum, double times, lr_effort more) {
    sum->flops += times * more.flops;
    sum->bytes += times * more.bytes;
    sum->kernels += times * more.kernels;
    sum->hops += times * more.hops;
}

/* Of a product with the matrix that reads or writes so many vectors. */
lr_effort lr_product_effort(const lr_builder *builder, const lr_csr *matrix, double vectors);

/* Zeroed while there is none. */
typedef struct lr_preconditioner {
    linrail_preconditioner kind;
    const lr_system *system;
    lr_store store;
    void *state;         /* the kind's own, in host memory */
    const void *weights; /* if it is diagonal */
    lr_effort effort;    /* of one application */
    double shift;
    int64_t levels;
    double operator_complexity;
} lr_preconditioner;

typedef struct lr_preconditioner_type {
    size_t state_size;
    linrail_status (*build)(lr_preconditioner *m);
    linrail_status (*refresh)(lr_preconditioner *m); /* for new values; it allocates nothing */
    void (*apply)(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt);
} lr_preconditioner_type;

extern const lr_preconditioner_type lr_jacobi, lr_incomplete, lr_matched, lr_fsai, lr_multigrid;

/* After a failure the preconditioner is zeroed again. */
linrail_status lr_build_preconditioner(lr_preconditioner *m, const lr_system *system,
                                       linrail_preconditioner kind);
linrail_status lr_refresh_preconditioner(lr_preconditioner *m);
void lr_release_preconditioner(lr_preconditioner *m);

/* z = M^-1 r, for separate vectors. Nothing need be done if the optional `halt` is set. */
void lr_apply_preconditioner(const lr_preconditioner *m, const void *r, void *z,
                             const int32_t *halt);

/* Beyond this length a row is a hub, which no mesh has. */
static inline int64_t lr_hub_length(const lr_csr *matrix) {
    return lr_max(256, 16 * lr_average_length(matrix));
}

static inline bool lr_is_diagonal(linrail_preconditioner kind) {
    return kind == LINRAIL_PRECONDITIONER_NONE || kind == LINRAIL_PRECONDITIONER_JACOBI;
}

static inline bool lr_needs_hermitian(int32_t method) {
    return method == LINRAIL_KRYLOV_CG || method == LINRAIL_KRYLOV_MINRES;
}

static inline void lr_multiply(const lr_builder *builder, const lr_layout *layout,
                               lr_product product) {
    builder->device->product[builder->scalar]->apply(builder->device, layout, &product);
}

#endif
