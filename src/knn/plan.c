/* The public kNN plan, and the form in which it holds its points. */
#include <inttypes.h>

#include "backend/staging.h"
#include "knn/search.h"
#include "slab/gather.h"
#include "slab/reader.h"

/* Powers of two scale the points if their largest magnitude lies outside these exponents: up to 1,
 * or down no further than needed, since an outlier must not make the others' squares underflow. */
enum {
    LEAST_EXPONENT = -200,
    MOST_EXPONENT = 390,
    MOST_QUERY_EXPONENT = 400
};

static const double LARGEST_COORDINATE = 1e250;

struct linrail_knn {
    lr_journal journal;
    lr_knn search; /* without a device until it has points */
};

const char *linrail_metric_name(linrail_metric metric) {
    static const char *const names[] = {"euclidean", "cosine"};
    return (size_t)metric < LR_COUNT(names) ? names[metric] : NULL;
}

linrail_status linrail_knn_create(linrail_context *context, const linrail_knn_options *options,
                                  linrail_knn **plan) {
    if (plan)
        *plan = NULL;
    LR_TRY(lr_begin_creating(context, plan));
    linrail_knn_options ours;
    LR_TRY(lr_import_struct(context, "options", options, &ours, sizeof ours));
    LR_TRY(lr_check_range(context, "options", "metric", ours.metric, LINRAIL_COSINE));
    LR_TRY(
        lr_check_range(context, "options", "expected_queries", ours.expected_queries, INT64_MAX));
    *plan = lr_allocate(context, 1, sizeof **plan);
    if (!*plan)
        return LINRAIL_OUT_OF_MEMORY;
    **plan = (linrail_knn){.journal = {.context = context}, .search = {.options = ours}};
    return LINRAIL_OK;
}

static void forget_points(linrail_knn *plan) {
    lr_store_release(&plan->search.store);
    plan->search = (lr_knn){.options = plan->search.options};
}

void linrail_knn_destroy(linrail_knn *plan) {
    if (!plan)
        return;
    forget_points(plan);
    lr_free(plan->journal.context, plan);
}

static linrail_status make_unit_length(const lr_reader *reader, lr_store *store,
                                       const lr_slab *rows) {
    lr_device *device = store->device;
    lr_rescaling_job job = {
        .slab = *rows, .to_unit_length = true, .zero_row = LR_STORED(store, int64_t, 1)};
    LR_TRY(lr_store_check(store));
    device->services->zero(device, job.zero_row, sizeof(int64_t));
    int64_t length = rows->entries / lr_max(1, rows->rows);
    device->slab_programs->rescale_row(device, lr_costly_single_lanes(device, rows->rows, length),
                                       &job);
    int64_t mark = 0;
    LR_TRY(lr_fetch(device, &mark, job.zero_row, sizeof mark));
    if (mark == 0)
        return LINRAIL_OK;
    return LR_FAIL(device->context, LINRAIL_INVALID_INPUT,
                   "%s of %s (counting from %" PRId64
                   ") is zero, and so has no cosine; remove it, or use euclidean",
                   lr_row_text(reader, rows->rows - mark).text, reader->input.name,
                   reader->input.index_base);
}

static linrail_status rescale(const lr_knn *search, const lr_reader *reader, lr_store *store,
                              const lr_slab *rows) {
    if (search->options.metric == LINRAIL_COSINE)
        return make_unit_length(reader, store, rows);
    double largest = lr_found_magnitude(reader, LR_SLAB_LARGEST);
    if (largest / search->unit > ldexp(1, MOST_QUERY_EXPONENT))
        return LR_FAIL(store->device->context, LINRAIL_INVALID_INPUT,
                       "the queries reach %.3g, too far beyond the points for float64", largest);
    if (largest > LARGEST_COORDINATE)
        return LR_FAIL(store->device->context, LINRAIL_INVALID_INPUT,
                       "the largest magnitude in %s is %.3g; rescale it to at most %g",
                       reader->input.name, largest, LARGEST_COORDINATE);
    lr_rescaling_job job = {.slab = *rows, .exponent = -ilogb(search->unit)};
    if (job.exponent != 0)
        store->device->slab_programs->rescale_row(store->device, lr_rows_of(rows), &job);
    return LINRAIL_OK;
}

/* Screened dense rows are faster than sparse ones unless they are nearly all zeros. */
static bool is_better_dense(const lr_stream *stream) {
    const double most_zeros_per_entry = 300;
    double size = (double)stream->rows * (double)stream->columns;
    double room = (double)lr_account_room(lr_device_account(stream->device));
    double stored = (double)(stream->entries + stream->rows);
    return 8 * size <= 12 * stored || (size <= most_zeros_per_entry * stored && 24 * size <= room);
}

static linrail_status take_points(lr_knn *search, lr_reader *reader) {
    lr_device *device = search->store.device;
    lr_stream *stream = &reader->stream;
    bool is_dense = reader->input.chunk.is_dense;
    int64_t budget = is_dense ? 0 : lr_stream_budget(device, 0, LR_MOST_KEPT_ON_HOST) / 2;
    LR_TRY(lr_reader_start(reader, device, budget));
    if (!is_dense) {
        LR_TRY(lr_stream_measure(stream, "setup"));
        is_dense = is_better_dense(stream);
    }
    LR_TRY(lr_gather_stream(stream, "setup", is_dense, &search->store, &search->set.points));
    double largest = lr_found_magnitude(reader, LR_SLAB_LARGEST);
    int exponent = largest > 0 ? ilogb(largest) : 0;
    search->unit =
        ldexp(1, exponent < LEAST_EXPONENT ? exponent : (int)lr_max(0, exponent - MOST_EXPONENT));
    search->result = (linrail_knn_result){.points = stream->rows, .columns = stream->columns};
    return rescale(search, reader, &search->store, &search->set.points);
}

/* Queries are read as the points are, and each one's neighbors must be selected and returned. */
static void add_queries(double queries, double entries, lr_job *job) {
    const double flops_of_selection = 240e3;
    job->flops += flops_of_selection * queries;
    job->memory_bytes += 40 * entries;
    job->input_bytes += 8 * entries;
}

static linrail_status choose_device(linrail_knn *plan, const lr_input *input) {
    double rows = (double)input->rows;
    double queries = (double)plan->search.options.expected_queries;
    double searched = queries > 0 ? queries : rows;
    double entries = lr_input_entries(input);
    double columns = fmin((double)input->columns, 100 * entries / rows);
    lr_job job = {.scalar = LINRAIL_FLOAT32,
                  .flops = lr_knn_flops(searched, rows, columns + 8),
                  .memory_bytes = 40 * entries,
                  .input_bytes = 8 * entries + 200 * searched,
                  .input_on_gpu = lr_input_is_on_gpu(input)};
    add_queries(queries, queries * entries / rows, &job);
    return lr_journal_choose(&plan->journal, &job);
}

static linrail_status fit(linrail_knn *plan, const linrail_rows *points, lr_reader *reader) {
    lr_journal *journal = &plan->journal;
    LR_TRY(lr_journal_enter(journal));
    forget_points(plan);
    lr_journal_clear(journal);
    LR_TRY(lr_input_open(journal->context, "the matrix of points", points, &reader->input));
    if (reader->input.rows == 0)
        return LR_FAIL(journal->context, LINRAIL_INVALID_INPUT, "there are no points");
    LR_TRY(choose_device(plan, &reader->input));
    plan->search.store.device = journal->choice.device;
    linrail_stage stage = lr_journal_begin(journal, "setup");
    linrail_status status = lr_journal_end(journal, stage, take_points(&plan->search, reader));
    if (status != LINRAIL_OK)
        forget_points(plan);
    return status;
}

linrail_status linrail_knn_fit(linrail_knn *plan, const linrail_rows *points) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_reader reader = {0};
    linrail_status status = lr_journal_leave(&plan->journal, fit(plan, points, &reader));
    lr_reader_close(&reader);
    return status;
}

/* One call of linrail_knn_search. */
typedef struct inquiry {
    lr_knn *search;
    bool has_queries;
    lr_reader reader;
    lr_store store;
    lr_neighbors found;
} inquiry;

static linrail_status answer(inquiry *call, int64_t k) {
    if (!call->has_queries)
        return lr_knn_search(call->search, NULL, k, &call->store, &call->found);
    lr_stream *stream = &call->reader.stream;
    bool is_dense = !call->search->set.points.starts;
    lr_slab queries;
    LR_TRY(lr_reader_start(&call->reader, call->store.device, 0));
    LR_TRY(is_dense ? LINRAIL_OK : lr_stream_measure(stream, "knn"));
    LR_TRY(lr_gather_stream(stream, "knn", is_dense, &call->store, &queries));
    LR_TRY(rescale(call->search, &call->reader, &call->store, &queries));
    return lr_knn_search(call->search, &queries, k, &call->store, &call->found);
}

static linrail_status check_inquiry(linrail_context *context, inquiry *call,
                                    const linrail_rows *queries, const linrail_neighbors *view) {
    const lr_slab *points = &call->search->set.points;
    const lr_input *input = &call->reader.input;
    if (!call->store.device)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan has no points; call linrail_knn_fit first");
    if (queries)
        LR_TRY(lr_input_open(context, "the matrix of queries", queries, &call->reader.input));
    if (queries && input->columns != points->columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the queries have %" PRId64 " columns, and the points %" PRId64,
                       input->columns, points->columns);
    int64_t rows = queries ? input->rows : points->rows;
    if (view->rows != rows)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "neighbors has %" PRId64 " rows, but there are %" PRId64 " queries",
                       view->rows, rows);
    return lr_check_neighbor_count(context, view->k, points->rows, "points", !queries);
}

static linrail_status search(lr_journal *journal, inquiry *call, const linrail_rows *queries,
                             const linrail_neighbors *neighbors) {
    LR_TRY(lr_journal_enter(journal));
    linrail_neighbors view;
    lr_device *holder = NULL;
    LR_TRY(lr_import_neighbors(journal->context, neighbors, &view, &holder));
    LR_TRY(check_inquiry(journal->context, call, queries, &view));
    lr_stage_forget(&journal->ledger, "download");
    const lr_slab *points = &call->search->set.points;
    linrail_stage stage = lr_journal_begin(journal, "knn");
    stage.flops = lr_knn_flops((double)view.rows, (double)points->rows,
                               (double)points->entries / (double)points->rows);
    LR_TRY(lr_journal_end(journal, stage, answer(call, view.k)));
    return lr_download_neighbors(journal, &call->found, neighbors);
}

linrail_status linrail_knn_search(linrail_knn *plan, const linrail_rows *queries,
                                  const linrail_neighbors *neighbors) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    inquiry call = {.search = &plan->search,
                    .has_queries = queries != NULL,
                    .store = {.device = plan->search.store.device}};
    linrail_status status = search(&plan->journal, &call, queries, neighbors);
    lr_journal_leave(&plan->journal, status);
    lr_reader_close(&call.reader);
    lr_store_release(&call.store);
    return status;
}

linrail_status linrail_knn_get_result(const linrail_knn *plan, linrail_knn_result *result) {
    return plan ? lr_give_struct(result, &plan->search.result, sizeof *result)
                : LINRAIL_INVALID_INPUT;
}

linrail_status linrail_knn_report(linrail_knn *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    const linrail_knn_result *result = &plan->search.result;
    bool has_points = result->points > 0;
    bool has_searched = result->screening != NULL;
    const linrail_figure figures[] = {
        lr_count_figure("points", has_points ? result->points : -1),
        lr_count_figure("columns", has_points ? result->columns : -1),
        lr_count_figure("queries", has_searched ? result->queries : -1),
        lr_count_figure("k", has_searched ? result->k : -1),
        lr_text_figure("metric", linrail_metric_name(plan->search.options.metric)),
        lr_text_figure("screening", result->screening),
        lr_count_figure("unscreened_queries", has_searched ? result->unscreened_queries : -1)};
    return lr_journal_report(&plan->journal, LINRAIL_FLOAT64, figures, LR_COUNT(figures), report);
}

linrail_status linrail_nearest_neighbors(linrail_context *context,
                                         const linrail_knn_options *options,
                                         const linrail_rows *points,
                                         const linrail_neighbors *neighbors,
                                         linrail_knn_result *result) {
    linrail_knn *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(linrail_knn_create(context, options, &plan));
    plan->search.options.expected_queries = 0;
    linrail_status status = linrail_knn_fit(plan, points);
    if (status == LINRAIL_OK)
        status = linrail_knn_search(plan, NULL, neighbors);
    linrail_knn_get_result(plan, result);
    linrail_knn_destroy(plan);
    return status;
}
