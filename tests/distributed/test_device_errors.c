/* The mock GPU of one rank fails at each of its synchronizations, and all ranks learn of it. */
#include "backend/device.h"
#include "distributed/spread.h"
#include "faults/mock.h"
#include "support/indefinite.h"

static linrail_status run_whole(const mpi_solver *s, const linrail_dense *b,
                                const linrail_dense *x) {
    LR_TRY(spread_analyze(s));
    LR_TRY(spread_factor(s));
    return linrail_mpi_direct_solve(s->plan, LINRAIL_PLAIN, b, x);
}

/* Returns whether the rank got as far as that synchronization. */
static bool meets_fault(group ranks, const model *a, int rank, mock_faults faults) {
    mock_controls *mock = require_mock();
    ranks.context = new_context((linrail_context_options){.device = tested_device(), .threads = 1});
    mpi_solver s =
        new_spread(&ranks, *a, EVEN_SPLIT, (sparse_form){0}, (linrail_direct_options){0});
    block b = random_block(a, 1);
    block part = own_rows(&s, &b);
    linrail_dense b_view = dense_view(ranks.context, &part, (dense_form){0});
    linrail_dense x_view = blank_view(ranks.context, &part, (dense_form){0});
    set_faults(mock, ranks.rank == rank ? faults : (mock_faults){0});
    linrail_status status = run_whole(&s, &b_view, &x_view);
    int was_met = mock->synchronizations >= faults.failing_synchronization;
    mock->faults = (mock_faults){0};
    MPI_Bcast(&was_met, 1, MPI_INT, rank, ranks.communicator);
    if (was_met)
        assert_all_fail(&ranks, status, LINRAIL_DEVICE_ERROR, MOCK_FAILURE);
    else
        assert_ok(ranks.context, status);
    if (was_met && faults.is_sticky) {
        assert_all_fail(&ranks, spread_analyze(&s), LINRAIL_DEVICE_UNAVAILABLE, LR_RESTART_ADVICE);
    } else {
        spread_analyze_and_factor(&s);
        assert_spread_solves(&s);
    }
    return was_met;
}

static void sweep(const group *ranks, const model *a, int rank, bool is_sticky) {
    mock_faults faults = {.is_sticky = is_sticky};
    for (bool was_met = true; was_met;) {
        faults.failing_synchronization++;
        begin_case("synchronization %d of rank %d", (int)faults.failing_synchronization, rank);
        was_met = meets_fault(*ranks, a, rank, faults);
        end_case();
    }
    assert_true(faults.failing_synchronization > 1);
}

static void a_passing_error_reaches_all_and_is_outlived(void **state) {
    group world = whole_world(*state);
    model a = square_mesh_model(LINRAIL_FLOAT64, 12);
    sweep(&world, &a, 0, false);
    sweep(&world, &a, world.size - 1, false);
}

static void a_sticky_error_asks_all_for_a_restart(void **state) {
    group world = whole_world(*state);
    model mesh = square_mesh_model(LINRAIL_FLOAT64, 12);
    model a = paired_variant(&mesh, LINRAIL_GENERAL);
    sweep(&world, &a, 0, true);
    sweep(&world, &a, world.size - 1, true);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_passing_error_reaches_all_and_is_outlived),
        cmocka_unit_test(a_sticky_error_asks_all_for_a_restart),
    };
    start_ranks();
    return stop_ranks(RUN_ON_GPU(tests));
}
