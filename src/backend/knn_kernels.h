/* The seam's kernels for nearest neighbors. All arrays lie on the device.
 *
 * A pair's square is the sum of (x_j - y_j)^2 over rising j, with each difference, product and sum
 * rounded to float64 and nothing fused. So every device, and a sparse or dense form, gives the same
 * bits. Magnitudes are at most 2^400, so nothing overflows. */
#ifndef LR_BACKEND_KNN_KERNELS_H
#define LR_BACKEND_KNN_KERNELS_H

#include "backend/slab_kernels.h"

/* The cosine's rows have unit length. `unit` is a power of two that undoes the points' scaling. */
LR_INLINE double lr_distance_of(double square, bool is_cosine, double unit) {
    return is_cosine ? fmin(square / 2, 2.0) : sqrt(square) * unit;
}

/* All the points, as one tidy slab. */
typedef struct lr_point_set {
    lr_slab points;
    int64_t k;     /* at most the points that a query may take */
    bool screens;  /* only if they are dense, and `screening` names a precision */
    void *summary; /* the back end's own, made by `summarize` for this k */
} lr_point_set;

/* Each query's k points of least (lr_distance_of, position), in that order. */
typedef struct lr_search {
    lr_point_set set;
    /* Dense if the points are. If they are sparse, `starts` may begin anywhere. */
    lr_slab queries;
    bool skips_self; /* the queries are the points from queries.first_row on */
    bool is_cosine;
    double unit;
    int32_t *indices; /* queries.rows x k, as is the next */
    double *distances;
    int64_t *unscreened; /* if it screens, the queries that needed every distance are added */
    void *work;
} lr_search;

/* Each `_bytes` depends on no pointer but whether `starts` is NULL. */
typedef struct lr_knn_kernels {
    /* The precision in which these dense points would be screened; NULL if that does not repay. */
    const char *(*screening)(lr_device *device, const lr_point_set *set);
    int64_t (*summary_bytes)(lr_device *device, const lr_point_set *set);
    void (*summarize)(lr_device *device, const lr_point_set *set); /* only if it screens */
    int64_t (*search_bytes)(lr_device *device, const lr_search *job);
    void (*search)(lr_device *device, const lr_search *job);
} lr_knn_kernels;

#endif
