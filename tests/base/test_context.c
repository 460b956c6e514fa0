/* Contexts, and structs from callers that were built against older or newer headers. */
#include <string.h>

#include "base/arguments.h"
#include "support/devices.h"
#include "support/outcomes.h"

static void assert_context_is_refused(const void *options, const char *words) {
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(options, &context);
    assert_status(context, status, LINRAIL_INVALID_INPUT);
    assert_contains(linrail_context_message(context), words);
    linrail_context_destroy(context);
}

static void bad_options_are_named(void **state) {
    (void)state;
    const size_t size = sizeof(linrail_context_options);
    assert_context_is_refused(&(linrail_context_options){0}, "struct_size");
    assert_context_is_refused(&(linrail_context_options){.struct_size = SIZE_MAX}, "struct_size");
    for (size_t cut = 1; cut < sizeof(size_t); cut++)
        assert_context_is_refused(&(linrail_context_options){.struct_size = size - cut},
                                  "struct_size");
    assert_context_is_refused(&(linrail_context_options){.struct_size = size, .device = 3},
                              "device");
    assert_context_is_refused(&(linrail_context_options){.struct_size = size, .threads = -1},
                              "threads");
    assert_context_is_refused(&(linrail_context_options){.struct_size = size, .memory_limit = -1},
                              "memory_limit");
}

static int64_t threads_given_by(const void *options) {
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(options, &context);
    assert_ok(context, status);
    linrail_device_info info = {.struct_size = sizeof info};
    assert_ok(context, linrail_context_device_info(context, LINRAIL_DEVICE_CPU, &info));
    linrail_context_destroy(context);
    return info.units;
}

static void an_older_struct_is_read_only_to_its_end(void **state) {
    (void)state;
    linrail_context_options options = {.threads = 7, .memory_limit = -1};
    options.struct_size = offsetof(linrail_context_options, memory_limit);
    assert_int_equal(threads_given_by(&options), 7);
    options.struct_size = offsetof(linrail_context_options, threads);
    assert_int_equal(threads_given_by(&options), threads_given_by(NULL));
}

static void a_newer_struct_serves_while_its_new_fields_are_zero(void **state) {
    (void)state;
    struct {
        linrail_context_options known;
        int64_t unknown;
    } newer = {.known = {.struct_size = sizeof newer, .threads = 7}};
    assert_int_equal(threads_given_by(&newer), 7);
    newer.unknown = 1;
    assert_context_is_refused(&newer, "newer library");
}

static void results_are_written_to_the_size_that_the_caller_gives(void **state) {
    struct {
        linrail_device_info known;
        int64_t unknown;
    } newer = {.known.struct_size = sizeof newer, .unknown = -1};
    assert_ok(*state, linrail_context_device_info(*state, tested_device(), &newer.known));
    assert_int_equal(newer.known.struct_size, sizeof newer);
    assert_int_equal(newer.unknown, 0);

    linrail_device_info older = {.struct_size = offsetof(linrail_device_info, units), .units = -1};
    assert_ok(*state, linrail_context_device_info(*state, tested_device(), &older));
    assert_string_equal(older.name, newer.known.name);
    assert_int_equal(older.units, -1);

    older.struct_size = 0;
    assert_status(*state, linrail_context_device_info(*state, tested_device(), &older),
                  LINRAIL_INVALID_INPUT);
}

static void the_device_describes_itself(void **state) {
    linrail_device_info info = {.struct_size = sizeof info};
    assert_ok(*state, linrail_context_device_info(*state, tested_device(), &info));
    assert_string_equal(info.name, testing_gpu() ? "cuda:0" : "cpu");
    assert_true(strlen(info.description) > 0);
    assert_in_range(info.free_bytes, 1, info.memory_bytes);
    assert_true(info.double_flops > 0);
    assert_at_most(info.double_flops, info.single_flops);
}

static void the_first_failure_of_a_call_is_the_one_kept(void **state) {
    lr_clear_failure(*state);
    lr_record_failure(*state, LINRAIL_IO_ERROR, "the %s", "cause");
    lr_record_failure(*state, LINRAIL_CANCELLED, "a consequence");
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_context_report(*state, &report), LINRAIL_OK);
    assert_string_equal(linrail_status_name(report.status), "io_error");
    assert_string_equal(report.message, "the cause");
}

static void only_a_status_has_a_name_for_any_number(void **state) {
    (void)state;
    assert_string_equal(linrail_status_name(LINRAIL_CANCELLED + 1), "unknown");
    assert_string_equal(linrail_scalar_name(LINRAIL_COMPLEX64), "complex64");
    assert_null(linrail_scalar_name(LINRAIL_COMPLEX64 + 1));
}

static void the_least_ranges_and_sizes_are_worded_well(void **state) {
    lr_clear_failure(*state);
    assert_invalid(*state, lr_check_range(*state, "options", "reserved", 1, 0),
                   "options.reserved is 1; it must be 0");
    lr_size_words one = lr_size_text(1);
    lr_size_words two = lr_size_text(2);
    assert_string_equal(one.text, "1 byte");
    assert_string_equal(two.text, "2 bytes");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(an_older_struct_is_read_only_to_its_end),
        cmocka_unit_test(a_newer_struct_serves_while_its_new_fields_are_zero),
        cmocka_unit_test(results_are_written_to_the_size_that_the_caller_gives),
        cmocka_unit_test(the_device_describes_itself),
        cmocka_unit_test(the_first_failure_of_a_call_is_the_one_kept),
        cmocka_unit_test(only_a_status_has_a_name_for_any_number),
        cmocka_unit_test(the_least_ranges_and_sizes_are_worded_well),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
