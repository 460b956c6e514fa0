/* Cuts a matrix into tiles that fit the cache, for passes that do little to each entry. */
#ifndef LR_CPU_TYPED_TILING_H
#define LR_CPU_TYPED_TILING_H

#include "typed/dense_jobs.h"

enum {
    TILE_ENTRIES = (128 << 10) / sizeof(scalar),
    MOST_TILE_COLUMNS = 256
};

typedef struct tiling {
    int64_t rows; /* of a tile */
    int64_t columns;
    int64_t down; /* tiles */
    int64_t count;
    bool is_row_major;
} tiling;

typedef struct tile_corner {
    int64_t row;
    int64_t column;
} tile_corner;

/* Tiles are as tall as they can be, unless the pass also runs along rows. */
static inline tiling tiling_of(const lr_dense *matrix, bool follows_rows) {
    int64_t fitting = follows_rows ? MOST_TILE_COLUMNS : lr_divide_up(TILE_ENTRIES, matrix->rows);
    int64_t columns = lr_min(lr_min(fitting, MOST_TILE_COLUMNS), matrix->columns);
    int64_t rows = follows_rows || columns == 1 ? TILE_ENTRIES / columns : matrix->rows;
    int64_t down = lr_divide_up(matrix->rows, rows);
    int64_t count = down * lr_divide_up(matrix->columns, columns);
    return (tiling){rows, columns, down, count, matrix->is_row_major};
}

/* Tiles are numbered in the order of memory. */
static inline tile_corner corner_of(const tiling *tiles, int64_t tile) {
    int64_t across = tiles->count / tiles->down;
    if (tiles->is_row_major)
        return (tile_corner){tile / across * tiles->rows, tile % across * tiles->columns};
    return (tile_corner){tile % tiles->down * tiles->rows, tile / tiles->down * tiles->columns};
}

static inline int threads_for_pass(const lr_device *device, const lr_dense *matrix) {
    return lr_threads_for(device->context, matrix->rows * matrix->columns,
                          2 * (int64_t)TILE_ENTRIES);
}

#endif
