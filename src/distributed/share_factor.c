/* A distributed factorization: the values go out, each rank factors its pieces and then its bands
 * level by level, and the pivots come back. */
#include "backend/staging.h"
#include "distributed/factoring.h"

static void clear_findings(const lr_share *share) {
    lr_device *device = share->device;
    device->services->zero(device, share->factors.failure_mark, sizeof(int32_t));
    device->services->zero(device, share->factors.perturbed_count, sizeof(int32_t));
}

static void factor_pieces(lr_factoring *work) {
    const lr_share *share = work->share;
    const lr_schedule *schedule = &share->schedule;
    lr_keep_watch(work, 0);
    if (share->tree.front_count > 0 && !work->is_halted)
        share->kernels->begin(share->device, &share->factors);
    for (int64_t index = 0; index < schedule->slice_count && !work->is_halted; index++) {
        const lr_slice *slice = &schedule->slices[index];
        if (slice->is_subtrees)
            share->kernels->factor_subtrees(share->device, &share->factors, slice->first,
                                            slice->end);
        else
            share->kernels->factor_tiles(share->device, &share->factors, slice->first, slice->end);
        lr_keep_watch(work, slice->flops);
    }
}

static void reduce_finding(const lr_share *share, int32_t *finding, MPI_Op operation) {
    int32_t value = 0;
    lr_device *host = lr_cpu(share->team->context);
    lr_copy(host, &value, share->device, finding, sizeof value);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT32_T, operation, share->team->communicator);
    lr_copy(share->device, finding, host, &value, sizeof value);
}

static void gather_findings(lr_share *share) {
    const lr_factors *factors = &share->factors;
    reduce_finding(share, factors->failure_mark, MPI_MAX);
    reduce_finding(share, factors->perturbed_count, MPI_SUM);
    lr_gather_steps(share, factors->diagonal, sizeof(double));
    if (share->brief.kind != LR_CHOLESKY)
        lr_gather_steps(share, factors->half_turns, sizeof(double));
}

linrail_status lr_factor_share(lr_share *share) {
    lr_factoring work = {.share = share,
                         .pace = {.device = share->device,
                                  .total_flops = fmax(1, share->flops),
                                  .flops_between_reports = share->brief.slice_flops}};
    lr_spread_values(share);
    clear_findings(share);
    factor_pieces(&work);
    for (int32_t level = share->mapping.sizes.levels - 1; level >= 0; level--) {
        lr_assemble_level(&work, level);
        lr_eliminate_level(&work, level);
    }
    lr_end_watch(&work);
    gather_findings(share);
    LR_TRY(lr_team_agree(share->team, lr_synchronize(share->device)));
    share->team->factor_flops +=
        share->flops * lr_flop_weight(share->brief.scalar) * lr_update_halves(share->brief.kind);
    return LINRAIL_OK;
}
