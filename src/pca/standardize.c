/* The centers, scales and ceilings of the columns. */
#include "pca/model.h"

#include "slab/columns.h"

typedef struct standards {
    double *centers;
    double *scales;
    double *ceilings;
    double *levels;
} standards;

static linrail_status clip_slab(void *data, const lr_slab *slab) {
    const lr_pca *pca = data;
    lr_clipping_job job = {*slab, pca->ceilings_there, pca->levels_there, slab->values};
    pca->device->slab_programs->clip_row(pca->device, lr_rows_of(slab), &job);
    return LINRAIL_OK;
}

linrail_status lr_clip_stream(lr_pca *pca, lr_stream *stream) {
    return pca->ceilings_there ? lr_stream_edit(stream, clip_slab, pca) : LINRAIL_OK;
}

static const double *upload(lr_pca *pca, const double *array) {
    return lr_store_copy(&pca->store, lr_cpu(pca->device->context), array, pca->result.columns,
                         sizeof *array);
}

static void set_scales(lr_pca *pca, const linrail_pca_options *options, const standards *own) {
    for (int64_t column = 0; column < pca->result.columns; column++) {
        double deviation = sqrt(pca->variances[column]);
        bool clips = options->clip > 0 && deviation > 0;
        own->scales[column] = options->scale && deviation > 0 ? deviation : 1;
        own->ceilings[column] = clips ? own->centers[column] + options->clip * deviation : INFINITY;
        own->levels[column] = fmin(own->ceilings[column], 0);
        pca->result.constant_columns += deviation == 0;
    }
}

static linrail_status center_again(lr_pca *pca, lr_column_survey *survey, const standards *own) {
    memcpy(pca->offsets, own->centers, (size_t)pca->result.columns * sizeof(double));
    LR_TRY(lr_survey_columns(survey, pca->offsets, own->ceilings));
    for (int64_t column = 0; column < pca->result.columns; column++) {
        if (survey->moments[column].clipped == 0 && own->levels[column] == 0)
            continue;
        own->centers[column] = lr_surveyed_mean(survey, column);
        pca->variances[column] = lr_surveyed_squares(survey, column, own->centers[column]) /
                                 (double)(pca->result.rows - 1);
    }
    pca->ceilings_there = upload(pca, own->ceilings);
    pca->levels_there = upload(pca, own->levels);
    LR_TRY(lr_store_check(&pca->store));
    return lr_clip_stream(pca, survey->stream);
}

static void set_factors(lr_pca *pca, const standards *own) {
    int64_t columns = pca->result.columns;
    double widest = 0;
    for (int64_t column = 0; column < columns; column++)
        widest = fmax(widest, sqrt(pca->variances[column]) / own->scales[column]);
    pca->gain = widest > 0 ? ldexp(1, -ilogb(widest)) : 1;
    for (int64_t column = 0; column < columns; column++) {
        double variance = pca->variances[column];
        double offset = own->centers[column] - own->levels[column];
        double factor = variance > 0 ? pca->gain / own->scales[column] : 0;
        pca->offsets[column] = offset;
        pca->factors[column] = factor;
        pca->trace += variance * factor * factor;
        pca->cancellation = fmax(pca->cancellation, variance > 0 ? offset * offset / variance : 0);
    }
}

linrail_status lr_standardize(lr_pca *pca, lr_stream *stream, const linrail_pca_options *options) {
    lr_pool *pool = &pca->pool;
    int64_t columns = stream->columns;
    standards own = {LR_NEW(pool, double, columns), LR_NEW(pool, double, columns),
                     LR_NEW(pool, double, columns), LR_NEW(pool, double, columns)};
    pca->variances = LR_NEW(pool, double, columns);
    pca->offsets = LR_NEW(pool, double, columns);
    pca->factors = LR_NEW(pool, double, columns);
    if (pool->failed)
        return LINRAIL_OUT_OF_MEMORY;
    pca->result.centers = own.centers;
    pca->result.scales = own.scales;
    pca->result.ceilings = own.ceilings;

    lr_column_survey survey = {.stream = stream, .stage = "pca", .pool = pool};
    LR_TRY(lr_survey_columns(&survey, NULL, NULL));
    LR_TRY(lr_find_variances(&survey, own.centers, pca->variances));
    set_scales(pca, options, &own);
    if (options->clip > 0 && options->clip < INFINITY)
        LR_TRY(center_again(pca, &survey, &own));
    set_factors(pca, &own);
    pca->offsets_there = upload(pca, pca->offsets);
    pca->factors_there = upload(pca, pca->factors);
    return lr_store_check(&pca->store);
}
