/* The parts of the mock GPU. */
#ifndef TESTS_MOCK_GPU_MOCK_H
#define TESTS_MOCK_GPU_MOCK_H

#include "backend/devices.h"
#include "backend/krylov_kernels.h"
#include "backend/row_programs.h"
#include "backend/triangular_kernels.h"
#include "controls.h"

#define MOCK_MEMORY_BYTES ((int64_t)8 << 30)

enum {
    MOST_LATE_COPIES = 256,
    GARBAGE = 0xff /* a NaN of every type */
};

/* A call of one of the kernels that an iteration is made of. One of the four is set. */
typedef struct launch {
    lr_pass_kernel *run_pass;
    void (*multiply)(lr_device *, linrail_scalar, const lr_layout *, const lr_product *);
    void (*substitute)(lr_device *, linrail_scalar, const lr_sweep *, const lr_substitution *);
    void (*scale)(lr_device *, lr_rows, const lr_scaling_job *);
    linrail_scalar scalar;
    lr_pass pass;
    lr_layout layout;
    lr_product product;
    lr_sweep sweep;
    lr_substitution substitution;
    lr_rows rows;
    lr_scaling_job scaling;
} launch;

typedef struct mock_state {
    lr_lines_copy late_copies[MOST_LATE_COPIES];
    int late_count;
    struct recording *recording; /* that is being made */
} mock_state;

extern mock_controls linrail_mock_controls;

/* Each fills in its services. */
void offer_memory(lr_device_services *services);
void offer_lanes(lr_device_services *services);
void offer_recordings(lr_device_services *services);

/* Replaces some of the CPU's kernels, which `device` has, by ones that act as a GPU's do. The
 * first is called once, before the second. */
void make_kernels(const lr_device *device);
void install_kernels(lr_device *device);

bool lies_on_device(const void *memory);
void make_late_copies(lr_device *device);

/* Runs a kernel, or adds it to the recording that is being made. */
void submit(lr_device *device, const launch *call);

/* Zeroed memory for the mock itself, which aborts for want of it. */
void *mock_allocate(int64_t count, size_t size);

#endif
