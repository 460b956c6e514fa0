/* Many matrices of one shape. Side by side they are one wide block, or in row-major one tall one.
 */
#include "qr/plan.h"

enum {
    CROSSING_CHUNK_BYTES = 16 << 20,
    DIRECT_CHUNK_BYTES = 1 << 30
};

typedef struct batch {
    lr_qr_run run; /* with the first matrices */
    lr_held q;
    int64_t count;
} batch;

/* The matrices [first, first + count) as one block. */
static lr_held matrices_of(const linrail_qr *plan, lr_held one, int64_t first, int64_t count) {
    int64_t lines = lr_lines(&one.block);
    one.block = one.block.is_row_major
                    ? lr_rows_from(plan, one.block, first * lines, count * lines)
                    : lr_columns_of(plan, one.block, first * lines, count * lines);
    return one;
}

static linrail_status open_flow(const batch *all, lr_held one, int buffer, int64_t step,
                                lr_flow *flow) {
    linrail_qr *plan = all->run.plan;
    *flow = lr_plain_flow(plan, matrices_of(plan, one, 0, all->count), buffer);
    flow->by_rows = one.block.is_row_major;
    flow->step = step * lr_lines(&one.block);
    return lr_flow_open(flow);
}

static lr_dense first_in(lr_dense chunk, const lr_held *one) {
    chunk.rows = one->block.rows;
    chunk.columns = one->block.columns;
    return chunk;
}

static linrail_status factor_together(batch *all, lr_batch_job job, bool writes) {
    lr_qr_run *run = &all->run;
    linrail_qr *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    bool crosses = run->a.holder != device || run->r.holder != device ||
                   (run->wants_q && all->q.holder != device);
    int64_t step = lr_chunk_lines(plan, plan->m * plan->n,
                                  crosses ? CROSSING_CHUNK_BYTES : DIRECT_CHUNK_BYTES);
    lr_flow a;
    lr_flow r;
    lr_flow q = {0};
    LR_TRY(open_flow(all, run->a, LR_QR_IN, step, &a));
    LR_TRY(open_flow(all, run->r, LR_QR_OUT, step, &r));
    LR_TRY(run->wants_q ? open_flow(all, all->q, LR_QR_OTHER, step, &q) : LINRAIL_OK);
    for (int64_t chunk = 0; chunk < a.chunks; chunk++) {
        LR_TRY(lr_qr_progress(run, (double)chunk / (double)a.chunks));
        job.count = lr_min(step, all->count - chunk * step);
        job.a = first_in(lr_flow_take(&a, chunk), &run->a);
        job.r = first_in(lr_flow_room(&r, chunk), &run->r);
        job.r.values = writes ? job.r.values : NULL;
        job.q = writes && run->wants_q ? first_in(lr_flow_room(&q, chunk), &all->q) : (lr_dense){0};
        lr_qr_kernels(plan)->factor_batch(device, &job);
        if (writes)
            lr_flow_give(&r, chunk);
        if (job.q.values)
            lr_flow_give(&q, chunk);
        run->has_written = writes;
    }
    return LINRAIL_OK;
}

static linrail_status factor_singly(batch *all, bool writes) {
    linrail_qr *plan = all->run.plan;
    LR_TRY(lr_take_block(plan, LR_QR_R, plan->k, plan->n, &plan->r));
    for (int64_t matrix = 0; matrix < all->count; matrix++) {
        lr_qr_run one = all->run;
        one.a = matrices_of(plan, one.a, matrix, 1);
        LR_TRY(lr_qr_progress(&one, (double)matrix / (double)all->count));
        LR_TRY(lr_run_householder(&one));
        if (writes && one.wants_q)
            LR_TRY(lr_scatter(plan, plan->q, matrices_of(plan, all->q, matrix, 1), false));
        if (writes)
            LR_TRY(lr_scatter(plan, plan->r, matrices_of(plan, one.r, matrix, 1), false));
        all->run.has_written = writes;
    }
    return LINRAIL_OK;
}

static linrail_status run_pass(batch *all, bool writes) {
    const lr_qr_run *run = &all->run;
    linrail_qr *plan = run->plan;
    lr_batch_job job = {
        all->count, run->a.block, run->r.block, all->q.block, plan->faults + LR_BAD_OUTPUT, NULL};
    int64_t bytes = lr_qr_kernels(plan)->batch_bytes(plan->journal.choice.device, &job);
    plan->result.method = bytes < 0 ? LINRAIL_QR_HOUSEHOLDER : LINRAIL_QR_BATCHED;
    LR_TRY(lr_take_work(plan, bytes, &job.work));
    LR_TRY(bytes < 0 ? factor_singly(all, writes) : factor_together(all, job, writes));
    LR_TRY(lr_end_flows(plan->context));
    LR_TRY(lr_read_faults(plan));
    if (!plan->found[LR_BAD_INPUT] && !plan->found[LR_BAD_OUTPUT])
        return LINRAIL_OK;
    LR_TRY(lr_find_bad_value(plan, "a", matrices_of(plan, run->a, 0, all->count), plan->options.lq,
                             0, lr_lines(&run->a.block)));
    return lr_refuse_overflow(plan, plan->options.lq ? "an L" : "an R");
}

/* In place, a first pass that writes nothing shows that all will be well. */
static linrail_status run_passes(batch *all) {
    LR_TRY(all->run.is_in_place ? run_pass(all, false) : LINRAIL_OK);
    return run_pass(all, true);
}

static linrail_status check_overlaps(batch *all) {
    lr_qr_run *run = &all->run;
    const linrail_qr *plan = run->plan;
    lr_held a = matrices_of(plan, run->a, 0, all->count);
    lr_held r = matrices_of(plan, run->r, 0, all->count);
    bool keep_step = lr_lines(&a.block) == lr_lines(&r.block) && a.block.pitch == r.block.pitch;
    LR_TRY(lr_check_overlap(plan, &a, &r, keep_step || all->count == 1, &run->is_in_place));
    if (!run->wants_q)
        return LINRAIL_OK;
    lr_held q = matrices_of(plan, all->q, 0, all->count);
    bool is_one = false;
    LR_TRY(lr_check_overlap(plan, &a, &q, false, &is_one));
    return lr_check_overlap(plan, &r, &q, false, &is_one);
}

static linrail_status factor_batch(linrail_qr *plan, int64_t count, const linrail_dense *a,
                                   const linrail_dense *r, const linrail_dense *q) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->options.keep_q)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "a batch writes its Q rather than keep it; use a plan without keep_q");
    batch all = {.run = {.plan = plan, .wants_q = q != NULL}, .count = count};
    linrail_stage stage;
    LR_TRY(lr_check_range(plan->context, "batch", "count", count, INT32_MAX - 1));
    LR_TRY(lr_import_factor(plan, "a", a, plan->m, plan->n, &all.run.a));
    LR_TRY(lr_import_r(plan, r, &all.run.r));
    LR_TRY(q ? lr_import_factor(plan, "q", q, plan->m, plan->k, &all.q) : LINRAIL_OK);
    bool is_empty = count == 0 || plan->k == 0;
    LR_TRY(is_empty ? LINRAIL_OK : check_overlaps(&all));
    plan->result.method = LINRAIL_QR_BATCHED;
    LR_TRY(lr_begin_factoring(&all.run, count, &stage));
    return lr_end_stage(plan, stage, is_empty ? LINRAIL_OK : run_passes(&all));
}

linrail_status linrail_qr_factor_batch(linrail_qr *plan, int64_t count, const linrail_dense *a,
                                       const linrail_dense *r, const linrail_dense *q) {
    return LR_PLAN_CALL(plan, factor_batch(plan, count, a, r, q));
}
