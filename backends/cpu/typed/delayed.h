/* What the files of the factorization with delayed pivots share.
 *
 * Every kind is P F Q = L D M^*, with unit lower triangular L. The mirror M^* is M^T for L D L^T,
 * and otherwise M^H. The symmetric kinds have M = L, and blocks of order 1 and 2 in D. For LU, M is
 * U^H and D is the identity.
 *
 * A front's rows are those that its children delayed, its own pivots, and its update rows. The
 * first two groups are complete, and so are the candidates for pivots. A front's arithmetic is the
 * same whether one thread does it or many do. */
#ifndef LR_CPU_TYPED_DELAYED_H
#define LR_CPU_TYPED_DELAYED_H

#include "backend/delayed_kernels.h"
#include "base/context.h"
#include "tasks.h"
#include "typed/dense.h"

#define lr_delayed_reserve TYPED(lr_delayed_reserve)
#define lr_delayed_front_order TYPED(lr_delayed_front_order)
#define lr_delayed_factor_front TYPED(lr_delayed_factor_front)
#define lr_delayed_eliminate TYPED(lr_delayed_eliminate)
#define lr_delayed_update TYPED(lr_delayed_update)
#define lr_delayed_solve TYPED(lr_delayed_solve)

enum {
    PANEL = 48,        /* pivots between two updates of a front, or one more to finish a pair */
    UPDATE_TILE = 192, /* the side of one task's share of such an update */
    STRIP = 32         /* columns of a stored triangle that have one stride */
};

/* Memory that is kept between calls, and only grows. */
typedef struct buffer {
    void *memory;
    int64_t bytes;
} buffer;

/* The fronts [first, end), which are whole subtrees; or the trunk, which is all other fronts. */
typedef struct branch {
    int32_t first;
    int32_t end;
    double work;
    buffer stack; /* of the update matrices that await their parents */
    int64_t stack_entries;
} branch;

typedef struct factored_front {
    int32_t order;
    int32_t pivots;
    int32_t delayed;
    int32_t branch;
    double subtree_work;
    int64_t update; /* in the branch's stack */
    lr_delayed_findings findings;

    buffer storage; /* of the arrays below */
    /* The pivots' columns of L and M, in strips. */
    scalar *left;
    scalar *right;
    scalar *inverse;       /* the diagonal of D^-1 */
    scalar *inverse_below; /* its subdiagonal, which is zero outside pairs */
    int32_t *row_steps;
    int32_t *column_steps;
} factored_front;

struct lr_delayed_factors {
    lr_factors analysis;
    int32_t front_count;
    int32_t branch_count; /* with the trunk, which is the first */
    int32_t largest_order;
    buffer fronts;     /* of factored_front */
    buffer branches;   /* of branch */
    buffer workspaces; /* of buffer: the trunk's, and then one for each worker */
    buffer solve_workspace;
};

/* A front in a workspace. Symmetric kinds keep only its lower triangle. The part from `done` on
 * still lacks the update by the panel, which is the pivots [applied, done). */
typedef struct dense_front {
    lr_device *team; /* if threads share the front, in which case this is the calling thread */
    linrail_context *context;
    double progress;
    lr_factor_kind kind;
    bool is_root;
    int32_t order;
    int32_t inherited; /* candidates that the children delayed */
    int32_t candidates;
    int32_t applied;
    int32_t done;
    block entries;    /* become L below the diagonal, and for LU, M^T on and above it */
    block partners;   /* the panel's columns of M D^* */
    scalar *trial[2]; /* columns with all updates, while they are tested */
    scalar *inverse;
    scalar *inverse_below;
    int32_t *row_steps;
    int32_t *column_steps;
    lr_delayed_findings findings;
} dense_front;

static inline factored_front *factored_at(const lr_delayed_factors *factors, int32_t index) {
    return (factored_front *)factors->fronts.memory + index;
}

static inline branch *branch_at(const lr_delayed_factors *factors, int32_t index) {
    return (branch *)factors->branches.memory + index;
}

static inline product_form mirror_form(lr_factor_kind kind) {
    return (product_form){.conjugates = kind != LR_LDL_SYMMETRIC};
}

/* Entry (j, i) of a matrix of a symmetric kind, from entry (i, j). */
static inline scalar mirror(lr_factor_kind kind, scalar value) {
    return conjugate_if(kind == LR_LDL_HERMITIAN, value);
}

/* The strip of a stored triangle that starts at (first, first). */
static inline block strip_at(scalar *triangle, int32_t order, int32_t first) {
    return (block){triangle + lr_update_column(order, STRIP, first) + first, order - first};
}

/* Runs independent tasks on the front's team, or else on this thread. */
static inline void run_on_front(const dense_front *front, int64_t count, lr_task_function *run,
                                const void *job) {
    if (front->team) {
        lr_run_tasks(front->team, front->team->units, 0, count, run, job);
        return;
    }
    for (int64_t task = 0; task < count; task++)
        run(job, task, 0);
}

/* Makes room for `bytes`, and preserves the first `kept`. After a failure, which it records, the
 * buffer is as it was if anything was to be kept, and otherwise empty. */
bool lr_delayed_reserve(linrail_context *context, buffer *room, int64_t bytes, int64_t kept);

/* The rows of a front whose children are done, with those that they delayed. */
int32_t lr_delayed_front_order(const lr_delayed_factors *factors, int32_t index);

/* Assembles, eliminates and stores a front whose children are done. `front` brings its first three
 * fields. The result is incomplete if lr_should_stop holds afterward. */
void lr_delayed_factor_front(const lr_delayed_factors *factors, int32_t index, buffer *workspace,
                             dense_front front);

/* Takes every pivot that passes the threshold test, which at a root is all of them. */
void lr_delayed_eliminate(dense_front *front);

/* Subtracts the panel's product from the rest of the front, and starts a new panel. */
void lr_delayed_update(dense_front *front);

linrail_status lr_delayed_solve(lr_device *host, lr_delayed_factors *factors, bool adjoint,
                                int32_t width, void *x);

#endif
