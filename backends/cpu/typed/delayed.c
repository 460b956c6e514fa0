/* The factorization with delayed pivots: its memory, and the order of its fronts. Branches of the
 * tree are tasks for one thread each. The trunk follows front by front, and all threads share those
 * that are large. */
#include "typed/delayed.h"

#include <string.h>

#include "blas.h"

enum {
    TRUNK = 0,
    BRANCHES_PER_THREAD = 8,
    SIZES_PER_DOUBLING = 8
};

/* In flops. */
#define FRONT_WORK 4e3 /* of having a front at all */
#define LEAST_BRANCH_WORK 1e6
#define MOST_BRANCH_WORK 4e9 /* and about a thread's work between two reports of progress */

/* How far a factorization has come. */
typedef struct traversal {
    lr_device *host;
    lr_delayed_factors *factors;
    double total_work;
    double finished_work;
    int32_t next_front; /* of the trunk */
} traversal;

/* Sizes come from a geometric ladder, so that a buffer seldom grows twice. */
bool lr_delayed_reserve(linrail_context *context, buffer *room, int64_t bytes, int64_t kept) {
    if (bytes <= room->bytes)
        return true;
    int64_t rung = 1;
    while (bytes / rung >= (int64_t)2 * SIZES_PER_DOUBLING)
        rung *= 2;
    bytes = lr_round_up(bytes, rung);
    if (kept == 0) {
        lr_free(context, room->memory);
        *room = (buffer){0};
    }
    void *memory = lr_allocate(context, bytes, 1);
    if (!memory)
        return false;
    if (kept > 0)
        memcpy(memory, room->memory, (size_t)kept);
    lr_free(context, room->memory);
    *room = (buffer){memory, bytes};
    return true;
}

/* For a list whose items own buffers: the old items stay, and the new ones are zero. */
static linrail_status extend_list(linrail_context *context, buffer *list, int64_t count,
                                  size_t size) {
    int64_t kept = list->bytes;
    if (!lr_delayed_reserve(context, list, count * (int64_t)size, kept))
        return LINRAIL_OUT_OF_MEMORY;
    if (list->bytes > kept)
        memset((char *)list->memory + kept, 0, (size_t)(list->bytes - kept));
    return LINRAIL_OK;
}

static int32_t list_capacity(buffer list, size_t size) {
    return (int32_t)lr_min(list.bytes / (int64_t)size, INT32_MAX);
}

static buffer *workspace_at(const lr_delayed_factors *factors, int32_t index) {
    return (buffer *)factors->workspaces.memory + index;
}

static void destroy(lr_device *host, lr_delayed_factors *factors) {
    if (!factors)
        return;
    linrail_context *context = host->context;
    for (int32_t i = 0; i < list_capacity(factors->fronts, sizeof(factored_front)); i++)
        lr_free(context, factored_at(factors, i)->storage.memory);
    for (int32_t i = 0; i < list_capacity(factors->branches, sizeof(branch)); i++)
        lr_free(context, branch_at(factors, i)->stack.memory);
    for (int32_t i = 0; i < list_capacity(factors->workspaces, sizeof(buffer)); i++)
        lr_free(context, workspace_at(factors, i)->memory);
    lr_free(context, factors->fronts.memory);
    lr_free(context, factors->branches.memory);
    lr_free(context, factors->workspaces.memory);
    lr_free(context, factors->solve_workspace.memory);
    lr_free(context, factors);
}

/* An estimate, without delays. */
static double front_work(const lr_delayed_factors *factors, int32_t index) {
    const lr_front *shape = &factors->analysis.fronts[index];
    double mean_rows = shape->updates + shape->pivots / 2.0;
    return FRONT_WORK + shape->pivots * mean_rows * mean_rows;
}

/* Finds each subtree's work, and returns the whole tree's. */
static double weigh_subtrees(const lr_delayed_factors *factors) {
    double total = 0;
    for (int32_t index = 0; index < factors->front_count; index++) {
        const lr_front *shape = &factors->analysis.fronts[index];
        const int32_t *children = factors->analysis.children + shape->first_child;
        double work = front_work(factors, index);
        total += work;
        for (int32_t slot = 0; slot < shape->child_count; slot++)
            work += factored_at(factors, children[slot])->subtree_work;
        factored_at(factors, index)->subtree_work = work;
    }
    return total;
}

static linrail_status start_branch(const traversal *walk, int32_t first) {
    lr_delayed_factors *factors = walk->factors;
    LR_TRY(extend_list(walk->host->context, &factors->branches, factors->branch_count + 1,
                       sizeof(branch)));
    branch *fresh = branch_at(factors, factors->branch_count++);
    *fresh = (branch){.first = first, .end = first, .stack = fresh->stack};
    return LINRAIL_OK;
}

/* Subtrees within the limit go to branches, and neighbors share one until it reaches the limit. */
static linrail_status cut_branches(const traversal *walk) {
    lr_delayed_factors *factors = walk->factors;
    double share = walk->total_work / (double)(BRANCHES_PER_THREAD * walk->host->units);
    double limit = fmin(fmax(share, LEAST_BRANCH_WORK), MOST_BRANCH_WORK);
    factors->branch_count = 0;
    LR_TRY(start_branch(walk, 0));
    bool is_open = false;
    for (int32_t index = 0; index < factors->front_count; index++) {
        factored_front *front = factored_at(factors, index);
        if (front->subtree_work > limit) {
            front->branch = TRUNK;
            is_open = false;
            continue;
        }
        if (!is_open)
            LR_TRY(start_branch(walk, index));
        front->branch = factors->branch_count - 1;
        branch *last = branch_at(factors, front->branch);
        last->end = index + 1;
        last->work += front_work(factors, index);
        int32_t parent = factors->analysis.fronts[index].parent;
        bool ends_subtree = parent < 0 || factored_at(factors, parent)->subtree_work > limit;
        is_open = !ends_subtree || last->work < limit / 2;
    }
    return LINRAIL_OK;
}

static double fraction_done(const traversal *walk) {
    return walk->finished_work < walk->total_work ? walk->finished_work / walk->total_work : 1;
}

static linrail_status report_progress(const traversal *walk) {
    return lr_progress(walk->host->context, "factor", fraction_done(walk));
}

static int32_t worker_count(const traversal *walk) {
    return (int32_t)lr_min(walk->host->units, walk->factors->branch_count - 1);
}

static void run_branch(const void *job, int64_t task, int worker) {
    const traversal *walk = job;
    linrail_context *context = walk->host->context;
    const branch *own = branch_at(walk->factors, (int32_t)task);
    buffer *workspace = workspace_at(walk->factors, 1 + worker);
    for (int32_t index = own->first; index < own->end && !lr_should_stop(context); index++)
        lr_delayed_factor_front(walk->factors, index, workspace, (dense_front){.context = context});
}

/* Any worker may meet the largest front next time, and should then have room for it. */
static linrail_status level_workspaces(const traversal *walk) {
    int64_t most = 0;
    for (int32_t worker = 0; worker < worker_count(walk); worker++)
        most = lr_max(most, workspace_at(walk->factors, 1 + worker)->bytes);
    for (int32_t worker = 0; worker < worker_count(walk); worker++)
        if (!lr_delayed_reserve(walk->host->context, workspace_at(walk->factors, 1 + worker), most,
                                0))
            return LINRAIL_OUT_OF_MEMORY;
    return LINRAIL_OK;
}

static linrail_status factor_branches(traversal *walk) {
    const lr_delayed_factors *factors = walk->factors;
    LR_TRY(extend_list(walk->host->context, &walk->factors->workspaces, 1 + worker_count(walk),
                       sizeof(buffer)));
    for (int32_t first = TRUNK + 1, end = first; first < factors->branch_count; first = end) {
        double pause = walk->finished_work + 2 * MOST_BRANCH_WORK * worker_count(walk);
        while (end < factors->branch_count && walk->finished_work < pause)
            walk->finished_work += branch_at(factors, end++)->work;
        lr_run_tasks(walk->host, worker_count(walk), first, end, run_branch, walk);
        LR_TRY(report_progress(walk));
    }
    return level_workspaces(walk);
}

/* Moves on to the trunk's next front, if there is one. */
static bool find_trunk_front(traversal *walk) {
    const lr_delayed_factors *factors = walk->factors;
    while (walk->next_front < factors->front_count &&
           factored_at(factors, walk->next_front)->branch != TRUNK)
        walk->next_front++;
    return walk->next_front < factors->front_count;
}

static bool next_is_large(const traversal *walk) {
    return lr_delayed_front_order(walk->factors, walk->next_front) > UPDATE_TILE + PANEL;
}

static void factor_trunk_front(traversal *walk, lr_device *team) {
    dense_front front = {
        .team = team, .context = walk->host->context, .progress = fraction_done(walk)};
    lr_delayed_factor_front(walk->factors, walk->next_front, workspace_at(walk->factors, TRUNK),
                            front);
    walk->finished_work += front_work(walk->factors, walk->next_front++);
}

/* A run of small fronts is one task, which spares each of them the start of a team. */
static void run_small_fronts(const void *job, int64_t task, int worker) {
    (void)task;
    (void)worker;
    traversal *walk = *(traversal *const *)job;
    double pause = walk->finished_work + MOST_BRANCH_WORK;
    while (!lr_should_stop(walk->host->context) && walk->finished_work < pause &&
           find_trunk_front(walk) && !next_is_large(walk))
        factor_trunk_front(walk, NULL);
}

static linrail_status factor_trunk(traversal *walk) {
    while (find_trunk_front(walk)) {
        lr_blas_begin_serial();
        if (next_is_large(walk))
            factor_trunk_front(walk, walk->host);
        else
            lr_run_tasks(walk->host, 1, 0, 1, run_small_fronts, &walk);
        lr_blas_end_serial();
        LR_TRY(report_progress(walk));
    }
    return LINRAIL_OK;
}

/* In the order of the fronts, whichever threads did them. */
static void sum_findings(lr_delayed_factors *factors, lr_delayed_findings *sum) {
    *sum = (lr_delayed_findings){.first_zero_step = -1};
    factors->largest_order = 0;
    for (int32_t index = 0; index < factors->front_count; index++) {
        const factored_front *front = factored_at(factors, index);
        const lr_delayed_findings *part = &front->findings;
        if (sum->zero_pivots == 0 && part->zero_pivots > 0)
            sum->first_zero_step = part->first_zero_step;
        sum->nonzeros += part->nonzeros;
        sum->flops += part->flops;
        sum->delayed_pivots += part->delayed_pivots;
        sum->zero_pivots += part->zero_pivots;
        sum->log_determinant += part->log_determinant;
        sum->half_turns += part->half_turns;
        factors->largest_order = (int32_t)lr_max(factors->largest_order, front->order);
    }
}

static linrail_status factor(lr_device *host, const lr_factors *analysis, int32_t front_count,
                             lr_delayed_factors **result, lr_delayed_findings *findings) {
    if (!*result) {
        *result = lr_allocate(host->context, 1, sizeof **result);
        if (!*result)
            return LINRAIL_OUT_OF_MEMORY;
        **result = (lr_delayed_factors){0};
    }
    lr_delayed_factors *factors = *result;
    LR_TRY(extend_list(host->context, &factors->fronts, front_count, sizeof(factored_front)));
    factors->analysis = *analysis;
    factors->front_count = front_count;
    traversal walk = {.host = host, .factors = factors, .total_work = weigh_subtrees(factors)};
    LR_TRY(report_progress(&walk));
    LR_TRY(cut_branches(&walk));
    LR_TRY(factor_branches(&walk));
    LR_TRY(factor_trunk(&walk));
    sum_findings(factors, findings);
    return lr_progress(host->context, "factor", 1);
}

const lr_delayed_kernels TYPED(lr_cpu_delayed) = {
    .factor = factor, .solve = lr_delayed_solve, .destroy = destroy};
