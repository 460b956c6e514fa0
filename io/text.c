#include "text.h"

#include <stdio.h>

#include "decimal.h"

/* Surrogates are encoded one by one, which will do: they occur only in names and comments. */
static char *encode_utf8(char *text, unsigned unit) {
    if (unit >= 0x800) {
        *text++ = (char)(0xe0 | unit >> 12);
        *text++ = (char)(0x80 | (unit >> 6 & 0x3f));
    } else if (unit >= 0x80) {
        *text++ = (char)(0xc0 | unit >> 6);
    }
    *text++ = (char)(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit);
    return text;
}

static linrail_status decode_utf16(lr_task *task, lr_bytes *bytes, bool is_big_endian) {
    if (bytes->size % 2 != 0)
        return LR_REFUSE(task, LR_NO_LINE, "the UTF-16 text is truncated within a character");
    lr_bytes narrow = {0};
    LR_TRY(lr_reserve_bytes(task, &narrow, bytes->size / 2 * 3));
    const unsigned char *wide = (const unsigned char *)bytes->data;
    char *end = narrow.data;
    for (int64_t byte = 0; byte < bytes->size; byte += 2) {
        if (byte % LR_POLL_INTERVAL == 0)
            LR_TRY(lr_task_poll(task));
        end = encode_utf8(end, wide[byte + !is_big_endian] << 8 | wide[byte + is_big_endian]);
    }
    narrow.size = end - narrow.data;
    lr_replace_bytes(task, bytes, narrow);
    return LINRAIL_OK;
}

/* In place: the CR of a CRLF becomes a trailing blank, and a lone CR a line end. */
static linrail_status replace_carriage_returns(lr_task *task, lr_bytes *bytes) {
    const int64_t step = 1 << 22;
    for (int64_t offset = 0; offset < bytes->size; offset += step) {
        LR_TRY(lr_task_poll(task));
        char *next = bytes->data + offset;
        char *end = bytes->data + lr_min(offset + step, bytes->size);
        while ((next = memchr(next, '\r', (size_t)(end - next))))
            *next = next[1] == '\n' ? ' ' : '\n';
    }
    return LINRAIL_OK;
}

linrail_status lr_decode_text(lr_task *task, lr_bytes *bytes, lr_text *text) {
    const char *const utf8_mark = "\xef\xbb\xbf";
    const char *const dos_end_of_file = "\x1a";
    bool is_big_endian = lr_bytes_match(bytes, 0, "\xfe\xff");
    if (is_big_endian || lr_bytes_match(bytes, 0, "\xff\xfe"))
        LR_TRY(decode_utf16(task, bytes, is_big_endian));
    if (bytes->size > 0 && lr_bytes_match(bytes, bytes->size - 1, dos_end_of_file))
        bytes->size--;
    if (bytes->size == 0 || bytes->data[bytes->size - 1] != '\n')
        bytes->data[bytes->size++] = '\n';
    bytes->data[bytes->size] = '\0';
    size_t start = lr_bytes_match(bytes, 0, utf8_mark) ? strlen(utf8_mark) : 0;
    *text = (lr_text){bytes->data + start, bytes->data + bytes->size, 1};
    return replace_carriage_returns(task, bytes);
}

lr_span lr_trim(lr_span span) {
    while (span.begin < span.end && lr_is_blank(*span.begin))
        span.begin++;
    while (span.begin < span.end && lr_is_blank(span.end[-1]))
        span.end--;
    return span;
}

lr_span lr_trimmed_line(const char *text) {
    return lr_trim((lr_span){text, lr_line_end(text)});
}

lr_span lr_next_word(const char *text) {
    lr_span word = {.begin = lr_skip_blanks(text)};
    word.end = word.begin;
    while (!lr_ends_word(*word.end))
        word.end++;
    return word;
}

int64_t lr_count_words(const char *text) {
    int64_t count = 0;
    for (lr_span word = lr_next_word(text); word.begin < word.end; word = lr_next_word(word.end))
        count++;
    return count;
}

/* Not strncasecmp, for which a Turkish locale has other ideas of I. */
bool lr_span_is(lr_span span, const char *word) {
    for (; span.begin < span.end && *word; span.begin++, word++) {
        bool is_upper = *span.begin >= 'A' && *span.begin <= 'Z';
        if (*span.begin + (is_upper ? 'a' - 'A' : 0) != *word)
            return false;
    }
    return span.begin == span.end && !*word;
}

bool lr_spells_no_number(lr_span span) {
    static const char *const words[] = {"nan",     "inf",     "infinity", "nan(ind)", "1.#inf",
                                        "1.#ind",  "1.#qnan", "na",       "n/a",      "null",
                                        "none",    "missing", "#n/a",     "#div/0!",  "#name?",
                                        "#value!", "#num!",   "#ref!",    "#null!"};
    span.begin += span.begin < span.end && lr_is_sign(*span.begin);
    for (size_t word = 0; word < LR_COUNT(words); word++)
        if (lr_span_is(span, words[word]))
            return true;
    return false;
}

lr_quotation lr_quote(lr_span span) {
    lr_quotation quotation = {"\""};
    char *end = quotation.text + 1;
    const char *limit = quotation.text + sizeof quotation.text - sizeof "\\xff...\"";
    for (; span.begin < span.end && end < limit; span.begin++) {
        unsigned char byte = (unsigned char)*span.begin;
        bool is_printable = (byte >= ' ' && byte <= '~') || byte == '\t';
        end += snprintf(end, sizeof "\\xff", is_printable ? "%c" : "\\x%02x", byte);
    }
    snprintf(end, sizeof "...\"", "%s\"", span.begin < span.end ? "..." : "");
    return quotation;
}
