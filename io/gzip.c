#include "gzip.h"

#include <zlib.h>

#include "watch.h"

enum {
    GZIP_WINDOW = MAX_WBITS + 16, /* zlib's way of asking for the gzip wrapper */
    RAW_WINDOW = -MAX_WBITS,      /* and for none */
    MEMORY_LEVEL = 8,
    BYTES_PER_STEP = 4 << 20,
    PLAUSIBLE_RATIO = 32
};

const char lr_gzip_header[LR_GZIP_FRAME_BYTES] = "\x1f\x8b\x08\0\0\0\0\0\0\x03";

static voidpf allocate_for_zlib(voidpf context, uInt count, uInt size) {
    return lr_allocate(context, count, size);
}

static void free_for_zlib(voidpf context, voidpf memory) {
    lr_free(context, memory);
}

static z_stream new_stream(linrail_context *context) {
    return (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = context};
}

/* A refused allocation has already left its own message, which stands. */
static linrail_status fail_to_start(linrail_context *context) {
    return LR_FAIL(context, LINRAIL_OUT_OF_MEMORY, "zlib %s could not start", zlibVersion());
}

/* The trailer's size, within reason: in a truncated file those four bytes are noise. */
static int64_t expected_size(const lr_bytes *packed) {
    int64_t size = 0;
    for (int64_t byte = packed->size - 1; byte >= lr_max(packed->size - 4, 0); byte--)
        size = size << 8 | (unsigned char)packed->data[byte];
    return size <= PLAUSIBLE_RATIO * packed->size ? lr_max(size, packed->size) : packed->size;
}

/* Tape tools pad a file with zeros. */
static bool only_zeros_follow(const lr_bytes *bytes, int64_t offset) {
    while (offset < bytes->size && bytes->data[offset] == 0)
        offset++;
    return offset == bytes->size;
}

static linrail_status inflate_member(lr_task *task, z_stream *stream, const lr_bytes *packed,
                                     int64_t *offset, lr_bytes *plain, lr_watch *watch) {
    for (;;) {
        LR_TRY(lr_task_poll(task));
        LR_TRY(lr_grow_bytes(task, plain));
        stream->next_in = (Bytef *)packed->data + *offset;
        stream->avail_in = (uInt)lr_min(packed->size - *offset, BYTES_PER_STEP);
        stream->next_out = (Bytef *)plain->data + plain->size;
        stream->avail_out = (uInt)lr_min(plain->capacity - plain->size, BYTES_PER_STEP);
        int result = inflate(stream, Z_NO_FLUSH);
        *offset = (const char *)stream->next_in - packed->data;
        plain->size = (char *)stream->next_out - plain->data;
        LR_TRY(lr_watch_stream(task, watch, plain));
        if (result == Z_STREAM_END)
            return LINRAIL_OK;
        if (result == Z_MEM_ERROR)
            return LINRAIL_OUT_OF_MEMORY;
        if (result == Z_BUF_ERROR)
            return LR_REFUSE(task, LR_NO_LINE,
                             "the gzip stream is truncated after %" PRId64
                             " bytes; copy or download the file again",
                             packed->size);
        if (result != Z_OK)
            return LR_REFUSE(task, LR_NO_LINE,
                             "the gzip stream is corrupt near byte %" PRId64 ": %s", *offset,
                             stream->msg ? stream->msg : "unknown cause");
    }
}

static linrail_status inflate_members(lr_task *task, z_stream *stream, const lr_bytes *packed,
                                      lr_bytes *plain) {
    LR_TRY(lr_reserve_bytes(task, plain, expected_size(packed) + 1));
    int64_t offset = 0;
    lr_watch watch = {0};
    while (lr_bytes_match(packed, offset, LR_GZIP_MAGIC)) {
        inflateReset(stream);
        LR_TRY(inflate_member(task, stream, packed, &offset, plain, &watch));
    }
    if (only_zeros_follow(packed, offset))
        return LINRAIL_OK;
    return LR_REFUSE(task, LR_NO_LINE, "other data follows the gzip stream, from byte %" PRId64,
                     offset);
}

linrail_status lr_unpack_gzip(lr_task *task, lr_bytes *bytes) {
    if (!lr_bytes_match(bytes, 0, LR_GZIP_MAGIC))
        return LINRAIL_OK;
    z_stream stream = new_stream(task->context);
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return fail_to_start(task->context);
    lr_bytes plain = {0};
    linrail_status status = inflate_members(task, &stream, bytes, &plain);
    inflateEnd(&stream);
    lr_replace_bytes(task, bytes, plain);
    return status;
}

int64_t lr_gzip_bound(int64_t size) {
    const int64_t flush_bytes = 16;
    return (int64_t)compressBound((uLong)size) + flush_bytes;
}

linrail_status lr_gzip_piece(linrail_context *context, const lr_bytes *plain, lr_bytes *packed,
                             lr_checksum *checksum) {
    z_stream stream = new_stream(context);
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, RAW_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fail_to_start(context);
    stream.next_in = (Bytef *)plain->data;
    stream.avail_in = (uInt)plain->size;
    stream.next_out = (Bytef *)packed->data;
    stream.avail_out = (uInt)packed->capacity;
    deflate(&stream, Z_SYNC_FLUSH); /* ends on a byte boundary, where the next piece can start */
    packed->size = (int64_t)stream.total_out;
    deflateEnd(&stream);
    checksum->crc = (uint32_t)crc32(0, (const Bytef *)plain->data, (uInt)plain->size);
    checksum->size = plain->size;
    return LINRAIL_OK;
}

lr_checksum lr_join_checksums(lr_checksum first, lr_checksum second) {
    return (lr_checksum){(uint32_t)crc32_combine(first.crc, second.crc, second.size),
                         first.size + second.size};
}

void lr_gzip_trailer(lr_checksum checksum, char trailer[LR_GZIP_FRAME_BYTES]) {
    trailer[0] = 3; /* with the next byte, an empty final block */
    trailer[1] = 0;
    uint64_t fields = checksum.crc | (uint64_t)checksum.size << 32;
    for (int byte = 2; byte < LR_GZIP_FRAME_BYTES; byte++, fields >>= 8)
        trailer[byte] = (char)(fields & 0xff);
}
