/* Panels that a test holds on the host and on the tested device at once. */
#ifndef TESTS_EIGEN_PANELS_H
#define TESTS_EIGEN_PANELS_H

#include <math.h>

#include "backend/devices.h"
#include "backend/pca_kernels.h"
#include "support/devices.h"
#include "support/numbers.h"

typedef struct twin {
    lr_panel host;
    lr_panel device;
} twin;

static inline lr_device *device_of(linrail_context *context) {
    return testing_gpu() ? &context->devices->gpu : lr_cpu(context);
}

static inline double *at(lr_panel panel, int64_t row, int64_t column) {
    return panel.values + row * panel.pitch + column;
}

/* In (-1, 1), with too many bits for sums of products to be exact. */
static inline double random_real(uint64_t *seed) {
    return (random_below(seed, 2000000010) - 1000000004.5) / 1000000007;
}

static inline double *random_reals(uint64_t *seed, int64_t count) {
    double *values = SCRATCH(double, count);
    for (int64_t index = 0; index < count; index++)
        values[index] = random_real(seed);
    return values;
}

static inline void *placed(linrail_context *context, const void *array, int64_t count,
                           size_t size) {
    return place(context, tested_memory(), array, count * (int64_t)size);
}

#define PLACED(context, array, count) placed(context, array, count, sizeof *(array))

/* All NaN, also between its rows. */
static inline lr_panel blank_panel(int64_t rows, int64_t columns) {
    int64_t pitch = lr_round_up(columns, 2) + 2 * (rows % 2);
    lr_panel panel = {scratch(rows * pitch, sizeof(double)), rows, columns, pitch};
    for (int64_t index = 0; index < rows * pitch; index++)
        panel.values[index] = NAN;
    return panel;
}

static inline twin twin_of(linrail_context *context, lr_panel host) {
    twin both = {host, host};
    both.device.values = PLACED(context, host.values, host.rows * host.pitch);
    return both;
}

static inline twin random_twin(linrail_context *context, uint64_t *seed, int64_t rows,
                               int64_t columns) {
    lr_panel host = blank_panel(rows, columns);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t column = 0; column < columns; column++)
            *at(host, row, column) = random_real(seed);
    return twin_of(context, host);
}

static inline lr_panel fetched(linrail_context *context, lr_panel panel) {
    assert_ok(context, lr_synchronize(device_of(context)));
    int64_t bytes = panel.rows * panel.pitch * (int64_t)sizeof(double);
    panel.values = retrieve(context, tested_memory(), panel.values, bytes);
    return panel;
}

/* Work space of exactly this size, full of NaN. */
static inline void *dirty_work(linrail_context *context, int64_t bytes) {
    bytes = lr_max(bytes, 1);
    char *dirt = memset(scratch(bytes, 1), 0xff, (size_t)bytes);
    return PLACED(context, dirt, bytes);
}

/* A kernel leaves alone what lies between the rows, since that may be another panel. */
static inline void assert_gaps_blank(lr_panel panel) {
    for (int64_t row = 0; row < panel.rows; row++)
        for (int64_t column = panel.columns; column < panel.pitch; column++)
            assert_true(isnan(*at(panel, row, column)));
}

#endif
