/* Text tables. Their form is worked out from the first lines, and then every row is held to it. */
#ifndef LR_IO_TABLE_H
#define LR_IO_TABLE_H

#include "contents.h"
#include "records.h"
#include "table_cells.h"

typedef struct lr_table {
    lr_text body;        /* from the first row of values on */
    const char *heading; /* the header or title just above it, or NULL */
    int64_t model_line;  /* a line that has the usual number of cells */
    int64_t names;       /* cells in each row before its values */
    int64_t width;       /* cells in each row, with those */
    char separator;
    char mark; /* the decimal point or comma */
    bool is_complex;
} lr_table;

/* Finds all but the decimal mark. */
linrail_status lr_find_table_layout(lr_task *task, lr_text text, lr_table *table);

/* Finds the decimal mark. If that shows two columns to be one, or one to be two, it says so in the
 * layout. */
linrail_status lr_find_decimal_mark(lr_task *task, lr_table *table);

linrail_status lr_read_table(lr_task *task, lr_text text, linrail_dense *matrix);

#endif
