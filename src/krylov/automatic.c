/* The preconditioner `auto`. It starts on the cheapest rung of a ladder. At checkpoints it compares
 * the time that is left at the observed rate with what another rung would take from scratch. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "krylov/plan.h"

enum {
    FIRST_CHECKPOINT = 16,
    MOST_VISITS = 2
};

/* An early rate says little of the distant future. */
static const double MOST_FORESIGHT = 10;
static const double MARGIN = 1.2;

static void add_rung(lr_ladder *ladder, linrail_preconditioner kind) {
    ladder->rungs[ladder->count++] = (lr_rung){.kind = kind};
}

static lr_ladder list_rungs(const linrail_krylov *plan) {
    const lr_traits *traits = &plan->system.traits;
    bool suits_amg = traits->is_like_diffusion || plan->system.null_space;
    lr_ladder ladder = {0};
    add_rung(&ladder, traits->has_even_diagonal ? LINRAIL_PRECONDITIONER_NONE
                                                : LINRAIL_PRECONDITIONER_JACOBI);
    if (lr_needs_hermitian(plan->options.method)) {
        if (traits->nonpositive_row >= 0)
            return ladder;
        add_rung(&ladder, LINRAIL_PRECONDITIONER_AMG);
        add_rung(&ladder, plan->choice.device->is_host ? LINRAIL_PRECONDITIONER_IC0
                                                       : LINRAIL_PRECONDITIONER_FSAI);
        return ladder;
    }
    if (traits->zero_row < 0 && suits_amg)
        add_rung(&ladder, LINRAIL_PRECONDITIONER_AMG);
    if (traits->zero_row < 0)
        add_rung(&ladder, LINRAIL_PRECONDITIONER_ILU0);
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
        ladder->rungs[rung].seconds = INFINITY;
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

/* From measurements on model problems, in products with the matrix. */
static double multigrid_seconds(const lr_run *run) {
    const linrail_krylov *plan = run->plan;
    lr_effort product = lr_product_effort(&plan->builder, &plan->system.layout.matrix, 4);
    double levels = fmax(1, ceil(log10((double)plan->view.rows / 100)));
    lr_effort setup = {.bytes = 80 * product.bytes, .kernels = 200 * levels};
    lr_effort cycle = {.bytes = 4.5 * product.bytes, .kernels = 6 * levels};
    double per_digit = plan->system.traits.is_like_diffusion || plan->system.null_space ? 3 : 6;
    double digits = fmax(1, log10(run->b_norm / run->now.target));
    return lr_effort_seconds(plan, setup) +
           per_digit * digits * lr_effort_seconds(plan, lr_iteration_effort(plan, cycle));
}

static double spent_seconds(const lr_run *run) {
    return (double)(run->now.iterations - run->rung_start) * lr_iteration_seconds(run->plan);
}

/* What a rung would take from scratch. Nothing predicts an untried factorization, so it is tried
 * once the rung in use has far more ahead of it than behind it. */
static double rung_seconds(const lr_run *run, const lr_rung *rung) {
    if (rung->visits > 0)
        return rung->visits < MOST_VISITS ? 2 * rung->seconds : INFINITY;
    if (rung->kind == LINRAIL_PRECONDITIONER_AMG)
        return multigrid_seconds(run);
    return multigrid_seconds(run) + 2 * spent_seconds(run);
}

/* The first of the most promising other rungs, or -1. */
static int32_t best_other_rung(const lr_run *run, double *seconds) {
    const lr_ladder *ladder = &run->plan->ladder;
    int32_t best = -1;
    *seconds = INFINITY;
    for (int32_t rung = 0; rung < ladder->count; rung++) {
        double own = rung == ladder->at ? INFINITY : rung_seconds(run, &ladder->rungs[rung]);
        best = own < *seconds ? rung : best;
        *seconds = fmin(*seconds, own);
    }
    return best;
}

/* Checkpoints grow by a quarter, and end GMRES's cycles. */
static void set_checkpoint(lr_run *run, int64_t done) {
    const linrail_krylov *plan = run->plan;
    int64_t step = plan->pass.arnoldi.capacity > 0 ? plan->pass.arnoldi.capacity : FIRST_CHECKPOINT;
    int64_t next = lr_round_up(done + done / 4 + 1, step);
    run->checkpoint = plan->ladder.count > 1 ? run->rung_start + next : INT64_MAX;
}

void lr_first_checkpoint(lr_run *run) {
    run->wants_change = false;
    set_checkpoint(run, 0);
}

void lr_pass_checkpoint(lr_run *run) {
    int64_t done = run->now.iterations - run->rung_start;
    double left = fmin(lr_iterations_left(run), MOST_FORESIGHT * (double)done);
    double other_seconds = INFINITY;
    bool has_other = best_other_rung(run, &other_seconds) >= 0;
    int64_t allowed = run->now.limit - run->now.iterations;
    bool runs_out = left > (double)allowed && 3 * done >= allowed && 2 * done <= 3 * allowed;
    bool is_slower = left * lr_iteration_seconds(run->plan) > MARGIN * other_seconds;
    run->wants_change = has_other && (runs_out || is_slower);
    set_checkpoint(run, done);
}

static void give_reason(const lr_run *run, linrail_preconditioner before, bool is_stuck) {
    linrail_krylov *plan = run->plan;
    const char *name = linrail_preconditioner_name(before);
    int64_t done = run->now.iterations - run->rung_start;
    double left = lr_iterations_left(run);
    size_t used = plan->ladder.rungs[0].kind == before ? 0 : strlen(plan->reason);
    char outlook[64];
    if (is_stuck || left == INFINITY)
        snprintf(outlook, sizeof outlook, "%s",
                 run->now.halt >= LR_RECURRENCE_LOST ? "broke down" : "made no progress");
    else
        snprintf(outlook, sizeof outlook, "was predicted to need %.0f more", left);
    snprintf(plan->reason + used, sizeof plan->reason - used,
             "%safter %" PRId64 " iterations with %s, %s %s, so %s took over", used ? "; " : "",
             done, name, lr_method_of(plan)->name, outlook,
             linrail_preconditioner_name(plan->preconditioner.kind));
}

/* Building counts as set-up, though it happens within a solve. */
static linrail_status build_rung(lr_run *run, linrail_preconditioner kind) {
    linrail_krylov *plan = run->plan;
    linrail_context *context = plan->context;
    lr_stage_add(context, &plan->ledger, run->stage);
    linrail_stage stage = lr_stage_begin(context, "setup", run->stage.device);
    linrail_status status = lr_install_preconditioner(plan, kind);
    lr_stage_add(context, &plan->ledger, stage);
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
    double ahead = is_stuck ? INFINITY : lr_iterations_left(run) * lr_iteration_seconds(plan);
    if (!is_stuck)
        ahead = fmin(ahead, 10 * MOST_FORESIGHT * spent_seconds(run));
    ladder->rungs[ladder->at].seconds = spent_seconds(run) + ahead;
    for (int32_t next; (next = best_other_rung(run, &seconds)) >= 0;) {
        lr_rung *rung = &ladder->rungs[next];
        linrail_status status = build_rung(run, rung->kind);
        rung->visits = status == LINRAIL_OK ? rung->visits + 1 : MOST_VISITS;
        if (forgive(plan, status))
            continue;
        LR_TRY(status);
        give_reason(run, ladder->rungs[ladder->at].kind, is_stuck);
        ladder->at = next;
        *has_changed = true;
        break;
    }
    return LINRAIL_OK;
}
