/* The stream of a caller's rows. Its slabs are cut by the data alone, not by the caller's chunks.
 */
#ifndef LR_SLAB_READER_H
#define LR_SLAB_READER_H

#include "slab/input.h"
#include "slab/stream.h"

enum {
    LR_SLAB_ROWS = 1 << 16,
    LR_SLAB_ENTRIES = 1 << 22 /* unless its first row has more */
};

/* Starts as zeros, with its input opened. Words and names may be set then. */
typedef struct lr_reader {
    lr_input input;
    const char *row_word; /* default: "row" */
    const char *column_word;
    const char *const *row_names; /* optional, as is the next */
    const char *const *column_names;
    bool refuses_huge; /* a largest magnitude whose square has no room above, */
    bool refuses_tiny; /* or below */

    lr_stream stream;
    lr_store store;
    int64_t *facts;               /* on the device */
    int64_t found[LR_SLAB_FACTS]; /* by the latest pass */
} lr_reader;

/* A pass fails at its end for a bad index or a value that is not finite; its visits saw zeros. */
linrail_status lr_reader_start(lr_reader *reader, lr_device *device, int64_t budget);

/* Closes the input too. */
void lr_reader_close(lr_reader *reader);

/* The magnitude that a fact marks. */
double lr_found_magnitude(const lr_reader *reader, int fact);

typedef struct lr_place_words {
    char text[320];
} lr_place_words;

/* Such as "cell 3 (AAACGT-1)", and the same with its gene for an lr_place_mark. */
lr_place_words lr_row_text(const lr_reader *reader, int64_t row);
lr_place_words lr_column_text(const lr_reader *reader, int64_t column);
lr_place_words lr_place_text(const lr_reader *reader, int64_t mark);

/* Emits the input's slabs, tidied. */
linrail_status lr_cut_slabs(lr_reader *reader);

#endif
