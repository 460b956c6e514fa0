/* Every run of every stage in Chrome's trace event format, on one track for each device. Stage and
 * device names are plain words, and need no escapes. */
#include <inttypes.h>
#include <string.h>

#include "report/print.h"

enum {
    CPU_TRACK = 1,
    GPU_TRACK = 2
};

static int track_of(const linrail_stage *stage) {
    return strcmp(stage->device, "cpu") == 0 ? CPU_TRACK : GPU_TRACK;
}

static void print_track_name(FILE *file, const linrail_stage *stage) {
    fprintf(file,
            ",\n{\"name\": \"thread_name\", \"ph\": \"M\", \"pid\": 1, \"tid\": %d, "
            "\"args\": {\"name\": \"%s\"}}",
            track_of(stage), stage->device);
}

static void print_event(FILE *file, const linrail_stage *stage, bool is_warm_up) {
    fprintf(file,
            ",\n{\"name\": \"%s\", \"cat\": \"%s\", \"ph\": \"X\", \"pid\": 1, \"tid\": %d, "
            "\"ts\": %.3f, \"dur\": %.3f, \"args\": {\"device\": \"%s\", \"flops\": %.17g, "
            "\"bytes_to_device\": %" PRId64 ", \"bytes_to_host\": %" PRId64 "}}",
            stage->name, is_warm_up ? "warm-up" : "stage", track_of(stage),
            1e6 * stage->start_seconds, 1e6 * stage->seconds, stage->device, stage->flops,
            stage->bytes_to_device, stage->bytes_to_host);
}

void print_trace(FILE *file, const void *source) {
    const account *whole = source;
    bool is_named[GPU_TRACK + 1] = {false};
    fputs("{\"displayTimeUnit\": \"ms\", \"traceEvents\": [\n{\"name\": \"process_name\", "
          "\"ph\": \"M\", \"pid\": 1, \"args\": {\"name\": \"linrail\"}}",
          file);
    for (int32_t stage = 0; stage < whole->stage_count; stage++) {
        const stage_history *history = &whole->stages[stage];
        if (!is_named[track_of(history->runs)])
            print_track_name(file, history->runs);
        is_named[track_of(history->runs)] = true;
        for (int64_t run = 0; run < history->count; run++)
            print_event(file, &history->runs[run], run == 0 && history->count > 1);
    }
    fputs("\n]}\n", file);
}
