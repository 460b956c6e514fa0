#include "support/qr_plans.h"

static void check_case(qr_case c, qr_check check) {
    begin_case("%s, %d x %d %s, variant %d", linrail_qr_method_name(c.method), c.rows, c.columns,
               linrail_scalar_name(c.scalar), c.variant);
    check(&c);
    end_case();
}

void check_routes(linrail_context *context, const route *routes, size_t count, int variants,
                  qr_check check) {
    for (const route *way = routes; way < routes + count; way++)
        for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++)
            for (int variant = 0; variant < variants; variant++)
                check_case(
                    (qr_case){context, scalar, way->method, way->rows, way->columns, variant},
                    check);
}

void check_each_method(linrail_context *context, int variants, qr_check check) {
    static const route routes[] = {{LINRAIL_QR_HOUSEHOLDER, 45, 37},
                                   {LINRAIL_QR_HOUSEHOLDER, 19, 30},
                                   {LINRAIL_QR_WIDE, 13, 101},
                                   {LINRAIL_QR_CHOLESKY, 301, 11},
                                   {LINRAIL_QR_TSQR, 301, 11}};
    CHECK_ROUTES(context, routes, variants, check);
}

block tame_matrix(const qr_case *c) {
    return tame_block(c->scalar, c->rows, c->columns, (uint64_t)c->variant);
}

static void destroy_plan(void *plan) {
    linrail_qr_destroy(plan);
}

linrail_qr *new_qr(linrail_context *context, const block *a, linrail_qr_options options) {
    linrail_qr *plan = NULL;
    options.struct_size = sizeof options;
    assert_ok(context, linrail_qr_create(context, &options, a->rows, a->columns, a->scalar, &plan));
    defer(destroy_plan, plan);
    return plan;
}

linrail_qr *plan_for(const qr_case *c, const block *a) {
    return new_qr(c->context, a, (linrail_qr_options){.method = c->method});
}

dense_form usual_form(void) {
    return (dense_form){.memory = tested_memory()};
}

linrail_dense blank_of(const qr_case *c, int32_t rows, int32_t columns, dense_form form) {
    return blank_view(c->context, &(block){c->scalar, rows, columns, NULL}, form);
}

block r_from(linrail_context *context, linrail_qr *plan, const block *a) {
    block outline = {a->scalar, (int32_t)lr_min(a->rows, a->columns), a->columns, NULL};
    linrail_dense a_view = dense_view(context, a, usual_form());
    linrail_dense r_view = blank_view(context, &outline, usual_form());
    assert_ok(context, linrail_qr_factor(plan, &a_view, &r_view));
    return block_of(context, &r_view);
}

block q_from(linrail_context *context, linrail_qr *plan, const block *a) {
    block outline = {a->scalar, a->rows, (int32_t)lr_min(a->rows, a->columns), NULL};
    linrail_dense view = blank_view(context, &outline, usual_form());
    assert_ok(context, linrail_qr_get_q(plan, &view));
    return block_of(context, &view);
}

linrail_qr_result qr_result(const linrail_qr *plan) {
    linrail_qr_result result = {.struct_size = sizeof result};
    assert_int_equal(linrail_qr_get_result(plan, &result), LINRAIL_OK);
    return result;
}

void assert_holds(linrail_context *context, const linrail_dense *view, const block *b) {
    block held = block_of(context, view);
    assert_same_bits(&held, b);
}
