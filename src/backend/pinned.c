/* Counted pinned memory, for our rings and for the caller. */
#include "backend/devices.h"

enum {
    HEADER_BYTES = 256
};

typedef struct header {
    int64_t pinned_bytes; /* 0 for plain memory */
} header;

void *lr_take_pinned(lr_device *gpu, int64_t bytes) {
    linrail_context *context = gpu->context;
    if (lr_account_charge(context, &context->host_memory, bytes) != LINRAIL_OK)
        return NULL;
    void *memory = gpu->services->allocate_pinned(gpu, (size_t)bytes);
    if (memory)
        return memory;
    lr_account_refund(&context->host_memory, bytes);
    if (lr_check_gpu(gpu) == LINRAIL_OK)
        lr_record_failure(context, LINRAIL_OUT_OF_MEMORY,
                          "the system refused %s of pinned host memory", lr_size_text(bytes).text);
    return NULL;
}

void lr_return_pinned(lr_device *gpu, void *memory, int64_t bytes) {
    if (!memory)
        return;
    gpu->services->release_pinned(gpu, memory);
    lr_account_refund(&gpu->context->host_memory, bytes);
}

linrail_status linrail_allocate_pinned(linrail_context *context, size_t bytes, void **memory) {
    if (memory)
        *memory = NULL;
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_enter_call(context, NULL);
    if (!memory)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "the address for the memory is NULL");
    int64_t whole = bytes < INT64_MAX / 2 ? (int64_t)bytes + HEADER_BYTES : INT64_MAX / 2;
    lr_device *gpu = context->options.device == LINRAIL_DEVICE_CPU ? NULL : lr_try_gpu(context);
    LR_TRY(lr_failure(context));
    header *start = gpu ? lr_take_pinned(gpu, whole) : lr_allocate(context, whole, 1);
    if (!start)
        return lr_refusal(context);
    start->pinned_bytes = gpu ? whole : 0;
    *memory = (char *)start + HEADER_BYTES;
    return LINRAIL_OK;
}

void linrail_free_pinned(linrail_context *context, void *memory) {
    if (!context || !memory)
        return;
    header *start = (header *)((char *)memory - HEADER_BYTES);
    bool is_inherited = context->devices->gpu_is_open && !lr_gpu_is_ours(context);
    if (is_inherited)
        return; /* a forked child may not even read its parent's pinned memory */
    if (start->pinned_bytes > 0)
        lr_return_pinned(&context->devices->gpu, start, start->pinned_bytes);
    else
        lr_free(context, start);
}
