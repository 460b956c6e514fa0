#include "backend/store.h"

#include "backend/staging.h"
#include "base/integers.h"

struct lr_stored {
    struct lr_stored *next;
    void *memory;
    int64_t bytes;
};

static void *borrow(lr_device *device, int64_t bytes) {
    if (device->is_host)
        return lr_allocate(device->context, bytes, 1);
    lr_account *account = lr_device_account(device);
    if (lr_account_charge(device->context, account, bytes) != LINRAIL_OK)
        return NULL;
    void *memory = device->services->borrow(device, (size_t)bytes);
    if (memory)
        return memory;
    lr_account_refund(account, bytes);
    if (lr_check_gpu(device) == LINRAIL_OK)
        lr_record_failure(device->context, LINRAIL_OUT_OF_MEMORY,
                          "%s more of GPU memory is needed, but %s has only %s free",
                          lr_size_text(bytes).text, device->name,
                          lr_size_text(device->services->free_bytes(device)).text);
    return NULL;
}

static void give_back(lr_device *device, struct lr_stored *stored) {
    if (device->is_host) {
        lr_free(device->context, stored->memory);
    } else if (lr_gpu_is_ours(device->context)) {
        device->services->give_back(device, stored->memory);
        lr_account_refund(lr_device_account(device), stored->bytes);
    }
    lr_free(device->context, stored);
}

void *lr_store_take(lr_store *store, int64_t count, size_t size) {
    const int64_t beyond_any_machine = INT64_MAX / 4;
    linrail_context *context = store->device->context;
    int64_t bytes = lr_max(1, lr_min(count, beyond_any_machine / (int64_t)size)) * (int64_t)size;
    struct lr_stored *stored = store->failed ? NULL : lr_allocate(context, 1, sizeof *stored);
    void *memory = stored ? borrow(store->device, bytes) : NULL;
    if (!memory) {
        lr_free(context, stored);
        store->failed = true;
        return NULL;
    }
    *stored = (struct lr_stored){store->arrays, memory, bytes};
    store->arrays = stored;
    return memory;
}

void *lr_store_copy(lr_store *store, lr_device *holder, const void *array, int64_t count,
                    size_t size) {
    void *copy = lr_store_take(store, count, size);
    if (copy)
        lr_copy(store->device, copy, holder, array, count * (int64_t)size);
    return copy;
}

void lr_store_drop(lr_store *store, const void *array) {
    struct lr_stored **link = &store->arrays;
    while (*link && (*link)->memory != array)
        link = &(*link)->next;
    struct lr_stored *stored = *link;
    if (!stored)
        return;
    *link = stored->next;
    give_back(store->device, stored);
}

void lr_store_release(lr_store *store) {
    while (store->arrays)
        lr_store_drop(store, store->arrays->memory);
    store->failed = false;
}
