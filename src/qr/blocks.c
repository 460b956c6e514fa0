/* Moving and checking blocks on a QR plan's device. */
#include "backend/staging.h"
#include "qr/plan.h"

enum {
    COPIED_CHUNK_BYTES = 16 << 20,
    CHUNKS_IN_LIMIT = 12
};

linrail_status lr_take_block(linrail_qr *plan, int buffer, int64_t rows, int64_t columns,
                             lr_dense *block) {
    lr_arena measure = {.device = plan->journal.choice.device};
    lr_arena_take(&measure, rows * columns, linrail_scalar_size(plan->scalar));
    LR_TRY(lr_buffer_reserve(&plan->buffers[buffer], measure.device, measure.bytes, "the QR plan"));
    *block = lr_packed(plan->buffers[buffer].memory, rows, columns);
    return LINRAIL_OK;
}

linrail_status lr_take_work(linrail_qr *plan, int64_t bytes, void **work) {
    lr_buffer *buffer = &plan->buffers[LR_QR_WORK];
    LR_TRY(lr_buffer_reserve(buffer, plan->journal.choice.device, bytes, "the QR plan's work"));
    *work = buffer->memory;
    return LINRAIL_OK;
}

int64_t lr_chunk_lines(const linrail_qr *plan, int64_t length, int64_t bytes) {
    bytes = lr_min(bytes, lr_device_account(plan->journal.choice.device)->limit / CHUNKS_IN_LIMIT);
    return lr_max(1, bytes / (length * (int64_t)linrail_scalar_size(plan->scalar)));
}

lr_flow lr_plain_flow(linrail_qr *plan, lr_held whole, int buffer) {
    bool is_there = whole.holder == plan->journal.choice.device && whole.block.pitch <= INT32_MAX;
    return (lr_flow){.device = plan->journal.choice.device,
                     .scalar = plan->scalar,
                     .whole = whole,
                     .step = is_there ? whole.block.columns
                                      : lr_chunk_lines(plan, whole.block.rows, COPIED_CHUNK_BYTES),
                     .buffer = &plan->buffers[buffer]};
}

/* A matrix is cut across its longer side, so that the pieces of its lines stay long. */
static lr_flow copying_flow(linrail_qr *plan, lr_held whole, int buffer) {
    bool is_tall = whole.block.rows > whole.block.columns;
    lr_held turned = {lr_transposed(whole.block), whole.holder};
    lr_flow flow = lr_plain_flow(plan, is_tall ? turned : whole, buffer);
    flow.whole = whole;
    flow.by_rows = is_tall;
    return flow;
}

static lr_dense matching_part(const linrail_qr *plan, const lr_flow *flow, int64_t chunk,
                              lr_dense own, lr_dense like) {
    int64_t first = chunk * flow->step;
    return flow->by_rows ? lr_rows_from(plan, own, first, like.rows)
                         : lr_columns_of(plan, own, first, like.columns);
}

linrail_status lr_gather(linrail_qr *plan, lr_held from, lr_dense to, bool conjugates) {
    lr_flow flow = copying_flow(plan, from, LR_QR_OTHER);
    LR_TRY(lr_flow_open(&flow));
    for (int64_t chunk = 0; chunk < flow.chunks; chunk++) {
        lr_dense part = lr_flow_take(&flow, chunk);
        lr_copy_dense(plan, (lr_dense_copy){matching_part(plan, &flow, chunk, to, part), part,
                                            .conjugates = conjugates});
    }
    return LINRAIL_OK;
}

/* Rows beyond `from` are copies of none of its rows, and so zeros. */
linrail_status lr_scatter(linrail_qr *plan, lr_dense from, lr_held to, bool conjugates) {
    lr_flow flow = copying_flow(plan, to, LR_QR_OUT);
    LR_TRY(lr_flow_open(&flow));
    for (int64_t chunk = 0; chunk < flow.chunks; chunk++) {
        lr_dense room = lr_flow_room(&flow, chunk);
        int64_t first = lr_min(from.rows, chunk * flow.step);
        lr_dense part = flow.by_rows
                            ? lr_rows_from(plan, from, first, lr_min(room.rows, from.rows - first))
                            : matching_part(plan, &flow, chunk, from, room);
        lr_copy_dense(plan, (lr_dense_copy){room, part, .conjugates = conjugates});
        lr_flow_give(&flow, chunk);
    }
    return LINRAIL_OK;
}

void lr_survey_block(linrail_qr *plan, lr_dense block, double *largest, int fault) {
    lr_dense_survey job = {block, largest, plan->faults + fault, INT64_MAX, block.rows};
    lr_qr_kernels(plan)->survey(plan->journal.choice.device, &job);
}

void lr_zero_block(const linrail_qr *plan, lr_dense without_gaps) {
    lr_device *device = plan->journal.choice.device;
    size_t count = (size_t)(without_gaps.rows * without_gaps.columns);
    device->services->zero(device, without_gaps.values, count * linrail_scalar_size(plan->scalar));
}

linrail_status lr_find_scales(linrail_qr *plan, lr_dense block) {
    lr_device *device = plan->journal.choice.device;
    lr_buffer *scales = &plan->buffers[LR_QR_SCALES];
    int64_t bytes = block.columns * (int64_t)sizeof(double);
    LR_TRY(lr_buffer_reserve(scales, device, bytes, "the columns' scales"));
    plan->largest = (double *)scales->memory;
    device->services->zero(device, plan->largest, (size_t)bytes);
    lr_survey_block(plan, block, plan->largest, LR_BAD_INPUT);
    return LINRAIL_OK;
}

void lr_clear_faults(linrail_qr *plan) {
    lr_device *device = plan->journal.choice.device;
    device->services->zero(device, plan->faults, sizeof plan->found);
}

linrail_status lr_read_faults(linrail_qr *plan) {
    return lr_fetch(plan->journal.choice.device, plan->found, plan->faults, sizeof plan->found);
}

linrail_status lr_qr_progress(const lr_qr_run *run, double fraction) {
    if (run->is_in_place && run->has_written)
        return LINRAIL_OK;
    return lr_progress(run->plan->context, "factor", fraction);
}
