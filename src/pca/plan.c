/* The public PCA plan. */
#include <inttypes.h>

#include "backend/journal.h"
#include "pca/cost.h"
#include "pca/model.h"
#include "slab/reader.h"
#include "sparse/view.h"

struct linrail_pca {
    lr_journal journal;
    linrail_pca_options options;
    lr_pca model;
};

const char *linrail_pca_method_name(linrail_pca_method method) {
    static const char *const names[] = {"auto", "dense-gram", "sparse-gram", "operator"};
    return (size_t)method < LR_COUNT(names) ? names[method] : NULL;
}

linrail_status linrail_pca_create(linrail_context *context, const linrail_pca_options *options,
                                  linrail_pca **plan) {
    if (plan)
        *plan = NULL;
    LR_TRY(lr_begin_creating(context, plan));
    linrail_pca_options ours;
    LR_TRY(lr_import_struct(context, "options", options, &ours, sizeof ours));
    LR_TRY(lr_check_pca_options(context, &ours));
    *plan = lr_allocate(context, 1, sizeof **plan);
    if (!*plan)
        return LINRAIL_OUT_OF_MEMORY;
    **plan = (linrail_pca){.journal = {.context = context}, .options = ours};
    return LINRAIL_OK;
}

void linrail_pca_destroy(linrail_pca *plan) {
    if (!plan)
        return;
    lr_pca_release(&plan->model);
    lr_free(plan->journal.context, plan);
}

static linrail_status choose_device(linrail_pca *plan, const lr_input *input, int64_t components) {
    double entries = lr_input_entries(input);
    double score_bytes = 8 * (double)input->rows * (double)components;
    lr_job job = {.cpu_slowness = 2,
                  .memory_bytes = 190 * entries + score_bytes,
                  .input_bytes = 12 * entries + score_bytes,
                  .serial_steps = 5000,
                  .input_on_gpu = lr_input_is_on_gpu(input)};
    lr_pca_size size = {(double)input->rows, (double)input->columns, entries};
    lr_add_pca_work(&job, size, (double)components);
    return lr_journal_choose(&plan->journal, &job);
}

static linrail_status fit_rows(linrail_pca *plan, lr_reader *reader,
                               const linrail_pca_options *options) {
    lr_device *device = plan->journal.choice.device;
    int64_t needed = lr_pca_bytes(reader->input.rows, reader->input.columns, options->components);
    reader->refuses_huge = true;
    reader->refuses_tiny = true;
    LR_TRY(lr_reader_start(reader, device, lr_stream_budget(device, needed, LR_MOST_KEPT_ON_HOST)));
    LR_TRY(lr_pca_fit(&plan->model, &reader->stream, options, &plan->journal.ledger));
    int64_t constant = plan->model.result.constant_columns;
    if (constant > 0 && options->scale)
        lr_warn(&plan->journal.ledger,
                "constant columns cannot be scaled, and stay zero: %" PRId64 " of them", constant);
    return LINRAIL_OK;
}

static linrail_status fit(linrail_pca *plan, const linrail_rows *x, lr_reader *reader) {
    lr_journal *journal = &plan->journal;
    LR_TRY(lr_journal_enter(journal));
    lr_pca_release(&plan->model);
    lr_journal_clear(journal);
    LR_TRY(lr_input_open(journal->context, "the matrix", x, &reader->input));
    linrail_pca_options options = plan->options;
    LR_TRY(lr_count_components(journal->context, options.components, reader->input.rows, "rows",
                               reader->input.columns, "columns", &options.components));
    LR_TRY(choose_device(plan, &reader->input, options.components));
    linrail_stage stage = lr_journal_begin(journal, "pca");
    linrail_status status = fit_rows(plan, reader, &options);
    stage.flops = plan->model.flops;
    status = lr_journal_end(journal, stage, status);
    if (status != LINRAIL_OK)
        lr_pca_release(&plan->model);
    return status;
}

linrail_status linrail_pca_fit(linrail_pca *plan, const linrail_rows *x) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_reader reader = {0};
    linrail_status status = lr_journal_leave(&plan->journal, fit(plan, x, &reader));
    lr_reader_close(&reader);
    return status;
}

static linrail_status enter_fitted(linrail_pca *plan) {
    LR_TRY(lr_journal_enter(&plan->journal));
    if (plan->model.device)
        return LINRAIL_OK;
    return LR_FAIL(plan->journal.context, LINRAIL_INVALID_INPUT,
                   "the plan has no components; call linrail_pca_fit first");
}

static linrail_status get_scores(linrail_pca *plan, const linrail_dense *scores) {
    LR_TRY(enter_fitted(plan));
    return lr_download_scores(&plan->journal, &plan->model, scores);
}

linrail_status linrail_pca_get_scores(linrail_pca *plan, const linrail_dense *scores) {
    return LR_PLAN_CALL(plan, get_scores(plan, scores));
}

static linrail_status project(linrail_pca *plan, const linrail_rows *x, const linrail_dense *scores,
                              lr_reader *reader) {
    LR_TRY(enter_fitted(plan));
    linrail_context *context = plan->journal.context;
    LR_TRY(lr_input_open(context, "the matrix", x, &reader->input));
    if (reader->input.columns != plan->model.result.columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the matrix has %" PRId64 " columns, but the fit had %" PRId64,
                       reader->input.columns, plan->model.result.columns);
    reader->refuses_huge = true;
    LR_TRY(lr_reader_start(reader, plan->model.device, 0));
    return lr_project_to(&plan->journal, &plan->model, &reader->stream, scores);
}

linrail_status linrail_pca_project(linrail_pca *plan, const linrail_rows *x,
                                   const linrail_dense *scores) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    lr_reader reader = {0};
    linrail_status status = lr_journal_leave(&plan->journal, project(plan, x, scores, &reader));
    lr_reader_close(&reader);
    return status;
}

linrail_status linrail_pca_get_result(const linrail_pca *plan, linrail_pca_result *result) {
    return plan ? lr_give_struct(result, &plan->model.result, sizeof *result)
                : LINRAIL_INVALID_INPUT;
}

linrail_status linrail_pca_report(linrail_pca *plan, linrail_report *report) {
    if (!plan)
        return LINRAIL_INVALID_INPUT;
    const linrail_pca_result *result = &plan->model.result;
    bool is_fitted = plan->model.device != NULL;
    const linrail_figure figures[] = {
        lr_count_figure("rows", is_fitted ? result->rows : -1),
        lr_count_figure("columns", is_fitted ? result->columns : -1),
        lr_count_figure("components", is_fitted ? result->components : -1),
        lr_text_figure("method", is_fitted ? linrail_pca_method_name(result->method) : NULL),
        lr_count_figure("products", is_fitted ? result->products : -1),
        lr_real_figure("residual", is_fitted ? result->residual : NAN),
        lr_real_figure("explained_variance", lr_explained_variance(result))};
    return lr_journal_report(&plan->journal, LINRAIL_FLOAT64, figures, LR_COUNT(figures), report);
}

static linrail_pca_result without_arrays(const linrail_pca_result *result) {
    return (linrail_pca_result){.rows = result->rows,
                                .columns = result->columns,
                                .components = result->components,
                                .residual = result->residual,
                                .products = result->products,
                                .constant_columns = result->constant_columns,
                                .method = result->method};
}

linrail_status linrail_principal_components(linrail_context *context,
                                            const linrail_pca_options *options,
                                            const linrail_rows *x, const linrail_dense *scores,
                                            linrail_pca_result *result) {
    linrail_dense view;
    linrail_pca *plan = NULL;
    LR_TRY(lr_begin_one_call(context, result));
    LR_TRY(lr_import_dense(context, "scores", scores, &view));
    LR_TRY(linrail_pca_create(context, options, &plan));
    plan->options.components = view.columns;
    linrail_status status = linrail_pca_fit(plan, x);
    if (status == LINRAIL_OK)
        status = linrail_pca_get_scores(plan, scores);
    linrail_pca_result figures = without_arrays(&plan->model.result);
    lr_export_struct(result, &figures, sizeof figures);
    lr_journal_pass_warnings(&plan->journal);
    linrail_pca_destroy(plan);
    return status;
}
