/* The matrix and its factored inverse, applied to blocks of vectors. */
#include "direct/operators.h"
#include "backend/staging.h"

static const lr_side *row_side(const lr_operators *use) {
    return use->adjoint ? &use->plan->factors.columns : &use->plan->factors.rows;
}

static const lr_side *column_side(const lr_operators *use) {
    return use->adjoint ? &use->plan->factors.rows : &use->plan->factors.columns;
}

const double *lr_row_scales(const lr_operators *use) {
    return row_side(use)->scale;
}

const double *lr_column_scales(const lr_operators *use) {
    return column_side(use)->scale;
}

static void count_flops(const lr_operators *use, double for_one_real_column) {
    use->stage->flops +=
        for_one_real_column * lr_flop_weight(use->plan->view.scalar) * use->space->width;
}

linrail_status lr_summarize(const lr_operators *use, const void *block, lr_summary *columns) {
    enum {
        COLUMNS_AT_ONCE = 16
    };
    const lr_solve_space *space = use->space;
    lr_device *device = use->plan->journal.choice.device;
    lr_summary parts[COLUMNS_AT_ONCE][LR_PARTS];
    lr_plan_vectors(use->plan)->summarize(device, block, use->plan->size, space->width,
                                          space->summaries);
    for (int64_t column = 0; column < space->width; column++) {
        const lr_summary *own = parts[column % COLUMNS_AT_ONCE];
        if (column % COLUMNS_AT_ONCE == 0)
            LR_TRY(lr_fetch(device, parts, space->summaries + column * LR_PARTS,
                            lr_min(COLUMNS_AT_ONCE, space->width - column) *
                                (int64_t)sizeof parts[0]));
        columns[column] = own[0];
        for (int part = 1; part < LR_PARTS; part++)
            columns[column] = lr_combine_summaries(columns[column], own[part]);
    }
    return LINRAIL_OK;
}

static linrail_status substitute(const lr_operators *use, void *block) {
    lr_front_solve job = {LR_BOTH_SWEEPS, use->adjoint, use->space->width, block,
                          use->space->update_vectors};
    return use->plan->engine->substitute(use->plan, &job);
}

/* Each column is brought near 1 first, since single precision has a narrower range too. */
static linrail_status substitute_narrowly(const lr_operators *use) {
    const linrail_direct *plan = use->plan;
    const lr_solve_space *space = use->space;
    lr_summary columns[LR_MAX_SOLVE_WIDTH];
    lr_conversion conversion = {plan->size,  space->width,       true,
                                space->work, space->narrow_work, {0}};
    LR_TRY(lr_summarize(use, space->work, columns));
    for (int32_t column = 0; column < space->width; column++)
        conversion.factors[column] = lr_normalizer(columns[column].largest);
    lr_plan_vectors(plan)->convert(plan->journal.choice.device, &conversion);
    LR_TRY(substitute(use, space->narrow_work));
    conversion.narrows = false;
    for (int32_t column = 0; column < space->width; column++)
        conversion.factors[column] = 1 / conversion.factors[column];
    lr_plan_vectors(plan)->convert(plan->journal.choice.device, &conversion);
    return LINRAIL_OK;
}

static linrail_status substitute_on_host(const lr_operators *use) {
    linrail_direct *plan = use->plan;
    lr_device *device = plan->journal.choice.device;
    lr_device *host = lr_cpu(plan->context);
    void *block = use->space->work;
    int32_t width = use->space->width;
    int64_t bytes = (int64_t)linrail_scalar_size(plan->view.scalar) * plan->size * width;
    if (device != host) {
        LR_TRY(lr_buffer_reserve(&plan->delayed.block, host, bytes, "the right-hand sides"));
        block = plan->delayed.block.memory;
        LR_TRY(lr_fetch(device, block, use->space->work, bytes));
    }
    LR_TRY(host->delayed[plan->view.scalar]->solve(host, plan->delayed.factors, use->adjoint, width,
                                                   block));
    if (device != host)
        lr_copy(device, use->space->work, host, block, bytes);
    return LINRAIL_OK;
}

static const double *scale_for(const lr_operators *use, lr_matrix_form form, const lr_side *side) {
    if (form == LR_GIVEN_MATRIX)
        return side->scale;
    return form == LR_EQUILIBRATED_MATRIX ? use->plan->resident.scaling.excess : NULL;
}

linrail_status lr_apply_inverse(const lr_operators *use, lr_matrix_form form, void *from,
                                const void *addend, void *to) {
    const linrail_direct *plan = use->plan;
    int32_t width = use->space->width;
    lr_move move = {.rows = plan->size,
                    .columns = width,
                    .to = {use->space->work, width, 1, NULL},
                    .from = {from, width, 1, row_side(use)->order},
                    .scale = scale_for(use, form, row_side(use))};
    lr_plan_vectors(plan)->move(plan->journal.choice.device, &move);
    if (plan->route.is_delayed)
        LR_TRY(substitute_on_host(use));
    else if (plan->route.is_narrow)
        LR_TRY(substitute_narrowly(use));
    else
        LR_TRY(substitute(use, use->space->work));
    move.from = move.to;
    move.to = (lr_strided){to, width, 1, column_side(use)->order};
    move.scale = scale_for(use, form, column_side(use));
    move.addend = addend;
    lr_plan_vectors(plan)->move(plan->journal.choice.device, &move);
    count_flops(use, (plan->route.kind == LR_LU ? 2 : 4) * (double)plan->result.factor_nonzeros);
    return LINRAIL_OK;
}

void lr_find_residual(const lr_operators *use, const void *b, const void *x, void *r) {
    const linrail_direct *plan = use->plan;
    lr_plan_sparse(plan)->residual(plan->journal.choice.device, &plan->resident.matrix,
                                   use->adjoint, use->space->width, b, x, r);
    count_flops(use, 2 * (double)plan->pattern.entries);
}

void lr_scale_rows(const lr_operators *use, const double *scale, void *from, void *to) {
    int32_t width = use->space->width;
    lr_move move = {.rows = use->plan->size,
                    .columns = width,
                    .to = {to, width, 1, NULL},
                    .from = {from, width, 1, NULL},
                    .scale = scale};
    lr_plan_vectors(use->plan)->move(use->plan->journal.choice.device, &move);
}

void lr_apply_negated_matrix(const lr_operators *use, void *from, void *to) {
    lr_scale_rows(use, lr_column_scales(use), from, use->space->work);
    lr_find_residual(use, NULL, use->space->work, to);
    lr_scale_rows(use, lr_row_scales(use), to, to);
}
