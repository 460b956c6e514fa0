/* Matrices spread over ranks, for the tests of linrail/mpi.h. Every rank knows the whole model. */
#ifndef TESTS_DISTRIBUTED_SPREAD_H
#define TESTS_DISTRIBUTED_SPREAD_H

#include "support/outcomes.h"
#include "support/solver.h"
#include <linrail/mpi.h>

/* Starts MPI. Only rank 0 lists the tests, and a failure on any rank ends the job at once. */
void start_ranks(void);

/* Finalizes MPI, and passes the exit code on. */
int stop_ranks(int exit_code);

typedef struct group {
    linrail_context *context;
    MPI_Comm communicator;
    int rank;
    int size;
} group;

group whole_world(linrail_context *context);

/* Runs `check` on groups of 1, 2, 3 and 4 ranks, given four; or only on those of several. */
void check_groups(linrail_context *context, void (*check)(const group *ranks));
void check_groups_of_several(linrail_context *context, void (*check)(const group *ranks));

typedef enum row_split {
    EVEN_SPLIT,
    REVERSED_SPLIT,
    LOPSIDED_SPLIT, /* rank 0 has no rows, and the last rank all but one for each rank between */
    ALL_ON_ROOT,
    ALL_ON_LAST,
    ROW_SPLITS
} row_split;

typedef struct mpi_solver {
    group ranks;
    linrail_mpi_direct *plan;
    model a;
    int64_t first_row;
    linrail_sparse view; /* of this rank's rows */
} mpi_solver;

/* The plan lasts until the case or the test ends. The options' `struct_size` is filled in. */
linrail_mpi_direct *new_plan(const group *ranks, linrail_direct_options options);
mpi_solver new_spread(const group *ranks, model a, row_split split, sparse_form form,
                      linrail_direct_options options);

/* Gives the plan another matrix, without telling it. */
void respread(mpi_solver *s, model a, row_split split, sparse_form form);

/* A rank without rows gives NULL. */
linrail_status spread_analyze(const mpi_solver *s);
linrail_status spread_factor(const mpi_solver *s);

/* This rank's rows of a block. */
block own_rows(const mpi_solver *s, const block *whole);

/* Puts the ranks' rows of a solution together, on every rank. */
block whole_solution(const mpi_solver *s, const linrail_dense *x);

/* These fail unless the calls succeed, and the solution has the promised backward error. */
void spread_analyze_and_factor(const mpi_solver *s);
block spread_solve(const mpi_solver *s, linrail_operation operation, const block *b,
                   dense_form form);
void assert_spread_solves(const mpi_solver *s);

linrail_direct_result spread_result(const mpi_solver *s);
linrail_report spread_report(const mpi_solver *s);

void assert_same_on_all_ranks(const group *ranks, const void *bytes, size_t count);

/* Fails unless all ranks have the expected status, and one message that contains `words`. */
void assert_all_fail(const group *ranks, linrail_status status, linrail_status expected,
                     const char *words);

#define assert_all_refuse(ranks, call, words)                                                      \
    assert_all_fail(ranks, call, LINRAIL_INVALID_INPUT, words)

#endif
