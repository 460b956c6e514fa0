/* Orderings whose memory runs out or whose caller cancels, at every point where they can. */
#include <pthread.h>

#include "graphs.h"
#include "orders.h"

static void refuse_each_request(int threads, model a, bool is_lasting) {
    linrail_context *context =
        new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU, .threads = threads});
    lr_account *account = &context->host_memory;
    linrail_sparse view = plain_view(context, a);
    int32_t *expected = order_view(context, view, LINRAIL_ORDERING_AUTO).permutation;
    int32_t *permutation = SCRATCH(int32_t, a.order);
    int64_t used = account->used;
    bool was_refused = true;
    for (int request = 1; was_refused; request++) {
        begin_case("request %d on %d threads", request, threads);
        account->first_refused = account->requests + request;
        account->last_refused = is_lasting ? INT64_MAX : account->first_refused;
        linrail_status status =
            linrail_order(context, &view, LINRAIL_ORDERING_AUTO, permutation, NULL);
        was_refused = account->requests >= account->first_refused;
        assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
        assert_int_equal(account->used, used);
        end_case();
    }
    assert_memory_equal(permutation, expected, sizeof *expected * a.order);
}

static void each_allocation_fails_once(void **state) {
    (void)state;
    refuse_each_request(1, grid(9, 9, 9), false);
    refuse_each_request(3, grid(11, 11, 11), false);
}

static void each_allocation_and_all_after_it_fail(void **state) {
    (void)state;
    refuse_each_request(1, grid(9, 9, 9), true);
}

typedef struct watcher {
    pthread_t caller;
    int calls;
    int cancelling_call;
    linrail_context *context; /* on even calls, cancels by its flag instead */
    bool saw_a_bad_call;
} watcher;

static int watch(void *data, const char *stage, double fraction) {
    (void)stage;
    watcher *watching = data;
    if (!pthread_equal(pthread_self(), watching->caller) || !(fraction >= 0 && fraction <= 1))
        watching->saw_a_bad_call = true;
    if (++watching->calls != watching->cancelling_call)
        return 0;
    if (watching->calls % 2 == 0)
        linrail_context_cancel(watching->context);
    return watching->calls % 2;
}

static linrail_context *watched_context(watcher *watching, int threads) {
    *watching = (watcher){.caller = pthread_self()};
    watching->context = new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU,
                                                              .threads = threads,
                                                              .progress = watch,
                                                              .progress_data = watching});
    return watching->context;
}

static void the_callback_can_cancel_at_any_call(void **state) {
    (void)state;
    watcher watching;
    linrail_context *context = watched_context(&watching, 3);
    linrail_sparse view = plain_view(context, grid(14, 14, 14));
    int32_t *permutation = order_view(context, view, LINRAIL_ORDERING_ND).permutation;
    int64_t used = context->host_memory.used;
    bool was_cancelled = true;
    for (int call = 1; was_cancelled; call++) {
        watching.calls = 0;
        watching.cancelling_call = call;
        linrail_status status =
            linrail_order(context, &view, LINRAIL_ORDERING_ND, permutation, NULL);
        was_cancelled = watching.calls >= call;
        assert_status(context, status, was_cancelled ? LINRAIL_CANCELLED : LINRAIL_OK);
        assert_int_equal(context->host_memory.used, used);
    }
    assert_false(watching.saw_a_bad_call);
}

/* Work is counted in allocations, of which a single bisection makes well over a hundred. */
static void the_callback_can_cancel_before_the_first_bisection(void **state) {
    (void)state;
    watcher watching;
    linrail_context *context = watched_context(&watching, 1);
    linrail_sparse view = plain_view(context, grid(20, 20, 20));
    watching.cancelling_call = 1;
    assert_status(
        context,
        linrail_order(context, &view, LINRAIL_ORDERING_ND, SCRATCH(int32_t, view.rows), NULL),
        LINRAIL_CANCELLED);
    assert_in_range(context->host_memory.requests, 1, 60);
}

static void the_cancel_flag_stops_the_next_call_and_no_other(void **state) {
    linrail_sparse view = plain_view(*state, grid(10, 10, 10));
    int32_t *permutation = SCRATCH(int32_t, view.rows);
    for (int32_t index = 0; index < named_ordering_count; index++) {
        linrail_context_cancel(*state);
        assert_status(*state,
                      linrail_order(*state, &view, named_orderings[index], permutation, NULL),
                      LINRAIL_CANCELLED);
        order_view(*state, view, named_orderings[index]);
    }
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_once),
        cmocka_unit_test(each_allocation_and_all_after_it_fail),
        cmocka_unit_test(the_callback_can_cancel_at_any_call),
        cmocka_unit_test(the_callback_can_cancel_before_the_first_bisection),
        cmocka_unit_test(the_cancel_flag_stops_the_next_call_and_no_other),
    };
    return RUN_ON_CPU(tests);
}
