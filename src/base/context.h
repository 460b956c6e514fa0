/* The context as the library sees it: errors, threads, cancellation and progress. */
#ifndef LR_BASE_CONTEXT_H
#define LR_BASE_CONTEXT_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/ledger.h"
#include "base/memory.h"
#include "base/pages.h"
#include <linrail/context.h>

enum {
    LR_MESSAGE_CAPACITY = 1024
};

struct linrail_context {
    linrail_context_options options;
    double created_seconds;
    atomic_bool cancel_requested;
    atomic_int status; /* the first failure of the running call */
    char message[LR_MESSAGE_CAPACITY];
    lr_account host_memory;
    lr_account device_memory;
    lr_spare_pages spare_pages;
    int64_t bytes_to_device; /* running totals, of which stages take differences */
    int64_t bytes_to_host;
    bool reads_ahead; /* a file's own threads have the cores, so a team of ours would stall */
    lr_ledger ledger;
    struct lr_devices *devices;
};

/* Returns from the calling function if `call` fails. */
#define LR_TRY(call)                                                                               \
    do {                                                                                           \
        linrail_status lr_tried = (call);                                                          \
        if (lr_tried != LINRAIL_OK)                                                                \
            return lr_tried;                                                                       \
    } while (0)

/* Forgets the previous failure. Every public call that can fail starts with it. */
void lr_clear_failure(linrail_context *context);

/* Records a failure, unless the running call already has one. Safe from any thread. */
void lr_record_failure(linrail_context *context, linrail_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Records a failure and yields its status: `return LR_FAIL(context, status, format, ...)`. */
#define LR_FAIL(context, status, ...) (lr_record_failure(context, status, __VA_ARGS__), status)

/* The running call's first failure so far, on any thread. */
linrail_status lr_failure(const linrail_context *context);

/* How many threads to give a parallel region: 1 in a forked child, where OpenMP would hang. */
int lr_threads(const linrail_context *context);

/* The same, or 1 if `work` is under two `grain`s. Teams have no sizes in between, because OpenMP
 * ends and restarts threads whenever a team shrinks and grows. */
int lr_threads_for(const linrail_context *context, int64_t work, int64_t grain);

/* Whether this process was forked from one that had loaded Linrail. */
bool lr_in_forked_child(void);

/* Whether work should be abandoned, for a cancellation or a failure. Safe from any thread; the
 * calling thread then learns the status from lr_progress. */
bool lr_should_stop(const linrail_context *context);

/* Tells the caller of progress. Returns LINRAIL_CANCELLED if they asked for that, or else the
 * running call's failure so far. For the calling thread only. */
linrail_status lr_progress(linrail_context *context, const char *stage, double fraction);

/* Monotonic wall time. */
double lr_seconds(void);

#endif
