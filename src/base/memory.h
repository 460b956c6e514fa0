/* Counted allocation. Every byte that Linrail takes is charged to an account with a limit. */
#ifndef LR_BASE_MEMORY_H
#define LR_BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>

#include <linrail/context.h>

typedef struct lr_account {
    const char *name; /* "host" or "GPU" */
    int64_t limit;
    _Atomic int64_t used;
    _Atomic int64_t peak;
    _Atomic int64_t requests;
    /* Requests numbered from 1 in [first_refused, last_refused] fail, to exercise error paths. */
    int64_t first_refused;
    int64_t last_refused;
} lr_account;

static inline int64_t lr_account_room(const lr_account *account) {
    return account->limit - account->used;
}

/* Fails, with both figures, if `bytes` more for `purpose` would pass the limit. */
linrail_status lr_account_check(linrail_context *context, const lr_account *account, int64_t bytes,
                                const char *purpose);
linrail_status lr_account_charge(linrail_context *context, lr_account *account, int64_t bytes);
void lr_account_refund(lr_account *account, int64_t bytes);

/* Uninitialized host memory, aligned to 64 bytes. On failure, which an overflowing or negative
 * count is too, it records LINRAIL_OUT_OF_MEMORY and returns NULL. Safe from any thread. */
void *lr_allocate(linrail_context *context, int64_t count, size_t size);

/* Frees memory from lr_allocate or from a pool. Accepts NULL. */
void lr_free(linrail_context *context, const void *memory);

/* Allocations that are released together: allocate several, test `failed` once. A pool starts as
 * `{.context = context}`, serves one thread at a time, and must not move while it holds memory. */
typedef struct lr_pool {
    linrail_context *context;
    struct lr_block *blocks;
    bool failed;
} lr_pool;

void *lr_pool_allocate(lr_pool *pool, int64_t count, size_t size);
void *lr_pool_allocate_zeros(lr_pool *pool, int64_t count, size_t size);

/* Frees what the pool still holds, and leaves it ready for use. */
void lr_pool_release(lr_pool *pool);

#define LR_NEW(pool, type, count) ((type *)lr_pool_allocate(pool, count, sizeof(type)))
#define LR_ZEROS(pool, type, count) ((type *)lr_pool_allocate_zeros(pool, count, sizeof(type)))

/* A size for people, such as "1.5 GiB": `printf("%s", lr_size_text(bytes).text)`. */
typedef struct lr_size_words {
    char text[32];
} lr_size_words;

lr_size_words lr_size_text(int64_t bytes);

#endif
