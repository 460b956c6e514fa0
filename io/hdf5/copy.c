/* Copies an h5ad element by element. Datasets go as they are stored, chunk by chunk. What an older
 * generation left unmarked gets its encoding. HDF5 is never told of a failed write, so any trouble
 * here is the input's. */
#include <string.h>

#include "input.h"
#include "writing.h"

enum {
    DEEPEST_NESTING = 32,
    BYTES_ON_TRUST = 4 << 20,
    GREATEST_GROWTH = 64
};

static bool is_word(lr_h5_name name, const char *word) {
    return strcmp(name.text, word) == 0;
}

static void copy_attribute(const lr_h5 *input, hid_t attribute, const char *name, hid_t target) {
    LR_SCOPED stored = H5Aget_type(attribute);
    LR_SCOPED type = H5Tcopy(stored);
    LR_SCOPED space = H5Aget_space(attribute);
    if (H5Tdetect_class(type, H5T_REFERENCE) != 0 || strncmp(name, "h5sparse_", 9) == 0)
        return;
    int64_t count = lr_max(H5Sget_simple_extent_npoints(space), 0);
    void *values = lr_h5_allocate(input, count, H5Tget_size(type));
    if (values && (count == 0 || H5Aread(attribute, type, values) >= 0)) {
        lr_set_attribute(target, name, type, space, values);
        if (count > 0)
            lr_h5_reclaim(type, space, values);
    }
    lr_h5_free(input, values);
}

typedef struct attribute_copy {
    const lr_h5 *input;
    hid_t target;
} attribute_copy;

static herr_t visit_attribute(hid_t source, const char *name, const H5A_info_t *facts, void *data) {
    (void)facts;
    const attribute_copy *copy = data;
    LR_SCOPED attribute = H5Aopen(source, name, H5P_DEFAULT);
    copy_attribute(copy->input, attribute, name, copy->target);
    return 0;
}

static void copy_attributes(const lr_h5 *input, hid_t source, hid_t target) {
    H5Aiterate2(source, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute,
                &(attribute_copy){input, target});
}

static const char *encoding_of_dataset(hid_t dataset) {
    LR_SCOPED space = H5Dget_space(dataset);
    H5S_class_t extent = H5Sget_simple_extent_type(space);
    H5T_class_t class = lr_h5_class(dataset);
    if (extent == H5S_NULL)
        return "null";
    if (class == H5T_STRING)
        return extent == H5S_SCALAR ? "string" : "string-array";
    LR_SCOPED type = H5Dget_type(dataset);
    bool is_complex = class == H5T_COMPOUND && H5Tget_nmembers(type) == 2 &&
                      is_word(lr_h5_field_name(type, 0), "r") &&
                      is_word(lr_h5_field_name(type, 1), "i");
    if (class == H5T_COMPOUND && !is_complex)
        return "rec-array";
    return extent == H5S_SCALAR ? "numeric-scalar" : "array";
}

/* Old files have strings of fixed length, and in `uns` a list of one stands for that string. */
static linrail_status upgrade_strings(const lr_h5 *input, hid_t dataset, hid_t parent,
                                      const char *name) {
    lr_strings strings;
    LR_TRY(lr_h5_read_strings(input, dataset, NULL, &strings));
    bool is_single = strings.count == 1 && strncmp(lr_h5_path(dataset).text, "uns/", 4) == 0 &&
                     is_word(lr_h5_text(parent, "encoding-type"), "dict");
    lr_new_strings(parent, name, !is_single, strings);
    return LINRAIL_OK;
}

static linrail_status copy_dataset(const lr_h5 *input, hid_t dataset, hid_t parent,
                                   const char *name) {
    bool is_marked = H5Aexists(dataset, "encoding-type") > 0;
    LR_SCOPED type = H5Dget_type(dataset);
    LR_SCOPED space = H5Dget_space(dataset);
    if (!is_marked && H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
        H5Sget_simple_extent_ndims(space) == 1)
        return upgrade_strings(input, dataset, parent, name);
    LR_TRY(lr_copy_values(input, dataset, parent, name));
    LR_SCOPED copy = H5Oopen(parent, name, H5P_DEFAULT);
    copy_attributes(input, dataset, copy);
    if (!is_marked)
        lr_mark(copy, encoding_of_dataset(dataset));
    return LINRAIL_OK;
}

static bool is_ordered(hid_t categories) {
    if (H5Aexists(categories, "ordered") <= 0)
        return false;
    LR_SCOPED attribute = H5Aopen(categories, "ordered", H5P_DEFAULT);
    LR_SCOPED space = H5Aget_space(attribute);
    int flag = 0;
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT, &flag);
    return flag != 0;
}

/* In version 0.7 a column of codes refers to its categories in a group beside it. */
static linrail_status upgrade_categorical(const lr_h5 *input, hid_t table, const char *name,
                                          hid_t target) {
    LR_SCOPED codes = H5I_INVALID_HID;
    LR_SCOPED categories = H5I_INVALID_HID;
    LR_TRY(lr_h5_member(input, table, name, H5I_DATASET, &codes));
    LR_TRY(lr_h5_member(input, table, lr_h5_print("__categories/%s", name).text, H5I_DATASET,
                        &categories));
    LR_SCOPED column = lr_new_group(target, name, "categorical");
    lr_set_flag(column, "ordered", is_ordered(categories));
    LR_TRY(copy_dataset(input, codes, column, "codes"));
    return copy_dataset(input, categories, column, "categories");
}

static linrail_status unlist_missing_columns(const lr_h5 *input, hid_t table) {
    lr_strings columns;
    LR_TRY(lr_h5_read_string_attribute(input, table, "column-order", &columns));
    int64_t kept = 0;
    for (int64_t column = 0; column < columns.count; column++)
        if (lr_h5_has(input, table, columns.items[column]))
            columns.items[kept++] = columns.items[column];
    columns.count = kept;
    lr_set_columns(table, columns);
    return LINRAIL_OK;
}

static linrail_status upgrade_marks(const lr_h5 *input, hid_t group, hid_t copy) {
    lr_h5_name encoding = lr_sparse_encoding(group);
    if (is_word(encoding, "csr_matrix") || is_word(encoding, "csc_matrix")) {
        int64_t shape[2];
        LR_TRY(lr_read_sparse_shape(input, group, shape));
        lr_set_shape(copy, shape);
        lr_mark(copy, encoding.text);
    } else if (is_word(encoding, "dataframe") ||
               (!*encoding.text && H5Aexists(group, "_index") > 0)) {
        lr_mark(copy, "dataframe");
    } else if (is_word(lr_h5_path(group), "raw")) {
        lr_mark(copy, "raw");
    }
    return LINRAIL_OK;
}

typedef struct group_copy {
    const lr_h5 *input;
    hid_t group;
    hid_t copy;
    int depth;
    bool is_table;
} group_copy;

static bool copy_inner_member(void *data, const char *name) {
    const group_copy *work = data;
    const lr_h5 *input = work->input;
    if (work->is_table && strcmp(name, "__categories") == 0)
        return true;
    if (work->is_table && lr_h5_has(input, work->group, lr_h5_print("__categories/%s", name).text))
        return upgrade_categorical(input, work->group, name, work->copy) == LINRAIL_OK;
    return lr_copy_member(input, work->group, name, work->copy, name, work->depth + 1) ==
           LINRAIL_OK;
}

static linrail_status copy_group(const lr_h5 *input, hid_t group, hid_t parent, const char *name,
                                 int depth) {
    if (depth > DEEPEST_NESTING)
        return LR_H5_REFUSE(input, "%.200s lies more than %d groups deep, or within itself",
                            lr_h5_path(group).text, DEEPEST_NESTING);
    LR_SCOPED copy = lr_new_group(parent, name, "dict");
    copy_attributes(input, group, copy);
    LR_TRY(upgrade_marks(input, group, copy));
    bool is_table = is_word(lr_h5_text(copy, "encoding-type"), "dataframe");
    lr_h5_visit_members(group, copy_inner_member,
                        &(group_copy){input, group, copy, depth, is_table});
    LR_TRY(lr_h5_check(input, lr_h5_path(group).text));
    return is_table ? unlist_missing_columns(input, copy) : LINRAIL_OK;
}

/* An element is copied once for each path to it, and links can make those exponentially many. */
static linrail_status check_growth(const lr_h5 *input, hid_t parent, const char *path) {
    LR_SCOPED output = H5Iget_file_id(parent);
    hsize_t size = 0;
    H5Fget_filesize(output, &size);
    if ((int64_t)size <= BYTES_ON_TRUST + GREATEST_GROWTH * input->size)
        return LINRAIL_OK;
    return LR_H5_REFUSE(input,
                        "at %.200s its copy has grown to more than %d times its size; links name "
                        "the same elements over and over",
                        path, GREATEST_GROWTH);
}

linrail_status lr_copy_member(const lr_h5 *input, hid_t group, const char *name, hid_t parent,
                              const char *new_name, int depth) {
    lr_h5_name path = lr_h5_member_path(group, name);
    H5L_info_t link = {.type = H5L_TYPE_HARD};
    H5Lget_info(group, name, &link, input->link_access);
    LR_TRY(check_growth(input, parent, path.text));
    LR_TRY(lr_h5_check(input, path.text));
    LR_SCOPED member = H5Oopen(group, name, input->link_access);
    H5I_type_t kind = member < 0 ? H5I_BADID : H5Iget_type(member);
    if ((member < 0 && link.type != H5L_TYPE_HARD) ||
        (kind == H5I_DATASET && lr_h5_is_external(member))) {
        lr_h5_forgive();
        input->access.core->warn(input->access.context, input->access.path,
                                 lr_h5_print("%.400s points outside the file, so it is left out",
                                             lr_h5_printable(path.text).text)
                                     .text);
    } else if (kind == H5I_GROUP) {
        LR_TRY(copy_group(input, member, parent, new_name, depth));
    } else if (kind == H5I_DATASET) {
        LR_TRY(copy_dataset(input, member, parent, new_name));
    }
    return lr_h5_check(input, path.text);
}

static linrail_status copy_top_member(const lr_h5 *input, const lr_h5 *output, lr_h5_name name) {
    bool is_of_old_raw = strncmp(name.text, "raw.", 4) == 0;
    lr_h5_name role = lr_h5_print("%s", name.text + (is_of_old_raw ? 4 : 0));
    lr_h5_name path = lr_h5_print("%s%s", is_of_old_raw ? "raw/" : "", role.text);
    if (is_of_old_raw && !lr_h5_has(output, output->root, "raw"))
        H5Gclose(lr_new_group(output->root, "raw", "raw"));
    bool is_table = is_word(role, "obs") || is_word(role, "var");
    if (is_table || is_word(role, "obsm") || is_word(role, "varm")) {
        LR_SCOPED member = H5I_INVALID_HID;
        LR_TRY(lr_h5_member(input, input->root, name.text, H5I_BADID, &member));
        if (!lr_h5_is_group(member) && lr_h5_class(member) == H5T_COMPOUND)
            return (is_table ? lr_upgrade_table : lr_upgrade_arrays)(input, output, member,
                                                                     path.text);
    }
    return lr_copy_member(input, input->root, name.text, output->root, path.text, 0);
}

static bool copy_unless_uns(void *data, const char *name) {
    const lr_h5 *const *files = data;
    return strcmp(name, "uns") == 0 ||
           copy_top_member(files[0], files[1], lr_h5_print("%s", name)) == LINRAIL_OK;
}

linrail_status lr_copy_h5ad(const lr_h5 *input, const lr_h5 *output) {
    copy_attributes(input, input->root, output->root);
    /* First, since old tables take their categories out of it. */
    if (lr_h5_has(input, input->root, "uns"))
        LR_TRY(lr_copy_member(input, input->root, "uns", output->root, "uns", 0));
    lr_h5_visit_members(input->root, copy_unless_uns, (const lr_h5 *[]){input, output});
    return lr_h5_check(input, "the root group");
}
