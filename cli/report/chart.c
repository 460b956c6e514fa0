#include "report/chart.h"

#include <math.h>
#include <string.h>

#include "process/arena.h"
#include "report/svg.h"

enum {
    HEADER_HEIGHT = 50,
    PANEL_HEIGHT = 380,
    LEFT = 90,
    RIGHT = SVG_WIDTH - 2 * SVG_MARGIN,
    ABOVE = 36, /* a panel's room for its title */
    BELOW = 56, /* and for its x axis */
    LINE_HEIGHT = 20,
    GAP = 6,
    MOST_TICKS = 8,
    LABEL_HEIGHT = 12,
    LETTER_WIDTH = 8
};

static const char GRID[] = "stroke=\"#e0e0e0\"";
static const char CENTERED[] = "text-anchor=\"middle\"";

/* Maps values from `least` to `most` onto pixels from `start` to `end`. */
typedef struct axis {
    double least;
    double most;
    double start;
    double end;
} axis;

typedef struct frame {
    axis x;
    axis y;
} frame;

static void include(axis *line, double value) {
    line->least = fmin(line->least, value);
    line->most = fmax(line->most, value);
}

/* Leaves room around the points, even if there are none, or if only rounding tells them apart. */
static void widen(axis *line) {
    if (line->least > line->most)
        include(line, 0);
    double size = fmax(fabs(line->least), fabs(line->most));
    double room = size > 1e-300 ? 0.04 * fmax(line->most - line->least, 0.01 * size) : 1;
    line->least -= room;
    line->most += room;
}

static frame frame_of(const panel *plot, int top) {
    frame area = {.x = {INFINITY, -INFINITY, LEFT, RIGHT},
                  .y = {INFINITY, -INFINITY, top + PANEL_HEIGHT - BELOW, top + ABOVE}};
    for (const series *layer = plot->layers; layer < plot->layers + MOST_SERIES; layer++) {
        for (int64_t position = 0; position < layer->count; position++) {
            include(&area.x, layer->points[position].x);
            include(&area.y, layer->points[position].y);
        }
    }
    if (plot->shows_zero_y)
        include(&area.y, 0);
    widen(&area.x);
    widen(&area.y);
    return area;
}

static double pixel(const axis *line, double value) {
    double share = (value - line->least) / (line->most - line->least);
    return line->start + share * (line->end - line->start);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const axis *line) {
    double least = (line->most - line->least) / MOST_TICKS;
    double power = pow(10, ceil(log10(least)));
    if (power / 5 >= least)
        return power / 5;
    return power / 2 >= least ? power / 2 : power;
}

static double tick_value(const axis *line, double step, int tick) {
    return step * (ceil(line->least / step) + tick);
}

static void print_x_axis(FILE *file, const frame *area, const panel *plot) {
    double step = fmax(tick_step(&area->x), plot->has_whole_x);
    for (int tick = 0; tick_value(&area->x, step, tick) <= area->x.most; tick++) {
        double value = tick_value(&area->x, step, tick);
        double x = pixel(&area->x, value);
        svg_line(file, x, area->y.start, x, area->y.end, GRID);
        svg_text(file, x, area->y.start + LINE_HEIGHT, CENTERED, arena_format("%g", value));
    }
    svg_text(file, 0.5 * (LEFT + RIGHT), area->y.start + 2 * LINE_HEIGHT, CENTERED, plot->x_label);
}

static void print_y_axis(FILE *file, const frame *area, const panel *plot) {
    double step = tick_step(&area->y);
    for (int tick = 0; tick_value(&area->y, step, tick) <= area->y.most; tick++) {
        double value = tick_value(&area->y, step, tick);
        double y = pixel(&area->y, value);
        svg_line(file, LEFT, y, RIGHT, y, GRID);
        svg_text(file, LEFT - GAP, y + 4, "text-anchor=\"end\"", arena_format("%g", value));
    }
    svg_text(file, -0.5 * (area->y.start + area->y.end), SVG_MARGIN + GAP,
             "text-anchor=\"middle\" transform=\"rotate(-90)\"", plot->y_label);
}

static bool covers_earlier_label(const frame *area, const point *first, const point *dot) {
    for (const point *other = first; other < dot; other++) {
        if (!other->label)
            continue;
        double across = fabs(pixel(&area->x, dot->x) - pixel(&area->x, other->x));
        double up = fabs(pixel(&area->y, dot->y) - pixel(&area->y, other->y));
        double letters = (double)(strlen(dot->label) + strlen(other->label));
        if (up < LABEL_HEIGHT && 2 * across < LETTER_WIDTH * letters)
            return true;
    }
    return false;
}

static void print_series(FILE *file, const frame *area, const series *layer) {
    const point *end = layer->points + layer->count;
    fprintf(file, "<g id=\"%s\" fill=\"%s\" fill-opacity=\"0.6\">\n", layer->id, layer->color);
    for (const point *dot = layer->points; dot < end; dot++)
        fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"/>\n", pixel(&area->x, dot->x),
                pixel(&area->y, dot->y), layer->radius);
    fputs("</g>\n", file);
    for (const point *dot = layer->points; dot < end; dot++)
        if (dot->label && !covers_earlier_label(area, layer->points, dot))
            svg_text(file, pixel(&area->x, dot->x), pixel(&area->y, dot->y) - 4,
                     "text-anchor=\"middle\" font-size=\"11\"", dot->label);
}

static void print_panel(FILE *file, const panel *plot, int top) {
    frame area = frame_of(plot, top);
    svg_text(file, LEFT, top + LINE_HEIGHT, "font-weight=\"bold\"", plot->title);
    print_x_axis(file, &area, plot);
    print_y_axis(file, &area, plot);
    for (const series *layer = plot->layers; layer < plot->layers + MOST_SERIES; layer++)
        if (layer->count > 0)
            print_series(file, &area, layer);
}

void print_chart(FILE *file, const void *source) {
    const chart *whole = source;
    svg_begin(file, HEADER_HEIGHT + whole->panel_count * PANEL_HEIGHT, whole->title);
    for (int position = 0; position < whole->panel_count; position++)
        print_panel(file, &whole->panels[position], HEADER_HEIGHT + position * PANEL_HEIGHT);
    svg_end(file);
}
