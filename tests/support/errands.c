#include "support/errands.h"

/* FNV-1a. */
void digest_bytes(errand *work, const void *bytes, int64_t count) {
    for (int64_t at = 0; at < count; at++)
        work->digest = (work->digest ^ ((const unsigned char *)bytes)[at]) * 0x100000001b3U;
}

linrail_status run_errand(errand *work, linrail_context *context) {
    work->digest = 0xcbf29ce484222325U;
    return work->run(work, context);
}

void end_errand(void *object) {
    errand *work = object;
    work->destroy(work->plan);
    work->plan = NULL;
}

errand *begin_errand(errand work) {
    errand *copy = scratch_copy(&work, 1, sizeof work);
    defer(end_errand, copy);
    return copy;
}

uint64_t digest_of(errand work, linrail_context *context) {
    errand *running = begin_errand(work);
    assert_ok(context, run_errand(running, context));
    end_errand(running);
    return running->digest;
}

void assert_gives(errand *work, linrail_context *context, uint64_t expected) {
    assert_ok(context, run_errand(work, context));
    assert_int_equal(work->digest, expected);
}

static uint64_t digest_with_threads(errand work, int threads) {
    return digest_of(work, new_context((linrail_context_options){.device = tested_device(),
                                                                 .threads = threads}));
}

void check_thread_counts(errand work) {
    uint64_t serial = digest_with_threads(work, 1);
    assert_int_equal(digest_with_threads(work, 2), serial);
    assert_int_equal(digest_with_threads(work, 5), serial);
}

int64_t held_bytes(const linrail_context *context) {
    return context->host_memory.used + context->device_memory.used;
}

/* A single failure is followed by a second try, and a lasting one by giving up. Returns whether
 * the work made the request at all. */
static bool refuse_request(errand *work, linrail_context *context, lr_account *account, int request,
                           bool is_lasting, uint64_t expected) {
    int64_t held = held_bytes(context);
    account->first_refused = account->requests + request;
    account->last_refused = is_lasting ? INT64_MAX : account->first_refused;
    linrail_status status = run_errand(work, context);
    bool was_refused = account->requests >= account->first_refused;
    account->last_refused = 0;
    if (status != (was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK))
        fail_msg("%s request %d gave %s: %s", account->name, request, linrail_status_name(status),
                 linrail_context_message(context));
    if (!is_lasting)
        assert_gives(work, context, expected);
    end_errand(work);
    if (held_bytes(context) != held)
        fail_msg("the failure of %s request %d leaks", account->name, request);
    return was_refused;
}

void check_failing_allocations(errand work, linrail_context *context) {
    uint64_t expected = digest_of(work, context);
    errand *running = begin_errand(work);
    lr_account *accounts[] = {&context->host_memory, &context->device_memory};
    for (int account = 0; account <= testing_gpu(); account++) {
        for (int is_lasting = 0; is_lasting <= 1; is_lasting++) {
            int request = 1;
            while (
                refuse_request(running, context, accounts[account], request, is_lasting, expected))
                request++;
            assert_true(request > 1);
        }
    }
}

void check_failing_reads(errand work, linrail_context *context) {
    chunked *source = chunks_of(work.input);
    source->reads = 0;
    uint64_t expected = digest_of(work, context);
    errand *running = begin_errand(work);
    for (int32_t read = source->reads; read > 0; read--) {
        source->reads = 0;
        source->failing_read = read;
        assert_status(context, run_errand(running, context), LINRAIL_IO_ERROR);
        assert_int_equal(source->reads, read);
        assert_gives(running, context, expected);
    }
}

typedef struct watcher {
    int calls;
    int cancelling_call;
    bool saw_nonsense;
} watcher;

static int watch(void *data, const char *stage, double fraction) {
    watcher *watching = data;
    watching->saw_nonsense |= !(stage && stage[0] && fraction >= 0 && fraction <= 1);
    return ++watching->calls == watching->cancelling_call;
}

void check_cancellation(errand work, linrail_context *usual) {
    watcher *watching = SCRATCH(watcher, 1);
    linrail_context *context = new_context((linrail_context_options){
        .device = tested_device(), .progress = watch, .progress_data = watching});
    uint64_t expected = digest_of(work, usual);
    assert_int_equal(digest_of(work, context), expected);
    int64_t held = held_bytes(context);
    int calls = watching->calls;
    assert_true(calls > 0);
    assert_false(watching->saw_nonsense);
    errand *running = begin_errand(work);
    for (int call = 1; call <= calls; call += 1 + call / 16) {
        *watching = (watcher){.cancelling_call = call};
        assert_status(context, run_errand(running, context), LINRAIL_CANCELLED);
    }
    assert_gives(running, context, expected);
    linrail_context_cancel(context);
    assert_status(context, run_errand(running, context), LINRAIL_CANCELLED);
    assert_gives(running, context, expected);
    end_errand(running);
    assert_int_equal(held_bytes(context), held);
}

void check_memory_limits(errand work, linrail_context *context) {
    uint64_t expected = digest_of(work, context);
    linrail_context *limited = limited_context(1 << 30);
    digest_of(work, limited); /* a GPU's context takes its buffers for copies */
    lr_account *account = tested_account(limited);
    int64_t held = account->used;
    errand *running = begin_errand(work);
    int64_t room = 1 << 10;
    for (; room < 1 << 28; room *= 2) {
        account->limit = held + room;
        linrail_status status = run_errand(running, limited);
        if (status == LINRAIL_OK)
            break;
        assert_status(limited, status, LINRAIL_OUT_OF_MEMORY);
        assert_contains(linrail_context_message(limited), "limit");
        end_errand(running);
        assert_int_equal(account->used, held);
    }
    assert_in_range(room, 1 << 11, 1 << 27);
    assert_int_equal(running->digest, expected);
}
