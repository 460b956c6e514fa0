/* The CPU's kernels, made to ask of the core what a GPU's do: small subtrees, sliced matrices,
 * sweeps sorted by level, and libraries to load. Those of an iteration can be recorded. */
#include <stdlib.h>
#include <string.h>

#include "backend/dense_kernels.h"
#include "backend/direct_kernels.h"
#include "mock.h"

enum {
    CHUNK_ROWS = 48
};

typedef struct tables {
    lr_direct_kernels direct;
    lr_direct_kernels pivoted;
    lr_krylov_kernels krylov;
    lr_product_kernels product;
    lr_triangular_kernels triangular;
    lr_value_programs values;
    lr_dense_kernels dense;
} tables;

static lr_device host;
static tables own[LR_SCALAR_TYPES];

/* The rows that the slices hold, with their padding. */
static lr_csr unsliced(const lr_layout *layout, size_t value_size) {
    lr_csr plain = layout->matrix;
    int64_t padded = layout->slice_starts[lr_divide_up(plain.rows, LR_SLICE_ROWS)];
    plain.starts = mock_allocate(plain.rows + 1, sizeof *plain.starts);
    plain.indices = mock_allocate(padded, sizeof *plain.indices);
    plain.values = mock_allocate(padded, value_size);
    int64_t entry = 0;
    for (int32_t row = 0; row < plain.rows; row++) {
        const int64_t *slice = layout->slice_starts + row / LR_SLICE_ROWS;
        for (int64_t at = slice[0] + row % LR_SLICE_ROWS; at < slice[1]; at += LR_SLICE_ROWS) {
            plain.indices[entry] = layout->has_offsets
                                       ? row + ((const int16_t *)layout->slice_indices)[at]
                                       : ((const int32_t *)layout->slice_indices)[at];
            memcpy((char *)plain.values + entry++ * value_size,
                   (const char *)layout->slice_values + at * value_size, value_size);
        }
        plain.starts[row + 1] = entry;
    }
    return plain;
}

static void multiply(lr_device *device, linrail_scalar scalar, const lr_layout *layout,
                     const lr_product *product) {
    if (!layout->slice_starts || (product->halt && *product->halt)) {
        host.product[scalar]->apply(device, layout, product);
        return;
    }
    lr_layout plain = {.matrix = unsliced(layout, linrail_scalar_size(scalar))};
    host.product[scalar]->apply(device, &plain, product);
    free(plain.matrix.starts);
    free(plain.matrix.indices);
    free(plain.matrix.values);
}

static int32_t chunk_rows(lr_device *device, int32_t size, int32_t levels) {
    (void)device;
    return size > CHUNK_ROWS && levels > 1 ? CHUNK_ROWS : 0;
}

/* A block's line for each place. */
static int32_t *lines_by_place(const lr_sweep *sweep, const lr_strided *block) {
    int32_t *lines = mock_allocate(sweep->terms.rows, sizeof *lines);
    for (int32_t place = 0; place < sweep->terms.rows; place++)
        lines[place] = block->rows ? block->rows[sweep->rows[place]] : sweep->rows[place];
    return lines;
}

static void substitute(lr_device *device, linrail_scalar scalar, const lr_sweep *sweep,
                       const lr_substitution *job) {
    if (!sweep->rows) {
        host.triangular[scalar]->solve(device, sweep, job);
        return;
    }
    int32_t *b_lines = lines_by_place(sweep, &job->b);
    int32_t *x_lines = lines_by_place(sweep, &job->x);
    lr_substitution placed = *job;
    placed.b.rows = b_lines;
    placed.x.rows = x_lines;
    host.triangular[scalar]->solve(device, sweep, &placed);
    free(b_lines);
    free(x_lines);
}

static const char *prepare(lr_device *device) {
    (void)device;
    return linrail_mock_controls.faults.lacks_dense_libraries ? MOCK_FAILURE : NULL;
}

/* A kernel is not told its type, so each type has functions of its own. */
#define FOR_EACH_TYPE(X, name) X(name, 0) X(name, 1) X(name, 2) X(name, 3)

#define DEFINE_PASS(name, type)                                                                    \
    static void name##_##type(lr_device *device, const lr_pass *pass) {                            \
        submit(device, &(launch){.run_pass = host.krylov[type]->name, .pass = *pass});             \
    }
#define DEFINE_PLAIN(name) FOR_EACH_TYPE(DEFINE_PASS, name)
#define DEFINE_SUMMING(name, sums) DEFINE_PLAIN(name)

#define DEFINE_OTHERS(unused, type)                                                                \
    static void apply_##type(lr_device *device, const lr_layout *layout, const lr_product *job) {  \
        submit(device,                                                                             \
               &(launch){                                                                          \
                   .multiply = multiply, .scalar = (type), .layout = *layout, .product = *job});   \
    }                                                                                              \
    static void solve_##type(lr_device *device, const lr_sweep *sweep,                             \
                             const lr_substitution *job) {                                         \
        submit(device, &(launch){.substitute = substitute,                                         \
                                 .scalar = (type),                                                 \
                                 .sweep = *sweep,                                                  \
                                 .substitution = *job});                                           \
    }                                                                                              \
    static void scale_##type(lr_device *device, lr_rows rows, const lr_scaling_job *job) {         \
        submit(device, &(launch){.scale = host.value_programs[type]->scale_entry,                  \
                                 .rows = rows,                                                     \
                                 .scaling = *job});                                                \
    }

LR_SUMMING_PASSES(DEFINE_SUMMING)
LR_PLAIN_PASSES(DEFINE_PLAIN)
FOR_EACH_TYPE(DEFINE_OTHERS, )

#define SET_PASS(name, type) own[type].krylov.name = name##_##type;
#define SET_PLAIN(name) FOR_EACH_TYPE(SET_PASS, name)
#define SET_SUMMING(name, sums) SET_PLAIN(name)
#define SET_OTHERS(unused, type)                                                                   \
    own[type].product.apply = apply_##type;                                                        \
    own[type].triangular.solve = solve_##type;                                                     \
    own[type].values.scale_entry = scale_##type;

void make_kernels(const lr_device *device) {
    host = *device;
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        own[scalar] = (tables){.direct = *host.direct[scalar],
                               .pivoted = *host.pivoted[scalar],
                               .product.wants_slices = true,
                               .triangular = *host.triangular[scalar],
                               .values = *host.value_programs[scalar],
                               .dense = *host.dense[scalar]};
        own[scalar].direct.shape.most_subtree_work = 0;
        own[scalar].pivoted.shape.most_subtree_work = 0;
        own[scalar].triangular.chunk_rows = chunk_rows;
        own[scalar].dense.prepare = prepare;
    }
    LR_SUMMING_PASSES(SET_SUMMING)
    LR_PLAIN_PASSES(SET_PLAIN)
    FOR_EACH_TYPE(SET_OTHERS, )
}

void install_kernels(lr_device *device) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        device->direct[scalar] = &own[scalar].direct;
        device->pivoted[scalar] = &own[scalar].pivoted;
        device->krylov[scalar] = &own[scalar].krylov;
        device->product[scalar] = &own[scalar].product;
        device->triangular[scalar] = &own[scalar].triangular;
        device->value_programs[scalar] = &own[scalar].values;
        device->dense[scalar] = &own[scalar].dense;
    }
}
