/* Memory that runs out, and callers that cancel. */
#include "matrices.h"

static void every_allocation_may_fail(void **state) {
    linrail_context *context = *state;
    lr_account *account = &context->host_memory;
    matrix a = mesh(12, draw_wide, true, false);
    lr_matching m = blank_matching(&a);
    int64_t used = account->used;
    int64_t earlier_requests = account->requests;
    assert_ok(context, try_match(context, &a, &m));
    int64_t requests = account->requests - earlier_requests;
    for (int64_t refused = 1; refused <= requests; refused++) {
        account->first_refused = account->requests + refused;
        account->last_refused = account->first_refused;
        assert_status(context, try_match(context, &a, &m), LINRAIL_OUT_OF_MEMORY);
        assert_int_equal(account->used, used);
    }
    assert_ok(context, try_match(context, &a, &m));
    assert_keeps_its_promises(&a, &m);
}

static void a_cancelled_matching_can_be_tried_again(void **state) {
    linrail_context *context = *state;
    matrix a = mesh(12, draw_uniform, false, true);
    lr_matching m = blank_matching(&a);
    linrail_context_cancel(context);
    assert_status(context, try_match(context, &a, &m), LINRAIL_CANCELLED);
    assert_ok(context, try_match(context, &a, &m));
    assert_keeps_its_promises(&a, &m);
}

int main(void) {
    struct CMUnitTest tests[] = {
        cmocka_unit_test(every_allocation_may_fail),
        cmocka_unit_test(a_cancelled_matching_can_be_tried_again),
    };
    return RUN_ON_CPU(tests);
}
