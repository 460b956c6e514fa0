/* Passes over a tall matrix's rows, from a view or from a source. */
#include <inttypes.h>

#include "qr/plan.h"

enum {
    CROSSING_CHUNK_BYTES = 32 << 20, /* small enough for the copies to hide the arithmetic */
    CPU_CHUNK_BYTES = 64 << 20,
    GPU_CHUNK_BYTES = 512 << 20
};

/* A chunk has at least as many rows as R, which each step must pass over too. */
int64_t lr_row_step(const lr_qr_run *run) {
    const linrail_qr *plan = run->plan;
    const lr_device *device = plan->journal.choice.device;
    int64_t bytes = device->is_host ? CPU_CHUNK_BYTES : GPU_CHUNK_BYTES;
    if (run->a.holder != device)
        bytes = CROSSING_CHUNK_BYTES;
    return lr_min(plan->m, lr_max(plan->n, lr_chunk_lines(plan, plan->n, bytes)));
}

/* The rows before must have left the caller's memory. */
linrail_status lr_read_source(const lr_qr_run *run, int64_t first, lr_held *rows) {
    const linrail_qr *plan = run->plan;
    linrail_context *context = plan->context;
    linrail_chunk chunk = {.struct_size = sizeof chunk};
    LR_TRY(lr_end_flows(context));
    int refusal = run->source->read(run->source->data, first, &chunk);
    /* Anew, after any call that the source made. */
    LR_TRY(lr_enter_call(context, plan->journal.choice.device));
    if (refusal)
        return LR_FAIL(context, LINRAIL_IO_ERROR, "the source returned %d at row %" PRId64, refusal,
                       first);
    if (chunk.sparse)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "the source's chunk is sparse, and QR takes only dense ones");
    LR_TRY(lr_import_held(plan, "the source's chunk", chunk.dense, -1, plan->n, rows));
    lr_begin_flows(context);
    if (rows->block.rows > 0 && rows->block.rows <= plan->m - first)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "the source gave %" PRId64 " rows at row %" PRId64 ", but the plan has %" PRId64,
                   rows->block.rows, first, plan->m);
}

static linrail_status open_rows(lr_qr_run *run, lr_held rows) {
    run->rows = lr_plain_flow(run->plan, rows, LR_QR_IN);
    run->rows.by_rows = true;
    run->rows.step = lr_row_step(run);
    run->rows.may_stay = !run->source && run->plan->result.method == LINRAIL_QR_CHOLESKY;
    return lr_flow_open(&run->rows);
}

static linrail_status visit_flow(lr_qr_run *run, int64_t first, lr_rows_visitor *visit,
                                 void *data) {
    for (int64_t chunk = 0; chunk < run->rows.chunks; chunk++, first += run->rows.step) {
        LR_TRY(lr_qr_progress(run, (double)first / (double)run->plan->m));
        LR_TRY(visit(run, lr_flow_take(&run->rows, chunk), first, data));
    }
    return LINRAIL_OK;
}

linrail_status lr_visit_rows(lr_qr_run *run, lr_rows_visitor *visit, void *data) {
    if (!run->source) {
        LR_TRY(run->rows.device ? LINRAIL_OK : open_rows(run, run->a));
        return visit_flow(run, 0, visit, data);
    }
    lr_held rows = {0};
    for (int64_t first = 0; first < run->plan->m; first += rows.block.rows) {
        LR_TRY(lr_read_source(run, first, &rows));
        LR_TRY(open_rows(run, rows));
        LR_TRY(visit_flow(run, first, visit, data));
    }
    return LINRAIL_OK;
}
