/* Q depends only on the leading square, so the rest of R is Q^H times the rest of A. A NaN in a
 * column of A shows in that product, which is checked while it is at hand. */
#include "backend/staging.h"

#include "qr/plan.h"

enum {
    CROSSING_CHUNK_BYTES = 8 << 20,
    STAGED_CHUNK_BYTES = 64 << 20,
    DIRECT_CHUNK_BYTES = 256 << 20,
    FEWEST_CHUNK_COLUMNS = 512,
    BYTES_SENT_AHEAD = 128 << 20 /* while the square is factored */
};

typedef struct streamer {
    lr_qr_run *run;
    lr_dense adjoint;
    lr_flow in;
    lr_flow out;
    bool scales; /* the columns, since their sums might overflow where R does not */
} streamer;

static lr_held rest_of(const linrail_qr *plan, lr_held whole) {
    whole.block = lr_columns_of(plan, whole.block, plan->m, plan->n - plan->m);
    return whole;
}

static linrail_status open_flows(streamer *stream) {
    const lr_qr_run *run = stream->run;
    linrail_qr *plan = run->plan;
    lr_device *device = plan->journal.choice.device;
    int64_t column_bytes = plan->m * (int64_t)linrail_scalar_size(plan->scalar);
    int64_t bytes = run->is_in_place ? STAGED_CHUNK_BYTES : DIRECT_CHUNK_BYTES;
    if (run->a.holder != device || run->r.holder != device)
        bytes = CROSSING_CHUNK_BYTES;
    stream->in = lr_plain_flow(plan, rest_of(plan, run->a), LR_QR_IN);
    stream->out = lr_plain_flow(plan, rest_of(plan, run->r), LR_QR_OUT);
    stream->in.step =
        lr_chunk_lines(plan, plan->m, lr_max(bytes, FEWEST_CHUNK_COLUMNS * column_bytes));
    stream->out.step = stream->in.step;
    stream->in.may_stay = true;
    stream->out.is_staged = run->is_in_place;
    LR_TRY(lr_flow_open(&stream->out));
    return lr_flow_open(&stream->in);
}

static linrail_status multiply_scaled(const streamer *stream, lr_dense part, lr_dense *result) {
    linrail_qr *plan = stream->run->plan;
    lr_device *device = plan->journal.choice.device;
    lr_dense both;
    LR_TRY(lr_take_block(plan, LR_QR_SIDES, plan->m, 2 * part.columns, &both));
    lr_dense scaled = lr_columns_of(plan, both, 0, part.columns);
    *result = lr_columns_of(plan, both, part.columns, part.columns);
    LR_TRY(lr_find_scales(plan, part));
    lr_copy_dense(plan, (lr_dense_copy){scaled, part, .largest = plan->largest});
    lr_qr_kernels(plan)->multiply(device,
                                  &(lr_dense_product){*result, stream->adjoint, .b = scaled});
    lr_copy_dense(plan,
                  (lr_dense_copy){*result, *result, .largest = plan->largest, .unscales = true});
    lr_survey_block(plan, *result, NULL, LR_BAD_OUTPUT);
    return LINRAIL_OK;
}

static linrail_status multiply_rest(streamer *stream, bool writes) {
    lr_qr_run *run = stream->run;
    linrail_qr *plan = run->plan;
    for (int64_t chunk = 0; chunk < stream->in.chunks; chunk++) {
        LR_TRY(lr_qr_progress(run, (double)chunk / (double)stream->in.chunks));
        lr_dense_product job = {lr_flow_room(&stream->out, chunk), stream->adjoint,
                                lr_flow_take(&stream->in, chunk),
                                .fault = plan->faults + LR_BAD_OUTPUT};
        lr_dense result = {0};
        if (stream->scales)
            LR_TRY(multiply_scaled(stream, job.b, &result));
        else
            lr_qr_kernels(plan)->multiply(plan->journal.choice.device, &job);
        if (!writes)
            continue;
        if (stream->scales)
            lr_copy_dense(plan, (lr_dense_copy){job.c, .from = result});
        lr_flow_give(&stream->out, chunk);
        run->has_written = true;
    }
    return LINRAIL_OK;
}

static linrail_status require_no_faults(lr_qr_run *run) {
    const int64_t *found = run->plan->found;
    LR_TRY(lr_read_faults(run->plan));
    return found[LR_BAD_INPUT] || found[LR_BAD_OUTPUT] ? lr_explain_faults(run) : LINRAIL_OK;
}

/* In place, all must be known to be well before the first write. The columns' largest parts are
 * themselves surveyed, as one column of doubles. */
static linrail_status check_ahead(streamer *stream) {
    linrail_qr *plan = stream->run->plan;
    lr_device *device = plan->journal.choice.device;
    double largest = 0;
    device->services->zero(device, plan->overall, sizeof largest);
    for (int64_t chunk = 0; chunk < stream->in.chunks; chunk++) {
        lr_dense part = lr_flow_take(&stream->in, chunk);
        LR_TRY(lr_find_scales(plan, part));
        lr_dense_survey job = {lr_packed(plan->largest, part.columns, 1), plan->overall,
                               plan->faults, 1, 0};
        device->dense[LINRAIL_FLOAT64]->survey(device, &job);
    }
    LR_TRY(lr_fetch(device, &largest, plan->overall, sizeof largest));
    stream->scales = largest > (lr_is_single(plan->scalar) ? 0x1p100 : 0x1p1000);
    LR_TRY(stream->scales ? multiply_rest(stream, false) : LINRAIL_OK);
    return require_no_faults(stream->run);
}

static linrail_status stream_rest(streamer *stream) {
    lr_qr_run *run = stream->run;
    linrail_qr *plan = run->plan;
    lr_flow_send_ahead(&stream->in, BYTES_SENT_AHEAD);
    LR_TRY(run->is_in_place ? check_ahead(stream) : LINRAIL_OK);
    LR_TRY(multiply_rest(stream, true));
    LR_TRY(lr_end_flows(plan->context));
    LR_TRY(lr_read_faults(plan));
    if (!plan->found[LR_BAD_INPUT] && !plan->found[LR_BAD_OUTPUT])
        return LINRAIL_OK;
    LR_TRY(lr_search_input(run));
    lr_survey_block(plan, plan->r, NULL, LR_BAD_OUTPUT);
    stream->scales = true;
    LR_TRY(multiply_rest(stream, true));
    LR_TRY(lr_end_flows(plan->context));
    return require_no_faults(run);
}

/* All memory is taken first: in place, a later want of it would lose the matrix. */
linrail_status lr_run_wide(lr_qr_run *run) {
    linrail_qr *plan = run->plan;
    int64_t m = plan->m;
    streamer stream = {.run = run};
    lr_held leading_a = {lr_columns_of(plan, run->a.block, 0, m), run->a.holder};
    lr_held leading_r = {lr_columns_of(plan, run->r.block, 0, m), run->r.holder};
    LR_TRY(lr_take_block(plan, LR_QR_MATRIX, m, m, &plan->q));
    LR_TRY(lr_take_block(plan, LR_QR_R, m, m, &plan->r));
    LR_TRY(lr_take_block(plan, LR_QR_SQUARES, m, m, &stream.adjoint));
    lr_flow last = lr_plain_flow(plan, leading_r, LR_QR_OUT);
    LR_TRY(lr_flow_open(&last));
    LR_TRY(open_flows(&stream));
    LR_TRY(lr_gather(plan, leading_a, plan->q, false));
    LR_TRY(lr_factor_block(plan, plan->q, plan->r, true));
    lr_copy_dense(plan,
                  (lr_dense_copy){stream.adjoint, lr_transposed(plan->q), .conjugates = true});
    LR_TRY(stream_rest(&stream));
    return lr_scatter(plan, plan->r, leading_r, false);
}
