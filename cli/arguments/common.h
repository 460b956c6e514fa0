/* The options that every subcommand takes. */
#ifndef CLI_COMMON_H
#define CLI_COMMON_H

#include "arguments/syntax.h"

typedef struct common_settings {
    linrail_context_options context;
    int32_t precision; /* a linrail_precision */
    int64_t repeats;   /* runs after the first */
    const char *trace;
    const char *plot;
    bool json;
} common_settings;

extern common_settings common;
extern const option common_options[];

#endif
