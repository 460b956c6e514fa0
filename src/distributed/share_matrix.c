/* What passes between rank 0 and each other rank by steps: the matrix, the pivots and x.
 *
 * A rank's matrix has the size of the whole, and the rows of its own pivots. LU reads their columns
 * too, and so gets each entry across the diagonal from one of those rows. */
#include "backend/staging.h"
#include "base/sort.h"
#include "distributed/share.h"

/* One side of a relay between rank 0 and `rank`. */
typedef struct errand {
    lr_share *share;
    int rank;
    bool gathers;
    void (*pass_row)(const struct errand *job, int32_t vertex);
    char *array;
    int64_t item_bytes;
} errand;

static void pass_on_host(const errand *job, const void *memory, int64_t bytes) {
    lr_relay_pass(&job->share->relay, lr_cpu(job->share->team->context), (void *)memory, bytes);
}

/* With a matching, a pivot's column is read from another row, unless that is passed anyway. */
static void pass_rows(const errand *job, lr_step_range steps) {
    const lr_share *share = job->share;
    for (int32_t step = steps.first; step < steps.end; step++) {
        int32_t column = share->columns.order[step];
        job->pass_row(job, share->rows.order[step]);
        if (share->brief.moves_columns && share->step_owners[share->rows.step[column]] != job->rank)
            job->pass_row(job, column);
    }
}

static void pass_ranges(const errand *job) {
    lr_share *share = job->share;
    const int64_t *starts = share->mapping.range_starts + job->rank;
    lr_relay_open(&share->relay, job->gathers ? job->rank : 0, job->gathers ? 0 : job->rank);
    for (int64_t index = starts[0]; index < starts[1]; index++) {
        lr_step_range steps = share->mapping.ranges[index];
        if (job->pass_row)
            pass_rows(job, steps);
        else
            lr_relay_pass(&share->relay, share->device, job->array + steps.first * job->item_bytes,
                          (steps.end - steps.first) * job->item_bytes);
    }
    lr_relay_close(&share->relay);
}

static void run_errand(errand job) {
    const lr_team *team = job.share->team;
    for (job.rank = 1; job.rank < team->size; job.rank++)
        if (team->rank == 0 || team->rank == job.rank)
            pass_ranges(&job);
    lr_relay_drain(&job.share->relay);
}

void lr_scatter_steps(lr_share *share, void *array, int64_t row_bytes) {
    run_errand((errand){.share = share, .array = array, .item_bytes = row_bytes});
}

void lr_gather_steps(lr_share *share, void *array, int64_t row_bytes) {
    run_errand((errand){.share = share, .gathers = true, .array = array, .item_bytes = row_bytes});
}

/* For LU. */
static bool has_row(const lr_share *share, int rank, int32_t vertex) {
    return share->step_owners[share->rows.step[vertex]] == rank ||
           share->step_owners[share->columns.step[vertex]] == rank;
}

static void pass_length(const errand *job, int32_t vertex) {
    const int64_t *starts = job->share->matrix.pattern.starts;
    int64_t length = job->share->plan ? starts[vertex + 1] - starts[vertex] : 0;
    pass_on_host(job, job->share->plan ? &length : &starts[vertex], sizeof length);
}

static void pass_entries(const errand *job, int32_t vertex) {
    const int64_t *starts = job->share->matrix.pattern.starts + vertex;
    pass_on_host(job, job->array + starts[0] * job->item_bytes,
                 (starts[1] - starts[0]) * job->item_bytes);
}

static void pass_entries_and_mirrors(const errand *job, int32_t vertex) {
    const lr_graph *pattern = &job->share->matrix.pattern;
    pass_entries(job, vertex);
    for (int64_t entry = pattern->starts[vertex]; entry < pattern->starts[vertex + 1]; entry++) {
        int32_t other = pattern->neighbors[entry];
        if (!has_row(job->share, job->rank, other))
            pass_on_host(job, job->array + lr_find_entry(pattern, other, vertex) * job->item_bytes,
                         job->item_bytes);
    }
}

static void list_step_owners(const lr_share *share) {
    const lr_mapping *mapping = &share->mapping;
    for (int rank = 0; rank < share->team->size; rank++)
        for (int64_t index = mapping->range_starts[rank]; index < mapping->range_starts[rank + 1];
             index++)
            for (int32_t step = mapping->ranges[index].first; step < mapping->ranges[index].end;
                 step++)
                share->step_owners[step] = rank;
}

/* Counts each row's entries of the symmetric pattern in `next`, or lists them from there on. */
static void visit_closure(const lr_share *share, int64_t *next, int32_t *neighbors) {
    const lr_graph *own = &share->matrix.pattern;
    for (int32_t vertex = 0; vertex < own->size; vertex++) {
        for (int64_t entry = own->starts[vertex]; entry < own->starts[vertex + 1]; entry++) {
            int32_t other = own->neighbors[entry];
            bool is_mirrored = !has_row(share, share->team->rank, other);
            if (neighbors)
                neighbors[next[vertex]] = other;
            if (neighbors && is_mirrored)
                neighbors[next[other]] = vertex;
            next[vertex]++;
            next[other] += is_mirrored;
        }
    }
}

/* Listing moves each row's start to its end, which is the next row's start. */
static linrail_status make_symmetric(lr_share *share) {
    lr_graph *pattern = &share->matrix.pattern;
    int64_t *starts = LR_ZEROS(&share->pool, int64_t, (int64_t)pattern->size + 2);
    if (!starts)
        return LINRAIL_OUT_OF_MEMORY;
    visit_closure(share, starts + 1, NULL);
    lr_counts_to_starts(starts + 1, pattern->size);
    share->matrix.entries = starts[pattern->size + 1];
    int32_t *neighbors = LR_NEW(&share->pool, int32_t, share->matrix.entries);
    if (!neighbors)
        return LINRAIL_OUT_OF_MEMORY;
    visit_closure(share, starts + 1, neighbors);
    lr_free(share->team->context, pattern->starts);
    lr_free(share->team->context, pattern->neighbors);
    *pattern = (lr_graph){pattern->size, starts, neighbors};
    return LINRAIL_OK;
}

linrail_status lr_spread_pattern(lr_share *share) {
    lr_matrix *matrix = &share->matrix;
    int32_t size = share->brief.size;
    bool is_lu = share->brief.kind == LR_LU;
    int64_t *starts = share->plan ? NULL : LR_ZEROS(&share->pool, int64_t, (int64_t)size + 1);
    *matrix = (lr_matrix){.pattern = {.size = size, .starts = starts}};
    if (share->plan)
        *matrix = (lr_matrix){share->plan->pattern.graph, share->plan->pattern.entries, NULL};
    share->step_owners = is_lu ? LR_NEW(&share->pool, int32_t, size) : NULL;
    LR_TRY(lr_agree_on_pool(share));
    if (is_lu)
        list_step_owners(share);
    run_errand((errand){.share = share, .pass_row = pass_length});
    if (starts) {
        lr_counts_to_starts(starts, size);
        matrix->entries = starts[size];
        matrix->pattern.neighbors = LR_NEW(&share->pool, int32_t, matrix->entries);
    }
    LR_TRY(lr_agree_on_pool(share));
    run_errand((errand){.share = share,
                        .pass_row = pass_entries,
                        .array = (char *)matrix->pattern.neighbors,
                        .item_bytes = sizeof(int32_t)});
    return lr_team_agree(share->team, is_lu && !share->plan ? make_symmetric(share) : LINRAIL_OK);
}

/* The host's side of an array of the factors' matrix: itself, or its copy beside a GPU. */
static void *fetch_on_rank_zero(const lr_share *share, const lr_buffer *copy, const void *array,
                                int64_t bytes) {
    if (share->device->is_host)
        return (void *)array;
    if (share->plan)
        lr_copy(copy->device, copy->memory, share->device, array, bytes);
    return copy->memory;
}

static void upload_elsewhere(const lr_share *share, const lr_buffer *copy, const void *array,
                             int64_t bytes) {
    if (!share->device->is_host && !share->plan)
        lr_copy(share->device, (void *)array, copy->device, copy->memory, bytes);
}

void lr_spread_values(lr_share *share) {
    const double *scales = share->factors.rows.scale;
    void *values = share->factors.matrix.values;
    int64_t item_bytes = (int64_t)linrail_scalar_size(share->brief.value_scalar);
    int64_t value_bytes = item_bytes * share->matrix.entries;
    int64_t scale_bytes = lr_scale_count(share) * (int64_t)sizeof(double);
    lr_broadcast(share->team, 0,
                 fetch_on_rank_zero(share, &share->host_scales, scales, scale_bytes), scale_bytes);
    run_errand(
        (errand){.share = share,
                 .pass_row = share->brief.kind == LR_LU ? pass_entries_and_mirrors : pass_entries,
                 .array = fetch_on_rank_zero(share, &share->host_values, values, value_bytes),
                 .item_bytes = item_bytes});
    upload_elsewhere(share, &share->host_scales, scales, scale_bytes);
    upload_elsewhere(share, &share->host_values, values, value_bytes);
}
