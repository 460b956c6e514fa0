/* Factors that a GPU has no room for. */
#include "direct/operators.h"
#include "support/pivoted.h"

typedef struct saved_limit {
    lr_account *account;
    int64_t limit;
} saved_limit;

static void restore_limit(void *data) {
    const saved_limit *saved = data;
    saved->account->limit = saved->limit;
}

/* Until the case or the test ends. */
static void leave_room(lr_account *account, int64_t bytes) {
    defer(restore_limit,
          scratch_copy(&(saved_limit){account, account->limit}, 1, sizeof(saved_limit)));
    account->limit = account->used + bytes;
    account->peak = account->used;
}

static const int64_t AMPLE = (int64_t)1 << 32;

static solver analyzed_within(linrail_context *context, model a, linrail_direct_options options,
                              int64_t room) {
    solver s = new_solver(context, a, (sparse_form){0}, options);
    leave_room(&context->device_memory, room);
    assert_ok(context, analyze(&s));
    return s;
}

static void destroy_plan(void *plan) {
    linrail_direct_destroy(plan);
}

static solver planned_within(solver s, const linrail_direct_options *options, int64_t room) {
    assert_ok(s.context, linrail_direct_create(s.context, options, &s.plan));
    defer(destroy_plan, s.plan);
    leave_room(&s.context->device_memory, room);
    assert_ok(s.context, analyze(&s));
    return s;
}

/* Another plan for the same view and options. */
static solver twin_within(const solver *resident, int64_t room) {
    return planned_within(*resident, &resident->plan->options, room);
}

/* Its twins are given the order, which takes longer to find than all else. */
static solver ordered_once(linrail_context *context, model a, linrail_direct_options options) {
    if (options.ordering == LINRAIL_ORDERING_AUTO)
        options.ordering = LINRAIL_ORDERING_ND;
    solver s = analyzed_within(context, a, options, AMPLE);
    if (options.ordering == LINRAIL_ORDERING_NATURAL)
        return s;
    int64_t *order = SCRATCH(int64_t, a.order);
    assert_ok(context, linrail_direct_get_permutation(s.plan, order));
    options = s.plan->options;
    options.ordering = LINRAIL_ORDERING_GIVEN;
    options.permutation = order;
    return planned_within(s, &options, AMPLE);
}

/* From the least that will do to what resident factors take. */
typedef struct room_range {
    int64_t least;
    int64_t whole;
} room_range;

static room_range range_of(const solver *resident) {
    solver least = twin_within(resident, 1);
    assert_int_equal(result_of(resident).predicted_host_bytes, 0);
    return (room_range){result_of(&least).predicted_bytes, result_of(resident).predicted_bytes};
}

static int64_t room_at(room_range range, double share) {
    return range.least + (int64_t)(share * (double)(range.whole - range.least));
}

static solver hybrid_twin(const solver *resident, int64_t room) {
    solver s = twin_within(resident, room);
    assert_true(result_of(&s).predicted_host_bytes > 0);
    assert_true(result_of(&s).predicted_bytes <= room);
    return s;
}

static solver hybrid_solver(linrail_context *context, model a, linrail_direct_options options,
                            double share) {
    solver whole = ordered_once(context, a, options);
    return hybrid_twin(&whole, room_at(range_of(&whole), share));
}

static int32_t banded_parts;
static int32_t whole_parts;
static int32_t stacks_on_both;

static void note_coverage(const lr_parts *parts) {
    for (int32_t part = 0; part < parts->count; part++)
        ++*(parts->list[part].is_banded ? &banded_parts : &whole_parts);
    stacks_on_both += parts->sizes.stack > 0 && parts->sizes.stack < parts->highest_stack;
}

/* Nothing is refined, so the factors themselves are on trial. Their sums have the resident order.
 */
static void check_against_resident(linrail_context *context, model a,
                                   linrail_direct_options options) {
    const double shares[] = {0, 0.1, 0.6};
    options.skip_check = options.skip_condition = 1;
    solver resident = ordered_once(context, a, options);
    assert_ok(context, factor(&resident));
    block b = random_block(&a, 3);
    block expected = solve(&resident, &b);
    block column = random_block(&a, 1);
    room_range range = range_of(&resident);
    for (size_t share = 0; share < LR_COUNT(shares); share++) {
        solver s = hybrid_twin(&resident, room_at(range, shares[share]));
        assert_ok(context, factor(&s));
        note_coverage(&s.plan->hybrid.parts);
        assert_at_most(fabs(result_of(&s).log_determinant - result_of(&resident).log_determinant),
                       0);
        for (linrail_operation operation = 0; operation <= LINRAIL_CONJUGATE_TRANSPOSE;
             operation++) {
            block x = solve_with(&s, operation, &column);
            linrail_scalar scalar = options.factor_precision ? LINRAIL_FLOAT32 : a.scalar;
            assert_at_most(backward_error(&a, operation, &column, &x), promised_error(scalar));
        }
        leave_room(&context->device_memory, AMPLE);
        block x = solve(&s, &b);
        assert_int_equal(result_of(&s).solve_route, LINRAIL_SOLVE_STREAMED);
        assert_same_bits(&x, &expected);
    }
}

static void check_definite(linrail_context *context, model a) {
    check_against_resident(context, a, (linrail_direct_options){0});
}

/* In the natural order it has the fronts of a clover, though few entries. */
static model thin_clover_model(linrail_scalar scalar, int32_t size) {
    model a = diagonal_model(scalar, 4 * size);
    int32_t first = 0;
    for (int32_t leaf = -1; leaf <= 1; leaf++) {
        int32_t width = size + leaf * (size / 4);
        int32_t stem = 3 * size + (leaf + 1) * (size / 8);
        for (int32_t row = first + 1; row < first + width; row++) {
            put_entry(&a, row, first, 1.0 / (size + row));
            put_entry(&a, stem + row % (size / 2), row, -1.0 / (size + row));
        }
        for (int32_t row = stem; row < stem + size - size / 4; row++)
            put_entry(&a, row, first, 1.0 / (size + row));
        first += width;
    }
    for (int32_t row = 0; row < a.order; row++) {
        put_entry(&a, row, row, 2 + row % 3);
        if (row > first)
            put_entry(&a, row, first, 1.0 / row);
    }
    return a;
}

static void check_in_natural_order(linrail_context *context, model a) {
    check_against_resident(context, a,
                           (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL});
}

static void cholesky_has_the_resident_bits_under_any_limit(void **state) {
    const shape shapes[] = {SHAPE(cubic_mesh, 22), SHAPE(square_mesh, 150)};
    check_shapes(*state, shapes, LR_COUNT(shapes), check_definite);
    check_shapes(*state, &(shape)SHAPE(thin_clover, 410), 1, check_in_natural_order);
    assert_true(banded_parts > 0 && whole_parts > 0 && stacks_on_both > 0);
}

static void check_pivoted(linrail_context *context, const model *pattern,
                          linrail_symmetry symmetry) {
    check_against_resident(context, signed_variant(pattern, symmetry), (linrail_direct_options){0});
}

static void so_have_ldl_and_lu(void **state) {
    check_variants(*state, &(shape)SHAPE(cubic_mesh, 21), 1, check_pivoted);
}

static void so_have_paths_forests_and_single_precision(void **state) {
    model mesh = square_mesh_model(LINRAIL_FLOAT64, 110);
    check_in_natural_order(*state, mesh);
    check_against_resident(*state, mesh,
                           (linrail_direct_options){.factor_precision = LINRAIL_PRECISION_SINGLE});
    check_definite(*state, islands_model(LINRAIL_FLOAT64, 40));
}

static model cube(void) {
    return cubic_mesh_model(LINRAIL_FLOAT64, 22);
}

static void matched_pivots_are_checked_and_refined_as_ever(void **state) {
    const linrail_symmetry symmetries[] = {LINRAIL_HERMITIAN, LINRAIL_GENERAL};
    model pattern = square_mesh_model(LINRAIL_FLOAT64, 110);
    for (size_t kind = 0; kind < LR_COUNT(symmetries); kind++) {
        solver whole = analyzed_within(*state, paired_variant(&pattern, symmetries[kind]),
                                       (linrail_direct_options){0}, AMPLE);
        solver s = hybrid_twin(&whole, room_at(range_of(&whole), 0.3));
        assert_ok(*state, factor(&s));
        assert_solves_every_operation(&s, 2);
        assert_took_the_fast_path(&s);
    }
}

static void the_predictions_are_what_is_taken_and_the_report_has_the_bytes(void **state) {
    linrail_context *context = *state;
    solver s = hybrid_solver(context, cube(), (linrail_direct_options){0}, 0.3);
    int64_t on_device = context->device_memory.used;
    int64_t on_host = context->host_memory.used;
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
    linrail_direct_result result = result_of(&s);
    assert_int_equal(context->device_memory.peak - on_device, result.predicted_bytes);
    assert_int_equal(context->host_memory.used - on_host, result.predicted_host_bytes);
    assert_true(stage_of(&s, "factor")->bytes_to_host >=
                result.factor_nonzeros * (int64_t)sizeof(double));
    int64_t requests = requests_so_far(context);
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
    assert_int_equal(requests_so_far(context), requests);
    leave_room(&context->device_memory, AMPLE);
    assert_solves(&s, 70);
    assert_true(stage_of(&s, "solve")->bytes_to_device >=
                2 * result.factor_nonzeros * (int64_t)sizeof(double));
}

static void the_room_at_the_first_factorization_decides(void **state) {
    linrail_context *context = *state;
    solver s = analyzed_within(context, cube(), (linrail_direct_options){0}, AMPLE);
    leave_room(&context->device_memory, result_of(&s).predicted_bytes - 1);
    assert_ok(context, factor(&s));
    assert_true(result_of(&s).predicted_host_bytes > 0);
    assert_solves(&s, 1);

    s = analyzed_within(context, cube(), (linrail_direct_options){0}, 1);
    assert_status(context, factor(&s), LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context),
                    lr_size_text(result_of(&s).predicted_bytes).text);
    leave_room(&context->device_memory, AMPLE);
    assert_ok(context, factor(&s));
    assert_int_equal(result_of(&s).predicted_host_bytes, 0);
    assert_solves(&s, 1);
}

static void factors_beyond_the_host_too_are_refused_before_they_are_begun(void **state) {
    linrail_context *context = *state;
    solver s = hybrid_solver(context, cube(), (linrail_direct_options){0}, 0.3);
    int64_t needed = result_of(&s).predicted_host_bytes;
    int64_t requests = requests_so_far(context);
    leave_room(&context->host_memory, needed - 1);
    assert_status(context, factor(&s), LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), "too large for the GPU");
    assert_contains(linrail_context_message(context), lr_size_text(needed).text);
    assert_int_equal(requests_so_far(context), requests);
    leave_room(&context->host_memory, AMPLE);
    assert_ok(context, factor(&s));
    assert_solves(&s, 1);
}

static void a_lost_pivot_changes_the_route_or_names_its_row(void **state) {
    model a = cube();
    a.entries[77].value = -a.entries[77].value;
    solver s =
        hybrid_solver(*state, a, (linrail_direct_options){.method = LINRAIL_DIRECT_CHOLESKY}, 0);
    assert_status(*state, factor(&s), LINRAIL_NOT_POSITIVE_DEFINITE);
    assert_int_equal(result_of(&s).failed_row, 77);

    s = hybrid_solver(*state, cube(), (linrail_direct_options){0}, 0.3);
    assert_ok(*state, factor(&s));
    replace_matrix(&s, a, (sparse_form){0});
    assert_ok(*state, factor(&s));
    assert_int_equal(result_of(&s).negative_eigenvalues, 1);
    assert_true(result_of(&s).predicted_host_bytes > 0);
    assert_solves(&s, 1);
}

static void refused_memory_and_cancellation_leave_a_plan_that_works(void **state) {
    linrail_context *context = *state;
    lr_account *host = &context->host_memory;
    solver s = hybrid_solver(context, square_mesh_model(LINRAIL_FLOAT64, 90),
                             (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL}, 0.5);
    linrail_status status = LINRAIL_OUT_OF_MEMORY;
    for (int64_t request = 1; status != LINRAIL_OK; request++) {
        assert_int_equal(status, LINRAIL_OUT_OF_MEMORY);
        host->first_refused = host->last_refused = host->requests + request;
        status = analyze(&s);
        if (status == LINRAIL_OK && (status = factor(&s)) != LINRAIL_OK)
            assert_ok(context, factor(&s));
    }
    host->last_refused = 0;
    linrail_context_cancel(context);
    assert_status(context, factor(&s), LINRAIL_CANCELLED);
    assert_ok(context, factor(&s));
    assert_true(result_of(&s).predicted_host_bytes > 0);
    assert_solves(&s, 1);
}

static void more_room_than_the_least_is_never_refused(void **state) {
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL};
    solver whole = analyzed_within(*state, thin_clover_model(LINRAIL_FLOAT64, 410), options, AMPLE);
    int64_t least = range_of(&whole).least;
    for (int64_t more = 1; more < 20000; more += 1 + more / 4)
        hybrid_twin(&whole, least + more);
}

static void a_change_of_room_keeps_the_order_and_the_bits(void **state) {
    linrail_context *context = *state;
    solver resident = factored_solver(context, cube(), (linrail_direct_options){.skip_check = 1});
    block b = random_block(&resident.a, 3);
    block expected = solve(&resident, &b);
    int64_t tight = room_at(range_of(&resident), 0.2);
    const int64_t rooms[][2] = {{AMPLE, tight}, {tight, AMPLE}, {tight, tight + tight / 8}};
    for (size_t way = 0; way < LR_COUNT(rooms); way++) {
        solver s = twin_within(&resident, rooms[way][0]);
        leave_room(&context->device_memory, rooms[way][1]);
        assert_ok(context, factor(&s));
        assert_int_equal(result_of(&s).predicted_host_bytes > 0, rooms[way][1] < AMPLE);
        assert_memory_equal(s.plan->order, resident.plan->order, sizeof(int32_t) * s.plan->size);
        leave_room(&context->device_memory, AMPLE);
        block x = solve(&s, &b);
        assert_same_bits(&x, &expected);
    }
}

/* The traps call for GMRES, and the mesh beside them for hybrid memory. */
static void room_is_kept_for_gmres(void **state) {
    linrail_context *context = *state;
    model traps = trap_model(LINRAIL_FLOAT64, 150, 15);
    model mesh = square_mesh_model(LINRAIL_FLOAT64, 90);
    model a = zero_model(LINRAIL_FLOAT64, LINRAIL_HERMITIAN, traps.order + mesh.order);
    for (const triplet *own = traps.entries; own < traps.entries + traps.count; own++)
        put_entry(&a, own->row, own->column, own->value);
    for (const triplet *own = mesh.entries; own < mesh.entries + mesh.count; own++)
        put_entry(&a, traps.order + own->row, traps.order + own->column, own->value);
    linrail_direct_options options = {.method = LINRAIL_DIRECT_LU,
                                      .ordering = LINRAIL_ORDERING_NATURAL,
                                      .pivoting = LINRAIL_PIVOTING_STATIC};
    solver whole = analyzed_within(context, a, options, AMPLE);
    int64_t room = range_of(&whole).least + lr_gmres_bytes(whole.plan) / 4 * 5;
    for (int32_t columns = 1; columns <= 3; columns += 2) {
        solver s = hybrid_twin(&whole, room);
        assert_ok(context, factor(&s));
        assert_solves(&s, columns);
        assert_true(result_of(&s).gmres_iterations > 0);
    }
}

static struct {
    const lr_device_services *services;
    int pins_left;
    linrail_status status;
} mishap;

static bool pin_until_mishap(lr_device *device, void *memory, size_t bytes) {
    bool is_due = mishap.pins_left-- == 0;
    if (is_due && mishap.status == LINRAIL_OUT_OF_MEMORY)
        return false;
    if (is_due)
        linrail_context_cancel(device->context);
    return mishap.services->pin(device, memory, bytes);
}

static void a_factorization_that_stops_half_way_can_be_repeated(void **state) {
    linrail_context *context = *state;
    solver whole = ordered_once(context, cube(), (linrail_direct_options){.skip_refinement = 1});
    room_range range = range_of(&whole);
    lr_device *gpu = whole.plan->journal.choice.device;
    mishap.services = gpu->services;
    lr_device_services services = *gpu->services;
    services.pin = pin_until_mishap;
    for (int way = 0; way < 4; way++) {
        solver s = hybrid_twin(&whole, room_at(range, way < 2 ? 0 : 0.5));
        mishap.status = way % 2 ? LINRAIL_CANCELLED : LINRAIL_OUT_OF_MEMORY;
        mishap.pins_left = 3 + 3 * way;
        gpu->services = &services;
        linrail_status status = factor(&s);
        gpu->services = mishap.services;
        assert_status(context, status, mishap.status);
        assert_ok(context, factor(&s));
        assert_solves(&s, 1);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky_has_the_resident_bits_under_any_limit),
        cmocka_unit_test(so_have_ldl_and_lu),
        cmocka_unit_test(so_have_paths_forests_and_single_precision),
        cmocka_unit_test(matched_pivots_are_checked_and_refined_as_ever),
        cmocka_unit_test(the_predictions_are_what_is_taken_and_the_report_has_the_bytes),
        cmocka_unit_test(the_room_at_the_first_factorization_decides),
        cmocka_unit_test(factors_beyond_the_host_too_are_refused_before_they_are_begun),
        cmocka_unit_test(a_lost_pivot_changes_the_route_or_names_its_row),
        cmocka_unit_test(refused_memory_and_cancellation_leave_a_plan_that_works),
        cmocka_unit_test(more_room_than_the_least_is_never_refused),
        cmocka_unit_test(a_change_of_room_keeps_the_order_and_the_bits),
        cmocka_unit_test(room_is_kept_for_gmres),
        cmocka_unit_test(a_factorization_that_stops_half_way_can_be_repeated),
    };
    return RUN_ON_GPU(tests);
}
