/* The mock's memory, and the host memory that it has pinned. Both start as garbage. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "mock.h"

enum {
    ALIGNMENT = 256,
    RING_BYTES = 16 << 20 /* spoiling the rings would take longer than most tests */
};

typedef struct allocation {
    struct allocation *next;
    char *start;
    size_t bytes;
    bool is_pinned;
} allocation;

static allocation *allocations;
static _Atomic int64_t used_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool grants_request(void) {
    mock_controls *controls = &linrail_mock_controls;
    bool is_refused = ++controls->requests == controls->faults.refused_request;
    if (is_refused && controls->faults.is_sticky)
        controls->is_lost = true;
    return !is_refused && !controls->is_lost;
}

static void remember(void *start, size_t bytes, bool is_pinned) {
    allocation *made = mock_allocate(1, sizeof *made);
    pthread_mutex_lock(&lock);
    *made = (allocation){allocations, start, bytes, is_pinned};
    allocations = made;
    pthread_mutex_unlock(&lock);
    used_bytes += is_pinned ? 0 : (int64_t)bytes;
    linrail_mock_controls.holdings++;
}

static void forget(lr_device *device, void *memory) {
    (void)device;
    pthread_mutex_lock(&lock);
    allocation **link = &allocations;
    while (*link && (*link)->start != memory)
        link = &(*link)->next;
    allocation *found = *link;
    if (!found)
        abort();
    *link = found->next;
    pthread_mutex_unlock(&lock);
    used_bytes -= found->is_pinned ? 0 : (int64_t)found->bytes;
    linrail_mock_controls.holdings--;
    free(found);
}

static void *take(size_t bytes, bool is_pinned) {
    void *start = NULL;
    if (!grants_request() || posix_memalign(&start, ALIGNMENT, bytes) != 0)
        return NULL;
    remember(start, bytes, is_pinned);
    return is_pinned && bytes >= RING_BYTES ? start : memset(start, GARBAGE, bytes);
}

static int64_t free_bytes(lr_device *device) {
    (void)device;
    return linrail_mock_controls.is_lost ? 0 : MOCK_MEMORY_BYTES - used_bytes;
}

static void *allocate(lr_device *device, size_t bytes) {
    (void)device;
    return (int64_t)bytes > MOCK_MEMORY_BYTES - used_bytes ? NULL : take(bytes, false);
}

static void *allocate_pinned(lr_device *device, size_t bytes) {
    (void)device;
    return take(bytes, true);
}

static bool pin(lr_device *device, void *memory, size_t bytes) {
    (void)device;
    if (!grants_request())
        return false;
    remember(memset(memory, GARBAGE, bytes), bytes, true);
    return true;
}

/* Like CUDA's, this waits for the device. */
static void release(lr_device *device, void *memory) {
    make_late_copies(device);
    forget(device, memory);
    free(memory);
}

static bool lies_in(const void *memory, bool is_pinned) {
    bool is_found = false;
    pthread_mutex_lock(&lock);
    for (const allocation *own = allocations; own && !is_found; own = own->next)
        is_found =
            own->is_pinned == is_pinned && (uintptr_t)memory - (uintptr_t)own->start < own->bytes;
    pthread_mutex_unlock(&lock);
    return is_found;
}

bool lies_on_device(const void *memory) {
    return lies_in(memory, false);
}

static lr_residence locate(lr_device *device, const void *memory) {
    (void)device;
    return !linrail_mock_controls.is_lost && lies_on_device(memory) ? LR_ON_DEVICE : LR_ON_HOST;
}

static bool is_pinned(lr_device *device, const void *memory) {
    (void)device;
    return lies_in(memory, true);
}

void offer_memory(lr_device_services *services) {
    services->free_bytes = free_bytes;
    services->allocate = allocate;
    services->release = release;
    services->allocate_pinned = allocate_pinned;
    services->release_pinned = release;
    services->borrow = allocate;
    services->give_back = release;
    services->locate = locate;
    services->is_pinned = is_pinned;
    services->pin = pin;
    services->unpin = forget;
}
