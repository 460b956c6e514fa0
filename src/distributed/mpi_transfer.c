/* Arrays on their way between the ranks' blocks and rank 0. */
#include "backend/staging.h"
#include "distributed/mpi_plan.h"

enum {
    PART_TAG = 32000,
    PIECE_BYTES = 1 << 30 /* MPI counts in ints */
};

static int64_t bytes_of(const lr_row_block *block, const lr_spread_array *array) {
    return array->size * (array->is_by_entry ? block->entries : block->rows);
}

static char *part_of(const linrail_mpi_direct *plan, const lr_row_block *block,
                     const lr_spread_array *array) {
    if (!lr_is_root(plan))
        return array->part;
    return (char *)array->whole +
           array->size * (array->is_by_entry ? block->first_entry : block->first_row);
}

void *lr_own_part(const linrail_mpi_direct *plan, const lr_spread_array *array) {
    return part_of(plan, lr_own_block(plan), array);
}

int64_t lr_own_bytes(const linrail_mpi_direct *plan, const lr_spread_array *array) {
    return bytes_of(lr_own_block(plan), array);
}

/* Moves the piece at `start` of each part that this rank deals in; false if there was none. */
static bool move_pieces(linrail_mpi_direct *plan, const lr_spread_array *array, int64_t start,
                        bool sends) {
    lr_team *team = &plan->team;
    int first = lr_is_root(plan) ? 1 : team->rank;
    int end = lr_is_root(plan) ? team->size : team->rank + 1;
    int count = 0;
    for (int owner = first; owner < end; owner++) {
        const lr_row_block *block = &plan->blocks[owner];
        int64_t bytes = lr_min(bytes_of(block, array) - start, PIECE_BYTES);
        if (bytes <= 0)
            continue;
        char *piece = part_of(plan, block, array) + start;
        int peer = lr_is_root(plan) ? owner : 0;
        MPI_Request *request = &plan->transfers[count++];
        if (sends)
            MPI_Isend(piece, (int)bytes, MPI_BYTE, peer, PART_TAG, team->communicator, request);
        else
            MPI_Irecv(piece, (int)bytes, MPI_BYTE, peer, PART_TAG, team->communicator, request);
        team->bytes_sent += sends ? bytes : 0;
    }
    MPI_Waitall(count, plan->transfers, MPI_STATUSES_IGNORE);
    return count > 0;
}

static void move_parts(linrail_mpi_direct *plan, const lr_spread_array *array, bool sends) {
    int64_t start = 0;
    while (move_pieces(plan, array, start, sends))
        start += PIECE_BYTES;
}

void lr_gather_parts(linrail_mpi_direct *plan, const lr_spread_array *array) {
    move_parts(plan, array, !lr_is_root(plan));
}

void lr_scatter_parts(linrail_mpi_direct *plan, const lr_spread_array *array) {
    move_parts(plan, array, lr_is_root(plan));
}

linrail_status lr_stage_values(linrail_mpi_direct *plan, const void *values, linrail_memory memory,
                               lr_spread_array *array) {
    linrail_context *context = plan->team.context;
    lr_device *host = lr_cpu(context);
    array->is_by_entry = true;
    array->size = (int64_t)linrail_scalar_size(plan->whole.scalar);
    array->part = (void *)values;
    if (lr_is_root(plan) && !array->whole) {
        LR_TRY(lr_buffer_reserve(&plan->values, host, bytes_of(&plan->whole, array),
                                 "gathering the matrix's values"));
        array->whole = plan->values.memory;
    }
    int64_t bytes = lr_own_bytes(plan, array);
    if (bytes == 0)
        return LINRAIL_OK;
    lr_device *holder = NULL;
    lr_pattern pattern = {.stored_entries = lr_own_block(plan)->entries};
    LR_TRY(lr_values_holder(context, &pattern, values, memory, &holder));
    if (!lr_is_root(plan) && holder == host)
        return LINRAIL_OK;
    if (!lr_is_root(plan)) {
        LR_TRY(lr_buffer_reserve(&plan->values, host, bytes, "sending the matrix's values"));
        array->part = plan->values.memory;
    }
    return lr_fetch(holder, lr_own_part(plan, array), values, bytes);
}
