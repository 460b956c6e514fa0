#include "support/plain_genes.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static double poisson_draw(uint64_t *seed, double mean) {
    double count = 0;
    double term = exp(-mean);
    double rest = uniform_draw(seed) - term;
    while (rest > 0 && term > 0) {
        count++;
        term *= mean / count;
        rest -= term;
    }
    return count;
}

table count_table(int64_t cells, int64_t genes, uint64_t seed) {
    enum {
        TYPES = 5
    };
    table rates = bell_table(TYPES, genes, seed + 1000);
    for (int64_t gene = 0; gene < genes; gene++) {
        double level = 5 * uniform_draw(&seed) - 3.5;
        double contrast = gene % 3 == 0 ? 0.8 : 0.1;
        for (int type = 0; type < TYPES; type++)
            table_row(&rates, type)[gene] = exp(level + contrast * table_row(&rates, type)[gene]);
    }
    table counts = zero_table(cells, genes);
    for (int64_t cell = 0; cell < cells; cell++) {
        double depth = 0.5 + uniform_draw(&seed);
        double *row = table_row(&counts, cell);
        for (int64_t gene = 0; gene < genes; gene++)
            row[gene] = poisson_draw(&seed, depth * table_row(&rates, cell % TYPES)[gene]);
        row[random_below(&seed, (int32_t)genes)] += cell % 20 == 0 ? 300 : 1;
    }
    return counts;
}

double total_of(const table *counts, int64_t cell) {
    double total = 0;
    for (int64_t gene = 0; gene < counts->columns; gene++)
        total += table_row(counts, cell)[gene];
    return total;
}

table plain_normalized(const table *counts, double target_sum, bool takes_log) {
    table y = zero_table(counts->rows, counts->columns);
    for (int64_t cell = 0; cell < y.rows; cell++) {
        double total = total_of(counts, cell);
        for (int64_t gene = 0; total > 0 && gene < y.columns; gene++) {
            double value = table_row(counts, cell)[gene] / total * target_sum;
            table_row(&y, cell)[gene] = takes_log ? log1p(value) : value;
        }
    }
    return y;
}

typedef struct trend_point {
    double u;
    double value;
    double slope; /* of a knot */
} trend_point;

typedef struct trend {
    trend_point *points; /* by rising u */
    int64_t count;
    trend_point *knots;
    int64_t knot_count;
} trend;

/* Also for points, which start with u. */
static int compare_doubles(const void *one, const void *other) {
    double a = *(const double *)one;
    double b = *(const double *)other;
    return (a > b) - (a < b);
}

static long double determinant(const long double *a, const long double *b, const long double *c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - b[0] * (a[1] * c[2] - a[2] * c[1]) +
           c[0] * (a[1] * b[2] - a[2] * b[1]);
}

/* The weighted quadratic, by Cramer's rule on its normal equations. */
static void add_knot(trend *t, double u) {
    double *distances = SCRATCH(double, t->count);
    for (int64_t at = 0; at < t->count; at++)
        distances[at] = fabs(t->points[at].u - u);
    qsort(distances, (size_t)t->count, sizeof *distances, compare_doubles);
    double radius = distances[3 * t->count / 10 - 1];
    long double moments[5] = {0};
    long double right[5] = {0};
    for (const trend_point *point = t->points; point < t->points + t->count; point++) {
        double offset = (point->u - u) / radius;
        long double term = pow(fmax(0, 1 - pow(fabs(offset), 3)), 3);
        for (int power = 0; power < 5; power++) {
            moments[power] += term;
            right[power] += term * point->value;
            term *= offset;
        }
    }
    long double whole = determinant(moments, moments + 1, moments + 2);
    assert_at_most(1e-13,
                   (double)(whole / (moments[0] * moments[2] * moments[4]))); /* not singular */
    t->knots[t->knot_count++] =
        (trend_point){u, (double)(determinant(right, moments + 1, moments + 2) / whole),
                      (double)(determinant(moments, right, moments + 2) / whole / radius)};
}

/* Adds the knots between `left` and `right`, in order. Positions count from 0. */
static void split(trend *t, int64_t low, int64_t high, double left, double right) {
    if (high - low + 1 <= 6 * t->count / 100)
        return;
    int64_t cut = (low + high) / 2;
    for (int64_t offset = 0;
         cut + offset > low && cut + offset<high; offset = offset> 0 ? -offset : 1 - offset) {
        if (t->points[cut + offset].u != t->points[cut + offset + 1].u) {
            cut += offset;
            break;
        }
    }
    double u = t->points[cut].u;
    if (u == left || u == right)
        return;
    split(t, low, cut, left, u);
    add_knot(t, u);
    split(t, cut + 1, high, u, right);
}

static trend fit_trend(const column_facts *genes, int64_t count) {
    trend t = {.points = SCRATCH(trend_point, count), .knots = SCRATCH(trend_point, count + 2)};
    for (const column_facts *gene = genes; gene < genes + count; gene++)
        if (gene->variance > 0)
            t.points[t.count++] = (trend_point){log10(gene->mean), log10(gene->variance), 0};
    qsort(t.points, (size_t)t.count, sizeof *t.points, compare_doubles);
    double margin = 0.005 * (t.points[t.count - 1].u - t.points[0].u);
    double left = t.points[0].u - margin;
    double right = t.points[t.count - 1].u + margin;
    add_knot(&t, left);
    split(&t, 0, t.count - 1, left, right);
    add_knot(&t, right);
    return t;
}

static double trend_at(const trend *t, double u) {
    const trend_point *a = t->knots;
    while (a[1].u < u)
        a++;
    double width = a[1].u - a->u;
    double s = (u - a->u) / width;
    return (1 - s) * (1 - s) * ((1 + 2 * s) * a->value + s * width * a->slope) +
           s * s * ((3 - 2 * s) * a[1].value - (1 - s) * width * a[1].slope);
}

const double *plain_vst(const table *counts) {
    const column_facts *genes = facts_of_columns(counts);
    trend t = fit_trend(genes, counts->columns);
    double *scores = SCRATCH(double, counts->columns);
    double cells = (double)counts->rows;
    for (int64_t gene = 0; gene < counts->columns; gene++) {
        if (genes[gene].variance == 0)
            continue;
        double sigma = sqrt(pow(10, trend_at(&t, log10(genes[gene].mean))));
        for (int64_t cell = 0; cell < counts->rows; cell++) {
            double z =
                fmin((table_row(counts, cell)[gene] - genes[gene].mean) / sigma, sqrt(cells));
            scores[gene] += z * z / (cells - 1);
        }
    }
    return scores;
}

static const int *bins_of(const column_facts *genes, int64_t count) {
    double *levels = SCRATCH(double, count);
    double least = INFINITY;
    double most = 0;
    for (int64_t gene = 0; gene < count; gene++) {
        levels[gene] = log1p(genes[gene].mean > 0 ? genes[gene].mean : 1e-12);
        least = fmin(least, levels[gene]);
        most = fmax(most, levels[gene]);
    }
    int *bins = SCRATCH(int, count);
    for (int64_t gene = 0; gene < count; gene++)
        while (bins[gene] < 19 && levels[gene] > least + (most - least) * (bins[gene] + 1) / 20)
            bins[gene]++;
    return bins;
}

const double *plain_binned(const table *normalized) {
    const column_facts *genes = facts_of_columns(normalized);
    const int *bins = bins_of(genes, normalized->columns);
    double *scores = SCRATCH(double, normalized->columns);
    table members = zero_table(normalized->columns, 1);
    for (int bin = 0; bin < 20; bin++) {
        members.rows = 0;
        for (int64_t gene = 0; gene < normalized->columns; gene++)
            if (bins[gene] == bin && genes[gene].variance > 0)
                members.values[members.rows++] = log(genes[gene].variance / genes[gene].mean);
        const column_facts *own = facts_of_columns(&members);
        const double *next = members.values;
        for (int64_t gene = 0; gene < normalized->columns; gene++) {
            if (genes[gene].variance == 0)
                scores[gene] = NAN;
            else if (bins[gene] == bin)
                scores[gene] = members.rows == 1 ? 1 : (*next++ - own->mean) / sqrt(own->variance);
        }
    }
    return scores;
}

const double *plain_dispersion(const table *values) {
    const column_facts *genes = facts_of_columns(values);
    double *scores = SCRATCH(double, values->columns);
    for (int64_t gene = 0; gene < values->columns; gene++)
        scores[gene] = genes[gene].variance / fmax(genes[gene].mean, DBL_EPSILON);
    return scores;
}
