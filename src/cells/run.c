/* The workflow's steps in order, each a stage of the report. */
#include "cells/plan.h"

#include <inttypes.h>

#include "pca/cost.h"
#include "slab/gather.h"
#include "slab/output.h"

typedef linrail_status step(lr_cells_call *call, double *flops);

static linrail_status run_stage(lr_cells_call *call, const char *name, step *work) {
    linrail_stage stage = lr_journal_begin(&call->plan->journal, name);
    linrail_status status = work(call, &stage.flops);
    return lr_journal_end(&call->plan->journal, stage, status);
}

static linrail_status list_genes(linrail_cells *plan, const uint8_t *is_gene) {
    int64_t features = plan->result.features;
    int32_t *genes = LR_NEW(&plan->pool, int32_t, features);
    uint8_t *copy = is_gene ? LR_NEW(&plan->pool, uint8_t, features) : NULL;
    if (plan->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    int64_t count = 0;
    for (int32_t feature = 0; feature < features; feature++)
        if (!is_gene || is_gene[feature])
            genes[count++] = feature;
    plan->gene_features = genes;
    plan->result.genes = count;
    if (count == 0)
        return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                       "none of the %" PRId64 " features is a gene", features);
    if (count == features || !copy)
        return LINRAIL_OK;
    plan->is_gene = memcpy(copy, is_gene, (size_t)features);
    lr_warn(&plan->journal.ledger,
            "features that are not genes, such as antibodies, are left out before the totals: "
            "%" PRId64 " of them",
            features - count);
    return LINRAIL_OK;
}

static int64_t most_selected(const linrail_cells *plan) {
    return lr_min(plan->applied.genes, plan->result.genes);
}

static int64_t pca_bytes(const linrail_cells *plan) {
    return lr_pca_bytes(plan->result.cells, most_selected(plan), plan->applied.components);
}

static linrail_status choose_device(linrail_cells *plan, const lr_input *input, bool is_whole) {
    double cells = (double)input->rows;
    double entries = lr_input_entries(input);
    double genes = (double)most_selected(plan);
    double components = (double)plan->applied.components;
    lr_job job = {.flops = 40 * entries,
                  .cpu_slowness = 2,
                  .memory_bytes = 700 * entries,
                  .input_bytes = 12 * entries,
                  .serial_steps = is_whole ? 8000 : 0,
                  .input_on_gpu = lr_input_is_on_gpu(input)};
    if (is_whole) {
        lr_pca_size selected = {cells, genes, entries * genes / (double)input->columns};
        lr_add_pca_work(&job, selected, components);
        job.flops += lr_knn_flops(cells, cells, components) / 4;
    }
    return lr_journal_choose(&plan->journal, &job);
}

typedef enum extent {
    NORMALIZING,
    SELECTING,
    WHOLE
} extent;

static linrail_status take_counts(lr_cells_call *call, const linrail_counts *counts, extent goal) {
    linrail_cells *plan = call->plan;
    const lr_input *input = &call->reader.input;
    const uint8_t *is_gene = NULL;
    LR_TRY(lr_journal_enter(&plan->journal));
    lr_forget_counts(plan);
    lr_journal_clear(&plan->journal);
    LR_TRY(lr_open_counts(call, counts, &is_gene));
    plan->result.cells = input->rows;
    plan->result.features = input->columns;
    int64_t fewest = goal == NORMALIZING ? 1 : 2;
    if (input->rows < fewest)
        return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                       "too few cells: there are %" PRId64 ", and at least %" PRId64 " are needed",
                       input->rows, fewest);
    LR_TRY(list_genes(plan, is_gene));
    LR_TRY(goal == WHOLE ? lr_fit_sizes(plan, most_selected(plan)) : LINRAIL_OK);
    LR_TRY(choose_device(plan, input, goal == WHOLE));
    return lr_start_counts(call, goal == WHOLE ? pca_bytes(plan) : 0);
}

static linrail_status normalize(lr_cells_call *call, double *flops) {
    LR_TRY(lr_survey_counts(call));
    *flops = 4 * (double)call->reader.stream.entries;
    return LINRAIL_OK;
}

static linrail_status choose_genes(lr_cells_call *call, double *flops) {
    bool takes_pass = call->plan->applied.gene_score == LINRAIL_SCORE_VST;
    *flops = takes_pass ? 4 * (double)call->reader.stream.entries : 0;
    return lr_choose_genes(call);
}

static void warn_of_constant_genes(lr_cells_call *call) {
    linrail_cells *plan = call->plan;
    int64_t first = 0;
    if (plan->pca.result.constant_columns == 0)
        return;
    while (plan->pca.variances[first] > 0)
        first++;
    lr_warn(&plan->journal.ledger,
            "constant genes stay as columns of zeros: %" PRId64
            " of the selected ones, the first being %s",
            plan->pca.result.constant_columns,
            lr_column_text(&call->reader, plan->result.selected[first]).text);
}

static linrail_status find_components(lr_cells_call *call, double *flops) {
    linrail_cells *plan = call->plan;
    const linrail_cells_result *result = &plan->result;
    LR_TRY(lr_fit_sizes(plan, result->selected_genes));
    linrail_pca_options options = {.components = plan->applied.components,
                                   .scale = plan->applied.scaling == LINRAIL_SCALING_UNIT,
                                   .clip = plan->applied.clip};
    LR_TRY(
        lr_select_features(call, result->selected, result->selected_genes, false, pca_bytes(plan)));
    LR_TRY(lr_pca_fit(&plan->pca, &call->selected, &options, &plan->journal.ledger));
    warn_of_constant_genes(call);
    lr_stream_release(&call->selected);
    lr_stream_release(&call->reader.stream);
    *flops = plan->pca.flops;
    return LINRAIL_OK;
}

/* A column of zeros that pads the scores changes no distance. */
static linrail_status find_neighbors(lr_cells_call *call, double *flops) {
    linrail_cells *plan = call->plan;
    lr_panel scores = plan->pca.scores;
    lr_slab points = {.rows = scores.rows,
                      .columns = scores.pitch,
                      .entries = scores.rows * scores.pitch,
                      .values = scores.values};
    plan->knn = (lr_knn){.options = {.skip_screening = plan->applied.skip_screening},
                         .unit = 1,
                         .store = {.device = plan->pca.device},
                         .set = {.points = points},
                         .result = {sizeof plan->knn.result, scores.rows, scores.columns}};
    *flops = lr_knn_flops((double)scores.rows, (double)scores.rows, (double)scores.columns);
    LR_TRY(lr_knn_search(&plan->knn, NULL, plan->applied.k, &plan->knn.store, &plan->neighbors));
    lr_store_drop(&plan->knn.store, plan->knn.set.summary);
    return LINRAIL_OK;
}

static linrail_status connect(lr_cells_call *call, double *flops) {
    linrail_cells *plan = call->plan;
    *flops = 3 * (double)plan->neighbors.rows * (double)plan->neighbors.k;
    return lr_connect(&plan->neighbors, &plan->knn.store, &plan->graph);
}

static linrail_status run(lr_cells_call *call, const linrail_counts *counts, extent goal) {
    linrail_cells *plan = call->plan;
    LR_TRY(take_counts(call, counts, goal));
    LR_TRY(run_stage(call, "normalize", normalize));
    LR_TRY(run_stage(call, "genes", choose_genes));
    if (goal == SELECTING)
        return LINRAIL_OK;
    LR_TRY(run_stage(call, "pca", find_components));
    LR_TRY(run_stage(call, "knn", find_neighbors));
    LR_TRY(run_stage(call, "graph", connect));
    plan->result.pca = &plan->pca.result;
    plan->result.knn = &plan->knn.result;
    plan->result.graph_entries = plan->graph.entries;
    return LINRAIL_OK;
}

static linrail_status end_call(lr_cells_call *call, linrail_status status) {
    lr_journal_leave(&call->plan->journal, status);
    lr_close_counts(call);
    if (status != LINRAIL_OK)
        lr_forget_counts(call->plan);
    return status;
}

linrail_status linrail_cells_run(linrail_cells *plan, const linrail_counts *counts) {
    lr_cells_call call = {.plan = plan};
    return plan ? end_call(&call, run(&call, counts, WHOLE)) : LINRAIL_INVALID_INPUT;
}

linrail_status linrail_cells_select_genes(linrail_cells *plan, const linrail_counts *counts) {
    lr_cells_call call = {.plan = plan};
    return plan ? end_call(&call, run(&call, counts, SELECTING)) : LINRAIL_INVALID_INPUT;
}

static linrail_status gather_normalized(lr_cells_call *call, linrail_sparse *normalized) {
    const linrail_cells *plan = call->plan;
    lr_slab whole;
    LR_TRY(lr_stream_pass(&call->reader.stream, "normalize", lr_total_slab, call));
    LR_TRY(lr_check_totals(call, true));
    LR_TRY(lr_select_features(call, plan->gene_features, plan->result.genes, true,
                              12 * call->reader.stream.entries));
    LR_TRY(lr_stream_measure(&call->selected, "normalize"));
    LR_TRY(lr_gather_stream(&call->selected, "normalize", false, &call->store, &whole));
    lr_stream_release(&call->selected);
    return lr_deliver_sparse(call->store.device, &whole, normalized);
}

static linrail_status normalize_alone(lr_cells_call *call, const linrail_counts *counts,
                                      linrail_sparse *normalized) {
    lr_journal *journal = &call->plan->journal;
    lr_clear_failure(journal->context);
    LR_TRY(lr_check_sparse_output(journal->context, "normalized", normalized));
    LR_TRY(take_counts(call, counts, NORMALIZING));
    linrail_stage stage = lr_journal_begin(journal, "normalize");
    linrail_status status = lr_journal_end(journal, stage, gather_normalized(call, normalized));
    if (status != LINRAIL_OK)
        linrail_sparse_free(journal->context, normalized);
    return status;
}

linrail_status linrail_cells_normalize(linrail_cells *plan, const linrail_counts *counts,
                                       linrail_sparse *normalized) {
    lr_cells_call call = {.plan = plan};
    return plan ? end_call(&call, normalize_alone(&call, counts, normalized))
                : LINRAIL_INVALID_INPUT;
}
