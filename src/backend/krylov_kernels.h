/* The seam's kernels for iterations. Their scalars stay on the device: a kernel that sums also
 * takes the scalar step that follows from its sums, and once a step has halted the iteration, the
 * kernels behind it do nothing. So the host may run ahead without changing any bit. */
#ifndef LR_BACKEND_KRYLOV_KERNELS_H
#define LR_BACKEND_KRYLOV_KERNELS_H

#include "backend/algebra_kernels.h"
#include "backend/vector_kernels.h"

enum {
    LR_HISTORY_RING = 256,
    LR_MOST_SUMS = 8,
    LR_MOST_PARTIALS = 2048, /* of one sum */
    LR_SLICE_ROWS = 32
};

typedef enum lr_halt {
    LR_RUNNING,
    LR_REACHED_TARGET,
    LR_REACHED_LIMIT,
    LR_BASIS_IS_FULL,
    LR_RECURRENCE_LOST, /* a divisor vanished, or the residual ran away; a restart may help */
    LR_MATRIX_INDEFINITE,
    LR_PRECONDITIONER_INDEFINITE,
    LR_NAN_APPEARED
} lr_halt;

/* MINRES's Lanczos process, and the QR factorization of its tridiagonal matrix. */
typedef struct lr_lanczos {
    double norm; /* of the latest vector, and of the one before */
    double previous_norm;
    double cosine;
    double sine;
    double delta_bar;
    double epsilon;
    double phi_bar;
    double inverse_gamma; /* of the latest direction, and of the one before */
    double previous_inverse_gamma;
} lr_lanczos;

/* A step of x is put off until its residual is known, so that x is saved only when the step would
 * lose the best iterate. */
typedef struct lr_standing {
    int32_t halt; /* an lr_halt */
    int32_t is_pending;
    int32_t saves_x;
    int32_t is_best;            /* x, after the pending step */
    int32_t skips_second_round; /* of GMRES's orthogonalization */
    int32_t columns;            /* of GMRES's Hessenberg matrix */
    int64_t iterations;
    int64_t limit;
    double target; /* these three are norms of residuals */
    double residual;
    double best;
    lr_pair products[2]; /* u^H y and y^H y, for the latest y = A x */
    lr_pair rho;
    lr_pair alpha;
    lr_pair beta;
    lr_pair omega;
    lr_lanczos lanczos;
} lr_standing;

typedef struct lr_iteration {
    lr_standing now;
    double history[LR_HISTORY_RING]; /* iteration i's residual is at i modulo the ring */
} lr_iteration;

/* GMRES's basis, and its least-squares problem for `capacity` columns. */
typedef struct lr_arnoldi {
    int64_t stride; /* between vectors */
    void *basis;
    void *preconditioned; /* NULL where the weights can make them from the basis */
    lr_pair *triangle;    /* column j has j + 1 entries */
    lr_pair *projections;
    lr_pair *cosines;
    double *sines;
    lr_pair *reduced_side;
    int32_t capacity;
    int32_t column; /* the one being made */
    int32_t first;  /* of the vectors that a pass projects on */
    bool is_second_round;
} lr_arnoldi;

/* One fused pass over vectors. Each method's passes say what its vectors are. */
typedef struct lr_pass {
    int64_t rows;
    lr_iteration *iteration;
    void *partials;      /* a zeroed pair, and room for LR_MOST_SUMS * LR_MOST_PARTIALS more */
    const int32_t *halt; /* optional */
    bool is_diagonal;    /* the pass applies the preconditioner itself */
    const void *weights; /* that diagonal; NULL for ones */
    void *x;
    void *best;
    void *r;
    void *z;
    void *p;
    void *q;
    void *s;
    void *t;
    void *w;
    lr_arnoldi arnoldi;
} lr_pass;

/* Each pass with the number of its sums. One that has sums has a step, `after_<pass>`. */
#define LR_SUMMING_PASSES(X)                                                                       \
    X(take_products, 2)                                                                            \
    X(cg_weigh, 1)                                                                                 \
    X(cg_update, 2)                                                                                \
    X(minres_weigh, 1)                                                                             \
    X(minres_update, 1)                                                                            \
    X(bicgstab_begin, 1)                                                                           \
    X(bicgstab_half, 1)                                                                            \
    X(bicgstab_full, 2)                                                                            \
    X(gmres_project, LR_MOST_SUMS)                                                                 \
    X(gmres_subtract, 1)

#define LR_PLAIN_PASSES(X)                                                                         \
    X(take_step)                                                                                   \
    X(cg_direct)                                                                                   \
    X(minres_lanczos)                                                                              \
    X(bicgstab_direct)                                                                             \
    X(bicgstab_settle)                                                                             \
    X(gmres_normalize)                                                                             \
    X(gmres_back_substitute)                                                                       \
    X(gmres_settle)

/* A matrix as products read it. With slices, each LR_SLICE_ROWS rows are padded to one length and
 * interleaved. */
typedef struct lr_layout {
    lr_csr matrix;
    int64_t *slice_starts;
    void *slice_indices;
    void *slice_values;
    bool has_offsets; /* 16-bit distances from the diagonal, in place of 32-bit columns */
} lr_layout;

/* With t = A x, or b + A x, or b - A x:
 *   y = t, or x + factor weights t if it `smooths`;
 *   guess = factor weights t, if it has weights and does not smooth. */
typedef struct lr_product {
    const void *x;
    void *y;
    const void *b; /* may be y */
    bool subtracts;
    bool smooths;
    const void *weights;
    double factor;
    void *guess;
    const void *against; /* if given, the u of the iteration's `products` */
    lr_iteration *iteration;
    void *partials;
    const int32_t *halt;
} lr_product;

typedef void lr_pass_kernel(lr_device *device, const lr_pass *pass);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): C++ warns of them around a name */
#define LR_PASS_MEMBER(name) lr_pass_kernel *name;
#define LR_SUMMING_PASS_MEMBER(name, sums) LR_PASS_MEMBER(name)

typedef struct lr_krylov_kernels {
    LR_SUMMING_PASSES(LR_SUMMING_PASS_MEMBER)
    LR_PLAIN_PASSES(LR_PASS_MEMBER)
} lr_krylov_kernels;

typedef struct lr_product_kernels {
    bool wants_slices;
    void (*apply)(lr_device *device, const lr_layout *layout, const lr_product *product);
} lr_product_kernels;

#endif
