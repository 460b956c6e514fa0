/* Values that Cholesky must refuse. Each refusal leaves the plan fit for good values. */
#include <math.h>
#include <stdio.h>

#include "support/solver.h"

static solver cholesky_solver(linrail_context *context, model a, sparse_form form,
                              linrail_ordering ordering) {
    linrail_direct_options options = {.method = LINRAIL_DIRECT_CHOLESKY, .ordering = ordering};
    solver s = new_solver(context, a, form, options);
    assert_ok(context, analyze_without_values(&s));
    return s;
}

static void assert_message_names(const solver *s, int64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", (long long)number);
    assert_contains(linrail_context_message(s->context), digits);
}

/* Returns the row that the plan blames, counted from zero. */
static int64_t assert_not_positive_definite(const solver *s) {
    assert_status(s->context, factor(s), LINRAIL_NOT_POSITIVE_DEFINITE);
    int64_t row = result_of(s).failed_row;
    assert_message_names(s, row);
    assert_true(isnan(result_of(s).log_determinant));
    return row - s->view.index_base;
}

static void assert_recovers(solver *s, sparse_form form) {
    block b = random_block(&s->a, 1);
    linrail_dense view = dense_view(s->context, &b, (dense_form){0});
    assert_status(s->context, linrail_direct_solve(s->plan, LINRAIL_PLAIN, &view, &view),
                  LINRAIL_INVALID_INPUT);
    replace_matrix(s, redrawn(&s->a), form);
    assert_ok(s->context, factor(s));
    assert_int_equal(result_of(s).failed_row, -1);
    assert_solves(s, 1);
}

/* A tiny diagonal entry passes any check of the values, and fails as a pivot once a neighbor has
 * been eliminated. The rows before it are sound, so in the natural order it is the one to blame. */
static void check_failing_pivot(linrail_context *context, model a) {
    const int32_t rows[] = {1, a.order / 2, a.order - 1};
    for (size_t choice = 0; choice < LR_COUNT(rows); choice++) {
        model bad = redrawn(&a);
        bad.entries[rows[choice]].value = 0x1p-40;
        sparse_form form = {.index_base = (int32_t)choice % 2, .value_memory = tested_memory()};
        solver s = cholesky_solver(context, bad, form, LINRAIL_ORDERING_NATURAL);
        assert_int_equal(assert_not_positive_definite(&s), rows[choice]);
        assert_recovers(&s, form);
    }
}

static void a_failing_pivot_is_named_in_small_and_large_fronts(void **state) {
    const shape shapes[] = {SHAPE(tridiagonal, 30), SHAPE(dense, 20), SHAPE(dense, 300)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_failing_pivot);
}

/* Only a block that holds both ends of the huge entry is indefinite. */
static void the_row_is_in_the_callers_numbering_under_any_ordering(void **state) {
    for (int32_t ordering = 0; ordering < named_ordering_count; ordering++) {
        model a = cubic_mesh_model(LINRAIL_FLOAT64, 8);
        triplet *huge = &a.entries[a.count * 2 / 3];
        huge->value = 100;
        sparse_form form = {.index_base = 1, .format = LINRAIL_CSC};
        solver s = cholesky_solver(*state, a, form, named_orderings[ordering]);
        int64_t row = assert_not_positive_definite(&s);
        assert_true(row == huge->row || row == huge->column);
        assert_recovers(&s, form);
    }
}

static void of_several_failures_the_same_one_is_always_named(void **state) {
    model a = cubic_mesh_model(LINRAIL_FLOAT64, 14);
    for (int64_t position = a.order + 500; position < a.count; position += 500)
        a.entries[position].value = 100;
    solver s = cholesky_solver(*state, a, (sparse_form){0}, LINRAIL_ORDERING_AMD);
    int64_t row = assert_not_positive_definite(&s);
    linrail_context *threaded =
        new_context((linrail_context_options){.device = tested_device(), .threads = 7});
    solver other = cholesky_solver(threaded, a, (sparse_form){0}, LINRAIL_ORDERING_AMD);
    for (int repeat = 0; repeat < 5; repeat++)
        assert_int_equal(assert_not_positive_definite(&other), row);
}

static void check_bad_diagonal(linrail_context *context, model a) {
    const double diagonals[] = {-3, 0};
    sparse_form form = {.index_base = 1};
    solver s = cholesky_solver(context, a, form, LINRAIL_ORDERING_AUTO);
    for (size_t diagonal = 0; diagonal < LR_COUNT(diagonals); diagonal++) {
        overwrite_entry(&s.view, 22, 22, diagonals[diagonal]);
        assert_int_equal(assert_not_positive_definite(&s), 22);
        assert_recovers(&s, form);
    }
    a.entries[22] = a.entries[--a.count];
    solver lacking = cholesky_solver(context, a, form, LINRAIL_ORDERING_AUTO);
    assert_int_equal(assert_not_positive_definite(&lacking), 22);
}

static void a_negative_zero_or_missing_diagonal(void **state) {
    const shape shapes[] = {SHAPE(square_mesh, 6), SHAPE(diagonal, 30)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_bad_diagonal);
}

static void a_matrix_without_entries(void **state) {
    model a = diagonal_model(LINRAIL_FLOAT64, 4);
    a.count = 0;
    solver s = cholesky_solver(*state, a, (sparse_form){0}, LINRAIL_ORDERING_AUTO);
    assert_in_range(assert_not_positive_definite(&s), 0, 3);
}

static void assert_entry_is_refused(linrail_context *context, model a, triangles stored,
                                    triplet bad) {
    sparse_form form = {.stored = stored};
    solver s = cholesky_solver(context, a, form, LINRAIL_ORDERING_AUTO);
    assert_ok(context, factor(&s));
    overwrite_entry(&s.view, bad.row, bad.column, bad.value);
    assert_status(context, factor(&s), LINRAIL_INVALID_INPUT);
    assert_message_names(&s, bad.row);
    assert_recovers(&s, form);
}

static void check_not_hermitian(linrail_context *context, model a) {
    assert_entry_is_refused(context, a, BOTH_TRIANGLES, (triplet){27, 26, 2});
    assert_entry_is_refused(context, a, BOTH_TRIANGLES, (triplet){26, 27, 2});
    if (lr_is_complex(a.scalar))
        assert_entry_is_refused(context, a, LOWER_TRIANGLE, (triplet){27, 27, 9 + I});
}

static void unsymmetric_values_and_a_complex_diagonal(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 6), 1, check_not_hermitian);
}

static void assert_symmetry_is_refused(linrail_context *context, linrail_scalar scalar,
                                       linrail_symmetry symmetry) {
    solver s = new_solver(context, square_mesh_model(scalar, 6), (sparse_form){0},
                          (linrail_direct_options){.method = LINRAIL_DIRECT_CHOLESKY});
    s.view.symmetry = symmetry;
    linrail_status status = analyze(&s);
    assert_status(context, status == LINRAIL_OK ? factor(&s) : status, LINRAIL_INVALID_INPUT);
}

static void a_triangular_or_complex_symmetric_matrix_is_not_taken_for_hermitian(void **state) {
    assert_symmetry_is_refused(*state, LINRAIL_FLOAT64, LINRAIL_GENERAL);
    assert_symmetry_is_refused(*state, LINRAIL_COMPLEX128, LINRAIL_SYMMETRIC);
}

static void check_matrix_not_finite(linrail_context *context, model a) {
    assert_entry_is_refused(context, a, LOWER_TRIANGLE, (triplet){27, 26, NAN});
    assert_entry_is_refused(context, a, LOWER_TRIANGLE, (triplet){27, 27, INFINITY});
    assert_entry_is_refused(context, a, BOTH_TRIANGLES, (triplet){26, 27, -INFINITY});
    if (lr_is_complex(a.scalar))
        assert_entry_is_refused(context, a, UPPER_TRIANGLE, (triplet){26, 27, CMPLX(0.5, NAN)});
}

static void nan_or_infinity_in_the_matrix(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 6), 1, check_matrix_not_finite);
}

/* The bad value stands in the last of many columns, when a solve in batches would have begun. */
static void assert_right_hand_side_is_refused(const solver *s, double complex value,
                                              dense_form form) {
    block b = random_block(&s->a, 70);
    block before = random_block(&s->a, 70);
    block_column(&b, 69)[27] = value;
    linrail_dense b_view = dense_view(s->context, &b, form);
    linrail_dense x_view = dense_view(s->context, &before, form);
    assert_status(s->context, linrail_direct_solve(s->plan, LINRAIL_PLAIN, &b_view, &x_view),
                  LINRAIL_INVALID_INPUT);
    assert_message_names(s, 27);
    block after = block_of(s->context, &x_view);
    assert_same_bits(&after, &before);
    assert_solves(s, 1);
}

static void check_right_hand_side_not_finite(linrail_context *context, model a) {
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    assert_right_hand_side_is_refused(&s, NAN, (dense_form){0});
    assert_right_hand_side_is_refused(&s, lr_is_complex(a.scalar) ? CMPLX(1, HUGE_VAL) : HUGE_VAL,
                                      (dense_form){LINRAIL_ROW_MAJOR, tested_memory(), 2});
}

static void nan_or_infinity_in_b_leaves_x_untouched(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 6), 1, check_right_hand_side_not_finite);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failing_pivot_is_named_in_small_and_large_fronts),
        cmocka_unit_test(the_row_is_in_the_callers_numbering_under_any_ordering),
        cmocka_unit_test(of_several_failures_the_same_one_is_always_named),
        cmocka_unit_test(a_negative_zero_or_missing_diagonal),
        cmocka_unit_test(a_matrix_without_entries),
        cmocka_unit_test(unsymmetric_values_and_a_complex_diagonal),
        cmocka_unit_test(a_triangular_or_complex_symmetric_matrix_is_not_taken_for_hermitian),
        cmocka_unit_test(nan_or_infinity_in_the_matrix),
        cmocka_unit_test(nan_or_infinity_in_b_leaves_x_untouched),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
