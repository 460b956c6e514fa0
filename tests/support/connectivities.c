#include "support/connectivities.h"

#include <math.h>

void assert_is_sorted_csr(const linrail_sparse *matrix, int64_t rows, int64_t columns) {
    assert_int_equal(matrix->rows, rows);
    assert_int_equal(matrix->columns, columns);
    assert_int_equal(matrix->scalar, LINRAIL_FLOAT64);
    assert_int_equal(matrix->format, LINRAIL_CSR);
    assert_int_equal(matrix->index_base, 0);
    assert_int_equal(matrix->offset_type, LINRAIL_INDEX64);
    assert_int_equal(matrix->index_type, LINRAIL_INDEX32);
    assert_int_equal(matrix->index_memory, LINRAIL_MEMORY_HOST);
    assert_int_equal(matrix->value_memory, LINRAIL_MEMORY_HOST);
    const int64_t *offsets = matrix->offsets;
    const int32_t *indices = matrix->indices;
    assert_int_equal(offsets[0], 0);
    for (int64_t row = 0; row < rows; row++) {
        assert_true(offsets[row] <= offsets[row + 1]);
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at++)
            assert_in_range(indices[at], at > offsets[row] ? indices[at - 1] + 1 : 0, columns - 1);
    }
}

static double mean_with_self(const double *distances, int64_t rows, int64_t k) {
    double sum = 0;
    for (int64_t at = 0; at < rows * k; at++)
        sum += distances[at];
    return sum / (double)(rows * (k + 1));
}

/* Fills in the weights, and returns their sum. */
static double weigh(const double *distances, int64_t k, double rho, double sigma, double *weights) {
    double sum = 0;
    for (int64_t at = 0; at < k; at++) {
        weights[at] = distances[at] > rho ? exp((rho - distances[at]) / sigma) : 1;
        sum += weights[at];
    }
    return sum;
}

static void weigh_row(const double *distances, int64_t k, double overall_mean, double *weights) {
    double rho = 0;
    for (int64_t at = 0; at < k; at++)
        if (distances[at] > 0 && (rho == 0 || distances[at] < rho))
            rho = distances[at];
    double low = 0;
    double high = INFINITY;
    double sigma = 1;
    for (int step = 0; step < 64; step++) {
        double excess = weigh(distances, k, rho, sigma, weights) - log2((double)k + 1);
        if (fabs(excess) < 1e-5)
            break;
        *(excess > 0 ? &high : &low) = sigma;
        sigma = isinf(high) ? 2 * sigma : (low + high) / 2;
    }
    double least = 1e-3 * (rho > 0 ? mean_with_self(distances, 1, k) : overall_mean);
    weigh(distances, k, rho, fmax(sigma, least), weights);
}

static double weight_of(const linrail_neighbors *neighbors, const table *weights, int64_t from,
                        int64_t to) {
    for (int64_t rank = 0; rank < neighbors->k; rank++)
        if (neighbors->indices[from * neighbors->k + rank] == to)
            return table_row(weights, from)[rank];
    return 0;
}

static double entry_of(const linrail_sparse *graph, int64_t row, int64_t column) {
    const int64_t *offsets = graph->offsets;
    for (int64_t at = offsets[row]; at < offsets[row + 1]; at++)
        if (((const int32_t *)graph->indices)[at] == column)
            return ((const double *)graph->values)[at];
    return 0;
}

static void assert_edge(const linrail_neighbors *neighbors, const table *weights,
                        const linrail_sparse *graph, int64_t from, int64_t to) {
    double out = weight_of(neighbors, weights, from, to);
    double back = weight_of(neighbors, weights, to, from);
    double expected = out + back - out * back;
    assert_near(entry_of(graph, from, to), expected, 1e-10 * expected + 1e-300);
    assert_near(entry_of(graph, to, from), entry_of(graph, from, to), 0);
}

void assert_are_connectivities(const linrail_neighbors *neighbors, const linrail_sparse *graph) {
    int64_t k = neighbors->k;
    assert_is_sorted_csr(graph, neighbors->rows, neighbors->rows);
    table weights = zero_table(neighbors->rows, k);
    double mean = mean_with_self(neighbors->distances, neighbors->rows, k);
    for (int64_t row = 0; row < neighbors->rows; row++)
        weigh_row(neighbors->distances + row * k, k, mean, table_row(&weights, row));
    const int64_t *offsets = graph->offsets;
    for (int64_t row = 0; row < neighbors->rows; row++) {
        for (int64_t rank = 0; rank < k; rank++)
            assert_edge(neighbors, &weights, graph, row, neighbors->indices[row * k + rank]);
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at++)
            assert_edge(neighbors, &weights, graph, row, ((const int32_t *)graph->indices)[at]);
    }
}

typedef struct owned_sparse {
    linrail_context *context;
    linrail_sparse view;
} owned_sparse;

static void free_sparse(void *object) {
    owned_sparse *owned = object;
    linrail_sparse_free(owned->context, &owned->view);
}

linrail_sparse *sparse_output(linrail_context *context) {
    owned_sparse *owned = SCRATCH(owned_sparse, 1);
    *owned = (owned_sparse){context, {.struct_size = sizeof owned->view}};
    defer(free_sparse, owned);
    return &owned->view;
}
