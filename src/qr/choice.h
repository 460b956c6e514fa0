/* Which device factors a dense matrix. */
#ifndef LR_QR_CHOICE_H
#define LR_QR_CHOICE_H

#include "backend/choice.h"

typedef struct lr_qr_job {
    linrail_scalar scalar;
    double flops;
    double serial_columns; /* that a GPU eliminates one after another */
    double pageable_bytes; /* of input and output, by where they lie */
    double pinned_bytes;
    double gpu_bytes;
    int64_t resident_bytes; /* that cannot be streamed */
    int64_t calls;          /* that share the start */
} lr_qr_job;

/* Seconds for one call, from the input, where it lies, to the output. */
double lr_qr_cpu_seconds(const lr_qr_job *job, const lr_device_rates *rates, int64_t threads);
double lr_qr_gpu_seconds(const lr_qr_job *job, const lr_device_rates *rates, double start_seconds);

/* Follows the context's options, and loads what the chosen device needs. */
linrail_status lr_choose_for_qr(linrail_context *context, const lr_qr_job *job, lr_choice *choice);

#endif
