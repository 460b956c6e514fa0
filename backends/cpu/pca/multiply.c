/* Products of panels, with a task for each tile of C. Where that gives too few tasks, the inner
 * dimension is cut too, and the parts are added in order. */
#include "blas.h"
#include "pca/kernels.h"

enum {
    LONGEST_SIDE = 256, /* of a tile */
    LEAST_ROWS = 120,   /* the BLAS packs B again for each tile */
    ROW_MULTIPLE = 4,
    LEAST_PART_DEPTH = 240,
    LEAST_PRODUCTS = 1 << 18 /* in a task */
};

typedef struct tiled_product {
    const lr_panel_product *whole;
    int64_t rows; /* of a tile */
    int64_t columns;
    int64_t across;
    int64_t tiles;
    int64_t parts;
} tiled_product;

static int64_t even_side(int64_t length, int64_t pieces) {
    return lr_round_up(lr_divide_up(length, pieces), ROW_MULTIPLE);
}

static tiled_product cut(const lr_panel_product *job) {
    const lr_panel *c = &job->c;
    int64_t depth = job->b.rows;
    tiled_product tiled = {.whole = job};
    tiled.columns = even_side(c->columns, lr_divide_up(c->columns, LONGEST_SIDE));
    tiled.across = lr_divide_up(c->columns, tiled.columns);
    int64_t least_rows = lr_max(LEAST_ROWS, LEAST_PRODUCTS / (tiled.columns * depth));
    int64_t down = lr_round_up(lr_divide_up(c->rows, LONGEST_SIDE), WANTED_TASKS);
    down = lr_max(1, lr_min(down, c->rows / least_rows));
    tiled.rows = job->is_upper ? tiled.columns : even_side(c->rows, down);
    tiled.tiles = lr_divide_up(c->rows, tiled.rows) * tiled.across;
    int64_t least_depth = lr_max(LEAST_PART_DEPTH, LEAST_PRODUCTS / (tiled.rows * tiled.columns));
    tiled.parts = lr_max(1, lr_min(WANTED_TASKS / tiled.tiles, depth / least_depth));
    return tiled;
}

int64_t lr_cpu_multiply_bytes(lr_device *device, const lr_panel_product *job) {
    (void)device;
    return (cut(job).parts - 1) * job->c.rows * job->c.columns * (int64_t)sizeof(double);
}

/* The first part goes straight to C, and each of the others to a matrix in the work space. */
static lr_panel target_of(const lr_panel_product *job, int64_t part) {
    const lr_panel *c = &job->c;
    if (part == 0)
        return *c;
    double *values = (double *)job->work + (part - 1) * c->rows * c->columns;
    return (lr_panel){values, c->rows, c->columns, c->columns};
}

/* c += weight op(a) b. The BLAS sees the transposes. */
static void multiply_by_blas(const lr_panel_product *job) {
    const double one = 1;
    const int sizes[] = {(int)job->c.columns, (int)job->c.rows, (int)job->b.rows};
    const int pitches[] = {(int)job->b.pitch, (int)job->a.pitch, (int)job->c.pitch};
    bool is_square = job->transposes_a && job->a.values == job->b.values &&
                     pitches[0] == pitches[1] && sizes[0] == sizes[1];
    if (job->is_upper && is_square)
        dsyrk_("L", "N", &sizes[0], &sizes[2], &job->weight, job->b.values, &pitches[0], &one,
               job->c.values, &pitches[2], 1, 1);
    else
        dgemm_("N", job->transposes_a ? "T" : "N", &sizes[0], &sizes[1], &sizes[2], &job->weight,
               job->b.values, &pitches[0], job->a.values, &pitches[1], &one, job->c.values,
               &pitches[2], 1, 1);
}

static void multiply_tile(const void *given, int64_t task, int worker) {
    (void)worker;
    const tiled_product *tiled = given;
    const lr_panel_product *whole = tiled->whole;
    int64_t part = task % tiled->parts;
    int64_t row = task / tiled->parts / tiled->across * tiled->rows;
    int64_t column = task / tiled->parts % tiled->across * tiled->columns;
    bool is_wanted = !whole->is_upper || row <= column; /* the other tiles become zeros */
    lr_panel target = target_of(whole, part);
    lr_combination start = {.c = window_of(&target, row, column, tiled->rows, tiled->columns)};
    for (int term = 0; term < 2 && part == 0 && is_wanted; term++)
        if (whole->terms[term].weight != 0)
            start.terms[term] = (lr_term){
                whole->terms[term].weight,
                window_of(&whole->terms[term].panel, row, column, tiled->rows, tiled->columns)};
    lr_cpu_combine_serially(&start);
    if (!is_wanted)
        return;
    int64_t first = whole->b.rows * part / tiled->parts;
    int64_t depth = whole->b.rows * (part + 1) / tiled->parts - first;
    lr_panel_product tile = *whole;
    tile.c = start.c;
    tile.a = whole->transposes_a ? window_of(&whole->a, first, row, depth, tiled->rows)
                                 : window_of(&whole->a, row, first, tiled->rows, depth);
    tile.b = window_of(&whole->b, first, column, depth, tiled->columns);
    tile.is_upper = whole->is_upper && row == column;
    if (tile.c.columns == THIN_COLUMNS)
        lr_cpu_add_thin_product(&tile);
    else
        multiply_by_blas(&tile);
}

static void add_parts(const void *given, int64_t task, int worker) {
    (void)worker;
    const tiled_product *tiled = given;
    const lr_panel *c = &tiled->whole->c;
    int64_t first = c->rows * task / WANTED_TASKS;
    int64_t rows = c->rows * (task + 1) / WANTED_TASKS - first;
    lr_panel sums = window_of(c, first, 0, rows, c->columns);
    for (int64_t part = 1; part < tiled->parts; part++) {
        lr_panel terms = target_of(tiled->whole, part);
        lr_cpu_combine_serially(&(lr_combination){
            .c = sums, .terms = {{1, sums}, {1, window_of(&terms, first, 0, rows, c->columns)}}});
    }
}

void lr_cpu_multiply(lr_device *device, const lr_panel_product *job) {
    tiled_product tiled = cut(job);
    int64_t tasks = tiled.tiles * tiled.parts;
    lr_run_all_tasks(device, tasks, tasks, multiply_tile, &tiled);
    if (tiled.parts == 1)
        return;
    int64_t workers = 1 + tiled.parts * job->c.rows * job->c.columns / LEAST_PRODUCTS;
    lr_run_all_tasks(device, workers, WANTED_TASKS, add_parts, &tiled);
}
