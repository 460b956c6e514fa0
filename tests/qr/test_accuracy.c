/* Every route on matrices U S V^H, from well conditioned to nearly singular. */
#include <math.h>

#include "support/batches.h"

enum {
    CONDITION_COUNT = 7
};

/* They lie closest where CholeskyQR2 has to give up, near 1 / sqrt(epsilon). */
static double condition_of(const qr_case *c) {
    static const double conditions[2][CONDITION_COUNT] = {{1, 1e4, 1e7, 1e8, 1e9, 1e12, 1e15},
                                                          {1, 30, 1e3, 3e3, 1e4, 1e5, 1e6}};
    return conditions[lr_is_single(c->scalar)][c->variant];
}

static block graded_matrix(const qr_case *c, uint64_t seed) {
    return graded_block(c->scalar, c->rows, c->columns, condition_of(c), seed);
}

/* The largest relative error. */
static double singular_value_error(const block *r, double condition) {
    const double *found = singular_values(r);
    double error = 0;
    for (int32_t index = 0; index < r->rows; index++)
        error =
            (double)worse(error, fabs(found[index] / graded_value(condition, index, r->rows) - 1));
    return error;
}

static double tolerated_error(const block *a, double condition) {
    block r = lapack_r(a, a->scalar);
    double without_luck = lr_epsilon(a->scalar) * (2 + condition / 4);
    return 10 * (double)worse(singular_value_error(&r, condition), without_luck);
}

static void assert_took_its_route(const qr_case *c, const linrail_qr *plan,
                                  linrail_qr_method fallback) {
    linrail_qr_result result = qr_result(plan);
    double squared = condition_of(c) * condition_of(c) * lr_epsilon(c->scalar);
    assert_int_equal(result.method, result.fell_back ? fallback : c->method);
    if (c->method != LINRAIL_QR_CHOLESKY || squared < 1e-3)
        assert_false(result.fell_back);
    else if (squared > 1e4)
        assert_true(result.fell_back);
}

static void check_route(const qr_case *c) {
    block a = graded_matrix(c, (uint64_t)c->variant);
    double tolerated = tolerated_error(&a, condition_of(c));
    linrail_qr *plan = plan_for(c, &a);
    block r = r_from(c->context, plan, &a);
    assert_is_r_of(&a, &r);
    assert_at_most(singular_value_error(&r, condition_of(c)), tolerated);
    assert_took_its_route(c, plan, LINRAIL_QR_TSQR);
    if (c->method == LINRAIL_QR_TSQR)
        return;

    plan = new_qr(c->context, &a, (linrail_qr_options){.method = c->method, .keep_q = true});
    r = r_from(c->context, plan, &a);
    block q = q_from(c->context, plan, &a);
    assert_are_factors(&a, &q, &r);
    assert_at_most(singular_value_error(&r, condition_of(c)), tolerated);
    assert_took_its_route(c, plan, LINRAIL_QR_HOUSEHOLDER);
}

static void householder_is_as_accurate_as_lapack(void **state) {
    static const route routes[] = {{LINRAIL_QR_HOUSEHOLDER, 5, 5},
                                   {LINRAIL_QR_HOUSEHOLDER, 150, 131},
                                   {LINRAIL_QR_HOUSEHOLDER, 70, 100},
                                   {LINRAIL_QR_HOUSEHOLDER, 700, 20}};
    CHECK_ROUTES(*state, routes, CONDITION_COUNT, check_route);
}

static void the_wide_route_is_as_accurate_as_lapack(void **state) {
    static const route routes[] = {{LINRAIL_QR_WIDE, 3, 50},
                                   {LINRAIL_QR_WIDE, 20, 20},
                                   {LINRAIL_QR_WIDE, 33, 1100},
                                   {LINRAIL_QR_WIDE, 90, 250}};
    CHECK_ROUTES(*state, routes, CONDITION_COUNT, check_route);
}

/* A GPU has kernels of its own for several ranges of n. */
static void check_tall_routes(linrail_context *context, linrail_qr_method method) {
    const route routes[] = {{method, 5003, 3}, {method, 2100, 16}, {method, 1201, 30},
                            {method, 700, 64}, {method, 450, 83},  {method, 12, 12}};
    CHECK_ROUTES(context, routes, CONDITION_COUNT, check_route);
}

static void cholesky_qr2_is_as_accurate_as_lapack_or_falls_back(void **state) {
    check_tall_routes(*state, LINRAIL_QR_CHOLESKY);
}

static void tsqr_is_as_accurate_as_lapack(void **state) {
    check_tall_routes(*state, LINRAIL_QR_TSQR);
}

static void check_batch(const qr_case *c) {
    enum {
        COUNT = 3
    };
    int32_t k = k_of(c);
    block a[COUNT];
    for (int matrix = 0; matrix < COUNT; matrix++)
        a[matrix] = graded_matrix(c, (uint64_t)matrix);
    batch_view a_view = view_batch(c, a, COUNT, usual_form());
    batch_view r_view = blank_batch(c, k, c->columns, COUNT, usual_form());
    batch_view q_view = blank_batch(c, c->rows, k, COUNT, usual_form());
    linrail_qr *plan = plan_for(c, a);
    assert_ok(c->context, linrail_qr_factor_batch(plan, COUNT, &a_view.first, &r_view.first, NULL));
    const block *alone = matrices_in(c->context, &r_view);
    assert_ok(c->context,
              linrail_qr_factor_batch(plan, COUNT, &a_view.first, &r_view.first, &q_view.first));
    const block *r = matrices_in(c->context, &r_view);
    const block *q = matrices_in(c->context, &q_view);
    assert_int_equal(qr_result(plan).method, LINRAIL_QR_BATCHED);
    for (int matrix = 0; matrix < COUNT; matrix++) {
        double tolerated = tolerated_error(&a[matrix], condition_of(c));
        assert_are_factors(&a[matrix], &q[matrix], &r[matrix]);
        assert_at_most(singular_value_error(&r[matrix], condition_of(c)), tolerated);
        assert_at_most(singular_value_error(&alone[matrix], condition_of(c)), tolerated);
    }
}

static void batches_are_as_accurate_as_lapack(void **state) {
    static const route routes[] = {{.rows = 4, .columns = 4},
                                   {.rows = 32, .columns = 32},
                                   {.rows = 70, .columns = 9},
                                   {.rows = 7, .columns = 40}};
    CHECK_ROUTES(*state, routes, CONDITION_COUNT, check_batch);
}

static void check_same_r(const qr_case *c) {
    block a = tame_matrix(c);
    block r = r_from(c->context, plan_for(c, &a), &a);
    assert_is_lapacks_r(&a, &r);
}

static void every_route_gives_the_same_r(void **state) {
    for (linrail_qr_method method = LINRAIL_QR_AUTO; method <= LINRAIL_QR_TSQR; method++) {
        bool is_wide = method == LINRAIL_QR_WIDE;
        const route routes[] = {{method, 41, 41}, {method, is_wide ? 25 : 900, is_wide ? 900 : 25}};
        CHECK_ROUTES(*state, routes, 1, check_same_r);
    }
}

static void check_automatic_route(const qr_case *c) {
    block a = tame_matrix(c);
    linrail_qr *plan = new_qr(c->context, &a, (linrail_qr_options){0});
    block r = r_from(c->context, plan, &a);
    assert_is_lapacks_r(&a, &r);
    assert_int_equal(qr_result(plan).method, c->method);
}

static void auto_chooses_the_route_by_shape(void **state) {
    static const route routes[] = {{LINRAIL_QR_WIDE, 10, 400},
                                   {LINRAIL_QR_HOUSEHOLDER, 50, 45},
                                   {LINRAIL_QR_CHOLESKY, 400, 10}};
    CHECK_ROUTES(*state, routes, 1, check_automatic_route);
}

static void check_scaled_columns(const qr_case *c) {
    block tame = tame_matrix(c);
    int *exponents = SCRATCH(int, c->columns);
    for (int32_t column = 0; column < c->columns; column++)
        exponents[column] = column % 3 * 20 - 20;
    block a = with_scaled_columns(&tame, exponents, 1);
    linrail_qr *plan = plan_for(c, &a);
    block r = r_from(c->context, plan, &a);
    assert_is_lapacks_r(&a, &r);
    assert_false(qr_result(plan).fell_back);
}

static void columns_in_different_units_cost_no_accuracy_and_no_fallback(void **state) {
    check_each_method(*state, 1, check_scaled_columns);
}

static double distance_from(const double *exact, const block *r) {
    const double *found = singular_values(r);
    double error = 0;
    for (int32_t index = 0; index < r->rows; index++)
        error = (double)worse(error, fabs(found[index] / exact[index] - 1));
    return error;
}

/* Single precision, with LAPACK in double as the exact answer. */
static void assert_is_as_accurate_as_lapack(linrail_context *context, const block *a) {
    block in_double = lapack_r(a, LINRAIL_FLOAT64);
    block in_single = lapack_r(a, LINRAIL_FLOAT32);
    const double *exact = singular_values(&in_double);
    block r = zero_block(a->scalar, a->columns, a->columns);
    linrail_dense a_view = dense_view(context, a, (dense_form){0});
    linrail_dense r_view = dense_view(context, &r, (dense_form){0});
    assert_ok(context, linrail_qr_r(context, NULL, &a_view, &r_view, NULL));
    r = block_of(context, &r_view);
    double lapacks = distance_from(exact, &in_single);
    assert_at_most(distance_from(exact, &r), 10 * worse(lapacks, lr_epsilon(a->scalar) / 2));
}

static void data_far_from_the_origin_keep_their_small_singular_values(void **state) {
    block a = tame_block(LINRAIL_FLOAT32, 20000, 16, 1);
    for (int64_t at = 0; at < block_size(&a); at++)
        a.values[at] = (float)(1000 + creal(a.values[at]));
    assert_is_as_accurate_as_lapack(*state, &a);
}

static void a_long_constant_column_piles_up_no_rounding(void **state) {
    block a = tame_block(LINRAIL_FLOAT32, 500000, 4, 1);
    for (int32_t row = 0; row < a.rows; row++)
        a.values[row] = 0.1F;
    assert_is_as_accurate_as_lapack(*state, &a);
    assert_is_as_accurate_as_lapack(limited_context(1 << 20), &a);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(householder_is_as_accurate_as_lapack),
        cmocka_unit_test(the_wide_route_is_as_accurate_as_lapack),
        cmocka_unit_test(cholesky_qr2_is_as_accurate_as_lapack_or_falls_back),
        cmocka_unit_test(tsqr_is_as_accurate_as_lapack),
        cmocka_unit_test(batches_are_as_accurate_as_lapack),
        cmocka_unit_test(data_far_from_the_origin_keep_their_small_singular_values),
        cmocka_unit_test(a_long_constant_column_piles_up_no_rounding),
        cmocka_unit_test(every_route_gives_the_same_r),
        cmocka_unit_test(auto_chooses_the_route_by_shape),
        cmocka_unit_test(columns_in_different_units_cost_no_accuracy_and_no_fallback),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
