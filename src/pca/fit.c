/* A fit from end to end, and its choice of method. */
#include "pca/model.h"

#include <inttypes.h>

#include "pca/cost.h"
#include "slab/columns.h"

static const double DEFAULT_TOLERANCE = 1e-12;

linrail_status lr_check_pca_options(linrail_context *context, const linrail_pca_options *options) {
    LR_TRY(lr_check_range(context, "options", "components", options->components, INT32_MAX));
    LR_TRY(lr_check_range(context, "options", "method", options->method, LINRAIL_PCA_OPERATOR));
    if (!(options->clip >= 0))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "options.clip is %g; it must be positive",
                       options->clip);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.tolerance is %g; it must lie between 0 and 1", options->tolerance);
    return LINRAIL_OK;
}

linrail_status lr_count_components(linrail_context *context, int64_t wanted, int64_t rows,
                                   const char *row_word, int64_t columns, const char *column_word,
                                   int64_t *components) {
    if (rows < 2)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "at least 2 %s are needed, and there are %" PRId64, row_word, rows);
    int64_t most = lr_min(rows - 1, columns);
    *components = wanted > 0 ? wanted : lr_min(LR_DEFAULT_COMPONENTS, most);
    if (*components <= most)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "%" PRId64 " components are too many; %" PRId64 " %s and %" PRId64
                   " %s have at most %" PRId64,
                   wanted, rows, row_word, columns, column_word, most);
}

/* With half as much again for the work beside it. */
static bool gram_fits(const lr_stream *stream) {
    return stream->columns <= LR_MOST_GRAM_COLUMNS &&
           12 * stream->columns * stream->columns <=
               lr_account_room(lr_device_account(stream->device));
}

static bool operator_is_cheaper(const lr_stream *stream) {
    lr_pca_size size = {(double)stream->rows, (double)stream->columns, (double)stream->entries};
    return stream->is_kept && (stream->has_dense_slabs || stream->device->is_host) &&
           lr_rows_beat_gram(size);
}

/* A pair of entries costs the host about as much as 40 flops in tiles, and a GPU as 30 bytes. */
static bool pairs_are_cheaper(const lr_stream *stream) {
    const lr_device *device = stream->device;
    double density = (double)stream->entries / (double)stream->rows / (double)stream->columns;
    double flops_per_pair =
        device->is_host ? 40 : 30 * device->rates.double_flops / device->rates.bytes_per_second;
    return density * density * flops_per_pair < 2;
}

static bool pairs_are_accurate(const lr_pca *pca, const lr_stream *stream) {
    return !stream->has_dense_slabs && !lr_mean_is_large(sqrt(pca->cancellation), 1);
}

static linrail_pca_method gram_method(const lr_pca *pca, const lr_stream *stream) {
    bool is_sparse = pairs_are_accurate(pca, stream) && pairs_are_cheaper(stream);
    return is_sparse ? LINRAIL_PCA_SPARSE_GRAM : LINRAIL_PCA_DENSE_GRAM;
}

static linrail_pca_method choose_method(const lr_pca *pca, const lr_stream *stream, int32_t wanted,
                                        lr_ledger *ledger) {
    if (wanted == LINRAIL_PCA_SPARSE_GRAM && !pairs_are_accurate(pca, stream)) {
        lr_warn(ledger, "dense-gram ran in place of sparse-gram, since %s",
                stream->has_dense_slabs ? "the rows are dense" : "large means would cancel");
        return LINRAIL_PCA_DENSE_GRAM;
    }
    if (wanted != LINRAIL_PCA_AUTO)
        return wanted;
    bool iterates = !gram_fits(stream) || operator_is_cheaper(stream);
    return iterates ? LINRAIL_PCA_OPERATOR : gram_method(pca, stream);
}

static linrail_status solve(lr_pca *pca, lr_stream *stream, int32_t wanted, lr_ledger *ledger,
                            lr_eigenpairs *pairs) {
    int32_t *method = &pca->result.method;
    *method = (int32_t)choose_method(pca, stream, wanted, ledger);
    if (*method == LINRAIL_PCA_OPERATOR) {
        if (!stream->is_kept)
            lr_warn(ledger, "the rows do not fit in memory, and PCA reads them again for each of "
                            "its products, which is slow; allow more memory");
        linrail_status status = lr_solve_by_operator(pca, stream, NULL, pairs);
        if (status != LINRAIL_NOT_CONVERGED || wanted != LINRAIL_PCA_AUTO || !gram_fits(stream))
            return status;
        lr_clear_failure(pca->device->context);
        *method = (int32_t)gram_method(pca, stream);
    }
    return lr_solve_by_gram(pca, stream, *method == LINRAIL_PCA_SPARSE_GRAM, pairs);
}

/* Makes each vector's first largest entry positive. `largest` starts as zeros. */
static void fix_signs(double *vectors, int64_t size, int64_t count, double *largest) {
    for (int64_t row = 0; row < size; row++)
        for (int64_t vector = 0; vector < count; vector++)
            if (fabs(vectors[row * count + vector]) > fabs(largest[vector]))
                largest[vector] = vectors[row * count + vector];
    for (int64_t row = 0; row < size; row++)
        for (int64_t vector = 0; vector < count; vector++)
            vectors[row * count + vector] *= largest[vector] < 0 ? -1 : 1;
}

/* The eigenvalues become the variances. */
static void describe(lr_pca *pca, const lr_eigenpairs *pairs, double *ratios) {
    linrail_pca_result *result = &pca->result;
    fix_signs(pairs->vectors, result->columns, pairs->count, ratios);
    for (int64_t component = 0; component < pairs->count; component++) {
        double variance = pairs->values[component] / (double)(result->rows - 1);
        ratios[component] = pca->trace > 0 ? variance / pca->trace : 0;
        pairs->values[component] = variance / pca->gain / pca->gain;
    }
    result->loadings = pairs->vectors;
    result->variances = pairs->values;
    result->ratios = ratios;
    result->residual = pairs->residual;
    result->products = pairs->products;
    pca->flops += pairs->flops;
}

static linrail_status fit(lr_pca *pca, lr_stream *stream, const linrail_pca_options *options,
                          lr_ledger *ledger) {
    int64_t count = options->components;
    lr_eigenpairs pairs = {.count = count,
                           .tolerance =
                               options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE,
                           .values = LR_NEW(&pca->pool, double, count),
                           .vectors = LR_NEW(&pca->pool, double, stream->columns *count)};
    double *ratios = LR_ZEROS(&pca->pool, double, count);
    LR_TRY(lr_standardize(pca, stream, options));
    LR_TRY(solve(pca, stream, options->method, ledger, &pairs));
    LR_TRY(lr_refine_small_components(pca, stream, &pairs, ledger));
    describe(pca, &pairs, ratios);
    LR_TRY(lr_weigh_loadings(pca));
    return lr_score_stream(pca, stream, "pca", &pca->store, &pca->scores);
}

linrail_status lr_pca_fit(lr_pca *pca, lr_stream *stream, const linrail_pca_options *options,
                          lr_ledger *ledger) {
    *pca = (lr_pca){.device = stream->device,
                    .result = {.struct_size = sizeof pca->result,
                               .rows = stream->rows,
                               .columns = stream->columns,
                               .components = options->components},
                    .pool = {.context = stream->device->context},
                    .store = {.device = stream->device}};
    linrail_status status = fit(pca, stream, options, ledger);
    if (status != LINRAIL_OK)
        lr_pca_release(pca);
    return status;
}

void lr_pca_release(lr_pca *pca) {
    lr_store_release(&pca->store);
    lr_pool_release(&pca->pool);
    *pca = (lr_pca){0};
}

double lr_explained_variance(const linrail_pca_result *result) {
    double sum = result->ratios ? 0 : NAN;
    for (int64_t component = 0; result->ratios && component < result->components; component++)
        sum += result->ratios[component];
    return sum;
}
