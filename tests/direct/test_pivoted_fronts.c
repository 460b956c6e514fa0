/* L D L^T and LU on fronts of many tiles and on large trees, by the fast and the safe path. */
#include "support/pivoted.h"

/* Large fronts are where the CPU's threads share work, so a second plan has other threads. */
static solver checked_solver(linrail_context *context, model a, linrail_direct_options options) {
    solver s = factored_solver(context, a, options);
    assert_solves_every_operation(&s, 1);
    block b = random_block(&a, 3);
    block x = solve(&s, &b);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &b, &x), promised_error(a.scalar));
    if (!testing_gpu())
        context =
            new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = 5});
    solver other = factored_solver(context, a, options);
    block other_x = solve(&other, &b);
    assert_same_bits(&x, &other_x);
    return s;
}

static void check_fast(linrail_context *context, const model *pattern, linrail_symmetry symmetry) {
    model a = paired_variant(pattern, symmetry);
    if (symmetry == LINRAIL_GENERAL)
        a = with_rows_shuffled(&a);
    solver s = checked_solver(context, a, (linrail_direct_options){.want_inertia = 1});
    assert_int_equal(result_of(&s).method, pivoted_method(symmetry));
    assert_took_the_fast_path(&s);
}

static void ordinary_matrices_stay_on_the_fast_path(void **state) {
    const shape shapes[] = {SHAPE(clover, 136), SHAPE(burr, 600), SHAPE(cubic_mesh, 12),
                            SHAPE(tridiagonal, 1500)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_fast);
}

static void check_safe(linrail_context *context, const model *pattern, linrail_symmetry symmetry) {
    solver s = checked_solver(context, wild_variant(pattern, symmetry),
                              (linrail_direct_options){.pivoting = LINRAIL_PIVOTING_DELAYED});
    assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_DELAYED);
    assert_int_equal(result_of(&s).perturbed_pivots, 0);
}

static void the_safe_path_where_nothing_is_dominant(void **state) {
    const shape shapes[] = {SHAPE(clover, 70), SHAPE(cubic_mesh, 8)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_safe);
}

static void check_many_columns(linrail_context *context, const model *pattern,
                               linrail_symmetry symmetry) {
    solver s = factored_solver(context, paired_variant(pattern, symmetry),
                               (linrail_direct_options){.skip_check = 1});
    assert_solves_every_operation(&s, 70);
}

static void many_right_hand_sides_without_refinement(void **state) {
    check_variants(*state, &(shape)SHAPE(clover, 36), 1, check_many_columns);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_matrices_stay_on_the_fast_path),
        cmocka_unit_test(the_safe_path_where_nothing_is_dominant),
        cmocka_unit_test(many_right_hand_sides_without_refinement),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
