/* The banner and the size line of a Matrix Market file. */
#include "decimal.h"
#include "market.h"

/* One word of the banner. Spelling k means k % `meanings`, so synonyms follow the proper names. */
typedef struct banner_word {
    const char *role;
    const char *choices;
    int meanings;
    const char *spellings[8];
} banner_word;

static const banner_word object_word = {"object", "matrix or vector", 2, {"matrix", "vector"}};
static const banner_word format_word = {
    "format", "coordinate or array", 2, {"coordinate", "array"}};
static const banner_word field_word = {
    "field",
    "real, integer, complex or pattern",
    4,
    {"real", "integer", "complex", "pattern", "double", "unsigned-integer"}};
static const banner_word symmetry_word = {"symmetry",
                                          "general, symmetric, hermitian or skew-symmetric",
                                          4,
                                          {"general", "symmetric", "hermitian", "skew-symmetric"}};

const char *lr_market_symmetry_name(lr_market_symmetry symmetry) {
    return symmetry_word.spellings[symmetry];
}

bool lr_is_market_record(const char *line) {
    char first = *lr_skip_blanks(line);
    return first != '\n' && first != '%';
}

static lr_span first_comment_word(const char *line) {
    return lr_next_word(line + strspn(line, "% \t"));
}

/* After "% ", the name may just start a remark, unless an object follows it. */
static bool is_banner(const char *line) {
    lr_span word = first_comment_word(line);
    lr_span next = lr_next_word(word.end);
    return lr_span_is(word, "matrixmarket") &&
           (word.begin[-1] == '%' || lr_span_is(next, "matrix") || lr_span_is(next, "vector"));
}

bool lr_seek_banner(lr_text *text) {
    for (lr_text rest = *text; rest.begin < rest.end && !lr_is_market_record(rest.begin);
         lr_skip_line(&rest)) {
        if (is_banner(rest.begin)) {
            *text = rest;
            return true;
        }
    }
    return false;
}

/* Advances `text` past the word. */
static linrail_status read_word(lr_task *task, lr_text *text, const banner_word *expected,
                                int *meaning) {
    lr_span word = lr_next_word(text->begin);
    text->begin = word.end;
    for (int spelling = 0; expected->spellings[spelling]; spelling++) {
        *meaning = spelling % expected->meanings;
        if (lr_span_is(word, expected->spellings[spelling]))
            return LINRAIL_OK;
    }
    return LR_REFUSE(task, text->line, "the banner's %s is %s; it must be %s", expected->role,
                     word.begin < word.end ? lr_quote(word).text : "missing", expected->choices);
}

static linrail_status read_banner(lr_task *task, lr_text text, lr_market_header *header,
                                  int *is_vector) {
    int is_array = 0;
    int field = 0;
    int symmetry = LR_MARKET_GENERAL;
    text.begin = first_comment_word(text.begin).end;
    LR_TRY(read_word(task, &text, &object_word, is_vector));
    LR_TRY(read_word(task, &text, &format_word, &is_array));
    LR_TRY(read_word(task, &text, &field_word, &field));
    if (lr_count_words(text.begin) == 0)
        lr_task_warn(task, "the banner names no symmetry; the matrix is read as general");
    else
        LR_TRY(read_word(task, &text, &symmetry_word, &symmetry));
    if (lr_is_market_record(text.begin))
        return LR_REFUSE(task, text.line, "the banner goes on after its symmetry, with %s",
                         lr_quote(lr_trimmed_line(text.begin)).text);
    if (is_array && field == LR_FIELD_PATTERN)
        return LR_REFUSE(task, text.line, "an array file cannot have the field pattern");
    if (field == LR_FIELD_PATTERN)
        lr_task_warn(task, "a pattern file has no values; every entry is read as 1");
    if (symmetry == LR_MARKET_HERMITIAN && field != LR_FIELD_COMPLEX)
        symmetry = LR_MARKET_SYMMETRIC;
    *header = (lr_market_header){.is_array = is_array, .field = field, .symmetry = symmetry};
    return LINRAIL_OK;
}

static linrail_status read_size(lr_task *task, lr_text *text, const char *name, int64_t largest,
                                int64_t *size) {
    lr_span word = lr_next_word(text->begin);
    text->begin = word.end;
    double value = 0;
    if (lr_parse_real(word.begin, '.', &value) != word.end || value < 0 || value != floor(value))
        return LR_REFUSE(task, text->line,
                         "the size line gives %s for the number of %s; it must be a whole number "
                         "and not negative",
                         lr_quote(word).text, name);
    if (value > (double)largest)
        return LR_REFUSE(task, text->line,
                         "the size line claims %s %s; at most %" PRId64 " can be read",
                         lr_quote(word).text, name, largest);
    *size = (int64_t)value;
    return LINRAIL_OK;
}

static linrail_status count_array_entries(lr_task *task, bool is_stated, lr_market_header *header) {
    int64_t all = header->rows * header->columns;
    int64_t diagonal = header->symmetry == LR_MARKET_SKEW ? 0 : header->rows;
    int64_t packed =
        header->symmetry == LR_MARKET_GENERAL ? all : (all - header->rows) / 2 + diagonal;
    if (is_stated && header->entries != all && header->entries != packed)
        return LR_REFUSE(task, header->size_line,
                         "the size line's third number is %" PRId64 ", but a %" PRId64 " x %" PRId64
                         " array has %" PRId64 " entries; is this a coordinate file?",
                         header->entries, header->rows, header->columns, all);
    header->entries = packed;
    return LINRAIL_OK;
}

static linrail_status read_size_line(lr_task *task, lr_text text, bool is_vector,
                                     lr_market_header *header) {
    const int64_t most_entries = (int64_t)1 << 62;
    int64_t words = lr_count_words(text.begin);
    int64_t usual_words = header->is_array ? 2 : 3;
    int dimensions = is_vector && words == usual_words - 1 ? 1 : 2;
    if (dimensions == 2 && words != usual_words && words != 3)
        return LR_REFUSE(task, text.line, "the size line is %s; it must give %s",
                         lr_quote(lr_trimmed_line(text.begin)).text,
                         header->is_array ? "rows and columns" : "rows, columns and entries");
    header->size_line = text.line;
    header->index_count = header->is_array ? 0 : dimensions;
    header->columns = 1;
    LR_TRY(read_size(task, &text, "rows", LR_LARGEST_DIMENSION, &header->rows));
    if (dimensions == 2)
        LR_TRY(read_size(task, &text, "columns", LR_LARGEST_DIMENSION, &header->columns));
    if (words > dimensions)
        LR_TRY(read_size(task, &text, "entries", most_entries, &header->entries));
    if (header->symmetry != LR_MARKET_GENERAL && header->rows != header->columns)
        return LR_REFUSE(task, text.line,
                         "a %s matrix must be square, but this one is %" PRId64 " x %" PRId64,
                         lr_market_symmetry_name(header->symmetry), header->rows, header->columns);
    return header->is_array ? count_array_entries(task, words > dimensions, header) : LINRAIL_OK;
}

linrail_status lr_read_market_header(lr_task *task, lr_text *text, lr_market_header *header) {
    int is_vector = 0;
    LR_TRY(read_banner(task, *text, header, &is_vector));
    if (!lr_seek_record(text, lr_is_market_record))
        return LR_REFUSE(task, text->line - 1, "the file ends before its size line");
    LR_TRY(read_size_line(task, *text, is_vector, header));
    lr_skip_line(text);
    return LINRAIL_OK;
}
