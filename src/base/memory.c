#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/context.h"
#include "base/integers.h"

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20
};

/* Stands in the ALIGNMENT bytes before each allocation. */
typedef struct lr_block {
    int64_t bytes;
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
    snprintf(words.text, sizeof words.text, "%.*f %s", unit == 0 ? 0 : 2, amount, units[unit]);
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

/* Large arrays ask for huge pages: first touching small ones costs more than most passes do. */
static lr_block *allocate_block(size_t bytes) {
    bool is_large = bytes >= (size_t)2 * HUGE_PAGE;
    void *block = NULL;
    if (posix_memalign(&block, is_large ? HUGE_PAGE : ALIGNMENT, bytes + ALIGNMENT) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (is_large)
        madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

void *lr_allocate(linrail_context *context, int64_t count, size_t size) {
    int64_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, size, &bytes))
        bytes = INT64_MAX;
    if (lr_account_charge(context, &context->host_memory, bytes) != LINRAIL_OK)
        return NULL;
    lr_block *block = allocate_block((size_t)bytes);
    if (!block) {
        lr_account_refund(&context->host_memory, bytes);
        refuse(context, &context->host_memory, bytes);
        return NULL;
    }
    *block = (lr_block){.bytes = bytes};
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
    lr_account_refund(&context->host_memory, block->bytes);
    free(block);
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
        lr_account_refund(&pool->context->host_memory, block->bytes);
        free(block);
        block = next;
    }
    pool->blocks = NULL;
    pool->failed = false;
}
