/* What a run did and what it cost. */
#ifndef LINRAIL_REPORT_H
#define LINRAIL_REPORT_H

#include <linrail/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The latest run of one stage. */
typedef struct linrail_stage {
    const char *name;
    const char *device;
    double start_seconds; /* since the context was created */
    double seconds;       /* wall time, with the device synchronized */
    double flops;
    int64_t bytes_to_device;
    int64_t bytes_to_host;
} linrail_stage;

typedef enum linrail_figure_kind {
    LINRAIL_FIGURE_NULL = 0, /* not measured */
    LINRAIL_FIGURE_TEXT = 1,
    LINRAIL_FIGURE_INTEGER = 2,
    LINRAIL_FIGURE_REAL = 3,
    LINRAIL_FIGURE_GROUP = 4
} linrail_figure_kind;

/* One key of a report's `result`, for callers that print any job's report. Each job also offers
 * its figures as a plain struct. */
typedef struct linrail_figure {
    const char *name;
    int32_t kind; /* a linrail_figure_kind: which field below holds the value */
    int32_t member_count;
    const struct linrail_figure *const *members;
    const char *text;
    int64_t integer;
    double real;
} linrail_figure;

/* The pointers belong to the plan or context that filled the report, until its next call. */
typedef struct linrail_report {
    size_t struct_size;
    int32_t status; /* a linrail_status, of the latest call */
    int32_t warning_count;
    int32_t stage_count;
    int32_t figure_count;
    const char *message;
    const char *const *warnings;
    const char *device; /* NULL until a device is chosen, as are the next two */
    const char *device_reason;
    const char *precision;              /* "double" or "single" */
    const linrail_stage *const *stages; /* in the order in which they first ran */
    const linrail_figure *const *figures;
    int64_t peak_host_bytes; /* of Linrail's own allocations in the whole context */
    int64_t peak_device_bytes;
} linrail_report;

/* Reports what belongs to no plan: the stages "start" (of the GPU), "read" and "write", the
 * warnings that they gave, and those of the latest one-call job. Reads add up in one stage, and so
 * do writes. */
linrail_status linrail_context_report(linrail_context *context, linrail_report *report);

/* Writes the report as one JSON object. Like snprintf, it writes at most `capacity` bytes, the
 * terminator included, and returns the length of the whole text. */
size_t linrail_report_json(const linrail_report *report, char *text, size_t capacity);

#ifdef __cplusplus
}
#endif
#endif
