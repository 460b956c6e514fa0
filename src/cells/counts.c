/* A call's counts: their totals, and what is wrong with them. */
#include "cells/plan.h"

#include <inttypes.h>

#include "backend/staging.h"

linrail_status lr_open_counts(lr_cells_call *call, const linrail_counts *counts,
                              const uint8_t **is_gene) {
    linrail_context *context = call->plan->journal.context;
    linrail_counts ours;
    if (!counts)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "counts is NULL");
    LR_TRY(lr_import_struct(context, "counts", counts, &ours, sizeof ours));
    call->pool.context = context;
    call->reader = (lr_reader){.row_word = "cell",
                               .column_word = "gene",
                               .row_names = ours.cell_names,
                               .column_names = ours.feature_names};
    *is_gene = ours.is_gene;
    return lr_input_open(context, "the matrix of counts", ours.matrix, &call->reader.input);
}

linrail_status lr_start_counts(lr_cells_call *call, int64_t reserved_bytes) {
    const linrail_cells *plan = call->plan;
    lr_device *device = plan->journal.choice.device;
    const lr_input *input = &call->reader.input;
    call->store.device = device;
    call->totals = LR_STORED(&call->store, double, input->rows);
    if (plan->is_gene)
        call->is_gene =
            lr_store_copy(&call->store, lr_cpu(device->context), plan->is_gene, input->columns, 1);
    LR_TRY(lr_store_check(&call->store));
    return lr_reader_start(&call->reader, device,
                           lr_stream_budget(device, reserved_bytes, LR_MOST_KEPT_ON_HOST / 2));
}

void lr_close_counts(lr_cells_call *call) {
    lr_stream_release(&call->selected);
    lr_reader_close(&call->reader);
    lr_store_release(&call->store);
    lr_pool_release(&call->pool);
}

linrail_status lr_total_slab(void *data, const lr_slab *slab) {
    const lr_cells_call *call = data;
    lr_device *device = call->store.device;
    lr_totals_job job = {*slab, call->is_gene, call->totals, call->reader.facts};
    device->slab_programs->total_row(device, lr_rows_of(slab), &job);
    return LINRAIL_OK;
}

/* The logarithm of a count per million stays below 20, even to the base 2. */
static linrail_status check_values(const lr_cells_call *call) {
    const double largest_logarithm = 20;
    const lr_reader *reader = &call->reader;
    bool has_fraction = reader->found[LR_SLAB_HAS_FRACTION] != 0;
    if (reader->found[LR_SLAB_NEGATIVE])
        return LR_FAIL(reader->input.context, LINRAIL_INVALID_INPUT,
                       "there is a negative count at %s%s",
                       lr_place_text(reader, reader->found[LR_SLAB_NEGATIVE]).text,
                       has_fraction ? "; the data looks scaled already, so give the raw counts (in "
                                      "an h5ad file, often a layer or raw)"
                                    : "; counts must be at least 0");
    double largest = lr_found_magnitude(reader, LR_SLAB_LARGEST_COUNT);
    if (has_fraction && largest < largest_logarithm)
        lr_warn(&call->plan->journal.ledger,
                "the data looks log-normalized already: it has fractions, and its largest value is "
                "%.3g; raw counts are expected",
                largest);
    return LINRAIL_OK;
}

linrail_status lr_check_totals(lr_cells_call *call, bool are_the_plans) {
    linrail_cells *plan = call->plan;
    const lr_reader *reader = &call->reader;
    int64_t cells = reader->input.rows;
    LR_TRY(check_values(call));
    double *totals = LR_NEW(are_the_plans ? &plan->pool : &call->pool, double, cells);
    if (!totals)
        return LINRAIL_OUT_OF_MEMORY;
    LR_TRY(lr_fetch(call->store.device, totals, call->totals, cells * (int64_t)sizeof *totals));
    int64_t empty = 0;
    int64_t first_empty = 0;
    for (int64_t cell = 0; cell < cells; cell++) {
        if (isinf(totals[cell]))
            return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                           "the counts of %s add up to infinity", lr_row_text(reader, cell).text);
        first_empty = empty == 0 ? cell : first_empty;
        empty += totals[cell] == 0;
    }
    if (empty > 0)
        lr_warn(&plan->journal.ledger,
                "empty cells stay as rows of zeros: %" PRId64 " of them, the first being %s", empty,
                lr_row_text(reader, first_empty).text);
    call->has_totals = true;
    if (are_the_plans) {
        plan->result.totals = totals;
        plan->result.empty_cells = empty;
    }
    return LINRAIL_OK;
}
