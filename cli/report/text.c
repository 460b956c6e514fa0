#include "report/text.h"

#include <stdbool.h>
#include <string.h>

/* Controls, surrogates, the marks that reverse the text after them, and non-characters. */
static bool is_unprintable(unsigned code) {
    static const unsigned ranges[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x2028, 0x202e},
                                         {0x2066, 0x2069}, {0xd800, 0xdfff}, {0xfffe, 0xffff}};
    for (size_t range = 0; range < sizeof ranges / sizeof *ranges; range++)
        if (code >= ranges[range][0] && code <= ranges[range][1])
            return code != '\t';
    return code > 0x10ffff;
}

/* The length of the UTF-8 character at `text`; 0 if it is malformed or unprintable. */
static int character_length(const unsigned char *text) {
    static const unsigned least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return !is_unprintable(*text);
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    int length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    unsigned code = *text & (0x7fU >> length);
    for (int position = 1; position < length; position++) {
        if ((text[position] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[position] & 0x3fU);
    }
    return code >= least_code[length] && !is_unprintable(code) ? length : 0;
}

static const char *skip_plain(const char *text, const char *markup) {
    for (int length; (length = character_length((const unsigned char *)text)) > 0; text += length)
        if (strchr(markup, *text))
            break;
    return text;
}

void print_as_text(FILE *file, const char *text, const char *markup) {
    for (;;) {
        const char *end = skip_plain(text, markup);
        fwrite(text, 1, (size_t)(end - text), file);
        if (!*end)
            return;
        fprintf(file, strchr(markup, *end) ? "&#%u;" : "\\x%02x", (unsigned char)*end);
        text = end + 1;
    }
}
