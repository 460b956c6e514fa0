/* The reflectors of a panel of columns multiply to I - V T V^H. A task takes one tile of columns
 * past the panels on its left, each as soon as it is ready, and then factors it as the next panel.
 * Finished columns of R leave the matrix at once, so V stands there with its ones and zeros, and
 * all large steps are plain products. */
#include "typed/householder.h"

#include <string.h>

typedef struct factorization {
    householder_job job;
    int64_t diagonal; /* its length */
    int64_t width;    /* of a tile */
    int64_t panels;
    int64_t tiles;
    block t;           /* width x diagonal: the panels' T, side by side */
    real *signs;       /* by which R's rows and Q's columns are turned */
    int32_t *progress; /* a counter for each panel */
    scalar *scratch;   /* two squares for each worker */
} factorization;

/* Columns, or the reflectors that stand in them. */
typedef struct column_run {
    int64_t first;
    int count;
} column_run;

static int64_t tile_width(int64_t diagonal) {
    if (diagonal <= 128)
        return 16;
    if (diagonal <= 512)
        return 32;
    return diagonal <= 2048 ? 64 : 128;
}

static block a_at(const factorization *qr, int64_t row, int64_t column) {
    return block_at(block_of(&qr->job.a), row, column);
}

/* The T of reflectors in one panel. */
static block t_of(const factorization *qr, column_run run) {
    return block_at(qr->t, run.first % qr->width, run.first);
}

static block square_of(const factorization *qr, int worker, int which) {
    return (block){qr->scratch + (2 * worker + which) * qr->width * qr->width, qr->width};
}

/* The reflectors are zero from this row down. */
static int64_t bottom_of(const factorization *qr, column_run run) {
    int64_t triangles = qr->job.triangles;
    return triangles ? (run.first + run.count) * triangles : qr->job.a.rows;
}

/* And above this one, which takes in a few zeros to keep vectors aligned. */
static int64_t top_of(column_run run) {
    return run.first - run.first % (int64_t)(CACHE_LINE / sizeof(scalar));
}

/* The tiles after the panels start at the diagonal's end. */
static column_run tile_columns(const factorization *qr, int64_t tile) {
    bool is_panel = tile < qr->panels;
    int64_t first = is_panel ? tile * qr->width : qr->diagonal + (tile - qr->panels) * qr->width;
    int64_t end = is_panel ? qr->diagonal : qr->job.a.columns;
    return (column_run){first, (int)lr_min(qr->width, end - first)};
}

static void clear(int64_t rows, int64_t columns, block target) {
    for (int64_t j = 0; j < columns; j++)
        memset(block_at(target, 0, j).values, 0, (size_t)rows * sizeof(scalar));
}

VECTORIZED static void scale_run(int count, scalar factor, scalar *values) {
    for (int i = 0; i < count; i++)
        values[i] *= factor;
}

static real squared_norm(int count, block x) {
    scalar square;
    lr_inner_products(1, 1, count, x, x, (block){&square, 1});
    return (real)square;
}

/* Replaces x by v, whose first entry is 1, such that (I - tau v v^H)^H x = beta e_1 with a real
 * beta, which is returned. */
static real make_reflector(int count, block x, scalar *tau) {
    real square = squared_norm(count, x);
    real unboost = 1;
    if (square < TINY_SQUARE) {
        scale_run(count, TINY_BOOST, x.values);
        square = squared_norm(count, x);
        unboost = 1 / TINY_BOOST;
    }
    scalar alpha = x.values[0];
    x.values[0] = 1;
    *tau = 0;
    if (square == 0)
        return 0;
    real beta = (real)-copysign(sqrt(square), (real)alpha);
    *tau = (beta - alpha) / beta;
    scale_run(count - 1, reciprocal_of(alpha - beta), x.values + 1);
    return beta * unboost;
}

/* Moves what a finished column has above the diagonal to R, and fills R's column up with zeros. */
static void move_to_r(const factorization *qr, int64_t column) {
    scalar *from = a_at(qr, 0, column).values;
    scalar *to = block_at(qr->job.r, 0, column).values;
    int64_t step = qr->job.r_step;
    int64_t above = lr_min(column, qr->diagonal);
    for (int64_t row = 0; row < above; row++) {
        to[row * step] = from[row] * qr->signs[row];
        from[row] = 0;
    }
    for (int64_t row = above; row < qr->diagonal; row++)
        to[row * step] = 0;
}

static void factor_column(const factorization *qr, column_run run) {
    int64_t j = run.first;
    int height = (int)(bottom_of(qr, run) - j);
    real beta = make_reflector(height, a_at(qr, j, j), t_of(qr, run).values);
    qr->signs[j] = beta < 0 ? -1 : 1;
    move_to_r(qr, j);
    *block_at(qr->job.r, j * qr->job.r_step, j).values = (real)fabs(beta);
}

/* Whether R's diagonal falls steeply within the run. */
static bool is_steep(const factorization *qr, column_run run) {
    const real most_ratio = 4;
    real highest = 0;
    for (int64_t j = run.first; j < run.first + run.count; j++) {
        real diagonal = (real)*block_at(qr->job.r, j * qr->job.r_step, j).values;
        if (most_ratio * diagonal < highest)
            return true;
        highest = diagonal > highest ? diagonal : highest;
    }
    return false;
}

/* C -= V (T^H (V^H C)). */
static void reflect(const factorization *qr, column_run by, column_run target, int worker) {
    int height = (int)(bottom_of(qr, by) - top_of(by));
    block v = a_at(qr, top_of(by), by.first);
    block c = a_at(qr, top_of(by), target.first);
    block products = square_of(qr, worker, 0);
    block weights = square_of(qr, worker, 1);
    lr_inner_products(by.count, target.count, height, v, c, products);
    lr_inner_products(by.count, target.count, by.count, t_of(qr, by), products, weights);
    lr_subtract_product(height, target.count, by.count, v, weights, c);
}

/* Each product rounds in proportion to C as it was before the run, so a run that cancels most of C
 * is applied in halves. */
static void eliminate(const factorization *qr, column_run by, column_run target, int worker) {
    if (!is_steep(qr, by)) {
        reflect(qr, by, target, worker);
        return;
    }
    int half = by.count / 2;
    eliminate(qr, (column_run){by.first, half}, target, worker);
    eliminate(qr, (column_run){by.first + half, by.count - half}, target, worker);
}

/* T_12 = -T_11 (V_2^H V_1)^H T_22, in a T that started as zero. */
static void join_reflectors(const factorization *qr, column_run left, column_run right,
                            int worker) {
    block products = square_of(qr, worker, 0);
    block weights = square_of(qr, worker, 1);
    int64_t top = top_of(right);
    lr_inner_products(right.count, left.count, (int)(bottom_of(qr, left) - top),
                      a_at(qr, top, right.first), a_at(qr, top, left.first), products);
    lr_inner_products(left.count, right.count, right.count, products, t_of(qr, right), weights);
    block t = t_of(qr, left);
    lr_subtract_product(left.count, right.count, left.count, t, weights,
                        block_at(t, 0, left.count));
}

/* Without `needs_t`, the halves' T are not joined. */
static void factor_panel(const factorization *qr, column_run run, bool needs_t, int worker) {
    if (run.count == 1) {
        factor_column(qr, run);
        return;
    }
    column_run left = {run.first, 1};
    while (2 * left.count < run.count)
        left.count *= 2;
    column_run right = {run.first + left.count, run.count - left.count};
    factor_panel(qr, left, true, worker);
    eliminate(qr, left, right, worker);
    factor_panel(qr, right, needs_t, worker);
    if (needs_t)
        join_reflectors(qr, left, right, worker);
}

/* A panel's counter tells that it is factored. */
static void factor_tile(const void *job, int64_t tile, int worker) {
    const factorization *qr = job;
    column_run own = tile_columns(qr, tile);
    for (int64_t panel = 0; panel < lr_min(tile, qr->panels); panel++) {
        lr_await_count(&qr->progress[panel], 1);
        eliminate(qr, tile_columns(qr, panel), own, worker);
    }
    if (tile >= qr->panels) {
        for (int j = 0; j < own.count; j++)
            move_to_r(qr, own.first + j);
        return;
    }
    clear(own.count, own.count, t_of(qr, own));
    factor_panel(qr, own, qr->job.wants_q || tile < qr->tiles - 1, worker);
    lr_increment(&qr->progress[tile]);
}

/* With T^H in place of T, `reflect` multiplies by Q instead of Q^H. */
static void mirror_t(const factorization *qr) {
    for (int64_t panel = 0; panel < qr->panels; panel++) {
        column_run run = tile_columns(qr, panel);
        block t = t_of(qr, run);
        for (int j = 0; j < run.count; j++) {
            for (int i = 0; i <= j; i++) {
                scalar entry = *block_at(t, i, j).values;
                *block_at(t, i, j).values = 0;
                *block_at(t, j, i).values = conjugate(entry);
            }
        }
    }
}

/* Replaces V by (I - V T V^H) S, where S has the signs on its diagonal. */
static void expand_panel(const factorization *qr, column_run run, int worker) {
    block v = a_at(qr, run.first, run.first);
    block copy = square_of(qr, worker, 0);
    block weights = square_of(qr, worker, 1);
    const real *signs = qr->signs + run.first;
    for (int j = 0; j < run.count; j++)
        for (int i = 0; i < run.count; i++)
            *block_at(copy, i, j).values = conjugate(*block_at(v, j, i).values) * signs[j];
    lr_inner_products(run.count, run.count, run.count, t_of(qr, run), copy, weights);
    int64_t height = bottom_of(qr, run) - run.first;
    for (int64_t row = 0; row < height; row += qr->width) {
        int rows = (int)lr_min(qr->width, height - row);
        block target = block_at(v, row, 0);
        for (int j = 0; j < run.count; j++)
            memcpy(block_at(copy, 0, j).values, block_at(target, 0, j).values,
                   (size_t)rows * sizeof(scalar));
        clear(rows, run.count, target);
        lr_subtract_product(rows, run.count, run.count, copy, weights, target);
    }
    for (int j = 0; j < run.count; j++)
        *block_at(v, j, j).values += signs[j];
}

/* Q's tiles are formed from the right. A panel's counter goes on to count the tiles that have
 * passed it, and it is overwritten once all have. */
static void form_q_tile(const void *job, int64_t task, int worker) {
    const factorization *qr = job;
    int64_t tile = qr->panels - 1 - task;
    column_run own = tile_columns(qr, tile);
    lr_await_count(&qr->progress[tile], (int32_t)(1 + task));
    expand_panel(qr, own, worker);
    for (int64_t panel = tile - 1; panel >= 0; panel--) {
        reflect(qr, tile_columns(qr, panel), own, worker);
        lr_increment(&qr->progress[panel]);
    }
}

static int64_t count_tiles(int64_t diagonal, int64_t columns) {
    int64_t width = tile_width(diagonal);
    return lr_divide_up(diagonal, width) + lr_divide_up(columns - diagonal, width);
}

/* T, the signs, the counters and the scratch. */
int64_t lr_householder_bytes(int64_t rows, int64_t columns, int64_t workers) {
    int64_t diagonal = lr_min(rows, columns);
    int64_t width = tile_width(diagonal);
    int64_t squares = 2 * lr_min(workers, count_tiles(diagonal, columns));
    return (width + 2) * bytes_of_scalars(diagonal) + bytes_of_scalars(squares * width * width);
}

static factorization start_factorization(const householder_job *job) {
    int64_t diagonal = lr_min(job->a.rows, job->a.columns);
    int64_t width = tile_width(diagonal);
    int64_t line = bytes_of_scalars(diagonal);
    char *work = job->work;
    factorization qr = {.job = *job,
                        .diagonal = diagonal,
                        .width = width,
                        .panels = lr_divide_up(diagonal, width),
                        .tiles = count_tiles(diagonal, job->a.columns),
                        .t = {job->work, width},
                        .signs = (real *)(work + width * line),
                        .progress = (int32_t *)(work + (width + 1) * line),
                        .scratch = (scalar *)(work + (width + 2) * line)};
    memset(qr.progress, 0, (size_t)qr.panels * sizeof *qr.progress);
    return qr;
}

void lr_householder(lr_device *device, const householder_job *job) {
    factorization qr = start_factorization(job);
    double products = (double)job->a.rows * (double)job->a.columns * (double)qr.diagonal;
    int64_t workers = workers_for_products(device, qr.tiles, products);
    lr_run_all_tasks(device, workers, qr.tiles, factor_tile, &qr);
    if (!job->wants_q)
        return;
    mirror_t(&qr);
    lr_run_all_tasks(device, workers, qr.panels, form_q_tile, &qr);
}

void lr_householder_serially(const householder_job *job) {
    factorization qr = start_factorization(job);
    for (int64_t tile = 0; tile < qr.tiles; tile++)
        factor_tile(&qr, tile, 0);
    if (!job->wants_q)
        return;
    mirror_t(&qr);
    for (int64_t task = 0; task < qr.panels; task++)
        form_q_tile(&qr, task, 0);
}
