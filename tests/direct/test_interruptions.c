/* Memory that runs out and callers that cancel, at every point where they can. */
#include <pthread.h>
#include <string.h>

#include "support/solver.h"

/* A plan's whole life as numbered steps, any of which can be tried again. */
typedef struct life {
    solver s;
    block b;
    linrail_dense b_view;
    linrail_dense x_view;
    int step;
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

static life new_life(linrail_context *context, model a, linrail_memory memory) {
    life run = {.s = {.context = context}, .b = random_block(&a, 9)};
    sparse_form form = {.stored = BOTH_TRIANGLES,
                        .has_duplicates = true,
                        .index_memory = memory,
                        .value_memory = memory};
    replace_matrix(&run.s, a, form);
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
        return linrail_direct_create(s->context, NULL, &s->plan);
    case ANALYZE:
    case ANALYZE_AGAIN:
        return analyze(s);
    case FACTOR:
        return factor(s);
    case SOLVE_IN_ONE_CALL:
        return linrail_solve(s->context, NULL, &s->view, &b, &x, NULL);
    default:
        return linrail_direct_solve(s->plan, LINRAIL_PLAIN, &b, &x);
    }
}

static void assert_is_solved(const life *run) {
    block x = block_of(run->s.context, &run->x_view);
    assert_at_most(backward_error(&run->s.a, LINRAIL_PLAIN, &run->b, &x), promised_error(x.scalar));
}

/* Goes on to the end, or to the first step that fails. */
static linrail_status live_on(life *run) {
    for (; run->step < STEP_COUNT; run->step++) {
        LR_TRY(take_step(run));
        if (run->step == SOLVE_ALL_COLUMNS || run->step == SOLVE_IN_ONE_CALL)
            assert_is_solved(run);
    }
    return LINRAIL_OK;
}

/* A single failure is followed by a second try, and a lasting one by giving up. Returns whether
 * the life was long enough to make the refused request. */
static bool refuse_request(linrail_context *context, lr_account *account, linrail_memory memory,
                           int64_t request, bool is_lasting) {
    life run = new_life(context, clover_model(LINRAIL_COMPLEX128, 24), memory);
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
    int request = 0;
    for (bool was_refused = true; was_refused;) {
        request++;
        begin_case("%s request %d, with the data in %s memory", account->name, request,
                   memory == LINRAIL_MEMORY_HOST ? "host" : "device");
        was_refused = refuse_request(context, account, memory, request, is_lasting);
        end_case();
    }
    assert_true(request > 1);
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
    const int64_t limit = 16 << 20;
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

static void the_cancel_flag_stops_the_next_call_and_no_other(void **state) {
    life run = new_life(*state, cubic_mesh_model(LINRAIL_FLOAT64, 10), tested_memory());
    assert_ok(*state, take_step(&run));
    for (run.step = ANALYZE; run.step < STEP_COUNT; run.step++) {
        linrail_context_cancel(*state);
        assert_status(*state, take_step(&run), LINRAIL_CANCELLED);
        assert_contains(linrail_context_message(*state), "cancelled");
        assert_ok(*state, take_step(&run));
    }
    assert_is_solved(&run);
    linrail_direct_destroy(run.s.plan);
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
static bool cancel_at_call(linrail_context *context, watcher *watching, int call) {
    life run = new_life(context, cubic_mesh_model(LINRAIL_FLOAT64, 14), LINRAIL_MEMORY_HOST);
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
    bool was_cancelled = true;
    for (int call = 1; was_cancelled; call += 1 + call / 16) {
        begin_case("call %d", call);
        was_cancelled = cancel_at_call(context, &watching, call);
        end_case();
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
