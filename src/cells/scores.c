/* Binned dispersions, and the order of genes. */
#include "cells/scores.h"

#include <math.h>
#include <string.h>

enum {
    BINS = 20,
    DIGIT_BITS = 11,
    DIGITS = 6, /* of a 64-bit key */
    RADIX = 1 << DIGIT_BITS
};

/* Welford's sums, which give equal dispersions a spread of exactly zero. */
typedef struct bin {
    double count;
    double mean;
    double squares;
} bin;

/* Equal, right-closed bins of log1p(mean). The first one includes the least. */
typedef struct binning {
    double edges[BINS - 1]; /* the inner ones, as means */
    bin bins[BINS];
} binning;

static double nonzero_mean(double mean) {
    return mean > 0 ? mean : 1e-12;
}

/* Constant genes count for the range. */
static binning empty_bins(lr_gene_moments moments) {
    double least = INFINITY;
    double most = 0;
    for (int64_t gene = 0; gene < moments.genes; gene++) {
        double mean = nonzero_mean(moments.means[gene]);
        least = mean < least ? mean : least;
        most = mean > most ? mean : most;
    }
    binning all = {0};
    double width = (log1p(most) - log1p(least)) / BINS;
    for (int edge = 1; edge < BINS; edge++)
        all.edges[edge - 1] = fmax(least, expm1(log1p(least) + edge * width));
    return all;
}

static bin *bin_of(binning *all, double mean) {
    double level = nonzero_mean(mean);
    int edges_below = 0;
    for (int edge = 0; edge < BINS - 1; edge++)
        edges_below += all->edges[edge] < level;
    return &all->bins[edges_below];
}

static double log_dispersion(double mean, double variance) {
    double ratio = variance / nonzero_mean(mean);
    return isnormal(ratio) ? log(ratio) : log(variance) - log(nonzero_mean(mean));
}

static void add_to_bin(bin *home, double dispersion) {
    double step = dispersion - home->mean;
    home->count++;
    home->mean += step / home->count;
    home->squares += step * (dispersion - home->mean);
}

static double standardized(const bin *home, double dispersion) {
    if (home->count == 1)
        return 1;
    double deviation = sqrt(home->squares / (home->count - 1));
    return deviation > 0 ? (dispersion - home->mean) / deviation : -INFINITY;
}

void lr_binned_dispersions(lr_gene_moments moments, double *scores) {
    binning all = empty_bins(moments);
    for (int64_t gene = 0; gene < moments.genes; gene++) {
        scores[gene] = -INFINITY;
        if (moments.variances[gene] == 0)
            continue;
        scores[gene] = log_dispersion(moments.means[gene], moments.variances[gene]);
        add_to_bin(bin_of(&all, moments.means[gene]), scores[gene]);
    }
    for (int64_t gene = 0; gene < moments.genes; gene++)
        if (moments.variances[gene] > 0)
            scores[gene] = standardized(bin_of(&all, moments.means[gene]), scores[gene]);
}

/* Keys rise as scores fall, and both zeros have the same. */
static uint64_t key_of(double score) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits = 0;
    memcpy(&bits, &score, sizeof bits);
    uint64_t magnitude = bits & ~sign;
    return bits & sign ? sign + magnitude : sign - magnitude;
}

static int digit_of(double score, int digit) {
    return (int)(key_of(score) >> digit * DIGIT_BITS & (RADIX - 1));
}

/* A stable pass. `next` comes with the count of each of the digit's values. */
static void sort_by_digit(int64_t genes, const double *scores, int digit, int32_t *next,
                          const int32_t *from, int32_t *to) {
    int32_t total = 0;
    for (int value = 0; value < RADIX; value++) {
        int32_t count = next[value];
        next[value] = total;
        total += count;
    }
    for (int64_t place = 0; place < genes; place++)
        to[next[digit_of(scores[from[place]], digit)]++] = from[place];
}

linrail_status lr_order_by_score(linrail_context *context, int64_t genes, const double *scores,
                                 int32_t *order) {
    lr_pool pool = {.context = context};
    int32_t *spare = LR_NEW(&pool, int32_t, genes);
    int32_t(*counts)[RADIX] = lr_pool_allocate_zeros(&pool, DIGITS, sizeof *counts);
    if (pool.failed) {
        lr_pool_release(&pool);
        return lr_failure(context);
    }
    for (int32_t gene = 0; gene < genes; gene++) {
        order[gene] = gene;
        double score = scores[gene];
        for (int digit = 0; digit < DIGITS; digit++)
            counts[digit][digit_of(score, digit)]++;
    }
    for (int digit = 0; digit < DIGITS; digit += 2) {
        sort_by_digit(genes, scores, digit, counts[digit], order, spare);
        sort_by_digit(genes, scores, digit + 1, counts[digit + 1], spare, order);
    }
    lr_pool_release(&pool);
    return LINRAIL_OK;
}
