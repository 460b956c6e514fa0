/* A Krylov plan takes its matrix's values, and learns what they are like. */
#include <inttypes.h>

#include "backend/staging.h"
#include "krylov/plan.h"
#include "sparse/resident.h"

enum {
    SAMPLED_ROWS = 509
};

typedef struct place {
    int32_t row;
    int32_t column;
} place;

/* Where a survey's mark lies, in the caller's numbering. */
static linrail_status locate(linrail_krylov *plan, double mark, place *found) {
    lr_store host = {.device = lr_cpu(plan->context)};
    lr_csr matrix;
    linrail_status status = lr_bring_to_host(&plan->builder, &host, &plan->intake.matrix, &matrix);
    if (status == LINRAIL_OK) {
        lr_graph pattern = lr_pattern_of(&matrix);
        int64_t entry = matrix.entries - (int64_t)mark;
        *found = (place){lr_row_of_entry(&pattern, entry) + plan->view.index_base,
                         matrix.indices[entry] + plan->view.index_base};
    }
    lr_store_release(&host);
    return status;
}

static linrail_status refuse_unsuited(linrail_krylov *plan, const lr_survey *survey) {
    linrail_context *context = plan->context;
    const lr_traits *traits = &plan->system.traits;
    bool is_cg = plan->options.method == LINRAIL_KRYLOV_CG;
    place at = {0};
    if (survey->most[LR_NONFINITE_MARK] > 0) {
        LR_TRY(locate(plan, survey->most[LR_NONFINITE_MARK], &at));
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the matrix is NaN or infinite in row %d, column %d", at.row, at.column);
    }
    if (!traits->is_hermitian && lr_needs_hermitian(plan->options.method)) {
        LR_TRY(locate(plan, survey->most[LR_UNHERMITIAN_MARK], &at));
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s needs a %s matrix, but entry (%d, %d) does not mirror (%d, %d); use "
                       "GMRES (the method gmres)",
                       is_cg ? "CG" : "MINRES",
                       lr_is_complex(plan->view.scalar) ? "Hermitian" : "symmetric", at.row,
                       at.column, at.column, at.row);
    }
    if (is_cg && traits->nonpositive_row >= 0)
        return LR_FAIL(context, LINRAIL_BREAKDOWN,
                       "the matrix is indefinite or singular: the diagonal entry of row %" PRId64
                       " is %s, and CG needs positive ones; use MINRES (the method minres)",
                       traits->nonpositive_row + plan->view.index_base,
                       traits->zero_row == traits->nonpositive_row ? "zero or missing"
                                                                   : "negative");
    return LINRAIL_OK;
}

static linrail_status find_traits(linrail_krylov *plan, lr_survey *survey) {
    lr_builder *builder = &plan->builder;
    lr_device *device = builder->device;
    const lr_sparse_kernels *kernels = device->sparse[builder->scalar];
    lr_matrix matrix = lr_matrix_of(&plan->intake.matrix);
    int64_t rows = plan->view.rows;
    lr_matrix_job job = {plan->intake.matrix, lr_fresh_facts(builder), (rows / SAMPLED_ROWS) | 1};
    int64_t samples = lr_divide_up(rows, job.stride);
    device->services->zero(device, plan->survey, sizeof *plan->survey);
    kernels->scale_by_diagonal(device, &matrix, plan->scaling);
    kernels->survey(device, &matrix, plan->scaling, plan->intake.form.is_mirrored,
                    lr_symmetry_tolerance(builder->scalar), plan->survey);
    builder->values->inspect_diagonal(device, lr_each(rows), &job);
    builder->values->sample_signs(
        device, (lr_rows){samples, .entries = samples * lr_average_length(&job.matrix)}, &job);
    LR_TRY(lr_fetch(device, survey, plan->survey, sizeof *survey));
    LR_TRY(lr_read_facts(builder));
    const int64_t *found = builder->found;
    int64_t spread = found[LR_FACT_HIGHEST_DIAGONAL] + found[LR_FACT_LOWEST_DIAGONAL];
    int64_t zero_mark = found[LR_FACT_ZERO_DIAGONAL];
    int64_t nonpositive_mark = found[LR_FACT_NONPOSITIVE_DIAGONAL];
    plan->system.traits =
        (lr_traits){.is_hermitian = survey->most[LR_UNHERMITIAN_MARK] == 0,
                    .is_like_diffusion = 10 * found[LR_FACT_TOTAL] >= 9 * samples,
                    .has_even_diagonal = spread <= (int64_t)2 * LR_EXPONENT_BIAS && !zero_mark,
                    .zero_row = zero_mark > 0 ? rows - zero_mark : -1,
                    .nonpositive_row = nonpositive_mark > 0 ? rows - nonpositive_mark : -1};
    return LINRAIL_OK;
}

/* A matrix of extreme size is brought near 1, since the methods square it. A preconditioner of the
 * caller's is for the matrix as it is. */
static int choose_exponent(const linrail_krylov *plan, const lr_survey *survey) {
    double norm = survey->most[LR_NORM];
    if (plan->options.preconditioner >= LINRAIL_PRECONDITIONER_CALLBACK || norm == 0)
        return 0;
    int highest = ilogb(fmin(norm, 0x1p1023));
    int64_t lowest = LR_EXPONENT_BIAS - plan->builder.found[LR_FACT_LOWEST_DIAGONAL];
    return lr_centering_exponent((highest + (int)lr_min(lowest, highest)) / 2);
}

linrail_status lr_krylov_take_values(linrail_krylov *plan, const void *values,
                                     linrail_memory memory) {
    lr_device *holder = NULL;
    lr_survey survey;
    LR_TRY(lr_values_holder(plan->context, &plan->intake.form, values, memory, &holder));
    LR_TRY(lr_load_values(&plan->builder, &plan->store, &plan->intake, holder, values));
    LR_TRY(holder == plan->journal.choice.device ? LINRAIL_OK : lr_synchronize(holder));
    LR_TRY(find_traits(plan, &survey));
    LR_TRY(refuse_unsuited(plan, &survey));
    plan->exponent = choose_exponent(plan, &survey);
    lr_scale_exactly(plan, plan->intake.matrix.values, plan->intake.matrix.entries, plan->exponent);
    lr_fill_layout(&plan->builder, &plan->system.layout);
    return LINRAIL_OK;
}
