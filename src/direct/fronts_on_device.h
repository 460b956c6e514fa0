/* A scheduled tree of fronts on one device: its arrays there, and the running of its tasks. */
#ifndef LR_DIRECT_FRONTS_ON_DEVICE_H
#define LR_DIRECT_FRONTS_ON_DEVICE_H

#include "backend/devices.h"
#include "direct/schedule.h"

static inline int lr_update_halves(int32_t kind) {
    return kind == LR_LU ? 2 : 1;
}

static inline int lr_panel_halves(int32_t kind, const lr_front_shape *shape) {
    return kind == LR_CHOLESKY || kind == LR_LU ? lr_update_halves(kind) : shape->ldl_halves;
}

/* Each points `factors` to arrays as the arena's device sees them. */
void lr_share_tree(const lr_front_tree *tree, lr_arena *arena, lr_factors *factors);
void lr_share_schedule(const lr_schedule *schedule, lr_arena *arena, lr_factors *factors);

/* Takes what the kernels work in, for factors whose kind and counts are set: the panels and
 * updates, the workers' scratch, links, counters, and private data for `steps` steps. */
void lr_lay_out_fronts(const lr_front_shape *shape, linrail_scalar scalar, int64_t link_count,
                       int64_t steps, lr_arena *arena, lr_factors *factors);

/* The host runs ahead of the device, and waits for it only to report progress now and then. */
typedef struct lr_pace {
    lr_device *device;
    double total_flops;
    double flops_between_reports;
    double started;
    double reported;
} lr_pace;

/* Notes work that was just started. Fails if the call is cancelled, or has failed. */
linrail_status lr_keep_pace(lr_pace *pace, double flops);

/* Begins a factorization and starts all its slices. */
linrail_status lr_run_slices(lr_pace *pace, const lr_direct_kernels *kernels,
                             const lr_factors *factors, const lr_slice *slices, int64_t count);

#endif
