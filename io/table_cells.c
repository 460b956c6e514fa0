#include "table_cells.h"

#include <stdlib.h>

#include "decimal.h"

enum {
    RESPELLING_CAPACITY = 96
};

bool lr_is_table_record(const char *line) {
    const char *first = lr_skip_blanks(line);
    if (lr_is_digit(*first))
        return true;
    if (*first == '#') /* a spreadsheet's #N/A is no comment */
        return lr_spells_no_number((lr_span){first, first + strcspn(first, " \t,;\n")});
    if (*first == '"' && lr_span_is(lr_trimmed_line(first), "\"\""))
        return true; /* how pandas writes a missing value in a single column */
    return *first != '%' && first[strspn(first, " \t,;\"")] != '\n';
}

lr_cells lr_split_line(const char *line, char separator) {
    const char *end = lr_line_end(line);
    for (;;) {
        if (end > line && (lr_is_blank(end[-1]) || end[-1] == separator))
            end--;
        else if (end - line > 2 && end[-1] == '"' && end[-2] == '"' && end[-3] == separator)
            end -= 2;
        else
            return (lr_cells){{line, end}, separator};
    }
}

static bool is_separator(const lr_cells *cells, char character) {
    return character == cells->separator || (character == '\t' && cells->separator == ' ');
}

static const char *find_separator(const lr_cells *cells, const char *text) {
    while (text < cells->rest.end && !is_separator(cells, *text))
        text++;
    return text;
}

/* The quote or parenthesis that closes the one at `opening`, or else `opening`. The search ends
 * at another opening, which keeps a line full of them from taking quadratic time. */
static const char *find_closing(const char *opening, const char *end) {
    if (*opening != '"' && *opening != '(')
        return opening;
    char closing = *opening == '(' ? ')' : '"';
    for (const char *next = opening + 1; next < end; next++) {
        if (*next == '"' && next[1] == '"' && closing == '"')
            next++;
        else if (*next == closing)
            return next;
        else if (*next == *opening)
            break;
    }
    return opening;
}

static size_t imaginary_unit_length(lr_span text) {
    if (text.begin == text.end)
        return 0;
    if (text.end[-1] == 'm')
        return lr_span_length(text) >= 2 && text.end[-2] == 'i' ? 2 : 0;
    return text.end[-1] == 'i' || text.end[-1] == 'j';
}

/* Julia and MATLAB print 1 + 2i, and R pads to 1+ 2i: blanks that separate no cells. */
static const char *include_imaginary_part(const lr_cells *cells, const char *end) {
    const char *next = lr_skip_blanks(end);
    if (*next == '+' || (*next == '-' && lr_is_blank(next[1])))
        next = lr_skip_blanks(next + 1);
    else if (!lr_is_sign(end[-1]))
        return end;
    lr_span word = {next, find_separator(cells, next)};
    return imaginary_unit_length(word) > 0 && lr_is_digit(*next) ? word.end : end;
}

bool lr_next_cell(lr_cells *cells, lr_cell *cell) {
    const char *begin = cells->rest.begin;
    while (begin < cells->rest.end &&
           (*begin == ' ' || (*begin == '\t' && cells->separator != '\t')))
        begin++;
    if (begin >= cells->rest.end)
        return false;
    const char *closing = find_closing(begin, cells->rest.end);
    const char *end = find_separator(cells, closing);
    if (cells->separator == ' ')
        end = include_imaginary_part(cells, end);
    cells->rest.begin = end + 1;
    cell->text = lr_trim((lr_span){begin, end});
    cell->is_quoted = *begin == '"' && closing > begin && closing + 1 == cell->text.end;
    if (cell->is_quoted)
        cell->text = lr_trim((lr_span){begin + 1, closing});
    return true;
}

int64_t lr_count_in(lr_cell cell) {
    size_t length = lr_span_length(cell.text);
    bool is_count = length > 0 && length < LR_INDEX_TEXT_CAPACITY &&
                    strspn(cell.text.begin, "0123456789") == length;
    return is_count ? strtoll(cell.text.begin, NULL, 10) : -1;
}

/* Reads a number that lies within `text`, and advances past it and the blanks after it. */
static bool take_real(lr_span *text, char mark, double *value) {
    const char *end = text->begin < text->end ? lr_parse_real(text->begin, mark, value) : NULL;
    if (!end || end > text->end)
        return false;
    *text = lr_trim((lr_span){end, text->end});
    return true;
}

/* The form (1,2) of C++ and Fortran, without its parentheses. */
static bool read_pair(lr_span text, lr_value *value) {
    if (!take_real(&text, '.', &value->real) || text.begin == text.end || *text.begin != ',')
        return false;
    text = lr_trim((lr_span){text.begin + 1, text.end});
    return take_real(&text, '.', &value->imaginary) && text.begin == text.end;
}

static bool read_complex(lr_span text, char mark, lr_value *value) {
    if (*text.begin == '(' && text.end[-1] == ')') {
        text = lr_trim((lr_span){text.begin + 1, text.end - 1});
        if (read_pair(text, value))
            return true;
    }
    size_t unit_length = imaginary_unit_length(text);
    text.end -= unit_length;
    if (unit_length == 0 || !take_real(&text, mark, &value->real))
        return false;
    if (text.begin == text.end) {
        *value = (lr_value){0, value->real};
        return true;
    }
    char sign = *text.begin;
    text = lr_trim((lr_span){text.begin + 1, text.end});
    if (!lr_is_sign(sign) || !take_real(&text, mark, &value->imaginary))
        return false;
    if (sign == '-')
        value->imaginary = -value->imaginary;
    return text.begin == text.end;
}

static size_t prefix_length(lr_span text, const char *prefix) {
    size_t length = strlen(prefix);
    return lr_span_length(text) >= length && memcmp(text.begin, prefix, length) == 0 ? length : 0;
}

/* The length of a space that does not break, in UTF-8 or Latin-1, at the start of `text`. */
static size_t hard_space_length(lr_span text) {
    return prefix_length(text, "\xc2\xa0") + prefix_length(text, "\xe2\x80\xaf") +
           prefix_length(text, "\xa0");
}

/* The length of a thousands mark at the start of `text`, if just three digits follow it. */
static size_t thousands_mark_length(lr_span text, char mark) {
    size_t length = hard_space_length(text) + prefix_length(text, mark == '.' ? "," : ".") +
                    prefix_length(text, "'") + prefix_length(text, " ");
    bool has_room = length > 0 && lr_span_length(text) >= length + 3;
    return has_room && strspn(text.begin + length, "0123456789") == 3 ? length : 0;
}

/* A number as it is typeset: with a true minus sign, hard spaces or grouped thousands. */
static lr_cell_kind read_typeset(lr_span text, char mark, double *value) {
    if (lr_span_length(text) >= RESPELLING_CAPACITY)
        return LR_CELL_TEXT;
    char plain[RESPELLING_CAPACITY];
    char *end = plain;
    text.begin += hard_space_length(text);
    size_t minus_length = prefix_length(text, "\xe2\x88\x92") + prefix_length(text, "-");
    text.begin += minus_length + prefix_length(text, "+");
    size_t leading = strspn(text.begin, "0123456789");
    bool may_group = leading >= 1 && leading <= 3 && *text.begin != '0';
    bool is_grouped = false;
    while (text.begin < text.end) {
        size_t skipped = may_group ? thousands_mark_length(text, mark) : 0;
        is_grouped |= skipped > 0;
        text.begin += skipped;
        may_group &= lr_is_digit(*text.begin);
        if (hard_space_length(text) == lr_span_length(text))
            break;
        *end++ = *text.begin++;
    }
    *end = '\0';
    if (lr_is_sign(*plain) || lr_parse_real(plain, mark, value) != end)
        return LR_CELL_TEXT;
    *value = minus_length > 0 ? -*value : *value;
    return is_grouped ? LR_CELL_GROUPED : LR_CELL_REAL;
}

lr_cell_kind lr_read_cell(lr_span text, char mark, lr_value *value) {
    *value = (lr_value){0};
    if (text.begin == text.end)
        return LR_CELL_EMPTY;
    if (lr_parse_real(text.begin, mark, &value->real) == text.end)
        return LR_CELL_REAL;
    if (read_complex(text, mark, value))
        return LR_CELL_COMPLEX;
    value->imaginary = 0;
    return lr_spells_no_number(text) ? LR_CELL_MISSING : read_typeset(text, mark, &value->real);
}
