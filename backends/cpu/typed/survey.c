/* Finds columns' largest entries, NaNs and infinities. Read as integers, the bits of magnitudes
 * have the magnitudes' order, with NaN above infinity, so one maximum answers both questions. */
#include <string.h>

#include "typed/tiling.h"

#if IS_SINGLE
typedef int32_t __attribute__((may_alias)) real_bits;
#define MAGNITUDE_BITS INT32_MAX
#define INFINITY_BITS 0x7f800000
#else
typedef int64_t __attribute__((may_alias)) real_bits;
#define MAGNITUDE_BITS INT64_MAX
#define INFINITY_BITS 0x7ff0000000000000
#endif

ALWAYS_INLINE real_bits raised(real_bits most, real_bits bits) {
    real_bits size = bits & MAGNITUDE_BITS;
    return size > most ? size : most;
}

VECTORIZED static real_bits most_in_run(const scalar *values, int64_t count) {
    const real_bits *bits = (const real_bits *)values;
    real_bits most = 0;
    for (int64_t i = 0; i < REALS_PER_SCALAR * count; i++)
        most = raised(most, bits[i]);
    return most;
}

/* A maximum for each real or imaginary part of a row. */
VECTORIZED static void most_in_rows(const lr_dense *tile, real_bits *restrict most) {
    int64_t length = REALS_PER_SCALAR * tile->columns;
    memset(most, 0, (size_t)length * sizeof *most);
    for (int64_t row = 0; row < tile->rows; row++) {
        const real_bits *bits = (const real_bits *)line_of(tile, row);
        for (int64_t i = 0; i < length; i++)
            most[i] = raised(most[i], bits[i]);
    }
}

/* Marks the faults in `rows` entries from `first` down, and returns the most of the rest. */
static real_bits mark_faults(const lr_dense_survey *job, tile_corner first, int64_t rows) {
    real_bits most = 0;
    for (int64_t row = first.row; row < first.row + rows; row++) {
        const real_bits *bits = (const real_bits *)entry_of(&job->block, row, first.column);
        for (int part = 0; part < REALS_PER_SCALAR; part++) {
            if (raised(0, bits[part]) < INFINITY_BITS)
                most = raised(most, bits[part]);
            else
                raise_fact(job->fault, job->mark - (first.column * job->mark_pitch + row));
        }
    }
    return most;
}

static void raise_largest(double *largest, real_bits bits) {
    real part;
    memcpy(&part, &bits, sizeof part);
    double value = part;
    double seen;
    __atomic_load(largest, &seen, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange(largest, &seen, &value, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void survey_tile(const lr_dense_survey *job, const tiling *tiles, int64_t index) {
    tile_corner corner = corner_of(tiles, index);
    lr_dense tile = window_of(&job->block, corner.row, corner.column, tiles->rows, tiles->columns);
    real_bits in_rows[REALS_PER_SCALAR * MOST_TILE_COLUMNS];
    if (tile.is_row_major)
        most_in_rows(&tile, in_rows);
    for (int64_t j = 0; j < tile.columns; j++) {
        const real_bits *parts = &in_rows[REALS_PER_SCALAR * j];
        real_bits most = tile.is_row_major ? raised(parts[0], parts[REALS_PER_SCALAR - 1])
                                           : most_in_run(line_of(&tile, j), tile.rows);
        if (most >= INFINITY_BITS)
            most = mark_faults(job, (tile_corner){corner.row, corner.column + j}, tile.rows);
        if (job->largest)
            raise_largest(&job->largest[corner.column + j], most);
    }
}

bool lr_is_finite(const lr_dense *matrix) {
    if (matrix->pitch == lr_line_length(matrix))
        return most_in_run(matrix->values, matrix->rows * matrix->columns) < INFINITY_BITS;
    for (int64_t line = 0; line < lr_lines(matrix); line++)
        if (most_in_run(line_of(matrix, line), lr_line_length(matrix)) >= INFINITY_BITS)
            return false;
    return true;
}

void lr_survey_serially(const lr_dense_survey *job) {
    tiling tiles = tiling_of(&job->block, job->block.is_row_major);
    for (int64_t tile = 0; tile < tiles.count; tile++)
        survey_tile(job, &tiles, tile);
}

void lr_survey_dense(lr_device *device, const lr_dense_survey *job) {
    tiling tiles = tiling_of(&job->block, job->block.is_row_major);
#pragma omp parallel for num_threads(threads_for_pass(device, &job->block))
    for (int64_t tile = 0; tile < tiles.count; tile++)
        survey_tile(job, &tiles, tile);
}
