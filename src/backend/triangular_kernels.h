/* The seam's kernels for sparse triangular solves. All arrays lie on the device. */
#ifndef LR_BACKEND_TRIANGULAR_KERNELS_H
#define LR_BACKEND_TRIANGULAR_KERNELS_H

#include "backend/algebra_kernels.h"
#include "backend/vector_kernels.h"

/* One side of the diagonal of a matrix, or of its transpose, on a symmetric pattern. */
typedef struct lr_triangle {
    lr_graph pattern;
    const int64_t *sources; /* optional: an entry with LR_NO_SOURCE only pads the pattern */
    bool is_lower;
    bool is_transposed;
} lr_triangle;

typedef struct lr_entry_range {
    int64_t first;
    int64_t end;
} lr_entry_range;

LR_INLINE lr_entry_range lr_side_of_row(const lr_triangle *triangle, int32_t row) {
    const lr_graph *pattern = &triangle->pattern;
    lr_entry_range range = {pattern->starts[row], pattern->starts[row + 1]};
    int64_t split =
        lr_lower_bound(pattern->neighbors, range.first, range.end, row + !triangle->is_lower);
    if (triangle->is_lower)
        range.end = split;
    else
        range.first = split;
    return range;
}

/* The matrix's entry for one of the triangle's. */
LR_INLINE int64_t lr_source_of_term(const lr_triangle *triangle, int32_t row, int64_t entry) {
    const lr_graph *pattern = &triangle->pattern;
    return triangle->is_transposed ? lr_find_entry(pattern, pattern->neighbors[entry], row) : entry;
}

LR_INLINE bool lr_is_term(const lr_triangle *triangle, int32_t row, int64_t entry) {
    return !triangle->sources ||
           triangle->sources[lr_source_of_term(triangle, row, entry)] != LR_NO_SOURCE;
}

/* The ranks of the rows that a row needs. Its level is above them all, and its color is the least
 * that none of them has. */
typedef struct lr_taken_ranks {
    uint64_t low; /* a bit for each of the first 64 */
    int32_t end;
} lr_taken_ranks;

LR_INLINE void lr_take_rank(lr_taken_ranks *taken, int32_t rank) {
    taken->low |= rank < 64 ? (uint64_t)1 << rank : 0;
    taken->end = rank < taken->end ? taken->end : rank + 1;
}

LR_INLINE int32_t lr_free_rank(lr_taken_ranks taken, bool is_color) {
    if (!is_color || taken.low == UINT64_MAX)
        return taken.end;
    int32_t color = 0;
    while (taken.low >> color & 1)
        color++;
    return color;
}

/* A triangle as a solve reads it. Each row has a place. A lower sweep goes up through the places,
 * an upper one down, and neither comes to a row before those that it needs. */
typedef struct lr_sweep {
    lr_triangle triangle;
    int32_t levels;
    /* With `rows`, each chunk of so many consecutive rows has its places sorted by level. Without,
     * a row's place is its number. */
    int32_t chunk_rows;
    const int32_t *rows;
    const int32_t *places; /* their inverse */

    const int64_t *color_starts; /* if the rows are numbered by color */
    lr_csr terms;   /* off the diagonal, between places; the nearest in the matrix comes last */
    void *diagonal; /* by place; NULL for ones */
} lr_sweep;

typedef struct lr_substitution {
    lr_strided b;
    lr_strided x; /* may be b, or have no values */
    int32_t width;
    bool conjugates;     /* the sweep's values */
    void *solved;        /* room for size * width + 1 values; gets x's columns, by place */
    const int32_t *halt; /* optional: nothing need be done if it is set */
} lr_substitution;

typedef struct lr_ranking_job {
    lr_triangle lower;
    bool is_color;
    int32_t *ranks; /* with room for one more */
    int64_t *count; /* zeroed; gets the number of ranks */
} lr_ranking_job;

typedef struct lr_triangular_kernels {
    /* The chunks that suit a sweep, or 0 if the rows' own order does. */
    int32_t (*chunk_rows)(lr_device *device, int32_t size, int32_t levels);
    void (*rank_rows)(lr_device *device, const lr_ranking_job *job);
    void (*solve)(lr_device *device, const lr_sweep *sweep, const lr_substitution *job);
} lr_triangular_kernels;

#endif
