/* The single-cell workflow in one call. */
#include "cells/plan.h"

#include "slab/output.h"
#include "sparse/view.h"

typedef struct outputs {
    const linrail_dense *scores;
    const linrail_neighbors *neighbors;
    linrail_sparse *graph;
} outputs;

/* The outputs' widths take the place of the options' sizes. */
static linrail_status take_sizes(linrail_cells *plan, outputs to) {
    linrail_context *context = plan->journal.context;
    if (to.graph)
        LR_TRY(lr_check_sparse_output(context, "graph", to.graph));
    if (to.scores) {
        linrail_dense view;
        LR_TRY(lr_import_dense(context, "scores", to.scores, &view));
        plan->asked.components = view.columns;
    }
    if (to.neighbors) {
        linrail_neighbors view;
        lr_device *holder = NULL;
        LR_TRY(lr_import_neighbors(context, to.neighbors, &view, &holder));
        plan->asked.k = view.k;
    }
    return LINRAIL_OK;
}

static linrail_status embed(linrail_cells *plan, const linrail_counts *counts, outputs to) {
    LR_TRY(take_sizes(plan, to));
    LR_TRY(linrail_cells_run(plan, counts));
    if (to.scores)
        LR_TRY(linrail_cells_get_scores(plan, to.scores));
    if (to.neighbors)
        LR_TRY(linrail_cells_get_neighbors(plan, to.neighbors));
    return to.graph ? linrail_cells_get_graph(plan, to.graph) : LINRAIL_OK;
}

static linrail_cells_result without_pointers(const linrail_cells_result *result) {
    return (linrail_cells_result){.cells = result->cells,
                                  .features = result->features,
                                  .genes = result->genes,
                                  .selected_genes = result->selected_genes,
                                  .empty_cells = result->empty_cells,
                                  .graph_entries = result->graph_entries};
}

linrail_status linrail_embed_cells(linrail_context *context, const linrail_cells_options *options,
                                   const linrail_counts *counts, const linrail_dense *scores,
                                   const linrail_neighbors *neighbors, linrail_sparse *graph,
                                   linrail_cells_result *result) {
    linrail_cells *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(linrail_cells_create(context, options, &plan));
    linrail_status status = embed(plan, counts, (outputs){scores, neighbors, graph});
    linrail_cells_result figures = without_pointers(&plan->result);
    lr_export_struct(result, &figures, sizeof figures);
    lr_journal_pass_warnings(&plan->journal);
    linrail_cells_destroy(plan);
    return status;
}
