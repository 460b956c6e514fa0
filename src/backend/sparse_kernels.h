/* The seam's kernels for a square sparse matrix. All arrays lie on the device. */
#ifndef LR_BACKEND_SPARSE_KERNELS_H
#define LR_BACKEND_SPARSE_KERNELS_H

#include <math.h>

#include "backend/device.h"
#include "base/integers.h"

/* A symmetric pattern in rows, without duplicates. Diagonal entries may be present. */
typedef struct lr_graph {
    int32_t size;
    const int64_t *starts;
    const int32_t *neighbors;
} lr_graph;

/* A matrix in the caller's numbering, on a symmetric pattern with sorted rows. */
typedef struct lr_matrix {
    lr_graph pattern;
    int64_t entries;
    void *values;
} lr_matrix;

/* A source is twice a position in the caller's values, plus 1 to conjugate; or LR_NO_SOURCE. */
enum {
    LR_NO_SOURCE = -1
};

typedef struct lr_duplicate {
    int64_t entry;
    int64_t source;
} lr_duplicate;

/* How a matrix's values follow from the caller's. */
typedef struct lr_value_map {
    const int64_t *sources;         /* one an entry; NULL if the caller's are the transpose's */
    const lr_duplicate *duplicates; /* further terms, by entry and then in stored order */
    int64_t duplicate_count;
} lr_value_map;

/* Row and column i are multiplied by scale[i], a power of two, so without rounding. Dividing by
 * excess[i] too would give a unit diagonal. */
typedef struct lr_scaling {
    double *scale;
    double *excess;
} lr_scaling;

/* Starts zeroed. An entry e is recorded as `entries - e`, so the largest mark is the first. */
typedef struct lr_survey {
    double norm;        /* infinity norm */
    double scaled_norm; /* the same with a unit diagonal */
    int64_t nonfinite_mark;
    int64_t unsymmetric_mark;
} lr_survey;

typedef struct lr_sparse_kernels {
    void (*gather_values)(lr_device *device, const lr_matrix *matrix, const lr_value_map *map,
                          const void *stored);
    void (*scale_by_diagonal)(lr_device *device, const lr_matrix *matrix, lr_scaling scaling);
    /* An entry is unsymmetric if, with a unit diagonal, it is further than `tolerance` from its
     * mirror's conjugate. With `is_mirrored` only the diagonal can be. */
    void (*survey)(lr_device *device, const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
                   double tolerance, lr_survey *survey);
    /* r = b - A x, or b - A^H x, summed in double, for row-major blocks without gaps. */
    void (*residual)(lr_device *device, const lr_matrix *matrix, bool adjoint, int32_t width,
                     const void *b, const void *x, void *r);
} lr_sparse_kernels;

/* The entry at (row, column), or -1. */
LR_INLINE int64_t lr_find_entry(const lr_graph *pattern, int32_t row, int32_t column) {
    int64_t end = pattern->starts[row + 1];
    int64_t entry = lr_lower_bound(pattern->neighbors, pattern->starts[row], end, column);
    return entry < end && pattern->neighbors[entry] == column ? entry : -1;
}

/* Sets a row's scaling from the magnitude of its diagonal entry. */
LR_INLINE void lr_set_scaling(lr_scaling scaling, int32_t row, double diagonal) {
    double root = diagonal > 0 && diagonal < INFINITY ? sqrt(diagonal) : 1;
    int exponent = 0;
    scaling.excess[row] = frexp(root, &exponent);
    scaling.scale[row] = ldexp(1.0, -exponent);
}

/* What row and column `row` are multiplied by for a unit diagonal. */
LR_INLINE double lr_unit_weight(lr_scaling scaling, int32_t row) {
    return scaling.scale[row] / scaling.excess[row];
}

#endif
