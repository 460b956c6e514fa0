/* Hybrid memory: a GPU makes the factors part by part, and they live in pinned host memory, laid
 * out as they would be on the GPU. */
#ifndef LR_DIRECT_HYBRID_HYBRID_H
#define LR_DIRECT_HYBRID_HYBRID_H

#include "backend/depot.h"
#include "direct/engine.h"
#include "direct/fronts_on_device.h"
#include "direct/hybrid/parts.h"

typedef struct lr_hybrid {
    lr_parts parts;
    int64_t most_band_counters;
    int32_t *band_counters; /* on the device */
    lr_depot depot;         /* the panels, and then the host's end of the stack */
    char *stack;
    lr_buffer solve_storage; /* on the host */
} lr_hybrid;

/* Its `place` follows the resident engine's, whose figures it starts from. */
extern const lr_engine lr_hybrid_engine;

/* transfers.c. Counts and places are in values, and each half is moved. */

/* An array on the device, with its second half at a distance. */
typedef struct lr_halves {
    char *values;
    int64_t half_entries;
} lr_halves;

char *lr_hybrid_slot(const linrail_direct *plan, int slot);
void lr_read_stack(linrail_direct *plan, int64_t first, int64_t count, lr_halves to);
void lr_write_stack(linrail_direct *plan, int64_t first, int64_t count, lr_halves from);

/* Sends the panels' entries [first, end) to the host, beside the device's later work. */
void lr_store_panels(linrail_direct *plan, int64_t first, int64_t end, lr_halves from);

/* Moves a finished band of a front's pivots to the host, or back, in the order of the work. */
void lr_move_band(linrail_direct *plan, const lr_front *front, const lr_band *band, bool to_host);

/* banded.c */

linrail_status lr_factor_banded(linrail_direct *plan, const lr_part *part, lr_pace *pace);

/* solve.c */

/* Notes in the plan's needs which numbers of right-hand sides go to the host one by one. */
void lr_choose_hybrid_solves(linrail_direct *plan);
int64_t lr_hybrid_solve_bytes(const linrail_direct *plan);
linrail_status lr_hybrid_substitute(linrail_direct *plan, const lr_front_solve *job);

#endif
