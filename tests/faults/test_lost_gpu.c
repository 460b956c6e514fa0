/* A real GPU's real failures. The last ends the use of CUDA in this process, and a memory checker
 * would rightly object to it. The mock only acts that one out. */
#include <string.h>

#include "backend/choice.h"
#include "backend/devices.h"
#include "faults/jobs.h"
#include "faults/mock.h"
#include "support/triangular.h"

static const lr_job HUGE_JOB = {.flops = 1e16};

static errand first_job(linrail_context *context) {
    return direct_jobs->make(context, direct_jobs->variant);
}

static void a_card_that_is_too_small_can_still_be_used(void **state) {
    errand work = first_job(*state);
    uint64_t expected = digest_of(work, *state);
    linrail_context_options options = {.device = tested_device(),
                                       .device_memory_limit = (int64_t)1 << 50};
    linrail_context *context = new_context(options);
    lr_device *gpu = lr_try_gpu(context);
    lr_buffer buffer = {0};
    assert_status(context, lr_buffer_reserve(&buffer, gpu, 2 * gpu->memory_bytes, "a test"),
                  LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), "free");
    assert_null(strstr(linrail_context_message(context), LR_RESTART_ADVICE));
    assert_int_equal(digest_of(work, context), expected);
    assert_int_equal(digest_of(work, new_context(options)), expected);
}

/* A triangular solve reads B where it lies. This view claims a gigabyte between rows, and so a
 * terabyte in all, of an array of a few kilobytes. */
static linrail_status solve_with_a_false_view(linrail_context *context) {
    model chain = tridiagonal_model(LINRAIL_FLOAT64, 1024);
    model t = triangle_of(&chain, true);
    linrail_sparse view = sparse_view(context, &t, (sparse_form){0});
    block b = random_block(&t, 1);
    linrail_dense from =
        dense_view(context, &b, (dense_form){LINRAIL_ROW_MAJOR, LINRAIL_MEMORY_DEVICE, 0});
    linrail_dense to = blank_view(context, &b, (dense_form){0});
    linrail_triangular *plan = new_triangular(context, (linrail_triangular_options){0});
    assert_ok(context, linrail_triangular_analyze(plan, &view));
    if (find_mock())
        set_faults(find_mock(), (mock_faults){.failing_synchronization = 1, .is_sticky = true});
    else
        from.leading_dimension = 1 << 27;
    return linrail_triangular_solve(plan, LINRAIL_PLAIN, &from, &to);
}

static void assert_asks_for_a_restart(const linrail_context *context, linrail_status status,
                                      linrail_status expected) {
    assert_status(context, status, expected);
    assert_contains(linrail_context_message(context), LR_RESTART_ADVICE);
}

static void assert_no_new_context_has_the_gpu(void) {
    linrail_context_options options = {sizeof options, .device = LINRAIL_DEVICE_CUDA};
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(&options, &context);
    assert_asks_for_a_restart(context, status, LINRAIL_DEVICE_UNAVAILABLE);
    linrail_context_destroy(context);
}

static void check_bits_of_the_cpu(errand work, linrail_context *context) {
    linrail_context *cpu = new_context((linrail_context_options){.device = LINRAIL_DEVICE_CPU});
    assert_int_equal(digest_of(work, context), digest_of(work, cpu));
}

static void assert_goes_on_with_the_cpu(linrail_context *context) {
    check_jobs(context, jobs_with(FOR_CPU, HAS_DATA_ON_THE_DEVICE), check_bits_of_the_cpu);
    lr_choice choice;
    assert_ok(context, lr_choose_device(context, &HUGE_JOB, &choice));
    assert_true(choice.device->is_host);
    assert_contains(choice.reason, LR_RESTART_ADVICE);
}

static void a_wild_read_asks_for_a_restart_and_auto_goes_on(void **state) {
    linrail_context *context = *state;
    linrail_context *bystander = new_context((linrail_context_options){0});
    lr_choice choice;
    assert_ok(bystander, lr_choose_device(bystander, &HUGE_JOB, &choice));
    assert_false(choice.device->is_host);
    errand *older_plan = begin_errand(first_job(context));
    assert_ok(context, run_errand(older_plan, context));

    assert_asks_for_a_restart(context, solve_with_a_false_view(context), LINRAIL_DEVICE_ERROR);
    assert_asks_for_a_restart(context, run_errand(older_plan, context), LINRAIL_DEVICE_UNAVAILABLE);
    assert_no_new_context_has_the_gpu();
    assert_goes_on_with_the_cpu(bystander);
    assert_goes_on_with_the_cpu(new_context((linrail_context_options){0}));
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_card_that_is_too_small_can_still_be_used),
        cmocka_unit_test(a_wild_read_asks_for_a_restart_and_auto_goes_on),
    };
    return RUN_ON_GPU(tests);
}
