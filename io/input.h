/* A file's bytes, in memory. */
#ifndef LR_IO_INPUT_H
#define LR_IO_INPUT_H

#include "task.h"

/* Memory from the task's pool, with room past `capacity` for a final line end and a NUL. */
typedef struct lr_bytes {
    char *data;
    int64_t size;
    int64_t capacity;
} lr_bytes;

/* Makes the capacity at least `capacity`, keeping the contents. */
linrail_status lr_reserve_bytes(lr_task *task, lr_bytes *bytes, int64_t capacity);

/* Makes room for at least one more byte. */
linrail_status lr_grow_bytes(lr_task *task, lr_bytes *bytes);

/* Frees `bytes` and puts `successor` in its place. */
void lr_replace_bytes(lr_task *task, lr_bytes *bytes, lr_bytes successor);

bool lr_bytes_match(const lr_bytes *bytes, int64_t offset, const char *signature);

/* Reads a file or a pipe to its end. */
linrail_status lr_load_file(lr_task *task, lr_bytes *bytes);

#endif
