/* Where a plan's static factors live, and who makes and applies them: one device, a GPU with the
 * host's memory, or several processes. All else in a plan is the same for every engine. */
#ifndef LR_DIRECT_ENGINE_H
#define LR_DIRECT_ENGINE_H

#include "backend/devices.h"
#include "backend/direct_kernels.h"
#include <linrail/direct.h>

/* The calls come in this order. Those that may be NULL say so. */
typedef struct lr_engine {
    /* Schedules the plan's tree, whose rows are not known yet, well enough to know the memory.
     * Until the matrix is resident it may change the plan's choice of device instead, and is then
     * called again with fronts for that one. */
    linrail_status (*place)(linrail_direct *plan);
    /* Measures, or fills, its arrays in the plan's storage, beside those that every engine has: the
     * sides, `diagonal`, `half_turns` and the findings. */
    void (*lay_out)(linrail_direct *plan, lr_arena *arena);
    /* Completes the schedule, once the rows are known. */
    linrail_status (*list)(linrail_direct *plan);
    /* Follows the filling of the storage. After a failure it may be called again. */
    linrail_status (*start)(linrail_direct *plan);
    /* Factors the resident matrix, and leaves all pivots and findings in the plan's arrays. */
    linrail_status (*factor)(linrail_direct *plan);
    /* Both sweeps. There are update vectors only for the plan's `update_vector_rows`. */
    linrail_status (*substitute)(linrail_direct *plan, const lr_front_solve *job);
    /* Gives up what `place` and the later calls took, apart from the tree's pool. It may follow any
     * of them, or itself, and may be NULL. */
    void (*release)(linrail_direct *plan);
} lr_engine;

/* What `place` tells the plan. */
typedef struct lr_engine_needs {
    int64_t update_vector_rows;
    int64_t other_device_bytes;  /* that `start` takes on the plan's device */
    int64_t host_bytes;          /* that it takes on the host, for a GPU's factors */
    int32_t most_solve_width;    /* or 0 for the kernels' own */
    int32_t most_single_columns; /* up to so many right-hand sides are faster one by one */
} lr_engine_needs;

/* All factors on the plan's device. */
extern const lr_engine lr_resident_engine;

#endif
