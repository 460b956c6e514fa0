/* Variable genes: their moments, scores and ranks. */
#include "cells/plan.h"

#include <inttypes.h>

#include "cells/scores.h"

/* Arrays with an item for each gene, the other features being left out. */
typedef struct gene_table {
    int64_t count;
    const int32_t *features;
    double *means;
    double *variances;
    double *scores;
    int32_t *order;
} gene_table;

linrail_status lr_survey_counts(lr_cells_call *call) {
    const linrail_cells_options *options = &call->plan->applied;
    bool takes_log = options->gene_score == LINRAIL_SCORE_DISPERSION && !options->skip_log;
    const double *totals = options->gene_score == LINRAIL_SCORE_VST ? NULL : call->totals;
    call->survey = (lr_column_survey){.stream = &call->reader.stream,
                                      .stage = "normalize",
                                      .map = {totals, options->target_sum, takes_log},
                                      .pool = &call->pool,
                                      .before = lr_total_slab,
                                      .before_data = call};
    LR_TRY(lr_survey_columns(&call->survey, NULL, NULL));
    call->survey.stage = "genes";
    return lr_check_totals(call, true);
}

/* The variance of the counts, standardized by the expected deviation and clipped above at sqrt(n).
 * Integer shifts keep the sums of integers exact, so genes with the same counts tie. */
static linrail_status score_by_vst(lr_cells_call *call, const gene_table *genes) {
    lr_journal *journal = &call->plan->journal;
    double cells = (double)call->reader.input.rows;
    double *deviations = genes->scores;
    double *shifts = LR_ZEROS(&call->pool, double, call->reader.input.columns);
    double *ceilings = LR_ZEROS(&call->pool, double, call->reader.input.columns);
    if (call->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    lr_gene_moments moments = {genes->count, genes->means, genes->variances};
    LR_TRY(lr_expected_deviations(journal->context, &journal->ledger, moments, deviations));
    for (int64_t gene = 0; gene < genes->count; gene++) {
        shifts[genes->features[gene]] = floor(genes->means[gene]);
        ceilings[genes->features[gene]] = genes->means[gene] + sqrt(cells) * deviations[gene];
    }
    LR_TRY(lr_survey_columns(&call->survey, shifts, ceilings));
    for (int64_t gene = 0; gene < genes->count; gene++) {
        double squares =
            lr_surveyed_squares(&call->survey, genes->features[gene], genes->means[gene]);
        double deviation = deviations[gene];
        genes->scores[gene] = deviation > 0 ? squares / deviation / deviation / (cells - 1) : 0;
    }
    return LINRAIL_OK;
}

static linrail_status score(lr_cells_call *call, const gene_table *genes) {
    int32_t kind = call->plan->applied.gene_score;
    if (kind == LINRAIL_SCORE_VST)
        return score_by_vst(call, genes);
    if (kind == LINRAIL_SCORE_BINNED) {
        lr_binned_dispersions((lr_gene_moments){genes->count, genes->means, genes->variances},
                              genes->scores);
        return LINRAIL_OK;
    }
    for (int64_t gene = 0; gene < genes->count; gene++)
        genes->scores[gene] = genes->variances[gene] / fmax(genes->means[gene], 0x1p-52);
    return LINRAIL_OK;
}

static linrail_status measure_genes(lr_cells_call *call, const gene_table *genes) {
    linrail_cells *plan = call->plan;
    int64_t features = plan->result.features;
    double *means = LR_NEW(&plan->pool, double, features);
    double *variances = LR_NEW(&plan->pool, double, features);
    if (plan->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_find_variances(&call->survey, means, variances));
    for (int64_t feature = 0, gene = 0; feature < features; feature++) {
        if (plan->is_gene && !plan->is_gene[feature]) {
            means[feature] = 0;
            variances[feature] = 0;
            continue;
        }
        if (!(variances[feature] < 1e280))
            return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                           "the counts of %s are too large to have a variance; rescale them",
                           lr_column_text(&call->reader, feature).text);
        genes->means[gene] = means[feature];
        genes->variances[gene++] = variances[feature];
    }
    plan->result.means = means;
    plan->result.variances = variances;
    return LINRAIL_OK;
}

/* Takes the first genes that qualify, and lists them by position. */
static void select_best(linrail_cells *plan, const gene_table *genes, const int32_t *ranks,
                        int32_t *selected) {
    const linrail_cells_options *options = &plan->applied;
    int64_t last_rank = 0;
    for (int64_t taken = 0; last_rank < genes->count && taken < options->genes; last_rank++)
        taken += genes->means[genes->order[last_rank]] >= options->minimum_mean;
    int64_t count = 0;
    for (int64_t gene = 0; gene < genes->count; gene++)
        if (ranks[genes->features[gene]] < last_rank && genes->means[gene] >= options->minimum_mean)
            selected[count++] = genes->features[gene];
    plan->result.selected = selected;
    plan->result.selected_genes = count;
}

static linrail_status rank_genes(linrail_cells *plan, const gene_table *genes) {
    int64_t features = plan->result.features;
    double *scores = LR_ZEROS(&plan->pool, double, features);
    int32_t *ranks = LR_NEW(&plan->pool, int32_t, features);
    int32_t *selected = LR_NEW(&plan->pool, int32_t, lr_min(genes->count, plan->applied.genes));
    if (plan->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_order_by_score(plan->journal.context, genes->count, genes->scores, genes->order));
    memset(ranks, -1, (size_t)features * sizeof *ranks);
    for (int32_t rank = 0; rank < genes->count; rank++) {
        int32_t gene = genes->order[rank];
        ranks[genes->features[gene]] = rank;
        scores[genes->features[gene]] = genes->scores[gene] > -INFINITY ? genes->scores[gene] : 0;
    }
    plan->result.scores = scores;
    plan->result.ranks = ranks;
    select_best(plan, genes, ranks, selected);
    return LINRAIL_OK;
}

static linrail_status check_selection(linrail_cells *plan) {
    int64_t count = plan->result.selected_genes;
    if (count == 0)
        return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                       "no gene has a mean of at least %g; lower the minimum mean",
                       plan->applied.minimum_mean);
    if (count < plan->applied.genes && (plan->asked.genes > 0 || count < plan->result.genes))
        lr_warn(&plan->journal.ledger,
                "%" PRId64 " genes were wanted, but only %" PRId64 " %s; all of those are taken",
                plan->applied.genes, count,
                count < plan->result.genes ? "reach the minimum mean" : "exist");
    plan->applied.genes = count;
    return LINRAIL_OK;
}

linrail_status lr_choose_genes(lr_cells_call *call) {
    linrail_cells *plan = call->plan;
    int64_t count = plan->result.genes;
    gene_table genes = {count,
                        plan->gene_features,
                        LR_NEW(&call->pool, double, count),
                        LR_NEW(&call->pool, double, count),
                        LR_NEW(&call->pool, double, count),
                        LR_NEW(&call->pool, int32_t, count)};
    if (call->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(measure_genes(call, &genes));
    LR_TRY(score(call, &genes));
    LR_TRY(rank_genes(plan, &genes));
    return check_selection(plan);
}
