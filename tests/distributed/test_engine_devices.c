/* How ranks that wish for different devices, or have different ones, come to use one kind. */
#include "distributed/spread.h"

static const linrail_context_options AUTOMATIC = {.device = LINRAIL_DEVICE_AUTO};

static group group_where(linrail_context_options last_rank, linrail_context_options others) {
    group world = whole_world(NULL);
    if (!testing_gpu())
        skip();
    world.context = new_context(world.rank == world.size - 1 ? last_rank : others);
    return world;
}

/* Values on rank 0's GPU make it choose that, however small the matrix is. */
static mpi_solver mesh_on(const group *ranks, linrail_memory memory) {
    sparse_form form = {.value_memory = ranks->rank == 0 ? memory : LINRAIL_MEMORY_HOST};
    return new_spread(ranks, cubic_mesh_model(LINRAIL_FLOAT64, 12), ALL_ON_ROOT, form,
                      (linrail_direct_options){0});
}

static void assert_all_solve_on(const mpi_solver *s, const char *device, const char *reason) {
    spread_analyze_and_factor(s);
    assert_spread_solves(s);
    assert_contains(spread_report(s).device_reason, reason);
    for (int rank = 0; rank < s->ranks.size; rank++) {
        linrail_mpi_rank_result part = {.struct_size = sizeof part};
        assert_int_equal(linrail_mpi_direct_get_rank_result(s->plan, rank, &part), LINRAIL_OK);
        assert_contains(part.device, device);
    }
}

static void all_follow_rank_0_to_the_gpu(void **state) {
    (void)state;
    group world = group_where(AUTOMATIC, AUTOMATIC);
    mpi_solver s = mesh_on(&world, LINRAIL_MEMORY_DEVICE);
    assert_all_solve_on(&s, "cuda", "the input lies on the GPU");
}

static void one_ranks_request_prevails_over_auto(void **state) {
    (void)state;
    group world = group_where((linrail_context_options){.device = LINRAIL_DEVICE_CPU}, AUTOMATIC);
    mpi_solver s = mesh_on(&world, LINRAIL_MEMORY_DEVICE);
    assert_all_solve_on(&s, "cpu", "asks for the CPU");
    world = group_where((linrail_context_options){.device = LINRAIL_DEVICE_CUDA}, AUTOMATIC);
    s = mesh_on(&world, LINRAIL_MEMORY_HOST);
    assert_all_solve_on(&s, "cuda", "requested by rank");
}

static void one_rank_without_a_gpu_or_room_takes_all_to_the_cpu(void **state) {
    (void)state;
    group world = group_where((linrail_context_options){.device_index = 1000}, AUTOMATIC);
    mpi_solver s = mesh_on(&world, LINRAIL_MEMORY_DEVICE);
    assert_all_solve_on(&s, "cpu", "has no usable GPU");
    world = group_where((linrail_context_options){.device_memory_limit = 20000}, AUTOMATIC);
    s = mesh_on(&world, LINRAIL_MEMORY_DEVICE);
    assert_all_solve_on(&s, "cpu", "of its GPU, and has room for");
}

static void requests_that_cannot_be_met_are_refused(void **state) {
    (void)state;
    const linrail_context_options cuda = {.device = LINRAIL_DEVICE_CUDA};
    group world = group_where((linrail_context_options){.device = LINRAIL_DEVICE_CPU}, cuda);
    mpi_solver s = mesh_on(&world, LINRAIL_MEMORY_HOST);
    assert_all_refuse(&world, spread_analyze(&s), "one kind of device");
    world = group_where((linrail_context_options){.device_index = 1000}, cuda);
    s = mesh_on(&world, LINRAIL_MEMORY_HOST);
    assert_all_fail(&world, spread_analyze(&s), LINRAIL_DEVICE_UNAVAILABLE, "has no usable GPU");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(all_follow_rank_0_to_the_gpu),
        cmocka_unit_test(one_ranks_request_prevails_over_auto),
        cmocka_unit_test(one_rank_without_a_gpu_or_room_takes_all_to_the_cpu),
        cmocka_unit_test(requests_that_cannot_be_met_are_refused),
    };
    start_ranks();
    return stop_ranks(RUN_ON_EACH_DEVICE(tests));
}
