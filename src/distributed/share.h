/* One rank's share of a plan's factors. Routines that are called collective are run by all ranks at
 * once, and end in the same status on all. */
#ifndef LR_DISTRIBUTED_SHARE_H
#define LR_DISTRIBUTED_SHARE_H

#include "direct/plan.h"
#include "distributed/mail.h"
#include "distributed/mapping.h"

enum {
    LR_MOST_SLOTS = 4
};

/* What the other ranks are told of rank 0's plan. */
typedef struct lr_brief {
    int32_t size;
    int32_t kind;
    linrail_scalar value_scalar;
    linrail_scalar scalar; /* of the factors */
    bool moves_columns;
    bool is_on_gpu;
    bool may_change_device;
    double slice_flops;
    double tiny_pivot; /* these two once the plan has its storage */
    double raised_pivot;
} lr_brief;

/* Adjacent columns of a node's update that lie together, and land in one band of its parent. */
typedef struct lr_run {
    int32_t node;
    int32_t first;
    int32_t columns;
    int32_t holder;
    int32_t target; /* the band */
} lr_run;

/* The buffers in which a level receives other ranks' runs, and then their bands of pivots. */
typedef struct lr_slots {
    int64_t offsets[LR_MOST_SLOTS];
    int64_t bytes; /* of each */
    int32_t count;
} lr_slots;

/* A band during a factorization. */
typedef struct lr_band_state {
    int32_t awaited; /* for an own band, the next band of pivots to subtract */
    void *finished;  /* for a band of pivots, its values once they are at hand */
} lr_band_state;

/* A node as this rank sees it. Rows count from the start of the solve's zone. */
typedef struct lr_node_state {
    int32_t last_own_band; /* or LR_NOBODY */
    int64_t vector_row;    /* of the front's vector, if this rank has some of its pivots */
    int64_t update_row;    /* of its update vector, if this rank completes it */
    int64_t inbox_row;     /* of the same, if this rank starts its parent's vector */
    MPI_Request send;      /* the latest from any of these */
} lr_node_state;

typedef struct lr_share {
    lr_team *team;
    linrail_direct *plan; /* on rank 0 */
    lr_relay relay;
    lr_brief brief;
    lr_device *device;
    const lr_direct_kernels *kernels;
    bool is_mirrored;

    /* In host memory. */
    lr_pool pool;
    lr_mapping mapping;
    int32_t *node_rows; /* the nodes' `update_rows` and `positions` */
    int32_t *node_positions;
    lr_front_tree tree; /* of the pieces */
    lr_schedule schedule;
    lr_side rows; /* these two without scales */
    lr_side columns;
    lr_matrix matrix;     /* on rank 0 the whole, and otherwise the part for its pivots */
    int32_t *step_owners; /* for LU */
    double flops;

    /* The heap holds the pieces' updates, and as those die, the bands and the slots. */
    int64_t heap_bytes;
    int64_t *band_offsets;
    lr_slots *slots; /* by level */
    lr_run *runs;    /* that this rank sends or adds, by the parents' level */
    int64_t *run_starts;
    lr_band_state *band_states;
    lr_node_state *node_states;
    MPI_Request *sends;
    MPI_Request *alarms; /* to each rank */
    int64_t vector_rows;

    /* On the device. */
    lr_buffer storage;
    lr_zone zone; /* the heap, and then `step_data` */
    lr_factors factors;
    lr_factors band_factors;
    lr_buffer solve_storage;
    lr_zone solve_zone; /* the pieces' update vectors, and then the nodes' vectors */
    void *x;            /* rank 0 uses the plan's */
    int32_t solve_width;

    /* On the host, beside a GPU. */
    lr_buffer mirror;
    lr_buffer solve_mirror;
    lr_buffer host_values;
    lr_buffer host_scales;
} lr_share;

/* Collective. */
static inline linrail_status lr_agree_on_pool(lr_share *share) {
    return lr_team_agree(share->team, share->pool.failed ? LINRAIL_OUT_OF_MEMORY : LINRAIL_OK);
}

/* The rows' scales, and for LU the columns' after them. */
static inline int64_t lr_scale_count(const lr_share *share) {
    return (int64_t)share->brief.size * lr_update_halves(share->brief.kind);
}

static inline bool lr_owns_band(const lr_share *share, int32_t band) {
    return share->mapping.bands[band].owner == share->team->rank;
}

static inline int64_t lr_entry_bytes(const lr_share *share) {
    return (int64_t)linrail_scalar_size(share->brief.scalar);
}

static inline int64_t lr_band_bytes(const lr_share *share, int32_t band) {
    int32_t kind = share->brief.kind;
    int halves = lr_holds_pivots(&share->mapping, band)
                     ? lr_panel_halves(kind, &share->kernels->shape)
                     : lr_update_halves(kind);
    return halves * lr_entry_bytes(share) * lr_band_at(&share->mapping, band).half_entries;
}

static inline lr_band lr_own_band(const lr_share *share, int32_t band) {
    lr_band own = lr_band_at(&share->mapping, band);
    own.values = share->zone.memory + share->band_offsets[band];
    return own;
}

/* Whether this rank has a band of pivots or subtracts it. */
static inline bool lr_takes_turn(const lr_share *share, int32_t band) {
    return share->node_states[share->mapping.bands[band].node].last_own_band >= band;
}

/* share_device.c. Both are collective. Where the ranks cannot use the plan's device and it may
 * change, rank 0's plan gets another and the share is left without one. */

linrail_status lr_settle_device(lr_share *share);
void lr_settle_room(lr_share *share);

/* share_tree.c. All are collective. */

/* Maps the plan's fronts, gives each rank its own, and finds their memory. */
linrail_status lr_place_share(lr_share *share);

/* The same for their rows, once the plan has them. */
linrail_status lr_list_share(lr_share *share);

/* share_matrix.c. All are collective. */

linrail_status lr_spread_pattern(lr_share *share);
void lr_spread_values(lr_share *share);

/* Moves each rank's rows of a device's array with one for each step, from rank 0 or to it. */
void lr_scatter_steps(lr_share *share, void *array, int64_t row_bytes);
void lr_gather_steps(lr_share *share, void *array, int64_t row_bytes);

/* share_heap.c */

linrail_status lr_plan_heap(lr_share *share);

/* share_storage.c */

/* What lr_start_share takes on the device. */
int64_t lr_share_bytes(const lr_share *share);

/* Both are collective. */
linrail_status lr_start_share(lr_share *share);
linrail_status lr_widen_solves(lr_share *share, int32_t width);

void lr_release_share(lr_share *share);

/* top_assembly.c */

/* The most that one message of a run takes, unless it is a single column. */
int64_t lr_run_bytes(const lr_share *share);
linrail_status lr_list_runs(lr_share *share);

/* factoring.c */

linrail_status lr_reserve_requests(lr_share *share);

/* share_factor.c and share_solve.c. Both are collective. */

linrail_status lr_factor_share(lr_share *share);
linrail_status lr_solve_share(lr_share *share, const lr_front_solve *job);

/* Gives the nodes' vectors their rows. */
void lr_place_vectors(lr_share *share);

#endif
