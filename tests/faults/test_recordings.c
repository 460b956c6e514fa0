/* A recording belongs to one context, but CUDA lets the whole process feel it: a wait for the whole
 * GPU is refused meanwhile, and spoils it. */
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#include "backend/devices.h"
#include "faults/jobs.h"
#include "krylov/plan.h"
#include "support/iterative.h"

/* As another library of the process might. */
static void wait_for_the_whole_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*synchronize)(void) = NULL;
    *(void **)&synchronize = dlsym(driver, "cuCtxSynchronize");
    synchronize();
    dlclose(driver);
}

static int *new_number(linrail_context *context) {
    return place(context, LINRAIL_MEMORY_DEVICE, &(int){7}, sizeof(int));
}

static int value_of(linrail_context *context, const int *number) {
    return *(int *)retrieve(context, LINRAIL_MEMORY_DEVICE, number, sizeof *number);
}

/* Ends a recording with the clearing of a number, and replays it unless it was spoiled. */
static void clear_by_recording(lr_device *gpu, int *number) {
    gpu->services->zero(gpu, number, sizeof *number);
    void *recording = gpu->services->end_recording(gpu);
    if (!recording)
        return;
    gpu->services->replay(gpu, recording);
    gpu->services->release_recording(gpu, recording);
}

static void a_long_solve_is_recorded(void **state) {
    model a = with_constants(tridiagonal_model(LINRAIL_FLOAT64, 500), 2, -1);
    iterative s = ready_iterative(*state, a, usual_pairing(LINRAIL_PRECONDITIONER_NONE));
    block b = random_block(&a, 1);
    converge(&s, &b);
    assert_non_null(s.plan->recording);
}

static void a_spoiled_recording_runs_nothing_and_fails_nothing(void **state) {
    linrail_context *context = *state;
    lr_device *gpu = lr_try_gpu(context);
    int *number = new_number(context);
    gpu->services->begin_recording(gpu);
    wait_for_the_whole_gpu();
    clear_by_recording(gpu, number);
    assert_int_equal(value_of(context, number), 7);

    gpu->services->begin_recording(gpu);
    clear_by_recording(gpu, number);
    assert_int_equal(value_of(context, number), 0);
}

/* Nothing is asserted while the recording is open, since a failure would leave it so. */
static void check_beside_a_recording(errand work, linrail_context *context) {
    uint64_t expected = digest_of(work, context);
    lr_device *gpu = lr_try_gpu(context);
    int *number = new_number(context);
    linrail_context *other = new_context((linrail_context_options){.device = tested_device()});
    gpu->services->begin_recording(gpu);
    linrail_status status = run_errand(&work, other);
    end_errand(&work);
    clear_by_recording(gpu, number);
    assert_ok(other, status);
    assert_int_equal(work.digest, expected);
    assert_int_equal(value_of(context, number), 0);
}

static void no_job_disturbs_the_recording_of_another_context(void **state) {
    check_jobs(*state, jobs_with(FOR_GPU, 0), check_beside_a_recording);
}

static void *end_context(void *data) {
    linrail_context_destroy(data);
    return NULL;
}

/* QR loads cuBLAS. The pause only gives its end the chance to do harm. */
static void nor_does_the_end_of_a_context(void **state) {
    linrail_context *context = *state;
    lr_device *gpu = lr_try_gpu(context);
    int *number = new_number(context);
    linrail_context_options options = {sizeof options, .device = tested_device()};
    linrail_context *other = NULL;
    assert_int_equal(linrail_context_create(&options, &other), LINRAIL_OK);
    digest_of(dense_jobs->make(context, dense_jobs->variant), other);

    gpu->services->begin_recording(gpu);
    pthread_t thread;
    int refusal = pthread_create(&thread, NULL, end_context, other);
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
    clear_by_recording(gpu, number);
    assert_int_equal(refusal, 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(value_of(context, number), 0);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_solve_is_recorded),
        cmocka_unit_test(a_spoiled_recording_runs_nothing_and_fails_nothing),
        cmocka_unit_test(no_job_disturbs_the_recording_of_another_context),
        cmocka_unit_test(nor_does_the_end_of_a_context)};
    return RUN_ON_GPU(tests);
}
