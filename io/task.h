/* One read or write of a file: its scratch memory, its messages and its parallel loops. */
#ifndef LR_IO_TASK_H
#define LR_IO_TASK_H

#include <inttypes.h>

#include "base/context.h"
#include "base/integers.h"
#include <linrail/io.h>

enum {
    LR_NO_LINE = 0,
    LR_FAULT_CAPACITY = 400,
    LR_POLL_INTERVAL = 1 << 16, /* cheap steps between two looks at the cancel flag */
    LR_WAIT_MILLISECONDS = 50   /* the same, while waiting for the other end of a pipe */
};

typedef struct lr_task {
    linrail_context *context;
    const char *path;
    linrail_read_options options;
    bool transposes;    /* a general sparse matrix, as it is assembled */
    bool unfolds;       /* a symmetric file, to both triangles */
    bool expects_names; /* of a table's rows and columns, which settles some doubts */
    bool reads_labels;  /* and not a matrix */
    linrail_stage stage;
    lr_pool pool;
    double done; /* the share of the stage last reported */
} lr_task;

/* Starts a public call, which lr_task_end ends. */
lr_task lr_task_begin(linrail_context *context, const char *stage, const char *path);

/* Fails if there is no path, or if the call is cancelled before it starts. */
linrail_status lr_task_check(lr_task *task);

/* Frees the scratch memory, enters the stage in the report, and returns `status`. */
linrail_status lr_task_end(lr_task *task, linrail_status status);

/* Returns the cancellation or failure so far. For the calling thread only. */
linrail_status lr_task_poll(lr_task *task);

/* Whether the path ends in `extension`, in any letter case and before a possible ".gz". */
bool lr_has_extension(const char *path, const char *extension);
bool lr_has_gzip_extension(const char *path);

/* Something wrong with a file's contents. */
typedef struct lr_fault {
    int64_t line;
    char text[LR_FAULT_CAPACITY];
} lr_fault;

void lr_describe_fault(lr_fault *fault, int64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void lr_record_refusal(lr_task *task, int64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills in a fault and yields false: `return LR_FAULT(fault, line, format, ...)`. */
#define LR_FAULT(...) (lr_describe_fault(__VA_ARGS__), false)

/* Fails with the path and line in front: `return LR_REFUSE(task, line, format, ...)`. */
#define LR_REFUSE(...) (lr_record_refusal(__VA_ARGS__), LINRAIL_INVALID_INPUT)

/* Fails with "cannot `verb` PATH" and the system's words for `error`. Safe from any thread. */
linrail_status lr_fail_system(const lr_task *task, const char *verb, int error);

/* Warns with the path in front. */
void lr_task_warn(lr_task *task, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Items [begin, end) of a loop. Work that finds a fault describes it here and returns false. */
typedef struct lr_range {
    int64_t begin;
    int64_t end;
    lr_fault fault;
} lr_range;

typedef bool (*lr_range_work)(void *data, lr_range *range);

/* Does `work` on `count` items, `grain` at a time, on all threads, and advances the progress to
 * `until`. Of several faults it reports the first in item order, whichever was found first. */
linrail_status lr_run_ranges(lr_task *task, int64_t count, int64_t grain, double until,
                             lr_range_work work, void *data);

#endif
