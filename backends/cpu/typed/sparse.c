/* The checks, scalings and residuals of a sparse matrix, by rows. */
#include "backend/sparse_kernels.h"
#include "base/context.h"
#include "typed/scalar.h"

enum {
    ENTRIES_PER_THREAD = 1 << 15,
    ROWS_PER_TURN = 1024
};

static int threads_for(const lr_device *device, const lr_matrix *matrix) {
    return lr_threads_for(device->context, matrix->entries, ENTRIES_PER_THREAD);
}

/* The value at the mirror image of an entry of `row`. */
static scalar mirror_value(const lr_graph *pattern, const scalar *values, int32_t row,
                           int64_t entry) {
    return values[lr_find_entry(pattern, pattern->neighbors[entry], row)];
}

static scalar source_value(const scalar *stored, int64_t source) {
    if (source == LR_NO_SOURCE)
        return 0;
    return source % 2 ? conjugate(stored[source / 2]) : stored[source / 2];
}

static void gather_values(lr_device *device, const lr_matrix *matrix, const lr_value_map *map,
                          const void *stored) {
    const lr_graph *pattern = &matrix->pattern;
    scalar *values = matrix->values;
#pragma omp parallel for num_threads(threads_for(device, matrix)) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t row = 0; row < pattern->size; row++)
        for (int64_t entry = pattern->starts[row]; entry < pattern->starts[row + 1]; entry++)
            values[entry] = map->sources ? source_value(stored, map->sources[entry])
                                         : mirror_value(pattern, stored, row, entry);
    for (int64_t term = 0; term < map->duplicate_count; term++)
        values[map->duplicates[term].entry] += source_value(stored, map->duplicates[term].source);
}

static void scale_by_diagonal(lr_device *device, const lr_matrix *matrix, lr_scaling scaling) {
    const scalar *values = matrix->values;
#pragma omp parallel for num_threads(threads_for(device, matrix))
    for (int32_t row = 0; row < matrix->pattern.size; row++) {
        int64_t entry = lr_find_entry(&matrix->pattern, row, row);
        lr_set_scaling(scaling, row, entry < 0 ? 0 : magnitude(values[entry]));
    }
}

/* Whether a row's entries left of the diagonal are exactly their mirrors' conjugates. */
static bool is_row_mirrored(const lr_graph *pattern, const scalar *values, int32_t row) {
    bool is_mirrored = true;
    int64_t end = pattern->starts[row + 1];
    for (int64_t entry = pattern->starts[row]; entry < end && pattern->neighbors[entry] < row;
         entry++)
        is_mirrored &= values[entry] == conjugate(mirror_value(pattern, values, row, entry));
    return is_mirrored;
}

/* Finding mirrors is most of a survey's time. This finds half of them, and few if one differs. */
static bool is_exactly_mirrored(const lr_device *device, const lr_matrix *matrix) {
    int is_mirrored = 1;
#pragma omp parallel for num_threads(threads_for(device, matrix)) schedule(dynamic, ROWS_PER_TURN) reduction(& : is_mirrored)
    for (int32_t row = 0; row < matrix->pattern.size; row++)
        is_mirrored = is_mirrored && is_row_mirrored(&matrix->pattern, matrix->values, row);
    return is_mirrored;
}

static lr_survey survey_row(const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
                            double tolerance, int32_t row) {
    const lr_graph *pattern = &matrix->pattern;
    const scalar *values = matrix->values;
    lr_survey found = {.most[LR_HAS_ZERO_DIAGONAL] = scaling.excess[row] == 1};
    for (int64_t entry = pattern->starts[row]; entry < pattern->starts[row + 1]; entry++) {
        int32_t column = pattern->neighbors[entry];
        scalar value = values[entry];
        scalar mirror = is_mirrored ? conjugate(value) : mirror_value(pattern, values, row, entry);
        mirror = column == row ? value : mirror;
        lr_survey_entry(&found, scaling, tolerance,
                        (lr_entry_facts){row, column, (double)(matrix->entries - entry),
                                         (real)value, magnitude(value), magnitude(mirror),
                                         magnitude((wide)value - conjugate(mirror)),
                                         magnitude((wide)value - mirror)});
    }
    return found;
}

static void survey(lr_device *device, const lr_matrix *matrix, lr_scaling scaling, bool is_mirrored,
                   double tolerance, lr_survey *whole) {
    double *most = whole->most;
    is_mirrored = is_mirrored || is_exactly_mirrored(device, matrix);
#pragma omp parallel for num_threads(threads_for(device, matrix)) schedule(dynamic, ROWS_PER_TURN) \
    reduction(max                                                                                  \
              : most[:LR_SURVEY_FIGURES])
    for (int32_t row = 0; row < matrix->pattern.size; row++) {
        lr_survey found = survey_row(matrix, scaling, is_mirrored, tolerance, row);
        for (int figure = 0; figure < LR_SURVEY_FIGURES; figure++)
            lr_raise(&most[figure], found.most[figure]);
    }
}

static void rebalance(lr_device *device, const lr_matrix *matrix, bool is_symmetric,
                      const double *from, lr_scaling scaling, double *has_moved) {
    const lr_graph *pattern = &matrix->pattern;
    const scalar *values = matrix->values;
    const double *from_columns = from + pattern->size;
    int moves = 0;
#pragma omp parallel for num_threads(threads_for(device, matrix)) schedule(dynamic, ROWS_PER_TURN) \
    reduction(|                                                                                    \
              : moves)
    for (int32_t line = 0; line < pattern->size; line++) {
        double in_row = 0;
        double in_column = 0;
        for (int64_t entry = pattern->starts[line]; entry < pattern->starts[line + 1]; entry++) {
            int32_t other = pattern->neighbors[entry];
            lr_raise(&in_row, lr_scaled(magnitude(values[entry]), from[line], from_columns[other]));
            if (!is_symmetric)
                lr_raise(&in_column,
                         lr_scaled(magnitude(mirror_value(pattern, values, line, entry)),
                                   from[other], from_columns[line]));
        }
        moves |= lr_rebalance_line(from, pattern->size, line, in_row,
                                   is_symmetric ? in_row : in_column, scaling);
    }
    *has_moved = moves;
}

static void residual(lr_device *device, const lr_matrix *matrix, bool adjoint, int32_t width,
                     const void *b, const void *x, void *r) {
    const lr_graph *pattern = &matrix->pattern;
    const scalar *values = matrix->values;
#pragma omp parallel for num_threads(threads_for(device, matrix)) schedule(dynamic, ROWS_PER_TURN)
    for (int32_t row = 0; row < pattern->size; row++) {
        for (int64_t column = 0; column < width; column++) {
            wide sum = 0;
            wide excess = 0; /* Kahan's: a long row's rounding would pass the tolerance */
            for (int64_t entry = pattern->starts[row]; entry < pattern->starts[row + 1]; entry++) {
                wide value =
                    adjoint ? conjugate(mirror_value(pattern, values, row, entry)) : values[entry];
                int64_t source = (int64_t)pattern->neighbors[entry] * width + column;
                wide term = value * ((const scalar *)x)[source] - excess;
                wide next = sum + term;
                excess = (next - sum) - term;
                sum = next;
            }
            int64_t target = (int64_t)row * width + column;
            ((scalar *)r)[target] = (scalar)((b ? ((const scalar *)b)[target] : 0) - sum);
        }
    }
}

const lr_sparse_kernels TYPED(lr_cpu_sparse) = {.gather_values = gather_values,
                                                .scale_by_diagonal = scale_by_diagonal,
                                                .survey = survey,
                                                .rebalance = rebalance,
                                                .residual = residual};
