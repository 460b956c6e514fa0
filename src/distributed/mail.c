#include "distributed/mail.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include "backend/staging.h"
#include "base/integers.h"

enum {
    SPINS_PER_YIELD = 32,
    BLOCK_BYTES = 1 << 20
};

typedef struct payload {
    MPI_Datatype type;
    int count;
} payload;

/* More bytes than an int counts are one item, made of whole blocks and a remainder. */
static payload describe(int64_t bytes) {
    if (bytes <= INT_MAX)
        return (payload){MPI_BYTE, (int)bytes};
    int counts[] = {(int)(bytes / BLOCK_BYTES), (int)(bytes % BLOCK_BYTES)};
    MPI_Aint offsets[] = {0, bytes - counts[1]};
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    payload whole = {MPI_DATATYPE_NULL, 1};
    MPI_Type_contiguous(BLOCK_BYTES, MPI_BYTE, &types[0]);
    MPI_Type_create_struct(2, counts, offsets, types, &whole.type);
    MPI_Type_commit(&whole.type);
    MPI_Type_free(&types[0]);
    return whole;
}

static void forget(payload *load) {
    if (load->type != MPI_BYTE)
        MPI_Type_free(&load->type);
}

void lr_post_send(lr_team *team, const void *from, int64_t bytes, int peer, lr_tag tag,
                  MPI_Request *request) {
    payload load = describe(bytes);
    MPI_Isend(from, load.count, load.type, peer, (int)tag, team->communicator, request);
    forget(&load);
    team->bytes_sent += bytes;
}

void lr_post_paced_send(lr_team *team, const void *from, int64_t bytes, int peer, lr_tag tag,
                        MPI_Request *request) {
    payload load = describe(bytes);
    MPI_Issend(from, load.count, load.type, peer, (int)tag, team->communicator, request);
    forget(&load);
    team->bytes_sent += bytes;
}

void lr_post_receive(lr_team *team, void *to, int64_t bytes, int peer, lr_tag tag,
                     MPI_Request *request) {
    payload load = describe(bytes);
    MPI_Irecv(to, load.count, load.type, peer, (int)tag, team->communicator, request);
    forget(&load);
}

void lr_broadcast(lr_team *team, int root, void *memory, int64_t bytes) {
    payload load = describe(bytes);
    MPI_Bcast(memory, load.count, load.type, root, team->communicator);
    forget(&load);
    if (team->rank == root)
        team->bytes_sent += bytes * (team->size - 1);
}

bool lr_has_completed(MPI_Request *request) {
    int has_completed = 0;
    MPI_Test(request, &has_completed, MPI_STATUS_IGNORE);
    return has_completed;
}

void lr_idle(int64_t *spins) {
    if (++*spins % SPINS_PER_YIELD == 0)
        sched_yield();
}

void lr_complete(MPI_Request *request) {
    for (int64_t spins = 0; !lr_has_completed(request);)
        lr_idle(&spins);
}

bool lr_mpi_reaches_gpu(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
    const char *setting = getenv("LINRAIL_MPI_CUDA_AWARE");
    return !(setting && strcmp(setting, "0") == 0) && MPIX_Query_cuda_support();
#else
    return false;
#endif
}

static char *mirror_of(const lr_zone *zone, const void *place) {
    return zone->mirror + ((const char *)place - zone->memory);
}

/* A failure of the device stays in its context, where the next agreement finds it. */
static void settle(const lr_zone *zone) {
    if (!zone->device->is_host)
        lr_synchronize(zone->device);
}

const void *lr_zone_source(const lr_zone *zone, const void *from, int64_t bytes) {
    if (!zone->mirror) {
        settle(zone);
        return from;
    }
    lr_copy(lr_cpu(zone->device->context), mirror_of(zone, from), zone->device, from, bytes);
    return mirror_of(zone, from);
}

void *lr_zone_target(const lr_zone *zone, void *to) {
    if (zone->mirror)
        return mirror_of(zone, to);
    settle(zone);
    return to;
}

void lr_zone_accept(const lr_zone *zone, void *to, int64_t bytes) {
    if (zone->mirror)
        lr_copy(zone->device, to, lr_cpu(zone->device->context), mirror_of(zone, to), bytes);
}

static char *buffer_of(const lr_relay *relay) {
    return relay->buffers + (int64_t)relay->buffer * LR_RELAY_BYTES;
}

/* Sends the buffer and takes the other, or receives the next message. */
static void turn_over(lr_relay *relay) {
    MPI_Request receipt = MPI_REQUEST_NULL;
    if (relay->is_writing) {
        lr_post_send(relay->team, buffer_of(relay), relay->used, relay->peer, LR_RELAY_TAG,
                     &relay->sends[relay->buffer]);
        relay->buffer = 1 - relay->buffer;
        lr_complete(&relay->sends[relay->buffer]);
    } else {
        lr_post_receive(relay->team, buffer_of(relay), LR_RELAY_BYTES, relay->peer, LR_RELAY_TAG,
                        &receipt);
        lr_complete(&receipt);
    }
    relay->used = 0;
}

void lr_relay_open(lr_relay *relay, int writer, int reader) {
    relay->is_writing = relay->team->rank == writer;
    relay->peer = relay->is_writing ? reader : writer;
    relay->used = relay->is_writing ? 0 : LR_RELAY_BYTES;
}

static void exchange(const lr_relay *relay, lr_device *device, char *run, int64_t bytes) {
    char *buffer = buffer_of(relay) + relay->used;
    lr_device *host = lr_cpu(device->context);
    if (device->is_host)
        memcpy(relay->is_writing ? buffer : run, relay->is_writing ? run : buffer, (size_t)bytes);
    else if (relay->is_writing)
        lr_copy(host, buffer, device, run, bytes);
    else
        lr_copy(device, run, host, buffer, bytes);
}

void lr_relay_pass(lr_relay *relay, lr_device *device, void *memory, int64_t bytes) {
    for (int64_t passed = 0; passed < bytes;) {
        if (relay->used == LR_RELAY_BYTES)
            turn_over(relay);
        int64_t length = lr_min(bytes - passed, LR_RELAY_BYTES - relay->used);
        exchange(relay, device, (char *)memory + passed, length);
        relay->used += length;
        passed += length;
    }
}

void lr_relay_close(lr_relay *relay) {
    if (relay->is_writing && relay->used > 0)
        turn_over(relay);
}

void lr_relay_drain(lr_relay *relay) {
    for (size_t buffer = 0; buffer < LR_COUNT(relay->sends); buffer++)
        lr_complete(&relay->sends[buffer]);
}
