/* The entries of a Matrix Market file. */
#include <float.h>

#include "base/scalar.h"
#include "decimal.h"
#include "market.h"

typedef struct market_reader {
    lr_market_header header;
    lr_records records;
    int base;
    int value_count; /* on each entry's line */
    linrail_scalar scalar;
    /* Where entries go. While neither has arrays, lines are only checked. */
    lr_triplets triplets;
    linrail_dense dense;
    atomic_bool has_fraction;
} market_reader;

typedef struct market_entry {
    const char *line;
    int32_t row;
    int32_t column;
    lr_value value;
} market_entry;

static bool report_columns(const market_reader *reader, const market_entry *entry,
                           const lr_record *record) {
    static const char *const indices[] = {"no index", "an index", "row, column"};
    static const char *const values[] = {"no value", "one value", "a real and an imaginary part"};
    int64_t found = lr_count_words(entry->line);
    return LR_FAULT(record->fault, record->line,
                    "%s has %" PRId64 " column%s, but the banner calls for %d: %s and %s",
                    lr_quote(lr_trimmed_line(entry->line)).text, found, found == 1 ? "" : "s",
                    reader->header.index_count + reader->value_count,
                    indices[reader->header.index_count], values[reader->value_count]);
}

/* Reads a zero-based index below `size`. */
static bool parse_index(const market_reader *reader, const char *name, int64_t size,
                        const market_entry *entry, lr_record *record, int32_t *index) {
    lr_span word = lr_next_word(record->text);
    if (word.begin == word.end)
        return report_columns(reader, entry, record);
    double value = 0;
    if (lr_parse_real(word.begin, '.', &value) != word.end || value != floor(value))
        return LR_FAULT(record->fault, record->line, "the %s index %s is not a whole number", name,
                        lr_quote(word).text);
    if (value < reader->base || value >= (double)(size + reader->base))
        return LR_FAULT(record->fault, record->line,
                        "the %s index %s is out of the range %d to %" PRId64 "%s", name,
                        lr_quote(word).text, reader->base, size - 1 + reader->base,
                        value == 0 && size > 0 ? "; if the file counts from 0, use --index-base 0 "
                                                 "(zero_based in the read options)"
                                               : "");
    *index = (int32_t)value - reader->base;
    record->text = word.end;
    return true;
}

/* The same, quickly for plain digits that are in range. */
static inline bool read_index(const market_reader *reader, const char *name, int64_t size,
                              const market_entry *entry, lr_record *record, int32_t *index) {
    const char *first = lr_skip_blanks(record->text);
    const char *end = first;
    uint64_t value = 0;
    for (; lr_is_digit(*end); end++)
        value = value * 10 + (uint64_t)(*end - '0');
    value -= (uint64_t)reader->base;
    if (end == first || end - first > LR_INDEX_TEXT_CAPACITY || !lr_ends_word(*end) ||
        value >= (uint64_t)size)
        return parse_index(reader, name, size, entry, record, index);
    *index = (int32_t)value;
    record->text = end;
    return true;
}

static bool report_value(const market_reader *reader, const market_entry *entry,
                         const lr_record *record) {
    lr_span word = lr_next_word(record->text);
    if (word.begin == word.end)
        return report_columns(reader, entry, record);
    lr_value value = {0};
    const char *cause = "is not a number";
    if (lr_parse_real(word.begin, '.', &value.real) == word.end)
        cause = lr_misfit_cause(value);
    else if (lr_parse_real(word.begin, ',', &value.real) == word.end)
        cause = "has a decimal comma; Matrix Market needs a decimal point";
    else if (lr_spells_no_number(word))
        cause = "is not finite; NaN and infinity cannot be read";
    return LR_FAULT(record->fault, record->line, "the value %s in row %d, column %d %s",
                    lr_quote(word).text, entry->row + reader->base, entry->column + reader->base,
                    cause);
}

static inline bool read_part(const market_reader *reader, const market_entry *entry,
                             lr_record *record, double *part) {
    const char *end = lr_parse_real(lr_skip_blanks(record->text), '.', part);
    if (!end || !lr_ends_word(*end) || !lr_value_fits((lr_value){*part, 0}, reader->scalar))
        return report_value(reader, entry, record);
    record->text = end;
    return true;
}

/* An array file lists columns: whole, or from the diagonal down, or if skew from below it. */
static void locate_array_entry(const lr_market_header *header, int64_t number,
                               market_entry *entry) {
    if (number >= header->entries)
        return;
    if (header->entries == header->rows * header->columns) {
        entry->row = (int32_t)(number % header->rows);
        entry->column = (int32_t)(number / header->rows);
        return;
    }
    /* Counted from the end, the columns have 1, 2, 3... entries. */
    int64_t from_end = header->entries - 1 - number;
    int64_t later = (int64_t)sqrt(2 * (double)from_end) + 1;
    while (later * (later + 1) / 2 > from_end)
        later--;
    entry->row = (int32_t)(header->rows - 1 - (from_end - later * (later + 1) / 2));
    entry->column = (int32_t)(header->rows - 1 - later - (header->symmetry == LR_MARKET_SKEW));
}

static bool check_diagonal(const market_reader *reader, market_entry *entry,
                           const lr_record *record) {
    int row = entry->row + reader->base;
    if (reader->header.symmetry == LR_MARKET_SKEW && !lr_value_is_zero(entry->value))
        return LR_FAULT(record->fault, record->line,
                        "the diagonal entry of row %d is not zero, as it must be in a "
                        "skew-symmetric matrix",
                        row);
    if (reader->header.symmetry != LR_MARKET_HERMITIAN)
        return true;
    double rounding = lr_is_single(reader->scalar) ? 8 * FLT_EPSILON : 1024 * DBL_EPSILON;
    if (fabs(entry->value.imaginary) > rounding * fabs(entry->value.real))
        return LR_FAULT(record->fault, record->line,
                        "the diagonal entry of row %d is complex, but a Hermitian matrix has a "
                        "real diagonal; should the banner say symmetric?",
                        row);
    entry->value.imaginary = 0;
    return true;
}

static bool read_entry(const market_reader *reader, lr_record *record, market_entry *entry) {
    const lr_market_header *header = &reader->header;
    if (header->is_array)
        locate_array_entry(header, record->number, entry);
    else if (!read_index(reader, "row", header->rows, entry, record, &entry->row))
        return false;
    if (header->index_count == 2 &&
        !read_index(reader, "column", header->columns, entry, record, &entry->column))
        return false;
    if (reader->value_count >= 1 && !read_part(reader, entry, record, &entry->value.real))
        return false;
    if (reader->value_count == 2 && !read_part(reader, entry, record, &entry->value.imaginary))
        return false;
    record->text = lr_skip_blanks(record->text);
    return *record->text == '\n' || *record->text == '%' || report_columns(reader, entry, record);
}

static bool parse_entry(void *data, lr_record *record) {
    market_reader *reader = data;
    market_entry entry = {.line = record->text, .value = {1, 0}};
    if (!read_entry(reader, record, &entry))
        return false;
    if (reader->header.field == LR_FIELD_INTEGER && !reader->has_fraction &&
        entry.value.real != floor(entry.value.real))
        reader->has_fraction = true;
    if (reader->dense.values)
        lr_store_value(reader->dense.values, reader->scalar, record->number, entry.value);
    if (!reader->triplets.values)
        return true;
    if (entry.row == entry.column && !check_diagonal(reader, &entry, record))
        return false;
    lr_set_triplet(&reader->triplets, record->number, entry.row, entry.column, entry.value);
    return true;
}

/* A malformed line explains a wrong count better than the count does, so look for one first. */
static linrail_status refuse_count(lr_task *task, market_reader *reader) {
    const lr_records *records = &reader->records;
    int64_t expected = reader->header.entries;
    bool has_more = records->count > expected;
    lr_records checked = *records;
    if (!has_more)
        checked.chunk_count = reader->header.is_array ? lr_min(records->chunk_count, 1) : 0;
    LR_TRY(lr_parse_records(task, &checked, parse_entry, reader));
    return LR_REFUSE(task, has_more ? lr_find_record(records, expected).line : records->last_line,
                     "the size line (line %" PRId64 ") calls for %" PRId64
                     " entries, but the file has %" PRId64 "; %s",
                     reader->header.size_line, expected, records->count,
                     has_more ? "this line is the first of those too many"
                              : "it is truncated, or the size line is wrong");
}

static linrail_status new_triplets(lr_task *task, market_reader *reader) {
    const lr_market_header *header = &reader->header;
    int64_t capacity = header->entries * (lr_adds_mirror_images(task, header->symmetry) ? 2 : 1);
    bool is_complex = header->field == LR_FIELD_COMPLEX;
    reader->triplets = (lr_triplets){.rows = header->rows,
                                     .columns = header->columns,
                                     .count = header->entries,
                                     .scalar = is_complex ? LINRAIL_COMPLEX128 : LINRAIL_FLOAT64,
                                     .source = &reader->records};
    return lr_allocate_triplets(task, capacity, &reader->triplets);
}

static bool drop_zeros(void *data, lr_range *range) {
    const lr_triplets *triplets = data;
    for (int64_t entry = range->begin; entry < range->end; entry++)
        if (lr_value_is_zero(lr_triplet_value(triplets, entry)))
            lr_drop_triplet(triplets, entry);
    return true;
}

/* Real symmetric values given as complex are Hermitian too, which says more. */
static linrail_symmetry result_symmetry(const lr_task *task, const market_reader *reader) {
    lr_market_symmetry symmetry = reader->header.symmetry;
    if (symmetry == LR_MARKET_GENERAL || lr_adds_mirror_images(task, symmetry))
        return LINRAIL_GENERAL;
    if (reader->header.field != LR_FIELD_COMPLEX && lr_is_complex(reader->scalar))
        return LINRAIL_HERMITIAN;
    return (linrail_symmetry)symmetry;
}

static linrail_status read_triplets(lr_task *task, market_reader *reader, linrail_sparse *matrix) {
    lr_triplets *triplets = &reader->triplets;
    LR_TRY(new_triplets(task, reader));
    LR_TRY(lr_parse_records(task, &reader->records, parse_entry, reader));
    LR_TRY(lr_apply_symmetry(task, reader->header.symmetry, triplets));
    if (task->transposes && result_symmetry(task, reader) == LINRAIL_GENERAL)
        lr_transpose_triplets(triplets);
    if (reader->header.is_array)
        LR_TRY(lr_run_ranges(task, triplets->count, LR_POLL_INTERVAL, 0, drop_zeros, triplets));
    LR_TRY(lr_assemble_or_adopt(task, triplets, reader->scalar, matrix));
    matrix->symmetry = result_symmetry(task, reader);
    return LINRAIL_OK;
}

static linrail_status read_array(lr_task *task, market_reader *reader, linrail_dense *matrix) {
    LR_TRY(lr_new_dense(task, reader->header.rows, reader->header.columns, reader->scalar,
                        LINRAIL_COLUMN_MAJOR, matrix));
    reader->dense = *matrix;
    return lr_parse_records(task, &reader->records, parse_entry, reader);
}

linrail_status lr_read_market(lr_task *task, lr_text text, lr_contents *contents) {
    market_reader reader = {.base = !task->options.zero_based};
    lr_market_header *header = &reader.header;
    LR_TRY(lr_read_market_header(task, &text, header));
    bool is_complex = header->field == LR_FIELD_COMPLEX;
    reader.value_count = is_complex ? 2 : header->field != LR_FIELD_PATTERN;
    reader.scalar = lr_result_scalar(task, is_complex, false);
    LR_TRY(lr_count_records(task, text, lr_is_market_record, &reader.records));
    if (header->is_array && reader.records.count == header->rows * header->columns)
        header->entries = reader.records.count; /* not packed, whatever the symmetry */
    if (reader.records.count != header->entries)
        return refuse_count(task, &reader);
    LR_TRY(lr_check_shape(task, header->size_line, "the size line", header->rows, header->columns,
                          header->entries));
    linrail_status status = header->is_array && header->symmetry == LR_MARKET_GENERAL
                                ? read_array(task, &reader, &contents->dense)
                                : read_triplets(task, &reader, &contents->sparse);
    lr_free_triplets(task, &reader.triplets);
    if (reader.has_fraction)
        lr_task_warn(task,
                     "the banner says integer, but some values are not; all are read as real");
    return status;
}
