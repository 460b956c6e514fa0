/* Any view of a square matrix, brought to one form: rows of a symmetric pattern, sorted and without
 * duplicates, with a map from the caller's values. */
#ifndef LR_SPARSE_PATTERN_H
#define LR_SPARSE_PATTERN_H

#include "backend/sparse_kernels.h"
#include "base/memory.h"

typedef struct lr_pattern {
    lr_graph graph;
    int64_t entries;
    int64_t stored_entries; /* in the caller's view */
    bool needs_map;         /* false if the caller's values are already in this form */
    bool is_mirrored;       /* whether every entry off the diagonal is its mirror's conjugate */
    lr_value_map map;
} lr_pattern;

/* Leaves a square view, or a CSR block of rows, with checked offsets and indices in host memory. */
linrail_status lr_fetch_indices(lr_pool *scratch, linrail_sparse *view, int64_t first_row);

/* Checks the indices of an imported view, wherever they lie, and builds its pattern in `pool`. */
linrail_status lr_pattern_create(lr_pool *pool, const linrail_sparse *view, lr_pattern *pattern);

/* False for an entry that only pads the pattern to symmetry, and so is always zero. */
static inline bool lr_is_stored(const lr_pattern *pattern, int64_t entry) {
    return !pattern->map.sources || pattern->map.sources[entry] != LR_NO_SOURCE;
}

/* The row that holds an entry. */
int32_t lr_row_of_entry(const lr_graph *graph, int64_t entry);

#endif
