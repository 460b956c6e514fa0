/* Statuses, contexts and devices.
 *
 * Structs that start with `struct_size` are set up as `T x = {.struct_size = sizeof x}`. Zero means
 * the default in every other field, and NULL stands for an options struct of defaults. */
#ifndef LINRAIL_CONTEXT_H
#define LINRAIL_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum linrail_status {
    LINRAIL_OK = 0,
    LINRAIL_SINGULAR = 1,
    LINRAIL_NOT_POSITIVE_DEFINITE = 2,
    LINRAIL_INACCURATE = 3,
    LINRAIL_NOT_CONVERGED = 4,
    LINRAIL_BREAKDOWN = 5,
    LINRAIL_INVALID_INPUT = 6,
    LINRAIL_IO_ERROR = 7,
    LINRAIL_OUT_OF_MEMORY = 8,
    LINRAIL_DEVICE_UNAVAILABLE = 9,
    LINRAIL_DEVICE_ERROR = 10,
    LINRAIL_CANCELLED = 11
} linrail_status;

/* The status as reports spell it, such as "not_positive_definite". Any other number gives
 * "unknown" and not NULL, so that whatever a call returned can be printed. */
const char *linrail_status_name(linrail_status status);

/* The library's version, "major.minor.patch". */
const char *linrail_version(void);

typedef enum linrail_device_kind {
    LINRAIL_DEVICE_AUTO = 0, /* whichever is predicted to finish first, copies included */
    LINRAIL_DEVICE_CPU = 1,
    LINRAIL_DEVICE_CUDA = 2 /* never falls back to the CPU */
} linrail_device_kind;

/* Called on the calling thread during long work, with the share of `stage` that is done.
 * A nonzero return cancels the work. */
typedef int (*linrail_progress_callback)(void *data, const char *stage, double fraction);

typedef struct linrail_context_options {
    size_t struct_size;
    int32_t device;              /* a linrail_device_kind */
    int32_t device_index;        /* which CUDA device */
    int64_t threads;             /* default: the cores that the process may use */
    int64_t memory_limit;        /* bytes of host memory; default: what is free */
    int64_t device_memory_limit; /* bytes of GPU memory; default: what is free */
    linrail_progress_callback progress;
    void *progress_data;
    void *cuda_stream; /* a cudaStream_t to work on; default: a stream of Linrail's own */
} linrail_context_options;

/* Holds all of Linrail's state. One thread at a time may use a context and its plans; separate
 * contexts work from separate threads. */
typedef struct linrail_context linrail_context;

/* Creates a context, and starts the GPU if `device` is LINRAIL_DEVICE_CUDA. After a failure
 * `*context` holds the message and must still be destroyed; it is NULL only if there was no memory
 * for it. */
linrail_status linrail_context_create(const linrail_context_options *options,
                                      linrail_context **context);

/* Destroy a context's plans, and free the matrices read through it, first. Accepts NULL. */
void linrail_context_destroy(linrail_context *context);

/* Why the last call failed: cause, place and remedy. Empty after a success. Rows, columns and
 * entries are numbered as the caller's matrix numbers them. */
const char *linrail_context_message(const linrail_context *context);

/* Makes the running call, or else the next one that does long work, return LINRAIL_CANCELLED.
 * Safe from any thread and from a signal handler. */
void linrail_context_cancel(linrail_context *context);

/* Host memory that a GPU copies from and to at the link's full rate. It starts the GPU, and is
 * plain memory where the context has none or is for the CPU. It counts against the memory limit.
 * Free it through the same context, before that is destroyed; the second call accepts NULL. */
linrail_status linrail_allocate_pinned(linrail_context *context, size_t bytes, void **memory);
void linrail_free_pinned(linrail_context *context, void *memory);

typedef struct linrail_device_info {
    size_t struct_size;
    const char *name;        /* "cpu" or "cuda:0", as in reports */
    const char *description; /* the processor's or the card's model */
    const char *libraries;   /* the BLAS, or the versions of the CUDA driver and runtime */
    int64_t units;           /* threads, or multiprocessors */
    int64_t memory_bytes;
    int64_t free_bytes;
    double double_flops; /* nominal peak rates, per second */
    double single_flops;
    double bytes_per_second; /* nominal memory bandwidth; 0 if unknown */
} linrail_device_info;

/* Describes the context's CPU or its GPU, starting the GPU if need be. Without a usable GPU it
 * returns LINRAIL_DEVICE_UNAVAILABLE, and the message says why. The context owns the strings. */
linrail_status linrail_context_device_info(linrail_context *context, linrail_device_kind kind,
                                           linrail_device_info *info);

#ifdef __cplusplus
}
#endif
#endif
