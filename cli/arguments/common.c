#include "arguments/common.h"

#include <string.h>

#include <linrail/io.h>

#include "arguments/values.h"

enum {
    MOST_THREADS = 1024,
    MOST_REPEATS = 100000
};

common_settings common = {.context = {.struct_size = sizeof common.context}};

static linrail_status parse_device(const option *self, const char *text) {
    static const char numbered[] = "cuda:";
    linrail_context_options *options = self->target;
    int64_t index = 0;
    bool is_numbered = strncmp(text, numbered, strlen(numbered)) == 0 &&
                       read_whole_number(text + strlen(numbered), INT32_MAX, &index);
    if (is_numbered || strcmp(text, "cuda") == 0)
        options->device = LINRAIL_DEVICE_CUDA;
    else if (strcmp(text, "cpu") == 0)
        options->device = LINRAIL_DEVICE_CPU;
    else if (strcmp(text, "auto") == 0)
        options->device = LINRAIL_DEVICE_AUTO;
    else
        return refuse_value(self, text, self->placeholder);
    options->device_index = (int32_t)index;
    return LINRAIL_OK;
}

static linrail_status parse_svg_name(const option *self, const char *text) {
    return parse_name_ending(self, text, ".svg");
}

static const choice precisions[] = {
    {"double", LINRAIL_PRECISION_DOUBLE},
    {"single", LINRAIL_PRECISION_SINGLE},
    {0},
};

const option common_options[] = {
    {.heading = "Common options",
     .name = "--device",
     .placeholder = "auto|cpu|cuda[:N]",
     .help = "auto, the default, takes whichever is predicted\n"
             "to finish first; cuda never falls back",
     .parse = parse_device,
     .target = &common.context},
    {.name = "--threads",
     .placeholder = "N",
     .help = "default: the cores that the process may use",
     .parse = parse_count,
     .target = &common.context.threads,
     .largest = MOST_THREADS},
    {.name = "--precision",
     .help = "default: double, unless every input is an .npy\nfile in single precision",
     .parse = parse_choice,
     .target = &common.precision,
     .choices = precisions},
    {.name = "--memory-limit",
     .placeholder = "SIZE",
     .help = "host memory, such as 8G; default: what is free",
     .parse = parse_size,
     .target = &common.context.memory_limit},
    {.name = "--device-memory-limit",
     .placeholder = "SIZE",
     .help = "GPU memory; default: what is free",
     .parse = parse_size,
     .target = &common.context.device_memory_limit},
    {.name = "--json",
     .help = "print the report as one JSON object, also on\nfailure",
     .target = &common.json},
    {.name = "--repeat",
     .placeholder = "N",
     .help = "after a warm-up, run N times and report each\nstage's median",
     .parse = parse_count,
     .target = &common.repeats,
     .largest = MOST_REPEATS},
    {.name = "--trace",
     .placeholder = "FILE",
     .help = "write a timeline that Perfetto opens",
     .parse = parse_text,
     .target = &common.trace},
    {.name = "--plot",
     .placeholder = "FILE.svg",
     .help = "draw an iterative solve's convergence, principal\ncomponents, or else where the time "
             "went",
     .parse = parse_svg_name,
     .target = &common.plot},
    {0},
};
