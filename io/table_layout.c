/* Which separator a table uses, where its values start, and which columns hold names. */
#include "decimal.h"
#include "table.h"

enum {
    SAMPLE_LINES = 128,
    SAMPLE_BYTES = 1 << 18,
    MOST_ROW_NUMBERS = 2,       /* columns: an index of pandas, and an earlier one */
    FEWEST_SAMPLE_LINES = 5,    /* however long they are */
    FEWEST_NUMBERED_COLUMNS = 8 /* that counts do not run upward by chance */
};

/* What one line holds when it is split at one separator. */
typedef struct line_shape {
    int64_t width;
    int64_t names;       /* cells before the first value */
    int64_t row_numbers; /* among those */
    int64_t values;      /* numbers, and words for a missing one */
    int64_t numbers;
    bool has_stray_text;
    bool has_joined_numbers;
    bool is_complex;
    lr_cell first;
    lr_cell last;
} line_shape;

typedef struct table_sample {
    int count;
    lr_text lines[SAMPLE_LINES];
    line_shape shapes[SAMPLE_LINES];
} table_sample;

/* Returns whether the sample is full, so that more text would not change it. */
static bool take_sample(lr_text text, table_sample *sample) {
    sample->count = 0;
    while (sample->count < SAMPLE_LINES && lr_seek_record(&text, lr_is_table_record)) {
        if (sample->count >= FEWEST_SAMPLE_LINES &&
            text.begin - sample->lines[0].begin > SAMPLE_BYTES)
            return true;
        sample->lines[sample->count++] = text;
        lr_skip_line(&text);
    }
    return sample->count == SAMPLE_LINES;
}

bool lr_settles_table_layout(lr_text head) {
    table_sample sample;
    return take_sample(head, &sample);
}

/* With either decimal mark. Between commas, "5 234" is more likely part of "1,5 234,5". */
static lr_cell_kind kind_of(lr_cell cell, char separator) {
    lr_value value;
    lr_cell_kind kind = lr_read_cell(cell.text, '.', &value);
    if (kind == LR_CELL_GROUPED && separator == ',' && !cell.is_quoted &&
        lr_span_has(cell.text, ' '))
        return LR_CELL_TEXT;
    return kind == LR_CELL_TEXT ? lr_read_cell(cell.text, ',', &value) : kind;
}

/* Numbers that a wrong separator has left together are not a name. */
static bool is_run_of_numbers(lr_span text) {
    lr_cells words = {text, ' '};
    lr_cell word;
    while (lr_next_cell(&words, &word))
        if (!lr_is_number(kind_of(word, ' ')))
            return false;
    return true;
}

/* R and pandas put row numbers before a column of names. */
static int64_t count_row_numbers(const char *line, char separator) {
    lr_cells cells = lr_split_line(line, separator);
    lr_cell cell;
    for (int64_t count = 0; count <= MOST_ROW_NUMBERS && lr_next_cell(&cells, &cell); count++)
        if (lr_count_in(cell) < 0)
            return kind_of(cell, separator) == LR_CELL_TEXT ? count : 0;
    return 0;
}

static line_shape shape_of(const lr_task *task, const char *line, char separator) {
    line_shape shape = {.row_numbers =
                            task->expects_names ? count_row_numbers(line, separator) : 0};
    shape.first = shape.last = (lr_cell){{line, line}, false}; /* a line may have no cell */
    lr_cells cells = lr_split_line(line, separator);
    while (lr_next_cell(&cells, &shape.last) && !lr_should_stop(task->context)) {
        lr_cell_kind kind =
            shape.width < shape.row_numbers ? LR_CELL_EMPTY : kind_of(shape.last, separator);
        if (shape.width++ == 0)
            shape.first = shape.last;
        shape.numbers += lr_is_number(kind);
        shape.values += kind >= LR_CELL_MISSING;
        shape.names += shape.values == 0;
        shape.is_complex |= kind == LR_CELL_COMPLEX;
        shape.has_stray_text |= kind == LR_CELL_TEXT && shape.values > 0;
        shape.has_joined_numbers |= kind == LR_CELL_TEXT && is_run_of_numbers(shape.last.text);
    }
    return shape;
}

static bool is_row(const line_shape *shape) {
    return shape->values > 0 && !shape->has_stray_text && !shape->has_joined_numbers;
}

/* Fills in the sample's shapes, and counts the lines that this separator makes into rows. */
static int split_sample(const lr_task *task, table_sample *sample, char separator) {
    int rows = 0;
    bool has_joined_numbers = false;
    for (int line = 0; line < sample->count; line++) {
        const char *text = sample->lines[line].begin;
        sample->shapes[line] = shape_of(task, text, separator);
        rows += is_row(&sample->shapes[line]) &&
                (separator == ' ' || lr_span_has((lr_span){text, lr_line_end(text)}, separator));
        has_joined_numbers |= sample->shapes[line].has_joined_numbers;
    }
    return separator == '\t' && has_joined_numbers ? 0 : rows; /* tabs mixed with spaces */
}

/* The first separator that does about as well as any. Blanks and commas come last, since they also
 * occur within names and numbers. If none gives a row, the one that the last line contains. */
static char choose_separator(const lr_task *task, table_sample *sample) {
    static const char separators[] = {';', '\t', ',', ' '};
    int rows[sizeof separators];
    int most = 0;
    for (size_t choice = 0; choice < sizeof separators; choice++) {
        rows[choice] = split_sample(task, sample, separators[choice]);
        most = (int)lr_max(most, rows[choice]);
    }
    lr_span last_line = lr_trimmed_line(sample->lines[sample->count - 1].begin);
    for (size_t choice = 0; choice < sizeof separators; choice++)
        if (most > 0 ? 2 * rows[choice] >= most : lr_span_has(last_line, separators[choice]))
            return separators[choice];
    return ' ';
}

/* The line with the commonest shape of row; among equals, the first with the most values. */
static int choose_model(const table_sample *sample) {
    int model = sample->count - 1;
    int most = 0;
    for (int line = 0; line < sample->count; line++) {
        const line_shape *shape = &sample->shapes[line];
        int alike = 0;
        for (const line_shape *other = sample->shapes; other < sample->shapes + sample->count;
             other++)
            alike += is_row(other) && other->width == shape->width && other->names == shape->names;
        if (is_row(shape) &&
            (alike > most || (alike == most && shape->values > sample->shapes[model].values))) {
            model = line;
            most = alike;
        }
    }
    return model;
}

/* If a line's cells after the first `skipped` are integers that count upward, where they start;
 * or else -1. */
static int64_t start_of_numbering(const char *line, char separator, int64_t skipped) {
    lr_cells cells = lr_split_line(line, separator);
    lr_cell cell;
    int64_t start = -1;
    for (int64_t column = -skipped; lr_next_cell(&cells, &cell); column++) {
        if (column == 0)
            start = lr_count_in(cell);
        if (column >= 0 && (start < 0 || lr_count_in(cell) != start + column))
            return -1;
    }
    return start;
}

/* Whether the first column counts from 0 or 1, from the sample's line `first` on. */
static bool rows_are_numbered(const table_sample *sample, int first) {
    int64_t start = lr_count_in(sample->shapes[first].first);
    for (int line = first + 1; line < sample->count; line++)
        if (lr_count_in(sample->shapes[line].first) != start + line - first)
            return false;
    return (start == 0 || start == 1) && first + 1 < sample->count;
}

/* pandas and R leave the cell above the row names empty, even if the column names are numbers. */
static bool is_cornered_header(const table_sample *sample, int line, const lr_table *table) {
    const line_shape *shape = &sample->shapes[line];
    if (line + 1 == sample->count || !lr_is_empty_cell(shape->first) ||
        shape->width != table->width || lr_is_empty_cell(shape[1].first))
        return false;
    if (table->names > 0 || !is_row(shape))
        return true;
    int64_t start = start_of_numbering(sample->lines[line].begin, table->separator, 1);
    return start == 0 || (start > 0 && rows_are_numbered(sample, line + 1));
}

/* A flawed row of values must be refused, and not skipped as if it were a title. */
static bool resembles_row(const line_shape *shape, const lr_table *table) {
    if (shape->width == table->width && is_row(shape))
        return true;
    if (table->names > 0)
        return shape->numbers > 0 && (shape->width == table->width || table->separator != ' ');
    if (shape->width == table->width && shape->width == 1) {
        double unused = 0;
        return lr_parse_real(shape->first.text.begin, '.', &unused) != NULL;
    }
    if (shape->width == table->width)
        return shape->numbers > 0;
    return shape->names == 0 && 2 * shape->numbers > shape->width;
}

/* Goes up from the model line. Rows above an interruption are rows all the same. */
static int find_first_row(const table_sample *sample, int model, const lr_table *table) {
    int first = model;
    for (int line = model - 1; line >= 0; line--) {
        const line_shape *shape = &sample->shapes[line];
        bool is_full_row = is_row(shape) && shape->values >= table->width - table->names &&
                           shape->width == table->width;
        if (is_full_row || (line + 1 == first && resembles_row(shape, table)))
            first = line;
        if (is_cornered_header(sample, line, table) && first == line)
            return line + 1;
    }
    return first + (first == model && is_cornered_header(sample, model, table));
}

/* R quotes row names, even if they are numbers, and leaves values bare. */
static bool only_first_cells_are_quoted(const table_sample *sample, int first) {
    for (const line_shape *shape = sample->shapes + first; shape < sample->shapes + sample->count;
         shape++)
        if (!shape->first.is_quoted || lr_count_in(shape->first) < 0 || shape->last.is_quoted)
            return false;
    return true;
}

/* Row names that are numbers show only by what stands around them. */
static void find_numeric_names(lr_task *task, const table_sample *sample, int first,
                               lr_table *table) {
    if (only_first_cells_are_quoted(sample, first) ||
        (first > 0 && is_cornered_header(sample, first - 1, table))) {
        table->names = 1;
        return;
    }
    if (first == 0)
        return;
    bool has_short_header = sample->shapes[first - 1].width == table->width - 1;
    if (task->expects_names && table->width > 2 &&
        (has_short_header || lr_heads_names(sample->shapes[first - 1].first))) {
        table->names = 1;
        return;
    }
    if (!rows_are_numbered(sample, first))
        return;
    if (has_short_header && table->separator == ',' && table->width == 2 &&
        lr_count_in(sample->shapes[first].last) >= 0)
        return; /* such as 1,5 and 2,25, which lr_find_decimal_mark settles */
    table->names = has_short_header;
    lr_task_warn(task, "the first column counts the rows; it is %s",
                 table->names ? "taken for row names, since the header has no cell for it"
                              : "read as values, unless the header's first cell is left empty");
}

/* A header of numbers shows by its first cell, or by counting the columns. */
static bool is_numeric_header(const table_sample *sample, const lr_table *table) {
    return lr_heads_names(sample->shapes[0].first) ||
           (table->width - table->names >= FEWEST_NUMBERED_COLUMNS &&
            start_of_numbering(sample->lines[0].begin, table->separator, table->names) >= 0);
}

/* Numbers beside the names are no values either, if their heading is such as "Entrez_Gene_Id". */
static void find_further_names(lr_task *task, lr_table *table) {
    lr_cells cells = lr_split_line(table->heading, table->separator);
    lr_cell cell;
    for (int64_t column = 0;
         column <= table->names && column + 1 < table->width && lr_next_cell(&cells, &cell);
         column++) {
        if (column < table->names || !lr_heads_names(cell))
            continue;
        table->names++;
        lr_task_warn(task, "the column %s is taken for names, and not for values",
                     lr_quote(cell.text).text);
    }
}

/* An empty first column is a margin only if it is empty throughout. */
static bool has_gaps_for_names(const table_sample *sample, int model, int first) {
    if (!lr_is_empty_cell(sample->shapes[model].first))
        return false;
    for (int line = first; line < sample->count; line++)
        if (sample->shapes[line].names == 0)
            return true;
    return false;
}

static bool starts_as_word(lr_span text) {
    char lower_case = (char)(*text.begin | ' ');
    return text.begin < text.end && lower_case >= 'a' && lower_case <= 'z';
}

static void warn_of_titles(lr_task *task, const table_sample *sample, int first,
                           const lr_table *table) {
    for (int line = 0; line < first; line++) {
        const line_shape *shape = &sample->shapes[line];
        bool is_suspect = line + 1 == first ? shape->numbers > 0 : shape->numbers == shape->width;
        is_suspect |= line + 1 == first && table->width == 1 && !starts_as_word(shape->first.text);
        is_suspect &= !task->expects_names || !lr_heads_names(shape->first);
        if (is_suspect && !is_cornered_header(sample, line, table))
            lr_task_warn(task, "line %" PRId64 " is skipped as a title, though it may hold values",
                         sample->lines[line].line);
    }
    const line_shape *heading = first > 0 ? &sample->shapes[first - 1] : NULL;
    if (heading && table->separator != ' ' && heading->width > table->width)
        lr_task_warn(task, "the column %s is empty, and is left out",
                     lr_quote(heading->last.text).text);
}

static void warn_of_names(lr_task *task, const table_sample *sample, int first,
                          const lr_table *table) {
    const line_shape *top = &sample->shapes[first];
    if (first == 0 && sample->count > 1 && table->width - table->names > 1 &&
        start_of_numbering(table->body.begin, table->separator, table->names) >= 0 &&
        lr_span_has(top[1].last.text, '.'))
        lr_task_warn(task,
                     "line %" PRId64 " counts the columns, but is read as values; if it is a "
                     "header, start it with #",
                     table->body.line);
    lr_span name = top->first.text;
    if (table->row_numbers > 0) {
        if (!top->first.is_quoted && !rows_are_numbered(sample, first) &&
            !(first > 0 && lr_is_empty_cell(top[-1].first)))
            lr_task_warn(task, "the numbers before the row names, such as %s, are left out",
                         lr_quote(name).text);
    } else if (top->names > 0 && !lr_is_empty_cell(top->first) &&
               strspn(name.begin, "0123456789+-.$(") > 0)
        lr_task_warn(task, "the first column is taken for row names, since %s is not a number",
                     lr_quote(name).text);
}

linrail_status lr_find_table_layout(lr_task *task, lr_text text, lr_table *table) {
    table_sample *sample = LR_NEW(&task->pool, table_sample, 1);
    if (!sample)
        return LINRAIL_OUT_OF_MEMORY;
    take_sample(text, sample);
    if (sample->count == 0)
        return LR_REFUSE(task, LR_NO_LINE, "the file is empty but for blank lines and comments");
    *table = (lr_table){.separator = choose_separator(task, sample)};
    split_sample(task, sample, table->separator);
    LR_TRY(lr_task_poll(task));
    int model = choose_model(sample);
    const line_shape *shape = &sample->shapes[model];
    if (shape->values == 0)
        return LR_REFUSE(task, sample->lines[model].line,
                         "there is no Matrix Market banner, and no row of numbers up to this "
                         "line, which is %s",
                         lr_quote(lr_trimmed_line(sample->lines[model].begin)).text);
    table->width = shape->width;
    table->names = shape->names;
    table->is_complex = shape->is_complex;
    int first = find_first_row(sample, model, table);
    if (task->expects_names && first == 0 && sample->count > 1 && is_numeric_header(sample, table))
        first++;
    table->model_line = sample->lines[lr_max(model, first)].line;
    table->body = sample->lines[first];
    table->heading = first > 0 ? sample->lines[first - 1].begin : NULL;
    if (has_gaps_for_names(sample, model, first))
        table->names = 0;
    else if (table->names == 0 && table->width > 1)
        find_numeric_names(task, sample, first, table);
    if (task->expects_names && first > 0 && table->names > 0 && is_row(shape) &&
        sample->shapes[first - 1].width == table->width)
        find_further_names(task, table);
    table->row_numbers = shape->row_numbers;
    if (table->names > 1 && shape->names == 0 && rows_are_numbered(sample, first))
        table->row_numbers = 1; /* before names that are numbers too */
    warn_of_titles(task, sample, first, table);
    warn_of_names(task, sample, first, table);
    return LINRAIL_OK;
}
