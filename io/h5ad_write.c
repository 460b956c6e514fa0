/* The public writer of h5ad files: the file itself, and what it keeps of the input. */
#include <stdio.h>

#include "h5ad.h"
#include "output.h"

void lr_put_again(lr_h5ad *writer, lr_element element) {
    if (lr_failure(writer->task->context) == LINRAIL_OK)
        writer->plugin->put(writer->output, &element);
}

void lr_put(lr_h5ad *writer, lr_element element) {
    size_t length = strlen(writer->replaced);
    if (writer->plugin->has(writer->output, element.parent, element.name))
        snprintf(writer->replaced + length, sizeof writer->replaced - length, "%s%s/%s",
                 length > 0 ? ", " : "", element.parent, element.name);
    lr_put_again(writer, element);
}

void lr_append(lr_h5ad *writer, const char *matrix, const char *name, lr_element_type type,
               lr_element_type stored, int64_t count, const void *values) {
    if (lr_failure(writer->task->context) == LINRAIL_OK)
        writer->plugin->append(writer->output,
                               &(lr_element){matrix, name, type, 1, {count}, values}, stored);
}

static void put_if_missing(lr_h5ad *writer, lr_element element) {
    if (!writer->plugin->has(writer->output, element.parent, element.name))
        lr_put(writer, element);
}

/* All features if `is_gene` is NULL. */
static linrail_status choose_features(lr_h5ad *writer, const uint8_t *is_gene, bool wants_genes,
                                      lr_feature_set *set) {
    int64_t features = writer->file->rows.columns;
    *set = (lr_feature_set){.features = LR_NEW(&writer->task->pool, int32_t, features),
                            .positions = LR_NEW(&writer->task->pool, int32_t, features)};
    if (!set->features || !set->positions)
        return LINRAIL_OUT_OF_MEMORY;
    for (int32_t feature = 0; feature < features; feature++) {
        bool belongs = !is_gene || (is_gene[feature] != 0) == wants_genes;
        set->positions[feature] = belongs ? (int32_t)set->count : -1;
        if (belongs)
            set->features[set->count++] = feature;
    }
    return LINRAIL_OK;
}

static void put_labels(lr_h5ad *writer, const lr_feature_set *set, const char **labels,
                       lr_element element) {
    const char **chosen = labels ? LR_NEW(&writer->task->pool, const char *, set->count) : NULL;
    if (!chosen)
        return;
    for (int64_t row = 0; row < set->count; row++)
        chosen[row] = labels[set->features[row]];
    element.rank = 1;
    element.shape[0] = set->count;
    element.values = chosen;
    put_if_missing(writer, element);
}

static void put_feature_table(lr_h5ad *writer, const char *parent, const char *name,
                              const lr_feature_set *set) {
    const lr_labels *labels = &writer->file->labels;
    char table[64];
    snprintf(table, sizeof table, "%s/%s", parent, name);
    put_labels(writer, set, labels->features,
               (lr_element){.parent = parent, .name = name, .type = LR_ELEMENT_TABLE});
    if (writer->file->stored.is_h5ad) /* it has its own columns, perhaps by other names */
        return;
    const char *const columns[] = {"gene_ids", "feature_types", "genome"};
    const char **const lists[] = {labels->ids, labels->types, labels->genomes};
    for (size_t column = 0; column < LR_COUNT(columns); column++)
        put_labels(
            writer, set, lists[column],
            (lr_element){.parent = table, .name = columns[column], .type = LR_ELEMENT_STRING});
}

static void put_dictionary_if_missing(lr_h5ad *writer, const char *parent, const char *name) {
    put_if_missing(writer,
                   (lr_element){.parent = parent, .name = name, .type = LR_ELEMENT_DICTIONARY});
}

/* Adds whatever of an h5ad's frame and matrix the output still lacks. */
static linrail_status write_input(lr_h5ad *writer) {
    static const char *const dictionaries[] = {"layers", "obsm", "obsp", "uns", "varm", "varp"};
    const linrail_counts_file *file = writer->file;
    const uint8_t *is_gene = file->stored.is_h5ad ? NULL : file->counts.is_gene;
    LR_TRY(choose_features(writer, is_gene, true, &writer->variables));
    for (size_t name = 0; name < LR_COUNT(dictionaries); name++)
        put_dictionary_if_missing(writer, ".", dictionaries[name]);
    put_if_missing(
        writer,
        (lr_element){".", "obs", LR_ELEMENT_TABLE, 1, {file->rows.rows}, file->labels.cells});
    put_feature_table(writer, file->options.raw ? "raw" : ".", "var", &writer->variables);
    if (file->options.raw)
        put_dictionary_if_missing(writer, "raw", "varm");
    if (file->stored.is_h5ad)
        return lr_failure(file->context);
    LR_TRY(lr_write_counts(writer, ".", "X", &writer->variables, is_gene ? 0.6 : 0.8));
    if (!is_gene)
        return LINRAIL_OK;
    lr_feature_set others;
    LR_TRY(choose_features(writer, is_gene, false, &others));
    put_feature_table(writer, "uns", "other_features", &others);
    return lr_write_counts(writer, "obsm", "other_features", &others, 0.8);
}

static linrail_status write_contents(lr_h5ad *writer, lr_output *output, linrail_cells *plan,
                                     const linrail_cells_result *result, const char *report) {
    lr_task *task = writer->task;
    linrail_counts_file *file = writer->file;
    if (output->is_direct)
        return LR_FAIL(task->context, LINRAIL_IO_ERROR,
                       "cannot write %s: an h5ad needs a file of its own", task->path);
    lr_hdf5_access access = file->access;
    access.path = task->path;
    access.descriptor = output->descriptor;
    access.output = output;
    linrail_status status =
        writer->plugin->create(&access, file->stored.is_h5ad ? file->input : NULL, &writer->output);
    if (status == LINRAIL_OK)
        status = write_input(writer);
    if (status == LINRAIL_OK)
        status = lr_write_results(writer, plan, result, report);
    linrail_status finished = writer->output ? writer->plugin->finish(writer->output) : status;
    return status == LINRAIL_OK ? finished : status;
}

static linrail_status check_output(lr_task *task, const linrail_counts_file *file) {
    LR_TRY(lr_task_check(task));
    struct stat existing;
    if (stat(task->path, &existing) != 0)
        return LINRAIL_OK;
    for (const struct stat *input = file->inputs; input < file->inputs + file->input_count; input++)
        if (input->st_dev == existing.st_dev && input->st_ino == existing.st_ino)
            return LR_REFUSE(task, LR_NO_LINE,
                             "the output would overwrite the input; choose another name");
    if (!S_ISREG(existing.st_mode))
        return LR_FAIL(task->context, LINRAIL_IO_ERROR,
                       "cannot write %s: an h5ad must be a regular file, and not a %s", task->path,
                       S_ISDIR(existing.st_mode) ? "folder" : "device or a pipe");
    return LINRAIL_OK;
}

static linrail_status get_result(lr_h5ad *writer, const linrail_cells *plan,
                                 linrail_cells_result *result) {
    linrail_context *context = writer->task->context;
    const linrail_rows *rows = &writer->file->rows;
    if (!plan || linrail_cells_get_result(plan, result) != LINRAIL_OK || !result->knn)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "there are no results to write; call linrail_cells_run first");
    if (result->cells != rows->rows || result->features != rows->columns)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "the plan ran on %" PRId64 " cells and %" PRId64
                       " features, but the file has %" PRId64 " and %" PRId64,
                       result->cells, result->features, rows->rows, rows->columns);
    return LINRAIL_OK;
}

/* Before any other call of the plan, which would end the life of its report. */
static linrail_status render_report(lr_h5ad *writer, linrail_cells *plan,
                                    const linrail_report *given, const char **text) {
    linrail_report own = {.struct_size = sizeof own};
    if (!given)
        LR_TRY(linrail_cells_report(plan, &own));
    const linrail_report *report = given ? given : &own;
    size_t length = linrail_report_json(report, NULL, 0);
    char *json = LR_NEW(&writer->task->pool, char, (int64_t)length + 1);
    if (!json)
        return LINRAIL_OUT_OF_MEMORY;
    linrail_report_json(report, json, length + 1);
    *text = lr_keep_name(&writer->file->store, json, length);
    return *text ? LINRAIL_OK : LINRAIL_OUT_OF_MEMORY;
}

static linrail_status write_h5ad(lr_h5ad *writer, linrail_cells *plan,
                                 const linrail_report *report) {
    lr_task *task = writer->task;
    linrail_cells_result result = {.struct_size = sizeof result};
    const char *json = NULL;
    LR_TRY(check_output(task, writer->file));
    LR_TRY(get_result(writer, plan, &result));
    LR_TRY(render_report(writer, plan, report, &json));
    LR_TRY(lr_load_hdf5(task, &writer->plugin));
    lr_output output;
    linrail_status status = lr_open_output(task, &output);
    if (status == LINRAIL_OK)
        status = write_contents(writer, &output, plan, &result, json);
    LR_TRY(lr_close_output(&output, status));
    if (*writer->replaced)
        LR_WARN_OF_INPUT(writer, "new results take the place of the input's %s", writer->replaced);
    return LINRAIL_OK;
}

linrail_status linrail_write_h5ad(linrail_counts_file *file, linrail_cells *plan,
                                  const linrail_report *report, const char *path) {
    if (!file)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(file->context, "write", path);
    lr_h5ad writer = {.task = &task, .file = file};
    return lr_task_end(&task, write_h5ad(&writer, plan, report));
}

linrail_status linrail_check_h5ad_path(linrail_counts_file *file, const char *path) {
    if (!file)
        return LINRAIL_INVALID_INPUT;
    lr_task task = lr_task_begin(file->context, "write", path);
    const lr_hdf5_plugin *plugin = NULL;
    LR_TRY(check_output(&task, file));
    LR_TRY(lr_load_hdf5(&task, &plugin));
    lr_output output;
    linrail_status status = lr_open_output(&task, &output);
    lr_close_output(&output, LINRAIL_CANCELLED); /* discards it */
    return status;
}
