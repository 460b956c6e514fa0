/* A GPU that fails at each synchronization of each job, or refuses each request for memory. */
#include <string.h>

#include "backend/devices.h"
#include "faults/jobs.h"
#include "faults/mock.h"
#include "support/iterative.h"

typedef enum occasion {
    SYNCHRONIZATION,
    REQUEST
} occasion;

static mock_faults fault_at(occasion kind, int64_t number, bool is_sticky) {
    return (mock_faults){.failing_synchronization = kind == SYNCHRONIZATION ? number : 0,
                         .refused_request = kind == REQUEST ? number : 0,
                         .is_sticky = is_sticky};
}

/* Returns whether the run got as far as the fault. */
static bool meets_fault(errand *work, linrail_context *context, occasion kind, int64_t number,
                        bool is_sticky) {
    mock_controls *mock = find_mock();
    set_faults(mock, fault_at(kind, number, is_sticky));
    linrail_status status = run_errand(work, context);
    bool was_met = (kind == REQUEST ? mock->requests : mock->synchronizations) >= number;
    mock->faults = (mock_faults){0};
    linrail_status expected =
        kind == REQUEST && !is_sticky ? LINRAIL_OUT_OF_MEMORY : LINRAIL_DEVICE_ERROR;
    const char *message = linrail_context_message(context);
    bool advises_restart = strstr(message, LR_RESTART_ADVICE) != NULL;
    if (status != (was_met ? expected : LINRAIL_OK) || advises_restart != (was_met && is_sticky))
        fail_msg("%s %d gave %s: %s", kind == REQUEST ? "request" : "synchronization", (int)number,
                 linrail_status_name(status), message);
    if (was_met)
        assert_contains(message, status == LINRAIL_OUT_OF_MEMORY ? "memory" : MOCK_FAILURE);
    return was_met;
}

/* After each fault the same plan works, and in the end a new context does. */
static void sweep_passing_faults(errand work, linrail_context *context, occasion kind) {
    const mock_controls *mock = require_mock();
    uint64_t expected = digest_of(work, context);
    int64_t held = held_bytes(context);
    int64_t holdings = mock->holdings;
    errand *running = begin_errand(work);
    int64_t number = 0;
    for (bool was_met = true; was_met;) {
        was_met = meets_fault(running, context, kind, ++number, false);
        assert_gives(running, context, expected);
        end_errand(running);
        assert_int_equal(held_bytes(context), held);
        assert_int_equal(mock->holdings, holdings);
    }
    assert_true(number > 1);
    linrail_context *later = new_context((linrail_context_options){.device = tested_device()});
    assert_int_equal(digest_of(work, later), expected);
}

static void assert_asks_for_a_restart(const linrail_context *context, linrail_status status) {
    assert_status(context, status, LINRAIL_DEVICE_UNAVAILABLE);
    assert_contains(linrail_context_message(context), LR_RESTART_ADVICE);
}

/* After each fault the GPU is refused, and all that was taken from it is still given back. */
static void sweep_sticky_faults(errand work, occasion kind) {
    mock_controls *mock = require_mock();
    linrail_context_options options = {sizeof options, LINRAIL_DEVICE_CUDA, .threads = 1};
    int64_t holdings = mock->holdings;
    int64_t number = 0;
    for (bool was_met = true; was_met;) {
        linrail_context *context = NULL;
        assert_int_equal(linrail_context_create(&options, &context), LINRAIL_OK);
        was_met = meets_fault(&work, context, kind, ++number, true);
        if (was_met)
            assert_asks_for_a_restart(context, run_errand(&work, context));
        end_errand(&work);
        assert_int_equal(context->device_memory.used, 0);
        linrail_context_destroy(context);
        assert_int_equal(mock->holdings, holdings);
        set_faults(mock, (mock_faults){0});
    }
    assert_true(number > 1);
}

static void check_passing_errors(errand work, linrail_context *context) {
    sweep_passing_faults(work, context, SYNCHRONIZATION);
}

static void check_refusals(errand work, linrail_context *context) {
    sweep_passing_faults(work, context, REQUEST);
}

static void check_sticky_errors(errand work, linrail_context *context) {
    (void)context;
    sweep_sticky_faults(work, SYNCHRONIZATION);
    sweep_sticky_faults(work, REQUEST);
}

static void a_passing_error_is_reported_and_outlived(void **state) {
    check_jobs(*state, jobs_to_sweep(FOR_GPU, 0), check_passing_errors);
}

static void so_is_a_refusal_by_the_driver(void **state) {
    check_jobs(*state, jobs_to_sweep(FOR_GPU, 0), check_refusals);
}

static void a_sticky_error_asks_for_a_restart(void **state) {
    check_jobs(*state, jobs_to_sweep(FOR_GPU, 0), check_sticky_errors);
}

static void a_start_without_pinned_memory_can_be_tried_again(void **state) {
    (void)state;
    mock_controls *mock = require_mock();
    linrail_context *context = new_context((linrail_context_options){0});
    linrail_device_info info = {.struct_size = sizeof info};
    set_faults(mock, fault_at(REQUEST, 1, false));
    assert_status(context, linrail_context_device_info(context, LINRAIL_DEVICE_CUDA, &info),
                  LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), "pinned");
    assert_ok(context, linrail_context_device_info(context, LINRAIL_DEVICE_CUDA, &info));
    assert_string_equal(info.name, "cuda:0");
}

static void check_without_recordings(errand work, linrail_context *context) {
    mock_controls *mock = require_mock();
    int64_t at_first = mock->replays;
    uint64_t expected = digest_of(work, context);
    int64_t replays = mock->replays;
    errand *running = begin_errand(work);
    set_faults(mock, (mock_faults){.cannot_record = true});
    assert_gives(running, context, expected);
    assert_int_equal(mock->replays, replays);
    set_faults(mock, (mock_faults){0});
    assert_gives(running, context, expected);
    assert_int_equal(mock->replays - replays, replays - at_first);
}

static void a_failed_recording_changes_no_bits_and_is_tried_again(void **state) {
    const mock_controls *mock = require_mock();
    int64_t replays = mock->replays;
    check_jobs(*state, iterative_jobs, check_without_recordings);
    assert_true(mock->replays > replays);
}

/* `auto` decides between batches, so they must not depend on whether there is a recording. */
static void nor_does_it_change_what_auto_decides(void **state) {
    mock_controls *mock = require_mock();
    for (int order = 500; order < 20000; order *= 3) {
        model a = with_constants(tridiagonal_model(LINRAIL_FLOAT64, order), 2, -1);
        block b = zero_block(LINRAIL_FLOAT64, order, 1);
        b.values[0] = 1;
        outcome found[2];
        for (int fails = 0; fails < 2; fails++) {
            set_faults(mock, (mock_faults){.cannot_record = fails});
            iterative s = ready_iterative(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_AUTO));
            found[fails] = converge(&s, &b);
        }
        assert_int_equal(found[1].result.iterations, found[0].result.iterations);
        assert_same_bits(&found[1].x, &found[0].x);
    }
}

static void qr_says_when_its_libraries_are_missing(void **state) {
    mock_controls *mock = require_mock();
    linrail_context *context = new_context((linrail_context_options){.device = tested_device()});
    errand work = dense_jobs->make(*state, dense_jobs->variant);
    errand *running = begin_errand(work);
    set_faults(mock, (mock_faults){.lacks_dense_libraries = true});
    assert_status(context, run_errand(running, context), LINRAIL_DEVICE_UNAVAILABLE);
    assert_contains(linrail_context_message(context), MOCK_FAILURE);
    set_faults(mock, (mock_faults){0});
    assert_gives(running, context, digest_of(work, *state));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_passing_error_is_reported_and_outlived),
        cmocka_unit_test(so_is_a_refusal_by_the_driver),
        cmocka_unit_test(a_sticky_error_asks_for_a_restart),
        cmocka_unit_test(a_start_without_pinned_memory_can_be_tried_again),
        cmocka_unit_test(a_failed_recording_changes_no_bits_and_is_tried_again),
        cmocka_unit_test(nor_does_it_change_what_auto_decides),
        cmocka_unit_test(qr_says_when_its_libraries_are_missing),
    };
    return RUN_ON_GPU(tests);
}
