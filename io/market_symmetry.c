/* What a banner's symmetry means for the entries, whichever triangles they lie in. */
#include "decimal.h"
#include "market.h"
#include "sparse/view.h"

typedef struct folding {
    lr_triplets *triplets;
    lr_market_symmetry symmetry;
    atomic_bool has_lower;
    atomic_bool has_upper;
    linrail_sparse as_stored; /* both triangles, with duplicates summed */
    atomic_bool has_pairs;
} folding;

static lr_value mirror_image(lr_value value, lr_market_symmetry symmetry) {
    if (symmetry == LR_MARKET_SKEW)
        return (lr_value){0 - value.real, 0 - value.imaginary}; /* unlike -x, never gives -0 */
    return lr_mirror_value(value, (linrail_symmetry)symmetry);
}

static bool find_triangles(void *data, lr_range *range) {
    folding *work = data;
    const int32_t *row_of = work->triplets->row_of;
    const int32_t *column_of = work->triplets->column_of;
    int lower = 0;
    int upper = 0;
    for (int64_t entry = range->begin; entry < range->end; entry++) {
        lower |= row_of[entry] > column_of[entry];
        upper |= row_of[entry] < column_of[entry];
    }
    if (lower)
        work->has_lower = true;
    if (upper)
        work->has_upper = true;
    return true;
}

static bool look_up(const linrail_sparse *matrix, int32_t row, int32_t column, lr_value *value) {
    int64_t end = lr_line_start(matrix, row + 1);
    int64_t entry = lr_lower_bound(matrix->indices, lr_line_start(matrix, row), end,
                                   column + matrix->index_base);
    if (entry == end || lr_entry_index(matrix, entry) != column)
        return false;
    *value = lr_load_value(matrix->values, matrix->scalar, entry);
    return true;
}

typedef struct value_words {
    char text[LR_VALUE_TEXT_CAPACITY + 1];
} value_words;

static value_words value_text(lr_value value, linrail_scalar scalar) {
    value_words words = {0};
    lr_format_value(words.text, value, scalar, false);
    return words;
}

static bool report_mismatch(const folding *work, int64_t entry, lr_value upper, lr_value lower,
                            lr_fault *fault) {
    const lr_triplets *triplets = work->triplets;
    int row = triplets->row_of[entry] + work->as_stored.index_base;
    int column = triplets->column_of[entry] + work->as_stored.index_base;
    return LR_FAULT(fault, lr_triplet_line(triplets, entry),
                    "the banner says %s, but the file holds both triangles and they differ: row "
                    "%d, column %d is %s and row %d, column %d is %s; should it say general?",
                    lr_market_symmetry_name(work->symmetry), row, column,
                    value_text(upper, triplets->scalar).text, column, row,
                    value_text(lower, triplets->scalar).text);
}

static bool drop_repeated_entries(void *data, lr_range *range) {
    folding *work = data;
    for (int64_t entry = range->begin; entry < range->end; entry++) {
        int32_t row = work->triplets->row_of[entry];
        int32_t column = work->triplets->column_of[entry];
        lr_value lower = {0};
        lr_value upper = {0};
        if (row >= column || !look_up(&work->as_stored, column, row, &lower))
            continue;
        look_up(&work->as_stored, row, column, &upper);
        lr_value expected = mirror_image(lower, work->symmetry);
        if (upper.real != expected.real || upper.imaginary != expected.imaginary)
            return report_mismatch(work, entry, upper, lower, &range->fault);
        lr_drop_triplet(work->triplets, entry);
        if (!work->has_pairs)
            work->has_pairs = true;
    }
    return true;
}

static linrail_status reconcile_triangles(lr_task *task, folding *work) {
    linrail_status status =
        lr_assemble(task, work->triplets, work->triplets->scalar, &work->as_stored);
    if (status == LINRAIL_OK)
        status = lr_run_ranges(task, work->triplets->count, LR_POLL_INTERVAL, 0,
                               drop_repeated_entries, work);
    linrail_sparse_free(task->context, &work->as_stored);
    LR_TRY(status);
    lr_task_warn(task, "the banner says %s, but the file has entries in both triangles; %s",
                 lr_market_symmetry_name(work->symmetry),
                 work->has_pairs ? "each pair counts once"
                                 : "each stands for its mirror image too");
    return LINRAIL_OK;
}

/* Writes an entry's mirror image as entry `target`. */
static void reflect(const folding *work, int64_t entry, int64_t target) {
    const lr_triplets *triplets = work->triplets;
    lr_set_triplet(triplets, target, triplets->column_of[entry], triplets->row_of[entry],
                   mirror_image(lr_triplet_value(triplets, entry), work->symmetry));
}

static bool move_to_lower(void *data, lr_range *range) {
    const folding *work = data;
    for (int64_t entry = range->begin; entry < range->end; entry++) {
        int32_t row = work->triplets->row_of[entry];
        if (row != LR_DROPPED && row < work->triplets->column_of[entry])
            reflect(work, entry, entry);
    }
    return true;
}

static bool append_images(void *data, lr_range *range) {
    const folding *work = data;
    const lr_triplets *triplets = work->triplets;
    for (int64_t entry = range->begin; entry < range->end; entry++) {
        int32_t row = triplets->row_of[entry];
        if (row != LR_DROPPED && row != triplets->column_of[entry])
            reflect(work, entry, triplets->count + entry);
        else
            lr_drop_triplet(triplets, triplets->count + entry);
    }
    return true;
}

linrail_status lr_apply_symmetry(lr_task *task, lr_market_symmetry symmetry,
                                 lr_triplets *triplets) {
    if (symmetry == LR_MARKET_GENERAL)
        return LINRAIL_OK;
    folding work = {.triplets = triplets, .symmetry = symmetry};
    LR_TRY(lr_run_ranges(task, triplets->count, LR_POLL_INTERVAL, 0, find_triangles, &work));
    if (work.has_lower && work.has_upper)
        LR_TRY(reconcile_triangles(task, &work));
    if (lr_adds_mirror_images(task, symmetry)) {
        LR_TRY(lr_run_ranges(task, triplets->count, LR_POLL_INTERVAL, 0, append_images, &work));
        triplets->count *= 2;
    } else if (work.has_upper) {
        LR_TRY(lr_run_ranges(task, triplets->count, LR_POLL_INTERVAL, 0, move_to_lower, &work));
    }
    return LINRAIL_OK;
}
