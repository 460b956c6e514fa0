/* The host's solve with inverted diagonal tiles, on the CPU's own Cholesky factors made to suit. */
#include "direct/plan.h"
#include "support/solver.h"

/* Column j of the inverse needs only the columns of L from j on. */
static void invert_in_place(double complex *l, int64_t stride, int32_t order) {
    for (int32_t column = 0; column < order; column++) {
        double complex *own = l + column * stride;
        own[column] = 1 / own[column];
        for (int32_t row = column + 1; row < order; row++)
            own[row] *= -own[column];
        for (int32_t pivot = column + 1; pivot < order; pivot++) {
            own[pivot] /= l[pivot * (stride + 1)];
            for (int32_t row = pivot + 1; row < order; row++)
                own[row] -= l[pivot * stride + row] * own[pivot];
        }
    }
}

static void invert_diagonal_tiles(const linrail_direct *plan, int32_t tile) {
    for (int64_t task = 0; task < plan->schedule.backward_count; task++) {
        const lr_front *front = &plan->tree.fronts[plan->schedule.backward_tasks[task].front];
        lr_span span = lr_tile_span(front, tile, plan->schedule.backward_tasks[task].row);
        double complex *panel = (double complex *)plan->factors.panels + front->panel;
        invert_in_place(panel + (int64_t)span.first * (front->stride + 1), front->stride,
                        span.count);
    }
}

static linrail_status substitute(linrail_direct *plan, const lr_front_solve *job) {
    lr_device *host = lr_cpu(plan->context);
    host->inverse_tile[plan->view.scalar]->solve(host, &plan->factors,
                                                 lr_plan_kernels(plan)->shape.tile, job);
    return LINRAIL_OK;
}

static void check(linrail_context *context, model a) {
    static lr_engine engine;
    solver s =
        factored_solver(context, a, (linrail_direct_options){.skip_check = 1, .skip_condition = 1});
    assert_true(s.plan->schedule.backward_count > 0);
    invert_diagonal_tiles(s.plan, lr_plan_kernels(s.plan)->shape.tile);
    engine = *s.plan->engine;
    engine.substitute = substitute;
    s.plan->engine = &engine;
    assert_solves_every_operation(&s, 1);
}

static void a_tree_of_subtrees_and_tiled_fronts(void **state) {
    check(*state, cubic_mesh_model(LINRAIL_COMPLEX128, 18));
}

static void a_front_of_several_groups_of_tiles(void **state) {
    check(*state, dense_model(LINRAIL_COMPLEX128, 2100));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_of_subtrees_and_tiled_fronts),
        cmocka_unit_test(a_front_of_several_groups_of_tiles),
    };
    return RUN_ON_CPU(tests);
}
