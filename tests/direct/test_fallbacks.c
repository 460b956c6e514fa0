/* What follows when the first factors will not do: GMRES, double precision and delayed pivots. */
#include <math.h>

#include "support/pivoted.h"

enum {
    TRAPS = 150
};

/* Runs `check` as one case for L D L^T and for LU, in both types of double precision. */
static void check_pivoted(linrail_context *context,
                          void (*check)(linrail_context *context, linrail_scalar scalar,
                                        linrail_direct_options options)) {
    for (int32_t way = 0; way < 4; way++) {
        linrail_scalar scalar = way % 2 == 0 ? LINRAIL_FLOAT64 : LINRAIL_COMPLEX128;
        linrail_direct_options options = {.method =
                                              way < 2 ? LINRAIL_DIRECT_LDL : LINRAIL_DIRECT_LU,
                                          .ordering = LINRAIL_ORDERING_NATURAL};
        begin_case("%s, method %d", linrail_scalar_name(scalar), options.method);
        check(context, scalar, options);
        end_case();
    }
}

static void assert_inertia_of_traps(const solver *s) {
    assert_inertia(s, result_of(s).method == LINRAIL_DIRECT_LU ? -1 : TRAPS);
}

static void check_shallow_traps(linrail_context *context, linrail_scalar scalar,
                                linrail_direct_options options) {
    solver s = factored_solver(context, trap_model(scalar, TRAPS, 2), options);
    assert_solves_every_operation(&s, 3);
    assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_STATIC);
    assert_in_range(result_of(&s).perturbed_pivots, 1, TRAPS);
    assert_in_range(result_of(&s).refinement_steps, 1, 4);
    options.want_inertia = 1;
    solver sure = factored_solver(context, s.a, options);
    assert_inertia_of_traps(&sure);
}

static void refinement_makes_up_for_harmless_perturbations(void **state) {
    check_pivoted(*state, check_shallow_traps);
}

static void check_gmres(linrail_context *context, linrail_scalar scalar,
                        linrail_direct_options options) {
    options.pivoting = LINRAIL_PIVOTING_STATIC;
    solver s = factored_solver(context, trap_model(scalar, TRAPS, 15), options);
    for (int32_t columns = 1; columns <= 3; columns += 2) {
        assert_solves_every_operation(&s, columns);
        assert_true(result_of(&s).gmres_iterations > 0);
    }
    assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_STATIC);
    assert_inertia(&s, -1);
}

static void gmres_goes_on_where_refinement_stalls(void **state) {
    check_pivoted(*state, check_gmres);
}

static void check_deep_traps(linrail_context *context, linrail_scalar scalar,
                             linrail_direct_options options) {
    options.want_inertia = 1;
    solver s = factored_solver(context, trap_model(scalar, TRAPS, 19), options);
    assert_solves_every_operation(&s, 3);
    assert_inertia_of_traps(&s);
    linrail_direct_result result = result_of(&s);
    assert_int_equal(result.pivoting, LINRAIL_PIVOTING_DELAYED);
    assert_int_equal(result.perturbed_pivots, 0);
    assert_true(result.delayed_pivots > 0);
    assert_false(warns_of(&s, "singular"));

    replace_matrix(&s, trap_model(scalar, TRAPS, 1), (sparse_form){0});
    assert_ok(context, factor(&s));
    assert_solves(&s, 70);
    assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_DELAYED);
    facts expected = facts_of(&s.a);
    assert_facts(&s, &expected);
}

static void the_safe_path_takes_over_and_is_remembered(void **state) {
    check_pivoted(*state, check_deep_traps);
}

static solver mixed_solver(linrail_context *context, model a, linrail_direct_method method) {
    return factored_solver(context, a,
                           (linrail_direct_options){.method = method,
                                                    .want_inertia = 1,
                                                    .factor_precision = LINRAIL_PRECISION_SINGLE});
}

static void assert_stays_single(linrail_context *context, model a) {
    solver s = mixed_solver(context, a, LINRAIL_DIRECT_AUTO);
    assert_solves_every_operation(&s, 3);
    linrail_direct_result result = result_of(&s);
    assert_int_equal(result.factor_precision, LINRAIL_PRECISION_SINGLE);
    assert_int_not_equal(result.pivoting, LINRAIL_PIVOTING_DELAYED);
    assert_in_range(result.refinement_steps, lr_is_single(a.scalar) ? 0 : 1, 5);
    facts expected = facts_of(&a);
    assert_facts(&s, &expected);
    if (lr_is_single(a.scalar))
        return;
    assert_string_equal(report_of(&s).precision, "double");
    solver full = factored_solver(context, a, (linrail_direct_options){0});
    assert_int_equal(result_of(&full).factor_precision, LINRAIL_PRECISION_DOUBLE);
}

static void check_mixed(linrail_context *context, const model *pattern, linrail_symmetry symmetry) {
    assert_stays_single(context, paired_variant(pattern, symmetry));
    if (symmetry == LINRAIL_HERMITIAN)
        assert_stays_single(context, *pattern);
}

static void single_precision_factors_are_refined_to_full_accuracy(void **state) {
    const shape shapes[] = {SHAPE(square_mesh, 12), SHAPE(dense, 140)};
    check_variants(*state, shapes, LR_COUNT(shapes), check_mixed);
}

static void check_fragile(linrail_context *context, linrail_scalar scalar,
                          linrail_direct_method method) {
    solver s = mixed_solver(context, fragile_model(scalar, 40), method);
    assert_solves_every_operation(&s, 2);
    assert_int_equal(result_of(&s).factor_precision, LINRAIL_PRECISION_DOUBLE);
    assert_inertia(&s, method == LINRAIL_DIRECT_LU ? -1 : 0);
    assert_false(warns_of(&s, "singular"));

    replace_matrix(&s, dense_model(scalar, 40), (sparse_form){0});
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
    assert_int_equal(result_of(&s).factor_precision, LINRAIL_PRECISION_DOUBLE);
}

static void double_precision_takes_over_and_is_remembered(void **state) {
    for (linrail_direct_method method = 0; method <= LINRAIL_DIRECT_LU; method++) {
        begin_case("method %d", method);
        check_fragile(*state, LINRAIL_FLOAT64, method);
        check_fragile(*state, LINRAIL_COMPLEX128, method);
        end_case();
    }
}

/* Blocks whose small eigenvalues span five decades, and all round to 2^-23 in single precision. */
static model graded_blocks(linrail_scalar scalar, int32_t blocks) {
    model a = zero_model(scalar, LINRAIL_HERMITIAN, 2 * blocks);
    for (int32_t row = 0; row < a.order; row += 2) {
        double gap = exp2(-25 - 17.0 * row / a.order);
        put_entry(&a, row, row, 1 + 0x1p-24 + gap);
        put_entry(&a, row + 1, row + 1, 1 + 0x1p-24 + gap);
        put_entry(&a, row + 1, row, 1 + 0x1p-24 - gap);
    }
    return a;
}

/* Nothing tests the factors before the solve, which must keep b until it has a good x. */
static void a_solve_in_place_that_misses_the_bound_factors_again(void **state) {
    solver s =
        factored_solver(*state, graded_blocks(LINRAIL_FLOAT64, 300),
                        (linrail_direct_options){.skip_condition = 1,
                                                 .factor_precision = LINRAIL_PRECISION_SINGLE});
    assert_int_equal(result_of(&s).factor_precision, LINRAIL_PRECISION_SINGLE);
    block b = random_block(&s.a, 70);
    for (int32_t row = 0; row < b.rows; row++)
        for (int32_t column = 0; column < b.columns - 1; column++)
            block_column(&b, column)[row] = column + 1; /* only the last column is hard */
    linrail_dense view = dense_view(*state, &b, (dense_form){.memory = tested_memory()});
    assert_ok(*state, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view));
    block x = block_of(*state, &view);
    assert_at_most(backward_error(&s.a, LINRAIL_PLAIN, &b, &x), promised_error(x.scalar));
    assert_int_equal(result_of(&s).factor_precision, LINRAIL_PRECISION_DOUBLE);
}

/* Solves (S A S) y = S b, whose backward error is tiny for any y, and judges S y against A. */
static void assert_scaling_hides_nothing(linrail_context *context, model a,
                                         linrail_direct_options options) {
    const double *scales = random_scales(&a.seed, a.order, -60, 60);
    solver s = factored_solver(context, scaled_model(&a, scales, scales), options);
    block x = random_block(&a, 3);
    block b = product(&a, &x);
    block scaled_b = zero_block(a.scalar, b.rows, b.columns);
    for (int64_t place = 0; place < block_size(&b); place++)
        scaled_b.values[place] = b.values[place] * scales[place % a.order];
    block y = solve(&s, &scaled_b);
    for (int64_t place = 0; place < block_size(&y); place++)
        y.values[place] *= scales[place % a.order];
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &b, &y), 100 * promised_error(a.scalar));
}

static void check_hidden_errors(linrail_context *context, linrail_scalar scalar,
                                linrail_direct_options options) {
    assert_scaling_hides_nothing(context, trap_model(scalar, TRAPS, 2), options);
    options.factor_precision = LINRAIL_PRECISION_SINGLE;
    assert_scaling_hides_nothing(context, square_mesh_model(scalar, 12), options);
    options.method = LINRAIL_DIRECT_CHOLESKY;
    assert_scaling_hides_nothing(context, square_mesh_model(scalar, 12), options);
}

static void badly_scaled_systems_are_refined_too(void **state) {
    check_pivoted(*state, check_hidden_errors);
}

static void check_perturbed_determinant(linrail_context *context, linrail_scalar scalar,
                                        linrail_direct_options options) {
    options.pivoting = LINRAIL_PIVOTING_STATIC;
    for (int32_t depth = 2; depth <= 18; depth += 2) {
        solver s = factored_solver(context, trap_model(scalar, 40, depth), options);
        double found = result_of(&s).log_determinant;
        if (depth == 2 || !isnan(found))
            assert_at_most(fabs(found - facts_of(&s.a).log_determinant), 1e-2);
    }
}

static void a_determinant_that_perturbation_has_spoiled_is_withheld(void **state) {
    check_pivoted(*state, check_perturbed_determinant);
}

static void check_overflow(linrail_context *context, linrail_scalar scalar,
                           linrail_direct_options options) {
    model a = with_constants(dense_model(scalar, 3), 1e-200, 2e-200);
    solver s = factored_solver(context, a, options);
    block b = zero_block(scalar, a.order, 1);
    b.values[0] = 1e200;
    linrail_dense view = dense_view(context, &b, (dense_form){0});
    assert_status(context, linrail_direct_solve(s.plan, LINRAIL_PLAIN, &view, &view),
                  LINRAIL_INACCURATE);
    assert_solves(&s, 1);
    assert_int_equal(result_of(&s).pivoting, LINRAIL_PIVOTING_STATIC);
}

static void a_solution_that_overflows_leaves_the_plan_on_the_fast_path(void **state) {
    check_pivoted(*state, check_overflow);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(refinement_makes_up_for_harmless_perturbations),
        cmocka_unit_test(gmres_goes_on_where_refinement_stalls),
        cmocka_unit_test(the_safe_path_takes_over_and_is_remembered),
        cmocka_unit_test(single_precision_factors_are_refined_to_full_accuracy),
        cmocka_unit_test(double_precision_takes_over_and_is_remembered),
        cmocka_unit_test(a_solve_in_place_that_misses_the_bound_factors_again),
        cmocka_unit_test(badly_scaled_systems_are_refined_too),
        cmocka_unit_test(a_determinant_that_perturbation_has_spoiled_is_withheld),
        cmocka_unit_test(a_solution_that_overflows_leaves_the_plan_on_the_fast_path),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
