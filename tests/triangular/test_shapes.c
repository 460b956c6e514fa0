/* Shapes, widths and values that take separate paths through the triangular kernels. */
#include <math.h>
#include <string.h>

#include "support/problems.h"
#include "support/trials.h"
#include "support/triangular.h"

static linrail_triangular *analyzed(linrail_context *context, const model *t,
                                    bool is_asynchronous) {
    linrail_triangular *plan =
        new_triangular(context, (linrail_triangular_options){.asynchronous = is_asynchronous});
    linrail_sparse view = sparse_view(context, t, (sparse_form){.value_memory = tested_memory()});
    assert_ok(context, linrail_triangular_analyze(plan, &view));
    return plan;
}

static block solved_in_tested_memory(linrail_context *context, linrail_triangular *plan,
                                     linrail_operation operation, const block *b) {
    dense_form form = {.memory = tested_memory()};
    return substituted(context, plan, operation, b, form, form);
}

/* A hub's large entries would hide the other rows' errors from a normwise measure. */
static void assert_recovers_the_solution(linrail_context *context, linrail_triangular *plan,
                                         const model *t, linrail_operation operation,
                                         int32_t columns) {
    model operated = magnified_model(t, 0);
    for (triplet *e = operated.entries; e < operated.entries + t->count && operation; e++)
        *e = (triplet){e->column, e->row,
                       operation == LINRAIL_TRANSPOSE ? e->value : conj(e->value)};
    block truth = random_block(t, columns);
    block b = product(&operated, &truth);
    block x = solved_in_tested_memory(context, plan, operation, &b);
    long double error = 0;
    for (int64_t position = 0; position < block_size(&x); position++)
        error = worse(error, cabs(x.values[position] - truth.values[position]));
    assert_at_most((double)error, 100 * lr_epsilon(t->scalar));
}

static void check_shape(linrail_context *context, model a) {
    model t = triangle_of(&a, a.scalar % 3 == 0);
    linrail_triangular *plan = analyzed(context, &t, a.scalar % 2);
    assert_recovers_the_solution(context, plan, &t, LINRAIL_PLAIN, 1);
    assert_recovers_the_solution(context, plan, &t, 1 + (a.scalar + a.order) % 2, 2);
}

static model shuffled_mesh_model(linrail_scalar scalar, int32_t side) {
    model a = square_mesh_model(scalar, side);
    return with_unknowns_shuffled(&a);
}

static void large_uneven_dense_and_deep_shapes(void **state) {
    const shape shapes[] = {SHAPE(square_mesh, 370), SHAPE(shuffled_mesh, 371),
                            SHAPE(uneven, 41001),    SHAPE(arrow, 9000),
                            SHAPE(hub, 91),          SHAPE(dense, 400),
                            SHAPE(burr, 2001),       SHAPE(tridiagonal, 20000),
                            SHAPE(hex27, 15)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_shape);
}

static void check_widths(linrail_context *context, model a) {
    const int32_t widths[] = {1, 2, 3, 4, 5, 8, 15, 16, 17, 32, 33, 40};
    model t = triangle_of(&a, a.scalar % 2);
    linrail_triangular *plan = analyzed(context, &t, a.scalar / 2);
    for (size_t index = 0; index < LR_COUNT(widths); index++) {
        linrail_operation operation = index % 3;
        block b = random_block(&t, widths[index]);
        dense_form from = random_dense_form(&t.seed);
        block x = substituted(context, plan, operation, &b, from, random_dense_form(&t.seed));
        assert_at_most(backward_error(&t, operation, &b, &x), 30 * lr_epsilon(t.scalar));
        block last = {t.scalar, t.order, 1, block_column(&b, b.columns - 1)};
        block alone = solved_in_tested_memory(context, plan, operation, &last);
        last.values = block_column(&x, b.columns - 1);
        assert_same_bits(&alone, &last);
    }
}

static void a_column_has_the_same_bits_among_1_to_40(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 8), SHAPE(hub, 20), SHAPE(dense, 70),
                            SHAPE(tridiagonal, 300)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_widths);
}

/* The rows of a lower triangle that depend on `first`. */
static const bool *rows_reached(const model *t, int32_t first) {
    bool *is_reached = SCRATCH(bool, t->order);
    is_reached[first] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (const triplet *e = t->entries; e < t->entries + t->count; e++) {
            has_grown |= is_reached[e->column] && !is_reached[e->row];
            is_reached[e->row] |= is_reached[e->column];
        }
    }
    return is_reached;
}

/* A NaN with every bit set is the one that the GPU reserves for "not yet solved". */
static void check_reserved_nan(linrail_context *context, model a) {
    model t = triangle_of(&a, true);
    linrail_triangular *plan = analyzed(context, &t, false);
    block b = random_block(&t, 2);
    block clean = solved_in_tested_memory(context, plan, LINRAIL_PLAIN, &b);
    const int32_t spoiled_rows[] = {0, t.order / 2 + 3};
    size_t size = linrail_scalar_size(t.scalar);
    for (size_t index = 0; index < LR_COUNT(spoiled_rows); index++) {
        linrail_dense sides = dense_view(context, &b, (dense_form){0});
        memset((char *)sides.values + (size_t)spoiled_rows[index] * size, 0xff, size);
        sides.memory = tested_memory();
        sides.values = place(context, sides.memory, sides.values, block_size(&b) * (int64_t)size);
        assert_ok(context, linrail_triangular_solve(plan, LINRAIL_PLAIN, &sides, &sides));
        block x = block_of(context, &sides);
        const bool *is_reached = rows_reached(&t, spoiled_rows[index]);
        for (int64_t at = 0; at < block_size(&x); at++) {
            bool is_spoiled = at < t.order && is_reached[at];
            assert_true(is_spoiled ? isnan(creal(x.values[at])) : x.values[at] == clean.values[at]);
        }
    }
}

static void a_nan_spreads_only_to_the_rows_that_need_it(void **state) {
    const shape shapes[] = {SHAPE(tridiagonal, 100), SHAPE(square_mesh, 50), SHAPE(arrow, 2000),
                            SHAPE(dense, 80)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_reserved_nan);
}

/* The squares of these diagonals are out of range. */
static void check_extreme_diagonals(linrail_context *context, model a) {
    model t = triangle_of(&a, true);
    for (int sign = -1; sign <= 1; sign += 2) {
        model scaled = magnified_model(&t, sign * (lr_is_single(t.scalar) ? 100 : 900));
        linrail_triangular *plan = analyzed(context, &scaled, false);
        for (int operation = 0; operation <= LINRAIL_CONJUGATE_TRANSPOSE; operation++)
            assert_recovers_the_solution(context, plan, &scaled, operation, 1);
    }
}

static void tiny_and_huge_diagonals(void **state) {
    const shape shapes[] = {SHAPE(square_mesh, 12), SHAPE(dense, 60)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_extreme_diagonals);
}

static linrail_stage solve_stage(linrail_triangular *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_triangular_report(plan, &report), LINRAIL_OK);
    assert_string_equal(report.stages[report.stage_count - 1]->name, "solve");
    return *report.stages[report.stage_count - 1];
}

/* Each solve reads what the one before it wrote. */
static block after_a_chain_of_solves(linrail_context *context, linrail_triangular *plan,
                                     const block *b) {
    linrail_dense sides = dense_view(context, b, (dense_form){.memory = tested_memory()});
    assert_ok(context, linrail_triangular_solve(plan, LINRAIL_PLAIN, &sides, &sides));
    int64_t requests = requests_so_far(context);
    for (int turn = 0; turn < 9; turn++)
        assert_ok(context, linrail_triangular_solve(plan, turn % 3, &sides, &sides));
    assert_ok(context, linrail_triangular_wait(plan));
    assert_int_equal(requests_so_far(context), requests);
    return block_of(context, &sides);
}

static void check_asynchronous(linrail_context *context, model a) {
    model t = triangle_of(&a, true);
    block b = random_block(&t, 2);
    linrail_triangular *waiting = analyzed(context, &t, false);
    linrail_triangular *queuing = analyzed(context, &t, true);
    assert_ok(context, linrail_triangular_wait(queuing));
    block expected = after_a_chain_of_solves(context, waiting, &b);
    block found = after_a_chain_of_solves(context, queuing, &b);
    assert_same_bits(&found, &expected);
    linrail_stage stage = solve_stage(queuing);
    assert_true(stage.seconds > 0 && isfinite(stage.seconds));
    assert_true(stage.flops > 0 && stage.flops == solve_stage(waiting).flops);
    assert_int_equal(stage.bytes_to_device + stage.bytes_to_host, 0);
}

static void asynchronous_solves_keep_their_order_and_are_timed(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 20)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_asynchronous);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(large_uneven_dense_and_deep_shapes),
        cmocka_unit_test(a_column_has_the_same_bits_among_1_to_40),
        cmocka_unit_test(a_nan_spreads_only_to_the_rows_that_need_it),
        cmocka_unit_test(tiny_and_huge_diagonals),
        cmocka_unit_test(asynchronous_solves_keep_their_order_and_are_timed),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
