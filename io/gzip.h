/* gzip, through zlib. */
#ifndef LR_IO_GZIP_H
#define LR_IO_GZIP_H

#include "input.h"

#define LR_GZIP_MAGIC "\x1f\x8b"

/* Replaces gzip data, of one member or several, by what it holds. Leaves other bytes alone. */
linrail_status lr_unpack_gzip(lr_task *task, lr_bytes *bytes);

/* A gzip file is written as a header, pieces that are compressed independently, and a trailer. */
enum {
    LR_GZIP_FRAME_BYTES = 10
};

extern const char lr_gzip_header[LR_GZIP_FRAME_BYTES];

/* Of the bytes before compression. */
typedef struct lr_checksum {
    uint32_t crc;
    int64_t size;
} lr_checksum;

/* The most that a piece of `size` bytes can take when compressed. */
int64_t lr_gzip_bound(int64_t size);

/* Safe from any thread. */
linrail_status lr_gzip_piece(linrail_context *context, const lr_bytes *plain, lr_bytes *packed,
                             lr_checksum *checksum);

lr_checksum lr_join_checksums(lr_checksum first, lr_checksum second);

void lr_gzip_trailer(lr_checksum checksum, char trailer[LR_GZIP_FRAME_BYTES]);

#endif
