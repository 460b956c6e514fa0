/* C = A B in any layouts, with a task for each tile of C. A small C with a long inner dimension has
 * too few of those, so its sums are cut into parts, which are added in order. */
#include "blas.h"
#include "typed/dense_jobs.h"

enum {
    LONG_SIDE = 512, /* of a tile; the BLAS packs the operands again for each */
    SHORT_SIDE = 256,
    LEAST_SIDE = 32,
    SIDE_MULTIPLE = 4,
    LEAST_PRODUCTS = 1 << 19, /* in a task */
    PART_ROWS = 64,           /* of a part's tile, which lies on the stack */
    PART_COLUMNS = (32 << 10) / PART_ROWS / sizeof(scalar),
    LEAST_PART_DEPTH = 2048,
    MOST_PARTS = 64
};

typedef struct tiled_product {
    lr_dense_product whole; /* with a column-major c */
    int64_t rows;           /* of a tile */
    int64_t columns;
    int64_t parts;
    int32_t *added; /* counts the tasks whose parts are in C */
} tiled_product;

static void multiply_by_blas(const lr_dense_product *job) {
    const lr_dense *a = &job->a;
    const lr_dense *b = &job->b;
    const scalar one = 1;
    const scalar zero = 0;
    const int sizes[] = {(int)a->rows, (int)b->columns, (int)a->columns};
    const int pitches[] = {(int)a->pitch, (int)b->pitch, (int)job->c.pitch};
    const char *transposition = job->conjugates_a ? "C" : "T";
    const char *op_a = a->is_row_major ? transposition : "N";
    if (b->columns > 1) {
        GEMM(op_a, b->is_row_major ? "T" : "N", &sizes[0], &sizes[1], &sizes[2], &one, a->values,
             &pitches[0], b->values, &pitches[1], &zero, job->c.values, &pitches[2], 1, 1);
        return;
    }
    const int stored[] = {(int)lr_line_length(a), (int)lr_lines(a)};
    const int steps[] = {(int)lr_offset_of(b, 1, 0), 1};
    /* Some versions of GEMV multiply what C held by zero, which would keep a NaN. */
    for (int64_t row = 0; row < a->rows; row++)
        *entry_of(&job->c, row, 0) = 0;
    GEMV(op_a, &stored[0], &stored[1], &one, a->values, &pitches[0], b->values, &steps[0], &one,
         job->c.values, &steps[1], 1);
}

static lr_dense_product tile_of(const tiled_product *job, int64_t index) {
    const lr_dense_product *whole = &job->whole;
    int64_t down = lr_divide_up(whole->c.rows, job->rows);
    int64_t row = index % down * job->rows;
    int64_t column = index / down * job->columns;
    lr_dense_product tile = *whole;
    tile.c = window_of(&whole->c, row, column, job->rows, job->columns);
    tile.a = window_of(&whole->a, row, 0, job->rows, whole->a.columns);
    tile.b = window_of(&whole->b, 0, column, whole->b.rows, job->columns);
    return tile;
}

static void check_tile(const lr_dense_product *tile) {
    if (tile->fault && !lr_is_finite(&tile->c))
        raise_fact(tile->fault, 1);
}

static void multiply_tile(const void *job, int64_t task, int worker) {
    (void)worker;
    lr_dense_product tile = tile_of(job, task);
    multiply_by_blas(&tile);
    check_tile(&tile);
}

static void add_part(const lr_dense *part, bool is_first, const lr_dense *sum) {
    for (int64_t column = 0; column < sum->columns; column++) {
        const scalar *terms = line_of(part, column);
        scalar *sums = line_of(sum, column);
        for (int64_t row = 0; row < sum->rows; row++)
            sums[row] = is_first ? terms[row] : sums[row] + terms[row];
    }
}

static void multiply_part(const void *given, int64_t task, int worker) {
    (void)worker;
    const tiled_product *job = given;
    int64_t index = task % job->parts;
    lr_dense_product tile = tile_of(job, task / job->parts);
    lr_dense a_transposed = transpose_of(&tile.a);
    lr_dense a_share = share_of_rows(&a_transposed, index, job->parts);
    _Alignas(CACHE_LINE) scalar values[PART_ROWS * PART_COLUMNS];
    lr_dense_product part = {.c = packed_matrix(values, tile.c.rows, tile.c.columns),
                             .a = transpose_of(&a_share),
                             .b = share_of_rows(&tile.b, index, job->parts),
                             .conjugates_a = tile.conjugates_a};
    multiply_by_blas(&part);
    lr_await_count(job->added, (int32_t)task);
    add_part(&part.c, index == 0, &tile.c);
    if (index == job->parts - 1)
        check_tile(&tile);
    lr_increment(job->added);
}

static int64_t side_for(int64_t length, int64_t pieces) {
    return lr_round_up(lr_divide_up(length, pieces), SIDE_MULTIPLE);
}

/* The side of the tiles along C's longer dimension, given their other side and how many lie across.
 */
static int64_t cut_length(int64_t length, int64_t breadth, int64_t across, int64_t depth) {
    int64_t least = lr_max(LEAST_SIDE, LEAST_PRODUCTS / (breadth * depth));
    int64_t pieces = lr_divide_up(length, lr_max(least, SHORT_SIDE));
    pieces = lr_round_up(pieces, lr_divide_up(EVEN_SHARES, across));
    return lr_max(least, side_for(length, pieces));
}

static void choose_tiles(tiled_product *job) {
    const lr_dense *c = &job->whole.c;
    int64_t depth = job->whole.a.columns;
    int64_t shorter = lr_min(c->rows, c->columns);
    int64_t longer = lr_max(c->rows, c->columns);
    if (depth >= 2 * (int64_t)LEAST_PART_DEPTH && longer < (int64_t)EVEN_SHARES * LEAST_SIDE) {
        job->rows = PART_ROWS;
        job->columns = PART_COLUMNS;
        job->parts = lr_min(MOST_PARTS, depth / LEAST_PART_DEPTH);
        return;
    }
    int64_t across = lr_divide_up(shorter, LONG_SIDE);
    int64_t breadth = side_for(shorter, across);
    int64_t length = cut_length(longer, breadth, across, depth);
    job->rows = c->rows == shorter ? breadth : length;
    job->columns = c->rows == shorter ? length : breadth;
}

void lr_multiply_dense(lr_device *device, const lr_dense_product *job) {
    int32_t added = 0;
    tiled_product tiled = {.whole = *job, .parts = 1, .added = &added};
    if (job->c.is_row_major) { /* C^T = B^T A^T */
        tiled.whole.c = transpose_of(&job->c);
        tiled.whole.a = transpose_of(&job->b);
        tiled.whole.b = transpose_of(&job->a);
    }
    choose_tiles(&tiled);
    const lr_dense *c = &tiled.whole.c;
    int64_t tiles = lr_divide_up(c->rows, tiled.rows) * lr_divide_up(c->columns, tiled.columns);
    int64_t tasks = tiles * tiled.parts;
    lr_run_all_tasks(device, tasks, tasks, tiled.parts > 1 ? multiply_part : multiply_tile, &tiled);
}
