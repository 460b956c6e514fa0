/* Moves, probes and sums over blocks of vectors. */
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
        double scale = move.scale ? move.scale[move.from.rows ? from_row : to_row] : 1;
        for (int64_t column = 0; column < move.columns; column++) {
            scalar value = from[from_row * move.from.row_stride + column * move.from.column_stride];
            int64_t target = to_row * move.to.row_stride + column * move.to.column_stride;
            value = (scalar)(scale * (move.conjugate ? conjugate(value) : value));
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

static void sum_pivots(lr_device *device, const lr_pivots *pivots, lr_pair *parts) {
    int64_t rows = pivots->count;
#pragma omp parallel for num_threads(threads_for(device, rows))
    for (int part = 0; part < LR_PARTS; part++) {
        lr_pair sum = {0};
        for (int64_t row = lr_part_start(rows, part); row < lr_part_start(rows, part + 1); row++)
            sum = lr_add_pairs(sum, lr_pivot_terms(pivots, row));
        parts[part] = sum;
    }
}

static void dot(lr_device *device, const void *x, const void *y, int64_t rows, lr_pair *parts) {
#pragma omp parallel for num_threads(threads_for(device, rows))
    for (int part = 0; part < LR_PARTS; part++) {
        wide sum = 0;
        for (int64_t row = lr_part_start(rows, part); row < lr_part_start(rows, part + 1); row++)
            sum += (wide)conjugate(((const scalar *)x)[row]) * ((const scalar *)y)[row];
        parts[part] = (lr_pair){creal(sum), cimag(sum)};
    }
}

static void add_multiple(lr_device *device, lr_pair factor, const void *x, double keep, void *y,
                         int64_t rows) {
    wide multiple = (wide)(factor.first + I * factor.second);
    scalar *target = y;
#pragma omp parallel for num_threads(threads_for(device, rows))
    for (int64_t row = 0; row < rows; row++)
        target[row] =
            (scalar)(multiple * ((const scalar *)x)[row] + (keep == 0 ? 0 : keep * target[row]));
}

static void convert(lr_device *device, const lr_conversion *conversion) {
    int64_t parts = (int64_t)conversion->width << IS_COMPLEX; /* real numbers in a row */
    double *wider = conversion->wide;
    float *narrower = conversion->narrow;
#pragma omp parallel for num_threads(threads_for(device, conversion->rows *parts))
    for (int64_t row = 0; row < conversion->rows; row++) {
        for (int64_t part = 0; part < parts; part++) {
            double factor = conversion->factors[part >> IS_COMPLEX];
            int64_t place = row * parts + part;
            if (conversion->narrows)
                narrower[place] = (float)(factor * wider[place]);
            else
                wider[place] = factor * narrower[place];
        }
    }
}

const lr_vector_kernels TYPED(lr_cpu_vector) = {.move = move_block,
                                                .summarize = summarize,
                                                .probe = probe,
                                                .sum_pivots = sum_pivots,
                                                .dot = dot,
                                                .add_multiple = add_multiple,
                                                .convert = convert};
