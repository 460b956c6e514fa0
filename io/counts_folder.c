/* 10x folders: a matrix, and tables of its barcodes and features, each perhaps gzipped. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "counts.h"
#include "gzip.h"
#include "records.h"
#include "table.h"

enum {
    FEATURE_COLUMNS = 3 /* id, symbol and type */
};

static const char matrix_name[] = "matrix.mtx";

typedef struct table_paths {
    char barcodes[PATH_MAX];
    char features[PATH_MAX];
} table_paths;

/* A table of which the first `width` columns are wanted. */
typedef struct label_table {
    const char *noun;
    int64_t rows;
    int64_t other_dimension;
    int width;
    const char **columns[FEATURE_COLUMNS];
} label_table;

typedef struct label_form {
    char separator;
    bool has_row_numbers; /* in a column before the labels */
} label_form;

static bool find_file(char path[PATH_MAX], const char *prefix, const char *name) {
    static const char *const endings[] = {"", ".gz"};
    for (size_t ending = 0; ending < LR_COUNT(endings); ending++)
        if (snprintf(path, PATH_MAX, "%s%s%s", prefix, name, endings[ending]) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}

/* The name of a table that is missing, or NULL. */
static const char *find_tables(const char *prefix, table_paths *paths) {
    if (!find_file(paths->barcodes, prefix, "barcodes.tsv"))
        return "barcodes.tsv";
    if (!find_file(paths->features, prefix, "features.tsv") &&
        !find_file(paths->features, prefix, "genes.tsv"))
        return "features.tsv or genes.tsv";
    return NULL;
}

static bool has_content(const char *line) {
    return line[strspn(line, " \t,;\"")] != '\n';
}

static linrail_status load_text(lr_task *task, lr_text *text) {
    lr_bytes bytes = {0};
    LR_TRY(lr_load_file(task, &bytes));
    LR_TRY(lr_unpack_gzip(task, &bytes));
    LR_TRY(lr_decode_text(task, &bytes, text));
    if (memchr(text->begin, '\0', (size_t)(text->end - text->begin)))
        return LR_REFUSE(task, LR_NO_LINE,
                         "this is binary data, UTF-32, or UTF-16 without a byte order mark; save "
                         "it as UTF-8 text");
    return LINRAIL_OK;
}

static linrail_status check_length(lr_task *task, lr_text text, const label_table *table) {
    int64_t count = 0;
    for (; lr_seek_record(&text, has_content); lr_skip_line(&text))
        count++;
    if (count == table->rows)
        return LINRAIL_OK;
    const char *hint = "the files are of different runs, or one is cut short";
    if (count == table->other_dimension)
        hint = "the matrix seems transposed, which --cells-are-rows (cells_are_rows) governs";
    else if (count > table->rows)
        hint = "the table may have no header, and must be of the same run";
    return LR_REFUSE(task, LR_NO_LINE,
                     "there are %" PRId64 " lines, but the matrix has %" PRId64 " %s; %s", count,
                     table->rows, table->noun, hint);
}

/* Tabs, unless a spreadsheet or R has saved the table otherwise. */
static char separator_of(const char *line) {
    const char *closing = *line == '"' ? line + 1 + strcspn(line + 1, "\"\n") : line;
    if (*closing == '"' && closing[1] == ' ' && closing[2] == '"')
        return ' ';
    for (const char *separator = "\t;,"; *separator; separator++)
        if (lr_span_has((lr_span){closing, lr_line_end(line)}, *separator))
            return *separator;
    return '\t';
}

static int split_labels(const char *line, label_form form, lr_cell cells[FEATURE_COLUMNS]) {
    lr_cells rest = lr_split_line(line, form.separator);
    if (form.has_row_numbers)
        lr_next_cell(&rest, &cells[0]);
    int count = 0;
    while (count < FEATURE_COLUMNS && lr_next_cell(&rest, &cells[count]))
        count++;
    return count;
}

static bool is_feature_type(lr_span text) {
    return lr_span_has(text, ' ') || lr_span_is(text, "gex") || lr_span_is(text, "peaks") ||
           lr_span_is(text, "custom");
}

/* Row numbers count from 0 or 1, but for those that R quotes before a subset of barcodes. Before a
 * symbol alone, or a symbol and a type, numbers are ids. */
static bool has_row_numbers(lr_text text, label_form form, bool is_of_cells) {
    lr_cell cells[FEATURE_COLUMNS] = {0};
    int width = split_labels(text.begin, form, cells);
    if (width < 2 || (!is_of_cells && (width == 2 || is_feature_type(cells[2].text))))
        return false;
    int64_t start = lr_count_in(cells[0]) == 0 ? 0 : 1;
    for (int64_t row = start; lr_seek_record(&text, has_content); lr_skip_line(&text), row++) {
        if (split_labels(text.begin, form, cells) < 2)
            return false;
        int64_t number = lr_count_in(cells[0]);
        if (number != row && !(is_of_cells && cells[0].is_quoted && number > 0))
            return false;
    }
    return true;
}

static label_form form_of(lr_text text, bool is_of_cells) {
    label_form form = {separator_of(text.begin), false};
    form.has_row_numbers = has_row_numbers(text, form, is_of_cells);
    lr_cell cells[FEATURE_COLUMNS] = {0};
    if (is_of_cells && !form.has_row_numbers && split_labels(text.begin, form, cells) > 1 &&
        !cells[0].is_quoted)
        form.separator = '\t'; /* a comma or a semicolon is part of the barcode */
    return form;
}

static linrail_status read_labels(lr_task *task, lr_text text, lr_name_store *store,
                                  label_table *table) {
    lr_cell cells[FEATURE_COLUMNS] = {0};
    if (!lr_seek_record(&text, has_content))
        return LINRAIL_OK;
    label_form form = form_of(text, table->width == 1);
    int width = split_labels(text.begin, form, cells);
    if (width == 1 && table->width > 1 && lr_span_has(cells[0].text, ' '))
        return LR_REFUSE(task, text.line, "the columns of %s must be separated by tabs",
                         lr_quote(cells[0].text).text);
    table->width = (int)lr_min(table->width, width);
    for (int column = 0; column < table->width; column++)
        table->columns[column] = lr_new_names(store, table->rows);
    for (int64_t row = 0; !store->pool.failed && lr_seek_record(&text, has_content); row++) {
        if (split_labels(text.begin, form, cells) < table->width)
            return LR_REFUSE(task, text.line, "%s has fewer columns than the first line",
                             lr_quote(lr_trimmed_line(text.begin)).text);
        for (int column = 0; column < table->width; column++)
            table->columns[column][row] = lr_keep_cell(store, cells[column]);
        lr_skip_line(&text);
    }
    return lr_task_poll(task);
}

static linrail_status read_label_table(lr_task *task, linrail_counts_file *file,
                                       label_table *table) {
    lr_text text;
    lr_note_input(task, file);
    LR_TRY(load_text(task, &text));
    LR_TRY(check_length(task, text, table));
    return read_labels(task, text, &file->store, table);
}

static linrail_status read_tables(lr_task *task, const table_paths *paths,
                                  linrail_counts_file *file) {
    label_table barcodes = {"cells", file->rows.rows, file->rows.columns, 1, {NULL}};
    label_table features = {
        "features", file->rows.columns, file->rows.rows, FEATURE_COLUMNS, {NULL}};
    const char *own_path = task->path;
    task->reads_labels = true;
    task->path = paths->barcodes;
    linrail_status status = read_label_table(task, file, &barcodes);
    task->path = paths->features;
    if (status == LINRAIL_OK)
        status = read_label_table(task, file, &features);
    task->path = own_path;
    task->reads_labels = false;
    bool has_symbols = features.width > 1;
    file->format = "10x-folder";
    file->labels = (lr_labels){.cells = barcodes.columns[0],
                               .features = features.columns[has_symbols],
                               .ids = has_symbols ? features.columns[0] : NULL,
                               .types = features.columns[2]};
    return status;
}

/* Downloads often have a folder more, or a sample's name in front of each file's. */
static linrail_status refuse_folder(lr_task *task, const char *prefix) {
    char found[PATH_MAX] = "";
    DIR *listing = opendir(task->path);
    for (const struct dirent *entry; listing && !*found && (entry = readdir(listing));) {
        char inner[NAME_MAX + sizeof matrix_name + 1];
        snprintf(inner, sizeof inner, "%s/%s", entry->d_name, matrix_name);
        const char *candidate = strstr(entry->d_name, ".mtx") ? entry->d_name : inner;
        if (*entry->d_name == '.' || !find_file(found, prefix, candidate))
            *found = '\0';
    }
    if (listing)
        closedir(listing);
    return LR_REFUSE(task, LR_NO_LINE, "the folder has no matrix.mtx or matrix.mtx.gz%s%.300s",
                     *found ? "; try " : ", so it is not a 10x folder", found);
}

linrail_status lr_read_10x_folder(lr_task *task, linrail_counts_file *file) {
    const char *folder = task->path;
    char prefix[PATH_MAX];
    char matrix[PATH_MAX];
    table_paths paths;
    snprintf(prefix, sizeof prefix, "%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/");
    lr_note_input(task, file);
    if (!find_file(matrix, prefix, matrix_name))
        return refuse_folder(task, prefix);
    const char *missing = find_tables(prefix, &paths);
    if (missing)
        return LR_REFUSE(task, LR_NO_LINE,
                         "the folder has no %s, gzipped or not; to go without names, give the "
                         "path of the matrix",
                         missing);
    task->path = matrix;
    linrail_status status = lr_read_plain_counts(task, file);
    task->path = folder;
    return status == LINRAIL_OK ? read_tables(task, &paths, file) : status;
}

linrail_status lr_read_tables_beside(lr_task *task, linrail_counts_file *file) {
    if (!lr_has_extension(task->path, matrix_name))
        return LINRAIL_OK;
    size_t ending = strlen(matrix_name) + (lr_has_gzip_extension(task->path) ? strlen(".gz") : 0);
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%.*s", (int)(strlen(task->path) - ending), task->path);
    table_paths paths;
    return find_tables(prefix, &paths) ? LINRAIL_OK : read_tables(task, &paths, file);
}
