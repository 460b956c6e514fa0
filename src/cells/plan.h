/* The single-cell plan, and one call's view of its counts. */
#ifndef LR_CELLS_PLAN_H
#define LR_CELLS_PLAN_H

#include "knn/search.h"
#include "pca/model.h"
#include "slab/columns.h"
#include "slab/reader.h"
#include <linrail/cells.h>

struct linrail_cells {
    lr_journal journal;
    linrail_cells_options asked;
    linrail_cells_options applied;

    /* Of the latest counts. */
    linrail_cells_result result;
    lr_pool pool;
    const uint8_t *is_gene;       /* NULL if all are */
    const int32_t *gene_features; /* ascending */
    lr_pca pca;
    lr_knn knn; /* its store holds the next two as well */
    lr_neighbors neighbors;
    lr_slab graph;
};

/* Starts as zeros but for the plan, and is closed even after a failure. */
typedef struct lr_cells_call {
    linrail_cells *plan;
    lr_reader reader;
    lr_pool pool;
    lr_store store;
    const uint8_t *is_gene; /* on the device, as are the next two */
    double *totals;
    const int32_t *places; /* of the features among the selected ones */
    bool has_totals;
    lr_column_survey survey; /* of the values that the genes' score is of */
    lr_stream selected;
} lr_cells_call;

void lr_forget_counts(linrail_cells *plan);

/* Checks the caller's options, and then fills in their defaults for a shape. */
linrail_status lr_check_cells_options(linrail_context *context, const linrail_cells_options *asked);
void lr_apply_recipe(const linrail_cells_options *asked, linrail_cells_options *applied);
linrail_status lr_fit_sizes(linrail_cells *plan, int64_t selected_genes);

linrail_status lr_open_counts(lr_cells_call *call, const linrail_counts *counts,
                              const uint8_t **is_gene);
linrail_status lr_start_counts(lr_cells_call *call, int64_t reserved_bytes);
void lr_close_counts(lr_cells_call *call);

/* A visitor of the counts, and what follows its pass: the checks, the warnings and the result's
 * totals, unless the cells are only being projected. */
linrail_status lr_total_slab(void *call, const lr_slab *slab);
linrail_status lr_check_totals(lr_cells_call *call, bool are_the_plans);

/* Starts `selected`: the normalized counts of the listed features, as columns of their own or in
 * their own places. */
linrail_status lr_select_features(lr_cells_call *call, const int32_t *features, int64_t count,
                                  bool keeps_places, int64_t reserved_bytes);

/* The first pass, and what follows it up to the selected genes. */
linrail_status lr_survey_counts(lr_cells_call *call);
linrail_status lr_choose_genes(lr_cells_call *call);

#endif
