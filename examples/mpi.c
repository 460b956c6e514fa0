/* Solves -u'' = 2 with u = 0 at both ends of (0, 1), on any number of ranks. Each rank builds its
 * own rows of the second differences, and checks its part of the solution u = t (1 - t). */
#include <math.h>
#include <stdio.h>

#include <linrail/mpi.h>

enum {
    ORDER = 1000
};

static int32_t offsets[ORDER + 1], indices[2 * ORDER];
static double values[2 * ORDER], u[ORDER];
static const double STEP = 1.0 / (ORDER + 1);

/* The lower triangle's rows from `first` on, with the whole matrix's column numbers. */
static void build_rows(int first, int rows) {
    int32_t entry = 0;
    for (int row = 0; row < rows; row++) {
        for (int column = first + row > 0 ? first + row - 1 : 0; column <= first + row; column++) {
            indices[entry] = column;
            values[entry++] = column == first + row ? 2 : -1;
        }
        offsets[row + 1] = entry;
        u[row] = 2 * STEP * STEP; /* b, until the solve overwrites it */
    }
}

static int count_wrong_rows(int first, int rows) {
    int wrong = 0;
    for (int row = 0; row < rows; row++) {
        double t = (first + row + 1) * STEP;
        wrong += !(fabs(u[row] - t * (1 - t)) < 1e-10);
    }
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return wrong;
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int first = ORDER * rank / ranks, rows = ORDER * (rank + 1) / ranks - first;
    build_rows(first, rows);
    linrail_sparse a = {
        sizeof a, rows, ORDER, offsets, indices, values, .symmetry = LINRAIL_SYMMETRIC};
    linrail_dense b = {sizeof b, .rows = rows, .columns = 1, .values = u};

    linrail_context *context = NULL;
    linrail_status status = linrail_mpi_context_create(MPI_COMM_WORLD, NULL, &context);
    if (status == LINRAIL_OK)
        status = linrail_mpi_solve(context, MPI_COMM_WORLD, NULL, &a, first, &b, &b, NULL);
    int wrong = count_wrong_rows(first, rows);
    if (rank == 0 && status == LINRAIL_OK)
        printf("%d of %d rows are right\n", ORDER - wrong, ORDER);
    else if (rank == 0)
        fprintf(stderr, "%s\n", linrail_context_message(context));
    linrail_context_destroy(context);
    MPI_Finalize();
    return status;
}
