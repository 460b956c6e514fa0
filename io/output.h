/* A file that takes its name only once it is complete. */
#ifndef LR_IO_OUTPUT_H
#define LR_IO_OUTPUT_H

#include <limits.h>

#include "task.h"

typedef struct lr_output {
    lr_task *task;
    int descriptor;
    bool is_direct; /* a device, a pipe or an open descriptor, which cannot be replaced */
    bool may_block; /* not a regular file */
    bool is_replacing;
    int64_t unsynced_bytes;
    char target[PATH_MAX];    /* the path, with symbolic links followed */
    char temporary[PATH_MAX]; /* empty while the new file has no name */
} lr_output;

/* lr_close_output must follow, whatever the result. */
linrail_status lr_open_output(lr_task *task, lr_output *output);

linrail_status lr_write_output(lr_output *output, const char *data, int64_t size);

/* For a format that is not written in order. The output may not be direct, and can be read too. */
linrail_status lr_write_output_at(lr_output *output, int64_t offset, const char *data,
                                  int64_t size);

/* Puts the file in place if `status` is LINRAIL_OK, and otherwise discards it. */
linrail_status lr_close_output(lr_output *output, linrail_status status);

#endif
