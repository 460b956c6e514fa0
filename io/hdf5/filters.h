/* The filters of HDF5's chunks, undone without HDF5, so on any thread. */
#ifndef LR_HDF5_FILTERS_H
#define LR_HDF5_FILTERS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LR_MOST_FILTERS = 4
};

typedef struct lr_pipeline {
    int count;
    int filters[LR_MOST_FILTERS]; /* HDF5's numbers, in the order of writing */
    int64_t value_bytes;
} lr_pipeline;

/* One thread's two buffers, of `capacity` bytes each. The chunk is in the first. */
typedef struct lr_workspace {
    unsigned char *bytes;
    unsigned char *spare;
    int64_t size;
    int64_t capacity;
} lr_workspace;

/* For chunks of so many bytes, which compression can expand a little. */
static inline int64_t lr_workspace_capacity(int64_t chunk_bytes) {
    return (chunk_bytes + chunk_bytes / 16 + 256 + 63) / 64 * 64;
}

bool lr_knows_filter(int filter);

/* Undoes the filters whose bits in `skipped` are clear. Gives NULL, or what is wrong. */
const char *lr_undo_filters(const lr_pipeline *pipeline, uint32_t skipped, lr_workspace *space);

/* Teaches HDF5 the LZF filter, unless the process has one. */
void lr_register_lzf(void);

#endif
