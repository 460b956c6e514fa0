/* NumPy's .npy files. */
#ifndef LR_IO_NPY_H
#define LR_IO_NPY_H

#include "contents.h"
#include "input.h"

#define LR_NPY_MAGIC "\x93NUMPY"
#define LR_NPY_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

/* `bytes` starts with the magic string. Its header is overwritten. */
linrail_status lr_read_npy(lr_task *task, lr_bytes *bytes, linrail_dense *matrix);

/* The same for the file's start alone. Gives the size of the whole file, or INT64_MAX. */
linrail_status lr_measure_npy(lr_task *task, lr_bytes *head, int64_t *size);

#endif
