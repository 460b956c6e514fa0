/* Analysis: the blocks are checked where they lie, and rank 0 holds their union while it orders. */
#include "distributed/mpi_plan.h"
#include "sparse/view.h"

enum {
    ORDER_PIECE = 4096
};

/* The whole matrix as CSR with 64-bit offsets and 32-bit columns, in the caller's base. */
typedef struct gathering {
    linrail_mpi_direct *plan;
    lr_pool pool;
    linrail_sparse block;
    lr_spread_array offsets;
    lr_spread_array indices;
    lr_spread_array values;
    int32_t *permutation;
} gathering;

static linrail_status check_block(gathering *work) {
    if (work->block.rows == 0)
        return LINRAIL_OK;
    if (work->block.format != LINRAIL_CSR)
        return LR_FAIL(work->pool.context, LINRAIL_INVALID_INPUT,
                       "a block of rows must be CSR; only a whole matrix on rank 0 may be CSC");
    return lr_fetch_indices(&work->pool, &work->block, lr_own_block(work->plan)->first_row);
}

/* Rank 0 takes room for the whole, and the others for their parts. */
static linrail_status take_room(gathering *work, lr_spread_array *array, int64_t whole_count) {
    if (lr_is_root(work->plan))
        array->whole = lr_pool_allocate(&work->pool, whole_count, (size_t)array->size);
    else
        array->part = lr_pool_allocate(&work->pool, lr_own_bytes(work->plan, array), 1);
    return work->pool.failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK;
}

static linrail_status stage_offsets(gathering *work) {
    const lr_row_block *whole = &work->plan->whole;
    const lr_row_block *own = lr_own_block(work->plan);
    work->offsets.size = sizeof(int64_t);
    LR_TRY(take_room(work, &work->offsets, whole->rows + 1));
    int64_t *offsets = lr_own_part(work->plan, &work->offsets);
    for (int64_t row = 0; row < own->rows; row++)
        offsets[row] = own->first_entry + lr_line_start(&work->block, row) + whole->index_base;
    if (work->offsets.whole)
        ((int64_t *)work->offsets.whole)[whole->rows] = whole->entries + whole->index_base;
    return LINRAIL_OK;
}

static linrail_status stage_indices(gathering *work) {
    const linrail_sparse *block = &work->block;
    work->indices = (lr_spread_array){
        .is_by_entry = true, .size = sizeof(int32_t), .part = (void *)block->indices};
    if (!lr_is_root(work->plan) && block->index_type == LINRAIL_INDEX32)
        return LINRAIL_OK;
    LR_TRY(take_room(work, &work->indices, work->plan->whole.entries));
    int32_t *indices = lr_own_part(work->plan, &work->indices);
    int64_t entries = lr_own_block(work->plan)->entries;
    for (int64_t entry = 0; entry < entries; entry++)
        indices[entry] = (int32_t)lr_load_index(block->indices, block->index_type, entry);
    return LINRAIL_OK;
}

/* The caller's order in the type of the gathered columns. What is out of range stays so. */
static linrail_status narrow_permutation(gathering *work) {
    const lr_row_block *whole = &work->plan->whole;
    const void *given = work->plan->direct->options.permutation;
    if (!given)
        return LINRAIL_OK;
    work->permutation = LR_NEW(&work->pool, int32_t, whole->rows);
    if (!work->permutation)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t step = 0; step < whole->rows; step++) {
        int64_t row = lr_load_index(given, whole->index_type, step);
        work->permutation[step] = (int32_t)lr_max(INT32_MIN, lr_min(row, INT32_MAX));
    }
    return LINRAIL_OK;
}

/* Values help the analysis only if all ranks have them, and the method leaves a choice. */
static bool previews_values(const linrail_mpi_direct *plan) {
    return !plan->whole.lacks_values && plan->method != LINRAIL_DIRECT_CHOLESKY;
}

static linrail_status stage_block(gathering *work) {
    LR_TRY(stage_offsets(work));
    LR_TRY(stage_indices(work));
    if (previews_values(work->plan))
        LR_TRY(lr_stage_values(work->plan, work->block.values, work->block.value_memory,
                               &work->values));
    return lr_is_root(work->plan) ? narrow_permutation(work) : LINRAIL_OK;
}

static linrail_status gather_matrix(gathering *work) {
    linrail_mpi_direct *plan = work->plan;
    LR_TRY(lr_team_agree(&plan->team, check_block(work)));
    lr_share_entry_counts(plan, &work->block);
    LR_TRY(lr_team_agree(&plan->team, stage_block(work)));
    lr_gather_parts(plan, &work->offsets);
    lr_gather_parts(plan, &work->indices);
    if (previews_values(plan))
        lr_gather_parts(plan, &work->values);
    return LINRAIL_OK;
}

static linrail_status analyze_on_root(const gathering *work) {
    linrail_direct *direct = work->plan->direct;
    const lr_row_block *whole = &work->plan->whole;
    linrail_sparse view = {.struct_size = sizeof view,
                           .rows = whole->rows,
                           .columns = whole->columns,
                           .offsets = work->offsets.whole,
                           .indices = work->indices.whole,
                           .values = work->values.whole,
                           .scalar = whole->scalar,
                           .symmetry = whole->symmetry,
                           .index_base = whole->index_base,
                           .offset_type = LINRAIL_INDEX64};
    const void *callers = direct->options.permutation;
    direct->options.permutation = work->permutation;
    linrail_status status = linrail_direct_analyze(direct, &view);
    direct->options.permutation = callers;
    return status;
}

static linrail_status analyze_blocks(linrail_mpi_direct *plan, const linrail_sparse *block) {
    gathering work = {.plan = plan, .pool = {.context = plan->team.context}, .block = *block};
    linrail_stage begun = lr_begin_transit(plan);
    linrail_status status = gather_matrix(&work);
    lr_end_transit(plan, begun);
    if (status == LINRAIL_OK)
        status = lr_join_root(plan, lr_is_root(plan) ? analyze_on_root(&work) : LINRAIL_OK);
    lr_pool_release(&work.pool);
    lr_buffer_release(&plan->values);
    return status;
}

static void forget_analysis(linrail_mpi_direct *plan) {
    if (lr_is_root(plan))
        lr_plan_rewind(plan->direct, LR_PLAN_EMPTY);
    lr_buffer_release(&plan->values);
    lr_buffer_release(&plan->vectors);
    lr_buffer_release(&plan->packed_on_gpu);
    plan->earlier_flops = plan->team.factor_flops;
}

static linrail_status analyze(linrail_mpi_direct *plan, const linrail_sparse *block,
                              const linrail_sparse *a, int64_t first_row) {
    LR_TRY(lr_share_blocks(plan, block, first_row));
    if (!plan->is_on_root)
        return analyze_blocks(plan, block);
    return lr_join_root(plan,
                        lr_is_root(plan) ? linrail_direct_analyze(plan->direct, a) : LINRAIL_OK);
}

linrail_status linrail_mpi_direct_analyze(linrail_mpi_direct *plan, const linrail_sparse *a,
                                          int64_t first_row) {
    LR_TRY(lr_begin_call(plan, LR_CALL_ANALYZE));
    linrail_sparse block;
    linrail_status status = lr_import_block(plan->team.context, a, first_row, &block);
    status = lr_agree_on_request(plan, (lr_call_request){0}, status);
    if (status != LINRAIL_OK)
        return lr_end_call(plan, status);
    forget_analysis(plan);
    status = analyze(plan, &block, a, first_row);
    if (status != LINRAIL_OK)
        forget_analysis(plan);
    return lr_end_call(plan, status);
}

static void share_order(const linrail_mpi_direct *plan, void *permutation) {
    const lr_row_block *whole = &plan->whole;
    int32_t piece[ORDER_PIECE];
    for (int64_t first = 0; first < whole->rows; first += ORDER_PIECE) {
        int count = (int)lr_min(ORDER_PIECE, whole->rows - first);
        int32_t *rows = lr_is_root(plan) ? plan->direct->order + first : piece;
        MPI_Bcast(rows, count, MPI_INT32_T, 0, plan->team.communicator);
        for (int step = 0; permutation && step < count; step++)
            lr_store_index(permutation, whole->index_type, first + step,
                           rows[step] + whole->index_base);
    }
}

linrail_status linrail_mpi_direct_get_permutation(linrail_mpi_direct *plan, void *permutation) {
    LR_TRY(lr_begin_call(plan, LR_CALL_PERMUTATION));
    linrail_status status = lr_agree_on_request(plan, (lr_call_request){0}, lr_check_state(plan));
    if (status != LINRAIL_OK)
        return lr_end_call(plan, status); /* the others may be ending another call */
    share_order(plan, permutation);
    return LINRAIL_OK;
}
