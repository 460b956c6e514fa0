#include "slab/output.h"

#include <inttypes.h>

#include "backend/store.h"
#include "sparse/view.h"

linrail_status lr_import_output(linrail_context *context, const char *name,
                                const linrail_dense *view, int64_t rows, int64_t columns,
                                lr_held *output) {
    linrail_dense ours;
    LR_TRY(lr_import_dense(context, name, view, &ours));
    if (ours.scalar != LINRAIL_FLOAT64 || ours.rows != rows || ours.columns != columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s is %" PRId64 " x %" PRId64 " of %s, and must be %" PRId64 " x %" PRId64
                       " of float64",
                       name, ours.rows, ours.columns, linrail_scalar_name(ours.scalar), rows,
                       columns);
    return lr_hold_view(context, name, &ours, output);
}

static void copy_block(lr_device *device, lr_dense to, lr_dense from) {
    device->dense[LINRAIL_FLOAT64]->copy(device, &(lr_dense_copy){.to = to, .from = from});
}

/* The matrix is first given the output's layout, without gaps, unless it has that. */
static linrail_status deliver_across(lr_store *store, lr_dense from, const lr_held *output) {
    const lr_dense *to = &output->block;
    lr_dense packed = *to;
    packed.pitch = lr_line_length(to);
    packed.values = from.values;
    if (from.is_row_major != to->is_row_major || from.pitch != packed.pitch) {
        packed.values = LR_STORED(store, double, from.rows *from.columns);
        LR_TRY(lr_store_check(store));
        copy_block(store->device, packed, from);
    }
    int64_t line_bytes = packed.pitch * (int64_t)sizeof(double);
    lr_lines_copy copy = {to->values, packed.values, to->pitch * (int64_t)sizeof(double),
                          line_bytes, lr_lines(to),  line_bytes};
    lr_begin_flows(store->device->context);
    LR_TRY(lr_transfer(output->holder, store->device, copy));
    return lr_synchronize(output->holder);
}

linrail_status lr_deliver(lr_device *device, lr_dense from, const lr_held *output) {
    if (from.rows == 0)
        return LINRAIL_OK;
    if (output->holder == device) {
        copy_block(device, output->block, from);
        return lr_synchronize(device);
    }
    lr_store store = {.device = device};
    linrail_status status = deliver_across(&store, from, output);
    lr_store_release(&store);
    return status;
}

linrail_status lr_check_sparse_output(linrail_context *context, const char *name,
                                      linrail_sparse *matrix) {
    const linrail_sparse empty = {0};
    if (lr_export_struct(matrix, &empty, sizeof empty))
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s is NULL or has no struct_size", name);
}

linrail_status lr_fetch_slab(lr_device *device, const lr_slab *slab, const lr_slab *to) {
    lr_device *cpu = lr_cpu(device->context);
    LR_TRY(lr_transfer_bytes(cpu, to->starts, device, slab->starts, 8 * (slab->rows + 1)));
    LR_TRY(lr_transfer_bytes(cpu, to->indices, device, slab->indices, 4 * slab->entries));
    return lr_transfer_bytes(cpu, to->values, device, slab->values, 8 * slab->entries);
}

linrail_status lr_deliver_sparse(lr_device *device, const lr_slab *slab, linrail_sparse *matrix) {
    linrail_context *context = device->context;
    lr_slab copy = {.starts = lr_allocate(context, slab->rows + 1, sizeof(int64_t)),
                    .indices = lr_allocate(context, slab->entries, sizeof(int32_t)),
                    .values = lr_allocate(context, slab->entries, sizeof(double))};
    linrail_sparse ours = {.rows = slab->rows,
                           .columns = slab->columns,
                           .offsets = copy.starts,
                           .indices = copy.indices,
                           .values = copy.values,
                           .offset_type = LINRAIL_INDEX64};
    bool has_arrays = copy.starts && copy.indices && copy.values;
    linrail_status status = has_arrays ? lr_fetch_slab(device, slab, &copy) : LINRAIL_OUT_OF_MEMORY;
    if (status == LINRAIL_OK)
        lr_export_struct(matrix, &ours, sizeof ours);
    else
        linrail_sparse_free(context, &ours);
    return status;
}
