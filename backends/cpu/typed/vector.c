#include "backend/vector_kernels.h"
#include "base/context.h"
#include "typed/scalar.h"

enum {
    VALUES_PER_THREAD = 1 << 14
};

static int threads_for(const lr_device *device, int64_t values) {
    return lr_threads_for(device->context, values, VALUES_PER_THREAD);
}

static void move_block(lr_device *device, const lr_move *given) {
    const lr_move move = *given;
    const scalar *from = move.from.values;
    const scalar *addend = move.addend;
    scalar *to = move.to.values;
#pragma omp parallel for num_threads(threads_for(device, move.rows *move.columns))
    for (int64_t row = 0; row < move.rows; row++) {
        int64_t from_row = move.from.rows ? move.from.rows[row] : row;
        int64_t to_row = move.to.rows ? move.to.rows[row] : row;
        real scale = move.scale ? (real)move.scale[move.from.rows ? from_row : to_row] : 1;
        for (int64_t column = 0; column < move.columns; column++) {
            scalar value = from[from_row * move.from.row_stride + column * move.from.column_stride];
            int64_t target = to_row * move.to.row_stride + column * move.to.column_stride;
            value = scale * (move.conjugate ? conjugate(value) : value);
            to[target] = addend ? addend[target] + value : value;
        }
    }
}

static void summarize(lr_device *device, const void *block, int64_t rows, int32_t width,
                      lr_summary *summaries) {
    const scalar *values = block;
#pragma omp parallel for num_threads(threads_for(device, rows *width))
    for (int part = 0; part < LR_PARTS; part++) {
        int64_t end = lr_part_start(rows, part + 1);
        for (int32_t column = 0; column < width; column++) {
            lr_summary summary = {0};
            for (int64_t row = lr_part_start(rows, part); row < end; row++) {
                double size = magnitude(values[row * width + column]);
                summary = lr_combine_summaries(summary, lr_summary_of(size, row));
            }
            summaries[column * LR_PARTS + part] = summary;
        }
    }
}

static scalar sign(scalar value) {
    double size = magnitude(value);
    return size > 0 ? (scalar)(value / size) : 1;
}

static void probe(lr_device *device, void *vector, int64_t rows, lr_probe kind, int64_t unit_row) {
    scalar *values = vector;
#pragma omp parallel for num_threads(threads_for(device, rows))
    for (int64_t row = 0; row < rows; row++)
        values[row] = kind == LR_PROBE_SIGNS ? sign(values[row])
                                             : (real)lr_probe_entry(kind, row, rows, unit_row);
}

static void sum_logs(lr_device *device, const double *numerators, const double *divisors,
                     const int32_t *order, int64_t rows, lr_summary *summaries) {
#pragma omp parallel for num_threads(threads_for(device, rows))
    for (int part = 0; part < LR_PARTS; part++) {
        double sum = 0;
        for (int64_t row = lr_part_start(rows, part); row < lr_part_start(rows, part + 1); row++)
            sum += log(numerators[row] / divisors[order[row]]);
        summaries[part].sum = sum;
    }
}

const lr_vector_kernels TYPED(lr_cpu_vector) = {
    .move = move_block, .summarize = summarize, .probe = probe, .sum_logs = sum_logs};
