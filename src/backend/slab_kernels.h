/* Slabs, the one form in which PCA, kNN and the single-cell workflow see their rows, and the
 * kernels that check and summarize them. All arrays lie on the device, and a slab has at least one
 * row. */
#ifndef LR_BACKEND_SLAB_KERNELS_H
#define LR_BACKEND_SLAB_KERNELS_H

#include <math.h>
#include <string.h>

#include "backend/device.h"
#include "base/integers.h"

/* Consecutive rows of a matrix. Once it is tidy, a row's indices never fall, and of equal ones all
 * but the first have the value zero. A stored zero counts as absent. */
typedef struct lr_slab {
    int64_t first_row; /* in the whole matrix */
    int64_t rows;
    int64_t columns;
    int64_t entries;
    int64_t *starts;  /* rows + 1, from 0; NULL if it is dense: row-major, without gaps */
    int32_t *indices; /* NULL if it is dense */
    double *values;
} lr_slab;

LR_INLINE int64_t lr_slab_start(const lr_slab *slab, int64_t row) {
    return slab->starts ? slab->starts[row] : row * slab->columns;
}

/* Of an entry in the row that begins at `start`. */
LR_INLINE int64_t lr_slab_column(const lr_slab *slab, int64_t start, int64_t entry) {
    return slab->starts ? slab->indices[entry] : entry - start;
}

/* Kernels report through zeroed words that they raise. */
enum {
    LR_SLAB_BAD_INDEX,  /* the lr_place_mark of column 0 in such a row */
    LR_SLAB_NOT_FINITE, /* marks, as is the next */
    LR_SLAB_NEGATIVE,
    LR_SLAB_LARGEST,       /* the lr_magnitude_mark of any value */
    LR_SLAB_LARGEST_COUNT, /* the same among the genes */
    LR_SLAB_HAS_FRACTION,
    LR_SLAB_FACTS
};

/* The first place in the whole matrix has the largest mark. */
LR_INLINE int64_t lr_place_mark(int64_t row, int64_t column) {
    return INT64_MAX - (row << 31 | column);
}

/* Magnitudes have the order of their bits. */
LR_INLINE int64_t lr_magnitude_mark(double magnitude) {
    int64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    return bits;
}

/* What becomes of a value as it is read. It is first normalized, if there are totals. */
typedef struct lr_normalization {
    const double *totals; /* optional: of the whole matrix's rows */
    double target_sum;
    bool takes_log;
} lr_normalization;

/* Dividing first avoids overflow. A row whose total is zero stays zero. */
LR_INLINE double lr_normalized(double value, double total, double target_sum, bool takes_log) {
    double share = total > 0 ? value / total * target_sum : 0;
    return takes_log ? log1p(share) : share;
}

/* Of one column's entries v that are not zero, after the map. Integers are summed exactly. */
typedef struct lr_moments {
    double sum;     /* of v - shift, over those that are at most the ceiling */
    double squares; /* of the same */
    int32_t count;  /* of the same */
    int32_t clipped;
} lr_moments;

typedef struct lr_moments_job {
    lr_slab slab;
    lr_normalization map;
    const double *shifts;   /* optional: one for each column */
    const double *ceilings; /* likewise */
    lr_moments *moments;    /* added to */
    void *work;
} lr_moments_job;

/* Each `work` has the room that the function before it asks for, given the same arguments. */
typedef struct lr_slab_kernels {
    /* Makes a slab tidy: sorts its rows, and sums duplicates. A row with an index outside the
     * columns becomes zeros in column 0, and a value or sum that is not finite becomes zero; each
     * raises its fact, as does the largest of what is left. */
    int64_t (*tidy_bytes)(lr_device *device, const lr_slab *slab, int64_t longest_row);
    void (*tidy)(lr_device *device, const lr_slab *slab, int64_t longest_row, int64_t *facts,
                 void *work);
    int64_t (*moments_bytes)(lr_device *device, const lr_moments_job *job);
    void (*add_moments)(lr_device *device, const lr_moments_job *job);
} lr_slab_kernels;

#endif
