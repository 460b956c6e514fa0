/* vst's loess, binned dispersions and the order of genes, against closed forms. */
#include <float.h>
#include <math.h>

#include "cells/scores.h"
#include "support/devices.h"
#include "support/numbers.h"

typedef struct trend {
    double *deviations;
    bool warned;
} trend;

static trend fit_trend(linrail_context *context, int64_t genes, const double *means,
                       const double *variances) {
    lr_ledger *ledger = SCRATCH(lr_ledger, 1);
    double *deviations = SCRATCH(double, genes);
    for (int64_t gene = 0; gene < genes; gene++)
        deviations[gene] = NAN;
    lr_gene_moments moments = {genes, means, variances};
    assert_ok(context, lr_expected_deviations(context, ledger, moments, deviations));
    if (ledger->warning_count > 0)
        assert_contains(ledger->warnings[0], "singular");
    return (trend){deviations, ledger->warning_count > 0};
}

static void assert_close(double value, double expected) {
    assert_at_most(fabs(value - expected), 1e-11 * fabs(expected));
}

static void a_quadratic_is_reproduced(void **state) {
    uint64_t seed = 1;
    const int32_t sizes[] = {40, 500, 16000};
    for (size_t size = 0; size < LR_COUNT(sizes); size++) {
        int32_t genes = sizes[size];
        double *means = SCRATCH(double, genes);
        double *variances = SCRATCH(double, genes);
        for (int32_t gene = 0; gene < genes; gene++) {
            double u = random_below(&seed, 5000) / 1000.0 - 3;
            means[gene] = pow(10, u);
            variances[gene] = gene % 7 ? pow(10, 0.3 + 1.2 * u + 0.1 * u * u) : 0;
        }
        trend found = fit_trend(*state, genes, means, variances);
        assert_false(found.warned);
        for (int32_t gene = 0; gene < genes; gene++)
            assert_close(found.deviations[gene], sqrt(variances[gene]));
    }
}

/* With u = i / 32 for i = 1..100, the splits give knots at 50, 44 and 47, and at 57 and 54. Each
 * has a symmetric window of radius 15 / 32, in which the fit of u^3 has the true value, and a slope
 * that is too large by the ratio of the weights' fourth and second moments. Between knots,
 * Hermite's cubic adds that excess times width t (1 - t) (1 - 2 t). */
static void a_cubic_shows_the_knots_and_the_weights(void **state) {
    double means[100];
    double variances[100];
    for (int i = 1; i <= 100; i++) {
        means[i - 1] = pow(10, i / 32.0);
        variances[i - 1] = pow(10, pow(i / 32.0, 3));
    }
    double second = 0;
    double fourth = 0;
    for (int step = 1; step < 15; step++) {
        double weight = pow(1 - pow(step / 15.0, 3), 3);
        second += weight * pow(step / 32.0, 2);
        fourth += weight * pow(step / 32.0, 4);
    }
    trend found = fit_trend(*state, 100, means, variances);
    const int knots[] = {38, 44, 50, 54, 57, 63};
    for (size_t knot = 1; knot < LR_COUNT(knots); knot++) {
        double width = knots[knot] - knots[knot - 1];
        for (int i = knots[knot - 1]; i <= knots[knot]; i++) {
            double t = (i - knots[knot - 1]) / width;
            double excess = fourth / second * width / 32 * t * (1 - t) * (1 - 2 * t);
            assert_close(2 * log10(found.deviations[i - 1]), pow(i / 32.0, 3) + excess);
        }
    }
}

static void the_trend_does_not_depend_on_the_order_of_genes(void **state) {
    enum {
        GENES = 1000
    };
    uint64_t seed = 2;
    const int32_t *places = random_permutation(&seed, GENES);
    double means[2][GENES];
    double variances[2][GENES];
    for (int gene = 0; gene < GENES; gene++) {
        means[0][gene] = means[1][places[gene]] = 1 + random_below(&seed, 90);
        variances[0][gene] = variances[1][places[gene]] = 1 + random_below(&seed, 1000);
    }
    const double *first = fit_trend(*state, GENES, means[0], variances[0]).deviations;
    const double *second = fit_trend(*state, GENES, means[1], variances[1]).deviations;
    double of_mean[91] = {0};
    for (int gene = 0; gene < GENES; gene++) {
        assert_close(second[places[gene]], first[gene]);
        double *earlier = &of_mean[(int)means[0][gene]];
        assert_true(*earlier == 0 || *earlier == first[gene]);
        *earlier = first[gene];
    }
}

static void a_few_genes_keep_their_own_deviations(void **state) {
    const double means[] = {0, 3, 0.01, 40, 7, 1e-200, 2, 1e200, 5, 0.5, 11, 90, 0.2};
    const double variances[] = {0, 2, 0.03, 900, 1, 1e-250, 8, 1e300, 4, 0.25, 70, 9, 6};
    for (int64_t genes = 1; genes <= (int64_t)LR_COUNT(means); genes++) {
        begin_case("%lld genes", (long long)genes);
        trend found = fit_trend(*state, genes, means, variances);
        assert_int_equal(found.warned, genes > 1);
        for (int64_t gene = 0; gene < genes; gene++)
            assert_close(found.deviations[gene], sqrt(variances[gene]));
        end_case();
    }
}

/* Each mean's genes have the variances mean / 4 and 4 mean in turn. */
static void ties_that_fill_a_window_get_their_geometric_mean(void **state) {
    enum {
        GENES = 240
    };
    for (int distinct = 1; distinct <= 6; distinct++) {
        begin_case("%d distinct means", distinct);
        double means[GENES];
        double variances[GENES];
        for (int gene = 0; gene < GENES; gene++) {
            means[gene] = 1 + gene / 2 % distinct;
            variances[gene] = means[gene] * (gene % 2 ? 4 : 0.25);
        }
        trend found = fit_trend(*state, GENES, means, variances);
        assert_true(found.warned);
        for (int gene = 0; gene < GENES; gene++)
            assert_close(found.deviations[gene], sqrt(means[gene]));
        end_case();
    }
}

static void nearly_equal_means_give_finite_deviations(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 200; round++) {
        begin_case("round %d", round);
        int32_t genes = 1 + random_below(&seed, 120);
        double *means = SCRATCH(double, genes);
        double *variances = SCRATCH(double, genes);
        for (int32_t gene = 0; gene < genes; gene++) {
            means[gene] = 1 + random_below(&seed, 3) + ldexp(random_below(&seed, 4), -round % 53);
            variances[gene] = 1 + random_below(&seed, 100);
        }
        const double *deviations = fit_trend(*state, genes, means, variances).deviations;
        for (int32_t gene = 0; gene < genes; gene++)
            assert_true(deviations[gene] > 0 && deviations[gene] <= DBL_MAX);
        end_case();
    }
}

/* The two constant genes stretch log1p(mean) over 0..10, so that bins are 1/2 wide. */
static void dispersions_are_standardized_within_bins(void **state) {
    (void)state;
    const struct {
        double level;
        double dispersion;
        double score;
    } genes[] = {
        {0, -INFINITY, -INFINITY},
        {0.1, 1, -1},
        {0.3, 3, 0},
        {0.499, 5, 1},
        {0.501, 0, 1},
        {4.2, 7, M_SQRT1_2},
        {4.4, 2, -M_SQRT1_2},
        {6.1, 2, -INFINITY},
        {6.1, 2, -INFINITY},
        {6.1, 2, -INFINITY},
        {9.6, -3, 1},
        {10, -INFINITY, -INFINITY},
    };
    double means[LR_COUNT(genes)];
    double variances[LR_COUNT(genes)];
    double scores[LR_COUNT(genes)];
    for (size_t gene = 0; gene < LR_COUNT(genes); gene++) {
        means[gene] = expm1(genes[gene].level);
        variances[gene] = means[gene] * exp(genes[gene].dispersion);
    }
    lr_binned_dispersions((lr_gene_moments){LR_COUNT(genes), means, variances}, scores);
    for (size_t gene = 0; gene < LR_COUNT(genes); gene++)
        if (scores[gene] != genes[gene].score)
            assert_at_most(fabs(scores[gene] - genes[gene].score), 1e-14);
}

static void equal_means_share_a_bin_even_if_dispersions_overflow(void **state) {
    (void)state;
    const double means[] = {1e-200, 1e-200, 1e-200};
    const double variances[] = {1e-200, 1e200, 1};
    const double expected[] = {-1, 1, 0};
    double scores[3];
    lr_binned_dispersions((lr_gene_moments){3, means, variances}, scores);
    for (int gene = 0; gene < 3; gene++)
        assert_at_most(fabs(scores[gene] - expected[gene]), 1e-14);
}

static void genes_are_ordered_by_falling_score_and_then_position(void **state) {
    const double special[] = {0.0, -0.0, INFINITY, -INFINITY, DBL_TRUE_MIN, -DBL_TRUE_MIN, DBL_MAX};
    uint64_t seed = 4;
    for (int32_t genes = 1; genes < 40000; genes *= 8) {
        double *scores = SCRATCH(double, genes);
        for (int32_t gene = 0; gene < genes; gene++) {
            double near_one = 1 + ldexp(random_below(&seed, 9), -random_below(&seed, 53));
            scores[gene] = gene % 3 ? ldexp(gene % 2 ? near_one : -near_one, gene % 5 * 90 - 180)
                                    : special[random_below(&seed, LR_COUNT(special))];
        }
        int32_t *order = SCRATCH(int32_t, genes);
        assert_ok(*state, lr_order_by_score(*state, genes, scores, order));
        assert_in_range(order[0], 0, genes - 1);
        for (int32_t place = 1; place < genes; place++) {
            assert_in_range(order[place], 0, genes - 1);
            double before = scores[order[place - 1]];
            double after = scores[order[place]];
            assert_true(before > after || (before == after && order[place - 1] < order[place]));
        }
    }
}

static void every_refused_allocation_is_reported(void **state) {
    linrail_context *context = *state;
    const double values[] = {1, 2, 3};
    int64_t before = requests_so_far(context);
    double *deviations = fit_trend(context, 3, values, values).deviations;
    int64_t requests = requests_so_far(context) - before;
    assert_true(requests > 0);
    for (int64_t refused = 1; refused <= requests; refused++) {
        lr_clear_failure(context);
        context->host_memory.first_refused = context->host_memory.requests + refused;
        context->host_memory.last_refused = context->host_memory.first_refused;
        linrail_status status = lr_expected_deviations(
            context, SCRATCH(lr_ledger, 1), (lr_gene_moments){3, values, values}, deviations);
        assert_status(context, status, LINRAIL_OUT_OF_MEMORY);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quadratic_is_reproduced),
        cmocka_unit_test(a_cubic_shows_the_knots_and_the_weights),
        cmocka_unit_test(the_trend_does_not_depend_on_the_order_of_genes),
        cmocka_unit_test(a_few_genes_keep_their_own_deviations),
        cmocka_unit_test(ties_that_fill_a_window_get_their_geometric_mean),
        cmocka_unit_test(nearly_equal_means_give_finite_deviations),
        cmocka_unit_test(dispersions_are_standardized_within_bins),
        cmocka_unit_test(equal_means_share_a_bin_even_if_dispersions_overflow),
        cmocka_unit_test(genes_are_ordered_by_falling_score_and_then_position),
        cmocka_unit_test(every_refused_allocation_is_reported),
    };
    return RUN_ON_CPU(tests);
}
