/* The file is cut into pieces of a fixed number of items. Each round prepares a few pieces for
 * every thread and then writes them in order, so the memory taken does not grow with the file. */
#include "document.h"

#include <string.h>

#include "gzip.h"
#include "output.h"

enum {
    PIECE_BYTES = 1 << 19,
    PIECES_PER_THREAD = 2
};

typedef struct piece {
    lr_bytes plain;
    lr_bytes packed;
    lr_checksum checksum;
} piece;

typedef struct document_writer {
    lr_task *task;
    const lr_document *document;
    bool compresses;
    int64_t piece_items;
    int64_t piece_count;
    int64_t round_size;
    int64_t round_start; /* the number of pieces[0] in the file */
    piece *pieces;
    lr_checksum checksum;
    lr_output output;
} document_writer;

static linrail_status allocate_pieces(document_writer *writer) {
    lr_task *task = writer->task;
    const lr_document *document = writer->document;
    writer->piece_items = PIECE_BYTES / document->item_capacity;
    writer->piece_count = lr_max(lr_divide_up(document->item_count, writer->piece_items), 1);
    writer->round_size =
        lr_min(writer->piece_count, (int64_t)PIECES_PER_THREAD * lr_threads(task->context));
    writer->pieces = LR_ZEROS(&task->pool, piece, writer->round_size);
    if (!writer->pieces)
        return LINRAIL_OUT_OF_MEMORY;
    int64_t capacity = document->header_size +
                       lr_min(writer->piece_items, document->item_count) * document->item_capacity;
    for (piece *next = writer->pieces; next < writer->pieces + writer->round_size; next++) {
        LR_TRY(lr_reserve_bytes(task, &next->plain, capacity));
        if (writer->compresses)
            LR_TRY(lr_reserve_bytes(task, &next->packed, lr_gzip_bound(capacity)));
    }
    return LINRAIL_OK;
}

static bool prepare_piece(void *data, lr_range *range) {
    const document_writer *writer = data;
    const lr_document *document = writer->document;
    piece *own = &writer->pieces[range->begin];
    int64_t begin = (writer->round_start + range->begin) * writer->piece_items;
    int64_t end = lr_min(begin + writer->piece_items, document->item_count);
    char *text = own->plain.data;
    if (begin == 0)
        text = mempcpy(text, document->header, (size_t)document->header_size);
    if (begin < end)
        text = document->format(document->data, begin, end, text);
    own->plain.size = text - own->plain.data;
    return !writer->compresses || lr_gzip_piece(writer->task->context, &own->plain, &own->packed,
                                                &own->checksum) == LINRAIL_OK;
}

static linrail_status write_round(document_writer *writer) {
    int64_t count = lr_min(writer->round_size, writer->piece_count - writer->round_start);
    double done = (double)(writer->round_start + count) / (double)writer->piece_count;
    LR_TRY(lr_run_ranges(writer->task, count, 1, done, prepare_piece, writer));
    for (const piece *next = writer->pieces; next < writer->pieces + count; next++) {
        const lr_bytes *bytes = writer->compresses ? &next->packed : &next->plain;
        LR_TRY(lr_write_output(&writer->output, bytes->data, bytes->size));
        writer->checksum = lr_join_checksums(writer->checksum, next->checksum);
    }
    return LINRAIL_OK;
}

static linrail_status write_pieces(document_writer *writer) {
    LR_TRY(lr_open_output(writer->task, &writer->output));
    int64_t frame_size = writer->compresses ? LR_GZIP_FRAME_BYTES : 0;
    LR_TRY(lr_write_output(&writer->output, lr_gzip_header, frame_size));
    for (; writer->round_start < writer->piece_count; writer->round_start += writer->round_size)
        LR_TRY(write_round(writer));
    char trailer[LR_GZIP_FRAME_BYTES];
    lr_gzip_trailer(writer->checksum, trailer);
    return lr_write_output(&writer->output, trailer, frame_size);
}

linrail_status lr_write_document(lr_task *task, const lr_document *document) {
    document_writer writer = {
        .task = task, .document = document, .compresses = lr_has_gzip_extension(task->path)};
    LR_TRY(allocate_pieces(&writer));
    return lr_close_output(&writer.output, write_pieces(&writer));
}
