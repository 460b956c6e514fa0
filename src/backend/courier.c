#include "backend/courier.h"

#include <string.h>

#include "backend/devices.h"
#include "base/integers.h"

enum {
    SLOT_BYTES = 8 << 20, /* each piece also costs about 35 microseconds of calls and waits */
    RING_BYTES = 2 * LR_STAGING_SLOTS * SLOT_BYTES,
    BYTES_PER_THREAD = 64 << 10
};

static lr_courier *courier_of(const lr_device *gpu) {
    return &gpu->context->devices->courier;
}

linrail_status lr_courier_open(lr_device *gpu) {
    lr_courier *courier = courier_of(gpu);
    if (!courier->ring)
        courier->ring = lr_take_pinned(gpu, RING_BYTES);
    return courier->ring ? LINRAIL_OK : lr_refusal(gpu->context);
}

void lr_courier_close(lr_device *gpu) {
    lr_return_pinned(gpu, courier_of(gpu)->ring, RING_BYTES);
}

/* Each thread takes an equal run of the bytes, across the ends of lines. */
static void copy_on_host(const linrail_context *context, lr_lines_copy copy) {
    int64_t bytes = copy.lines * copy.line_bytes;
    int threads = context->reads_ahead ? 1 : lr_threads_for(context, bytes, BYTES_PER_THREAD);
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        int64_t end = bytes * (thread + 1) / threads;
        int64_t done = bytes * thread / threads;
        int64_t line = done / copy.line_bytes;
        for (int64_t start = done % copy.line_bytes; done < end; start = 0, line++) {
            int64_t length = lr_min(copy.line_bytes - start, end - done);
            memcpy(copy.to + line * copy.to_pitch + start,
                   copy.from + line * copy.from_pitch + start, (size_t)length);
            done += length;
        }
    }
}

typedef void piece_mover(lr_device *gpu, lr_lines_copy piece);

/* A piece fits a slot: several lines, or a part of one. */
static void move_pieces(lr_device *gpu, lr_lines_copy copy, piece_mover *move) {
    if (copy.to_pitch == copy.line_bytes && copy.from_pitch == copy.line_bytes) {
        copy.line_bytes *= copy.lines;
        copy.lines = 1;
    }
    int64_t lines_per_piece = lr_max(1, SLOT_BYTES / copy.line_bytes);
    for (int64_t line = 0; line < copy.lines; line += lines_per_piece) {
        for (int64_t start = 0; start < copy.line_bytes; start += SLOT_BYTES) {
            lr_lines_copy piece = copy;
            piece.to += line * copy.to_pitch + start;
            piece.from += line * copy.from_pitch + start;
            piece.lines = lr_min(lines_per_piece, copy.lines - line);
            piece.line_bytes = lr_min(SLOT_BYTES, copy.line_bytes - start);
            move(gpu, piece);
        }
    }
}

/* The two legs of a piece's way through a slot. The ring's marks follow those of plain staging. */
typedef struct legs {
    lr_lines_copy into_slot;
    lr_lines_copy out_of_slot;
    int mark;
} legs;

static legs through_slot(const lr_device *gpu, lr_lines_copy piece, int slot) {
    char *memory = courier_of(gpu)->ring + (size_t)slot * SLOT_BYTES;
    legs way = {piece, piece, LR_STAGING_SLOTS + slot};
    way.into_slot.to = memory;
    way.into_slot.to_pitch = piece.line_bytes;
    way.out_of_slot.from = memory;
    way.out_of_slot.from_pitch = piece.line_bytes;
    return way;
}

static void send_piece(lr_device *gpu, lr_lines_copy piece) {
    lr_courier *courier = courier_of(gpu);
    legs way = through_slot(gpu, piece, courier->next_up);
    courier->next_up = (courier->next_up + 1) % LR_STAGING_SLOTS;
    gpu->services->await_mark(gpu, way.mark);
    copy_on_host(gpu->context, way.into_slot);
    gpu->services->copy_lines(gpu, LR_UP_LANE, &way.out_of_slot);
    gpu->services->mark(gpu, LR_UP_LANE, way.mark);
}

/* Empties the oldest slot, and returns its number. */
static int collect_oldest(lr_device *gpu) {
    lr_courier *courier = courier_of(gpu);
    int slot = courier->next_down;
    courier->next_down = (slot + 1) % LR_STAGING_SLOTS;
    if (courier->awaited[slot].to) {
        gpu->services->await_mark(gpu, 2 * LR_STAGING_SLOTS + slot);
        copy_on_host(gpu->context, courier->awaited[slot]);
        courier->awaited[slot].to = NULL;
    }
    return slot;
}

static void request_piece(lr_device *gpu, lr_lines_copy piece) {
    int slot = collect_oldest(gpu);
    legs way = through_slot(gpu, piece, LR_STAGING_SLOTS + slot);
    gpu->services->copy_lines(gpu, LR_DOWN_LANE, &way.into_slot);
    gpu->services->mark(gpu, LR_DOWN_LANE, way.mark);
    courier_of(gpu)->awaited[slot] = way.out_of_slot;
}

static bool is_pinned(lr_device *gpu, const char *first, int64_t pitch, const lr_lines_copy *copy) {
    const char *last = first + (copy->lines - 1) * pitch + copy->line_bytes - 1;
    return gpu->services->is_pinned(gpu, first) && gpu->services->is_pinned(gpu, last);
}

void lr_send(lr_device *gpu, lr_lines_copy copy) {
    if (is_pinned(gpu, copy.from, copy.from_pitch, &copy))
        gpu->services->copy_lines(gpu, LR_UP_LANE, &copy);
    else
        move_pieces(gpu, copy, send_piece);
    gpu->context->bytes_to_device += copy.lines * copy.line_bytes;
}

void lr_request(lr_device *gpu, lr_lines_copy copy) {
    if (is_pinned(gpu, copy.to, copy.to_pitch, &copy))
        gpu->services->copy_lines(gpu, LR_DOWN_LANE, &copy);
    else
        move_pieces(gpu, copy, request_piece);
    gpu->context->bytes_to_host += copy.lines * copy.line_bytes;
}

linrail_status lr_collect(lr_device *gpu) {
    for (int slot = 0; slot < LR_STAGING_SLOTS; slot++)
        collect_oldest(gpu);
    return lr_synchronize(gpu);
}
