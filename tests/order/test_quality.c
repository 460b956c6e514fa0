/* The flops that the orderings lead to, and the choice that `auto` makes between them. */
#include "graphs.h"
#include "orders.h"

static double flops_of(linrail_context *context, model a, linrail_ordering ordering) {
    return order_view(context, plain_view(context, a), ordering).result.flops;
}

/* George's dissection of a square of side k takes 829 k^3 / 84 multiplications. */
static void squares_cost_less_than_by_straight_cuts(void **state) {
    double bound = 829.0 / 84 * pow(200, 3);
    assert_at_most(flops_of(*state, grid(200, 200, 1), LINRAIL_ORDERING_ND), bound);
    assert_at_most(flops_of(*state, shuffled(grid(200, 200, 1)), LINRAIL_ORDERING_ND), bound);
}

static void cubes_cost_half_as_much_as_by_minimum_degree(void **state) {
    model a = shuffled(grid(28, 28, 28));
    assert_at_most(flops_of(*state, a, LINRAIL_ORDERING_ND),
                   flops_of(*state, a, LINRAIL_ORDERING_AMD) / 2);
}

static void the_center_of_a_star_goes_last(void **state) {
    const int32_t size = 5000;
    assert_at_most(flops_of(*state, shuffled(tree(size, size, 0)), LINRAIL_ORDERING_ND), 4 * size);
}

static void rows_that_are_all_dense_are_still_dissected(void **state) {
    model a = dense_blocks(10, 130, 1);
    assert_at_most(flops_of(*state, shuffled(a), LINRAIL_ORDERING_AUTO),
                   2 * flops_of(*state, a, LINRAIL_ORDERING_NATURAL));
}

static void auto_takes_the_better_on_hard_graphs(void **state) {
    model models[] = {tree(5000, 5000, 0),     shuffled(tree(5000, 1, 0)),
                      tree(5000, 2, 0),        tree(5000, 600, 0),
                      power_law(4000),         tree(3000, 1, 3000),
                      hubs(4000, 10),          dense_blocks(1, 300, 0),
                      dense_blocks(50, 20, 0), shuffled(dense_blocks(200, 6, 1)),
                      lone_vertices(5000, 0),  shuffled(islands_model(LINRAIL_FLOAT64, 25)),
                      grid(4, 1, 2000),        shuffled(grid(16, 16, 16))};
    for (size_t kind = 0; kind < LR_COUNT(models); kind++) {
        begin_case("graph %zu", kind);
        linrail_sparse view = plain_view(*state, models[kind]);
        ordered dissected = order_view(*state, view, LINRAIL_ORDERING_ND);
        ordered by_degree = order_view(*state, view, LINRAIL_ORDERING_AMD);
        ordered chosen = order_view(*state, view, LINRAIL_ORDERING_AUTO);
        assert_is_counted(&models[kind], &dissected);
        assert_is_counted(&models[kind], &by_degree);
        assert_at_most(chosen.result.flops,
                       1.01 * fmin(dissected.result.flops, by_degree.result.flops));
        const ordered *named =
            chosen.result.ordering == LINRAIL_ORDERING_ND ? &dissected : &by_degree;
        assert_memory_equal(chosen.permutation, named->permutation, sizeof(int32_t) * view.rows);
        end_case();
    }
}

/* What was tried shows in the number of allocations: trying both takes more than either. */
static void assert_auto(model a, linrail_ordering expected, bool tries_both) {
    linrail_context *context = new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU});
    linrail_sparse view = plain_view(context, a);
    order_view(context, plain_view(context, lone_vertices(1, 0)), expected);
    int64_t before = context->host_memory.requests;
    order_view(context, view, expected);
    int64_t between = context->host_memory.requests;
    assert_int_equal(order_view(context, view, LINRAIL_ORDERING_AUTO).result.ordering, expected);
    assert_int_equal(context->host_memory.requests - between > between - before, tries_both);
}

static void auto_does_not_dissect_what_is_tiny_or_without_fill(void **state) {
    (void)state;
    assert_auto(grid(5, 5, 8), LINRAIL_ORDERING_AMD, false);
    assert_auto(tree(5000, 2, 0), LINRAIL_ORDERING_AMD, false);
}

static void auto_tries_minimum_degree_on_small_meshes_only(void **state) {
    (void)state;
    assert_auto(grid(16, 16, 16), LINRAIL_ORDERING_ND, true);
    assert_auto(grid(330, 330, 1), LINRAIL_ORDERING_ND, false);
    assert_auto(grid(43, 43, 43), LINRAIL_ORDERING_ND, false);
}

static void auto_tries_minimum_degree_on_large_rods_and_tangles(void **state) {
    (void)state;
    assert_auto(grid(10, 10, 800), LINRAIL_ORDERING_AMD, true);
    assert_auto(tree(170000, 2, 6000), LINRAIL_ORDERING_AMD, true);
}

static void auto_does_not_wait_for_minimum_degree_on_hubs(void **state) {
    (void)state;
    assert_auto(hubs(10000, 20), LINRAIL_ORDERING_ND, false);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_cost_less_than_by_straight_cuts),
        cmocka_unit_test(cubes_cost_half_as_much_as_by_minimum_degree),
        cmocka_unit_test(the_center_of_a_star_goes_last),
        cmocka_unit_test(rows_that_are_all_dense_are_still_dissected),
        cmocka_unit_test(auto_takes_the_better_on_hard_graphs),
        cmocka_unit_test(auto_does_not_dissect_what_is_tiny_or_without_fill),
        cmocka_unit_test(auto_tries_minimum_degree_on_small_meshes_only),
        cmocka_unit_test(auto_tries_minimum_degree_on_large_rods_and_tangles),
        cmocka_unit_test(auto_does_not_wait_for_minimum_degree_on_hubs),
    };
    return RUN_ON_CPU(tests);
}
