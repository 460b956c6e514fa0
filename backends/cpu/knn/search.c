/* Cuts a search into blocks of queries. If those are few, it cuts the points into parts too, and
 * merges the parts' neighbors. The first part's heaps are the job's output. */
#include <omp.h>

#include "backend/devices.h"
#include "knn/block.h"
#include "knn/sketch.h"

enum {
    LEAST_SCREENED_POINTS = 256,
    SCREENED_POINTS_PER_NEIGHBOR = 16,
    MOST_SCREENED_NEIGHBORS = 4096,
    BLOCK_GRAIN = 16, /* of queries */
    MOST_PARTS = 64,
    MOST_PART_HEAPS = MOST_PARTS * BLOCK_GRAIN,
    PART_VALUES = 1 << 18,
    PART_POINTS_PER_NEIGHBOR = 256,
    PRODUCTS_PER_THREAD = 1 << 17
};

typedef struct search_plan {
    const linrail_context *context;
    const lr_search *job;
    int threads;
    int64_t parts;
    double *distances; /* the later parts' heaps, as is the next */
    int32_t *indices;
    bool *is_unscreened; /* for each query, in any part */
    int64_t thread_bytes;
    char *thread_work;
} search_plan;

static const char *screening(lr_device *device, const lr_point_set *set) {
    (void)device;
    int64_t least = lr_max(LEAST_SCREENED_POINTS, SCREENED_POINTS_PER_NEIGHBOR * set->k);
    bool repays = set->points.rows >= least && set->k <= MOST_SCREENED_NEIGHBORS;
    return repays && set->points.columns <= LR_WIDEST_SKETCH ? "float32" : NULL;
}

/* Parts do not follow the threads, so neither does the count of unscreened queries. Fewer queries
 * never take more room. */
static search_plan plan_search(const lr_device *device, const lr_search *job, lr_arena *arena) {
    const lr_slab *points = &job->set.points;
    int64_t queries = job->queries.rows;
    int64_t values = points->entries + points->rows;
    int64_t parts =
        lr_min(values / PART_VALUES, points->rows / (PART_POINTS_PER_NEIGHBOR * job->set.k));
    parts = lr_max(1, lr_min(parts, MOST_PARTS));
    search_plan plan = {
        .context = device->context,
        .job = job,
        .threads =
            lr_threads_for(device->context, queries, lr_divide_up(PRODUCTS_PER_THREAD, values)),
        .parts = lr_max(1, lr_min(parts, MOST_PARTS / lr_divide_up(queries, BLOCK_GRAIN)))};
    if (parts > 1)
        plan.threads = lr_threads(device->context);
    int64_t heap_places = lr_min((parts - 1) * queries, MOST_PART_HEAPS) * job->set.k;
    plan.distances = LR_TAKE(arena, double, heap_places);
    plan.indices = LR_TAKE(arena, int32_t, heap_places);
    plan.is_unscreened = LR_TAKE(arena, bool, queries);
    int64_t block = lr_min(queries, LR_BLOCK_QUERIES);
    int64_t scan_bytes = points->starts ? 0 : lr_dense_scan_bytes(job, block);
    int64_t sieve_bytes = job->set.screens ? lr_sieve_bytes(job, block) : 0;
    plan.thread_bytes = lr_round_up(lr_max(scan_bytes, sieve_bytes), 64);
    plan.thread_work = lr_arena_take(arena, plan.threads * plan.thread_bytes, 1);
    return plan;
}

static lr_nearest heap_of(const search_plan *plan, int64_t row, int64_t part) {
    const lr_search *job = plan->job;
    int64_t k = job->set.k;
    if (part == 0)
        return (lr_nearest){k, job->distances + row * k, job->indices + row * k};
    int64_t place = ((part - 1) * job->queries.rows + row) * k;
    return (lr_nearest){k, plan->distances + place, plan->indices + place};
}

/* Parts start with a group of sketches. */
static int64_t first_point_of(const search_plan *plan, int64_t part) {
    int64_t points = plan->job->set.points.rows;
    return lr_min(points, lr_round_up(points * part / plan->parts, LR_SKETCH_GROUP));
}

static void search_block(const search_plan *plan, int64_t first_row, int64_t count, int64_t part) {
    const lr_search *job = plan->job;
    lr_query_block block = {.context = plan->context,
                            .job = job,
                            .first_point = first_point_of(plan, part),
                            .end_point = first_point_of(plan, part + 1),
                            .count = (int)count};
    for (int slot = 0; slot < count; slot++) {
        int64_t row = first_row + slot;
        int64_t self = job->skips_self ? job->queries.first_row + row : -1;
        block.queries[slot] = (lr_query){row, self, heap_of(plan, row, part)};
        lr_clear_nearest(block.queries[slot].nearest, INFINITY);
    }
    void *work = plan->thread_work + omp_get_thread_num() * plan->thread_bytes;
    if (job->set.screens) {
        lr_sieve(&block, work);
        for (int slot = 0; slot < block.count; slot++)
            __atomic_store_n(&plan->is_unscreened[block.queries[slot].row], true, __ATOMIC_RELAXED);
    }
    if (job->set.points.starts)
        lr_scan_sparse(&block);
    else if (block.count > 0)
        lr_scan_dense(&block, work);
}

static void merge_parts(const search_plan *plan, int64_t row) {
    lr_nearest whole = heap_of(plan, row, 0);
    for (int64_t part = 1; part < plan->parts; part++) {
        lr_nearest heap = heap_of(plan, row, part);
        for (int64_t place = 0; place < heap.k; place++)
            lr_offer(whole, heap.distances[place], heap.indices[place]);
    }
    lr_sort_nearest(whole);
}

/* As large as leaves each thread several blocks. */
static int64_t block_size(const search_plan *plan) {
    int64_t share = lr_divide_up(plan->job->queries.rows * plan->parts, INT64_C(4) * plan->threads);
    int64_t grain = plan->job->set.points.starts ? 1 : BLOCK_GRAIN;
    return lr_min(LR_BLOCK_QUERIES, lr_round_up(share, grain));
}

static int64_t search_bytes(lr_device *device, const lr_search *job) {
    lr_arena arena = {.device = device};
    plan_search(device, job, &arena);
    return arena.bytes;
}

static void search(lr_device *device, const lr_search *job) {
    search_plan plan = plan_search(device, job, &(lr_arena){.device = device, .memory = job->work});
    int64_t queries = job->queries.rows;
    int64_t size = block_size(&plan);
    int64_t unscreened = 0;
    memset(plan.is_unscreened, 0, (size_t)queries * sizeof *plan.is_unscreened);
#pragma omp parallel num_threads(plan.threads)
    {
#pragma omp for schedule(dynamic) collapse(2)
        for (int64_t part = 0; part < plan.parts; part++)
            for (int64_t first = 0; first < queries; first += size)
                if (!lr_should_stop(plan.context))
                    search_block(&plan, first, lr_min(size, queries - first), part);
#pragma omp for schedule(static) reduction(+ : unscreened) nowait
        for (int64_t row = 0; row < queries; row++) {
            if (!lr_should_stop(plan.context))
                merge_parts(&plan, row);
            unscreened += plan.is_unscreened[row];
        }
    }
    if (job->set.screens)
        *job->unscreened += unscreened;
}

const lr_knn_kernels lr_cpu_knn = {.screening = screening,
                                   .summary_bytes = lr_sketch_bytes,
                                   .summarize = lr_sketch_points,
                                   .search_bytes = search_bytes,
                                   .search = search};
