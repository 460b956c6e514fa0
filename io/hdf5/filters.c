#include "filters.h"

#include <string.h>

#ifdef LR_HAS_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

#include "file.h"

enum {
    FILTER_LZF = 32000,
    LONGEST_LITERAL = 32,
    CHECKSUM_BYTES = 4,
    MALFORMED = -1
};

/* LZF is a list of items. A first byte below 32 announces that many literals and one more. Any
 * other holds a length in its top three bits, continued in a second byte if they are all set, and
 * the top of a distance, whose rest follows. Without `target`, this only measures. */
static int64_t expand_lzf(const unsigned char *source, int64_t size, unsigned char *target,
                          int64_t capacity) {
    int64_t made = 0;
    for (int64_t next = 0; next < size;) {
        int control = source[next++];
        int64_t length = control < LONGEST_LITERAL ? control + 1 : (control >> 5) + 2;
        int64_t operands = control < LONGEST_LITERAL ? length : 1 + (control >> 5 == 7);
        if (operands > size - next)
            return MALFORMED;
        const unsigned char *operand = source + next;
        next += operands;
        int64_t distance = 0;
        if (control >= LONGEST_LITERAL) {
            length += operands == 2 ? operand[0] : 0;
            distance = ((control & 31) << 8 | operand[operands - 1]) + 1;
        }
        if (distance > made || length > capacity - made)
            return MALFORMED;
        if (target && distance == 0)
            memcpy(target + made, operand, (size_t)length);
        else if (target)
            for (int64_t byte = made; byte < made + length; byte++)
                target[byte] = target[byte - distance];
        made += length;
    }
    return made;
}

static int64_t store_as_literals(const unsigned char *source, int64_t size, unsigned char *target) {
    int64_t made = 0;
    for (int64_t next = 0; next < size; next += LONGEST_LITERAL) {
        int64_t length = lr_min(size - next, LONGEST_LITERAL);
        target[made++] = (unsigned char)(length - 1);
        memcpy(target + made, source + next, (size_t)length);
        made += length;
    }
    return made;
}

/* HDF5 encodes only when it copies strings, whose chunks hold addresses; literals will do. The
 * third parameter is a chunk's size, on which HDF5 relies. */
static size_t lzf_filter(unsigned flags, size_t parameter_count, const unsigned parameters[],
                         size_t bytes, size_t *capacity, void **buffer) {
    int64_t size = (int64_t)bytes;
    bool expands = flags & H5Z_FLAG_REVERSE;
    int64_t made = expands ? expand_lzf(*buffer, size, NULL, UINT32_MAX)
                           : size + lr_divide_up(size, LONGEST_LITERAL);
    if (made <= 0)
        return 0;
    size_t room = (size_t)lr_max(made, expands && parameter_count > 2 ? parameters[2] : 0);
    unsigned char *target = H5allocate_memory(room, true);
    if (!target)
        return 0;
    made = expands ? expand_lzf(*buffer, size, target, made)
                   : store_as_literals(*buffer, size, target);
    H5free_memory(*buffer);
    *buffer = target;
    *capacity = room;
    return (size_t)made;
}

void lr_register_lzf(void) {
    static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                     .id = FILTER_LZF,
                                     .encoder_present = 1,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .filter = lzf_filter};
    if (H5Zfilter_avail(FILTER_LZF) > 0)
        return;
    lr_h5_forgive(); /* a missing folder of plug-ins */
    H5Zregister(&lzf);
}

static int64_t inflate_chunk(const lr_workspace *space) {
#ifdef LR_HAS_LIBDEFLATE
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t made = 0;
    bool is_sound = inflater && libdeflate_zlib_decompress(
                                    inflater, space->bytes, (size_t)space->size, space->spare,
                                    (size_t)space->capacity, &made) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
#else
    uLongf made = (uLongf)space->capacity;
    bool is_sound = uncompress(space->spare, &made, space->bytes, (uLong)space->size) == Z_OK;
#endif
    return is_sound ? (int64_t)made : MALFORMED;
}

/* Inlined for each common width, so that the compiler can vectorize it. */
static inline void interleave(const unsigned char *restrict planes, int64_t count, int64_t width,
                              unsigned char *restrict values) {
    for (int64_t value = 0; value < count; value++)
        for (int64_t byte = 0; byte < width; byte++)
            values[value * width + byte] = planes[byte * count + value];
}

static int64_t unshuffle(const lr_workspace *space, int64_t width) {
    int64_t count = space->size / width;
    if (width == 4)
        interleave(space->bytes, count, 4, space->spare);
    else if (width == 8)
        interleave(space->bytes, count, 8, space->spare);
    else
        interleave(space->bytes, count, width, space->spare);
    memcpy(space->spare + count * width, space->bytes + count * width,
           (size_t)(space->size % width));
    return space->size;
}

/* Fletcher's two sums modulo 65535, of big-endian pairs of bytes, follow the data. */
static bool has_sound_checksum(const unsigned char *bytes, int64_t size) {
    const uint64_t modulus = 65535;
    const int64_t bytes_per_reduction = 1 << 20;
    uint64_t sum = 0;
    uint64_t sum_of_sums = 0;
    for (int64_t start = 0; start < size; start += bytes_per_reduction) {
        for (int64_t byte = start; byte < lr_min(start + bytes_per_reduction, size); byte += 2) {
            sum += (uint64_t)bytes[byte] << 8 | (byte + 1 < size ? bytes[byte + 1] : 0U);
            sum_of_sums += sum;
        }
        sum %= modulus;
        sum_of_sums %= modulus;
    }
    const unsigned char *stored = bytes + size;
    return (uint64_t)(stored[0] | stored[1] << 8) % modulus == sum &&
           (uint64_t)(stored[2] | stored[3] << 8) % modulus == sum_of_sums;
}

bool lr_knows_filter(int filter) {
    return filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE ||
           filter == H5Z_FILTER_FLETCHER32 || filter == FILTER_LZF;
}

static const char *undo_filter(int filter, int64_t value_bytes, lr_workspace *space) {
    if (filter == H5Z_FILTER_FLETCHER32) {
        space->size -= CHECKSUM_BYTES;
        bool is_sound = space->size >= 0 && has_sound_checksum(space->bytes, space->size);
        return is_sound ? NULL : "its checksum is wrong";
    }
    if (filter == H5Z_FILTER_SHUFFLE)
        space->size = unshuffle(space, value_bytes);
    else if (filter == H5Z_FILTER_DEFLATE)
        space->size = inflate_chunk(space);
    else
        space->size = expand_lzf(space->bytes, space->size, space->spare, space->capacity);
    unsigned char *result = space->spare;
    space->spare = space->bytes;
    space->bytes = result;
    return space->size == MALFORMED ? "its compressed data is corrupt" : NULL;
}

const char *lr_undo_filters(const lr_pipeline *pipeline, uint32_t skipped, lr_workspace *space) {
    const char *fault = NULL;
    for (int step = pipeline->count - 1; step >= 0 && !fault; step--)
        if (!(skipped >> step & 1))
            fault = undo_filter(pipeline->filters[step], pipeline->value_bytes, space);
    return fault;
}
