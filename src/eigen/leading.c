/* Subspace iteration. A round is a run of Chebyshev filters, each followed by CholeskyQR, and ends
 * in a Rayleigh-Ritz step that measures the residuals and locks what has converged. */
#include "eigen/leading.h"

#include <float.h>

#include "eigen/filter.h"
#include "eigen/lanczos.h"
#include "eigen/whole.h"

enum {
    LEAST_BLOCKS = 3,      /* a matrix with fewer in its size goes to LAPACK whole */
    JUDGED_STEPS = 40,     /* over which the speed of convergence is measured */
    PATIENT_STEPS = 400,   /* with more to go, a wider block is cheaper */
    MOST_STEPS = 4000,     /* at one width */
    MOST_WIDENINGS = 3,    /* each of which doubles the block */
    MOST_WHOLE_SIZE = 4096 /* of an operator that stalls */
};

typedef struct iteration {
    lr_eigenblock block;
    lr_filter_history history;
    double first_deficit;
    int64_t judged_steps; /* as of the last judgement */
    double judged_deficit;
    int widenings;
} iteration;

typedef enum verdict {
    GO_ON,
    CONVERGED,
    WIDEN,
    STALLED
} verdict;

/* The host pays for each column, and a GPU more for the order of the projected problems. */
static int64_t first_width(const lr_eigensolver *solver) {
    int64_t count = solver->pairs->count;
    if (solver->device->is_host)
        return lr_round_up(count + lr_max(12, 3 * count / 5), 8);
    return lr_max(64, lr_round_up(count + 3 * count / 4, 32));
}

/* How many steps take as long as LAPACK does on the whole matrix. */
static double steps_worth_whole(const lr_eigenblock *block) {
    double size = (double)block->solver->a->size;
    double steps = 8 * size / (double)block->width;
    return block->solver->device->is_host ? steps : fmax(steps, size * size * size / 2e5);
}

/* The logarithm of the factor by which the worst wanted residual is too large; or 0. */
static double deficit_of(const lr_eigenblock *block) {
    double deficit = 0;
    for (int64_t pair = 0; pair < block->solver->pairs->count; pair++) {
        double bound = lr_residual_bound(block->solver, block->values[0], block->values[pair]);
        if (!(block->residuals[pair] <= bound))
            deficit = fmax(deficit, fmin(100, fmax(0.01, log(block->residuals[pair] / bound))));
    }
    return deficit;
}

/* A locked vector's residual passes to the later ones, so it must be well within their bounds. */
static void lock_converged(lr_eigenblock *block) {
    int64_t last = block->solver->pairs->count - 1;
    double bound = lr_residual_bound(block->solver, block->values[0], block->values[last]) / 2;
    int64_t end = block->locked.columns;
    while (end < last && block->residuals[end] <= bound)
        end++;
    lr_lock_columns(block, end - block->locked.columns);
}

static linrail_status run_round(iteration *run) {
    lr_eigenblock *block = &run->block;
    for (;;) {
        bool ends_round = false;
        lr_filter filter = lr_choose_filter(block, &run->history, &ends_round);
        LR_TRY(lr_apply_filter(block, filter));
        LR_TRY(lr_orthonormalize(block, ends_round));
        if (ends_round)
            return lr_rayleigh_ritz(block);
        LR_TRY(lr_estimate_values(block));
    }
}

/* Predicts the steps to go from the speed since the last judgement. */
static verdict judge_speed(iteration *run) {
    const lr_eigenblock *block = &run->block;
    const lr_filter_history *history = &run->history;
    int64_t steps = history->steps - run->judged_steps;
    if (steps < JUDGED_STEPS)
        return GO_ON;
    double gain = run->judged_deficit - history->deficit;
    double to_go = gain > 0 ? history->deficit / gain * (double)steps : INFINITY;
    run->judged_steps = history->steps;
    run->judged_deficit = history->deficit;
    const lr_symmetric *a = block->solver->a;
    if (a->matrix.values && to_go > steps_worth_whole(block))
        return STALLED;
    bool may_widen = run->widenings < MOST_WIDENINGS && 2 * block->width * LEAST_BLOCKS < a->size;
    bool is_hopeless = (double)history->steps + to_go > MOST_STEPS;
    if (may_widen)
        return to_go > PATIENT_STEPS || is_hopeless ? WIDEN : GO_ON;
    return is_hopeless || (to_go > PATIENT_STEPS && a->size <= MOST_WHOLE_SIZE) ? STALLED : GO_ON;
}

static verdict judge_round(iteration *run) {
    run->history.count = 0;
    run->history.deficit = deficit_of(&run->block);
    if (run->history.deficit == 0)
        return CONVERGED;
    lock_converged(&run->block);
    return judge_speed(run);
}

static void forget_history(iteration *run, double deficit) {
    run->history = (lr_filter_history){.deficit = deficit};
    run->judged_steps = 0;
    run->judged_deficit = deficit;
}

/* Random columns are close enough to orthonormal for a first look. */
static linrail_status start(iteration *run, verdict *outcome) {
    lr_eigenblock *block = &run->block;
    lr_eigensolver *solver = block->solver;
    int64_t width = first_width(solver);
    run->first_deficit = fmax(1, -log(fmax(solver->pairs->tolerance, 100 * DBL_EPSILON)));
    forget_history(run, run->first_deficit);
    LR_TRY(lr_try_lanczos(solver, width, &block->active));
    bool is_random = block->active.columns == 0;
    block->active.columns = is_random ? 0 : width;
    LR_TRY(lr_widen_block(block, width));
    if (is_random)
        return lr_estimate_values(block);
    LR_TRY(lr_orthonormalize(block, true));
    LR_TRY(lr_rayleigh_ritz(block));
    *outcome = judge_round(run);
    return LINRAIL_OK;
}

static linrail_status widen(iteration *run) {
    run->widenings++;
    forget_history(run, run->history.deficit);
    LR_TRY(lr_widen_block(&run->block, 2 * run->block.width));
    LR_TRY(lr_orthonormalize(&run->block, false));
    return lr_estimate_values(&run->block);
}

static linrail_status iterate(iteration *run, verdict *outcome) {
    LR_TRY(start(run, outcome));
    while (*outcome == GO_ON || *outcome == WIDEN) {
        double done = 1 - run->history.deficit / run->first_deficit;
        LR_TRY(lr_eigensolver_progress(run->block.solver, done));
        if (*outcome == WIDEN)
            LR_TRY(widen(run));
        LR_TRY(run_round(run));
        *outcome = judge_round(run);
    }
    return LINRAIL_OK;
}

static linrail_status solve(lr_eigensolver *solver) {
    const lr_symmetric *a = solver->a;
    if (a->size <= LEAST_BLOCKS * first_width(solver))
        return lr_solve_whole(solver);
    iteration run = {.block = {.solver = solver}};
    verdict outcome = GO_ON;
    LR_TRY(iterate(&run, &outcome));
    if (outcome == CONVERGED)
        return lr_deliver_pairs(&run.block);
    if (!a->matrix.values && a->size > MOST_WHOLE_SIZE)
        return LR_FAIL(solver->context, LINRAIL_NOT_CONVERGED,
                       "after %lld products a component's residual is still %.1e times the "
                       "tolerance, since the variances around component %lld are nearly equal; ask "
                       "for another number of components, or raise the tolerance",
                       (long long)solver->pairs->products, exp(run.history.deficit),
                       (long long)solver->pairs->count);
    lr_eigensolver_release(solver);
    return lr_solve_whole(solver);
}

linrail_status lr_leading_eigenpairs(const lr_symmetric *a, lr_eigenpairs *pairs) {
    pairs->residual = 0;
    pairs->products = 0;
    pairs->flops = 0;
    pairs->is_full = false;
    lr_eigensolver solver = lr_eigensolver_for(a, pairs);
    linrail_status status = solve(&solver);
    lr_eigensolver_release(&solver);
    if (status == LINRAIL_OK)
        pairs->rounding = lr_rounding_residual(a, pairs->values[0]);
    return status;
}
