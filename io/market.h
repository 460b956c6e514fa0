/* Matrix Market files. */
#ifndef LR_IO_MARKET_H
#define LR_IO_MARKET_H

#include "triplets.h"

typedef enum lr_market_field {
    LR_FIELD_REAL,
    LR_FIELD_INTEGER,
    LR_FIELD_COMPLEX,
    LR_FIELD_PATTERN
} lr_market_field;

typedef enum lr_market_symmetry {
    LR_MARKET_GENERAL = LINRAIL_GENERAL,
    LR_MARKET_SYMMETRIC = LINRAIL_SYMMETRIC,
    LR_MARKET_HERMITIAN = LINRAIL_HERMITIAN,
    LR_MARKET_SKEW
} lr_market_symmetry;

typedef struct lr_market_header {
    bool is_array;
    lr_market_field field;
    lr_market_symmetry symmetry;
    int index_count; /* on each entry's line */
    int64_t rows;
    int64_t columns;
    int64_t entries;
    int64_t size_line;
} lr_market_header;

/* Whether a line is neither blank nor a comment. */
bool lr_is_market_record(const char *line);

/* Advances `text` to the banner, if one stands before the first record. */
bool lr_seek_banner(lr_text *text);

/* Reads from the banner through the size line, and advances `text` past them. */
linrail_status lr_read_market_header(lr_task *task, lr_text *text, lr_market_header *header);

static inline bool lr_adds_mirror_images(const lr_task *task, lr_market_symmetry symmetry) {
    return symmetry == LR_MARKET_SKEW || (task->unfolds && symmetry != LR_MARKET_GENERAL);
}

/* Adds the entries' mirror images, for which the arrays must have room, or else moves those of a
 * symmetric or Hermitian file to the lower triangle. */
linrail_status lr_apply_symmetry(lr_task *task, lr_market_symmetry symmetry, lr_triplets *triplets);

/* `text` starts at the banner. */
linrail_status lr_read_market(lr_task *task, lr_text text, lr_contents *contents);

const char *lr_market_symmetry_name(lr_market_symmetry symmetry);

#endif
