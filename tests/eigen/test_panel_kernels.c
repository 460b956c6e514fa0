/* The dense kernels of pca_kernels.h against plain loops. */
#include <float.h>

#include "panels.h"

typedef struct shape {
    int64_t rows;
    int64_t columns;
    int64_t depth;
} shape;

enum {
    TRANSPOSES = 1,
    FIRST_TERM = 2, /* is C itself */
    SECOND_TERM = 4,
    VARIANTS = 8
};

static double product_entry(const lr_panel_product *job, int64_t row, int64_t column) {
    double sum = 0;
    for (int64_t inner = 0; inner < job->b.rows; inner++)
        sum += *(job->transposes_a ? at(job->a, inner, row) : at(job->a, row, inner)) *
               *at(job->b, inner, column);
    return job->weight * sum;
}

static double terms_entry(const lr_term *terms, int64_t row, int64_t column) {
    double sum = 0;
    for (int term = 0; term < 2; term++)
        if (terms[term].weight != 0)
            sum += terms[term].weight * *at(terms[term].panel, row, column);
    return sum;
}

static lr_panel multiplied(linrail_context *context, lr_panel_product job) {
    lr_device *device = device_of(context);
    job.work = dirty_work(context, device->pca->multiply_bytes(device, &job));
    device->pca->multiply(device, &job);
    return fetched(context, job.c);
}

static void check_product(lr_panel found, const lr_panel_product *on_host) {
    long double error = 0;
    for (int64_t row = 0; row < found.rows; row++)
        for (int64_t column = on_host->is_upper ? row : 0; column < found.columns; column++) {
            double expected =
                product_entry(on_host, row, column) + terms_entry(on_host->terms, row, column);
            error = worse(error, fabs(*at(found, row, column) - expected));
        }
    assert_at_most((double)error, 32 * DBL_EPSILON * (double)on_host->b.rows);
    assert_gaps_blank(found);
}

static twin term_or_blank(linrail_context *context, uint64_t *seed, shape size, bool is_read) {
    return is_read ? random_twin(context, seed, size.rows, size.columns)
                   : twin_of(context, blank_panel(size.rows, size.columns));
}

static void try_product(linrail_context *context, shape size, int variant) {
    uint64_t seed = (uint64_t)variant;
    bool transposes = variant & TRANSPOSES;
    twin a = random_twin(context, &seed, transposes ? size.depth : size.rows,
                         transposes ? size.rows : size.depth);
    twin b = random_twin(context, &seed, size.depth, size.columns);
    twin c = term_or_blank(context, &seed, size, variant & FIRST_TERM);
    twin other = term_or_blank(context, &seed, size, variant & SECOND_TERM);
    double weights[] = {variant & FIRST_TERM ? -0.75 : 0, variant & SECOND_TERM ? 1.25 : 0};
    lr_panel_product job = {.c = c.device,
                            .weight = -1.5,
                            .a = a.device,
                            .transposes_a = transposes,
                            .b = b.device,
                            .terms = {{weights[0], c.device}, {weights[1], other.device}}};
    lr_panel found = multiplied(context, job);
    job.a = a.host;
    job.b = b.host;
    job.terms[0].panel = c.host;
    job.terms[1].panel = other.host;
    check_product(found, &job);
}

static void multiplies(void **state) {
    const shape shapes[] = {{1, 1, 1},    {3, 5, 7},      {64, 64, 64},  {531, 67, 35},
                            {33, 263, 9}, {37, 71, 1301}, {263, 1, 263}, {2, 3, 70001},
                            {531, 8, 67}, {37, 8, 2051}};
    for (size_t index = 0; index < LR_COUNT(shapes); index++)
        for (int variant = 0; variant < VARIANTS; variant++) {
            begin_case("shape %zu, variant %d", index, variant);
            try_product(*state, shapes[index], variant);
            end_case();
        }
}

static void try_upper_product(linrail_context *context, shape size, bool is_square, bool adds) {
    uint64_t seed = 1;
    twin a = random_twin(context, &seed, size.depth, size.rows);
    twin b = is_square ? a : random_twin(context, &seed, size.depth, size.rows);
    twin c = term_or_blank(context, &seed, size, adds);
    lr_panel_product job = {.c = c.device,
                            .weight = 1,
                            .a = a.device,
                            .transposes_a = true,
                            .is_upper = true,
                            .b = b.device,
                            .terms = {{0, c.device}, {adds, c.device}}};
    lr_panel found = multiplied(context, job);
    job.a = a.host;
    job.b = b.host;
    job.terms[1].panel = c.host;
    check_product(found, &job);
}

static void multiplies_upper_triangles(void **state) {
    const shape shapes[] = {{1, 1, 5}, {67, 67, 1301}, {531, 531, 19}};
    for (size_t index = 0; index < LR_COUNT(shapes); index++)
        for (int variant = 0; variant < 4; variant++) {
            begin_case("shape %zu, variant %d", index, variant);
            try_upper_product(*state, shapes[index], variant & 1, variant & 2);
            end_case();
        }
}

/* The bits of `variant` say whether there are scales, and each of the terms. */
static void try_combination(linrail_context *context, shape size, int variant, int target) {
    uint64_t seed = 2;
    lr_device *device = device_of(context);
    twin panels[] = {term_or_blank(context, &seed, size, true),
                     term_or_blank(context, &seed, size, variant & FIRST_TERM),
                     term_or_blank(context, &seed, size, variant & SECOND_TERM),
                     term_or_blank(context, &seed, size, false)};
    const double *scales = variant & 1 ? random_reals(&seed, size.rows) : NULL;
    lr_combination job = {.c = panels[target].device,
                          .weight = 1.5,
                          .row_scales = scales ? PLACED(context, scales, size.rows) : NULL,
                          .a = panels[0].device,
                          .terms = {{variant & FIRST_TERM ? -0.75 : 0, panels[1].device},
                                    {variant & SECOND_TERM ? 1.25 : 0, panels[2].device}}};
    device->pca->combine(device, &job);
    lr_panel found = fetched(context, job.c);
    job.terms[0].panel = panels[1].host;
    job.terms[1].panel = panels[2].host;
    long double error = 0;
    for (int64_t row = 0; row < size.rows; row++)
        for (int64_t column = 0; column < size.columns; column++) {
            double expected = 1.5 * (scales ? scales[row] : 1) * *at(panels[0].host, row, column) +
                              terms_entry(job.terms, row, column);
            error = worse(error, fabs(*at(found, row, column) - expected));
        }
    assert_at_most((double)error, 8 * DBL_EPSILON);
    assert_gaps_blank(found);
}

static void combines(void **state) {
    const shape shapes[] = {{1, 1, 0}, {531, 67, 0}, {3, 1031, 0}};
    for (size_t index = 0; index < LR_COUNT(shapes); index++)
        for (int variant = 0; variant < 4 * VARIANTS; variant++) {
            begin_case("shape %zu, variant %d", index, variant);
            try_combination(*state, shapes[index], variant % VARIANTS, variant / VARIANTS);
            end_case();
        }
}

/* The eigensolver's random columns are read from rows that overlap. */
static void combines_overlapping_rows(void **state) {
    uint64_t seed = 5;
    lr_device *device = device_of(*state);
    const int64_t count = 2 * 131 + 68;
    const double *numbers = random_reals(&seed, count);
    lr_combination job = {.c = twin_of(*state, blank_panel(131, 67)).device,
                          .weight = 1,
                          .a = {PLACED(*state, numbers, count), 131, 67, 2}};
    device->pca->combine(device, &job);
    lr_panel found = fetched(*state, job.c);
    for (int64_t row = 0; row < found.rows; row++)
        assert_memory_equal(at(found, row, 0), numbers + 2 * row, 67 * sizeof(double));
}

static void try_residuals(linrail_context *context, shape size) {
    uint64_t seed = 3;
    lr_device *device = device_of(context);
    twin vectors = random_twin(context, &seed, size.rows, size.columns);
    twin images = random_twin(context, &seed, size.rows, size.columns);
    twin values = random_twin(context, &seed, 1, size.columns);
    twin squares = twin_of(context, blank_panel(1, size.columns));
    device->pca->measure_residuals(device, &(lr_residuals_job){vectors.device, images.device,
                                                               values.device.values,
                                                               squares.device.values});
    lr_panel found = fetched(context, squares.device);
    for (int64_t column = 0; column < size.columns; column++) {
        double value = values.host.values[column];
        double sum = 0;
        for (int64_t row = 0; row < size.rows; row++)
            sum += pow(*at(images.host, row, column) - value * *at(vectors.host, row, column), 2);
        assert_at_most(fabs(found.values[column] - sum), 32 * DBL_EPSILON * (double)size.rows);
    }
    assert_gaps_blank(found);
}

static void measures_residuals(void **state) {
    try_residuals(*state, (shape){1, 1, 0});
    try_residuals(*state, (shape){2051, 67, 0});
    try_residuals(*state, (shape){5, 301, 0});
}

static void try_finish(linrail_context *context, int64_t size, bool centers) {
    uint64_t seed = 4;
    lr_device *device = device_of(context);
    twin gram = random_twin(context, &seed, size, size);
    const double *means = random_reals(&seed, size);
    const double *factors = random_reals(&seed, size);
    device->pca->finish_gram(
        device, &(lr_gram_finish){.gram = gram.device,
                                  .means = centers ? PLACED(context, means, size) : NULL,
                                  .factors = PLACED(context, factors, size),
                                  .rows = 3});
    lr_panel found = fetched(context, gram.device);
    for (int64_t row = 0; row < size; row++)
        for (int64_t column = row; column < size; column++) {
            double sum = *at(gram.host, row, column) - 3 * centers * means[row] * means[column];
            double expected = factors[row] * factors[column] * sum;
            assert_at_most(fabs(*at(found, row, column) - expected), 16 * DBL_EPSILON);
            assert_true(*at(found, row, column) == *at(found, column, row));
        }
    assert_gaps_blank(found);
}

static void finishes_gram_matrices(void **state) {
    try_finish(*state, 1, true);
    try_finish(*state, 131, true);
    try_finish(*state, 67, false);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(multiplies),         cmocka_unit_test(multiplies_upper_triangles),
        cmocka_unit_test(combines),           cmocka_unit_test(combines_overlapping_rows),
        cmocka_unit_test(measures_residuals), cmocka_unit_test(finishes_gram_matrices),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
