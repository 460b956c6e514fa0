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

/* Rows and columns are multiplied by powers of two, so without rounding. Dividing both row and
 * column i by excess[i] too would give a unit diagonal; it is exactly 1 where that is not the aim.
 */
typedef struct lr_scaling {
    double *rows;
    double *columns; /* follows `rows` in memory */
    double *excess;
} lr_scaling;

/* A survey's figures, each the most over all rows. Entry e is marked as `entries - e`, so the
 * largest mark is the first entry. "Scaled" figures have the excess taken out too. */
enum {
    LR_NORM, /* these three are sums along a row or column */
    LR_ADJOINT_NORM,
    LR_SCALED_NORM, /* 1-norm */
    LR_LARGEST_SCALED,
    LR_NONFINITE_MARK,
    LR_UNHERMITIAN_MARK,
    LR_UNSYMMETRIC_MARK,
    LR_HAS_NONPOSITIVE_DIAGONAL,
    LR_HAS_ZERO_DIAGONAL,
    LR_SURVEY_FIGURES
};

typedef struct lr_survey {
    double most[LR_SURVEY_FIGURES];
} lr_survey;

typedef struct lr_sparse_kernels {
    void (*gather_values)(lr_device *device, const lr_matrix *matrix, const lr_value_map *map,
                          const void *stored);
    void (*scale_by_diagonal)(lr_device *device, const lr_matrix *matrix, lr_scaling scaling);
    /* Raises the figures of a zeroed survey. With `is_mirrored`, entries off the diagonal are known
     * to be their mirrors' conjugates. */
    void (*survey)(lr_device *device, const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
                   double tolerance, lr_survey *survey);
    /* One round of Ruiz's iteration from the scales of rows and then columns in `from`. It sets
     * `*has_moved` to 1 if any of them changes. */
    void (*rebalance)(lr_device *device, const lr_matrix *matrix, bool is_symmetric,
                      const double *from, lr_scaling scaling, double *has_moved);
    /* r = b - A x, or b - A^H x, summed in double, for row-major blocks without gaps. NULL is a
     * zero b. */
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
    int exponent = 0;
    bool is_usable = diagonal > 0 && diagonal < INFINITY;
    scaling.excess[row] = is_usable ? frexp(sqrt(diagonal), &exponent) : 1;
    scaling.rows[row] = ldexp(1.0, -exponent);
    scaling.columns[row] = scaling.rows[row];
}

/* a b c for powers of two b and c, whichever partial product stays in range. */
LR_INLINE double lr_scaled(double a, double b, double c) {
    return (b > 1) == (c > 1) ? a * b * c : a * (b * c);
}

/* An entry (row, column) beside its mirror. */
typedef struct lr_entry_facts {
    int32_t row;
    int32_t column;
    double mark;
    double real_part;
    double size;
    double mirror_size;
    double from_conjugate; /* its distance from the mirror's conjugate, and from the mirror */
    double from_mirror;
} lr_entry_facts;

LR_INLINE void lr_raise(double *most, double figure) {
    *most = figure > *most ? figure : *most;
}

/* Adds an entry to its row's survey. Mirror entries may differ by `tolerance` times the sum of
 * their size and of their diagonal entries' geometric mean. */
LR_INLINE void lr_survey_entry(lr_survey *survey, lr_scaling scaling, double tolerance,
                               lr_entry_facts entry) {
    double *most = survey->most;
    double row_excess = scaling.excess[entry.row];
    double column_excess = scaling.excess[entry.column];
    double row_scale = scaling.rows[entry.row];
    double column_scale = scaling.columns[entry.column];
    double shortfall = 1 / (row_excess * column_excess);
    most[LR_NORM] += entry.size;
    most[LR_ADJOINT_NORM] += entry.mirror_size;
    most[LR_SCALED_NORM] += shortfall * lr_scaled(entry.mirror_size, scaling.rows[entry.column],
                                                  scaling.columns[entry.row]);
    lr_raise(&most[LR_LARGEST_SCALED], shortfall * lr_scaled(entry.size, row_scale, column_scale));
    if (!(entry.size < INFINITY))
        lr_raise(&most[LR_NONFINITE_MARK], entry.mark);
    if (entry.row == entry.column && entry.real_part <= 0)
        most[LR_HAS_NONPOSITIVE_DIAGONAL] = 1;
    if (entry.column > entry.row || (entry.from_conjugate == 0 && entry.from_mirror == 0))
        return;
    bool has_diagonals = row_excess < 1 && column_excess < 1;
    double mean = has_diagonals ? (row_excess / row_scale) * (column_excess / column_scale) : 0;
    double allowed = tolerance * entry.size + tolerance * mean;
    if (entry.from_conjugate > allowed)
        lr_raise(&most[LR_UNHERMITIAN_MARK], entry.mark);
    if (entry.from_mirror > allowed)
        lr_raise(&most[LR_UNSYMMETRIC_MARK], entry.mark);
}

/* A row's or column's next scale in Ruiz's iteration, given its largest scaled entry. One within a
 * factor of four of 1 is left alone. */
LR_INLINE double lr_rebalanced(double scale, double largest) {
    int exponent = largest > 0 ? ilogb(largest < 0x1p1000 ? largest : 0x1p1000) : 0;
    int next = ilogb(scale) - (exponent < 0 ? exponent + 1 : exponent) / 2;
    return ldexp(1.0, (int)lr_max(-1020, lr_min(1020, next)));
}

/* Sets the scales of one row and column, and tells whether either has moved. */
LR_INLINE bool lr_rebalance_line(const double *from, int32_t size, int32_t line, double in_row,
                                 double in_column, lr_scaling scaling) {
    const double *from_columns = from + size;
    scaling.rows[line] = lr_rebalanced(from[line], in_row);
    scaling.columns[line] = lr_rebalanced(from_columns[line], in_column);
    scaling.excess[line] = 1;
    return scaling.rows[line] != from[line] || scaling.columns[line] != from_columns[line];
}

#endif
