/* A whole stream as one slab. */
#ifndef LR_SLAB_GATHER_H
#define LR_SLAB_GATHER_H

#include "slab/stream.h"

/* Only to learn what a stream knows after a pass. */
linrail_status lr_stream_measure(lr_stream *stream, const char *stage);

/* The arrays come from `store`. To be gathered as sparse, the stream must have had a pass. */
linrail_status lr_gather_stream(lr_stream *stream, const char *stage, bool is_dense,
                                lr_store *store, lr_slab *whole);

#endif
