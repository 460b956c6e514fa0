/* The row programs (see row_programs.h) on slabs and on lists of neighbors. A program named for an
 * entry or an edge takes each of those as a row of one lane. */
#ifndef LR_BACKEND_SLAB_PROGRAMS_H
#define LR_BACKEND_SLAB_PROGRAMS_H

#include "backend/dense_kernels.h"
#include "backend/pca_kernels.h"
#include "backend/row_programs.h"

/* An index outside the columns becomes -1. Each of the two inputs is optional. */
typedef struct lr_entry_conversion {
    const void *indices;
    const float *values;
    int32_t index_type;
    int32_t index_base;
    lr_slab to;
} lr_entry_conversion;

typedef struct lr_widening_job {
    lr_dense from; /* of float32 */
    double *to;    /* row-major, without gaps */
} lr_widening_job;

/* to = slab - 1 means^T, dense. */
typedef struct lr_densifying_job {
    lr_slab slab;
    const double *means; /* optional */
    lr_panel to;
} lr_densifying_job;

/* The slab's entries go to `to` from its entry `first` on, and its rows to their own places. */
typedef struct lr_appending_job {
    lr_slab slab;
    lr_slab to;
    int64_t first;
} lr_appending_job;

/* Each stored v becomes min(v, ceiling) - shift, unless it is zero. */
typedef struct lr_clipping_job {
    lr_slab slab;
    const double *ceilings; /* optional */
    const double *shifts;
    double *values; /* may be the slab's */
} lr_clipping_job;

/* Scales by 2^exponent; or to unit length, marking a row of zeros as `rows - row`. */
typedef struct lr_rescaling_job {
    lr_slab slab;
    int exponent;
    bool to_unit_length;
    int64_t *zero_row;
} lr_rescaling_job;

typedef struct lr_totals_job {
    lr_slab slab;
    const uint8_t *is_gene; /* optional */
    double *totals;         /* of the whole matrix's rows */
    int64_t *facts;
} lr_totals_job;

/* The mapped entries, other than zeros, of the columns that have a place. Places rise. */
typedef struct lr_selection_job {
    lr_slab slab;
    const int32_t *places; /* negative for a column that is left out */
    lr_normalization map;
    lr_slab to;
} lr_selection_job;

/* Edge e is neighbor e, and edge rows * k + e its reverse. A faulty row is marked `rows - row`. */
typedef struct lr_edges_job {
    int64_t rows;
    int64_t k;
    const int32_t *neighbors;
    const double *distances;
    double *weights;
    int32_t *keys;
    int32_t *edges;
    int64_t *places; /* of the sorted edges in the graph */
    lr_slab graph;
    int64_t *fault;
} lr_edges_job;

#define LR_SLAB_PROGRAMS(X)                                                                        \
    X(convert_entry, lr_entry_conversion)                                                          \
    X(widen_entry, lr_widening_job)                                                                \
    X(densify_row, lr_densifying_job)                                                              \
    X(append_row, lr_appending_job)                                                                \
    X(clip_row, lr_clipping_job)                                                                   \
    X(rescale_row, lr_rescaling_job)                                                               \
    X(total_row, lr_totals_job)                                                                    \
    X(count_selected, lr_selection_job)                                                            \
    X(copy_selected, lr_selection_job)                                                             \
    X(weigh_neighbors, lr_edges_job)                                                               \
    X(key_edge_by_column, lr_edges_job)                                                            \
    X(key_edge_by_row, lr_edges_job)                                                               \
    X(count_edge, lr_edges_job)                                                                    \
    X(place_edge, lr_edges_job)                                                                    \
    X(start_edges, lr_edges_job)

typedef struct lr_slab_programs {
    LR_SLAB_PROGRAMS(LR_PROGRAM_MEMBER)
} lr_slab_programs;

/* A team for each of a slab's rows. It is always a whole warp, so equal rows get equal sums. */
LR_INLINE lr_rows lr_rows_of(const lr_slab *slab) {
    lr_rows rows = {slab->rows, lr_max(1, slab->entries), INT32_MAX, 0, NULL};
    return rows;
}

LR_INLINE lr_rows lr_single_lanes(int64_t count) {
    lr_rows rows = {count, 0, 0, 0, NULL};
    return rows;
}

/* The same for rows of so many steps each, which the host then shares more finely among threads. */
LR_INLINE lr_rows lr_costly_single_lanes(const lr_device *device, int64_t count, int64_t steps) {
    lr_rows rows = {count, device->is_host ? count * steps : 0, 0, 0, NULL};
    return rows;
}

#endif
