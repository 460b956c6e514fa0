#include "support/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/devices.h"
#include "backend/staging.h"

static linrail_device_kind device_under_test;
static linrail_context *shared_context;
static int64_t used_before_test;

linrail_device_kind tested_device(void) {
    return device_under_test;
}

bool testing_gpu(void) {
    return device_under_test == LINRAIL_DEVICE_CUDA;
}

linrail_memory tested_memory(void) {
    return testing_gpu() ? LINRAIL_MEMORY_DEVICE : LINRAIL_MEMORY_HOST;
}

lr_account *tested_account(linrail_context *context) {
    return testing_gpu() ? &context->device_memory : &context->host_memory;
}

int64_t requests_so_far(const linrail_context *context) {
    return context->host_memory.requests + context->device_memory.requests;
}

static int64_t bytes_in_use(const linrail_context *context) {
    return context->host_memory.used + context->device_memory.used;
}

static int set_up(void **state) {
    *state = shared_context;
    used_before_test = bytes_in_use(shared_context);
    return 0;
}

/* Also undoes what a failed test may have left set, so that it does not fail the next one. */
static int tear_down(void **state) {
    linrail_context *context = *state;
    context->host_memory.last_refused = 0;
    context->device_memory.last_refused = 0;
    context->cancel_requested = false;
    lr_clear_failure(context);
    end_test();
    assert_int_equal(bytes_in_use(context), used_before_test);
    return 0;
}

static int run_group(const char *name, struct CMUnitTest *tests, size_t count) {
    for (size_t test = 0; test < count; test++) {
        tests[test].setup_func = set_up;
        tests[test].teardown_func = tear_down;
    }
    cmocka_set_test_filter(getenv("LINRAIL_TEST_CASE"));
    print_message("On %s:\n", name);
    return _cmocka_run_group_tests(name, tests, count, NULL, NULL) != 0;
}

static int run_on(linrail_device_kind device, bool is_required, struct CMUnitTest *tests,
                  size_t count) {
    device_under_test = device;
    linrail_context_options options = {.struct_size = sizeof options, .device = device};
    linrail_status status = linrail_context_create(&options, &shared_context);
    if (status == LINRAIL_OK && testing_gpu()) /* the context keeps this ring, so it is no leak */
        status = lr_courier_open(&shared_context->devices->gpu);
    int exit_code = is_required || status != LINRAIL_DEVICE_UNAVAILABLE;
    if (status == LINRAIL_OK)
        exit_code = run_group(testing_gpu() ? "cuda" : "cpu", tests, count);
    else
        print_message("%s: %s\n", exit_code ? "Failed" : "Skipped",
                      linrail_context_message(shared_context));
    linrail_context_destroy(shared_context);
    return exit_code;
}

int run_on_cpu(struct CMUnitTest *tests, size_t count) {
    return run_on(LINRAIL_DEVICE_CPU, true, tests, count);
}

static bool variable_is(const char *name, const char *value) {
    const char *text = getenv(name);
    return strcmp(text ? text : "", value) == 0;
}

int run_on_gpu(struct CMUnitTest *tests, size_t count) {
    if (variable_is("LINRAIL_TEST_DEVICE", "cpu"))
        return 0;
    bool is_required =
        variable_is("LINRAIL_TEST_DEVICE", "cuda") || variable_is("LINRAIL_REQUIRE_CUDA", "1");
    return run_on(LINRAIL_DEVICE_CUDA, is_required, tests, count);
}

int run_on_each_device(struct CMUnitTest *tests, size_t count) {
    if (variable_is("LINRAIL_TEST_DEVICE", "cuda"))
        return run_on_gpu(tests, count);
    if (!variable_is("LINRAIL_TEST_DEVICE", "cpu") && !variable_is("LINRAIL_TEST_DEVICE", "")) {
        fputs("LINRAIL_TEST_DEVICE must be cpu or cuda\n", stderr);
        return 1;
    }
    int exit_code = run_on_cpu(tests, count);
    return exit_code | run_on_gpu(tests, count);
}

static void destroy_context(void *context) {
    linrail_context_destroy(context);
}

linrail_context *new_context(linrail_context_options options) {
    options.struct_size = sizeof options;
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(&options, &context);
    defer(destroy_context, context);
    assert_ok(context, status);
    return context;
}

/* Each thread has work space of its own. */
linrail_context *limited_context(int64_t bytes) {
    return new_context((linrail_context_options){.device = tested_device(),
                                                 .threads = 2,
                                                 .memory_limit = testing_gpu() ? 0 : bytes,
                                                 .device_memory_limit = testing_gpu() ? bytes : 0});
}

static lr_device *gpu_of(linrail_context *context) {
    lr_clear_failure(context);
    lr_device *gpu = NULL;
    assert_ok(context, lr_require_gpu(context, &gpu));
    return gpu;
}

static void release_buffer(void *buffer) {
    lr_buffer_release(buffer);
}

void deposit(linrail_context *context, linrail_memory memory, void *to, const void *from,
             int64_t bytes) {
    lr_device *holder = memory == LINRAIL_MEMORY_HOST ? lr_cpu(context) : gpu_of(context);
    lr_copy(holder, to, lr_cpu(context), from, bytes);
    assert_ok(context, lr_synchronize(holder));
}

void *place(linrail_context *context, linrail_memory memory, const void *from, int64_t bytes) {
    if (memory == LINRAIL_MEMORY_HOST)
        return scratch_copy(from, bytes, 1);
    lr_device *gpu = gpu_of(context);
    lr_buffer *buffer = SCRATCH(lr_buffer, 1);
    defer(release_buffer, buffer);
    assert_ok(context, lr_buffer_reserve(buffer, gpu, bytes, "a test's array"));
    deposit(context, memory, buffer->memory, from, bytes);
    return buffer->memory;
}

void *retrieve(linrail_context *context, linrail_memory memory, const void *from, int64_t bytes) {
    if (memory == LINRAIL_MEMORY_HOST)
        return scratch_copy(from, bytes, 1);
    void *copy = scratch(bytes, 1);
    assert_ok(context, lr_fetch(gpu_of(context), copy, from, bytes));
    return copy;
}
