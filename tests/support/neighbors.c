#include "support/neighbors.h"

#include <float.h>
#include <math.h>
#include <string.h>

linrail_neighbors blank_neighbors(linrail_context *context, int64_t rows, int64_t k, site where) {
    int64_t count = rows * k;
    const void *blank = memset(SCRATCH(double, count), 0xff, (size_t)count * sizeof(double));
    linrail_neighbors view = {sizeof view, rows, k, .memory = memory_of(where)};
    view.indices = put_at(context, where, blank, 4 * count);
    view.distances = put_at(context, where, blank, 8 * count);
    return view;
}

linrail_neighbors neighbors_in_host(linrail_context *context, const linrail_neighbors *view) {
    linrail_neighbors copy = {sizeof copy, view->rows, view->k, .memory = LINRAIL_MEMORY_HOST};
    copy.indices = retrieve(context, view->memory, view->indices, 4 * view->rows * view->k);
    copy.distances = retrieve(context, view->memory, view->distances, 8 * view->rows * view->k);
    return copy;
}

static double scaled_squares(const double *a, const double *b, int64_t count, double factor) {
    double sum = 0;
    for (int64_t at = 0; at < count; at++) {
        double difference = (a[at] - b[at]) * factor;
        sum += difference * difference;
    }
    return sum;
}

/* A power of two keeps the squares in range, and rounds nothing. */
static double euclidean_distance(const double *a, const double *b, int64_t count) {
    double sum = scaled_squares(a, b, count, 1);
    if (sum > 0x1p-900 && sum < INFINITY)
        return sqrt(sum);
    double factor = sum < 1 ? 0x1p600 : 0x1p-600;
    return sqrt(scaled_squares(a, b, count, factor)) / factor;
}

static table unit_rows(const table *x) {
    table unit = zero_table(x->rows, x->columns);
    const double *origin = SCRATCH(double, x->columns);
    for (int64_t row = 0; row < x->rows; row++) {
        double norm = euclidean_distance(table_row(x, row), origin, x->columns);
        for (int64_t column = 0; column < x->columns; column++)
            table_row(&unit, row)[column] = table_row(x, row)[column] / norm;
    }
    return unit;
}

static double cosine_distance(const double *a, const double *b, int64_t count) {
    double cosine = 0;
    for (int64_t at = 0; at < count; at++)
        cosine += a[at] * b[at];
    return 1 - cosine;
}

typedef struct search {
    table points;
    table queries;
    bool excludes_self;
    bool is_cosine;
    double *distances; /* from one query */
    int32_t *best;
} search;

/* An insertion sort, which leaves ties by position. */
static void find_best(const search *s, int64_t query, int64_t k) {
    const double *from = table_row(&s->queries, query);
    int64_t count = 0;
    for (int32_t point = 0; point < s->points.rows; point++) {
        double distance = (s->is_cosine ? cosine_distance : euclidean_distance)(
            from, table_row(&s->points, point), s->points.columns);
        s->distances[point] = distance;
        if (s->excludes_self && point == query)
            continue;
        int64_t at = count;
        for (; at > 0 && distance < s->distances[s->best[at - 1]]; at--)
            s->best[at] = s->best[at - 1];
        s->best[at] = point;
        count = lr_min(count + 1, k);
    }
}

/* Rounding may order unequal rows at one cosine either way. Nothing else is left open. */
static bool may_stand_for(const search *s, int32_t point, int32_t expected) {
    size_t bytes = (size_t)s->points.columns * sizeof(double);
    return s->is_cosine && fabs(s->distances[point] - s->distances[expected]) <= 1e-14 &&
           memcmp((const void *)table_row(&s->points, point),
                  (const void *)table_row(&s->points, expected), bytes) != 0;
}

static void assert_row_is_nearest(const search *s, int64_t query, const linrail_neighbors *found) {
    find_best(s, query, found->k);
    for (int64_t rank = 0; rank < found->k; rank++) {
        int32_t point = found->indices[query * found->k + rank];
        int32_t expected = s->best[rank];
        if (point != expected && !may_stand_for(s, point, expected))
            fail_msg("neighbor %d of row %d is %d at %.17g, not %d at %.17g", (int)rank, (int)query,
                     point, s->distances[point], expected, s->distances[expected]);
        double slack = s->is_cosine ? 1e-14 : 8 * DBL_EPSILON * s->distances[point];
        assert_near(found->distances[query * found->k + rank], s->distances[point], slack);
    }
}

static void assert_ordered(const search *s, const linrail_neighbors *found) {
    for (int64_t at = 0; at < found->rows * found->k; at++) {
        const int32_t *index = found->indices + at;
        const double *distance = found->distances + at;
        bool is_valid = *index >= 0 && *index < s->points.rows && *distance >= 0 &&
                        *distance <= (s->is_cosine ? 2 : DBL_MAX) &&
                        !(s->excludes_self && *index == at / found->k);
        bool follows = at % found->k == 0 || distance[-1] < *distance ||
                       (distance[-1] == *distance && index[-1] < *index);
        if (!is_valid || !follows)
            fail_msg("neighbor %d of row %d, %d at %.17g, is %s", (int)(at % found->k),
                     (int)(at / found->k), *index, *distance,
                     is_valid ? "out of order" : "invalid");
    }
}

void assert_are_nearest(const table *points, const table *queries, linrail_metric metric,
                        const linrail_neighbors *found) {
    search s = {.is_cosine = metric == LINRAIL_COSINE,
                .excludes_self = !queries,
                .distances = SCRATCH(double, points->rows),
                .best = SCRATCH(int32_t, found->k + 1)};
    s.points = s.is_cosine ? unit_rows(points) : *points;
    s.queries = !queries ? s.points : s.is_cosine ? unit_rows(queries) : *queries;
    assert_int_equal(found->rows, s.queries.rows);
    assert_ordered(&s, found);
    int64_t work = found->rows * points->rows * (points->columns + found->k / 4 + 4);
    int64_t step = (work / (testing_gpu() ? 100000000 : 20000000)) | 1;
    for (int64_t query = found->rows - 1; query >= 0; query -= step)
        assert_row_is_nearest(&s, query, found);
}

void assert_same_neighbors(const linrail_neighbors *one, const linrail_neighbors *other) {
    assert_int_equal(one->rows, other->rows);
    assert_int_equal(one->k, other->k);
    for (int64_t at = 0; at < one->rows * one->k; at++)
        if (one->indices[at] != other->indices[at] || one->distances[at] != other->distances[at])
            fail_msg("neighbor %d of row %d is %d at %.17g, but also %d at %.17g",
                     (int)(at % one->k), (int)(at / one->k), one->indices[at], one->distances[at],
                     other->indices[at], other->distances[at]);
}

static void destroy_plan(void *plan) {
    linrail_knn_destroy(plan);
}

linrail_knn *new_knn(linrail_context *context, linrail_knn_options options) {
    linrail_knn *plan = NULL;
    options.struct_size = sizeof options;
    assert_ok(context, linrail_knn_create(context, &options, &plan));
    defer(destroy_plan, plan);
    return plan;
}

linrail_knn *fitted_knn(linrail_context *context, linrail_knn_options options, const table *points,
                        storage form) {
    linrail_knn *plan = new_knn(context, options);
    assert_ok(context, linrail_knn_fit(plan, stored(context, points, form)));
    return plan;
}

linrail_knn_result knn_result(const linrail_knn *plan) {
    linrail_knn_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_knn_get_result(plan, &result), LINRAIL_OK);
    return result;
}

linrail_report knn_report(linrail_knn *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_knn_report(plan, &report), LINRAIL_OK);
    return report;
}

linrail_neighbors nearest(linrail_context *context, linrail_knn *plan, const table *queries,
                          storage form, int64_t k) {
    int64_t rows = queries ? queries->rows : knn_result(plan).points;
    linrail_neighbors found = blank_neighbors(context, rows, k, IN_HOST);
    const linrail_rows *view = queries ? stored(context, queries, form) : NULL;
    assert_ok(context, linrail_knn_search(plan, view, &found));
    return found;
}
