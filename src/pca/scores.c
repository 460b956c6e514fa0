/* Scores: (Y - 1 offsets^T) weights. */
#include "pca/tiles.h"

typedef struct scoring {
    lr_pca *pca;
    lr_store scratch;
    lr_panel scores;
} scoring;

static void fill_weights(const lr_pca *pca, int64_t pitch, double *weights, double *means) {
    const linrail_pca_result *result = &pca->result;
    for (int64_t column = 0; column < result->columns; column++) {
        const double *loadings = result->loadings + column * result->components;
        double factor = pca->factors[column] / pca->gain;
        for (int64_t component = 0; component < result->components; component++) {
            weights[column * pitch + component] = factor * loadings[component];
            means[component] += pca->offsets[column] * (factor * loadings[component]);
        }
    }
}

linrail_status lr_weigh_loadings(lr_pca *pca) {
    linrail_context *context = pca->device->context;
    int64_t columns = pca->result.columns;
    int64_t pitch = lr_round_up(pca->result.components, 2);
    lr_pool pool = {.context = context};
    double *weights = LR_ZEROS(&pool, double, (columns + 1) * pitch);
    if (!weights)
        return LINRAIL_OUT_OF_MEMORY;
    fill_weights(pca, pitch, weights, weights + columns * pitch);
    double *there = lr_store_copy(&pca->store, lr_cpu(context), weights, (columns + 1) * pitch,
                                  sizeof *weights);
    lr_pool_release(&pool);
    LR_TRY(lr_store_check(&pca->store));
    pca->weights = (lr_panel){there, columns, pca->result.components, pitch};
    pca->projected_means = there + columns * pitch;
    return LINRAIL_OK;
}

static void project(const scoring *run, const lr_slab *slab, const double *shifts) {
    lr_pca *pca = run->pca;
    lr_slab_product job = {.slab = *slab,
                           .x = pca->weights,
                           .shifts = shifts,
                           .out = lr_panel_rows(run->scores, slab->first_row, slab->rows)};
    pca->device->pca->project(pca->device, &job);
    pca->flops += 2 * (double)slab->entries * (double)job.x.columns;
}

/* Not a product of panels, in which equal rows might get different bits. */
static linrail_status score_tile(void *data, lr_panel tile, int64_t first_row) {
    lr_slab slab = {.first_row = first_row,
                    .rows = tile.rows,
                    .columns = tile.columns,
                    .entries = tile.rows * tile.columns,
                    .values = tile.values};
    project(data, &slab, NULL);
    return LINRAIL_OK;
}

/* The sparse product subtracts the means last, which costs log10(mean / deviation) digits. */
static linrail_status score_slab(void *data, const lr_slab *slab) {
    const double tolerable_cancellation = 1e6;
    scoring *run = data;
    if (!slab->starts || run->pca->cancellation > tolerable_cancellation)
        return lr_visit_tiles(run->pca, slab, false, &run->scratch, score_tile, run);
    project(run, slab, run->pca->projected_means);
    return LINRAIL_OK;
}

linrail_status lr_score_stream(lr_pca *pca, lr_stream *stream, const char *stage, lr_store *store,
                               lr_panel *scores) {
    *scores = lr_take_panel(store, stream->rows, pca->result.components);
    LR_TRY(lr_store_check(store));
    if (scores->pitch > scores->columns)
        lr_zero_panel(pca->device, *scores);
    scoring run = {pca, {.device = pca->device}, *scores};
    linrail_status status = lr_stream_pass(stream, stage, score_slab, &run);
    lr_store_release(&run.scratch);
    return status;
}
