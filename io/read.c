/* The public readers. */
#include "foreign.h"
#include "gzip.h"
#include "market.h"
#include "npy.h"
#include "sparse/view.h"
#include "table.h"

static linrail_status import_options(lr_task *task, const linrail_read_options *options) {
    linrail_context *context = task->context;
    linrail_read_options *ours = &task->options;
    LR_TRY(lr_import_struct(context, "options", options, ours, sizeof *ours));
    LR_TRY(
        lr_check_range(context, "options", "precision", ours->precision, LINRAIL_PRECISION_SINGLE));
    return lr_check_range(context, "options", "reserved", ours->reserved, 0);
}

static linrail_status read_contents(lr_task *task, lr_contents *contents) {
    lr_bytes bytes = {0};
    LR_TRY(lr_load_file(task, &bytes));
    LR_TRY(lr_unpack_gzip(task, &bytes));
    if (lr_bytes_match(&bytes, 0, LR_NPY_MAGIC))
        return lr_read_npy(task, &bytes, &contents->dense);
    LR_TRY(lr_refuse_foreign_bytes(task, &bytes));
    lr_text text;
    LR_TRY(lr_decode_text(task, &bytes, &text));
    if (lr_seek_banner(&text))
        return lr_read_market(task, text, contents);
    LR_TRY(lr_refuse_foreign_text(task, text));
    return lr_read_table(task, text, &contents->dense);
}

/* Moves our view, and with it the arrays, to the caller. */
static linrail_status hand_over(linrail_context *context, void *theirs, void *ours, size_t size) {
    if (!theirs)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "matrix is NULL");
    if (*(size_t *)theirs < size || !lr_export_struct(theirs, ours, size))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "struct_size of matrix is %zu; set it to the struct's sizeof",
                       *(size_t *)theirs);
    memset(ours, 0, size);
    return LINRAIL_OK;
}

/* The caller's views. Of two, the file's form chooses. */
typedef struct wanted_views {
    bool wants_sparse;
    bool wants_dense;
    linrail_sparse *sparse;
    linrail_dense *dense;
} wanted_views;

static linrail_status hand_over_views(linrail_context *context, wanted_views views,
                                      lr_contents *contents) {
    if (views.wants_sparse)
        hand_over(context, views.sparse, &contents->sparse, sizeof contents->sparse);
    if (views.wants_dense)
        hand_over(context, views.dense, &contents->dense, sizeof contents->dense);
    return lr_failure(context);
}

static linrail_status read_views(lr_task *task, const linrail_read_options *options,
                                 wanted_views views, lr_contents *contents) {
    /* First empty views, so that a failure leaves ones that can be freed. */
    LR_TRY(hand_over_views(task->context, views, contents));
    LR_TRY(lr_task_check(task));
    LR_TRY(import_options(task, options));
    LR_TRY(read_contents(task, contents));
    lr_pool_release(&task->pool);
    if (!views.wants_dense)
        LR_TRY(lr_make_sparse(task, contents));
    if (!views.wants_sparse)
        LR_TRY(lr_make_dense(task, contents));
    task->done = 1;
    LR_TRY(lr_task_poll(task));
    return hand_over_views(task->context, views, contents);
}

static linrail_status read_matrix(linrail_context *context, const char *path,
                                  const linrail_read_options *options, wanted_views views) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(context, "read", path);
    lr_contents contents = {0};
    linrail_status status = read_views(&task, options, views, &contents);
    linrail_sparse_free(context, &contents.sparse);
    linrail_dense_free(context, &contents.dense);
    return lr_task_end(&task, status);
}

linrail_status linrail_read_sparse(linrail_context *context, const char *path,
                                   const linrail_read_options *options, linrail_sparse *matrix) {
    return read_matrix(context, path, options, (wanted_views){true, false, matrix, NULL});
}

linrail_status linrail_read_dense(linrail_context *context, const char *path,
                                  const linrail_read_options *options, linrail_dense *matrix) {
    return read_matrix(context, path, options, (wanted_views){false, true, NULL, matrix});
}

linrail_status linrail_read_matrix(linrail_context *context, const char *path,
                                   const linrail_read_options *options, linrail_sparse *sparse,
                                   linrail_dense *dense) {
    return read_matrix(context, path, options, (wanted_views){true, true, sparse, dense});
}
