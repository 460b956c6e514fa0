/* Every method with every preconditioner, view and type, on ordinary and on degenerate systems. */
#include "support/indefinite.h"
#include "support/iterative.h"
#include "support/trials.h"

static void check_mesh(linrail_context *context, linrail_scalar scalar,
                       linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 19);
    iterative s = ready_iterative(context, hardest_variant(&mesh, options), options);
    block truth = random_block(&s.a, 2);
    block b = product(&s.a, &truth);
    outcome found = converge(&s, &b);
    assert_at_most(relative_distance(&found.x, &truth), 100 * default_tolerance(scalar));
    assert_in_range(found.result.iterations, 1, 200);
    assert_int_equal(found.result.method, options.method);
    if (options.preconditioner != LINRAIL_PRECONDITIONER_AUTO)
        assert_int_equal(found.result.preconditioner, options.preconditioner);
}

static void every_pairing_finds_a_known_solution(void **state) {
    check_pairings(*state, check_mesh);
}

static void check_gain(linrail_context *context, linrail_scalar scalar,
                       linrail_krylov_options options) {
    model a = square_mesh_model(scalar, 16);
    int64_t plain =
        iterations_with(context, a, pairing(options.method, LINRAIL_PRECONDITIONER_NONE));
    assert_in_range(iterations_with(context, a, options), 1, plain - 1);
}

static void every_preconditioner_saves_iterations(void **state) {
    for (int kind = LINRAIL_PRECONDITIONER_JACOBI; kind < BUILT_IN_COUNT; kind++)
        check_methods(*state, kind, check_gain);
}

static linrail_krylov_options random_pairing(uint64_t *seed) {
    linrail_krylov_options options;
    do {
        int method = LINRAIL_KRYLOV_CG + random_below(seed, NAMED_METHODS);
        options = pairing(method, random_below(seed, BUILT_IN_COUNT));
    } while (!is_valid_pairing(options));
    return options;
}

static void check_random_sides(const iterative *s, uint64_t *seed) {
    block b = consistent_block(&s->a, random_below(seed, 5));
    linrail_dense b_view = dense_view(s->context, &b, random_dense_form(seed));
    linrail_dense x_view =
        random_flag(seed) ? b_view : blank_view(s->context, &b, random_dense_form(seed));
    outcome found = attempt_views(s, &b_view, &x_view);
    assert_outcome(&found, LINRAIL_OK);
}

static void check_random_views(linrail_context *context, uint64_t *seed) {
    linrail_krylov_options options = random_pairing(seed);
    linrail_scalar scalar = random_below(seed, LR_SCALAR_TYPES);
    model pattern = random_model(scalar, 1 + random_below(seed, 250), 3, *seed);
    model other = redrawn(&pattern);
    bool stays_hermitian = random_flag(seed);
    model a = stays_hermitian ? pattern : hardest_variant(&pattern, options);
    iterative s = new_iterative(context, a, random_sparse_form(seed, &a), options);
    assert_ok(context, set_up_matrix(&s));
    check_random_sides(&s, seed);
    assert_ok(context,
              renew_values(&s, stays_hermitian ? other : hardest_variant(&other, options)));
    check_random_sides(&s, seed);
}

static void any_view_of_a_b_and_x_will_do(void **state) {
    run_trials(*state, 300, check_random_views);
}

static void check_empty(linrail_context *context, linrail_scalar scalar,
                        linrail_krylov_options options) {
    iterative s = ready_iterative(context, diagonal_model(scalar, 0), options);
    block b = zero_block(scalar, 0, 2);
    assert_int_equal(converge(&s, &b).result.iterations, 0);
    assert_ok(context, renew_values(&s, s.a));
    preconditioned(&s, &b);
}

static void an_empty_matrix_needs_no_iteration(void **state) {
    check_pairings(*state, check_empty);
}

static void check_diagonals(linrail_context *context, linrail_scalar scalar,
                            linrail_krylov_options options) {
    const int32_t orders[] = {1, 2, 300};
    for (size_t index = 0; index < LR_COUNT(orders); index++) {
        model diagonal = diagonal_model(scalar, orders[index]);
        iterative s = ready_iterative(context, hardest_variant(&diagonal, options), options);
        block b = random_block(&s.a, 1);
        outcome found = converge(&s, &b);
        bool is_exact = orders[index] == 1 || options.preconditioner > LINRAIL_PRECONDITIONER_NONE;
        assert_in_range(found.result.iterations, 1, is_exact ? 1 : 32);
        for (int32_t row = 0; row < b.rows; row++)
            b.values[row] /= s.a.entries[row].value;
        assert_at_most(relative_distance(&found.x, &b), 16 * default_tolerance(scalar));
    }
}

static void a_diagonal_matrix_gives_quotients(void **state) {
    check_pairings(*state, check_diagonals);
}

static void check_zero_side(linrail_context *context, linrail_scalar scalar,
                            linrail_krylov_options options) {
    options.use_initial_guess = 1;
    iterative s = ready_iterative(context, square_mesh_model(scalar, 5), options);
    block zero = zero_block(scalar, s.a.order, 1);
    block guess = random_block(&s.a, 1);
    outcome found = attempt(&s, &zero, &guess);
    assert_outcome(&found, LINRAIL_OK);
    assert_same_bits(&found.x, &zero);
    assert_int_equal(found.result.iterations, 0);
    assert_true(found.result.relative_residual == 0);
}

static void a_zero_right_hand_side_gives_zero_whatever_the_guess(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_zero_side);
}

static void check_columns(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    iterative s = ready_iterative(context, square_mesh_model(scalar, 9), options);
    block b = random_block(&s.a, 3);
    for (int32_t row = 0; row < b.rows; row++) {
        block_column(&b, 1)[row] = 0;
        block_column(&b, 2)[row] *= 0x1p-40;
    }
    outcome together = converge(&s, &b);
    int64_t most = 0;
    for (int32_t column = 0; column < b.columns; column++) {
        block own = {scalar, b.rows, 1, block_column(&b, column)};
        outcome alone = converge(&s, &own);
        own.values = block_column(&together.x, column);
        assert_same_bits(&alone.x, &own);
        most = lr_max(most, alone.result.iterations);
    }
    assert_int_equal(together.result.iterations, most);
}

static void columns_do_not_affect_one_another(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_FSAI, check_columns);
}

/* About 1e200 and 1e25. The solution stays within range. */
static void check_scalings(linrail_context *context, linrail_scalar scalar,
                           linrail_krylov_options options) {
    const int signs[][2] = {{1, 1}, {-1, -1}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    int exponent = lr_is_single(scalar) ? 83 : 664;
    model mesh = square_mesh_model(scalar, 7);
    model a = hardest_variant(&mesh, options);
    iterative s = ready_iterative(context, a, options);
    block b = random_block(&a, 1);
    int64_t unscaled = converge(&s, &b).result.iterations;
    for (size_t index = 0; index < LR_COUNT(signs); index++) {
        assert_ok(context, renew_values(&s, magnified_model(&a, signs[index][0] * exponent)));
        block scaled = magnified_block(&b, signs[index][1] * exponent);
        assert_in_range(converge(&s, &scaled).result.iterations, 1, unscaled + 3);
    }
}

static void extreme_scalings_cost_no_iterations(void **state) {
    check_pairings(*state, check_scalings);
}

static void check_indefinite(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    if (options.method == LINRAIL_KRYLOV_CG)
        return;
    model mesh = square_mesh_model(scalar, 12);
    iterative s = ready_iterative(context, signed_variant(&mesh, LINRAIL_HERMITIAN), options);
    block b = random_block(&s.a, 1);
    converge(&s, &b);
}

static void all_but_cg_solve_an_indefinite_system(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_JACOBI, check_indefinite);
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_indefinite);
}

static void check_one_call(linrail_context *context, linrail_scalar scalar,
                           linrail_krylov_options options) {
    iterative s = ready_iterative(context, square_mesh_model(scalar, 8), options);
    block b = random_block(&s.a, 2);
    outcome planned = converge(&s, &b);
    bool is_default = options.method == LINRAIL_KRYLOV_CG;
    linrail_krylov_result result = {.struct_size = sizeof result};
    linrail_dense sides = dense_view(context, &b, (dense_form){0});
    assert_ok(context, linrail_iterate(context, is_default ? NULL : &options, &s.view, &sides,
                                       &sides, &result));
    block x = block_of(context, &sides);
    assert_same_bits(&x, &planned.x);
    assert_int_equal(result.iterations, planned.result.iterations);
    assert_null(result.history);
    assert_int_equal(result.history_length, 0);
    options.max_iterations = 1;
    assert_status(context, linrail_iterate(context, &options, &s.view, &sides, &sides, NULL),
                  LINRAIL_NOT_CONVERGED);
    assert_contains(linrail_context_message(context), "in 1 iteration");
}

static void the_one_call_form_does_what_a_plan_does(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_one_call);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pairing_finds_a_known_solution),
        cmocka_unit_test(every_preconditioner_saves_iterations),
        cmocka_unit_test(any_view_of_a_b_and_x_will_do),
        cmocka_unit_test(an_empty_matrix_needs_no_iteration),
        cmocka_unit_test(a_diagonal_matrix_gives_quotients),
        cmocka_unit_test(a_zero_right_hand_side_gives_zero_whatever_the_guess),
        cmocka_unit_test(columns_do_not_affect_one_another),
        cmocka_unit_test(extreme_scalings_cost_no_iterations),
        cmocka_unit_test(all_but_cg_solve_an_indefinite_system),
        cmocka_unit_test(the_one_call_form_does_what_a_plan_does),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
