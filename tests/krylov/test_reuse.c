/* A plan that is used again allocates nothing, and gives the same bits at any thread count. */
#include "support/iterative.h"

/* The solve's outcome, given that the call asked for no memory. */
static outcome solve_without_allocating(const iterative *s, const block *b, dense_form form) {
    linrail_dense sides = dense_view(s->context, b, form);
    int64_t requests = requests_so_far(s->context);
    outcome found = attempt_views(s, &sides, &sides);
    assert_outcome(&found, LINRAIL_OK);
    assert_int_equal(requests_so_far(s->context), requests);
    return found;
}

static void assert_same_outcome(const outcome *one, const outcome *other) {
    assert_same_bits(&one->x, &other->x);
    assert_int_equal(one->result.history_length, other->result.history_length);
    assert_memory_equal(one->result.history, other->result.history,
                        (size_t)one->result.history_length * sizeof(double));
}

static void check_repeat(linrail_context *context, linrail_scalar scalar,
                         linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 14);
    iterative s = ready_iterative(context, hardest_variant(&mesh, options), options);
    block b = random_block(&s.a, 2);
    dense_form form = {scalar % 2, scalar / 2 ? tested_memory() : LINRAIL_MEMORY_HOST, 1};
    linrail_dense sides = dense_view(context, &b, form);
    outcome first = attempt_views(&s, &sides, &sides);
    block other = consistent_block(&s.a, 1);
    solve_without_allocating(&s, &other, form);
    outcome again = solve_without_allocating(&s, &b, form);
    assert_same_bits(&again.x, &first.x);
    if (first.result.trial_iterations == 0)
        assert_same_outcome(&again, &first);
}

static void a_repeated_solve_allocates_nothing_and_repeats_its_bits(void **state) {
    check_pairings(*state, check_repeat);
}

/* Aggregates depend on the values, so AMG gets a multiple of the matrix. */
static void check_new_values(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 20);
    bool is_multigrid = options.preconditioner == LINRAIL_PRECONDITIONER_AMG;
    model other = is_multigrid ? magnified_model(&mesh, 2) : redrawn(&mesh);
    sparse_form form = {.stored = scalar % 3, .has_duplicates = scalar == LINRAIL_FLOAT32};
    form.value_memory = options.method % 2 ? tested_memory() : LINRAIL_MEMORY_HOST;
    iterative used = new_iterative(context, hardest_variant(&mesh, options), form, options);
    iterative fresh = new_iterative(context, hardest_variant(&other, options), form, options);
    block b = random_block(&mesh, 1);
    assert_ok(context, set_up_matrix(&used));
    assert_ok(context, set_up_matrix(&fresh));
    converge(&used, &b);
    int64_t requests = requests_so_far(context);
    assert_ok(context, linrail_krylov_set_values(used.plan, fresh.view.values, form.value_memory));
    assert_int_equal(requests_so_far(context), requests);
    used.a = fresh.a;
    outcome renewed = solve_without_allocating(&used, &b, (dense_form){.memory = tested_memory()});
    outcome expected = converge(&fresh, &b);
    assert_same_outcome(&renewed, &expected);
}

static void new_values_allocate_nothing_and_equal_a_fresh_set_up(void **state) {
    for (int kind = LINRAIL_PRECONDITIONER_NONE; kind < BUILT_IN_COUNT; kind++)
        check_methods(*state, kind, check_new_values);
}

static void one_plan_takes_matrices_of_any_size_and_type(void **state) {
    for (int kind = 0; kind < BUILT_IN_COUNT; kind++) {
        linrail_krylov_options options = usual_pairing(kind);
        begin_case("%s", linrail_preconditioner_name(kind));
        iterative s = ready_iterative(*state, diagonal_model(LINRAIL_FLOAT64, 3), options);
        for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
            iterative fresh =
                ready_iterative(*state, square_mesh_model(scalar, scalar % 2 ? 5 : 18), options);
            assert_ok(*state, linrail_krylov_setup(s.plan, &fresh.view));
            s.a = fresh.a;
            block b = random_block(&s.a, 1);
            outcome found = converge(&s, &b);
            outcome expected = converge(&fresh, &b);
            assert_same_outcome(&found, &expected);
        }
        end_case();
    }
}

static outcome outcome_on(linrail_context *context, model a, linrail_krylov_options options) {
    iterative s = ready_iterative(context, a, options);
    block b = random_block(&a, 1);
    return attempt(&s, &b, NULL);
}

/* The matrix is large enough for the work to be shared. `auto` has the time to move. */
static void the_bits_are_the_same_at_1_2_and_5_threads(void **state) {
    (void)state;
    const int64_t threads[] = {1, 2, 5};
    linrail_context *contexts[LR_COUNT(threads)];
    for (size_t index = 0; index < LR_COUNT(threads); index++)
        contexts[index] = new_context(
            (linrail_context_options){.device = tested_device(), .threads = threads[index]});
    for (int kind = 0; kind < BUILT_IN_COUNT; kind++) {
        linrail_scalar scalar = (kind + kind / NAMED_METHODS) % LR_SCALAR_TYPES;
        linrail_krylov_options options = pairing(LINRAIL_KRYLOV_CG + kind % NAMED_METHODS, kind);
        options.method += is_valid_pairing(options) ? 0 : LINRAIL_KRYLOV_GMRES - LINRAIL_KRYLOV_CG;
        options.max_iterations = kind == LINRAIL_PRECONDITIONER_AUTO ? 200 : 6;
        begin_pairing("threads", scalar, options);
        model mesh = kind == LINRAIL_PRECONDITIONER_AUTO ? laplacian_model(scalar, 200)
                                                         : cubic_mesh_model(scalar, 35);
        outcome first = outcome_on(contexts[0], mesh, options);
        assert_true(first.result.iterations > 0);
        for (size_t index = 1; index < LR_COUNT(threads); index++) {
            outcome other = outcome_on(contexts[index], mesh, options);
            assert_same_outcome(&other, &first);
        }
        end_case();
    }
}

static void the_report_tells_what_the_result_does(void **state) {
    iterative s = ready_iterative(*state, laplacian_model(LINRAIL_FLOAT32, 10),
                                  pairing(LINRAIL_KRYLOV_MINRES, LINRAIL_PRECONDITIONER_IC0_COLOR));
    block b = random_block(&s.a, 1);
    linrail_krylov_result result = converge(&s, &b).result;
    assert_string_equal(krylov_figure(&s, "method")->text, "minres");
    assert_string_equal(krylov_figure(&s, "preconditioner")->text, "ic0-color");
    assert_int_equal(krylov_figure(&s, "iterations")->integer, result.iterations);
    assert_true(krylov_figure(&s, "relative_residual")->real == result.relative_residual);
    assert_int_equal(krylov_figure(&s, "operator_complexity")->kind, LINRAIL_FIGURE_NULL);
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(*state, linrail_krylov_report(s.plan, &report));
    assert_contains(report.device, testing_gpu() ? "cuda" : "cpu");
    assert_string_equal(report.precision, "single");
    assert_int_equal(report.stage_count, 2);
    assert_string_equal(report.stages[0]->name, "setup");
    assert_string_equal(report.stages[1]->name, "solve");
    assert_true(report.stages[1]->flops > (double)(result.iterations * s.a.count));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_solve_allocates_nothing_and_repeats_its_bits),
        cmocka_unit_test(new_values_allocate_nothing_and_equal_a_fresh_set_up),
        cmocka_unit_test(one_plan_takes_matrices_of_any_size_and_type),
        cmocka_unit_test(the_bits_are_the_same_at_1_2_and_5_threads),
        cmocka_unit_test(the_report_tells_what_the_result_does),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
