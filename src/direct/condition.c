/* The 1-norm condition of the equilibrated matrix, by Hager's ascent with Higham's
 * safeguards. Each figure that it finds is |A^-1 v| / |v| for some v, so it never overestimates. */
#include <math.h>

#include "direct/operators.h"

enum {
    MOST_ASCENTS = 4,
    MOST_PROBES = 2 * MOST_ASCENTS + 2
};

typedef struct estimator {
    linrail_direct *plan;
    linrail_stage stage;
    int probes;
} estimator;

/* Replaces the plan's vector by A^-1 times a probe, or A^-H times its signs, and summarizes that.
 */
static linrail_status try_probe(estimator *search, lr_probe kind, int64_t unit_row,
                                lr_summary *image) {
    linrail_direct *plan = search->plan;
    lr_operators use = {plan, &plan->single, kind == LR_PROBE_SIGNS, &search->stage};
    void *vector = plan->single.x;
    lr_plan_vectors(plan)->probe(plan->journal.choice.device, vector, plan->size, kind, unit_row);
    LR_TRY(lr_apply_inverse(&use, LR_EQUILIBRATED_MATRIX, vector, NULL, vector));
    LR_TRY(lr_summarize(&use, vector, image));
    return lr_progress(plan->context, "condition", (double)++search->probes / MOST_PROBES);
}

static linrail_status estimate_inverse_norm(estimator *search, double *norm) {
    lr_summary image;
    LR_TRY(try_probe(search, LR_PROBE_UNIFORM, 0, &image));
    *norm = image.sum;
    for (int ascent = 0; ascent < MOST_ASCENTS; ascent++) {
        /* A^-H sign(A^-1 v) is the gradient. Its largest entry bounds the norm of that column from
         * below, so one that promises little more than is known ends the search. */
        LR_TRY(try_probe(search, LR_PROBE_SIGNS, 0, &image));
        bool is_promising = ascent == 0 || image.largest > 1.05 * *norm;
        *norm = fmax(*norm, image.largest);
        if (!is_promising)
            break;
        LR_TRY(try_probe(search, LR_PROBE_UNIT, image.largest_row, &image));
        bool is_stalled = image.sum <= 1.05 * *norm;
        *norm = fmax(*norm, image.sum);
        if (is_stalled)
            break;
    }
    LR_TRY(try_probe(search, LR_PROBE_ALTERNATING, 0, &image));
    *norm = fmax(*norm, image.sum / (1.5 * search->plan->size));
    return LINRAIL_OK;
}

linrail_status lr_estimate_condition(linrail_direct *plan) {
    if (plan->size == 0) {
        plan->result.condition_estimate = 1;
        return LINRAIL_OK;
    }
    estimator search = {
        .plan = plan,
        .stage = lr_stage_begin(plan->context, "condition", plan->journal.choice.device->name)};
    double inverse_norm = 0;
    linrail_status status = estimate_inverse_norm(&search, &inverse_norm);
    lr_stage_add(plan->context, &plan->journal.ledger, search.stage);
    LR_TRY(status);
    plan->result.condition_estimate = plan->resident.survey.most[LR_SCALED_NORM] * inverse_norm;
    return LINRAIL_OK;
}
