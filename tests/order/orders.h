/* Calls linrail_order, and checks what every ordering must satisfy. */
#ifndef TESTS_ORDER_ORDERS_H
#define TESTS_ORDER_ORDERS_H

#include <math.h>

#include "sparse/view.h"
#include "support/solver.h"

typedef struct ordered {
    int32_t *permutation; /* counted from zero */
    linrail_order_result result;
} ordered;

/* Fails unless the call succeeds and gives a permutation. */
static inline ordered order_view(linrail_context *context, linrail_sparse view,
                                 linrail_ordering ordering) {
    ordered found = {SCRATCH(int32_t, view.rows), {.struct_size = sizeof found.result}};
    void *given = scratch(view.rows, lr_index_size(view.index_type));
    bool *is_taken = SCRATCH(bool, view.rows);
    view.values = NULL;
    assert_ok(context, linrail_order(context, &view, ordering, given, &found.result));
    for (int32_t step = 0; step < view.rows; step++) {
        int64_t row = lr_load_index(given, view.index_type, step) - view.index_base;
        assert_in_range(row, 0, view.rows - 1);
        assert_false(is_taken[row]);
        is_taken[row] = true;
        found.permutation[step] = (int32_t)row;
    }
    return found;
}

static inline linrail_sparse plain_view(linrail_context *context, model a) {
    return sparse_view(context, &a, (sparse_form){0});
}

static inline void assert_is_counted(const model *a, const ordered *found) {
    fill counted = count_fill(a, found->permutation);
    assert_int_equal(found->result.factor_nonzeros, counted.nonzeros);
    assert_at_most(fabs(found->result.flops - counted.flops), 0);
}

#endif
