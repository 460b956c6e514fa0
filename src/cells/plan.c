/* The single-cell plan's life, its results and its report. */
#include "cells/plan.h"

#include <inttypes.h>

#include "slab/output.h"

linrail_status linrail_cells_create(linrail_context *context, const linrail_cells_options *options,
                                    linrail_cells **plan) {
    if (plan)
        *plan = NULL;
    LR_TRY(lr_begin_creating(context, plan));
    linrail_cells_options ours;
    LR_TRY(lr_import_struct(context, "options", options, &ours, sizeof ours));
    LR_TRY(lr_check_cells_options(context, &ours));
    *plan = lr_allocate(context, 1, sizeof **plan);
    if (!*plan)
        return LINRAIL_OUT_OF_MEMORY;
    **plan = (linrail_cells){
        .journal = {.context = context}, .asked = ours, .pool = {.context = context}};
    lr_forget_counts(*plan);
    return LINRAIL_OK;
}

void lr_forget_counts(linrail_cells *plan) {
    lr_store_release(&plan->knn.store);
    lr_pca_release(&plan->pca);
    lr_pool_release(&plan->pool);
    lr_apply_recipe(&plan->asked, &plan->applied);
    plan->is_gene = NULL;
    plan->result = (linrail_cells_result){.options = &plan->applied};
}

void linrail_cells_destroy(linrail_cells *plan) {
    if (!plan)
        return;
    lr_forget_counts(plan);
    lr_free(plan->journal.context, plan);
}

static linrail_status enter_after_run(linrail_cells *plan) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->result.knn)
        return LINRAIL_OK;
    return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                   "the plan has no results; call linrail_cells_run first");
}

linrail_status linrail_cells_get_scores(linrail_cells *plan, const linrail_dense *scores) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_status status = enter_after_run(plan);
    if (status == LINRAIL_OK)
        status = lr_download_scores(&plan->journal, &plan->pca, scores);
    return lr_journal_leave(&plan->journal, status);
}

linrail_status linrail_cells_get_neighbors(linrail_cells *plan,
                                           const linrail_neighbors *neighbors) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    linrail_status status = enter_after_run(plan);
    if (status == LINRAIL_OK)
        status = lr_download_neighbors(&plan->journal, &plan->neighbors, neighbors);
    return lr_journal_leave(&plan->journal, status);
}

static linrail_status get_graph(linrail_cells *plan, linrail_sparse *graph) {
    lr_journal *journal = &plan->journal;
    lr_clear_failure(journal->context);
    LR_TRY(lr_check_sparse_output(journal->context, "graph", graph));
    LR_TRY(enter_after_run(plan));
    linrail_stage stage = lr_journal_begin(journal, "download");
    linrail_status status = lr_deliver_sparse(plan->pca.device, &plan->graph, graph);
    status = lr_journal_add(journal, stage, status);
    if (status != LINRAIL_OK)
        linrail_sparse_free(journal->context, graph);
    return status;
}

linrail_status linrail_cells_get_graph(linrail_cells *plan, linrail_sparse *graph) {
    return LR_PLAN_CALL(plan, get_graph(plan, graph));
}

static linrail_status copy_graph(linrail_cells *plan, const lr_slab *to) {
    lr_journal *journal = &plan->journal;
    LR_TRY(enter_after_run(plan));
    if (!to->starts || !to->indices || !to->values)
        return LR_FAIL(journal->context, LINRAIL_INVALID_INPUT, "an array for the graph is NULL");
    linrail_stage stage = lr_journal_begin(journal, "download");
    return lr_journal_add(journal, stage, lr_fetch_slab(plan->pca.device, &plan->graph, to));
}

linrail_status linrail_cells_copy_graph(linrail_cells *plan, int64_t *offsets, int32_t *indices,
                                        double *values) {
    lr_slab to = {.starts = offsets, .indices = indices, .values = values};
    return LR_PLAN_CALL(plan, copy_graph(plan, &to));
}

static linrail_status project(lr_cells_call *call, const linrail_counts *counts,
                              const linrail_dense *scores) {
    const int64_t keeps_nothing = INT64_MAX / 2;
    linrail_cells *plan = call->plan;
    const linrail_cells_result *result = &plan->result;
    const uint8_t *unread = NULL;
    LR_TRY(enter_after_run(plan));
    LR_TRY(lr_open_counts(call, counts, &unread));
    if (call->reader.input.columns != result->features)
        return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                       "the counts have %" PRId64 " features, but the run had %" PRId64,
                       call->reader.input.columns, result->features);
    LR_TRY(lr_start_counts(call, keeps_nothing));
    LR_TRY(
        lr_select_features(call, result->selected, result->selected_genes, false, keeps_nothing));
    return lr_project_to(&plan->journal, &plan->pca, &call->selected, scores);
}

linrail_status linrail_cells_project(linrail_cells *plan, const linrail_counts *counts,
                                     const linrail_dense *scores) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_cells_call call = {.plan = plan};
    lr_begin_passing_warnings(&plan->journal.ledger);
    linrail_status status = lr_journal_leave(&plan->journal, project(&call, counts, scores));
    lr_end_passing_warnings(&plan->journal.ledger);
    lr_close_counts(&call);
    return status;
}

linrail_status linrail_cells_get_result(const linrail_cells *plan, linrail_cells_result *result) {
    return plan ? lr_give_struct(result, &plan->result, sizeof *result) : LINRAIL_INVALID_INPUT;
}

linrail_status linrail_cells_report(linrail_cells *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    const linrail_cells_result *result = &plan->result;
    const linrail_pca_result *pca = result->pca;
    const linrail_knn_result *knn = result->knn;
    bool has_counts = result->totals != NULL;
    const linrail_figure figures[] = {
        lr_count_figure("cells", has_counts ? result->cells : -1),
        lr_count_figure("genes", has_counts ? result->genes : -1),
        lr_count_figure("selected_genes", result->selected ? result->selected_genes : -1),
        lr_count_figure("other_features", has_counts ? result->features - result->genes : -1),
        lr_count_figure("empty_cells", has_counts ? result->empty_cells : -1),
        lr_text_figure("recipe", linrail_recipe_name(plan->applied.recipe)),
        lr_text_figure("gene_score", linrail_gene_score_name(plan->applied.gene_score)),
        lr_count_figure("components", pca ? pca->components : -1),
        lr_text_figure("pca_method", pca ? linrail_pca_method_name(pca->method) : NULL),
        lr_real_figure("residual", pca ? pca->residual : NAN),
        lr_real_figure("explained_variance", pca ? lr_explained_variance(pca) : NAN),
        lr_count_figure("k", knn ? knn->k : -1),
        lr_text_figure("screening", knn ? knn->screening : NULL),
        lr_count_figure("unscreened_queries", knn ? knn->unscreened_queries : -1)};
    return lr_journal_report(&plan->journal, LINRAIL_FLOAT64, figures, LR_COUNT(figures), report);
}
