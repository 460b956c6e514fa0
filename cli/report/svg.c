#include "report/svg.h"

#include <stdbool.h>
#include <string.h>

void svg_begin(FILE *file, int height, const char *title) {
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"13\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            SVG_WIDTH, height, SVG_WIDTH, height);
    svg_text(file, SVG_MARGIN, SVG_TITLE_BASELINE, "font-size=\"16\" font-weight=\"bold\"", title);
}

/* The length of the UTF-8 character at `text`; 0 if it is malformed or XML forbids it. */
static int character_length(const unsigned char *text) {
    static const unsigned least_code[] = {0, ' ', 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= least_code[1];
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    int length = 2 + (*text >= 0xe0) + (*text >= 0xf0);
    unsigned code = *text & (0x7fU >> length);
    for (int position = 1; position < length; position++) {
        if ((text[position] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[position] & 0x3fU);
    }
    bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code >= least_code[length] && code <= 0x10ffff && !is_reserved ? length : 0;
}

static void print_escaped(FILE *file, const char *text) {
    while (*text) {
        int length = character_length((const unsigned char *)text);
        if (length == 0)
            fputc('?', file);
        else if (strchr("<>&", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, (size_t)length, file);
        text += length > 0 ? length : 1;
    }
}

void svg_text(FILE *file, double x, double y, const char *attributes, const char *text) {
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    print_escaped(file, text);
    fputs("</text>\n", file);
}

void svg_line(FILE *file, double x1, double y1, double x2, double y2, const char *attributes) {
    fprintf(file, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n", x1, y1, x2, y2,
            attributes);
}

void svg_end(FILE *file) {
    fputs("</svg>\n", file);
}
