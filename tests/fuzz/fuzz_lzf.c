/* LZF, alone and among the other filters of a chunk, against plain decoders. The input is the
 * pipeline, the buffers' capacity, and then the stored chunk. */
#include <zlib.h>

#include "hdf5/filters.h"
#include "target.h"

enum {
    DEFLATE = 1,
    SHUFFLE = 2,
    FLETCHER32 = 3,
    LZF = 32000,
    LARGEST_CHUNK = 1 << 14
};

typedef struct chunk {
    uint8_t bytes[2 * LARGEST_CHUNK];
    size_t size;
} chunk;

static bool expand_item(fuzz_bytes *packed, chunk *plain) {
    int first = take_below(packed, 256);
    if (first < 32) {
        fuzz_bytes literals = take_bytes(packed, (size_t)first + 1);
        memcpy(plain->bytes + plain->size, literals.data, literals.size);
        plain->size += literals.size;
        return literals.size == (size_t)first + 1;
    }
    int length = first / 32 + 2;
    if (length == 9)
        length += take_below(packed, 256);
    if (packed->size == 0)
        return false;
    size_t distance = (size_t)(first % 32) * 256 + (size_t)take_below(packed, 256) + 1;
    if (distance > plain->size)
        return false;
    for (; length > 0; length--, plain->size++)
        plain->bytes[plain->size] = plain->bytes[plain->size - distance];
    return true;
}

static bool expand(const chunk *stored, size_t capacity, chunk *plain) {
    plain->size = 0;
    for (fuzz_bytes packed = {stored->bytes, stored->size}; packed.size > 0;)
        if (!expand_item(&packed, plain) || plain->size > capacity)
            return false;
    return true;
}

static void unshuffle(const chunk *stored, size_t width, chunk *plain) {
    size_t count = stored->size / width;
    plain->size = stored->size;
    for (size_t byte = 0; byte < stored->size; byte++)
        plain->bytes[byte < count * width ? byte % count * width + byte / count : byte] =
            stored->bytes[byte];
}

static bool strip_checksum(const chunk *stored, chunk *plain) {
    if (stored->size < 4)
        return false;
    plain->size = stored->size - 4;
    memcpy(plain->bytes, stored->bytes, plain->size);
    int low = 0;
    int high = 0;
    for (fuzz_bytes rest = {plain->bytes, plain->size}; rest.size > 0;) {
        low += 256 * take_below(&rest, 256);
        low = (low + take_below(&rest, 256)) % 65535;
        high = (high + low) % 65535;
    }
    const uint8_t *sums = stored->bytes + plain->size;
    return (sums[0] + 256 * sums[1]) % 65535 == low && (sums[2] + 256 * sums[3]) % 65535 == high;
}

static bool undo(int filter, size_t width, size_t capacity, chunk *data) {
    static chunk stored;
    stored.size = data->size;
    memcpy(stored.bytes, data->bytes, data->size);
    if (filter == LZF)
        return expand(&stored, capacity, data);
    if (filter == FLETCHER32)
        return strip_checksum(&stored, data);
    if (filter == SHUFFLE) {
        unshuffle(&stored, width, data);
        return true;
    }
    uLongf size = capacity;
    bool is_sound = uncompress(data->bytes, &size, stored.bytes, stored.size) == Z_OK;
    data->size = size;
    return is_sound;
}

static void compare(const lr_pipeline *pipeline, uint32_t skipped, lr_workspace *space) {
    static chunk expected;
    expected.size = (size_t)space->size;
    memcpy(expected.bytes, space->bytes, expected.size);
    bool is_sound = true;
    bool has_inflated = false;
    for (int step = pipeline->count - 1; step >= 0 && is_sound; step--) {
        if (skipped >> step & 1)
            continue;
        has_inflated |= pipeline->filters[step] == DEFLATE;
        is_sound = undo(pipeline->filters[step], (size_t)pipeline->value_bytes,
                        (size_t)space->capacity, &expected);
    }
    const char *fault = lr_undo_filters(pipeline, skipped, space);
    REQUIRE(fault ? *fault : space->size >= 0 && space->size <= space->capacity);
    /* zlib and libdeflate differ on which malformed streams they forgive. */
    REQUIRE(has_inflated || is_sound == !fault);
    if (fault || !is_sound)
        return;
    REQUIRE((size_t)space->size == expected.size);
    REQUIRE(memcmp(space->bytes, expected.bytes, expected.size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int filters[] = {LZF, SHUFFLE, FLETCHER32, DEFLATE};
    fuzz_bytes input = {data, size};
    lr_pipeline pipeline = {.count = 1 + take_below(&input, LR_MOST_FILTERS)};
    for (int step = 0; step < pipeline.count; step++)
        pipeline.filters[step] = TAKE_ONE_OF(&input, filters);
    pipeline.value_bytes = 1 + take_below(&input, 8);
    uint32_t skipped = (uint32_t)take_below(&input, 1 << LR_MOST_FILTERS);
    int64_t capacity = (int64_t)256 * take_below(&input, LARGEST_CHUNK / 256);
    capacity += 1 + take_below(&input, 256);
    fuzz_bytes stored = take_bytes(&input, (size_t)capacity);
    lr_workspace space = {malloc((size_t)capacity), malloc((size_t)capacity), (int64_t)stored.size,
                          capacity};
    REQUIRE(space.bytes && space.spare);
    memcpy(space.bytes, stored.data, stored.size);
    compare(&pipeline, skipped, &space);
    free(space.bytes);
    free(space.spare);
    return 0;
}
