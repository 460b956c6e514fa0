/* Passes up and down a forest whose parents come after their children, on all threads.
 *
 * The nodes are cut into chunks. Subtrees that lie within one chunk are visited side by side, and
 * the trunk that joins them by one thread. All children of a node are visited by one thread, in
 * order, so a visit may write to its node's parent. */
#ifndef LR_ORDER_FOREST_H
#define LR_ORDER_FOREST_H

#include "base/memory.h"

typedef struct lr_forest {
    int32_t size;
    int threads;
    int chunks;
    uint8_t *is_trunk;
} lr_forest;

/* Visits the nodes [first, end): in order on the way up, and in reverse on the way down. */
typedef void lr_forest_visit(void *job, int32_t first, int32_t end);

/* Splits the forest of `parent`, in which a root has -1. The first three fields must be set, and
 * `is_trunk` must have room. */
void lr_split_forest(const lr_forest *forest, const int32_t *parent);

void lr_ascend_forest(const lr_forest *forest, lr_forest_visit *visit, void *job);
void lr_descend_forest(const lr_forest *forest, lr_forest_visit *visit, void *job);

static inline int32_t lr_chunk_start(const lr_forest *forest, int chunk) {
    return (int32_t)((int64_t)forest->size * chunk / forest->chunks);
}

#endif
