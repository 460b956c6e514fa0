/* Puts any plan through what can disturb it: threads, failing allocations, limits, cancellation. */
#ifndef TESTS_SUPPORT_ERRANDS_H
#define TESTS_SUPPORT_ERRANDS_H

#include "support/storage.h"

typedef struct errand {
    /* Creates `plan` if it is NULL, does the work, and passes every output to `digest_bytes`. */
    linrail_status (*run)(struct errand *work, linrail_context *context);
    void (*destroy)(void *plan);
    const void *options;
    const linrail_rows *input;
    void *plan;
    uint64_t digest;
} errand;

void digest_bytes(errand *work, const void *bytes, int64_t count);

/* A copy whose plan goes even if the test fails. Contexts that it uses must be made first. */
errand *begin_errand(errand work);
linrail_status run_errand(errand *work, linrail_context *context);
void assert_gives(errand *work, linrail_context *context, uint64_t expected);

/* Destroys an errand's plan, so that its next run makes a new one. */
void end_errand(void *object);

/* In both of a context's accounts. */
int64_t held_bytes(const linrail_context *context);

/* Of a successful run with a new plan. */
uint64_t digest_of(errand work, linrail_context *context);

void check_thread_counts(errand work);

/* In these, a failure must leak nothing, and leave a plan that then gives the usual bits. */
void check_failing_allocations(errand work, linrail_context *context);
void check_failing_reads(errand work, linrail_context *context);
void check_cancellation(errand work, linrail_context *usual);

/* Under limits that double from 1 KiB, the work fails cleanly until it gives the usual bits. */
void check_memory_limits(errand work, linrail_context *context);

#endif
