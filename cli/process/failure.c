#include "process/failure.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

static char message[2 * PATH_MAX];

void failure_record(const char *format, ...) {
    if (message[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

linrail_status checked(const linrail_context *context, linrail_status status) {
    if (status != LINRAIL_OK)
        failure_record("%s", linrail_context_message(context));
    return status;
}

const char *failure_message(void) {
    return message;
}

int exit_code(linrail_status status) {
    switch (status) {
    case LINRAIL_OK:
        return 0;
    case LINRAIL_SINGULAR:
    case LINRAIL_NOT_POSITIVE_DEFINITE:
    case LINRAIL_INACCURATE:
    case LINRAIL_NOT_CONVERGED:
    case LINRAIL_BREAKDOWN:
        return 1;
    case LINRAIL_INVALID_INPUT:
    case LINRAIL_IO_ERROR:
        return 2;
    case LINRAIL_CANCELLED:
        return 130;
    case LINRAIL_OUT_OF_MEMORY:
    case LINRAIL_DEVICE_UNAVAILABLE:
    case LINRAIL_DEVICE_ERROR:
        break;
    }
    return 3;
}
