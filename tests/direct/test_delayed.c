/* The kernels for delayed pivots, on matrices that the solver's scaling, matching and checks would
 * never let them see. Each matrix is tridiagonal, and each of its fronts has one pivot. */
#include <float.h>

#include "backend/delayed_kernels.h"
#include "backend/devices.h"
#include "support/solver.h"

enum {
    ORDER = 40
};

typedef struct chain {
    lr_device *host;
    linrail_scalar scalar;
    lr_factors analysis;
    lr_delayed_factors *factors;
    lr_delayed_findings findings;
} chain;

static void destroy_factors(void *object) {
    chain *c = object;
    c->host->delayed[c->scalar]->destroy(c->host, c->factors);
}

static lr_graph tridiagonal_pattern(void) {
    int64_t *starts = SCRATCH(int64_t, ORDER + 1);
    int32_t *neighbors = SCRATCH(int32_t, 3 * ORDER - 2);
    for (int32_t row = 0; row < ORDER; row++) {
        starts[row + 1] = starts[row];
        for (int64_t column = lr_max(row - 1, 0); column < lr_min(row + 2, ORDER); column++)
            neighbors[starts[row + 1]++] = (int32_t)column;
    }
    return (lr_graph){ORDER, starts, neighbors};
}

static chain *new_chain(linrail_context *context, linrail_scalar scalar, lr_factor_kind kind) {
    int32_t *steps = SCRATCH(int32_t, ORDER);
    double *ones = SCRATCH(double, ORDER);
    lr_front *fronts = SCRATCH(lr_front, ORDER);
    for (int32_t i = 0; i < ORDER; i++) {
        steps[i] = i;
        ones[i] = 1;
        fronts[i] = (lr_front){.first_column = i,
                               .pivots = 1,
                               .updates = i + 1 < ORDER,
                               .parent = i + 1 < ORDER ? i + 1 : -1,
                               .first_child = i > 0 ? i - 1 : 0,
                               .child_count = i > 0,
                               .first_update = i};
    }
    lr_graph pattern = tridiagonal_pattern();
    int64_t entries = pattern.starts[ORDER];
    lr_side side = {steps, steps, ones};
    chain *c = SCRATCH(chain, 1);
    c->host = lr_cpu(context);
    c->scalar = scalar;
    c->analysis =
        (lr_factors){.kind = kind,
                     .matrix = {pattern, entries, scratch(entries, linrail_scalar_size(scalar))},
                     .rows = side,
                     .columns = side,
                     .fronts = fronts,
                     .children = steps,
                     .front_of = steps,
                     .update_rows = steps + 1,
                     .positions = SCRATCH(int32_t, ORDER)};
    defer(destroy_factors, c);
    return c;
}

/* Beside the diagonal stand 1, `ratio`, `ratio`^2 and so on, times `first`. */
static void factor_chain(chain *c, double diagonal, double first, double ratio) {
    const lr_matrix *matrix = &c->analysis.matrix;
    for (int64_t entry = 0; entry < matrix->entries; entry++) {
        int64_t link = entry / 3;
        double value = entry % 3 == 0 ? diagonal : first * pow(ratio, (double)link);
        store_value(matrix->values, c->scalar, entry, value);
    }
    assert_ok(c->host->context, c->host->delayed[c->scalar]->factor(c->host, &c->analysis, ORDER,
                                                                    &c->factors, &c->findings));
}

static void for_each_chain(linrail_context *context, void (*check)(chain *)) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        for (int kind = LR_LDL_HERMITIAN; kind <= LR_LU; kind++) {
            begin_case("%s, kind %d", linrail_scalar_name(scalar), kind);
            check(new_chain(context, scalar, kind));
            end_case();
        }
    }
}

static double smallest_normal(const chain *c) {
    return c->scalar == LINRAIL_FLOAT32 || c->scalar == LINRAIL_COMPLEX64 ? FLT_MIN : DBL_MIN;
}

/* With a zero diagonal the eigenvalues come in opposite pairs, and the determinant is the product
 * of -b^2 over every other link b. */
static void assert_hollow_determinant(const chain *c, double first, double ratio) {
    double expected = 0;
    for (int link = 0; link < ORDER; link += 2)
        expected += 2 * (log(first) + link * log(ratio));
    assert_int_equal(c->findings.zero_pivots, 0);
    assert_at_most(fabs(c->findings.log_determinant - expected), 1e-4);
    assert_at_most(fabs(remainder(c->findings.half_turns - ORDER / 2.0, 2)), 1e-6);
    if (c->analysis.kind == LR_LDL_HERMITIAN)
        assert_true(c->findings.half_turns == ORDER / 2.0);
}

/* A pair fails the threshold test where the next link is much larger. */
static void check_growing_links(chain *c) {
    factor_chain(c, 0, 1, 1);
    assert_hollow_determinant(c, 1, 1);
    assert_true(c->findings.delayed_pivots > 0);
    int64_t even_nonzeros = c->findings.nonzeros;
    factor_chain(c, 0, 0x1p-80, 16);
    assert_hollow_determinant(c, 0x1p-80, 16);
    assert_true(c->findings.nonzeros > even_nonzeros);
}

static void check_tiny_pivots(chain *c) {
    double tiny = smallest_normal(c);
    factor_chain(c, 0, 2 * tiny, 1);
    assert_hollow_determinant(c, 2 * tiny, 1);
    factor_chain(c, tiny / 8, tiny / 8, 1);
    assert_int_equal(c->findings.zero_pivots, ORDER);
    assert_int_equal(c->findings.first_zero_step, 0);
    factor_chain(c, 0.9 * tiny, tiny, 1); /* no pivot of either order is safe to invert */
}

static void check_values_that_are_not_finite(chain *c) {
    const double values[] = {NAN, INFINITY};
    for (size_t i = 0; i < LR_COUNT(values); i++) {
        factor_chain(c, values[i], 1, 1);
        assert_false(isfinite(c->findings.log_determinant));
        factor_chain(c, 0, values[i], 1);
        assert_false(isfinite(c->findings.log_determinant));
    }
    factor_chain(c, 0, 1, 1);
    assert_hollow_determinant(c, 1, 1);
}

static void delays_keep_the_determinant_and_the_inertia(void **state) {
    for_each_chain(*state, check_growing_links);
}

static void only_pivots_without_a_reciprocal_are_zero(void **state) {
    for_each_chain(*state, check_tiny_pivots);
}

static void values_that_are_not_finite_show_in_the_determinant(void **state) {
    for_each_chain(*state, check_values_that_are_not_finite);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(delays_keep_the_determinant_and_the_inertia),
        cmocka_unit_test(only_pivots_without_a_reciprocal_are_zero),
        cmocka_unit_test(values_that_are_not_finite_show_in_the_determinant),
    };
    return RUN_ON_CPU(tests);
}
