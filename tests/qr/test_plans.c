/* What every plan promises: repeats, clean interruptions, a report, and a reasoned device. */
#include <math.h>
#include <string.h>

#include "qr/choice.h"
#include "support/batches.h"
#include "support/sources.h"

/* A case's variant. */
enum {
    R_ALONE,
    IN_PLACE,
    DEFICIENT, /* in place too */
    WITH_Q,
    BATCH,
    FROM_SOURCE,
    APPENDING,
    JOB_KINDS
};

enum {
    BATCH_COUNT = 19
};

/* One use of a plan, on host memory, that can be run again. */
typedef struct job {
    qr_case c;
    linrail_qr *plan;
    block start; /* what `r` holds before each run */
    batch_view a;
    batch_view r;
    linrail_dense b;
    linrail_dense x;
    const feed *rows;
} job;

static bool makes_sense(const qr_case *c) {
    if (c->variant == WITH_Q)
        return c->method != LINRAIL_QR_TSQR;
    if (c->variant == BATCH)
        return c->method == LINRAIL_QR_HOUSEHOLDER && c->rows < 100;
    return c->variant < FROM_SOURCE || c->method >= LINRAIL_QR_CHOLESKY;
}

static void end_job(void *ended) {
    job *work = ended;
    linrail_qr_destroy(work->plan);
    work->plan = NULL;
}

static job *new_job(const qr_case *c, linrail_context *context) {
    job *work = SCRATCH(job, 1);
    defer(end_job, work);
    work->c = *c;
    work->c.context = context;
    int32_t k = k_of(c);
    int32_t count = c->variant == BATCH ? BATCH_COUNT : 1;
    dense_form form = {.layout = (int)c->scalar % 2, .gap = 1};
    block *a = tame_matrices(c, count);
    if (c->variant == DEFICIENT)
        memset(a->values, 0, (size_t)c->rows * sizeof *a->values);
    block r = noise_block(c->scalar, k, c->columns, 1);
    block b = noise_block(c->scalar, c->rows, 2, 2);
    bool is_in_place = c->variant == IN_PLACE || c->variant == DEFICIENT || c->variant == BATCH;
    work->a = view_batch(&work->c, a, count, form);
    work->r = is_in_place ? work->a : view_batch(&work->c, &r, 1, form);
    work->start = block_of(context, &work->r.whole);
    work->b = dense_view(context, &b, form);
    work->x = blank_of(&work->c, k, 2, form);
    work->rows = c->variant == FROM_SOURCE ? new_feed(context, a, c->rows / 2) : NULL;
    return work;
}

static linrail_status use_q(const job *work) {
    LR_TRY(linrail_qr_apply(work->plan, LINRAIL_TRANSPOSE, &work->b, &work->x));
    bool is_wide = work->c.rows < work->c.columns;
    return is_wide ? LINRAIL_OK : linrail_qr_solve(work->plan, &work->b, &work->x);
}

static void restore_r(const job *work) {
    const linrail_dense *r = &work->r.whole;
    bool is_by_row = r->layout == LINRAIL_ROW_MAJOR;
    for (int32_t column = 0; column < r->columns; column++)
        for (int32_t row = 0; row < r->rows; row++)
            store_value(r->values, r->scalar,
                        is_by_row ? row * r->leading_dimension + column
                                  : column * r->leading_dimension + row,
                        *entry_at(&work->start, row, column));
}

static linrail_status run_job(job *work) {
    const qr_case *c = &work->c;
    linrail_qr_options options = {sizeof options, c->method, .keep_q = c->variant == WITH_Q};
    restore_r(work);
    if (!work->plan)
        LR_TRY(
            linrail_qr_create(c->context, &options, c->rows, c->columns, c->scalar, &work->plan));
    if (c->variant == BATCH)
        return linrail_qr_factor_batch(work->plan, BATCH_COUNT, &work->a.first, &work->r.first,
                                       NULL);
    if (c->variant == FROM_SOURCE)
        return linrail_qr_factor_source(work->plan, &work->rows->source, &work->r.first);
    if (c->variant == APPENDING)
        return linrail_qr_append(work->plan, &work->a.first, &work->r.first);
    LR_TRY(linrail_qr_factor(work->plan, &work->a.first, &work->r.first));
    return options.keep_q ? use_q(work) : LINRAIL_OK;
}

typedef struct answer {
    block r;
    block x;
} answer;

static answer answer_of(job *work) {
    linrail_context *context = work->c.context;
    assert_ok(context, run_job(work));
    return (answer){block_of(context, &work->r.whole), block_of(context, &work->x)};
}

static void assert_answers(job *work, const answer *expected) {
    answer found = answer_of(work);
    assert_same_bits(&found.r, &expected->r);
    assert_same_bits(&found.x, &expected->x);
}

static void assert_kept_its_input(const job *work) {
    if (work->a.first.values == work->r.first.values || work->c.variant == APPENDING)
        assert_holds(work->c.context, &work->r.whole, &work->start);
}

static void check_repeats(const qr_case *c) {
    if (!makes_sense(c))
        return;
    job *work = new_job(c, c->context);
    answer first = answer_of(work);
    int64_t requests = requests_so_far(c->context);
    assert_answers(work, &first);
    assert_answers(work, &first);
    assert_int_equal(requests_so_far(c->context), requests);
}

static void a_repeated_call_allocates_nothing_and_gives_the_same_bits(void **state) {
    check_each_method(*state, JOB_KINDS, check_repeats);
}

static linrail_context *contexts_by_threads[3];

static void check_threads(const qr_case *c) {
    if (!makes_sense(c) || c->variant == DEFICIENT || c->variant == APPENDING)
        return;
    answer serial = answer_of(new_job(c, contexts_by_threads[0]));
    assert_answers(new_job(c, contexts_by_threads[1]), &serial);
    assert_answers(new_job(c, contexts_by_threads[2]), &serial);
}

static void the_thread_count_changes_no_bit(void **state) {
    static const int threads[] = {1, 2, 5};
    static const route routes[] = {{LINRAIL_QR_HOUSEHOLDER, 330, 290},
                                   {LINRAIL_QR_HOUSEHOLDER, 60, 40},
                                   {LINRAIL_QR_WIDE, 70, 2500},
                                   {LINRAIL_QR_CHOLESKY, 9001, 20},
                                   {LINRAIL_QR_TSQR, 9001, 20}};
    for (size_t at = 0; at < LR_COUNT(threads); at++)
        contexts_by_threads[at] = new_context(
            (linrail_context_options){.device = tested_device(), .threads = threads[at]});
    CHECK_ROUTES(*state, routes, JOB_KINDS, check_threads);
}

static int64_t bytes_in_use(const linrail_context *context) {
    return context->host_memory.used + context->device_memory.used;
}

/* A single failure is followed by a second try, and a lasting one by giving up. Returns whether
 * the job made the request at all. */
static bool refuse_request(job *work, const answer *expected, lr_account *account, int request,
                           bool is_lasting) {
    linrail_context *context = work->c.context;
    int64_t used = bytes_in_use(context);
    account->first_refused = account->requests + request;
    account->last_refused = is_lasting ? INT64_MAX : account->first_refused;
    linrail_status status = run_job(work);
    bool was_refused = account->requests >= account->first_refused;
    account->last_refused = 0;
    assert_status(context, status, was_refused ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
    if (was_refused)
        assert_kept_its_input(work);
    if (!is_lasting)
        assert_answers(work, expected);
    end_job(work);
    assert_int_equal(bytes_in_use(context), used);
    return was_refused;
}

static void check_refusals(const qr_case *c) {
    if (!makes_sense(c))
        return;
    job *work = new_job(c, c->context);
    answer expected = answer_of(work);
    end_job(work);
    lr_account *accounts[] = {&c->context->host_memory, &c->context->device_memory};
    for (int account = 0; account <= testing_gpu(); account++) {
        int request = 1;
        while (refuse_request(work, &expected, accounts[account], request, lr_is_single(c->scalar)))
            request++;
        assert_true(request > 1);
    }
}

static void each_allocation_may_fail(void **state) {
    check_each_method(*state, JOB_KINDS, check_refusals);
}

static void check_cancel_flag(const qr_case *c) {
    if (!makes_sense(c))
        return;
    job *work = new_job(c, c->context);
    answer expected = answer_of(work);
    linrail_context_cancel(c->context);
    assert_status(c->context, run_job(work), LINRAIL_CANCELLED);
    assert_kept_its_input(work);
    assert_answers(work, &expected);
}

static void the_cancel_flag_stops_the_next_call_and_no_other(void **state) {
    check_each_method(*state, JOB_KINDS, check_cancel_flag);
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

static void check_cancelling_callback(const qr_case *c) {
    if (!makes_sense(c) || c->variant == WITH_Q || c->scalar != LINRAIL_COMPLEX128)
        return;
    watcher *watching = c->context->options.progress_data;
    job *work = new_job(c, c->context);
    *watching = (watcher){0};
    answer expected = answer_of(work);
    int calls = watching->calls;
    assert_true(calls > 0);
    assert_false(watching->saw_a_bad_fraction);
    for (int call = 1; call <= calls; call++) {
        *watching = (watcher){.cancelling_call = call};
        assert_status(c->context, run_job(work), LINRAIL_CANCELLED);
        assert_kept_its_input(work);
    }
    assert_answers(work, &expected);
}

/* The limit cuts the longer matrices into several chunks. */
static void the_progress_callback_can_cancel_at_any_call(void **state) {
    (void)state;
    static const route routes[] = {{LINRAIL_QR_HOUSEHOLDER, 30, 20},
                                   {LINRAIL_QR_WIDE, 12, 3000},
                                   {LINRAIL_QR_CHOLESKY, 4000, 8},
                                   {LINRAIL_QR_TSQR, 4000, 8}};
    linrail_context *context = limited_context(2 << 20);
    context->options.progress = watch;
    context->options.progress_data = SCRATCH(watcher, 1);
    CHECK_ROUTES(context, routes, JOB_KINDS, check_cancelling_callback);
}

static linrail_report report_from(linrail_qr *plan) {
    linrail_report report = {.struct_size = sizeof report};
    assert_int_equal(linrail_qr_report(plan, &report), LINRAIL_OK);
    return report;
}

static const linrail_figure *figure_in(const linrail_report *report, const char *name) {
    int32_t figure = 0;
    while (figure + 1 < report->figure_count && strcmp(report->figures[figure]->name, name) != 0)
        figure++;
    assert_string_equal(report->figures[figure]->name, name);
    return report->figures[figure];
}

static double householder_flops(const qr_case *c) {
    double k = k_of(c);
    double real = 2.0 * c->rows * c->columns * k - 2 * k * k * k / 3;
    return lr_is_complex(c->scalar) ? 4 * real : real;
}

static void check_report(const qr_case *c) {
    static const char *const names[] = {"auto", "householder", "wide", "cholesky-qr2", "tsqr"};
    job *work = new_job(c, c->context);
    answer_of(work);
    linrail_report report = report_from(work->plan);
    assert_int_equal(report.status, LINRAIL_OK);
    assert_contains(report.device, testing_gpu() ? "cuda" : "cpu");
    assert_string_equal(report.device_reason, "requested");
    assert_string_equal(report.precision, lr_is_single(c->scalar) ? "single" : "double");
    assert_string_equal(figure_in(&report, "method")->text, names[c->method]);
    assert_int_equal(figure_in(&report, "fallback_reason")->kind, LINRAIL_FIGURE_NULL);
    assert_at_most(spread(figure_in(&report, "flops")->real, householder_flops(c)), 1 + 1e-12);
    assert_at_most(spread(qr_result(work->plan).flops, householder_flops(c)), 1 + 1e-12);
    assert_int_equal(report.stage_count, 1);
    assert_string_equal(report.stages[0]->name, "factor");
    assert_string_equal(report.stages[0]->device, report.device);
    assert_true(report.stages[0]->flops > 0);
}

static void the_report_names_the_device_the_method_and_the_flops(void **state) {
    check_each_method(*state, 1, check_report);
}

/* A and R cross the link once if they must, beside a few words of faults. */
static void check_bytes_moved(const qr_case *c) {
    bool crosses = testing_gpu() && c->variant;
    dense_form form = {.memory = c->variant ? LINRAIL_MEMORY_HOST : tested_memory()};
    block a = tame_matrix(c);
    linrail_dense from = dense_view(c->context, &a, form);
    linrail_dense to = blank_of(c, k_of(c), c->columns, form);
    linrail_qr *plan = plan_for(c, &a);
    assert_ok(c->context, linrail_qr_factor(plan, &from, &to));
    const linrail_stage *stage = report_from(plan).stages[0];
    int64_t size = crosses ? (int64_t)linrail_scalar_size(c->scalar) : 0;
    int64_t up = size * block_size(&a);
    int64_t down = size * to.rows * to.columns;
    int64_t words = testing_gpu() ? 256 : 0;
    assert_in_range(stage->bytes_to_device, up, up + words);
    assert_in_range(stage->bytes_to_host, down, down + words);
}

static void the_report_counts_the_bytes_moved(void **state) {
    check_each_method(*state, 2, check_bytes_moved);
}

static void the_report_has_a_stage_for_each_use_of_q(void **state) {
    qr_case c = {*state, LINRAIL_FLOAT64, .rows = 30, .columns = 20, .variant = WITH_Q};
    job *work = new_job(&c, *state);
    answer_of(work);
    linrail_report report = report_from(work->plan);
    assert_int_equal(report.stage_count, 3);
    assert_string_equal(report.stages[1]->name, "apply");
    assert_string_equal(report.stages[2]->name, "solve");
    assert_true(report.stages[1]->flops == 2.0 * 30 * 20 * 2);
    assert_true(report.stages[2]->flops > report.stages[1]->flops);
}

static void the_report_explains_a_fallback_until_the_next_factorization(void **state) {
    block a = graded_block(LINRAIL_FLOAT64, 200, 8, 1e13, 1);
    linrail_qr *plan = new_qr(*state, &a, (linrail_qr_options){0});
    assert_int_equal(qr_result(plan).method, LINRAIL_QR_AUTO);
    assert_null(report_from(plan).device);
    r_from(*state, plan, &a);
    linrail_report report = report_from(plan);
    assert_string_equal(figure_in(&report, "method")->text, "tsqr");
    assert_contains(figure_in(&report, "fallback_reason")->text, "ill conditioned");
    a = tame_block(LINRAIL_FLOAT64, 200, 8, 1);
    r_from(*state, plan, &a);
    assert_int_equal(qr_result(plan).method, LINRAIL_QR_CHOLESKY);
    assert_false(qr_result(plan).fell_back);
}

static void the_report_can_follow_a_failure(void **state) {
    block a = zero_block(LINRAIL_FLOAT32, 5, 5);
    linrail_dense view = blank_view(*state, &a, usual_form());
    linrail_qr *plan = new_qr(*state, &a, (linrail_qr_options){0});
    assert_status(*state, linrail_qr_factor(plan, &view, &view), LINRAIL_INVALID_INPUT);
    linrail_report report = report_from(plan);
    assert_int_equal(report.status, LINRAIL_INVALID_INPUT);
    assert_contains(report.message, "NaN");
    assert_string_equal(linrail_context_message(*state), report.message);
}

static linrail_report automatic_report(linrail_context *context, int32_t rows, int32_t columns,
                                       int64_t calls, linrail_memory memory) {
    block a = tame_block(LINRAIL_COMPLEX128, rows, columns, 1);
    linrail_dense view = dense_view(context, &a, (dense_form){.memory = memory});
    linrail_qr *plan = new_qr(context, &a, (linrail_qr_options){.expected_calls = calls});
    assert_ok(context, linrail_qr_factor(plan, &view, &view));
    block r = block_of(context, &view);
    assert_is_r_of(&a, &r);
    linrail_report report = report_from(plan);
    assert_contains(report.device_reason, "ms on the CPU");
    assert_contains(report.device_reason, "GPU");
    return report;
}

static void auto_settles_a_small_job_without_starting_cuda(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){0});
    assert_string_equal(automatic_report(context, 20, 90, 1, LINRAIL_MEMORY_HOST).device, "cpu");
    linrail_report report = {.struct_size = sizeof report};
    assert_ok(context, linrail_context_report(context, &report));
    assert_int_equal(report.stage_count, 0);
}

static void the_reason_speaks_of_calls_only_if_several_share_the_start(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){0});
    const char *alone = automatic_report(context, 20, 90, 1, LINRAIL_MEMORY_HOST).device_reason;
    assert_contains(alone, "starting the GPU takes");
    assert_null(strstr(alone, "call"));
    assert_contains(automatic_report(context, 20, 90, 7, LINRAIL_MEMORY_HOST).device_reason,
                    "spread over the 7 expected calls");
}

static void auto_spreads_the_start_over_the_expected_calls(void **state) {
    (void)state;
    if (!testing_gpu())
        skip();
    linrail_context *context = new_context((linrail_context_options){.threads = 1});
    assert_string_equal(automatic_report(context, 200, 3000, 1, LINRAIL_MEMORY_DEVICE).device,
                        "cpu");
    assert_contains(automatic_report(context, 200, 3000, 100000, LINRAIL_MEMORY_HOST).device,
                    "cuda");
}

static const lr_device_rates desktop_cpu = {1e12, 2e12, 0};
static const lr_device_rates consumer_card = {20e12 / 64, 20e12, 450e9};
static const lr_device_rates server_card = {30e12, 60e12, 3e12};

/* R of 400 x 16,000 from pageable memory. */
static lr_qr_job wide_job(linrail_scalar scalar) {
    qr_case c = {.scalar = scalar, .rows = 400, .columns = 16000};
    return (lr_qr_job){.scalar = scalar,
                       .flops = householder_flops(&c),
                       .serial_columns = 400,
                       .pageable_bytes = 2.0 * 400 * 16000 * (double)linrail_scalar_size(scalar),
                       .calls = 1};
}

static bool gpu_wins(lr_qr_job work, const lr_device_rates *card, double start_seconds) {
    double on_gpu = lr_qr_gpu_seconds(&work, card, start_seconds);
    double on_cpu = lr_qr_cpu_seconds(&work, &desktop_cpu, 16);
    assert_true(on_gpu > 0 && on_cpu > 0);
    return on_gpu < on_cpu;
}

static void a_card_that_is_weak_in_float64_gets_only_single_precision(void **state) {
    (void)state;
    assert_false(gpu_wins(wide_job(LINRAIL_COMPLEX128), &consumer_card, 0));
    assert_true(gpu_wins(wide_job(LINRAIL_COMPLEX64), &consumer_card, 0));
    assert_true(gpu_wins(wide_job(LINRAIL_COMPLEX128), &server_card, 0));
}

static void a_cold_card_needs_many_calls_to_win(void **state) {
    (void)state;
    lr_qr_job work = wide_job(LINRAIL_COMPLEX128);
    assert_false(gpu_wins(work, &server_card, 0.9));
    work.calls = 1000;
    assert_true(gpu_wins(work, &server_card, 0.9));
}

static void the_link_decides_a_job_of_little_arithmetic(void **state) {
    (void)state;
    lr_qr_job pageable = {.flops = 1e9, .pageable_bytes = 1e9, .calls = 1};
    lr_qr_job pinned = {.flops = 1e9, .pinned_bytes = 1e9, .calls = 1};
    lr_qr_job resident = {.flops = 1e9, .gpu_bytes = 1e9, .calls = 1};
    assert_at_most(1e9 / 32e9, lr_qr_gpu_seconds(&pageable, &server_card, 0));
    assert_true(gpu_wins(resident, &consumer_card, 0));
    assert_true(lr_qr_gpu_seconds(&pinned, &server_card, 0) <
                lr_qr_gpu_seconds(&pageable, &server_card, 0));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_call_allocates_nothing_and_gives_the_same_bits),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(the_cancel_flag_stops_the_next_call_and_no_other),
        cmocka_unit_test(the_progress_callback_can_cancel_at_any_call),
        cmocka_unit_test(the_report_names_the_device_the_method_and_the_flops),
        cmocka_unit_test(the_report_counts_the_bytes_moved),
        cmocka_unit_test(the_report_has_a_stage_for_each_use_of_q),
        cmocka_unit_test(the_report_explains_a_fallback_until_the_next_factorization),
        cmocka_unit_test(the_report_can_follow_a_failure),
        cmocka_unit_test(auto_settles_a_small_job_without_starting_cuda),
        cmocka_unit_test(the_reason_speaks_of_calls_only_if_several_share_the_start),
        cmocka_unit_test(auto_spreads_the_start_over_the_expected_calls),
        cmocka_unit_test(a_card_that_is_weak_in_float64_gets_only_single_precision),
        cmocka_unit_test(a_cold_card_needs_many_calls_to_win),
        cmocka_unit_test(the_link_decides_a_job_of_little_arithmetic),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
