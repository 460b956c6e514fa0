/* The pictures of `pca` and `cells`. They lie in the arena, and so outlive the plan. Scores are
 * row-major float64 without gaps. */
#ifndef CLI_COMPONENTS_H
#define CLI_COMPONENTS_H

#include <linrail/cells.h>

#include "report/chart.h"

/* The variances, and the first two components. */
const chart *chart_of_components(const linrail_pca_result *result, const linrail_dense *scores);

/* The gene selection above those two. `names` may be NULL. */
const chart *chart_of_cells(const linrail_cells_result *result, const char *const *names,
                            const linrail_dense *scores);

#endif
