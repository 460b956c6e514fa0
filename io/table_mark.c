/* Whether a table's commas and points mark decimals, thousands or columns. The rows are searched
 * until one settles it, and a table that none settles is refused. */
#include "decimal.h"
#include "table.h"

/* A cell that can be read in two ways. */
typedef struct doubt {
    int64_t line; /* LR_NO_LINE if there is none */
    lr_span text;
} doubt;

static void note_doubt(doubt *first, int64_t line, lr_span text) {
    if (first->line == LR_NO_LINE)
        *first = (doubt){line, text};
}

static bool next_row(const lr_task *task, lr_text *rows) {
    return lr_seek_record(rows, lr_is_table_record) && !lr_should_stop(task->context);
}

/* Nobody writes two integers as 1,05 or -0,5, or with ten digits in the second alone. */
static bool is_surely_decimal(lr_span number, const char *comma) {
    size_t decimals = strspn(comma + 1, "0123456789");
    return (comma[1] == '0' && decimals > 1) || strncmp(number.begin, "-0,", 3) == 0 ||
           (decimals >= 10 && comma - number.begin < 10);
}

/* The first row like 1,5, provided that every row can be one number with a decimal comma. */
static doubt find_lone_comma(const lr_task *task, lr_text rows, bool *is_decimal) {
    doubt first = {LR_NO_LINE};
    for (; next_row(task, &rows); lr_skip_line(&rows)) {
        lr_span line = lr_trimmed_line(rows.begin);
        double unused = 0;
        if (*line.begin == ',' || lr_parse_real(line.begin, ',', &unused) != line.end)
            return (doubt){LR_NO_LINE};
        const char *comma = memchr(line.begin, ',', lr_span_length(line));
        if (comma) {
            note_doubt(&first, rows.line, line);
            *is_decimal |= is_surely_decimal(line, comma);
        }
    }
    return first;
}

static linrail_status count_lone_comma_columns(lr_task *task, lr_table *table) {
    bool is_decimal = false;
    doubt first = find_lone_comma(task, table->body, &is_decimal);
    LR_TRY(lr_task_poll(task));
    if (first.line == LR_NO_LINE)
        return LINRAIL_OK;
    if (!table->heading && !is_decimal)
        return LR_REFUSE(task, first.line,
                         "%s is ambiguous: it may be two columns, or one number with a decimal "
                         "comma; add a header line with a name for each column, or write decimal "
                         "points",
                         lr_quote(first.text).text);
    bool has_two_names = table->heading && lr_span_has(lr_trimmed_line(table->heading), ',');
    if (!has_two_names && !is_decimal)
        lr_task_warn(task, "%s is read with a decimal comma, since the header names one column",
                     lr_quote(first.text).text);
    if (has_two_names && table->separator == ',')
        return LINRAIL_OK;
    table->separator = ' ';
    table->width = 1;
    table->names = 0;
    return LINRAIL_OK;
}

/* In "a 1,5" the name may be "a 1" or "a". A header with a comma speaks for the first. */
static linrail_status check_name_ends(lr_task *task, const lr_table *table) {
    if (table->heading && lr_span_has(lr_trimmed_line(table->heading), ','))
        return LINRAIL_OK;
    for (lr_text rows = table->body; next_row(task, &rows); lr_skip_line(&rows)) {
        lr_span number = lr_trimmed_line(lr_next_word(rows.begin).end);
        double unused = 0;
        if (lr_parse_real(number.begin, ',', &unused) != number.end)
            return LINRAIL_OK;
    }
    LR_TRY(lr_task_poll(task));
    return LR_REFUSE(task, table->body.line,
                     "%s is ambiguous: its comma may end the row's name or be a decimal comma; put "
                     "the name in quotes, or write decimal points",
                     lr_quote(lr_trimmed_line(table->body.begin)).text);
}

typedef struct mark_search {
    char mark;   /* 0 until a cell can be read in one way only */
    doubt comma; /* such as 1,234 */
    doubt point; /* such as 1.234 */
} mark_search;

static void examine_row(const lr_table *table, lr_text row, mark_search *search) {
    lr_cells cells = lr_split_line(row.begin, table->separator);
    lr_cell cell;
    for (int64_t column = 0; !search->mark && lr_next_cell(&cells, &cell); column++) {
        bool has_comma = lr_span_has(cell.text, ',');
        if (column < table->names || !(has_comma || lr_span_has(cell.text, '.')))
            continue;
        lr_value unused;
        lr_cell_kind with_point = lr_read_cell(cell.text, '.', &unused);
        lr_cell_kind with_comma = lr_read_cell(cell.text, ',', &unused);
        if (lr_is_number(with_point) != lr_is_number(with_comma))
            search->mark = lr_is_number(with_point) ? '.' : ',';
        else if (with_point != with_comma)
            note_doubt(has_comma ? &search->comma : &search->point, row.line, cell.text);
    }
}

static bool may_have_decimal_commas(const lr_table *table) {
    lr_span body = {table->body.begin, table->body.end};
    return table->separator == ';' || lr_span_has(body, table->separator == ',' ? '"' : ',');
}

static linrail_status search_for_mark(lr_task *task, lr_table *table) {
    mark_search search = {0};
    for (lr_text rows = table->body; !search.mark && next_row(task, &rows); lr_skip_line(&rows))
        examine_row(table, rows, &search);
    LR_TRY(lr_task_poll(task));
    bool has_commas = search.comma.line != LR_NO_LINE;
    bool has_points = search.point.line != LR_NO_LINE;
    if (search.mark)
        table->mark = search.mark;
    else if (has_commas && !has_points && table->separator == ';')
        table->mark = ','; /* which is why people use semicolons */
    else if (has_commas)
        return LR_REFUSE(task, search.comma.line,
                         "%s is ambiguous: its comma may mark decimals or thousands; save the "
                         "table with decimal points and without thousands marks",
                         lr_quote(search.comma.text).text);
    else if (has_points && table->separator == ';')
        lr_task_warn(task, "the point in %s is taken to mark decimals, not thousands",
                     lr_quote(search.point.text).text);
    return LINRAIL_OK;
}

linrail_status lr_find_decimal_mark(lr_task *task, lr_table *table) {
    table->mark = '.';
    bool is_pair = table->separator == ',' && table->width == 2;
    if (is_pair && table->names == 1)
        LR_TRY(check_name_ends(task, table));
    if (is_pair || (table->separator == ' ' && table->width == 1 && may_have_decimal_commas(table)))
        LR_TRY(count_lone_comma_columns(task, table));
    return may_have_decimal_commas(table) ? search_for_mark(task, table) : LINRAIL_OK;
}
