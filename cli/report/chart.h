/* Scatter plots, one below the other. */
#ifndef CLI_CHART_H
#define CLI_CHART_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    MOST_SERIES = 2,
    MOST_PANELS = 3
};

typedef struct point {
    double x;
    double y;
    const char *label; /* optional; left out where it would cover another */
} point;

typedef struct series {
    const char *id; /* of its group in the file */
    const char *color;
    double radius;
    point *points;
    int64_t count;
} series;

typedef struct panel {
    const char *title;
    const char *x_label;
    const char *y_label;
    bool has_whole_x;  /* ticks lie on integers only */
    bool shows_zero_y; /* the axis reaches it */
    series layers[MOST_SERIES];
} panel;

typedef struct chart {
    const char *title;
    panel panels[MOST_PANELS];
    int panel_count;
} chart;

/* Takes a chart, and suits outputs_print. */
void print_chart(FILE *file, const void *source);

#endif
