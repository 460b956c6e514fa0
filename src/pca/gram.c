/* The eigenpairs of Z^T Z, formed in one pass. */
#include "pca/tiles.h"

typedef struct accumulation {
    lr_pca *pca;
    lr_store store;
    lr_panel gram;
    const double *units; /* NULL for dense tiles */
} accumulation;

static linrail_status add_tile(void *data, lr_panel tile, int64_t first_row) {
    (void)first_row;
    accumulation *run = data;
    lr_panel_product product = {.c = run->gram,
                                .weight = 1,
                                .a = tile,
                                .transposes_a = true,
                                .is_upper = true,
                                .b = tile,
                                .terms = {{1, run->gram}}};
    return lr_pca_multiply(run->pca, &run->store, product);
}

static linrail_status add_slab(void *data, const lr_slab *slab) {
    accumulation *run = data;
    lr_device *device = run->pca->device;
    if (!run->units)
        return lr_visit_tiles(run->pca, slab, true, &run->store, add_tile, run);
    device->pca->add_sparse_gram(device, &(lr_sparse_gram_job){*slab, run->units, run->gram});
    run->pca->flops += (double)slab->entries * (double)slab->entries / (double)slab->rows;
    return LINRAIL_OK;
}

/* Each brings its column's norm to between 2^30 and 2^31. A column that counts as constant because
 * it is tiny has no norm to speak of, and its sums are never used. */
static linrail_status find_units(accumulation *run) {
    lr_pca *pca = run->pca;
    double rows = (double)pca->result.rows;
    double *units = LR_NEW(&pca->pool, double, pca->result.columns);
    if (!units)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t column = 0; column < pca->result.columns; column++) {
        double norm =
            hypot(sqrt((rows - 1) * pca->variances[column]), sqrt(rows) * pca->offsets[column]);
        units[column] = norm > 1e-200 ? ldexp(1, 30 - ilogb(norm * (1 + 1e-9))) : 1;
    }
    run->units = lr_store_copy(&run->store, lr_cpu(pca->device->context), units,
                               pca->result.columns, sizeof *units);
    return lr_store_check(&run->store);
}

static linrail_status solve(accumulation *run, lr_stream *stream, bool is_sparse,
                            lr_eigenpairs *pairs) {
    lr_pca *pca = run->pca;
    lr_device *device = pca->device;
    run->gram = lr_take_panel(&run->store, stream->columns, stream->columns);
    LR_TRY(is_sparse ? find_units(run) : lr_store_check(&run->store));
    lr_zero_panel(device, run->gram);
    LR_TRY(lr_stream_pass(stream, "pca", add_slab, run));
    lr_gram_finish finish = {run->gram, run->units, is_sparse ? pca->offsets_there : NULL,
                             pca->factors_there, (double)stream->rows};
    device->pca->finish_gram(device, &finish);
    lr_symmetric matrix = {.device = device, .size = stream->columns, .matrix = run->gram};
    return lr_leading_eigenpairs(&matrix, pairs);
}

linrail_status lr_solve_by_gram(lr_pca *pca, lr_stream *stream, bool is_sparse,
                                lr_eigenpairs *pairs) {
    accumulation run = {.pca = pca, .store = {.device = pca->device}};
    linrail_status status = solve(&run, stream, is_sparse, pairs);
    lr_store_release(&run.store);
    return status;
}
