/* The kernels of pca_kernels.h that take sparse slabs, against plain loops. */
#include <float.h>

#include "panels.h"

typedef struct shape {
    int64_t rows;
    int64_t columns;
    int32_t sparsity; /* one entry in so many is stored */
    int64_t width;    /* of x */
} shape;

static const shape shapes[] = {{1, 1, 1, 1},      {7, 3, 2, 2},        {4201, 37, 3, 11},
                               {301, 531, 9, 67}, {53, 1101, 40, 131}, {9, 70, 1, 50}};

static void append(lr_slab *slab, int64_t column, double value) {
    slab->indices[slab->entries] = (int32_t)column;
    slab->values[slab->entries++] = value;
}

/* Tidy, with a full row, empty rows and repeated indices. The last row is the first again. */
static lr_slab random_slab(uint64_t *seed, shape size) {
    int64_t room = 2 * size.rows * size.columns;
    lr_slab slab = {.first_row = 5, .rows = size.rows, .columns = size.columns};
    slab.starts = SCRATCH(int64_t, size.rows + 1);
    slab.indices = SCRATCH(int32_t, room);
    slab.values = SCRATCH(double, room);
    const uint64_t first_seed = *seed;
    for (int64_t row = 0; row < size.rows; row++) {
        bool is_last = row == size.rows - 1;
        if (is_last)
            *seed = first_seed;
        for (int64_t column = 0; column < size.columns && (is_last || row % 11 != 2); column++) {
            if (random_below(seed, row == 1 ? 1 : size.sparsity) != 0)
                continue;
            append(&slab, column, random_real(seed));
            if ((row + column) % 7 == 3)
                append(&slab, column, 0);
        }
        slab.starts[row + 1] = slab.entries;
    }
    return slab;
}

static lr_slab placed_slab(linrail_context *context, lr_slab slab) {
    slab.starts = PLACED(context, slab.starts, slab.rows + 1);
    slab.indices = PLACED(context, slab.indices, lr_max(1, slab.entries));
    slab.values = PLACED(context, slab.values, lr_max(1, slab.entries));
    return slab;
}

static lr_panel zero_panel(int64_t rows, int64_t columns) {
    lr_panel panel = blank_panel(rows, columns);
    for (int64_t row = 0; row < rows; row++)
        memset(at(panel, row, 0), 0, (size_t)columns * sizeof(double));
    return panel;
}

static double largest_difference(lr_panel found, lr_panel expected) {
    long double error = 0;
    for (int64_t row = 0; row < found.rows; row++)
        for (int64_t column = 0; column < found.columns; column++)
            error = worse(error, fabs(*at(found, row, column) - *at(expected, row, column)));
    assert_gaps_blank(found);
    return (double)error;
}

static lr_panel plain_projection(const lr_slab *slab, lr_panel x, const double *shifts) {
    lr_panel t = blank_panel(slab->rows, x.columns);
    for (int64_t row = 0; row < slab->rows; row++)
        for (int64_t column = 0; column < x.columns; column++) {
            double sum = shifts ? -shifts[column] : 0;
            for (int64_t entry = slab->starts[row]; entry < slab->starts[row + 1]; entry++)
                sum += slab->values[entry] * *at(x, slab->indices[entry], column);
            *at(t, row, column) = sum;
        }
    return t;
}

static void add_plain_transposed(const lr_slab *slab, lr_panel t, lr_panel out) {
    for (int64_t row = 0; row < slab->rows; row++)
        for (int64_t entry = slab->starts[row]; entry < slab->starts[row + 1]; entry++)
            for (int64_t column = 0; column < t.columns; column++)
                *at(out, slab->indices[entry], column) += slab->values[entry] * *at(t, row, column);
}

static void try_products(linrail_context *context, shape size, bool is_shifted) {
    uint64_t seed = 1;
    lr_device *device = device_of(context);
    lr_slab slab = random_slab(&seed, size);
    twin x = random_twin(context, &seed, size.columns, size.width);
    const double *shifts = is_shifted ? random_reals(&seed, size.width) : NULL;
    lr_slab_product job = {.slab = placed_slab(context, slab),
                           .x = x.device,
                           .shifts = shifts ? PLACED(context, shifts, size.width) : NULL,
                           .out = twin_of(context, blank_panel(size.rows, size.width)).device};
    device->pca->project(device, &job);
    lr_panel found = fetched(context, job.out);
    lr_panel t = plain_projection(&slab, x.host, shifts);
    assert_at_most(largest_difference(found, t), 16 * DBL_EPSILON * (double)size.columns);
    assert_memory_equal(found.values, at(found, size.rows - 1, 0), size.width * sizeof(double));

    twin out = random_twin(context, &seed, size.columns, size.width);
    job.out = out.device;
    job.work = dirty_work(context, device->pca->square_bytes(device, &job));
    for (int repeat = 0; repeat < 2; repeat++) {
        device->pca->add_square(device, &job);
        add_plain_transposed(&slab, t, out.host);
    }
    assert_at_most(largest_difference(fetched(context, job.out), out.host),
                   64 * DBL_EPSILON * (double)(size.rows + size.columns));
}

static void projects_and_squares(void **state) {
    for (size_t index = 0; index < 2 * LR_COUNT(shapes); index++) {
        begin_case("shape %zu, shifts %zu", index / 2, index % 2);
        try_products(*state, shapes[index / 2], index % 2);
        end_case();
    }
}

static void add_plain_gram(const lr_slab *slab, lr_panel gram) {
    for (int64_t row = 0; row < slab->rows; row++)
        for (int64_t one = slab->starts[row]; one < slab->starts[row + 1]; one++)
            for (int64_t other = slab->starts[row]; other < slab->starts[row + 1]; other++)
                *at(gram, slab->indices[one], slab->indices[other]) +=
                    slab->values[one] * slab->values[other];
}

/* A power of two that brings a norm to between 2^28 and 2^31. */
static double unit_for(double norm, int64_t column) {
    return norm > 0 ? ldexp(1, 30 - ilogb(norm) - (int)(column % 3)) : 1;
}

/* In fixed point each row's product may be off by one in the last place. */
static void try_gram(linrail_context *context, shape size) {
    uint64_t seed = 2;
    lr_device *device = device_of(context);
    lr_panel expected = zero_panel(size.columns, size.columns);
    lr_slab slabs[2];
    for (int index = 0; index < 2; index++) {
        slabs[index] = random_slab(&seed, size);
        add_plain_gram(&slabs[index], expected);
    }
    double *units = SCRATCH(double, size.columns);
    for (int64_t column = 0; column < size.columns; column++)
        units[column] = unit_for(sqrt(*at(expected, column, column)), column);
    const double *means = random_reals(&seed, size.columns);
    const double *factors = random_reals(&seed, size.columns);
    lr_gram_finish finish = {.gram =
                                 twin_of(context, zero_panel(size.columns, size.columns)).device,
                             .units = PLACED(context, units, size.columns),
                             .means = PLACED(context, means, size.columns),
                             .factors = PLACED(context, factors, size.columns),
                             .rows = 0.5};
    for (int index = 0; index < 2; index++)
        device->pca->add_sparse_gram(
            device,
            &(lr_sparse_gram_job){placed_slab(context, slabs[index]), finish.units, finish.gram});
    device->pca->finish_gram(device, &finish);
    lr_panel found = fetched(context, finish.gram);
    for (int64_t row = 0; row < size.columns; row++)
        for (int64_t column = 0; column < size.columns; column++) {
            double sum = *at(expected, row, column) - 0.5 * means[row] * means[column];
            double allowance = 2 / (units[row] * units[column]) + 32 * DBL_EPSILON;
            assert_at_most(fabs(*at(found, row, column) - factors[row] * factors[column] * sum),
                           allowance * (double)size.rows);
        }
    assert_gaps_blank(found);
}

static void sums_gram_matrices(void **state) {
    for (size_t index = 0; index < LR_COUNT(shapes); index++) {
        begin_case("shape %zu", index);
        try_gram(*state, shapes[index]);
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(projects_and_squares),
        cmocka_unit_test(sums_gram_matrices),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
