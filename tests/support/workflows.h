/* Plans of the single-cell workflow, and checks of each of their steps. */
#ifndef TESTS_SUPPORT_WORKFLOWS_H
#define TESTS_SUPPORT_WORKFLOWS_H

#include "support/components.h"
#include "support/connectivities.h"
#include "support/neighbors.h"
#include "support/plain_genes.h"

/* These last until the case or the test ends. `struct_size` is filled in. */
linrail_cells *new_cells(linrail_context *context, linrail_cells_options options);
linrail_counts *counts_of(linrail_context *context, const table *counts, storage form);

/* A new plan, after a whole run. */
linrail_cells *finished_cells(linrail_context *context, linrail_cells_options options,
                              const table *counts, storage form);

linrail_cells_result cells_result(const linrail_cells *plan);
linrail_report cells_report(linrail_cells *plan);
table cells_scores(linrail_context *context, linrail_cells *plan);
linrail_neighbors cells_neighbors(linrail_context *context, linrail_cells *plan);

/* The checks go by the options that the result names, and need every feature to be a gene. The
 * first is of totals, means, variances, scores, ranks and the selection. */
void assert_genes_of(const table *counts, const linrail_cells_result *result);

/* The normalized values of the selected genes. */
table selected_values(const table *counts, const linrail_cells_result *result);

/* The PCA, the neighbors and the graph. */
void assert_later_steps_of(linrail_context *context, linrail_cells *plan, const table *counts);

/* Both of those checks. */
void assert_workflow_of(linrail_context *context, linrail_cells *plan, const table *counts);

#endif
