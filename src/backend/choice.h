/* Which device runs a job. The choice rests on the job's size and the devices' attributes, never on
 * a stopwatch, so it repeats. */
#ifndef LR_BACKEND_CHOICE_H
#define LR_BACKEND_CHOICE_H

#include "backend/device.h"
#include <linrail/report.h>

typedef struct lr_job {
    linrail_scalar scalar;
    double flops;
    double cpu_slowness; /* of those flops, beside dense products at the processor's full width; or
                            0 */
    double serial_flops; /* further ones, which a CPU leaves to one core */
    double memory_bytes; /* read and written on the device that runs it */
    double input_bytes;  /* that must reach the device, or come back */
    double serial_steps; /* that follow one another however wide the device is */
    bool input_on_gpu;
    double bytes_kept_on_host; /* of what a GPU makes and reads again, for lack of room */
} lr_job;

/* The slowness of flops that go through the BLAS. */
double lr_blas_slowness(const linrail_context *context);

double lr_host_bandwidth(int64_t threads);

/* What starting the context's GPU would still take. */
double lr_start_seconds(const linrail_context *context);

/* The cost model: seconds from the input, where it lies, to the result. */
double lr_cpu_seconds(const lr_job *job, const lr_device_rates *rates, int64_t threads);
double lr_gpu_seconds(const lr_job *job, const lr_device_rates *rates);

/* How many times faster so many cores read the host's memory than a GPU's kernels do. */
double lr_host_reading_advantage(int64_t cores);

enum {
    LR_REASON_CAPACITY = 640
};

typedef struct lr_choice {
    lr_device *device;
    char reason[LR_REASON_CAPACITY];
} lr_choice;

/* Whether the choice is `auto`'s to make, and an infinitely fast GPU would repay its start. */
bool lr_gpu_could_win(linrail_context *context, const lr_job *job);

/* Follows the context's options, and under `auto` starts CUDA only if a fast GPU could win. */
linrail_status lr_choose_device(linrail_context *context, const lr_job *job, lr_choice *choice);

void lr_set_choice(lr_choice *choice, lr_device *device, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills in the report's device, reason and precision, once a device is chosen. */
void lr_report_choice(const lr_choice *choice, linrail_scalar scalar, linrail_report *report);

double lr_peak_flops(const lr_device_rates *rates, linrail_scalar scalar);

#endif
