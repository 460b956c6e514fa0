/* The C side of r_cells.R: prints the milliseconds of each run of the workflow.
 * Usage: r_cells FILE cpu|cuda RUNS, where FILE holds a dgCMatrix's Dim, p, i and x. */
#include <linrail/linrail.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    COMPONENTS = 50,
    K = 15,
    HUGE_PAGE = 2 << 20
};

static void require(int holds, const char *message) {
    if (holds)
        return;
    fprintf(stderr, "r_cells: %s\n", message);
    exit(1);
}

static void check(const linrail_context *context, linrail_status status) {
    require(status == LINRAIL_OK, linrail_context_message(context));
}

/* With huge pages, as the R package and NumPy ask for them. */
static void *allocate(int64_t count, size_t size) {
    void *memory = NULL;
    require(posix_memalign(&memory, HUGE_PAGE, (size_t)count * size) == 0, "out of memory");
    madvise(memory, (size_t)count * size, MADV_HUGEPAGE);
    return memory;
}

static void *read_array(FILE *file, int64_t count, size_t size) {
    void *array = allocate(count, size);
    require(fread(array, size, (size_t)count, file) == (size_t)count, "the file is too short");
    return array;
}

static linrail_sparse read_counts(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, "the file cannot be opened");
    int32_t *dim = read_array(file, 2, sizeof *dim);
    linrail_sparse counts = {.struct_size = sizeof counts, .rows = dim[1], .columns = dim[0]};
    const int32_t *offsets = read_array(file, counts.rows + 1, sizeof *offsets);
    counts.offsets = offsets;
    counts.indices = read_array(file, offsets[counts.rows], sizeof(int32_t));
    counts.values = read_array(file, offsets[counts.rows], sizeof(double));
    free(dim);
    fclose(file);
    return counts;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* On a fresh plan and into fresh arrays. Freeing the results is not timed, as it is not in R. */
static double time_workflow(linrail_context *context, const linrail_sparse *matrix) {
    double start = milliseconds();
    int64_t cells = matrix->rows;
    linrail_rows rows = {.struct_size = sizeof rows, .sparse = matrix};
    linrail_counts counts = {.struct_size = sizeof counts, .matrix = &rows};
    linrail_cells_options options = {
        .struct_size = sizeof options, .recipe = LINRAIL_RECIPE_CUDACELL, .components = COMPONENTS};
    linrail_dense scores = {.struct_size = sizeof scores,
                            .rows = cells,
                            .columns = COMPONENTS,
                            .values = allocate(cells * COMPONENTS, sizeof(double)),
                            .layout = LINRAIL_ROW_MAJOR};
    linrail_neighbors neighbors = {.struct_size = sizeof neighbors,
                                   .rows = cells,
                                   .k = K,
                                   .indices = allocate(cells * K, sizeof(int32_t)),
                                   .distances = allocate(cells * K, sizeof(double))};
    linrail_sparse graph = {.struct_size = sizeof graph};
    linrail_cells *plan = NULL;
    check(context, linrail_cells_create(context, &options, &plan));
    check(context, linrail_cells_run(plan, &counts));
    check(context, linrail_cells_get_scores(plan, &scores));
    check(context, linrail_cells_get_neighbors(plan, &neighbors));
    check(context, linrail_cells_get_graph(plan, &graph));
    linrail_cells_destroy(plan);
    double elapsed = milliseconds() - start;
    linrail_sparse_free(context, &graph);
    free(neighbors.distances);
    free(neighbors.indices);
    free(scores.values);
    return elapsed;
}

int main(int count, char **arguments) {
    require(count == 4, "usage: r_cells FILE cpu|cuda RUNS");
    linrail_sparse counts = read_counts(arguments[1]);
    linrail_context_options options = {
        .struct_size = sizeof options,
        .device = strcmp(arguments[2], "cuda") == 0 ? LINRAIL_DEVICE_CUDA : LINRAIL_DEVICE_CPU};
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(&options, &context);
    check(context, status);
    for (long run = strtol(arguments[3], NULL, 10); run > 0; run--)
        printf("%.3f\n", time_workflow(context, &counts));
    linrail_context_destroy(context);
    return 0;
}
