#include "backend/depot.h"

#include <string.h>

#include "base/integers.h"

enum {
    PAGE_BYTES = 1 << 16, /* the largest in use; two pinned ranges may not share a page */
    TOUCH_STEP = 1 << 12,
    TOUCHED_IN_A_TURN = 2 << 20
};

enum {
    FRESH,
    TOUCHED,
    PINNED
};

/* Short enough for the GPU's queue to outlast the pinning of one. */
static int64_t chunk_bytes(int64_t bytes) {
    enum {
        CHUNKS = 32
    };
    return lr_round_up(lr_max(1, lr_divide_up(bytes, CHUNKS)), PAGE_BYTES);
}

static int64_t chunk_count(int64_t bytes) {
    return lr_divide_up(bytes, chunk_bytes(bytes));
}

int64_t lr_depot_bytes(int64_t bytes) {
    return lr_round_up(bytes, PAGE_BYTES) + PAGE_BYTES + chunk_count(bytes);
}

linrail_status lr_depot_open(lr_depot *depot, lr_device *gpu, int64_t bytes, const char *purpose) {
    LR_TRY(
        lr_buffer_reserve(&depot->storage, lr_cpu(gpu->context), lr_depot_bytes(bytes), purpose));
    char *start = depot->storage.memory;
    depot->gpu = gpu;
    depot->memory = start + -(uintptr_t)start % PAGE_BYTES;
    depot->bytes = bytes;
    depot->states = (uint8_t *)depot->memory + lr_round_up(bytes, PAGE_BYTES);
    memset(depot->states, FRESH, (size_t)chunk_count(bytes));
    return LINRAIL_OK;
}

static char *chunk_start(const lr_depot *depot, int64_t chunk) {
    return depot->memory + lr_min(depot->bytes, chunk * chunk_bytes(depot->bytes));
}

void lr_depot_close(lr_depot *depot) {
    lr_device *gpu = depot->gpu;
    bool is_ours = gpu && lr_gpu_is_ours(gpu->context);
    if (is_ours && lr_gpu_is_usable(gpu->context))
        lr_synchronize(gpu);
    for (int64_t chunk = 0; is_ours && chunk < chunk_count(depot->bytes); chunk++)
        if (depot->states[chunk] == PINNED)
            gpu->services->unpin(gpu, chunk_start(depot, chunk));
    lr_buffer_release(&depot->storage);
    *depot = (lr_depot){0};
}

/* The driver would fault the pages in on one thread. All of a team's threads call this. */
static void touch(const lr_depot *depot, int64_t chunk) {
    if (chunk == chunk_count(depot->bytes) || depot->states[chunk] != FRESH)
        return;
    char *start = chunk_start(depot, chunk);
    int64_t bytes = chunk_start(depot, chunk + 1) - start;
#pragma omp for schedule(dynamic, TOUCHED_IN_A_TURN / TOUCH_STEP)
    for (int64_t byte = 0; byte < bytes; byte += TOUCH_STEP)
        start[byte] = 0;
#pragma omp single
    depot->states[chunk] = TOUCHED;
}

/* The calling thread pins a chunk while the others touch the next. */
static bool pin(lr_depot *depot, int64_t chunk) {
    lr_device *gpu = depot->gpu;
    char *start = chunk_start(depot, chunk);
    int64_t bytes = chunk_start(depot, chunk + 1) - start;
    bool is_pinned = false;
#pragma omp parallel num_threads(lr_threads_for(gpu->context, bytes, TOUCHED_IN_A_TURN))
    {
        touch(depot, chunk);
#pragma omp master
        is_pinned = gpu->services->pin(gpu, start, (size_t)bytes);
        touch(depot, chunk + 1);
    }
    if (is_pinned)
        depot->states[chunk] = PINNED;
    else if (lr_check_gpu(gpu) == LINRAIL_OK)
        lr_record_failure(gpu->context, LINRAIL_OUT_OF_MEMORY,
                          "the system refused to pin %s of host memory",
                          lr_size_text(depot->bytes).text);
    return is_pinned;
}

/* The bytes from a place to the end of its chunk, which is then pinned; or 0 after a failure. */
static int64_t reach(lr_depot *depot, const char *place) {
    int64_t chunk = (place - depot->memory) / chunk_bytes(depot->bytes);
    bool is_pinned = depot->states[chunk] == PINNED || pin(depot, chunk);
    return is_pinned ? chunk_start(depot, chunk + 1) - place : 0;
}

/* One copy may not span two chunks. */
static void copy_line(lr_depot *depot, lr_lane lane, bool to_depot, lr_lines_copy copy) {
    for (int64_t left = copy.line_bytes; left > 0; left -= copy.line_bytes) {
        copy.line_bytes = lr_min(left, reach(depot, to_depot ? copy.to : copy.from));
        if (copy.line_bytes == 0)
            return;
        depot->gpu->services->copy_lines(depot->gpu, lane, &copy);
        copy.to += copy.line_bytes;
        copy.from += copy.line_bytes;
    }
}

void lr_depot_copy(lr_depot *depot, lr_lane lane, bool to_depot, lr_lines_copy copy) {
    linrail_context *context = depot->gpu->context;
    int64_t pitch = to_depot ? copy.to_pitch : copy.from_pitch;
    *(to_depot ? &context->bytes_to_host : &context->bytes_to_device) +=
        copy.lines * copy.line_bytes;
    for (int64_t line = 0;
         line < copy.lines && copy.line_bytes > 0 && lr_failure(context) == LINRAIL_OK;) {
        lr_lines_copy piece = copy;
        piece.to += line * copy.to_pitch;
        piece.from += line * copy.from_pitch;
        int64_t spare = reach(depot, to_depot ? piece.to : piece.from) - copy.line_bytes;
        piece.lines = spare < 0 ? 1 : lr_min(copy.lines - line, 1 + spare / pitch);
        if (spare < 0)
            copy_line(depot, lane, to_depot, piece);
        else
            depot->gpu->services->copy_lines(depot->gpu, lane, &piece);
        line += piece.lines;
    }
}
