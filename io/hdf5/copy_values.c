/* HDF5 copies most datasets as they are stored. Filtered chunks that hold addresses it inflates and
 * rewrites, without a bound, and past the end of a buffer if a filter changes that buffer's size.
 * So those are read and written here. */
#include "bounds.h"
#include "lists.h"
#include "writing.h"

typedef struct rewriting {
    hid_t dataset;
    hid_t type;
} rewriting;

static void write_slice(void *data, int64_t first, int64_t count, const void *values) {
    const rewriting *copy = data;
    LR_SCOPED stored = H5Dget_space(copy->dataset);
    LR_SCOPED given = lr_h5_select_rows(stored, first, count);
    H5Dwrite(copy->dataset, copy->type, given, stored, H5P_DEFAULT, values);
}

/* References are left empty, as HDF5 leaves them. */
static linrail_status rewrite(const lr_h5 *input, hid_t dataset, hid_t type, hid_t list,
                              hid_t parent, const char *name) {
    LR_TRY(lr_h5_check_chunks(input, dataset));
    LR_SCOPED space = H5Dget_space(dataset);
    LR_SCOPED copy = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
    if (H5Tget_class(type) == H5T_REFERENCE)
        return lr_h5_check(input, lr_h5_path(dataset).text);
    return lr_h5_read_list(input, dataset, type, write_slice, &(rewriting){copy, type});
}

linrail_status lr_copy_values(const lr_h5 *input, hid_t dataset, hid_t parent, const char *name) {
    LR_SCOPED stored = H5Dget_type(dataset);
    LR_SCOPED type = H5Tcopy(stored);
    LR_SCOPED list = H5Dget_create_plist(dataset);
    bool holds_addresses = lr_h5_has_variable_length(type) || H5Tget_class(type) == H5T_REFERENCE;
    if (holds_addresses && H5Pget_nfilters(list) > 0)
        return rewrite(input, dataset, type, list, parent, name);
    LR_SCOPED options = H5Pcreate(H5P_OBJECT_COPY);
    H5Pset_copy_object(options, H5O_COPY_WITHOUT_ATTR_FLAG);
    H5Ocopy(dataset, ".", parent, name, options, H5P_DEFAULT);
    return lr_h5_check(input, lr_h5_path(dataset).text);
}
