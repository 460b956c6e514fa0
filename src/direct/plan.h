/* A direct solver's plan, as its stages share it. */
#ifndef LR_DIRECT_PLAN_H
#define LR_DIRECT_PLAN_H

#include "backend/delayed_kernels.h"
#include "backend/journal.h"
#include "backend/vector_kernels.h"
#include "direct/hybrid/hybrid.h"
#include "sparse/resident.h"
#include <linrail/direct.h>

typedef enum lr_plan_state {
    LR_PLAN_EMPTY,
    LR_PLAN_ANALYZED,
    LR_PLAN_FACTORED
} lr_plan_state;

/* How the plan factors. It changes when the values call for it, or when a weaker route fails. */
typedef struct lr_route {
    lr_factor_kind kind;
    bool is_narrow;  /* single-precision factors of a double-precision matrix */
    bool is_delayed; /* the safe path */
    bool is_matched;
} lr_route;

/* The latest matching, in host memory. */
typedef struct lr_plan_matching {
    lr_pool pool;
    int32_t *partners;
    double *scales;   /* of rows and then columns */
    bool moves_rows;  /* whether any row's partner is another */
    bool is_odd;      /* as a permutation of LU's columns */
    bool is_current;  /* whether it was made from the latest values */
    bool is_uploaded; /* whether the resident matrix has its scales */
} lr_plan_matching;

/* Row-major blocks of right-hand sides on the plan's device, all in the caller's numbering but
 * the last three. */
typedef struct lr_solve_space {
    int32_t width;
    void *b;
    void *x;
    void *candidate; /* for x, until it proves better */
    void *residual;
    void *work;
    void *narrow_work;
    void *update_vectors;
    lr_summary *summaries;
} lr_solve_space;

/* What a factorization tells the host. */
typedef struct lr_factor_findings {
    int32_t failure_mark;
    int32_t perturbed_count;
    lr_pair determinant_parts[LR_PARTS];
} lr_factor_findings;

/* The safe path's side of the plan, in host memory. */
typedef struct lr_delayed_path {
    lr_delayed_factors *factors;
    lr_factors analysis;
    lr_buffer scales;
    lr_buffer block; /* of right-hand sides from the GPU */
} lr_delayed_path;

/* The members of a figure in the report. */
typedef struct lr_figure_group {
    linrail_figure members[3];
    const linrail_figure *list[3];
} lr_figure_group;

struct linrail_direct {
    linrail_context *context;
    lr_journal journal;
    linrail_direct_options options;
    lr_plan_state state;
    bool has_order;
    bool has_factored; /* since then the route only grows stronger, where the values allow it */
    bool is_shaped;
    /* If set after the plan's creation, the engine of every route but the safe path; and its own.
     */
    const lr_engine *outer_engine;
    void *outer_state;

    /* From the pattern. */
    linrail_sparse view; /* the analyzed matrix's description, without its arrays */
    int32_t size;
    lr_pool pattern_pool;
    lr_pattern pattern;
    int32_t *order; /* of rows; it outlives the fronts, so that new ones can keep it */

    /* From the values. */
    lr_resident resident;
    lr_buffer host_values;
    lr_route route;
    lr_plan_matching matching;

    /* From the route: the fronts in host memory, and then the storage on the device. */
    lr_pool tree_pool;
    lr_front_tree tree;
    lr_side columns; /* without scales */
    const lr_engine *engine;
    lr_engine_needs needs;
    int64_t room_when_placed;
    lr_schedule schedule;
    lr_buffer storage;
    lr_factors factors;
    lr_factor_findings *findings;
    lr_solve_space single;
    lr_delayed_path delayed;
    lr_hybrid hybrid;

    /* Taken by the first solve that needs them. */
    lr_buffer wide_storage;
    lr_buffer krylov_storage;
    lr_buffer transit[2]; /* packed blocks on their way from or to the other device: b, x */

    linrail_direct_result result;
    lr_figure_group sign_figures;
    lr_figure_group inertia_figures;
};

static inline linrail_scalar lr_factor_scalar(const linrail_direct *plan) {
    if (!plan->route.is_narrow)
        return plan->view.scalar;
    return lr_is_complex(plan->view.scalar) ? LINRAIL_COMPLEX64 : LINRAIL_FLOAT32;
}

static inline int64_t lr_factor_bytes(const linrail_direct *plan, int64_t values) {
    return values * (int64_t)linrail_scalar_size(lr_factor_scalar(plan));
}

/* The device that holds the factors. Vectors and residuals stay on the plan's own. */
static inline lr_device *lr_factor_device(const linrail_direct *plan) {
    return plan->route.is_delayed ? lr_cpu(plan->context) : plan->journal.choice.device;
}

static inline const lr_direct_kernels *lr_plan_kernels(const linrail_direct *plan) {
    const lr_device *device = lr_factor_device(plan);
    bool pivots = plan->route.kind != LR_CHOLESKY;
    return (pivots ? device->pivoted : device->direct)[lr_factor_scalar(plan)];
}

static inline const lr_vector_kernels *lr_plan_vectors(const linrail_direct *plan) {
    return plan->journal.choice.device->vector[plan->view.scalar];
}

static inline const lr_sparse_kernels *lr_plan_sparse(const linrail_direct *plan) {
    return plan->journal.choice.device->sparse[plan->view.scalar];
}

/* Cholesky in full precision is stable whatever the matrix and its scaling. */
static inline bool lr_is_always_stable(const linrail_direct *plan) {
    return plan->route.kind == LR_CHOLESKY && !plan->route.is_narrow;
}

/* Whether rows and columns are eliminated in different orders. */
static inline bool lr_moves_columns(const linrail_direct *plan) {
    return plan->route.kind == LR_LU && plan->route.is_matched && plan->matching.moves_rows;
}

/* Whether some rows must stay beside a partner. */
static inline bool lr_has_pairs(const linrail_direct *plan) {
    return plan->route.kind != LR_LU && plan->route.is_matched && plan->matching.moves_rows;
}

/* plan.c */

/* Starts a public call that needs the plan to have reached `state`. */
linrail_status lr_plan_enter(linrail_direct *plan, lr_plan_state state);

/* Takes the plan back to `state`, and forgets the figures, and for LR_PLAN_EMPTY the memory, that
 * came after it. */
void lr_plan_rewind(linrail_direct *plan, lr_plan_state state);

/* Forgets the figures of the factors, which are about to be replaced. */
void lr_plan_forget_factors(linrail_direct *plan);

/* Releases the fronts and all that was laid out for them. */
void lr_plan_drop_shape(linrail_direct *plan);

/* The same for a matching that changed the graph, which needs a new order unless it is the
 * caller's. */
void lr_plan_drop_order(linrail_direct *plan);

double lr_plan_tolerance(const linrail_direct *plan);
double lr_default_tolerance(linrail_scalar scalar);

/* About as many multiply-adds as the device does between two reports of progress. */
double lr_plan_slice_flops(const linrail_direct *plan);
lr_pace lr_plan_pace(const linrail_direct *plan);

/* route.c */

/* The route that the options suggest before any values are seen. */
lr_route lr_first_route(const linrail_direct *plan);

/* Takes the route that a resident matrix's values call for, matching them if need be. Fails for
 * values that the requested method cannot factor, or that nothing can. */
linrail_status lr_follow_values(linrail_direct *plan, const lr_resident *resident);

/* Leaves Cholesky for L D L^H. */
linrail_status lr_abandon_cholesky(linrail_direct *plan);

/* Takes the next stronger route, if there is one: full precision, a matching of the latest values,
 * and if it `may_delay`, the safe path. */
linrail_status lr_strengthen_route(linrail_direct *plan, bool may_delay, bool *is_stronger);

/* matched.c */

/* Matches a resident matrix's values, and tells whether anything came out differently. */
linrail_status lr_plan_match(linrail_direct *plan, const lr_resident *resident, bool *is_new);

/* matched_order.c */

/* The graph whose elimination gives the fronts: the pattern's, as the matching changes it. */
linrail_status lr_matched_graph(const linrail_direct *plan, lr_pool *pool, lr_graph *graph);

/* Whether an order has each pair side by side; and the nearest order that does. */
bool lr_keeps_pairs(const linrail_direct *plan, const int32_t *order);
linrail_status lr_join_pairs(const linrail_direct *plan, lr_pool *pool, const int32_t **order);

/* Keeps the tree's pairs within tiles, and gives the columns their order. */
linrail_status lr_apply_matching(linrail_direct *plan, int32_t tile);

/* shape.c */

/* Orders the matrix unless the plan has an order, chooses the device unless it has one, and shapes
 * the fronts for the route. */
linrail_status lr_plan_shape(linrail_direct *plan);

/* Fits the fronts of a GPU's plan, which has no storage yet, to the room that there is now. */
linrail_status lr_plan_place_again(linrail_direct *plan);

/* storage.c */

/* The bytes that the matrix, the fronts and their solves take on the plan's device, and the most
 * that they may. */
int64_t lr_plan_device_bytes(linrail_direct *plan);
int64_t lr_plan_room(const linrail_direct *plan);

/* Whether the predicted memory is within the limits, whatever else is in use. */
bool lr_plan_could_fit(const linrail_direct *plan);

/* Fails, with both figures, unless there is room for all of it now. */
linrail_status lr_plan_check_room(linrail_direct *plan);

/* Takes that memory, and brings the analysis there, unless that was done before. */
linrail_status lr_plan_take_storage(linrail_direct *plan);

/* How much of some room to leave to GMRES: all that it may still take, or else nothing. */
int64_t lr_plan_spare_for_gmres(const linrail_direct *plan, int64_t room);

/* The workspace for blocks of `width` right-hand sides, and whether the limit allows it. */
bool lr_plan_has_room_for(const linrail_direct *plan, int32_t width);
linrail_status lr_plan_solve_space(linrail_direct *plan, int32_t width, lr_solve_space *space);

/* numeric.c */

/* Factors the resident matrix by the plan's route, which must be shaped. A lost pivot of Cholesky's
 * or a zero one of the safe path's gives its row or column in `bad_pivot`, and otherwise -1. */
linrail_status lr_factor_numerically(linrail_direct *plan, int32_t *bad_pivot);

/* factor.c */

/* Factors the resident matrix, by stronger routes until the factors can be trusted. */
linrail_status lr_factor_resident(linrail_direct *plan);

/* Host memory of the plan's own, where the next factorization takes its values without a copy; or
 * NULL if it has none such. Writing there spoils the present factors' matrix. */
linrail_status lr_plan_room_for_values(linrail_direct *plan, void **values);

/* verify.c and condition.c */

typedef enum lr_trust {
    LR_FACTORS_CONTRACT, /* so the matrix is nonsingular, and has their inertia */
    LR_FACTORS_STABLE,   /* as good as factors get, of a matrix that is nearly singular */
    LR_FACTORS_POOR
} lr_trust;

/* `is_close` tells that they contract fast enough to have about the matrix's determinant. */
linrail_status lr_verify_factors(linrail_direct *plan, lr_trust *trust, bool *is_close);

linrail_status lr_estimate_condition(linrail_direct *plan);

#endif
