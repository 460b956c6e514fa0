#include "writing.h"

#include <string.h>

enum {
    SHORTEST_CHUNK = 1 << 8,
    LONGEST_CHUNK = 1 << 17
};

void lr_set_attribute(hid_t object, const char *name, hid_t type, hid_t space, const void *values) {
    if (H5Aexists(object, name) > 0)
        H5Adelete(object, name);
    LR_SCOPED attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (H5Sget_simple_extent_npoints(space) > 0)
        H5Awrite(attribute, type, values);
}

static hid_t new_space(int rank, int64_t rows, int64_t columns) {
    const hsize_t shape[2] = {(hsize_t)rows, (hsize_t)columns};
    return rank == 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(rank, shape, NULL);
}

static hid_t new_type(lr_element_type type) {
    const hid_t numbers[] = {[LR_ELEMENT_FLOAT64] = H5T_NATIVE_DOUBLE,
                             [LR_ELEMENT_FLOAT32] = H5T_NATIVE_FLOAT,
                             [LR_ELEMENT_INT64] = H5T_NATIVE_INT64,
                             [LR_ELEMENT_INT32] = H5T_NATIVE_INT32};
    if (type < LR_ELEMENT_BOOLEAN)
        return H5Tcopy(numbers[type]);
    if (type != LR_ELEMENT_BOOLEAN)
        return lr_h5_string_type();
    hid_t boolean = H5Tenum_create(H5T_NATIVE_INT8);
    H5Tenum_insert(boolean, "FALSE", &(int8_t){0});
    H5Tenum_insert(boolean, "TRUE", &(int8_t){1});
    return boolean;
}

static void set_values(hid_t object, const char *name, lr_element_type element, int rank,
                       int64_t count, const void *values) {
    LR_SCOPED type = new_type(element);
    LR_SCOPED space = new_space(rank, count, 0);
    lr_set_attribute(object, name, type, space, values);
}

void lr_set_text(hid_t object, const char *name, const char *text) {
    set_values(object, name, LR_ELEMENT_STRING, 0, 1, &text);
}

void lr_set_flag(hid_t object, const char *name, bool flag) {
    set_values(object, name, LR_ELEMENT_BOOLEAN, 0, 1, &flag);
}

void lr_set_shape(hid_t group, const int64_t shape[2]) {
    set_values(group, "shape", LR_ELEMENT_INT64, 1, 2, shape);
}

void lr_set_columns(hid_t table, lr_strings columns) {
    set_values(table, "column-order", columns.count > 0 ? LR_ELEMENT_STRING : LR_ELEMENT_FLOAT64, 1,
               columns.count, columns.items);
}

void lr_mark(hid_t object, const char *encoding) {
    static const char *const unrevised[] = {"anndata",    "raw",        "dict",
                                            "csr_matrix", "csc_matrix", "null"};
    const char *version = "0.2.0";
    for (size_t kind = 0; kind < LR_COUNT(unrevised); kind++)
        if (strcmp(encoding, unrevised[kind]) == 0)
            version = "0.1.0";
    lr_set_text(object, "encoding-type", encoding);
    lr_set_text(object, "encoding-version", version);
}

hid_t lr_new_group(hid_t parent, const char *name, const char *encoding) {
    LR_SCOPED list = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_obj_track_times(list, false);
    hid_t group = H5Gcreate2(parent, name, H5P_DEFAULT, list, H5P_DEFAULT);
    lr_mark(group, encoding);
    return group;
}

/* Without the time of day, a file's bytes depend on its contents alone. */
static hid_t new_dataset_list(void) {
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(list, false);
    return list;
}

void lr_new_array(hid_t parent, const char *name, hid_t type, hid_t space, const void *values) {
    LR_SCOPED list = new_dataset_list();
    LR_SCOPED dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
    if (H5Sget_simple_extent_npoints(space) > 0)
        H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    bool is_text = H5Tget_class(type) == H5T_STRING;
    if (H5Sget_simple_extent_ndims(space) == 0)
        lr_mark(dataset, is_text ? "string" : "numeric-scalar");
    else
        lr_mark(dataset, is_text ? "string-array" : "array");
}

void lr_new_strings(hid_t parent, const char *name, int rank, lr_strings strings) {
    LR_SCOPED type = lr_h5_string_type();
    LR_SCOPED space = new_space(rank, strings.count, 0);
    lr_new_array(parent, name, type, space, strings.items);
}

static void new_container(hid_t parent, const lr_element *element) {
    const char *encoding = element->type == LR_ELEMENT_CSR     ? "csr_matrix"
                           : element->type == LR_ELEMENT_TABLE ? "dataframe"
                                                               : "dict";
    LR_SCOPED group = lr_new_group(parent, element->name, encoding);
    if (element->type == LR_ELEMENT_CSR)
        lr_set_shape(group, element->shape);
    if (element->type != LR_ELEMENT_TABLE)
        return;
    lr_set_text(group, "_index", "_index");
    lr_set_columns(group, (lr_strings){0});
    lr_new_strings(group, "_index", 1,
                   (lr_strings){element->shape[0], (const char **)element->values});
}

static linrail_status list_column(const lr_h5 *file, hid_t table, const char *name) {
    lr_strings old;
    LR_TRY(lr_h5_read_string_attribute(file, table, "column-order", &old));
    const char **names = file->access.core->new_names(file->access.store, old.count + 1);
    if (!names)
        return LINRAIL_OUT_OF_MEMORY;
    for (int64_t column = 0; column < old.count; column++) {
        if (strcmp(old.items[column], name) == 0)
            return LINRAIL_OK;
        names[column] = old.items[column];
    }
    names[old.count] = name;
    lr_set_columns(table, (lr_strings){old.count + 1, names});
    return LINRAIL_OK;
}

/* An index that has the name of a new column keeps its labels, under the usual name. */
static void make_room(const lr_h5 *file, hid_t parent, const char *name) {
    if (strcmp(lr_h5_text(parent, "_index").text, name) == 0) {
        H5Lmove(parent, name, parent, "_index", H5P_DEFAULT, H5P_DEFAULT);
        lr_set_text(parent, "_index", "_index");
    } else if (lr_h5_has(file, parent, name)) {
        H5Ldelete(parent, name, H5P_DEFAULT);
    }
}

linrail_status lr_put_element(const lr_h5 *file, const lr_element *element) {
    LR_SCOPED parent = H5Gopen2(file->root, element->parent, H5P_DEFAULT);
    make_room(file, parent, element->name);
    if (element->type >= LR_ELEMENT_DICTIONARY) {
        new_container(parent, element);
    } else {
        LR_SCOPED type = new_type(element->type);
        LR_SCOPED space = new_space(element->rank, element->shape[0], element->shape[1]);
        lr_new_array(parent, element->name, type, space, element->values);
    }
    LR_TRY(lr_h5_check(file, lr_h5_print("%s/%s", element->parent, element->name).text));
    if (strcmp(lr_h5_text(parent, "encoding-type").text, "dataframe") == 0)
        LR_TRY(list_column(file, parent, element->name));
    return lr_h5_check(file, element->parent);
}

static hid_t new_growing_list(hid_t parent, const lr_element *first, lr_element_type stored) {
    LR_SCOPED type = new_type(stored);
    LR_SCOPED space = H5Screate_simple(1, &(hsize_t){0}, &(hsize_t){H5S_UNLIMITED});
    LR_SCOPED list = new_dataset_list();
    hsize_t chunk = (hsize_t)lr_min(lr_max(first->shape[0], SHORTEST_CHUNK), LONGEST_CHUNK);
    H5Pset_chunk(list, 1, &chunk);
    H5Pset_fill_time(list, H5D_FILL_TIME_NEVER);
    return H5Dcreate2(parent, first->name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
}

linrail_status lr_append_values(const lr_h5 *file, const lr_element *part, lr_element_type stored) {
    LR_SCOPED parent = H5Gopen2(file->root, part->parent, H5P_DEFAULT);
    LR_SCOPED dataset = lr_h5_has(file, parent, part->name)
                            ? H5Dopen2(parent, part->name, H5P_DEFAULT)
                            : new_growing_list(parent, part, stored);
    LR_SCOPED before = H5Dget_space(dataset);
    hsize_t start = (hsize_t)H5Sget_simple_extent_npoints(before);
    hsize_t count = (hsize_t)part->shape[0];
    if (count > 0 && H5Dset_extent(dataset, &(hsize_t){start + count}) >= 0) {
        LR_SCOPED type = new_type(part->type);
        LR_SCOPED space = new_space(1, part->shape[0], 0);
        LR_SCOPED after = H5Dget_space(dataset);
        H5Sselect_hyperslab(after, H5S_SELECT_SET, &start, NULL, &count, NULL);
        H5Dwrite(dataset, type, space, after, H5P_DEFAULT, part->values);
    }
    return lr_h5_check(file, part->parent);
}
