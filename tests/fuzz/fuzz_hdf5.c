/* Our checks of an HDF5 file's content. HDF5 does not survive damage to a file's structure, so the
 * input is not the file: after a byte of options, it holds the choices that make one. */
#include "counts.h"
#include "h5/maker.h"
#include "hdf5/filters.h"
#include "output.h"
#include "support/reading.h"

/* The first step of writing an h5ad, which reads all the rest of the input. */
static void copy_h5ad(linrail_counts_file *file) {
    fuzz_path path = scratch_path("copy.h5ad");
    lr_task task = lr_task_begin(fuzz_context(), "write", path.text);
    lr_output output;
    linrail_status status = lr_open_output(&task, &output);
    lr_hdf5_access access = file->access;
    access.path = path.text;
    access.descriptor = output.descriptor;
    access.output = &output;
    lr_hdf5_output *copy = NULL;
    if (status == LINRAIL_OK)
        status = file->plugin->create(&access, file->input, &copy);
    linrail_status finished = copy ? file->plugin->finish(copy) : status;
    status = status == LINRAIL_OK ? finished : status;
    check_outcome(lr_task_end(&task, status));
    lr_close_output(&output, LINRAIL_CANCELLED); /* discards it */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_bytes input = {data, size};
    int flags = take_below(&input, 256);
    linrail_counts_options options = {.struct_size = sizeof options,
                                      .layer = flags % 4 == 1 ? "counts" : NULL,
                                      .raw = flags % 4 == 2,
                                      .genome = flags & 4 ? "hg" : NULL,
                                      .all_features = flags >> 3 & 1,
                                      .cells_are_rows = flags >= 240};
    fuzz_path path = scratch_path("input.h5");
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* HDF5 declines many of the choices */
    lr_register_lzf();
    make_counts_file(path.text, input);
    linrail_counts_file *file = read_counts_file(path.text, &options);
    if (file && file->stored.is_h5ad && flags & 16)
        copy_h5ad(file);
    linrail_counts_close(file);
    check_account_is_empty();
    REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL,
                             H5F_OBJ_FILE | H5F_OBJ_GROUP | H5F_OBJ_DATASET | H5F_OBJ_ATTR) == 0);
    return 0;
}
