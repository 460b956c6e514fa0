/* The names of cells and features, packed into large blocks. */
#ifndef LR_IO_NAMES_H
#define LR_IO_NAMES_H

#include "base/memory.h"

/* Starts as `{.pool.context = context}`, and ends with its pool. */
typedef struct lr_name_store {
    lr_pool pool;
    char *next;
    size_t room;
} lr_name_store;

/* A copy in valid UTF-8, or NULL if memory ran out. Bytes that are not UTF-8 count as Latin-1. */
const char *lr_keep_name(lr_name_store *store, const char *text, size_t length);

/* An array for so many names, or NULL. */
const char **lr_new_names(lr_name_store *store, int64_t count);

/* STEM_1, STEM_2 and so on, for a short stem. NULL after a failure or a cancellation. */
const char **lr_number_names(lr_name_store *store, const char *stem, int64_t count);

#endif
