#include "base/arguments.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_STRUCT_SIZE = 4096
};

linrail_status lr_check_range(linrail_context *context, const char *name, const char *field,
                              int64_t value, int64_t last) {
    if (value >= 0 && value <= last)
        return LINRAIL_OK;
    if (last == 0)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "%s.%s is %" PRId64 "; it must be 0", name,
                       field, value);
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "%s.%s is %" PRId64 "; it must be from 0 to %" PRId64, name, field, value, last);
}

/* A struct's size is a multiple of its first field's, so it never ends within a field. */
static bool is_plausible_size(size_t size) {
    return size >= sizeof(size_t) && size <= LARGEST_STRUCT_SIZE && size % sizeof(size_t) == 0;
}

linrail_status lr_begin_one_call(linrail_context *context, const void *result) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_clear_failure(context);
    lr_drop_passing_warnings(&context->ledger);
    if (result && !is_plausible_size(*(const size_t *)result))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "result has no struct_size");
    return LINRAIL_OK;
}

linrail_status lr_import_struct(linrail_context *context, const char *name, const void *theirs,
                                void *ours, size_t size) {
    memset(ours, 0, size);
    if (!theirs)
        return LINRAIL_OK;
    size_t their_size = *(const size_t *)theirs;
    if (!is_plausible_size(their_size))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "struct_size of %s is %zu; set it to the struct's sizeof", name, their_size);
    for (size_t byte = size; byte < their_size; byte++)
        if (((const char *)theirs)[byte] != 0)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "%s sets a field that Linrail %s lacks; use a newer library", name,
                           LINRAIL_VERSION);
    memcpy(ours, theirs, their_size < size ? their_size : size);
    return LINRAIL_OK;
}

bool lr_export_struct(void *theirs, const void *ours, size_t size) {
    if (!theirs || !is_plausible_size(*(size_t *)theirs))
        return false;
    size_t their_size = *(size_t *)theirs;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < size ? their_size : size);
    *(size_t *)theirs = their_size;
    return true;
}
