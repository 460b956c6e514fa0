/* What the kernels for nearest neighbors share. */
#pragma once

#include "carver.cuh"

#include "backend/knn_kernels.h"

/* Nothing is fused, as the seam requires. */
__device__ inline double add_squared_difference(double sum, double x, double y) {
    double difference = __dsub_rn(x, y);
    return __dadd_rn(sum, __dmul_rn(difference, difference));
}

__device__ inline bool precedes(double distance, int32_t point, double other_distance,
                                int32_t other_point) {
    return distance < other_distance || (distance == other_distance && point < other_point);
}

/* Queries that the screen could not settle. Without a count, they are all the queries. */
struct Leftovers {
    int32_t *count;
    int32_t *queries;
};

/* knn_exact.cu: every distance. */
int64_t exact_bytes(lr_device *device, const lr_search &job);
void search_exactly(lr_device *device, const lr_search &job, Leftovers leftovers, void *work);
