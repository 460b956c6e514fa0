/* Text as the parsers see it: one byte a character, and '\n' at the end of every line. */
#ifndef LR_IO_TEXT_H
#define LR_IO_TEXT_H

#include <string.h>

#include "input.h"

typedef struct lr_span {
    const char *begin;
    const char *end;
} lr_span;

/* Whole lines, and the number of the first. */
typedef struct lr_text {
    const char *begin;
    const char *end;
    int64_t line;
} lr_text;

/* Undoes byte order marks, UTF-16 and the line ends of other systems. `text` points into `bytes`.
 */
linrail_status lr_decode_text(lr_task *task, lr_bytes *bytes, lr_text *text);

static inline bool lr_is_blank(char character) {
    return character == ' ' || character == '\t';
}

static inline bool lr_ends_word(char character) {
    return lr_is_blank(character) || character == '\n';
}

static inline const char *lr_skip_blanks(const char *text) {
    while (lr_is_blank(*text))
        text++;
    return text;
}

/* The '\n' that ends the line in which `text` lies. */
static inline const char *lr_line_end(const char *text) {
    return rawmemchr(text, '\n');
}

static inline void lr_skip_line(lr_text *text) {
    text->begin = lr_line_end(text->begin) + 1;
    text->line++;
}

static inline size_t lr_span_length(lr_span span) {
    return (size_t)(span.end - span.begin);
}

static inline bool lr_span_has(lr_span span, char character) {
    return memchr(span.begin, character, lr_span_length(span)) != NULL;
}

lr_span lr_trim(lr_span span);

/* The line at `text`, without the blanks around it. */
lr_span lr_trimmed_line(const char *text);

/* The next run of characters between blanks; empty at the end of the line. */
lr_span lr_next_word(const char *text);
int64_t lr_count_words(const char *text);

/* Whether the span is `word`, which is in lower case, in any letter case. */
bool lr_span_is(lr_span span, const char *word);

/* Whether the span spells NaN, infinity or a missing value, as programs print them. */
bool lr_spells_no_number(lr_span span);

/* A span for a message: in quotes, shortened, and in printable ASCII. */
typedef struct lr_quotation {
    char text[64];
} lr_quotation;

lr_quotation lr_quote(lr_span span);

#endif
