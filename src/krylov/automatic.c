/* The preconditioner `auto`. It starts on the cheapest rung of a ladder. After each batch it
 * compares the time that is left at the observed rate with what another rung would take from
 * scratch. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "krylov/plan.h"

enum {

    MOST_VISITS = 2,
    FAIR_TRIAL = 50 /* iterations, for a rung that had to be built */
};

/* An early rate says little of the distant future. And until a run shows otherwise, it is taken for
 * one on a mesh of two or more dimensions, which needs a few times sqrt(n) iterations at most. */
static const double MOST_FORESIGHT = 10;
static const double ITERATIONS_PER_ROOT = 3.9;
static const double ITERATIONS_PER_ROOT_OF_GRID = 3.15; /* which an even diagonal suggests */
static const double MARGIN = 1.15;

static void add_rung(lr_ladder *ladder, linrail_preconditioner kind) {
    ladder->rungs[ladder->count++] = (lr_rung){.kind = kind};
}

static bool suits_multigrid(const linrail_krylov *plan) {
    const lr_csr *matrix = &plan->system.layout.matrix;
    bool is_like_mesh = matrix->longest <= lr_hub_length(matrix);
    return (plan->system.traits.is_like_diffusion && is_like_mesh) || plan->system.null_space;
}

static lr_ladder list_rungs(const linrail_krylov *plan) {
    const lr_traits *traits = &plan->system.traits;
    bool is_hermitian = lr_needs_hermitian(plan->options.method);
    lr_ladder ladder = {0};
    add_rung(&ladder, traits->has_even_diagonal ? LINRAIL_PRECONDITIONER_NONE
                                                : LINRAIL_PRECONDITIONER_JACOBI);
    bool has_diagonal = is_hermitian ? traits->nonpositive_row < 0 : traits->zero_row < 0;
    if (has_diagonal && suits_multigrid(plan))
        add_rung(&ladder, LINRAIL_PRECONDITIONER_AMG);
    if (has_diagonal)
        add_rung(&ladder, is_hermitian ? LINRAIL_PRECONDITIONER_FSAI : LINRAIL_PRECONDITIONER_ILU0);
    if (has_diagonal && is_hermitian && !suits_multigrid(plan))
        add_rung(&ladder, LINRAIL_PRECONDITIONER_AMG);
    if (has_diagonal && is_hermitian)
        add_rung(&ladder, LINRAIL_PRECONDITIONER_IC0);
    if (!is_hermitian)
        add_rung(&ladder, LINRAIL_PRECONDITIONER_ILU0_MATCHED);
    return ladder;
}

/* Whether `auto` may pass over a failure to build a preconditioner. */
static bool forgive(linrail_krylov *plan, linrail_status status) {
    if (status != LINRAIL_BREAKDOWN && status != LINRAIL_OUT_OF_MEMORY)
        return false;
    lr_clear_failure(plan->context);
    return true;
}

/* New values keep the preconditioner in use, if they still allow it. */
linrail_status lr_start_ladder(linrail_krylov *plan) {
    lr_ladder *ladder = &plan->ladder;
    *ladder = list_rungs(plan);
    for (int32_t rung = 0; rung < ladder->count; rung++) {
        if (ladder->rungs[rung].kind != plan->preconditioner.kind)
            continue;
        linrail_status status = lr_refresh_preconditioner(&plan->preconditioner);
        ladder->at = rung;
        ladder->rungs[rung].visits = 1;
        ladder->rungs[rung].whole_seconds = INFINITY;
        if (rung > 0)
            snprintf(plan->reason, sizeof plan->reason, "kept from earlier values");
        if (!forgive(plan, status))
            return status;
    }
    ladder->at = 0;
    ladder->rungs[0].visits = 1;
    snprintf(plan->reason, sizeof plan->reason,
             "%s, and nothing stronger was predicted to repay its set-up",
             plan->system.traits.has_even_diagonal ? "the diagonal is too even for Jacobi to help"
                                                   : "the cheapest that evens out the diagonal");
    return lr_install_preconditioner(plan, ladder->rungs[0].kind);
}

/* AMG's set-up and solve on a matrix that suits it. The terms are fitted to CG on 2-D and 3-D
 * diffusion problems of a thousand to two million rows, to 8 digits. */
static double multigrid_seconds(const lr_run *run) {
    const linrail_krylov *plan = run->plan;
    lr_effort product = lr_product_effort(&plan->builder, &plan->system.layout.matrix, 0);
    double bytes = 46 * product.bytes + 2800 * (double)lr_vector_bytes(plan);
    lr_effort effort = {.bytes = bytes * (plan->journal.choice.device->is_host ? 1.5 : 1),
                        .kernels = 130 + 235 * fmax(1, log10((double)plan->view.rows / 100))};
    double digits = fmax(1, log10(run->b_norm / run->now.target));
    bool is_cg = plan->options.method == LINRAIL_KRYLOV_CG;
    double growth = fmax(1, plan->system.null_vectors); /* of the coarse levels */
    return lr_effort_seconds(plan, effort) * growth * (0.6 + 0.05 * digits) +
           (is_cg ? 0 : 4 * digits * lr_iteration_seconds(plan));
}

static int64_t iterations_done(const lr_run *run) {
    return run->now.iterations - run->rung_start;
}

static double spent_seconds(const lr_run *run) {
    return (double)iterations_done(run) * lr_iteration_seconds(run->plan);
}

static double likely_iterations_left(const lr_run *run) {
    double done = (double)iterations_done(run);
    bool is_grid = run->plan->system.traits.has_even_diagonal;
    double on_mesh = (is_grid ? ITERATIONS_PER_ROOT_OF_GRID : ITERATIONS_PER_ROOT) *
                     sqrt((double)run->plan->view.rows);
    double left = fmin(lr_iterations_left(run), MOST_FORESIGHT * done);
    return done < 1.5 * on_mesh ? fmin(left, fmax(0, on_mesh - done)) : left;
}

/* Nothing predicts these rungs, so each is taken to cost more than the one before it, and then to
 * cut a share off the time of the rung in use. */
static double untried_seconds(const lr_run *run, int32_t index) {
    const linrail_krylov *plan = run->plan;
    bool is_hermitian = lr_needs_hermitian(plan->options.method);
    double whole = spent_seconds(run) + likely_iterations_left(run) * lr_iteration_seconds(plan);
    return is_hermitian ? (1 + index) * multigrid_seconds(run) + 0.5 * whole
                        : 0.5 * index * index * multigrid_seconds(run) + 0.3 * whole;
}

/* Predictions from a short trial are too kind, so a rung that was left must also have got further,
 * and much sooner, than the one in use. */
static double tried_seconds(const lr_run *run, const lr_rung *rung, bool is_stuck) {
    bool did_better = rung->least_residual < lr_least_residual(run) &&
                      3 * rung->spent_seconds < spent_seconds(run);
    bool may_return = rung->visits < MOST_VISITS && (is_stuck || did_better);
    return may_return ? 2 * rung->whole_seconds : INFINITY;
}

/* What a rung would take from scratch. AMG that was only refreshed may be built anew. */
static double rung_seconds(const lr_run *run, int32_t index, bool is_stuck) {
    const linrail_krylov *plan = run->plan;
    const lr_rung *rung = &plan->ladder.rungs[index];
    bool is_multigrid = rung->kind == LINRAIL_PRECONDITIONER_AMG && suits_multigrid(plan);
    if (index == plan->ladder.at) {
        bool is_stale = is_multigrid && plan->is_refreshed && rung->visits < MOST_VISITS;
        return is_stale ? multigrid_seconds(run) : INFINITY;
    }
    if (rung->visits > 0)
        return tried_seconds(run, rung, is_stuck);
    return is_multigrid ? multigrid_seconds(run) : untried_seconds(run, index);
}

/* The first of the most promising other rungs, or -1. */
static int32_t best_other_rung(const lr_run *run, bool is_stuck, double *seconds) {
    int32_t best = -1;
    *seconds = INFINITY;
    for (int32_t rung = 0; rung < run->plan->ladder.count; rung++) {
        double own = rung_seconds(run, rung, is_stuck);
        best = own < *seconds ? rung : best;
        *seconds = fmin(*seconds, own);
    }
    return best;
}

/* Whether the first rung will run out of iterations, while a stronger one would still have some. */
static bool runs_out(const lr_run *run) {
    int64_t done = iterations_done(run);
    int64_t allowed = run->now.limit - done;
    return run->rung_start == 0 && run->plan->ladder.at == 0 && 3 * done >= allowed &&
           done <= 2 * allowed && lr_iterations_left(run) > (double)allowed;
}

bool lr_wants_change(const lr_run *run) {
    const linrail_krylov *plan = run->plan;
    double other_seconds = INFINITY;
    int32_t other = plan->ladder.count < 2 ? -1 : best_other_rung(run, false, &other_seconds);
    if (other < 0)
        return false;
    bool climbs_on = plan->ladder.at > 0 && other != plan->ladder.at;
    int64_t allowed = run->now.limit - run->now.iterations;
    if (climbs_on && (iterations_done(run) < FAIR_TRIAL || allowed < iterations_done(run)))
        return false;
    double seconds = likely_iterations_left(run) * lr_iteration_seconds(plan);
    return runs_out(run) || seconds > MARGIN * other_seconds;
}

static void give_reason(const lr_run *run, linrail_preconditioner before, bool is_stuck) {
    linrail_krylov *plan = run->plan;
    const char *name = linrail_preconditioner_name(before);
    int64_t done = iterations_done(run);
    double left = lr_iterations_left(run);
    bool is_first_change = plan->ladder.at == 0 && plan->ladder.rungs[0].visits == 1;
    size_t used = is_first_change ? 0 : strlen(plan->reason);
    char outlook[64];
    if (is_stuck || left == INFINITY)
        snprintf(outlook, sizeof outlook, "%s",
                 run->now.halt >= LR_RECURRENCE_LOST ? "broke down" : "made no progress");
    else
        snprintf(outlook, sizeof outlook, "was predicted to need %.0f more", left);
    snprintf(plan->reason + used, sizeof plan->reason - used,
             "%safter %" PRId64 " iterations with %s, %s %s, so %s%s took over", used ? "; " : "",
             done, name, lr_method_of(plan)->name, outlook,
             before == plan->preconditioner.kind ? "a new " : "",
             linrail_preconditioner_name(plan->preconditioner.kind));
}

/* Building counts as set-up, though it happens within a solve. */
static linrail_status build_rung(lr_run *run, linrail_preconditioner kind) {
    linrail_krylov *plan = run->plan;
    linrail_context *context = plan->context;
    lr_stage_add(context, &plan->journal.ledger, run->stage);
    linrail_stage stage = lr_stage_begin(context, "setup", run->stage.device);
    linrail_status status = lr_install_preconditioner(plan, kind);
    lr_stage_add(context, &plan->journal.ledger, stage);
    run->stage = lr_stage_begin(context, run->stage.name, run->stage.device);
    return status;
}

linrail_status lr_change_rung(lr_run *run, bool is_stuck, bool *has_changed) {
    linrail_krylov *plan = run->plan;
    lr_ladder *ladder = &plan->ladder;
    double seconds = INFINITY;
    run->wants_change = false;
    *has_changed = false;
    /* What rounding denies one preconditioner, it denies the others too. */
    if (is_stuck && run->now.halt == LR_REACHED_TARGET)
        return LINRAIL_OK;
    lr_rung *own = &ladder->rungs[ladder->at];
    double left = fmin(lr_iterations_left(run), 100 * (double)iterations_done(run));
    own->spent_seconds = spent_seconds(run);
    own->whole_seconds =
        is_stuck ? INFINITY : own->spent_seconds + left * lr_iteration_seconds(plan);
    own->least_residual = lr_least_residual(run);
    for (int32_t next; (next = best_other_rung(run, is_stuck, &seconds)) >= 0;) {
        lr_rung *rung = &ladder->rungs[next];
        linrail_status status = build_rung(run, rung->kind);
        if (forgive(plan, status)) {
            rung->visits = MOST_VISITS;
            continue;
        }
        LR_TRY(status);
        rung->visits++;
        give_reason(run, ladder->rungs[ladder->at].kind, is_stuck);
        ladder->at = next;
        *has_changed = true;
        break;
    }
    return LINRAIL_OK;
}
