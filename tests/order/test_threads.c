/* Nothing depends on the thread count, on graphs large enough for several chunks. */
#include "graphs.h"
#include "orders.h"

static const int thread_counts[] = {2, 3, 16};

static linrail_context *context_with(int threads) {
    return new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = threads});
}

static void the_permutation_is_the_same(void **state) {
    model models[] = {shuffled(grid(180, 180, 1)), grid(26, 26, 26), power_law(20000),
                      shuffled(islands_model(LINRAIL_FLOAT64, 40)),
                      shuffled(dense_blocks(2000, 4, 2))};
    for (size_t kind = 0; kind < LR_COUNT(models); kind++) {
        linrail_sparse view = plain_view(*state, models[kind]);
        ordered serial = order_view(context_with(1), view, LINRAIL_ORDERING_ND);
        assert_is_counted(&models[kind], &serial);
        for (size_t index = 0; index < LR_COUNT(thread_counts); index++) {
            begin_case("graph %zu on %d threads", kind, thread_counts[index]);
            ordered found =
                order_view(context_with(thread_counts[index]), view, LINRAIL_ORDERING_ND);
            assert_memory_equal(found.permutation, serial.permutation, sizeof(int32_t) * view.rows);
            assert_memory_equal(&found.result, &serial.result, sizeof serial.result);
            end_case();
        }
    }
}

static block solve_on(int threads, model a, const block *b) {
    solver s = factored_solver(context_with(threads), a,
                               (linrail_direct_options){.ordering = LINRAIL_ORDERING_ND});
    return solve(&s, b);
}

static void the_solution_has_the_same_bits(void **state) {
    (void)state;
    model a = square_mesh_model(LINRAIL_FLOAT64, 180);
    block b = random_block(&a, 1);
    block serial = solve_on(1, a, &b);
    for (size_t index = 0; index < LR_COUNT(thread_counts); index++) {
        begin_case("%d threads", thread_counts[index]);
        block x = solve_on(thread_counts[index], a, &b);
        assert_same_bits(&x, &serial);
        end_case();
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(the_permutation_is_the_same),
        cmocka_unit_test(the_solution_has_the_same_bits),
    };
    return RUN_ON_CPU(tests);
}
