/* G += B^H B, where B = A R^-1 is made in tiles of rows that stay in cache. The rows are cut into
 * parts, each with a Gram matrix of its own, and these are added in order. Where they would take
 * too much room, the threads instead share one slab of B at a time, and divide G among them. */
#include "blas.h"
#include "typed/dense_jobs.h"

enum {
    TILE_ENTRIES = (128 << 10) / sizeof(scalar),
    LEAST_TILE_ROWS = 128,
    MOST_TILE_ROWS = 512,
    MOST_PARTS = 64,
    PARTIAL_ENTRIES = (64 << 20) / sizeof(scalar), /* in all parts together */
    SLAB_ROWS = EVEN_SHARES * LEAST_TILE_ROWS,
    GRAM_TILE = 128, /* the side of what a task adds to G from a slab */
    SUMMED_COLUMNS = 8
};

typedef struct gram_plan {
    lr_gram_job job;
    bool solves;
    bool uses_slabs;
    int64_t tile_rows;
    int64_t parts;
    int64_t workers;
    /* The work, in this order. */
    int64_t mirror_bytes;  /* R^T */
    int64_t tile_bytes;    /* for each worker, or the one slab */
    int64_t partial_bytes; /* for each part */
    int64_t slab_start;
} gram_plan;

static gram_plan plan_for(const lr_device *device, const lr_gram_job *job) {
    int64_t m = job->a.rows;
    int64_t n = job->a.columns;
    bool sums = job->gram.rows > 0;
    gram_plan plan = {.job = *job, .solves = job->r.rows > 0};
    int64_t fitting_rows = lr_round_up(TILE_ENTRIES / n, LEAST_TILE_ROWS);
    plan.tile_rows = lr_max(LEAST_TILE_ROWS, lr_min(fitting_rows, MOST_TILE_ROWS));
    int64_t affordable = sums ? lr_min(PARTIAL_ENTRIES / (n * n), m / n / 2) : MOST_PARTS;
    plan.uses_slabs = n > 2 * (int64_t)GRAM_TILE && affordable < EVEN_SHARES;
    plan.parts = lr_max(1, lr_min(lr_min(affordable, MOST_PARTS), m / plan.tile_rows));
    if (plan.parts > EVEN_SHARES)
        plan.parts -= plan.parts % EVEN_SHARES;
    plan.workers = workers_for_products(device, plan.parts, (double)m * (double)(n * n));
    plan.mirror_bytes = plan.solves ? bytes_of_scalars(n * n) : 0;
    if (plan.uses_slabs) {
        plan.workers = 1;
        plan.tile_bytes = padded_bytes(lr_min(m, SLAB_ROWS), n);
    } else {
        plan.tile_bytes = padded_bytes(plan.tile_rows, n);
        plan.partial_bytes = sums ? bytes_of_scalars(n * (n + 2)) : 0;
    }
    return plan;
}

int64_t lr_gram_bytes(lr_device *device, const lr_gram_job *job) {
    gram_plan plan = plan_for(device, job);
    return plan.mirror_bytes + plan.workers * plan.tile_bytes + plan.parts * plan.partial_bytes;
}

static lr_dense mirror_of_r(const gram_plan *plan) {
    return packed_matrix(plan->job.work, plan->job.a.columns, plan->job.a.columns);
}

static lr_dense buffer_of(const gram_plan *plan, int64_t worker, int64_t rows) {
    char *values = (char *)plan->job.work + plan->mirror_bytes + worker * plan->tile_bytes;
    return padded_matrix(values, rows, plan->job.a.columns);
}

static lr_dense partial_of(const gram_plan *plan, int64_t part) {
    char *first = (char *)plan->job.work + plan->mirror_bytes + plan->workers * plan->tile_bytes;
    int64_t n = plan->job.a.columns;
    return packed_matrix(first + part * plan->partial_bytes, n, n);
}

/* Fills `b` with B's rows from `row` on. */
static void make_rows(const gram_plan *plan, int64_t row, const lr_dense *b) {
    const lr_gram_job *job = &plan->job;
    lr_dense a = window_of(&job->a, row, 0, b->rows, b->columns);
    lr_copy_serially(&(lr_dense_copy){.to = *b, .from = a});
    if (!plan->solves)
        return;
    lr_dense mirror = mirror_of_r(plan);
    lr_divide_by_mirror((int)b->rows, (int)b->columns, block_of(&mirror), block_of(b), false);
    if (job->kept.rows > 0) {
        lr_dense kept = window_of(&job->kept, row, 0, b->rows, b->columns);
        lr_copy_serially(&(lr_dense_copy){.to = kept, .from = *b});
    }
}

/* G = B^H B + beta G in the upper triangle. */
static void add_upper_gram(const lr_dense *b, real beta, const lr_dense *gram) {
    const real one = 1;
    const int sizes[] = {(int)b->columns, (int)b->rows};
    const int pitches[] = {(int)b->pitch, (int)gram->pitch};
    HERK("U", "C", &sizes[0], &sizes[1], &one, b->values, &pitches[0], &beta, gram->values,
         &pitches[1], 1, 1);
}

/* The diagonal's terms have one sign, so their rounding would pile up. It is summed again, with
 * Kahan's compensation, in two columns that follow the part's own. */
static void correct_diagonal(const lr_dense *b, bool is_first, const lr_dense *partial) {
    scalar *sums = line_of(partial, partial->columns);
    scalar *excess = sums + partial->columns;
    for (int64_t j = 0; j < b->columns; j++) {
        block column = block_at(block_of(b), 0, j);
        scalar term;
        lr_inner_products(1, 1, (int)b->rows, column, column, (block){&term, 1});
        scalar before = is_first ? 0 : sums[j];
        term = (real)(is_first ? term : term - excess[j]);
        sums[j] = before + term;
        excess[j] = (sums[j] - before) - term;
        line_of(partial, j)[j] = sums[j];
    }
}

static void run_part(const void *given, int64_t part, int worker) {
    const gram_plan *plan = given;
    int64_t first = plan->job.a.rows * part / plan->parts;
    int64_t end = plan->job.a.rows * (part + 1) / plan->parts;
    lr_dense partial = partial_of(plan, part);
    for (int64_t row = first; row < end; row += plan->tile_rows) {
        lr_dense b = buffer_of(plan, worker, lr_min(plan->tile_rows, end - row));
        if (plan->solves || plan->job.a.is_row_major)
            make_rows(plan, row, &b);
        else
            b = window_of(&plan->job.a, row, 0, b.rows, b.columns);
        if (plan->job.gram.rows > 0)
            add_upper_gram(&b, row == first ? 0 : 1, &partial);
        if (plan->job.gram.rows > 0 && plan->solves)
            correct_diagonal(&b, row == first, &partial);
    }
}

static void add_partials(const void *given, int64_t task, int worker) {
    (void)worker;
    const gram_plan *plan = given;
    int64_t end = lr_min((task + 1) * SUMMED_COLUMNS, plan->job.a.columns);
    for (int64_t column = task * SUMMED_COLUMNS; column < end; column++) {
        scalar *sums = line_of(&plan->job.gram, column);
        long double diagonal = (real)sums[column];
        for (int64_t part = 0; part < plan->parts; part++) {
            lr_dense partial = partial_of(plan, part);
            const scalar *terms = line_of(&partial, column);
            for (int64_t row = 0; row < column; row++)
                sums[row] += terms[row];
            diagonal += (real)terms[column];
        }
        sums[column] = (real)diagonal;
    }
}

static void add_by_parts(lr_device *device, const gram_plan *plan) {
    lr_run_all_tasks(device, plan->workers, plan->parts, run_part, plan);
    int64_t tasks = lr_divide_up(plan->job.gram.rows, SUMMED_COLUMNS);
    lr_run_all_tasks(device, plan->workers, tasks, add_partials, plan);
}

static lr_dense slab_of(const gram_plan *plan) {
    return buffer_of(plan, 0, lr_min(SLAB_ROWS, plan->job.a.rows - plan->slab_start));
}

static void fill_slab(const void *given, int64_t task, int worker) {
    (void)worker;
    const gram_plan *plan = given;
    lr_dense slab = slab_of(plan);
    int64_t row = task * LEAST_TILE_ROWS;
    lr_dense b = window_of(&slab, row, 0, LEAST_TILE_ROWS, slab.columns);
    make_rows(plan, plan->slab_start + row, &b);
}

static void add_from_slab(const void *given, int64_t task, int worker) {
    (void)worker;
    const gram_plan *plan = given;
    lr_dense slab = slab_of(plan);
    int64_t across = lr_divide_up(slab.columns, GRAM_TILE);
    int64_t row = task % across * GRAM_TILE;
    int64_t column = task / across * GRAM_TILE;
    lr_dense left = window_of(&slab, 0, row, slab.rows, GRAM_TILE);
    lr_dense right = window_of(&slab, 0, column, slab.rows, GRAM_TILE);
    lr_dense tile = window_of(&plan->job.gram, row, column, GRAM_TILE, GRAM_TILE);
    const scalar one = 1;
    const int sizes[] = {(int)tile.rows, (int)tile.columns, (int)slab.rows};
    const int pitches[] = {(int)slab.pitch, (int)tile.pitch};
    if (row == column)
        add_upper_gram(&left, 1, &tile);
    else if (row < column)
        GEMM("C", "N", &sizes[0], &sizes[1], &sizes[2], &one, left.values, &pitches[0],
             right.values, &pitches[0], &one, tile.values, &pitches[1], 1, 1);
}

static void add_by_slabs(lr_device *device, gram_plan *plan) {
    int64_t across = lr_divide_up(plan->job.a.columns, GRAM_TILE);
    for (; plan->slab_start < plan->job.a.rows; plan->slab_start += SLAB_ROWS) {
        int64_t tiles = lr_divide_up(slab_of(plan).rows, LEAST_TILE_ROWS);
        lr_run_all_tasks(device, device->units, tiles, fill_slab, plan);
        lr_run_all_tasks(device, device->units, across * across, add_from_slab, plan);
    }
}

void lr_add_gram(lr_device *device, const lr_gram_job *job) {
    gram_plan plan = plan_for(device, job);
    if (plan.solves) {
        lr_dense mirror = mirror_of_r(&plan);
        lr_copy_dense(device, &(lr_dense_copy){
                                  .to = transpose_of(&mirror), .from = job->r, .is_upper = true});
    }
    if (plan.uses_slabs)
        add_by_slabs(device, &plan);
    else
        add_by_parts(device, &plan);
}
