/* Stands in for the CUDA plug-in, so that the core's traffic with a GPU is tested without one. It
 * has memory of its own and the CPU's kernels. It does everything at once, but for the copies on
 * the down lane, which it puts off until something waits for them. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/devices.h"
#include "backend/direct_kernels.h"

enum {
    ALIGNMENT = 256,
    MOST_LATE_COPIES = 256,
    UNWRITTEN = 0xff /* a NaN of every type */
};

typedef struct allocation {
    struct allocation *next;
    char *start;
    size_t bytes;
    bool is_pinned;
} allocation;

static allocation *allocations;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool remember(void *start, size_t bytes, bool is_pinned) {
    allocation *made = malloc(sizeof *made);
    if (!made)
        return false;
    pthread_mutex_lock(&lock);
    *made = (allocation){allocations, start, bytes, is_pinned};
    allocations = made;
    pthread_mutex_unlock(&lock);
    return true;
}

static void *take(size_t bytes, bool is_pinned) {
    void *start = NULL;
    if (posix_memalign(&start, ALIGNMENT, bytes) != 0 || !remember(start, bytes, is_pinned)) {
        free(start);
        return NULL;
    }
    return memset(start, UNWRITTEN, bytes);
}

static bool pin(lr_device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, UNWRITTEN, bytes);
    return remember(memory, bytes, true);
}

static void *allocate(lr_device *device, size_t bytes) {
    (void)device;
    return take(bytes, false);
}

static void *allocate_pinned(lr_device *device, size_t bytes) {
    (void)device;
    return take(bytes, true);
}

static void unpin(lr_device *device, void *memory) {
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
    free(found);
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

static lr_residence locate(lr_device *device, const void *memory) {
    (void)device;
    return lies_in(memory, false) ? LR_ON_DEVICE : LR_ON_HOST;
}

static bool is_pinned(lr_device *device, const void *memory) {
    (void)device;
    return lies_in(memory, true);
}

static void copy(lr_device *device, void *to, const void *from, size_t bytes) {
    (void)device;
    memcpy(to, from, bytes);
}

static void copy_now(const lr_lines_copy *lines) {
    for (int64_t line = 0; line < lines->lines; line++)
        memcpy(lines->to + line * lines->to_pitch, lines->from + line * lines->from_pitch,
               (size_t)lines->line_bytes);
}

static lr_lines_copy late_copies[MOST_LATE_COPIES];
static int late_count;

/* The caller holds the lock. */
static void make_late_copies(void) {
    for (int index = 0; index < late_count; index++)
        copy_now(&late_copies[index]);
    late_count = 0;
}

static void copy_lines(lr_device *device, lr_lane lane, const lr_lines_copy *lines) {
    (void)device;
    if (lane != LR_DOWN_LANE) {
        copy_now(lines);
        return;
    }
    pthread_mutex_lock(&lock);
    if (late_count == MOST_LATE_COPIES)
        make_late_copies();
    late_copies[late_count++] = *lines;
    pthread_mutex_unlock(&lock);
}

static const char *synchronize(lr_device *device) {
    (void)device;
    pthread_mutex_lock(&lock);
    make_late_copies();
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Like CUDA's, this waits for the device. */
static void release(lr_device *device, void *memory) {
    synchronize(device);
    unpin(device, memory);
    free(memory);
}

static void close_device(lr_device *device) {
    synchronize(device);
}

static void mark(lr_device *device, lr_lane lane, int slot) {
    (void)device;
    (void)lane;
    (void)slot;
}

static void await_mark(lr_device *device, int slot) {
    (void)slot;
    synchronize(device);
}

static void follow(lr_device *device, lr_lane lane, lr_lane leader) {
    (void)lane;
    if (leader == LR_DOWN_LANE)
        synchronize(device);
}

static lr_device_services services;
static lr_direct_kernels direct[2][LR_SCALAR_TYPES];

/* Subtrees are as small as a GPU's, so that small tests have many tiled fronts. */
static void fill_kernels(const lr_device *host) {
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        direct[0][scalar] = *host->direct[scalar];
        direct[1][scalar] = *host->pivoted[scalar];
        direct[0][scalar].shape.most_subtree_work = 0;
        direct[1][scalar].shape.most_subtree_work = 0;
    }
}

static void fill_services(const lr_device_services *hosts) {
    services = (lr_device_services){.close = close_device,
                                    .free_bytes = hosts->free_bytes,
                                    .zero = hosts->zero,
                                    .copy = copy,
                                    .synchronize = synchronize,
                                    .allocate = allocate,
                                    .release = release,
                                    .allocate_pinned = allocate_pinned,
                                    .release_pinned = release,
                                    .locate = locate,
                                    .mark = mark,
                                    .await_mark = await_mark,
                                    .borrow = allocate,
                                    .give_back = release,
                                    .is_pinned = is_pinned,
                                    .copy_lines = copy_lines,
                                    .follow = follow,
                                    .pin = pin,
                                    .unpin = unpin};
}

lr_plugin_open linrail_plugin_open;

bool linrail_plugin_open(int seam_version, char *why_not, size_t capacity, int index, void *stream,
                         lr_device *device) {
    (void)stream;
    if (seam_version != LR_SEAM_VERSION || index > 0) {
        snprintf(why_not, capacity, "there is no cuda:%d of seam version %d", index, seam_version);
        return false;
    }
    lr_cpu_open(device->context, device);
    pthread_mutex_lock(&lock);
    if (!services.close) {
        fill_services(device->services);
        fill_kernels(device);
    }
    pthread_mutex_unlock(&lock);
    device->services = &services;
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++) {
        device->direct[scalar] = &direct[0][scalar];
        device->pivoted[scalar] = &direct[1][scalar];
    }
    device->is_host = false;
    device->maps_pinned_memory = true;
    device->rates = (lr_device_rates){30e12, 60e12, 3e12};
    snprintf(device->name, sizeof device->name, "cuda:0");
    snprintf(device->description, sizeof device->description, "a mock GPU");
    return true;
}
