/* The plug-in's entries, each of which takes the lock. */
#include <stdio.h>
#include <string.h>

#include "input.h"
#include "writing.h"

static linrail_status open_locked(const lr_hdf5_access *access,
                                  const linrail_counts_options *options, lr_hdf5_input *input,
                                  lr_hdf5_counts *counts) {
    const lr_h5 *file = &input->file;
    LR_TRY(lr_h5_open(access, &input->file));
    counts->is_h5ad = lr_h5_has(file, file->root, "X") ||
                      (lr_h5_has(file, file->root, "obs") && !lr_h5_has(file, file->root, "mod"));
    LR_TRY(lr_h5_check(file, "the root group"));
    LR_TRY((counts->is_h5ad ? lr_open_h5ad : lr_open_10x)(input, options, counts));
    const lr_array *values = &input->stream.matrix.values;
    counts->cells = input->cells;
    counts->features = input->features;
    counts->entries = values->shape[0] * values->shape[1];
    counts->source = (linrail_source){sizeof counts->source, lr_read_chunk, input};
    return lr_h5_check(file, "the file");
}

static linrail_status open_input(const lr_hdf5_access *access,
                                 const linrail_counts_options *options, lr_hdf5_input **address,
                                 lr_hdf5_counts *counts) {
    lr_hdf5_input *input = access->core->allocate(access->context, 1, sizeof *input);
    if (!input)
        return LINRAIL_OUT_OF_MEMORY;
    *input = (lr_hdf5_input){.stream.file = &input->file};
    *address = input;
    *counts = (lr_hdf5_counts){.has_genes_of_var = true};
    lr_h5_enter();
    linrail_status status = open_locked(access, options, input, counts);
    lr_h5_leave();
    return status;
}

static void close_input(lr_hdf5_input *input) {
    lr_h5 *file = &input->file;
    lr_rest_stream(&input->stream);
    lr_free_bands(file, &input->bands);
    lr_h5_enter();
    lr_close_array(&input->stream.matrix.values);
    lr_close_array(&input->stream.matrix.indices);
    lr_h5_close(file);
    lr_h5_leave();
    lr_h5_free(file, input->stream.matrix.offsets);
    lr_h5_free(file, input->chunk_offsets);
    lr_h5_free(file, input);
}

static linrail_status create_locked(const lr_hdf5_access *access, const lr_hdf5_input *original,
                                    lr_h5 *output) {
    LR_TRY(lr_h5_open(access, output));
    if (original)
        LR_TRY(lr_copy_h5ad(&original->file, output));
    lr_mark(output->root, "anndata");
    return lr_h5_check(output, "the root group");
}

static linrail_status create_output(const lr_hdf5_access *access, lr_hdf5_input *original,
                                    lr_h5 **output) {
    if (original) { /* its memory is better spent on the results */
        lr_rest_stream(&original->stream);
        lr_free_bands(&original->file, &original->bands);
    }
    *output = access->core->allocate(access->context, 1, sizeof **output);
    if (!*output)
        return LINRAIL_OUT_OF_MEMORY;
    lr_h5_enter();
    linrail_status status = create_locked(access, original, *output);
    lr_h5_leave();
    return status;
}

static bool has_element(lr_h5 *output, const char *parent, const char *name) {
    lr_h5_name path = lr_h5_print("%s/%s", parent, name);
    lr_h5_enter();
    bool exists = lr_h5_has(output, output->root, strcmp(parent, ".") == 0 ? name : path.text);
    lr_h5_leave();
    return exists;
}

static linrail_status put_element(lr_h5 *output, const lr_element *element) {
    lr_h5_enter();
    linrail_status status = lr_put_element(output, element);
    lr_h5_leave();
    return status;
}

static linrail_status append_values(lr_h5 *output, const lr_element *part, lr_element_type stored) {
    lr_h5_enter();
    linrail_status status = lr_append_values(output, part, stored);
    lr_h5_leave();
    return status;
}

static linrail_status finish_output(lr_h5 *output) {
    lr_h5_enter();
    lr_h5_close(output);
    linrail_status status = lr_h5_check(output, "closing it");
    lr_h5_leave();
    lr_h5_free(output, output);
    return status;
}

lr_hdf5_entry linrail_hdf5_open;

const lr_hdf5_plugin *linrail_hdf5_open(int seam_version, char *why_not, size_t capacity) {
    static const lr_hdf5_plugin plugin = {.open = open_input,
                                          .close = close_input,
                                          .create = create_output,
                                          .has = has_element,
                                          .put = put_element,
                                          .append = append_values,
                                          .finish = finish_output};
    if (seam_version != LR_HDF5_SEAM_VERSION) {
        snprintf(why_not, capacity, "the plug-in belongs to another version of Linrail");
        return NULL;
    }
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    lr_h5_enter();
    H5get_libversion(&major, &minor, &release);
    lr_h5_leave();
    if (major != H5_VERS_MAJOR || (major == 1 && minor != H5_VERS_MINOR)) {
        snprintf(why_not, capacity,
                 "the plug-in was built for HDF5 %d.%d, but the process has %u.%u", H5_VERS_MAJOR,
                 H5_VERS_MINOR, major, minor);
        return NULL;
    }
    return &plugin;
}
