/* Singular matrices, and other values that L D L^T and LU must refuse. */
#include <math.h>

#include "support/pivoted.h"

enum {
    WAYS = 9 /* three methods by three pivotings */
};

static linrail_direct_options options_for(int32_t way, linrail_symmetry symmetry) {
    const linrail_direct_method methods[] = {LINRAIL_DIRECT_AUTO, pivoted_method(symmetry),
                                             LINRAIL_DIRECT_LU};
    return (linrail_direct_options){.method = methods[way % 3], .pivoting = way / 3};
}

static void assert_solve_is_refused(const solver *s, linrail_status expected) {
    block b = random_block(&s->a, 1);
    linrail_dense view = dense_view(s->context, &b, (dense_form){0});
    assert_status(s->context, linrail_direct_solve(s->plan, LINRAIL_PLAIN, &view, &view), expected);
}

static void assert_recovers(solver *s, model sound) {
    assert_solve_is_refused(s, LINRAIL_INVALID_INPUT);
    replace_matrix(s, sound, (sparse_form){0});
    assert_ok(s->context, factor(s));
    assert_solves(s, 1);
    assert_false(warns_of(s, "singular"));
}

static solver refused_for_its_rank(linrail_context *context, model a, sparse_form form, int32_t way,
                                   int32_t rank) {
    solver s = new_solver(context, a, form, options_for(way, a.symmetry));
    assert_ok(context, way % 2 == 0 ? analyze(&s) : analyze_without_values(&s));
    assert_status(context, factor(&s), LINRAIL_SINGULAR);
    assert_contains(linrail_context_message(context), "singular");
    assert_int_equal(result_of(&s).structural_rank, rank);
    return s;
}

static void check_zero_line(linrail_context *context, const model *pattern,
                            linrail_symmetry symmetry) {
    model sound = signed_variant(pattern, symmetry);
    for (int32_t way = 0; way < WAYS; way++) {
        model a = signed_variant(pattern, symmetry);
        for (triplet *e = a.entries; e < a.entries + a.count; e++) {
            bool is_hit[] = {e->row == 17, e->column == 17};
            if (symmetry == LINRAIL_GENERAL ? is_hit[way / 2 % 2] : is_hit[0] || is_hit[1])
                e->value = 0;
        }
        solver s = refused_for_its_rank(context, a, (sparse_form){0}, way, a.order - 1);
        assert_recovers(&s, sound);
    }
}

static void a_row_or_column_of_stored_zeros(void **state) {
    check_variants(*state, &(shape)SHAPE(square_mesh, 6), 1, check_zero_line);
}

static void check_hollow(linrail_context *context, const model *pattern,
                         linrail_symmetry symmetry) {
    model a = signed_variant(pattern, symmetry);
    for (int32_t row = 0; row < a.order; row++)
        put_entry(&a, row, row, 0);
    int32_t rank = a.count > a.order ? 2 : 0;
    for (int32_t way = 0; way < WAYS; way++)
        refused_for_its_rank(context, a, (sparse_form){.omits_zero_diagonal = true}, way, rank);
}

/* No row of the arrow is empty, yet its rank is two. */
static void an_arrow_without_a_diagonal_and_matrices_without_entries(void **state) {
    const shape shapes[] = {SHAPE(arrow, 3), SHAPE(arrow, 40), SHAPE(diagonal, 1),
                            SHAPE(diagonal, 5)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_hollow);
}

/* Static pivoting alone may also end with LINRAIL_INACCURATE, so it is left out. */
static void assert_no_way_is_a_plain_success(linrail_context *context, model a) {
    for (int32_t way = 0; way < WAYS; way++) {
        linrail_direct_options options = options_for(way, a.symmetry);
        if (options.pivoting == LINRAIL_PIVOTING_STATIC) {
            options.pivoting = LINRAIL_PIVOTING_AUTO;
            options.factor_precision = LINRAIL_PRECISION_SINGLE;
        }
        solver s = new_solver(context, a, (sparse_form){0}, options);
        assert_is_no_plain_success(&s);
    }
}

static void check_rank_one(linrail_context *context, model a) {
    assert_no_way_is_a_plain_success(context, with_constants(a, 1, 1));
}

static void a_matrix_of_ones(void **state) {
    const shape shapes[] = {SHAPE(dense, 2), SHAPE(dense, 70)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_rank_one);
}

/* Rounding leaves the last pivot tiny rather than zero. */
static void check_zero_row_sums(linrail_context *context, const model *pattern,
                                linrail_symmetry symmetry) {
    model a = signed_variant(pattern, symmetry);
    for (triplet *e = a.entries; e < a.entries + a.count; e++)
        if (e->row == e->column || symmetry == LINRAIL_HERMITIAN)
            e->value = e->row == e->column ? 0 : fabs(creal(e->value));
    block ones = zero_block(a.scalar, a.order, 1);
    for (int32_t row = 0; row < a.order; row++)
        ones.values[row] = 1;
    block sums = product(&a, &ones);
    for (int32_t row = 0; row < a.order; row++)
        put_entry(&a, row, row, -sums.values[row]);
    assert_no_way_is_a_plain_success(context, a);
}

static void rows_that_sum_to_zero(void **state) {
    const shape shapes[] = {SHAPE(dense, 5), SHAPE(square_mesh, 12)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_zero_row_sums);
}

static void check_not_finite(linrail_context *context, const model *pattern,
                             linrail_symmetry symmetry) {
    model a = paired_variant(pattern, symmetry);
    for (int32_t way = 0; way < WAYS; way++) {
        solver s = factored_solver(context, a, options_for(way, symmetry));
        overwrite_entry(&s.view, 27, 26, way % 2 == 0 ? NAN : INFINITY);
        if (way % 4 < 2 && analyze(&s) != LINRAIL_OK)
            assert_ok(context, analyze_without_values(&s));
        assert_status(context, factor(&s), LINRAIL_INVALID_INPUT);
        assert_contains(linrail_context_message(context), "27");
        assert_recovers(&s, a);
    }
}

static void nan_or_infinity_in_the_matrix(void **state) {
    check_variants(*state, &(shape)SHAPE(square_mesh, 6), 1, check_not_finite);
}

static void check_unsymmetric(linrail_context *context, model pattern) {
    solver s = new_solver(context, paired_variant(&pattern, LINRAIL_GENERAL), (sparse_form){0},
                          (linrail_direct_options){.method = LINRAIL_DIRECT_LDL});
    assert_ok(context, analyze_without_values(&s));
    assert_status(context, factor(&s), LINRAIL_INVALID_INPUT);
    model symmetric = paired_variant(&pattern, LINRAIL_SYMMETRIC);
    assert_recovers(&s, written_out(&symmetric));
}

static void ldl_refuses_unsymmetric_values(void **state) {
    check_shapes(*state, &(shape)SHAPE(square_mesh, 6), 1, check_unsymmetric);
}

static void check_unreachable(linrail_context *context, const model *pattern,
                              linrail_symmetry symmetry) {
    for (int32_t way = 0; way < WAYS; way++) {
        linrail_direct_options options = options_for(way, symmetry);
        options.max_backward_error = 1e-30;
        solver s = factored_solver(context, paired_variant(pattern, symmetry), options);
        block b = random_block(&s.a, 2);
        linrail_dense view = dense_view(context, &b, (dense_form){0});
        assert_status(context, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view),
                      LINRAIL_INACCURATE);
        assert_contains(linrail_context_message(context), "backward error");
        block x = block_of(context, &view);
        double error = backward_error(&s.a, LINRAIL_PLAIN, &b, &x);
        assert_at_most(error, promised_error(s.a.scalar));
        assert_at_most(spread(result_of(&s).backward_error, error), 10);
    }
}

static void an_unreachable_bound_is_inaccurate_but_gives_the_best_solution(void **state) {
    check_variants(*state, &(shape)SHAPE(square_mesh, 6), 1, check_unreachable);
}

static void check_turning_singular(linrail_context *context, const model *pattern,
                                   linrail_symmetry symmetry) {
    solver s = factored_solver(context, paired_variant(pattern, symmetry),
                               (linrail_direct_options){.want_inertia = 1});
    for (triplet *e = s.a.entries; e < s.a.entries + s.a.count; e++)
        if (e->row == 17 || e->column == 17)
            e->value = 0;
    replace_matrix(&s, s.a, (sparse_form){0});
    assert_status(context, factor(&s), LINRAIL_SINGULAR);
    assert_inertia(&s, -1);
    assert_true(isnan(result_of(&s).log_determinant));
}

/* Rounding leaves Cholesky a positive last pivot for some of these Laplacians. */
static void check_semidefinite(linrail_context *context, model a) {
    for (int32_t weight = 1; weight <= 7; weight++) {
        a = with_constants(a, weight * (a.order - 1), -weight);
        linrail_direct_options options = {.want_inertia = 1, .skip_condition = weight % 2};
        solver s = new_solver(context, a, (sparse_form){0}, options);
        assert_is_no_plain_success(&s);
    }
}

static void no_inertia_hides_a_singular_matrix(void **state) {
    check_variants(*state, &(shape)SHAPE(square_mesh, 6), 1, check_turning_singular);
    const shape shapes[] = {SHAPE(dense, 2), SHAPE(dense, 5), SHAPE(dense, 40)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_semidefinite);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_or_column_of_stored_zeros),
        cmocka_unit_test(an_arrow_without_a_diagonal_and_matrices_without_entries),
        cmocka_unit_test(a_matrix_of_ones),
        cmocka_unit_test(rows_that_sum_to_zero),
        cmocka_unit_test(nan_or_infinity_in_the_matrix),
        cmocka_unit_test(ldl_refuses_unsymmetric_values),
        cmocka_unit_test(an_unreachable_bound_is_inaccurate_but_gives_the_best_solution),
        cmocka_unit_test(no_inertia_hides_a_singular_matrix),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
