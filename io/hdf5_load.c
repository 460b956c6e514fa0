/* The core's side of the HDF5 plug-in. */
#include "base/plugin.h"
#include "counts.h"
#include "output.h"

#define PLUGIN_NAME "liblinrail_hdf5.so"

static int64_t host_room(const linrail_context *context) {
    return lr_account_room(&context->host_memory);
}

static void warn(linrail_context *context, const char *path, const char *text) {
    lr_warn(&context->ledger, "%s: %s", path, text);
}

const lr_hdf5_services lr_services_for_hdf5 = {.allocate = lr_allocate,
                                               .release = lr_free,
                                               .room = host_room,
                                               .threads = lr_threads,
                                               .fail = lr_record_failure,
                                               .failure = lr_failure,
                                               .warn = warn,
                                               .progress = lr_progress,
                                               .new_names = lr_new_names,
                                               .keep_name = lr_keep_name,
                                               .write_at = lr_write_output_at};

linrail_status lr_load_hdf5(lr_task *task, const lr_hdf5_plugin **plugin) {
    char why_not[LR_WARNING_CAPACITY];
    void *symbol =
        lr_find_plugin(PLUGIN_NAME, "linrail_hdf5_open",
                       "install the package linrail-hdf5, or build Linrail with the HDF5 library",
                       why_not, sizeof why_not);
    lr_hdf5_entry *entry = NULL;
    memcpy(&entry, &symbol, sizeof symbol);
    *plugin = entry ? entry(LR_HDF5_SEAM_VERSION, why_not, sizeof why_not) : NULL;
    if (!*plugin)
        return LR_FAIL(task->context, LINRAIL_IO_ERROR, "cannot %s %s, which needs HDF5: %s",
                       task->stage.name, task->path, why_not);
    return LINRAIL_OK;
}
