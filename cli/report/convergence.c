#include "report/convergence.h"

#include <math.h>

#include "process/arena.h"
#include "report/svg.h"
#include "report/units.h"

enum {
    HEIGHT = 460,
    LEFT = 80,
    RIGHT = SVG_WIDTH - 2 * SVG_MARGIN,
    TOP = 90,
    BOTTOM = HEIGHT - 60,
    LINE_HEIGHT = 20,
    GAP = 6,
    MOST_TICKS = 10
};

static const char GRID[] = "stroke=\"#e0e0e0\"";
static const char CENTERED[] = "text-anchor=\"middle\"";

typedef struct axes {
    int64_t iterations;
    int lowest; /* powers of ten */
    int highest;
} axes;

static void include_residual(axes *frame, double residual) {
    if (residual <= 0 || !isfinite(residual))
        return;
    frame->lowest = (int)fmin(frame->lowest, ceil(log10(residual)) - 1);
    frame->highest = (int)fmax(frame->highest, ceil(log10(residual)));
}

static axes axes_for(const convergence *course) {
    axes frame = {.iterations = course->length > 1 ? course->length - 1 : 1, .lowest = -1};
    include_residual(&frame, course->tolerance);
    include_residual(&frame, course->true_residual);
    for (int64_t iteration = 0; iteration < course->length; iteration++)
        include_residual(&frame, course->history[iteration]);
    return frame;
}

static double x_of(const axes *frame, int64_t iteration) {
    return LEFT + (RIGHT - LEFT) * (double)iteration / (double)frame->iterations;
}

/* Zero lies on the lower edge, and infinity and NaN on the upper. */
static double y_of_power(const axes *frame, double power) {
    double depth = (frame->highest - power) / (frame->highest - frame->lowest);
    return TOP + (BOTTOM - TOP) * fmin(fmax(depth, 0), 1);
}

static double y_of(const axes *frame, double residual) {
    return y_of_power(frame, log10(residual));
}

/* 1, 2 or 5 times a power of ten. */
static int64_t tick_step(int64_t span) {
    static const int64_t digits[] = {1, 2, 5};
    for (int64_t power = 1;; power *= 10)
        for (size_t digit = 0; digit < sizeof digits / sizeof *digits; digit++)
            if (digits[digit] * power * MOST_TICKS >= span)
                return digits[digit] * power;
}

static void print_residual_axis(FILE *file, const axes *frame) {
    int64_t step = tick_step(frame->highest - frame->lowest);
    for (int power = frame->lowest; power <= frame->highest; power++) {
        if (power % step != 0)
            continue;
        double y = y_of_power(frame, power);
        svg_line(file, LEFT, y, RIGHT, y, GRID);
        svg_text(file, LEFT - GAP, y + 4, "text-anchor=\"end\"",
                 power == 0 ? "1" : arena_format("1e%d", power));
    }
    svg_text(file, -0.5 * (TOP + BOTTOM), SVG_MARGIN + GAP,
             "text-anchor=\"middle\" transform=\"rotate(-90)\"", "relative residual");
}

static void print_iteration_axis(FILE *file, const axes *frame) {
    int64_t step = tick_step(frame->iterations);
    for (int64_t iteration = 0; iteration <= frame->iterations; iteration += step) {
        double x = x_of(frame, iteration);
        svg_line(file, x, TOP, x, BOTTOM, GRID);
        svg_text(file, x, BOTTOM + LINE_HEIGHT, CENTERED, count_text(iteration));
    }
    svg_line(file, LEFT, BOTTOM, RIGHT, BOTTOM, "stroke=\"#808080\"");
    svg_text(file, 0.5 * (LEFT + RIGHT), BOTTOM + 2 * LINE_HEIGHT, CENTERED, "iteration");
}

static void print_tolerance(FILE *file, const axes *frame, double tolerance) {
    double y = y_of(frame, tolerance);
    svg_line(file, LEFT, y, RIGHT, y,
             "id=\"tolerance\" stroke=\"#2e7d32\" stroke-dasharray=\"6 4\"");
    svg_text(file, LEFT + GAP, y - GAP, "fill=\"#2e7d32\"",
             arena_format("tolerance %.3g", tolerance));
}

static void print_takeover(FILE *file, const axes *frame, const convergence *course) {
    double x = x_of(frame, course->takeover);
    const char *anchor = 2 * course->takeover > frame->iterations ? "end" : "start";
    svg_line(file, x, TOP, x, BOTTOM,
             "id=\"takeover\" stroke=\"#b35f0b\" stroke-dasharray=\"6 4\"");
    svg_text(file, x, TOP - GAP, arena_format("fill=\"#b35f0b\" text-anchor=\"%s\"", anchor),
             arena_format("%s takes over after %s", course->preconditioner,
                          count_text(course->takeover)));
}

static void print_point(FILE *file, const axes *frame, const double *history, int64_t iteration) {
    fprintf(file, "%.1f,%.1f ", x_of(frame, iteration), y_of(frame, history[iteration]));
}

/* Iterations that share a pixel are drawn by their extremes, in the order of their occurrence. */
static void print_extremes(FILE *file, const axes *frame, const double *history, int64_t first,
                           int64_t end) {
    int64_t least = first;
    int64_t most = first;
    for (int64_t iteration = first; iteration < end; iteration++) {
        least = history[iteration] < history[least] ? iteration : least;
        most = history[iteration] > history[most] ? iteration : most;
    }
    print_point(file, frame, history, least < most ? least : most);
    if (least != most)
        print_point(file, frame, history, least < most ? most : least);
}

static void print_curve(FILE *file, const axes *frame, const convergence *course) {
    int64_t stride = 1 + course->length / (RIGHT - LEFT);
    fputs("<polyline fill=\"none\" stroke=\"#3b6ea5\" stroke-width=\"1.5\" points=\"", file);
    for (int64_t first = 0; first < course->length; first += stride) {
        int64_t end = first + stride < course->length ? first + stride : course->length;
        print_extremes(file, frame, course->history, first, end);
    }
    fputs("\"/>\n", file);
}

static const char *title_of(const convergence *course) {
    int64_t iterations = course->length > 0 ? course->length - 1 : 0;
    return arena_format("%s with the preconditioner %s %s in %s iteration%s", course->method,
                        course->preconditioner,
                        course->has_converged ? "converged" : "did not converge",
                        count_text(iterations), iterations == 1 ? "" : "s");
}

static const char *caption_of(const convergence *course) {
    const char *caption =
        arena_format("Recomputed from x, the relative residual is %.3g", course->true_residual);
    if (course->columns <= 1)
        return caption;
    return arena_format("%s, in the worst of %s columns", caption, count_text(course->columns));
}

void print_convergence_plot(FILE *file, const void *source) {
    const convergence *course = source;
    axes frame = axes_for(course);
    svg_begin(file, HEIGHT, title_of(course));
    svg_text(file, SVG_MARGIN, SVG_TITLE_BASELINE + LINE_HEIGHT, "", caption_of(course));
    print_residual_axis(file, &frame);
    print_iteration_axis(file, &frame);
    print_tolerance(file, &frame, course->tolerance);
    if (course->takeover > 0)
        print_takeover(file, &frame, course);
    print_curve(file, &frame, course);
    svg_end(file);
}
