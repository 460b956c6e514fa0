/* The timed side of sweep.py. Usage: sweep cold|warm. Each line of input is "SERIES SIZE DEVICE",
 * and is answered by the job's milliseconds and whether its context has used a GPU for it. A cold
 * process answers one line, and counts the making of its context. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sweep_jobs.h"

enum {
    DEVICES = 3
};

static void require(bool holds, const char *message) {
    if (holds)
        return;
    fprintf(stderr, "sweep: %s\n", message);
    exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static linrail_context *new_context(linrail_device_kind device) {
    linrail_context_options options = {.struct_size = sizeof options, .device = device};
    linrail_context *context = NULL;
    linrail_status status = linrail_context_create(&options, &context);
    require(status == LINRAIL_OK, linrail_context_message(context));
    return context;
}

/* A QR that is to be repeated for ever makes `auto` start the GPU and load its libraries. */
static linrail_context *warm_context(linrail_device_kind device) {
    linrail_context *context = new_context(device);
    linrail_qr_options options = {.struct_size = sizeof options, .expected_calls = INT32_MAX};
    problem large = {0};
    find_series("qr-square")->make(&large, device == LINRAIL_DEVICE_CPU ? 100 : 4000);
    linrail_status status = linrail_qr_r(context, &options, &large.dense, &large.output, NULL);
    require(status == LINRAIL_OK, linrail_context_message(context));
    free_problem(&large);
    return context;
}

static linrail_device_kind parse_device(const char *name) {
    if (strcmp(name, "auto") == 0)
        return LINRAIL_DEVICE_AUTO;
    return strcmp(name, "cpu") == 0 ? LINRAIL_DEVICE_CPU : LINRAIL_DEVICE_CUDA;
}

/* Keeps the latest problem, since the next line is usually about it too. */
static const problem *problem_of(const series *family, const char *size_text) {
    static problem latest;
    static const series *latest_family;
    static int64_t latest_size;
    int64_t size = strtoll(size_text, NULL, 10);
    if (family != latest_family || size != latest_size) {
        free_problem(&latest);
        family->make(&latest, size);
    }
    latest_family = family;
    latest_size = size;
    return &latest;
}

int main(int count, char **arguments) {
    require(count == 2, "usage: sweep cold|warm");
    bool is_cold = strcmp(arguments[1], "cold") == 0;
    linrail_context *contexts[DEVICES] = {0};
    char words[3][32];
    while (scanf("%31s %31s %31s", words[0], words[1], words[2]) == 3) {
        const series *family = find_series(words[0]);
        require(family, "there is no such series");
        const problem *given = problem_of(family, words[1]);
        linrail_device_kind device = parse_device(words[2]);
        if (!is_cold && !contexts[device])
            contexts[device] = warm_context(device);
        double start = milliseconds();
        linrail_context *context = is_cold ? new_context(device) : contexts[device];
        linrail_status status = family->run(context, given);
        double elapsed = milliseconds() - start;
        require(status == LINRAIL_OK, linrail_context_message(context));
        linrail_report report = {.struct_size = sizeof report};
        linrail_context_report(context, &report);
        printf("%.4f %d\n", elapsed, report.peak_device_bytes > 0);
        fflush(stdout);
        if (is_cold)
            _Exit(0);
    }
    return 0;
}
