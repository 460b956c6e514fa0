/* The routes learn of a NaN from what they compute anyway. Only then is its place looked for. */
#include <inttypes.h>
#include <stdio.h>

#include "qr/plan.h"

static linrail_status refuse_value(const linrail_qr *plan, const char *name, int64_t row,
                                   int64_t column, int64_t matrix) {
    char of_batch[48] = "";
    if (matrix >= 0)
        snprintf(of_batch, sizeof of_batch, " of matrix %" PRId64, matrix);
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "%s is NaN or infinite in row %" PRId64 ", column %" PRId64 "%s", name, row,
                   column, of_batch);
}

linrail_status lr_find_bad_value(linrail_qr *plan, const char *name, lr_held whole,
                                 bool is_transposed, int64_t first_row, int64_t lines) {
    bool is_tall = whole.block.rows > whole.block.columns;
    lr_held wide = {is_tall ? lr_transposed(whole.block) : whole.block, whole.holder};
    lr_flow flow = lr_plain_flow(plan, wide, LR_QR_OTHER);
    LR_TRY(lr_flow_open(&flow));
    lr_clear_faults(plan);
    for (int64_t chunk = 0; chunk < flow.chunks; chunk++) {
        lr_survey_block(plan, lr_flow_take(&flow, chunk), NULL, LR_BAD_INPUT);
        LR_TRY(lr_read_faults(plan));
        if (plan->found[LR_BAD_INPUT] == 0)
            continue;
        int64_t position = INT64_MAX - plan->found[LR_BAD_INPUT];
        int64_t place[2];
        place[is_tall] = position % wide.block.rows;
        place[!is_tall] = position / wide.block.rows + chunk * flow.step;
        int64_t *line = &place[!whole.block.is_row_major];
        int64_t matrix = lines > 0 ? *line / lines : -1;
        *line = lines > 0 ? *line % lines : *line;
        place[0] += first_row;
        return refuse_value(plan, name, place[is_transposed], place[!is_transposed], matrix);
    }
    return LINRAIL_OK;
}

linrail_status lr_refuse_overflow(const linrail_qr *plan, const char *name) {
    return LR_FAIL(plan->context, LINRAIL_INACCURATE, "%s overflows %s; scale the input down", name,
                   linrail_scalar_name(plan->scalar));
}

linrail_status lr_search_input(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    lr_held rows = run->a;
    for (int64_t first = 0; first < plan->m; first += rows.block.rows) {
        LR_TRY(run->source ? lr_read_source(run, first, &rows) : LINRAIL_OK);
        LR_TRY(lr_find_bad_value(plan, "a", rows, plan->options.lq, first, 0));
    }
    return LINRAIL_OK;
}

linrail_status lr_explain_faults(lr_qr_run *run) {
    LR_TRY(lr_search_input(run));
    return lr_refuse_overflow(run->plan, run->plan->options.lq ? "L" : "R");
}
