/* A plan matches its values, and takes the matching or refuses a singular structure. */
#include <string.h>

#include "direct/plan.h"
#include "match/matching.h"

enum {
    ENTRIES_PER_THREAD = 1 << 14
};

/* The first row, or column, without a nonzero entry; or -1. */
static int32_t find_empty_line(const lr_graph *graph, const double *magnitudes, bool is_column) {
    for (int32_t line = 0; line < graph->size; line++) {
        bool is_empty = true;
        for (int64_t entry = graph->starts[line]; is_empty && entry < graph->starts[line + 1];
             entry++)
            is_empty = magnitudes[is_column ? lr_find_entry(graph, graph->neighbors[entry], line)
                                            : entry] == 0;
        if (is_empty)
            return line;
    }
    return -1;
}

static linrail_status refuse_deficient(linrail_direct *plan, const double *magnitudes,
                                       int32_t rank) {
    for (int is_column = 0; is_column < 2; is_column++) {
        int32_t line = find_empty_line(&plan->pattern.graph, magnitudes, is_column);
        if (line >= 0)
            return LR_FAIL(plan->context, LINRAIL_SINGULAR,
                           "the matrix is structurally singular: its structural rank is %d of %d, "
                           "and %s %d has no nonzero entry",
                           rank, plan->size, is_column ? "column" : "row",
                           line + plan->view.index_base);
    }
    return LR_FAIL(plan->context, LINRAIL_SINGULAR,
                   "the matrix is structurally singular: its structural rank is %d of %d", rank,
                   plan->size);
}

/* A matching with other partners needs another order, unless the caller chose that. */
static linrail_status adopt(linrail_direct *plan, const lr_matching *found, bool *is_new) {
    lr_plan_matching *own = &plan->matching;
    size_t size = (size_t)plan->size;
    if (!own->scales) {
        own->partners = LR_NEW(&own->pool, int32_t, plan->size);
        own->scales = LR_NEW(&own->pool, double, 2 * (int64_t)plan->size);
    }
    if (own->pool.failed) {
        lr_pool_release(&own->pool);
        return LINRAIL_OUT_OF_MEMORY;
    }
    bool was_matched = plan->route.is_matched;
    bool has_new_partners = false;
    own->moves_rows = false;
    for (int32_t row = 0; row < plan->size; row++) {
        has_new_partners |= found->partners[row] != (was_matched ? own->partners[row] : row);
        own->moves_rows |= found->partners[row] != row;
    }
    *is_new = !was_matched || has_new_partners ||
              memcmp(own->scales, found->row_scale, 2 * size * sizeof(double)) != 0;
    memcpy(own->partners, found->partners, size * sizeof(int32_t));
    memcpy(own->scales, found->row_scale, 2 * size * sizeof(double));
    own->is_current = true;
    own->is_uploaded = false;
    plan->route.is_matched = true;
    plan->result.matchings += *is_new;
    if (has_new_partners)
        lr_plan_drop_order(plan);
    return LINRAIL_OK;
}

static linrail_status match(linrail_direct *plan, lr_pool *scratch, const lr_resident *resident,
                            bool *is_new) {
    lr_matrix matrix;
    LR_TRY(lr_resident_on_host(resident, &plan->host_values, &matrix));
    double *magnitudes = LR_NEW(scratch, double, matrix.entries);
    lr_matching found = {.partners = LR_NEW(scratch, int32_t, plan->size)};
    found.row_scale = LR_NEW(scratch, double, 2 * (int64_t)plan->size);
    if (scratch->failed)
        return LINRAIL_OUT_OF_MEMORY;
    found.column_scale = found.row_scale + plan->size;
#pragma omp parallel for num_threads(                                                              \
    lr_threads_for(plan->context, matrix.entries, ENTRIES_PER_THREAD))
    for (int64_t entry = 0; entry < matrix.entries; entry++)
        magnitudes[entry] = lr_magnitude_at(plan->view.scalar, matrix.values, entry);
    LR_TRY(lr_match(plan->context, &matrix.pattern, magnitudes, plan->route.kind != LR_LU, &found));
    plan->result.structural_rank = found.rank;
    if (found.rank < plan->size)
        return refuse_deficient(plan, magnitudes, found.rank);
    return adopt(plan, &found, is_new);
}

linrail_status lr_plan_match(linrail_direct *plan, const lr_resident *resident, bool *is_new) {
    linrail_stage stage = lr_stage_begin(plan->context, "match", lr_cpu(plan->context)->name);
    lr_pool scratch = {.context = plan->context};
    linrail_status status = match(plan, &scratch, resident, is_new);
    lr_pool_release(&scratch);
    lr_stage_add(plan->context, &plan->journal.ledger, stage);
    return status;
}
