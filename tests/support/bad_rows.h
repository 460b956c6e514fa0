/* Matrices that no plan may accept. */
#ifndef TESTS_SUPPORT_BAD_ROWS_H
#define TESTS_SUPPORT_BAD_ROWS_H

#include "support/outcomes.h"
#include "support/storage.h"

typedef linrail_status (*row_taker)(void *plan, const linrail_rows *x);

/* Spoils the views and sources of `x` in many ways, each of which `take` must refuse. Its first
 * four rows need entries. */
void check_malformed_rows(linrail_context *context, const table *x, row_taker take, void *plan);

/* Puts `value` in several places and forms. The message must have the place as `format` puts it. */
void check_refused_value(linrail_context *context, const table *x, double value, const char *format,
                         row_taker take, void *plan);

#endif
