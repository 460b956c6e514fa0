/* The seam's kernels for multifrontal factorization, and the layout that they share.
 *
 * A front is a dense matrix whose rows are its pivots and then its update rows. Eliminating the
 * pivots leaves a panel of L and an update matrix, which the parent adds to its own front. Fronts
 * are numbered in postorder. The low ones form subtrees, each of which one worker factors whole.
 * The others are cut into square tiles, pivots and update rows separately, with one task a tile. A
 * task waits only for earlier tasks of its list, so workers that take tasks in order never
 * deadlock, and every sum has a fixed order. */
#ifndef LR_BACKEND_DIRECT_KERNELS_H
#define LR_BACKEND_DIRECT_KERNELS_H

#include "backend/sparse_kernels.h"

typedef enum lr_factor_kind {
    LR_CHOLESKY,
    LR_LDL_HERMITIAN, /* L D L^H, which is also the kind for a real symmetric matrix */
    LR_LDL_SYMMETRIC, /* L D L^T of a complex matrix */
    LR_LU
} lr_factor_kind;

typedef struct lr_front {
    int32_t first_column; /* in elimination order */
    int32_t pivots;
    int32_t updates;
    int32_t parent;      /* or -1; such a front may still have updates, which the driver takes */
    int32_t first_child; /* in `children` */
    int32_t child_count;
    int64_t first_update; /* in `update_rows`, `positions` and a solve's update vectors */

    int64_t panel;  /* in `panels`: column-major, with `gap` unused rows after the pivots */
    int64_t update; /* in `updates`, or in the worker's scratch if the parent is in a subtree */
    int32_t stride;
    int32_t gap;

    /* For tiled fronts. */
    int64_t first_link;    /* among all (tiled front, tile row, child) triples, in that order */
    int32_t first_counter; /* in `counters`, of which it has lr_counter_count */
    int32_t awaited_tiles; /* tile rows in the updates of its tiled children */
} lr_front;

/* Fronts [first, root]. */
typedef struct lr_subtree {
    int32_t first;
    int32_t root;
} lr_subtree;

typedef struct lr_tile_task {
    int32_t front;
    uint16_t row;
    uint16_t column;
} lr_tile_task;

/* What a back end asks of the analysis. Work and costs are in flops. */
typedef struct lr_front_shape {
    int32_t tile;
    int32_t alignment;    /* in values, of a tiled front's columns and update rows */
    int32_t subtree_rows; /* the largest front that a subtree may hold */
    int32_t workers_per_unit;
    int32_t solve_width;        /* right-hand sides in one pass */
    int32_t lesser_solve_width; /* if not 0, a pass must have 1, this many or `solve_width` */
    double front_cost;          /* of having one more front */
    double update_cost;         /* of passing one entry to a parent */
    double zero_cost;           /* of storing one more zero in L */
    double least_subtree_work;
    double most_subtree_work;
    int64_t link_bytes; /* private storage for each link */
    int64_t step_bytes; /* and for each step, such as a pivot's place */
    int32_t ldl_halves; /* of `panels` that L D L^T takes: 1, or 2 to keep L D as well */
    /* `step_data` starts with this many bytes for each step, which must go wherever a band of
     * L D L^H is subtracted. */
    int32_t sign_bytes;
    bool
        inverts_diagonal; /* a finished diagonal tile holds inverses; see lr_inverse_tile_kernels */
} lr_front_shape;

/* How the matrix's rows, or its columns, enter the factorization. */
typedef struct lr_side {
    const int32_t *order; /* the caller's index at each step of elimination */
    const int32_t *step;  /* the inverse of `order` */
    const double *scale;  /* by the caller's index */
} lr_side;

/* One plan's arrays, all on the device. */
typedef struct lr_factors {
    int32_t kind;
    bool values_are_wide; /* the matrix is in double precision, though the factors are in single */
    /* Only its nonzero entries are sure to have a place in the fronts. */
    lr_matrix matrix;
    lr_side rows;
    lr_side columns; /* for a Hermitian matrix, the same arrays */

    const lr_front *fronts;
    const int32_t *children;
    const int32_t *front_of;    /* for each step, or -1 if its front is not among these */
    const int32_t *update_rows; /* ascending steps */
    const int32_t *positions;   /* of each update row among the parent's rows */

    /* If not NULL: for each front, where in `updates` its parent finds its update, which the driver
     * may have moved. Within a subtree that is the front's own `update`. */
    const int64_t *passed_updates;

    const lr_subtree *subtrees;
    const lr_tile_task *factor_tasks;
    const lr_tile_task *forward_tasks;  /* tile rows, children first */
    const lr_tile_task *backward_tasks; /* pivot tile rows, parents first */
    int64_t subtree_count;
    int64_t forward_count;
    int64_t backward_count;
    /* For LU, the panels, the updates and each worker's scratch have two halves of these sizes. The
     * second is laid out like the first, and holds the upper triangles' conjugate transposes. */
    int64_t panel_entries;
    int64_t update_entries;
    int64_t scratch_entries;
    int64_t counter_count;
    int32_t workers;
    /* The steps whose panels are at hand, which start at `first_panel` among all panels. */
    int32_t first_step;
    int32_t end_step;
    int64_t first_panel;

    void *panels;
    void *updates;
    void *scratch;
    void *links;
    int32_t *counters;
    void *step_data;
    /* For each step, the pivot's magnitude (for Cholesky, L's diagonal) and its argument over pi
     * (unused by Cholesky). Their product is the determinant, with the signs of all exchanges
     * within fronts. For a Hermitian matrix each argument is 0 or 1, and they count the negative
     * eigenvalues. */
    double *diagonal;
    double *half_turns;
    int32_t
        *failure_mark; /* size minus Cholesky's first step with no positive pivot; starts as 0 */

    /* L D L^T and LU pivot within a diagonal tile, which never splits a matched pair. Where the
     * best pivot is below `tiny_pivot` it takes the size `raised_pivot`, and is counted. */
    double tiny_pivot;
    double raised_pivot;
    int32_t *perturbed_count; /* starts as 0 */
} lr_factors;

/* Whole tile columns of a front that no device holds at once: all pivots, or all updates. It is the
 * start of a trailing front, which lacks the rows and columns before it, and lies as that front's
 * panel would, from the diagonal down. A band of pivots has as many halves as the panels, and one
 * of updates as many as the updates. What lies above the diagonal is the back end's. */
typedef struct lr_band {
    lr_front trailing; /* without children, and with its panel at 0 */
    int32_t first;     /* its first row and column in the whole front */
    int32_t columns;
    void *values;
    int64_t half_entries;
} lr_band;

/* Adjacent columns of a child's update matrix, from the first one's diagonal down. */
typedef struct lr_update_columns {
    const void *values;
    int64_t half_entries;
    int32_t stride;
    int32_t rows;
    int32_t columns;
    const int32_t *positions; /* of these rows in the parent's whole front */
} lr_update_columns;

typedef enum lr_sweeps {
    LR_FORWARD = 1,
    LR_BACKWARD = 2,
    LR_BOTH_SWEEPS = LR_FORWARD | LR_BACKWARD
} lr_sweeps;

/* x = F^-1 x or F^-H x for the factored matrix F and a row-major block, or one sweep of that. */
typedef struct lr_front_solve {
    lr_sweeps sweeps;
    bool adjoint;
    int32_t width;
    void *x;
    /* A row for each update row. The forward sweep leaves there what a front adds to its parent's
     * rows, and the backward one reads those rows' solution from x. */
    void *update_vectors;
} lr_front_solve;

/* A band is started, takes its children's columns, has each earlier band of pivots subtracted, and
 * if it holds pivots is finished. Of the factors these use the kind, the matrix and its sides,
 * `update_rows`, what is kept for each step, the findings, and `counters`, which must number
 * lr_band_counters and be used for nothing else meanwhile. */
typedef struct lr_band_kernels {
    /* Zeros, and in a band of pivots the scaled matrix's entries. */
    void (*start)(lr_device *device, const lr_factors *factors, const lr_band *band);
    /* All the columns must land in this band. */
    void (*add)(lr_device *device, const lr_factors *factors, const lr_update_columns *child,
                const lr_band *band);
    void (*subtract)(lr_device *device, const lr_factors *factors, const lr_band *finished,
                     const lr_band *band);
    void (*finish)(lr_device *device, const lr_factors *factors, const lr_band *band);
    /* One sweep, where x has the trailing front's rows without a gap, and no update vectors are
     * used. Going forward it solves for the band's pivots and takes them out of the rows below.
     * Going back it finds them from those rows. The width is at most any `lesser_solve_width`. */
    void (*solve)(lr_device *device, const lr_factors *factors, const lr_band *band,
                  const lr_front_solve *job);
} lr_band_kernels;

typedef struct lr_direct_kernels {
    lr_front_shape shape;
    /* Builds the links, once. May be NULL. */
    void (*prepare)(lr_device *device, const lr_factors *factors);
    /* Starts a factorization of the scaled matrix. */
    void (*begin)(lr_device *device, const lr_factors *factors);
    /* Each runs the part [first, end) of its list. All earlier parts must have been started. */
    void (*factor_subtrees)(lr_device *device, const lr_factors *factors, int64_t first,
                            int64_t end);
    void (*factor_tiles)(lr_device *device, const lr_factors *factors, int64_t first, int64_t end);
    /* x is in elimination order. */
    void (*solve)(lr_device *device, const lr_factors *factors, const lr_front_solve *job);
    const lr_band_kernels *bands;
} lr_direct_kernels;

/* The host's solve with the factors of a back end that inverts its diagonal tiles. For Cholesky
 * such a tile's lower triangle is L^-1, in tiled fronts only. With pivoting the matrix is L R^H,
 * from the panels' two halves, and their whole diagonal tiles are L^-1 and R^-1. It makes both
 * sweeps, for one right-hand side. */
typedef struct lr_inverse_tile_kernels {
    void (*solve)(lr_device *host, const lr_factors *factors, int32_t tile,
                  const lr_front_solve *job);
} lr_inverse_tile_kernels;

/* Counters [0, LR_TICKET_COUNTERS) belong to no front; back ends hand out tasks with them. */
enum {
    LR_TICKET_COUNTERS = 32
};

/* A front's counters in a solve. In a factorization, counter i is the finished tiles of row i. */
enum {
    LR_CHILD_TILES_DONE,
    LR_FORWARD_TILES_DONE,
    LR_BACKWARD_TILES_DONE,
    LR_SOLVE_COUNTERS
};

LR_INLINE int32_t lr_pivot_tiles(const lr_front *front, int32_t tile) {
    return (front->pivots + tile - 1) / tile;
}

LR_INLINE int32_t lr_tile_rows(const lr_front *front, int32_t tile) {
    return lr_pivot_tiles(front, tile) + (front->updates + tile - 1) / tile;
}

LR_INLINE int32_t lr_counter_count(const lr_front *front, int32_t tile) {
    return (int32_t)lr_max(lr_tile_rows(front, tile), LR_SOLVE_COUNTERS);
}

/* The front's rows [first, first + count), which start at `panel_row` in the panel's columns. */
typedef struct lr_span {
    int32_t first;
    int32_t count;
    int32_t panel_row;
} lr_span;

LR_INLINE lr_span lr_tile_span(const lr_front *front, int32_t tile, int32_t index) {
    int32_t update_index = index - lr_pivot_tiles(front, tile);
    bool is_pivot = update_index < 0;
    int32_t first = is_pivot ? index * tile : front->pivots + update_index * tile;
    int32_t left = front->pivots + (is_pivot ? 0 : front->updates) - first;
    lr_span span = {first, left < tile ? left : tile, is_pivot ? first : first + front->gap};
    return span;
}

/* The band of tile columns [first_tile, end_tile), without its memory. */
LR_INLINE lr_band lr_band_of(const lr_front *front, int32_t tile, int32_t first_tile,
                             int32_t end_tile) {
    lr_span first = lr_tile_span(front, tile, first_tile);
    lr_span last = lr_tile_span(front, tile, end_tile - 1);
    int32_t skipped_pivots = (int32_t)lr_min(first.first, front->pivots);
    lr_band band = {*front, first.first, last.first + last.count - first.first, NULL, 0};
    lr_front *trailing = &band.trailing;
    trailing->first_column += skipped_pivots;
    trailing->pivots -= skipped_pivots;
    trailing->first_update += first.first - skipped_pivots;
    trailing->updates -= first.first - skipped_pivots;
    trailing->stride -= first.panel_row;
    trailing->gap = trailing->pivots > 0 ? front->gap : 0;
    trailing->child_count = 0;
    trailing->panel = 0;
    trailing->first_counter = LR_TICKET_COUNTERS;
    band.half_entries = (int64_t)trailing->stride * band.columns;
    return band;
}

LR_INLINE int64_t lr_band_counters(const lr_front *front, int32_t tile) {
    return LR_TICKET_COUNTERS + lr_counter_count(front, tile);
}

/* The factors as a band's trailing front sees them. */
LR_INLINE lr_factors lr_band_view(const lr_factors *factors, const lr_band *band) {
    lr_factors view = *factors;
    view.panels = band->values;
    view.panel_entries = band->half_entries;
    view.first_panel = 0;
    return view;
}

/* An update matrix keeps its lower triangle as column-major strips of one tile's width, each
 * starting at the diagonal. Entry (i, j) is at lr_update_column(order, tile, j) + i. */
LR_INLINE int64_t lr_update_column(int32_t order, int32_t tile, int32_t column) {
    int64_t skipped = column - column % tile;
    return skipped * order - skipped * (skipped - tile) / 2 +
           (column - skipped) * (order - skipped) - skipped;
}

LR_INLINE int64_t lr_update_entries(int32_t order, int32_t tile) {
    return order == 0 ? 0 : lr_update_column(order, tile, order - 1) + order;
}

LR_INLINE int64_t lr_passed_update(const lr_factors *factors, const lr_front *child) {
    return factors->passed_updates ? factors->passed_updates[child - factors->fronts]
                                   : child->update;
}

LR_INLINE int32_t lr_step_of_row(const lr_front *front, const int32_t *update_rows, int32_t row) {
    if (row < front->pivots)
        return front->first_column + row;
    return update_rows[front->first_update + row - front->pivots];
}

/* The front's row for an elimination step that is among its rows. */
LR_INLINE int32_t lr_front_row(const lr_front *front, const int32_t *update_rows, int32_t step) {
    if (step < front->first_column + front->pivots)
        return step - front->first_column;
    const int32_t *rows = update_rows + front->first_update;
    return front->pivots + (int32_t)lr_lower_bound(rows, 0, front->updates, step);
}

#endif
