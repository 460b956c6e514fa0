/* A query's k nearest points so far, as a heap with the farthest on top. */
#ifndef LR_CPU_KNN_NEAREST_H
#define LR_CPU_KNN_NEAREST_H

#include <float.h>

#include "backend/knn_kernels.h"

enum {
    LR_NOBODY = INT32_MAX /* holds a place, and yields it to any point at its distance */
};

typedef struct lr_nearest {
    int64_t k;
    double *distances;
    int32_t *indices;
} lr_nearest;

/* Empties the heap. At least k points must lie within the bound, or it must be infinite. */
static inline void lr_clear_nearest(lr_nearest heap, double bound) {
    for (int64_t place = 0; place < heap.k; place++) {
        heap.distances[place] = bound;
        heap.indices[place] = LR_NOBODY;
    }
}

static inline bool lr_comes_before(double distance, int32_t index, lr_nearest heap, int64_t place) {
    double other = heap.distances[place];
    return distance == other ? index < heap.indices[place] : distance < other;
}

static inline void lr_replace_farthest(lr_nearest heap, double distance, int32_t index) {
    int64_t hole = 0;
    for (int64_t child = 1; child < heap.k; child = 2 * hole + 1) {
        if (child + 1 < heap.k)
            child += lr_comes_before(heap.distances[child], heap.indices[child], heap, child + 1);
        if (!lr_comes_before(distance, index, heap, child))
            break;
        heap.distances[hole] = heap.distances[child];
        heap.indices[hole] = heap.indices[child];
        hole = child;
    }
    heap.distances[hole] = distance;
    heap.indices[hole] = index;
}

static inline void lr_offer(lr_nearest heap, double distance, int32_t index) {
    if (lr_comes_before(distance, index, heap, 0))
        lr_replace_farthest(heap, distance, index);
}

/* No later position can displace k points at distance zero. */
static inline bool lr_is_finished(lr_nearest heap) {
    return heap.distances[0] == 0 && heap.indices[0] != LR_NOBODY;
}

/* A later point with a larger square than this cannot enter. Several squares round to one distance,
 * so it lies above all that give the farthest. It is negative once the heap is finished. */
static inline double lr_square_limit(const lr_search *job, lr_nearest heap) {
    if (lr_is_finished(heap))
        return -1;
    double farthest = heap.distances[0];
    if (job->is_cosine)
        return farthest < 2 ? 2 * farthest + DBL_MIN : INFINITY;
    double root = (farthest + DBL_MIN) / job->unit;
    return root * root * (1 + 8 * DBL_EPSILON) + DBL_MIN;
}

/* Turns the heap into a rising list. */
static inline void lr_sort_nearest(lr_nearest heap) {
    while (--heap.k > 0) {
        double distance = heap.distances[heap.k];
        int32_t index = heap.indices[heap.k];
        heap.distances[heap.k] = heap.distances[0];
        heap.indices[heap.k] = heap.indices[0];
        lr_replace_farthest(heap, distance, index);
    }
}

#endif
