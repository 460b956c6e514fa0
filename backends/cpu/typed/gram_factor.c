/* R^H R = G, by way of L = R^H in the lower triangle, where a task makes one tile of rows. */
#include "typed/dense_jobs.h"

enum {
    TILE = 64
};

typedef struct gram_factorization {
    const lr_cholesky_job *job;
    int32_t *finished; /* counts tiles, which finish in order */
} gram_factorization;

static double squared_magnitude(wide value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static bool is_in_range(const lr_dense *gram) {
    for (int64_t j = 0; j < gram->columns; j++)
        if (!lr_is_gram_in_range((real)*entry_of(gram, j, j), IS_SINGLE))
            return false;
    return true;
}

static bool is_near_identity(const lr_dense *gram) {
    double square = 0;
    for (int64_t j = 0; j < gram->columns; j++) {
        const scalar *column = line_of(gram, j);
        for (int64_t i = 0; i < j; i++)
            square += 2 * squared_magnitude(column[i]);
        square += squared_magnitude((real)column[j] - 1);
    }
    return square <= 0.25;
}

/* Copies a tile's rows from the columns that mirror them. */
static void load_rows(block g, int64_t first, int64_t end) {
    for (int64_t j = 0; j < end; j++)
        for (int64_t i = lr_max(first, j + 1); i < end; i++)
            *block_at(g, i, j).values = conjugate(*block_at(g, j, i).values);
}

static void store_rows(block g, int64_t first, int64_t end) {
    for (int64_t j = 0; j < end; j++) {
        for (int64_t i = lr_max(first, j + 1); i < end; i++) {
            *block_at(g, j, i).values = conjugate(*block_at(g, i, j).values);
            *block_at(g, i, j).values = 0;
        }
    }
}

static void factor_rows(const void *given, int64_t tile, int worker) {
    (void)worker;
    const gram_factorization *state = given;
    const product_form form = {.conjugates = true};
    block g = block_of(&state->job->gram);
    int64_t first = tile * TILE;
    int rows = (int)lr_min(TILE, state->job->gram.rows - first);
    block own = block_at(g, first, 0);
    block corner = block_at(g, first, first);
    load_rows(g, first, first + rows);
    for (int column = 0; column < first; column += TILE) {
        block target = block_at(own, 0, column);
        lr_await_count(state->finished, column / TILE + 1);
        lr_subtract_mirror_product(rows, TILE, column, own, block_at(g, column, 0), target, form);
        lr_divide_by_mirror(rows, TILE, block_at(g, column, column), target, true);
        lr_subtract_lower_product(rows, TILE, target, target, corner, form);
    }
    if (lr_cholesky(rows, corner) < rows)
        raise_fact(state->job->fault, LR_LOST_PIVOT);
    lr_increment(state->finished);
}

static void mirror_rows(const void *given, int64_t tile, int worker) {
    (void)worker;
    const lr_dense *gram = given;
    store_rows(block_of(gram), tile * TILE, lr_min((tile + 1) * TILE, gram->rows));
}

int64_t lr_gram_factor_bytes(lr_device *device, const lr_cholesky_job *job) {
    (void)device;
    (void)job;
    return 0;
}

void lr_factor_gram(lr_device *device, const lr_cholesky_job *job) {
    if (!is_in_range(&job->gram)) {
        raise_fact(job->fault, LR_GRAM_OUT_OF_RANGE);
        return;
    }
    if (job->expects_identity && !is_near_identity(&job->gram)) {
        raise_fact(job->fault, LR_FAR_FROM_IDENTITY);
        return;
    }
    int32_t finished = 0;
    int64_t tiles = lr_divide_up(job->gram.rows, TILE);
    int64_t workers = tiles > 2 ? tiles : 1;
    lr_run_all_tasks(device, workers, tiles, factor_rows, &(gram_factorization){job, &finished});
    lr_run_all_tasks(device, workers, tiles, mirror_rows, &job->gram);
}
