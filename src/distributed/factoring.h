/* One rank's part in a running factorization.
 *
 * A rank that fails or is cancelled raises an alarm. From then on it computes nothing, nor do those
 * that notice, but all send and receive as ever, so that no message is left behind. */
#ifndef LR_DISTRIBUTED_FACTORING_H
#define LR_DISTRIBUTED_FACTORING_H

#include "distributed/share.h"

typedef struct lr_factoring {
    lr_share *share;
    lr_pace pace;
    bool is_halted;
    bool has_raised_alarm;
    bool has_seen_stall;  /* of a message that had begun to arrive */
    int64_t posted_sends; /* among the share's, of which the first `done_sends` have completed */
    int64_t done_sends;
} lr_factoring;

/* factoring.c */

/* Notes work that was just started, if any, and raises an alarm or notices one. */
void lr_keep_watch(lr_factoring *work, double flops);
void lr_complete_watching(lr_factoring *work, MPI_Request *request);

/* Sends from memory that MPI can read, and that stays as it is until the sends are done. */
void lr_send_ahead(lr_factoring *work, const void *from, int64_t bytes, int peer, lr_tag tag);
void lr_send_paced(lr_factoring *work, const void *from, int64_t bytes, int peer, lr_tag tag);
bool lr_sends_are_done(lr_factoring *work);
void lr_complete_sends(lr_factoring *work);

/* Collective. Waits for all ranks, and takes delivery of their alarms. */
void lr_end_watch(lr_factoring *work);

/* top_assembly.c and top_elimination.c, which make a level's bands in this order. */

void lr_assemble_level(lr_factoring *work, int32_t level);
void lr_eliminate_level(lr_factoring *work, int32_t level);

#endif
