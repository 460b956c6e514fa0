#include "order/forest.h"

#include <string.h>

/* Marks a node whose subtree spans chunks, and its ancestors. Whoever marks a node first goes on.
 */
static void mark_path(uint8_t *spans, const int32_t *parent, int32_t node) {
    while (node >= 0 && !__atomic_exchange_n(&spans[node], 1, __ATOMIC_RELAXED))
        node = parent[node];
}

/* The trunk is those nodes, their children, and the roots. */
void lr_split_forest(const lr_forest *forest, const int32_t *parent) {
    uint8_t *is_trunk = forest->is_trunk;
    memset(is_trunk, 0, forest->size);
#pragma omp parallel num_threads(forest->threads)
    {
#pragma omp for
        for (int chunk = 0; chunk < forest->chunks; chunk++) {
            int32_t end = lr_chunk_start(forest, chunk + 1);
            for (int32_t node = lr_chunk_start(forest, chunk); node < end; node++)
                if (parent[node] >= end)
                    mark_path(is_trunk, parent, parent[node]);
        }
        /* A parent in the same chunk comes later, so its mark still means that it spans. */
#pragma omp for
        for (int chunk = 0; chunk < forest->chunks; chunk++) {
            int32_t end = lr_chunk_start(forest, chunk + 1);
            for (int32_t node = lr_chunk_start(forest, chunk); node < end; node++)
                is_trunk[node] = parent[node] < 0 || parent[node] >= end || is_trunk[parent[node]];
        }
    }
}

/* Visits the runs of [first, end) that are, or are not, in the trunk. */
static void visit_upward(const uint8_t *is_trunk, int wanted, int32_t first, int32_t end,
                         lr_forest_visit *visit, void *job) {
    for (const uint8_t *next; (next = memchr(is_trunk + first, wanted, end - first));) {
        const uint8_t *stop = memchr(next, !wanted, is_trunk + end - next);
        first = stop ? (int32_t)(stop - is_trunk) : end;
        visit(job, (int32_t)(next - is_trunk), first);
    }
}

static void visit_downward(const uint8_t *is_trunk, int wanted, int32_t first, int32_t end,
                           lr_forest_visit *visit, void *job) {
    for (const uint8_t *last; (last = memrchr(is_trunk + first, wanted, end - first));) {
        const uint8_t *stop = memrchr(is_trunk + first, !wanted, last - is_trunk - first);
        end = stop ? (int32_t)(stop - is_trunk) + 1 : first;
        visit(job, end, (int32_t)(last - is_trunk) + 1);
    }
}

void lr_ascend_forest(const lr_forest *forest, lr_forest_visit *visit, void *job) {
#pragma omp parallel for num_threads(forest->threads) schedule(dynamic)
    for (int chunk = 0; chunk < forest->chunks; chunk++)
        visit_upward(forest->is_trunk, false, lr_chunk_start(forest, chunk),
                     lr_chunk_start(forest, chunk + 1), visit, job);
    visit_upward(forest->is_trunk, true, 0, forest->size, visit, job);
}

void lr_descend_forest(const lr_forest *forest, lr_forest_visit *visit, void *job) {
    visit_downward(forest->is_trunk, true, 0, forest->size, visit, job);
#pragma omp parallel for num_threads(forest->threads) schedule(dynamic)
    for (int chunk = 0; chunk < forest->chunks; chunk++)
        visit_downward(forest->is_trunk, false, lr_chunk_start(forest, chunk),
                       lr_chunk_start(forest, chunk + 1), visit, job);
}
