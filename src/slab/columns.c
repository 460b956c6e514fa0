#include "slab/columns.h"

#include <float.h>

#include "backend/staging.h"

typedef struct pass {
    const lr_column_survey *survey;
    lr_store store;
    lr_moments_job job;
} pass;

static linrail_status add_slab(void *data, const lr_slab *slab) {
    pass *run = data;
    lr_device *device = run->store.device;
    if (run->survey->before)
        LR_TRY(run->survey->before(run->survey->before_data, slab));
    run->job.slab = *slab;
    run->job.work = lr_store_take(&run->store, device->slab->moments_bytes(device, &run->job), 1);
    LR_TRY(lr_store_check(&run->store));
    device->slab->add_moments(device, &run->job);
    lr_store_drop(&run->store, run->job.work);
    return LINRAIL_OK;
}

static const double *optional_copy(lr_store *store, const double *array, int64_t count) {
    lr_device *cpu = lr_cpu(store->device->context);
    return array ? lr_store_copy(store, cpu, array, count, sizeof *array) : NULL;
}

static linrail_status run_pass(pass *run) {
    const lr_column_survey *survey = run->survey;
    lr_device *device = run->store.device;
    int64_t columns = survey->stream->columns;
    int64_t bytes = columns * (int64_t)sizeof(lr_moments);
    run->job = (lr_moments_job){.map = survey->map,
                                .shifts = optional_copy(&run->store, survey->shifts, columns),
                                .ceilings = optional_copy(&run->store, survey->ceilings, columns),
                                .moments = LR_STORED(&run->store, lr_moments, columns)};
    LR_TRY(lr_store_check(&run->store));
    device->services->zero(device, run->job.moments, (size_t)bytes);
    LR_TRY(lr_stream_pass(survey->stream, survey->stage, add_slab, run));
    return lr_fetch(device, survey->moments, run->job.moments, bytes);
}

linrail_status lr_survey_columns(lr_column_survey *survey, const double *shifts,
                                 const double *ceilings) {
    if (!survey->moments)
        survey->moments = LR_NEW(survey->pool, lr_moments, survey->stream->columns);
    if (!survey->moments)
        return LINRAIL_OUT_OF_MEMORY;
    survey->shifts = shifts;
    survey->ceilings = ceilings;
    pass run = {.survey = survey, .store = {.device = survey->stream->device}};
    linrail_status status = run_pass(&run);
    lr_store_release(&run.store);
    survey->before = NULL;
    return status;
}

/* The sums of a column's distances from its shift, and of their squares. */
typedef struct column_sums {
    double shift;
    double sum;
    double squares;
} column_sums;

static void add_equal_values(column_sums *sums, int64_t count, double value) {
    if (count == 0)
        return;
    double distance = value - sums->shift;
    sums->sum += (double)count * distance;
    sums->squares += (double)count * distance * distance;
}

static column_sums sums_of(const lr_column_survey *survey, int64_t column) {
    const lr_moments *moments = &survey->moments[column];
    double ceiling = survey->ceilings ? survey->ceilings[column] : INFINITY;
    column_sums sums = {survey->shifts ? survey->shifts[column] : 0, moments->sum,
                        moments->squares};
    int64_t zeros = survey->stream->rows - moments->count - moments->clipped;
    add_equal_values(&sums, zeros, ceiling < 0 ? ceiling : 0);
    add_equal_values(&sums, moments->clipped, ceiling);
    return sums;
}

double lr_surveyed_mean(const lr_column_survey *survey, int64_t column) {
    column_sums sums = sums_of(survey, column);
    return sums.shift + sums.sum / (double)survey->stream->rows;
}

double lr_surveyed_squares(const lr_column_survey *survey, int64_t column, double point) {
    column_sums sums = sums_of(survey, column);
    double offset = point - sums.shift;
    double squares = sums.squares - offset * (2 * sums.sum - (double)survey->stream->rows * offset);
    return squares < 0 ? 0 : squares;
}

static void set_variance(const lr_column_survey *survey, int64_t column, double *mean,
                         double *variance) {
    *mean = lr_surveyed_mean(survey, column);
    *variance = lr_surveyed_squares(survey, column, *mean) / (double)(survey->stream->rows - 1);
}

/* Nearer to underflow than this, squares have lost their digits. */
static const double LEAST_VARIANCE = 1e-280;

linrail_status lr_find_variances(lr_column_survey *survey, double *means, double *variances) {
    int64_t columns = survey->stream->columns;
    bool has_large_mean = false;
    for (int64_t column = 0; column < columns; column++) {
        set_variance(survey, column, &means[column], &variances[column]);
        has_large_mean |= lr_mean_is_large(means[column], variances[column]);
        variances[column] = variances[column] < LEAST_VARIANCE ? 0 : variances[column];
    }
    if (!has_large_mean)
        return LINRAIL_OK;
    double *shifts = LR_NEW(survey->pool, double, columns);
    if (!shifts)
        return LINRAIL_OUT_OF_MEMORY;
    memcpy(shifts, means, (size_t)columns * sizeof *means);
    LR_TRY(lr_survey_columns(survey, shifts, NULL));
    for (int64_t column = 0; column < columns; column++) {
        if (!lr_mean_is_large(means[column], variances[column]))
            continue;
        set_variance(survey, column, &means[column], &variances[column]);
        double rounding = 2 * DBL_EPSILON * means[column];
        if (variances[column] <= fmax(rounding * rounding, LEAST_VARIANCE))
            variances[column] = 0;
    }
    return LINRAIL_OK;
}
