/* A pipe or a gzip stream tells its size only at its end, so it is watched while it grows, and
 * refused early if it cannot be a matrix or a list of names. */
#ifndef LR_IO_WATCH_H
#define LR_IO_WATCH_H

#include "input.h"

/* Starts as zeros. */
typedef struct lr_watch {
    int64_t examined;   /* bytes */
    int64_t line_start; /* of the line in which those end */
    int64_t declared;   /* the most bytes that a header accounts for, or 0 if there is none */
    bool is_binary;
} lr_watch;

/* To be called whenever `bytes` has grown. */
linrail_status lr_watch_stream(lr_task *task, lr_watch *watch, const lr_bytes *bytes);

#endif
