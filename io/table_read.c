/* The rows of a text table. */
#include "base/scalar.h"
#include "base/sort.h"
#include "decimal.h"
#include "table.h"
#include "triplets.h"

enum {
    HEAD_ROW_BYTES = 1 << 18
};

typedef struct table_reader {
    const lr_task *task;
    lr_table table;
    linrail_dense *matrix;
    /* For a sparse result: each row's nonzeros, and once there are arrays, its next place. */
    int64_t *places;
    lr_triplets triplets;
    atomic_bool has_complex;
    atomic_bool has_grouped;
} table_reader;

static const char *separator_name(char separator) {
    switch (separator) {
    case ',':
        return "commas";
    case ';':
        return "semicolons";
    case '\t':
        return "tabs";
    default:
        return "blanks";
    }
}

static const char *cell_fault_cause(const lr_table *table, lr_span text, int64_t row) {
    lr_value value;
    lr_cell_kind kind = lr_read_cell(text, table->mark, &value);
    if (lr_is_number(kind))
        return lr_misfit_cause(value);
    if (kind == LR_CELL_EMPTY)
        return "is empty; write 0 if that is meant";
    if (kind == LR_CELL_MISSING)
        return "is missing or not finite; NaN and infinity cannot be read";
    if (lr_is_number(lr_read_cell(text, table->mark == '.' ? ',' : '.', &value)))
        return "is ambiguous, since the table mixes decimal points and decimal commas";
    return row == 0 ? "is not a number; start a title with #, and put row names before the values"
                    : "is not a number";
}

static void note_nonzero(const table_reader *reader, int64_t row, int64_t column, lr_value value) {
    int64_t place = reader->places[row]++;
    if (reader->triplets.values)
        lr_set_triplet(&reader->triplets, place, (int32_t)row, (int32_t)column, value);
}

static bool read_value(table_reader *reader, const lr_record *record, lr_span text,
                       int64_t column) {
    const linrail_dense *matrix = reader->matrix;
    if (reader->places && lr_span_length(text) == 1 && *text.begin == '0')
        return true;
    lr_value value;
    lr_cell_kind kind = lr_read_cell(text, reader->table.mark, &value);
    int base = !reader->task->options.zero_based;
    if (!lr_is_number(kind) || !lr_value_fits(value, matrix->scalar))
        return LR_FAULT(record->fault, record->line,
                        "the value %s in row %" PRId64 ", column %" PRId64 " %s",
                        lr_quote(text).text, record->number + base, column + base,
                        cell_fault_cause(&reader->table, text, record->number));
    if (kind == LR_CELL_COMPLEX && !reader->has_complex)
        reader->has_complex = true;
    if (kind == LR_CELL_GROUPED && !reader->has_grouped)
        reader->has_grouped = true;
    if (matrix->values)
        lr_store_value(matrix->values, matrix->scalar, record->number * matrix->columns + column,
                       value);
    else if (reader->places && !lr_value_is_zero(value))
        note_nonzero(reader, record->number, column, value);
    return true;
}

static bool parse_row(void *data, lr_record *record) {
    table_reader *reader = data;
    const lr_table *table = &reader->table;
    lr_cells cells = lr_split_line(record->text, table->separator);
    lr_cell cell;
    int64_t count = 0;
    for (; lr_next_cell(&cells, &cell); count++) {
        if (count >= table->names && count < table->width &&
            !read_value(reader, record, cell.text, count - table->names))
            return false;
        if ((count + 1) % LR_POLL_INTERVAL == 0 && lr_should_stop(reader->task->context))
            return false;
    }
    if (count != table->width)
        return LR_FAULT(record->fault, record->line,
                        "this row has %" PRId64 " column%s, but line %" PRId64 " has %" PRId64
                        " (separated by %s); every row needs the same number",
                        count, count == 1 ? "" : "s", table->model_line, table->width,
                        separator_name(table->separator));
    record->text = cells.rest.end;
    return true;
}

static linrail_status read_rows(lr_task *task, table_reader *reader, const lr_records *rows) {
    int64_t columns = reader->table.width - reader->table.names;
    linrail_scalar scalar = lr_result_scalar(task, reader->table.is_complex, false);
    linrail_dense_free(task->context, reader->matrix);
    reader->matrix->scalar = scalar;
    /* Text too short for its shape has a short row, which a pass without storage will find. */
    if (rows->count * columns <= reader->table.body.end - reader->table.body.begin)
        LR_TRY(lr_new_dense(task, rows->count, columns, scalar,
                            columns == 1 ? LINRAIL_COLUMN_MAJOR : LINRAIL_ROW_MAJOR,
                            reader->matrix));
    return lr_parse_records(task, rows, parse_row, reader);
}

static void warn_of_summary(lr_task *task, const lr_table *table, const lr_records *rows) {
    static const char *const summaries[] = {"total", "totals", "grand total",
                                            "sum",   "mean",   "average"};
    lr_text last_row = lr_find_record(rows, rows->count - 1);
    lr_cells cells = lr_split_line(last_row.begin, table->separator);
    lr_cell name;
    if (!lr_next_cell(&cells, &name))
        return;
    for (size_t word = 0; word < LR_COUNT(summaries); word++)
        if (lr_span_is(name.text, summaries[word]))
            lr_task_warn(
                task,
                "line %" PRId64
                " is named %s, but is read like any other row; if it sums up the others, delete it",
                last_row.line, lr_quote(name.text).text);
}

static linrail_status find_rows(lr_task *task, lr_text text, lr_table *table, lr_records *rows) {
    LR_TRY(lr_find_table_layout(task, text, table));
    LR_TRY(lr_find_decimal_mark(task, table));
    LR_TRY(lr_count_records(task, table->body, lr_is_table_record, rows));
    if (lr_max(rows->count, table->width) > LR_LARGEST_DIMENSION)
        return LR_REFUSE(task, LR_NO_LINE, "the table has more than %d rows or columns",
                         LR_LARGEST_DIMENSION);
    return LINRAIL_OK;
}

static void warn_of_guesses(lr_task *task, const table_reader *reader, const lr_records *rows) {
    warn_of_summary(task, &reader->table, rows);
    if (reader->has_grouped)
        lr_task_warn(task, "some numbers are read as having thousands marks, and a decimal %s",
                     reader->table.mark == '.' ? "point" : "comma");
}

linrail_status lr_read_table(lr_task *task, lr_text text, linrail_dense *matrix) {
    table_reader reader = {.task = task, .matrix = matrix};
    lr_records rows;
    LR_TRY(find_rows(task, text, &reader.table, &rows));
    LR_TRY(read_rows(task, &reader, &rows));
    if (reader.has_complex && !lr_is_complex(matrix->scalar)) {
        reader.table.is_complex = true;
        LR_TRY(read_rows(task, &reader, &rows));
    }
    warn_of_guesses(task, &reader, &rows);
    return LINRAIL_OK;
}

/* One pass counts the nonzeros, and the next stores them. */
static linrail_status read_nonzeros(lr_task *task, table_reader *reader, const lr_records *rows,
                                    linrail_sparse *matrix) {
    reader->places = LR_ZEROS(&task->pool, int64_t, rows->count + 1);
    if (!reader->places)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_parse_records(task, rows, parse_row, reader));
    lr_counts_to_starts(reader->places, rows->count);
    lr_triplets *triplets = &reader->triplets;
    *triplets = (lr_triplets){.rows = rows->count,
                              .columns = reader->table.width - reader->table.names,
                              .count = reader->places[rows->count],
                              .scalar = reader->has_complex ? LINRAIL_COMPLEX128 : LINRAIL_FLOAT64,
                              .source = rows};
    LR_TRY(lr_allocate_triplets(task, triplets->count, triplets));
    LR_TRY(lr_parse_records(task, rows, parse_row, reader));
    if (task->transposes)
        lr_transpose_triplets(triplets);
    return lr_assemble_or_adopt(task, triplets, triplets->scalar, matrix);
}

linrail_status lr_read_sparse_table(lr_task *task, lr_text text, lr_table *table,
                                    linrail_sparse *matrix) {
    linrail_dense no_storage = {.scalar = LINRAIL_FLOAT64};
    table_reader reader = {.task = task, .matrix = &no_storage};
    lr_records rows;
    LR_TRY(find_rows(task, text, &reader.table, &rows));
    *table = reader.table;
    linrail_status status = read_nonzeros(task, &reader, &rows, matrix);
    lr_free_triplets(task, &reader.triplets);
    warn_of_guesses(task, &reader, &rows);
    return status;
}

/* Later rows settle the decimal mark, and whether a line such as 1,5 is a single number. */
static bool may_be_row(table_reader *reader, const char *line) {
    lr_fault ignored;
    for (const char *mark = ".,"; *mark; mark++) {
        reader->table.mark = *mark;
        if (parse_row(reader, &(lr_record){.text = line, .fault = &ignored}))
            return true;
    }
    lr_span whole = lr_trimmed_line(line);
    double unused = 0;
    return reader->table.width <= 2 && lr_parse_real(whole.begin, ',', &unused) == whole.end;
}

static bool starts_with_rows(table_reader *reader) {
    lr_text rows = reader->table.body;
    for (; lr_seek_record(&rows, lr_is_table_record); lr_skip_line(&rows)) {
        if (!may_be_row(reader, rows.begin))
            return false;
        if (rows.begin - reader->table.body.begin > HEAD_ROW_BYTES)
            break;
    }
    return true;
}

linrail_status lr_check_table_head(lr_task *task, lr_text head) {
    linrail_dense no_storage = {.scalar = LINRAIL_FLOAT64};
    table_reader reader = {.task = task, .matrix = &no_storage};
    if (!lr_settles_table_layout(head))
        return LINRAIL_OK;
    LR_TRY(lr_find_table_layout(task, head, &reader.table));
    if (starts_with_rows(&reader))
        return LINRAIL_OK;
    lr_records rows; /* the usual reading words the fault */
    LR_TRY(find_rows(task, head, &reader.table, &rows));
    return lr_parse_records(task, &rows, parse_row, &reader);
}
