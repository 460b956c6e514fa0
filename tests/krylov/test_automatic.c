/* What `auto` must do under any cost model: stay on easy problems, and move on hard ones. */
#include "support/indefinite.h"
#include "support/iterative.h"

static const char *reason_of(const iterative *s) {
    return krylov_figure(s, "preconditioner_reason")->text;
}

static void check_easy(linrail_context *context, linrail_scalar scalar,
                       linrail_krylov_options options) {
    model a = with_constants(square_mesh_model(scalar, 40), 16, -1);
    iterative s = ready_iterative(context, a, options);
    block b = random_block(&a, 1);
    linrail_krylov_result result = converge(&s, &b).result;
    assert_in_range(result.preconditioner, LINRAIL_PRECONDITIONER_NONE,
                    LINRAIL_PRECONDITIONER_JACOBI);
    assert_int_equal(result.trial_iterations, 0);
    assert_contains(reason_of(&s), " ");
}

static void an_easy_problem_gets_no_set_up(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_easy);
}

static void check_uneven_diagonal(linrail_context *context, linrail_scalar scalar,
                                  linrail_krylov_options options) {
    model even = with_constants(square_mesh_model(scalar, 20), 16, -1);
    const double *scales = random_scales(&even.seed, even.order, 0, 3);
    model a = scaled_model(&even, scales, scales);
    int64_t jacobi =
        iterations_with(context, a, pairing(options.method, LINRAIL_PRECONDITIONER_JACOBI));
    assert_in_range(iterations_with(context, a, options), 1, jacobi);
}

static void an_uneven_diagonal_is_evened_out(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_uneven_diagonal);
}

/* Without a preconditioner, CG needs about as many iterations as the chain has rows. */
static iterative long_chain_plan(linrail_context *context, linrail_scalar scalar, int method) {
    model a = with_constants(tridiagonal_model(scalar, 10000), 2, -1);
    return ready_iterative(context, a, pairing(method, LINRAIL_PRECONDITIONER_AUTO));
}

static void check_hard(linrail_context *context, linrail_scalar scalar,
                       linrail_krylov_options options) {
    iterative s = long_chain_plan(context, scalar, options.method);
    block b = zero_block(scalar, s.a.order, 1);
    b.values[0] = 1;
    outcome first = converge(&s, &b);
    assert_true(first.result.preconditioner > LINRAIL_PRECONDITIONER_JACOBI);
    assert_in_range(first.result.iterations, 1, s.a.order / 5);
    assert_in_range(first.result.trial_iterations, 0, first.result.iterations - 1);
    assert_int_equal(first.result.history_length, first.result.iterations + 1);
    assert_contains(reason_of(&s), linrail_preconditioner_name(first.result.preconditioner));

    outcome second = converge(&s, &b);
    assert_int_equal(second.result.preconditioner, first.result.preconditioner);
    assert_int_equal(second.result.trial_iterations, 0);
    assert_same_bits(&second.x, &first.x);

    assert_ok(context, renew_values(&s, magnified_model(&s.a, 1)));
    assert_int_equal(krylov_result(&s).preconditioner, first.result.preconditioner);
    converge(&s, &b);
}

static void a_hard_problem_gets_a_stronger_preconditioner_which_stays(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_hard);
}

static void check_zero_diagonal(linrail_context *context, linrail_scalar scalar,
                                linrail_krylov_options options) {
    if (method_needs_hermitian(options.method))
        return;
    model mesh = square_mesh_model(scalar, 30);
    iterative s = ready_iterative(context, with_rows_shuffled(&mesh), options);
    block b = random_block(&s.a, 1);
    assert_int_equal(converge(&s, &b).result.preconditioner, LINRAIL_PRECONDITIONER_ILU0_MATCHED);
    assert_contains(reason_of(&s), "ilu0-matched");
}

static void shuffled_rows_lead_to_a_matching(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_zero_diagonal);
}

static void new_values_can_rule_out_the_preconditioner_in_use(void **state) {
    iterative s = long_chain_plan(*state, LINRAIL_FLOAT64, LINRAIL_KRYLOV_MINRES);
    block b = zero_block(s.a.scalar, s.a.order, 1);
    b.values[0] = 1;
    assert_true(converge(&s, &b).result.preconditioner > LINRAIL_PRECONDITIONER_JACOBI);
    assert_ok(*state, renew_values(&s, signed_variant(&s.a, LINRAIL_HERMITIAN)));
    converge(&s, &b);
}

static void a_short_limit_leaves_the_stronger_preconditioner_enough(void **state) {
    const int32_t sides[] = {20, 30, 200};
    for (size_t index = 0; index < LR_COUNT(sides); index++) {
        model a = with_constants(square_mesh_model(LINRAIL_FLOAT64, sides[index]), 4, -1);
        linrail_krylov_options options = {.struct_size = sizeof options, .max_iterations = 40};
        assert_in_range(iterations_with(*state, a, options), 1, 40);
    }
}

static void assert_solves_by(const iterative *s, linrail_krylov_method method) {
    block b = random_block(&s->a, 1);
    assert_ok(s->context, set_up_matrix(s));
    assert_int_equal(converge(s, &b).result.method, method);
    assert_string_equal(krylov_figure(s, "method")->text, linrail_krylov_method_name(method));
}

static void the_method_follows_the_values_of_each_set_up(void **state) {
    const sparse_form form = {.stored = BOTH_TRIANGLES};
    model definite = with_constants(square_mesh_model(LINRAIL_FLOAT64, 6), 5, -1);
    model negative = with_constants(square_mesh_model(LINRAIL_FLOAT64, 6), -5, -1);
    const struct {
        model a;
        linrail_krylov_method method;
    } turns[] = {{definite, LINRAIL_KRYLOV_CG},
                 {unsymmetric_variant(&definite), LINRAIL_KRYLOV_GMRES},
                 {negative, LINRAIL_KRYLOV_MINRES}};
    linrail_krylov_options options = pairing(LINRAIL_KRYLOV_AUTO, LINRAIL_PRECONDITIONER_AUTO);
    iterative s = new_iterative(*state, definite, form, options);
    assert_int_equal(krylov_result(&s).method, LINRAIL_KRYLOV_AUTO);
    for (size_t turn = 0; turn < LR_COUNT(turns); turn++) {
        s.a = turns[turn].a;
        s.view = sparse_view(*state, &s.a, form);
        assert_solves_by(&s, turns[turn].method);
    }
    options.preconditioner = LINRAIL_PRECONDITIONER_ILU0;
    s = new_iterative(*state, negative, form, options);
    assert_solves_by(&s, LINRAIL_KRYLOV_GMRES);
    options.preconditioner = LINRAIL_PRECONDITIONER_ILU0_MATCHED;
    s = new_iterative(*state, definite, form, options);
    assert_solves_by(&s, LINRAIL_KRYLOV_GMRES);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(an_easy_problem_gets_no_set_up),
        cmocka_unit_test(an_uneven_diagonal_is_evened_out),
        cmocka_unit_test(a_hard_problem_gets_a_stronger_preconditioner_which_stays),
        cmocka_unit_test(shuffled_rows_lead_to_a_matching),
        cmocka_unit_test(a_short_limit_leaves_the_stronger_preconditioner_enough),
        cmocka_unit_test(new_values_can_rule_out_the_preconditioner_in_use),
        cmocka_unit_test(the_method_follows_the_values_of_each_set_up),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
