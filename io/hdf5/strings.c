/* Strings of fixed or variable length, from datasets and attributes. */
#include <string.h>

#include "lists.h"

/* How strings of some stored type lie in memory. */
typedef struct string_form {
    bool is_variable;
    size_t size;
} string_form;

hid_t lr_h5_string_type(void) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

void lr_h5_reclaim(hid_t type, hid_t space, void *values) {
#if H5_VERSION_GE(1, 12, 0)
    H5Treclaim(type, space, H5P_DEFAULT, values);
#else
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
#endif
}

/* Keeps the character set, since HDF5 converts none into another. */
static hid_t memory_type(hid_t stored, string_form *form) {
    hid_t type = H5Tcopy(H5T_C_S1);
    form->is_variable = H5Tis_variable_str(stored) > 0;
    H5Tset_size(type, form->is_variable ? H5T_VARIABLE : H5Tget_size(stored));
    H5Tset_cset(type, H5Tget_cset(stored));
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    form->size = H5Tget_size(type);
    return type;
}

static void keep_strings(const lr_h5 *file, string_form form, const void *values, int64_t count,
                         const char **items) {
    for (int64_t item = 0; item < count; item++) {
        const char *text = form.is_variable ? ((const char *const *)values)[item]
                                            : (const char *)values + (size_t)item * form.size;
        size_t length = !text ? 0 : form.is_variable ? strlen(text) : strnlen(text, form.size);
        items[item] = file->access.core->keep_name(file->access.store, text, length);
    }
}

typedef struct string_list {
    const lr_h5 *file;
    string_form form;
    const char **items;
} string_list;

static void keep_slice(void *data, int64_t first, int64_t count, const void *values) {
    const string_list *list = data;
    keep_strings(list->file, list->form, values, count, list->items + first);
}

linrail_status lr_h5_read_strings(const lr_h5 *file, hid_t dataset, const char *field,
                                  lr_strings *strings) {
    LR_TRY(lr_h5_check_list(file, dataset, &strings->count));
    lr_h5_name path = lr_h5_path(dataset);
    LR_SCOPED stored = lr_h5_value_type(dataset, field);
    if (H5Tget_class(stored) != H5T_STRING)
        return LR_H5_REFUSE(file, "%s must hold strings", path.text);
    string_form form;
    LR_SCOPED string = memory_type(stored, &form);
    LR_SCOPED type = lr_h5_field_type(field, string);
    strings->items = file->access.core->new_names(file->access.store, strings->count);
    LR_TRY(lr_h5_check(file, path.text));
    return lr_h5_read_list(file, dataset, type, keep_slice,
                           &(string_list){file, form, strings->items});
}

/* Opens an attribute if it holds strings, and counts them. */
static hid_t open_strings(hid_t object, const char *name, int64_t *count) {
    *count = 0;
    if (H5Aexists(object, name) <= 0)
        return H5I_INVALID_HID;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    LR_SCOPED stored = H5Aget_type(attribute);
    LR_SCOPED space = H5Aget_space(attribute);
    if (H5Tget_class(stored) == H5T_STRING)
        *count = lr_max(H5Sget_simple_extent_npoints(space), 0);
    return attribute;
}

lr_h5_name lr_h5_text(hid_t object, const char *name) {
    lr_h5_name result = {""};
    int64_t count = 0;
    LR_SCOPED attribute = open_strings(object, name, &count);
    if (count != 1)
        return result;
    string_form form;
    LR_SCOPED stored = H5Aget_type(attribute);
    LR_SCOPED type = memory_type(stored, &form);
    char *text = NULL;
    if (!form.is_variable && form.size < sizeof result.text)
        H5Aread(attribute, type, result.text);
    else if (form.is_variable && H5Aread(attribute, type, &text) >= 0 && text)
        result = lr_h5_print("%s", text);
    H5free_memory(text);
    return result;
}

linrail_status lr_h5_read_string_attribute(const lr_h5 *file, hid_t object, const char *name,
                                           lr_strings *strings) {
    LR_SCOPED attribute = open_strings(object, name, &strings->count);
    if (strings->count == 0)
        return lr_h5_check(file, name);
    string_form form;
    LR_SCOPED stored = H5Aget_type(attribute);
    LR_SCOPED space = H5Aget_space(attribute);
    LR_SCOPED type = memory_type(stored, &form);
    strings->items = file->access.core->new_names(file->access.store, strings->count);
    void *values = lr_h5_allocate(file, strings->count, form.size);
    if (strings->items && values && H5Aread(attribute, type, values) >= 0) {
        keep_strings(file, form, values, strings->count, strings->items);
        lr_h5_reclaim(type, space, values);
    }
    lr_h5_free(file, values);
    return lr_h5_check(file, name);
}
