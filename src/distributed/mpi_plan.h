/* The plan behind linrail/mpi.h. Each call brings the ranks' rows to rank 0, runs that rank's
 * ordinary plan while the others serve its engine, and tells all ranks the outcome. */
#ifndef LR_DISTRIBUTED_MPI_PLAN_H
#define LR_DISTRIBUTED_MPI_PLAN_H

#include "direct/plan.h"
#include "distributed/mpi_report.h"
#include "distributed/team.h"
#include <linrail/mpi.h>

typedef enum lr_call {
    LR_CALL_ANALYZE,
    LR_CALL_FACTOR,
    LR_CALL_SOLVE,
    LR_CALL_PERMUTATION,
    LR_CALLS
} lr_call;

/* What a rank was asked to do. */
typedef struct lr_call_request {
    int32_t call; /* an lr_call */
    int32_t operation;
    int64_t columns; /* of B; -1 on a rank without rows */
} lr_call_request;

/* A rank's rows of the matrix. All else is zero if there are none. */
typedef struct lr_row_block {
    int64_t first_row;
    int64_t rows;
    int64_t first_entry;
    int64_t entries;
    int64_t columns;
    int32_t scalar;
    int32_t symmetry;
    int32_t index_type;
    int32_t index_base;
    int32_t lacks_values;
} lr_row_block;

struct linrail_mpi_direct {
    lr_team team;
    linrail_direct *direct; /* on rank 0 */
    lr_crew *crew;          /* in a team of several */
    int32_t method;         /* as the options ask */
    lr_pool pool;           /* holds the arrays that have an element for each rank */
    lr_call_request *requests;
    MPI_Request *transfers;

    /* From the analysis. */
    lr_row_block *blocks;
    int64_t *row_order; /* first row * 2^32 + rank, ascending */
    lr_row_block whole;
    bool is_on_root; /* all rows are rank 0's, so its views go to its plan as they are */

    /* In host memory: all ranks' parts on rank 0, and elsewhere a part on its way. */
    lr_buffer values;
    lr_buffer vectors;
    lr_buffer packed_on_gpu;

    /* Of the running call. */
    lr_call call;
    linrail_stage transit; /* what moving the caller's rows has cost */
    int64_t earlier_bytes;

    int64_t bytes_sent[LR_CALLS]; /* in the latest call of each kind */
    double earlier_flops;         /* the team's total before the latest factorization */
    lr_shared_report report;
};

static inline bool lr_is_root(const linrail_mpi_direct *plan) {
    return plan->team.rank == 0;
}

static inline const lr_row_block *lr_own_block(const linrail_mpi_direct *plan) {
    return &plan->blocks[plan->team.rank];
}

/* mpi_context.c */

/* Not collective. Fails unless MPI is running, and the communicator is an intracommunicator. */
linrail_status lr_check_communicator(linrail_context *context, MPI_Comm communicator);

/* A team on a communicator that has passed that check. */
lr_team lr_team_of(linrail_context *context, MPI_Comm communicator);

/* mpi_call.c */

/* Not collective. After a failure the call must return at once. */
linrail_status lr_begin_call(linrail_mpi_direct *plan, lr_call call);

/* Fails unless the plan has come far enough for the running call. */
linrail_status lr_check_state(const linrail_mpi_direct *plan);

/* Agrees on `status`, and on the ranks' having been asked the same. */
linrail_status lr_agree_on_request(linrail_mpi_direct *plan, lr_call_request request,
                                   linrail_status status);

/* Follows rank 0's call on its plan, whose status it takes; the others serve that call in here. */
linrail_status lr_join_root(linrail_mpi_direct *plan, linrail_status status);

/* Bracket the moving of rows, whose cost goes to the running call's stage. */
linrail_stage lr_begin_transit(const linrail_mpi_direct *plan);
void lr_end_transit(linrail_mpi_direct *plan, linrail_stage begun);

/* Takes an agreed status, and brings every rank's report up to date. */
linrail_status lr_end_call(linrail_mpi_direct *plan, linrail_status status);

/* mpi_blocks.c */

/* Not collective. Checks a rank's view, but not its arrays. Without rows it comes out as zeros. */
linrail_status lr_import_block(linrail_context *context, const linrail_sparse *theirs,
                               int64_t first_row, linrail_sparse *ours);

/* Tells all ranks of all blocks, and checks that they make up one square matrix. */
linrail_status lr_share_blocks(linrail_mpi_direct *plan, const linrail_sparse *view,
                               int64_t first_row);

/* Counts the entries of all blocks, given this rank's. */
void lr_share_entry_counts(linrail_mpi_direct *plan, const linrail_sparse *view);

/* mpi_transfer.c */

/* A host array with `size` bytes for each row, or each entry, of the whole matrix. */
typedef struct lr_spread_array {
    bool is_by_entry;
    int64_t size;
    void *whole; /* on rank 0, which handles its own part there */
    void *part;  /* on the other ranks */
} lr_spread_array;

/* Where this rank's part lies, and its bytes. */
void *lr_own_part(const linrail_mpi_direct *plan, const lr_spread_array *array);
int64_t lr_own_bytes(const linrail_mpi_direct *plan, const lr_spread_array *array);

void lr_gather_parts(linrail_mpi_direct *plan, const lr_spread_array *array);
void lr_scatter_parts(linrail_mpi_direct *plan, const lr_spread_array *array);

/* Not collective. Makes a rank's values ready to gather. Rank 0 takes `plan->values` for the whole
 * unless it has given other room; another rank takes it if its values lie on a GPU. */
linrail_status lr_stage_values(linrail_mpi_direct *plan, const void *values, linrail_memory memory,
                               lr_spread_array *array);

#endif
