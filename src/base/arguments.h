/* Checks of what a public call is given, and the caller's structs of any size. */
#ifndef LR_BASE_ARGUMENTS_H
#define LR_BASE_ARGUMENTS_H

#include "base/context.h"

/* Starts a call that returns a plan through `address`. */
static inline linrail_status lr_begin_creating(linrail_context *context, const void *address) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_clear_failure(context);
    return address ? LINRAIL_OK
                   : LR_FAIL(context, LINRAIL_INVALID_INPUT, "the address for the plan is NULL");
}

/* Starts the one-call form of a job, whose `result` may be NULL, and forgets the warnings of the
 * last one. */
linrail_status lr_begin_one_call(linrail_context *context, const void *result);

/* Fails unless the field `name`.`field` holds a value from 0 to `last`. */
linrail_status lr_check_range(linrail_context *context, const char *name, const char *field,
                              int64_t value, int64_t last);

/* Copies a caller's struct that starts with `struct_size` into `ours`, of `size` bytes. Fields that
 * the caller's lacks become zero, as do all of them if it is NULL. */
linrail_status lr_import_struct(linrail_context *context, const char *name, const void *theirs,
                                void *ours, size_t size);

/* Copies as much of `ours` as the caller's struct has room for. False if it is NULL or unsized. */
bool lr_export_struct(void *theirs, const void *ours, size_t size);

/* The same for a plan's result or report, which leaves the context's message alone. */
static inline linrail_status lr_give_struct(void *theirs, const void *ours, size_t size) {
    return lr_export_struct(theirs, ours, size) ? LINRAIL_OK : LINRAIL_INVALID_INPUT;
}

#endif
