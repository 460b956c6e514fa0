/* The caller's lists of neighbors. */
#include "knn/search.h"

#include <inttypes.h>

#include "backend/flow.h"

linrail_status lr_import_neighbors(linrail_context *context, const linrail_neighbors *view,
                                   linrail_neighbors *ours, lr_device **holder) {
    const char *name = "neighbors";
    if (!view)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "neighbors is NULL");
    LR_TRY(lr_import_struct(context, name, view, ours, sizeof *ours));
    LR_TRY(lr_check_range(context, name, "rows", ours->rows, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "k", ours->k, INT32_MAX - 1));
    LR_TRY(lr_check_range(context, name, "memory", ours->memory, LINRAIL_MEMORY_DEVICE));
    LR_TRY(lr_check_range(context, name, "reserved", ours->reserved, 0));
    if (!ours->indices && ours->rows * ours->k > 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "neighbors.indices is NULL");
    LR_TRY(
        lr_device_holding(context, "neighbors.distances", ours->distances, ours->memory, holder));
    return lr_device_holding(context, "neighbors.indices", ours->indices, ours->memory, holder);
}

static linrail_status deliver(lr_device *device, const lr_neighbors *found, lr_device *holder,
                              const linrail_neighbors *to) {
    int64_t count = found->rows * found->k;
    lr_begin_flows(device->context);
    LR_TRY(lr_transfer_bytes(holder, to->indices, device, found->indices, count * 4));
    if (to->distances)
        LR_TRY(lr_transfer_bytes(holder, to->distances, device, found->distances, count * 8));
    return lr_synchronize(holder);
}

linrail_status lr_download_neighbors(lr_journal *journal, const lr_neighbors *found,
                                     const linrail_neighbors *view) {
    linrail_neighbors ours;
    lr_device *holder = NULL;
    LR_TRY(lr_import_neighbors(journal->context, view, &ours, &holder));
    if (ours.rows != found->rows || ours.k != found->k)
        return LR_FAIL(journal->context, LINRAIL_INVALID_INPUT,
                       "neighbors is %" PRId64 " x %" PRId64 ", and must be %" PRId64 " x %" PRId64,
                       ours.rows, ours.k, found->rows, found->k);
    linrail_stage stage = lr_journal_begin(journal, "download");
    return lr_journal_add(journal, stage, deliver(journal->choice.device, found, holder, &ours));
}
