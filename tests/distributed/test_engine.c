/* The distributed factors against a plain plan's, on two to five ranks. Nothing is refined, since
 * that could hide a fault. */
#include "backend/devices.h"
#include "backend/direct_kernels.h"
#include "distributed/mail.h"
#include "distributed/spread.h"
#include "support/pivoted.h"

static const linrail_direct_options UNCHECKED = {.skip_check = 1, .skip_condition = 1};

/* On the CPU every pivot has the same bits as in the plain plan. */
static void assert_same_figures(const mpi_solver *s, linrail_direct_options options) {
    linrail_direct_result spread = spread_result(s);
    if (s->ranks.rank != s->ranks.size - 1)
        return;
    solver plain = factored_solver(s->ranks.context, s->a, options);
    linrail_direct_result expected = result_of(&plain);
    bool is_single = expected.factor_precision == LINRAIL_PRECISION_SINGLE;
    double tolerance = testing_gpu() * (is_single ? 1e-6 : 1e-14) * s->a.order;
    assert_int_equal(spread.method, expected.method);
    assert_int_not_equal(spread.pivoting, LINRAIL_PIVOTING_DELAYED);
    assert_int_equal(spread.factor_precision, expected.factor_precision);
    assert_int_equal(spread.perturbed_pivots, expected.perturbed_pivots);
    assert_int_equal(spread.negative_eigenvalues, expected.negative_eigenvalues);
    assert_at_most(fabs(spread.log_determinant - expected.log_determinant), tolerance);
    for (int part = 0; part < 2; part++)
        assert_at_most(fabs(spread.determinant_sign[part] - expected.determinant_sign[part]),
                       tolerance);
}

static mpi_solver checked_spread(const group *ranks, model a, linrail_direct_options options) {
    mpi_solver s = new_spread(ranks, a, EVEN_SPLIT, (sparse_form){0}, options);
    assert_ok(ranks->context, linrail_mpi_direct_analyze(s.plan, &s.view, s.first_row));
    assert_ok(ranks->context, spread_factor(&s));
    assert_same_figures(&s, options);
    if (a.order == 0)
        return s;
    assert_spread_solves(&s);
    block b = random_block(&a, 2);
    spread_solve(&s, LINRAIL_CONJUGATE_TRANSPOSE, &b, (dense_form){0});
    return s;
}

/* Each size of group takes one type. */
static void check_trees(const group *ranks) {
    const shape shapes[] = {SHAPE(diagonal, 0),      SHAPE(diagonal, 1), SHAPE(diagonal, 700),
                            SHAPE(tridiagonal, 900), SHAPE(arrow, 100),  SHAPE(arrow, 900),
                            SHAPE(islands, 12),      SHAPE(burr, 200),   SHAPE(square_mesh, 24)};
    linrail_direct_options options = UNCHECKED;
    options.ordering = LINRAIL_ORDERING_NATURAL;
    for (const shape *own = shapes; own < shapes + LR_COUNT(shapes); own++) {
        begin_case("%s of %d on %d ranks", own->name, own->size, ranks->size);
        model a = own->build((linrail_scalar)(ranks->size % LR_SCALAR_TYPES), own->size);
        checked_spread(ranks, a, options);
        checked_spread(ranks, signed_variant(&a, LINRAIL_GENERAL), options);
        end_case();
    }
}

static void awkward_trees(void **state) {
    check_groups_of_several(*state, check_trees);
}

static void check_random(const group *ranks) {
    for (int32_t seed = 0; seed < 6; seed++) {
        begin_case("seed %d on %d ranks", seed, ranks->size);
        model a = random_model((linrail_scalar)(seed % LR_SCALAR_TYPES), 150 + 60 * seed,
                               1 + seed % 3, 10 * (uint64_t)ranks->size + (uint64_t)seed);
        if (seed % 3 > 0)
            a = paired_variant(&a, seed % 3 == 1 ? LINRAIL_HERMITIAN : LINRAIL_GENERAL);
        checked_spread(ranks, seed % 3 == 2 ? with_rows_shuffled(&a) : a, UNCHECKED);
        end_case();
    }
}

static void random_trees(void **state) {
    check_groups_of_several(*state, check_random);
}

/* A sparse matrix with three levels of large fronts. In the natural order, each group of `size`
 * rows fills in from its first column, and updates most of its parent's rows. */
static model tower_model(linrail_scalar scalar, int32_t size) {
    const int32_t parents[] = {2, 2, 5, 4, 5, -1};
    model a = zero_model(scalar, LINRAIL_HERMITIAN, (int32_t)LR_COUNT(parents) * size);
    for (int32_t clique = 0; clique < (int32_t)LR_COUNT(parents); clique++) {
        int32_t first = clique * size;
        for (int32_t row = 1; row < size; row++) {
            put_entry(&a, first + row, first, 1);
            if (parents[clique] >= 0 && row % 16 != clique)
                put_entry(&a, parents[clique] * size + row, first, 1);
        }
        if (parents[clique] >= 0)
            put_entry(&a, parents[clique] * size, first, 1);
    }
    return redrawn(&a);
}

/* Each size of group takes one type, through every kind of factorization. */
static void check_large_fronts(const group *ranks) {
    linrail_scalar scalar = (linrail_scalar)(ranks->size % LR_SCALAR_TYPES);
    const linrail_symmetry symmetries[] = {LINRAIL_HERMITIAN, LINRAIL_GENERAL, LINRAIL_SYMMETRIC};
    linrail_direct_options options = UNCHECKED;
    options.ordering = LINRAIL_ORDERING_NATURAL;
    model a = tower_model(scalar, lr_is_complex(scalar) ? 290 : 570);
    checked_spread(ranks, a, options);
    for (int kind = 0; kind < (lr_is_complex(scalar) ? 3 : 2); kind++) {
        begin_case("symmetry %d on %d ranks", symmetries[kind], ranks->size);
        options.method = pivoted_method(symmetries[kind]);
        options.want_inertia = kind == 0;
        checked_spread(ranks, signed_variant(&a, symmetries[kind]), options);
        end_case();
    }
}

static void fronts_of_several_bands(void **state) {
    check_groups_of_several(*state, check_large_fronts);
}

/* More bands of pivots than a rank has slots to receive them in. */
static void a_long_front_repeats_its_bits_on_any_threads(void **state) {
    model a = zero_model(LINRAIL_FLOAT32, LINRAIL_HERMITIAN, 2700);
    for (int32_t row = 1; row < a.order; row++)
        put_entry(&a, row, 0, 1);
    a = redrawn(&a);
    block b = random_block(&a, 1);
    block x[2];
    linrail_direct_options options = UNCHECKED;
    options.ordering = LINRAIL_ORDERING_NATURAL;
    for (int round = 0; round < 2; round++) {
        group world = whole_world(*state);
        if (round > 0 && !testing_gpu())
            world.context = new_context(
                (linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = 1 + world.rank});
        mpi_solver s = new_spread(&world, a, EVEN_SPLIT, (sparse_form){0}, options);
        spread_analyze_and_factor(&s);
        x[round] = spread_solve(&s, LINRAIL_PLAIN, &b, (dense_form){0});
    }
    assert_same_bits(&x[0], &x[1]);
}

static void check_narrow_and_wide(const group *ranks) {
    model a = cubic_mesh_model(ranks->size % 2 ? LINRAIL_FLOAT64 : LINRAIL_COMPLEX128, 8);
    block b = random_block(&a, 70);
    if (ranks->size > 3)
        a = paired_variant(&a, LINRAIL_GENERAL);
    mpi_solver s = checked_spread(ranks, a, UNCHECKED);
    spread_solve(&s, LINRAIL_TRANSPOSE, &b, (dense_form){0});
    assert_spread_solves(&s);
    s = checked_spread(ranks, a,
                       (linrail_direct_options){.factor_precision = LINRAIL_PRECISION_SINGLE});
    assert_int_equal(spread_result(&s).factor_precision, LINRAIL_PRECISION_SINGLE);
}

static void wide_solves_and_single_precision_factors(void **state) {
    check_groups_of_several(*state, check_narrow_and_wide);
}

/* MPI's profiling interface counts the messages that leave between two looks at a request. */
static int burst;
static int longest_burst;

static void count_send(void) {
    longest_burst = (int)lr_max(longest_burst, ++burst);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    count_send();
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
    count_send();
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    burst = 0;
    return PMPI_Test(request, flag, status);
}

/* Each leaf touches a row in every band of one dense front. */
static model star_model(int32_t leaves, int32_t hub_rows) {
    model a = zero_model(LINRAIL_FLOAT32, LINRAIL_HERMITIAN, leaves + hub_rows);
    for (int32_t row = 1; row < hub_rows; row++)
        put_entry(&a, leaves + row, leaves, 1);
    for (int32_t leaf = 0; leaf < leaves; leaf++)
        for (int32_t row = leaf % 256; row < hub_rows; row += 256)
            put_entry(&a, leaves + row, leaf, 1);
    return redrawn(&a);
}

static void check_star(const group *ranks) {
    linrail_direct_options options = UNCHECKED;
    options.ordering = LINRAIL_ORDERING_NATURAL;
    model a = star_model(3000, 1300);
    longest_burst = 0;
    checked_spread(ranks, ranks->size % 2 ? signed_variant(&a, LINRAIL_GENERAL) : a, options);
    assert_in_range(longest_burst, LR_WINDOW / 4, 2 * LR_WINDOW);
}

static void a_crowd_of_children_sends_a_few_at_a_time(void **state) {
    check_groups_of_several(*state, check_star);
}

/* A kernel that cancels its rank's call, once it has been called so often. */
static const lr_band_kernels *true_bands;
static int subtractions_left;

static void subtract_and_cancel(lr_device *device, const lr_factors *factors,
                                const lr_band *finished, const lr_band *band) {
    if (subtractions_left-- == 0)
        linrail_context_cancel(device->context);
    true_bands->subtract(device, factors, finished, band);
}

static void a_cancel_amid_the_bands_leaves_the_plan_usable(void **state) {
    (void)state;
    group world = whole_world(new_context((linrail_context_options){.device = tested_device()}));
    lr_device *device = testing_gpu() ? lr_try_gpu(world.context) : lr_cpu(world.context);
    lr_direct_kernels *kernels = scratch_copy(device->direct[LINRAIL_FLOAT32], 1, sizeof *kernels);
    lr_band_kernels *bands = scratch_copy(kernels->bands, 1, sizeof *bands);
    true_bands = kernels->bands;
    bands->subtract = subtract_and_cancel;
    kernels->bands = bands;
    device->direct[LINRAIL_FLOAT32] = kernels;
    linrail_direct_options options = UNCHECKED;
    options.ordering = LINRAIL_ORDERING_NATURAL;
    mpi_solver s = new_spread(&world, tower_model(LINRAIL_FLOAT32, 570), EVEN_SPLIT,
                              (sparse_form){0}, options);
    assert_ok(world.context, spread_analyze(&s));
    int cancels = 0;
    for (int rank = 0; rank <= world.size; rank++) { /* each alone, and then all */
        bool is_armed = rank == world.rank || rank == world.size;
        subtractions_left = is_armed ? rank % 2 : -1;
        linrail_status status = spread_factor(&s);
        int has_cancelled = is_armed && subtractions_left < 0;
        MPI_Allreduce(MPI_IN_PLACE, &has_cancelled, 1, MPI_INT, MPI_MAX, world.communicator);
        assert_status(world.context, status, has_cancelled ? LINRAIL_CANCELLED : LINRAIL_OK);
        cancels += has_cancelled;
    }
    assert_true(cancels > 2);
    subtractions_left = -1;
    assert_ok(world.context, spread_factor(&s));
    assert_spread_solves(&s);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(awkward_trees),
        cmocka_unit_test(random_trees),
        cmocka_unit_test(fronts_of_several_bands),
        cmocka_unit_test(a_long_front_repeats_its_bits_on_any_threads),
        cmocka_unit_test(wide_solves_and_single_precision_factors),
        cmocka_unit_test(a_crowd_of_children_sends_a_few_at_a_time),
        cmocka_unit_test(a_cancel_amid_the_bands_leaves_the_plan_usable),
    };
    start_ranks();
    return stop_ranks(RUN_ON_EACH_DEVICE(tests));
}
