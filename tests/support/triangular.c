#include "support/triangular.h"

static void destroy_plan(void *plan) {
    linrail_triangular_destroy(plan);
}

linrail_triangular *new_triangular(linrail_context *context, linrail_triangular_options options) {
    linrail_triangular *plan = NULL;
    options.struct_size = sizeof options;
    assert_ok(context, linrail_triangular_create(context, &options, &plan));
    defer(destroy_plan, plan);
    return plan;
}

model triangle_of(const model *a, bool is_lower) {
    model t = zero_model(a->scalar, LINRAIL_GENERAL, a->order);
    for (int64_t entry = 0; entry < a->count; entry++) {
        triplet own = is_lower ? a->entries[entry] : mirror_image(a, a->entries[entry]);
        bool turns = own.row == own.column && lr_is_complex(a->scalar);
        put_entry(&t, own.row, own.column, turns ? own.value * (1 + 0.5 * I) : own.value);
    }
    return t;
}

block substituted(linrail_context *context, linrail_triangular *plan, linrail_operation operation,
                  const block *b, dense_form from, dense_form to) {
    linrail_dense b_view = dense_view(context, b, from);
    linrail_dense x_view = blank_view(context, b, to);
    assert_ok(context, linrail_triangular_solve(plan, operation, &b_view, &x_view));
    assert_ok(context, linrail_triangular_wait(plan));
    block x = block_of(context, &x_view);
    assert_ok(context, linrail_triangular_solve(plan, operation, &b_view, &b_view));
    block in_place = block_of(context, &b_view);
    assert_same_bits(&x, &in_place);
    return x;
}
