/* The ledger behind a report, and the report as JSON. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/devices.h"

static char *json_of(const linrail_report *report) {
    size_t length = linrail_report_json(report, NULL, 0);
    char *text = SCRATCH(char, (int64_t)length + 1);
    assert_int_equal(linrail_report_json(report, text, length + 1), length);
    assert_int_equal(strlen(text), length);
    return text;
}

static char *json_of_figure(linrail_figure figure) {
    return json_of(
        &(linrail_report){.figure_count = 1, .figures = (const linrail_figure *[]){&figure}});
}

static void a_whole_report(void **state) {
    (void)state;
    linrail_stage stage = {"factor", "cuda:0", 9, 0.25, 1e20, 16, 8};
    linrail_figure positive = lr_count_figure("positive", 3);
    linrail_figure method = lr_text_figure("method", "cholesky");
    linrail_figure inertia = {.name = "inertia",
                              .kind = LINRAIL_FIGURE_GROUP,
                              .member_count = 1,
                              .members = (const linrail_figure *[]){&positive}};
    linrail_report report = {.status = LINRAIL_INACCURATE,
                             .message = "why",
                             .warning_count = 2,
                             .warnings = (const char *[]){"one", "two"},
                             .device = "cuda:0",
                             .precision = "double",
                             .stage_count = 1,
                             .stages = (const linrail_stage *[]){&stage},
                             .figure_count = 2,
                             .figures = (const linrail_figure *[]){&inertia, &method},
                             .peak_host_bytes = INT64_MAX};
    assert_string_equal(
        json_of(&report),
        "{\"schema\": 1, \"status\": \"inaccurate\", \"message\": \"why\", "
        "\"warnings\": [\"one\", \"two\"], \"device\": \"cuda:0\", \"device_reason\": null, "
        "\"precision\": \"double\", \"stages\": [{\"name\": \"factor\", \"device\": \"cuda:0\", "
        "\"seconds\": 0.25, \"flops\": 1e+20, \"bytes_to_device\": 16, \"bytes_to_host\": 8}], "
        "\"peak_host_bytes\": 9223372036854775807, \"peak_device_bytes\": 0, "
        "\"result\": {\"inertia\": {\"positive\": 3}, \"method\": \"cholesky\"}}");
}

static void any_bytes_become_a_valid_string(void **state) {
    (void)state;
    const char *const pairs[][2] = {
        {"a\"b\\c", "\"a\\\"b\\\\c\""},
        {"\n\t\x01", "\"\\u000a\\u0009\\u0001\""},
        {"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80", "\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\""},
        {"caf\xe9 x", "\"caf\\ufffd x\""},                         /* Latin-1 */
        {"\xe2\x82", "\"\\ufffd\\ufffd\""},                        /* cut short */
        {"\xc0\xaf", "\"\\ufffd\\ufffd\""},                        /* overlong */
        {"\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\""},             /* a surrogate */
        {"\xf4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""}}; /* beyond Unicode */
    for (size_t pair = 0; pair < LR_COUNT(pairs); pair++)
        assert_contains(json_of(&(linrail_report){.message = pairs[pair][0]}), pairs[pair][1]);
}

static void a_short_buffer_gets_the_start_and_a_terminator(void **state) {
    (void)state;
    linrail_report report = {.message = "a message"};
    const char *whole = json_of(&report);
    for (size_t capacity = 0; capacity <= strlen(whole); capacity++) {
        char *text = memset(SCRATCH(char, (int64_t)capacity + 1), '#', capacity + 1);
        assert_int_equal(linrail_report_json(&report, text, capacity), strlen(whole));
        assert_int_equal(text[capacity], '#');
        if (capacity == 0)
            continue;
        assert_int_equal(text[capacity - 1], '\0');
        assert_memory_equal(text, whole, capacity - 1);
    }
}

static void unmeasured_figures_are_null(void **state) {
    (void)state;
    assert_contains(json_of_figure(lr_text_figure("x", NULL)), "{\"x\": null}");
    assert_contains(json_of_figure(lr_count_figure("x", -1)), "{\"x\": null}");
    assert_contains(json_of_figure(lr_real_figure("x", NAN)), "{\"x\": null}");
    assert_contains(json_of_figure(lr_count_figure("x", 0)), "{\"x\": 0}");
}

static void reals_read_back_exactly_and_infinity_is_a_number(void **state) {
    (void)state;
    const double reals[] = {0.1, 1.0 / 3, -2.5e-300, 4.9e-324, 1.7976931348623157e308};
    for (size_t real = 0; real < LR_COUNT(reals); real++) {
        const char *json = json_of_figure(lr_real_figure("x", reals[real]));
        assert_true(strtod(strrchr(json, ':') + 1, NULL) == reals[real]);
    }
    assert_contains(json_of_figure(lr_real_figure("x", -INFINITY)), "-1.7976931348623157e308}");
}

static linrail_stage stage_with(linrail_context *context, const char *name, int64_t amount) {
    linrail_stage stage = lr_stage_begin(context, name, "cpu");
    stage.flops = (double)amount;
    context->bytes_to_device += amount;
    return stage;
}

static void stages_are_replaced_added_and_forgotten_by_name(void **state) {
    lr_ledger *ledger = SCRATCH(lr_ledger, 1);
    lr_stage_replace(*state, ledger, stage_with(*state, "analyze", 1));
    lr_stage_replace(*state, ledger, stage_with(*state, "factor", 2));
    lr_stage_add(*state, ledger, stage_with(*state, "solve", 4));
    lr_stage_replace(*state, ledger, stage_with(*state, "factor", 8));
    lr_stage_add(*state, ledger, stage_with(*state, "solve", 16));
    lr_stage_forget(ledger, "analyze");
    linrail_report report = lr_ledger_report(*state, ledger);
    assert_int_equal(report.stage_count, 2);
    assert_string_equal(report.stages[0]->name, "factor");
    assert_int_equal(report.stages[0]->bytes_to_device, 8);
    assert_int_equal(report.stages[1]->bytes_to_device, 20);
    assert_true(report.stages[1]->flops == 20);
}

static void warnings_are_given_once_and_an_excess_is_admitted(void **state) {
    lr_ledger *ledger = SCRATCH(lr_ledger, 1);
    lr_warn(ledger, "warning %d", 0);
    lr_warn(ledger, "warning %d", 0);
    assert_int_equal(lr_ledger_report(*state, ledger).warning_count, 1);
    for (int warning = 1; warning <= LR_MAX_WARNINGS; warning++)
        lr_warn(ledger, "warning %d", warning);
    linrail_report report = lr_ledger_report(*state, ledger);
    assert_int_equal(report.warning_count, LR_MAX_WARNINGS);
    assert_contains(report.warnings[0], "left out");
    assert_string_equal(report.warnings[1], "warning 2");
    assert_string_equal(report.warnings[LR_MAX_WARNINGS - 1], "warning 12");
}

static void choices_have_the_names_of_the_command(void **state) {
    (void)state;
    assert_string_equal(linrail_direct_method_name(LINRAIL_DIRECT_LDL), "ldl");
    assert_string_equal(linrail_ordering_name(LINRAIL_ORDERING_AMD), "amd");
    assert_string_equal(linrail_pivoting_name(LINRAIL_PIVOTING_DELAYED), "delayed");
    assert_string_equal(linrail_solve_route_name(LINRAIL_SOLVE_ON_HOST), "host");
    assert_string_equal(linrail_precision_name(LINRAIL_PRECISION_SINGLE), "single");
    assert_string_equal(linrail_triangle_name(LINRAIL_TRIANGLE_UPPER), "upper");
    assert_string_equal(linrail_metric_name(LINRAIL_COSINE), "cosine");
    assert_string_equal(linrail_krylov_method_name(LINRAIL_KRYLOV_AUTO), "auto");
    assert_null(linrail_direct_method_name(LINRAIL_DIRECT_LU + 1));
    assert_null(linrail_ordering_name(LINRAIL_ORDERING_ND + 1));
    assert_null(linrail_pivoting_name(LINRAIL_PIVOTING_DELAYED + 1));
    assert_null(linrail_solve_route_name(LINRAIL_SOLVE_STREAMED + 1));
    assert_null(linrail_precision_name(LINRAIL_PRECISION_SINGLE + 1));
    assert_null(linrail_triangle_name(LINRAIL_TRIANGLE_UPPER + 1));
    assert_null(linrail_metric_name(LINRAIL_COSINE + 1));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_report),
        cmocka_unit_test(any_bytes_become_a_valid_string),
        cmocka_unit_test(a_short_buffer_gets_the_start_and_a_terminator),
        cmocka_unit_test(unmeasured_figures_are_null),
        cmocka_unit_test(reals_read_back_exactly_and_infinity_is_a_number),
        cmocka_unit_test(stages_are_replaced_added_and_forgotten_by_name),
        cmocka_unit_test(warnings_are_given_once_and_an_excess_is_admitted),
        cmocka_unit_test(choices_have_the_names_of_the_command),
    };
    return RUN_ON_CPU(tests);
}
