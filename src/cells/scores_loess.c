/* vst's trend: a loess of span 0.3 and degree 2, fitted at knots and interpolated between them. */
#include <float.h>
#include <math.h>

#include "base/integers.h"
#include "cells/scores.h"

enum {
    TERMS = 3, /* of a quadratic */
    JACOBI_SWEEPS = 8
};

/* The genes that vary, by rising u = log10 mean. Those of equal u are fitted as one. */
typedef struct loess {
    int64_t count;
    int32_t *genes;
    double *u;
    double *y;         /* the mean log10 variance of the genes with this u */
    int32_t *ties_end; /* the next position with another u */
    double *deviations;
    bool is_singular;
} loess;

typedef struct knot {
    double u;
    double value;
    double slope;
} knot;

/* The 30% of the genes that are nearest to a center. */
typedef struct window {
    int64_t first;
    int64_t end;
    double center;
    double radius;
} window;

static window window_around(const loess *fit, double center) {
    int64_t size = lr_max(1, 3 * fit->count / 10);
    int64_t first = 0;
    for (int64_t last = fit->count - size; first < last;) {
        int64_t middle = first + (last - first) / 2;
        if (center - fit->u[middle] > fit->u[middle + size] - center)
            first = middle + 1;
        else
            last = middle;
    }
    double radius = fmax(center - fit->u[first], fit->u[first + size - 1] - center);
    return (window){first, first + size, center, radius};
}

/* Least squares for the columns 1, t, t^2 and the right-hand side y, with t = (u - center) /
 * radius. Column j is the sum over i <= j of shares[i][j] times orthogonal columns of these squared
 * norms. */
typedef struct reduction {
    double squares[TERMS];
    double shares[TERMS][TERMS + 1];
} reduction;

/* A step of modified Gram-Schmidt. Columns are formed anew, which costs less than storing them. */
static inline void reduce_column(const loess *fit, window near, int step, reduction *reduced) {
    double products[TERMS + 1] = {0};
    for (int64_t point = near.first; point < near.end; point = fit->ties_end[point]) {
        double t = (fit->u[point] - near.center) / near.radius;
        double root = 1 - fabs(t * t * t);
        double weight = root * root * root * (double)(fit->ties_end[point] - point);
        double row[TERMS + 1] = {1, t, t * t, fit->y[point]};
        for (int done = 0; done < step; done++)
            for (int column = done + 1; column <= TERMS; column++)
                row[column] -= row[done] * reduced->shares[done][column];
        for (int column = step; column <= TERMS; column++)
            products[column] += weight * row[step] * row[column];
    }
    reduced->squares[step] = products[step];
    for (int column = step; column <= TERMS; column++)
        reduced->shares[step][column] = products[step] > 0 ? products[column] / products[step] : 0;
}

static double dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* Rotates two columns so that their first TERMS entries become orthogonal. */
static void rotate_apart(double *a, double *b) {
    if (dot(a, b) == 0)
        return;
    double cotangent = (dot(b, b) - dot(a, a)) / (2 * dot(a, b));
    double tangent = copysign(1, cotangent) / (fabs(cotangent) + hypot(1, cotangent));
    double cosine = 1 / hypot(1, tangent);
    for (int row = 0; row < 2 * TERMS; row++) {
        double former = a[row];
        a[row] = cosine * (former - tangent * b[row]);
        b[row] = cosine * (b[row] + tangent * former);
    }
}

/* Adds the solution by a pseudoinverse to `terms`, and returns the rank. As in R, columns are
 * scaled to unit length, and singular values under 100 eps of the largest count as zero. */
static int solve_reduced(const reduction *reduced, double *terms) {
    /* The triangular factor above the scaling; Jacobi's rotations make it U S above V. */
    double columns[TERMS + 1][2 * TERMS] = {{0}};
    for (int column = 0; column <= TERMS; column++)
        for (int row = 0; row < TERMS; row++)
            columns[column][row] = sqrt(reduced->squares[row]) * reduced->shares[row][column];
    for (int column = 0; column < TERMS; column++) {
        double length = sqrt(dot(columns[column], columns[column]));
        columns[column][TERMS + column] = 1;
        for (int row = 0; row < 2 * TERMS && length > 0; row++)
            columns[column][row] /= length;
    }
    for (int turn = 0; turn < JACOBI_SWEEPS * TERMS; turn++)
        rotate_apart(columns[turn % TERMS], columns[(turn + 1) % TERMS]);
    double largest = 0;
    for (int column = 0; column < TERMS; column++)
        largest = fmax(largest, dot(columns[column], columns[column]));
    int rank = 0;
    for (int column = 0; column < TERMS; column++) {
        double square = dot(columns[column], columns[column]);
        if (sqrt(square) <= 100 * DBL_EPSILON * sqrt(largest))
            continue;
        rank++;
        double share = dot(columns[column], columns[TERMS]) / square;
        for (int term = 0; term < TERMS; term++)
            terms[term] += share * columns[column][TERMS + term];
    }
    return rank;
}

static knot knot_at(loess *fit, double center) {
    window near = window_around(fit, center);
    reduction reduced = {0};
    if (near.radius > 0) {
        reduce_column(fit, near, 0, &reduced);
        reduce_column(fit, near, 1, &reduced);
        reduce_column(fit, near, 2, &reduced);
    }
    double terms[TERMS] = {0};
    int rank = solve_reduced(&reduced, terms);
    fit->is_singular |= rank < TERMS;
    if (rank == 0) /* all lie on the window's edge, where no weight is left: take their mean */
        return (knot){center, fit->y[near.first], 0};
    return (knot){center, terms[0], terms[1] / near.radius};
}

/* Hermite's cubic, which gives each knot's value exactly. */
static double interpolate(knot left, knot right, double u) {
    double width = right.u - left.u;
    double t = width > 0 ? (u - left.u) / width : 0;
    double s = 1 - t;
    return s * s * ((1 + 2 * t) * left.value + t * width * left.slope) +
           t * t * ((1 + 2 * s) * right.value - s * width * right.slope);
}

static void write_deviations(loess *fit, int64_t first, int64_t last, knot left, knot right) {
    double deviation = 0;
    for (int64_t point = first; point <= last; point++) {
        if (point == first || fit->u[point] != fit->u[point - 1]) {
            double exponent = interpolate(left, right, fit->u[point]) / 2;
            /* A nearly singular fit may swing beyond every variance that a double holds. */
            deviation = pow(10, fmin(fmax(exponent, -162), 155));
        }
        fit->deviations[fit->genes[point]] = deviation;
    }
}

/* The end of a run of ties that is nearest to the middle, or else the middle. */
static int64_t split_position(const loess *fit, int64_t first, int64_t last) {
    int64_t middle = (first + last) / 2;
    int64_t offset = 0;
    while (middle + offset > first && middle + offset < last) {
        if (fit->u[middle + offset] != fit->u[middle + offset + 1])
            return middle + offset;
        offset = offset > 0 ? -offset : 1 - offset;
    }
    return middle;
}

/* Splits the positions first..last, which lie between two knots, until at most 6% are left. */
static void fit_between(loess *fit, int64_t first, int64_t last, knot left, knot right) {
    if (last - first + 1 > 3 * fit->count / 50) {
        int64_t split = split_position(fit, first, last);
        if (fit->u[split] != left.u && fit->u[split] != right.u) {
            knot middle = knot_at(fit, fit->u[split]);
            fit_between(fit, first, split, left, middle);
            fit_between(fit, split + 1, last, middle, right);
            return;
        }
    }
    write_deviations(fit, first, last, left, right);
}

static void merge_ties(loess *fit, const double *variances) {
    for (int64_t first = 0, end = 0; first < fit->count; first = end) {
        double sum = 0;
        for (; end < fit->count && fit->u[end] == fit->u[first]; end++)
            sum += log10(variances[fit->genes[end]]);
        for (int64_t point = first; point < end; point++) {
            fit->y[point] = sum / (double)(end - first);
            fit->ties_end[point] = (int32_t)end;
        }
    }
}

static linrail_status sort_genes(lr_pool *pool, lr_gene_moments moments, loess *fit) {
    int32_t *varying = LR_NEW(pool, int32_t, fit->count);
    fit->genes = LR_NEW(pool, int32_t, fit->count);
    fit->ties_end = LR_NEW(pool, int32_t, fit->count);
    fit->u = LR_NEW(pool, double, fit->count);
    fit->y = LR_NEW(pool, double, fit->count);
    if (pool->failed)
        return lr_failure(pool->context);
    double *negated_u = fit->y;
    for (int32_t gene = 0, found = 0; gene < moments.genes; gene++) {
        if (moments.variances[gene] == 0)
            continue;
        negated_u[found] = -log10(fmax(moments.means[gene], DBL_TRUE_MIN));
        varying[found++] = gene;
    }
    LR_TRY(lr_order_by_score(pool->context, fit->count, negated_u, fit->genes));
    for (int64_t point = 0; point < fit->count; point++) {
        fit->u[point] = -negated_u[fit->genes[point]];
        fit->genes[point] = varying[fit->genes[point]];
    }
    merge_ties(fit, moments.variances);
    return LINRAIL_OK;
}

static void fit_all(loess *fit) {
    int64_t last = fit->count - 1;
    double margin = 0.005 * (fit->u[last] - fit->u[0]);
    knot left = knot_at(fit, fit->u[0] - margin);
    knot right = knot_at(fit, fit->u[last] + margin);
    fit_between(fit, 0, last, left, right);
}

linrail_status lr_expected_deviations(linrail_context *context, lr_ledger *ledger,
                                      lr_gene_moments moments, double *deviations) {
    loess fit = {.deviations = deviations};
    for (int64_t gene = 0; gene < moments.genes; gene++) {
        deviations[gene] = 0;
        fit.count += moments.variances[gene] != 0;
    }
    if (fit.count == 0)
        return LINRAIL_OK;
    lr_pool pool = {.context = context};
    linrail_status status = sort_genes(&pool, moments, &fit);
    if (status == LINRAIL_OK)
        fit_all(&fit);
    lr_pool_release(&pool);
    if (fit.is_singular)
        lr_warn(ledger,
                "vst's loess is singular, since the %lld genes that vary have too few distinct "
                "means; it took a pseudoinverse, and another gene score may rank them better",
                (long long)fit.count);
    return status;
}
