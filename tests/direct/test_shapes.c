/* A quick tour of every type over small and large fronts, short enough for compute-sanitizer. */
#include "support/solver.h"

/* Refinement would hide a slightly wrong factor, so this plan goes without it. */
static void check_shape(linrail_context *context, model a) {
    solver bare =
        factored_solver(context, a, (linrail_direct_options){.skip_check = 1, .skip_condition = 1});
    assert_fill_is_counted(&bare);
    assert_solves(&bare, 1);
    assert_solves(&bare, 5);
}

static void dense_matrices_around_the_tile_sizes(void **state) {
    const shape shapes[] = {SHAPE(dense, 1),   SHAPE(dense, 2),  SHAPE(dense, 7),  SHAPE(dense, 8),
                            SHAPE(dense, 9),   SHAPE(dense, 63), SHAPE(dense, 64), SHAPE(dense, 65),
                            SHAPE(dense, 129), SHAPE(dense, 200)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_shape);
}

static void sparse_matrices(void **state) {
    const shape shapes[] = {SHAPE(square_mesh, 14), SHAPE(cubic_mesh, 7), SHAPE(arrow, 70),
                            SHAPE(tridiagonal, 40), SHAPE(clover, 90),    SHAPE(islands, 4)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_shape);
}

static void check_with_defaults(linrail_context *context, model a) {
    solver s = factored_solver(context, a, (linrail_direct_options){0});
    assert_agrees_with_lapack(&s);
    assert_solves(&s, 1);
    assert_solves(&s, 3);
}

static void refinement_and_the_condition_estimate(void **state) {
    const shape shapes[] = {SHAPE(dense, 70), SHAPE(square_mesh, 9)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_with_defaults);
}

/* Equal terms round the same way, so a plain sum along the full row drifts past the tolerance. */
static void a_long_row_of_equal_entries(void **state) {
    model a = arrow_model(LINRAIL_FLOAT64, 20000);
    block ones = zero_block(a.scalar, a.order, 1);
    for (int64_t entry = 0; entry < a.count; entry++)
        a.entries[entry].value = entry < a.order ? 1 : 0.1;
    a.entries[a.order - 1].value = 0.1 * a.order;
    for (int32_t row = 0; row < a.order; row++)
        ones.values[row] = 1;
    solver s = factored_solver(*state, a, (linrail_direct_options){0});
    block x = solve(&s, &ones);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &ones, &x), promised_error(a.scalar));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_matrices_around_the_tile_sizes),
        cmocka_unit_test(sparse_matrices),
        cmocka_unit_test(refinement_and_the_condition_estimate),
        cmocka_unit_test(a_long_row_of_equal_entries),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
