/* The one-call solve among the caller's own threads and processes, and without a GPU. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/solver.h"

enum {
    SECONDS_UNTIL_HUNG = 120,
    NO_SUCH_GPU = 9999
};

/* All that a solve needs, made beforehand: cmocka serves only the test's own thread and process. */
typedef struct job {
    linrail_context *context;
    model a;
    block b;
    linrail_sparse a_view;
    linrail_dense b_view;
    linrail_dense x_view;
    linrail_direct_result result;
    linrail_status status;
} job;

static job new_job(linrail_context_options options, model a) {
    job work = {.context = new_context(options), .a = a, .b = random_block(&a, 2)};
    work.a_view = sparse_view(work.context, &a, (sparse_form){0});
    work.b_view = dense_view(work.context, &work.b, (dense_form){0});
    work.x_view = blank_view(work.context, &work.b, (dense_form){0});
    work.result.struct_size = sizeof work.result;
    return work;
}

static linrail_status run(job *work) {
    work->status = linrail_solve(work->context, NULL, &work->a_view, &work->b_view, &work->x_view,
                                 &work->result);
    return work->status;
}

static block checked_solution(const job *work) {
    assert_ok(work->context, work->status);
    block x = block_of(work->context, &work->x_view);
    assert_at_most(backward_error(&work->a, LINRAIL_PLAIN, &work->b, &x), promised_error(x.scalar));
    assert_at_most(work->result.backward_error, promised_error(x.scalar));
    return x;
}

static void *run_repeatedly(void *work) {
    for (int repeat = 0; repeat < 5 && run(work) == LINRAIL_OK; repeat++) {
    }
    return NULL;
}

static void two_contexts_work_from_two_threads(void **state) {
    (void)state;
    linrail_context_options options = {.device = tested_device(), .threads = 2};
    job jobs[] = {new_job(options, cubic_mesh_model(LINRAIL_FLOAT64, 15)),
                  new_job(options, cubic_mesh_model(LINRAIL_COMPLEX64, 14))};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_repeatedly, &jobs[0]), 0);
    run_repeatedly(&jobs[1]);
    assert_int_equal(pthread_join(thread, NULL), 0);
    for (job *work = jobs; work < jobs + LR_COUNT(jobs); work++) {
        block side_by_side = checked_solution(work);
        run(work);
        block alone = checked_solution(work);
        assert_same_bits(&side_by_side, &alone);
    }
}

/* The status of the job in a forked child, or LINRAIL_INACCURATE if it finds other bits than x. */
static int status_in_child(job *work, const block *x) {
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        alarm(SECONDS_UNTIL_HUNG);
        size_t bytes = (size_t)block_size(x) * sizeof(double complex);
        memset(work->x_view.values, 0, bytes);
        if (run(work) != LINRAIL_OK)
            _exit(work->status);
        bool is_same = memcmp(work->x_view.values, (const void *)x->values, bytes) == 0;
        _exit(is_same ? LINRAIL_OK : LINRAIL_INACCURATE);
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFEXITED(ending));
    return WEXITSTATUS(ending);
}

/* OpenMP's threads and CUDA's context are both left behind by a fork. */
static void a_forked_child_solves_on_the_cpu_and_is_refused_the_gpu(void **state) {
    (void)state;
    const linrail_device_kind devices[] = {LINRAIL_DEVICE_CPU, tested_device()};
    for (size_t device = 0; device < (testing_gpu() ? 2U : 1U); device++) {
        job work = new_job((linrail_context_options){.device = devices[device], .threads = 4},
                           cubic_mesh_model(LINRAIL_COMPLEX128, 16));
        run(&work);
        block x = checked_solution(&work);
        bool needs_gpu = devices[device] == LINRAIL_DEVICE_CUDA;
        assert_int_equal(status_in_child(&work, &x),
                         needs_gpu ? LINRAIL_DEVICE_UNAVAILABLE : LINRAIL_OK);
    }
}

static void a_request_for_cuda_never_falls_back(void **state) {
    (void)state;
    job work = new_job((linrail_context_options){0}, dense_model(LINRAIL_FLOAT64, 3));
    linrail_context_options options = {
        .struct_size = sizeof options, .device = LINRAIL_DEVICE_CUDA, .device_index = NO_SUCH_GPU};
    linrail_status status = linrail_context_create(&options, &work.context);
    assert_status(work.context, status, LINRAIL_DEVICE_UNAVAILABLE);
    assert_contains(linrail_context_message(work.context), "CUDA is unavailable: ");
    assert_status(work.context, run(&work), LINRAIL_DEVICE_UNAVAILABLE);
    linrail_context_destroy(work.context);
}

static void without_a_gpu_auto_takes_the_cpu_and_says_why(void **state) {
    (void)state;
    linrail_context *context = new_context((linrail_context_options){.device_index = NO_SUCH_GPU});
    solver s =
        factored_solver(context, cubic_mesh_model(LINRAIL_FLOAT64, 8), (linrail_direct_options){0});
    assert_solves(&s, 1);
    assert_string_equal(report_of(&s).device, "cpu");
    assert_true(strlen(report_of(&s).device_reason) > 0);
    assert_status(context, linrail_direct_factor(s.plan, s.view.values, LINRAIL_MEMORY_DEVICE),
                  LINRAIL_DEVICE_UNAVAILABLE);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(two_contexts_work_from_two_threads),
        cmocka_unit_test(a_forked_child_solves_on_the_cpu_and_is_refused_the_gpu),
        cmocka_unit_test(a_request_for_cuda_never_falls_back),
        cmocka_unit_test(without_a_gpu_auto_takes_the_cpu_and_says_why),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
