/* Messages between the ranks of an engine: of any length, counted, and from either kind of memory.
 */
#ifndef LR_DISTRIBUTED_MAIL_H
#define LR_DISTRIBUTED_MAIL_H

#include "backend/devices.h"
#include "distributed/team.h"

/* Messages with one tag between two ranks are sent and received in one order. */
typedef enum lr_tag {
    LR_RELAY_TAG = 100,
    LR_COLUMNS_TAG,
    LR_PIVOTS_TAG,
    LR_VECTOR_TAG,
    LR_ALARM_TAG
} lr_tag;

void lr_post_send(lr_team *team, const void *from, int64_t bytes, int peer, lr_tag tag,
                  MPI_Request *request);

/* MPI slows down with every message that waits, at either end. A crowd of them therefore goes
 * LR_WINDOW at a time, by sends that complete only once their receiver has asked for them. */
enum {
    LR_WINDOW = 256
};

void lr_post_paced_send(lr_team *team, const void *from, int64_t bytes, int peer, lr_tag tag,
                        MPI_Request *request);

void lr_post_receive(lr_team *team, void *to, int64_t bytes, int peer, lr_tag tag,
                     MPI_Request *request);
void lr_broadcast(lr_team *team, int root, void *memory, int64_t bytes);

bool lr_has_completed(MPI_Request *request);

/* Never sleeps, since a long message may move only while both of its ranks are within MPI. */
void lr_complete(MPI_Request *request);

/* For a loop that waits: now and then it lets another process have the core. */
void lr_idle(int64_t *spins);

/* Whether this rank's MPI can read and write a GPU's memory, and is allowed to. */
bool lr_mpi_reaches_gpu(void);

/* A device's memory that messages leave from and arrive in. Where MPI cannot reach it, they pass
 * through the same place in a mirror on the host. */
typedef struct lr_zone {
    lr_device *device;
    char *memory;
    char *mirror; /* or NULL */
} lr_zone;

/* What to give MPI to send the zone's bytes at `from`, once the device has written them. */
const void *lr_zone_source(const lr_zone *zone, const void *from, int64_t bytes);

/* What to give MPI to receive at `to`; and what must follow the message's arrival. */
void *lr_zone_target(const lr_zone *zone, void *to);
void lr_zone_accept(const lr_zone *zone, void *to, int64_t bytes);

enum {
    LR_RELAY_BYTES = 1 << 19
};

/* Many runs of memory from one rank to another, in messages of bounded size. Both ranks pass runs
 * of the same lengths, so that one routine serves the two. */
typedef struct lr_relay {
    lr_team *team;
    char *buffers; /* two, of LR_RELAY_BYTES */
    MPI_Request sends[2];
    int buffer; /* in use */
    int peer;
    bool is_writing;
    int64_t used;
} lr_relay;

void lr_relay_open(lr_relay *relay, int writer, int reader);
void lr_relay_pass(lr_relay *relay, lr_device *device, void *memory, int64_t bytes);
void lr_relay_close(lr_relay *relay);

/* Completes what was written, which must come before a long time away from MPI. */
void lr_relay_drain(lr_relay *relay);

#endif
