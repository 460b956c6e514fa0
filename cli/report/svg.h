/* What the pictures share. Texts may hold any bytes, since names come from files. */
#ifndef CLI_SVG_H
#define CLI_SVG_H

#include <stdio.h>

enum {
    SVG_WIDTH = 760,
    SVG_MARGIN = 20,
    SVG_TITLE_BASELINE = 35
};

void svg_begin(FILE *file, int height, const char *title);
void svg_text(FILE *file, double x, double y, const char *attributes, const char *text);
void svg_line(FILE *file, double x1, double y1, double x2, double y2, const char *attributes);
void svg_end(FILE *file);

#endif
