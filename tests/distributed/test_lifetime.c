/* Contexts for ranks, and calls outside the life of MPI or on the wrong communicator. */
#include <sys/sysinfo.h>

#include "base/machine.h"
#include "distributed/spread.h"

static void destroy_context(void *context) {
    linrail_context_destroy(context);
}

static void assert_refuses(linrail_context *context, MPI_Comm communicator, const char *words) {
    linrail_mpi_direct *plan = NULL;
    assert_invalid(context, linrail_mpi_direct_create(context, communicator, NULL, &plan), words);
    assert_null(plan);
    linrail_context *failed = NULL;
    linrail_status status = linrail_mpi_context_create(communicator, NULL, &failed);
    defer(destroy_context, failed);
    assert_invalid(failed, status, words);
}

static void calls_before_mpi_init_are_refused(void **state) {
    assert_refuses(*state, MPI_COMM_WORLD, "call MPI_Init first");
}

static void null_and_intercommunicators_are_refused(void **state) {
    assert_refuses(*state, MPI_COMM_NULL, "MPI_COMM_NULL");
    group world = whole_world(*state);
    if (world.size == 1)
        return;
    MPI_Comm side = MPI_COMM_NULL;
    MPI_Comm bridge = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank == 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world.rank == 0, 0, &bridge);
    assert_refuses(*state, bridge, "intercommunicator");
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}

static group with_own_context(linrail_context_options options, linrail_status *status) {
    group world = whole_world(NULL);
    options.struct_size = sizeof options;
    *status = linrail_mpi_context_create(MPI_COMM_WORLD, &options, &world.context);
    defer(destroy_context, world.context);
    return world;
}

static void ranks_share_the_machine(void **state) {
    (void)state;
    linrail_status status = LINRAIL_OK;
    group world = with_own_context(
        (linrail_context_options){.device = tested_device(), .device_index = 5}, &status);
    const linrail_context *context = world.context;
    assert_ok(context, status);
    assert_int_equal(context->options.device, tested_device());
    assert_int_equal(context->options.device_index, -1 - (5 + world.rank));
    assert_in_range(context->options.threads, 1, lr_max(1, get_nprocs() / world.size));
    assert_in_range(context->host_memory.limit, 1, lr_machine_memory() / world.size);
    mpi_solver s = new_spread(&world, cubic_mesh_model(LINRAIL_FLOAT64, 8), EVEN_SPLIT,
                              (sparse_form){0}, (linrail_direct_options){0});
    spread_analyze_and_factor(&s);
    assert_spread_solves(&s);

    world =
        with_own_context((linrail_context_options){.threads = 3, .memory_limit = 12345}, &status);
    assert_ok(world.context, status);
    assert_int_equal(world.context->options.threads, 3);
    assert_int_equal(world.context->host_memory.limit, 12345);
}

static void one_ranks_bad_options_fail_all_contexts(void **state) {
    group world = whole_world(*state);
    linrail_status status = LINRAIL_OK;
    bool is_last = world.rank == world.size - 1;
    world = with_own_context((linrail_context_options){.threads = is_last ? -1 : 1}, &status);
    assert_all_refuse(&world, status, "options.threads is -1");
}

static void a_plan_outlives_mpi_only_to_be_destroyed(void **state) {
    group world = whole_world(*state);
    mpi_solver s = new_spread(&world, cubic_mesh_model(LINRAIL_FLOAT64, 8), EVEN_SPLIT,
                              (sparse_form){0}, (linrail_direct_options){0});
    spread_analyze_and_factor(&s);
    stop_ranks(0);
    assert_invalid(world.context, spread_analyze(&s), "before MPI_Finalize");
    assert_invalid(world.context, spread_factor(&s), "before MPI_Finalize");
    assert_refuses(world.context, MPI_COMM_WORLD, "before MPI_Finalize");
    assert_int_equal(spread_result(&s).method, LINRAIL_DIRECT_CHOLESKY);
}

int main(void) {
    struct CMUnitTest before[] = {cmocka_unit_test(calls_before_mpi_init_are_refused)};
    struct CMUnitTest during[] = {
        cmocka_unit_test(null_and_intercommunicators_are_refused),
        cmocka_unit_test(ranks_share_the_machine),
        cmocka_unit_test(one_ranks_bad_options_fail_all_contexts),
    };
    struct CMUnitTest after[] = {cmocka_unit_test(a_plan_outlives_mpi_only_to_be_destroyed)};
    int exit_code = RUN_ON_CPU(before);
    start_ranks();
    exit_code |= RUN_ON_EACH_DEVICE(during);
    return exit_code | RUN_ON_CPU(after);
}
