#include "support/bad_rows.h"

#include <stdio.h>

enum {
    SPARSE_FAULTS = 9,
    DENSE_FAULTS = 6,
    ROWS_FAULTS = 10
};

static void spoil_sparse(linrail_sparse *view, int fault) {
    int32_t *offsets = (int32_t *)view->offsets;
    int32_t *indices = (int32_t *)view->indices;
    switch (fault) {
    case 0:
        indices[offsets[view->rows] - 1] = (int32_t)view->columns;
        break;
    case 1:
        indices[offsets[2]] = -1;
        break;
    case 2:
        indices[offsets[3] - 1] = INT32_MAX;
        break;
    case 3:
        offsets[2] = offsets[1] - 1;
        break;
    case 4:
        offsets[3] = INT32_MAX;
        break;
    case 5:
        offsets[0] = -1;
        break;
    case 6:
        view->values = NULL;
        break;
    case 7:
        view->index_base = 2;
        break;
    default:
        view->scalar = LINRAIL_COMPLEX64;
    }
}

static void spoil_dense(linrail_dense *view, int fault) {
    if (fault == 0)
        view->values = NULL;
    else if (fault == 1)
        view->leading_dimension = view->columns - 1;
    else if (fault == 2)
        view->scalar = LINRAIL_COMPLEX64;
    else if (fault == 3)
        view->layout = 2;
    else if (fault == 4)
        view->rows = -1;
    else
        view->struct_size = 0;
}

static int lend_chunk(void *data, int64_t first_row, linrail_chunk *chunk) {
    const linrail_rows *lent = data;
    (void)first_row;
    chunk->dense = lent->dense;
    chunk->sparse = lent->sparse;
    return 0;
}

/* A source that claims the table's shape, and always gives this chunk. */
static linrail_rows *source_of(const table *x, const linrail_rows *chunk) {
    linrail_source source = {sizeof source, lend_chunk, scratch_copy(chunk, 1, sizeof *chunk)};
    linrail_rows rows = {sizeof rows, .source = scratch_copy(&source, 1, sizeof source), x->rows,
                         x->columns};
    return scratch_copy(&rows, 1, sizeof rows);
}

static const linrail_rows *wrong_rows(linrail_context *context, const table *x, int fault) {
    linrail_rows *both = (linrail_rows *)stored(context, x, AS_CSR);
    both->dense = stored(context, x, AS_DENSE)->dense;
    const linrail_rows neither = {.struct_size = sizeof neither};
    table shape = *x;
    switch (fault) {
    case 0:
        return NULL;
    case 1:
        return scratch_copy(&neither, 1, sizeof neither);
    case 2:
        return both;
    case 3:
        return source_of(x, &neither);
    case 4:
        return source_of(x, both);
    case 5:
        *both = (linrail_rows){.dense = both->dense}; /* without its size */
        return both;
    case 6:
        shape.rows = 0;
        return source_of(x, stored(context, &shape, AS_DENSE));
    case 7:
        shape.rows--; /* the second chunk has too many rows */
        return source_of(x, stored(context, &shape, AS_CSR));
    case 8:
        shape.columns--;
        return source_of(x, stored(context, &shape, AS_DENSE));
    default:
        both = source_of(x, both);
        ((linrail_source *)both->source)->read = NULL;
        return both;
    }
}

static void assert_not_taken(linrail_context *context, row_taker take, void *plan,
                             const linrail_rows *x) {
    assert_status(context, take(plan, x), LINRAIL_INVALID_INPUT);
    assert_string_not_equal(linrail_context_message(context), "");
}

static void move_indices_to_device(linrail_context *context, linrail_sparse *view, int64_t count) {
    view->offsets = put_at(context, IN_DEVICE, view->offsets, 4 * (view->rows + 1));
    view->indices = put_at(context, IN_DEVICE, view->indices, 4 * count);
    view->index_memory = tested_memory();
}

void check_malformed_rows(linrail_context *context, const table *x, row_taker take, void *plan) {
    for (int fault = 0; fault < SPARSE_FAULTS + DENSE_FAULTS; fault++) {
        begin_case("fault %d of a view", fault);
        bool is_sparse = fault < SPARSE_FAULTS;
        const linrail_rows *rows = stored(context, x, (storage){.is_sparse = is_sparse});
        int64_t count = is_sparse ? ((const int32_t *)rows->sparse->offsets)[x->rows] : 0;
        if (is_sparse)
            spoil_sparse((linrail_sparse *)rows->sparse, fault);
        else
            spoil_dense((linrail_dense *)rows->dense, fault - SPARSE_FAULTS);
        assert_not_taken(context, take, plan, rows);
        assert_not_taken(context, take, plan, source_of(x, rows));
        if (is_sparse) {
            move_indices_to_device(context, (linrail_sparse *)rows->sparse, count);
            assert_not_taken(context, take, plan, rows);
        }
        end_case();
    }
    for (int fault = 0; fault < ROWS_FAULTS; fault++) {
        begin_case("fault %d of the rows", fault);
        assert_not_taken(context, take, plan, wrong_rows(context, x, fault));
        end_case();
    }
    assert_ok(context, take(plan, source_of(x, stored(context, x, AS_CSR))));
}

void check_refused_value(linrail_context *context, const table *x, double value, const char *format,
                         row_taker take, void *plan) {
    for (int index = 0; index < STORAGE_COUNT; index++) {
        begin_case("%g in storage %d", value, index);
        storage form = listed_storage(index);
        int row = (int)(index % 2 ? x->rows - 1 : index * 5L % x->rows);
        int column = (int)(index % 3 ? index * 7L % x->columns : x->columns - 1);
        table spoiled = table_rows(x, 0, x->rows);
        table_row(&spoiled, row)[column] = value;
        char words[100];
        snprintf(words, sizeof words, format, row + form.index_base, column + form.index_base);
        assert_status(context, take(plan, stored(context, &spoiled, form)), LINRAIL_INVALID_INPUT);
        if (!form.is_mixed) /* its chunks count in both ways */
            assert_contains(linrail_context_message(context), words);
        end_case();
    }
}
