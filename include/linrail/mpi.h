/* Sparse direct solves over the ranks of an MPI communicator. Link liblinrail_mpi in place of
 * liblinrail; linrail.h does not include this header.
 *
 * The calls follow linrail/direct.h, and are collective: all ranks make them in the same order, and
 * get the same status and message. Each rank gives a block of consecutive rows of A, or none, and
 * the same rows of B and X. Only a NULL plan, a bad communicator and a call outside the life of MPI
 * are refused by a rank on its own. A failure of MPI itself ends the job. */
#ifndef LINRAIL_MPI_H
#define LINRAIL_MPI_H

#include <mpi.h>

#include <linrail/direct.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like linrail_context_create, for ranks that may share a machine. The k-th rank on a machine takes
 * GPU `device_index` + k, modulo their number, and by default its share of the cores and of the
 * free memory. The context is an ordinary one, and ordinary contexts serve the calls below too. */
linrail_status linrail_mpi_context_create(MPI_Comm communicator,
                                          const linrail_context_options *options,
                                          linrail_context **context);

typedef struct linrail_mpi_direct linrail_mpi_direct;

/* Creates an empty plan on a duplicate of the communicator. All ranks give the same options, but
 * `permutation`, which covers the whole matrix, is read on rank 0 alone. */
linrail_status linrail_mpi_direct_create(linrail_context *context, MPI_Comm communicator,
                                         const linrail_direct_options *options,
                                         linrail_mpi_direct **plan);

/* Accepts NULL, and may follow MPI_Finalize. */
void linrail_mpi_direct_destroy(linrail_mpi_direct *plan);

/* `a` is CSR, with this rank's rows and all columns; a rank without rows may give NULL. `first_row`
 * counts from 0 whatever the index base. The blocks may lie in any order of ranks, must hold each
 * row once, and must agree in scalar, symmetry, index_type and index_base. `symmetry` speaks of the
 * whole matrix. If rank 0 has all rows, its view is not copied, and may be CSC. */
linrail_status linrail_mpi_direct_analyze(linrail_mpi_direct *plan, const linrail_sparse *a,
                                          int64_t first_row);

/* `values` are those of this rank's block. */
linrail_status linrail_mpi_direct_factor(linrail_mpi_direct *plan, const void *values,
                                         linrail_memory memory);

/* `b` and `x` hold this rank's rows, whatever the operation; a rank without rows may give NULL. */
linrail_status linrail_mpi_direct_solve(linrail_mpi_direct *plan, linrail_operation operation,
                                        const linrail_dense *b, const linrail_dense *x);

/* Writes the whole elimination order on each rank whose `permutation` is not NULL. */
linrail_status linrail_mpi_direct_get_permutation(linrail_mpi_direct *plan, void *permutation);

/* One rank's part in the work. */
typedef struct linrail_mpi_rank_result {
    size_t struct_size;
    const char *device;      /* NULL until it has one; the plan owns the string */
    double flops;            /* of the latest factorization, counted as `executed_flops` are */
    int64_t peak_host_bytes; /* of Linrail's own allocations in the rank's context */
    int64_t peak_device_bytes;
    int64_t bytes_sent; /* in the latest analysis, factorization and solve together */
} linrail_mpi_rank_result;

/* These three give the same on every rank. They do not communicate, so any rank may call them on
 * its own. The report's peaks are the largest of any rank, and its figure "ranks" lists them all.
 */
linrail_status linrail_mpi_direct_get_result(const linrail_mpi_direct *plan,
                                             linrail_direct_result *result);
linrail_status linrail_mpi_direct_get_rank_result(const linrail_mpi_direct *plan, int rank,
                                                  linrail_mpi_rank_result *result);
linrail_status linrail_mpi_direct_report(linrail_mpi_direct *plan, linrail_report *report);

/* Analyzes, factors and solves A X = B in one call. `options` and `result` may be NULL. Warnings
 * go to the context's report. */
linrail_status linrail_mpi_solve(linrail_context *context, MPI_Comm communicator,
                                 const linrail_direct_options *options, const linrail_sparse *a,
                                 int64_t first_row, const linrail_dense *b, const linrail_dense *x,
                                 linrail_direct_result *result);

#ifdef __cplusplus
}
#endif
#endif
