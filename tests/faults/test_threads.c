/* Separate contexts, used from separate threads at once. */
#include <pthread.h>
#include <stdio.h>

#include "faults/jobs.h"

enum {
    WORKERS = 8
};

/* Only the main thread may fail a test, so a worker notes its first complaint. */
typedef struct worker {
    pthread_t thread;
    pthread_barrier_t *barrier;
    linrail_context_options options;
    const job *jobs;
    int job_count;
    int first_job;
    errand *errands;
    const uint64_t *digests;
    char complaint[2 * LR_MESSAGE_CAPACITY];
} worker;

static void do_job(worker *self, linrail_context *context, int index) {
    errand *work = &self->errands[index];
    linrail_status status = run_errand(work, context);
    if (!self->complaint[0] && (status != LINRAIL_OK || work->digest != self->digests[index]))
        snprintf(self->complaint, sizeof self->complaint, "%s: %s", self->jobs[index].name,
                 status == LINRAIL_OK ? "other bits than alone" : linrail_context_message(context));
    end_errand(work);
}

/* Workers start each job together, and then go through the list again, each from its own place. */
static void *do_jobs(void *data) {
    worker *self = data;
    linrail_context *context = NULL;
    pthread_barrier_wait(self->barrier);
    linrail_status status = linrail_context_create(&self->options, &context);
    if (status != LINRAIL_OK)
        snprintf(self->complaint, sizeof self->complaint, "%s", linrail_context_message(context));
    for (int index = 0; index < self->job_count; index++) {
        pthread_barrier_wait(self->barrier);
        if (status == LINRAIL_OK)
            do_job(self, context, index);
    }
    for (int turn = 0; turn < self->job_count && status == LINRAIL_OK; turn++)
        do_job(self, context, (self->first_job + turn) % self->job_count);
    linrail_context_destroy(context);
    end_test();
    return NULL;
}

/* Errands write to their own arrays and files, so no two workers share one. */
static errand *errands_of(linrail_context *context, const job *jobs, int count) {
    errand *made = SCRATCH(errand, count);
    for (int index = 0; index < count; index++)
        made[index] = jobs[index].make(context, jobs[index].variant);
    return made;
}

static void eight_threads_get_the_bits_that_one_does(void **state) {
    const job *jobs = jobs_with(tested_trait(), 0);
    int count = 0;
    while (jobs[count].name)
        count++;
    const errand *alone = errands_of(*state, jobs, count);
    uint64_t *digests = SCRATCH(uint64_t, count);
    for (int index = 0; index < count; index++)
        digests[index] = digest_of(alone[index], *state);
    pthread_barrier_t barrier;
    assert_int_equal(pthread_barrier_init(&barrier, NULL, WORKERS), 0);
    worker *workers = SCRATCH(worker, WORKERS);
    for (int at = 0; at < WORKERS; at++)
        workers[at] = (worker){
            .barrier = &barrier,
            .options = {sizeof(linrail_context_options), tested_device(), .threads = 1 + at % 3},
            .jobs = jobs,
            .job_count = count,
            .first_job = at * count / WORKERS,
            .errands = errands_of(*state, jobs, count),
            .digests = digests};
    for (int at = 0; at < WORKERS; at++)
        assert_int_equal(pthread_create(&workers[at].thread, NULL, do_jobs, &workers[at]), 0);
    for (int at = 0; at < WORKERS; at++)
        assert_int_equal(pthread_join(workers[at].thread, NULL), 0);
    pthread_barrier_destroy(&barrier);
    for (int at = 0; at < WORKERS; at++)
        assert_string_equal(workers[at].complaint, "");
}

int main(void) {
    struct CMUnitTest tests[] = {cmocka_unit_test(eight_threads_get_the_bits_that_one_does)};
    return RUN_ON_EACH_DEVICE(tests);
}
