/* The seam: what a back end offers. This header and the kernel headers beside it are all that the
 * core and a plug-in share, and compile as C and as C++. */
#ifndef LR_BACKEND_DEVICE_H
#define LR_BACKEND_DEVICE_H

#include <stdbool.h>

#include "base/scalar.h"
#include <linrail/context.h>

enum {
    LR_SEAM_VERSION = 6, /* raise it with any change to a struct or table of the seam */
    LR_DEVICE_TEXT_CAPACITY = 256,
    LR_STAGING_SLOTS = 4,
    LR_MARKS = 3 * LR_STAGING_SLOTS
};

typedef struct lr_device lr_device;

/* What the cost model knows of a device. */
typedef struct lr_device_rates {
    double double_flops;
    double single_flops;
    double bytes_per_second;
} lr_device_rates;

typedef enum lr_residence {
    LR_ON_HOST,
    LR_ON_DEVICE,
    LR_ON_BOTH,
    LR_ON_OTHER_DEVICE
} lr_residence;

/* Work on one lane runs in order. Kernels and all other services use the first. */
typedef enum lr_lane {
    LR_WORK_LANE,
    LR_UP_LANE,
    LR_DOWN_LANE,
    LR_LANES
} lr_lane;

/* Pitches are in bytes. */
typedef struct lr_lines_copy {
    char *to;
    const char *from;
    int64_t to_pitch;
    int64_t from_pitch;
    int64_t lines;
    int64_t line_bytes;
} lr_lines_copy;

/* Services and kernels may return before the work is done, and run in the order of their calls.
 * Their failures are kept until `synchronize`. */
typedef struct lr_device_services {
    void (*close)(lr_device *device);
    int64_t (*free_bytes)(lr_device *device);
    void (*zero)(lr_device *device, void *memory, size_t bytes);
    /* Either side may be this device's memory or pinned host memory. */
    void (*copy)(lr_device *device, void *to, const void *from, size_t bytes);
    /* Waits for all work. Returns NULL, or the words for its first failure. */
    const char *(*synchronize)(lr_device *device);

    /* The rest is for a device with memory of its own. Allocations return NULL on failure. */
    void *(*allocate)(lr_device *device, size_t bytes);
    void (*release)(lr_device *device, void *memory);
    void *(*allocate_pinned)(lr_device *device, size_t bytes);
    void (*release_pinned)(lr_device *device, void *memory);
    lr_residence (*locate)(lr_device *device, const void *memory);
    /* Marks a lane's work so far with a number below LR_MARKS, and waits for such a mark. */
    void (*mark)(lr_device *device, lr_lane lane, int slot);
    void (*await_mark)(lr_device *device, int slot);
    /* Memory from a pool, in the order of the work and without waiting for it. */
    void *(*borrow)(lr_device *device, size_t bytes);
    void (*give_back)(lr_device *device, void *memory);
    void *(*stream)(lr_device *device);
    /* Kernels called between the first two are recorded, not run. A recording that failed is NULL.
     */
    void (*begin_recording)(lr_device *device);
    void *(*end_recording)(lr_device *device);
    void (*replay)(lr_device *device, void *recording);
    void (*release_recording)(lr_device *device, void *recording);
    /* A timer starts and stops in the order of the work, and is read after synchronizing. */
    void *(*create_timer)(lr_device *device);
    void (*press_timer)(lr_device *device, void *timer, bool stops);
    double (*timer_seconds)(lr_device *device, void *timer);
    void (*release_timer)(lr_device *device, void *timer);
    bool (*is_pinned)(lr_device *device, const void *memory);
    void (*copy_lines)(lr_device *device, lr_lane lane, const lr_lines_copy *copy);
    /* A lane's later work waits for the leader's work so far. */
    void (*follow)(lr_device *device, lr_lane lane, lr_lane leader);
    /* Pins the host's own memory, or returns false. */
    bool (*pin)(lr_device *device, void *memory, size_t bytes);
    void (*unpin)(lr_device *device, void *memory);
    /* NULL, or the words for a failure, met by any context, after which the process cannot use the
     * device again. `synchronize` then returns them each time. This does not wait. */
    const char *(*why_lost)(lr_device *device);
} lr_device_services;

/* Follows those words wherever a user sees them. */
#define LR_RESTART_ADVICE "this process cannot use CUDA again, so restart it or use the CPU"

struct lr_device {
    linrail_context *context; /* opaque to a plug-in */
    void *state;              /* the back end's own */
    bool is_host;
    bool maps_pinned_memory; /* at the host's own addresses */
    char name[16];
    char description[LR_DEVICE_TEXT_CAPACITY];
    char libraries[LR_DEVICE_TEXT_CAPACITY];
    int64_t units;
    int64_t memory_bytes;
    lr_device_rates rates;
    const lr_device_services *services;
    /* One table for each area and scalar type; NULL where the device cannot run it. */
    const struct lr_vector_kernels *vector[LR_SCALAR_TYPES];
    const struct lr_sparse_kernels *sparse[LR_SCALAR_TYPES];
    const struct lr_direct_kernels *direct[LR_SCALAR_TYPES];  /* Cholesky */
    const struct lr_direct_kernels *pivoted[LR_SCALAR_TYPES]; /* L D L^T and LU */
    const struct lr_triangular_kernels *triangular[LR_SCALAR_TYPES];
    const struct lr_delayed_kernels *delayed[LR_SCALAR_TYPES]; /* the host alone has these two */
    const struct lr_inverse_tile_kernels *inverse_tile[LR_SCALAR_TYPES];
    const struct lr_algebra_kernels *algebra[LR_SCALAR_TYPES];
    const struct lr_product_kernels *product[LR_SCALAR_TYPES];
    const struct lr_krylov_kernels *krylov[LR_SCALAR_TYPES];
    const struct lr_value_programs *value_programs[LR_SCALAR_TYPES];
    const struct lr_dense_kernels *dense[LR_SCALAR_TYPES];
    /* These two serve every type. */
    const struct lr_integer_kernels *integer;
    const struct lr_graph_programs *graph_programs;
    /* These work in float64 alone. */
    const struct lr_slab_programs *slab_programs;
    const struct lr_slab_kernels *slab;
    const struct lr_pca_kernels *pca;
    const struct lr_knn_kernels *knn;
};

/* A plug-in's one export. It fills `device`, or writes to `why_not` and returns false. Its first
 * three parameters never change, so that a plug-in of any version can refuse. A negative
 * index -1 - k stands for device k modulo the number of devices. */
typedef bool lr_plugin_open(int seam_version, char *why_not, size_t capacity, int index,
                            void *stream, lr_device *device);

#endif
