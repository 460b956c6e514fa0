/* The neighbor graph. Each edge and its reverse are sorted by row and column, which puts the two
 * directions of a pair side by side, however many points share one neighbor. */
#include "knn/search.h"

#include <inttypes.h>

#include "backend/algebra_kernels.h"
#include "backend/slab_programs.h"
#include "backend/staging.h"
#include "slab/output.h"

static linrail_status check_fault(lr_device *device, const lr_edges_job *job, const char *words) {
    int64_t mark = 0;
    LR_TRY(lr_fetch(device, &mark, job->fault, sizeof mark));
    if (mark == 0)
        return LINRAIL_OK;
    return LR_FAIL(device->context, LINRAIL_INVALID_INPUT, "row %" PRId64 " of the neighbors %s",
                   job->rows - mark, words);
}

static linrail_status sort_edges(lr_store *scratch, lr_edges_job *job) {
    lr_device *device = scratch->device;
    int64_t count = 2 * job->rows * job->k;
    lr_sorting sorting = {.count = count,
                          .range = job->rows,
                          .keys = job->keys,
                          .items = job->edges,
                          .sorted_keys = LR_STORED(scratch, int32_t, count),
                          .sorted_items = LR_STORED(scratch, int32_t, count)};
    void *work = lr_store_take(scratch, device->integer->sort_bytes(device, &sorting), 1);
    LR_TRY(lr_store_check(scratch));
    device->integer->sort(device, &sorting, work);
    lr_store_drop(scratch, work);
    lr_store_drop(scratch, job->keys);
    lr_store_drop(scratch, job->edges);
    job->keys = sorting.sorted_keys;
    job->edges = sorting.sorted_items;
    return LINRAIL_OK;
}

static linrail_status list_edges(lr_store *scratch, lr_edges_job *job) {
    lr_device *device = scratch->device;
    const lr_slab_programs *programs = device->slab_programs;
    lr_rows edges = lr_single_lanes(2 * job->rows * job->k);
    job->weights = LR_STORED(scratch, double, job->rows * job->k);
    job->keys = LR_STORED(scratch, int32_t, edges.count);
    job->edges = LR_STORED(scratch, int32_t, edges.count);
    job->fault = LR_STORED(scratch, int64_t, 1);
    LR_TRY(lr_store_check(scratch));
    device->services->zero(device, job->fault, sizeof(int64_t));
    programs->weigh_neighbors(device, lr_costly_single_lanes(device, job->rows, 64 * job->k), job);
    LR_TRY(check_fault(device, job,
                       "names itself or no point, or has a negative or non-finite distance"));
    programs->key_edge_by_column(device, edges, job);
    LR_TRY(sort_edges(scratch, job));
    programs->key_edge_by_row(device, edges, job);
    return sort_edges(scratch, job);
}

static linrail_status unite_edges(lr_store *scratch, lr_store *store, lr_edges_job *job) {
    lr_device *device = scratch->device;
    lr_rows edges = lr_single_lanes(2 * job->rows * job->k);
    lr_slab *graph = &job->graph;
    job->places = LR_STORED(scratch, int64_t, edges.count + 1);
    void *work = lr_store_take(scratch, device->integer->scan_bytes(device, edges.count), 1);
    LR_TRY(lr_store_check(scratch));
    device->slab_programs->count_edge(device, edges, job);
    device->integer->scan(device, job->places, edges.count, work);
    LR_TRY(lr_fetch(device, &graph->entries, job->places + edges.count, sizeof(int64_t)));
    LR_TRY(check_fault(device, job, "names a point twice"));
    graph->starts = LR_STORED(store, int64_t, job->rows + 1);
    graph->indices = LR_STORED(store, int32_t, graph->entries);
    graph->values = LR_STORED(store, double, graph->entries);
    LR_TRY(lr_store_check(store));
    device->slab_programs->place_edge(device, edges, job);
    device->slab_programs->start_edges(device, lr_single_lanes(job->rows + 1), job);
    return LINRAIL_OK;
}

linrail_status lr_check_graph_size(linrail_context *context, int64_t rows, int64_t k) {
    if (2 * rows * k < INT32_MAX)
        return LINRAIL_OK;
    return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                   "a graph of %" PRId64 " points can have at most %" PRId64 " neighbors of each",
                   rows, (INT32_MAX - 1) / (2 * rows));
}

linrail_status lr_connect(const lr_neighbors *neighbors, lr_store *store, lr_slab *graph) {
    lr_edges_job job = {.rows = neighbors->rows,
                        .k = neighbors->k,
                        .neighbors = neighbors->indices,
                        .distances = neighbors->distances,
                        .graph = {.rows = neighbors->rows, .columns = neighbors->rows}};
    lr_store scratch = {.device = store->device};
    linrail_status status = list_edges(&scratch, &job);
    if (status == LINRAIL_OK)
        status = unite_edges(&scratch, store, &job);
    lr_store_release(&scratch);
    *graph = job.graph;
    return status;
}

static linrail_status connect_view(const linrail_neighbors *view, lr_device *holder,
                                   lr_store *store, linrail_sparse *graph) {
    lr_neighbors lists = {view->rows, view->k, view->indices, view->distances};
    if (holder != store->device) {
        lists.indices = lr_store_copy(store, holder, view->indices, view->rows * view->k, 4);
        lists.distances = lr_store_copy(store, holder, view->distances, view->rows * view->k, 8);
        LR_TRY(lr_store_check(store));
    }
    lr_slab slab;
    LR_TRY(lr_connect(&lists, store, &slab));
    return lr_deliver_sparse(store->device, &slab, graph);
}

linrail_status linrail_connectivities(linrail_context *context, const linrail_neighbors *neighbors,
                                      linrail_sparse *graph) {
    if (!context)
        return LINRAIL_INVALID_INPUT;
    LR_TRY(lr_enter_call(context, NULL));
    linrail_neighbors view;
    lr_device *holder = NULL;
    LR_TRY(lr_check_sparse_output(context, "graph", graph));
    LR_TRY(lr_import_neighbors(context, neighbors, &view, &holder));
    LR_TRY(lr_check_neighbor_count(context, view.k, view.rows, "points", true));
    LR_TRY(lr_check_graph_size(context, view.rows, view.k));
    if (!view.distances)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT, "neighbors.distances is NULL");
    double edges = (double)view.rows * (double)view.k;
    lr_job job = {.flops = 2000 * edges,
                  .cpu_slowness = 8, /* exponentials, one at a time */
                  .memory_bytes = 200 * edges,
                  .input_bytes = 36 * edges,
                  .input_on_gpu = !holder->is_host};
    lr_choice choice;
    LR_TRY(lr_choose_device(context, &job, &choice));
    linrail_stage stage = lr_stage_begin(context, "graph", choice.device->name);
    lr_store store = {.device = choice.device};
    linrail_status status = connect_view(&view, holder, &store, graph);
    lr_store_release(&store);
    lr_stage_replace(context, &context->ledger, stage);
    return status;
}
