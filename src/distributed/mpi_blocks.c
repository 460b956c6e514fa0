/* The ranks' blocks of rows, and whether they make up a matrix. All ranks judge the same table, and
 * so come to the same verdict. */
#include <inttypes.h>

#include "base/sort.h"
#include "distributed/mpi_plan.h"
#include "sparse/view.h"

linrail_status lr_import_block(linrail_context *context, const linrail_sparse *theirs,
                               int64_t first_row, linrail_sparse *ours) {
    linrail_sparse given;
    *ours = (linrail_sparse){0};
    LR_TRY(lr_import_struct(context, "a", theirs, &given, sizeof given));
    if (given.rows == 0)
        return LINRAIL_OK;
    int32_t symmetry = given.symmetry; /* of the whole, so the block need not be square */
    LR_TRY(lr_check_range(context, "a", "symmetry", symmetry, LINRAIL_HERMITIAN));
    given.struct_size = sizeof given;
    given.symmetry = LINRAIL_GENERAL;
    LR_TRY(lr_import_sparse(context, "a", &given, ours));
    ours->symmetry = symmetry;
    if (first_row < 0 || first_row > ours->columns - ours->rows)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%" PRId64 " rows from first_row %" PRId64 " do not lie in a square matrix "
                       "of %" PRId64 " columns; first_row counts from 0",
                       ours->rows, first_row, ours->columns);
    return LINRAIL_OK;
}

static void exchange(linrail_mpi_direct *plan, lr_row_block own) {
    MPI_Allgather(&own, sizeof own, MPI_BYTE, plan->blocks, sizeof own, MPI_BYTE,
                  plan->team.communicator);
}

static linrail_status compare_forms(const linrail_mpi_direct *plan, int first_rank, int rank) {
    const lr_row_block *first = &plan->blocks[first_rank];
    const lr_row_block *other = &plan->blocks[rank];
    const struct {
        const char *name;
        int64_t first;
        int64_t other;
    } fields[] = {
        {"columns", first->columns, other->columns},
        {"scalar", first->scalar, other->scalar},
        {"symmetry", first->symmetry, other->symmetry},
        {"index_type", first->index_type, other->index_type},
        {"index_base", first->index_base, other->index_base},
    };
    for (size_t field = 0; field < LR_COUNT(fields); field++)
        if (fields[field].first != fields[field].other)
            return LR_FAIL(plan->team.context, LINRAIL_INVALID_INPUT,
                           "a.%s is %" PRId64 " on rank %d, but %" PRId64 " on rank %d; all blocks "
                           "must agree in it",
                           fields[field].name, fields[field].first, first_rank, fields[field].other,
                           rank);
    return LINRAIL_OK;
}

/* Without any rows the matrix is rank 0's, whose plan judges it. */
static linrail_status find_whole(linrail_mpi_direct *plan) {
    int first = 0;
    for (int rank = 1; rank < plan->team.size; rank++) {
        if (plan->blocks[rank].rows == 0)
            continue;
        if (plan->blocks[first].rows == 0)
            first = rank;
        LR_TRY(compare_forms(plan, first, rank));
    }
    plan->whole = plan->blocks[first];
    plan->whole.first_row = 0;
    plan->whole.rows = plan->whole.columns;
    plan->is_on_root = plan->blocks[0].rows == plan->whole.rows;
    return LINRAIL_OK;
}

static int rank_in_place(const linrail_mpi_direct *plan, int place) {
    return (int)(plan->row_order[place] & INT32_MAX);
}

static linrail_status refuse_gap(const linrail_mpi_direct *plan, int64_t first, int64_t end) {
    int64_t base = plan->whole.index_base;
    return LR_FAIL(plan->team.context, LINRAIL_INVALID_INPUT,
                   "no rank has rows %" PRId64 " to %" PRId64 " of a matrix with %" PRId64
                   " columns; the blocks must leave no gap",
                   first + base, end - 1 + base, plan->whole.columns);
}

static linrail_status check_cover(linrail_mpi_direct *plan) {
    for (int rank = 0; rank < plan->team.size; rank++)
        plan->row_order[rank] = plan->blocks[rank].first_row << 32 | rank;
    lr_sort(plan->row_order, plan->team.size);
    int64_t next_row = 0;
    int previous = 0;
    for (int place = 0; place < plan->team.size; place++) {
        int rank = rank_in_place(plan, place);
        const lr_row_block *block = &plan->blocks[rank];
        if (block->rows == 0)
            continue;
        if (block->first_row > next_row)
            return refuse_gap(plan, next_row, block->first_row);
        if (block->first_row < next_row)
            return LR_FAIL(plan->team.context, LINRAIL_INVALID_INPUT,
                           "ranks %d and %d both have row %" PRId64 "; the blocks must not overlap",
                           previous, rank, block->first_row + block->index_base);
        next_row += block->rows;
        previous = rank;
    }
    return next_row < plan->whole.rows ? refuse_gap(plan, next_row, plan->whole.rows) : LINRAIL_OK;
}

linrail_status lr_share_blocks(linrail_mpi_direct *plan, const linrail_sparse *view,
                               int64_t first_row) {
    exchange(plan, (lr_row_block){.first_row = view->rows > 0 ? first_row : 0,
                                  .rows = view->rows,
                                  .columns = view->columns,
                                  .scalar = view->scalar,
                                  .symmetry = view->symmetry,
                                  .index_type = view->index_type,
                                  .index_base = view->index_base});
    LR_TRY(find_whole(plan));
    return check_cover(plan);
}

void lr_share_entry_counts(linrail_mpi_direct *plan, const linrail_sparse *view) {
    lr_row_block own = *lr_own_block(plan);
    own.entries = view->rows > 0 ? lr_line_start(view, view->rows) : 0;
    own.lacks_values = own.entries > 0 && !view->values;
    exchange(plan, own);
    for (int place = 0; place < plan->team.size; place++) {
        lr_row_block *block = &plan->blocks[rank_in_place(plan, place)];
        block->first_entry = plan->whole.entries;
        plan->whole.entries += block->entries;
        plan->whole.lacks_values |= block->lacks_values;
    }
}
