/* Text tables. Their form is worked out from the first lines, and then every row is held to it. */
#ifndef LR_IO_TABLE_H
#define LR_IO_TABLE_H

#include "contents.h"
#include "names.h"
#include "records.h"
#include "table_cells.h"

typedef struct lr_table {
    lr_text body;        /* from the first row of values on */
    const char *heading; /* the header or title just above it, or NULL */
    int64_t model_line;  /* a line that has the usual number of cells */
    int64_t names;       /* cells in each row before its values */
    int64_t row_numbers; /* the first of those cells, if they only number the rows */
    int64_t width;       /* cells in each row, with those */
    char separator;
    char mark; /* the decimal point or comma */
    bool is_complex;
} lr_table;

/* Whether a table that starts with these lines has their layout, whatever follows. */
bool lr_settles_table_layout(lr_text head);

/* Finds all but the decimal mark. */
linrail_status lr_find_table_layout(lr_task *task, lr_text text, lr_table *table);

/* Finds the decimal mark. If that shows two columns to be one, or one to be two, it says so in the
 * layout. */
linrail_status lr_find_decimal_mark(lr_task *task, lr_table *table);

linrail_status lr_read_table(lr_task *task, lr_text text, linrail_dense *matrix);

/* The same without the zeros, and never dense in memory. */
linrail_status lr_read_sparse_table(lr_task *task, lr_text text, lr_table *table,
                                    linrail_sparse *matrix);

/* Fails if no table can start with these lines. Only the first few hundred KiB of rows are read. */
linrail_status lr_check_table_head(lr_task *task, lr_text head);

/* Whether the cell is a word such as "gene_id", which stands above a column of names. */
bool lr_heads_names(lr_cell cell);

/* A cell's text, in which a doubled quote is one; NULL if memory ran out. */
const char *lr_keep_cell(lr_name_store *store, lr_cell cell);

/* Each leaves `names` as it is if the table, which was read from `text`, has none. */
linrail_status lr_read_row_names(lr_task *task, const lr_table *table, int64_t rows,
                                 lr_name_store *store, const char ***names);
linrail_status lr_read_column_names(lr_task *task, lr_text text, const lr_table *table,
                                    lr_name_store *store, const char ***names);

#endif
