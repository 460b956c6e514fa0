#include "backend/flow.h"

#include "backend/staging.h"

static lr_dense chunk_of(const lr_flow *flow, int64_t chunk) {
    lr_dense whole = flow->whole.block;
    int64_t first = chunk * flow->step;
    if (flow->by_rows)
        return lr_part_of(whole, flow->scalar, first, lr_min(flow->step, whole.rows - first), 0,
                          whole.columns);
    return lr_part_of(whole, flow->scalar, 0, whole.rows, first,
                      lr_min(flow->step, whole.columns - first));
}

static int64_t place_bytes(const lr_flow *flow) {
    lr_dense first = chunk_of(flow, 0);
    return lr_round_up(first.rows * first.columns * (int64_t)linrail_scalar_size(flow->scalar),
                       256);
}

static lr_device *gpu_of(const lr_flow *flow) {
    return &flow->device->context->devices->gpu;
}

static bool crosses(const lr_flow *flow) {
    return flow->whole.holder != flow->device;
}

static bool stays(const lr_flow *flow) {
    return flow->places == flow->chunks;
}

static void follow(const lr_flow *flow, lr_lane lane, lr_lane leader) {
    gpu_of(flow)->services->follow(gpu_of(flow), lane, leader);
}

linrail_status lr_flow_open(lr_flow *flow) {
    const lr_dense *whole = &flow->whole.block;
    flow->chunks = lr_divide_up(flow->by_rows ? whole->rows : whole->columns, flow->step);
    flow->sent = 0;
    flow->places = 0;
    if (flow->chunks == 0 || !(crosses(flow) || flow->is_staged || whole->pitch > INT32_MAX))
        return LINRAIL_OK;
    lr_account *account = lr_device_account(flow->device);
    int64_t all = flow->chunks * place_bytes(flow);
    bool fits = all <= flow->buffer->bytes || (2 * all <= lr_account_room(account));
    flow->places = flow->may_stay && fits && crosses(flow) ? flow->chunks : lr_min(2, flow->chunks);
    LR_TRY(crosses(flow) ? lr_courier_open(gpu_of(flow)) : LINRAIL_OK);
    /* An earlier flow's chunks may still be on their way into the buffer, or out of it. */
    if (flow->places * place_bytes(flow) > flow->buffer->bytes)
        LR_TRY(lr_end_flows(flow->device->context));
    if (crosses(flow) && flow->buffer->memory) {
        follow(flow, LR_UP_LANE, LR_WORK_LANE);
        follow(flow, LR_WORK_LANE, LR_DOWN_LANE);
    }
    return lr_buffer_reserve(flow->buffer, flow->device, flow->places * place_bytes(flow),
                             "the matrix's chunks");
}

static lr_dense place_of(const lr_flow *flow, int64_t chunk, int64_t turn) {
    lr_dense place = chunk_of(flow, chunk);
    place.values = flow->buffer->memory + turn % flow->places * place_bytes(flow);
    place.pitch = lr_line_length(&place);
    return place;
}

/* Between two blocks of one layout. A copy to the host is complete only once it is collected. */
static void move(const lr_flow *flow, lr_device *target, lr_dense to, lr_dense from) {
    int64_t size = (int64_t)linrail_scalar_size(flow->scalar);
    lr_lines_copy copy = {to.values,         from.values,   to.pitch * size,
                          from.pitch * size, lr_lines(&to), lr_line_length(&to) * size};
    if (!crosses(flow))
        target->dense[flow->scalar]->copy(target, &(lr_dense_copy){.to = to, .from = from});
    else if (target->is_host)
        lr_request(gpu_of(flow), copy);
    else
        lr_send(target, copy);
}

static void send_next(lr_flow *flow, int64_t chunk) {
    move(flow, flow->device, place_of(flow, chunk, flow->sent++), chunk_of(flow, chunk));
}

void lr_flow_send_ahead(lr_flow *flow, int64_t bytes) {
    if (flow->places == 0 || !stays(flow) || flow->device->is_host)
        return;
    while (flow->sent < lr_min(flow->chunks, bytes / place_bytes(flow)))
        send_next(flow, flow->sent);
}

/* With two places, the next upload goes where the chunk before this one lies, and so waits for the
 * work that has been queued by now. */
lr_dense lr_flow_take(lr_flow *flow, int64_t chunk) {
    if (flow->places == 0)
        return chunk_of(flow, chunk);
    if (!stays(flow) || chunk == flow->sent)
        send_next(flow, chunk);
    if (crosses(flow) && flow->device->is_host) {
        lr_collect(gpu_of(flow));
    } else if (crosses(flow)) {
        if (!stays(flow))
            follow(flow, LR_UP_LANE, LR_WORK_LANE);
        follow(flow, LR_WORK_LANE, LR_UP_LANE);
    }
    return place_of(flow, chunk, stays(flow) ? chunk : flow->sent - 1);
}

lr_dense lr_flow_room(const lr_flow *flow, int64_t chunk) {
    return flow->places == 0 ? chunk_of(flow, chunk) : place_of(flow, chunk, chunk);
}

/* The next chunk is written where the one before this lies, so the work waits for that download. */
void lr_flow_give(lr_flow *flow, int64_t chunk) {
    if (flow->places == 0)
        return;
    if (crosses(flow) && !flow->device->is_host) {
        follow(flow, LR_WORK_LANE, LR_DOWN_LANE);
        follow(flow, LR_DOWN_LANE, LR_WORK_LANE);
    }
    move(flow, flow->whole.holder, chunk_of(flow, chunk), place_of(flow, chunk, chunk));
}

void lr_begin_flows(linrail_context *context) {
    lr_device *gpu = &context->devices->gpu;
    if (!lr_gpu_is_usable(context))
        return;
    gpu->services->follow(gpu, LR_UP_LANE, LR_WORK_LANE);
    gpu->services->follow(gpu, LR_DOWN_LANE, LR_WORK_LANE);
}

linrail_status lr_end_flows(linrail_context *context) {
    return lr_gpu_is_usable(context) ? lr_collect(&context->devices->gpu) : lr_failure(context);
}

linrail_status lr_transfer(lr_device *target, lr_device *source, lr_lines_copy copy) {
    if (copy.lines * copy.line_bytes == 0)
        return LINRAIL_OK;
    if (target == source) {
        lr_copy(target, copy.to, source, copy.from, copy.line_bytes);
        return LINRAIL_OK;
    }
    lr_device *gpu = target->is_host ? source : target;
    LR_TRY(lr_courier_open(gpu));
    if (target->is_host) {
        gpu->services->follow(gpu, LR_DOWN_LANE, LR_WORK_LANE);
        lr_request(gpu, copy);
        return lr_collect(gpu);
    }
    lr_send(gpu, copy);
    gpu->services->follow(gpu, LR_WORK_LANE, LR_UP_LANE);
    return LINRAIL_OK;
}

linrail_status lr_transfer_bytes(lr_device *target, void *to, lr_device *source, const void *from,
                                 int64_t bytes) {
    return lr_transfer(target, source, (lr_lines_copy){to, from, bytes, bytes, 1, bytes});
}
