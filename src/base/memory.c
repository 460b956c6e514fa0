#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/context.h"
#include "base/integers.h"

enum {
    ALIGNMENT = 64
};

/* Stands in the ALIGNMENT bytes before each allocation. */
typedef struct lr_block {
    int64_t bytes;
    size_t page_bytes; /* if it came from lr_take_pages */
    struct lr_block *next;
    struct lr_block **link; /* the pointer to this block in its pool's list, if it has a pool */
} lr_block;

static lr_block *block_of(const void *memory) {
    return (lr_block *)((const char *)memory - ALIGNMENT);
}

lr_size_words lr_size_text(int64_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < LR_COUNT(units); unit++)
        amount /= 1024;
    lr_size_words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit == 0 ? 0 : 2, amount,
             bytes == 1 ? "byte" : units[unit]);
    return words;
}

linrail_status lr_account_check(linrail_context *context, const lr_account *account, int64_t bytes,
                                const char *purpose) {
    int64_t used = account->used;
    if (bytes <= account->limit - used)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_OUT_OF_MEMORY,
                   "%s needs %s of %s memory, but the limit is %s, of which %s is in use; raise "
                   "the limit or free some memory",
                   purpose, lr_size_text(bytes).text, account->name,
                   lr_size_text(account->limit).text, lr_size_text(used).text);
}

static linrail_status refuse(linrail_context *context, const lr_account *account, int64_t bytes) {
    return LR_FAIL(context, LINRAIL_OUT_OF_MEMORY, "the system refused %s of %s memory",
                   lr_size_text(bytes).text, account->name);
}

linrail_status lr_account_charge(linrail_context *context, lr_account *account, int64_t bytes) {
    int64_t request = ++account->requests;
    if (request >= account->first_refused && request <= account->last_refused)
        return refuse(context, account, bytes);
    LR_TRY(lr_account_check(context, account, bytes, "the next step"));
    int64_t used = atomic_fetch_add(&account->used, bytes) + bytes;
    int64_t peak = account->peak;
    while (used > peak && !atomic_compare_exchange_weak(&account->peak, &peak, used)) {
    }
    return LINRAIL_OK;
}

void lr_account_refund(lr_account *account, int64_t bytes) {
    account->used -= bytes;
}

/* The address sanitizer watches only what comes from malloc. */
static bool can_reuse_pages(const linrail_context *context) {
#ifdef __SANITIZE_ADDRESS__
    (void)context;
    return false;
#else
    return context->spare_pages.is_open;
#endif
}

/* Large arrays ask for huge pages: first touching small ones costs more than most passes do. */
static lr_block *allocate_block(linrail_context *context, int64_t bytes) {
    bool is_large = bytes >= (int64_t)2 * LR_HUGE_PAGE;
    size_t size = (size_t)bytes + ALIGNMENT;
    size_t page_bytes = 0;
    void *block = NULL;
    if (is_large && can_reuse_pages(context)) {
        page_bytes = (size + LR_HUGE_PAGE - 1) / LR_HUGE_PAGE * LR_HUGE_PAGE;
        block = lr_take_pages(&context->spare_pages, page_bytes);
    } else if (posix_memalign(&block, is_large ? LR_HUGE_PAGE : ALIGNMENT, size) != 0) {
        return NULL;
    }
    if (!block)
        return NULL;
    if (is_large)
        madvise(block, page_bytes > 0 ? page_bytes : size, MADV_HUGEPAGE);
    *(lr_block *)block = (lr_block){.bytes = bytes, .page_bytes = page_bytes};
    return block;
}

static void free_block(linrail_context *context, lr_block *block) {
    lr_account_refund(&context->host_memory, block->bytes);
    if (block->page_bytes > 0)
        lr_return_pages(&context->spare_pages, block, block->page_bytes);
    else
        free(block);
}

void *lr_allocate(linrail_context *context, int64_t count, size_t size) {
    int64_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes))
        bytes = INT64_MAX;
    if (lr_account_charge(context, &context->host_memory, bytes) != LINRAIL_OK)
        return NULL;
    lr_block *block = allocate_block(context, bytes);
    if (!block) {
        lr_account_refund(&context->host_memory, bytes);
        refuse(context, &context->host_memory, bytes);
        return NULL;
    }
    return (char *)block + ALIGNMENT;
}

void lr_free(linrail_context *context, const void *memory) {
    if (!memory)
        return;
    lr_block *block = block_of(memory);
    if (block->link)
        *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    free_block(context, block);
}

void *lr_pool_allocate(lr_pool *pool, int64_t count, size_t size) {
    void *memory = pool->failed ? NULL : lr_allocate(pool->context, count, size);
    if (!memory) {
        pool->failed = true;
        return NULL;
    }
    lr_block *block = block_of(memory);
    block->next = pool->blocks;
    block->link = &pool->blocks;
    if (block->next)
        block->next->link = &block->next;
    pool->blocks = block;
    return memory;
}

void *lr_pool_allocate_zeros(lr_pool *pool, int64_t count, size_t size) {
    void *memory = lr_pool_allocate(pool, count, size);
    if (memory)
        memset(memory, 0, (size_t)count * size);
    return memory;
}

void lr_pool_release(lr_pool *pool) {
    lr_block *block = pool->blocks;
    while (block) {
        lr_block *next = block->next;
        free_block(pool->context, block);
        block = next;
    }
    pool->blocks = NULL;
    pool->failed = false;
}
