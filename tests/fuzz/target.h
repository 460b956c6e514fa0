/* What every fuzz target has: its entry, a way to fail, and its input as a source of choices. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

typedef struct fuzz_bytes {
    const uint8_t *data;
    size_t size;
} fuzz_bytes;

/* Takes up to `count` bytes off the front. */
static inline fuzz_bytes take_bytes(fuzz_bytes *input, size_t count) {
    fuzz_bytes taken = {input->data, count < input->size ? count : input->size};
    input->data += taken.size;
    input->size -= taken.size;
    return taken;
}

/* The next byte, modulo `bound`. A spent input gives zeros. */
static inline int take_below(fuzz_bytes *input, int bound) {
    fuzz_bytes taken = take_bytes(input, 1);
    return taken.size > 0 ? *taken.data % bound : 0;
}

#define TAKE_ONE_OF(input, choices) (choices)[take_below(input, LR_COUNT(choices))]

#endif
