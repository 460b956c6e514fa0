/* Searches in batches of queries, between which it reports progress. */
#include "knn/search.h"

#include <inttypes.h>

#include "backend/staging.h"
#include "slab/stream.h"

linrail_status lr_check_neighbor_count(linrail_context *context, int64_t k, int64_t points,
                                       const char *word, bool skips_self) {
    int64_t most = points - skips_self;
    if (k < 1)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "k is %" PRId64 "; it must be at least 1",
                       k);
    if (k <= most)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "%" PRId64 " neighbors are too many; %" PRId64 " %s give at most %" PRId64, k,
                   points, word, most);
}

double lr_knn_flops(double queries, double points, double columns) {
    return 2 * queries * points * columns;
}

static linrail_status summarize(lr_knn *knn, int64_t k) {
    lr_device *device = knn->store.device;
    lr_point_set *set = &knn->set;
    if (set->k == k)
        return LINRAIL_OK;
    lr_store_drop(&knn->store, set->summary);
    *set = (lr_point_set){.points = set->points, .k = k};
    set->screens =
        !knn->options.skip_screening && !set->points.starts && device->knn->screening(device, set);
    if (!set->screens)
        return LINRAIL_OK;
    set->summary = lr_store_take(&knn->store, device->knn->summary_bytes(device, set), 1);
    LR_TRY(lr_store_check(&knn->store));
    device->knn->summarize(device, set);
    return lr_failure(device->context);
}

/* A batch takes a fraction of a second, and its lists of candidates stay small. */
static int64_t batch_rows(const lr_knn *knn, int64_t queries) {
    const int64_t most_neighbors = 1 << 21;
    const lr_device *device = knn->store.device;
    const lr_slab *points = &knn->set.points;
    double terms = device->is_host ? 1e10 : 3e11;
    terms *= knn->set.screens ? 16 : 1;
    int64_t rows = (int64_t)(terms / (double)(points->entries + 8 * points->rows));
    rows = lr_max(rows, device->is_host ? 256 : 2048);
    rows = lr_min(rows, lr_max(1, most_neighbors / lr_max(knn->set.k, 16)));
    return lr_divide_up(queries, lr_divide_up(queries, rows));
}

static linrail_status search_batch(lr_store *scratch, lr_search *job) {
    lr_device *device = scratch->device;
    job->work = lr_store_take(scratch, device->knn->search_bytes(device, job), 1);
    LR_TRY(lr_store_check(scratch));
    device->knn->search(device, job);
    lr_store_drop(scratch, job->work);
    return lr_synchronize(device);
}

static linrail_status search_all(lr_knn *knn, const lr_slab *queries, lr_search job,
                                 const lr_neighbors *found, lr_store *scratch) {
    lr_device *device = scratch->device;
    job.unscreened = LR_STORED(scratch, int64_t, 1);
    LR_TRY(lr_store_check(scratch));
    device->services->zero(device, job.unscreened, sizeof(int64_t));
    int64_t step = queries->rows > 0 ? batch_rows(knn, queries->rows) : 1;
    for (int64_t first = 0; first < queries->rows; first += step) {
        LR_TRY(lr_progress(device->context, "knn", (double)first / (double)queries->rows));
        job.queries = lr_slab_part(queries, first, lr_min(step, queries->rows - first));
        job.indices = found->indices + first * found->k;
        job.distances = found->distances + first * found->k;
        LR_TRY(search_batch(scratch, &job));
    }
    LR_TRY(lr_fetch(device, &knn->result.unscreened_queries, job.unscreened, sizeof(int64_t)));
    return lr_progress(device->context, "knn", 1);
}

static linrail_status search(lr_knn *knn, const lr_slab *queries, bool skips_self,
                             const lr_neighbors *found) {
    lr_device *device = knn->store.device;
    LR_TRY(summarize(knn, found->k));
    lr_search job = {.set = knn->set,
                     .skips_self = skips_self,
                     .is_cosine = knn->options.metric == LINRAIL_COSINE,
                     .unit = knn->unit};
    lr_store scratch = {.device = device};
    linrail_status status = search_all(knn, queries, job, found, &scratch);
    lr_store_release(&scratch);
    return status;
}

linrail_status lr_knn_search(lr_knn *knn, const lr_slab *queries, int64_t k, lr_store *store,
                             lr_neighbors *found) {
    lr_device *device = knn->store.device;
    const lr_slab *asked = queries ? queries : &knn->set.points;
    *found = (lr_neighbors){asked->rows, k, LR_STORED(store, int32_t, asked->rows * k),
                            LR_STORED(store, double, asked->rows *k)};
    LR_TRY(lr_store_check(store));
    linrail_status status = search(knn, asked, !queries, found);
    if (status != LINRAIL_OK) {
        knn->set.k = 0; /* the summary may be unfinished */
        knn->store.failed = false;
        return status;
    }
    knn->result.queries = asked->rows;
    knn->result.k = k;
    knn->result.screening = knn->set.screens ? device->knn->screening(device, &knn->set) : "none";
    knn->result.unscreened_queries =
        knn->set.screens ? knn->result.unscreened_queries : asked->rows;
    return LINRAIL_OK;
}
