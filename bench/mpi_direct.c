/* The C side of mpi_direct.py. Each rank reads its block of rows from the files in a folder, writes
 * its rows of x there, and leaves its figures as JSON. `plain` uses the solver without MPI.
 * Usage: mpi_direct plain|mpi cpu|cuda THREADS ORDERING ROWS SCALAR FOLDER, with the enums as
 * numbers.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <linrail/linrail.h>
#include <linrail/mpi.h>

enum {
    REFACTORS = 2,
    SOLVES = 5
};

typedef struct run {
    linrail_context *context;
    linrail_direct *plain; /* one of these two */
    linrail_mpi_direct *spread;
    int rank;
    int64_t first_row;
    linrail_sparse a;
    linrail_dense b;
    linrail_dense x;
} run;

static void require(int holds, const char *otherwise) {
    if (holds)
        return;
    fprintf(stderr, "mpi_direct: %s\n", otherwise);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void check(const run *job, linrail_status status) {
    require(status == LINRAIL_OK, linrail_context_message(job->context));
}

static void *read_items(const char *name, int64_t first, int64_t count, size_t size) {
    FILE *file = fopen(name, "rb");
    void *items = malloc((size_t)count * size + 1);
    require(file && items && fseek(file, first * (long)size, SEEK_SET) == 0 &&
                fread(items, size, (size_t)count, file) == (size_t)count,
            "cannot read the problem");
    fclose(file);
    return items;
}

static void read_block(run *job, int64_t order, linrail_scalar scalar) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    job->first_row = order * job->rank / ranks;
    int64_t rows = order * (job->rank + 1) / ranks - job->first_row;
    size_t size = linrail_scalar_size(scalar);
    int32_t *offsets = read_items("offsets", job->first_row, rows + 1, sizeof *offsets);
    int32_t first = offsets[0];
    for (int64_t row = 0; row <= rows; row++)
        offsets[row] -= first;
    job->a = (linrail_sparse){sizeof job->a, rows, order, offsets, .scalar = (int32_t)scalar};
    job->a.indices = read_items("indices", first, offsets[rows], sizeof(int32_t));
    job->a.values = read_items("values", first, offsets[rows], size);
    job->b = (linrail_dense){sizeof job->b, rows, 1, .scalar = (int32_t)scalar};
    job->x = job->b;
    job->b.values = read_items("b", job->first_row, rows, size);
    job->x.values = read_items("b", job->first_row, rows, size);
}

static void write_solution(const run *job) {
    ssize_t size = (ssize_t)linrail_scalar_size(job->x.scalar);
    int file = open("x", O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    require(file >= 0 && pwrite(file, job->x.values, (size_t)(size * job->x.rows),
                                size * job->first_row) == size * job->x.rows,
            "cannot write the solution");
    close(file);
}

static linrail_status analyze(const run *job) {
    return job->plain ? linrail_direct_analyze(job->plain, &job->a)
                      : linrail_mpi_direct_analyze(job->spread, &job->a, job->first_row);
}

static linrail_status factor(const run *job) {
    return job->plain ? linrail_direct_factor(job->plain, job->a.values, LINRAIL_MEMORY_HOST)
                      : linrail_mpi_direct_factor(job->spread, job->a.values, LINRAIL_MEMORY_HOST);
}

static linrail_status solve(const run *job) {
    return job->plain ? linrail_direct_solve(job->plain, LINRAIL_PLAIN, &job->b, &job->x)
                      : linrail_mpi_direct_solve(job->spread, LINRAIL_PLAIN, &job->b, &job->x);
}

/* From when all ranks are ready until the last is done. */
static double least_seconds(const run *job, linrail_status (*call)(const run *), int repeats) {
    double least = INFINITY;
    for (int repeat = 0; repeat < repeats; repeat++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        check(job, call(job));
        MPI_Barrier(MPI_COMM_WORLD);
        least = fmin(least, MPI_Wtime() - start);
    }
    return least;
}

static linrail_mpi_rank_result own_part(const run *job) {
    linrail_mpi_rank_result part = {.struct_size = sizeof part};
    linrail_direct_result result = {.struct_size = sizeof result};
    linrail_report report = {.struct_size = sizeof report};
    if (job->spread) {
        check(job, linrail_mpi_direct_get_rank_result(job->spread, job->rank, &part));
        return part;
    }
    check(job, linrail_direct_get_result(job->plain, &result));
    check(job, linrail_direct_report(job->plain, &report));
    part.flops = result.executed_flops;
    part.peak_host_bytes = report.peak_host_bytes;
    part.peak_device_bytes = report.peak_device_bytes;
    return part;
}

static void measure(const run *job) {
    char name[32];
    snprintf(name, sizeof name, "%d.json", job->rank);
    FILE *out = fopen(name, "w");
    require(out != NULL, "cannot write the figures");
    fprintf(out, "{\"seconds\": {\"analyze\": %.6f, ", least_seconds(job, analyze, 1));
    fprintf(out, "\"first factor\": %.6f, ", least_seconds(job, factor, 1));
    fprintf(out, "\"refactor\": %.6f, ", least_seconds(job, factor, REFACTORS));
    fprintf(out, "\"solve\": %.6f}, ", least_seconds(job, solve, SOLVES));
    linrail_mpi_rank_result part = own_part(job);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(out,
            "\"flops\": %.0f, \"sent\": %" PRId64 ", \"host peak\": %" PRId64
            ", \"GPU peak\": %" PRId64 ", \"resident peak\": %ld}\n",
            part.flops, part.bytes_sent, part.peak_host_bytes, part.peak_device_bytes,
            1024 * usage.ru_maxrss);
    fclose(out);
}

static int32_t number(const char *text) {
    return (int32_t)strtol(text, NULL, 10);
}

int main(int count, char **arguments) {
    run job = {0};
    int thread_level = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    require(count == 8 && chdir(arguments[7]) == 0,
            "give plain|mpi cpu|cuda THREADS ORDERING ROWS SCALAR FOLDER");
    linrail_context_options where = {.struct_size = sizeof where, .threads = number(arguments[3])};
    where.device = strcmp(arguments[2], "cuda") == 0 ? LINRAIL_DEVICE_CUDA : LINRAIL_DEVICE_CPU;
    linrail_direct_options how = {
        .struct_size = sizeof how, .ordering = number(arguments[4]), .skip_condition = 1};
    read_block(&job, number(arguments[5]), (linrail_scalar)number(arguments[6]));

    linrail_status status = linrail_mpi_context_create(MPI_COMM_WORLD, &where, &job.context);
    check(&job, status);
    if (strcmp(arguments[1], "plain") == 0)
        check(&job, linrail_direct_create(job.context, &how, &job.plain));
    else
        check(&job, linrail_mpi_direct_create(job.context, MPI_COMM_WORLD, &how, &job.spread));
    measure(&job);
    write_solution(&job);
    linrail_direct_destroy(job.plain);
    linrail_mpi_direct_destroy(job.spread);
    linrail_context_destroy(job.context);
    MPI_Finalize();
    exit(EXIT_SUCCESS);
}
