/* Writing a header and a long list of items, which are formatted and compressed on all threads. */
#ifndef LR_IO_DOCUMENT_H
#define LR_IO_DOCUMENT_H

#include "task.h"

enum {
    LR_HEADER_CAPACITY = 256
};

typedef struct lr_document {
    char header[LR_HEADER_CAPACITY];
    int header_size;
    int64_t item_count;
    int64_t item_capacity; /* the most bytes that one item takes */
    /* Writes items [begin, end) at `text`, and returns the end of what it wrote. */
    char *(*format)(const void *data, int64_t begin, int64_t end, char *text);
    const void *data;
} lr_document;

/* Writes the task's file, as gzip if its name ends in .gz. The bytes are the same at any thread
 * count. */
linrail_status lr_write_document(lr_task *task, const lr_document *document);

#endif
