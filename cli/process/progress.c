#include "process/progress.h"

#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    BAR_WIDTH = 30
};

static const double QUIET_SECONDS = 0.3;
static const double REDRAW_SECONDS = 0.1;

static atomic_bool is_enabled;
static atomic_bool is_drawn;
static double next_drawing;

double monotonic_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void progress_begin(void) {
    is_enabled = isatty(STDERR_FILENO);
    next_drawing = monotonic_seconds() + QUIET_SECONDS;
}

void progress_show(const char *stage, double fraction) {
    if (!is_enabled || monotonic_seconds() < next_drawing)
        return;
    next_drawing = monotonic_seconds() + REDRAW_SECONDS;
    double done = fmin(fmax(fraction, 0), 1);
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(done * BAR_WIDTH));
    is_drawn = true;
    fprintf(stderr, ERASE_LINE "%-9s [%-*s] %3.0f%%", stage, BAR_WIDTH, bar, 100 * done);
}

void progress_end(void) {
    is_enabled = false;
    if (atomic_exchange(&is_drawn, false))
        fputs(ERASE_LINE, stderr);
}
