#include "objects.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bounds.h"

enum {
    LONGEST_LIST = 300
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

typedef struct member_visit {
    lr_h5_visitor visit;
    void *data;
} member_visit;

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *data) {
    (void)group;
    (void)link;
    const member_visit *own = data;
    return !own->visit(own->data, name);
}

void lr_h5_visit_members(hid_t group, lr_h5_visitor visit, void *data) {
    if (lr_h5_is_group(group))
        H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link,
                   &(member_visit){visit, data});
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

bool lr_h5_has_variable_length(hid_t type) {
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_ARRAY) {
        LR_SCOPED item = H5Tget_super(type);
        return lr_h5_has_variable_length(item);
    }
    for (int field = 0; class == H5T_COMPOUND && field < H5Tget_nmembers(type); field++) {
        LR_SCOPED member = H5Tget_member_type(type, (unsigned)field);
        if (lr_h5_has_variable_length(member))
            return true;
    }
    return class == H5T_VLEN || H5Tis_variable_str(type) > 0;
}

linrail_status lr_h5_length(const lr_h5 *file, hid_t dataset, int64_t *length) {
    LR_SCOPED space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_ndims(space);
    *length = H5Sget_simple_extent_npoints(space);
    lr_h5_name path = lr_h5_path(dataset);
    LR_TRY(lr_h5_check(file, path.text));
    if (rank != 1)
        return LR_H5_REFUSE(file, "%s has %d dimensions, but must be a list", path.text, rank);
    return lr_h5_check_size(file, dataset);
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
