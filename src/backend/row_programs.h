/* Set-up work that treats each row by itself. Each program is written once, in backends/shared/,
 * for a team of lanes that share a row: one lane on the CPU, and part of a warp on the GPU. All
 * arrays lie on the device. */
#ifndef LR_BACKEND_ROW_PROGRAMS_H
#define LR_BACKEND_ROW_PROGRAMS_H

#include "backend/krylov_kernels.h"
#include "backend/triangular_kernels.h"

enum {
    LR_FSAI_WIDTH = 32,     /* the most entries in a row of the factor */
    LR_MOST_SCRATCH = 9216, /* bytes for one team */
    LR_MOST_NULL_VECTORS = 8
};

typedef struct lr_rows {
    int64_t count;
    int64_t entries; /* that the rows share among their lanes; 0 for one lane a row */
    int64_t longest; /* of the rows, if it is known */
    int32_t scratch_bytes;
    int32_t *ticket; /* zeroed, if rows wait for earlier ones and so must start in order */
} lr_rows;

/* Programs report through zeroed words that they raise or add to. Row r is marked as `rows - r`, so
 * the largest mark is the first row. */
enum {
    LR_FACT_TOTAL,
    LR_FACT_LARGEST,
    LR_FACT_FAULT,
    LR_FACT_ZERO_DIAGONAL,
    LR_FACT_NONPOSITIVE_DIAGONAL,
    LR_FACT_HIGHEST_DIAGONAL, /* LR_EXPONENT_BIAS plus the exponent */
    LR_FACT_LOWEST_DIAGONAL,  /* LR_EXPONENT_BIAS minus the exponent */
    LR_FACTS,
    LR_EXPONENT_BIAS = 2048
};

typedef struct lr_import_job {
    linrail_sparse view;
    lr_csr matrix;
    int64_t *facts;
} lr_import_job;

typedef struct lr_matrix_job {
    lr_csr matrix;
    int64_t *facts;
    int64_t stride; /* between sampled rows */
} lr_matrix_job;

typedef struct lr_numbering_job {
    const int32_t *from;
    int32_t *to;
    int32_t divisor;
    int64_t count; /* of `from` */
    int64_t *starts;
} lr_numbering_job;

/* to = from^H; or, with an order, to = from with its rows and columns in that order. */
typedef struct lr_transposition {
    lr_csr from;
    lr_csr to;
    const int32_t *order;
    const int32_t *places; /* its inverse */
    int32_t *keys;
    int32_t *items;
} lr_transposition;

typedef struct lr_slicing_job {
    lr_layout layout;
    int64_t *facts;
} lr_slicing_job;

typedef struct lr_sweep_job {
    lr_sweep sweep;
    const void *values;   /* on the triangle's pattern */
    const void *diagonal; /* by row; NULL if it is among the values */
} lr_sweep_job;

/* Weights that stand for the inverse of the diagonal. */
typedef struct lr_weighing_job {
    lr_csr matrix;
    double *roots; /* |a_ii|^(-1/2), or 0 */
    void *weights;
    float *strongest; /* the largest |a_ij| root_i root_j off the diagonal */
    bool is_definite; /* whatever the diagonal's signs, and where it is zero too */
} lr_weighing_job;

typedef struct lr_scaling_job {
    const void *weights;
    double factor;
    const void *x;
    void *y;
} lr_scaling_job;

/* A + shift diag(A) = L U on A's pattern, where L has a unit diagonal. */
typedef struct lr_incomplete_job {
    lr_csr matrix;
    const int32_t *order; /* optional: in which rows are taken */
    double shift;
    double least_pivot; /* relative to the diagonal entry */
    bool is_definite;
    void *factors;
    void *pivots;
    int32_t *ready; /* zeroed */
    int64_t *facts;
} lr_incomplete_job;

typedef struct lr_fsai_job {
    lr_csr matrix;
    const double *roots;
    lr_csr factor;
    double least_pivot;
} lr_fsai_job;

enum {
    LR_NO_AGGREGATE = -1,
    LR_WEAK_ENTRY = -1, /* these two stand for an index */
    LR_UNUSED_ENTRY = -2
};

/* A node is `block` consecutive rows. */
typedef struct lr_aggregation_job {
    lr_weighing_job level;
    int32_t block;
    int32_t round;
    int64_t hub_length; /* a node whose rows are longer joins no aggregate */
    float threshold;
    int32_t *links;        /* for each entry, the node that it ties strongly, or LR_WEAK_ENTRY */
    uint32_t *keys;        /* for each node; an undecided one's is its priority */
    uint32_t *nearby_keys; /* the largest within one link */
    int64_t *numbers;      /* of the roots */
    const int32_t *joined; /* the aggregates before a round of attachment, and after it */
    int32_t *aggregates;
    int64_t *facts;
} lr_aggregation_job;

/* P = smoother tentative, where each aggregate becomes `vectors` coarse unknowns. */
typedef struct lr_prolongation_job {
    lr_csr matrix;
    const void *weights;
    int32_t block;
    int32_t vectors;
    const int32_t *aggregates;
    double damping;   /* 0 leaves the tentative prolongator as it is */
    double threshold; /* below this share of a row's largest, entries move to its diagonal */
    lr_csr smoother;
    lr_csr tentative;
    const void *null_space; /* row-major; NULL for a constant for each row of a node */
    void *coarse_null_space;
    const int64_t *member_starts; /* of each aggregate's nodes */
    const int32_t *members;
    double least_share; /* of a vector's norm, below which it counts as dependent */
} lr_prolongation_job;

/* One step of Gauss-Jordan elimination, from one dense matrix to another. */
typedef struct lr_inversion_job {
    lr_csr matrix;
    const double *roots;
    lr_csr inverse;
    const void *from;
    void *to;
    int32_t step;
    bool is_definite; /* only positive pivots count */
    double least_pivot;
} lr_inversion_job;

#define LR_GRAPH_PROGRAMS(X)                                                                       \
    X(import_starts, lr_import_job)                                                                \
    X(import_indices, lr_import_job)                                                               \
    X(check_mirrors, lr_matrix_job)                                                                \
    X(measure_rows, lr_matrix_job)                                                                 \
    X(number_in_order, lr_numbering_job)                                                           \
    X(divide_numbers, lr_numbering_job)                                                            \
    X(invert_order, lr_numbering_job)                                                              \
    X(find_starts, lr_numbering_job)                                                               \
    X(count_permuted, lr_transposition)                                                            \
    X(list_entries, lr_transposition)                                                              \
    X(measure_slice, lr_slicing_job)                                                               \
    X(count_terms, lr_sweep_job)                                                                   \
    X(count_fsai_row, lr_fsai_job)                                                                 \
    X(seed_root, lr_aggregation_job)                                                               \
    X(spread_keys, lr_aggregation_job)                                                             \
    X(elect_root, lr_aggregation_job)                                                              \
    X(count_root, lr_aggregation_job)                                                              \
    X(join_root, lr_aggregation_job)

#define LR_VALUE_PROGRAMS(X)                                                                       \
    X(inspect_diagonal, lr_matrix_job)                                                             \
    X(sample_signs, lr_matrix_job)                                                                 \
    X(gather_transposed, lr_transposition)                                                         \
    X(fill_slice, lr_slicing_job)                                                                  \
    X(fill_terms, lr_sweep_job)                                                                    \
    X(find_root, lr_weighing_job)                                                                  \
    X(weigh_jacobi, lr_weighing_job)                                                               \
    X(weigh_smoother, lr_weighing_job)                                                             \
    X(scale_entry, lr_scaling_job)                                                                 \
    X(factor_row, lr_incomplete_job)                                                               \
    X(list_fsai_row, lr_fsai_job)                                                                  \
    X(fill_fsai_row, lr_fsai_job)                                                                  \
    X(link_row, lr_aggregation_job)                                                                \
    X(attach_node, lr_aggregation_job)                                                             \
    X(start_tentative, lr_prolongation_job)                                                        \
    X(orthonormalize, lr_prolongation_job)                                                         \
    X(filter_row, lr_prolongation_job)                                                             \
    X(fill_smoother, lr_prolongation_job)                                                          \
    X(spread_dense, lr_inversion_job)                                                              \
    X(eliminate_entry, lr_inversion_job)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): C++ warns of them around a name */
#define LR_PROGRAM_MEMBER(name, job) void (*name)(lr_device *, lr_rows, const job *);

typedef struct lr_graph_programs {
    LR_GRAPH_PROGRAMS(LR_PROGRAM_MEMBER)
} lr_graph_programs;

typedef struct lr_value_programs {
    LR_VALUE_PROGRAMS(LR_PROGRAM_MEMBER)
} lr_value_programs;

#endif
