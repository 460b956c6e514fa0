#include "process/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "process/ending.h"

typedef struct block {
    struct block *next;
    max_align_t content[];
} block;

static block *blocks;

/* The message cannot come from the arena. */
static _Noreturn void abandon(double bytes) {
    char message[128];
    snprintf(message, sizeof message,
             "the system refused %.3g GiB of host memory; free some, or ask for less",
             bytes / (1 << 30));
    ending_abandon(LINRAIL_OUT_OF_MEMORY, message);
}

void *arena_allocate(int64_t count, size_t size) {
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count, size, &bytes) ||
                     __builtin_add_overflow(bytes, sizeof(block), &bytes);
    block *fresh = overflows ? NULL : calloc(1, bytes);
    if (!fresh)
        abandon((double)count * (double)size);
    fresh->next = blocks;
    blocks = fresh;
    return fresh->content;
}

char *arena_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int capacity = vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(capacity, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)capacity, format, arguments);
    va_end(arguments);
    return text;
}

const char *arena_copy(const char *text) {
    return text ? arena_format("%s", text) : NULL;
}

void arena_release(void) {
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
}
