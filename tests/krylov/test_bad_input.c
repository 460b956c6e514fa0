/* Matrices, right-hand sides, options and calls that a Krylov plan refuses. */
#include <math.h>

#include "support/iterative.h"
#include "support/solver.h"

#define assert_fails(context, call, status, words)                                                 \
    do {                                                                                           \
        assert_status(context, call, status);                                                      \
        assert_contains(linrail_context_message(context), words);                                  \
    } while (0)
#define assert_refused(context, call, words)                                                       \
    assert_fails(context, call, LINRAIL_INVALID_INPUT, words)

static void assert_recovers(iterative *s, model good) {
    block b = random_block(&good, 1);
    outcome refused = attempt(s, &b, NULL);
    assert_outcome(&refused, LINRAIL_INVALID_INPUT);
    s->a = good;
    s->view = sparse_view(s->context, &good, s->form);
    assert_ok(s->context, set_up_matrix(s));
    converge(s, &b);
}

static void check_unsymmetric(linrail_context *context, linrail_scalar scalar,
                              linrail_krylov_options options) {
    model good = laplacian_model(scalar, 6);
    model a = written_out(&good);
    put_entry(&a, 20, 3, 0.5);
    iterative s = new_iterative(context, a, (sparse_form){.index_base = 1}, options);
    bool is_the_method = method_needs_hermitian(options.method);
    assert_refused(context, set_up_matrix(&s), is_the_method ? "GMRES" : "ilu0");
    if (is_the_method)
        assert_contains(linrail_context_message(context), "(21, 4)");
    assert_recovers(&s, good);
}

static void an_unsymmetric_matrix_is_refused_with_a_remedy(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_IC0, check_unsymmetric);
    check_methods(*state, LINRAIL_PRECONDITIONER_FSAI, check_unsymmetric);
}

static void complex_symmetric_is_not_hermitian(void **state) {
    model a = square_mesh_model(LINRAIL_COMPLEX128, 6);
    a.symmetry = LINRAIL_SYMMETRIC;
    iterative s =
        new_iterative(*state, a, (sparse_form){0}, usual_pairing(LINRAIL_PRECONDITIONER_AUTO));
    assert_refused(*state, set_up_matrix(&s), "Hermitian");
    iterations_with(*state, a, pairing(LINRAIL_KRYLOV_GMRES, LINRAIL_PRECONDITIONER_AUTO));
    a.symmetry = LINRAIL_HERMITIAN;
    a.entries[7].value += I;
    s = new_iterative(*state, a, s.form, s.options);
    assert_refused(*state, set_up_matrix(&s), "(7, 7)");
}

static void check_zero_diagonal(linrail_context *context, linrail_scalar scalar,
                                linrail_krylov_options options) {
    bool divides = options.preconditioner > LINRAIL_PRECONDITIONER_NONE &&
                   options.preconditioner != LINRAIL_PRECONDITIONER_ILU0_MATCHED;
    model a = laplacian_model(scalar, 5);
    put_entry(&a, 11, 11, 0);
    put_entry(&a, 17, 17, 0);
    for (int32_t base = 0; base <= 1; base++) {
        sparse_form form = {BOTH_TRIANGLES, .index_base = base,
                            .omits_zero_diagonal = base == (int32_t)scalar % 2};
        iterative s = new_iterative(context, a, form, options);
        if (!divides && options.method != LINRAIL_KRYLOV_CG) {
            assert_ok(context, set_up_matrix(&s));
            continue;
        }
        assert_fails(context, set_up_matrix(&s), LINRAIL_BREAKDOWN,
                     base ? "row 12 is zero or missing" : "row 11 is zero or missing");
        assert_recovers(&s, laplacian_model(scalar, 5));
    }
}

static void a_zero_or_missing_diagonal_entry_is_named_by_its_row(void **state) {
    check_pairings(*state, check_zero_diagonal);
}

static void check_bad_values(linrail_context *context, linrail_scalar scalar,
                             linrail_krylov_options options) {
    model good = laplacian_model(scalar, 6);
    iterative s = ready_iterative(context, good, options);
    block b = random_block(&good, 1);
    outcome before = converge(&s, &b);
    model bad = laplacian_model(scalar, 6);
    put_entry(&bad, 9, 9, -4);
    assert_fails(context, renew_values(&s, bad), LINRAIL_BREAKDOWN, "row 9 is negative");
    put_entry(&bad, 9, 9, NAN);
    assert_refused(context, renew_values(&s, bad), "row 9, column 9");
    put_entry(&bad, 9, 9, INFINITY);
    assert_refused(context, renew_values(&s, bad), "row 9, column 9");
    assert_int_equal(attempt(&s, &b, NULL).status, LINRAIL_INVALID_INPUT);
    assert_ok(context, renew_values(&s, good));
    outcome after = converge(&s, &b);
    assert_same_bits(&after.x, &before.x);
}

static void bad_values_are_named_and_good_ones_restore_the_plan(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_IC0_COLOR, check_bad_values);
}

static void cg_names_an_indefinite_matrix_at_once(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        for (int kind = 0; kind < LINRAIL_PRECONDITIONER_ILU0_MATCHED; kind++) {
            linrail_krylov_options options = pairing(LINRAIL_KRYLOV_CG, kind);
            begin_pairing("indefinite", scalar, options);
            model a = with_constants(square_mesh_model(scalar, 20), 3, -1);
            iterative s = ready_iterative(*state, a, options);
            block b = random_block(&a, 1);
            outcome found = attempt(&s, &b, NULL);
            assert_outcome(&found, LINRAIL_BREAKDOWN);
            assert_contains(found.message, kind <= LINRAIL_PRECONDITIONER_JACOBI
                                               ? "the matrix is indefinite"
                                               : "is indefinite");
            assert_in_range(found.result.iterations, 0, 10);
            end_case();
        }
    }
}

static void check_inconsistent(linrail_context *context, linrail_scalar scalar,
                               linrail_krylov_options options) {
    options.max_iterations = 200;
    model mesh = square_mesh_model(scalar, 6);
    iterative s = ready_iterative(context, graph_laplacian(&mesh, 0), options);
    block b = zero_block(scalar, mesh.order, 1);
    b.values[0] = 1;
    outcome found = attempt(&s, &b, NULL);
    assert_true(found.status == LINRAIL_NOT_CONVERGED || found.status == LINRAIL_BREAKDOWN);
    assert_at_most(found.residual, 1);
}

static void a_system_without_a_solution_is_never_a_success(void **state) {
    check_pairings(*state, check_inconsistent);
}

static void check_out_of_range(linrail_context *context, linrail_scalar scalar,
                               linrail_krylov_options options) {
    model a = square_mesh_model(scalar, 4);
    block unit = random_block(&a, 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        int exponent = sign * (lr_is_single(scalar) ? 90 : 700);
        iterative s = ready_iterative(context, magnified_model(&a, exponent), options);
        block b = magnified_block(&unit, -exponent);
        outcome found = attempt(&s, &b, NULL);
        assert_true(found.status == LINRAIL_NOT_CONVERGED || found.status == LINRAIL_BREAKDOWN);
    }
}

static void a_solution_out_of_range_is_never_a_success(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_AUTO, check_out_of_range);
}

static void a_matching_names_a_structurally_singular_matrix(void **state) {
    model a = zero_model(LINRAIL_FLOAT64, LINRAIL_GENERAL, 4);
    for (int32_t row = 0; row < a.order; row++)
        put_entry(&a, row, 0, 1);
    iterative s = new_iterative(*state, a, (sparse_form){0},
                                usual_pairing(LINRAIL_PRECONDITIONER_ILU0_MATCHED));
    assert_fails(*state, set_up_matrix(&s), LINRAIL_BREAKDOWN, "singular");
}

static void assert_x_is_untouched(const iterative *s, const linrail_dense *b, const block *x,
                                  const char *words) {
    linrail_dense x_view = dense_view(s->context, x, (dense_form){.memory = tested_memory()});
    assert_refused(s->context, linrail_krylov_solve(s->plan, b, &x_view), words);
    block afterwards = block_of(s->context, &x_view);
    assert_same_bits(&afterwards, x);
}

static void check_bad_sides(linrail_context *context, linrail_scalar scalar,
                            linrail_krylov_options options) {
    options.use_initial_guess = 1;
    iterative s = ready_iterative(context, square_mesh_model(scalar, 5), options);
    block good = random_block(&s.a, 3);
    dense_form form = {.memory = tested_memory()};
    linrail_dense good_view = dense_view(context, &good, form);
    for (int32_t column = 0; column <= 2; column += 2) {
        const char *place = column == 0 ? "row 7, column 0" : "row 7, column 2";
        block bad = random_block(&s.a, 3);
        block_column(&bad, column)[7] = column == 0 ? INFINITY : NAN;
        linrail_dense bad_view = dense_view(context, &bad, form);
        assert_x_is_untouched(&s, &bad_view, &good, place);
        assert_x_is_untouched(&s, &good_view, &bad, place);
        assert_x_is_untouched(&s, &good_view, &bad, "initial guess");
    }
    linrail_dense misfits[] = {good_view, good_view, good_view};
    misfits[0].rows--;
    misfits[1].columns--;
    misfits[2].scalar ^= 1;
    assert_x_is_untouched(&s, &misfits[0], &good, "24 rows");
    assert_x_is_untouched(&s, &misfits[1], &good, "2 columns");
    assert_x_is_untouched(&s, &misfits[2], &good, linrail_scalar_name(scalar));
    assert_x_is_untouched(&s, NULL, &good, "NULL");
    linrail_dense shifted = misfits[1];
    shifted.values = (char *)shifted.values + linrail_scalar_size(scalar);
    assert_refused(context, linrail_krylov_solve(s.plan, &misfits[1], &shifted), "overlaps");
}

static void invalid_sides_leave_x_untouched(void **state) {
    check_methods(*state, LINRAIL_PRECONDITIONER_JACOBI, check_bad_sides);
}

static int refuse(void *data, const linrail_dense *x, const linrail_dense *y, void *stream) {
    (void)data;
    (void)x;
    (void)y;
    (void)stream;
    return 1;
}

static void bad_options_are_named(void **state) {
    model a = diagonal_model(LINRAIL_FLOAT64, 2);
    linrail_context *other = new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU});
    linrail_direct *own = new_solver(*state, a, (sparse_form){0}, (linrail_direct_options){0}).plan;
    linrail_direct *foreign =
        new_solver(other, a, (sparse_form){0}, (linrail_direct_options){0}).plan;
    const struct {
        const char *words;
        linrail_krylov_options options;
    } cases[] = {
        {"method", {.method = METHOD_COUNT}},
        {"preconditioner", {.preconditioner = -1}},
        {"relative_tolerance", {.relative_tolerance = NAN}},
        {"relative_tolerance", {.relative_tolerance = -1}},
        {"relative_tolerance is 1; it must be below 1", {.relative_tolerance = 1}},
        {"absolute_tolerance", {.absolute_tolerance = INFINITY}},
        {"max_iterations", {.max_iterations = -1}},
        {"restart", {.restart = -1}},
        {"expected_columns", {.expected_columns = -1}},
        {"callback_memory", {.callback_memory = 2}},
        {"smoother", {.smoother = 2}},
        {"smoother_degree", {.smoother_degree = 1000}},
        {"block_size", {.block_size = 9}},
        {"GMRES",
         {.method = LINRAIL_KRYLOV_CG, .preconditioner = LINRAIL_PRECONDITIONER_ILU0_MATCHED}},
        {"exactly one", {.preconditioner = LINRAIL_PRECONDITIONER_CALLBACK}},
        {"exactly one", {.preconditioner = LINRAIL_PRECONDITIONER_DIRECT}},
        {"exactly one",
         {.preconditioner = LINRAIL_PRECONDITIONER_AMG, .apply_preconditioner = refuse}},
        {"exactly one", {.apply_preconditioner = refuse, .direct_preconditioner = own}},
        {"another context", {.direct_preconditioner = foreign}}};
    for (size_t index = 0; index < LR_COUNT(cases); index++) {
        linrail_krylov_options options = cases[index].options;
        linrail_krylov *plan = scratch(1, 1);
        assert_refused(*state, linrail_krylov_create(*state, &options, &plan), "struct_size");
        options.struct_size = sizeof options;
        assert_refused(*state, linrail_krylov_create(*state, &options, &plan), cases[index].words);
        assert_null(plan);
    }
}

static void assert_null_space_is_refused(linrail_context *context, model a, block vectors,
                                         const char *words) {
    linrail_dense view = dense_view(context, &vectors, (dense_form){0});
    linrail_krylov_options options = usual_pairing(LINRAIL_PRECONDITIONER_AMG);
    options.near_null_space = &view;
    iterative s = new_iterative(context, a, (sparse_form){0}, options);
    assert_refused(context, set_up_matrix(&s), "near_null_space");
    assert_contains(linrail_context_message(context), words);
}

static void multigrid_options_must_fit_the_matrix(void **state) {
    model a = laplacian_model(LINRAIL_FLOAT64, 5);
    assert_null_space_is_refused(*state, a, random_block(&a, 9), "columns");
    assert_null_space_is_refused(*state, a, zero_block(a.scalar, 24, 1), "24 rows");
    assert_null_space_is_refused(*state, a, zero_block(LINRAIL_FLOAT32, 25, 1), "float32");
    block vectors = random_block(&a, 2);
    block_column(&vectors, 1)[3] = NAN;
    assert_null_space_is_refused(*state, a, vectors, "row 3, column 1");
    linrail_krylov_options options = usual_pairing(LINRAIL_PRECONDITIONER_AMG);
    options.block_size = 2;
    iterative s = new_iterative(*state, a, (sparse_form){0}, options);
    assert_refused(*state, set_up_matrix(&s), "block size");
}

static void malformed_views_are_refused(void **state) {
    model a = laplacian_model(LINRAIL_FLOAT64, 5);
    iterative s =
        new_iterative(*state, a, (sparse_form){.stored = BOTH_TRIANGLES}, usual_pairing(0));
    const linrail_sparse good = s.view;
    const int32_t wild_values[] = {-1, 1000, INT32_MAX, INT32_MIN};
    for (size_t index = 0; index < 2 * LR_COUNT(wild_values); index++) {
        linrail_sparse bad = sparse_view(*state, &a, s.form);
        ((int32_t *)(index % 2 ? bad.offsets : bad.indices))[7] = wild_values[index / 2];
        assert_refused(*state, linrail_krylov_setup(s.plan, &bad), index % 2 ? "offset" : "ind");
    }
    linrail_sparse misfits[] = {good, good, good, good};
    const char *words[] = {"square", "offsets", "indices", "values"};
    misfits[0].columns++;
    misfits[1].offsets = NULL;
    misfits[2].indices = NULL;
    misfits[3].values = NULL;
    for (size_t index = 0; index < LR_COUNT(misfits); index++)
        assert_refused(*state, linrail_krylov_setup(s.plan, &misfits[index]), words[index]);
    assert_recovers(&s, a);
}

static void calls_out_of_order_are_refused(void **state) {
    model a = laplacian_model(LINRAIL_FLOAT64, 3);
    iterative s = new_iterative(*state, a, (sparse_form){0}, usual_pairing(0));
    block b = random_block(&a, 1);
    linrail_dense sides = dense_view(*state, &b, (dense_form){0});
    assert_x_is_untouched(&s, &sides, &b, "linrail_krylov_setup");
    assert_refused(*state, linrail_krylov_precondition(s.plan, &sides, &sides),
                   "linrail_krylov_setup");
    assert_refused(*state, renew_values(&s, a), "linrail_krylov_setup");
    assert_int_equal(krylov_result(&s).iterations, -1);
    assert_true(isnan(krylov_result(&s).relative_residual));
    assert_int_equal(krylov_figure(&s, "iterations")->kind, LINRAIL_FIGURE_NULL);
    assert_contains(linrail_context_message(*state), "linrail_krylov_setup");
    assert_refused(*state, linrail_krylov_setup_operator(s.plan, 9, a.scalar, NULL, NULL), "NULL");
    assert_refused(*state, linrail_krylov_setup_operator(s.plan, -1, a.scalar, refuse, NULL),
                   "rows");
    assert_ok(*state, linrail_krylov_setup_operator(s.plan, 9, a.scalar, refuse, NULL));
    assert_refused(*state, renew_values(&s, a), "linrail_krylov_setup");
    assert_ok(*state, set_up_matrix(&s));
    converge(&s, &b);
    s = new_iterative(*state, a, (sparse_form){0}, usual_pairing(LINRAIL_PRECONDITIONER_JACOBI));
    assert_refused(*state, linrail_krylov_setup_operator(s.plan, 9, a.scalar, refuse, NULL),
                   "entries");
}

static void null_handles_are_refused(void **state) {
    linrail_krylov *plan = NULL;
    const linrail_status statuses[] = {linrail_krylov_create(NULL, NULL, &plan),
                                       linrail_krylov_create(*state, NULL, NULL),
                                       linrail_krylov_setup(NULL, NULL),
                                       linrail_krylov_setup_operator(NULL, 1, 0, refuse, NULL),
                                       linrail_krylov_set_values(NULL, NULL, 0),
                                       linrail_krylov_solve(NULL, NULL, NULL),
                                       linrail_krylov_precondition(NULL, NULL, NULL),
                                       linrail_krylov_get_result(NULL, NULL),
                                       linrail_krylov_report(NULL, NULL),
                                       linrail_iterate(*state, NULL, NULL, NULL, NULL, NULL)};
    for (size_t call = 0; call < LR_COUNT(statuses); call++)
        assert_int_equal(statuses[call], LINRAIL_INVALID_INPUT);
    linrail_krylov_destroy(NULL);
    assert_null(linrail_krylov_method_name((linrail_krylov_method)METHOD_COUNT));
    assert_null(linrail_preconditioner_name(LINRAIL_PRECONDITIONER_DIRECT + 1));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unsymmetric_matrix_is_refused_with_a_remedy),
        cmocka_unit_test(complex_symmetric_is_not_hermitian),
        cmocka_unit_test(a_zero_or_missing_diagonal_entry_is_named_by_its_row),
        cmocka_unit_test(bad_values_are_named_and_good_ones_restore_the_plan),
        cmocka_unit_test(cg_names_an_indefinite_matrix_at_once),
        cmocka_unit_test(a_system_without_a_solution_is_never_a_success),
        cmocka_unit_test(a_solution_out_of_range_is_never_a_success),
        cmocka_unit_test(a_matching_names_a_structurally_singular_matrix),
        cmocka_unit_test(invalid_sides_leave_x_untouched),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(multigrid_options_must_fit_the_matrix),
        cmocka_unit_test(malformed_views_are_refused),
        cmocka_unit_test(calls_out_of_order_are_refused),
        cmocka_unit_test(null_handles_are_refused),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
