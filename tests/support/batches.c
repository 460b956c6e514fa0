#include "support/batches.h"

block *tame_matrices(const qr_case *c, int32_t count) {
    block *matrices = SCRATCH(block, count);
    for (int32_t matrix = 0; matrix < count; matrix++)
        matrices[matrix] = tame_block(c->scalar, c->rows, c->columns, (uint64_t)matrix);
    return matrices;
}

static batch_view divided(linrail_dense whole, int32_t rows, int32_t columns, int32_t count) {
    batch_view view = {count, whole, whole};
    view.first.rows = rows;
    view.first.columns = columns;
    return view;
}

batch_view view_batch(const qr_case *c, const block *matrices, int32_t count, dense_form form) {
    bool is_stacked = form.layout == LINRAIL_ROW_MAJOR;
    int32_t rows = matrices->rows;
    int32_t columns = matrices->columns;
    block whole = is_stacked ? zero_block(c->scalar, count * rows, columns)
                             : zero_block(c->scalar, rows, count * columns);
    for (int32_t matrix = 0; matrix < count; matrix++)
        put_part(&whole, is_stacked ? matrix * rows : 0, is_stacked ? 0 : matrix * columns,
                 &matrices[matrix]);
    return divided(dense_view(c->context, &whole, form), rows, columns, count);
}

batch_view blank_batch(const qr_case *c, int32_t rows, int32_t columns, int32_t count,
                       dense_form form) {
    linrail_dense whole = form.layout == LINRAIL_ROW_MAJOR
                              ? blank_of(c, count * rows, columns, form)
                              : blank_of(c, rows, count * columns, form);
    return divided(whole, rows, columns, count);
}

const block *matrices_in(linrail_context *context, const batch_view *view) {
    bool is_stacked = view->whole.layout == LINRAIL_ROW_MAJOR;
    int32_t rows = (int32_t)view->first.rows;
    int32_t columns = (int32_t)view->first.columns;
    block whole = block_of(context, &view->whole);
    block *matrices = SCRATCH(block, view->count);
    for (int32_t matrix = 0; matrix < view->count; matrix++)
        matrices[matrix] = part_of(&whole, is_stacked ? matrix * rows : 0, rows,
                                   is_stacked ? 0 : matrix * columns, columns);
    return matrices;
}
