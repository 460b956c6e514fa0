/* Memory that runs out and callers that cancel, at every point where they can. */
#include <pthread.h>
#include <string.h>

#include "support/pivoted.h"

/* The ways through a direct solve. */
typedef enum route {
    CHOLESKY,
    MATCHED_LU,
    MATCHED_AGAIN,
    GMRES,
    SAFE_PATH,
    DOUBLE_AFTER_SINGLE,
    ROUTE_COUNT
} route;

/* What leads a plan one way: the values that it analyzes, those that it factors, its options. */
typedef struct scenario {
    model analyzed;
    model factored;
    linrail_direct_options options;
} scenario;

static scenario plain_scenario(model a, linrail_direct_options options) {
    options.struct_size = sizeof options;
    return (scenario){.analyzed = a, .factored = a, .options = options};
}

static scenario scenario_for(route way, model definite) {
    const linrail_scalar scalar = LINRAIL_FLOAT64;
    linrail_direct_options options = {.ordering = LINRAIL_ORDERING_NATURAL, .want_inertia = 1};
    switch (way) {
    case MATCHED_LU:
        return plain_scenario(with_rows_shuffled(&definite), (linrail_direct_options){0});
    case MATCHED_AGAIN: {
        model mesh = square_mesh_model(scalar, 16);
        scenario changing = plain_scenario(upheaved_variant(&mesh, LINRAIL_HERMITIAN, 1), options);
        changing.factored = upheaved_variant(&mesh, LINRAIL_HERMITIAN, 2);
        return changing;
    }
    case GMRES:
        options.pivoting = LINRAIL_PIVOTING_STATIC;
        return plain_scenario(trap_model(scalar, 45, 15), options);
    case SAFE_PATH:
        return plain_scenario(trap_model(scalar, 45, 19), options);
    case DOUBLE_AFTER_SINGLE:
        options.factor_precision = LINRAIL_PRECISION_SINGLE;
        return plain_scenario(fragile_model(scalar, 20), options);
    default:
        return plain_scenario(definite, (linrail_direct_options){0});
    }
}

static void assert_route_was_taken(const solver *s, route way) {
    linrail_direct_result result = result_of(s);
    const bool was_taken[] = {
        [CHOLESKY] = result.method == LINRAIL_DIRECT_CHOLESKY,
        [MATCHED_LU] = result.method == LINRAIL_DIRECT_LU && result.matchings > 0,
        [MATCHED_AGAIN] = result.matchings > 1,
        [GMRES] = result.gmres_iterations > 0,
        [SAFE_PATH] = result.delayed_pivots > 0,
        [DOUBLE_AFTER_SINGLE] = result.factor_precision == LINRAIL_PRECISION_DOUBLE};
    assert_true(was_taken[way]);
}

/* A plan's whole life as numbered steps, any of which can be tried again. */
typedef struct life {
    solver s;
    route way;
    linrail_direct_options options;
    linrail_sparse analyzed;
    block b;
    linrail_dense b_view;
    linrail_dense x_view;
    int step;
    bool was_interrupted;
} life;

enum {
    CREATE,
    ANALYZE,
    FACTOR,
    SOLVE_ONE_COLUMN,
    SOLVE_ALL_COLUMNS,
    ANALYZE_AGAIN,
    SOLVE_IN_ONE_CALL,
    STEP_COUNT
};

static life new_life(linrail_context *context, route way, model definite, linrail_memory memory) {
    scenario plot = scenario_for(way, definite);
    life run = {.s = {.context = context}, .way = way, .options = plot.options};
    run.b = random_block(&plot.factored, way == CHOLESKY ? 9 : 2);
    sparse_form form = {.stored = BOTH_TRIANGLES,
                        .has_duplicates = true,
                        .index_memory = memory,
                        .value_memory = memory};
    run.analyzed = sparse_view(context, &plot.analyzed, form);
    replace_matrix(&run.s, plot.factored, form);
    run.b_view = dense_view(context, &run.b, (dense_form){LINRAIL_ROW_MAJOR, memory, 1});
    run.x_view = blank_view(context, &run.b, (dense_form){.memory = memory});
    return run;
}

static linrail_status take_step(life *run) {
    solver *s = &run->s;
    linrail_dense b = run->b_view;
    linrail_dense x = run->x_view;
    if (run->step == SOLVE_ONE_COLUMN) {
        b.columns = 1;
        x.columns = 1;
    }
    switch (run->step) {
    case CREATE:
        return linrail_direct_create(s->context, &run->options, &s->plan);
    case ANALYZE:
    case ANALYZE_AGAIN:
        return linrail_direct_analyze(s->plan, &run->analyzed);
    case FACTOR:
        return factor(s);
    case SOLVE_IN_ONE_CALL:
        return linrail_solve(s->context, &run->options, &s->view, &b, &x, NULL);
    default:
        return linrail_direct_solve(s->plan, LINRAIL_PLAIN, &b, &x);
    }
}

static void assert_is_solved(const life *run) {
    block x = block_of(run->s.context, &run->x_view);
    assert_at_most(backward_error(&run->s.a, LINRAIL_PLAIN, &run->b, &x), promised_error(x.scalar));
}

/* The one-call form only repeats the steps before it, so one route is enough for it. */
static int step_count(const life *run) {
    return run->way == CHOLESKY ? STEP_COUNT : SOLVE_IN_ONE_CALL;
}

/* Goes on to the end, or to the first step that fails. */
static linrail_status live_on(life *run) {
    for (; run->step < step_count(run); run->step++) {
        linrail_status status = take_step(run);
        run->was_interrupted |= status != LINRAIL_OK;
        LR_TRY(status);
        if (run->step == SOLVE_ALL_COLUMNS || run->step == SOLVE_IN_ONE_CALL)
            assert_is_solved(run);
        if (run->step == SOLVE_ALL_COLUMNS && !run->was_interrupted)
            assert_route_was_taken(&run->s, run->way);
    }
    return LINRAIL_OK;
}

/* A single failure is followed by a second try, and a lasting one by giving up. Returns whether
 * the life was long enough to make the refused request. */
static bool refuse_request(linrail_context *context, lr_account *account, linrail_memory memory,
                           route way, int64_t request, bool is_lasting) {
    life run = new_life(context, way, clover_model(LINRAIL_COMPLEX128, 24), memory);
    int64_t host_used = context->host_memory.used;
    int64_t device_used = context->device_memory.used;
    account->first_refused = account->requests + request;
    account->last_refused = is_lasting ? INT64_MAX : account->first_refused;
    linrail_status status = live_on(&run);
    bool was_refused = account->requests >= account->first_refused;
    assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
    if (was_refused)
        assert_contains(linrail_context_message(context), account->name);
    if (!is_lasting)
        assert_ok(context, live_on(&run));
    linrail_direct_destroy(run.s.plan);
    account->last_refused = 0;
    assert_int_equal(context->host_memory.used, host_used);
    assert_int_equal(context->device_memory.used, device_used);
    return was_refused;
}

static void refuse_each_request(linrail_context *context, lr_account *account,
                                linrail_memory memory, bool is_lasting) {
    for (route way = 0; way < ROUTE_COUNT; way++) {
        int request = 0;
        for (bool was_refused = true; was_refused;) {
            request++;
            begin_case("route %d, %s request %d, with the data in %s memory", way, account->name,
                       request, memory == LINRAIL_MEMORY_HOST ? "host" : "device");
            was_refused = refuse_request(context, account, memory, way, request, is_lasting);
            end_case();
        }
        assert_true(request > 1);
    }
}

static void refuse_in_every_account(linrail_context *context, bool is_lasting) {
    refuse_each_request(context, &context->host_memory, tested_memory(), is_lasting);
    if (!testing_gpu())
        return;
    refuse_each_request(context, &context->device_memory, LINRAIL_MEMORY_HOST, is_lasting);
    refuse_each_request(context, &context->device_memory, LINRAIL_MEMORY_DEVICE, is_lasting);
}

static void each_allocation_fails_once(void **state) {
    refuse_in_every_account(*state, false);
}

static void each_allocation_and_all_after_it_fail(void **state) {
    refuse_in_every_account(*state, true);
}

static void a_factor_beyond_the_limit_is_refused_before_it_is_begun(void **state) {
    (void)state;
    const int64_t limit = testing_gpu() ? 1 << 20 : 16 << 20; /* too little for hybrid memory */
    linrail_context *context =
        new_context((linrail_context_options){.device = tested_device(),
                                              .memory_limit = testing_gpu() ? 0 : limit,
                                              .device_memory_limit = limit});
    solver s = new_solver(context, cubic_mesh_model(LINRAIL_FLOAT64, 22), (sparse_form){0},
                          (linrail_direct_options){.ordering = LINRAIL_ORDERING_NATURAL});
    assert_ok(context, analyze(&s));
    int64_t predicted = result_of(&s).predicted_bytes;
    assert_true(predicted > limit);
    int64_t requests = tested_account(context)->requests;
    assert_status(context, factor(&s), LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), lr_size_text(predicted).text);
    assert_contains(linrail_context_message(context), lr_size_text(limit).text);
    assert_int_equal(tested_account(context)->requests, requests);

    replace_matrix(&s, square_mesh_model(LINRAIL_FLOAT64, 10), (sparse_form){0});
    analyze_and_factor(&s);
    assert_solves(&s, 1);
}

static void cancel_each_call(linrail_context *context, route way) {
    life run = new_life(context, way, cubic_mesh_model(LINRAIL_FLOAT64, 10), tested_memory());
    assert_ok(context, take_step(&run));
    for (run.step = ANALYZE; run.step < STEP_COUNT; run.step++) {
        linrail_context_cancel(context);
        assert_status(context, take_step(&run), LINRAIL_CANCELLED);
        assert_contains(linrail_context_message(context), "cancelled");
        assert_ok(context, take_step(&run));
    }
    assert_is_solved(&run);
    linrail_direct_destroy(run.s.plan);
}

static void the_cancel_flag_stops_the_next_call_and_no_other(void **state) {
    for (route way = 0; way < ROUTE_COUNT; way++) {
        begin_case("route %d", way);
        cancel_each_call(*state, way);
        end_case();
    }
}

typedef struct watcher {
    pthread_t caller;
    int calls;
    int cancelling_call;
    linrail_context *context_to_flag; /* if set, cancels by the flag in mid-work instead */
    bool saw_factor;
    bool saw_condition;
    bool saw_a_bad_call;
} watcher;

static int watch(void *data, const char *stage, double fraction) {
    watcher *watching = data;
    if (!pthread_equal(pthread_self(), watching->caller) || !(fraction >= 0 && fraction <= 1))
        watching->saw_a_bad_call = true;
    watching->saw_factor |= strcmp(stage, "factor") == 0;
    watching->saw_condition |= strcmp(stage, "condition") == 0 && fraction > 0;
    if (++watching->calls != watching->cancelling_call)
        return 0;
    linrail_context_cancel(watching->context_to_flag);
    return watching->context_to_flag == NULL;
}

/* Returns whether the life was long enough to be cancelled. */
static bool cancel_at_call(linrail_context *context, watcher *watching, route way, int call) {
    model definite = cubic_mesh_model(LINRAIL_FLOAT64, way == CHOLESKY ? 14 : 8);
    life run = new_life(context, way, definite, LINRAIL_MEMORY_HOST);
    int64_t used = context->host_memory.used + context->device_memory.used;
    watching->calls = 0;
    watching->cancelling_call = call;
    watching->context_to_flag = call % 2 == 0 ? context : NULL;
    linrail_status status = live_on(&run);
    bool was_cancelled = watching->calls >= call;
    assert_status(context, status, was_cancelled ? LINRAIL_CANCELLED : LINRAIL_OK);
    assert_ok(context, live_on(&run));
    linrail_direct_destroy(run.s.plan);
    assert_int_equal(context->host_memory.used + context->device_memory.used, used);
    return was_cancelled;
}

static void the_callback_can_cancel_at_any_call(void **state) {
    (void)state;
    watcher watching = {.caller = pthread_self()};
    linrail_context *context = new_context((linrail_context_options){
        .device = tested_device(), .threads = 3, .progress = watch, .progress_data = &watching});
    for (route way = 0; way < ROUTE_COUNT; way++) {
        bool was_cancelled = true;
        for (int call = 1; was_cancelled; call += 1 + call / 16) {
            begin_case("route %d, call %d", way, call);
            was_cancelled = cancel_at_call(context, &watching, way, call);
            end_case();
        }
    }
    assert_true(watching.saw_factor);
    assert_true(watching.saw_condition);
    assert_false(watching.saw_a_bad_call);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_once),
        cmocka_unit_test(each_allocation_and_all_after_it_fail),
        cmocka_unit_test(a_factor_beyond_the_limit_is_refused_before_it_is_begun),
        cmocka_unit_test(the_cancel_flag_stops_the_next_call_and_no_other),
        cmocka_unit_test(the_callback_can_cancel_at_any_call),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
