/* Many allocations on one device that are released together. A GPU lends them from a pool, without
 * waiting for its work, so a set-up can take hundreds. */
#ifndef LR_BACKEND_STORE_H
#define LR_BACKEND_STORE_H

#include "backend/devices.h"

/* Starts as `{.device = device}`. Take several arrays, and then check once. */
typedef struct lr_store {
    lr_device *device;
    struct lr_stored *arrays;
    bool failed;
} lr_store;

/* Uninitialized. On failure it records why, and returns NULL. */
void *lr_store_take(lr_store *store, int64_t count, size_t size);

#define LR_STORED(store, type, count) ((type *)lr_store_take(store, count, sizeof(type)))

static inline linrail_status lr_store_check(const lr_store *store) {
    return store->failed ? lr_refusal(store->device->context) : LINRAIL_OK;
}

/* A copy of an array that `holder` has. */
void *lr_store_copy(lr_store *store, lr_device *holder, const void *array, int64_t count,
                    size_t size);

/* Releases one array early. Accepts NULL. */
void lr_store_drop(lr_store *store, const void *array);

/* Releases them all, and leaves the store ready for use. */
void lr_store_release(lr_store *store);

#endif
