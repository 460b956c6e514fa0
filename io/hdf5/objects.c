#include "objects.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_LIST = 300,
    BEST_COMPRESSION = 1 << 14 /* deflate reaches 1032 */
};

lr_h5_name lr_h5_print(const char *format, ...) {
    lr_h5_name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

lr_h5_name lr_h5_path(hid_t object) {
    lr_h5_name name = {""};
    H5Iget_name(object, name.text, sizeof name.text);
    return lr_h5_print("%s", name.text + (*name.text == '/'));
}

lr_h5_name lr_h5_member_path(hid_t parent, const char *name) {
    lr_h5_name above = lr_h5_path(parent);
    return lr_h5_print("%s%s%s", above.text, *above.text ? "/" : "", name);
}

bool lr_h5_is_group(hid_t object) {
    H5I_type_t kind = H5Iget_type(object);
    return kind == H5I_GROUP || kind == H5I_FILE;
}

bool lr_h5_has(const lr_h5 *file, hid_t parent, const char *path) {
    if (!lr_h5_is_group(parent))
        return false;
    if (strcmp(path, ".") == 0)
        return true;
    if (strncmp(path, "./", 2) == 0)
        path += 2;
    LR_SCOPED group = H5Oopen(parent, ".", file->link_access);
    for (;;) {
        lr_h5_name step = lr_h5_print("%.*s", (int)strcspn(path, "/"), path);
        if (!*step.text || !lr_h5_is_group(group) ||
            H5Lexists(group, step.text, file->link_access) <= 0)
            return false;
        path += strlen(step.text);
        if (*path++ != '/')
            return true;
        hid_t inner = H5Oopen(group, step.text, file->link_access);
        lr_h5_drop(&group);
        group = inner;
    }
}

bool lr_h5_is_external(hid_t dataset) {
    LR_SCOPED list = H5Dget_create_plist(dataset);
    return H5Pget_layout(list) == H5D_VIRTUAL || H5Pget_external_count(list) > 0;
}

linrail_status lr_h5_member(const lr_h5 *file, hid_t parent, const char *name, H5I_type_t kind,
                            hid_t *member) {
    lr_h5_name path = lr_h5_member_path(parent, name);
    bool exists = lr_h5_has(file, parent, name);
    *member = exists ? H5Oopen(parent, name, file->link_access) : H5I_INVALID_HID;
    if (strstr(lr_h5_trouble(), "another file"))
        return LR_H5_REFUSE(file, "%s is a link to another file, which is not followed", path.text);
    LR_TRY(lr_h5_check(file, path.text));
    if (!exists)
        return LR_H5_REFUSE(file, "%s is missing", path.text);
    H5I_type_t found = H5Iget_type(*member);
    if (kind == H5I_BADID ? found != H5I_GROUP && found != H5I_DATASET : found != kind)
        return LR_H5_REFUSE(file, "%s is not a %s", path.text,
                            kind == H5I_GROUP ? "group" : "dataset");
    if (found == H5I_DATASET && lr_h5_is_external(*member))
        return LR_H5_REFUSE(file, "%s is stored in another file, which is not followed", path.text);
    return lr_h5_check(file, path.text);
}

int64_t lr_h5_member_count(hid_t group) {
    H5G_info_t facts;
    return lr_h5_is_group(group) && H5Gget_info(group, &facts) >= 0 ? (int64_t)facts.nlinks : 0;
}

lr_h5_name lr_h5_member_name(hid_t group, int64_t position) {
    lr_h5_name name = {""};
    H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, (hsize_t)position, name.text,
                       sizeof name.text, H5P_DEFAULT);
    return name;
}

void lr_h5_list_name(lr_h5_name *list, const char *name) {
    size_t length = strlen(list->text);
    if (length < LONGEST_LIST)
        *list = lr_h5_print("%s%s\"%.60s\"", list->text, length > 0 ? ", " : "", name);
    else if (list->text[length - 1] != '.')
        *list = lr_h5_print("%s, ...", list->text);
}

H5T_class_t lr_h5_class(hid_t dataset) {
    LR_SCOPED type = H5Dget_type(dataset);
    return H5Tget_class(type);
}

linrail_status lr_h5_length(const lr_h5 *file, hid_t dataset, int64_t *length) {
    LR_SCOPED space = H5Dget_space(dataset);
    LR_SCOPED type = H5Dget_type(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    *length = H5Sget_simple_extent_npoints(space);
    double bytes = (double)*length * (double)H5Tget_size(type);
    lr_h5_name path = lr_h5_path(dataset);
    LR_TRY(lr_h5_check(file, path.text));
    if (rank != 1)
        return LR_H5_REFUSE(file, "%s has %d dimensions, but must be a list", path.text, rank);
    if (*length < 0 || bytes > (double)file->size * BEST_COMPRESSION)
        return LR_H5_REFUSE(file,
                            "%s claims %" PRIu64 " values, which a file of %" PRId64
                            " bytes cannot hold; the file is damaged",
                            path.text, (uint64_t)*length, file->size);
    return LINRAIL_OK;
}

lr_h5_name lr_h5_field_name(hid_t compound, int position) {
    char *text = H5Tget_member_name(compound, (unsigned)position);
    lr_h5_name name = lr_h5_print("%s", text ? text : "");
    H5free_memory(text);
    return name;
}

hid_t lr_h5_value_type(hid_t dataset, const char *field) {
    if (!field)
        return H5Dget_type(dataset);
    LR_SCOPED compound = H5Dget_type(dataset);
    int position = H5Tget_member_index(compound, field);
    return position < 0 ? H5I_INVALID_HID : H5Tget_member_type(compound, (unsigned)position);
}

hid_t lr_h5_field_type(const char *field, hid_t type) {
    if (!field)
        return H5Tcopy(type);
    hid_t compound = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    H5Tinsert(compound, field, 0, type);
    return compound;
}

linrail_status lr_h5_read_integers(const lr_h5 *file, hid_t dataset, const char *field,
                                   int64_t *count, int64_t **values) {
    LR_TRY(lr_h5_length(file, dataset, count));
    LR_SCOPED stored = lr_h5_value_type(dataset, field);
    if (H5Tget_class(stored) != H5T_INTEGER)
        return LR_H5_REFUSE(file, "%s must hold integers", lr_h5_path(dataset).text);
    *values = lr_h5_allocate(file, *count, sizeof **values);
    if (!*values)
        return LINRAIL_OUT_OF_MEMORY;
    LR_SCOPED type = lr_h5_field_type(field, H5T_NATIVE_INT64);
    H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, *values);
    return lr_h5_check(file, lr_h5_path(dataset).text);
}
