#include "knn/sketch.h"

#include "backend/devices.h"
#include "knn/block.h"

enum {
    REACH_EXPONENT = 40, /* of the points' sketches */
    LARGEST_SCALE_EXPONENT = 440,
    CENTER_SAMPLES = 31,
    VALUES_PER_THREAD = 1 << 15
};

static lr_sketch lay_out(const lr_slab *points, lr_arena *arena) {
    int64_t groups = lr_divide_up(points->rows, LR_SKETCH_GROUP);
    lr_sketch sketch;
    sketch.scale = LR_TAKE(arena, double, 1);
    sketch.center = LR_TAKE(arena, double, points->columns);
    sketch.slacks = LR_TAKE(arena, float, points->rows);
    sketch.groups = LR_TAKE(arena, float, lr_group_floats(points->columns) * groups);
    return sketch;
}

lr_sketch lr_sketch_of(const lr_point_set *set) {
    return lay_out(&set->points, &(lr_arena){.memory = set->summary});
}

int64_t lr_sketch_bytes(lr_device *device, const lr_point_set *set) {
    lr_arena arena = {.device = device};
    if (set->screens)
        lay_out(&set->points, &arena);
    return arena.bytes;
}

/* The bound's e. */
static double relative_error(int64_t width) {
    return (1.02 * (double)width + 8) * 0x1p-24;
}

/* Any center is valid. Unlike the mean, this one stays among the points in spite of outliers. */
static double sampled_median(const lr_slab *points, int64_t column) {
    double sorted[CENTER_SAMPLES];
    for (int sample = 0; sample < CENTER_SAMPLES; sample++) {
        double value = lr_dense_row(points, points->rows * sample / CENTER_SAMPLES)[column];
        int hole = sample;
        for (; hole > 0 && sorted[hole - 1] > value; hole--)
            sorted[hole] = sorted[hole - 1];
        sorted[hole] = value;
    }
    return sorted[CENTER_SAMPLES / 2];
}

/* The largest magnitude of x - center. */
static double reach_of(const double *x, const double *center, int64_t width) {
    double reach = 0;
#pragma omp simd reduction(max : reach)
    for (int64_t column = 0; column < width; column++) {
        double magnitude = fabs(x[column] - center[column]);
        reach = magnitude > reach ? magnitude : reach;
    }
    return reach;
}

static double scale_for(double reach) {
    int exponent = 0;
    frexp(reach, &exponent);
    return ldexp(1, (int)lr_min(REACH_EXPONENT - exponent, LARGEST_SCALE_EXPONENT));
}

/* Returns the sketch's squared norm. */
static double sketch_row(const lr_sketch *sketch, const double *x, int64_t width, float *to,
                         int64_t pitch) {
    double square = 0;
    for (int64_t column = 0; column < width; column++) {
        float rounded = (float)((x[column] - sketch->center[column]) * *sketch->scale);
        to[column * pitch] = rounded;
        square += (double)rounded * rounded;
    }
    return square;
}

/* The last point fills up the last group. */
static void sketch_group(const lr_sketch *sketch, const lr_slab *points, int64_t group) {
    float *first_terms = sketch->groups + group * lr_group_floats(points->columns);
    double error = relative_error(points->columns);
    for (int member = 0; member < LR_SKETCH_GROUP; member++) {
        int64_t point = lr_min(group * LR_SKETCH_GROUP + member, points->rows - 1);
        double square = sketch_row(sketch, lr_dense_row(points, point), points->columns,
                                   first_terms + LR_SKETCH_GROUP + member, LR_SKETCH_GROUP);
        first_terms[member] = (float)((0.5 - error) * square);
        sketch->slacks[point] = (float)(2 * error * square);
    }
}

void lr_sketch_points(lr_device *device, const lr_point_set *set) {
    const lr_slab *points = &set->points;
    lr_sketch sketch = lr_sketch_of(set);
    int threads = lr_threads_for(device->context, points->entries, VALUES_PER_THREAD);
    double reach = 0;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(static)
        for (int64_t column = 0; column < points->columns; column++)
            sketch.center[column] = sampled_median(points, column);
#pragma omp for schedule(static) reduction(max : reach)
        for (int64_t row = 0; row < points->rows; row++)
            reach =
                fmax(reach, reach_of(lr_dense_row(points, row), sketch.center, points->columns));
#pragma omp single
        *sketch.scale = scale_for(reach);
#pragma omp for schedule(static) nowait
        for (int64_t group = 0; group < lr_divide_up(points->rows, LR_SKETCH_GROUP); group++)
            sketch_group(&sketch, points, group);
    }
}

float lr_sketch_query(const lr_search *job, int64_t row, float *to, int64_t pitch) {
    lr_sketch sketch = lr_sketch_of(&job->set);
    const double *x = lr_dense_row(&job->queries, row);
    int64_t width = job->queries.columns;
    double scale = *sketch.scale;
    /* Above the lengths of x' and of x' - y'. */
    double length = 2 * sqrt((double)width) *
                    (reach_of(x, sketch.center, width) * scale + ldexp(1, REACH_EXPONENT));
    double unit = job->is_cosine ? 1 : job->unit;
    double grain = 0x1p-1073 / unit * scale; /* of distances that underflow */
    if (length > 0x1p60 || length / scale * unit > DBL_MAX || grain > 0x1p40)
        return INFINITY;
    double square = sketch_row(&sketch, x, width, to, pitch);
    double absolute = 8 * (double)(width + 1) * FLT_MIN + 0x1p31 * grain * grain;
    return (float)(2 * relative_error(width) * square + absolute);
}
