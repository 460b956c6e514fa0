/* The names of a table's rows and columns. */
#include "table.h"

static bool is_name_ending(lr_span text) {
    static const char *const endings[] = {"id", "ids", "name", "names", "symbol"};
    for (size_t ending = 0; ending < LR_COUNT(endings); ending++)
        if (lr_span_is(text, endings[ending]))
            return true;
    return false;
}

static lr_span last_word(lr_span text) {
    const char *begin = text.end;
    while (begin > text.begin && !strchr("_ .", begin[-1]))
        begin--;
    return (lr_span){begin, text.end};
}

bool lr_heads_names(lr_cell cell) {
    static const char *const stems[] = {"gene",    "genes", "feature", "features", "symbol",
                                        "entrez",  "cell",  "cells",   "barcode",  "barcodes",
                                        "ensembl", "index", "id",      "name",     "entrezgene"};
    for (size_t stem = 0; stem < LR_COUNT(stems); stem++) {
        size_t length = strlen(stems[stem]);
        if (length > lr_span_length(cell.text) ||
            !lr_span_is((lr_span){cell.text.begin, cell.text.begin + length}, stems[stem]))
            continue;
        lr_span rest = {cell.text.begin + length, cell.text.end};
        if (rest.begin == rest.end || is_name_ending(rest))
            return true;
    }
    return is_name_ending(last_word(cell.text));
}

const char *lr_keep_cell(lr_name_store *store, lr_cell cell) {
    char *name = (char *)lr_keep_name(store, cell.text.begin, lr_span_length(cell.text));
    if (!name || !cell.is_quoted)
        return name;
    char *end = name;
    for (const char *next = name; *next; next += next[0] == '"' && next[1] == '"' ? 2 : 1)
        *end++ = *next;
    *end = '\0';
    return name;
}

/* The first cell before the values that is neither a row number nor an empty margin. */
static lr_cell row_name(const lr_table *table, const char *line) {
    lr_cells cells = lr_split_line(line, table->separator);
    lr_cell cell = {{line, line}, false};
    for (int64_t column = 0;
         column < table->names && (column <= table->row_numbers || lr_is_empty_cell(cell));
         column++)
        lr_next_cell(&cells, &cell);
    return cell;
}

linrail_status lr_read_row_names(lr_task *task, const lr_table *table, int64_t rows,
                                 lr_name_store *store, const char ***names) {
    lr_text text = table->body;
    if (lr_is_empty_cell(row_name(table, text.begin)))
        return LINRAIL_OK;
    *names = lr_new_names(store, rows);
    for (int64_t row = 0; !store->pool.failed && lr_seek_record(&text, lr_is_table_record); row++) {
        (*names)[row] = lr_keep_cell(store, row_name(table, text.begin));
        lr_skip_line(&text);
    }
    return lr_task_poll(task);
}

static int64_t count_cells(const char *line, char separator) {
    lr_cells cells = lr_split_line(line, separator);
    lr_cell cell;
    int64_t count = 0;
    while (lr_next_cell(&cells, &cell))
        count++;
    return count;
}

/* The text of a comment on the line above the values, as NumPy writes a header; or NULL. */
static const char *commented_header(lr_text text, const lr_table *table) {
    if (table->body.begin == text.begin)
        return NULL;
    const char *line = table->body.begin - 1;
    while (line > text.begin && line[-1] != '\n')
        line--;
    return *line == '#' ? line + 1 : NULL;
}

/* A header has a cell for each column of values, and may have some above the names. */
static bool fits_as_header(const lr_table *table, const char *line) {
    int64_t count = count_cells(line, table->separator);
    return count >= table->width - table->names && count <= table->width;
}

/* The first line above the values that fits, or NULL. */
static const char *find_header(lr_task *task, lr_text text, const lr_table *table) {
    lr_text header = {0};
    lr_text above = {text.begin, table->body.begin, text.line};
    for (; lr_seek_record(&above, lr_is_table_record); lr_skip_line(&above)) {
        if (!fits_as_header(table, above.begin))
            continue;
        if (header.begin) {
            lr_task_warn(task,
                         "the columns take their names from line %" PRId64 ", though line %" PRId64
                         " may be a header too",
                         header.line, above.line);
            break;
        }
        header = above;
    }
    const char *comment = commented_header(text, table);
    return header.begin || !comment || !fits_as_header(table, comment) ? header.begin : comment;
}

linrail_status lr_read_column_names(lr_task *task, lr_text text, const lr_table *table,
                                    lr_name_store *store, const char ***names) {
    const char *header = find_header(task, text, table);
    int64_t columns = table->width - table->names;
    if (!header && table->heading)
        lr_task_warn(task,
                     "no line above the values names all %" PRId64
                     " columns, so the columns are numbered instead",
                     columns);
    else if (!header && table->names > 0)
        lr_task_warn(task, "there is no header: line %" PRId64 " is read as values",
                     table->body.line);
    if (!header)
        return LINRAIL_OK;
    *names = lr_new_names(store, columns);
    lr_cells cells = lr_split_line(header, table->separator);
    lr_cell cell;
    for (int64_t column = columns - count_cells(header, table->separator);
         *names && lr_next_cell(&cells, &cell); column++)
        if (column >= 0)
            (*names)[column] = lr_keep_cell(store, cell);
    cells = lr_split_line(header, table->separator);
    if (table->names == 0 && lr_next_cell(&cells, &cell))
        lr_task_warn(task, "there are no row names: the column %s is read as values",
                     lr_quote(cell.text).text);
    return lr_task_poll(task);
}
