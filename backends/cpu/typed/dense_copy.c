/* Copies between layouts, tile by tile. A tile is conjugated and scaled while it is in cache. */
#include <string.h>

#include "typed/tiling.h"

enum {
    PATCH = 8 /* lines that are transposed together */
};

/* The entries [begin, end) of a line. */
typedef struct span {
    int64_t begin;
    int64_t end;
} span;

ALWAYS_INLINE void transpose_lines(int64_t lines, int64_t length, block from, block to) {
    for (int64_t i = 0; i < length; i++)
        for (int64_t line = 0; line < lines; line++)
            to.values[line * to.stride + i] = from.values[i * from.stride + line];
}

static void transpose(const lr_dense *from, const lr_dense *to) {
    int64_t length = lr_line_length(to);
    for (int64_t line = 0; line < lr_lines(to); line += PATCH) {
        block source = block_at(block_of(from), line, 0);
        block target = block_at(block_of(to), 0, line);
        if (line + PATCH <= lr_lines(to))
            transpose_lines(PATCH, length, source, target);
        else
            transpose_lines(lr_lines(to) - line, length, source, target);
    }
}

/* What a line of the tile at `corner` takes from the source. */
static span copied_span(const lr_dense_copy *job, tile_corner corner, const lr_dense *tile,
                        int64_t line) {
    int64_t rows = lr_max(0, lr_min(tile->rows, job->from.rows - corner.row));
    int64_t diagonal = corner.column - corner.row; /* its row in the tile's first column */
    if (!tile->is_row_major)
        return (span){0, job->is_upper ? lr_max(0, lr_min(rows, diagonal + line + 1)) : rows};
    if (line >= rows)
        return (span){0, 0};
    int64_t begin = job->is_upper ? lr_max(0, line - diagonal) : 0;
    return (span){lr_min(begin, tile->columns), tile->columns};
}

static void copy_line(const lr_dense_copy *job, tile_corner corner, const lr_dense *tile,
                      int64_t line) {
    span copied = copied_span(job, corner, tile, line);
    scalar *to = line_of(tile, line);
    if (copied.begin > 0)
        memset(to, 0, (size_t)copied.begin * sizeof(scalar));
    if (copied.end < lr_line_length(tile))
        memset(to + copied.end, 0, (size_t)(lr_line_length(tile) - copied.end) * sizeof(scalar));
    if (copied.begin == copied.end)
        return;
    const scalar *from = entry_of(&job->from, corner.row + (tile->is_row_major ? line : 0),
                                  corner.column + (tile->is_row_major ? 0 : line));
    if (job->from.is_row_major != tile->is_row_major) {
        for (int64_t i = copied.begin; i < copied.end; i++)
            to[i] = from[i * job->from.pitch];
    } else if (from != to) {
        size_t bytes = (size_t)(copied.end - copied.begin) * sizeof(scalar);
        memcpy(to + copied.begin, from + copied.begin, bytes);
    }
}

VECTORIZED static void conjugate_tile(const lr_dense *tile) {
    int64_t length = lr_line_length(tile);
    for (int64_t line = 0; line < lr_lines(tile); line++) {
        scalar *values = line_of(tile, line);
        for (int64_t i = 0; i < length; i++)
            values[i] = conjugate(values[i]);
    }
}

static void scale_tile(const lr_dense *tile, const double *largest, bool unscales) {
    int64_t step = lr_offset_of(tile, 1, 0);
    for (int64_t column = 0; column < tile->columns; column++) {
        int exponent = lr_column_exponent(largest[column]);
        if (exponent == 0)
            continue;
        power_of_two scale = two_to_the(unscales ? -exponent : exponent);
        scalar *values = entry_of(tile, 0, column);
        for (int64_t row = 0; row < tile->rows; row++)
            values[row * step] = values[row * step] * scale.first * scale.second;
    }
}

static void copy_tile(const lr_dense_copy *job, const tiling *tiles, int64_t index) {
    tile_corner corner = corner_of(tiles, index);
    lr_dense tile = window_of(&job->to, corner.row, corner.column, tiles->rows, tiles->columns);
    int64_t end = corner.row + tile.rows;
    bool is_full = end <= job->from.rows && (!job->is_upper || end <= corner.column + 1);
    if (is_full && job->from.is_row_major != tile.is_row_major) {
        lr_dense source = window_of(&job->from, corner.row, corner.column, tile.rows, tile.columns);
        transpose(&source, &tile);
    } else {
        for (int64_t line = 0; line < lr_lines(&tile); line++)
            copy_line(job, corner, &tile, line);
    }
    if (IS_COMPLEX && job->conjugates)
        conjugate_tile(&tile);
    if (job->largest)
        scale_tile(&tile, job->largest + corner.column, job->unscales);
}

static tiling tiling_for(const lr_dense_copy *job) {
    return tiling_of(&job->to, job->to.is_row_major || job->from.is_row_major);
}

void lr_copy_serially(const lr_dense_copy *job) {
    tiling tiles = tiling_for(job);
    for (int64_t tile = 0; tile < tiles.count; tile++)
        copy_tile(job, &tiles, tile);
}

void lr_copy_dense(lr_device *device, const lr_dense_copy *job) {
    tiling tiles = tiling_for(job);
#pragma omp parallel for num_threads(threads_for_pass(device, &job->to))
    for (int64_t tile = 0; tile < tiles.count; tile++)
        copy_tile(job, &tiles, tile);
}
