/* A task of a search: a block of queries, and the points that it goes through by rising position.
 */
#ifndef LR_CPU_KNN_BLOCK_H
#define LR_CPU_KNN_BLOCK_H

#include "base/context.h"
#include "knn/nearest.h"

enum {
    LR_BLOCK_QUERIES = 64,
    LR_SAMPLE_STRIDE = 32
};

typedef struct lr_query {
    int64_t row;  /* in the job's queries */
    int64_t self; /* the position that it may not take, or -1 */
    lr_nearest nearest;
} lr_query;

typedef struct lr_query_block {
    const linrail_context *context;
    const lr_search *job;
    int64_t first_point;
    int64_t end_point;
    int count;
    lr_query queries[LR_BLOCK_QUERIES];
} lr_query_block;

/* Points in sorted order would each displace a neighbor. So a long scan first bounds the k-th
 * distance by a sample: every LR_SAMPLE_STRIDE-th group of points. */
static inline bool lr_takes_sample(const lr_query_block *block) {
    int64_t sampled = (block->end_point - block->first_point) / LR_SAMPLE_STRIDE;
    return sampled >= lr_max(128, 2 * block->job->set.k);
}

static inline const double *lr_dense_row(const lr_slab *slab, int64_t row) {
    return slab->values + row * slab->columns;
}

/* These two compute every distance. The bytes are for a block of this many queries. */
int64_t lr_dense_scan_bytes(const lr_search *job, int64_t queries);
void lr_scan_dense(const lr_query_block *block, void *work);
void lr_scan_sparse(const lr_query_block *block);

/* Offers a query the dense points at these positions. */
void lr_offer_points(const lr_search *job, const lr_query *query, const int32_t *positions,
                     int64_t count);

/* Finishes the queries for which screening repays, and leaves the others in the block, cleared. */
int64_t lr_sieve_bytes(const lr_search *job, int64_t queries);
void lr_sieve(lr_query_block *block, void *work);

#endif
