/* Where an iteration starts, when it stops, and what it tells of the way between. */
#include <math.h>

#include "support/iterative.h"

static iterative mesh_plan(linrail_context *context, linrail_scalar scalar,
                           linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 15);
    return ready_iterative(context, hardest_variant(&mesh, options), options);
}

static void check_guess(linrail_context *context, linrail_scalar scalar,
                        linrail_krylov_options options) {
    options.use_initial_guess = 1;
    iterative s = mesh_plan(context, scalar, options);
    block truth = random_block(&s.a, 1);
    block b = product(&s.a, &truth);
    outcome exact = attempt(&s, &b, &truth);
    assert_outcome(&exact, LINRAIL_OK);
    assert_int_equal(exact.result.iterations, 0);
    assert_same_bits(&exact.x, &truth);

    block guess = zero_block(scalar, b.rows, 1);
    outcome cold = attempt(&s, &b, &guess);
    for (int32_t row = 0; row < b.rows; row++)
        guess.values[row] = truth.values[row] * (1 + 0x1p-12);
    outcome warm = attempt(&s, &b, &guess);
    assert_outcome(&warm, LINRAIL_OK);
    assert_at_most(spread(warm.result.history[0], 0x1p-12), 1.01);
    assert_in_range(warm.result.iterations, 1, cold.result.iterations - 1);

    linrail_dense both = dense_view(context, &b, (dense_form){.memory = tested_memory()});
    outcome in_place = attempt_views(&s, &both, &both);
    assert_outcome(&in_place, LINRAIL_OK);
}

static void a_good_guess_saves_iterations(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_JACOBI, check_guess);
    check_methods(*state, LINRAIL_PRECONDITIONER_IC0, check_guess);
}

/* The absolute tolerance is a thousandth of |b|, at a scale that the plan changes internally. */
static void check_tolerances(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    const double relative_tolerances[] = {0, 1e-5, 1e-1};
    for (size_t index = 0; index < LR_COUNT(relative_tolerances); index++) {
        model a = laplacian_model(scalar, 15);
        block unit = random_block(&a, 1);
        block b = magnified_block(&unit, 40);
        options.relative_tolerance = relative_tolerances[index];
        options.absolute_tolerance = 1e-3 * (double)column_norm(&b, 0);
        iterative s = ready_iterative(context, a, options);
        linrail_krylov_result result = converge(&s, &b).result;
        double looser = fmax(1e-3, options.relative_tolerance);
        assert_at_most(0.99 * looser, result.history[result.iterations - 1]);
        assert_int_equal(converge(&s, &unit).result.iterations, 0);
    }
}

static void the_looser_tolerance_stops_the_iteration_at_once(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_tolerances);
}

static void check_history(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    options.relative_tolerance = 10 * default_tolerance(scalar);
    options.restart = 7;
    iterative s = mesh_plan(context, scalar, options);
    block b = random_block(&s.a, 3);
    outcome found = converge(&s, &b);
    const double *history = found.result.history;
    assert_in_range(found.result.history_length, 2, found.result.iterations + 1);
    assert_at_most(spread(history[found.result.history_length - 1], found.residual), 1.1);
    b.columns = 1;
    found = converge(&s, &b);
    history = found.result.history;
    assert_int_equal(found.result.history_length, found.result.iterations + 1);
    assert_true(history[0] == 1);
    assert_at_most(spread(history[found.result.iterations], found.residual), 1.1);
    for (int64_t step = 0; step < found.result.iterations; step++) {
        assert_true(history[step] > 0);
        if (options.method == LINRAIL_KRYLOV_GMRES)
            assert_at_most(history[step + 1], 1.01 * history[step]);
    }
}

static void the_history_leads_from_one_to_the_true_residual(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_history);
    check_methods(*state, LINRAIL_PRECONDITIONER_JACOBI, check_history);
    check_methods(*state, LINRAIL_PRECONDITIONER_ILU0_COLOR, check_history);
}

/* On the chain (-1, 2, -1) with b = e_1, CG's residual after k < n steps is 1 / (k + 1), and the
 * least residual is 1 / sqrt(1^2 + ... + (k + 1)^2). */
static void a_long_history_follows_its_closed_form(void **state) {
    const int32_t order = 1300;
    for (int method = LINRAIL_KRYLOV_CG; method <= LINRAIL_KRYLOV_GMRES; method++) {
        linrail_krylov_options options = pairing(method, LINRAIL_PRECONDITIONER_NONE);
        options.max_iterations = method == LINRAIL_KRYLOV_GMRES ? 150 : order - 1;
        options.restart = 150;
        begin_pairing("chain", LINRAIL_FLOAT64, options);
        model a = with_constants(tridiagonal_model(LINRAIL_FLOAT64, order), 2, -1);
        iterative s = ready_iterative(*state, a, options);
        block b = zero_block(a.scalar, order, 1);
        b.values[0] = 1;
        linrail_krylov_result result = attempt(&s, &b, NULL).result;
        assert_int_equal(result.history_length, options.max_iterations + 1);
        double squares = 0;
        for (int64_t step = 0; step < result.history_length; step++) {
            double square = (double)((step + 1) * (step + 1));
            squares = method == LINRAIL_KRYLOV_CG ? square : squares + square;
            assert_at_most(spread(result.history[step], 1 / sqrt(squares)), 1 + 1e-6);
        }
        end_case();
    }
}

static void check_few_eigenvalues(linrail_context *context, linrail_scalar scalar,
                                  linrail_krylov_options options) {
    model a = diagonal_model(scalar, 500);
    for (int32_t row = 0; row < a.order; row++)
        put_entry(&a, row, row, 1 + row % 4);
    assert_int_equal(iterations_with(context, a, options), 4);
}

static void four_eigenvalues_take_four_iterations(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_few_eigenvalues);
}

static void a_longer_restart_takes_fewer_iterations(void **state) {
    const int32_t restarts[] = {1, 4, 70, 1000};
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        linrail_krylov_options options =
            pairing(LINRAIL_KRYLOV_GMRES, LINRAIL_PRECONDITIONER_JACOBI);
        int64_t counts[LR_COUNT(restarts)];
        for (size_t index = 0; index < LR_COUNT(restarts); index++) {
            options.restart = restarts[index];
            counts[index] = iterations_with(*state, convection_model(scalar, 12), options);
        }
        assert_in_range(counts[1], counts[2] + 1, counts[0] - 1);
        assert_int_equal(counts[3], counts[2]);
    }
}

/* GMRES makes no progress on a cyclic shift until its basis spans the whole space. */
static void a_restart_that_is_too_short_stagnates_and_says_so(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        model a = zero_model(scalar, LINRAIL_GENERAL, 20);
        for (int32_t row = 0; row < a.order; row++)
            put_entry(&a, row, (row + 1) % a.order, 1);
        block b = zero_block(scalar, a.order, 1);
        b.values[0] = 1;
        linrail_krylov_options options = pairing(LINRAIL_KRYLOV_GMRES, LINRAIL_PRECONDITIONER_NONE);
        iterative s = ready_iterative(*state, a, options);
        assert_int_equal(converge(&s, &b).result.iterations, a.order);
        options.restart = a.order - 1;
        s = ready_iterative(*state, a, options);
        outcome found = attempt(&s, &b, NULL);
        assert_outcome(&found, LINRAIL_NOT_CONVERGED);
        assert_contains(found.message, "restart");
        assert_in_range(found.result.iterations, 1, 10 * a.order);
    }
}

static double least_of_history(const linrail_krylov_result *result) {
    double least = INFINITY;
    for (int64_t step = 0; step < result->history_length; step++)
        least = -(double)worse(-least, -result->history[step]);
    return least;
}

/* On a slender truss the residuals of CG and BiCGStab go up and down. */
static void check_best_iterate(linrail_context *context, linrail_scalar scalar,
                               linrail_krylov_options options) {
    model a = truss_model(scalar, 4);
    block b = random_block(&a, 1);
    int rises = 0;
    for (options.max_iterations = 1; options.max_iterations < 36; options.max_iterations += 3) {
        iterative s = ready_iterative(context, a, options);
        outcome found = attempt(&s, &b, NULL);
        assert_outcome(&found, LINRAIL_NOT_CONVERGED);
        assert_contains(found.message, "allow more iterations");
        assert_int_equal(found.result.iterations, options.max_iterations);
        double least = least_of_history(&found.result);
        assert_at_most(spread(found.residual, least), 1.01);
        rises += found.result.history[options.max_iterations] > 1.05 * least;
    }
    assert_true(rises > 0 || options.method != LINRAIL_KRYLOV_CG);
}

static void an_unfinished_solve_returns_its_best_iterate(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_best_iterate);
    check_methods(*state, LINRAIL_PRECONDITIONER_JACOBI, check_best_iterate);
}

static void check_unfinished_column(linrail_context *context, linrail_scalar scalar,
                                    linrail_krylov_options options) {
    options.max_iterations = 2;
    iterative s = ready_iterative(context, diagonal_model(scalar, 50), options);
    block b = random_block(&s.a, 2);
    for (int32_t row = 1; row < b.rows; row++)
        block_column(&b, 1)[row] = 0;
    outcome found = attempt(&s, &b, NULL);
    assert_outcome(&found, LINRAIL_NOT_CONVERGED);
    assert_contains(found.message, "column 0");
    double complex residual = b.values[b.rows] - s.a.entries[0].value * found.x.values[b.rows];
    assert_at_most(cabs(residual), default_tolerance(scalar));
}

static void an_unfinished_column_leaves_the_next_to_be_solved(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_unfinished_column);
}

static void check_unreachable(linrail_context *context, linrail_scalar scalar,
                              linrail_krylov_options options) {
    options.relative_tolerance = 1e-30;
    iterative s = mesh_plan(context, scalar, options);
    block b = random_block(&s.a, 1);
    outcome found = attempt(&s, &b, NULL);
    assert_outcome(&found, LINRAIL_NOT_CONVERGED);
    assert_in_range(found.result.iterations, 1, 1500);
    assert_at_most(found.residual, 30 * lr_epsilon(scalar));
}

static void an_unreachable_tolerance_ends_soon_at_full_accuracy(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_unreachable);
    check_methods(*state, LINRAIL_PRECONDITIONER_ILU0, check_unreachable);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_good_guess_saves_iterations),
        cmocka_unit_test(the_looser_tolerance_stops_the_iteration_at_once),
        cmocka_unit_test(the_history_leads_from_one_to_the_true_residual),
        cmocka_unit_test(a_long_history_follows_its_closed_form),
        cmocka_unit_test(four_eigenvalues_take_four_iterations),
        cmocka_unit_test(a_longer_restart_takes_fewer_iterations),
        cmocka_unit_test(a_restart_that_is_too_short_stagnates_and_says_so),
        cmocka_unit_test(an_unfinished_solve_returns_its_best_iterate),
        cmocka_unit_test(an_unfinished_column_leaves_the_next_to_be_solved),
        cmocka_unit_test(an_unreachable_tolerance_ends_soon_at_full_accuracy),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
