/* Fronts of many tiles, and trees that are very wide or very deep. */
#include "support/solver.h"

/* Large fronts are where the CPU's threads share work, so a second plan has other threads. */
static void check_ordered(linrail_context *context, model a, linrail_ordering ordering) {
    linrail_direct_options options = {.ordering = ordering, .skip_check = 1, .skip_condition = 1};
    solver s = factored_solver(context, a, options);
    assert_fill_is_counted(&s);
    assert_solves(&s, 1);
    block b = random_block(&a, 3);
    block x = solve(&s, &b);
    assert_at_most(backward_error(&a, LINRAIL_PLAIN, &b, &x), promised_error(a.scalar));
    if (!testing_gpu())
        context =
            new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = 5});
    solver other = factored_solver(context, a, options);
    block other_x = solve(&other, &b);
    assert_same_bits(&x, &other_x);
}

static void check_as_numbered(linrail_context *context, model a) {
    check_ordered(context, a, LINRAIL_ORDERING_NATURAL);
}

static void check_reordered(linrail_context *context, model a) {
    check_ordered(context, a, LINRAIL_ORDERING_AUTO);
}

static void fronts_of_many_tiles(void **state) {
    const shape shapes[] = {SHAPE(dense, 256), SHAPE(dense, 257), SHAPE(dense, 777),
                            SHAPE(clover, 360)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_as_numbered);
}

static void a_large_front_with_thousands_of_small_children(void **state) {
    const shape shapes[] = {SHAPE(burr, 4000)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_as_numbered);
}

static void long_chains_of_fronts(void **state) {
    const shape shapes[] = {SHAPE(tridiagonal, 5000), SHAPE(square_mesh, 70)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_as_numbered);
}

static void trees_with_fronts_of_every_size(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 20), SHAPE(square_mesh, 120), SHAPE(islands, 24)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_reordered);
}

/* More than a GPU grid holds in its second and third dimensions. */
static void more_than_65535_fronts_on_one_level(void **state) {
    const shape shapes[] = {SHAPE(diagonal, 70000)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_reordered);
}

static void check_many_columns(linrail_context *context, model a) {
    solver s = factored_solver(context, a, (linrail_direct_options){.skip_check = 1});
    assert_agrees_with_lapack(&s);
    assert_solves(&s, 70);
}

static void many_right_hand_sides_on_large_fronts(void **state) {
    const shape shapes[] = {SHAPE(clover, 100)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_many_columns);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(fronts_of_many_tiles),
        cmocka_unit_test(a_large_front_with_thousands_of_small_children),
        cmocka_unit_test(long_chains_of_fronts),
        cmocka_unit_test(trees_with_fronts_of_every_size),
        cmocka_unit_test(more_than_65535_fronts_on_one_level),
        cmocka_unit_test(many_right_hand_sides_on_large_fronts),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
