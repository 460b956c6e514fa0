/* Memory that runs out and callers that cancel, at every point where they can. */
#include "support/indefinite.h"
#include "support/iterative.h"

/* A plan's whole life as numbered steps, any of which can be tried again. */
typedef struct life {
    iterative s;
    block b;
    linrail_dense b_view;
    linrail_dense x_view;
    int step;
} life;

enum {
    CREATE,
    SET_UP,
    SOLVE,
    SET_VALUES,
    SOLVE_AGAIN,
    STEP_COUNT
};

/* `auto` has to build a preconditioner within its solve. */
static model model_for(int kind) {
    linrail_scalar scalar = kind % LR_SCALAR_TYPES;
    if (kind == LINRAIL_PRECONDITIONER_AMG)
        return laplacian_model(scalar, 40);
    model mesh = square_mesh_model(scalar, 10);
    return kind == LINRAIL_PRECONDITIONER_AUTO ? with_rows_shuffled(&mesh) : mesh;
}

static void end_life(void *ended) {
    life *run = ended;
    linrail_krylov_destroy(run->s.plan);
    run->s.plan = NULL;
}

/* Every other kind gets a view that has to be put in order first. */
static life *new_life(linrail_context *context, int kind) {
    bool is_automatic = kind == LINRAIL_PRECONDITIONER_AUTO;
    life *run = SCRATCH(life, 1);
    defer(end_life, run);
    run->s = (iterative){.context = context, .a = model_for(kind)};
    run->s.options = is_automatic ? pairing(LINRAIL_KRYLOV_GMRES, kind) : usual_pairing(kind);
    run->s.options.max_iterations = 500;
    sparse_form form = {BOTH_TRIANGLES, .has_duplicates = kind % 2};
    run->s.view = sparse_view(context, &run->s.a, form);
    run->b = consistent_block(&run->s.a, 2);
    run->b_view = dense_view(context, &run->b, (dense_form){LINRAIL_ROW_MAJOR, .gap = 1});
    run->x_view = blank_view(context, &run->b, (dense_form){.memory = tested_memory()});
    return run;
}

static linrail_status take_step(life *run) {
    iterative *s = &run->s;
    switch (run->step) {
    case CREATE:
        return linrail_krylov_create(s->context, &s->options, &s->plan);
    case SET_UP:
        return set_up_matrix(s);
    case SET_VALUES:
        return linrail_krylov_set_values(s->plan, s->view.values, s->view.value_memory);
    default:
        return attempt_views(s, &run->b_view, &run->x_view).status;
    }
}

/* Goes on to the end, or to the first step that fails. */
static linrail_status live_on(life *run) {
    for (; run->step < STEP_COUNT; run->step++)
        LR_TRY(take_step(run));
    return LINRAIL_OK;
}

static int64_t bytes_in_use(const linrail_context *context) {
    return context->host_memory.used + context->device_memory.used;
}

/* A single failure is followed by a second try, and a lasting one by giving up. Only `auto` may do
 * without what it was refused. Returns whether the life was long enough to make the request. */
static bool refuse_request(linrail_context *context, lr_account *account, int kind, int64_t request,
                           bool is_lasting) {
    life *run = new_life(context, kind);
    int64_t used = bytes_in_use(context);
    account->first_refused = account->requests + request;
    account->last_refused = is_lasting ? INT64_MAX : account->first_refused;
    linrail_status status = live_on(run);
    bool was_refused = account->requests >= account->first_refused;
    bool did_without = kind == LINRAIL_PRECONDITIONER_AUTO && was_refused &&
                       (status == LINRAIL_OK || status == LINRAIL_NOT_CONVERGED);
    if (!did_without)
        assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
    if (did_without)
        run->step = SET_UP;
    if (!is_lasting)
        assert_ok(context, live_on(run));
    end_life(run);
    account->last_refused = 0;
    assert_int_equal(bytes_in_use(context), used);
    return was_refused;
}

static void refuse_each_request(linrail_context *context, lr_account *account, bool is_lasting) {
    for (int kind = 0; kind < BUILT_IN_COUNT; kind++) {
        int request = 0;
        for (bool was_refused = true; was_refused;) {
            request++;
            begin_case("%s, %s request %d", linrail_preconditioner_name(kind), account->name,
                       request);
            was_refused = refuse_request(context, account, kind, request, is_lasting);
            end_case();
        }
        assert_true(request > 1);
    }
}

static void refuse_in_every_account(linrail_context *context, bool is_lasting) {
    refuse_each_request(context, &context->host_memory, is_lasting);
    if (testing_gpu())
        refuse_each_request(context, &context->device_memory, is_lasting);
}

static void each_allocation_fails_once(void **state) {
    refuse_in_every_account(*state, false);
}

static void each_allocation_and_all_after_it_fail(void **state) {
    refuse_in_every_account(*state, true);
}

static void the_cancel_flag_stops_the_next_call_and_no_other(void **state) {
    for (int kind = 0; kind < BUILT_IN_COUNT; kind++) {
        begin_case("%s", linrail_preconditioner_name(kind));
        life *run = new_life(*state, kind);
        assert_ok(*state, take_step(run));
        for (run->step = SET_UP; run->step < STEP_COUNT; run->step++) {
            linrail_context_cancel(*state);
            assert_status(*state, take_step(run), LINRAIL_CANCELLED);
            assert_ok(*state, take_step(run));
        }
        end_case();
    }
}

typedef struct watcher {
    int calls;
    int cancelling_call;
    bool saw_a_bad_fraction;
} watcher;

static int watch(void *data, const char *stage, double fraction) {
    (void)stage;
    watcher *watching = data;
    watching->saw_a_bad_fraction |= !(fraction >= 0 && fraction <= 1);
    return ++watching->calls == watching->cancelling_call;
}

/* Returns whether the life was long enough to be cancelled. */
static bool cancel_at_call(linrail_context *context, watcher *watching, int kind, int call) {
    life *run = new_life(context, kind);
    int64_t used = bytes_in_use(context);
    watching->calls = 0;
    watching->cancelling_call = call;
    linrail_status status = live_on(run);
    bool was_cancelled = watching->calls >= call;
    assert_status(context, status, was_cancelled ? LINRAIL_CANCELLED : LINRAIL_OK);
    assert_ok(context, live_on(run));
    end_life(run);
    assert_int_equal(bytes_in_use(context), used);
    return was_cancelled;
}

static void the_progress_callback_can_cancel_at_any_call(void **state) {
    (void)state;
    watcher *watching = SCRATCH(watcher, 1);
    linrail_context *context = new_context((linrail_context_options){
        .device = tested_device(), .progress = watch, .progress_data = watching});
    for (int kind = 0; kind < BUILT_IN_COUNT; kind++) {
        int call = 0;
        for (bool was_cancelled = true; was_cancelled;) {
            call++;
            begin_case("%s, call %d", linrail_preconditioner_name(kind), call);
            was_cancelled = cancel_at_call(context, watching, kind, call);
            end_case();
        }
        assert_true(call > STEP_COUNT);
    }
    assert_false(watching->saw_a_bad_fraction);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_once),
        cmocka_unit_test(each_allocation_and_all_after_it_fail),
        cmocka_unit_test(the_cancel_flag_stops_the_next_call_and_no_other),
        cmocka_unit_test(the_progress_callback_can_cancel_at_any_call),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
