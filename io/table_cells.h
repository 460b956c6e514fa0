/* The cells of one line of a text table, and the numbers in them. */
#ifndef LR_IO_TABLE_CELLS_H
#define LR_IO_TABLE_CELLS_H

#include "text.h"
#include "value.h"

/* What is left of a line. The separator ' ' stands for any run of blanks. */
typedef struct lr_cells {
    lr_span rest;
    char separator;
} lr_cells;

typedef struct lr_cell {
    lr_span text; /* without quotes or the blanks around it */
    bool is_quoted;
} lr_cell;

typedef enum lr_cell_kind {
    LR_CELL_TEXT,
    LR_CELL_EMPTY,
    LR_CELL_MISSING, /* NaN, infinity, NA and the like */
    LR_CELL_REAL,
    LR_CELL_GROUPED, /* a real with marks between its thousands */
    LR_CELL_COMPLEX
} lr_cell_kind;

static inline bool lr_is_number(lr_cell_kind kind) {
    return kind >= LR_CELL_REAL;
}

static inline bool lr_is_empty_cell(lr_cell cell) {
    return cell.text.begin == cell.text.end;
}

/* Whether a line is neither a comment nor a row of empty cells. */
bool lr_is_table_record(const char *line);

/* Empty cells at the end of the line do not count. */
lr_cells lr_split_line(const char *line, char separator);

/* False at the end of the line. */
bool lr_next_cell(lr_cells *cells, lr_cell *cell);

/* The value of a cell of plain digits, or else -1. */
int64_t lr_count_in(lr_cell cell);

/* `mark` is the decimal point or comma. */
lr_cell_kind lr_read_cell(lr_span text, char mark, lr_value *value);

#endif
