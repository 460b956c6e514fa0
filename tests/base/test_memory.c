/* Accounts, pools, buffers and the copies between devices. */
#include <string.h>

#include "backend/devices.h"
#include "support/devices.h"

static linrail_context *context_with_limit(int64_t limit) {
    return new_context((linrail_context_options){.memory_limit = limit});
}

static void allocations_are_aligned_counted_and_limited(void **state) {
    (void)state;
    linrail_context *context = context_with_limit(1000);
    void *first = lr_allocate(context, 75, 8);
    void *second = lr_allocate(context, 400, 1);
    assert_non_null(second);
    assert_int_equal(((uintptr_t)first | (uintptr_t)second) % 64, 0);
    lr_free(context, second);
    assert_null(lr_allocate(context, 401, 1));
    assert_int_equal(lr_failure(context), LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(context), "401 bytes");
    assert_contains(linrail_context_message(context), "1000 bytes");
    lr_free(context, first);
    assert_int_equal(context->host_memory.used, 0);
    assert_int_equal(context->host_memory.peak, 1000);
}

static void counts_that_overflow_are_refused(void **state) {
    assert_null(lr_allocate(*state, INT64_C(1) << 61, 8));
    assert_null(lr_allocate(*state, -1, 8));
    lr_arena arena = {0};
    for (int array = 0; array < 8; array++)
        LR_TAKE(&arena, double, INT64_MAX);
    assert_true(arena.bytes >= INT64_MAX / 8);
}

static void a_pools_blocks_may_be_freed_early_in_any_order(void **state) {
    (void)state;
    linrail_context *context = context_with_limit(0);
    for (int early = 0; early < 16; early++) {
        lr_pool pool = {.context = context};
        char *blocks[4];
        for (int bit = 0; bit < 4; bit++)
            blocks[bit] = LR_NEW(&pool, char, 1 << bit);
        for (int turn = 0; turn < 4; turn++) {
            int bit = (turn + early) % 4;
            lr_free(context, early & 1 << bit ? blocks[bit] : NULL);
        }
        assert_int_equal(context->host_memory.used, 15 - early);
        lr_pool_release(&pool);
        assert_int_equal(context->host_memory.used, 0);
    }
}

static void a_failed_pool_stays_failed_until_it_is_released(void **state) {
    (void)state;
    lr_pool pool = {.context = context_with_limit(100)};
    memset(LR_NEW(&pool, char, 60), 1, 60);
    assert_null(LR_NEW(&pool, char, 60));
    assert_null(LR_NEW(&pool, char, 1));
    assert_true(pool.failed);
    lr_pool_release(&pool);
    assert_memory_equal(LR_ZEROS(&pool, char, 60), SCRATCH(char, 60), 60);
    assert_false(pool.failed);
    lr_pool_release(&pool);
}

static void a_buffer_allocates_only_to_grow(void **state) {
    lr_clear_failure(*state);
    lr_device *device = testing_gpu() ? lr_try_gpu(*state) : lr_cpu(*state);
    const lr_account *account = tested_account(*state);
    int64_t requests = account->requests;
    lr_buffer buffer = {0};
    assert_ok(*state, lr_buffer_reserve(&buffer, device, 1000, "a test"));
    assert_ok(*state, lr_buffer_reserve(&buffer, device, 10, "a test"));
    assert_int_equal(account->requests, requests + 1);
    assert_ok(*state, lr_buffer_reserve(&buffer, device, 2000, "a test"));
    assert_int_equal(account->used, 2000);
    assert_status(*state, lr_buffer_reserve(&buffer, device, INT64_MAX / 2, "a huge test"),
                  LINRAIL_OUT_OF_MEMORY);
    assert_contains(linrail_context_message(*state), "a huge test");
    lr_buffer_release(&buffer);
}

/* The largest goes round the staging ring more than once, and ends within a slot. */
static void copies_of_any_size_come_back_unchanged_and_are_counted(void **state) {
    linrail_context *context = *state;
    const int64_t counts[] = {0, 1, 1 << 20, (9 << 20) + 12345};
    for (size_t size = 0; size < LR_COUNT(counts); size++) {
        int32_t *sent = SCRATCH(int32_t, counts[size]);
        for (int32_t position = 0; position < counts[size]; position++)
            sent[position] = position;
        int64_t bytes = counts[size] * (int64_t)sizeof(int32_t);
        int64_t moved_before = context->bytes_to_device + context->bytes_to_host;
        const void *placed = place(context, tested_memory(), sent, bytes);
        assert_true(memcmp(retrieve(context, tested_memory(), placed, bytes), sent, bytes) == 0);
        int64_t moved = context->bytes_to_device + context->bytes_to_host - moved_before;
        assert_int_equal(moved, testing_gpu() ? 2 * bytes : 0);
    }
}

static void sizes_are_put_in_units_for_people(void **state) {
    (void)state;
    assert_string_equal(lr_size_text(1023).text, "1023 bytes");
    assert_string_equal(lr_size_text(INT64_C(3) << 29).text, "1.50 GiB");
    assert_string_equal(lr_size_text(INT64_MAX).text, "8.00 EiB");
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_aligned_counted_and_limited),
        cmocka_unit_test(counts_that_overflow_are_refused),
        cmocka_unit_test(a_pools_blocks_may_be_freed_early_in_any_order),
        cmocka_unit_test(a_failed_pool_stays_failed_until_it_is_released),
        cmocka_unit_test(a_buffer_allocates_only_to_grow),
        cmocka_unit_test(copies_of_any_size_come_back_unchanged_and_are_counted),
        cmocka_unit_test(sizes_are_put_in_units_for_people),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
