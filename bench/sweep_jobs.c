#include "sweep_jobs.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    COMPONENTS = 50,
    K = 15,
    GENES = 10000,
    GENES_IN_A_CELL = 500,
    CELL_TYPES = 12,
    FEW_ROWS = 2000,
    SMALL_GRID = 10000 /* points */
};

/* Touched, so that no job pays for the caller's pages. */
static void *allocate(int64_t count, size_t size) {
    void *memory = malloc((size_t)count * size);
    if (!memory)
        abort();
    return memset(memory, 1, (size_t)count * size);
}

static double uniform(void) {
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

static linrail_dense blank(int64_t rows, int64_t columns, linrail_scalar scalar) {
    return (linrail_dense){.struct_size = sizeof(linrail_dense),
                           .rows = rows,
                           .columns = columns,
                           .values = allocate(rows * columns, linrail_scalar_size(scalar)),
                           .scalar = scalar};
}

static linrail_dense noise(int64_t rows, int64_t columns, linrail_scalar scalar) {
    linrail_dense made = blank(rows, columns, scalar);
    for (int64_t part = 0; part < rows * columns * (scalar == LINRAIL_COMPLEX128 ? 2 : 1); part++)
        ((double *)made.values)[part] = uniform() - 0.5;
    return made;
}

/* Rows are filled in order, and each is ended. */
typedef struct builder {
    int32_t *offsets;
    int32_t *indices;
    double *values;
    int32_t count;
} builder;

static builder begin_sparse(problem *made, int64_t rows, int64_t columns, int64_t most_in_a_row) {
    builder rest = {allocate(rows + 1, sizeof(int32_t)),
                    allocate(rows * most_in_a_row, sizeof(int32_t)),
                    allocate(rows * most_in_a_row, sizeof(double)), 0};
    rest.offsets[0] = 0;
    made->sparse = (linrail_sparse){sizeof(linrail_sparse), rows,         columns,
                                    rest.offsets,           rest.indices, .values = rest.values};
    return rest;
}

static void put(builder *rest, int64_t column, double value) {
    rest->indices[rest->count] = (int32_t)column;
    rest->values[rest->count++] = value;
}

/* The Laplacian with a drift, on about so many points; or its lower triangle. */
static void make_grid(problem *made, int64_t size, int dimensions, double drift, bool is_lower) {
    int64_t side = llround(pow((double)size, 1.0 / dimensions));
    int64_t steps[] = {1, side, side * side, side * side * side};
    int64_t rows = steps[dimensions];
    builder rest = begin_sparse(made, rows, rows, 2 * dimensions + 1);
    for (int64_t row = 0; row < rows; row++) {
        for (int axis = dimensions - 1; axis >= 0; axis--)
            if (row / steps[axis] % side > 0)
                put(&rest, row - steps[axis], -1 - drift);
        put(&rest, row, 2 * dimensions);
        for (int axis = 0; axis < dimensions && !is_lower; axis++)
            if (row / steps[axis] % side < side - 1)
                put(&rest, row + steps[axis], -1 + drift);
        rest.offsets[row + 1] = rest.count;
    }
    made->dense = noise(rows, 1, LINRAIL_FLOAT64);
    made->output = blank(rows, 1, LINRAIL_FLOAT64);
}

static void make_plane(problem *made, int64_t size) {
    make_grid(made, size, 2, 0, false);
}

static void make_cube(problem *made, int64_t size) {
    make_grid(made, size, 3, 0, false);
}

static void make_convection(problem *made, int64_t size) {
    make_grid(made, size, 3, 0.3, false);
}

static void make_triangle(problem *made, int64_t size) {
    make_grid(made, size, 3, 0, true);
}

static void widen_sides(problem *made, int64_t columns) {
    free(made->dense.values);
    free(made->output.values);
    made->dense = noise(made->sparse.rows, columns, LINRAIL_FLOAT64);
    made->output = blank(made->sparse.rows, columns, LINRAIL_FLOAT64);
}

static void make_columns(problem *made, int64_t size) {
    make_plane(made, SMALL_GRID);
    widen_sides(made, size);
}

static void make_triangle_columns(problem *made, int64_t size) {
    make_triangle(made, 10 * (int64_t)SMALL_GRID);
    widen_sides(made, size);
}

static void make_qr(problem *made, int64_t rows, int64_t columns, linrail_scalar scalar) {
    made->dense = noise(rows, columns, scalar);
    made->output = blank(rows < columns ? rows : columns, columns, scalar);
}

static void make_tall(problem *made, int64_t size) {
    make_qr(made, size, 200, LINRAIL_FLOAT64);
}

static void make_wide(problem *made, int64_t size) {
    make_qr(made, size, 40 * size, LINRAIL_COMPLEX128);
}

static void make_square(problem *made, int64_t size) {
    make_qr(made, size, size, LINRAIL_FLOAT64);
}

static void make_outputs(problem *made, int64_t rows) {
    made->output = blank(rows, COMPONENTS, LINRAIL_FLOAT64);
    made->neighbors =
        (linrail_neighbors){sizeof(linrail_neighbors), rows, K, allocate(rows * K, sizeof(int32_t)),
                            .distances = allocate(rows * K, sizeof(double))};
}

/* Rows of falling spread from column to column. */
static void make_observations(problem *made, int64_t rows, int64_t columns) {
    made->dense = noise(rows, columns, LINRAIL_FLOAT64);
    made->dense.layout = LINRAIL_ROW_MAJOR;
    for (int64_t entry = 0; entry < rows * columns; entry++)
        ((double *)made->dense.values)[entry] /= sqrt((double)(1 + entry % columns));
    make_outputs(made, rows);
}

static void make_table(problem *made, int64_t size) {
    make_observations(made, size, 400);
}

static void make_wide_table(problem *made, int64_t size) {
    make_observations(made, FEW_ROWS / 8, size);
}

static void make_points(problem *made, int64_t size) {
    make_observations(made, size, COMPONENTS);
}

static void make_search(problem *made, int64_t points, int64_t queries) {
    made->dense = noise(points, COMPONENTS, LINRAIL_FLOAT64);
    made->queries = noise(queries, COMPONENTS, LINRAIL_FLOAT64);
    made->dense.layout = LINRAIL_ROW_MAJOR;
    made->queries.layout = LINRAIL_ROW_MAJOR;
    make_outputs(made, queries);
}

static void make_many_queries(problem *made, int64_t size) {
    make_search(made, FEW_ROWS, size);
}

static void make_few_queries(problem *made, int64_t size) {
    make_search(made, size, FEW_ROWS / 20);
}

/* Each type of cell has some genes high. */
static void make_some_counts(problem *made, int64_t cells, int64_t genes, int64_t in_a_cell) {
    builder rest = begin_sparse(made, cells, genes, in_a_cell);
    int64_t gap = genes / in_a_cell;
    for (int64_t cell = 0; cell < cells; cell++) {
        for (int64_t first = 0; first < genes; first += gap) {
            int64_t gene = first + (int64_t)(uniform() * (double)gap);
            double level = gene % 97 == cell % CELL_TYPES ? 30 : 1 + (double)(gene % 5);
            put(&rest, gene, 1 + floor(-level * log(1 - uniform())));
        }
        rest.offsets[cell + 1] = rest.count;
    }
    make_outputs(made, cells);
}

static void make_counts(problem *made, int64_t size) {
    make_some_counts(made, size, GENES, GENES_IN_A_CELL);
}

static void make_selected_counts(problem *made, int64_t size) {
    make_some_counts(made, size, GENES / 5, GENES_IN_A_CELL / 5);
}

static void make_wide_counts(problem *made, int64_t size) {
    const int64_t in_a_cell = GENES_IN_A_CELL / 5;
    make_some_counts(made, FEW_ROWS, size - size % in_a_cell, in_a_cell);
}

/* Each point's neighbors are the next ones around a ring. */
static void make_ring(problem *made, int64_t size) {
    make_outputs(made, size);
    for (int64_t edge = 0; edge < size * K; edge++) {
        made->neighbors.indices[edge] = (int32_t)((edge / K + 1 + edge % K) % size);
        made->neighbors.distances[edge] = (double)(edge % K) + uniform();
    }
}

static linrail_status run_direct(linrail_context *context, const problem *given) {
    return linrail_solve(context, NULL, &given->sparse, &given->dense, &given->output, NULL);
}

static linrail_status run_cg(linrail_context *context, const problem *given) {
    return linrail_iterate(context, NULL, &given->sparse, &given->dense, &given->output, NULL);
}

static linrail_status run_gmres(linrail_context *context, const problem *given) {
    linrail_krylov_options options = {.struct_size = sizeof options,
                                      .method = LINRAIL_KRYLOV_GMRES};
    return linrail_iterate(context, &options, &given->sparse, &given->dense, &given->output, NULL);
}

static linrail_status run_triangular(linrail_context *context, const problem *given) {
    return linrail_trisolve(context, NULL, &given->sparse, &given->dense, &given->output, NULL);
}

static linrail_status run_qr(linrail_context *context, const problem *given) {
    return linrail_qr_r(context, NULL, &given->dense, &given->output, NULL);
}

static linrail_rows rows_of(const problem *given) {
    return (linrail_rows){.struct_size = sizeof(linrail_rows),
                          .sparse = given->sparse.offsets ? &given->sparse : NULL,
                          .dense = given->sparse.offsets ? NULL : &given->dense};
}

static linrail_status run_pca(linrail_context *context, const problem *given) {
    linrail_rows rows = rows_of(given);
    return linrail_principal_components(context, NULL, &rows, &given->output, NULL);
}

static linrail_status run_knn(linrail_context *context, const problem *given) {
    linrail_rows rows = rows_of(given);
    return linrail_nearest_neighbors(context, NULL, &rows, &given->neighbors, NULL);
}

static linrail_status run_search(linrail_context *context, const problem *given) {
    linrail_rows points = rows_of(given);
    linrail_rows queries = {.struct_size = sizeof queries, .dense = &given->queries};
    linrail_knn_options options = {.struct_size = sizeof options,
                                   .expected_queries = given->queries.rows};
    linrail_knn *plan = NULL;
    linrail_status status = linrail_knn_create(context, &options, &plan);
    if (status == LINRAIL_OK)
        status = linrail_knn_fit(plan, &points);
    if (status == LINRAIL_OK)
        status = linrail_knn_search(plan, &queries, &given->neighbors);
    linrail_knn_destroy(plan);
    return status;
}

static linrail_status run_graph(linrail_context *context, const problem *given) {
    linrail_sparse graph = {.struct_size = sizeof graph};
    linrail_status status = linrail_connectivities(context, &given->neighbors, &graph);
    linrail_sparse_free(context, &graph);
    return status;
}

static linrail_status run_cells(linrail_context *context, const problem *given) {
    linrail_rows rows = rows_of(given);
    linrail_counts counts = {.struct_size = sizeof counts, .matrix = &rows};
    linrail_cells *plan = NULL;
    linrail_status status = linrail_cells_create(context, NULL, &plan);
    if (status == LINRAIL_OK)
        status = linrail_cells_run(plan, &counts);
    if (status == LINRAIL_OK)
        status = linrail_cells_get_scores(plan, &given->output);
    if (status == LINRAIL_OK)
        status = linrail_cells_get_neighbors(plan, &given->neighbors);
    linrail_cells_destroy(plan);
    return status;
}

const series *find_series(const char *name) {
    static const series all[] = {
        {"cholesky-2d", make_plane, run_direct},
        {"cholesky-3d", make_cube, run_direct},
        {"lu-3d", make_convection, run_direct},
        {"cholesky-columns", make_columns, run_direct},
        {"cg-2d", make_plane, run_cg},
        {"cg-3d", make_cube, run_cg},
        {"cg-columns", make_columns, run_cg},
        {"gmres-3d", make_convection, run_gmres},
        {"triangular", make_triangle, run_triangular},
        {"triangular-columns", make_triangle_columns, run_triangular},
        {"qr-tall", make_tall, run_qr},
        {"qr-wide", make_wide, run_qr},
        {"qr-square", make_square, run_qr},
        {"pca-dense", make_table, run_pca},
        {"pca-sparse", make_selected_counts, run_pca},
        {"pca-wide-dense", make_wide_table, run_pca},
        {"pca-wide-sparse", make_wide_counts, run_pca},
        {"knn", make_points, run_knn},
        {"knn-many-queries", make_many_queries, run_search},
        {"knn-few-queries", make_few_queries, run_search},
        {"graph", make_ring, run_graph},
        {"cells", make_counts, run_cells},
    };
    for (size_t index = 0; index < sizeof all / sizeof *all; index++)
        if (strcmp(all[index].name, name) == 0)
            return &all[index];
    return NULL;
}

void free_problem(problem *made) {
    free((void *)made->sparse.offsets);
    free((void *)made->sparse.indices);
    free((void *)made->sparse.values);
    free(made->dense.values);
    free(made->queries.values);
    free(made->output.values);
    free(made->neighbors.indices);
    free(made->neighbors.distances);
    *made = (problem){0};
}
