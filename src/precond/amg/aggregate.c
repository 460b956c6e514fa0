/* Aggregates grow around roots that are more than two strong links apart. */
#include "precond/amg/hierarchy.h"

enum {
    FIRST_ROUNDS = 7, /* before the host first asks whether any node is undecided */
    LATER_ROUNDS = 2,
    ATTACHMENTS = 2
};

static const float STRONG_SHARE = 0.2F;

static linrail_status elect_roots(lr_builder *builder, lr_rows nodes, lr_aggregation_job *job) {
    builder->graph->seed_root(builder->device, nodes, job);
    job->facts = lr_fresh_facts(builder);
    int rounds = FIRST_ROUNDS;
    do {
        for (; rounds > 0; rounds--) {
            job->round++;
            builder->graph->spread_keys(builder->device, nodes, job);
            builder->graph->elect_root(builder->device, nodes, job);
        }
        LR_TRY(lr_read_facts(builder));
        rounds = LATER_ROUNDS;
    } while (builder->found[LR_FACT_TOTAL] == job->round);
    return LINRAIL_OK;
}

/* Attachments go back and forth between two arrays, and end in the first. */
static void gather_nodes(lr_builder *builder, lr_rows nodes, lr_aggregation_job job,
                         int32_t *spare) {
    builder->graph->join_root(builder->device, nodes, &job);
    for (int attachment = 0; attachment < ATTACHMENTS; attachment++) {
        int32_t *joined = job.aggregates;
        job.joined = joined;
        job.aggregates = spare;
        spare = joined;
        builder->values->attach_node(builder->device, nodes, &job);
    }
}

linrail_status lr_aggregate(lr_builder *builder, lr_store *store, lr_level *level) {
    lr_store *scratch = &builder->scratch;
    const lr_csr *matrix = &level->layout.matrix;
    lr_rows nodes = {.count = matrix->rows / level->block, .entries = matrix->entries};
    lr_aggregation_job job = {.level = level->weighing,
                              .block = level->block,
                              .hub_length = lr_hub_length(matrix),
                              .threshold = STRONG_SHARE,
                              .links = LR_STORED(scratch, int32_t, matrix->entries),
                              .keys = LR_STORED(scratch, uint32_t, nodes.count),
                              .nearby_keys = LR_STORED(scratch, uint32_t, nodes.count),
                              .numbers = LR_STORED(scratch, int64_t, nodes.count + 1),
                              .aggregates = LR_STORED(store, int32_t, nodes.count)};
    int32_t *spare = LR_STORED(scratch, int32_t, nodes.count);
    LR_TRY(lr_store_check(scratch));
    LR_TRY(lr_store_check(store));
    builder->values->link_row(builder->device, lr_rows_of(matrix), &job);
    LR_TRY(elect_roots(builder, nodes, &job));
    builder->graph->count_root(builder->device, lr_each(nodes.count), &job);
    lr_csr roots = {.rows = (int32_t)nodes.count, .starts = job.numbers};
    LR_TRY(lr_total_rows(builder, &roots));
    gather_nodes(builder, nodes, job, spare);
    level->down.factors.aggregates = job.aggregates;
    level->down.aggregate_count = (int32_t)roots.entries;
    lr_store_release(scratch);
    return LINRAIL_OK;
}
