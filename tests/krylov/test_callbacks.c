/* Operators and preconditioners that the caller supplies. */
#include <math.h>

#include "support/iterative.h"
#include "support/solver.h"
#include "support/triangular.h"

/* A callback's data: it multiplies by `matrix`, and misbehaves on request. */
typedef struct multiplier {
    linrail_context *context;
    model matrix;
    linrail_memory memory;
    int calls;
    int refusing_call;
    int first_nan_call;
    bool varies;
} multiplier;

static int multiply(void *data, const linrail_dense *x, const linrail_dense *y, void *stream) {
    multiplier *m = data;
    assert_int_equal(x->memory, m->memory);
    assert_int_equal(y->memory, m->memory);
    assert_int_equal(x->columns, 1);
    assert_ptr_not_equal(x->values, y->values);
    assert_true(m->memory == LINRAIL_MEMORY_DEVICE || !stream);
    if (++m->calls == m->refusing_call)
        return 7;
    block given = block_of(m->context, x);
    block found = product(&m->matrix, &given);
    for (int32_t row = 0; row < found.rows && m->varies; row++)
        found.values[row] *= 1 + (row + m->calls) % 3 / 2.0;
    if (m->first_nan_call > 0 && m->calls >= m->first_nan_call)
        found.values[found.rows / 2] = NAN;
    int64_t bytes = y->rows * (int64_t)linrail_scalar_size(y->scalar);
    deposit(m->context, m->memory, y->values,
            dense_view(m->context, &found, (dense_form){0}).values, bytes);
    return 0;
}

static model inverse_diagonal(const model *a) {
    model inverse = zero_model(a->scalar, LINRAIL_GENERAL, a->order);
    for (int32_t row = 0; row < a->order; row++)
        put_entry(&inverse, row, row, 1 / a->entries[row].value);
    return inverse;
}

/* A plan on a small mesh, whose callbacks are the matrix and Jacobi. */
typedef struct supplied {
    iterative s;
    multiplier product;
    multiplier jacobi;
    block b;
} supplied;

static supplied *new_supplied(linrail_context *context, linrail_scalar scalar,
                              linrail_krylov_options options, bool is_operator) {
    supplied *own = SCRATCH(supplied, 1);
    model mesh = square_mesh_model(scalar, 9);
    model a = hardest_variant(&mesh, options);
    own->product = (multiplier){context, a, .memory = options.callback_memory};
    own->jacobi = (multiplier){context, inverse_diagonal(&a), .memory = options.callback_memory};
    if (options.preconditioner == LINRAIL_PRECONDITIONER_CALLBACK) {
        options.apply_preconditioner = multiply;
        options.preconditioner_data = &own->jacobi;
    }
    own->s = new_iterative(context, a, (sparse_form){0}, options);
    own->b = consistent_block(&a, 1);
    assert_ok(context, is_operator ? linrail_krylov_setup_operator(own->s.plan, a.order, scalar,
                                                                   multiply, &own->product)
                                   : set_up_matrix(&own->s));
    return own;
}

static void assert_agrees_with_built_in(const supplied *own, int kind) {
    iterative built_in =
        ready_iterative(own->s.context, own->s.a, pairing(own->s.options.method, kind));
    int64_t expected = converge(&built_in, &own->b).result.iterations;
    assert_in_range(converge(&own->s, &own->b).result.iterations, expected - 3, expected + 3);
}

static void check_agreement(linrail_context *context, linrail_scalar scalar,
                            linrail_krylov_options options) {
    bool has_jacobi = options.preconditioner == LINRAIL_PRECONDITIONER_CALLBACK;
    int kind = has_jacobi ? LINRAIL_PRECONDITIONER_JACOBI : LINRAIL_PRECONDITIONER_NONE;
    for (int memory = 0; memory <= (int)tested_memory(); memory++) {
        options.callback_memory = memory;
        assert_agrees_with_built_in(new_supplied(context, scalar, options, true), kind);
        if (has_jacobi)
            assert_agrees_with_built_in(new_supplied(context, scalar, options, false), kind);
    }
}

static void callbacks_in_either_memory_agree_with_what_is_built_in(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_agreement);
    check_methods(*state, LINRAIL_PRECONDITIONER_CALLBACK, check_agreement);
}

/* With the wrong basis, the recomputed residual would miss the history and force a restart. */
static void gmres_allows_the_preconditioner_to_vary(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        linrail_krylov_options options =
            pairing(LINRAIL_KRYLOV_GMRES, LINRAIL_PRECONDITIONER_CALLBACK);
        options.callback_memory = tested_memory();
        options.relative_tolerance = 10 * default_tolerance(scalar);
        supplied *own = new_supplied(*state, scalar, options, false);
        own->jacobi.varies = true;
        linrail_krylov_result result = converge(&own->s, &own->b).result;
        assert_int_equal(own->jacobi.calls, result.iterations);
        for (int64_t step = 0; step < result.iterations; step++)
            assert_at_most(result.history[step + 1], result.history[step]);
    }
}

static void check_refusal(linrail_context *context, linrail_scalar scalar,
                          linrail_krylov_options options) {
    options.callback_memory = (int32_t)(scalar % 2 ? tested_memory() : LINRAIL_MEMORY_HOST);
    supplied *own = new_supplied(context, scalar, options, true);
    outcome before = converge(&own->s, &own->b);
    multiplier *callbacks[] = {&own->product, &own->jacobi};
    for (int turn = 0; turn < 6; turn++) {
        multiplier *m = callbacks[turn % 2];
        m->refusing_call = m->calls + 1 + turn / 2;
        outcome found = attempt(&own->s, &own->b, NULL);
        assert_outcome(&found, LINRAIL_CANCELLED);
        assert_contains(found.message, "returned 7");
        assert_int_equal(m->calls, m->refusing_call);
    }
    outcome after = converge(&own->s, &own->b);
    assert_same_bits(&after.x, &before.x);
}

static void a_nonzero_return_cancels_and_leaves_the_plan_usable(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_CALLBACK, check_refusal);
}

static void check_nan(linrail_context *context, linrail_scalar scalar,
                      linrail_krylov_options options) {
    options.callback_memory = (int32_t)(scalar % 2 ? LINRAIL_MEMORY_HOST : tested_memory());
    supplied *own = new_supplied(context, scalar, options, true);
    outcome before = converge(&own->s, &own->b);
    multiplier *callbacks[] = {&own->product, &own->jacobi};
    for (int turn = 0; turn < 8; turn++) {
        multiplier *m = callbacks[turn % 2];
        m->first_nan_call = m->calls + 1 + turn / 2;
        outcome found = attempt(&own->s, &own->b, NULL);
        assert_outcome(&found, LINRAIL_BREAKDOWN);
        assert_contains(found.message, "NaN");
        assert_in_range(m->calls, m->first_nan_call, m->first_nan_call + 2);
        assert_at_most(found.residual, 1 + 1e-6);
        m->first_nan_call = 0;
    }
    outcome after = converge(&own->s, &own->b);
    assert_same_bits(&after.x, &before.x);
}

static void a_nan_is_a_breakdown_at_once_and_leaves_no_trace(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_CALLBACK, check_nan);
}

static void check_indefinite(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    supplied *own = new_supplied(context, scalar, options, false);
    for (int32_t row = 0; row < own->b.rows; row++)
        own->jacobi.matrix.entries[row].value *= row % 10 == 0 ? 1 : -1;
    outcome found = attempt(&own->s, &own->b, NULL);
    if (!method_needs_hermitian(options.method))
        return;
    assert_outcome(&found, LINRAIL_BREAKDOWN);
    assert_contains(found.message, "the preconditioner is indefinite");
    assert_in_range(found.result.iterations, 0, 1);
}

static void an_indefinite_preconditioner_is_named(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_CALLBACK, check_indefinite);
}

/* M = L L^H for A's lower triangle L, without waiting for the GPU. */
static int sweep_twice(void *plan, const linrail_dense *x, const linrail_dense *y, void *stream) {
    (void)stream;
    return linrail_triangular_solve(plan, LINRAIL_PLAIN, x, y) != LINRAIL_OK ||
           linrail_triangular_solve(plan, LINRAIL_CONJUGATE_TRANSPOSE, y, y) != LINRAIL_OK;
}

static void check_sweeps(linrail_context *context, linrail_scalar scalar,
                         linrail_krylov_options options) {
    model a = laplacian_model(scalar, 20);
    linrail_triangular *sweeps =
        new_triangular(context, (linrail_triangular_options){.triangle = LINRAIL_TRIANGLE_LOWER,
                                                             .asynchronous = 1});
    linrail_sparse whole = sparse_view(context, &a, (sparse_form){.stored = BOTH_TRIANGLES});
    assert_ok(context, linrail_triangular_analyze(sweeps, &whole));
    int64_t plain = iterations_with(context, a, options);
    options.apply_preconditioner = sweep_twice;
    options.preconditioner_data = sweeps;
    options.callback_memory = tested_memory();
    options.preconditioner = LINRAIL_PRECONDITIONER_AUTO;
    assert_in_range(iterations_with(context, a, options), 1, 2 * plain / 3);
    assert_ok(context, linrail_triangular_wait(sweeps));
}

static void a_callback_may_use_an_asynchronous_triangular_plan(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_NONE, check_sweeps);
}

static void check_direct(linrail_context *context, linrail_scalar scalar,
                         linrail_krylov_options options) {
    model mesh = square_mesh_model(scalar, 12);
    model a = hardest_variant(&mesh, options);
    solver exact = new_solver(context, a, (sparse_form){0}, (linrail_direct_options){0});
    options.direct_preconditioner = exact.plan;
    iterative s = ready_iterative(context, a, options);
    block b = random_block(&a, 1);
    outcome early = attempt(&s, &b, NULL);
    assert_outcome(&early, LINRAIL_INVALID_INPUT);
    assert_contains(early.message, "direct preconditioner");
    analyze_and_factor(&exact);
    linrail_krylov_result result = converge(&s, &b).result;
    assert_int_equal(result.iterations, 1);
    assert_int_equal(result.preconditioner, LINRAIL_PRECONDITIONER_DIRECT);

    /* A change of rank 2 leaves three distinct eigenvalues. */
    s.a.entries[3].value += 1;
    s.a.entries[90].value += 2;
    assert_ok(context, renew_values(&s, s.a));
    assert_in_range(converge(&s, &b).result.iterations, 2, 3);
}

static void a_direct_plan_serves_a_nearby_matrix(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_direct);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(callbacks_in_either_memory_agree_with_what_is_built_in),
        cmocka_unit_test(gmres_allows_the_preconditioner_to_vary),
        cmocka_unit_test(a_nonzero_return_cancels_and_leaves_the_plan_usable),
        cmocka_unit_test(a_nan_is_a_breakdown_at_once_and_leaves_no_trace),
        cmocka_unit_test(an_indefinite_preconditioner_is_named),
        cmocka_unit_test(a_callback_may_use_an_asynchronous_triangular_plan),
        cmocka_unit_test(a_direct_plan_serves_a_nearby_matrix),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
