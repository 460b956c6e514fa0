/* Triangular solves against residuals in long double, and against closed forms. */
#include <math.h>

#include "support/trials.h"
#include "support/triangular.h"

static void check_every_operation(linrail_context *context, linrail_triangular *plan,
                                  const model *t, uint64_t *seed) {
    block b = random_block(t, 1 + random_below(seed, 3));
    for (int operation = 0; operation <= LINRAIL_CONJUGATE_TRANSPOSE; operation++) {
        dense_form from = random_dense_form(seed);
        block x = substituted(context, plan, operation, &b, from, random_dense_form(seed));
        assert_at_most(backward_error(t, operation, &b, &x), 30 * lr_epsilon(t->scalar));
    }
}

static void every_type_shape_view_and_operation(void **state) {
    uint64_t seed = 1;
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        const model shapes[] = {diagonal_model(scalar, 1),    tridiagonal_model(scalar, 300),
                                cubic_mesh_model(scalar, 12), arrow_model(scalar, 200),
                                dense_model(scalar, 20),      dense_model(scalar, 50),
                                dense_model(scalar, 150),     random_model(scalar, 3000, 9, 5)};
        for (size_t index = 0; index < 2 * LR_COUNT(shapes); index++) {
            begin_case("type %d, case %zu", scalar, index);
            sparse_form form = {.format = random_below(&seed, 2), .value_memory = tested_memory()};
            form.index_base = random_below(&seed, 2);
            form.has_duplicates = random_below(&seed, 2);
            form.is_shuffled = form.has_duplicates;
            linrail_triangular *plan = new_triangular(
                *state, (linrail_triangular_options){.asynchronous = index % 3 == 0});
            model t = triangle_of(&shapes[index / 2], index % 2);
            linrail_sparse view = sparse_view(*state, &t, form);
            assert_ok(*state, linrail_triangular_analyze(plan, &view));
            check_every_operation(*state, plan, &t, &seed);
            model other = redrawn(&shapes[index / 2]);
            t = triangle_of(&other, index % 2);
            view = sparse_view(*state, &t, form);
            assert_ok(*state, linrail_triangular_set_values(plan, view.values, view.value_memory));
            check_every_operation(*state, plan, &t, &seed);
            end_case();
        }
    }
}

static int64_t levels_of(linrail_triangular *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_triangular_report(plan, &report), LINRAIL_OK);
    assert_string_equal(report.figures[1]->name, "levels");
    linrail_triangular_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_triangular_get_result(plan, &result), LINRAIL_OK);
    assert_int_equal(result.levels, report.figures[1]->integer);
    return result.levels;
}

/* Ones below the diagonal, and entries above it that would join every row to the first. */
static void a_chosen_unit_triangle_ignores_the_rest(void **state) {
    model a = zero_model(LINRAIL_FLOAT64, LINRAIL_GENERAL, 6);
    put_entry(&a, 2, 1, 1);
    for (int32_t column = 1; column < a.order; column++)
        put_entry(&a, 0, column, 9);
    linrail_sparse view = sparse_view(*state, &a, (sparse_form){.index_base = 1});
    linrail_triangular *plan = new_triangular(*state, (linrail_triangular_options){0});
    assert_status(*state, linrail_triangular_analyze(plan, &view), LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(*state), "at (3, 2) and at (1, 2)");
    plan = new_triangular(*state, (linrail_triangular_options){.triangle = LINRAIL_TRIANGLE_LOWER,
                                                               .unit_diagonal = 1});
    assert_ok(*state, linrail_triangular_analyze(plan, &view));
    assert_int_equal(levels_of(plan), 2);
    block b = random_block(&a, 1);
    block x = substituted(*state, plan, LINRAIL_PLAIN, &b, (dense_form){0}, (dense_form){0});
    b.values[2] -= b.values[1];
    assert_same_bits(&x, &b);
}

static void bad_values_are_named_and_the_plan_recovers(void **state) {
    model a = square_mesh_model(LINRAIL_FLOAT64, 7);
    model t = triangle_of(&a, true);
    linrail_sparse good = sparse_view(*state, &t, (sparse_form){0});
    linrail_sparse bad = sparse_view(*state, &t, (sparse_form){0});
    block b = random_block(&t, 1);
    linrail_dense sides = dense_view(*state, &b, (dense_form){0});
    linrail_triangular *plan = new_triangular(*state, (linrail_triangular_options){0});
    overwrite_entry(&bad, 11, 11, 0);
    assert_status(*state, linrail_triangular_analyze(plan, &bad), LINRAIL_SINGULAR);
    assert_contains(linrail_context_message(*state), "row 11 ");
    assert_status(*state, linrail_triangular_solve(plan, LINRAIL_PLAIN, &sides, &sides),
                  LINRAIL_INVALID_INPUT);
    overwrite_entry(&bad, 11, 11, NAN);
    assert_status(*state, linrail_triangular_set_values(plan, bad.values, LINRAIL_MEMORY_HOST),
                  LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(*state), "row 11, column 11");
    assert_ok(*state, linrail_triangular_set_values(plan, good.values, LINRAIL_MEMORY_HOST));
    assert_int_equal(levels_of(plan), 2 * 7 - 1);
    int64_t requests = requests_so_far(*state);
    assert_ok(*state, linrail_triangular_solve(plan, LINRAIL_TRANSPOSE, &sides, &sides));
    assert_int_equal(requests_so_far(*state), requests);
}

static void a_missing_diagonal_entry_is_named_unless_the_diagonal_is_a_unit_one(void **state) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        model a = square_mesh_model(scalar, 7);
        model t = triangle_of(&a, scalar % 2);
        put_entry(&t, 30, 30, 0);
        sparse_form form = {.index_base = 1, .omits_zero_diagonal = true};
        linrail_sparse view = sparse_view(*state, &t, form);
        linrail_triangular *plan = new_triangular(*state, (linrail_triangular_options){0});
        assert_status(*state, linrail_triangular_analyze(plan, &view), LINRAIL_SINGULAR);
        assert_contains(linrail_context_message(*state), "row 31 is zero or missing");
        plan = new_triangular(*state, (linrail_triangular_options){.unit_diagonal = 1});
        assert_ok(*state, linrail_triangular_analyze(plan, &view));
        for (int32_t row = 0; row < t.order; row++)
            put_entry(&t, row, row, 1);
        check_every_operation(*state, plan, &t, &a.seed);
    }
}

static void every_allocation_can_fail(void **state) {
    linrail_context *context = *state;
    model a = square_mesh_model(LINRAIL_FLOAT32, 5);
    model t = triangle_of(&a, false);
    linrail_sparse view = sparse_view(context, &t, (sparse_form){0});
    linrail_triangular *plan = new_triangular(context, (linrail_triangular_options){0});
    lr_account *accounts[] = {&context->host_memory, tested_account(context)};
    for (size_t index = 0; index < LR_COUNT(accounts); index++) {
        lr_account *account = accounts[index];
        int64_t turn = 0;
        linrail_status status = LINRAIL_OUT_OF_MEMORY;
        while (status == LINRAIL_OUT_OF_MEMORY) {
            account->first_refused = account->requests + ++turn;
            account->last_refused = account->first_refused;
            status = linrail_triangular_analyze(plan, &view);
        }
        account->last_refused = 0;
        assert_ok(context, status);
        assert_true(turn > 2);
    }
}

static void one_call_solves_and_tells_the_triangle_and_levels(void **state) {
    model chain = tridiagonal_model(LINRAIL_COMPLEX128, 30);
    model t = triangle_of(&chain, false);
    block b = random_block(&t, 2);
    linrail_sparse view = sparse_view(*state, &t, (sparse_form){0});
    linrail_dense sides = dense_view(*state, &b, (dense_form){.memory = tested_memory()});
    linrail_triangular_options options = {sizeof options, .asynchronous = 1};
    linrail_triangular_result result = {0};
    assert_status(*state, linrail_trisolve(*state, NULL, &view, &sides, &sides, &result),
                  LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(*state), "struct_size");
    result.struct_size = sizeof result;
    assert_ok(*state, linrail_trisolve(*state, &options, &view, &sides, &sides, &result));
    block x = block_of(*state, &sides);
    assert_at_most(backward_error(&t, LINRAIL_PLAIN, &b, &x), 30 * lr_epsilon(t.scalar));
    assert_int_equal(result.triangle, LINRAIL_TRIANGLE_UPPER);
    assert_int_equal(result.levels, 30);
    assert_status(*state, linrail_trisolve(*state, NULL, NULL, &sides, &sides, &result),
                  LINRAIL_INVALID_INPUT);
    assert_int_equal(result.levels, -1);
    assert_int_equal(linrail_trisolve(NULL, NULL, &view, &sides, &sides, NULL),
                     LINRAIL_INVALID_INPUT);
    assert_int_equal(linrail_triangular_get_result(NULL, &result), LINRAIL_INVALID_INPUT);
    options.expected_columns = -1;
    assert_status(*state, linrail_trisolve(*state, &options, &view, &sides, &sides, NULL),
                  LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(*state), "expected_columns");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_shape_view_and_operation),
        cmocka_unit_test(a_chosen_unit_triangle_ignores_the_rest),
        cmocka_unit_test(bad_values_are_named_and_the_plan_recovers),
        cmocka_unit_test(a_missing_diagonal_entry_is_named_unless_the_diagonal_is_a_unit_one),
        cmocka_unit_test(every_allocation_can_fail),
        cmocka_unit_test(one_call_solves_and_tells_the_triangle_and_levels),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
