/* ILU(0) of the matrix with its columns exchanged, so that the diagonal has the largest product.
 * The matching runs on the host. ILU(0) does not depend on scaling, so its scales go unused. */
#include "match/matching.h"
#include "precond/factors.h"
#include "sparse/intake.h"

typedef struct matched {
    lr_intake exchanged; /* takes the matrix's own values */
    const int32_t *partners;
    lr_incomplete_factors factors;
} matched;

static linrail_status match(const lr_builder *builder, lr_store *host, const lr_csr *matrix,
                            int32_t *partners) {
    linrail_context *context = builder->device->context;
    double *magnitudes = LR_STORED(host, double, matrix->entries);
    lr_matching matching = {.partners = partners,
                            .row_scale = LR_STORED(host, double, matrix->rows),
                            .column_scale = LR_STORED(host, double, matrix->rows)};
    LR_TRY(lr_store_check(host));
    for (int64_t entry = 0; entry < matrix->entries; entry++)
        magnitudes[entry] = lr_magnitude_at(builder->scalar, matrix->values, entry);
    lr_graph pattern = lr_pattern_of(matrix);
    LR_TRY(lr_match(context, &pattern, magnitudes, false, &matching));
    if (matching.rank < matrix->rows)
        return LR_FAIL(context, LINRAIL_BREAKDOWN,
                       "the matrix is singular: its nonzero entries have a structural rank of %d, "
                       "in %d rows",
                       matching.rank, matrix->rows);
    return LINRAIL_OK;
}

static linrail_status exchange_columns(lr_preconditioner *m, lr_store *host) {
    lr_builder *builder = m->system->builder;
    matched *state = m->state;
    lr_csr matrix;
    LR_TRY(lr_bring_to_host(builder, host, &m->system->layout.matrix, &matrix));
    int32_t *partners = LR_STORED(host, int32_t, matrix.rows);
    int32_t *places = LR_STORED(host, int32_t, matrix.rows);
    int32_t *indices = LR_STORED(host, int32_t, matrix.entries);
    LR_TRY(lr_store_check(host));
    LR_TRY(match(builder, host, &matrix, partners));
    for (int32_t row = 0; row < matrix.rows; row++)
        places[partners[row]] = row;
    for (int64_t entry = 0; entry < matrix.entries; entry++)
        indices[entry] = places[matrix.indices[entry]];
    state->partners = lr_store_copy(&m->store, host->device, partners, matrix.rows, sizeof *places);
    linrail_sparse view = {.rows = matrix.rows,
                           .columns = matrix.rows,
                           .offsets = matrix.starts,
                           .indices = indices,
                           .scalar = (int32_t)builder->scalar,
                           .offset_type = LINRAIL_INDEX64};
    return lr_take_pattern(builder, &m->store, &view, &state->exchanged);
}

static linrail_status refresh(lr_preconditioner *m) {
    lr_builder *builder = m->system->builder;
    matched *state = m->state;
    LR_TRY(lr_load_values(builder, &m->store, &state->exchanged, builder->device,
                          m->system->layout.matrix.values));
    return lr_factor_incompletely(m, false, &state->factors);
}

static linrail_status build(lr_preconditioner *m) {
    matched *state = m->state;
    lr_store host = {.device = lr_cpu(m->store.device->context)};
    linrail_status status = exchange_columns(m, &host);
    lr_store_release(&host);
    LR_TRY(status);
    LR_TRY(lr_plan_factors(m, &state->exchanged.matrix, false, &state->factors));
    return refresh(m);
}

static void apply(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt) {
    const matched *state = m->state;
    lr_apply_factors(m, &state->factors, r, (lr_strided){z, 1, 0, state->partners}, halt);
}

const lr_preconditioner_type lr_matched = {sizeof(matched), build, refresh, apply};
