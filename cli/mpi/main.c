/* The program linrail-mpi. */
#include <unistd.h>

#include "command.h"
#include "mpi/orders.h"
#include "process/blas_pool.h"
#include "program.h"

static const command *const commands[] = {&analyze_command, &solve_command, NULL};

const program this_program = {
    .name = "linrail-mpi",
    .title = "linrail-mpi",
    .summary = "Linrail's direct solver over the ranks of an MPI job. Rank 0 reads and writes\n"
               "the files; threads and memory limits are for each rank.",
    .examples = "  mpirun -np 4 linrail-mpi solve A.mtx -o x.npy\n"
                "  mpirun -np 2 linrail-mpi solve A.mtx b.npy --device cuda --json",
    .commands = commands,
};

static int rank_count;

int program_ranks(void) {
    return rank_count;
}

linrail_status program_create_context(const linrail_context_options *options,
                                      linrail_context **context) {
    order_begin((order){.kind = ORDER_CREATE_CONTEXT, .context_options = *options});
    linrail_status status = linrail_mpi_context_create(MPI_COMM_WORLD, options, context);
    orders_apply_signals(*context);
    return order_end(status);
}

void program_exit(int code) {
    orders_finish(code);
    _exit(code);
}

/* The watchdog's thread may give the last order, so MPI must allow two threads in turn. */
int main(int argc, char **argv) {
    int thread_level = 0;
    int rank = 0;
    orders_catch_signals();
    blas_pool_dismiss();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank > 0)
        return orders_follow();
    int code = program_run(argc, argv);
    fflush(stdout);
    orders_finish(code);
    return code;
}
