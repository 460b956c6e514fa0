/* Matrices whose fill, determinant, condition or solution is known by formula. */
#include <math.h>

#include "support/solver.h"

static const int32_t orders[] = {1, 2, 3, 50, 301};

static double sum_of_squares(double n) {
    return n * (n + 1) * (2 * n + 1) / 6;
}

static void assert_fill(linrail_context *context, model a, linrail_direct_options options,
                        int64_t nonzeros, double real_flops) {
    solver s = new_solver(context, a, (sparse_form){0}, options);
    assert_ok(context, analyze(&s));
    linrail_direct_result result = result_of(&s);
    assert_int_equal(result.factor_nonzeros, nonzeros);
    assert_at_most(fabs(result.flops - real_flops * (lr_is_complex(a.scalar) ? 4 : 1)), 0);
}

static void check_fill(linrail_context *context, linrail_scalar scalar, int32_t n,
                       linrail_ordering ordering) {
    linrail_direct_options options = {.ordering = ordering};
    assert_fill(context, diagonal_model(scalar, n), options, n, n);
    assert_fill(context, dense_model(scalar, n), options, n * (n + 1) / 2, sum_of_squares(n));
    assert_fill(context, tridiagonal_model(scalar, n), options, 2 * n - 1, 4 * n - 3);
    assert_fill(context, arrow_model(scalar, n), options, 2 * n - 1, 4 * n - 3);
}

static void fill_of_dense_tridiagonal_and_arrow_matrices(void **state) {
    for (size_t size = 0; size < LR_COUNT(orders); size++) {
        begin_case("order %d", orders[size]);
        check_fill(*state, LINRAIL_FLOAT64, orders[size], LINRAIL_ORDERING_NATURAL);
        check_fill(*state, LINRAIL_COMPLEX64, orders[size], LINRAIL_ORDERING_AMD);
        end_case();
    }
}

static void an_arrow_eliminated_from_its_head_fills_completely(void **state) {
    const int32_t n = 40;
    int32_t *head_first = SCRATCH(int32_t, n);
    for (int32_t step = 0; step < n; step++)
        head_first[step] = (step + n - 1) % n; /* its inverse would give next to no fill */
    assert_fill(*state, arrow_model(LINRAIL_FLOAT64, n),
                (linrail_direct_options){.permutation = head_first}, n * (n + 1) / 2,
                sum_of_squares(n));
}

static void assert_log_determinant(linrail_context *context, model a, double expected) {
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    linrail_direct_result result = result_of(&s);
    assert_at_most(fabs(result.log_determinant - expected), 1e-10);
    assert_int_equal(result.positive_eigenvalues, a.order);
    assert_int_equal(result.negative_eigenvalues, 0);
    assert_int_equal(result.zero_eigenvalues, 0);
    assert_int_equal(result.perturbed_pivots, 0);
}

static void log_determinants(void **state) {
    const double complex unit = 0.6 + 0.8 * I;
    for (size_t size = 0; size < LR_COUNT(orders); size++) {
        int32_t n = orders[size];
        begin_case("order %d", n);
        assert_log_determinant(*state, with_constants(dense_model(LINRAIL_FLOAT64, n), 3, 1),
                               (n - 1) * log(2) + log(n + 2));
        assert_log_determinant(
            *state, with_constants(tridiagonal_model(LINRAIL_COMPLEX128, n), 2, unit), log(n + 1));
        assert_log_determinant(*state, with_constants(arrow_model(LINRAIL_COMPLEX128, n), n, unit),
                               (n - 1) * log(n) + log(n - (n - 1.0) / n));
        end_case();
    }
}

static void a_determinant_beyond_the_range_of_double(void **state) {
    model a = with_constants(diagonal_model(LINRAIL_FLOAT64, 10), 1e-200, 0);
    assert_log_determinant(*state, a, 10 * log(1e-200));
}

/* For -u'' = 2 the grid values are i (n + 1 - i). The inverse has no negative entry, so half of the
 * largest of them is its norm. */
static void the_second_difference_matrix(void **state) {
    const int32_t n = 999;
    const double condition = (n + 1.0) * (n + 1) / 2;
    model a = with_constants(tridiagonal_model(LINRAIL_FLOAT64, n), 2, -1);
    solver s = factored_solver(*state, a, (linrail_direct_options){0});
    assert_at_most(spread(result_of(&s).condition_estimate, condition), 1.01);
    block b = zero_block(a.scalar, n, 1);
    for (int32_t row = 0; row < n; row++)
        b.values[row] = 2;
    block x = solve(&s, &b);
    for (int32_t i = 1; i <= n; i++)
        assert_at_most(cabs(x.values[i - 1] / (i * (n + 1 - i)) - 1), condition * 1e-15);
}

static void a_hermitian_system_worked_by_hand(void **state) {
    model a = with_constants(dense_model(LINRAIL_COMPLEX128, 2), 4, 1 + 2 * I);
    solver s = factored_solver(*state, a, (linrail_direct_options){0});
    block b = {a.scalar, 2, 1, (double complex[]){6 + I, 1 + 6 * I}};
    block x = solve(&s, &b);
    assert_at_most(cabs(x.values[0] - 1), 1e-15);
    assert_at_most(cabs(x.values[1] - I), 1e-15);
}

static void check_empty(linrail_context *context, model a) {
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    assert_fill_is_counted(&s);
    assert_solves(&s, 0);
    assert_solves(&s, 2);
    assert_at_most(fabs(result_of(&s).log_determinant), 0);
}

static void the_empty_matrix(void **state) {
    check_shapes(*state, &(shape)SHAPE(diagonal, 0), 1, check_empty);
}

static void check_small(linrail_context *context, model a) {
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    assert_agrees_with_lapack(&s);
    assert_solves(&s, 2);
    block zeros = zero_block(a.scalar, a.order, 1);
    block x = solve(&s, &zeros);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &zeros, &x), 0);
    assert_at_most(result_of(&s).backward_error, 0);
}

static void tiny_diagonal_and_disconnected_matrices(void **state) {
    const shape shapes[] = {SHAPE(dense, 1), SHAPE(dense, 2), SHAPE(diagonal, 2),
                            SHAPE(diagonal, 100), SHAPE(islands, 7)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_small);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(fill_of_dense_tridiagonal_and_arrow_matrices),
        cmocka_unit_test(an_arrow_eliminated_from_its_head_fills_completely),
        cmocka_unit_test(log_determinants),
        cmocka_unit_test(a_determinant_beyond_the_range_of_double),
        cmocka_unit_test(the_second_difference_matrix),
        cmocka_unit_test(a_hermitian_system_worked_by_hand),
        cmocka_unit_test(the_empty_matrix),
        cmocka_unit_test(tiny_diagonal_and_disconnected_matrices),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
