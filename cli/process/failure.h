/* Why the command failed. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <linrail/context.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        linrail_status tried = (call);                                                             \
        if (tried != LINRAIL_OK)                                                                   \
            return tried;                                                                          \
    } while (0)

/* Records a printf-style message, and has the value `status`. */
#define FAIL(status, ...) (failure_record(__VA_ARGS__), (status))

/* Keeps the first message only, since later failures follow from it. */
__attribute__((format(printf, 1, 2))) void failure_record(const char *format, ...);

/* Passes on the status of a library call, and keeps its message before another call clears it. */
linrail_status checked(const linrail_context *context, linrail_status status);

const char *failure_message(void);

int exit_code(linrail_status status);

#endif
