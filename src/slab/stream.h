/* A matrix as a sequence of tidy slabs on a device, in as many passes as a job needs. The slabs of
 * the first pass are kept if they all fit; otherwise every pass makes them again. */
#ifndef LR_SLAB_STREAM_H
#define LR_SLAB_STREAM_H

#include "backend/slab_programs.h"
#include "backend/store.h"

typedef linrail_status lr_slab_visitor(void *data, const lr_slab *slab);

/* A slab with its arrays. */
typedef struct lr_owned_slab {
    lr_slab slab;
    lr_store store;
    int64_t bytes;
} lr_owned_slab;

typedef struct lr_stream lr_stream;

/* Set the fields down to `budget`. */
struct lr_stream {
    lr_device *device;
    int64_t rows;
    int64_t columns;
    linrail_status (*produce)(lr_stream *stream); /* emits all slabs, in order */
    void *origin;
    int64_t budget; /* bytes that may be kept */

    bool is_kept; /* these three are known after a pass */
    bool has_dense_slabs;
    int64_t entries;

    struct lr_kept_slab *kept;
    struct lr_kept_slab **kept_end;
    int64_t kept_bytes;
    lr_slab_visitor *edit;
    void *edit_data;
    lr_slab_visitor *visit;
    void *visit_data;
    const char *stage;
};

#define LR_MOST_KEPT_ON_HOST (INT64_C(2) << 30)

/* Half of what the device has beyond `reserved` bytes. The host, which has other work and makes
 * slabs cheaply, keeps at most `host_limit`. */
int64_t lr_stream_budget(lr_device *device, int64_t reserved, int64_t host_limit);

/* One pass, as progress of `stage`. A slab lasts until its visit's queued work is done. */
linrail_status lr_stream_pass(lr_stream *stream, const char *stage, lr_slab_visitor *visit,
                              void *data);

/* Changes every slab's values in place, now or whenever it is made. At most once for a stream. */
linrail_status lr_stream_edit(lr_stream *stream, lr_slab_visitor *edit, void *data);

/* For producers. The stream takes the slab's arrays, even if it fails. */
linrail_status lr_stream_emit(lr_stream *stream, lr_owned_slab *owned);

/* Releases the kept slabs, and keeps none from now on. */
void lr_stream_release(lr_stream *stream);

/* Rows [first, first + rows) of a slab. A sparse part shares the whole's arrays of entries. */
lr_slab lr_slab_part(const lr_slab *slab, int64_t first, int64_t rows);

#endif
